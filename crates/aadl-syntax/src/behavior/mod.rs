//! The Behavior Annex: the standard one, and the draft that the ABV verifier reads.
//!
//! One grammar serves both. The draft differs in its punctuation and in how tightly `and` and `not` bind.

mod action;
mod declaration;
mod expression;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use base::{Diagnostic, Span};

use crate::{Dialect, Parser, Token, Tree};

/// The kinds of node. Each comment lists the children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `Variables`, `Initializations`, `States` and `Transition` nodes.
    Annex,
    /// Tokens that were skipped after an error.
    Error,
    /// Each `Declarator`, a `Classifier`, perhaps an `Initializer`, then each `Association`.
    Variables,
    /// A name, and an `Index` for each dimension.
    Declarator,
    /// A `Reference`.
    Classifier,
    /// An expression.
    Initializer,
    /// A `Reference` to the property, and a `Value`.
    Association,
    /// The tokens of a property value.
    Value,
    /// A `Sequence`.
    Initializations,
    /// Each `Name`. The words `initial`, `complete` and `final` are its own tokens.
    States,
    Name,
    /// A `Name` for each source and a `Target`; perhaps a `Label`, a `Priority`, a condition and a `Block`.
    Transition,
    Label,
    Priority,
    Target,

    /// `on dispatch`: each `Triggers`, or `Stop`, or `Timeout`; then perhaps `Frozen`.
    Dispatch,
    /// `on` without `dispatch`: each `Triggers`.
    External,
    /// `on internal`: each `Triggers`.
    Internal,
    /// A `Reference` to each port that must have an event.
    Triggers,
    Stop,
    /// A `Reference` to each port that restarts it, and perhaps a `Time`. Alone, it catches a block's time-out.
    Timeout,
    /// Each `Reference`.
    Frozen,
    Otherwise,
    /// An expression.
    Guard,

    /// A `Sequence` or a `Set`, and perhaps the `Time` after `timeout`.
    Block,
    /// Actions joined by `;`.
    Sequence,
    /// Actions joined by `&`.
    Set,
    /// A `Reference`, and an expression or `Any`.
    Assign,
    Any,
    /// `!`, which also calls: a `Reference`, and each argument.
    Send,
    /// `?`: a `Reference` to the port, and perhaps one to the target.
    Receive,
    /// `>>`: a `Reference`.
    Freeze,
    /// `!<`: a `Reference`, or none for `*`.
    Lock,
    /// `!>`: as `Lock`.
    Unlock,
    /// One `Time` or two, and a `Reference` to each processor.
    Computation,
    /// An expression, and perhaps a `Name` for the unit.
    Time,
    /// Each condition followed by its actions, then perhaps the actions after `else`.
    If,
    /// `for` or `forall`: a `Name`, perhaps a `Classifier`, one expression or two, and the actions.
    For,
    /// The condition and the actions.
    While,
    /// The actions and the condition.
    DoUntil,

    /// Operands, which group from the left. The operators between them are its own tokens.
    Chain,
    /// An operand. The operator is its own token.
    Unary,
    Parenthesized,
    /// The `then` of `and then`, or the `else` of `or else`.
    ShortCircuit,
    Literal,
    /// Each `Part` between dots.
    Reference,
    /// Names joined by `::`, and each `Index`.
    Part,
    /// An expression.
    Index,
    /// `p?`: a `Reference`.
    Dequeue,
    /// `p'count`: a `Reference` and a `Name`.
    Attribute,
    /// `owner#property`: perhaps a `Reference` to the owner, and one to the property.
    Property,
}

#[derive(Clone, Debug)]
pub struct Annex {
    pub tree: Tree<Kind>,
    pub is_draft: bool,
}

