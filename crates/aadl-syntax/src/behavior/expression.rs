//! Expressions. A run of operators of one level is one flat node.

use base::Diagnostic;

use super::{Grammar, Kind};
use crate::Token;

const LOGICAL: [&str; 3] = ["and", "or", "xor"];

impl Grammar<'_> {
    pub(super) fn expression(&mut self) {
        self.nested(|g| g.logical());
    }

    /// A condition in brackets, which an action follows with nothing between. That action may start with `*`.
    pub(super) fn expression_before_action(&mut self) {
        let mark = self.p.start();
        self.primary();
        if self.at_any_word(&LOGICAL) {
            self.p.expected("an action (put the whole condition in one pair of brackets)");
            while self.at_any_word(&LOGICAL) {
                self.p.bump();
                self.relation();
            }
            self.p.finish(mark, Kind::Chain);
        }
    }

    fn logical(&mut self) {
        if self.is_draft {
            let conjunction = |g: &mut Self| g.chain(Self::relation, |g| g.p.at_word("and"));
            return self.chain(conjunction, |g| g.at_any_word(&LOGICAL[1..]));
        }
        let mut looser = None;
        self.chain(Self::relation, |g| {
            if g.at_any_word(&LOGICAL[1..]) {
                looser = Some(g.p.nth_text(0).to_lowercase());
            } else if let Some(word) = looser.take_if(|_| g.p.at_word("and")) {
                let message = format!("`a {word} b and c` means `(a {word} b) and c` in the Behavior Annex");
                g.p.report(Diagnostic::warning(message).at(g.p.span()).help("add brackets to say what is meant"));
            }
            g.at_any_word(&LOGICAL)
        });
    }

    fn chain(&mut self, operand: impl Fn(&mut Self), at_operator: impl FnMut(&mut Self) -> bool) {
        self.chain_from(&operand, &operand, at_operator);
    }

    fn chain_from(
        &mut self,
        first: impl Fn(&mut Self),
        operand: impl Fn(&mut Self),
        mut at_operator: impl FnMut(&mut Self) -> bool,
    ) {
        let mark = self.p.start();
        first(self);
        let mut joined = false;
        while at_operator(self) {
            self.operator();
            operand(self);
            joined = true;
        }
        if joined {
            self.p.finish(mark, Kind::Chain);
        }
    }

    /// The second word of `and then` or `or else` is a node of its own, so that each operator is one token.
    pub(super) fn operator(&mut self) {
        let is_long =
            [["and", "then"], ["or", "else"]].iter().any(|[a, b]| self.p.at_word(a) && self.p.nth_is_word(1, b));
        self.p.bump();
        // `then` is free to be a name.
        if is_long
            && !matches!(self.p.nth(1), Token::RightBracket | Token::RightParen | Token::RightBrace | Token::Semicolon)
        {
            self.token(Kind::ShortCircuit);
        }
    }

    fn relation(&mut self) {
        use Token::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let mark = self.p.start();
        self.sum();
        if matches!(self.p.peek(), Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual) {
            let misspelt = match (self.p.peek(), self.p.nth(1)) {
                (Equal, Equal) => Some(("==", "=")),
                (Less, Greater) => Some(("<>", "!=")),
                _ => None,
            };
            if let Some((written, meant)) = misspelt {
                let error = Diagnostic::error(format!("`{written}` is no operator")).at(self.p.span());
                self.p.bump();
                self.p.report(error.help(format!("did you mean `{meant}`?")));
            }
            self.p.bump();
            self.sum();
            self.p.finish(mark, Kind::Chain);
        }
    }

    fn at_sign(&mut self) -> bool {
        matches!(self.p.peek(), Token::Plus | Token::Minus)
    }

    /// A leading sign covers a whole term, so `-7 mod 2` is `-(7 mod 2)`.
    fn sum(&mut self) {
        let first = |g: &mut Self| if g.at_sign() { g.unary(|g| g.term()) } else { g.term() };
        self.chain_from(first, Self::term, Self::at_sign);
    }

    fn term(&mut self) {
        self.chain(Self::factor, |g| {
            matches!(g.p.peek(), Token::Star | Token::Slash) || g.at_any_word(&["mod", "rem"])
        });
    }

    fn unary(&mut self, operand: fn(&mut Grammar<'_>)) {
        self.node(Kind::Unary, |g| {
            g.p.bump();
            g.nested(operand);
        });
    }

    fn factor(&mut self) {
        if self.is_draft && self.p.at_word("not") {
            return self.unary(|g| g.relation());
        }
        if self.at_sign() || self.at_any_word(&["not", "abs"]) {
            return self.unary(|g| g.factor());
        }
        let mark = self.p.start();
        self.primary();
        if self.p.eat(Token::StarStar) {
            if self.at_sign() {
                self.unary(|g| g.primary());
            } else {
                self.primary();
            }
            self.p.finish(mark, Kind::Chain);
        }
    }

    pub(super) fn primary(&mut self) {
        match self.p.peek() {
            Token::Integer | Token::Real | Token::String => self.token(Kind::Literal),
            Token::Name if self.at_any_word(&["true", "false"]) => self.token(Kind::Literal),
            Token::LeftParen => self.node(Kind::Parenthesized, |g| {
                g.p.bump();
                g.expression();
                g.p.expect(Token::RightParen);
            }),
            Token::Name if self.at_any_word(&["end", "else", "elsif"]) => self.p.expected("a value"),
            Token::Name | Token::Hash => self.named_value(),
            _ => self.p.expected("a value"),
        }
    }

    fn named_value(&mut self) {
        let mark = self.p.start();
        if !self.p.at(Token::Hash) {
            self.reference();
        }
        let kind = if self.p.eat(Token::Hash) {
            self.reference();
            Kind::Property
        } else if self.p.eat(Token::Tick) {
            self.name(Kind::Name);
            Kind::Attribute
        } else if self.p.eat(Token::Question) {
            Kind::Dequeue
        } else {
            return;
        };
        self.p.finish(mark, kind);
    }

    pub(super) fn reference(&mut self) {
        self.node(Kind::Reference, |g| {
            loop {
                g.node(Kind::Part, |g| {
                    while g.p.expect(Token::Name) && g.p.eat(Token::ColonColon) {}
                    g.indices();
                });
                if !g.p.eat(Token::Dot) {
                    return;
                }
            }
        });
    }

    pub(super) fn indices(&mut self) {
        while self.p.at(Token::LeftBracket) {
            self.node(Kind::Index, |g| {
                g.p.bump();
                g.expression();
                g.p.expect(Token::RightBracket);
            });
        }
    }
}
