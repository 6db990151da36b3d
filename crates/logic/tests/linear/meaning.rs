//! Laws of LTL and PSL, and the places where tools are known to go wrong.

use base::Diagnostic;
use logic::{Atom, Formula, Formulas, Ltl, Op};

use crate::support::{Desk, is_satisfiable, is_valid, lasso, parse};

#[track_caller]
fn assert_equivalent(cases: &[(&str, &str)]) {
    for (a, b) in cases {
        assert!(is_valid(&format!("({a}) <-> ({b})")), "{a} is not {b}");
    }
}

#[test]
fn faults_that_other_tools_had() {
    assert!(is_valid("G a -> (a W b)"));
    assert!(is_satisfiable("!a & (a & b -> c)"));
    assert!(!is_valid("(a & c & d & X(b & !d)) -> ({{a;b} | {c}} |-> {d}!)"));
    assert!(!is_satisfiable("G(d -> o) & G(d -> !o) & X X d"));
    let mut desk = Desk::new();
    let answered = desk.read("always (a -> next_e[3:5](b))");
    for (stem, expected) in [("a - b", false), ("a - - b", true), ("a - - - - b", true), ("a - - - - - b", false)] {
        assert_eq!(desk.formulas.holds_on(answered, &lasso(stem, "-")), expected, "{stem}");
    }
}

#[test]
fn words_mean_what_the_standard_says() {
    assert_equivalent(&[
        ("a until b", "a U b | G a"),
        ("a until_ b", "a W (a & b)"),
        ("a before b", "!b W (a & !b)"),
        ("a before!_ b", "!b U a"),
        ("next[0](a)", "a"),
        ("next_a[1:2](a)", "X a & X X a"),
        ("next_event(a)(b)", "!a W (a & b)"),
        ("next_event!(a)[2](b)", "!a U (a & X (!a U (a & b)))"),
    ]);
}

#[test]
fn weak_and_empty_matches() {
    assert_equivalent(&[
        ("{a[*]}!", "a"),
        ("{a[*]; b}", "a W b"),
        ("{b[->]}", "true"),
        ("{a[*]; false}", "G a"),
        ("{a[*]; {b && {b; b}}}", "false"),
        ("{[*0]} |-> false", "true"),
        ("{a[*]} |=> c", "c & (!a R (a -> X c))"),
        ("{a[*] : b}!", "a U (a & b)"),
        ("{{a; b} & {c}}!", "a & c & X b"),
        ("{b[=1]; c}!", "!b U (b & X (!b U c))"),
        ("never {a[*]; b}", "G !b"),
        ("eventually! {a[*]; b}", "F b"),
    ]);
}

#[test]
fn an_abort_excuses_what_is_still_open() {
    assert_equivalent(&[
        ("(G a) abort b", "a W b"),
        ("(X a) abort b", "b | X (a | b)"),
        ("(F false) abort b", "F b"),
        ("(!F a) abort b", "!a W b"),
        ("!((X a) abort b)", "!b & X (!a & !b)"),
        ("(!((X a) abort b)) abort c", "c | !b & X (c | !a & !b)"),
        ("({a; a} |-> false) abort b", "!(a & !b & X (a & !b))"),
        ("{a && {a; a}}! abort b", "false"),
    ]);
}

#[test]
fn a_clock_picks_the_cycles() {
    assert_equivalent(&[
        ("a @ c", "!c W (c & a)"),
        ("(a!) @ c", "!c U (c & a)"),
        ("(always a) @ c", "G (c -> a)"),
        ("(next! a) @ c", "!c U (c & X (!c U (c & a)))"),
        ("((always a) @ b) @ c", "G (b -> a)"),
        ("(always a -> Y b) @ c", "G (c & a -> Y (!c S (c & b)))"),
        ("((F a) abort b) @ c", "F (c & a | b)"),
        ("((F a) sync_abort b) @ c", "F (c & (a | b))"),
    ]);
}

#[test]
fn the_past_starts_at_the_first_cycle() {
    assert_equivalent(&[
        ("Y a", "false"),
        ("Z a", "true"),
        ("X Y a", "a"),
        ("F O a", "F a"),
        ("G (b -> O a)", "!b W a"),
    ]);
}

#[test]
fn only_true_cycles_become_equations() {
    let mut desk = Desk::new();
    let mut systems = |text| {
        let formula = desk.read(text);
        let system = |part| if let Op::Least(system, _) = desk.formulas.op(part) { Some(system) } else { None };
        desk.formulas.parts(formula).into_iter().filter_map(system).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!(systems("always {a; b[*]; c[->2]; a[*1:9]} |=> {b[=2]; c}"), 0);
    assert_eq!(systems("({a; b[*]; c} |=> F a abort b) @ c"), 0);
    assert_eq!(systems("{{a; b}[*]; c} |-> a"), 1);
    assert_eq!(systems("{{a; b}[*]; c; {b; c}[*]; a}!"), 2);
    assert_eq!(systems("({{a; b}[*]; c} |-> a) & X ({{a; b}[*]; c} |-> a)"), 1);
    assert_eq!(desk.read("{{a; b}[+]; c}"), desk.read("{{a; b}[+]; c}"));
}

#[test]
fn each_largest_condition_is_offered_once() {
    let text = "((x > 1 & y) U (z | !w) <-> X v) abort u";
    let mut offered = Vec::new();
    let mut atom = |formulas: &mut Formulas, part: &Formula| {
        offered.push(&text[part.span.range()]);
        (!text[part.span.range()].contains('|')).then(|| formulas.atom(Atom::at(offered.len())))
    };
    let mut errors: Vec<Diagnostic> = Vec::new();
    parse(text).to_ltl(&mut Formulas::default(), Ltl::TRUE, &mut atom, &mut errors);
    assert_eq!(offered, ["u", "(x > 1 & y)", "(z | !w)", "z", "!w", "v"]);
}
