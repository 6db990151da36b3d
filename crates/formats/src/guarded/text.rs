//! Expressions in the syntax of C, fully parenthesised, since DVE's precedence is not C's.

use model::{BinaryOp, Expr, Place, SlotId, UnaryOp};

use super::{MAX_SIZE, Program, Refused, Variables};

pub struct Spelling<'a> {
    pub program: &'a Program<'a>,
    pub variables: &'a Variables,
    pub not: &'a str,
}

/// A comment that holds `text`, whatever that is.
pub fn comment(text: &str) -> String {
    // The C preprocessor, which SPIN runs, joins lines at a backslash and knows trigraphs.
    let text = text.trim().replace(|c: char| c.is_control() || c == '\\', " ").replace('*', "* ").replace("??", "? ?");
    format!("/* {text} */")
}

impl Spelling<'_> {
    fn slot(&self, first: SlotId, index: Option<(u32, &Expr)>) -> Refused<String> {
        let (variable, offset) = self.variables.locate(first);
        Ok(match index {
            None if !variable.is_array => variable.name.clone(),
            None => format!("{}[{offset}]", variable.name),
            Some((len, index)) if len as usize == variable.slots.len() => {
                format!("{}[{}]", variable.name, self.expr(index)?)
            }
            // The language checks the index against the whole array only.
            Some((len, index)) => {
                let checked = self.program.checked(index, model::Range::new(0, i64::from(len) - 1));
                format!("{}[{offset} + {}]", variable.name, self.expr(&checked)?)
            }
        })
    }

    pub fn assignment(&self, place: &Place, value: &Expr) -> Refused<String> {
        let place = match place {
            Place::Slot(slot) => self.slot(*slot, None)?,
            Place::Local(local) => format!("t{}", local.0),
            Place::Element { first, len, index } => self.slot(*first, Some((*len, index)))?,
        };
        Ok(format!("{place} = {}", self.expr(value)?))
    }

    fn joined(&self, parts: &[Expr], sign: &str) -> Refused<String> {
        Ok(format!("({})", parts.iter().map(|part| self.expr(part)).collect::<Refused<Vec<_>>>()?.join(sign)))
    }

    pub fn expr(&self, expr: &Expr) -> Refused<String> {
        let text = match expr {
            Expr::Const(value) if value.unsigned_abs() >= 1 << 31 => return Err(format!("the number {value}")),
            Expr::Const(value @ ..0) => format!("({value})"),
            Expr::Const(value) => value.to_string(),
            Expr::Slot(slot) => self.slot(*slot, None)?,
            Expr::Local(local) => format!("t{}", local.0),
            Expr::Element { first, len, index } => self.slot(*first, Some((*len, index)))?,
            Expr::Unary(UnaryOp::Not, a) => format!("({}({}))", self.not, self.expr(a)?),
            Expr::Unary(UnaryOp::Abs, a) => format!("({0} * (({0} > 0) - ({0} < 0)))", self.expr(a)?),
            Expr::Unary(UnaryOp::ToFloat, _) => return Err("a float".into()),
            Expr::Binary(op, a, b) => self.binary(*op, a, b)?,
            Expr::And(parts) => self.joined(parts, " && ")?,
            Expr::Or(parts) => self.joined(parts, " || ")?,
            Expr::If(a, b, c) => format!("({} -> {} : {})", self.expr(a)?, self.expr(b)?, self.expr(c)?),
            Expr::Within { value, range, .. } => self.expr(&self.program.checked(value, *range))?,
        };
        // Some operands are written twice, so a nest of them doubles at each level.
        if text.len() > MAX_SIZE { Err("so long an expression".into()) } else { Ok(text) }
    }

    /// C gives no meaning to a division by zero or to a negative shift, and some processors carry on with 0.
    fn right_operand(&self, op: BinaryOp, operand: &Expr) -> Refused<String> {
        let is_wrong = match op {
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mod => BinaryOp::Eq,
            BinaryOp::Pow | BinaryOp::ShiftRight => BinaryOp::Lt,
            _ => return self.expr(operand),
        };
        match Expr::binary(is_wrong, operand.clone(), 0) {
            Expr::Const(0) => self.expr(operand),
            is_wrong => Ok(format!("({} + {})", self.expr(operand)?, self.expr(&self.program.trips_if(is_wrong))?)),
        }
    }

    fn binary(&self, op: BinaryOp, a: &Expr, b: &Expr) -> Refused<String> {
        let (left, right) = (self.expr(a)?, self.right_operand(op, b)?);
        let sign = match (op, a, b) {
            (BinaryOp::Mod, ..) => return Ok(format!("(({left} % {right} + {right}) % {right})")),
            (BinaryOp::Pow, Expr::Const(2), _) => return Ok(format!("(1 << {right})")),
            (BinaryOp::Pow, _, &Expr::Const(times @ 0..32)) => {
                return Ok(format!("(1{})", format!(" * {left}").repeat(times as usize)));
            }
            (BinaryOp::Pow, ..) => return Err("this power".into()),
            (BinaryOp::Add, ..) => "+",
            (BinaryOp::Sub, ..) => "-",
            (BinaryOp::Mul, ..) => "*",
            (BinaryOp::Div, ..) => "/",
            (BinaryOp::Rem, ..) => "%",
            (BinaryOp::BitAnd, ..) => "&",
            (BinaryOp::BitOr, ..) => "|",
            (BinaryOp::BitXor, ..) => "^",
            (BinaryOp::ShiftRight, ..) => ">>",
            (BinaryOp::Eq, ..) => "==",
            (BinaryOp::Ne, ..) => "!=",
            (BinaryOp::Lt, ..) => "<",
            (BinaryOp::Le, ..) => "<=",
            (BinaryOp::Gt, ..) => ">",
            (BinaryOp::Ge, ..) => ">=",
            _ => return Err("a float".into()),
        };
        Ok(format!("({left} {sign} {right})"))
    }
}
