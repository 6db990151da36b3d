//! Formulas whose answers are known by construction: long, deep or too hard.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use base::limits::MAX_NESTING;
use base::{Budget, Stop};
use logic::{Atom, Formulas, Lasso, Ltl};

use super::random::delayed;
use super::{alone, is_satisfiable};
use crate::methods::Kind;
use crate::{Answer, Options, solve};

fn atoms(formulas: &mut Formulas, count: usize) -> Vec<Ltl> {
    (0..count).map(|atom| formulas.atom(Atom::at(atom))).collect()
}

fn always_implies(formulas: &mut Formulas, a: Ltl, b: Ltl) -> Ltl {
    let rule = formulas.implies(a, b);
    formulas.globally(rule)
}

fn response(formulas: &mut Formulas, request: Ltl, answer: Ltl) -> Ltl {
    let soon = formulas.finally(answer);
    always_implies(formulas, request, soon)
}

fn lasso(formulas: &mut Formulas, formula: Ltl) -> Lasso {
    let Ok(Answer::Satisfiable(lasso)) = solve(formulas, formula, &Options::default()) else { panic!("no lasso") };
    lasso
}

/// Bits that count up from 0, and that all of them are set.
fn counter(formulas: &mut Formulas, width: usize) -> (Ltl, Ltl) {
    let (mut carry, mut parts) = (Ltl::TRUE, Vec::new());
    for bit in atoms(formulas, width) {
        let (next, sum) = (formulas.next(bit), !formulas.iff(bit, carry));
        let rule = formulas.iff(next, sum);
        parts.extend([!bit, formulas.globally(rule)]);
        carry = formulas.and([carry, bit]);
    }
    (formulas.and(parts), carry)
}

/// Senders that take turns, each of which must send again within `deadline` cycles.
pub fn shared_bus(formulas: &mut Formulas, senders: usize, deadline: usize) -> Ltl {
    let (senders, mut rules) = (atoms(formulas, senders), Vec::new());
    for (index, &sender) in senders.iter().enumerate() {
        let later: Vec<_> = (1..=deadline).map(|delay| delayed(formulas, sender, delay)).collect();
        let again = formulas.or(later);
        rules.extend([always_implies(formulas, sender, again), response(formulas, Ltl::TRUE, sender)]);
        rules.extend(senders[..index].iter().map(|&other| always_implies(formulas, sender, !other)));
    }
    formulas.and(rules)
}

#[test]
fn a_bus_serves_no_more_senders_than_their_deadline_has_cycles() {
    let mut formulas = Formulas::default();
    let (full, overloaded) = (shared_bus(&mut formulas, 6, 6), shared_bus(&mut formulas, 20, 19));
    assert!(is_satisfiable(&mut formulas, full));
    assert!(!is_satisfiable(&mut formulas, overloaded));
}

#[test]
fn a_counter_comes_round() {
    let mut formulas = Formulas::default();
    let (counts, full) = counter(&mut formulas, 9);
    let word = lasso(&mut formulas, counts);
    assert_eq!(word.cycles - word.loop_start, 512);
    let never_full = formulas.globally(!full);
    let both = formulas.and([counts, never_full]);
    assert!(!is_satisfiable(&mut formulas, both));
}

#[test]
fn the_walk_follows_a_long_shift_register() {
    let mut formulas = Formulas::default();
    let bit = formulas.atom(Atom(0));
    // x^15 + x + 1 is primitive, so the period is 2^15 - 1.
    let taps: Vec<_> = (0..=15).map(|delay| delayed(&mut formulas, bit, delay)).collect();
    let sum = !formulas.iff(taps[0], taps[1]);
    let rule = formulas.iff(taps[15], sum);
    let always = formulas.globally(rule);
    let formula = formulas.and(taps[..15].iter().copied().chain([always]));
    assert_eq!(alone(Kind::Stride, &formulas, formula, 100), Some(true));
    assert_eq!(lasso(&mut formulas, formula).cycles, (1 << 15) - 1);
}

#[test]
fn the_walk_fills_a_long_memory() {
    let mut formulas = Formulas::default();
    let (stages, mut parts) = (atoms(&mut formulas, 150), Vec::new());
    for pair in stages.windows(2) {
        let once = formulas.since(Ltl::TRUE, pair[0]);
        let earlier = formulas.yesterday(once);
        parts.push(always_implies(&mut formulas, pair[1], earlier));
    }
    parts.push(formulas.finally(stages[149]));
    let chain = formulas.and(parts);
    let long_ago = (0..150).fold(stages[0], |formula, _| formulas.yesterday(formula));
    for formula in [chain, formulas.finally(long_ago)] {
        assert_eq!(alone(Kind::Stride, &formulas, formula, 100), Some(true));
    }
}

#[test]
fn a_long_search_tells_of_its_progress() {
    let mut formulas = Formulas::default();
    let (endless, _) = counter(&mut formulas, 60);
    let mut budget = Budget::default();
    let cancel = budget.cancel.clone();
    budget.on_progress = Some(Arc::new(move |now| cancel.store(now.states > 0 && now.bytes > 0, Ordering::Relaxed)));
    let answer = solve(&mut formulas, endless, &Options { threads: 1, budget }).unwrap();
    assert!(matches!(answer, Answer::Unknown(Stop::Cancelled)));
}

