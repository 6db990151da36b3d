//! CoIn, the language of the tools for Component-Interaction automata.
//!
//! A composite is the complete transition space of its children, less what its list of labels removes. Several
//! automata may act under one component's name.

mod parser;
mod property;

use automata::arch::{Body, Definition, DefinitionId, Hierarchy, Label, Name};
use base::{Diagnostic, FileId};
pub use property::Property;
use rustc_hash::FxHashSet;

pub struct Model {
    /// The `system`, and what it uses.
    pub hierarchy: Hierarchy,
    pub property: Option<Property>,
}

/// Gives no model if there is an error.
pub fn read(file: FileId, text: &str) -> (Option<Model>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let parsed = parser::parse(file, text, &mut diagnostics);
    let model = parsed.map(|(definitions, root, property)| Model { hierarchy: used_by(root, definitions), property });
    (model, diagnostics)
}

fn used_by(root: DefinitionId, mut definitions: Vec<Definition>) -> Hierarchy {
    definitions.truncate(root.index() + 1);
    let mut instances = vec![0u32; definitions.len()];
    instances[root.index()] = 1;
    let (mut components, mut actions) = (FxHashSet::default(), FxHashSet::default());
    for (at, definition) in definitions.iter().enumerate().rev() {
        for (used, _) in definition.uses() {
            instances[used.index()] = instances[used.index()].saturating_add(instances[at]);
        }
        if let (Body::Automaton { automaton, shared }, 1..) = (&definition.body, instances[at]) {
            components.extend(shared.iter().cloned());
            actions.extend(automaton.actions().iter().map(|action| action.name.clone()));
        }
    }
    let is_known = |side: &Option<Name>| side.as_ref().is_none_or(|name| components.contains(&name.text));
    let may_occur =
        |one: &Label| is_known(&one.sender) && is_known(&one.receiver) && actions.contains(&one.action.text);

    let (mut hierarchy, mut kept) = (Hierarchy::default(), Vec::new());
    hierarchy.has_flat_names = instances.iter().all(|&count| count <= 1);
    for (mut definition, count) in definitions.into_iter().zip(instances) {
        if let (Body::System(system), 1..) = (&mut definition.body, count) {
            system.parts.iter_mut().for_each(|part| part.definition = kept[part.definition.index()]);
            system.filter.iter_mut().for_each(|filter| filter.labels.retain(may_occur));
        }
        kept.push(if count > 0 { hierarchy.add(definition) } else { root });
    }
    hierarchy
}
