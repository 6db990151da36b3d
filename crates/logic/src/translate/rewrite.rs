//! Rewrites a formula to an equivalent one with fewer temporal operators. Each rule also stands for its dual.

use std::collections::BTreeMap;

use base::Stop;
use rustc_hash::FxHashMap;

use super::facts::{Class, Facts};
use super::meter::Meter;
use crate::{Formulas, Ltl, Op};

/// The most operands of a conjunction that are compared in pairs.
const COMPARED: usize = 24;

pub(super) fn simplified(
    formulas: &mut Formulas,
    facts: &mut Facts,
    meter: &mut Meter<'_>,
    formula: Ltl,
) -> Result<Ltl, Stop> {
    let (done, joined, untils) = Default::default();
    Rewriter { formulas, facts, meter, done, joined, untils }.rewrite(formula)
}

struct Rewriter<'a, 'b> {
    formulas: &'a mut Formulas,
    facts: &'a mut Facts,
    meter: &'a mut Meter<'b>,
    done: FxHashMap<Ltl, Ltl>,
    joined: FxHashMap<Ltl, Ltl>,
    untils: FxHashMap<(Ltl, Ltl), Ltl>,
}

type Rewritten = Result<Ltl, Stop>;

impl Rewriter<'_, '_> {
    fn class(&mut self, formula: Ltl) -> Class {
        self.facts.class(self.formulas, formula)
    }

    fn implies(&mut self, a: Ltl, b: Ltl) -> bool {
        self.facts.implies(self.formulas, a, b)
    }

    fn rewrite(&mut self, formula: Ltl) -> Rewritten {
        if formula.is_negated() {
            return Ok(!self.rewrite(!formula)?);
        }
        if let Some(&known) = self.done.get(&formula) {
            return Ok(known);
        }
        if self.class(formula).boolean || matches!(self.formulas.op(formula), Op::Least(..)) {
            return Ok(formula);
        }
        let operands: Vec<_> = self.formulas.operands(formula).collect();
        let operands = operands.into_iter().map(|operand| self.rewrite(operand)).collect::<Result<Vec<_>, _>>()?;
        let rewritten = match self.formulas.op(formula) {
            Op::Next(_) => self.next(operands[0]),
            Op::Until(..) => self.until(operands[0], operands[1])?,
            Op::Yesterday(_) => self.formulas.yesterday(operands[0]),
            Op::Since(..) => self.formulas.since(operands[0], operands[1]),
            _ => self.and(operands)?,
        };
        self.done.insert(formula, rewritten);
        Ok(rewritten)
    }

    fn next(&mut self, a: Ltl) -> Ltl {
        if self.class(a).is_distant() { a } else { self.formulas.next(a) }
    }

    fn or(&mut self, parts: Vec<Ltl>) -> Rewritten {
        Ok(!self.and(parts.into_iter().map(|part| !part).collect())?)
    }

    fn and(&mut self, parts: Vec<Ltl>) -> Rewritten {
        let plain = self.formulas.and(parts);
        if let Some(&known) = self.joined.get(&plain) {
            return Ok(known);
        }
        let Op::And(parts) = self.formulas.op(plain) else { return Ok(plain) };
        self.meter.keep(parts.len() * 64 + self.facts.new_bytes())?;
        let mut parts = self.drop_implied(parts);
        if parts.len() <= COMPARED {
            self.strengthen(&mut parts);
        }
        let parts = self.factor(parts)?;
        let parts = self.drop_implied(parts);
        let joined = self.formulas.and(parts);
        self.joined.insert(plain, joined);
        Ok(joined)
    }

    fn drop_implied(&mut self, mut parts: Vec<Ltl>) -> Vec<Ltl> {
        if parts.len() > COMPARED {
            return parts;
        }
        for at in (0..parts.len()).rev() {
            let part = parts.remove(at);
            if parts.iter().any(|&other| self.implies(other, !part)) {
                return vec![Ltl::FALSE];
            }
            if !parts.iter().any(|&other| self.implies(other, part)) {
                parts.insert(at, part);
            }
        }
        parts
    }

