//! Makes all that speaks only of the far future wait together (after Babiak, Badie, Duret-Lutz, Křetínský and
//! Strejček, 2013).
//!
//! Left alone, each of n conditions `F G a | G F b` waits, chooses and settles by itself, which takes 3^n states. Since
//! they do not depend on when they start, one state can wait for all of them, and 2^n follow it.

use rustc_hash::FxHashMap;

use super::facts::Facts;
use crate::{Formulas, Ltl, Op};

pub(super) fn deferred(formulas: &mut Formulas, facts: &mut Facts, formula: Ltl) -> Ltl {
    Deferral { formulas, facts, deferred: FxHashMap::default(), settled: FxHashMap::default() }.defer(formula)
}

struct Deferral<'a> {
    formulas: &'a mut Formulas,
    facts: &'a mut Facts,
    deferred: FxHashMap<Ltl, Ltl>,
    settled: FxHashMap<Ltl, Ltl>,
}

impl Deferral<'_> {
    fn is_distant(&mut self, formula: Ltl) -> bool {
        self.facts.class(self.formulas, formula).is_distant()
    }

    /// Under a release it would start again and again, so that is left as it is.
    fn defer(&mut self, formula: Ltl) -> Ltl {
        if let Some(&known) = self.deferred.get(&formula) {
            return known;
        }
        let deferred = match self.formulas.op(formula) {
            _ if self.is_distant(formula) => self.wait_for(formula),
            Op::And(parts) => self.conjunction(parts),
            Op::Or(parts) => {
                let parts: Vec<_> = parts.into_iter().map(|part| self.defer(part)).collect();
                self.formulas.or(parts)
            }
            Op::Next(a) => {
                let a = self.defer(a);
                self.formulas.next(a)
            }
            Op::Until(a, b) => {
                let b = self.defer(b);
                self.formulas.until(a, b)
            }
            _ => formula,
        };
        self.deferred.insert(formula, deferred);
        deferred
    }

    fn conjunction(&mut self, parts: Vec<Ltl>) -> Ltl {
        let (distant, near): (Vec<_>, Vec<_>) = parts.into_iter().partition(|&part| self.is_distant(part));
        let mut parts: Vec<_> = near.into_iter().map(|part| self.defer(part)).collect();
        let distant = self.formulas.and(distant);
        let waiting = self.wait_for(distant);
        // It need not even start before an until has reached its goal.
        let until = parts.iter_mut().find_map(|part| match self.formulas.op(*part) {
            Op::Until(a, b) => Some((part, a, b)),
            _ => None,
        });
        if let Some((part, a, b)) = until {
            let goal = self.formulas.and([b, waiting]);
            *part = self.formulas.until(a, goal);
        } else {
            parts.push(waiting);
        }
        self.formulas.and(parts)
    }

    fn wait_for(&mut self, distant: Ltl) -> Ltl {
        let settled = self.settle(distant);
        if settled == distant { distant } else { self.formulas.finally(settled) }
    }

    /// For a universal formula, one with no waiting in it such that `F` of the two is the same.
    fn settle(&mut self, formula: Ltl) -> Ltl {
        if let Some(&known) = self.settled.get(&formula) {
            return known;
        }
        let op = self.formulas.op(formula);
        let mut each = |parts: Vec<Ltl>| parts.into_iter().map(|part| self.settle(part)).collect::<Vec<_>>();
        let settled = match op {
            Op::And(parts) => {
                let parts = each(parts);
                self.formulas.and(parts)
            }
            Op::Or(parts) => {
                let parts = each(parts);
                self.formulas.or(parts)
            }
            Op::Next(a) | Op::Until(_, a) => self.settle(a),
            _ => formula,
        };
        self.settled.insert(formula, settled);
        settled
    }
}
