//! Bounds on every slot by interval analysis, and whether any rule can raise a run-time error.
//!
//! It starts from the declared ranges and only narrows, so it may stop after any round.

use model::{BinaryOp, Expr, Network, Place, Range, Rule, SlotId, Stmt};
use rustc_hash::FxHashMap;

use super::interval;

/// Each round carries a bound through one more copy.
const ROUNDS: usize = 4;

pub struct Bounds {
    pub slots: Vec<Range>,
    pub may_fail: bool,
}

impl Bounds {
    pub fn of(network: &Network) -> Self {
        let initial: Vec<_> = network.slots.iter().map(|slot| Range::point(slot.initial)).collect();
        let declared = network.slots.iter().zip(&initial).map(|(slot, &initial)| slot.range.join(initial));
        let mut bounds = Self { slots: declared.collect(), may_fail: true };
        for _ in 0..ROUNDS {
            let (mut reached, mut may_fail) = (initial.clone(), false);
            let steps = network.rules.iter().map(|rule| (rule, &bounds.slots));
            for (rule, before) in steps.chain([(&network.start, &initial)]) {
                let mut run = Analysis { network, before, may_fail: false };
                for (variable, known) in run.rule(rule).unwrap_or_default() {
                    if let (Variable::Slot(slot), Some(written)) = (variable, known.written) {
                        reached[slot.index()] = reached[slot.index()].join(written);
                    }
                }
                may_fail |= run.may_fail;
            }
            let slots: Vec<_> =
                reached.iter().zip(&bounds.slots).map(|(new, &old)| new.meet(old).unwrap_or(old)).collect();
            let settled = slots == bounds.slots;
            bounds = Self { slots, may_fail };
            if settled {
                break;
            }
        }
        bounds
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Slot(SlotId),
    Local(u32),
}

#[derive(Clone, Copy)]
struct Known {
    value: Range,
    /// The part of `value` that this step put there.
    written: Option<Range>,
}

/// What a step has learnt or changed so far. `None` stands for a point that no run reaches.
type Facts = FxHashMap<Variable, Known>;

struct Analysis<'a> {
    network: &'a Network,
    before: &'a [Range],
    may_fail: bool,
}

