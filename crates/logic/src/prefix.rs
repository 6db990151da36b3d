//! Operands and prefix operators. A word is an operator only where it cannot be a name, so a component or a state
//! may be called `A`, `F` or `next`.

use base::Diagnostic;

use crate::lexer::{Kind, Token};
use crate::parser::{Level, Parsed, Parser, linear};
use crate::{Arithmetic, Comparison, Formula, Node, Paths, Temporal};

const MINUS: Kind = Kind::Compute(Arithmetic::Subtract);

const UNITS: [(&str, u128); 8] = [
    ("ps", 1),
    ("ns", 1_000),
    ("us", 1_000_000),
    ("ms", 1_000_000_000),
    ("sec", 1_000_000_000_000),
    ("s", 1_000_000_000_000),
    ("min", 60_000_000_000_000),
    ("hr", 3_600_000_000_000_000),
];

fn quantifier(token: Token<'_>) -> Option<Paths> {
    match token.text {
        "A" => Some(Paths::All),
        "E" => Some(Paths::Some),
        _ if token.is("all") => Some(Paths::All),
        _ => token.is("exists").then_some(Paths::Some),
    }
}

/// The operator, and how loosely its operand may bind: letters as in NuSMV, words as in PSL.
fn temporal(token: Token<'_>) -> Option<(Temporal, Level)> {
    Some(match token.text {
        "G" => (Temporal::Globally, Level::Comparison),
        "F" => (Temporal::Finally, Level::Comparison),
        "X" => (Temporal::Next, Level::Comparison),
        _ if token.is_any(&["global", "globally", "always"]) => (Temporal::Globally, Level::Implication),
        _ if token.is("eventually") => (Temporal::Finally, Level::Xor),
        _ if token.is("next") => (Temporal::Next, Level::Xor),
        _ => return None,
    })
}

/// The two letters of `AG` and its like.
fn ctl_pair(token: Token<'_>) -> Option<(Paths, Temporal)> {
    let (paths, op) = token.text.split_at_checked(1).filter(|_| token.text.len() == 2)?;
    Some((quantifier(Token { text: paths, ..token })?, temporal(Token { text: op, ..token })?.0))
}

fn is_linear_prefix(token: Token<'_>) -> bool {
    matches!(token.text, "Y" | "H" | "O" | "GF" | "FG")
        || token.is_any(&["never", "next_a", "next_e", "next_event", "next_event_a", "next_event_e"])
}

