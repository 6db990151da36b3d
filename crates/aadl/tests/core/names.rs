//! Packages, extension, prototypes and roots.

use aadl::{AnnexKind, Category, End};
use base::Sources;

use crate::*;

const PARTS: &str =
    "package Lib::Parts public thread Worker end Worker; thread implementation Worker.fast end Worker.fast;
    private thread Secret end Secret; end Lib::Parts;";

#[test]
fn names_are_found_through_renames_in_any_case() {
    let model = model_of(&[
        PARTS,
        "package Main public with LIB::parts;
           L renames package Lib::Parts; W renames thread Lib::Parts::Worker; renames Lib::Parts::all;
           process Top end TOP;
           process implementation top.i subcomponents
             a: thread l::worker.FAST; b: thread w.fast; c: thread Worker.fast; d: thread lib :: parts :: Worker . fast;
           end Top.I;
         end main;",
    ]);
    let instance = instance(&model);
    let names: Vec<_> =
        instance.components().skip(1).map(|id| model.qualified_name(instance[id].classifier.unwrap())).collect();
    assert_eq!(names, ["Lib::Parts::Worker.fast"; 4]);
}

#[test]
fn a_private_classifier_is_hidden() {
    let main = "package Main public with Lib::Parts; thread T extends Lib::Parts::Secret end T; end Main;";
    assert_says(model_of(&[PARTS, main]).lint(), &["`Secret` is private"]);
}

#[test]
fn a_missing_package_is_an_error_only_where_it_is_needed() {
    let text = |part: &str| {
        format!(
            "package Main public with Gone, Base_Types;
             system Top features p: in data port Gone::D; properties Gone::A => 1; GONE::B => 2; end Top;
             system implementation Top.i subcomponents {part}; end Top.i; end Main;"
        )
    };
    assert_eq!(library(&[&text("none")], &mut Sources::default()).missing(), ["base_types", "gone"]);
    let model = model_of(&[&text("none")]);
    let (instance, diagnostics) = model.instantiate(model.root(None).unwrap());
    assert!(instance.is_some());
    assert_says(diagnostics, &["Warning: `Gone` is not found", "Warning: package `Gone` is not found, and `D`"]);
    assert!(model.lint().iter().any(|found| found.is_error()));

    let model = model_of(&[&text("s: system Gone::S")]);
    assert!(model.instantiate(model.root(None).unwrap()).0.is_none());
}

#[test]
fn only_what_is_used_of_an_imported_file_is_checked() {
    let lint = |used: &str| {
        let mut sources = Sources::default();
        let mut library =
            library(&[&format!("package M public with L; system S extends L::{used} end S; end M;")], &mut sources);
        let file = sources.add("l.aadl", "package L public system A end A; system B extends Nothing end B; end L;");
        library.add_imported(aadl_syntax::parse(file, &sources.file(file).text).0);
        library.resolve(&mut sources).lint()
    };
    assert_says(lint("A"), &[]);
    assert_says(lint("B"), &["no classifier `Nothing`"]);
}

#[test]
fn version_1_needs_no_package_and_no_type() {
    let model = model_of(&[
        "system A features p: out event port; annex Mine {** -- first\n States s: initial state; **}; end A;
        system B features q: in event port; annex agree {** x **}; annex AGREE {** y **}; end B;
        system implementation Main.impl subcomponents a: system A; b: system B;
          connections event port a.p -> b.q; end Main.impl;",
    ]);
    let (instance, diagnostics) = model.instantiate(model.root(None).unwrap());
    assert_says(
        diagnostics,
        &["Warning: annex `agree` is not checked", "Warning: implementation `Main.impl` has no type"],
    );
    let instance = instance.unwrap();
    assert_eq!(arrows(&instance, &instance.connections), ["a.p -> b.q"]);
    let kinds: Vec<_> = model.given_classifiers().flat_map(|id| model.annexes(id)).map(|annex| annex.kind).collect();
    assert_eq!(kinds, [AnnexKind::Behavior, AnnexKind::Other, AnnexKind::Other]);
}

#[test]
fn a_refinement_keeps_what_it_leaves_out() {
    let model = model(
        "abstract A features f: in feature; end A;
         thread T extends A features f: refined to in event port; g: out event port; end T;
         process Top end Top;
         process implementation Top.base subcomponents a: abstract A [2]; b: thread T; end Top.base;
         process implementation Top.i extends Top.base
           subcomponents a: refined to thread T; b: refined to thread {Period => 1 ms;};
           connections c: port b.g -> a.f; end Top.i;",
    );
    let instance = model.instantiate(model.root(Some("top.i")).unwrap()).0.unwrap();
    assert_eq!(arrows(&instance, &instance.connections), ["b.g -> a[1].f", "b.g -> a[2].f"]);
    assert!(instance.components().skip(1).all(|id| instance[id].category == Category::Thread));
}

#[test]
fn prototypes_are_bound_through_every_level() {
    let model = model(
        "thread Basic prototypes item: data; wire: in feature;
           features p: in data port item; w: feature wire; end Basic;
         thread Fancy extends Basic (wire => in event port) end Fancy;
         process Pool prototypes worker: thread Basic; end Pool;
         process implementation Pool.i subcomponents t: thread worker; end Pool.i;
         system Node prototypes payload: data; end Node;
         system implementation Node.i subcomponents
           bound: process Pool.i (worker => thread Fancy (item => data payload)); free: process Pool.i; end Node.i;
         system Top end Top;
         system implementation Top.i subcomponents n: system Node.i (payload => data Base_Types::Boolean); end Top.i;",
    );
    let instance = instance(&model);
    let describe = |path| {
        let End::Feature(id) = end(&instance, path) else { panic!("{path} is a feature") };
        (instance[id].feature.to_string(), instance[id].classifier.map(|id| model.qualified_name(id)))
    };
    assert_eq!(describe("n.bound.t.p"), ("in data port".into(), Some("Base_Types::Boolean".into())));
    assert_eq!(describe("n.bound.t.w"), ("in event port".into(), None));
    assert_eq!(describe("n.free.t.p"), ("in data port".into(), None));
}

#[test]
fn calls_find_their_subprogram() {
    let model = model(
        "subprogram S features x: in parameter; end S;
         data D features op: provides subprogram access S; end D;
         thread T features p: in data port; r: requires subprogram access S; end T;
         thread implementation T.i subcomponents d: data D;
           calls main: { a: subprogram S; b: subprogram D.op; c: subprogram r; e: subprogram d.op; };
           connections c1: parameter p -> a.x; c2: parameter p -> e.x; end T.i;",
    );
    assert_says(model.lint(), &[]);
    let root = model.root(None).unwrap();
    for call in ["a", "b", "c", "e"] {
        assert!(model[model.classifier_of(root, model.member(root, call).unwrap()).unwrap()].name.is("S"));
    }
}

#[test]
fn the_root_is_the_system_that_is_part_of_nothing() {
    let common =
        "data D end D; data implementation D.i end D.i; system Part end Part; system implementation Part.i end Part.i;
        system Top end Top; system implementation Top.a subcomponents p: system Part.i; end Top.a;";
    let one = model(common);
    for name in [None, Some("p::top.A"), Some("Top.a"), Some("Top")] {
        assert_eq!(one.qualified_name(one.root(name).unwrap()), "P::Top.a");
    }
    assert_says(vec![one.root(Some("Top.b")).unwrap_err()], &["did you mean `Top.a`?"]);
    let two = model(&format!("{common} system implementation Top.b end Top.b;"));
    assert_says(vec![two.root(None).unwrap_err()], &["P::Top.a, P::Top.b"]);
}
