//! From any formula to small, independent formulas of future LTL.
//!
//! Nothing here recurses: operands come before their formula, so sorting the handles orders the work.

mod constants;
mod discharge;
mod lower;
mod rewrite;
mod split;

use logic::{Formulas, Ltl, Op};
use rustc_hash::FxHashSet;

pub use discharge::discharge;
pub use lower::{Lowered, lower};
pub use rewrite::Rewriter;
pub use split::{skip_wait, split};

/// The formulas that `roots` lead to through the operators that `is_entered`, with their signs, operands first.
pub fn reachable(
    formulas: &Formulas,
    roots: impl IntoIterator<Item = Ltl>,
    is_entered: impl Fn(&Op) -> bool,
) -> Vec<(Ltl, Op)> {
    let mut todo: Vec<_> = roots.into_iter().collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(formula) = todo.pop() {
        if seen.insert(formula) {
            let op = formulas.op(formula);
            if is_entered(&op) {
                todo.extend(formulas.operands(formula));
            }
            found.push((formula, op));
        }
    }
    found.sort_unstable_by_key(|&(formula, _)| formula);
    found
}

/// A formula as a conjunction.
#[derive(Default)]
pub struct Conjuncts {
    /// These hold in the first cycle.
    pub initial: Vec<Ltl>,
    /// These hold in every cycle.
    pub invariant: Vec<Ltl>,
}

impl Conjuncts {
    pub fn of(formulas: &Formulas, formula: Ltl) -> Self {
        let mut found = Self::default();
        let (mut todo, mut seen) = (vec![(formula, false)], FxHashSet::default());
        while let Some((formula, always)) = todo.pop() {
            match formulas.op(formula) {
                _ if !seen.insert((formula, always)) => {}
                Op::Bool(true) => {}
                Op::And(parts) => todo.extend(parts.into_iter().rev().map(|part| (part, always))),
                Op::Release(a, b) if always || a == Ltl::FALSE => todo.push((b, true)),
                _ if always => found.invariant.push(formula),
                _ => found.initial.push(formula),
            }
        }
        found
    }

    pub fn join(self, rewriter: &mut Rewriter) -> Ltl {
        let invariant = rewriter.formulas.and(self.invariant);
        let always = rewriter.formulas.globally(invariant);
        rewriter.formulas.and(self.initial.into_iter().chain([always]))
    }
}
