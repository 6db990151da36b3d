//! The `.arch` language, and the composition of hierarchies.

mod composition;
mod errors;
mod graph;
mod language;
mod naive;
mod protocols;
mod random;
mod sizes;

use automata::arch::{Hierarchy, Library};
use base::{Budget, Diagnostic, FileId};
use model::Network;

fn hierarchy(text: &str, root: Option<&str>, diagnostics: &mut Vec<Diagnostic>) -> Option<Hierarchy> {
    let library = Library::read(FileId(0), text, diagnostics);
    let root = library.root(root, diagnostics).ok()?;
    library.hierarchy(&root, &Budget::default(), diagnostics).ok()
}

/// The network of a text that has no errors.
fn network(text: &str, root: Option<&str>) -> Network {
    let mut diagnostics = Vec::new();
    let network = hierarchy(text, root, &mut diagnostics).map(|all| all.lower(&Budget::default(), &mut diagnostics));
    assert!(!diagnostics.iter().any(Diagnostic::is_error), "{diagnostics:#?}\n{text}");
    network.unwrap().unwrap()
}

fn written(hierarchy: &Hierarchy) -> String {
    let mut bytes = Vec::new();
    hierarchy.write(&[], &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
