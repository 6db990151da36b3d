//! Making actions internal.

use base::Diagnostic;
use rustc_hash::FxHashSet;

use crate::alphabet::{TAU, refuse};
use crate::{Action, ActionId, Automaton, Builder, Error, Kind};

/// Which actions to treat as internal.
#[derive(Clone, Debug, Default)]
pub struct Hiding {
    /// Each with or without its `?` or `!`.
    pub names: Vec<String>,
    /// Also every action that only one of the automata knows.
    pub unshared: bool,
}

/// What `names` mean among `actions`. One that is not there is an error.
pub(crate) fn resolve<'a>(
    names: &[String],
    actions: impl Iterator<Item = &'a Action>,
) -> Result<FxHashSet<&'a str>, Error> {
    let known: FxHashSet<_> = actions.filter(|_| !names.is_empty()).map(|action| &*action.name).collect();
    let (mut hidden, mut errors) = (FxHashSet::default(), Vec::new());
    for name in names {
        match known.get(&**name).or_else(|| known.get(name.strip_suffix(['?', '!'])?)) {
            Some(&found) => _ = hidden.insert(found),
            None => {
                errors.push(Diagnostic::error(format!("there is no action `{name}` to hide")).suggest(name, &known))
            }
        }
    }
    refuse(errors).map(|()| hidden)
}

/// Makes the named actions internal. If it `reveals`, the other internal actions that have a name become outputs.
pub fn hide(automaton: Automaton, names: &[String], reveals: bool) -> Result<Automaton, Error> {
    if names.is_empty() && !reveals {
        return Ok(automaton);
    }
    let hidden = resolve(names, automaton.actions().iter())?;
    let (signature, action_of) = relabelled(&automaton, |action| match action.kind {
        _ if hidden.contains(&*action.name) => Action { kind: Kind::Internal, ..action.clone() },
        // The own steps of different parts are different actions, whatever their names.
        Kind::Internal if reveals && action.name != TAU => match &action.sender {
            Some(part) if action.receiver == action.sender => {
                Action::new(format!("{part}.{}", action.name), Kind::Output)
            }
            _ => Action::new(&action.name, Kind::Output),
        },
        _ => action.clone(),
    });
    let edges = automaton.edges.map(|edge| Some(edge.labelled(action_of[edge.action().index()])));
    Ok(Automaton { actions: signature.actions, spellings: signature.spellings, edges, spans: Vec::new(), ..automaton })
}

/// An automaton with the changed signature and no states, and the action that stands there for each old one.
pub(crate) fn relabelled(automaton: &Automaton, change: impl Fn(&Action) -> Action) -> (Automaton, Vec<u32>) {
    let mut builder = Builder::new(&automaton.name);
    let mut action_of = Vec::new();
    for (number, old) in automaton.actions().iter().enumerate() {
        let new = change(old);
        let spelling = automaton.spelling(ActionId::at(number)).filter(|_| new.kind == old.kind);
        let action = builder.action(new);
        spelling.into_iter().for_each(|label| builder.spell(action, label));
        action_of.push(action.0);
    }
    (Automaton { is_signature_declared: automaton.is_signature_declared(), ..builder.finish() }, action_of)
}
