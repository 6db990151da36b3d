//! The positions of the game that were met so far, and who waits on each.

use rustc_hash::FxHashMap;

use super::arena::Pair;
use crate::Side;
use crate::graph::NONE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Position {
    Pair(Pair),
    /// The defender is in a component of silent steps, and still has to take the label and match the goal. If the
    /// label is silent, it only has to match the goal.
    Search {
        side: Side,
        label: u32,
        goal: u32,
        component: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// Nobody has needed it since it was last taken from the queue.
    Dormant,
    Queued,
    /// It has an answer to each challenge, for now.
    Standing,
    /// Through a challenge of this side.
    Lost(Side),
}

pub(super) struct Node {
    /// The pair, or the goal and the component.
    states: [u32; 2],
    /// The label of a search, or [`NONE`] for a pair.
    label: u32,
    side: Side,
    pub status: Status,
    /// The first of those who wait on it. Once it is lost, the number of the challenge that won.
    pub first_watch: u32,
    /// When it was lost.
    pub time: u32,
}

impl Node {
    pub fn position(&self) -> Position {
        match self.label {
            NONE => Position::Pair(self.states),
            label => Position::Search { side: self.side, label, goal: self.states[0], component: self.states[1] },
        }
    }

    pub fn is_lost(&self) -> bool {
        matches!(self.status, Status::Lost(_))
    }
}

/// Says that a node is the present answer to a challenge of `owner`.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    pub owner: u32,
    pub challenge: u32,
    /// How far through the answers the owner has come.
    pub cursor: u32,
    pub next: u32,
}

pub(super) struct Nodes {
    pub all: Vec<Node>,
    pub watches: Vec<Watch>,
    /// For each concrete state, its first partner and their node. Most have no second, and need no hashing.
    firsts: Vec<[u32; 2]>,
    pairs: FxHashMap<Pair, u32>,
    searches: FxHashMap<Position, u32>,
}

/// Marks a node in `firsts` whose concrete state has further partners.
const HAS_MORE: u32 = 1 << 31;

impl Nodes {
    pub fn new(states: usize) -> Self {
        let (pairs, searches) = Default::default();
        Self { all: Vec::new(), watches: Vec::new(), firsts: vec![[NONE, 0]; states], pairs, searches }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..]) + size_of_val(&self.watches[..]) + 16 * self.pairs.len() + 24 * self.searches.len()
    }

    #[inline]
    pub fn find(&self, position: Position) -> Option<u32> {
        match position {
            Position::Pair(pair) => match self.firsts[pair[0] as usize] {
                [partner, node] if partner == pair[1] => Some(node & !HAS_MORE),
                [_, node] if node & HAS_MORE == 0 => None,
                _ => self.pairs.get(&pair).copied(),
            },
            Position::Search { .. } => self.searches.get(&position).copied(),
        }
    }

    #[inline]
    pub fn find_or_add(&mut self, position: Position) -> u32 {
        self.find(position).unwrap_or_else(|| self.add(position))
    }

    fn add(&mut self, position: Position) -> u32 {
        let node = self.all.len() as u32;
        let (states, label, side) = match position {
            Position::Pair(pair) => {
                let first = &mut self.firsts[pair[0] as usize];
                if first[0] == NONE {
                    *first = [pair[1], node];
                } else {
                    first[1] |= HAS_MORE;
                    self.pairs.insert(pair, node);
                }
                (pair, NONE, Side::Left)
            }
            Position::Search { side, label, goal, component } => {
                self.searches.insert(position, node);
                ([goal, component], label, side)
            }
        };
        self.all.push(Node { states, label, side, status: Status::Dormant, first_watch: NONE, time: 0 });
        node
    }

    /// Those who wait on a node that is not lost.
    pub fn watchers(&self, node: u32) -> impl Iterator<Item = Watch> + Clone {
        let first = self.watches.get(self.all[node as usize].first_watch as usize);
        std::iter::successors(first, |watch| self.watches.get(watch.next as usize)).copied()
    }
}
