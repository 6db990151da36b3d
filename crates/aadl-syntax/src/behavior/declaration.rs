//! The sections of an annex: variables, states, and transitions with their conditions.

use base::Diagnostic;

use super::{Grammar, Kind};
use crate::{Parser, Token};

const SECTIONS: [&str; 4] = ["variables", "initializations", "states", "transitions"];
const STATE_WORDS: [&str; 4] = ["state", "initial", "complete", "final"];

/// The words that head a section are free to be names elsewhere.
pub(super) fn at_section(p: &Parser<Kind>) -> bool {
    let heads = SECTIONS.iter().any(|word| p.at_word(word)) && matches!(p.nth(1), Token::Name | Token::Eof);
    heads || p.at(Token::Eof) || (p.at_word("state") && p.nth_is_word(1, "variables"))
}

impl Grammar<'_> {
    pub(super) fn annex(&mut self) {
        while !self.p.at(Token::Eof) {
            if !at_section(self.p) {
                self.p.expected_one_of("`variables`, `states` or `transitions`", &SECTIONS);
                self.p.skip_until(Kind::Error, at_section);
            } else if self.p.eat_word("initializations") {
                self.node(Kind::Initializations, Self::actions);
            } else if self.p.eat_word("states") {
                self.items(Kind::States, Self::states);
            } else if self.p.eat_word("transitions") {
                self.items(Kind::Transition, Self::transition);
            } else {
                self.p.eat_word("state");
                self.p.bump();
                self.items(Kind::Variables, Self::variables);
            }
        }
    }

    /// Reads items up to the next section. `read` tells whether it found the end of its item.
    fn items(&mut self, kind: Kind, read: fn(&mut Self) -> bool) {
        while !at_section(self.p) {
            if self.p.nth(1) == Token::Name
                && let Some(meant) = base::nearest(self.p.nth_text(0), SECTIONS)
            {
                self.p.expected_one_of(&format!("`{meant}`"), &SECTIONS);
                self.p.skip_until(Kind::Error, at_section);
                return;
            }
            let start = self.p.position();
            if !self.node(kind, read) || self.p.position() == start {
                self.skip_item();
            }
        }
    }

    /// Skips past the next `;` outside braces.
    fn skip_item(&mut self) {
        self.node(Kind::Error, |g| {
            let mut depth = 0_usize;
            while !at_section(g.p) {
                let token = g.p.peek();
                g.p.bump();
                match token {
                    Token::LeftBrace => depth += 1,
                    Token::RightBrace => depth = depth.saturating_sub(1),
                    Token::Semicolon if depth == 0 => return,
                    _ => {}
                }
                if token == Token::RightBrace && depth == 0 && !g.p.at(Token::Semicolon) {
                    return;
                }
            }
        });
    }

    /// A `;` that is missing at the end of a line costs the next item nothing.
    fn end_of_item(&mut self) -> bool {
        self.p.expect(Token::Semicolon) || self.p.at_line_start()
    }

    fn variables(&mut self) -> bool {
        self.comma_separated(|g| {
            g.node(Kind::Declarator, |g| {
                g.p.expect(Token::Name);
                g.indices();
            });
        });
        if !self.p.expect(Token::Colon) {
            return false;
        }
        self.node(Kind::Classifier, Self::reference);
        if self.p.eat(Token::Assign) {
            self.node(Kind::Initializer, Self::expression);
        }
        if self.p.eat(Token::LeftBrace) {
            while self.p.at(Token::Name) && !at_section(self.p) {
                self.node(Kind::Association, |g| {
                    g.reference();
                    g.p.expect(Token::Associate);
                    g.p.skip_until(Kind::Value, |p| matches!(p.peek(), Token::Semicolon | Token::RightBrace));
                    g.p.expect(Token::Semicolon);
                });
            }
            self.p.expect(Token::RightBrace);
        }
        self.end_of_item()
    }

    fn states(&mut self) -> bool {
        let (mut last, mut name) = (self.p.span(), String::new());
        self.comma_separated(|g| {
            (last, name) = (g.p.span(), g.p.nth_text(0).to_owned());
            g.name(Kind::Name);
        });
        if self.p.at(Token::Semicolon) && last != self.p.span() {
            let error = Diagnostic::error(format!("expected `:` after the state `{name}`, found `;`"));
            self.p.bump();
            self.p.report(error.at(last).help(format!("write `{name} : state;`")));
            if !self.at_any_word(&STATE_WORDS) {
                return true;
            }
        } else if !self.p.expect(Token::Colon) {
            return false;
        }
        while self.at_any_word(&STATE_WORDS[1..]) {
            self.p.bump();
        }
        if !self.p.eat_word("state") {
            self.p.expected_one_of("`initial`, `complete`, `final` or `state`", &STATE_WORDS);
            return false;
        }
        self.end_of_item()
    }

    fn transition(&mut self) -> bool {
        if self.p.at(Token::Name) && matches!(self.p.nth(1), Token::Colon | Token::LeftBracket) {
            self.token(Kind::Label);
            if self.p.eat(Token::LeftBracket) {
                self.node(Kind::Priority, |g| g.p.expect(Token::Integer));
                self.p.expect(Token::RightBracket);
            }
            self.p.expect(Token::Colon);
        }
        self.comma_separated(|g| _ = g.name(Kind::Name));
        if !self.arrow([Token::Minus, Token::LeftBracket], "`-[`") {
            return false;
        }
        self.condition();
        if !self.p.at(Token::RightBracket) {
            self.p.expected("`]->`");
            self.p.skip_until(Kind::Error, |p| {
                p.nth(1) == Token::Arrow || matches!(p.peek(), Token::Semicolon | Token::LeftBrace) || at_section(p)
            });
        }
        if !self.arrow([Token::RightBracket, Token::Arrow], "`]->`") || !self.name(Kind::Target) {
            return false;
        }
        if self.p.at(Token::LeftBrace) {
            self.block();
            if self.is_draft && !self.p.at(Token::Semicolon) {
                return true;
            }
        }
        self.end_of_item()
    }

    fn arrow(&mut self, halves: [Token; 2], spelling: &str) -> bool {
        let found = [self.p.peek(), self.p.nth(1)] == halves;
        if found {
            self.p.bump();
            self.p.bump();
        } else {
            self.p.expected(spelling);
        }
        found
    }

    fn condition(&mut self) {
        let alone = self.p.nth(1) == Token::RightBracket;
        let operators = ["and", "or", "xor", "mod", "rem"];
        let has_trigger = matches!(self.p.nth(1), Token::Name | Token::LeftParen);
        if self.p.at_word("on") && has_trigger && !operators.iter().any(|word| self.p.nth_is_word(1, word)) {
            self.triggered();
        } else if alone && self.p.at_word("otherwise") {
            self.token(Kind::Otherwise);
        } else if alone && self.p.at_word("timeout") {
            self.token(Kind::Timeout);
        } else if !self.p.at(Token::RightBracket) {
            self.node(Kind::Guard, Self::expression);
        }
    }

    fn triggered(&mut self) {
        let mark = self.p.start();
        self.p.bump();
        if self.p.nth(1) == Token::Name && self.p.eat_word("internal") {
            self.triggers();
            return self.p.finish(mark, Kind::Internal);
        }
        if !self.p.eat_word("dispatch") {
            if base::nearest(self.p.nth_text(0), ["dispatch"]).is_some() {
                self.p.expected_one_of("`dispatch`", &["dispatch"]);
            }
            self.triggers();
            return self.p.finish(mark, Kind::External);
        }
        if self.p.at_word("stop") && !["and", "or"].iter().any(|word| self.p.nth_is_word(1, word)) {
            self.token(Kind::Stop);
        } else if self.p.at_word("timeout") {
            self.node(Kind::Timeout, Self::timeout);
        } else if !self.at_end_of_triggers() {
            self.triggers();
        }
        if self.p.at_word("frozen") {
            self.node(Kind::Frozen, |g| {
                g.p.bump();
                let bracketed = g.p.eat(Token::LeftParen);
                g.comma_separated(Self::reference);
                if bracketed {
                    g.p.expect(Token::RightParen);
                }
            });
        }
        self.p.finish(mark, Kind::Dispatch);
    }

    fn at_end_of_triggers(&self) -> bool {
        self.p.at(Token::RightBracket) || self.p.at_word("frozen")
    }

    fn timeout(&mut self) {
        self.p.bump();
        let restarts = self.p.eat(Token::LeftParen);
        if restarts {
            self.reference();
            while self.p.eat_word("or") || self.p.eat(Token::Comma) {
                self.reference();
            }
            self.p.expect(Token::RightParen);
        }
        if restarts || !self.at_end_of_triggers() {
            self.time();
        }
    }

    /// In a list of triggers, `and` binds tighter than `or`.
    fn triggers(&mut self) {
        loop {
            self.node(Kind::Triggers, |g| {
                g.trigger();
                while g.p.at_word("and") {
                    g.operator();
                    g.trigger();
                }
            });
            if !self.p.at_word("or") {
                return;
            }
            self.operator();
        }
    }

    fn trigger(&mut self) {
        if !self.p.at(Token::LeftParen) {
            return self.reference();
        }
        self.node(Kind::Parenthesized, |g| {
            g.p.bump();
            g.nested(|g| g.triggers());
            g.p.expect(Token::RightParen);
        });
    }
}
