//! Each kind of mistake is one error, with the way out.

use crate::*;

const PARTS: &str = "thread T features i: in event port; o: out event port; d: in data port; end T;
    feature group G features p: in event port; end G;
    thread U features g: feature group G; end U;
    process Top features i: in event port; end Top;";

#[test]
fn mistakes_in_an_implementation() {
    for (body, expected) in [
        ("subcomponents c: thread Tt;", "no classifier `Tt` / did you mean `T`?"),
        ("subcomponents c: data Integer;", "did you mean `Base_Types::Integer`?"),
        ("subcomponents c: data Base_Types::Integr;", "did you mean `Integer`?"),
        ("subcomponents c: data Base_Type::Integer;", "did you mean `Base_Types`?"),
        ("subcomponents c: data T;", "`T` is a thread, not a data"),
        ("subcomponents c: system;", "a process cannot contain a system"),
        ("subcomponents A: thread;", "`A` is declared twice"),
        ("subcomponents i: thread;", "`i` is already declared in `Top`"),
        ("subcomponents c: refined to thread;", "inherits no `c` to refine"),
        ("subcomponents c: thread T (x => data Base_Types::Integer);", "has no prototype `x`"),
        ("connections c: port a.o -> b.ii;", "`b` has no port `ii` / did you mean `i`?"),
        ("connections c: port a.i -> b.o;", "cannot start at `a.i`, which is an in event port / swap"),
        ("connections c: port a.o -> i;", "cannot end at `i`"),
        ("connections c: port a.o -> b.d;", "has no data for a data port"),
        ("connections c: data access a.o -> b.i;", "which an access connection cannot join"),
        ("connections c: feature group u.g <-> v.g;", "the directions of `u.g.p` and `v.g.p` do not fit"),
        ("connections c: port a.o -> b.i in modes (fast);", "has no mode `fast`"),
        ("flows f: end to end flow a.nothing -> b;", "no feature, flow or connection `nothing`"),
        ("modes m: mode;", "no initial mode"),
        ("modes m: initial mode; n: initial mode;", "more than one initial mode"),
        ("modes fast: initial mode; fast -[i]-> fsat;", "did you mean `fast`?"),
        ("modes m: initial mode; m -[a]-> m;", "cannot trigger a mode transition"),
        ("properties Perod => 10 ms;", "Error: there is no property `Perod` / did you mean `Period`?"),
        ("properties Timing_Properties::Perod => 10 ms;", "did you mean `Timing_Properties::Period`?"),
        ("properties Timing_Propertes::Period => 10 ms;", "Error: there is no property set"),
        ("properties Initial_Value => (\"1\") applies to a.d;", "did you mean `Data_Model::Initial_Value`?"),
        ("properties Period => 10;", "needs a unit"),
        ("properties Period => 10 Bytes;", "`Bytes` is not a unit"),
        ("properties Period => \"10\";", "not a number with a unit"),
        ("properties Period => 1 ms; Period => 2 ms;", "set twice"),
        ("properties Period +=> 1 ms;", "is no list"),
        ("properties Period => 1 ms applies to aa;", "did you mean `a`?"),
        ("properties Period => 1 ms applies to a[2];", "no such element"),
        ("properties Period => 1 ms in modes (m);", "has no mode `m`"),
        ("properties Priority => 1.5;", "not an integer"),
        ("properties Queue_Size => -1 applies to a.i;", "out of range"),
        ("properties Queue_Size => 2 applies to a.d;", "Warning: `Queue_Size` does not apply to an in data port"),
        ("properties Dispatch_Protocol => Periodc applies to a;", "Error: `Periodc` is not one of"),
        ("properties Source_Language => (Rust);", "Warning: `Rust` is not one of"),
        ("properties Compute_Execution_Time => 2 ms .. 1 ms;", "range is empty"),
        ("properties Actual_Processor_Binding => (reference (cpu));", "no element `cpu`"),
    ] {
        let parts = "subcomponents a: thread T; b: thread T; u: thread U; v: thread U;";
        let mut found = lines(model(&format!("{PARTS} process implementation Top.i {parts} {body} end Top.i;")).lint());
        // Both ends of the access connection are wrong.
        found.truncate(if body.contains("access") { 1 } else { 2 });
        assert!(found.len() == 1 && found[0].contains(expected), "{body}: {found:#?}");
    }
}

