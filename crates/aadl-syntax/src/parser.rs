//! What every grammar here is written with: look-ahead, tree building, errors and the nesting limit.

use std::sync::Arc;

use base::limits::MAX_NESTING;
use base::{Diagnostic, Span};

use crate::lexer::{Lexeme, Lexer};
use crate::tree::{NO_NODE, NodeData};
use crate::{Dialect, Token, Tree};

/// Where a node starts. Finish a mark again to wrap what it already holds, or never to make no node.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    token: u32,
    orphans: u32,
}

pub struct Parser<K> {
    tree: Tree<K>,
    at: usize,
    /// Finished nodes that have no parent yet.
    orphans: Vec<u32>,
    diagnostics: Vec<Diagnostic>,
    /// Errors before this token follow from an earlier one, and are dropped.
    quiet_before: usize,
    /// So are those from this token on, where the lexer gave up.
    quiet_from: usize,
    depth: usize,
}

impl<K: Copy + PartialEq> Parser<K> {
    /// Starts on `span` of `text`, which is the whole file.
    pub fn new(text: &Arc<str>, span: Span, dialect: Dialect) -> Self {
        let mut lexer = Lexer::new(text, span, dialect);
        let mut tokens = Vec::with_capacity((span.range().len() / 8).min(1 << 20));
        loop {
            let token = lexer.next_token();
            tokens.push(token);
            if token.kind == Token::Eof {
                break;
            }
        }
        let nodes = Vec::with_capacity(tokens.len() * 2 / 3);
        let quiet_from = if lexer.gave_up { tokens.len().saturating_sub(2) } else { usize::MAX };
        let tree = Tree { text: text.clone(), span, tokens, nodes };
        Self { tree, at: 0, orphans: Vec::new(), diagnostics: lexer.diagnostics, quiet_before: 0, quiet_from, depth: 0 }
    }

    /// Puts everything, unread tokens too, under a root. The diagnostics are in the order of the text.
    pub fn into_tree(mut self, root: K) -> (Tree<K>, Vec<Diagnostic>) {
        self.at = self.tree.tokens.len() - 1;
        self.finish(Mark { token: 0, orphans: 0 }, root);
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        (self.tree, self.diagnostics)
    }

