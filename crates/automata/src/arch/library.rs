//! The declarations of one or more files, with their names checked.

use base::limits::MAX_NESTING;
use base::{Diagnostic, FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::errors::{listed, too_deep};
use super::names::report_repeats;
use super::syntax::{self, Body, Declaration, Number, Property, Reference};
use super::{Errors, Failure, Name};
use crate::Automaton;

#[derive(Default)]
pub struct Library {
    pub(super) declarations: Vec<Declaration>,
    by_name: FxHashMap<String, usize>,
    /// For each declaration, those that it names.
    pub(super) uses: Vec<Vec<(usize, Option<Span>)>>,
    /// The declarations that contain themselves, or are nested too deep.
    pub(super) endless: FxHashSet<usize>,
    properties: Vec<Property>,
    has_errors: bool,
}

/// A declaration, with a value for each of its parameters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Root {
    pub(super) declaration: usize,
    pub(super) arguments: Vec<i64>,
}

/// Collects files whose declarations may use each other's.
#[derive(Default)]
pub struct Reader(Library);

impl Reader {
    /// Gives the paths of the `.arch` files that this one imports.
    pub fn add(&mut self, file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Vec<Name> {
        let earlier = diagnostics.len();
        let file = syntax::parse(file, text, diagnostics);
        self.0.declarations.extend(file.declarations);
        self.0.properties.extend(file.properties);
        self.0.has_errors |= diagnostics[earlier..].iter().any(Diagnostic::is_error);
        file.includes
    }

    /// Reports a file that cannot be added.
    pub fn refuse(&mut self, error: Diagnostic, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.push(error);
        self.0.has_errors = true;
    }

    /// After errors the result serves only to find more.
    pub fn finish(self, diagnostics: &mut Vec<Diagnostic>) -> Library {
        let Self(mut library) = self;
        let mut errors = Errors::new(diagnostics);
        report_repeats("declaration", library.declarations.iter().map(|one| &one.name), &mut errors);
        report_repeats("property", library.properties.iter().map(|one| &one.name), &mut errors);
        let named = library.declarations.iter().enumerate().rev().map(|(at, one)| (one.name.text.clone(), at));
        library.by_name = named.collect();
        for at in 0..library.declarations.len() {
            let before = errors.count();
            library.declarations[at].check_names(&mut errors);
            library.declarations[at].is_damaged |= errors.count() > before;
            library.uses.push(library.used_by(&library.declarations[at], &mut errors));
        }
        library.find_endless(&mut errors);
        library.has_errors |= errors.count() > 0;
        library
    }
}

impl Library {
    /// Reads one file that imports no other.
    pub fn read(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut reader = Reader::default();
        reader.add(file, text, diagnostics);
        reader.finish(diagnostics)
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(super) fn find_protocol(&self, name: &str) -> Option<usize> {
        self.find(name).filter(|&at| matches!(self.declarations[at].body, Body::Protocol(_)))
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.declarations.iter().map(|declaration| declaration.name.text.as_str())
    }

    fn used_by(&self, declaration: &Declaration, errors: &mut Errors<'_>) -> Vec<(usize, Option<Span>)> {
        let mut uses = Vec::new();
        for Reference { name, .. } in declaration.references() {
            match self.find(&name.text) {
                Some(used) => uses.push((used, name.span)),
                None => {
                    let message = format!("there is no automaton, protocol or system `{}`", name.text);
                    errors.unknown(message, (&name.text, name.span), self.names());
                }
            }
        }
        if let Body::Protocol(term) = &declaration.body {
            term.bare_names(&mut |name, span| uses.extend(self.find_protocol(name).map(|used| (used, Some(span)))));
        }
        uses
    }

    /// Asks `open` for each automaton that the root imports, by its path, unless it has been given before.
    pub fn import(&self, root: &Root, mut open: impl FnMut(&Name) -> Option<Automaton>) {
        let (mut pending, mut seen) = (vec![root.declaration], FxHashSet::default());
        while let Some(at) = pending.pop() {
            pending.extend(self.uses[at].iter().map(|&(used, _)| used).filter(|&used| seen.insert(used)));
            if let Body::Import(path, known) = &self.declarations[at].body
                && known.get().is_none()
                && let Some(automaton) = open(path)
            {
                known.get_or_init(|| automaton.into());
            }
        }
    }

    fn find_endless(&mut self, errors: &mut Errors<'_>) {
        const OPEN: usize = usize::MAX;
        let mut depths = vec![0; self.uses.len()];
        let mut stack: Vec<_> = (0..depths.len()).rev().map(|first| (first, 0)).collect();
        while let Some((at, next)) = stack.pop() {
            if next == 0 && depths[at] != 0 {
                continue;
            }
            depths[at] = OPEN;
            let name = &self.declarations[at].name;
            if let Some(&(used, span)) = self.uses[at].get(next) {
                stack.extend([(at, next + 1), (used, 0)]);
                if depths[used] == OPEN && self.endless.insert(at) {
                    let through = if used == at { String::new() } else { format!(", through `{}`", name.text) };
                    let message = format!("`{}` contains itself{through}", self.declarations[used].name.text);
                    let is_protocol = matches!(self.declarations[at].body, Body::Protocol(_));
                    errors.error(message, span, if is_protocol { "repeat with `*`" } else { "it would have no end" });
                }
                continue;
            }
            let below = self.uses[at].iter().map(|&(used, _)| depths[used]).filter(|&depth| depth != OPEN).max();
            depths[at] = 1 + below.unwrap_or(0);
            if depths[at] > MAX_NESTING + 1 && self.endless.insert(at) && depths[at] == MAX_NESTING + 2 {
                errors.add(too_deep().at(name.span));
            }
        }
    }

    /// The systems that are part of no other, or with no such system the automata that are.
    fn tops(&self) -> Vec<usize> {
        let used: FxHashSet<_> = self.uses.iter().flatten().map(|&(used, _)| used).collect();
        let is_system = |&at: &usize| matches!(self.declarations[at].body, Body::System(_) | Body::Alias { .. });
        let (systems, others): (Vec<_>, _) = (0..self.uses.len()).filter(|at| !used.contains(at)).partition(is_system);
        if systems.is_empty() { others } else { systems }
    }

    /// The declaration that `written` names, as in `Shop` or `Ring(8)`, or else the only one that is part of no other.
    pub fn root(&self, written: Option<&str>, diagnostics: &mut Vec<Diagnostic>) -> Result<Root, Failure> {
        let mut errors = Errors::new(diagnostics);
        let Some(written) = written else {
            let tops = self.tops();
            let names: Vec<_> = tops.iter().map(|&top| &self.declarations[top].name.text).collect();
            return match tops[..] {
                [only] => self.apply(only, &[], None, &[], &mut errors),
                [] => Err(errors.error("there is no automaton or system", None, "write `automaton Name { ... }`")),
                _ => {
                    let help = format!("name one, as in `FILE#{}` or `--root {0}`", names[names.len() - 1]);
                    Err(errors.error(format!("there are several roots: {}", listed(&names)), None, help))
                }
            };
        };
        let reference = Reference::parse(written).filter(|_| self.find(written).is_none());
        let (name, arguments) = reference.as_ref().map_or((written, &[][..]), |one| (&one.name.text, &one.arguments));
        let Some(declaration) = self.find(name) else {
            let known = listed(&self.names().collect::<Vec<_>>());
            let known = if known.is_empty() { known } else { format!(", only {known}") };
            let error = Diagnostic::error(format!("there is no automaton or system `{name}`{known}"));
            return Err(errors.add(error.suggest(name, self.names())));
        };
        // The places in `written` are in no file.
        let mut placed = Vec::new();
        let root = self.apply(declaration, arguments, None, &[], &mut Errors::new(&mut placed));
        diagnostics.extend(placed.into_iter().map(|diagnostic| diagnostic.at(None)));
        root
    }

    /// Between them, these contain every declaration whose sizes are known.
    pub fn all_roots(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<Root> {
        let is_sized = |at: usize| self.declarations[at].parameters.iter().all(|(_, default)| default.is_some());
        let users = (0..self.uses.len()).filter(|&at| is_sized(at) && !self.endless.contains(&at));
        let used: FxHashSet<_> = users.flat_map(|at| &self.uses[at]).map(|&(used, _)| used).collect();
        let mut errors = Errors::new(diagnostics);
        let tops = (0..self.uses.len()).filter(|&at| is_sized(at) && !used.contains(&at));
        tops.filter_map(|top| self.apply(top, &[], None, &[], &mut errors).ok()).collect()
    }

    /// Those that [`Self::properties`] has something for, as far as their sizes are known.
    pub fn roots_with_properties(&self) -> Vec<Root> {
        let only = Some(self.tops()).filter(|tops| tops.len() == 1 && !self.properties.is_empty()).unwrap_or_default();
        let wanted =
            (0..self.uses.len()).filter(|at| only.contains(at) || !self.declarations[*at].properties.is_empty());
        wanted.filter_map(|at| self.apply(at, &[], None, &[], &mut Errors::new(&mut Vec::new())).ok()).collect()
    }

    /// Gives each parameter of a declaration its argument, or else its default.
    pub(super) fn apply(
        &self,
        declaration: usize,
        arguments: &[(Option<Name>, Number)],
        span: Option<Span>,
        variables: &[(&str, i64)],
        errors: &mut Errors<'_>,
    ) -> Result<Root, Failure> {
        let Declaration { name: Name { text: owner, .. }, parameters, .. } = &self.declarations[declaration];
        let names = || parameters.iter().map(|(name, _)| name.text.as_str());
        let mut given = vec![None; parameters.len()];
        for (position, (name, number)) in arguments.iter().enumerate() {
            let position = match name {
                Some(Name { text, span }) => names().position(|known| known == text).ok_or_else(|| {
                    errors.unknown(format!("`{owner}` has no parameter `{text}`"), (text, *span), names())
                })?,
                None => position,
            };
            let value = number.value(variables).map_err(|error| errors.add(error))?;
            if given.get_mut(position).is_none_or(|slot| slot.replace(value).is_some()) {
                let known = if given.is_empty() { "none".into() } else { listed(&names().collect::<Vec<_>>()) };
                let message = format!("`{owner}` has no parameter left for this");
                return Err(errors.error(message, number.span, format!("it has {known}")));
            }
        }
        let mut values = Vec::new();
        for ((Name { text, .. }, default), given) in parameters.iter().zip(given) {
            let value = given.map(Ok).or_else(|| Some(default.as_ref()?.value(&values))).ok_or_else(|| {
                let help = format!("write `{owner}({text} = 3)`, or give it a default");
                errors.error(format!("`{owner}` needs a value for `{text}`"), span, help)
            })?;
            values.push((text.as_str(), value.map_err(|error| errors.add(error))?));
        }
        Ok(Root { declaration, arguments: values.into_iter().map(|(_, value)| value).collect() })
    }

    /// Those of the root, or of what it is another name for, and then those outside every declaration.
    pub fn properties(&self, root: &Root) -> impl Iterator<Item = &Property> {
        let target = |&at: &usize| match &self.declarations[at].body {
            Body::Alias { target, is_primitive: false } if !self.endless.contains(&at) => self.find(&target.name.text),
            _ => None,
        };
        let own =
            std::iter::successors(Some(root.declaration), target).flat_map(|at| &self.declarations[at].properties);
        own.chain(&self.properties)
    }

    pub fn all_properties(&self) -> impl Iterator<Item = &Property> {
        self.declarations.iter().flat_map(|declaration| &declaration.properties).chain(&self.properties)
    }
}
