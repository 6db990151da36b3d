//! From declarations to a hierarchy: sizes get their values, loops are unrolled and protocols become automata.

use std::sync::Arc;

use base::limits::{MAX_COMPONENTS, MAX_NESTING};
use base::{Budget, Diagnostic};
use rustc_hash::FxHashMap;

use super::errors::{MAX_SYNCHRONISATIONS, too_deep, too_many_components, too_many_synchronisations};
use super::syntax::{self, Link, Loop, Number, Reference, Sync};
use super::{
    Bind, Body, Definition, DefinitionId, Errors, Exposure, Failure, Hierarchy, Library, Part, Policy, Root, System,
    protocol,
};
use crate::Automaton;

/// The longest queue of `sync buffered`.
const MAX_QUEUE: i64 = 10_000;

type Variables<'a> = Vec<(&'a str, i64)>;

struct Elaborator<'a, 'd> {
    library: &'a Library,
    budget: &'a Budget,
    errors: Errors<'d>,
    hierarchy: Hierarchy,
    done: FxHashMap<Root, DefinitionId>,
    protocols: FxHashMap<usize, Arc<Automaton>>,
    /// How often the loops have turned.
    turns: u64,
}

impl Library {
    /// What has errors is marked in the result, so that [`Hierarchy::check`] can look for more in the rest.
    pub fn hierarchy(
        &self,
        root: &Root,
        budget: &Budget,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Hierarchy, Failure> {
        let (hierarchy, done, protocols, turns) = Default::default();
        let errors = Errors::new(diagnostics);
        let mut elaborator = Elaborator { library: self, budget, errors, hierarchy, done, protocols, turns };
        elaborator.define(root)?;
        Ok(elaborator.hierarchy)
    }
}

impl<'a> Elaborator<'a, '_> {
    fn define(&mut self, root: &Root) -> Result<DefinitionId, Failure> {
        if let Some(&known) = self.done.get(root) {
            return Ok(known);
        }
        self.budget.poll()?;
        let declaration = &self.library.declarations[root.declaration];
        if self.done.len() > MAX_COMPONENTS {
            return Err(self.errors.add(too_many_components(&declaration.name.text).at(declaration.name.span)));
        }
        let names = declaration.parameters.iter().map(|(name, _)| name.text.as_str());
        let mut variables: Variables<'a> = names.zip(root.arguments.iter().copied()).collect();
        let (errors, mut is_damaged) = (self.errors.count(), declaration.is_damaged);
        let body = match &declaration.body {
            _ if self.library.endless.contains(&root.declaration) => None,
            syntax::Body::Automaton { automaton, shared } => {
                Some(Body::Automaton { automaton: automaton.clone(), shared: shared.clone() })
            }
            syntax::Body::Import(_, supplied) => {
                supplied.get().map(|automaton| Body::Automaton { automaton: automaton.clone(), shared: Vec::new() })
            }
            syntax::Body::Protocol(_) => {
                Some(Body::Automaton { automaton: self.protocol(root.declaration)?, shared: Vec::new() })
            }
            syntax::Body::System(system) => Some(Body::System(self.system(declaration, system, &mut variables)?)),
            syntax::Body::Alias { target, is_primitive } => {
                let target = self.reference(target, &variables)?;
                is_damaged |= self.hierarchy[target].is_damaged;
                Some(if *is_primitive { Body::Primitive(target) } else { self.hierarchy[target].body.clone() })
            }
        };
        let arguments: Vec<_> = root.arguments.iter().map(i64::to_string).collect();
        let arguments = if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
        is_damaged |= body.is_none() || self.errors.count() > errors;
        let body = body.unwrap_or(Body::System(System::default()));
        let name = format!("{}{arguments}", declaration.name.text);
        let id = self.hierarchy.add(Definition { name, span: declaration.name.span, body, is_damaged });
        self.done.insert(root.clone(), id);
        Ok(id)
    }

    fn reference(&mut self, reference: &Reference, variables: &Variables<'_>) -> Result<DefinitionId, Failure> {
        let Reference { name, arguments } = reference;
        let known = self.library.find(&name.text).filter(|_| arguments.iter().all(|one| is_closed(&one.1, variables)));
        match known.map(|target| self.library.apply(target, arguments, name.span, variables, &mut self.errors)) {
            Some(Ok(root)) => self.define(&root),
            _ => Ok(self.hierarchy.add(Definition { is_damaged: true, ..Definition::system("", System::default()) })),
        }
    }

