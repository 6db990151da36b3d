//! Refinement as a game on pairs of states, solved on the fly (after Liu and Smolka, 1998).
//!
//! Each challenge keeps one answer, and tries the next only when that one is lost. A pair is lost once one challenge
//! has no answer left. So a good first answer costs one pair, and a violation near the start never pays for the rest.
//! Weak answers are found by search positions, one silent step at a time, which all challenges with one goal share.

mod answers;

use std::collections::VecDeque;

use base::Stop;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::arena::{Arena, Challenge, Pair};
use super::judge::{Judge, Loss};
use super::nodes::{Nodes, Position, Status, Watch};
use crate::Side;
use crate::graph::{NONE, SILENT};
use crate::meter::Meter;
use crate::rows::Rows;

/// The cursor of a challenge whose present answer is its last.
const LAST: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Prospect {
    /// A state refines itself.
    Won,
    /// The game has it already, so it adds no pair.
    Open,
    New,
    /// With the sides whose challenges win.
    Lost([bool; 2]),
}

/// A position that is not lost, and the cursor from which to go on once it is.
type Answer = (Position, u32);

/// How the defender first answers a silent step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Temper {
    /// With the step that looks most like it.
    Following,
    /// By staying where it is.
    Waiting,
}

pub(super) struct Game<'a> {
    pub temper: Temper,
    arena: &'a Arena<'a>,
    meter: &'a Meter<'a>,
    nodes: Nodes,
    queue: VecDeque<u32>,
    /// The first watch of each lost node whose watchers have yet to move on.
    orphans: Vec<u32>,
    answers: Vec<(u32, Answer)>,
    /// The starts that have a partner so far, and how many partners the next one has been refused.
    roots: Vec<Pair>,
    refuted: usize,
    /// By concrete state and abstract cycle, a pair that a concrete challenge has won.
    lost_on_cycles: FxHashMap<[u32; 2], u32>,
    losses: u32,
    work_limit: usize,
    is_spent: bool,
}

impl<'a> Game<'a> {
    pub fn new(arena: &'a Arena<'a>, temper: Temper, meter: &'a Meter<'a>) -> Self {
        let (queue, orphans, answers, roots, refuted, lost_on_cycles, losses) = Default::default();
        let nodes = Nodes::new(arena.graph.len());
        Self {
            temper,
            arena,
            meter,
            nodes,
            queue,
            orphans,
            answers,
            roots,
            refuted,
            lost_on_cycles,
            losses,
            work_limit: 0,
            is_spent: false,
        }
    }

    /// For each concrete start, an abstract one that it refines. Nothing if one has none, or the allowance is spent.
    pub fn partners(&mut self, [concrete, abstracts]: &[Vec<u32>; 2]) -> Result<Option<Vec<Pair>>, Stop> {
        while let Some(&start) = concrete.get(self.roots.len()) {
            let Some(&other) = abstracts.get(self.refuted) else { return Ok(None) };
            let root = [start, if abstracts.binary_search(&start).is_ok() { start } else { other }];
            self.meter.spend(1)?;
            if self.loss(root)?.is_some() {
                self.refuted += 1;
            } else if self.is_spent {
                return Ok(None);
            } else {
                self.roots.push(root);
                self.refuted = 0;
            }
        }
        Ok(Some(self.roots.clone()))
    }

    /// The pairs that won `roots` rest on, those first.
    pub fn relation(&self, roots: &[Pair]) -> Vec<Pair> {
        let (graph, nodes) = (self.arena.graph, &self.nodes.all);
        let standing = (0..nodes.len() as u32).filter(|&node| nodes[node as usize].status == Status::Standing);
        let mut needed: Vec<_> = roots.iter().filter_map(|&root| self.nodes.find(Position::Pair(root))).collect();
        if self.losses == 0 {
            needed = standing.collect();
        } else {
            let watches = standing.flat_map(|node| self.nodes.watchers(node).map(move |watch| (watch.owner, node)));
            let answers = Rows::group(nodes.len(), watches.collect::<Vec<_>>().iter().copied());
            close(&mut needed, nodes.len(), |node| answers[node].iter().copied());
        }
        let positions = needed.into_iter().map(|node| nodes[node as usize].position());
        let pairs = positions.filter_map(|it| if let Position::Pair(pair) = it { Some(pair) } else { None });
        let mut pairs: Vec<_> = roots.iter().copied().filter(|root| root[0] == root[1]).chain(pairs).collect();
        // An answer that pairs a state with itself has no node. Whatever both sides reach covers those.
        let reached = Side::BOTH.map(|side| {
            let mut states: Vec<_> = roots.iter().map(|root| root[side.index()]).collect();
            close(&mut states, graph.len(), |state| graph[state].iter().map(|edge| edge.to()))
        });
        let is_root = |state| roots.binary_search(&[state, state]).is_ok();
        pairs.extend(
            reached[0].intersection(&reached[1]).map(|it| it as u32).filter(|&it| !is_root(it)).map(|it| [it, it]),
        );
        pairs
    }

