//! Whole-number arithmetic for sizes and indices.

use base::{Diagnostic, Span};
use model::BinaryOp;

use super::{Parsed, Tokens};
use crate::arch::Name;

/// From the loosest to the tightest.
const LEVELS: [&[(&str, BinaryOp)]; 2] = [
    &[("+", BinaryOp::Add), ("-", BinaryOp::Sub)],
    &[("*", BinaryOp::Mul), ("/", BinaryOp::Div), ("%", BinaryOp::Mod), ("mod", BinaryOp::Mod)],
];

#[derive(Clone)]
pub struct Number {
    /// In postfix order, so that a long sum is not deep.
    items: Vec<Item>,
    pub span: Span,
}

#[derive(Clone)]
enum Item {
    Value(i64),
    Variable(Name),
    Operator(BinaryOp),
}

impl Number {
    pub fn variables(&self) -> impl Iterator<Item = &Name> {
        self.items.iter().filter_map(|item| if let Item::Variable(name) = item { Some(name) } else { None })
    }

    /// A later variable hides an earlier one of the same name.
    pub fn value(&self, variables: &[(&str, i64)]) -> Result<i64, Diagnostic> {
        let mut stack = Vec::new();
        for item in &self.items {
            let value = match item {
                Item::Value(value) => *value,
                Item::Variable(name) => match variables.iter().rfind(|variable| variable.0 == name.text) {
                    Some(variable) => variable.1,
                    None => return Err(Diagnostic::error(format!("`{}` is not a number", name.text)).at(name.span)),
                },
                Item::Operator(op) => {
                    let (right, left) = (stack.pop().unwrap_or_default(), stack.pop().unwrap_or_default());
                    let cause = if right == 0 { "divides by zero" } else { "does not fit in 64 bits" };
                    op.apply(left, right).map_err(|_| Diagnostic::error(format!("this {cause}")).at(self.span))?
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

impl Tokens<'_, '_> {
    pub(super) fn number(&mut self) -> Parsed<Number> {
        let (first, mut items) = (self.span(), Vec::new());
        self.operations(0, &mut items)?;
        Ok(Number { items, span: self.since(first) })
    }

    fn operations(&mut self, level: usize, items: &mut Vec<Item>) -> Parsed {
        let Some(operators) = LEVELS.get(level) else { return self.operand(items) };
        self.operations(level + 1, items)?;
        while !self.current.starts_line
            && let Some(&(_, op)) = operators.iter().find(|(sign, _)| self.eat(sign))
        {
            self.operations(level + 1, items)?;
            items.push(Item::Operator(op));
        }
        Ok(())
    }

    fn operand(&mut self, items: &mut Vec<Item>) -> Parsed {
        if self.eat("(") {
            self.nested(|tokens| tokens.operations(0, items))?;
            return self.expect(")");
        }
        if self.eat("-") {
            items.push(Item::Value(0));
            self.nested(|tokens| tokens.operand(items))?;
            items.push(Item::Operator(BinaryOp::Sub));
            return Ok(());
        }
        let name = self.name_in_line("a number")?;
        items.push(match name.text.replace('_', "").parse() {
            _ if !name.text.starts_with(|first: char| first.is_ascii_digit()) => Item::Variable(name),
            Ok(value) => Item::Value(value),
            Err(_) => {
                let message = format!("`{}` is no whole number of 64 bits", name.text);
                return Err(self.errors.add(Diagnostic::error(message).at(name.span)));
            }
        });
        Ok(())
    }
}
