//! The values of expressions, and the run-time errors that they can raise.

use super::{Builder, Variable};
use crate::prepare::cases::result_range;
use crate::prepare::flow::{Origin, Use, ValueId};
use crate::{BinaryOp, Expr, Range, UnaryOp, interval};

impl Builder<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> ValueId {
        match expr {
            Expr::Const(value) => self.flow.constant(*value),
            Expr::Slot(slot) => self.read(Variable::Slot(*slot)),
            Expr::Local(local) => self.read(Variable::Local(*local)),
            Expr::Element { first, len, index } => {
                let (index, elements) = self.index(*first, *len, index);
                let elements: Vec<_> = elements.map(|element| self.read(element)).collect();
                self.flow.one_of(Origin::Copy, &elements, index)
            }
            Expr::Unary(UnaryOp::Not, a) => {
                let (a, zero) = (self.expr(a), self.flow.constant(0));
                self.binary(BinaryOp::Eq, a, zero)
            }
            Expr::Unary(op, a) => {
                let a = self.expr(a);
                self.flow.fold(Origin::Computed, interval::unary(*op, self.flow.value(a).range), [(a, Use::Unary(*op))])
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.expr(a), self.expr(b));
                self.binary(*op, a, b)
            }
            Expr::And(parts) => self.junction(parts, Origin::All),
            Expr::Or(parts) => self.junction(parts, Origin::Any),
            Expr::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.context.push(condition);
                let both = [self.expr(then), self.expr(otherwise)];
                self.leave(self.context.len() - 1);
                self.select(condition, both)
            }
            Expr::Within { value, range, .. } => {
                let value = self.expr(value);
                self.check(value, *range);
                let before = self.flow.value(value).range;
                let passing = range.meet(before).unwrap_or(*range);
                if passing == before { value } else { self.flow.fold(Origin::Copy, passing, [(value, Use::Copy)]) }
            }
        }
    }

    fn junction(&mut self, parts: &[Expr], origin: Origin) -> ValueId {
        let (depth, outer) = (self.context.len(), self.location);
        let goes_on = if origin == Origin::All { BinaryOp::Eq } else { BinaryOp::Ne };
        for part in parts {
            let value = self.expr(part);
            self.context.push(value);
            // A rule without a location, such as the passing of time, may test each component's in turn.
            if self.location.is_none() {
                let tested = self.flow.location(part, goes_on);
                self.arrive(tested.filter(|(control, _)| self.written[control.index()].is_none()));
            }
        }
        let value = self.flow.add(origin, Range::BOOL, self.context[depth..].iter().map(|&part| (part, Use::Truth)));
        self.leave(depth);
        self.location = outer;
        value
    }

    /// A result past 64 bits is a limit of ours and no error of the model, so it alone keeps no value alive.
    fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        let (left, right) = (self.flow.value(a).range, self.flow.value(b).range);
        let result = *self.results.entry((op, a, b)).or_insert_with(|| {
            let uses = [(a, b, true), (b, a, false)];
            let inputs = uses.map(|(input, other, is_left)| (input, Use::Binary { op, other, is_left }));
            self.flow.fold(Origin::Computed, result_range(op, left, right), inputs)
        });
        match op {
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mod | BinaryOp::FloatDiv if right.contains(0) => {
                self.observe(Some((b, Use::Truth)));
            }
            BinaryOp::Pow | BinaryOp::ShiftRight => self.check(b, Range::new(0, i64::MAX)),
            BinaryOp::FloatPow => self.observe(Some((result, Use::Truth))),
            _ => {}
        }
        result
    }

    pub(super) fn select(&mut self, condition: ValueId, both @ [then, otherwise]: [ValueId; 2]) -> ValueId {
        for (one, other, is_other_then) in [(then, otherwise, false), (otherwise, then, true)] {
            if let Some(constant) = self.flow.as_constant(one)
                && self.flow.value(other).origin == Origin::Select
                && !self.cases.may_differ(self.flow, other, constant, (condition, is_other_then))
            {
                return one;
            }
        }
        self.flow.one_of(Origin::Select, &both, (condition, Use::Truth))
    }
}
