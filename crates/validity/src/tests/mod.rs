//! Each method alone, and the whole, against the evaluation of formulas on words.

mod families;
mod random;
mod stepper;

use std::sync::atomic::AtomicBool;

use base::Budget;
use logic::{Atom, Formulas, Lasso, Ltl};

use crate::methods::{Kind, Outcome};
use crate::pace::Pace;
use crate::portfolio::{self, Finding};
use crate::proof::{Proof, Rhythm, Trap};
use crate::unfolding::Unfolding;
use crate::{Answer, Options, prepare, search_in_parts, solve, words};
use random::Dice;

fn is_satisfiable(formulas: &mut Formulas, formula: Ltl) -> bool {
    let answer = solve(formulas, formula, &Options::default()).unwrap();
    verdict(formulas, formula, answer)
}

fn verdict(formulas: &Formulas, formula: Ltl, answer: Answer) -> bool {
    match answer {
        Answer::Satisfiable(lasso) => assert!(formulas.holds_on(formula, &lasso)),
        Answer::Unsatisfiable => return false,
        Answer::Unknown(stop) => panic!("{stop}"),
    }
    true
}

/// What one method finds within some short turns, with no splitting.
fn alone(kind: Kind, formulas: &Formulas, formula: Ltl, turns: usize) -> Option<bool> {
    let lowered = prepare::lower(formulas, formula);
    let unfolding = [Unfolding::new(&lowered.rewriter.formulas, lowered.formula)];
    let (budget, settled) = (Budget::default(), AtomicBool::new(false));
    let (pace, mut method) = (Pace::new(&budget, &settled), kind.start(&unfolding[0]));
    let outcome = (1..=turns).find_map(|turn| method.run(&mut pace.with_fuel(turn * 1000)).ok())?;
    match portfolio::check(outcome, &unfolding[0], &pace).unwrap() {
        Finding::Word(word) => {
            let lasso = words::join(&unfolding, vec![word], &[], lowered.first_new, &budget).unwrap();
            Some(verdict(formulas, formula, Answer::Satisfiable(lasso)))
        }
        Finding::NoWord => Some(false),
        Finding::Nothing => None,
    }
}

/// Checks that every way to an answer agrees with `solve`, and counts the answers of the methods that may give none.
fn agreed(formulas: &mut Formulas, formula: Ltl, answers: &mut [usize; 3]) -> bool {
    let expected = is_satisfiable(formulas, formula);
    assert_eq!(alone(Kind::Ic3, formulas, formula, usize::MAX), Some(expected));
    for ((kind, turns), count) in [(Kind::Stride, 2), (Kind::Bounded, 2), (Kind::Tableau, 50)].into_iter().zip(answers)
    {
        let found = alone(kind, formulas, formula, turns);
        assert_ne!(found, Some(!expected), "{kind:?}");
        *count += usize::from(found.is_some());
    }
    assert!(!expected || alone(Kind::Load, formulas, formula, 10).is_none());
    let options = Options { threads: 2, ..Options::default() };
    let answer = search_in_parts(&mut prepare::lower(formulas, formula), &options).unwrap();
    assert_eq!(verdict(formulas, formula, answer), expected);
    expected
}

