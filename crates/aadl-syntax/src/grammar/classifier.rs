//! Component types, implementations and feature group types, and their sections.

use base::Diagnostic;

use super::{Parser, Read, bracketed, end, is_name, item, member, name, need, nested, qualified, reference};
use super::{optional_reference, starts_declaration, value, whole};
use crate::{Kind, Token};

pub const CATEGORIES: [&str; 11] = [
    "abstract",
    "bus",
    "data",
    "device",
    "memory",
    "process",
    "processor",
    "subprogram",
    "system",
    "thread",
    "virtual",
];

/// How many words the category ahead has. `port group` is AADL v1 for `feature group`.
fn category_length(p: &Parser) -> usize {
    use Token::*;
    match (p.peek(), p.nth(1)) {
        (Thread | Subprogram | Feature | Port, Group) | (Virtual, Bus | Processor) => 2,
        (Abstract | Bus | Data | Device | Memory | Process | Processor | Subprogram | System | Thread, _) => 1,
        _ => 0,
    }
}

pub fn category(p: &mut Parser) -> bool {
    let length = category_length(p);
    if length > 0 {
        p.node(Kind::Category, |p| (0..length).for_each(|_| p.bump()));
    }
    length > 0
}

pub fn at_classifier(p: &Parser) -> bool {
    let length = category_length(p);
    // In AADL v1, `port group a.b -> c` is a connection with no name.
    let connects = || matches!(p.nth(length + 1), Token::Dot | Token::Arrow);
    length > 0 && (p.nth(length) == Token::Implementation || is_name(p.nth(length)) && !connects())
}

pub fn at_misspelt_classifier(p: &Parser) -> bool {
    p.at(Token::Name)
        && matches!(p.nth(1), Token::Name | Token::Implementation)
        && base::nearest(p.nth_text(0), CATEGORIES).is_some()
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Prototypes,
    Features,
    Subcomponents,
    InternalFeatures,
    Calls,
    Connections,
    Flows,
    Modes,
    RequiredModes,
    Properties,
    /// AADL v1 refines features in an implementation.
    RefinesType,
}

const SECTIONS: [(&str, Section); 8] = [
    ("prototypes", Section::Prototypes),
    ("features", Section::Features),
    ("subcomponents", Section::Subcomponents),
    ("calls", Section::Calls),
    ("connections", Section::Connections),
    ("flows", Section::Flows),
    ("modes", Section::Modes),
    ("properties", Section::Properties),
];

/// The section that starts here, and the number of words in its heading.
fn heading(p: &Parser) -> Option<(Section, usize)> {
    Some(match (p.peek(), p.nth(1)) {
        (_, Token::Colon) => return None,
        (Token::Prototypes, _) => (Section::Prototypes, 1),
        (Token::Features, _) => (Section::Features, 1),
        (Token::Subcomponents, _) => (Section::Subcomponents, 1),
        (Token::Calls, _) => (Section::Calls, 1),
        (Token::Connections, _) => (Section::Connections, 1),
        (Token::Flows, _) => (Section::Flows, 1),
        (Token::Modes, _) => (Section::Modes, 1),
        (Token::Properties, _) => (Section::Properties, 1),
        (Token::Requires, Token::Modes) => (Section::RequiredModes, 2),
        (Token::Processor, Token::Features) => (Section::InternalFeatures, 2),
        (Token::Name, Token::Features) if p.at_word("internal") => (Section::InternalFeatures, 2),
        (Token::Name, Token::Type) if p.at_word("refines") => (Section::RefinesType, 2),
        _ => return None,
    })
}

/// A lone word such as `subcomponent`, with a declaration after it.
fn misspelt_heading(p: &Parser) -> Option<Section> {
    let lone = p.nth(1).is_word() && (p.at(Token::Name) || p.nth(2) == Token::Colon);
    let meant = lone.then(|| base::nearest(p.nth_text(0), SECTIONS.map(|(word, _)| word))).flatten()?;
    SECTIONS.iter().find(|(word, _)| *word == meant).map(|(_, section)| *section)
}

/// Whether no member can start here, since something larger does.
pub fn at_boundary(p: &Parser) -> bool {
    use Token::*;
    match p.peek() {
        Eof => true,
        End => p.nth(1) != To,
        Annex | Inverse | Public | Private | Package | Property => p.nth(1) != Colon,
        _ => heading(p).is_some() || at_classifier(p),
    }
}

