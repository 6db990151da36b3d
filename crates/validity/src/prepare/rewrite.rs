//! Constructors of future LTL that return a simpler, equivalent formula where they know one.
//!
//! Each rule is written for `and`, `next` or `until`. Negation gives its dual. The classes of formulas are those of
//! Etessami and Holzmann (2000).

use logic::{Formulas, Ltl, Op};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Rewriter {
    pub formulas: Formulas,
    /// Formulas `e` that are known to equal `F e`. Their negations equal their own `G`.
    eventual: FxHashSet<Ltl>,
}

impl Rewriter {
    /// Builds a future operator anew on the images of its operands.
    pub fn rebuild(&mut self, op: &Op, image: impl Fn(Ltl) -> Ltl) -> Ltl {
        match *op {
            Op::Bool(value) => Ltl::FALSE.negated_if(value),
            Op::Literal(atom, value) => self.formulas.atom(atom).negated_if(!value),
            Op::And(ref parts) => self.and(parts.iter().map(|&part| image(part))),
            Op::Or(ref parts) => self.or(parts.iter().map(|&part| image(part))),
            Op::Next(a) => self.next(image(a)),
            Op::Until(a, b) => self.until(image(a), image(b)),
            Op::Release(a, b) => !self.until(!image(a), !image(b)),
            _ => unreachable!("past operators and equations are lowered first"),
        }
    }

    fn is_eventual(&self, formula: Ltl) -> bool {
        self.eventual.contains(&formula)
    }

    /// Whether it is known to hold in all cycles after one in which it holds.
    pub fn is_lasting(&self, formula: Ltl) -> bool {
        self.is_eventual(!formula)
    }

    /// Whether no finite prefix has a say in it, as in `G F a`.
    fn is_timeless(&self, formula: Ltl) -> bool {
        self.is_eventual(formula) && self.is_lasting(formula)
    }

    /// Gives `formula` the classes that all of `parts` have.
    fn inherit(&mut self, formula: Ltl, parts: &[Ltl]) -> Ltl {
        for negate in [false, true] {
            if parts.iter().all(|part| self.is_eventual(part.negated_if(negate))) {
                self.eventual.insert(formula.negated_if(negate));
            }
        }
        formula
    }

    fn under_next(&self, formula: Ltl) -> Option<Ltl> {
        if let Op::Next(a) = self.formulas.op(formula) { Some(a) } else { None }
    }

    /// The `a` of `F G a`.
    fn persistent(&self, formula: Ltl) -> Option<Ltl> {
        let Op::Until(Ltl::TRUE, always) = self.formulas.op(formula) else { return None };
        if let Op::Release(Ltl::FALSE, a) = self.formulas.op(always) { Some(a) } else { None }
    }

    /// Takes off as many `X` as all of `parts` start with, and counts them.
    fn strip_delay(&self, parts: &mut Vec<Ltl>) -> usize {
        let mut delay = 0;
        while !parts.is_empty()
            && let Some(inner) = parts.iter().map(|&part| self.under_next(part)).collect()
        {
            *parts = inner;
            delay += 1;
        }
        delay
    }

    fn delayed(&mut self, formula: Ltl, delay: usize) -> Ltl {
        (0..delay).fold(formula, |formula, _| self.next(formula))
    }

    fn plain_and(&mut self, parts: &[Ltl]) -> Ltl {
        let all = self.formulas.and(parts.iter().copied());
        self.inherit(all, parts)
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        let mut parts: Vec<_> = parts.into_iter().filter(|&part| part != Ltl::TRUE).collect();
        if let [only] = parts[..] {
            return only;
        }
        let delay = self.strip_delay(&mut parts);
        // F G a & F G b = F G (a & b), which spares the search every order in which they could settle.
        let persistent = |&part: &Ltl| if self.is_timeless(part) { self.persistent(part) } else { None };
        let settled: Vec<_> = parts.iter().filter_map(persistent).collect();
        if settled.len() > 1 {
            parts.retain(|part| persistent(part).is_none());
            let all = self.plain_and(&settled);
            let always = self.globally(all);
            parts.push(self.until(Ltl::TRUE, always));
        }
        let all = self.plain_and(&parts);
        self.delayed(all, delay)
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        !self.and(parts.into_iter().map(|part| !part))
    }

    pub fn next(&mut self, a: Ltl) -> Ltl {
        if self.is_timeless(a) {
            return a;
        }
        let next = self.formulas.next(a);
        self.inherit(next, &[a])
    }

    pub fn until(&mut self, a: Ltl, mut b: Ltl) -> Ltl {
        if self.is_eventual(b) {
            return b;
        }
        if a != Ltl::TRUE && a != !b {
            return self.formulas.until(a, b);
        }
        // F X b = X F b, and F (c U b) = F b.
        let mut delay = 0;
        loop {
            match self.formulas.op(b) {
                Op::Next(inner) => (b, delay) = (inner, delay + 1),
                Op::Until(_, inner) => b = inner,
                _ => break,
            }
        }
        let finally = self.formulas.finally(b);
        self.eventual.insert(finally);
        self.inherit(finally, &[b]);
        self.delayed(finally, delay)
    }

    pub fn globally(&mut self, a: Ltl) -> Ltl {
        !self.until(Ltl::TRUE, !a)
    }
}
