//! Property associations and their values.

use super::classifier::category;
use super::member::in_modes;
use super::{Parser, Read, any_word, bracketed, eat_any, fail, is_name, need, nested, path, reference, separated};
use super::{starts_declaration, whole};
use crate::{Kind, Token};

pub fn association(p: &mut Parser) -> Read {
    reference(p)?;
    if !p.eat(Token::Append) {
        need(p, Token::Associate)?;
    }
    p.eat(Token::Constant);
    // AADL v1 marks the properties of an access feature so.
    p.eat(Token::Access);
    separated(p, |p| whole(p, Kind::Case, |p| value(p).and_then(|()| in_modes(p))))?;
    if p.eat(Token::Applies) {
        need(p, Token::To)?;
        separated(p, path)?;
    }
    if p.at(Token::In) && p.nth(1) == Token::Binding {
        whole(p, Kind::InBinding, |p| {
            p.bump();
            p.bump();
            bracketed(p, reference)
        })?;
    }
    in_modes(p)
}

/// A path that goes on inside an annex: `{emv2}**a.b`, `@emv2 a.b` or `annex emv2 {** a.b **}`.
pub fn at_annex_path(p: &Parser) -> bool {
    match p.peek() {
        Token::LeftBrace => p.nth(2) == Token::RightBrace && p.nth(3) == Token::StarStar,
        Token::Annex => !p.at_line_start(),
        token => token == Token::At,
    }
}

pub fn annex_path(p: &mut Parser) -> Read {
    if p.eat(Token::Annex) {
        any_word(p)?;
        return need(p, Token::AnnexText);
    }
    let signs = [Token::LeftBrace, Token::RightBrace, Token::StarStar, Token::At, Token::Dot, Token::ColonColon];
    while eat_any(p, &signs) || p.eat(Token::Name) {}
    Some(())
}

pub fn value(p: &mut Parser) -> Read {
    joined(p, Token::Or, |p| joined(p, Token::And, range))
}

fn joined(p: &mut Parser, sign: Token, operand: impl Fn(&mut Parser) -> Read) -> Read {
    let mark = p.start();
    operand(p)?;
    if p.at(sign) {
        while p.eat(sign) {
            operand(p)?;
        }
        p.finish(mark, Kind::Logic);
    }
    Some(())
}

fn range(p: &mut Parser) -> Read {
    let mark = p.start();
    term(p)?;
    if p.eat(Token::DotDot) {
        term(p)?;
        if p.eat(Token::Delta) {
            term(p)?;
        }
        p.finish(mark, Kind::Range);
    }
    Some(())
}

pub fn term(p: &mut Parser) -> Read {
    let mark = p.start();
    let kind = match (p.peek(), p.nth(1)) {
        (Token::Integer | Token::Real, _) => {
            p.bump();
            if p.at(Token::Name) && !((starts_declaration(p) || p.nth(1) == Token::ColonColon) && p.at_line_start()) {
                p.bump();
            }
            Kind::Number
        }
        (Token::String | Token::True | Token::False, _) => {
            p.bump();
            Kind::Literal
        }
        (Token::Plus | Token::Minus | Token::Not, _) => {
            p.bump();
            nested(p, term)?;
            Kind::Unary
        }
        (Token::LeftBracket, _) => fields(p, Token::RightBracket)?,
        // The first printing of AADL 2 put records in round brackets.
        (Token::LeftParen, _) if p.nth(2) == Token::Associate => fields(p, Token::RightParen)?,
        (Token::LeftParen, Token::RightParen) => {
            p.bump();
            p.bump();
            Kind::List
        }
        (Token::LeftParen, _) => nested(p, |p| bracketed(p, value)).map(|()| Kind::List)?,
        (Token::Reference, Token::LeftParen) => argument(p, path).map(|()| Kind::ReferenceValue)?,
        (Token::Classifier, Token::LeftParen) => argument(p, reference).map(|()| Kind::ClassifierValue)?,
        (Token::Compute, Token::LeftParen) => argument(p, reference).map(|()| Kind::ComputedValue)?,
        // AADL v1 has `value (constant)`, `reference a.b` and `system S`.
        (Token::Name, Token::LeftParen) if p.at_word("value") => return argument(p, reference),
        (Token::Reference, Token::Name) => {
            p.bump();
            path(p).map(|()| Kind::ReferenceValue)?
        }
        (_, Token::Name | Token::Group | Token::Bus | Token::Processor) if category(p) => {
            reference(p).map(|()| Kind::ClassifierValue)?
        }
        (first, _) if is_name(first) && !(starts_declaration(p) && p.at_line_start()) => return reference(p),
        // An enumeration may have a literal such as `None`.
        (first, Token::Semicolon | Token::Comma | Token::RightParen | Token::Applies) if first.is_word() => {
            p.bump();
            Kind::Reference
        }
        _ => return fail(p, "a value", &[]),
    };
    p.finish(mark, kind);
    Some(())
}

fn argument(p: &mut Parser, read: fn(&mut Parser) -> Read) -> Read {
    p.bump();
    p.bump();
    read(p)?;
    need(p, Token::RightParen)
}

fn fields(p: &mut Parser, close: Token) -> Option<Kind> {
    p.bump();
    while !p.eat(close) {
        whole(p, Kind::Field, |p| {
            whole(p, Kind::Name, any_word)?;
            need(p, Token::Associate)?;
            nested(p, value)?;
            if p.at(close) { Some(()) } else { need(p, Token::Semicolon) }
        })?;
    }
    Some(Kind::Record)
}
