//! Infix operators, by precedence climbing.

use base::limits::MAX_NESTING;
use base::{Diagnostic, Span};

use crate::lexer::{Kind, Token, tokens};
use crate::{Arithmetic, Comparison, Formula, Node, Temporal};

pub(crate) type Parsed<T = Formula> = Result<T, Diagnostic>;

/// How tightly an operator binds, the loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Implication,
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
enum Infix {
    Implies,
    Iff,
    Xor,
    Or,
    And,
    Until,
    Compare(Comparison),
    Compute(Arithmetic),
    /// An operator of LTL or PSL.
    Linear,
}

impl Infix {
    fn of(token: Token<'_>) -> Option<Self> {
        const PSL: &[&str] =
            &["until", "until_", "before", "before_", "abort", "async_abort", "sync_abort", "within", "union"];
        Some(match token.kind {
            Kind::Implies => Self::Implies,
            Kind::Iff => Self::Iff,
            Kind::Or => Self::Or,
            Kind::And => Self::And,
            Kind::Compare(op) => Self::Compare(op),
            Kind::Compute(op) => Self::Compute(op),
            Kind::Linear => Self::Linear,
            _ if token.is("xor") => Self::Xor,
            _ if token.is("or") => Self::Or,
            _ if token.is("and") => Self::And,
            _ if token.is("mod") => Self::Compute(Arithmetic::Modulo),
            _ if token.text == "U" => Self::Until,
            _ if matches!(token.text, "W" | "R" | "M" | "S") || token.is_any(PSL) => Self::Linear,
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
            Self::Until | Self::Linear => (Level::Until, Level::Until),
            Self::Compare(_) => (Level::Comparison, Level::Sum),
            Self::Compute(Arithmetic::Add | Arithmetic::Subtract) => (Level::Sum, Level::Product),
            Self::Compute(_) => (Level::Product, Level::Sign),
        }
    }
}

pub(crate) struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    at: usize,
    depth: usize,
    /// Directly inside `A[...]`, where `U` parts the two sides however loosely they bind.
    pub until_ends: bool,
    pub diagnostics: &'t mut Vec<Diagnostic>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, span: Span, diagnostics: &'t mut Vec<Diagnostic>) -> Self {
        Self { tokens: tokens(text, span), at: 0, depth: 0, until_ends: false, diagnostics }
    }

    pub fn peek(&self, ahead: usize) -> Token<'t> {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn previous(&self) -> Token<'t> {
        self.tokens[self.at.saturating_sub(1)]
    }

    pub fn bump(&mut self) -> Token<'t> {
        let token = self.peek(0);
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.peek(0).kind == kind;
        if found {
            self.bump();
        }
        found
    }

    pub fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<Token<'t>> {
        if self.peek(0).kind == kind { Ok(self.bump()) } else { Err(self.expected(wanted)) }
    }

    /// The error for the token at hand, with a guess at what was meant.
    pub fn expected(&self, wanted: &str) -> Diagnostic {
        const OPERATORS: [&str; 11] =
            ["AG", "AF", "AX", "EG", "EF", "EX", "all", "exists", "global", "eventually", "not"];
        let (before, token) = (self.previous(), self.peek(0));
        let found = if token.kind == Kind::End { "the end".into() } else { format!("`{}`", token.text) };
        let error = Diagnostic::error(format!("expected {wanted}, found {found}")).at(token.span);
        match token.text {
            "\u{FFFD}" => Diagnostic::error("these bytes are not UTF-8").at(token.span).help("save the file as UTF-8"),
            "=>" | "implies" => error.help("implication is written `->`"),
            "<=>" | "iff" => error.help("equivalence is written `<->`"),
            "'" if self.peek(1).is("count") => error.help(format!("write `{}_count`", before.text)),
            "\"" | "'" | "“" | "”" | "‘" | "’" => {
                error.help("a string stands between two plain `\"` on one line")
            }
            "#" | "/" => error.help("a comment starts with `--`"),
            "\u{1B}" => error.help("this starts a terminal's colour code: save the text plain"),
            "u" => error.help("did you mean `U`?"),
            _ if before.kind == Kind::Word
                && self.starts_operand(0)
                && let Some(meant) = base::nearest(before.text, OPERATORS).filter(|meant| *meant != before.text) =>
            {
                error.help(format!("did you mean `{meant}` for `{}`?", before.text))
            }
            _ => error,
        }
    }

    /// Whether the token `ahead` starts an operand. A word that could also be an infix operator, such as `U`, does so
    /// only if no operand follows it.
    pub fn starts_operand(&self, ahead: usize) -> bool {
        let opens = |token: Token<'_>| match token.kind {
            Kind::Word => !token.is_any(&["and", "or", "xor", "mod"]),
            kind => matches!(kind, Kind::Number | Kind::Text | Kind::Not | Kind::Open | Kind::Linear),
        };
        let token = self.peek(ahead);
        opens(token) && (token.kind != Kind::Word || Infix::of(token).is_none() || !opens(self.peek(ahead + 1)))
    }

    /// Makes a node that reaches from `start` to the last token read.
    pub fn finish(&self, node: Node, start: Span) -> Parsed {
        let formula = Formula::new(node, start.to(self.previous().span));
        if formula.height > MAX_NESTING { Err(too_deep(self.previous().span)) } else { Ok(formula) }
    }

    /// Parses a formula whose operators bind at least as tightly as `level`.
    pub fn formula(&mut self, level: Level) -> Parsed {
        if self.depth >= MAX_NESTING {
            return Err(too_deep(self.peek(0).span));
        }
        self.depth += 1;
        let parsed = self.climb(level);
        self.depth -= 1;
        parsed
    }

    fn climb(&mut self, level: Level) -> Parsed {
        let first = self.peek(0);
        let mut left = self.operand(level)?;
        let mut bare = first.kind != Kind::Open;
        while let Some(op) = Infix::of(self.peek(0)).filter(|op| op.levels().0 >= level) {
            if op == Infix::Until && self.until_ends {
                break;
            }
            let closed = self.previous().kind == Kind::Close;
            let sign = self.bump();
            match (op, &left.node) {
                (Infix::Linear, _) => return Err(linear(sign)),
                (Infix::Compare(_), Node::Comparison(..)) if !closed => {
                    let error = Diagnostic::error("comparisons do not chain").at(sign.span);
                    return Err(error.help("write `a < b and b < c`"));
                }
                _ => {}
            }
            let right = self.formula(op.levels().1)?;
            if bare && is_invariant(&left) && (!right.is_temporal() || op == Infix::Implies && !closed) {
                let message = format!("`{}` ends before this `{}`", first.text, sign.text);
                let help = format!("write `{} (... {} ...)` to cover both sides", first.text, sign.text);
                self.diagnostics.push(Diagnostic::warning(message).at(sign.span).help(help));
            }
            let node = self.join(op, left, right)?;
            left = self.finish(node, first.span)?;
            bare = false;
        }
        Ok(left)
    }

    fn join(&mut self, op: Infix, left: Formula, right: Formula) -> Parsed<Node> {
        if matches!(op, Infix::And | Infix::Or) {
            let mut parts = vec![left, right];
            while Infix::of(self.peek(0)) == Some(op) {
                self.bump();
                parts.push(self.formula(op.levels().1)?);
            }
            return Ok(if op == Infix::And { Node::And(parts) } else { Node::Or(parts) });
        }
        let (left, right) = (Box::new(left), Box::new(right));
        Ok(match op {
            Infix::Implies => Node::Implies(left, right),
            Infix::Iff => Node::Iff(left, right),
            Infix::Xor => Node::Xor(left, right),
            Infix::Compare(op) => Node::Comparison(op, left, right),
            Infix::Compute(op) => Node::Arithmetic(op, left, right),
            _ => Node::Until(left, right),
        })
    }
}

