//! PSL's `!`, its counts, the `next` family, and which operands its operators take.

use base::Diagnostic;

use super::atom::number;
use super::infix::Level;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::{Count, Formula, Node, Operator, Repetition};

/// The largest number of repetitions, cycles or events that an operator may count.
const MAX_COUNT: u32 = 10_000;

impl Parser<'_> {
    fn at_strength(&self, ahead: usize) -> bool {
        self.peek(ahead).text == "!" && self.touches(ahead)
    }

    /// Reads the `!` that makes the word before it strong. After a blank it would be a negation.
    pub fn strength(&mut self) -> bool {
        if !self.at_strength(0) {
            return false;
        }
        let word = self.previous();
        let span = word.span.to(self.bump().span);
        if self.touches(0) && self.peek(0).kind == Kind::Word && self.peek(0).text != "_" {
            let warning = Diagnostic::warning(format!("this is read as PSL's strong `{}!`", word.text)).at(span);
            self.diagnostics.push(warning.help("put a blank after the `!`, or before it for a negation"));
        }
        true
    }

    /// PSL's `X! a` is a strong next, but LTL tools print `X!a` and `X!(a U b)` for the next of a negation.
    pub fn strength_of_x(&mut self) -> bool {
        if self.place.in_ctl || !self.at_strength(0) {
            return false;
        }
        let strong = !self.touches(1);
        if strong || self.peek(1).kind == Kind::Open {
            let meaning = if strong { "PSL's strong next" } else { "`X` and a negation" };
            let warning = Diagnostic::warning(format!("this `X!` is read as {meaning}"));
            let help = "write `X !p` for a negation, and `next! p` for the strong operator";
            self.diagnostics.push(warning.at(self.previous().span.to(self.peek(0).span)).help(help));
        }
        strong && self.eat(Kind::Not)
    }

    /// Whether an operator with a count or an event starts here, rather than a name with an index.
    pub fn at_counted(&self) -> bool {
        let (word, after) = (self.peek(0), 1 + usize::from(self.at_strength(1)));
        let at_bracket = self.peek(after).kind == Kind::OpenBracket && !self.at_repetition(after);
        let is_name = self.ends_side(1) || self.continues_name(1) && (self.ends_side(4) || !self.starts_operand(4));
        if word.is("next") || matches!(word.text, "X" | "F" | "G") {
            return at_bracket && !is_name;
        }
        word.is_any(&["next_a", "next_e", "next_event", "next_event_a", "next_event_e"])
            && !is_name
            && (at_bracket || self.starts_operand(1))
    }

    /// `next[n](f)`, `next_a[i:j](f)`, `next_event(b)[k](f)` and their kin.
    pub fn counted(&mut self) -> Parsed<Node> {
        let word = self.bump();
        let name = word.text.to_ascii_lowercase();
        let strong = self.strength() || name == "f";
        let (has_event, every) = (name.starts_with("next_event"), !name.ends_with("_e") && name != "f");
        let mut operands = Vec::new();
        if has_event {
            operands.push(self.group()?);
        }
        let start = self.peek(0).span;
        let mut count = Count::exactly(1);
        if name != "next_event" || self.peek(0).kind == Kind::OpenBracket {
            self.expect(Kind::OpenBracket, "a range, such as `[1:3]`")?;
            count = self.count()?;
        }
        let fault =
            |message: &str| Diagnostic::error(format!("`{}` {message}", word.text)).at(start.to(self.previous().span));
        let (first, last) = match count {
            Count { most: None, .. } => return Err(fault("needs a range that ends")),
            Count { least: 0, .. } if has_event => return Err(fault("counts from 1")),
            Count { least, most: Some(most) } if least < most && matches!(&*name, "next" | "x" | "next_event") => {
                let stem = if has_event { "next_event" } else { "next" };
                let help = format!("`{stem}_a` means all of a range, and `{stem}_e` some of it");
                return Err(fault("takes one number").help(help));
            }
            Count { least, most: Some(most) } => (least, most),
        };
        // PSL's parentheses belong to the operator, so it ends with them.
        operands.push(match self.peek(0).kind {
            _ if name.len() == 1 => self.formula(Level::Comparison)?,
            Kind::Open => self.operand(Level::Abort)?,
            _ => self.formula(Level::Abort)?,
        });
        let op = if has_event {
            Operator::NextEvent { strong, every, first, last }
        } else {
            Operator::Next { strong, every, first, last }
        };
        Ok(Node::Linear(op, operands))
    }

    /// `n]` or `i:j]`, also with `to` or `..` for the colon and `inf` for the end.
    pub fn count(&mut self) -> Parsed<Count> {
        let start = self.peek(0).span;
        let mut count = Count::exactly(self.times()?);
        let has_dots = self.peek(0).kind == Kind::Dot && self.peek(1).kind == Kind::Dot;
        if has_dots || self.peek(0).kind == Kind::Colon || self.peek(0).is("to") {
            self.skip(1 + usize::from(has_dots));
            let is_infinite = self.peek(0).is("inf");
            self.skip(usize::from(is_infinite));
            count.most =
                if is_infinite || self.peek(0).kind == Kind::CloseBracket { None } else { Some(self.times()?) };
        }
        if count.most.is_some_and(|most| most < count.least) {
            let error = Diagnostic::error("this range is empty").at(start.to(self.previous().span));
            return Err(error.help("the smaller number comes first"));
        }
        self.expect(Kind::CloseBracket, "`]`")?;
        Ok(count)
    }

    fn times(&mut self) -> Parsed<u32> {
        let token = self.expect(Kind::Number, "a whole number")?;
        let message = match number(token) {
            Ok(Node::Integer(times)) if times <= MAX_COUNT.into() => return Ok(times as u32),
            Ok(Node::Real(_)) => "expected a whole number".into(),
            _ => format!("this count is above the limit of {MAX_COUNT}"),
        };
        Err(Diagnostic::error(message).at(token.span))
    }
}

/// Refuses a formula where the operator takes only a Boolean, or only a sequence.
pub(super) fn check_operands(op: Operator, operands: &[Formula]) -> Parsed<()> {
    let boolean = |operand: &Formula, role: &str| {
        if !operand.is_temporal() {
            return Ok(());
        }
        let error = Diagnostic::error(format!("{role} must be a condition on one cycle")).at(operand.span);
        Err(error.help("it can have no temporal operator and no sequence; parentheses show where it ends"))
    };
    let sequence = |mut operand: &Formula| {
        while let Node::Linear(Operator::Clocked, inner) = &operand.node {
            operand = &inner[0];
        }
        if !operand.is_temporal() || operand.is_sequence() {
            return Ok(());
        }
        let error = Diagnostic::error("expected a sequence or a condition on one cycle").at(operand.span);
        Err(error.help("a sequence stands in braces, and joins conditions and other sequences, as in `{a; {b} | {c}}`"))
    };
    match op {
        Operator::Abort { .. } => boolean(&operands[1], "what aborts a formula"),
        Operator::Clocked => boolean(&operands[1], "a clock"),
        Operator::NextEvent { .. } => boolean(&operands[0], "an event"),
        Operator::Repeat(Repetition::Goto | Repetition::Scattered, _) => {
            boolean(&operands[0], "what `[->]` or `[=]` counts")
        }
        Operator::SuffixImplies { .. } | Operator::Strong => sequence(&operands[0]),
        Operator::Braced | Operator::Join(_) | Operator::Repeat(..) => operands.iter().try_for_each(sequence),
        _ => Ok(()),
    }
}
