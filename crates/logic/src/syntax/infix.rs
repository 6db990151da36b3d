//! Infix and postfix operators, by precedence climbing.

use base::Diagnostic;

use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser};
use crate::{Arithmetic, Comparison, Formula, Node, Operator, Temporal};

/// How tightly an operator binds, the loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Implication,
    SuffixImplication,
    WordUntil,
    Abort,
    Postfix,
    Xor,
    Or,
    And,
    Until,
    Comparison,
    Sum,
    Product,
    Sign,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Infix {
    Implies,
    Iff,
    Xor,
    Or,
    And,
    Until,
    Compare(Comparison),
    Compute(Arithmetic),
    Linear(Operator, Level),
}

impl Infix {
    pub fn of(token: Token<'_>) -> Option<Self> {
        let letter = |op| Self::Linear(op, Level::Until);
        let inclusive = token.text.ends_with('_');
        Some(match (token.kind, token.text) {
            (Kind::Implies, _) => Self::Implies,
            (Kind::Iff, _) => Self::Iff,
            (Kind::Or, _) => Self::Or,
            (Kind::And, _) => Self::And,
            (Kind::Compare(op), _) => Self::Compare(op),
            (Kind::Compute(op), _) => Self::Compute(op),
            (Kind::SuffixImplies, sign) => {
                Self::Linear(Operator::SuffixImplies { overlapping: sign == "|->" }, Level::SuffixImplication)
            }
            (kind, _) if kind != Kind::Word => return None,
            (_, "U") => Self::Until,
            (_, "W") => letter(Operator::Until { strong: false, inclusive: false }),
            (_, "R" | "M") => letter(Operator::Release { strong: token.text == "M" }),
            (_, "S") => letter(Operator::Since),
            (_, "T") => letter(Operator::Triggered),
            _ if token.is("xor") => Self::Xor,
            _ if token.is("or") => Self::Or,
            _ if token.is("and") => Self::And,
            _ if token.is("mod") => Self::Compute(Arithmetic::Modulo),
            _ if token.is_any(&["until", "until_"]) => {
                Self::Linear(Operator::Until { strong: false, inclusive }, Level::WordUntil)
            }
            _ if token.is_any(&["before", "before_"]) => {
                Self::Linear(Operator::Before { strong: false, inclusive }, Level::WordUntil)
            }
            _ if token.is_any(&["abort", "async_abort", "sync_abort"]) => {
                Self::Linear(Operator::Abort { synchronous: token.is("sync_abort") }, Level::Abort)
            }
            _ => return None,
        })
    }

    /// The level of the operator, and that of its right operand.
    fn levels(self) -> (Level, Level) {
        match self {
            Self::Implies | Self::Iff => (Level::Implication, Level::Implication),
            Self::Xor => (Level::Xor, Level::Or),
            Self::Or => (Level::Or, Level::And),
            Self::And => (Level::And, Level::Until),
            Self::Until => (Level::Until, Level::Until),
            Self::Linear(_, Level::Abort) => (Level::Abort, Level::Xor),
            Self::Linear(_, level) => (level, level),
            Self::Compare(_) => (Level::Comparison, Level::Sum),
            Self::Compute(Arithmetic::Add | Arithmetic::Subtract) => (Level::Sum, Level::Product),
            Self::Compute(_) => (Level::Product, Level::Sign),
        }
    }
}

impl Parser<'_> {
    /// Parses a formula whose operators bind at least as tightly as `level`.
    pub fn formula(&mut self, level: Level) -> Parsed {
        self.deeper(|parser| parser.climb(level))
    }

    /// The operator at hand, unless it belongs to what the formula stands in.
    fn infix(&self) -> Option<Infix> {
        Infix::of(self.peek(0)).filter(|op| match op {
            Infix::Until => !self.place.until_ends,
            Infix::And | Infix::Or => !self.place.in_sequence || !self.starts_sequence(1),
            _ => true,
        })
    }

    fn climb(&mut self, level: Level) -> Parsed {
        let first = self.peek(0);
        let mut left = self.operand(level)?;
        let mut bare = first.kind != Kind::Open;
        loop {
            if level <= Level::Postfix && !self.place.in_sequence && self.at_postfix() {
                left = self.postfix(left)?;
            } else if let Some(op) = self.infix().filter(|op| op.levels().0 >= level) {
                let node = self.join(op, left, bare.then_some(first))?;
                left = self.finish(node, first.span)?;
            } else {
                return Ok(left);
            }
            bare = false;
        }
    }

    /// `prefix` is the first token of `left`, if that is a single operand without parentheses.
    fn join(&mut self, mut op: Infix, left: Formula, prefix: Option<Token<'_>>) -> Parsed<Node> {
        let closed = self.previous().kind == Kind::Close;
        let sign = self.bump();
        match (&mut op, &left.node) {
            (Infix::Compare(_), Node::Comparison(..)) if !closed => {
                let error = Diagnostic::error("comparisons do not chain").at(sign.span);
                return Err(error.help("write `a < b and b < c`"));
            }
            (
                Infix::Linear(
                    Operator::Until { strong, inclusive } | Operator::Before { strong, inclusive },
                    Level::WordUntil,
                ),
                _,
            ) => {
                *strong = self.strength();
                if *strong && self.peek(0).text == "_" && self.touches(0) {
                    self.bump();
                    *inclusive = true;
                }
            }
            _ => {}
        }
        let right = self.formula(op.levels().1)?;
        let is_bare_premise = op == Infix::Implies && !closed;
        let ends_early = match &left.node {
            Node::Quantified(_, path) if matches!(path.node, Node::Temporal(Temporal::Globally, ..)) => {
                is_bare_premise || !right.is_temporal()
            }
            Node::Temporal(Temporal::Globally, _, kept) => self.is_property && is_bare_premise && !kept.is_temporal(),
            _ => false,
        };
        if let Some(prefix) = prefix.filter(|_| ends_early) {
            let message = format!("`{}` ends before this `{}`", prefix.text, sign.text);
            let help = format!("write `{} (... {} ...)` to cover both sides", prefix.text, sign.text);
            self.diagnostics.push(Diagnostic::warning(message).at(sign.span).help(help));
        }
        Ok(match op {
            Infix::And | Infix::Or => {
                let mut parts = vec![left, right];
                while self.infix() == Some(op) {
                    self.bump();
                    parts.push(self.formula(op.levels().1)?);
                }
                if op == Infix::And { Node::And(parts) } else { Node::Or(parts) }
            }
            Infix::Implies => Node::Implies(Box::new(left), Box::new(right)),
            Infix::Iff => Node::Iff(Box::new(left), Box::new(right)),
            Infix::Xor => Node::Xor(Box::new(left), Box::new(right)),
            Infix::Compare(op) => Node::Comparison(op, Box::new(left), Box::new(right)),
            Infix::Compute(op) => Node::Arithmetic(op, Box::new(left), Box::new(right)),
            Infix::Until => Node::Until(Box::new(left), Box::new(right)),
            Infix::Linear(op, _) => Node::Linear(op, vec![left, right]),
        })
    }
}