#[test]
fn mistakes_between_classifiers() {
    for (text, expected) in [
        ("system A end B;", "`A` ends with another name, `B`"),
        ("system A end A; thread a end a;", "`a` is declared twice"),
        ("system A extends B end A; system B extends A end B;", "extends itself"),
        ("feature group A inverse of A end A;", "extends itself"),
        ("system A end A; thread B extends A end B;", "`A` is a system, not a thread"),
        ("system A end A; thread implementation A.i end A.i;", "but its type is a system"),
        ("system A end A; system implementation A.i subcomponents a: system A.i; end A.i;", "contains itself"),
        ("feature group G features g: feature group G; end G;", "contains itself"),
        (
            "thread A properties Period => constant 1 ms; end A; thread B extends A properties Period => 2 ms; end B;",
            "is constant",
        ),
    ] {
        assert_says(model(text).lint(), &[expected]);
    }
}

#[test]
fn mistakes_in_a_property_set() {
    for (text, expected) in [
        ("A: constant aadlinteger => B; B: constant aadlinteger => A;", "defined by itself"),
        ("A: type B; B: type A;", "defined by itself"),
        ("A: Tme applies to (all);", "did you mean `Time`?"),
        ("A: type units (a, b => c * 2);", "earlier unit"),
        ("A: record (x: aadlstring;) => [y => \"\";] applies to (all);", "no field `y`"),
    ] {
        assert_says(model_of(&[&format!("property set S is {text} end S;")]).lint(), &[expected]);
    }
}

#[test]
fn a_wrong_direction_can_be_shown_but_not_run() {
    let model = model(&format!(
        "{PARTS} process implementation Top.i subcomponents a: thread T; connections c: port a.i -> a.o; end Top.i;"
    ));
    assert_refused(&model, "cannot start at");
    let (shown, diagnostics) = model.instantiate_to_show(model.root(None).unwrap());
    assert!(shown.unwrap().connections.is_empty());
    assert_says(diagnostics, &["Warning: a connection cannot start at"]);
}

#[test]
fn damaged_text_is_resolved_without_a_panic() {
    let text = include_str!("../../../aadl-syntax/tests/tour.aadl");
    let words: Vec<_> = text.split_inclusive([' ', '\n', ';', '(', '.']).collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let pick = |word| if random.u8(..) < 3 { words[random.usize(..words.len())] } else { word };
        let mut sources = base::Sources::default();
        let file = sources.add("test.aadl", words.iter().copied().map(pick).collect::<String>());
        let mut library = aadl::Library::default();
        library.add(aadl_syntax::parse(file, &sources.file(file).text).0);
        let model = library.resolve(&mut sources);
        let found =
            model.lint().into_iter().chain(model.given_classifiers().flat_map(|id| model.instantiate_to_show(id).1));
        assert!(found.into_iter().all(|found| found.span.is_some_and(|span| span.file == file)));
    }
}

#[test]
fn a_thread_outside_a_process_still_runs() {
    let model = model("system Top end Top; system implementation Top.i subcomponents t: thread; end Top.i;");
    assert_says(model.lint(), &["Error: a system cannot contain a thread"]);
    let (instance, diagnostics) = model.instantiate(model.root(None).unwrap());
    assert_says(diagnostics, &["Warning: a system cannot contain a thread / put it in a process"]);
    assert!(instance.is_some());
}

#[test]
fn gumbo_is_no_draft_annex() {
    let model = model("thread T annex GUMBO {** state last: Base_Types::Integer; **}; end T;");
    assert_says(model.lint(), &["Warning: annex `gumbo` is not checked"]);
}

#[test]
fn a_slip_does_not_hide_a_draft_annex() {
    let model = model_of(&["system A annex A {** initialisations states s: initial state; **}; end A;"]);
    assert_says(model.lint(), &["unknown word `initialisations` / did you mean `initializations`?"]);
}