    /// Moves a conjunction inside the operators that its parts have in common.
    fn factor(&mut self, parts: Vec<Ltl>) -> Result<Vec<Ltl>, Stop> {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Shared {
            Next,
            /// `F` of what stays true once it is.
            Settles,
            Until(Ltl),
            Release(Ltl),
        }
        let (mut kept, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for part in parts {
            let (shared, own) = match self.formulas.op(part) {
                Op::Next(a) => (Shared::Next, a),
                Op::Until(Ltl::TRUE, b) if self.class(b).universal => (Shared::Settles, b),
                Op::Until(a, b) => (Shared::Until(b), a),
                Op::Release(a, b) => (Shared::Release(a), b),
                _ => {
                    kept.push(part);
                    continue;
                }
            };
            groups.entry(shared).or_default().push((part, own));
        }
        for (shared, members) in groups {
            if let [(only, _)] = members[..] {
                kept.push(only);
                continue;
            }
            let inner = self.and(members.into_iter().map(|(_, own)| own).collect())?;
            kept.push(match shared {
                Shared::Next => self.next(inner),
                Shared::Settles => self.until(Ltl::TRUE, inner)?,
                Shared::Until(b) => self.until(inner, b)?,
                Shared::Release(a) => !self.until(!a, !inner)?,
            });
        }
        Ok(kept)
    }

    fn until(&mut self, a: Ltl, b: Ltl) -> Rewritten {
        if let Some(&known) = self.untils.get(&(a, b)) {
            return Ok(known);
        }
        self.meter.keep(128 + self.facts.new_bytes())?;
        let until = self.new_until(a, b)?;
        self.untils.insert((a, b), until);
        Ok(until)
    }

    fn new_until(&mut self, a: Ltl, b: Ltl) -> Rewritten {
        if a == Ltl::FALSE || self.class(b).eventual || self.implies(a, b) {
            return Ok(b);
        }
        let a = if self.implies(!b, a) { Ltl::TRUE } else { a };
        match (self.formulas.op(a), self.formulas.op(b)) {
            (_, Op::Until(c, _)) if self.implies(a, c) => Ok(b),
            (_, Op::Until(c, d)) if self.implies(c, a) => self.until(a, d),
            (Op::Until(_, d), _) if self.implies(d, b) => self.or(vec![a, b]),
            (Op::Next(c), Op::Next(d)) => self.until(c, d).map(|inner| self.next(inner)),
            (Op::Bool(true), Op::Next(d)) => self.until(a, d).map(|inner| self.next(inner)),
            (_, Op::Or(parts)) if parts.iter().any(|&part| self.class(part).eventual) => {
                let (mut outside, inside): (Vec<_>, _) = parts.iter().partition(|&&part| self.class(part).eventual);
                let goal = self.formulas.or(inside);
                outside.push(self.until(a, goal)?);
                self.or(outside)
            }
            (Op::Bool(true), Op::Release(Ltl::FALSE, kept)) => self.settles(kept),
            (Op::Bool(true), Op::Or(parts)) => self.finally_any(parts),
            _ => Ok(self.formulas.until(a, b)),
        }
    }

    /// `F` of a disjunction. A universal part may be simpler with an `F` of its own.
    fn finally_any(&mut self, parts: Vec<Ltl>) -> Rewritten {
        let (mut ways, mut rest) = (Vec::new(), Vec::new());
        for part in parts {
            let plain = self.formulas.finally(part);
            let own = if self.class(part).universal { self.until(Ltl::TRUE, part)? } else { plain };
            if own == plain { rest.push(part) } else { ways.push(own) }
        }
        let rest = self.formulas.or(rest);
        if ways.is_empty() {
            return Ok(self.formulas.finally(rest));
        }
        ways.push(self.until(Ltl::TRUE, rest)?);
        self.or(ways)
    }

    /// `F a & a R b` is `a M b`, whose dual is the usual way to spell out a weak until.
    fn strengthen(&mut self, parts: &mut Vec<Ltl>) {
        for at in (0..parts.len()).rev() {
            if let Op::Until(Ltl::TRUE, goal) = self.formulas.op(parts[at])
                && let Some((other, kept)) =
                    parts.iter().enumerate().find_map(|(other, &part)| match self.formulas.op(part) {
                        Op::Release(end, kept) if end == goal => Some((other, kept)),
                        _ => None,
                    })
            {
                parts[other] = !self.formulas.weak_until(!goal, !kept);
                parts.remove(at);
            }
        }
    }

    /// `F G kept`.
    fn settles(&mut self, kept: Ltl) -> Rewritten {
        let (mut ways, mut inner) = (Vec::new(), kept);
        match self.formulas.op(kept) {
            Op::Or(parts) => {
                let mut rest = Vec::new();
                for part in parts {
                    match self.class(part) {
                        Class { universal: true, .. } => ways.push(self.until(Ltl::TRUE, part)?),
                        Class { eventual: true, .. } => ways.push(!self.until(Ltl::TRUE, !part)?),
                        _ => rest.push(part),
                    }
                }
                inner = self.formulas.or(rest);
            }
            Op::And(parts) => {
                let unshifted = |&part: &Ltl| if let Op::Next(a) = self.formulas.op(part) { a } else { part };
                let shifted: Vec<_> = parts.iter().map(unshifted).collect();
                if shifted != parts {
                    inner = self.and(shifted)?;
                }
            }
            _ => {}
        }
        ways.push(if inner == kept {
            let always = self.formulas.globally(kept);
            self.formulas.finally(always)
        } else {
            let always = !self.until(Ltl::TRUE, !inner)?;
            self.until(Ltl::TRUE, always)?
        });
        self.or(ways)
    }
}
