//! The declarations inside a classifier.

use super::classifier::{CATEGORIES, at_boundary, bindings, category};
use super::{Parser, Read, bracketed, eat_any, fail, indices, item, name, need, optional_reference, path};
use super::{reference, separated, starts_declaration, value, whole};
use crate::{Kind, Token};

/// `name :`, and says whether `refined to` follows.
fn label(p: &mut Parser) -> Option<bool> {
    name(p)?;
    need(p, Token::Colon)?;
    let refined = p.eat(Token::Refined);
    if refined {
        need(p, Token::To)?;
    }
    Some(refined)
}

/// `{ associations } in modes (...)`, both optional.
fn tail(p: &mut Parser) -> Read {
    if p.eat(Token::LeftBrace) {
        while !p.at(Token::RightBrace) && !at_boundary(p) && p.nth(1) != Token::Colon {
            item(p, Kind::Association, value::association);
        }
        need(p, Token::RightBrace)?;
    }
    in_modes(p)
}

pub fn in_modes(p: &mut Parser) -> Read {
    if !p.at(Token::In) || p.nth(1) == Token::Binding {
        return Some(());
    }
    whole(p, Kind::InModes, |p| {
        p.bump();
        need(p, Token::Modes)?;
        bracketed(p, |p| {
            whole(p, Kind::ModeReference, |p| {
                // AADL v1 names a mode transition `a -> b` or `(a -> b)`.
                let bracketed = p.eat(Token::LeftParen);
                reference(p)?;
                if eat_any(p, &[Token::Associate, Token::Arrow]) {
                    reference(p)?;
                }
                if bracketed { need(p, Token::RightParen) } else { Some(()) }
            })
        })
    })
}

pub fn prototype(p: &mut Parser) -> Read {
    label(p)?;
    if !category(p) {
        feature_words(p)?;
    }
    optional_reference(p)?;
    indices(p)?;
    tail(p)
}

/// `in event data port`, `requires bus access`, `out feature` and the like.
pub fn feature_words(p: &mut Parser) -> Read {
    if eat_any(p, &[Token::Provides, Token::Requires]) {
        if !category(p) {
            return fail(p, "`data`, `bus` or `subprogram`", &["data", "bus", "subprogram"]);
        }
        return need(p, Token::Access);
    }
    let directed = p.eat(Token::In) | p.eat(Token::Out);
    match (p.peek(), p.nth(1)) {
        (Token::Feature | Token::Port, Token::Group) => {
            category(p);
            if p.eat(Token::Inverse) { need(p, Token::Of) } else { Some(()) }
        }
        (Token::Feature, _) => need(p, Token::Feature),
        _ if !directed => {
            let words = ["in", "out", "provides", "requires", "feature"];
            fail(p, "`in`, `out`, `provides`, `requires` or `feature`", &words)
        }
        (Token::Parameter, _) => need(p, Token::Parameter),
        (Token::Event | Token::Data, _) => {
            p.eat(Token::Event);
            p.eat(Token::Data);
            need(p, Token::Port)
        }
        _ if p.eat_word("prototype") => Some(()),
        _ => fail(p, "`data port`, `event port`, `event data port` or `parameter`", &["data", "event", "parameter"]),
    }
}

pub fn feature(p: &mut Parser) -> Read {
    label(p)?;
    // AADL v1 writes `subprogram` or `server subprogram` for `provides subprogram access`.
    if p.at(Token::Subprogram) || p.nth(1) == Token::Subprogram && p.eat_word("server") {
        category(p);
    } else if !p.eat_word("prototype") {
        feature_words(p)?;
    }
    if p.nth(1) == Token::Name && p.nth(2) != Token::Colon {
        p.eat_word("prototype");
    }
    optional_reference(p)?;
    indices(p)?;
    tail(p)
}