    #[inline]
    fn prospect(&self, position: Position) -> Prospect {
        if let Position::Pair(pair) = position {
            match self.arena.plain_wins(pair) {
                _ if pair[0] == pair[1] => return Prospect::Won,
                [false, false] => {}
                wins => return Prospect::Lost(wins),
            }
        }
        match self.node(position).map(|node| self.nodes.all[node as usize].status) {
            None | Some(Status::Dormant) => Prospect::New,
            Some(Status::Lost(side)) => Prospect::Lost(side.pair(true, false)),
            Some(Status::Queued | Status::Standing) => Prospect::Open,
        }
    }

    /// The node of a position, or a lost one that speaks for it: the states on a silent cycle all have the same answers.
    #[inline]
    fn node(&self, position: Position) -> Option<u32> {
        let own = self.nodes.find(position);
        let Position::Pair(pair) = position else { return own };
        if self.lost_on_cycles.is_empty()
            || own.is_some_and(|node| self.nodes.all[node as usize].status != Status::Dormant)
        {
            return own;
        }
        self.arena.cycle(pair[1]).and_then(|cycle| self.lost_on_cycles.get(&[pair[0], cycle]).copied()).or(own)
    }

    fn is_lost(&self, position: Position) -> bool {
        matches!(self.prospect(position), Prospect::Lost(_))
    }

    /// Finds a first answer to each challenge of a node, or loses it.
    fn expand(&mut self, node: u32) -> Result<(), Stop> {
        self.nodes.all[node as usize].status = Status::Standing;
        let Position::Pair(pair) = self.nodes.all[node as usize].position() else {
            return self.move_on(Watch { owner: node, challenge: 0, cursor: 0, next: NONE });
        };
        self.answers.clear();
        for (number, challenge) in self.arena.challenges(pair) {
            let Some(answer) = self.answer(pair, challenge, 0)? else {
                self.lose(node, challenge.0, number);
                return Ok(());
            };
            self.answers.push((number, answer));
        }
        for position in 0..self.answers.len() {
            let (challenge, answer) = self.answers[position];
            let queued = self.queue.len();
            self.watch(node, challenge, answer)?;
            // While one side waits, the other's silent steps are followed to their end before anything that branches off.
            if self.temper == Temper::Waiting && self.arena.challenge(pair, challenge).1.label() == SILENT {
                self.queue.rotate_right(self.queue.len() - queued);
            }
        }
        Ok(())
    }

    /// Replaces an answer that is lost.
    fn move_on(&mut self, Watch { owner, challenge, cursor, .. }: Watch) -> Result<(), Stop> {
        let (side, answer) = match self.nodes.all[owner as usize].position() {
            Position::Pair(pair) => {
                let (side, edge) = self.arena.challenge(pair, challenge);
                (side, if cursor == LAST { None } else { self.answer(pair, (side, edge), cursor)? })
            }
            Position::Search { side, label, goal, component } => {
                (side, self.way_on(side, label, goal, component, cursor)?)
            }
        };
        match answer {
            Some(answer) => self.watch(owner, challenge, answer)?,
            None => self.lose(owner, side, challenge),
        }
        Ok(())
    }

    fn watch(&mut self, owner: u32, challenge: u32, (position, cursor): Answer) -> Result<(), Stop> {
        if matches!(position, Position::Pair([left, right]) if left == right) {
            return Ok(());
        }
        let node = self.need(position)?;
        let next = self.nodes.all[node as usize].first_watch;
        // A required step and its only match challenge each other, and one watch serves both.
        if !self.nodes.watches.get(next as usize).is_some_and(|last| last.owner == owner && last.cursor == LAST) {
            self.nodes.all[node as usize].first_watch = self.nodes.watches.len() as u32;
            self.nodes.watches.push(Watch { owner, challenge, cursor, next });
        }
        Ok(())
    }

