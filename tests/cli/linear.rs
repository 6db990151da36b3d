//! LTL and PSL on models, and fairness.

use crate::support::*;

const TOGGLE: &str = "S -[true]-> T; T -[true]-> S;";

#[test]
fn a_loop_beside_an_independent_one_never_settles() {
    let desk = Desk::with(&machines(&[("c", TOGGLE), ("other", TOGGLE)]));
    for options in ["--threads 1", "--threads 8", "--fair"] {
        let report = desk.json(&format!("check m.aadl -p 'F G !c.T' {options}"), 1);
        assert!(report["results"][0]["trace"]["loop"].is_u64());
    }
}

#[test]
fn a_goal_that_is_never_true_fails_with_a_lasso() {
    let report = Desk::with(&machines(&[("a", TOGGLE)])).json("check m.aadl -p 'F a.N = 1'", 1);
    assert_eq!(column(&report["results"][0]["trace"]["steps"], "label"), ["S -> T", "T -> S"]);
    assert_eq!(report["results"][0]["trace"]["loop"], 0);
}

#[test]
fn fairness_serves_a_component_that_can_always_step() {
    let desk = Desk::with(&machines(&[("a", TOGGLE), ("b", TOGGLE)]));
    let line = "check m.aadl -p 'G F a.T' -p 'AG AF a.T' -p 'G F (a.T & b.T)'";
    assert_eq!(verdicts(&desk.json(line, 1)), ["fails", "fails", "fails"]);
    let report = desk.json(&format!("{line} --fair"), 1);
    assert_eq!(verdicts(&report), ["holds", "holds", "fails"]);
    assert_says(&report["assumptions"], &["fair"]);
    let movers = column(&report["results"][2]["trace"]["steps"], "component");
    assert!(movers.contains(&"a".into()) && movers.contains(&"b".into()), "{movers:?}");
}

#[test]
fn a_run_that_deadlocks_repeats_its_last_state_without_a_step() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> T;")]));
    let line = "check m.aadl -p 'X G (a.T & deadlock)' -p 'G F (a, *, a)' -p '(a, \"S -> T\", *) & X G !(*, *, *)'";
    assert_eq!(verdicts(&desk.json(line, 1)), ["holds", "fails", "holds"]);
}

#[test]
fn past_operators_and_sequences_are_checked() {
    let desk = Desk::with(&machines(&[("a", "S -[N < 3]-> T { N := N + 1; } T -[true]-> S;")]));
    let line = "check m.aadl -p 'G (a.T -> Y a.S)' -p 'G (a.N = 3 -> O a.N = 1)' -p '{{true; true}[*]; true} |-> a.S' \
        -p 'never {a.T; a.S; a.T; a.S; a.T}'";
    let report = desk.json(line, 1);
    assert_eq!(verdicts(&report), ["holds", "holds", "holds", "fails"]);
    assert_eq!(steps(&report["results"][3]).len(), 5);
}

#[test]
fn ports_are_seen_with_their_values() {
    let desk = Desk::with(&periodic(
        "o : out event data port Mode;",
        "n : Base_Types::Boolean := false;",
        "n := not n; if (n) o!(Slow) else o!(Fast) end if",
    ));
    let line = "check m.aadl -p 'G F out t.o:Fast' -p 'G (out t.o:Slow -> X (!out t.o:Slow U out t.o:Fast))' -p 'F out t.o:Off'";
    assert_eq!(verdicts(&desk.json(&format!("{line} --trace run.json"), 1)), ["holds", "holds", "fails"]);
    desk.json("simulate m.aadl --replay run.json", 0);
}

#[test]
fn a_premise_that_is_never_true_gets_a_warning() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> S; T -[true]-> S;")]));
    for premise in ["a.T", "(a, \"T -> S\", a)"] {
        let ran = desk.run(&format!("check m.aadl -p 'G ({premise} -> F a.N = 7)'"));
        assert_eq!(ran.code, 0);
        assert_says(ran.err, &[premise, "never true"]);
    }
}

#[test]
fn a_limit_gives_unknown() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> S { N := N + 1; }")]));
    desk.json("check m.aadl -p 'G F a.N > 3' --max-states 1000", 3);
}
