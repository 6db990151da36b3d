//! Actions, and the blocks that hold them.

use base::Diagnostic;

use super::declaration::at_section;
use super::{Grammar, Kind};
use crate::{Parser, Token};

const CLOSERS: [&str; 5] = ["end", "endif", "else", "elsif", "until"];

fn at_end_of_actions(p: &Parser<Kind>) -> bool {
    let closes = CLOSERS.iter().any(|word| p.at_word(word)) && p.nth(1) != Token::Assign;
    closes || p.at(Token::RightBrace) || at_section(p) || at_transition(p)
}

/// A transition starts here, so the block before it lacks its `}`.
fn at_transition(p: &Parser<Kind>) -> bool {
    p.at(Token::Name) && (p.nth(1) == Token::Colon || (p.nth(1), p.nth(2)) == (Token::Minus, Token::LeftBracket))
}

impl Grammar<'_> {
    pub(super) fn block(&mut self) {
        self.node(Kind::Block, |g| {
            g.braced_actions();
            if g.p.at_word("timeout") && !at_transition(g.p) {
                g.p.bump();
                g.time();
            }
        });
    }

    fn braced_actions(&mut self) {
        self.p.expect(Token::LeftBrace);
        self.actions();
        if !self.p.expect(Token::RightBrace) {
            self.p.skip_until(Kind::Error, |p| p.at(Token::RightBrace) || at_section(p) || at_transition(p));
            self.p.eat(Token::RightBrace);
        }
    }

    pub(super) fn actions(&mut self) {
        let mark = self.p.start();
        let mut joint = None;
        while !at_end_of_actions(self.p) {
            let start = self.p.position();
            self.nested(|g| g.action());
            if self.p.position() == start {
                self.p.bump();
            } else if !self.at_joint() && !at_end_of_actions(self.p) {
                self.p.expect(Token::Semicolon);
                if self.p.at_line_start() {
                    continue;
                }
            }
            self.p.skip_until(Kind::Error, |p| {
                matches!(p.peek(), Token::Semicolon | Token::Ampersand) || at_end_of_actions(p)
            });
            if self.at_joint() {
                let (found, place) = (self.p.peek(), self.p.span());
                self.p.bump();
                if !at_end_of_actions(self.p) && *joint.get_or_insert(found) != found {
                    let error = Diagnostic::error("`;` and `&` cannot join actions in one list").at(place);
                    self.p.report(error.help("put braces around the actions that belong together"));
                }
            }
        }
        self.p.finish(mark, if joint == Some(Token::Ampersand) { Kind::Set } else { Kind::Sequence });
    }

    fn at_joint(&self) -> bool {
        matches!(self.p.peek(), Token::Semicolon | Token::Ampersand)
    }

    fn action(&mut self) {
        let opens = self.p.nth(1) == Token::LeftParen;
        match self.p.peek() {
            Token::LeftBrace => self.block(),
            Token::Star => self.basic_action(),
            Token::Name if self.p.at_word("if") => self.node(Kind::If, Self::branches),
            Token::Name if opens && self.at_any_word(&["for", "forall"]) => self.node(Kind::For, Self::iteration),
            Token::Name if opens && self.p.at_word("computation") => self.node(Kind::Computation, Self::computation),
            Token::Name if self.p.at_word("while") => self.node(Kind::While, |g| {
                g.p.bump();
                g.bracketed_condition();
                g.braced_actions();
            }),
            Token::Name if self.p.at_word("do") && self.p.nth(1) != Token::Assign => self.node(Kind::DoUntil, |g| {
                g.p.bump();
                g.actions();
                g.p.expect_word("until");
                g.bracketed_condition();
            }),
            Token::Name => self.basic_action(),
            _ => self.p.expected("an action"),
        }
    }

    /// Reads the brackets as part of the expression, so that `if (a) and (b)` is read as it is meant.
    fn bracketed_condition(&mut self) {
        if !self.p.at(Token::LeftParen) && !self.is_draft {
            self.p.expected("`(`");
        }
        if self.p.at(Token::LeftParen) {
            self.expression_before_action();
        } else {
            self.expression();
        }
    }

    fn branches(&mut self) {
        loop {
            self.p.bump();
            self.bracketed_condition();
            if self.p.at_word("then") && self.p.nth(1) != Token::Assign {
                self.p.expected("an action (this language has no `then`)");
                self.p.bump();
            }
            self.actions();
            if !self.p.at_word("elsif") {
                break;
            }
        }
        if self.p.eat_word("else") {
            self.actions();
        }
        if self.p.eat_word("end") {
            self.p.expect_word("if");
        } else {
            self.p.expected("`end if`");
            self.p.eat_word("endif");
        }
    }

    fn iteration(&mut self) {
        self.p.bump();
        self.p.bump();
        self.name(Kind::Name);
        if self.p.eat(Token::Colon) {
            self.node(Kind::Classifier, Self::reference);
        }
        self.p.expect_word("in");
        self.expression();
        if self.p.eat(Token::DotDot) {
            self.expression();
        }
        self.p.expect(Token::RightParen);
        self.braced_actions();
    }

    fn computation(&mut self) {
        self.p.bump();
        self.p.bump();
        self.time();
        if self.p.eat(Token::DotDot) {
            self.time();
        }
        self.p.expect(Token::RightParen);
        if self.p.eat_word("in") {
            self.p.expect_word("binding");
            self.p.expect(Token::LeftParen);
            self.comma_separated(Self::reference);
            self.p.expect(Token::RightParen);
        }
    }

    pub(super) fn time(&mut self) {
        self.node(Kind::Time, |g| {
            g.primary();
            if g.p.at(Token::Name) && !g.p.at_word("frozen") && !at_end_of_actions(g.p) {
                g.token(Kind::Name);
            }
        });
    }

    fn basic_action(&mut self) {
        let (mark, word) = (self.p.start(), (self.p.span(), self.p.nth_text(0).to_owned()));
        let every = self.p.eat(Token::Star);
        if !every {
            self.reference();
        }
        let kind = match self.p.peek() {
            Token::BangLess => Kind::Lock,
            Token::BangGreater => Kind::Unlock,
            _ if every => return self.p.expected("`!<` or `!>`"),
            Token::Assign | Token::Equal => Kind::Assign,
            Token::Bang => Kind::Send,
            Token::Question => Kind::Receive,
            Token::GreaterGreater => Kind::Freeze,
            Token::LeftParen => {
                let error = Diagnostic::error(format!("expected `!` or `?` after `{}`, found `(`", word.1)).at(word.0);
                let keywords = ["if", "elsif", "for", "forall", "while", "computation"];
                return self.p.report(error.help("a call is written `name!(...)`").suggest(&word.1, keywords));
            }
            _ => return self.p.expected("`:=`, `!` or `?`"),
        };
        if self.p.at(Token::Equal) {
            self.p.expected("`:=`");
        }
        self.p.bump();
        match kind {
            Kind::Assign if self.p.at_word("any") => self.token(Kind::Any),
            Kind::Assign => self.expression(),
            Kind::Send | Kind::Receive if self.p.eat(Token::LeftParen) => {
                match kind {
                    _ if self.p.at(Token::RightParen) => {}
                    Kind::Send => self.comma_separated(Self::expression),
                    _ => self.reference(),
                }
                self.p.expect(Token::RightParen);
            }
            _ => {}
        }
        self.p.finish(mark, kind);
    }
}