    fn need(&mut self, position: Position) -> Result<u32, Stop> {
        let node = self.nodes.find_or_add(position);
        let status = &mut self.nodes.all[node as usize].status;
        if *status == Status::Dormant {
            *status = Status::Queued;
            self.queue.push_back(node);
            self.meter.reach(self.nodes.all.len())?;
        }
        Ok(node)
    }

    fn lose(&mut self, node: u32, side: Side, challenge: u32) {
        self.losses += 1;
        if let (Side::Left, Position::Pair(pair)) = (side, self.nodes.all[node as usize].position())
            && let Some(cycle) = self.arena.cycle(pair[1])
        {
            self.lost_on_cycles.entry([pair[0], cycle]).or_insert(node);
        }
        let node = &mut self.nodes.all[node as usize];
        (node.status, node.time) = (Status::Lost(side), self.losses);
        self.orphans.push(std::mem::replace(&mut node.first_watch, challenge));
    }

    /// Plays until `root` is lost, nothing more can be, or the allowance is spent.
    fn play(&mut self, root: u32) -> Result<(), Stop> {
        while !self.nodes.all[root as usize].is_lost() {
            self.meter.spend_holding(1, || self.nodes.bytes())?;
            if self.meter.work() > self.work_limit && !(self.orphans.is_empty() && self.queue.is_empty()) {
                self.is_spent = true;
                break;
            }
            if let Some(first) = self.orphans.pop() {
                let Some(&watch) = self.nodes.watches.get(first as usize) else { continue };
                self.orphans.push(watch.next);
                if !self.nodes.all[watch.owner as usize].is_lost() {
                    self.move_on(watch)?;
                }
            } else if let Some(node) = self.queue.pop_front() {
                if node == root
                    || self.nodes.watchers(node).any(|watch| !self.nodes.all[watch.owner as usize].is_lost())
                {
                    self.expand(node)?;
                } else {
                    let node = &mut self.nodes.all[node as usize];
                    (node.status, node.first_watch) = (Status::Dormant, NONE);
                }
            } else {
                break;
            }
        }
        Ok(())
    }
}

impl Judge for Game<'_> {
    fn known_loss(&self, pair: Pair) -> Option<Loss> {
        let Prospect::Lost(wins) = self.prospect(Position::Pair(pair)) else { return None };
        // A plain loss comes before all others, even if a later node speaks for it too.
        let node = self.node(Position::Pair(pair)).filter(|_| self.arena.plain_wins(pair) == [false; 2]);
        Some(Loss { time: node.map_or(0, |node| self.nodes.all[node as usize].time), wins })
    }

    fn loss(&mut self, pair: Pair) -> Result<Option<Loss>, Stop> {
        if matches!(self.prospect(Position::Pair(pair)), Prospect::New | Prospect::Open) && !self.is_spent {
            let root = self.need(Position::Pair(pair))?;
            self.play(root)?;
        }
        Ok(self.known_loss(pair))
    }

    fn reason(&self, pair: Pair) -> Option<Challenge> {
        let node = &self.nodes.all[self.node(Position::Pair(pair))? as usize];
        node.is_lost().then(|| self.arena.challenge(pair, node.first_watch))
    }

    fn allow(&mut self, work: usize) {
        (self.work_limit, self.is_spent) = (self.meter.work() + work, false);
    }

    fn is_spent(&self) -> bool {
        self.is_spent
    }
}

/// Adds to `found` all that it leads to, each once, and gives them as a set too.
fn close<I: Iterator<Item = u32>>(found: &mut Vec<u32>, bound: usize, successors: impl Fn(u32) -> I) -> FixedBitSet {
    let mut seen = FixedBitSet::with_capacity(bound);
    found.retain(|&item| !seen.put(item as usize));
    let mut next = 0;
    while let Some(&item) = found.get(next) {
        found.extend(successors(item).filter(|&successor| !seen.put(successor as usize)));
        next += 1;
    }
    seen
}
