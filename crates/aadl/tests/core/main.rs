//! The core language, from text to diagnostics and instances.

mod arrays;
mod binding;
mod connections;
mod limits;
mod lint;
mod names;
mod properties;
mod sizes;

use aadl::{End, Instance, Library, Model};
use base::{Diagnostic, Sources};

fn library(files: &[&str], sources: &mut Sources) -> Library {
    let mut library = Library::default();
    for &text in files {
        let file = sources.add("test.aadl", text);
        let (tree, errors) = aadl_syntax::parse(file, &sources.file(file).text);
        assert_eq!(errors, []);
        library.add(tree);
    }
    library
}

fn model_of(files: &[&str]) -> Model {
    let mut sources = Sources::default();
    library(files, &mut sources).resolve(&mut sources)
}

/// The model of one package with these declarations.
fn model(declarations: &str) -> Model {
    model_of(&[&format!("package P public with Base_Types, Data_Model; {declarations} end P;")])
}

fn lines(diagnostics: Vec<Diagnostic>) -> Vec<String> {
    let line =
        |found: Diagnostic| format!("{:?}: {} / {}", found.severity, found.message, found.help.unwrap_or_default());
    diagnostics.into_iter().map(line).collect()
}

/// Each diagnostic, in order, holds its expected text.
#[track_caller]
fn assert_says(diagnostics: Vec<Diagnostic>, expected: &[&str]) {
    let found = lines(diagnostics);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(line, part)| line.contains(part)),
        "{found:#?}"
    );
}

/// The instance of the only root, which must have no error or warning.
#[track_caller]
fn instance(model: &Model) -> Instance<'_> {
    assert_says(model.lint(), &[]);
    let (instance, diagnostics) = model.instantiate(model.root(None).unwrap());
    assert_says(diagnostics, &[]);
    instance.unwrap()
}

#[track_caller]
fn assert_refused(model: &Model, reason: &str) {
    let (instance, diagnostics) = model.instantiate(model.root(Some("Top.i")).unwrap());
    assert!(instance.is_none());
    assert_says(diagnostics, &[reason]);
}

fn end(instance: &Instance<'_>, path: &str) -> End {
    let mut all = instance.components().map(End::Component).chain(instance.features().map(End::Feature));
    all.find(|&end| instance.end_path(end) == path).unwrap()
}

fn arrows(instance: &Instance<'_>, connections: &[aadl::Connection]) -> Vec<String> {
    let arrow = |found: &aadl::Connection| {
        format!("{} -> {}", instance.end_path(found.source), instance.end_path(found.destination))
    };
    let mut all: Vec<_> = connections.iter().map(arrow).collect();
    all.sort();
    all
}

#[track_caller]
fn connections(declarations: &str) -> Vec<String> {
    let model = model(declarations);
    let instance = instance(&model);
    arrows(&instance, &instance.connections)
}
