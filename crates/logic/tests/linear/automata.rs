//! The sizes of automata, their sinks, and HOA.

use fastrand::Rng;
use logic::Automaton;

use crate::random;
use crate::support::{automaton, fair_nodes};

fn size(text: &str) -> (usize, usize, usize) {
    let Automaton { states, sets } = automaton(text);
    (states.len(), states.iter().map(Vec::len).sum(), sets)
}

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect::<Vec<_>>().join(" & ")
}

#[test]
fn common_formulas_have_the_fewest_states() {
    let cases = [
        ("true", (1, 1, 0)),
        ("G a & F !a", (1, 0, 0)),
        ("G (a -> X b)", (2, 4, 0)),
        ("!G a", (2, 3, 1)),
        ("!G (a -> F b)", (2, 3, 1)),
        ("G F a & G F (a | b)", (1, 2, 1)),
        ("G (a & X F (b & X F c))", (1, 3, 2)),
        ("a U b | G a", (2, 3, 0)),
        ("G (a -> Y b)", (2, 4, 0)),
        ("{[*2][*]; true} |-> a", (2, 2, 0)),
    ];
    for (text, expected) in cases {
        assert_eq!(size(text), expected, "{text}");
    }
}

#[test]
fn fairness_takes_one_edge_for_each_condition() {
    let fair = each(100, |at| format!("G F p{at}"));
    assert_eq!(size(&format!("!({fair} -> G F b)")), (2, 103, 100));
    assert_eq!(size(&format!("!({fair} -> G (a -> F b))")), (2, 103, 100));
    assert_eq!(size(&each(5, |at| format!("(G F p{at} -> G F q{at})"))).0, 33);
}

#[test]
fn the_nearest_deadline_stands_for_the_others() {
    assert_eq!(size("always a -> next_e[1:60](b)").0, 61);
    assert_eq!(size("always a -> next_a[1:60](b)").0, 61);
    assert_eq!(size("always {a} |=> {[*0:59]; b}").0, 61);
}

#[test]
fn a_violated_safety_formula_ends_in_a_sink() {
    let shapes =
        ["# & #", "# | #", "X #", "G #", "# W #", "# R #", "% -> #", "Y %", "% S %", "{$}", "{$} |=> #", "# abort %"];
    for seed in 0..300 {
        let text = random::formula(&mut Rng::with_seed(seed), &shapes, 2);
        let whole = automaton(&format!("!{text}"));
        // Without the edges into sinks, nothing is accepted.
        let states = whole.states.iter().enumerate();
        let edges = states.flat_map(|(at, own)| own.iter().map(move |edge| (at, edge.target as usize, &edge.marks)));
        let edges: Vec<_> = edges.filter(|edge| !whole.is_sink(edge.1 as u32)).collect();
        assert!(!fair_nodes(whole.states.len(), &edges, whole.sets)[0], "{text}");
    }
}

#[test]
fn hoa_keeps_names_as_text() {
    let hoa = automaton("G F a & G F !b").to_hoa("say \"hi\"", &["x\\".into(), "\" --END--".into()]);
    let expected = r#"HOA: v1
name: "say \"hi\""
States: 1
Start: 0
AP: 2 "x\\" "\" --END--"
acc-name: generalized-Buchi 2
Acceptance: 2 Inf(0)&Inf(1)
properties: trans-labels explicit-labels trans-acc
--BODY--
State: 0
[t] 0
[0] 0 {0}
[!1] 0 {1}
--END--
"#;
    assert_eq!(hoa, expected);
}
