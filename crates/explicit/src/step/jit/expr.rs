//! Code for expressions. Common integer operators are inline; the others call the reference implementation.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use model::{BinaryOp, Expr, Range, SlotId, UnaryOp, interval};

use super::emitter::{Base, Emitter, Name, Number};
use super::runtime::{self, Frame, status};
use crate::program::{Site, can_fail};

/// A condition, decided while compiling if it can be.
#[derive(Clone, Copy)]
pub enum Truth {
    Always(bool),
    When(Value),
}

fn condition_code(op: BinaryOp) -> IntCC {
    match op {
        BinaryOp::Eq => IntCC::Equal,
        BinaryOp::Lt => IntCC::SignedLessThan,
        BinaryOp::Le => IntCC::SignedLessThanOrEqual,
        BinaryOp::Gt => IntCC::SignedGreaterThan,
        BinaryOp::Ge => IntCC::SignedGreaterThanOrEqual,
        _ => IntCC::NotEqual,
    }
}

/// Whether computing the expression in vain costs less than a branch, and does no harm.
fn is_cheap(expr: &Expr) -> bool {
    expr.size() <= 16 && !can_fail(expr)
}

impl Emitter<'_> {
    pub fn number(&mut self, expr: &Expr) -> Number {
        match expr {
            Expr::Const(value) => Number::constant(*value),
            Expr::Slot(slot) => self.read(Name::Slot(*slot)),
            Expr::Local(local) => self.read(Name::Local(*local)),
            Expr::Element { first, len, index } => {
                let (index, slots) = self.elements(*first, *len, index);
                let mut chosen = None;
                for (at, slot) in slots {
                    let (here, element) = (self.compare(BinaryOp::Eq, index, at), self.read(Name::Slot(slot)));
                    chosen = Some(chosen.map_or(element, |others| self.select(here, element, others)));
                }
                chosen.unwrap_or(Number::constant(0))
            }
            Expr::Unary(op @ (UnaryOp::Abs | UnaryOp::ToFloat), a) => {
                let a = self.number(a);
                let arguments = [self.address(op), self.value(a)];
                self.checked_call(runtime::unary as *const (), &arguments, interval::unary(*op, a.range))
            }
            Expr::Binary(op, a, b) if !op.is_comparison() => {
                let (a, b) = (self.number(a), self.number(b));
                self.arithmetic(op, a, b)
            }
            Expr::If(condition, then, otherwise) if is_cheap(then) && is_cheap(otherwise) => {
                let (condition, then, otherwise) = (self.truth(condition), self.number(then), self.number(otherwise));
                self.select(condition, then, otherwise)
            }
            Expr::If(condition, then, otherwise) => {
                self.either(condition, |this, taken| this.number(if taken { then } else { otherwise }))
            }
            Expr::Within { value, range, fault } => {
                let value = self.number(value);
                self.require_within(value, *range, |_| Site::Fault(*fault))
            }
            Expr::Unary(..) | Expr::Binary(..) | Expr::And(_) | Expr::Or(_) => match self.truth(expr) {
                Truth::Always(value) => Number::constant(value.into()),
                Truth::When(bit) => Number::of(self.code.ins().uextend(I64, bit), Range::BOOL),
            },
        }
    }

    pub fn truth(&mut self, expr: &Expr) -> Truth {
        let (op, a, b) = match expr {
            Expr::Binary(op, a, b) if op.is_comparison() => (*op, self.number(a), self.number(b)),
            Expr::Unary(UnaryOp::Not, a) => match self.truth(a) {
                Truth::Always(value) => return Truth::Always(!value),
                Truth::When(bit) => return Truth::When(self.code.ins().icmp_imm_u(IntCC::Equal, bit, 0)),
            },
            // With nothing that can fail, every part may be evaluated, which spares branches.
            Expr::And(parts) | Expr::Or(parts) if !parts.iter().skip(1).any(can_fail) => {
                let is_and = matches!(expr, Expr::And(_));
                return parts.iter().fold(Truth::Always(is_and), |so_far, part| {
                    let part = self.truth(part);
                    self.combine(is_and, so_far, part)
                });
            }
            Expr::And(_) | Expr::Or(_) => {
                (BinaryOp::Ne, self.either(expr, |_, taken| Number::constant(taken.into())), Number::constant(0))
            }
            _ => (BinaryOp::Ne, self.number(expr), Number::constant(0)),
        };
        self.compare(op, a, b)
    }

    pub fn combine(&mut self, is_and: bool, a: Truth, b: Truth) -> Truth {
        match (a, b) {
            (Truth::Always(value), other) | (other, Truth::Always(value)) if value == is_and => other,
            (Truth::When(a), Truth::When(b)) if is_and => Truth::When(self.code.ins().band(a, b)),
            (Truth::When(a), Truth::When(b)) => Truth::When(self.code.ins().bor(a, b)),
            _ => Truth::Always(!is_and),
        }
    }

    pub fn bit(&mut self, truth: Truth) -> Value {
        match truth {
            Truth::Always(value) => self.code.ins().iconst(I8, i64::from(value)),
            Truth::When(bit) => bit,
        }
    }

    /// Leaves for `elsewhere` if the condition is `when`, and else goes on.
    pub fn leave_when(&mut self, condition: &Expr, when: bool, elsewhere: Block) {
        match (condition, when) {
            (Expr::And(parts), false) | (Expr::Or(parts), true) => {
                parts.iter().for_each(|part| self.leave_when(part, when, elsewhere));
            }
            (Expr::And(parts) | Expr::Or(parts), _) if can_fail(condition) => {
                let stay = self.code.create_block();
                parts.iter().for_each(|part| self.leave_when(part, !when, stay));
                self.jump(elsewhere);
                self.enter(stay);
            }
            _ => match self.truth(condition) {
                Truth::Always(value) if value == when => self.leave(elsewhere),
                Truth::Always(_) => {}
                Truth::When(bit) => self.leave_if(bit, when, elsewhere),
            },
        }
    }

    /// Branches on a condition, and joins the numbers that `arm` gives for true and for false.
    fn either(&mut self, condition: &Expr, mut arm: impl FnMut(&mut Self, bool) -> Number) -> Number {
        let (otherwise, join) = (self.code.create_block(), self.code.create_block());
        self.leave_when(condition, false, otherwise);
        let [a, b] = [true, false].map(|taken| {
            let number = arm(self, taken);
            let value = self.value(number);
            self.code.ins().jump(join, &[value.into()]);
            if taken {
                self.enter(otherwise);
            }
            number.range
        });
        let result = self.code.append_block_param(join, I64);
        self.enter(join);
        Number::of(result, a.join(b))
    }

    pub fn select(&mut self, condition: Truth, then: Number, otherwise: Number) -> Number {
        match condition {
            Truth::Always(true) => then,
            Truth::Always(false) => otherwise,
            Truth::When(bit) => {
                let (a, b) = (self.value(then), self.value(otherwise));
                Number::of(self.code.ins().select(bit, a, b), then.range.join(otherwise.range))
            }
        }
    }

    pub fn compare(&mut self, op: BinaryOp, a: Number, b: Number) -> Truth {
        let (outcomes, _) = interval::binary(op, a.range, b.range);
        if outcomes != Range::BOOL {
            return Truth::Always(outcomes.lo == 1);
        }
        Truth::When(match (a.base, b.as_constant()) {
            // Undecided, the constant is within the number's range, so moving the offset across cannot wrap.
            (Base::Field(slot), Some(constant)) if self.layout.field(slot).bits() < 63 => {
                let bits = self.shifted(a, a.offset.wrapping_neg());
                self.code.ins().icmp_imm_s(condition_code(op), bits, constant.wrapping_sub(a.offset))
            }
            _ => {
                let (a, b) = (self.value(a), self.value(b));
                self.code.ins().icmp(condition_code(op), a, b)
            }
        })
    }

    pub fn is_outside(&mut self, number: Number, range: Range) -> Truth {
        if range.covers(number.range) {
            return Truth::Always(false);
        }
        let distance = self.shifted(number, range.lo.wrapping_neg());
        Truth::When(self.code.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, distance, range.width() as i64))
    }

    fn require_within(&mut self, number: Number, range: Range, site: impl FnOnce(model::RuleId) -> Site) -> Number {
        if let Truth::When(outside) = self.is_outside(number, range) {
            let failure = self.failure(site);
            self.leave_if(outside, true, failure);
        }
        Number { range: number.range.meet(range).unwrap_or(Range::point(range.lo)), ..number }
    }

    /// Checks an index, and lists the positions and slots that it may name.
    pub fn elements(&mut self, first: SlotId, len: u32, index: &Expr) -> (Number, Vec<(Number, SlotId)>) {
        let index = self.number(index);
        let index = self.require_within(index, Range::new(0, i64::from(len) - 1), Site::Error);
        let possible = (index.range.lo..=index.range.hi).map(|at| (Number::constant(at), SlotId(first.0 + at as u32)));
        (Number::of(self.value(index), index.range), possible.take(len as usize).collect())
    }

    fn arithmetic(&mut self, op: &BinaryOp, a: Number, b: Number) -> Number {
        let (range, overflows) = interval::binary(*op, a.range, b.range);
        match (op, a.as_constant(), b.as_constant()) {
            (_, Some(a), Some(b)) if let Ok(value) = op.apply(a, b) => return Number::constant(value),
            _ if overflows => {}
            (BinaryOp::Add, _, Some(b)) => return Number { offset: a.offset.wrapping_add(b), range, ..a },
            (BinaryOp::Sub, _, Some(b)) => return Number { offset: a.offset.wrapping_sub(b), range, ..a },
            _ => {}
        }
        let (x, y) = (self.value(a), self.value(b));
        let natural = a.range.lo >= 0 && b.range.lo > 0;
        let (result, overflow) = match op {
            BinaryOp::Add if !overflows => return Number::of(self.code.ins().iadd(x, y), range),
            BinaryOp::Sub if !overflows => return Number::of(self.code.ins().isub(x, y), range),
            BinaryOp::Mul if !overflows => return Number::of(self.code.ins().imul(x, y), range),
            BinaryOp::BitAnd => return Number::of(self.code.ins().band(x, y), range),
            BinaryOp::BitOr => return Number::of(self.code.ins().bor(x, y), range),
            BinaryOp::BitXor => return Number::of(self.code.ins().bxor(x, y), range),
            BinaryOp::Add => self.code.ins().sadd_overflow(x, y),
            BinaryOp::Sub => self.code.ins().ssub_overflow(x, y),
            BinaryOp::Mul => self.code.ins().smul_overflow(x, y),
            BinaryOp::Mod | BinaryOp::Rem if natural && b.as_constant().is_some_and(|b| b.count_ones() == 1) => {
                return Number::of(self.code.ins().band_imm_s(x, b.range.lo - 1), range);
            }
            BinaryOp::Mod | BinaryOp::Rem if natural => return Number::of(self.code.ins().urem(x, y), range),
            BinaryOp::Div if natural => return Number::of(self.code.ins().udiv(x, y), range),
            _ => {
                let op = self.address(op);
                return self.checked_call(runtime::binary as *const (), &[op, x, y], range);
            }
        };
        let limit = self.failure(Site::Limit);
        self.leave_if(overflow, true, limit);
        Number::of(result, range)
    }

    fn checked_call(&mut self, function: *const (), arguments: &[Value], range: Range) -> Number {
        let found = self.call(function, arguments);
        for (status, site) in [(status::ERROR, Site::Error as fn(_) -> _), (status::LIMIT, Site::Limit)] {
            let (failed, failure) = (self.code.ins().icmp_imm_s(IntCC::Equal, found, status), self.failure(site));
            self.leave_if(failed, true, failure);
        }
        Number::of(self.load_frame(offset_of!(Frame<'_>, result)), range)
    }
}
