//! The board of the refinement game: which steps each side can put to the other, and what can be told at a glance.

use std::cell::OnceCell;

use crate::closure::{Closure, Known, Mask, is_step, mask};
use crate::graph::{Graph, SILENT};
use crate::walk::{Rule, Silence};
use crate::{Edge, Modality, Side};

/// A concrete and an abstract state of the arena.
pub(super) type Pair = [u32; 2];

/// A step of one side that the other has to answer.
pub(super) type Challenge = (Side, Edge);

/// A state at a glance. Each array has an entry for the challenges of each side.
#[derive(Clone, Copy, Default)]
struct Glance {
    /// The visible labels of the challenges that it can make.
    asks: [Mask; 2],
    /// The visible labels of the challenges that it can answer.
    answers: [Mask; 2],
}

pub(super) struct Arena<'a> {
    pub graph: &'a Graph,
    /// For the challenges of each side.
    pub rules: [Rule; 2],
    /// For may steps and then, where they differ, for must steps.
    closures: Vec<Closure>,
    glances: Vec<Glance>,
    /// For each side's states, the other side's state of the same name. Found only if there is a choice to make.
    namesakes: OnceCell<[Vec<u32>; 2]>,
    find_namesakes: Namesakes<'a>,
}

pub(super) type Namesakes<'a> = Box<dyn Fn() -> [Vec<u32>; 2] + 'a>;

impl<'a> Arena<'a> {
    pub fn new(graph: &'a Graph, mut rules: [Rule; 2], find_namesakes: Namesakes<'a>) -> Self {
        let mut closures = Vec::new();
        for rule in &mut rules {
            if rule.silence == Silence::Nowhere || !graph.has_silent_steps() {
                rule.silence = Silence::Nowhere;
            } else if closures.is_empty() || !graph.is_implementation() {
                closures.push(Closure::new(graph, rule.modality));
            }
        }
        let mut arena =
            Self { graph, rules, closures, glances: Vec::new(), namesakes: OnceCell::new(), find_namesakes };
        arena.glances = graph.indices().map(|state| arena.glance(state)).collect();
        arena
    }

    fn glance(&self, state: u32) -> Glance {
        let labels = |modality| {
            let steps = self.graph[state].iter().filter(|&&edge| is_step(edge, modality));
            steps.fold(0, |labels, edge| labels | mask(edge.label()))
        };
        let asks = [Modality::May, Modality::Must].map(labels);
        let answers = Side::BOTH.map(|side| {
            self.closure(side).map_or(asks[side.index()], |it| it.masks[it.component[state as usize] as usize])
        });
        Glance { asks, answers }
    }

    /// The steps that answer the challenges of a side, if silent ones can be among them.
    #[inline]
    pub fn closure(&self, side: Side) -> Option<&Closure> {
        (self.rules[side.index()].silence != Silence::Nowhere)
            .then(|| &self.closures[side.index().min(self.closures.len() - 1)])
    }

    #[inline]
    pub fn counts(&self, side: Side, edge: Edge) -> bool {
        side == Side::Left || edge.is_must()
    }

    /// Each challenge in a pair, with a number by which [`challenge`](Self::challenge) finds it again.
    pub fn challenges(&self, pair: Pair) -> impl Iterator<Item = (u32, Challenge)> {
        let edges = move |side: Side| self.graph[pair[side.index()]].iter().map(move |&edge| (side, edge));
        (0..).zip(edges(Side::Left).chain(edges(Side::Right))).filter(|&(_, (side, edge))| self.counts(side, edge))
    }

    pub fn challenge(&self, pair: Pair, number: u32) -> Challenge {
        let concrete = &self.graph[pair[0]];
        match concrete.get(number as usize) {
            Some(&edge) => (Side::Left, edge),
            None => (Side::Right, self.graph[pair[1]][number as usize - concrete.len()]),
        }
    }

    /// For each side, whether it plainly has a challenge with no answer.
    #[inline]
    pub fn plain_wins(&self, pair: Pair) -> [bool; 2] {
        let [concrete, abstracts] = pair.map(|state| self.glances[state as usize]);
        [concrete.asks[0] & !abstracts.answers[0] != 0, abstracts.asks[1] & !concrete.answers[1] != 0]
    }

    /// How much two states differ at a glance. An answer that looks like the challenge is tried first.
    #[inline]
    pub fn distance(&self, pair: Pair) -> u32 {
        let [concrete, abstracts] = pair.map(|state| self.glances[state as usize]);
        // Leaving out what is only allowed is what refinements do, so that counts for less.
        4 * (concrete.asks[0] & !abstracts.asks[0]).count_ones()
            + (abstracts.asks[0] & !concrete.asks[0]).count_ones()
            + (concrete.answers[0] ^ abstracts.answers[0]).count_ones()
    }

    /// One automaton is often an edited copy of the other, and then the state of the same name is the best answer.
    pub fn namesake(&self, side: Side, state: u32) -> u32 {
        self.namesakes.get_or_init(&self.find_namesakes)[side.index()][state as usize]
    }

    pub fn are_namesakes(&self, pair: Pair) -> bool {
        self.namesake(Side::Left, pair[0]) == pair[1]
    }

    /// Whether edges of one label have one to `target` that answers `side`.
    pub fn has_step(&self, side: Side, edges: &[Edge], target: u32) -> bool {
        edges.binary_search_by_key(&target, |edge| edge.to()).is_ok_and(|found| self.counts(side, edges[found]))
    }

    /// The cycle of silent may steps that an abstract state is on, if the notion lets it go round.
    pub fn cycle(&self, state: u32) -> Option<u32> {
        let closure = self.closure(Side::Left)?;
        Some(closure.component[state as usize]).filter(|&component| closure.members[component].len() > 1)
    }

    /// Whether a state has a silent step that counts in an answer to `side`.
    #[inline]
    pub fn can_drift(&self, side: Side, state: u32) -> bool {
        self.rules[side.index()].silence != Silence::Nowhere
            && self.graph[state].iter().take_while(|edge| edge.label() == SILENT).any(|&edge| self.counts(side, edge))
    }

    /// A challenge with no answer at all.
    pub fn unanswerable(&self, pair: Pair, known: &mut [Known; 2]) -> Option<Challenge> {
        self.challenges(pair).map(|it| it.1).find(|&(side, edge)| {
            let defender = pair[side.other().index()];
            edge.label() != SILENT
                && !self.graph.labelled(defender, edge.label()).iter().any(|&answer| self.counts(side, answer))
                && !self.closure(side).is_some_and(|it| it.reaches(defender, edge.label(), &mut known[side.index()]))
        })
    }
}
