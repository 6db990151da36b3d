//! What is allowed, but most likely a slip.

use base::Diagnostic;
use fixedbitset::FixedBitSet;

use super::Library;
use super::syntax::Body;
use crate::Automaton;

/// The most warnings about the states of one automaton.
const MAX_WARNINGS: usize = 10;

impl Library {
    pub fn warn(&self, diagnostics: &mut Vec<Diagnostic>) {
        let protocols = self.declarations.iter().filter(|declaration| matches!(declaration.body, Body::Protocol(_)));
        let protocols: Vec<_> = protocols.map(|declaration| &declaration.name.text).take(100).collect();
        for declaration in self.declarations.iter().filter(|declaration| !declaration.is_damaged) {
            match &declaration.body {
                Body::Automaton { automaton, .. } => diagnostics.extend(unreachable_states(automaton)),
                Body::Protocol(term) => term.bare_names(&mut |name, span| {
                    let near = base::nearest(name, &protocols).filter(|&&near| *near != declaration.name.text);
                    if let Some(near) = near.filter(|_| name.len() > 2 && self.find_protocol(name).is_none()) {
                        let warning = Diagnostic::warning(format!("`{name}` is an internal action here")).at(span);
                        diagnostics.push(warning.help(format!("did you mean the protocol `{near}`?")));
                    }
                }),
                _ => {}
            }
        }
    }
}

/// A state exists once a line names it, so a misspelt one shows only in that nothing leads there.
fn unreachable_states(automaton: &Automaton) -> Vec<Diagnostic> {
    let mut is_entered = FixedBitSet::with_capacity(automaton.state_count());
    let targets =
        automaton.transitions().filter(|(source, edge)| edge.target() != *source).map(|(_, edge)| edge.target());
    is_entered.extend(targets.chain(automaton.initial_states().iter().copied()).map(|state| state.index()));
    let lost = automaton.states().filter(|state| !is_entered.contains(state.index()));
    let warning = |state| {
        let name = automaton.state_name(state);
        let span = automaton.edges(state).iter().filter_map(|&edge| automaton.edge_span(state, edge)).min();
        let others = automaton.states().filter(|state| is_entered.contains(state.index())).take(10_000);
        let warning = Diagnostic::warning(format!("nothing leads to the state `{name}` of `{}`", automaton.name));
        warning.at(span.or(automaton.span)).suggest(&name, others.map(|state| automaton.state_name(state)))
    };
    lost.take(MAX_WARNINGS).map(warning).collect()
}
