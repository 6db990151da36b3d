//! Cuts text into tokens. Blanks, comments and what cannot be read stay in the gaps between them.

use base::{Diagnostic, Span};
use memchr::{memchr2, memmem};

use crate::Token;

/// Which language a text is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Reserved words are keywords, and `{** ... **}` is one token.
    Core,
    /// Every word is a [`Token::Name`]; the grammar asks for its keywords by spelling.
    Annex,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    pub kind: Token,
    pub start: u32,
    pub end: u32,
}

pub(crate) struct Lexer<'t> {
    /// The file up to the end of the span, so that offsets are those of the file.
    text: &'t str,
    span: Span,
    at: usize,
    dialect: Dialect,
    in_conflict: bool,
    /// An error made the rest of the text unreadable.
    pub gave_up: bool,
    pub diagnostics: Vec<Diagnostic>,
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str, span: Span, dialect: Dialect) -> Self {
        let text = &text[..span.end as usize];
        Self {
            text,
            span,
            at: span.start as usize,
            dialect,
            in_conflict: false,
            gave_up: false,
            diagnostics: Vec::new(),
        }
    }

    /// The next token, and [`Token::Eof`] for ever after the last.
    #[inline]
    pub fn next_token(&mut self) -> Lexeme {
        loop {
            let blanks = self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
            self.at += blanks;
            let start = self.at;
            if let Some(kind) = self.token() {
                return Lexeme { kind, start: start as u32, end: self.at as u32 };
            }
        }
    }

    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Reads one token, or skips something that is none.
    #[inline]
    fn token(&mut self) -> Option<Token> {
        let (kind, length) = match self.rest() {
            [] => (Token::Eof, 0),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return Some(self.word()),
            [b'0'..=b'9', ..] => return Some(self.number()),
            [b'"', ..] => return Some(self.string()),
            [b'-', b'-', ..] => {
                self.at = self.line_end();
                return None;
            }
            [b'/', b'/' | b'*', ..] => return self.foreign_comment(),
            [b'{', b'*', b'*', ..] if self.dialect == Dialect::Core => return Some(self.annex_text()),
            [b'<' | b'=' | b'>' | b'|', ..] if self.skip_conflict() => return None,
            [b';', ..] => (Token::Semicolon, 1),
            [b':', b':', ..] => (Token::ColonColon, 2),
            [b':', b'=', ..] => (Token::Assign, 2),
            [b':', ..] => (Token::Colon, 1),
            [b',', ..] => (Token::Comma, 1),
            [b'.', b'.', ..] => (Token::DotDot, 2),
            [b'.', ..] => (Token::Dot, 1),
            [b'(', ..] => (Token::LeftParen, 1),
            [b')', ..] => (Token::RightParen, 1),
            [b'[', ..] => (Token::LeftBracket, 1),
            [b']', ..] => (Token::RightBracket, 1),
            [b'{', ..] => (Token::LeftBrace, 1),
            [b'}', ..] => (Token::RightBrace, 1),
            [b'-', b'>', b'>', ..] => (Token::DelayedArrow, 3),
            [b'-', b'>', ..] => (Token::Arrow, 2),
            [b'-', ..] => (Token::Minus, 1),
            [b'+', b'=', b'>', ..] => (Token::Append, 3),
            [b'+', ..] => (Token::Plus, 1),
            [b'=', b'>', ..] => (Token::Associate, 2),
            [b'=', ..] => (Token::Equal, 1),
            [b'<', b'-', b'>', ..] => (Token::BothWays, 3),
            [b'<', b'=', ..] => (Token::LessEqual, 2),
            [b'<', ..] => (Token::Less, 1),
            [b'>', b'=', ..] => (Token::GreaterEqual, 2),
            [b'>', b'>', ..] => (Token::GreaterGreater, 2),
            [b'>', ..] => (Token::Greater, 1),
            [b'!', b'=', ..] => (Token::NotEqual, 2),
            [b'!', b'<', ..] => (Token::BangLess, 2),
            [b'!', b'>', ..] => (Token::BangGreater, 2),
            [b'!', ..] => (Token::Bang, 1),
            [b'*', b'*', ..] => (Token::StarStar, 2),
            [b'*', ..] => (Token::Star, 1),
            [b'/', ..] => (Token::Slash, 1),
            [b'?', ..] => (Token::Question, 1),
            [b'\'', ..] => (Token::Tick, 1),
            [b'&', ..] => (Token::Ampersand, 1),
            [b'|', ..] => (Token::Bar, 1),
            [b'#', ..] => (Token::Hash, 1),
            [b'@', ..] => (Token::At, 1),
            _ => return self.unusual(),
        };
        self.at += length;
        Some(kind)
    }

    fn line_end(&self) -> usize {
        memchr2(b'\n', b'\r', self.rest()).map_or(self.text.len(), |length| self.at + length)
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.text[self.at..].trim_start_matches(wanted).len();
    }

    fn report(&mut self, start: usize, end: usize, message: impl Into<String>, help: &str) {
        self.diagnostics.push(Diagnostic::error(message).at(Span::new(self.span.file, start, end)).help(help));
    }

    #[cold]
    fn foreign_comment(&mut self) -> Option<Token> {
        self.report(self.at, self.at + 2, "this is not how AADL writes a comment", "start each of its lines with `--`");
        self.at = match self.rest() {
            [_, b'*', rest @ ..] => memmem::find(rest, b"*/").map_or(self.text.len(), |length| self.at + length + 4),
            _ => self.line_end(),
        };
        None
    }

    fn give_up(&mut self, start: usize, message: &str, help: &str) {
        self.report(start, self.at, message, help);
        (self.at, self.gave_up) = (self.text.len(), true);
    }

    #[inline]
    fn word(&mut self) -> Token {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| IN_WORD[byte as usize]).count();
        if self.rest().first().is_some_and(|byte| !byte.is_ascii()) {
            self.skip_while(|c| c.is_alphanumeric() || c == '_' || c == char::REPLACEMENT_CHARACTER);
            if self.text[start..self.at].contains(char::REPLACEMENT_CHARACTER) {
                let message = "this name holds bytes that are not valid UTF-8";
                self.report(start, self.at, message, "the file is in another encoding: save it as UTF-8");
            }
        }
        match self.dialect {
            Dialect::Core => Token::of_word(&self.text.as_bytes()[start..self.at]),
            Dialect::Annex => Token::Name,
        }
    }

    fn number(&mut self) -> Token {
        let digit = |c: char| c.is_ascii_digit() || c == '_';
        let mut kind = Token::Integer;
        self.skip_while(digit);
        match self.rest() {
            [b'.', b'0'..=b'9', ..] => {
                kind = Token::Real;
                self.at += 1;
                self.skip_while(digit);
            }
            [b'#', based @ ..] => {
                let digits = based.iter().take_while(|byte| byte.is_ascii_hexdigit() || **byte == b'_').count();
                if digits > 0 && based.get(digits) == Some(&b'#') {
                    self.at += digits + 2;
                }
            }
            _ => {}
        }
        match self.rest() {
            [b'e' | b'E', b'0'..=b'9', ..] => self.at += 1,
            [b'e' | b'E', b'+', b'0'..=b'9', ..] => self.at += 2,
            [b'e' | b'E', b'-', b'0'..=b'9', ..] => (self.at, kind) = (self.at + 2, Token::Real),
            _ => return kind,
        }
        self.skip_while(digit);
        kind
    }

    /// A quote is escaped by doubling it, as in the standard, or by a backslash, as in OSATE.
    fn string(&mut self) -> Token {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut at = start + 1;
        while let Some(found) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
            at += found + 1;
            if bytes[at - 1] == b'\\' || bytes.get(at) == Some(&b'"') {
                at += 1;
                continue;
            }
            // A quote on a later line with a word right after it opens the next string.
            let before_word = bytes.get(at).is_some_and(|&byte| IN_WORD[byte as usize]);
            if before_word && memchr2(b'\n', b'\r', &bytes[start..at]).is_some() {
                break;
            }
            self.at = at;
            return Token::String;
        }
        let line = self.text[start..self.line_end()].trim_end().trim_end_matches([';', ')']);
        self.at = start + line.len();
        self.report(start, self.at, "this string has no closing quote", "end it with `\"`");
        Token::String
    }

    fn annex_text(&mut self) -> Token {
        let start = self.at;
        self.at += 3;
        let length = memmem::find(self.rest(), b"**}");
        let body = &self.rest()[..length.unwrap_or(self.rest().len())];
        if let Some(marker) = memmem::find_iter(body, b"<<<<<<<").find(|&at| self.starts_line(self.at + at)) {
            self.report_conflict(self.at + marker);
        }
        // Otherwise the `**}` of a later annex would hide all that lies between the two.
        let opens_another = |at: usize| {
            let line = body[at.saturating_sub(80)..at].rsplit(|byte| matches!(byte, b'\n' | b'\r')).next();
            let words = line.unwrap_or_default().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            words.take(1).all(|first| first.eq_ignore_ascii_case(b"annex"))
        };
        match length.filter(|_| !memmem::find_iter(body, b"{**").any(opens_another)) {
            Some(length) => self.at += length + 3,
            None => self.give_up(start, "this annex is never closed", "end it with `**};`"),
        }
        Token::AnnexText
    }

    fn starts_line(&self, at: usize) -> bool {
        at == 0 || matches!(self.text.as_bytes()[at - 1], b'\n' | b'\r')
    }

    fn report_conflict(&mut self, at: usize) {
        self.in_conflict = true;
        let help = "finish the merge: keep one side, and delete the `<<<<<<<`, `=======` and `>>>>>>>` lines";
        self.report(at, at + 7, "the file holds git conflict markers", help);
    }

    /// Skips a git conflict marker. Only the first side is read, so that a conflict is one error.
    fn skip_conflict(&mut self) -> bool {
        let rest = self.rest();
        if rest.len() < 7 || rest[1..7] != rest[..6] || !self.starts_line(self.at) {
            return false;
        }
        if !self.in_conflict || rest[0] == b'<' {
            self.report_conflict(self.at);
        }
        if rest[0] != b'<' {
            self.at += memmem::find(rest, b">>>>>>>").unwrap_or(rest.len());
            self.in_conflict = false;
        }
        self.at = self.line_end();
        true
    }

    /// Anything but ASCII that the language uses.
    #[cold]
    fn unusual(&mut self) -> Option<Token> {
        let start = self.at;
        let first = self.text[start..].chars().next()?;
        if first.is_alphabetic() || first == char::REPLACEMENT_CHARACTER {
            return Some(self.word());
        }
        self.at += first.len_utf8();
        match first {
            // Invisible marks that editors and pasting leave behind.
            '\u{FEFF}' | '\u{200B}' | '\u{1A}' => {}
            _ if first.is_whitespace() => {}
            '\0' => {
                let help = "if it is UTF-16 without a byte-order mark, save it as UTF-8";
                self.give_up(start, "the file holds NUL bytes, so it is not AADL text", help);
            }
            '\u{1B}' => self.give_up(start, "the file holds terminal colour codes", "save it again as plain text"),
            '“' | '”' => {
                self.skip_while(|c| !matches!(c, '“' | '”' | '"' | '\n' | '\r' | ';'));
                self.skip_while(|c| matches!(c, '“' | '”' | '"'));
                self.report(start, self.at, "this string has typographic quotes", "write `\"`");
                return Some(Token::String);
            }
            _ => {
                self.skip_while(|c| c == first);
                let message = format!("AADL has no character `{}` (U+{:04X})", first.escape_debug(), first as u32);
                self.report(start, self.at, message, "delete it, or put it in a `--` comment");
            }
        }
        None
    }
}
