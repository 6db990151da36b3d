//! Chains of responses, proved by the transitivity of "leads to" (Chandy and Misra, 1988).
//!
//! `G (a -> F b)` and `G (b -> F c)` give `G (a -> F c)`. This takes time in proportion to the chain, where a solver
//! must consider every set of requests that can be under way.

use logic::{Atom, Formulas, Ltl, Op};
use rustc_hash::FxHashSet;

use super::premises::{PremiseId, Premises};

/// How far into a formula the search looks.
const DEPTH: usize = 6;

#[derive(Default)]
struct Causes {
    /// Wherever one of these holds, the goal's response comes.
    known: FxHashSet<Ltl>,
    pending: Vec<Atom>,
}

fn disjuncts(formulas: &Formulas, formula: Ltl) -> Vec<Ltl> {
    if let Op::Or(parts) = formulas.op(formula) { parts } else { vec![formula] }
}

fn invariant(formulas: &Formulas, formula: Ltl) -> Option<Ltl> {
    if let Op::Release(Ltl::FALSE, body) = formulas.op(formula) { Some(body) } else { None }
}

impl Causes {
    fn add(&mut self, formulas: &Formulas, cause: Ltl) -> bool {
        let is_new = self.known.insert(cause);
        if is_new {
            self.known.extend(disjuncts(formulas, cause));
            self.pending.extend(formulas.atoms(cause));
        }
        is_new
    }

    fn cover(&self, formulas: &Formulas, formula: Ltl, depth: usize) -> bool {
        let cover = |part: Ltl| self.cover(formulas, part, depth - 1);
        self.known.contains(&formula)
            || depth > 0
                && match formulas.op(formula) {
                    Op::Or(parts) => parts.into_iter().all(cover),
                    Op::And(parts) => parts.into_iter().any(cover),
                    Op::Next(later) | Op::Until(_, later) | Op::Release(_, later) => cover(later),
                    _ => false,
                }
    }
}

/// The premises of a proof of `goal`, if it is a response that follows from a chain.
pub(super) fn prove(formulas: &mut Formulas, premises: &Premises, goal: Ltl) -> Option<Vec<PremiseId>> {
    let body = invariant(formulas, goal);
    let (mut causes, mut triggers, mut used) = (Causes::default(), Vec::new(), Vec::new());
    for part in disjuncts(formulas, body.unwrap_or(goal)) {
        match formulas.op(part) {
            Op::Until(Ltl::TRUE, response) => _ = causes.add(formulas, response),
            _ => triggers.push(!part),
        }
    }
    let trigger = formulas.and(triggers);
    let watched = FxHashSet::from_iter(formulas.atoms(trigger));
    while let Some(atom) = causes.pending.pop() {
        if watched.contains(&atom) && causes.cover(formulas, trigger, DEPTH) {
            return Some(used);
        }
        for id in premises.touching(atom) {
            let formula = premises[id].formula;
            let Some(rule) = invariant(formulas, formula) else {
                if body.is_none() && causes.cover(formulas, formula, DEPTH) {
                    used.push(id);
                    return Some(used);
                }
                continue;
            };
            let (covered, others): (Vec<_>, Vec<_>) =
                disjuncts(formulas, rule).into_iter().partition(|&part| causes.cover(formulas, part, DEPTH));
            let cause = formulas.and(others.into_iter().map(|part| !part));
            if !covered.is_empty() && causes.add(formulas, cause) {
                used.push(id);
                if cause == Ltl::TRUE {
                    return Some(used);
                }
            }
        }
    }
    None
}
