//! Where each value of a network comes from and how it is used: every rule in static single assignment form
//! (Cytron et al., 1991), joined through one node for each slot.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::lists::Lists;
use crate::{BinaryOp, Choices, Expr, Network, Range, Rule, SlotId, UnaryOp};

base::index_type!(ValueId);
base::index_type!(LocationId);

/// A control slot and one of its values.
pub(super) type Location = (SlotId, i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    /// The one value of its range.
    Const,
    /// Whatever a slot holds between steps. Slot `n` is value `n`.
    Stored,
    /// A slot as a step finds it, with the location that must hold for it to be read. Its input is the stored value.
    Entry(Option<LocationId>),
    /// One of the inputs that are used as [`Use::Copy`].
    Copy,
    /// The first input if the third is true, and otherwise the second.
    Select,
    /// Whether all inputs are true.
    All,
    /// Whether any input is true.
    Any,
    Computed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Use {
    Copy,
    /// Only whether it is zero matters.
    Truth,
    /// Only whether it lies from the one constant to the other matters.
    Bounds(ValueId, ValueId),
    /// It picks one of so many elements.
    Index(u32),
    Unary(UnaryOp),
    Binary {
        op: BinaryOp,
        other: ValueId,
        is_left: bool,
    },
}

pub(super) type Input = (ValueId, Use);

pub(super) struct Value {
    pub origin: Origin,
    pub range: Range,
    /// Where its inputs begin. They end where those of the next value begin.
    first_input: u32,
}

#[derive(Default)]
pub(super) struct RuleFlow {
    /// The final value of each slot that the rule may write, in the order of the slots.
    pub exits: Vec<(SlotId, ValueId)>,
    /// The rule's choices, in the order of its text.
    pub choices: Vec<(ValueId, Choices)>,
}

impl RuleFlow {
    /// The place of `slot` among the exits.
    pub fn exit_at(&self, slot: SlotId) -> Option<usize> {
        self.exits.binary_search_by_key(&slot, |&(slot, _)| slot).ok()
    }

    pub fn exit(&self, slot: SlotId) -> Option<ValueId> {
        self.exit_at(slot).map(|at| self.exits[at].1)
    }
}

#[derive(Default)]
pub(super) struct Flow {
    pub values: Vec<Value>,
    inputs: Vec<Input>,
    /// The inputs of the stored values, which are known only once all rules are.
    stored: Lists<Input>,
    /// The uses that decide whether a step happens, fails or reaches a mark, or whether an atom is true.
    pub observed: Vec<Input>,
    /// The network's rules, then its start.
    pub rules: Vec<RuleFlow>,
    /// Whether a slot is the [`Rule::location`] of some rule.
    pub is_control: Vec<bool>,
    pub locations: Vec<Location>,
    constants: FxHashMap<i64, ValueId>,
}

impl Flow {
    pub fn of(network: &Network, atoms: &[&Expr], most_depth: usize) -> Self {
        let mut flow = Self { is_control: vec![false; network.slots.len()], ..Self::default() };
        network.rules.iter().filter_map(Rule::location).for_each(|(slot, _)| flow.is_control[slot.index()] = true);
        network.slots.iter().for_each(|slot| _ = flow.add(Origin::Stored, slot.range, []));
        let mut builder = Builder::new(network, &mut flow, most_depth);
        network.rules.iter().for_each(|rule| builder.rule(rule));
        atoms.iter().chain([&&network.ended]).for_each(|atom| builder.test(atom));
        builder.start();
        flow.join_rules(network);
        flow
    }

    fn join_rules(&mut self, network: &Network) {
        let initial: Vec<_> = network.slots.iter().map(|slot| self.constant(slot.initial)).collect();
        let exits = self.rules.iter().flat_map(|rule| &rule.exits).map(|&(slot, value)| (slot.index(), value));
        let all = initial.iter().copied().enumerate().chain(exits);
        self.stored = Lists::new(initial.len(), all.map(|(slot, value)| (slot, (value, Use::Copy))));
    }

    pub fn value(&self, id: ValueId) -> &Value {
        &self.values[id.index()]
    }

    pub fn inputs(&self, id: ValueId) -> &[Input] {
        if self.value(id).origin == Origin::Stored {
            return self.stored.of(id.index());
        }
        let end = self.values.get(id.index() + 1).map_or(self.inputs.len(), |next| next.first_input as usize);
        &self.inputs[self.value(id).first_input as usize..end]
    }

    /// The values that `id` may be a copy of.
    pub fn copied(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        self.inputs(id).iter().filter(|(_, how)| matches!(how, Use::Copy)).map(|&(input, _)| input)
    }

    pub fn as_constant(&self, id: ValueId) -> Option<i64> {
        let value = self.value(id);
        (value.origin == Origin::Const).then_some(value.range.lo)
    }

    /// The slot that a stored value or an entry stands for.
    pub fn as_slot(&self, id: ValueId) -> Option<SlotId> {
        match self.value(id).origin {
            Origin::Stored => Some(SlotId(id.0)),
            Origin::Entry(_) => self.as_slot(self.inputs(id)[0].0),
            _ => None,
        }
    }

    /// The ends of a [`Use::Bounds`].
    pub fn between(&self, lo: ValueId, hi: ValueId) -> Range {
        self.value(lo).range.join(self.value(hi).range)
    }

    /// The location that `condition` compares a control slot with, by `op`.
    pub fn location(&self, condition: &Expr, op: BinaryOp) -> Option<Location> {
        let Expr::Binary(found, a, b) = condition else { return None };
        let (&Expr::Slot(slot), &Expr::Const(value)) = (&**a, &**b) else { return None };
        (*found == op && self.is_control[slot.index()]).then_some((slot, value))
    }

    pub fn add(&mut self, origin: Origin, range: Range, inputs: impl IntoIterator<Item = Input>) -> ValueId {
        let first_input = u32::try_from(self.inputs.len()).expect("a network within the limits has fewer inputs");
        self.inputs.extend(inputs);
        self.values.push(Value { origin, range, first_input });
        ValueId::at(self.values.len() - 1)
    }

    /// As [`Self::add`], but a value that can only be one number is that constant, and depends on nothing.
    pub fn fold(&mut self, origin: Origin, range: Range, inputs: impl IntoIterator<Item = Input>) -> ValueId {
        if range.width() == 0 { self.constant(range.lo) } else { self.add(origin, range, inputs) }
    }

    pub fn constant(&mut self, value: i64) -> ValueId {
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        let id = self.add(Origin::Const, Range::point(value), []);
        self.constants.insert(value, id);
        id
    }

    /// One of `values`, of which there is at least one, as `chooser` decides.
    pub fn one_of(&mut self, origin: Origin, values: &[ValueId], chooser: Input) -> ValueId {
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        let range = values.iter().fold(self.value(values[0]).range, |all, &value| all.join(self.value(value).range));
        self.add(origin, range, values.iter().map(|&value| (value, Use::Copy)).chain([chooser]))
    }

    /// A variable at the head of a loop. [`Self::close_loop`] tells what a turn leaves in it.
    pub fn open_loop(&mut self, before: ValueId) -> ValueId {
        self.add(Origin::Copy, Range::ALL, [(before, Use::Copy); 2])
    }

    pub fn close_loop(&mut self, head: ValueId, after_a_turn: ValueId) {
        self.inputs[self.values[head.index()].first_input as usize + 1].0 = after_a_turn;
    }
}
