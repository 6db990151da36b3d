//! PSL's sequences, and the postfix operators.

use base::Diagnostic;

use super::infix::Level;
use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser, Place};
use crate::{Count, Formula, Joint, Node, Operator, Repetition};

/// The operator, and how tightly it binds.
fn joint(token: Token<'_>) -> Option<(Joint, u8)> {
    Some(match token.kind {
        Kind::Semicolon => (Joint::Concatenation, 0),
        Kind::Colon => (Joint::Fusion, 1),
        Kind::Or => (Joint::Union, 2),
        Kind::And if token.text == "&&" => (Joint::SameLength, 3),
        Kind::And => (Joint::AnyLength, 3),
        _ if token.is("or") => (Joint::Union, 2),
        _ if token.is("within") => (Joint::Within, 4),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn at_repetition(&self, ahead: usize) -> bool {
        self.peek(ahead).kind == Kind::OpenBracket && self.peek(ahead + 1).marks_repetition()
    }

    /// Inside braces, whether the token `ahead` starts something that cannot be a Boolean.
    pub fn starts_sequence(&self, ahead: usize) -> bool {
        let token = self.peek(ahead);
        token.kind == Kind::OpenBrace || token.group.has_sequence || self.at_repetition(ahead)
    }

    /// A sequence where a formula is expected: `{r}`, `{r}[*2]!` or `{r}(f)`.
    pub fn sequence_operand(&mut self) -> Parsed {
        let start = self.peek(0).span;
        let mut sequence = self.enclosed()?;
        while self.at_repetition(0) {
            sequence = self.postfix(sequence)?;
        }
        match self.peek(0) {
            Token { text: "!", .. } => self.postfix(sequence),
            Token { kind: Kind::Open, .. } => {
                let operands = vec![sequence, self.group()?];
                self.finish(Node::Linear(Operator::SuffixImplies { overlapping: true }, operands), start)
            }
            _ => Ok(sequence),
        }
    }

    /// A sequence in braces or parentheses, or a repetition with nothing before it.
    fn enclosed(&mut self) -> Parsed {
        let open = self.peek(0);
        let (close, wanted) = match open.kind {
            Kind::OpenBrace => (Kind::CloseBrace, "an operator of sequences or `}`"),
            Kind::Open => (Kind::Close, "an operator of sequences or `)`"),
            _ if matches!(self.peek(1).text, "*" | "+") => {
                return self.postfix(Formula::new(Node::Bool(true), open.span));
            }
            _ => return Err(self.expected("the condition to count")),
        };
        self.bump();
        let place = Place { until_ends: false, in_sequence: true, in_braces: true, ..self.place };
        let inner = self.inside(place, |parser| parser.sequence(0))?;
        if self.peek(0).is("and") {
            return Err(self.expected(wanted).help("write `&&` if both have the same length, or else `&`"));
        }
        self.expect(close, wanted)?;
        self.finish(Node::Linear(Operator::Braced, vec![inner]), open.span)
    }

    /// Parses a sequence whose operators bind at least as tightly as `level`.
    fn sequence(&mut self, level: u8) -> Parsed {
        self.deeper(|parser| {
            let start = parser.peek(0).span;
            let mut left =
                if parser.starts_sequence(0) { parser.enclosed()? } else { parser.formula(Level::Implication)? };
            while parser.at_repetition(0) || parser.peek(0).kind == Kind::At {
                left = parser.postfix(left)?;
            }
            while let Some((op, own)) = joint(parser.peek(0)).filter(|&(_, own)| own >= level) {
                let mut parts = vec![left];
                while joint(parser.peek(0)) == Some((op, own)) {
                    parser.bump();
                    parts.push(parser.sequence(own + 1)?);
                }
                left = parser.finish(Node::Linear(Operator::Join(op), parts), start)?;
            }
            Ok(left)
        })
    }

    pub fn at_postfix(&self) -> bool {
        let token = self.peek(0);
        token.kind == Kind::At || self.at_repetition(0) || token.text == "!" && self.touches(0)
    }

    /// Reads a clock, a repetition or a `!` after `operand`.
    pub fn postfix(&mut self, operand: Formula) -> Parsed {
        let start = operand.span;
        let node = match self.bump().kind {
            Kind::At => Node::Linear(Operator::Clocked, vec![operand, self.formula(Level::Xor)?]),
            Kind::Not => Node::Linear(Operator::Strong, vec![operand]),
            _ => Node::Linear(self.repetition()?, vec![operand]),
        };
        self.finish(node, start)
    }

    /// What follows the `[`.
    fn repetition(&mut self) -> Parsed<Operator> {
        let mark = self.bump();
        let (kind, default) = match mark.text {
            "+" => {
                self.expect(Kind::CloseBracket, "`]`")?;
                return Ok(Operator::Repeat(Repetition::Consecutive, Count { least: 1, most: None }));
            }
            "*" => (Repetition::Consecutive, Some(Count::ANY)),
            "=" => (Repetition::Scattered, None),
            _ => (Repetition::Goto, Some(Count::exactly(1))),
        };
        let count = match default {
            Some(count) if self.eat(Kind::CloseBracket) => count,
            _ => self.count()?,
        };
        if kind == Repetition::Goto && count.least == 0 {
            return Err(Diagnostic::error("`[->]` counts from 1").at(mark.span.to(self.previous().span)));
        }
        Ok(Operator::Repeat(kind, count))
    }
}
