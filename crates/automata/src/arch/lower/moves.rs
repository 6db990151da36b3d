//! A move stands for all the transitions of a composed automaton that the same automata make with the same actions.
//!
//! Composition works on moves alone, so its cost does not depend on the number of states.

use std::rc::Rc;

use base::index_type;
use model::{Expr, Side};
use rustc_hash::FxHashMap;

use super::decide;
use super::instance::{Arrow, Instance, LeafId, NodeId};
use super::queue::Transfer;
use crate::{ActionId, Kind, Modality};

index_type!(
    /// The name of an action, or of a shared component, in the whole hierarchy.
    Word
);

#[derive(Default)]
pub struct Words<'h> {
    ids: FxHashMap<&'h str, Word>,
    pub texts: Vec<&'h str>,
}

#[derive(Clone)]
pub struct Move {
    pub action: Word,
    pub kind: Kind,
    pub parties: Vec<Party>,
    /// The sender comes first.
    pub takers: Vec<Taker>,
    pub conditions: Vec<(When, Rc<Expr>)>,
    pub transfer: Option<Transfer>,
}

/// A sender or a receiver in a label.
#[derive(Clone, Copy)]
pub struct Party {
    pub side: Side,
    pub node: NodeId,
    /// The name that it goes by in place of its path.
    pub shared: Option<Word>,
}

/// An automaton that makes one of its transitions on an action.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Taker {
    pub leaf: LeafId,
    pub action: ActionId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// It holds in the source of each transition.
    Before,
    /// It holds in the target of each transition.
    After,
    /// Where it is false, those that hold `After` have left no must transition.
    Required,
}

/// The inputs and outputs of a node, by their action. One that is only declared has a move with no transition.
pub type Open = FxHashMap<Word, Vec<Move>>;

impl<'h> Words<'h> {
    pub fn add(&mut self, text: &'h str) {
        self.ids.entry(text).or_insert_with(|| {
            self.texts.push(text);
            Word::at(self.texts.len() - 1)
        });
    }

    pub fn get(&self, text: &str) -> Option<Word> {
        self.ids.get(text).copied()
    }

    pub fn text(&self, word: Word) -> &'h str {
        self.texts[word.index()]
    }
}

impl Party {
    pub fn new(side: Side, node: NodeId) -> Self {
        Self { side, node, shared: None }
    }
}

/// The sides that a label of this kind has within the model.
pub fn sides(kind: Kind) -> impl Iterator<Item = Side> {
    let sender = (kind != Kind::Input).then_some(Side::Sender);
    sender.into_iter().chain((kind != Kind::Output).then_some(Side::Receiver))
}

impl Move {
    pub fn new(action: Word, kind: Kind) -> Self {
        Self { action, kind, parties: Vec::new(), takers: Vec::new(), conditions: Vec::new(), transfer: None }
    }

    /// Makes a move of other automata part of this one.
    pub fn join(mut self, other: &Self) -> Self {
        self.parties.extend(&other.parties);
        self.takers.extend(&other.takers);
        self.conditions.extend(other.conditions.iter().cloned());
        self
    }

    pub fn synchronise(output: &Self, input: &Self) -> Self {
        Self::new(output.action, Kind::Internal).join(output).join(input)
    }

    pub fn require(&mut self, when: When, condition: impl Into<Rc<Expr>>) {
        self.conditions.extend(Some((when, condition.into())).filter(|(_, condition)| **condition != Expr::TRUE));
    }

    pub fn conditions(&self, when: When) -> impl Iterator<Item = &Expr> {
        self.conditions.iter().filter(move |condition| condition.0 == when).map(|(_, condition)| &**condition)
    }

    pub fn on_side(&self, side: Side) -> impl Iterator<Item = &Party> {
        self.parties.iter().filter(move |party| party.side == side)
    }

    /// Shows it as a move of one component.
    pub fn merge_into(&mut self, node: NodeId) {
        self.parties.clear();
        self.parties.extend(sides(self.kind).map(|side| Party::new(side, node)));
    }
}

impl Instance<'_> {
    pub fn arrows(&self, taker: Taker) -> &[Arrow] {
        &self.leaf(taker.leaf).table.arrows[taker.action.index()]
    }

    /// Whether one of the arrows leaves the state that the automaton is in.
    pub fn is_at_source<'a>(&self, leaf: LeafId, arrows: impl IntoIterator<Item = &'a Arrow>) -> Expr {
        let leaf = self.leaf(leaf);
        decide::is_among(leaf.slot, leaf.table.names.len(), arrows.into_iter().map(|arrow| arrow.from))
    }

    /// Whether an input or an output has a transition of at least this modality.
    pub fn is_enabled(&self, open: &Move, modality: Modality) -> Expr {
        let is_must = modality == Modality::Must;
        let at_source = |&taker: &Taker| {
            self.is_at_source(taker.leaf, self.arrows(taker).iter().filter(|arrow| arrow.is_must || !is_must))
        };
        let conditions = open.conditions(When::Before).chain(open.conditions(When::Required).filter(|_| is_must));
        Expr::all(open.takers.iter().map(at_source).chain(conditions.cloned()))
    }
}

/// Calls `visit` on each way to pick one item from every list, until it fails.
pub fn each_pick<'a, T, E>(lists: &'a [Vec<T>], mut visit: impl FnMut(&[&'a T]) -> Result<(), E>) -> Result<(), E> {
    let Some(mut picked) = lists.iter().map(|list| list.first()).collect::<Option<Vec<_>>>() else { return Ok(()) };
    let mut positions = vec![0; lists.len()];
    loop {
        visit(&picked)?;
        let Some(turning) = (0..lists.len()).rfind(|&at| positions[at] + 1 < lists[at].len()) else { return Ok(()) };
        positions[turning] += 1;
        positions[turning + 1..].fill(0);
        (turning..lists.len()).for_each(|at| picked[at] = &lists[at][positions[at]]);
    }
}

/// How many picks there are.
pub fn count_picks(lengths: impl IntoIterator<Item = usize>) -> u64 {
    lengths.into_iter().fold(1, |count, length| count.saturating_mul(length as u64))
}