    fn lexeme(&self, ahead: usize) -> Lexeme {
        self.tree.tokens[(self.at + ahead).min(self.tree.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token {
        self.tree.tokens[self.at].kind
    }

    pub fn nth(&self, ahead: usize) -> Token {
        self.lexeme(ahead).kind
    }

    pub fn nth_text(&self, ahead: usize) -> &str {
        let Lexeme { start, end, .. } = self.lexeme(ahead);
        &self.tree.text[start as usize..end as usize]
    }

    /// The place of the next token.
    pub fn span(&self) -> Span {
        let Lexeme { start, end, .. } = self.lexeme(0);
        Span { start, end, ..self.tree.span }
    }

    /// How many tokens have been read: a loop can tell from it that it made no progress.
    pub fn position(&self) -> usize {
        self.at
    }

    pub fn at(&self, kind: Token) -> bool {
        self.peek() == kind
    }

    /// Whether the next token is this word, in any letter case.
    pub fn at_word(&self, word: &str) -> bool {
        self.nth_is_word(0, word)
    }

    pub fn nth_is_word(&self, ahead: usize, word: &str) -> bool {
        self.nth_text(ahead).eq_ignore_ascii_case(word)
    }

    /// Whether the next token is the first on its line.
    pub fn at_line_start(&self) -> bool {
        self.tree.text[self.previous().end as usize..self.lexeme(0).start as usize].contains(['\n', '\r'])
    }

    /// How many `{` and `[` have been read since `position` and not yet closed.
    pub fn open_brackets(&self, position: usize) -> usize {
        self.tree.tokens[position..self.at].iter().fold(0, |open, token| match token.kind {
            Token::LeftBrace | Token::LeftBracket => open + 1,
            Token::RightBrace | Token::RightBracket => open.saturating_sub(1),
            _ => open,
        })
    }

    fn previous(&self) -> Span {
        let first = Span { end: self.tree.span.start, ..self.tree.span };
        let token = self.at.checked_sub(1).map(|at| self.tree.tokens[at]);
        token.map_or(first, |Lexeme { start, end, .. }| Span { start, end, ..first })
    }

    /// Takes the next token, unless the text has ended.
    pub fn bump(&mut self) {
        self.at += usize::from(!self.at(Token::Eof));
    }

    pub fn eat(&mut self, kind: Token) -> bool {
        let found = self.at(kind);
        if found {
            self.bump();
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.bump();
        }
        found
    }

    /// Takes a token, or reports that it is missing and takes nothing.
    pub fn expect(&mut self, kind: Token) -> bool {
        let found = self.eat(kind);
        if !found {
            self.missing(kind);
        }
        found
    }

    #[cold]
    fn missing(&mut self, kind: Token) {
        let mut error = self.unexpected(kind.describe());
        if kind == Token::Semicolon && (self.at_line_start() || self.at(Token::Eof)) {
            error = error.at(self.previous()).help("add `;` after this");
        } else if kind.is_keyword() {
            error = error.suggest(self.nth_text(0), [kind.describe().trim_matches('`')]);
        }
        self.report(error);
    }

    pub fn expect_word(&mut self, word: &str) -> bool {
        let found = self.eat_word(word);
        if !found {
            self.expected_one_of(&format!("`{word}`"), &[word]);
        }
        found
    }

    /// Reports "expected WHAT, found ..." at the next token.
    pub fn expected(&mut self, what: &str) {
        self.expected_one_of(what, &[]);
    }

    /// As [`Self::expected`], and suggests the nearest of `words`.
    #[cold]
    pub fn expected_one_of(&mut self, what: &str, words: &[&str]) {
        if self.at >= self.quiet_before {
            let others = words.iter().filter(|word| !self.at_word(word));
            self.report(self.unexpected(what).suggest(self.nth_text(0), others));
        }
    }

    fn unexpected(&self, what: &str) -> Diagnostic {
        let (found, place) = match self.peek() {
            Token::Eof => (Token::Eof.describe().to_owned(), self.previous()),
            kind @ (Token::String | Token::AnnexText) => (kind.describe().to_owned(), self.span()),
            _ => (format!("`{:.60}`", self.nth_text(0)), self.span()),
        };
        Diagnostic::error(format!("expected {what}, found {found}")).at(place).help(format!("expected {what}"))
    }

    /// Keeps a diagnostic, but no second error before another token has been read.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        if diagnostic.is_error() {
            if !(self.quiet_before..self.quiet_from).contains(&self.at) {
                return;
            }
            self.quiet_before = self.at + 1;
        }
        self.diagnostics.push(diagnostic);
    }

    /// Skips tokens until `stop` holds or the text ends, and puts any that it skipped in a node.
    pub fn skip_until(&mut self, kind: K, stop: impl Fn(&Self) -> bool) {
        let mark = self.start();
        while !self.at(Token::Eof) && !stop(self) {
            self.bump();
        }
        if self.at > mark.token as usize {
            self.finish(mark, kind);
        }
    }

    pub fn start(&self) -> Mark {
        Mark { token: self.at as u32, orphans: self.orphans.len() as u32 }
    }

    /// Makes a node of all that was read since `mark`.
    pub fn finish(&mut self, mark: Mark, kind: K) {
        let nodes = &mut self.tree.nodes;
        let mut first_child = NO_NODE;
        for child in self.orphans.drain(mark.orphans as usize..).rev() {
            nodes[child as usize].next_sibling = std::mem::replace(&mut first_child, child);
        }
        self.orphans.push(nodes.len() as u32);
        let (first_token, end_token) = (mark.token, self.at as u32);
        nodes.push(NodeData { kind, first_token, end_token, first_child, next_sibling: NO_NODE });
    }

    /// Makes a node of all that `read` reads.
    pub fn node<T>(&mut self, kind: K, read: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.start();
        let result = read(self);
        self.finish(mark, kind);
        result
    }

    /// Runs `read` one level deeper. Past the limit it reports that instead, and the text ends in silence.
    pub fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_NESTING {
            if self.quiet_before != usize::MAX {
                let message = "this is nested deeper than the limit of 10,000 levels";
                self.diagnostics.push(Diagnostic::error(message).at(self.span()));
            }
            self.at = self.tree.tokens.len() - 1;
            self.quiet_before = usize::MAX;
            return;
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }
}
