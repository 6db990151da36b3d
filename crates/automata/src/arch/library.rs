//! The declarations of one or more files, with their names checked.

use base::limits::MAX_NESTING;
use base::{Diagnostic, FileId, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::errors::{listed, too_deep};
use super::syntax::{self, Body, Declaration, Number, Property, Reference, Sync, System};
use super::{Errors, Failure, Name};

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

impl Library {
    /// Reads files whose declarations may use each other's. After errors the result serves only to find more.
    pub fn read<'t>(files: impl IntoIterator<Item = (FileId, &'t str)>, diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (mut library, earlier) = (Self::default(), diagnostics.len());
        for (file, text) in files {
            let file = syntax::parse(file, text, diagnostics);
            library.declarations.extend(file.declarations);
            library.properties.extend(file.properties);
        }
        let mut errors = Errors::new(diagnostics);
        report_repeats("declaration", library.declarations.iter().map(|one| &one.name), &mut errors);
        report_repeats("property", library.properties.iter().map(|one| &one.name), &mut errors);
        let named = library.declarations.iter().enumerate().rev().map(|(at, one)| (one.name.text.clone(), at));
        library.by_name = named.collect();
        for at in 0..library.declarations.len() {
            let before = errors.count();
            let uses = library.check(&library.declarations[at], &mut errors);
            library.uses.push(uses);
            library.declarations[at].is_damaged |= errors.count() > before;
        }
        library.find_endless(&mut errors);
        library.has_errors = diagnostics[earlier..].iter().any(Diagnostic::is_error);
        library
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

    /// Gives the declarations that this one uses.
    fn check(&self, declaration: &Declaration, errors: &mut Errors<'_>) -> Vec<(usize, Option<Span>)> {
        let mut uses = Vec::new();
        report_repeats("parameter", declaration.parameters.iter().map(|(name, _)| name), errors);
        report_repeats("property", declaration.properties.iter().map(|one| &one.name), errors);
        let mut variables = Vec::new();
        for (name, default) in &declaration.parameters {
            check_numbers(default, &variables, errors);
            variables.push(name.text.as_str());
        }
        for Reference { name, arguments } in declaration.references() {
            check_numbers(arguments.iter().map(|(_, number)| number), &variables, errors);
            match self.find(&name.text) {
                Some(used) => uses.push((used, name.span)),
                None => {
                    let message = format!("there is no automaton, protocol or system `{}`", name.text);
                    errors.unknown(message, (&name.text, name.span), self.names());
                }
            }
        }
        match &declaration.body {
            Body::System(system) => check_system(system, variables, errors),
            Body::Protocol(term) => {
                term.bare_names(&mut |name, span| uses.extend(self.find_protocol(name).map(|used| (used, Some(span)))));
            }
            _ => {}
        }
        uses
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

    /// The declarations that are part of no other.
    fn tops(&self) -> Vec<usize> {
        let used: FxHashSet<_> = self.uses.iter().flatten().map(|&(used, _)| used).collect();
        (0..self.declarations.len()).filter(|at| !used.contains(at)).collect()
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

fn report_repeats<'a>(what: &str, names: impl Iterator<Item = &'a Name>, errors: &mut Errors<'_>) {
    let mut seen = FxHashSet::default();
    for name in names.filter(|name| !seen.insert(&name.text)) {
        errors.error(format!("there is another {what} named `{}`", name.text), name.span, "rename one of them");
    }
}

fn check_numbers<'a>(numbers: impl IntoIterator<Item = &'a Number>, variables: &[&str], errors: &mut Errors<'_>) {
    for Name { text, span } in numbers.into_iter().flat_map(Number::variables) {
        let message = || format!("there is no parameter or index `{text}`");
        if variables.contains(&text.as_str()) {
            continue;
        } else if base::nearest(text, variables).is_some_and(|near| near.len() > 1 || near.eq_ignore_ascii_case(text)) {
            errors.unknown(message(), (text, *span), variables);
        } else {
            let help = format!("declare it with `system Name({text} = 3)`, or end a link with `for {text} in 0..2`");
            errors.error(message(), *span, help);
        }
    }
}

fn check_system<'a>(system: &'a System, mut variables: Vec<&'a str>, errors: &mut Errors<'_>) {
    report_repeats("part", system.parts.iter().map(|part| &part.name), errors);
    check_numbers(system.parts.iter().flat_map(|part| &part.size), &variables, errors);
    if let Some((Sync::Buffered(capacity), _)) = &system.sync {
        check_numbers([capacity], &variables, errors);
    }
    let parameters = variables.len();
    for link in &system.links {
        for repetition in &link.loops {
            check_numbers([&repetition.first, &repetition.last], &variables, errors);
            variables.push(&repetition.index.text);
        }
        let mut check_path = |path: &syntax::Path| {
            check_numbers(path.pieces.iter().flat_map(|(_, index)| index), &variables, errors);
            Some(())
        };
        link.receiver.iter().chain([&link.part]).for_each(|path| _ = check_path(path));
        link.when.iter().for_each(|when| _ = when.try_map(&mut check_path));
        variables.truncate(parameters);
    }
}
