//! `valid`, `sat` and `translate`.

use serde_json::json;

use crate::support::*;

#[test]
fn the_exit_code_is_the_answer() {
    let desk = Desk::new();
    desk.write("f.ltl", "\u{FEFF}-- a comment\r\nG (in a:m -> X b)\r\n  & F in a:m;");
    let lines = ["valid 'a U b -> F b'", "valid -f f.ltl", "sat -f f.ltl", "sat 'G a & F !a'", "sat 'a & !A'"];
    assert_eq!(lines.map(|line| desk.run(line).code), [0, 1, 0, 1, 0]);
}

#[test]
fn what_a_free_boolean_would_get_wrong_is_refused() {
    let desk = Desk::new();
    desk.write("f.ltl", "a");
    let refusals = [
        ("sat 'x < 3 & x > 5'", "no comparisons"),
        ("valid 'AG a'", "CTL"),
        ("sat 'F deadlock'", "only in a model"),
        ("sat f.ltl", "-f FILE"),
        ("sat a -f f.ltl", "cannot be used with"),
        ("translate -f f.ltl -o f.ltl", "read from it"),
    ];
    refusals.into_iter().for_each(|(line, words)| assert_says(&desk.json(line, 2)["diagnostics"], &[words]));
}

#[test]
fn a_lasso_is_a_trace_whose_last_step_closes_the_loop() {
    let report = Desk::new().json("sat 'a & X G (!a & (b <-> X !b)) & !b & X b'", 0);
    let (trace, changes) = (&report["results"][0]["trace"], column(&report["results"][0]["trace"]["steps"], "changes"));
    assert_eq!((&trace["initial"], &trace["loop"]), (&json!({"a": true, "b": false}), &json!(1)));
    assert_eq!(changes, [r#"{"a":false,"b":true}"#, r#"{"b":false}"#, r#"{"b":true}"#]);
}

#[test]
fn a_long_and_wide_lasso_is_cut_to_what_can_be_read() {
    let silent: String = (0..40).map(|at| format!(" & G !s{at}")).collect();
    let out = Desk::new().run(&format!("sat '({{!a[*500]; a}}!) & G (a -> X a){silent}'")).out;
    assert_says(&out, &["more cycles", "cycle 500 repeats for ever", "never true s0, s1"]);
    assert!(out.lines().count() < 25 && out.lines().skip(1).all(|line| line.len() <= 100), "{out}");
}

#[test]
fn operators_that_are_run_together_get_a_warning() {
    let warnings = |line, code| Desk::new().json(line, code)["diagnostics"].as_array().unwrap().len();
    assert!(warnings("valid 'GFa -> Fa'", 1) > 0);
    assert_eq!(warnings("valid 'G a -> F a'", 0), 0);
}

#[test]
fn an_automaton_goes_to_standard_output_or_to_a_file() {
    let desk = Desk::new();
    let hoa = desk.run("translate 'G F a'").out;
    assert!(hoa.starts_with("HOA: v1") && hoa.ends_with("--END--\n"));
    assert_eq!(desk.json("translate 'G F a'", 0)["hoa"], json!(hoa));
    assert_eq!((desk.run("translate 'G F a' -o a.hoa").code, desk.run("translate 'G (' -o a.hoa").code), (0, 2));
    assert_eq!(desk.read("a.hoa"), hoa);
}
