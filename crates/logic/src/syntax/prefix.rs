//! Operands and prefix operators. A word is an operator only where it cannot be a name, so a component or a state
//! may be called `A`, `F` or `next`.

use base::{Diagnostic, Span};

use super::atom::number;
use super::infix::{Infix, Level};
use super::lexer::{Kind, MINUS, Token};
use super::parser::{Parsed, Parser, Place};
use crate::{Formula, Node, Operator, Paths, Temporal};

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
        "G" | "[]" | "□" => (Temporal::Globally, Level::Comparison),
        "F" | "<>" | "◇" => (Temporal::Finally, Level::Comparison),
        "X" => (Temporal::Next, Level::Comparison),
        _ if token.is_any(&["global", "globally", "always"]) => (Temporal::Globally, Level::Implication),
        _ if token.is("eventually") => (Temporal::Finally, Level::Abort),
        _ if token.is("next") => (Temporal::Next, Level::Abort),
        _ => return None,
    })
}

/// The two letters of `AG` and its like.
fn ctl_pair(token: Token<'_>) -> Option<(Paths, Temporal)> {
    let (paths, op) = token.text.split_at_checked(1).filter(|_| token.text.len() == 2)?;
    Some((quantifier(Token { text: paths, ..token })?, temporal(Token { text: op, ..token })?.0))
}

/// One or more prefix operators of LTL with no blank between them, such as `GF`.
fn is_letters(token: Token<'_>) -> bool {
    token.kind == Kind::Word && token.text.bytes().all(|letter| b"GFXYZHO".contains(&letter))
}

/// A word that starts a claim about the whole run.
fn is_claim(token: Token<'_>) -> bool {
    token.is_any(&["always", "global", "globally", "never", "eventually"])
}

