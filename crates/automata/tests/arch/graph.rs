//! A composed automaton in full and by name, as the reference interpreter finds it in a network.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use automata::Kind;
use model::{Interpreter, Modality, Network, Outcome, Rule, Side};

/// The state of each automaton and the messages in each queue that has some, by path.
pub type State = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    pub senders: BTreeSet<String>,
    pub action: String,
    pub kind: Kind,
    pub receivers: BTreeSet<String>,
}

/// Whether each transition from a state is a must transition.
pub type Edges = BTreeMap<(Label, State), bool>;

/// What is reachable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    pub initial: BTreeSet<State>,
    /// Each with whether it is a proper end.
    pub states: BTreeMap<State, (bool, Edges)>,
    pub signature: BTreeSet<(String, Kind)>,
}

impl Graph {
    pub fn of(network: &Network) -> Self {
        let mut interpreter = Interpreter::new(network);
        let mut successors = |rule: &Rule, state: &[i64]| {
            let mut found = Vec::new();
            _ = interpreter.fire(rule, &mut state.to_vec(), |firing| {
                assert!(!matches!(firing.outcome, Outcome::Failed(_)));
                found.extend((firing.outcome == Outcome::Successor).then(|| firing.state.to_vec()));
                ControlFlow::<()>::Continue(())
            });
            found
        };
        let mut pending = successors(&network.start, &network.blank_state());
        let labels = network.labels().map(|own| label(network, own)).filter(|label| label.kind != Kind::Internal);
        let mut graph = Self {
            initial: pending.iter().map(|state| named(network, state)).collect(),
            signature: labels.map(|label| (label.action, label.kind)).collect(),
            ..Self::default()
        };
        while let Some(state) = pending.pop() {
            graph.states.entry(named(network, &state)).or_insert_with(|| {
                let mut edges = BTreeMap::new();
                for rule in &network.rules {
                    for next in successors(rule, &state) {
                        let edge = (label(network, &rule.label), named(network, &next));
                        assert!(edges.insert(edge, rule.modality == Modality::Must).is_none(), "a transition repeats");
                        pending.push(next);
                    }
                }
                (network.ended.evaluate(&state, &[]) == Ok(1), edges)
            });
        }
        graph
    }

    pub fn counts(&self) -> (usize, usize) {
        (self.states.len(), self.states.values().map(|(_, edges)| edges.len()).sum())
    }

    /// Each label that a transition has, as `senders action receivers`.
    pub fn labels(&self) -> Vec<String> {
        let side = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join("+");
        let text = |one: &Label| {
            format!("{} {}{} {}", side(&one.senders), one.action, one.kind.suffix(), side(&one.receivers))
        };
        let labels =
            self.states.values().flat_map(|(_, edges)| edges.keys()).map(|(label, _)| text(label).trim().into());
        labels.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn label(network: &Network, label: &model::Label) -> Label {
    let names = |side| label.parties(side).flatten().map(|id| network.components[id.index()].name.clone()).collect();
    let kind = match (label.sender, label.receiver) {
        (None, Some(_)) => Kind::Input,
        (Some(_), None) => Kind::Output,
        _ => Kind::Internal,
    };
    Label { senders: names(Side::Sender), action: label.action.clone(), kind, receivers: names(Side::Receiver) }
}

fn named(network: &Network, values: &[i64]) -> State {
    let mut state = State::new();
    for (slot, &value) in network.slots.iter().zip(values) {
        assert!(slot.range.contains(value));
        match &slot.kind {
            model::Kind::Control(names) => _ = state.insert(slot.name.clone(), names[value as usize].clone()),
            model::Kind::Enum(names) if value > 0 => {
                let queue = slot.name.rsplit_once('[').unwrap().0;
                *state.entry(queue.into()).or_default() += &format!("{} ", names[value as usize]);
            }
            _ => {}
        }
    }
    state
}
