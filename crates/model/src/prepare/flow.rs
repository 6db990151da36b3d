//! Where each value of a network comes from and how it is used: every rule in static single assignment form
//! (Cytron et al., 1991), joined through one node for each slot.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use crate::{BinaryOp, Choices, Expr, Network, Range, Rule, SlotId, UnaryOp};

base::index_type!(ValueId);

/// A control slot and one of its values.
pub(super) type Location = (SlotId, i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    Const(i64),
    /// Whatever a slot holds between steps. Slot `n` is value `n`.
    Stored(SlotId),
    /// A slot as a step finds it, with the location that must hold for it to be read.
    Entry(SlotId, Option<Location>),
    /// One of the inputs that are used as [`Use::Copy`].
    Copy,
    Computed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Use {
    Copy,
    /// Only whether it is zero matters.
    Truth,
    /// Only whether it lies in the range matters.
    Bounds(Range),
    /// It picks one of so many elements.
    Index(u32),
    Unary(UnaryOp),
    Binary {
        op: BinaryOp,
        other: ValueId,
        is_left: bool,
    },
}

pub(super) struct Value {
    pub origin: Origin,
    pub range: Range,
    pub inputs: Vec<(ValueId, Use)>,
}

impl Value {
    pub fn copied(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().filter(|(_, how)| matches!(how, Use::Copy)).map(|&(input, _)| input)
    }
}

#[derive(Default)]
pub(super) struct RuleFlow {
    /// The final value of each slot that the rule may write, in the order of the slots.
    pub exits: Vec<(SlotId, ValueId)>,
    /// The rule's choices, in the order of its text.
    pub choices: Vec<(ValueId, Choices)>,
}

impl RuleFlow {
    pub fn exit(&self, slot: SlotId) -> Option<ValueId> {
        self.exits.binary_search_by_key(&slot, |&(slot, _)| slot).ok().map(|at| self.exits[at].1)
    }
}

#[derive(Default)]
pub(super) struct Flow {
    pub values: Vec<Value>,
    /// The values that decide whether a step happens, fails or reaches a mark, or whether an atom is true.
    pub observed: Vec<ValueId>,
    /// The network's rules, then its start.
    pub rules: Vec<RuleFlow>,
    /// Whether a slot is the [`Rule::location`] of some rule.
    pub is_control: Vec<bool>,
    constants: FxHashMap<i64, ValueId>,
}

impl Flow {
    pub fn of(network: &Network, atoms: &[&Expr]) -> Self {
        let mut flow = Self { is_control: vec![false; network.slots.len()], ..Self::default() };
        network.rules.iter().filter_map(Rule::location).for_each(|(slot, _)| flow.is_control[slot.index()] = true);
        for (at, slot) in network.slots.iter().enumerate() {
            flow.add(Origin::Stored(SlotId::at(at)), slot.range, Vec::new());
        }
        for (at, slot) in network.slots.iter().enumerate() {
            let initial = flow.constant(slot.initial);
            flow.values[at].inputs.push((initial, Use::Copy));
        }
        for rule in &network.rules {
            Builder::new(network, &mut flow, false, rule.location()).rule(rule);
        }
        Builder::new(network, &mut flow, true, None).rule(&network.start);
        let mut observer = Builder::new(network, &mut flow, false, None);
        atoms.iter().chain([&&network.ended]).for_each(|atom| observer.test(atom));
        flow
    }

    pub fn value(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }

    /// The location that `condition` compares a control slot with, by `op`.
    pub fn location(&self, condition: &Expr, op: BinaryOp) -> Option<Location> {
        let Expr::Binary(found, a, b) = condition else { return None };
        let (&Expr::Slot(slot), &Expr::Const(value)) = (&**a, &**b) else { return None };
        (*found == op && self.is_control[slot.index()]).then_some((slot, value))
    }

    pub fn add(&mut self, origin: Origin, range: Range, inputs: Vec<(ValueId, Use)>) -> ValueId {
        self.values.push(Value { origin, range, inputs });
        ValueId::at(self.values.len() - 1)
    }

    pub fn constant(&mut self, value: i64) -> ValueId {
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let id = self.add(Origin::Const(value), Range::point(value), Vec::new());
        self.constants.insert(value, id);
        id
    }

    /// One of `values`, as `chooser` decides.
    pub fn one_of(&mut self, values: impl IntoIterator<Item = ValueId>, chooser: (ValueId, Use)) -> ValueId {
        let inputs: Vec<_> = values.into_iter().map(|value| (value, Use::Copy)).chain([chooser]).collect();
        let range = inputs[..inputs.len() - 1].iter().map(|&(value, _)| self.value(value).range).reduce(Range::join);
        self.add(Origin::Copy, range.unwrap_or(Range::ALL), inputs)
    }
}