impl Parser<'_> {
    pub fn operand(&mut self, level: Level) -> Parsed {
        let token = self.peek(0);
        let takes_operators = level <= Level::Comparison;
        let node = match token.kind {
            Kind::Open if token.group.has_comma => Node::Step(self.step()?),
            Kind::Open => return self.group(),
            Kind::OpenBrace => return self.sequence_operand(),
            Kind::OpenBracket if self.at_repetition(0) => return self.sequence_operand(),
            Kind::Modal => self.operator()?,
            Kind::Number => number(self.bump())?,
            Kind::Text if self.continues_name(1) => Node::Name(self.name()?),
            Kind::Text => Node::Text(self.bump().text.trim_matches('"').into()),
            MINUS => {
                self.bump();
                Node::Negative(Box::new(self.formula(Level::Sign)?))
            }
            _ if token.kind == Kind::Not || token.is("not") => {
                self.bump();
                Node::Not(Box::new(self.formula(level.max(Level::Comparison))?))
            }
            Kind::Word if token.is_reserved() => return Err(self.expected("a condition")),
            Kind::Word if takes_operators && self.at_counted() => self.counted()?,
            Kind::Word if self.continues_name(1) => Node::Name(self.name()?),
            Kind::Word if takes_operators && self.at_port(0) => self.port()?,
            Kind::Word if takes_operators && token.is("enabled") && self.peek(1).kind == Kind::Open => {
                self.bump();
                Node::Enabled(self.step()?)
            }
            Kind::Word if takes_operators && self.at_operator() => self.operator()?,
            Kind::Word if token.is_any(&["true", "false"]) => Node::Bool(self.bump().is("true")),
            Kind::Word if token.is("deadlock") => {
                self.bump();
                Node::Deadlock
            }
            Kind::Word => self.lone_name()?,
            _ => return Err(self.expected(if takes_operators { "a condition" } else { "a value" })),
        };
        self.finish(node, token.span)
    }

    pub fn group(&mut self) -> Parsed {
        let open = self.expect(Kind::Open, "`(`")?;
        let place = Place { until_ends: false, in_sequence: false, ..self.place };
        let mut inner = self.inside(place, |parser| parser.formula(Level::Implication))?;
        inner.span = open.span.to(self.expect(Kind::Close, "`)`")?.span);
        Ok(inner)
    }

    fn at_operator(&self) -> bool {
        let (token, next) = (self.peek(0), self.peek(1));
        let is_linear = (is_letters(token) || token.is("never")) && !self.ends_side(1);
        let is_prefix = quantifier(token).is_some() || temporal(token).is_some() || is_linear;
        // `next[*2]` repeats a name, but `always [*2]` has a sequence as its operand.
        let at_bracket = next.kind == Kind::OpenBracket && !(self.at_repetition(1) && self.touches(1));
        ctl_pair(token).is_some()
            || token.is("all")
            || temporal(token).is_some() && self.at_bound(1)
            || is_prefix && (at_bracket || self.starts_operand(1))
    }

    fn operator(&mut self) -> Parsed<Node> {
        let token = self.bump();
        let in_ctl = Place { in_ctl: true, ..self.place };
        if let Some((paths, op)) = ctl_pair(token) {
            let path = self.inside(in_ctl, |parser| parser.temporal(op, Level::Comparison))?;
            return Ok(Node::Quantified(paths, Box::new(path)));
        }
        if let Some((op, level)) = temporal(token) {
            return Ok(self.temporal(op, level)?.node);
        }
        if let Some(paths) = quantifier(token) {
            return Ok(Node::Quantified(paths, Box::new(self.inside(in_ctl, Self::path)?)));
        }
        if token.is("never") {
            return Ok(Node::Linear(Operator::Never, vec![self.reach(token, Level::Implication)?]));
        }
        let mut formula = self.formula(Level::Comparison)?;
        for (at, letter) in token.text.char_indices().rev() {
            let node = match letter {
                'G' => Node::Temporal(Temporal::Globally, None, Box::new(formula)),
                'F' => Node::Temporal(Temporal::Finally, None, Box::new(formula)),
                'X' => Node::Temporal(Temporal::Next, None, Box::new(formula)),
                'H' => Node::Linear(Operator::Historically, vec![formula]),
                'O' => Node::Linear(Operator::Once, vec![formula]),
                _ => Node::Linear(Operator::Yesterday { strong: letter == 'Y' }, vec![formula]),
            };
            formula = self.finish(node, Span { start: token.span.start + at as u32, ..token.span })?;
        }
        Ok(formula.node)
    }

    /// What follows a path quantifier.
    fn path(&mut self) -> Parsed {
        let open = self.peek(0);
        let (close, wanted) = match (open.kind, temporal(open)) {
            (Kind::Open, _) => (Kind::Close, "`U` or `)`"),
            (Kind::OpenBracket, _) => (Kind::CloseBracket, "`U` or `]`"),
            (Kind::Word, Some((op, level))) => {
                self.bump();
                return self.temporal(op, level);
            }
            (kind, _) => {
                let mut error = self.expected("`global`, `eventually`, `next` or `[p U q]`");
                if kind == Kind::Modal {
                    error = error.help("write `AG`, `AF`, `EG` or `EF`");
                }
                return Err(error.suggest(open.text, ["global", "eventually", "next"]));
            }
        };
        self.bump();
        let path = self.inside(Place { until_ends: true, ..self.place }, |parser| {
            let kept = parser.formula(Level::Implication)?;
            if parser.peek(0).text != "U" {
                return Ok(kept);
            }
            let until = parser.bump();
            if parser.at_bound(0) {
                return Err(unbounded(until));
            }
            let goal = parser.formula(Level::Implication)?;
            parser.finish(Node::Until(Box::new(kept), Box::new(goal)), open.span)
        })?;
        self.expect(close, wanted)?;
        Ok(path)
    }

    /// What follows the operator that was just read.
    fn temporal(&mut self, op: Temporal, level: Level) -> Parsed {
        let word = self.previous();
        let strong = if level == Level::Abort { self.strength() } else { word.text == "X" && self.strength_of_x() };
        let bound = match self.peek(0).kind {
            Kind::Compare(_) if op == Temporal::Next => return Err(unbounded(word)),
            Kind::Compare(_) | Kind::OpenBracket if !self.at_repetition(0) => Some(self.bound()?),
            _ => None,
        };
        let mut operand = self.reach(word, level)?;
        if op == Temporal::Finally && level == Level::Abort && operand.is_sequence() {
            // In PSL, `eventually!` asks for a whole match.
            let span = operand.span;
            operand = self.finish(Node::Linear(Operator::Strong, vec![operand]), span)?;
        }
        let node = if strong && op == Temporal::Next && bound.is_none() && !self.place.in_ctl {
            Node::Linear(Operator::Next { strong, every: true, first: 1, last: 1 }, vec![operand])
        } else {
            Node::Temporal(op, bound, Box::new(operand))
        };
        self.finish(node, word.span)
    }

    /// The operand of `word`. In `always (p) and never (q)` it ends at the parenthesis, as its writer plainly means.
    fn reach(&mut self, word: Token<'_>, level: Level) -> Parsed {
        let is_always = |word| matches!(temporal(word), Some((Temporal::Globally, _)));
        let open = self.peek(0);
        let after = open.group.tokens as usize;
        let (sign, joint) = (self.peek(after), Infix::of(self.peek(after)));
        if open.kind == Kind::Open && is_claim(word) && !self.place.in_ctl {
            let negated = self.peek(after + 1).kind == Kind::Not || self.peek(after + 1).is("not");
            let at = after + 1 + usize::from(negated);
            if matches!(joint, Some(Infix::And | Infix::Or)) && is_claim(self.peek(at)) && self.starts_operand(at + 1) {
                // `always` over a conjunction with another `always` means the same either way.
                if negated || joint == Some(Infix::Or) || !is_always(word) || !is_always(self.peek(at)) {
                    let message = format!("`{}` is read as ending before this `{}`", word.text, sign.text);
                    let help = "strict PSL reads on to the end: put parentheses around what it should cover";
                    self.diagnostics.push(Diagnostic::warning(message).at(sign.span).help(help));
                }
                let (next_claim, operand) = (self.peek(at).span, self.operand(level));
                self.last_claim = Some(next_claim);
                return operand;
            }
            let among_claims =
                self.last_claim == Some(word.span) || is_always(self.peek(at)) || self.peek(at).is("never");
            if among_claims && level == Level::Implication && matches!(joint, Some(Infix::Implies | Infix::Iff)) {
                let warning = Diagnostic::warning(format!("`{}` reaches past this `{}`", word.text, sign.text));
                let help = format!("write `({} ...)` in parentheses if it should end before", word.text);
                self.diagnostics.push(warning.at(sign.span).help(help));
            }
        }
        let group = (open.kind == Kind::Open && after > 0).then(|| open.span.to(self.peek(after - 1).span));
        let operand = self.formula(level)?;
        if group != Some(operand.span)
            && let Some(swallowed) = repeated(word, &operand)
        {
            let message = format!("this lies inside the `{}` before it", word.text);
            let help = "put each of the two in parentheses, if they are separate claims";
            self.diagnostics.push(Diagnostic::warning(message).at(swallowed.span).help(help));
        }
        Ok(operand)
    }
}

/// In `exists eventually a and exists eventually b`, the second claim, which falls under the first operator.
fn repeated<'f>(word: Token<'_>, operand: &'f Formula) -> Option<&'f Formula> {
    let (Node::And(parts) | Node::Or(parts)) = &operand.node else { return None };
    let op = temporal(word).map(|(op, _)| op).or(ctl_pair(word).map(|(_, op)| op));
    parts.last().filter(|last| match &last.node {
        Node::Quantified(_, path) => matches!(path.node, Node::Temporal(inner, ..) if Some(inner) == op),
        Node::Temporal(Temporal::Globally, ..) => op != Some(Temporal::Globally) || matches!(operand.node, Node::Or(_)),
        Node::Temporal(inner, ..) => Some(*inner) == op || *inner == Temporal::Finally && is_claim(word),
        Node::Linear(inner, _) => *inner == Operator::Never,
        _ => false,
    })
}

fn unbounded(operator: Token<'_>) -> Diagnostic {
    Diagnostic::error(format!("`{}` takes no time bound", operator.text)).at(operator.span).help("AF, EF, AG and EG do")
}
