//! The parser's place in the tokens, its limits and its errors.

use base::limits::MAX_NESTING;
use base::{Diagnostic, Span};

use super::infix::Infix;
use super::lexer::{Kind, Token, tokens};
use super::psl::check_operands;
use crate::{Formula, Node};

pub(super) type Parsed<T = Formula> = Result<T, Diagnostic>;

/// What the formula at hand stands in.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// Directly inside `A[...]`, where `U` parts the two sides however loosely they bind.
    pub until_ends: bool,
    /// Directly inside braces, where a Boolean ends before an operator of sequences.
    pub in_sequence: bool,
    /// Anywhere inside braces, where `:` can be fusion.
    pub in_braces: bool,
    /// Anywhere after a path quantifier.
    pub in_ctl: bool,
}

pub(super) struct Parser<'t> {
    tokens: Vec<Token<'t>>,
    at: usize,
    depth: usize,
    pub place: Place,
    /// Whether the formula is a claim about a model, whose names get checked.
    pub is_property: bool,
    /// The word that starts the latest claim that stands beside another.
    pub last_claim: Option<Span>,
    pub diagnostics: &'t mut Vec<Diagnostic>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, span: Span, diagnostics: &'t mut Vec<Diagnostic>) -> Self {
        Self {
            tokens: tokens(text, span),
            at: 0,
            depth: 0,
            place: Place::default(),
            is_property: true,
            last_claim: None,
            diagnostics,
        }
    }

    pub fn peek(&self, ahead: usize) -> Token<'t> {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub fn previous(&self) -> Token<'t> {
        self.tokens[self.at.saturating_sub(1)]
    }

    /// Whether no blank stands before the token `ahead`.
    pub fn touches(&self, ahead: usize) -> bool {
        let before = if ahead == 0 { self.previous() } else { self.peek(ahead - 1) };
        before.span.end == self.peek(ahead).span.start
    }

    pub fn bump(&mut self) -> Token<'t> {
        let token = self.peek(0);
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub fn skip(&mut self, count: usize) {
        self.at = (self.at + count).min(self.tokens.len() - 1);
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
        const PREFIXES: &str = "AG AF AX EG EF EX all exists global eventually not always never next next_event G F X";
        const INFIXES: [&str; 5] = ["until", "before", "abort", "async_abort", "sync_abort"];
        let (before, token) = (self.previous(), self.peek(0));
        let found = if token.kind == Kind::End { "the end".into() } else { format!("`{}`", token.text) };
        let error = Diagnostic::error(format!("expected {wanted}, found {found}")).at(token.span);
        match token.text {
            "\u{FFFD}" => Diagnostic::error("these bytes are not UTF-8").at(token.span).help("save the file as UTF-8"),
            "=>" | "implies" => error.help("implication is written `->`"),
            "<=>" | "iff" => error.help("equivalence is written `<->`"),
            "<>" => error.help("inequality is written `!=`"),
            "[]" if self.peek(1).text.ends_with('>') => error.help("suffix implication is written `|->` or `|=>`"),
            "~" => error.help("negation is written `!`"),
            "^" => error.help("write `xor`"),
            "V" => error.help("release is written `R`"),
            "'" if self.peek(1).is("count") => error.help(format!("write `{}_count`", before.text)),
            "\"" | "'" | "“" | "”" | "‘" | "’" => {
                error.help("a string stands between two plain `\"` on one line")
            }
            "#" | "/" => error.help("a comment starts with `--`"),
            "\u{1B}" => error.help("this starts a terminal's colour code: save the text plain"),
            "u" => error.help("did you mean `U`?"),
            "within" => error.help("`within` joins two sequences inside braces, as in `{{a; b} within {c[*]}}`"),
            "union" => error.help("PSL's `union` of values is not supported; between sequences, write `|`"),
            _ if before.is("forall") => error.help("PSL's `forall` is not supported: write out each case"),
            "(" if before.is_any(&["prev", "rose", "fell", "stable", "ended"]) => {
                error.help("PSL's built-in functions are not supported; `Y p` is p one cycle ago")
            }
            _ if token.kind == Kind::Word
                && let Some(meant) = base::nearest(token.text, INFIXES).filter(|meant| !token.is(meant)) =>
            {
                error.help(format!("did you mean `{meant}`?"))
            }
            _ if before.kind == Kind::Word
                && self.starts_operand(0)
                && let Some(meant) = base::nearest(before.text, PREFIXES.split(' '))
                && meant != before.text
                && (meant.len() > 1 && before.text.len() > 1 || before.is(meant)) =>
            {
                error.help(format!("did you mean `{meant}` for `{}`?", before.text))
            }
            _ => error,
        }
    }

    /// Whether the token `ahead` starts an operand. Words such as `U` can be names or infix operators, and these take
    /// turns, so what follows a row of them decides.
    pub fn starts_operand(&self, ahead: usize) -> bool {
        let opens = |at| match self.peek(at) {
            token if token.kind == Kind::Word => !token.is_reserved(),
            Token { kind, .. } => {
                matches!(kind, Kind::Number | Kind::Text | Kind::Not | Kind::Open | Kind::OpenBrace | Kind::Modal)
            }
        };
        let is_either = |&at: &usize| opens(at) && Infix::of(self.peek(at)).is_some() && !self.continues_name(at + 1);
        let row = (ahead..ahead + 4).take_while(is_either).count();
        opens(ahead + row) == (row % 2 == 0)
    }

    /// Whether the token `ahead` can be the `U` of `A[p U q]`, so that a word of LTL before it is a name.
    pub fn ends_side(&self, ahead: usize) -> bool {
        self.place.until_ends && self.peek(ahead).text == "U"
    }

    /// Makes a node that reaches from `start` to the last token read.
    pub fn finish(&self, node: Node, start: Span) -> Parsed {
        if let Node::Linear(op, operands) = &node {
            check_operands(*op, operands)?;
        }
        let formula = Formula::new(node, start.to(self.previous().span));
        if formula.height > MAX_NESTING { Err(too_deep(self.previous().span)) } else { Ok(formula) }
    }

    /// Runs `parse` one level further down.
    pub fn deeper(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth >= MAX_NESTING {
            return Err(too_deep(self.peek(0).span));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Runs `parse` in another place.
    pub fn inside(&mut self, place: Place, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let outer = std::mem::replace(&mut self.place, place);
        let parsed = parse(self);
        self.place = outer;
        parsed
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(format!("the formula is nested deeper than the limit of {MAX_NESTING}")).at(span)
}
