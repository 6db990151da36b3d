//! Files, packages, and what they import.

use super::classifier::{self, at_classifier, category};
use super::{Parser, Read, any_word, end, item, name, need, qualified, reference, separated, whole};
use super::{property_set, value};
use crate::{Kind, Token};

fn at_unit(p: &Parser) -> bool {
    p.at(Token::Package) || p.at(Token::Property) && p.nth(1) == Token::Set
}

pub fn file(p: &mut Parser) {
    while !p.at(Token::Eof) {
        if p.at(Token::Package) {
            p.node(Kind::Package, package);
        } else if at_unit(p) {
            p.node(Kind::PropertySet, property_set::property_set);
        } else if !declaration(p) {
            skip(p, "`package`, `property set` or a component");
        }
    }
}

fn package(p: &mut Parser) {
    p.bump();
    qualified(p, Kind::Name);
    if !matches!(p.peek(), Token::Public | Token::Private) {
        p.expect(Token::Public);
        if p.at(Token::Name) && p.nth(1) != Token::Renames {
            p.bump();
        }
    }
    while !matches!(p.peek(), Token::Eof | Token::End) && !at_unit(p) {
        if p.eat(Token::Properties) {
            classifier::items(p, |p| item(p, Kind::Association, value::association));
        } else {
            p.node(Kind::Visibility, section);
        }
    }
    end(p);
}

fn section(p: &mut Parser) {
    let _ = p.eat(Token::Public) || p.eat(Token::Private);
    while !matches!(p.peek(), Token::Eof | Token::Public | Token::Private | Token::Properties) && !at_unit(p) {
        if at_package_end(p) {
            return;
        }
        if !declaration(p) {
            skip(p, "a component, `with` or `end`");
        }
    }
}

/// An `end` with more declarations after it is a stray one.
fn at_package_end(p: &Parser) -> bool {
    if !p.at(Token::End) {
        return false;
    }
    let after = (1..).find(|&ahead| matches!(p.nth(ahead), Token::Semicolon | Token::Eof | Token::End));
    p.nth(after.unwrap_or(0) + 1) != Token::End
}

fn declaration(p: &mut Parser) -> bool {
    match p.peek() {
        Token::With => item(p, Kind::With, with),
        Token::Annex => item(p, Kind::Annex, classifier::annex),
        _ if p.at(Token::Renames) || p.nth(1) == Token::Renames => item(p, Kind::Renames, renames),
        _ if at_classifier(p) || classifier::at_misspelt_classifier(p) => {
            p.node(Kind::Classifier, classifier::classifier)
        }
        _ => return false,
    }
    true
}

/// Skips past the `end` of whatever this was meant to be, or to something that can be read.
fn skip(p: &mut Parser, expected: &str) {
    p.expected_one_of(expected, &["package", "property", "with", "public", "private", "annex", "end"]);
    p.node(Kind::Error, |p| {
        p.bump();
        while !(p.at(Token::Eof) || at_unit(p) || p.at_line_start() && (at_classifier(p) || p.at(Token::With))) {
            if at_package_end(p) {
                break;
            }
            p.bump();
        }
    });
}

pub fn with(p: &mut Parser) -> Read {
    p.bump();
    separated(p, reference)
}

fn renames(p: &mut Parser) -> Read {
    if !p.at(Token::Renames) {
        name(p)?;
    }
    need(p, Token::Renames)?;
    if p.eat(Token::Package) || category(p) {
        return reference(p);
    }
    whole(p, Kind::Reference, |p| {
        any_word(p)?;
        while p.at(Token::ColonColon) && p.nth(1) != Token::All {
            p.bump();
            any_word(p)?;
        }
        Some(())
    })?;
    need(p, Token::ColonColon)?;
    need(p, Token::All)
}
