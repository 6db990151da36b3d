//! The property of a CoIn file: a Büchi automaton over steps, which accepts the runs that break it.

use automata::{Action, StateId};
use base::{Diagnostic, Span};
use logic::Atom;
use model::{ComponentId, Mark, MarkKind, Network, RuleId, Stmt};
use rustc_hash::FxHashMap;

use crate::{Monitor, Sign};

pub struct Property {
    pub(super) initial: StateId,
    pub(super) is_accepting: Vec<bool>,
    pub(super) edges: Vec<Edge>,
}

pub(super) struct Edge {
    pub source: StateId,
    pub target: StateId,
    /// Whether the step is any but one of the labels, or else one of them.
    pub is_any: bool,
    pub labels: Vec<(Action, Span)>,
    /// Whether each of these has to be enabled, or has not to be.
    pub enabled: Vec<(bool, (Action, Span))>,
}

/// Some step is taken. Every edge asks for one, so a run that deadlocks is never accepted.
const STEPS: Atom = Atom(0);

impl Property {
    /// `network` is that of the same file. It gets marks, so that a search warns of each label that never fires.
    pub fn monitor(&self, network: &mut Network, diagnostics: &mut Vec<Diagnostic>) -> Monitor {
        let rules = self.watch(network, diagnostics);
        let (mut atoms, mut known) = (vec![Sign::Step(network.rule_ids().collect())], FxHashMap::default());
        let mut atom = |label, is_step: bool| {
            *known.entry((label, is_step)).or_insert_with(|| {
                atoms.push(if is_step { Sign::Step } else { Sign::Enabled }(Vec::clone(&rules[label])));
                Atom::at(atoms.len() - 1)
            })
        };
        // The initial state trades its number with the first.
        let number = |state: StateId| {
            if state == self.initial {
                0
            } else if state.0 == 0 {
                self.initial.0
            } else {
                state.0
            }
        };
        let mut states = vec![Vec::new(); self.is_accepting.len()];
        for edge in &self.edges {
            let enabled: Vec<_> =
                edge.enabled.iter().map(|(wanted, (label, _))| (atom(label, false), *wanted)).collect();
            let labels = edge.labels.iter().map(|(label, _)| (atom(label, true), !edge.is_any));
            let guards: Vec<Vec<_>> = match edge.is_any {
                true => vec![labels.chain([(STEPS, true)]).collect()],
                false => labels.map(|label| vec![label]).collect(),
            };
            for mut guard in guards {
                guard.extend(&enabled);
                guard.sort_unstable();
                guard.dedup();
                if guard.is_sorted_by(|a, b| a.0 < b.0) {
                    let mut marks = fixedbitset::FixedBitSet::with_capacity(1);
                    marks.set(0, self.is_accepting[edge.source.index()]);
                    states[number(edge.source) as usize].push(logic::Edge {
                        guard,
                        target: number(edge.target),
                        marks,
                    });
                }
            }
        }
        Monitor { name: "property".into(), automaton: logic::Automaton { states, sets: 1 }, atoms }
    }

    /// The rules of each label.
    fn watch(&self, network: &mut Network, diagnostics: &mut Vec<Diagnostic>) -> FxHashMap<&Action, Vec<RuleId>> {
        let mut by_action = FxHashMap::<_, Vec<_>>::default();
        network
            .rule_ids()
            .for_each(|rule| by_action.entry(network.rule(rule).label.action.clone()).or_default().push(rule));
        let mut found = FxHashMap::default();
        let of_edge =
            self.edges.iter().map(|edge| edge.labels.iter().chain(edge.enabled.iter().map(|(_, label)| label)));
        for (label, span) in of_edge.flatten() {
            found.entry(label).or_insert_with(|| {
                let name = |side: Option<ComponentId>| side.map(|id| &network.components[id.index()].name);
                let has_it = |own: &model::Label| {
                    (name(own.sender), name(own.receiver)) == (label.sender.as_ref(), label.receiver.as_ref())
                };
                let mut rules = by_action.get(&label.name).cloned().unwrap_or_default();
                rules.retain(|&rule| has_it(&network.rule(rule).label));
                let message = format!(
                    "the property's label `{}` never fires",
                    text(label.sender.as_ref(), &label.name, label.receiver.as_ref())
                );
                if rules.is_empty() {
                    let mut namesakes = network
                        .labels()
                        .filter(|own| own.action == label.name && own.sender.or(own.receiver).is_some());
                    let warning = Diagnostic::warning(message).at(*span);
                    diagnostics.push(match namesakes.next().filter(|first| !has_it(first) && !namesakes.any(has_it)) {
                        Some(own) => warning.help(format!(
                            "did you mean `{}`?",
                            text(name(own.sender), &own.action, name(own.receiver))
                        )),
                        None => warning,
                    });
                } else {
                    let mark = network.add_mark(Mark { kind: MarkKind::Coverage, message, span: Some(*span) });
                    rules.iter().for_each(|rule| network.rules[rule.index()].effect.push(Stmt::Mark(mark)));
                }
                rules
            });
        }
        found
    }
}

fn text(sender: Option<&String>, action: &str, receiver: Option<&String>) -> String {
    let [sender, receiver] = [sender, receiver].map(|side| side.map_or("-", String::as_str));
    format!("({sender}, {action}, {receiver})")
}
