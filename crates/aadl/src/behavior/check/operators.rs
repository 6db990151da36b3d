//! Operators. Constants are folded, and an integer that meets a float becomes one.

use aadl_syntax::behavior::Kind;
use base::Span;
use model::{BinaryOp, UnaryOp};

use super::values::Typed;
use super::{Node, Scope};
use crate::behavior::program::Value;
use crate::behavior::types::Shape;

pub fn unary(op: UnaryOp, a: Value) -> Value {
    match a {
        Value::Const(a) if let Ok(value) = op.apply(a) => Value::Const(value),
        _ => Value::Unary(op, Box::new(a)),
    }
}

pub fn binary(op: BinaryOp, a: Value, b: Value) -> Value {
    match (&a, &b) {
        (&Value::Const(a), &Value::Const(b)) if let Ok(value) = op.apply(a, b) => Value::Const(value),
        _ => Value::Binary(op, Box::new(a), Box::new(b)),
    }
}

impl Scope<'_, '_, '_> {
    pub fn unary(&mut self, operator: &str, operand: Node<'_>) -> Typed {
        if operator == "not" {
            return Typed::new(unary(UnaryOp::Not, self.condition(operand)), Shape::Bool);
        }
        let typed = self.value(operand, None);
        let Typed { value, ty } = self.number(typed, operand.span());
        let shape = match ty.shape {
            Shape::Float(_, scale) => Shape::real(scale),
            Shape::Int(_) => Shape::INT,
            other => other,
        };
        let value = match operator {
            "abs" => unary(UnaryOp::Abs, value),
            "-" => binary(
                if matches!(shape, Shape::Float(..)) { BinaryOp::FloatSub } else { BinaryOp::Sub },
                Value::Const(0),
                value,
            ),
            _ => value,
        };
        Typed::new(value, shape)
    }

    fn number(&mut self, typed: Typed, span: Span) -> Typed {
        match typed.ty.shape {
            Shape::Int(_) | Shape::Float(..) | Shape::Unknown => return typed,
            Shape::Open(id) => self.checker.inference.learn(id, &Shape::INT),
            _ => {
                let found = typed.ty.describe();
                self.checker.error(
                    span,
                    format!("expected an integer or a float, found {found}"),
                    format!("this is {found}"),
                );
                return Typed::unknown();
            }
        }
        typed
    }

    pub fn chain(&mut self, node: Node<'_>, operators: &[String]) -> Option<Typed> {
        let operands: Vec<_> = node.children().filter(|child| child.kind() != Kind::ShortCircuit).collect();
        if operands.len() != operators.len() + 1 {
            return None;
        }
        let comparison = match operators[0].as_str() {
            "and" | "or" | "xor" => return Some(self.logical(&operands, operators)),
            "=" => BinaryOp::Eq,
            "!=" => BinaryOp::Ne,
            "<" => BinaryOp::Lt,
            "<=" => BinaryOp::Le,
            ">" => BinaryOp::Gt,
            ">=" => BinaryOp::Ge,
            _ => return Some(self.arithmetic(&operands, operators)),
        };
        self.compare(comparison, operands[0], operands[1], node.span())
    }

    fn logical(&mut self, operands: &[Node<'_>], operators: &[String]) -> Typed {
        let mut result = self.condition(operands[0]);
        self.conditions += 1;
        for (operator, &operand) in operators.iter().zip(&operands[1..]) {
            let next = self.condition(operand);
            result = match (operator.as_str(), result) {
                ("and", Value::And(parts)) => Value::And(pushed(parts, next)),
                ("or", Value::Or(parts)) => Value::Or(pushed(parts, next)),
                ("and", first) => Value::And(vec![first, next]),
                ("or", first) => Value::Or(vec![first, next]),
                (_, first) => binary(BinaryOp::Ne, first, next),
            };
        }
        self.conditions -= 1;
        Typed::new(result, Shape::Bool)
    }

    fn arithmetic(&mut self, operands: &[Node<'_>], operators: &[String]) -> Typed {
        use BinaryOp::{Add, Div, FloatAdd, FloatDiv, FloatMul, FloatPow, FloatSub, Mod, Mul, Pow, Rem, Sub};
        let first = self.value(operands[0], None);
        let mut a = self.number(first, operands[0].span());
        for (operator, &operand) in operators.iter().zip(&operands[1..]) {
            let b = self.value(operand, None);
            let b = self.number(b, operand.span());
            let (whole, real) = match operator.as_str() {
                "+" => (Add, Some(FloatAdd)),
                "-" => (Sub, Some(FloatSub)),
                "*" => (Mul, Some(FloatMul)),
                "/" => (Div, Some(FloatDiv)),
                "**" => (Pow, Some(FloatPow)),
                "mod" => (Mod, None),
                _ => (Rem, None),
            };
            a = match (a.is_float() || b.is_float(), real) {
                (true, Some(op)) => {
                    [&a, &b]
                        .into_iter()
                        .for_each(|side| _ = self.checker.inference.fits(&side.ty, &Shape::float().into()));
                    super::fixed::real_operation(op, a, b)
                }
                (true, None) => {
                    self.checker.error(
                        operand.span(),
                        format!("`{operator}` needs integers, and has a float"),
                        "use integers",
                    );
                    Typed::unknown()
                }
                (false, _) => {
                    let unsure =
                        [&a, &b].into_iter().map(|side| &side.ty.shape).find(|shape| !matches!(shape, Shape::Int(_)));
                    let shape = unsure.cloned().unwrap_or(Shape::INT);
                    Typed::new(binary(whole, a.value, b.value), shape)
                }
            };
        }
        a
    }

    fn compare(&mut self, op: BinaryOp, left: Node<'_>, right: Node<'_>, span: Span) -> Option<Typed> {
        let (a, b) = if self.needs_hint(left) && !self.needs_hint(right) {
            let b = self.value(right, None);
            (self.value(left, Some(&b.ty)), b)
        } else {
            let a = self.value(left, None);
            let b = self.value(right, Some(&a.ty));
            (a, b)
        };
        let inference = &mut self.checker.inference;
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        if !(inference.fits(&a.ty, &b.ty) || a.ty.is_scalar() && inference.fits(&b.ty, &a.ty)) {
            let (a, b) = (a.ty.describe(), b.ty.describe());
            self.checker.error(span, format!("cannot compare {a} with {b}"), "both sides must have one type");
            return None;
        }
        if !is_equality && matches!(a.ty.shape, Shape::Text(_)) {
            self.checker.refuse("the order of strings and characters", span, "use an enumeration");
        }
        if a.ty.has_union() {
            self.checker.refuse("a comparison of whole unions", span, "compare the members that have been written");
        }
        let value = if !is_equality && matches!(a.ty.shape, Shape::Bool | Shape::Record(_) | Shape::Array(_)) {
            self.checker.error(span, format!("{} has no order", a.ty.describe()), "compare it with `=` or `!=`");
            return None;
        } else if !a.ty.is_scalar() {
            let same = Value::Same(Box::new(a.value), Box::new(b.value));
            if op == BinaryOp::Eq { same } else { unary(UnaryOp::Not, same) }
        } else if a.is_float() || b.is_float() {
            binary(op, a.into_float(), b.into_float())
        } else {
            binary(op, a.value, b.value)
        };
        Some(Typed::new(value, Shape::Bool))
    }
}

fn pushed(mut parts: Vec<Value>, next: Value) -> Vec<Value> {
    parts.push(next);
    parts
}