pub fn classifier(p: &mut Parser) {
    if !category(p) {
        p.expected_one_of("a component category", &CATEGORIES);
        p.node(Kind::Error, Parser::bump);
    }
    let implementation = p.eat(Token::Implementation);
    if header(p).is_none() {
        p.node(Kind::Error, |p| p.skip_until(Kind::Error, at_boundary));
    }
    loop {
        if let Some((section, words)) = heading(p) {
            check_place(p, section, implementation);
            (0..words).for_each(|_| p.bump());
            members(p, section);
        } else if p.at(Token::Annex) {
            item(p, Kind::Annex, annex);
        } else if p.at(Token::Inverse) {
            whole(p, Kind::InverseOf, inverse_of);
            p.eat(Token::Semicolon);
        } else if at_boundary(p) {
            return end(p);
        } else {
            let section = misspelt_heading(p);
            p.expected_one_of("a section such as `features`, or `end`", &SECTIONS.map(|(word, _)| word));
            match section {
                Some(section) => {
                    p.bump();
                    members(p, section);
                }
                None => p.skip_until(Kind::Error, at_boundary),
            }
        }
    }
}

fn header(p: &mut Parser) -> Read {
    qualified(p, Kind::Name)?;
    if p.at(Token::Extends) {
        return whole(p, Kind::Extends, |p| {
            p.bump();
            reference(p)?;
            bindings(p)
        });
    }
    bindings(p)
}

fn inverse_of(p: &mut Parser) -> Read {
    p.bump();
    need(p, Token::Of)?;
    reference(p)
}

fn check_place(p: &mut Parser, section: Section, implementation: bool) {
    let (belongs, help) = match section {
        Section::Features if implementation => ("type", "move this section to the type"),
        Section::Subcomponents | Section::Calls | Section::Connections if !implementation => {
            ("implementation", "move this section to an implementation, such as `system implementation S.impl`")
        }
        _ => return,
    };
    let message = format!("only a component {belongs} has `{}`", p.nth_text(0));
    p.report(Diagnostic::error(message).at(p.span()).help(help));
}

/// The declarations of a section, or `none;`.
pub fn items(p: &mut Parser, mut read: impl FnMut(&mut Parser)) {
    if p.at(Token::None) && p.nth(1) != Token::Colon {
        p.bump();
        p.expect(Token::Semicolon);
    }
    while starts_declaration(p) && !p.at(Token::End) || !at_boundary(p) && misspelt_heading(p).is_none() {
        read(p);
    }
}

fn members(p: &mut Parser, section: Section) {
    items(p, |p| match section {
        Section::Prototypes => item(p, Kind::Prototype, member::prototype),
        Section::Features | Section::RefinesType => item(p, Kind::Feature, member::feature),
        Section::Subcomponents => item(p, Kind::Subcomponent, member::subcomponent),
        Section::InternalFeatures => item(p, Kind::InternalFeature, member::internal_feature),
        Section::Calls => item(p, Kind::CallSequence, member::call_sequence),
        Section::Connections => item(p, Kind::Connection, member::connection),
        Section::Flows => item(p, Kind::Flow, member::flow),
        Section::Modes if member::at_mode_transition(p) => item(p, Kind::ModeTransition, member::mode_transition),
        Section::Modes => item(p, Kind::Mode, member::mode),
        Section::RequiredModes => item(p, Kind::RequiredMode, member::mode),
        Section::Properties => item(p, Kind::Association, value::association),
    });
}

pub fn annex(p: &mut Parser) -> Read {
    p.bump();
    name(p)?;
    if !p.eat(Token::None) {
        need(p, Token::AnnexText)?;
    }
    member::in_modes(p)
}

/// `(prototype => actual, ...)`, if there are any.
pub fn bindings(p: &mut Parser) -> Read {
    if !p.at(Token::LeftParen) {
        return Some(());
    }
    nested(p, |p| bracketed(p, |p| whole(p, Kind::Binding, binding)))
}

fn binding(p: &mut Parser) -> Read {
    name(p)?;
    need(p, Token::Associate)?;
    if p.at(Token::LeftParen) { bracketed(p, actual) } else { actual(p) }
}

fn actual(p: &mut Parser) -> Read {
    whole(p, Kind::Actual, |p| {
        if !category(p) {
            member::feature_words(p)?;
        }
        optional_reference(p)?;
        bindings(p)
    })
}