    fn protocol(&mut self, at: usize) -> Result<Arc<Automaton>, Failure> {
        if let Some(known) = self.protocols.get(&at) {
            return Ok(known.clone());
        }
        let library = self.library;
        for &(used, _) in library.uses[at].iter().filter(|(used, _)| !library.endless.contains(used)) {
            self.protocol(used)?;
        }
        let declaration = &library.declarations[at];
        let syntax::Body::Protocol(term) = &declaration.body else { unreachable!("a protocol uses only protocols") };
        let named = |name: &str| self.protocols.get(&library.find_protocol(name)?).map(Arc::as_ref);
        let automaton = Arc::new(protocol::build(&declaration.name, term, &named, self.budget, &mut self.errors)?);
        self.protocols.insert(at, automaton.clone());
        Ok(automaton)
    }

    /// An unknown name in a number has been reported by the library.
    fn value(&mut self, number: &Number, variables: &Variables<'_>) -> Option<i64> {
        is_closed(number, variables).then(|| number.value(variables).map_err(|error| self.errors.add(error)).ok())?
    }

    fn system(
        &mut self,
        declaration: &syntax::Declaration,
        written: &'a syntax::System,
        variables: &mut Variables<'a>,
    ) -> Result<System, Failure> {
        let mut system = System { filter: written.filter.clone(), is_wired: written.is_wired, ..System::default() };
        for syntax::Part { name, size, of } in &written.parts {
            let definition = self.reference(of, variables)?;
            let size = match size.as_ref().map(|size| (self.value(size, variables), size.span)) {
                Some((Some(size @ ..0), span)) => {
                    self.errors.add(Diagnostic::error(format!("an array cannot have {size} elements")).at(span));
                    continue;
                }
                Some((Some(size), span)) if size > MAX_COMPONENTS as i64 => {
                    return Err(self.errors.add(too_many_components(&declaration.name.text).at(span)));
                }
                Some((None, _)) => continue,
                known => known.and_then(|(size, _)| size).map(|size| size as u32),
            };
            system.parts.push(Part { name: name.clone(), size, definition });
        }
        system.policy = match &written.sync {
            None => Policy::Handshake,
            Some((Sync::Named(policy), _)) => *policy,
            Some((Sync::Buffered(capacity), _)) => {
                let value = self.value(capacity, variables).unwrap_or(1);
                if !(1..=MAX_QUEUE).contains(&value) {
                    let help = if value < 1 { "for no queue, use `sync handshake`" } else { "the limit is 10,000" };
                    self.errors.error(format!("a queue cannot hold {value} messages"), capacity.span, help);
                }
                Policy::Buffered(value.clamp(1, MAX_QUEUE) as u32)
            }
        };
        for link in &written.links {
            if link.loops.len() > MAX_NESTING {
                return Err(self.errors.add(too_deep().at(link.part.span)));
            }
            self.unroll(&declaration.name.text, link, &link.loops, variables, &mut system)?;
        }
        Ok(system)
    }

    /// Tells whether there was no error, so that a loop reports only its first.
    fn unroll(
        &mut self,
        owner: &str,
        link: &Link,
        loops: &'a [Loop],
        variables: &mut Variables<'a>,
        system: &mut System,
    ) -> Result<bool, Failure> {
        let Some((Loop { index, first, last }, inner)) = loops.split_first() else {
            return Ok(self.link(link, variables, system).is_some());
        };
        let (Some(from), Some(to)) = (self.value(first, variables), self.value(last, variables)) else {
            return Ok(false);
        };
        self.budget.poll()?;
        self.turns = self.turns.saturating_add(to.saturating_sub(from).saturating_add(1).max(0) as u64);
        if self.turns > MAX_SYNCHRONISATIONS {
            return Err(self.errors.add(too_many_synchronisations(owner).at(first.span.to(last.span))));
        }
        for value in from..=to {
            variables.push((&index.text, value));
            let is_sound = self.unroll(owner, link, inner, variables, system)?;
            variables.pop();
            if !is_sound {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn link(&mut self, link: &Link, variables: &Variables<'_>, system: &mut System) -> Option<()> {
        let mut name = |path: &syntax::Path| {
            let is_known = path.pieces.iter().flat_map(|(_, index)| index).all(|index| is_closed(index, variables));
            is_known.then(|| path.name(variables).map_err(|error| self.errors.add(error)).ok())?
        };
        let part = name(&link.part)?;
        let when = match &link.when {
            Some(when) => Some(when.try_map(&mut name)?),
            None => None,
        };
        if let Some(receiver) = &link.receiver {
            let actions = link.actions.iter().map(|(action, _)| action.clone()).collect();
            system.binds.push(Bind { sender: part, receiver: name(receiver)?, actions, when });
        } else {
            system.exposures.push(Exposure { part, actions: link.actions.clone(), when });
        }
        Some(())
    }
}

fn is_closed(number: &Number, variables: &Variables<'_>) -> bool {
    number.variables().all(|name| variables.iter().any(|(known, _)| *known == name.text))
}
