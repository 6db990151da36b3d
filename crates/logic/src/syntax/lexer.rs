//! Cuts a property into tokens. No word is reserved: the parser decides by what follows it.

use base::Span;

use crate::{Arithmetic, Comparison};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    Text,
    Not,
    And,
    Or,
    Implies,
    Iff,
    Compare(Comparison),
    Compute(Arithmetic),
    Open,
    Close,
    OpenBracket,
    CloseBracket,
    Dot,
    Comma,
    Colon,
    Semicolon,
    OpenBrace,
    CloseBrace,
    At,
    SuffixImplies,
    /// `[]` or `<>`.
    Modal,
    Unknown,
    End,
}

pub(super) const MINUS: Kind = Kind::Compute(Arithmetic::Subtract);
pub(super) const STAR: Kind = Kind::Compute(Arithmetic::Multiply);

/// What an opening parenthesis or brace encloses, so that the parser never has to go back.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Group {
    /// How many tokens it has, both ends included; 0 if it is never closed.
    pub tokens: u32,
    pub has_comma: bool,
    /// Whether it has a sign that only sequences have.
    pub has_sequence: bool,
    has_port: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Span,
    pub group: Group,
}

impl Token<'_> {
    /// Whether this is `word` in any letter case.
    pub fn is(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// Whether it is a word that cannot be a name.
    pub fn is_reserved(&self) -> bool {
        self.is_any(&["and", "or", "xor", "mod"])
    }

    /// Whether a repetition starts with `[` and this.
    pub fn marks_repetition(&self) -> bool {
        matches!(self.text, "*" | "+" | "=") || self.kind == Kind::Implies
    }
}

/// A sign stands before those that it starts with.
const SIGNS: &[(&[&str], Kind)] = &[
    (&["("], Kind::Open),
    (&[")"], Kind::Close),
    (&["|->", "|=>"], Kind::SuffixImplies),
    (&["[]", "<>", "□", "◇"], Kind::Modal),
    (&["<->", "↔"], Kind::Iff),
    (&["->", "→"], Kind::Implies),
    (&["=>", "<=>"], Kind::Unknown),
    (&["!=", "≠"], Kind::Compare(Comparison::Unequal)),
    (&["<=", "≤"], Kind::Compare(Comparison::AtMost)),
    (&[">=", "≥"], Kind::Compare(Comparison::AtLeast)),
    (&["==", "="], Kind::Compare(Comparison::Equal)),
    (&["<"], Kind::Compare(Comparison::Less)),
    (&[">"], Kind::Compare(Comparison::Greater)),
    (&["!", "¬"], Kind::Not),
    (&["&&", "&", "∧"], Kind::And),
    (&["||", "|", "∨"], Kind::Or),
    (&["+"], Kind::Compute(Arithmetic::Add)),
    (&["-", "−"], Kind::Compute(Arithmetic::Subtract)),
    (&["*"], Kind::Compute(Arithmetic::Multiply)),
    (&["/"], Kind::Compute(Arithmetic::Divide)),
    (&["{"], Kind::OpenBrace),
    (&["}"], Kind::CloseBrace),
    (&["@"], Kind::At),
    (&["["], Kind::OpenBracket),
    (&["]"], Kind::CloseBracket),
    (&["."], Kind::Dot),
    (&[","], Kind::Comma),
    (&[":"], Kind::Colon),
    (&[";"], Kind::Semicolon),
];

/// The tokens of `span` in `text`, the last of which is [`Kind::End`].
pub(super) fn tokens(text: &str, span: Span) -> Vec<Token<'_>> {
    let mut found: Vec<Token<'_>> = Vec::new();
    let mut rest = &text[span.range()];
    loop {
        rest = rest.trim_start();
        if rest.starts_with("--") || rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r');
            continue;
        }
        let Some(first) = rest.chars().next() else {
            let end = found.last().map_or(span.start, |last| last.span.end);
            found.push(Token {
                kind: Kind::End,
                text: "",
                span: Span { start: end, end, ..span },
                group: Group::default(),
            });
            survey_groups(&mut found);
            return found;
        };
        let (kind, length) = token(rest, first);
        let start = span.end as usize - rest.len();
        found.push(Token {
            kind,
            text: &rest[..length],
            span: Span::new(span.file, start, start + length),
            group: Group::default(),
        });
        rest = &rest[length..];
    }
}

fn survey_groups(tokens: &mut [Token<'_>]) {
    let mut open: Vec<usize> = Vec::new();
    for at in 0..tokens.len() - 1 {
        let (token, next) = (tokens[at], tokens[at + 1]);
        if let Some(&start) = open.last() {
            let is_scope = token.kind == Kind::Colon && [next.kind, tokens[at - 1].kind].contains(&Kind::Colon);
            let group = &mut tokens[start].group;
            match token.kind {
                Kind::Close | Kind::CloseBrace => {
                    group.tokens = (at + 1 - start) as u32;
                    let inner = group.has_sequence;
                    open.pop();
                    if let Some(&outer) = open.last() {
                        tokens[outer].group.has_sequence |= inner;
                    }
                }
                Kind::Comma => group.has_comma = true,
                Kind::Semicolon | Kind::OpenBrace | Kind::At => group.has_sequence = true,
                Kind::OpenBracket => group.has_sequence |= next.marks_repetition(),
                Kind::Colon => group.has_sequence |= !is_scope && !group.has_port,
                _ => group.has_port |= token.is_any(&["in", "out"]),
            }
        }
        if matches!(token.kind, Kind::Open | Kind::OpenBrace) {
            open.push(at);
        }
    }
}

fn token(rest: &str, first: char) -> (Kind, usize) {
    if first.is_alphabetic() || first == '_' {
        return (Kind::Word, rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
    }
    if first.is_ascii_digit() {
        return (Kind::Number, number_length(rest.as_bytes()));
    }
    if first == '"' {
        return match rest[1..].find(['"', '\n', '\r']) {
            Some(at) if rest[at + 1..].starts_with('"') => (Kind::Text, at + 2),
            _ => (Kind::Unknown, 1),
        };
    }
    let mut signs = SIGNS.iter().flat_map(|(signs, kind)| signs.iter().map(move |sign| (*kind, sign)));
    signs.find(|(_, sign)| rest.starts_with(**sign)).map_or((Kind::Unknown, first.len_utf8()), |(k, s)| (k, s.len()))
}

fn number_length(bytes: &[u8]) -> usize {
    let digits = |from: usize| from + bytes[from..].iter().take_while(|b| b.is_ascii_digit() || **b == b'_').count();
    let mut end = digits(0);
    if let [b'.', b'0'..=b'9', ..] = bytes[end..] {
        end = digits(end + 1);
    }
    match bytes[end..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
        _ => end,
    }
}
