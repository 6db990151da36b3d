//! Faults that are known from other model checkers, and the order and rank of results.

use crate::support::*;

#[test]
fn a_deadlock_in_the_initial_state_fails_with_an_empty_trace() {
    let desk = Desk::with(&machines(&[("a", "T -[true]-> S;")]));
    let report = desk.json("check m.aadl", 1);
    assert!(steps(&report["results"][0]).is_empty());
    assert_says(desk.run("check m.aadl").out, &["fails", "deadlock", "initial state"]);
}

#[test]
fn a_deadlock_beyond_the_room_for_states_is_unknown() {
    let desk = Desk::with(&machines(&[("a", "S -[N < 1000]-> S { N := N + 1; }")]));
    let report = desk.json("check m.aadl --max-states 100", 3);
    assert_eq!(report["verdict"], "unknown");
    assert_says(&report["results"][0]["reason"], &["100 states"]);
    assert_eq!(steps(&desk.json("check m.aadl", 1)["results"][0]).len(), 1000);
}

#[test]
fn a_loop_beside_an_independent_one_never_settles() {
    let toggle = "S -[true]-> T; T -[true]-> S;";
    let desk = Desk::with(&machines(&[("c", toggle), ("other", toggle)]));
    for threads in [1, 2, 8] {
        let report = desk.json(&format!("check m.aadl -p 'AF AG not c.T' --threads {threads}"), 1);
        assert!(report["results"][0]["trace"]["loop"].is_u64());
    }
}

#[test]
fn a_goal_that_is_never_true_fails_with_a_lasso() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> T; T -[true]-> S;")]));
    let report = desk.json("check m.aadl -p 'AF a.N = 1'", 1);
    assert_eq!(column(&report["results"][0]["trace"]["steps"], "label"), ["S -> T", "T -> S"]);
    assert_eq!(report["results"][0]["trace"]["loop"], 0);
    assert_says(desk.run("check m.aadl -p 'AF a.N = 1'").out, &["the loop starts", "back to step 1"]);
}

#[test]
fn a_run_time_error_follows_the_properties_and_only_when_there_is_one() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> T { N := 1 / N; }")]));
    let report = desk.json("check m.aadl -p 'AG a.N >= 0'", 1);
    assert_eq!(verdicts(&report), ["holds", "fails"]);
    assert_says(&report["results"][1]["reason"], &["zero"]);
    let text = desk.run("check m.aadl").out;
    assert_eq!(text.matches("S -> T").count(), 1);
    assert_says(text, &["a deadlock too", "fails  no arithmetic error"]);
    assert_eq!(verdicts(&desk.json("check examples/mutex.aadl", 0)), ["holds"]);
}

#[test]
fn a_failure_outranks_an_unknown() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> S { N := N + 1; }")]));
    let report = desk.json("check m.aadl -p 'AG a.N * 2 != 7' -p 'AG a.N < 5' --max-states 1000", 1);
    assert_eq!(verdicts(&report)[..2], ["unknown", "fails"]);
}

#[test]
fn a_long_trace_is_whole_in_json_and_shortened_in_text() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> S { N := N + 1; }")]));
    let line = "check m.aadl -p 'AG a.N < 5000'";
    assert_eq!(steps(&desk.json(line, 1)["results"][0]).len(), 5000);
    let text = desk.run(line).out;
    assert!(text.lines().count() < 200);
    assert_says(text, &["4,880 more steps", "N 4999 -> 5000"]);
}

#[test]
fn what_is_never_reached_is_told_only_after_a_complete_search() {
    let desk = Desk::with(&machines(&[("a", "S -[N < 50]-> S { N := N + 1; } S -[N > 90]-> T;")]));
    assert_says(&desk.json("explore m.aadl", 0)["diagnostics"], &["never"]);
    assert_eq!(desk.json("explore m.aadl --max-states 10", 3)["diagnostics"], serde_json::json!([]));
}