/// Reads the annex `name`, whose text between the brackets is `body`. One in another language gives nothing.
pub fn parse(text: &Arc<str>, name: &str, body: Span, in_package: bool) -> Option<(Annex, Vec<Diagnostic>)> {
    let is_named = name.eq_ignore_ascii_case("behavior_specification");
    // BLESS grew out of the Behavior Annex, and may start with the same word.
    if !is_named && (name.eq_ignore_ascii_case("bless") || !starts_like_a_draft(&text[body.range()], in_package)) {
        return None;
    }
    let mut p = Parser::new(text, body, Dialect::Annex);
    let mut ahead = (0..).take_while(|&at| p.nth(at) != Token::Eof);
    let dispatches = ahead.any(|at| p.nth_is_word(at, "on") && p.nth_is_word(at + 1, "dispatch"));
    let surely_draft = p.at_word("state") || p.at_word("initializations");
    let is_draft = !dispatches && (surely_draft || (p.at_word("states") && !(in_package && is_named)));
    Grammar { p: &mut p, is_draft }.annex();
    let (tree, diagnostics) = p.into_tree(Kind::Annex);
    Some((Annex { tree, is_draft }, diagnostics))
}

/// The errors and warnings in the syntax of all the Behavior Annexes of a file.
pub fn diagnostics(file: &Tree<crate::Kind>) -> Vec<Diagnostic> {
    use crate::Kind::{Annex, Classifier, Name, Package, Visibility};
    let sections =
        file.root().children_of(Package).flat_map(|package| package.children_of(Visibility).chain([package]));
    let mut found = Vec::new();
    for (section, in_package) in sections.map(|section| (section, true)).chain([(file.root(), false)]) {
        for annex in section.children_of(Classifier).flat_map(|classifier| classifier.children_of(Annex)) {
            let (Some(name), Some(text)) = (annex.child(Name), annex.token(Token::AnnexText)) else { continue };
            let Some(inside) = text.text[3..].strip_suffix("**}") else { continue };
            let body = Span { start: text.span.start + 3, end: text.span.start + 3 + inside.len() as u32, ..text.span };
            found.extend(parse(file.source(), name.text(), body, in_package).into_iter().flat_map(|(_, found)| found));
        }
    }
    found
}

/// Looks at the first words alone, since other annexes are many and long.
fn starts_like_a_draft(body: &str, in_package: bool) -> bool {
    let code = body.split(['\n', '\r']).map(|line| line.split_once("--").map_or(line, |(code, _)| code));
    let mut words = code.flat_map(str::split_whitespace).map(str::to_ascii_lowercase);
    match words.next().as_deref() {
        // GUMBO starts so too, but a slip in the second word must not make a draft pass for another language.
        Some("state") => !in_package || words.next().is_some_and(|word| base::nearest(&word, ["variables"]).is_some()),
        first => matches!(first, Some("states" | "initializations")),
    }
}

struct Grammar<'p> {
    p: &'p mut Parser<Kind>,
    is_draft: bool,
}

impl Grammar<'_> {
    fn node<T>(&mut self, kind: Kind, read: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.p.start();
        let result = read(self);
        self.p.finish(mark, kind);
        result
    }

    fn nested(&mut self, read: impl FnOnce(&mut Grammar<'_>)) {
        let is_draft = self.is_draft;
        self.p.nested(|p| read(&mut Grammar { p, is_draft }));
    }

    /// Makes a node of the next token.
    fn token(&mut self, kind: Kind) {
        self.node(kind, |g| g.p.bump());
    }

    fn name(&mut self, kind: Kind) -> bool {
        let found = self.p.at(Token::Name);
        if found {
            self.token(kind);
        } else {
            self.p.expected("a name");
        }
        found
    }

    fn at_any_word(&self, words: &[&str]) -> bool {
        self.p.at(Token::Name) && words.iter().any(|word| self.p.at_word(word))
    }

    fn comma_separated(&mut self, mut read: impl FnMut(&mut Self)) {
        read(self);
        while self.p.eat(Token::Comma) {
            read(self);
        }
    }
}
