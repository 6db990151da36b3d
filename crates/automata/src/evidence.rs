//! Why a relation between two automata holds or fails, in their own states.

use crate::rows::Rows;
use crate::{ActionId, Modality, StateId};

/// One of two automata. In a refinement the left one is the concrete one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub fn other(self) -> Self {
        if self == Self::Left { Self::Right } else { Self::Left }
    }

    /// Its place in a pair.
    pub fn index(self) -> usize {
        self as usize
    }

    /// The pair that has `own` on this side.
    pub(crate) fn pair<T>(self, own: T, other: T) -> [T; 2] {
        if self == Self::Left { [own, other] } else { [other, own] }
    }
}

#[derive(Debug)]
pub enum Outcome {
    Holds(Relation),
    Fails(Counterexample),
}

/// Related states. Where the automata were reduced it relates classes, and so stays as small as they are.
#[derive(Debug)]
pub struct Relation {
    pub(crate) pairs: Vec<[u32; 2]>,
    /// For each side, the members of each class. Without them, the pairs are of states.
    pub(crate) members: Option<[Rows<StateId>; 2]>,
}

impl Relation {
    /// Each entry relates each of its left states to each of its right states. Those of the start come first.
    pub fn entries(&self) -> impl Iterator<Item = [Group<'_>; 2]> {
        self.pairs.iter().map(|pair| {
            [0, 1].map(|side| Group {
                id: pair[side],
                members: self.members.as_ref().map(|rows| &rows[side][pair[side]]),
            })
        })
    }

    /// The number of pairs of states.
    pub fn size(&self) -> u64 {
        self.entries().map(|[left, right]| left.states().len() as u64 * right.states().len() as u64).sum()
    }
}

/// States of one automaton that behave alike.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// Equal groups of one side have equal numbers.
    pub id: u32,
    members: Option<&'a [StateId]>,
}

impl<'a> Group<'a> {
    pub fn states(self) -> impl ExactSizeIterator<Item = StateId> + 'a {
        let count = self.members.map_or(1, <[_]>::len);
        (0..count).map(move |position| self.members.map_or(StateId(self.id), |members| members[position]))
    }
}

#[derive(Debug)]
pub struct Counterexample {
    /// A path to a bad pair, and then what happens after each other answer to one of its steps.
    pub paths: Vec<Path>,
    /// False if it was too costly to rule out a shorter first path.
    pub is_shortest: bool,
    /// False if there were too many other answers to follow them all.
    pub is_complete: bool,
}

#[derive(Debug)]
pub struct Path {
    /// The earlier path, and the step of it, that the first step here answers in another way. Without one, the path
    /// starts from initial states.
    pub fork: Option<(usize, usize)>,
    pub start: [StateId; 2],
    pub steps: Vec<Step>,
    pub end: End,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Who chose the step.
    pub side: Side,
    /// An action of that side.
    pub action: ActionId,
    /// Whether the other side took the action too.
    pub is_joint: bool,
    /// The internal steps that the other side took to keep up.
    pub internal_steps: u32,
    pub to: [StateId; 2],
}

#[derive(Debug)]
pub enum End {
    /// Everything that one side does in the last pair and the other cannot match.
    Unmatched(Vec<Unmatched>),
    /// The path with this number goes on from the last pair, or from one that behaves alike.
    Joins(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unmatched {
    pub side: Side,
    /// An action of that side.
    pub action: ActionId,
    /// The modality of a transition with it, and that transition's target.
    pub modality: Modality,
    pub target: StateId,
}

impl Path {
    pub fn last(&self) -> [StateId; 2] {
        self.steps.last().map_or(self.start, |step| step.to)
    }
}