impl Parser<'_> {
    pub(crate) fn operand(&mut self, level: Level) -> Parsed {
        let token = self.peek(0);
        let node = match token.kind {
            Kind::Open => return self.group(),
            Kind::Linear => return Err(linear(token)),
            Kind::Number => number(self.bump())?,
            Kind::Text => Node::Text(self.bump().text.trim_matches('"').into()),
            MINUS => {
                self.bump();
                Node::Negative(Box::new(self.formula(Level::Sign)?))
            }
            _ if token.kind == Kind::Not || token.is("not") => {
                self.bump();
                Node::Not(Box::new(self.formula(level.max(Level::Comparison))?))
            }
            Kind::Word if token.is_any(&["and", "or", "xor", "mod"]) => return Err(self.expected("a condition")),
            Kind::Word if self.continues_name(1) => self.name()?,
            Kind::Word if level <= Level::Comparison && self.at_operator() => self.operator()?,
            Kind::Word if token.is_any(&["true", "false"]) => Node::Bool(self.bump().is("true")),
            Kind::Word if token.is("deadlock") => {
                self.bump();
                Node::Deadlock
            }
            Kind::Word => self.name()?,
            _ => return Err(self.expected(if level > Level::Comparison { "a value" } else { "a condition" })),
        };
        self.finish(node, token.span)
    }

    fn continues_name(&self, ahead: usize) -> bool {
        let kinds = [0, 1, 2].map(|more| self.peek(ahead + more).kind);
        matches!(
            kinds,
            [Kind::Dot, ..] | [Kind::Colon, Kind::Colon, _] | [Kind::OpenBracket, Kind::Number, Kind::CloseBracket]
        )
    }

    fn name(&mut self) -> Parsed<Node> {
        let mut name = self.bump().text.to_owned();
        loop {
            if self.eat(Kind::Dot) {
                name.push('.');
                name += self.expect(Kind::Word, "a name")?.text;
            } else if self.peek(1).kind == Kind::Colon && self.eat(Kind::Colon) {
                self.bump();
                name += "::";
                name += self.expect(Kind::Word, "a name")?.text;
            } else if self.eat(Kind::OpenBracket) {
                let wanted = "a whole number as the index";
                let index = self.expect(Kind::Number, wanted)?;
                let Node::Integer(at) = number(index)? else {
                    return Err(Diagnostic::error(format!("expected {wanted}")).at(index.span));
                };
                self.expect(Kind::CloseBracket, "`]`")?;
                name += &format!("[{at}]");
            } else {
                return Ok(Node::Name(name));
            }
        }
    }

    fn group(&mut self) -> Parsed {
        let open = self.bump();
        let step = || Diagnostic::error("a step `(sender, action, receiver)` is LTL, which is not checked yet");
        if self.peek(1).kind == Kind::Comma {
            return Err(step().at(open.span));
        }
        let outer = std::mem::replace(&mut self.until_ends, false);
        let mut inner = self.formula(Level::Implication)?;
        self.until_ends = outer;
        inner.span = open.span.to(self.expect(Kind::Close, "`)`")?.span);
        Ok(inner)
    }

    fn at_bound(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead).kind, Kind::Compare(_))
            && self.peek(ahead + 1).kind == Kind::Number
            && UNITS.iter().any(|(unit, _)| self.peek(ahead + 2).is(unit))
    }

    fn at_operator(&self) -> bool {
        let (token, next) = (self.peek(0), self.peek(1));
        let takes_operand = self.starts_operand(1) || next.kind == Kind::OpenBracket;
        ctl_pair(token).is_some()
            || token.is("all")
            || temporal(token).is_some() && self.at_bound(1)
            || takes_operand
                && (quantifier(token).is_some()
                    || temporal(token).is_some()
                    || is_linear_prefix(token)
                    || token.is_any(&["in", "out", "enabled"]))
    }

    fn operator(&mut self) -> Parsed<Node> {
        let token = self.peek(0);
        if let Some((paths, op)) = ctl_pair(token) {
            return Ok(Node::Quantified(paths, Box::new(self.temporal(op, Level::Comparison)?)));
        }
        if let Some((op, level)) = temporal(token) {
            return Ok(self.temporal(op, level)?.node);
        }
        if let Some(paths) = quantifier(token) {
            self.bump();
            return Ok(Node::Quantified(paths, Box::new(self.path()?)));
        }
        if is_linear_prefix(token) {
            return Err(linear(token));
        }
        let error = Diagnostic::error(format!("`{}` speaks of steps, which are not checked yet", token.text));
        Err(error.at(token.span).help("name a state, a variable or a port's `_count`"))
    }

    /// What follows a path quantifier.
    fn path(&mut self) -> Parsed {
        let open = self.peek(0);
        let (close, wanted) = match (open.kind, temporal(open)) {
            (Kind::Open, _) => (Kind::Close, "`U` or `)`"),
            (Kind::OpenBracket, _) => (Kind::CloseBracket, "`U` or `]`"),
            (Kind::Linear, _) => return Err(linear(open)),
            (_, Some((op, level))) => return self.temporal(op, level),
            _ => {
                let error = self.expected("`global`, `eventually`, `next` or `[p U q]`");
                return Err(error.suggest(open.text, ["global", "eventually", "next"]));
            }
        };
        self.bump();
        let outer = std::mem::replace(&mut self.until_ends, true);
        let mut path = self.formula(Level::Implication)?;
        if self.peek(0).text == "U" {
            let until = self.bump();
            if self.at_bound(0) {
                return Err(unbounded(until));
            }
            let goal = self.formula(Level::Implication)?;
            path = self.finish(Node::Until(Box::new(path), Box::new(goal)), open.span)?;
        }
        self.until_ends = outer;
        self.expect(close, wanted)?;
        Ok(path)
    }

    fn temporal(&mut self, op: Temporal, level: Level) -> Parsed {
        let word = self.bump();
        let next = self.peek(0);
        // PSL's strong `eventually!` must not be read as `eventually not`.
        if level != Level::Comparison && next.kind == Kind::Not && next.span.start == word.span.end {
            let error = Diagnostic::error(format!("`{}!` is PSL, which is not checked yet", word.text));
            return Err(error.at(word.span.to(next.span)).help("leave out the `!`, or write `not` for a negation"));
        }
        let bound = match next.kind {
            Kind::Compare(_) if op == Temporal::Next => return Err(unbounded(word)),
            Kind::Compare(_) | Kind::OpenBracket => Some(self.bound()?),
            _ => None,
        };
        let bare = self.peek(0).kind != Kind::Open;
        let operand = self.formula(level)?;
        if bare && let Some(swallowed) = repeated(op, &operand) {
            let message = format!("this lies inside the `{}` before it", word.text);
            let help = "put each of the two in parentheses, if they are separate claims";
            self.diagnostics.push(Diagnostic::warning(message).at(swallowed.span).help(help));
        }
        self.finish(Node::Temporal(op, bound, Box::new(operand)), word.span)
    }

    /// `<= 50 ms`, in picoseconds.
    fn bound(&mut self) -> Parsed<u64> {
        let example = |error: Diagnostic| error.help("a bound is written as in `AF<=50ms p`");
        self.expect(Kind::Compare(Comparison::AtMost), "`<=`").map_err(example)?;
        let amount = self.expect(Kind::Number, "a time").map_err(example)?;
        let Some((_, scale)) = UNITS.iter().find(|(unit, _)| self.peek(0).is(unit)) else {
            return Err(self.expected("a unit of time").help("the units are ps, ns, us, ms, sec, min and hr"));
        };
        let span = amount.span.to(self.bump().span);
        picoseconds(&amount.text.replace('_', ""), *scale).ok_or_else(|| {
            Diagnostic::error("a bound must be a whole number of picoseconds, and at most 5000 hr").at(span)
        })
    }
}

