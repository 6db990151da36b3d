//! DVE's expressions and assignments, in a network's terms.

use base::{Diagnostic, Span};
use model::{BinaryOp, Expr, Fault, FaultKind, Place, Range, Stmt, UnaryOp};

use super::declare::{Data, Lowering, find};
use super::syntax::{Expression, Node, Type};

/// Any number but 0 is true.
fn truth(value: Expr) -> Expr {
    match &value {
        Expr::And(_) | Expr::Or(_) | Expr::Unary(UnaryOp::Not, _) => value,
        Expr::Binary(op, ..) if op.is_comparison() => value,
        _ => Expr::binary(BinaryOp::Ne, value, 0),
    }
}

fn combine(left: Expr, op: &str, right: Expr) -> Expr {
    let op = match op {
        "imply" => return Expr::any([!truth(left), truth(right)]),
        "or" | "||" => return Expr::any([truth(left), truth(right)]),
        "and" | "&&" => return Expr::all([truth(left), truth(right)]),
        "|" => BinaryOp::BitOr,
        "&" => BinaryOp::BitAnd,
        "^" => BinaryOp::BitXor,
        "==" => BinaryOp::Eq,
        "!=" => BinaryOp::Ne,
        "<" => BinaryOp::Lt,
        "<=" => BinaryOp::Le,
        ">" => BinaryOp::Gt,
        ">=" => BinaryOp::Ge,
        "<<" => return Expr::binary(BinaryOp::Mul, left, Expr::binary(BinaryOp::Pow, 2, right)),
        ">>" => BinaryOp::ShiftRight,
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Sub,
        "*" => BinaryOp::Mul,
        "/" => BinaryOp::Div,
        _ => BinaryOp::Rem,
    };
    Expr::binary(op, left, right)
}

impl<'t> Lowering<'t, '_> {
    fn fail<T>(&mut self, message: String, span: Span) -> Option<T> {
        self.errors.push(Diagnostic::error(message).at(span));
        None
    }

    pub fn condition(&mut self, expression: Option<&Expression<'t>>) -> Expr {
        expression.and_then(|expression| self.number(expression)).map_or(Expr::TRUE, truth)
    }

    pub fn number(&mut self, expression: &Expression<'t>) -> Option<Expr> {
        Some(match &expression.node {
            Node::Number(value) => Expr::Const(*value),
            Node::Variable { .. } => self.variable_use(expression)?.0,
            Node::InState(process, state) => {
                let scope = find("process", *process, &[&self.processes], self.errors)?;
                let Some(control) = self.scopes[scope].control else {
                    return self.fail("the state of the property cannot be read".into(), expression.span);
                };
                Expr::equal(control, self.state(scope, *state)?)
            }
            Node::Unary("not", inner) => !truth(self.number(inner)?),
            Node::Unary(op, inner) => Expr::binary(BinaryOp::Sub, -i64::from(*op == "~"), self.number(inner)?),
            Node::Chain(first, rest) => rest.iter().fold(self.number(first), |left, (op, right)| {
                left.zip(self.number(right)).map(|(left, right)| combine(left, op, right))
            })?,
        })
    }

    /// The value, and the type if it can be assigned.
    fn variable_use(&mut self, expression: &Expression<'t>) -> Option<(Expr, Option<Type>)> {
        let Node::Variable { process, name, index } = &expression.node else {
            return self.fail("only a variable can be assigned".into(), expression.span);
        };
        let scopes = match process {
            Some(process) => [find("process", *process, &[&self.processes], self.errors)?; 2],
            None => [self.current, 0],
        };
        let data = find("variable", *name, &scopes.map(|scope| &self.scopes[scope].data), self.errors)?;
        match (data, index) {
            (Data::Constant(value), None) => Some((value.into(), None)),
            // DiVinE takes an array's bare name for its first element.
            (Data::Slots { first, of, is_constant, .. }, None) => Some((first.into(), (!is_constant).then_some(of))),
            (Data::Slots { first, length: Some(length), of, is_constant }, Some(index)) => {
                Some((Expr::element(first, length, self.number(index)?), (!is_constant).then_some(of)))
            }
            (_, Some(_)) => self.fail(format!("`{}` is no array", name.text), expression.span),
        }
    }

    /// The value, or a run-time error if it is outside the range.
    pub fn checked(&mut self, value: Expr, range: Range, name: &str, span: Span) -> Expr {
        if matches!(value, Expr::Const(value) if range.contains(value)) {
            return value;
        }
        let message = format!("`{name}` holds {} to {}", range.lo, range.hi);
        value.within(range, self.network.add_fault(Fault { kind: FaultKind::Range, message, span: Some(span) }))
    }

    pub fn assignment(&mut self, target: &Expression<'t>, value: Option<Expr>) -> Option<Stmt> {
        let (place, of) = self.variable_use(target)?;
        let (place, first, of) = match (place, of) {
            (Expr::Slot(slot), Some(of)) => (Place::Slot(slot), slot, of),
            (Expr::Element { first, len, index }, Some(of)) => {
                (Place::Element { first, len, index: *index }, first, of)
            }
            _ => return self.fail("a constant cannot be assigned".into(), target.span),
        };
        let name = &self.network.slot(first).name;
        let name = if matches!(place, Place::Slot(_)) { name } else { name.trim_end_matches("[0]") }.to_owned();
        Some(Stmt::Assign(place, self.checked(value?, of.range(), &name, target.span)))
    }
}
