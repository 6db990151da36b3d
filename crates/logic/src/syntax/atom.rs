//! Names, numbers, steps and ports.

use base::{Diagnostic, Span};

use super::lexer::{Kind, MINUS, STAR, Token};
use super::parser::{Parsed, Parser};
use crate::{Node, Party, Port, Step};

impl Parser<'_> {
    pub fn continues_name(&self, ahead: usize) -> bool {
        let kinds = [0, 1, 2].map(|more| self.peek(ahead + more).kind);
        matches!(
            kinds,
            [Kind::Dot, ..] | [Kind::Colon, Kind::Colon, _] | [Kind::OpenBracket, Kind::Number, Kind::CloseBracket]
        )
    }

    /// One part of a path. The states and actions of automata have names such as `0101`, `1a`, `s'` and `"got it"`.
    fn part(&mut self) -> Parsed<String> {
        match self.peek(0).kind {
            Kind::Text => return Ok(self.bump().text.trim_matches('"').into()),
            Kind::Word | Kind::Number => {}
            _ => return Err(self.expected("a name")),
        }
        let mut part = self.bump().text.to_owned();
        while self.touches(0)
            && (matches!(self.peek(0).kind, Kind::Word | Kind::Number)
                || self.peek(0).text == "'" && !self.peek(1).is("count"))
        {
            part += self.bump().text;
        }
        Ok(part)
    }

    pub fn name(&mut self) -> Parsed<String> {
        let mut name = self.part()?;
        loop {
            if self.eat(Kind::Dot) {
                name.push('.');
                name += &self.part()?;
            } else if self.peek(1).kind == Kind::Colon && self.eat(Kind::Colon) {
                self.bump();
                name += "::";
                name += self.expect(Kind::Word, "a name")?.text;
            } else if !self.at_repetition(0) && self.eat(Kind::OpenBracket) {
                let wanted = "a whole number as the index";
                let index = self.expect(Kind::Number, wanted)?;
                let Node::Integer(at) = number(index)? else {
                    return Err(Diagnostic::error(format!("expected {wanted}")).at(index.span));
                };
                self.expect(Kind::CloseBracket, "`]`")?;
                name += &format!("[{at}]");
            } else {
                return Ok(name);
            }
        }
    }

    /// A name by itself. Some tools read `GFa` as `G F a`, and a free formula has no model to show the slip.
    pub fn lone_name(&mut self) -> Parsed<Node> {
        let span = self.peek(0).span;
        let name = self.name()?;
        let rest = name.trim_start_matches(['G', 'F', 'X']);
        let is_short = matches!(rest.trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes(), [b'a'..=b'z']);
        if !self.is_property && is_short && rest.len() < name.len() {
            let help = format!("write `{} {rest}` if it starts with an operator", &name[..name.len() - rest.len()]);
            self.diagnostics.push(Diagnostic::warning(format!("`{name}` is read as one name")).at(span).help(help));
        }
        Ok(Node::Name(name))
    }

    /// A path, a number or the text in quotes.
    fn word(&mut self, wanted: &str) -> Parsed<(String, Span)> {
        let first = self.peek(0);
        let text = match first.kind {
            Kind::Word | Kind::Text | Kind::Number => self.name()?,
            MINUS if self.peek(1).kind == Kind::Number => {
                self.bump();
                format!("-{}", self.word(wanted)?.0)
            }
            _ => return Err(self.expected(wanted)),
        };
        Ok((text, first.span.to(self.previous().span)))
    }

    /// `(sender, action, receiver)`.
    pub fn step(&mut self) -> Parsed<Box<Step>> {
        let explain = |error: Diagnostic| error.help("a step is `(sender, action, receiver)`, with `*` for any");
        self.bump();
        let sender = self.party(Kind::Comma, "`,`").map_err(explain)?;
        if self.peek(0).kind == MINUS {
            return Err(explain(self.expected("an action")));
        }
        let action = self.party(Kind::Comma, "`,`").map_err(explain)?;
        let receiver = self.party(Kind::Close, "`)`").map_err(explain)?;
        Ok(Box::new(Step { sender, action, receiver }))
    }

    fn party(&mut self, end: Kind, wanted: &str) -> Parsed<Party> {
        let party = if self.eat(STAR) {
            Party::Anyone
        } else if self.eat(MINUS) {
            Party::Environment
        } else {
            let (name, span) = self.word("a name, `*` or `-`")?;
            Party::Named(name, span)
        };
        self.expect(end, wanted)?;
        Ok(party)
    }

    /// Whether `in PORT` or `out PORT` starts at the token `ahead`.
    pub fn at_port(&self, ahead: usize) -> bool {
        self.peek(ahead).is_any(&["in", "out"])
            && matches!(self.peek(ahead + 1).kind, Kind::Word | Kind::Text)
            && self.starts_operand(ahead + 1)
    }

    pub fn port(&mut self) -> Parsed<Node> {
        let is_input = self.bump().is("in");
        let (name, name_span) = self.word("a port")?;
        let mut signal = None;
        if self.at_signal()? {
            self.bump();
            let is_number = matches!(self.peek(0).kind, Kind::Number | MINUS);
            let (text, span) = self.word("a signal")?;
            signal = Some((if is_number { text.replace('_', "") } else { text }, span));
        }
        Ok(Node::Port(Box::new(Port { is_input, name, name_span, signal })))
    }

    /// Whether the port just read goes on with `:signal`. Inside braces the colon may be a fusion instead.
    fn at_signal(&self) -> Parsed<bool> {
        let (colon, next) = (self.peek(0), self.peek(1));
        if colon.kind != Kind::Colon || !self.place.in_braces {
            return Ok(colon.kind == Kind::Colon);
        }
        let is_operator = self.at_port(1) || next.is("not") || self.peek(2).kind == Kind::Open;
        if is_operator || !matches!(next.kind, Kind::Word | Kind::Text | Kind::Number | MINUS) {
            return Ok(false);
        }
        if self.touches(0) && self.touches(1) {
            return Ok(true);
        }
        let error = Diagnostic::error("this `:` could name a signal or fuse two sequences").at(colon.span);
        Err(error.help("write a signal with no blanks, as in `in port:signal`, and a fusion as `{in port} : {...}`"))
    }
}

pub(super) fn number(token: Token<'_>) -> Parsed<Node> {
    let digits = token.text.replace('_', "");
    let node = if digits.contains(['.', 'e', 'E']) {
        digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Node::Real)
    } else {
        digits.parse().ok().map(Node::Integer)
    };
    node.ok_or_else(|| Diagnostic::error("this number does not fit in 64 bits").at(token.span))
}
