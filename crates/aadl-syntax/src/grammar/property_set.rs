//! Property sets: types, constants and property definitions.

use super::value::{term, value};
use super::{Parser, Read, any_word, bracketed, classifier, end, fail, is_name, item, need, nested, package};
use super::{qualified, reference, whole};
use crate::{Kind, Token};

pub fn property_set(p: &mut Parser) {
    p.bump();
    p.bump();
    qualified(p, Kind::Name);
    p.expect(Token::Is);
    loop {
        match (p.peek(), p.nth(1), p.nth(2)) {
            (_, Token::Colon, Token::Type) => item(p, Kind::TypeDefinition, type_definition),
            (_, Token::Colon, Token::Constant) => item(p, Kind::ConstantDefinition, constant),
            (Token::Eof | Token::End | Token::Package | Token::Property, ..) => return end(p),
            (Token::With, ..) => item(p, Kind::With, package::with),
            (Token::Annex, ..) => item(p, Kind::Annex, classifier::annex),
            _ => item(p, Kind::PropertyDefinition, definition),
        }
    }
}

/// A literal, unit, field or property may have any word as its name.
fn any_name(p: &mut Parser) -> Read {
    whole(p, Kind::Name, any_word)
}

fn label(p: &mut Parser) -> Read {
    any_name(p)?;
    need(p, Token::Colon)
}

fn type_definition(p: &mut Parser) -> Read {
    label(p)?;
    p.bump();
    property_type(p)
}

fn constant(p: &mut Parser) -> Read {
    type_definition(p)?;
    need(p, Token::Associate)?;
    value(p)
}

fn definition(p: &mut Parser) -> Read {
    label(p)?;
    // `access` is AADL v1.
    p.eat(Token::Access);
    p.eat(Token::Inherit);
    property_type(p)?;
    if p.eat(Token::Associate) {
        value(p)?;
    }
    need(p, Token::Applies)?;
    need(p, Token::To)?;
    bracketed(p, owner)
}

fn owner(p: &mut Parser) -> Read {
    use Token::*;
    let part = |token: Token| token.is_word() || matches!(token, ColonColon | Dot | LeftBrace | RightBrace | StarStar);
    if !part(p.peek()) {
        return fail(p, "a kind of element such as `thread`", &[]);
    }
    p.skip_until(Kind::Owner, |p| !part(p.peek()));
    Some(())
}

fn property_type(p: &mut Parser) -> Read {
    nested(p, |p| whole(p, Kind::Type, type_words))
}

fn type_words(p: &mut Parser) -> Read {
    let first = p.peek();
    match (first, p.nth(1)) {
        (Token::AadlBoolean | Token::AadlString, _) => p.bump(),
        (Token::AadlInteger | Token::AadlReal, _) => return number_type(p),
        (Token::List | Token::Range, _) => {
            p.bump();
            need(p, Token::Of)?;
            property_type(p)?;
        }
        (Token::Enumeration, _) => {
            p.bump();
            bracketed(p, any_name)?;
        }
        (Token::Units, _) => {
            p.bump();
            bracketed(p, unit)?;
        }
        (Token::Classifier | Token::Reference, next) => {
            p.bump();
            if next == Token::LeftParen {
                bracketed(p, owner)?;
            }
        }
        (Token::Record, _) => {
            p.bump();
            need(p, Token::LeftParen)?;
            while !p.eat(Token::RightParen) {
                whole(p, Kind::Field, |p| {
                    label(p)?;
                    property_type(p)?;
                    need(p, Token::Semicolon)
                })?;
            }
        }
        _ if is_name(first) => reference(p)?,
        _ => return fail(p, "a property type such as `aadlinteger`", &[]),
    }
    Some(())
}

fn number_type(p: &mut Parser) -> Read {
    p.bump();
    // AADL v1 names the units of a constant with no keyword.
    if p.at(Token::Name) && p.nth(if p.nth(1) == Token::ColonColon { 3 } else { 1 }) == Token::Associate {
        return property_type(p);
    }
    if matches!(p.peek(), Token::Integer | Token::Real | Token::Plus | Token::Minus | Token::Name) {
        whole(p, Kind::Range, |p| {
            term(p)?;
            need(p, Token::DotDot)?;
            term(p)
        })?;
    }
    if p.at(Token::Units) && p.nth(1) != Token::LeftParen {
        p.bump();
        return property_type(p);
    }
    if p.at(Token::Units) { property_type(p) } else { Some(()) }
}

fn unit(p: &mut Parser) -> Read {
    whole(p, Kind::Unit, |p| {
        any_name(p)?;
        if p.eat(Token::Associate) {
            whole(p, Kind::Reference, any_word)?;
            need(p, Token::Star)?;
            term(p)?;
        }
        Some(())
    })
}
