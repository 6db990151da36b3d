//! Property sets: their types first, then constants, bounds and defaults.

use std::sync::Arc;

use aadl_syntax::{Kind, Token};
use base::limits::MAX_NESTING;
use base::{Diagnostic, Severity};

use super::values::{factor, value_nodes};
use super::{Node, Resolver, Scope, is_readable, slip_of, written};
use crate::Value;
use crate::builtin::is_predeclared;
use crate::classifier::Origin;
use crate::property::{Definition, DefinitionId, DefinitionKind, Factor, Owners, PropertySet, Type, Undefined};

/// Definitions may use later ones, so each is resolved when it is first needed.
#[derive(Default)]
pub(super) struct Pending<'t> {
    list: Vec<(Node<'t>, Scope, Stage)>,
    /// The number types whose bounds wait for the constants.
    bounds: Vec<(Node<'t>, Scope, Arc<Type>)>,
    /// How many types and values are being resolved, each for the one before.
    pub depth: usize,
    /// A record may hold itself through a list.
    records: usize,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Declared,
    Typing,
    Typed,
    Evaluating,
    Done,
}

impl<'t> Resolver<'t> {
    pub(super) fn declare_property_set(&mut self, node: Node<'t>, name: Node<'t>) {
        let set = self.name(name);
        self.check_end(node, &set);
        let first = self.model.sets.by_name.get(&set.key).map(|first| first.name.span);
        if first.is_some_and(|first| self.model.origin(first) != Origin::BuiltIn) {
            self.declared_twice("property set", &set, first);
            if self.model.origin(set.span) == Origin::Imported {
                return;
            }
        }
        let earlier = self.model.sets.by_name.remove(&set.key);
        let mut definitions = earlier.map(|earlier| earlier.definitions).unwrap_or_default();
        // A package with no name holds what the set imports.
        self.scope = Scope { package: self.add_package(None), classifier: None, set: Some(set.key) };
        self.declare_section(node, false);
        let (first, predeclared) = (DefinitionId::at(self.definitions.list.len()), is_predeclared(set.as_str()));
        for child in node.children() {
            let kind = match child.kind() {
                Kind::TypeDefinition => DefinitionKind::Type,
                Kind::ConstantDefinition => DefinitionKind::Constant,
                Kind::PropertyDefinition => DefinitionKind::Property,
                _ => continue,
            };
            let Some(name) = child.child(Kind::Name).map(|name| self.name(name)) else { continue };
            let id = DefinitionId::at(self.definitions.list.len());
            if definitions.insert(name.key, id).is_some_and(|earlier| earlier >= first) {
                self.duplicate(&name);
            }
            if predeclared {
                self.model.sets.predeclared.insert(name.key, id);
            }
            let (inherit, owners) = (child.has(Token::Inherit), owners(child));
            let ty = Arc::default();
            self.model.sets.definitions.push(Definition {
                name,
                set: set.clone(),
                kind,
                ty,
                value: None,
                inherit,
                owners,
            });
            self.definitions.list.push((child, self.scope, Stage::Declared));
        }
        self.model.sets.by_name.insert(set.key, PropertySet { name: set, definitions });
    }

    pub(super) fn resolve_property_sets(&mut self) {
        let all = (0..self.definitions.list.len()).map(DefinitionId::at);
        all.clone().for_each(|id| self.advance(id, Stage::Typed));
        all.for_each(|id| self.advance(id, Stage::Done));
        let earlier = self.model.findings.list.len();
        for (range, scope, ty) in std::mem::take(&mut self.definitions.bounds) {
            self.scope = scope;
            let ends: Vec<_> = range.children().filter_map(|end| self.value(end, &ty).real()).collect();
            if let (Type::Number { bounds, .. }, &[low, high]) = (&*ty, &ends[..]) {
                bounds.get_or_init(|| [low, high]);
            }
        }
        // Common property sets write `0 Hz .. Max_Aadlinteger`, and a bound that is lost changes no value.
        for finding in &mut self.model.findings.list[earlier..] {
            finding.diagnostic.severity = Severity::Warning;
        }
    }

    /// Resolves the type of a definition, or its value, unless that is done.
    fn advance(&mut self, id: DefinitionId, goal: Stage) {
        let (node, scope, stage) = self.definitions.list[id.index()];
        if stage >= goal || stage == Stage::Typing && self.definitions.records > 0 {
            return;
        }
        let name = self.model.definition(id).name.clone();
        if matches!(stage, Stage::Typing | Stage::Evaluating) {
            return self.error(name.span, format!("`{name}` is defined by itself"), "give it a definition of its own");
        }
        // Each link of a chain is a definition, and a type or value in it.
        if self.definitions.depth > 2 * MAX_NESTING {
            let message = format!("`{name}` ends a chain of definitions longer than the limit of 10,000");
            return self.error(name.span, message, "shorten the chain");
        }
        let outer = std::mem::replace(&mut self.scope, scope);
        self.definitions.depth += 1;
        self.definitions.list[id.index()].2 = if goal == Stage::Typed { Stage::Typing } else { Stage::Evaluating };
        if goal == Stage::Typed {
            let ty = node.child(Kind::Type).filter(|_| is_readable(node)).map(|ty| self.property_type(ty, id));
            self.model.sets.definitions[id.index()].ty = ty.unwrap_or_default();
        } else {
            let ty = self.model.definition(id).ty.clone();
            self.model.sets.definitions[id.index()].value =
                value_nodes(node).next().map(|value| self.value(value, &ty));
        }
        self.definitions.list[id.index()].2 = goal;
        self.definitions.depth -= 1;
        self.scope = outer;
    }

    pub(super) fn constant_value(&mut self, id: DefinitionId) -> Value {
        self.advance(id, Stage::Done);
        self.model.definition(id).value.clone().unwrap_or(Value::Unknown)
    }

    /// The definition that a `Reference` names. `kind` is what the error calls it.
    pub(super) fn definition(&mut self, node: Node<'t>, kind: DefinitionKind) -> Option<DefinitionId> {
        let (text, at) = (written(node), node.span());
        let set = text.rsplit_once("::").map_or("", |(set, _)| set);
        match self.model.find_definition(self.scope.set, &text) {
            Ok(id) => return Some(id),
            Err(Undefined::Unknown) => self.report(self.model.undefined(kind, &text, at)),
            Err(Undefined::MissingSet) => match self.misspelt_set(set, &text[set.len()..]) {
                Some(meant) => {
                    self.error(at, format!("there is no property set `{set}`"), format!("did you mean `{meant}`?"))
                }
                None => self.warn_missing(set, at),
            },
        }
        None
    }

    /// The built-in set that is a slip away from `set` and holds the name, since ignoring that would change the model.
    fn misspelt_set(&self, set: &str, rest: &str) -> Option<String> {
        let holders = ["Data_Model", "Timing_Properties", "Thread_Properties", "Communication_Properties"];
        let meant = slip_of(set, &holders)?;
        self.model.find_definition(None, &format!("{meant}{rest}")).is_ok().then(|| meant.to_owned())
    }

    fn property_type(&mut self, node: Node<'t>, of: DefinitionId) -> Arc<Type> {
        self.definitions.depth += 1;
        let ty = match (node.child(Kind::Reference), node.tokens().next()) {
            (Some(reference), _) => self.named_type(reference),
            (None, first) => Arc::new(first.map_or(Type::Unknown, |first| self.written_type(node, first.kind, of))),
        };
        self.definitions.depth -= 1;
        if let Some(range) = node.child(Kind::Range) {
            self.definitions.bounds.push((range, self.scope, ty.clone()));
        }
        ty
    }

    fn named_type(&mut self, reference: Node<'t>) -> Arc<Type> {
        let Some(id) = self.definition(reference, DefinitionKind::Type) else { return Arc::default() };
        if self.model.definition(id).kind != DefinitionKind::Type {
            let message = format!("`{}` is not a property type", written(reference));
            self.error(reference.span(), message, "a property type is declared as `Name: type ...`");
            return Arc::default();
        }
        self.advance(id, Stage::Typed);
        self.model.definition(id).ty.clone()
    }

    fn written_type(&mut self, node: Node<'t>, first: Token, of: DefinitionId) -> Type {
        let inner = node.child(Kind::Type).map(|inner| self.property_type(inner, of));
        match first {
            Token::AadlBoolean => Type::Boolean,
            Token::AadlString => Type::String,
            Token::AadlInteger | Token::AadlReal => {
                Type::Number { real: first == Token::AadlReal, units: inner, bounds: Default::default() }
            }
            Token::Enumeration => {
                let Definition { name, set, .. } = self.model.definition(of);
                // A slip in these two would change the model, so they stay closed.
                let closed = name.is("Supported_Dispatch_Protocols") || name.is("Supported_Connection_Patterns");
                let open = !closed && set.is("AADL_Project") && self.model.origin(set.span) == Origin::BuiltIn;
                let literals = self.names(node, Kind::Name);
                Type::Enumeration { keys: literals.iter().map(|literal| literal.key).collect(), literals, open }
            }
            Token::Units => self.units(node),
            Token::Range => Type::Range(inner.unwrap_or_default()),
            Token::List => Type::List(inner.unwrap_or_default()),
            Token::Classifier => Type::Classifier(owners(node)),
            Token::Reference => Type::Reference(owners(node)),
            _ => {
                self.definitions.records += 1;
                let field = |field: Node<'t>| {
                    Some((self.name(field.child(Kind::Name)?), self.property_type(field.child(Kind::Type)?, of)))
                };
                let fields = node.children_of(Kind::Field).filter_map(field).collect();
                self.definitions.records -= 1;
                Type::Record(fields)
            }
        }
    }

    fn units(&mut self, node: Node<'t>) -> Type {
        let mut units: Vec<(crate::Name, Factor)> = Vec::new();
        for unit in node.children_of(Kind::Unit) {
            let Some(name) = unit.child(Kind::Name).map(|name| self.name(name)) else { continue };
            let mut size = Factor::Whole(1);
            if let Some(base) = unit.child(Kind::Reference).map(|base| self.name(base)) {
                let known = units.iter().find(|(earlier, _)| *earlier == base);
                match known.zip(unit.child(Kind::Number).and_then(factor)) {
                    Some(((_, base), factor)) => size = base.times(factor),
                    None => {
                        let error = Diagnostic::error(format!("`{name}` must be an earlier unit times a number"));
                        self.report(error.at(unit.span()).suggest(base.as_str(), units.iter().map(|(name, _)| name)));
                    }
                }
            }
            units.push((name, size));
        }
        Type::Units(units)
    }
}

fn owners(node: Node<'_>) -> Owners {
    let words = |owner: Node<'_>| owner.all_tokens().map(|leaf| leaf.text).collect::<Vec<_>>().join(" ").to_lowercase();
    let each = node
        .children_of(Kind::Owner)
        .map(|owner| if owner.has(Token::All) { Owners::ALL } else { Owners::of_words(&words(owner)) });
    each.reduce(Owners::union).unwrap_or(Owners::ALL)
}
