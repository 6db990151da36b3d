//! A step with several actions as a chain of transitions.

use aadl::behavior::Gate;
use automata::{Action, ActionId, Builder, Kind, Modality, StateId};
use model::{Network, Rule};
use rustc_hash::FxHashMap;

use crate::Value;

pub struct Chains {
    pub builder: Builder,
    /// The name of the internal action, which is no port's.
    silent: String,
    /// The state from which only this action leads, and only to this state.
    links: FxHashMap<(ActionId, StateId), StateId>,
}

pub fn action_of(gate: &Gate) -> Action {
    Action::new(&gate.name, if gate.is_input { Kind::Input } else { Kind::Output })
}

pub fn modality(rule: &Rule) -> Modality {
    if rule.modality == model::Modality::Must { Modality::Must } else { Modality::May }
}

/// Adds a state that is named after its control states, and after the other slots that are not as they began.
pub fn add_state(builder: &mut Builder, network: &Network, prefix: &str, values: impl Iterator<Item = (usize, i64)>) {
    let parts = values.filter_map(|(slot, value)| {
        let slot = &network.slots[slot];
        match Value::new(value, &slot.kind) {
            Value::State(name) => Some(name),
            _ if value == slot.initial => None,
            value => Some(format!("{}={value}", slot.name.strip_prefix(prefix).unwrap_or(&slot.name))),
        }
    });
    let (name, state) = (parts.collect::<Vec<_>>().join("."), StateId::at(builder.state_count()));
    let mut name = if name.is_empty() { "s".into() } else { name };
    // States may differ in hidden slots alone.
    while builder.state(&name) != state {
        name += &format!("_{}", state.0);
    }
}

impl Chains {
    pub fn new(builder: Builder, gates: &[Gate]) -> Self {
        let mut silent = String::from("tau");
        while gates.iter().any(|gate| gate.name == silent) {
            silent.push('_');
        }
        Self { builder, silent, links: FxHashMap::default() }
    }

    pub fn gate(&mut self, gate: &Gate) -> ActionId {
        self.builder.action(action_of(gate))
    }

    /// The state from which just these actions lead to `target`.
    pub fn before(&mut self, actions: &[ActionId], target: StateId) -> StateId {
        actions.iter().rev().fold(target, |target, &action| {
            *self.links.entry((action, target)).or_insert_with(|| {
                let link = self.builder.add_states(1);
                self.builder.transition(link, action, Modality::Must, target);
                link
            })
        })
    }

    pub fn add(&mut self, source: StateId, actions: &[ActionId], modality: Modality, target: StateId) {
        let (first, target) = match actions {
            [] => (self.builder.action(Action::new(&self.silent, Kind::Internal)), target),
            [first, rest @ ..] => (*first, self.before(rest, target)),
        };
        self.builder.transition(source, first, modality, target);
    }

    /// Lets an input happen in every state that there is by now.
    pub fn keep_open(&mut self, gate: &Gate) {
        let action = self.gate(gate);
        for state in (0..self.builder.state_count()).map(StateId::at) {
            self.builder.transition(state, action, Modality::Must, state);
        }
    }
}