#[test]
fn a_chain_of_responses_holds_unless_a_link_is_missing() {
    let mut formulas = Formulas::default();
    let stages = atoms(&mut formulas, 200);
    let mut parts: Vec<_> = stages.windows(2).map(|pair| response(&mut formulas, pair[0], pair[1])).collect();
    parts.push(!response(&mut formulas, stages[0], stages[199]));
    parts.push(!stages[7]);
    let whole = formulas.and(parts.clone());
    assert!(!is_satisfiable(&mut formulas, whole));
    parts.remove(100);
    let broken = formulas.and(parts);
    assert!(is_satisfiable(&mut formulas, broken));
}

#[test]
fn guarantees_that_rest_on_each_other_are_settled_in_order() {
    let mut formulas = Formulas::default();
    let signals = atoms(&mut formulas, 400);
    let (requests, answers) = signals.split_at(200);
    let served: Vec<_> = (0..200).map(|stage| response(&mut formulas, requests[stage], answers[stage])).collect();
    let mut parts = vec![!served[0]];
    for stage in 1..200 {
        let down = response(&mut formulas, requests[stage - 1], requests[stage]);
        let up = response(&mut formulas, answers[stage], answers[stage - 1]);
        let guarantee = formulas.and([down, up]);
        parts.push(formulas.implies(served[stage], guarantee));
    }
    let unfounded = formulas.and(parts);
    assert!(is_satisfiable(&mut formulas, unfounded));
    let founded = formulas.and([unfounded, served[199]]);
    assert!(!is_satisfiable(&mut formulas, founded));
}

#[test]
fn a_lasso_shows_only_what_is_needed() {
    let mut formulas = Formulas::default();
    let [request, answer, other] = atoms(&mut formulas, 3)[..] else { unreachable!() };
    let (unanswered, harmless) = (!response(&mut formulas, request, answer), response(&mut formulas, other, request));
    let formula = formulas.and([unanswered, harmless]);
    let word = lasso(&mut formulas, formula);
    assert!(word.cycles <= 2 && word.get(Atom(0), 0));
    assert_eq!(word.signals.iter().map(|signal| signal.count_ones(..)).sum::<usize>(), 1);
}

#[test]
fn a_long_lasso_gives_way_to_a_short_one() {
    let mut formulas = Formulas::default();
    let (counts, _) = counter(&mut formulas, 5);
    let (idle, bit) = (formulas.atom(Atom(5)), formulas.atom(Atom(0)));
    let (rests, stays) = (formulas.globally(idle), formulas.globally(bit));
    // The search tries counting first, since `costly` looks as if it asked more.
    let costly: Vec<_> = (6..60).map(|atom| formulas.atom(Atom(atom))).chain([rests, stays]).collect();
    let costly = formulas.and(costly);
    let formula = formulas.or([counts, costly]);
    assert_eq!(lasso(&mut formulas, formula).cycles, 1);
}

#[test]
fn the_deepest_formulas_need_no_deep_stack() {
    let mut formulas = Formulas::default();
    let signals = atoms(&mut formulas, 3);
    let mut nest = signals[0];
    for depth in 0..MAX_NESTING {
        let signal = signals[depth % 3].negated_if(depth % 5 == 0);
        nest = match depth % 4 {
            0 => formulas.until(signal, nest),
            1 => formulas.or([signal, nest]),
            2 => formulas.since(nest, signal),
            _ => formulas.next(nest),
        };
    }
    assert!(is_satisfiable(&mut formulas, nest));
    let (late, never) = (delayed(&mut formulas, signals[0], MAX_NESTING), formulas.globally(!signals[0]));
    let both = formulas.and([late, never]);
    assert!(!is_satisfiable(&mut formulas, both));
}

#[test]
fn a_search_that_is_cut_short_is_unknown() {
    let mut formulas = Formulas::default();
    let (endless, _) = counter(&mut formulas, 60);
    let mut stop = |threads, budget| match solve(&mut formulas, endless, &Options { threads, budget }).unwrap() {
        Answer::Unknown(stop) => stop,
        answer => panic!("{answer:?}"),
    };
    let limit = Duration::from_millis(50);
    for threads in [1, 3] {
        assert_eq!(stop(threads, Budget { timeout: Some(limit), ..Budget::default() }), Stop::Time(limit));
        assert_eq!(stop(threads, Budget { max_memory: Some(1 << 18), ..Budget::default() }), Stop::Memory(1 << 18));
        let budget = Budget::default();
        let cancel = budget.cancel.clone();
        let canceller = std::thread::spawn(move || {
            std::thread::sleep(limit);
            cancel.store(true, Ordering::Relaxed);
        });
        assert_eq!(stop(threads, budget), Stop::Cancelled);
        canceller.join().unwrap();
    }
}
