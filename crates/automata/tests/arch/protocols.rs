//! Protocols against their sets of traces.

use std::collections::BTreeSet;

use automata::{Automaton, StateId};
use fastrand::Rng;

use crate::language::automaton;

/// The longest trace that is compared.
const LENGTH: usize = 5;

type Traces = BTreeSet<String>;

fn shuffles(a: &str, b: &str) -> Traces {
    if a.is_empty() || b.is_empty() {
        return [format!("{a}{b}")].into();
    }
    let starting =
        |a: &str, b| Vec::from_iter(shuffles(&a[1..], b).into_iter().map(|rest| format!("{}{rest}", &a[..1])));
    starting(a, b).into_iter().chain(starting(b, a)).collect()
}

fn combine(a: &Traces, b: &Traces, join: impl Fn(&str, &str) -> Traces) -> Traces {
    let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a.len() + b.len() <= LENGTH).flat_map(|(a, b)| join(a, b)).collect()
}

fn random_protocol(random: &mut Rng, depth: u32) -> (String, Traces) {
    if depth == 0 || random.u8(..6) == 0 {
        let (text, trace) = random.choice([("a?", "a"), ("?a", "a"), ("b!", "b"), ("c", "c"), ("NULL", "")]).unwrap();
        return (text.into(), [trace.into()].into());
    }
    let ((left, a), (right, b)) = (random_protocol(random, depth - 1), random_protocol(random, depth - 1));
    let sequence = |a: &Traces, b: &Traces| combine(a, b, |a, b| [format!("{a}{b}")].into());
    match random.u8(..7) {
        0 | 1 => (format!("({left}; {right})"), sequence(&a, &b)),
        2 => (format!("({left} + {right})"), &a | &b),
        3 => (format!("({left} | {right})"), combine(&a, &b, shuffles)),
        4 => (format!("({left} || {right})"), &(&a | &b) | &combine(&a, &b, shuffles)),
        _ => (format!("{left}*"), (0..LENGTH).fold([String::new()].into(), |all, _| &all | &sequence(&all, &a))),
    }
}

fn traces(automaton: &Automaton, state: StateId, length: usize) -> Traces {
    let mut found = Traces::from_iter(automaton.is_final(state).then(String::new));
    for edge in automaton.edges(state).iter().filter(|_| length > 0) {
        let action = &automaton.action(edge.action()).name;
        found.extend(traces(automaton, edge.target(), length - 1).iter().map(|rest| format!("{action}{rest}")));
    }
    found
}

#[test]
fn a_protocol_has_exactly_its_traces() {
    for seed in 0..400 {
        let (text, expected) = random_protocol(&mut Rng::with_seed(seed), 3);
        let automaton = automaton(&format!("protocol P = {text}"), None);
        assert_eq!(traces(&automaton, automaton.initial_states()[0], LENGTH), expected, "{text}");
        let is_deterministic = |state| automaton.edges(state).is_sorted_by(|a, b| a.action() < b.action());
        assert!(automaton.states().all(is_deterministic), "{text}");
    }
}

#[test]
fn a_protocol_has_the_fewest_states() {
    for (text, states, transitions) in [
        ("(a?; b!)*", 2, 2),
        ("a; b + a; c", 3, 3),
        ("a; b + c; b", 3, 3),
        ("a; b + c | d", 6, 9),
        ("a* | a*; a*", 1, 1),
        ("Login; (Login + quit!)*; protocol Login = name?; ok!", 3, 4),
    ] {
        let automaton = automaton(&format!("protocol P = {text};"), Some("P"));
        assert_eq!((automaton.state_count(), automaton.transition_count()), (states, transitions), "{text}");
    }
}

#[test]
fn an_action_is_required_if_any_reading_requires_it() {
    let text = "protocol P = may a!; x + a!; y + may b!";
    let automaton = automaton(text, None);
    let start = automaton.initial_states()[0];
    let edge = |&edge: &automata::Edge| (edge.is_must(), &text[automaton.edge_span(start, edge).unwrap().range()]);
    assert_eq!(automaton.edges(start).iter().map(edge).collect::<Vec<_>>(), [(true, "a!"), (false, "may b!")]);
}