pub fn internal_feature(p: &mut Parser) -> Read {
    label(p)?;
    p.eat(Token::Event);
    eat_any(p, &[Token::Data, Token::Subprogram]);
    eat_any(p, &[Token::Source, Token::Port]);
    p.eat_word("proxy");
    optional_reference(p)?;
    tail(p)
}

pub fn subcomponent(p: &mut Parser) -> Read {
    label(p)?;
    if !category(p) {
        return fail(p, "a component category such as `system` or `thread`", &CATEGORIES);
    }
    optional_reference(p)?;
    bindings(p)?;
    indices(p)?;
    if p.at(Token::LeftParen) {
        bracketed(p, |p| whole(p, Kind::Actual, |p| reference(p).and_then(|()| bindings(p))))?;
    }
    tail(p)
}

pub fn call_sequence(p: &mut Parser) -> Read {
    if !p.at(Token::LeftBrace) {
        label(p)?;
    }
    need(p, Token::LeftBrace)?;
    while !p.at(Token::RightBrace) && !at_boundary(p) {
        item(p, Kind::Call, call);
    }
    need(p, Token::RightBrace)?;
    tail(p)
}

fn call(p: &mut Parser) -> Read {
    label(p)?;
    need(p, Token::Subprogram)?;
    if p.eat(Token::Processor) {
        need(p, Token::Dot)?;
    }
    reference(p)?;
    tail(p)
}

/// The words that open a connection, which in AADL v1 needs no name.
pub fn at_connection(p: &Parser) -> bool {
    use Token::*;
    p.nth(1) != Colon
        && matches!(p.peek(), Port | Event | Data | Bus | Virtual | Subprogram | Feature | Parameter | Access)
}

pub fn connection(p: &mut Parser) -> Read {
    let refined = !at_connection(p) && label(p)?;
    match (p.peek(), p.nth(1)) {
        (Token::Feature | Token::Port, Token::Group) => drop(category(p)),
        (Token::Port | Token::Feature | Token::Parameter | Token::Access, _) => p.bump(),
        (Token::Event, _) | (Token::Data, Token::Port) => {
            p.eat(Token::Event);
            p.eat(Token::Data);
            need(p, Token::Port)?;
        }
        _ if category(p) => need(p, Token::Access)?,
        _ => return fail(p, "a kind of connection such as `port`", &["port", "feature", "parameter", "event", "data"]),
    }
    if !refined {
        path(p)?;
        if !eat_any(p, &[Token::Arrow, Token::BothWays, Token::DelayedArrow]) {
            return fail(p, "`->` or `<->`", &[]);
        }
        path(p)?;
    }
    tail(p)
}

pub fn flow(p: &mut Parser) -> Read {
    let refined = label(p)?;
    if p.eat(Token::End) {
        [Token::To, Token::End, Token::Flow].into_iter().try_for_each(|token| need(p, token))?;
    } else {
        need(p, Token::Flow)?;
        if !eat_any(p, &[Token::Source, Token::Sink, Token::Path]) {
            return fail(p, "`source`, `sink` or `path`", &["source", "sink", "path"]);
        }
    }
    if !refined {
        path(p)?;
        while p.eat(Token::Arrow) {
            path(p)?;
        }
    }
    tail(p)
}

pub fn mode(p: &mut Parser) -> Read {
    label(p)?;
    p.eat(Token::Initial);
    if !p.eat(Token::Mode) {
        return fail(p, "`mode` or `initial mode`", &["mode", "initial"]);
    }
    tail(p)
}

pub fn at_mode_transition(p: &Parser) -> bool {
    matches!(p.nth(if starts_declaration(p) { 3 } else { 1 }), Token::Minus | Token::Comma)
}

pub fn mode_transition(p: &mut Parser) -> Read {
    if starts_declaration(p) {
        label(p)?;
    }
    separated(p, reference)?;
    need(p, Token::Minus)?;
    need(p, Token::LeftBracket)?;
    separated(p, path)?;
    need(p, Token::RightBracket)?;
    need(p, Token::Arrow)?;
    reference(p)?;
    tail(p)
}
