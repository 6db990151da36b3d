//! Cuts DVE into tokens.

use base::{Diagnostic, FileId, Span};

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    /// Empty at the end of the file.
    pub text: &'t str,
    pub span: Span,
}

pub const KEYWORDS: [&str; 24] = [
    "accept", "and", "assert", "async", "byte", "channel", "commit", "const", "effect", "false", "guard", "imply",
    "init", "int", "not", "or", "process", "property", "state", "sync", "system", "trans", "true", "use",
];

const PAIRS: [&str; 9] = ["->", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"];

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !KEYWORDS.contains(&self.text)
    }
}

/// Why the text from here on is not DVE at all, and the remedy.
fn damage(rest: &str) -> Option<(&'static str, &'static str)> {
    Some(match rest.as_bytes() {
        [0x1B, ..] => ("the file holds terminal colour codes", "save it again as plain text"),
        [0, ..] => ("the file holds NUL bytes", "if it is UTF-16 without a byte-order mark, save it as UTF-8"),
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| rest.starts_with(marker)) => {
            ("the file holds git conflict markers", "keep one side, and delete the marker lines")
        }
        _ => return None,
    })
}

/// A damaged file has no tokens, since each error after the first would only hide its cause.
pub fn tokens<'t>(file: FileId, text: &'t str, errors: &mut Vec<Diagnostic>) -> Option<Vec<Token<'t>>> {
    let (mut found, mut rest) = (Vec::<Token<'_>>::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        if let Some((cause, remedy)) = damage(rest) {
            errors.push(Diagnostic::error(cause).at(Span::new(file, start, start + 1)).help(remedy));
            return None;
        }
        let while_is = |test: fn(char) -> bool| rest.find(|c| !test(c)).unwrap_or(rest.len());
        let (length, is_comment) = match first {
            '/' if rest.starts_with("//") => (while_is(|c| c != '\n' && c != '\r'), true),
            '/' if rest.starts_with("/*") => {
                let end = rest[2..].find("*/").map(|at| at + 4);
                let unclosed = || Diagnostic::error("this comment never ends").at(Span::new(file, start, start + 2));
                errors.extend(end.is_none().then(|| unclosed().help("close it with `*/`")));
                (end.unwrap_or(rest.len()), true)
            }
            // Invisible marks that editors and pasting leave behind.
            '\u{FEFF}' | '\u{200B}' | '\u{1A}' => (first.len_utf8(), true),
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => {
                (while_is(|c| c.is_ascii_alphanumeric() || "_$#".contains(c)), false)
            }
            _ => (if PAIRS.iter().any(|pair| rest.starts_with(pair)) { 2 } else { first.len_utf8() }, false),
        };
        found.extend(
            (!is_comment).then(|| Token { text: &rest[..length], span: Span::new(file, start, start + length) }),
        );
        rest = rest[length..].trim_start();
    }
    let end = found.last().map_or(0, |last| last.span.end as usize);
    found.push(Token { text: "", span: Span::new(file, end, end) });
    Some(found)
}