/// In `exists eventually a and exists eventually b`, the second claim, which falls under the first operator.
fn repeated(op: Temporal, operand: &Formula) -> Option<&Formula> {
    let (Node::And(parts) | Node::Or(parts)) = &operand.node else { return None };
    parts.last().filter(|last| match &last.node {
        Node::Quantified(_, path) => matches!(path.node, Node::Temporal(inner, ..) if inner == op),
        _ => false,
    })
}

fn unbounded(operator: Token<'_>) -> Diagnostic {
    Diagnostic::error(format!("`{}` takes no time bound", operator.text)).at(operator.span).help("AF, EF, AG and EG do")
}

/// Exact, since a float would put `0.3 sec` just short of 300 ms.
fn picoseconds(amount: &str, scale: u128) -> Option<u64> {
    let (digits, exponent) = amount.split_once(['e', 'E']).unwrap_or((amount, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let shift = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(scale)?;
    let power = 10u128.checked_pow(shift.unsigned_abs())?;
    let exact = if shift < 0 { (scaled % power == 0).then(|| scaled / power) } else { scaled.checked_mul(power) };
    exact.filter(|&time| time <= 5000 * UNITS[7].1)?.try_into().ok()
}

fn number(token: Token<'_>) -> Parsed<Node> {
    let digits = token.text.replace('_', "");
    let node = if digits.contains(['.', 'e', 'E']) {
        digits.parse().ok().filter(|value: &f64| value.is_finite()).map(Node::Real)
    } else {
        digits.parse().ok().map(Node::Integer)
    };
    node.ok_or_else(|| Diagnostic::error("this number does not fit in 64 bits").at(token.span))
}