fn is_invariant(formula: &Formula) -> bool {
    matches!(&formula.node, Node::Quantified(_, path) if matches!(path.node, Node::Temporal(Temporal::Globally, ..)))
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("the formula is nested deeper than the limit of {MAX_NESTING}")).at(span)
}

/// Refuses an operator that only LTL or PSL has.
pub(crate) fn linear(operator: Token<'_>) -> Diagnostic {
    let (logic, help) = match operator.text {
        "[]" => ("LTL", "in CTL, write `AG p` or `EG p`"),
        "<>" => ("LTL", "in CTL, write `AF p` or `EF p`; inequality is `!=`"),
        "W" => ("LTL", "in CTL, write `not E[not q U (not p and not q)]`"),
        "R" => ("LTL", "in CTL, write `not E[not p U not q]`"),
        _ if operator.is("never") => ("PSL", "in CTL, write `AG not p`"),
        _ if operator.is("until") => ("PSL", "in CTL, write `A[p U q]` or `E[p U q]`, which require q to come"),
        text => {
            let letters = text.bytes().all(|byte| byte.is_ascii_uppercase());
            (if letters { "LTL" } else { "PSL" }, "CTL has AG, AF, AX, EG, EF, EX, A[p U q] and E[p U q]")
        }
    };
    Diagnostic::error(format!("`{}` is {logic}, which is not checked yet", operator.text)).at(operator.span).help(help)
}
