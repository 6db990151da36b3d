//! The formal semantics, the lowered formula and its automaton agree on random lassos.

use fastrand::Rng;
use logic::{Atom, Automaton, Lasso};

use crate::random::{ABORTS, CLOCKS, FUTURE, PAST, SEQUENCES, WORDS};
use crate::support::{Desk, accepts, fair_nodes, parse};
use crate::{naive, random};

/// Set `ROUNDS` to try that many times more formulas.
fn formulas(kinds: &[&[&str]], depth: u32, count: usize) -> impl Iterator<Item = (String, Rng)> {
    let rounds = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let shapes = kinds.concat();
    (0..(count * rounds) as u64)
        .map(Rng::with_seed)
        .map(move |mut random| (random::formula(&mut random, &shapes, depth), random))
}

fn assert_trim(automaton: &Automaton, text: &str) {
    let states = automaton.states.iter().enumerate();
    let edges: Vec<_> =
        states.flat_map(|(at, own)| own.iter().map(move |edge| (at, edge.target as usize, &edge.marks))).collect();
    assert!(edges.is_empty() || !fair_nodes(automaton.states.len(), &edges, automaton.sets).contains(&false), "{text}");
}

fn compare(kinds: &[&[&str]], depth: u32, count: usize) {
    let rounds = if kinds.contains(&PAST) { depth as usize + 1 } else { 0 };
    let mut verdicts = [0; 2];
    for (text, mut random) in formulas(kinds, depth, count) {
        let (written, mut desk) = (parse(&text), Desk::new());
        let formula = desk.read(&text);
        let automata = [formula, !formula].map(|formula| desk.translate(formula));
        automata.iter().for_each(|automaton| assert_trim(automaton, &text));
        for _ in 0..4 {
            let lasso = random::lasso(&mut random, 5);
            let expected = naive::holds(&written, &lasso, rounds);
            assert_eq!(desk.formulas.holds_on(formula, &lasso), expected, "{text} on {lasso:?}");
            assert_eq!(
                automata.each_ref().map(|one| accepts(one, &lasso)),
                [expected, !expected],
                "{text} on {lasso:?}"
            );
            verdicts[usize::from(expected)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&times| times > count / 2), "{verdicts:?}");
}

#[test]
fn future_operators() {
    compare(&[FUTURE], 3, 600);
}

#[test]
fn past_operators() {
    compare(&[FUTURE, PAST, PAST], 3, 600);
}

#[test]
fn sequences() {
    compare(&[&FUTURE[..9], SEQUENCES, SEQUENCES], 2, 300);
}

#[test]
fn words_under_aborts_and_clocks() {
    compare(&[&FUTURE[..6], WORDS, ABORTS, ABORTS, &CLOCKS[..4], &CLOCKS[..4]], 3, 400);
}

#[test]
fn sequences_under_aborts_and_clocks() {
    compare(&[&FUTURE[..2], &SEQUENCES[..6], ABORTS, CLOCKS], 2, 300);
}

#[test]
fn everything_at_once() {
    compare(&[FUTURE, PAST, WORDS, &SEQUENCES[..4], ABORTS, CLOCKS], 3, 150);
}

#[test]
fn lassos_longer_than_a_machine_word() {
    for (text, mut random) in formulas(&[FUTURE, PAST, PAST], 3, 200) {
        let (mut desk, lasso) = (Desk::new(), random::lasso(&mut random, 140));
        // The shift makes a cycle in the middle of the word count.
        let text = format!("{}{text}", "X ".repeat(random.usize(..3) * 31));
        let formula = desk.read(&text);
        assert_eq!(
            desk.formulas.holds_on(formula, &lasso),
            naive::holds(&parse(&text), &lasso, 4),
            "{text} on {lasso:?}"
        );
    }
}

#[test]
fn a_default_clock_is_a_clock_around_the_formula() {
    for (text, mut random) in formulas(&[FUTURE, PAST, WORDS, SEQUENCES, ABORTS, CLOCKS], 2, 200) {
        let (mut desk, lasso) = (Desk::new(), random::lasso(&mut random, 6));
        let written = desk.read(&format!("{text} @ c"));
        desk.clock = desk.formulas.atom(Atom(2));
        let by_default = desk.read(&text);
        assert_eq!(desk.formulas.holds_on(written, &lasso), desk.formulas.holds_on(by_default, &lasso), "{text}");
    }
}

#[test]
fn a_lasso_may_have_a_million_cycles() {
    let (mut desk, mut lasso) = (Desk::new(), Lasso::new(1_000_000, 10));
    lasso.raise(Atom(0), 12);
    lasso.raise(Atom(1), 999_999);
    let cases = [
        ("G (a -> !a S a & F b)", true),
        ("G F (a & Y Y Y b)", true),
        ("G (b -> X (!a U b))", false),
        ("{[*2][*]; a}!", true),
    ];
    for (text, expected) in cases {
        let formula = desk.read(text);
        assert_eq!(desk.formulas.holds_on(formula, &lasso), expected, "{text}");
    }
}
