//! Satisfiability of LTL with past operators, and of PSL.
//!
//! A formula is lowered to future LTL and unfolded into clauses for one cycle. Most formulas then yield to a short
//! search. The others are split into parts, on which several methods take turns. A lasso is evaluated on the formula
//! as it was given, and a proof is checked by CaDiCaL, before either becomes an answer.

#![forbid(unsafe_code)]

mod methods;
mod pace;
mod portfolio;
mod prepare;
mod proof;
mod sat;
mod step;
#[cfg(test)]
mod tests;
mod unfolding;
mod words;

use std::fmt;
use std::sync::atomic::AtomicBool;

use base::{Budget, Stop};
use logic::{Atom, Formulas, Lasso, Ltl};

use methods::{Kind, Outcome};
use pace::Pace;
use portfolio::{Finding, Verdict};
use prepare::{Lowered, Rewriter};
use unfolding::Unfolding;

/// The work that a brief search may do on the whole formula, on a lemma, and besides for each literal of its clauses.
const FIRST_FUEL: usize = 50_000;
const LEMMA_FUEL: usize = 5_000;
const FUEL_PER_LITERAL: usize = 16;

#[derive(Clone, Default)]
pub struct Options {
    /// The most threads to use, the caller's included.
    pub threads: usize,
    pub budget: Budget,
}

#[derive(Clone, Debug)]
pub enum Answer {
    /// The formula has been evaluated on it.
    Satisfiable(Lasso),
    Unsatisfiable,
    Unknown(Stop),
}

/// An answer did not pass its check. This is a fault of the program, never of the formula.
#[derive(Clone, Debug)]
pub struct InternalError(pub String);

impl fmt::Display for InternalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for InternalError {}

/// Whether some infinite word satisfies the formula. The cost does not depend on what else `formulas` holds.
pub fn solve(formulas: &mut Formulas, formula: Ltl, options: &Options) -> Result<Answer, InternalError> {
    if let Err(stop) = options.budget.poll() {
        return Ok(Answer::Unknown(stop));
    }
    let mut lowered = prepare::lower(formulas, formula);
    if let Err(stop) = options.budget.poll() {
        return Ok(Answer::Unknown(stop));
    }
    let answer = match search_briefly(&mut lowered.rewriter, lowered.formula, FIRST_FUEL, &options.budget)? {
        (unfolding, Finding::Word(word)) => satisfied(&[unfolding], vec![word], &[], &lowered, &options.budget),
        (_, Finding::NoWord) => Answer::Unsatisfiable,
        (_, Finding::Nothing) => search_in_parts(&mut lowered, options)?,
    };
    let Answer::Satisfiable(lasso) = answer else { return Ok(answer) };
    let lasso = words::make_plain(formulas, formula, lowered.size, lasso);
    if !formulas.holds_on(formula, &lasso) {
        return Err(InternalError("a formula does not hold on the lasso that was found for it".into()));
    }
    Ok(Answer::Satisfiable(lasso))
}

fn satisfied(parts: &[Unfolding], words: Vec<Lasso>, raised: &[Atom], lowered: &Lowered, budget: &Budget) -> Answer {
    let settled = AtomicBool::new(false);
    let pace = Pace::new(budget, &settled);
    let words = parts.iter().zip(words).map(|(part, word)| methods::shorten(part, word, pace)).collect();
    words::join(parts, words, raised, lowered.first_new, budget).map_or_else(Answer::Unknown, Answer::Satisfiable)
}

/// It starts no thread and reads no clock to decide, so an easy formula gets the same lasso in every run.
fn search_briefly(
    rewriter: &mut Rewriter,
    formula: Ltl,
    fuel: usize,
    budget: &Budget,
) -> Result<(Unfolding, Finding), InternalError> {
    let formula = prepare::skip_wait(rewriter, formula);
    let (unfolding, settled) = (Unfolding::new(&rewriter.formulas, formula), AtomicBool::new(false));
    let pace = Pace::new(budget, &settled);
    let fuel = fuel + FUEL_PER_LITERAL * unfolding.size();
    let outcome = match formula {
        Ltl::FALSE => Outcome::Refuted,
        _ if pace.check().is_err() => Outcome::GaveUp,
        _ => Kind::Ic3.start(&unfolding).run(&mut pace.with_fuel(fuel)).unwrap_or(Outcome::GaveUp),
    };
    let finding = portfolio::check(outcome, &unfolding, &pace)?;
    Ok((unfolding, finding))
}

fn search_in_parts(lowered: &mut Lowered, options: &Options) -> Result<Answer, InternalError> {
    // Each stage reads the whole formula, which for a large one takes a while.
    let stopped = || options.budget.poll().err().map(Answer::Unknown);
    if let Some(answer) = stopped() {
        return Ok(answer);
    }
    let formula = prepare::discharge(&mut lowered.rewriter, lowered.formula, |rewriter, question| {
        Ok(options.budget.poll().is_ok()
            && matches!(search_briefly(rewriter, question, LEMMA_FUEL, &options.budget)?, (_, Finding::NoWord)))
    })?;
    let cases = prepare::split(&mut lowered.rewriter, formula, &options.budget);
    if let Some(answer) = stopped() {
        return Ok(answer);
    }
    let unfold = |&part: &Ltl| Unfolding::new(&lowered.rewriter.formulas, part);
    let parts: Vec<Vec<_>> = cases.iter().map(|case| case.parts.iter().map(unfold).collect()).collect();
    Ok(match portfolio::run(&parts, options)? {
        Verdict::Words(case, words) => satisfied(&parts[case], words, &cases[case].raised, lowered, &options.budget),
        Verdict::NoWord => Answer::Unsatisfiable,
        Verdict::Stopped(stop) => Answer::Unknown(stop),
    })
}
