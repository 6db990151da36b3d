//! The text of an `.arch` file as a tree, in which everything keeps its place.

mod automaton;
mod file;
mod lexer;
mod number;
mod protocol;
mod system;
mod tokens;

use std::sync::{Arc, OnceLock};

use base::Span;
pub(super) use file::parse;
pub(super) use lexer::word_length;
pub(super) use number::Number;
pub use tokens::{Parsed, Tokens};

use super::{Condition, Filter, Name, Policy};
use crate::{Action, Automaton, Kind, Modality};

#[derive(Default)]
pub(super) struct File {
    pub declarations: Vec<Declaration>,
    /// Those outside every declaration.
    pub properties: Vec<Property>,
    /// The paths of other `.arch` files.
    pub includes: Vec<Name>,
}

pub(super) struct Declaration {
    pub name: Name,
    /// Each with its default.
    pub parameters: Vec<(Name, Option<Number>)>,
    pub body: Body,
    pub properties: Vec<Property>,
    /// Some of it could not be read.
    pub is_damaged: bool,
}

pub(super) enum Body {
    Automaton {
        automaton: Arc<Automaton>,
        shared: Vec<String>,
    },
    Protocol(Term),
    /// `import "path" as Name`, and the automaton once it is supplied.
    Import(Name, OnceLock<Arc<Automaton>>),
    System(System),
    /// `system A = B(3)` or `system A = primitive B`.
    Alias {
        target: Reference,
        is_primitive: bool,
    },
}

/// `property name: formula`. The formula is left to the parser of properties.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: Name,
    pub formula: Span,
}

#[derive(Default)]
pub(super) struct System {
    pub parts: Vec<Part>,
    pub links: Vec<Link>,
    /// It has a `bind` or `expose` line, if only `expose nothing`.
    pub is_wired: bool,
    pub sync: Option<(Sync, Span)>,
    pub filter: Option<Filter>,
}

pub(super) struct Part {
    pub name: Name,
    pub size: Option<Number>,
    pub of: Reference,
}

/// `Ring`, `Ring(8)` or `Ring(N = 8)`.
#[derive(Clone)]
pub(super) struct Reference {
    pub name: Name,
    pub arguments: Vec<(Option<Name>, Number)>,
}

pub(super) enum Sync {
    Named(Policy),
    Buffered(Number),
}

/// A `bind` line, or with no receiver an `expose` line.
pub(super) struct Link {
    pub part: Path,
    pub receiver: Option<Path>,
    pub actions: Vec<(Name, Option<Kind>)>,
    pub when: Option<Condition<Path>>,
    pub loops: Vec<Loop>,
}

/// `for index in first..last`.
pub(super) struct Loop {
    pub index: Name,
    pub first: Number,
    pub last: Number,
}

pub(super) struct Path {
    /// Names, each with the index after it.
    pub pieces: Vec<(String, Option<Number>)>,
    pub span: Span,
}

/// A regular expression over actions.
pub(super) enum Term {
    Nothing,
    /// One with no `?` or `!` may be the name of a protocol.
    Action(Action, Modality, Span),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    Interleaving(Vec<Term>),
    /// One or more of them, interleaved.
    AnyOf(Vec<Term>),
    Repetition(Box<Term>),
}

impl Declaration {
    /// What its parts are.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let (parts, target) = match &self.body {
            Body::System(system) => (&system.parts[..], None),
            Body::Alias { target, .. } => (&[][..], Some(target)),
            _ => (&[][..], None),
        };
        parts.iter().map(|part| &part.of).chain(target)
    }
}

impl Term {
    /// Calls `visit` on each name that has no `?` or `!`.
    pub fn bare_names<'a>(&'a self, visit: &mut impl FnMut(&'a str, Span)) {
        match self {
            Self::Action(action, _, span) if action.kind == Kind::Internal => visit(&action.name, *span),
            Self::Nothing | Self::Action(..) => {}
            Self::Repetition(inner) => inner.bare_names(visit),
            Self::Sequence(terms) | Self::Choice(terms) | Self::Interleaving(terms) | Self::AnyOf(terms) => {
                terms.iter().for_each(|term| term.bare_names(visit));
            }
        }
    }
}