impl Analysis<'_> {
    fn rule(&mut self, rule: &Rule) -> Option<Facts> {
        let facts = self.assuming(&rule.guard, true, Facts::default())?;
        self.block(&rule.effect, facts)
    }

    fn get(&self, variable: Variable, facts: &Facts) -> Known {
        facts.get(&variable).copied().unwrap_or_else(|| match variable {
            Variable::Slot(slot) => Known { value: self.before[slot.index()], written: None },
            Variable::Local(_) => Known { value: Range::point(0), written: None },
        })
    }

    fn block(&mut self, statements: &[Stmt], mut facts: Facts) -> Option<Facts> {
        let set = |facts: &mut Facts, variable, value| facts.insert(variable, Known { value, written: Some(value) });
        for statement in statements {
            match statement {
                Stmt::Assign(place, value) => {
                    let value = self.value(value, &facts);
                    match place {
                        Place::Slot(slot) => _ = set(&mut facts, Variable::Slot(*slot), value),
                        Place::Local(local) => _ = set(&mut facts, Variable::Local(local.0), value),
                        Place::Element { first, len, index } => {
                            for variable in self.elements(*first, *len, index, &facts) {
                                let either = self.get(variable, &facts).join(Known { value, written: Some(value) });
                                facts.insert(variable, either);
                            }
                        }
                    }
                }
                Stmt::Choose(local, among) => _ = set(&mut facts, Variable::Local(local.0), among.range(self.network)),
                Stmt::Forget(slot) => {
                    set(&mut facts, Variable::Slot(*slot), Range::point(self.network.slot(*slot).initial));
                }
                Stmt::Assume(condition) => facts = self.assuming(condition, true, facts)?,
                Stmt::If(condition, then, otherwise) => {
                    let taken = self.assuming(condition, true, facts.clone()).and_then(|facts| self.block(then, facts));
                    let other = self.assuming(condition, false, facts).and_then(|facts| self.block(otherwise, facts));
                    facts = self.join(taken, other)?;
                }
                Stmt::While(condition, body) => {
                    let mut anything = facts.clone();
                    statement.writes(&mut |slot| _ = set(&mut anything, Variable::Slot(slot), Range::ALL));
                    statement.walk(&mut |inner| {
                        if let Stmt::Assign(Place::Local(local), _) | Stmt::Choose(local, _) = inner {
                            set(&mut anything, Variable::Local(local.0), Range::ALL);
                        }
                    });
                    let turned = self.assuming(condition, true, anything).and_then(|facts| self.block(body, facts));
                    facts = self.join(Some(facts), turned)?;
                }
                Stmt::Fail(_) => {
                    self.may_fail = true;
                    return None;
                }
                Stmt::Mark(_) => {}
            }
        }
        Some(facts)
    }

    fn join(&self, a: Option<Facts>, b: Option<Facts>) -> Option<Facts> {
        let (Some(a), Some(b)) = (&a, &b) else { return a.or(b) };
        Some(
            a.keys()
                .chain(b.keys())
                .map(|&variable| (variable, self.get(variable, a).join(self.get(variable, b))))
                .collect(),
        )
    }

    /// The facts where `condition` has the value `wanted`.
    fn assuming(&mut self, condition: &Expr, wanted: bool, mut facts: Facts) -> Option<Facts> {
        if let (Expr::And(parts), true) | (Expr::Or(parts), false) = (condition, wanted) {
            return parts.iter().try_fold(facts, |facts, part| self.assuming(part, wanted, facts));
        }
        let can_be = if wanted { BinaryOp::Ne } else { BinaryOp::Eq };
        interval::satisfying(can_be, self.value(condition, &facts), Range::point(0))?;
        if let Some((operand, op, constant)) = interval::as_bound(condition) {
            let variable = match *operand {
                Expr::Slot(slot) => Variable::Slot(slot),
                Expr::Local(local) => Variable::Local(local.0),
                _ => return Some(facts),
            };
            let known = self.get(variable, &facts);
            let value = interval::satisfying(if wanted { op } else { op.negated()? }, known.value, constant)?;
            facts.insert(variable, Known { value, written: known.written.and_then(|written| written.meet(value)) });
        }
        Some(facts)
    }

    fn elements(&mut self, first: SlotId, len: u32, index: &Expr, facts: &Facts) -> Vec<Variable> {
        let (index, valid) = (self.value(index, facts), Range::new(0, i64::from(len) - 1));
        self.may_fail |= !valid.covers(index);
        let possible = index.meet(valid).into_iter().flat_map(|index| index.lo..=index.hi);
        possible.map(|at| Variable::Slot(SlotId(first.0 + at as u32))).collect()
    }

    fn value(&mut self, expr: &Expr, facts: &Facts) -> Range {
        match expr {
            Expr::Const(value) => Range::point(*value),
            Expr::Slot(slot) => self.get(Variable::Slot(*slot), facts).value,
            Expr::Local(local) => self.get(Variable::Local(local.0), facts).value,
            Expr::Element { first, len, index } => {
                let values = self.elements(*first, *len, index, facts).into_iter().map(|at| self.get(at, facts).value);
                values.reduce(Range::join).unwrap_or(Range::ALL)
            }
            Expr::Unary(op, a) => interval::unary(*op, self.value(a, facts)),
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.value(a, facts), self.value(b, facts));
                self.may_fail |= match op {
                    BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mod | BinaryOp::FloatDiv => b.contains(0),
                    BinaryOp::Pow => b.lo < 0,
                    BinaryOp::FloatPow => a.lo <= 0,
                    _ => false,
                };
                interval::binary(*op, a, b).0
            }
            Expr::And(parts) | Expr::Or(parts) => {
                parts.iter().for_each(|part| _ = self.value(part, facts));
                Range::BOOL
            }
            Expr::If(condition, then, otherwise) => {
                let branches = [(true, then), (false, otherwise)].map(|(wanted, branch)| {
                    self.assuming(condition, wanted, facts.clone()).map(|facts| self.value(branch, &facts))
                });
                branches.into_iter().flatten().reduce(Range::join).unwrap_or(Range::ALL)
            }
            Expr::Within { value, range, .. } => {
                let value = self.value(value, facts);
                self.may_fail |= !range.covers(value);
                value.meet(*range).unwrap_or(*range)
            }
        }
    }
}

impl Known {
    fn join(self, other: Self) -> Self {
        let written = self.written.into_iter().chain(other.written).reduce(Range::join);
        Self { value: self.value.join(other.value), written }
    }
}