fn rounds(usual: u64) -> u64 {
    usual * std::env::var("ARCHCHECK_TEST_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

#[test]
fn a_formula_is_satisfiable_on_one_word_exactly_if_it_holds_there() {
    let mut answers = [0; 3];
    for seed in 0..rounds(200) {
        let mut dice = Dice::new(seed, 2);
        let (formula, word) = (dice.formula(1 + seed as usize % 14), dice.word());
        let only = dice.only(&word);
        for formula in [formula, !formula] {
            let both = dice.formulas.and([formula, only]);
            let expected = dice.formulas.holds_on(formula, &word);
            assert_eq!(agreed(&mut dice.formulas, both, &mut answers), expected, "seed {seed}");
        }
    }
    assert!(answers.iter().all(|&count| count > 100), "{answers:?}");
}

/// All lassos of up to four cycles over two atoms.
fn short_words() -> Vec<Lasso> {
    let word = |cycles: usize, loop_start, bits: usize| {
        let mut word = Lasso::new(cycles, loop_start);
        (0..2 * cycles).filter(|bit| bits >> bit & 1 == 1).for_each(|bit| word.raise(Atom::at(bit % 2), bit / 2));
        word
    };
    let shapes = (1..=4).flat_map(|cycles| (0..cycles).map(move |loop_start| (cycles, loop_start)));
    shapes.flat_map(|(cycles, start)| (0..1 << (2 * cycles)).map(move |bits| word(cycles, start, bits))).collect()
}

#[test]
fn no_short_word_satisfies_what_is_called_unsatisfiable() {
    let (words, mut refuted) = (short_words(), 0);
    for seed in 0..rounds(200) {
        let mut dice = Dice::new(seed, 2);
        let formula = dice.specification(1 + seed as usize % 5);
        if !agreed(&mut dice.formulas, formula, &mut [0; 3]) {
            assert!(!words.iter().any(|word| dice.formulas.holds_on(formula, word)), "seed {seed}");
            assert!(is_satisfiable(&mut dice.formulas, !formula), "seed {seed}");
            refuted += 1;
        }
    }
    assert!(refuted > 20, "{refuted}");
}

#[test]
fn a_specification_that_was_made_to_fit_a_word_is_satisfiable() {
    for seed in 0..rounds(100) {
        let mut dice = Dice::new(seed, 2 + seed as u32 % 12);
        let word = dice.word();
        let mut parts: Vec<_> = (0..12).map(|_| dice.specification(1)).collect();
        parts.iter_mut().for_each(|part| *part = part.negated_if(!dice.formulas.holds_on(*part, &word)));
        let formula = dice.formulas.and(parts);
        assert!(agreed(&mut dice.formulas, formula, &mut [0; 3]), "seed {seed}");
    }
}

#[test]
fn discharging_keeps_the_words_of_a_formula() {
    let (words, mut changed) = (short_words(), 0);
    for seed in 0..rounds(300) {
        let mut dice = Dice::new(seed, 2);
        let formula = dice.specification(5);
        let prepare::Lowered { mut rewriter, formula, .. } = prepare::lower(&dice.formulas, formula);
        let mut lemmas = 0;
        let discharged = prepare::discharge(&mut rewriter, formula, |rewriter, question| {
            let is_refuted = !is_satisfiable(&mut rewriter.formulas, question);
            lemmas += usize::from(is_refuted);
            Ok::<_, ()>(is_refuted)
        });
        if lemmas > 0 {
            let same = rewriter.formulas.iff(formula, discharged.unwrap());
            assert!(words.iter().step_by(7).all(|word| rewriter.formulas.holds_on(same, word)), "seed {seed}");
            assert!(!is_satisfiable(&mut rewriter.formulas, !same), "seed {seed}");
            changed += 1;
        }
    }
    assert!(changed > 10, "{changed}");
}

#[test]
fn an_overload_is_found_only_where_no_schedule_exists() {
    let mut overloads = 0;
    for seed in 0..rounds(200) {
        let mut dice = Dice::new(seed, 2 + seed as u32 % 3);
        let formula = dice.tasks();
        if alone(Kind::Load, &dice.formulas, formula, 100).is_some() {
            assert_eq!(alone(Kind::Ic3, &dice.formulas, formula, usize::MAX), Some(false), "seed {seed}");
            overloads += 1;
        }
    }
    assert!(overloads > 10, "{overloads}");
}

#[test]
fn a_wrong_overload_is_not_confirmed() {
    let mut formulas = Formulas::default();
    let formula = families::shared_bus(&mut formulas, 4, 3);
    let unfolding = Unfolding::new(&formulas, formula);
    let (budget, settled) = (Budget::default(), AtomicBool::new(false));
    let mut pace = Pace::new(&budget, &settled);
    let Ok(Outcome::Proof(Proof::Overload(rhythms))) = Kind::Load.start(&unfolding).run(&mut pace) else {
        panic!("no proof")
    };
    let survives = |damage: fn(&mut Vec<Rhythm>)| {
        let mut rhythms = rhythms.clone();
        damage(&mut rhythms);
        Proof::Overload(rhythms).is_right(&unfolding, &pace).unwrap()
    };
    assert!(survives(|_| {}));
    assert!(!survives(|rhythms| rhythms.truncate(3)));
    assert!(!survives(|rhythms| rhythms[0] = rhythms[1].clone()));
    assert!(!survives(|rhythms| rhythms[0].cubes.truncate(2)));
    assert!(!survives(|rhythms| rhythms[0].cubes.reverse()));
    assert!(!survives(|rhythms| rhythms[0].goal = None));
    assert!(!survives(|rhythms| rhythms[0].goal = rhythms[1].goal));
}

#[test]
fn a_wrong_proof_is_not_confirmed() {
    let mut formulas = Formulas::default();
    let [a, b] = [0, 1].map(|atom| formulas.atom(Atom(atom)));
    let (waits, never) = (formulas.until(a, b), formulas.globally(!b));
    let later = formulas.next(never);
    let impossible = formulas.and([waits, !b, later]);
    let unfolding = Unfolding::new(&formulas, impossible);
    let (budget, settled) = (Budget::default(), AtomicBool::new(false));
    let mut pace = Pace::new(&budget, &settled);
    let Ok(Outcome::Proof(Proof::Traps(traps))) = Kind::Ic3.start(&unfolding).run(&mut pace) else {
        panic!("no proof")
    };
    let confirms = |traps: &[Trap]| Proof::Traps(traps.to_vec()).is_right(&unfolding, &pace).unwrap();
    assert!(confirms(&traps));
    assert!(!confirms(&[]));
    let mut without_goals = traps.clone();
    without_goals.iter_mut().for_each(|trap| trap.goal = None);
    assert!(!confirms(&without_goals));
    let mut too_wide = traps.clone();
    too_wide[0].cubes[0].pop();
    assert!(!confirms(&too_wide));
    assert!(portfolio::check(Outcome::Proof(Proof::Traps(too_wide)), &unfolding, &pace).is_err());
}
