//! Property values, each read as the type that its place asks for.

use std::ops::RangeInclusive;
use std::sync::Arc;

use aadl_syntax::{Kind, Token, integer_value, real_value, string_value};
use base::{Diagnostic, Span};

use super::uses::Need;
use super::{NO_PACKAGE, Node, Resolver, written};
use crate::member::with_article;
use crate::property::{DefinitionKind, Factor, Owners, Type};
use crate::{Name, Value};

/// The children of a node that are values.
pub(super) fn value_nodes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children()
        .filter(|child| !matches!(child.kind(), Kind::Name | Kind::Type | Kind::Owner | Kind::InModes | Kind::Error))
}

/// The number in a `Number`, without its unit.
pub(super) fn factor(node: Node<'_>) -> Option<Factor> {
    let leaf = node.all_tokens().next()?;
    match leaf.kind {
        Token::Integer => integer_value(leaf.text).map(Factor::Whole),
        _ => real_value(leaf.text).map(Factor::Real),
    }
}

/// Constants built from constants could otherwise double in size at each step.
const MAX_PARTS: usize = 1_000_000;

impl<'t> Resolver<'t> {
    /// An error is reported, and gives [`Value::Unknown`].
    pub(super) fn value(&mut self, node: Node<'t>, ty: &Type) -> Value {
        self.definitions.depth += 1;
        let value = self.checked_value(node, ty).unwrap_or_else(|error| {
            self.report(error);
            Value::Unknown
        });
        self.definitions.depth -= 1;
        if let (Type::Number { bounds, .. }, Some(number)) = (ty, value.real())
            && let Some([low, high]) = bounds.get().filter(|[low, high]| number < *low || number > *high)
        {
            self.error(node.span(), "this value is out of range".into(), format!("its type allows {low} .. {high}"));
        }
        value
    }

    fn checked_value(&mut self, node: Node<'t>, ty: &Type) -> Result<Value, Diagnostic> {
        let mut parts = value_nodes(node);
        let first = node.all_tokens().next().map_or(Token::Eof, |leaf| leaf.kind);
        Ok(match (node.kind(), ty) {
            (_, Type::Unknown) | (Kind::ComputedValue, _) => Value::Unknown,
            (Kind::Reference, _) => self.named_value(node, ty)?,
            (Kind::List, Type::List(item)) => Value::List(parts.map(|part| self.value(part, item)).collect()),
            // One value stands for a list of it, and brackets may only group.
            (_, Type::List(item)) => Value::List([self.value(node, item)].into()),
            (Kind::List, _) => match (parts.next(), parts.next()) {
                (Some(only), None) => self.checked_value(only, ty)?,
                _ => return Err(mismatch(node, ty)),
            },
            (Kind::Literal, Type::String) if first == Token::String => Value::String(string_value(node.text()).into()),
            (Kind::Literal, Type::Boolean) if first != Token::String => Value::Boolean(first == Token::True),
            (Kind::Number, Type::Number { real, units, .. }) => number(node, *real, units.as_deref())?,
            (Kind::Unary, Type::Boolean | Type::Number { .. })
                if (first == Token::Not) == matches!(ty, Type::Boolean) =>
            {
                match (first, self.checked_value(parts.next().unwrap_or(node), ty)?) {
                    (Token::Plus, value) => value,
                    (_, Value::Boolean(value)) => Value::Boolean(!value),
                    (_, Value::Integer(value)) => Value::Integer(-value),
                    (_, Value::Real(value)) => Value::Real(-value),
                    _ => Value::Unknown,
                }
            }
            (Kind::Logic, Type::Boolean) => {
                let operands: Vec<_> = parts.map(|part| self.value(part, ty).boolean()).collect();
                let decisive = node.has(Token::Or);
                match () {
                    () if operands.contains(&Some(decisive)) => Value::Boolean(decisive),
                    () if operands.contains(&None) => Value::Unknown,
                    () => Value::Boolean(!decisive),
                }
            }
            (Kind::Range, Type::Range(number)) => {
                let mut ends = parts.map(|part| self.value(part, number)).collect::<Vec<_>>().into_iter();
                let ends = [(); 2].map(|()| ends.next().unwrap_or(Value::Unknown));
                if ends[0].real().zip(ends[1].real()).is_some_and(|(low, high)| low > high) {
                    return Err(Diagnostic::error("this range is empty")
                        .at(node.span())
                        .help("write the lower end first"));
                }
                Value::Range(Arc::new(ends))
            }
            // AADL v1 gave a latency as one number, and an entry point as a string.
            (Kind::Number, Type::Range(number)) if self.scope.package == NO_PACKAGE.package => {
                let value = self.value(node, number);
                Value::Range(Arc::new([value.clone(), value]))
            }
            (Kind::Literal, Type::Classifier(_)) if self.scope.package == NO_PACKAGE.package => Value::Unknown,
            (Kind::Record, Type::Record(fields)) => {
                Value::Record(parts.filter_map(|part| self.field(part, fields)).collect())
            }
            (Kind::ClassifierValue, Type::Classifier(owners)) => self.classifier_value(node, *owners),
            (Kind::ReferenceValue, Type::Reference(owners)) => self.reference_value(node, *owners)?,
            _ => return Err(mismatch(node, ty)),
        })
    }

    /// A literal, a unit, a constant or another property.
    fn named_value(&mut self, node: Node<'t>, ty: &Type) -> Result<Value, Diagnostic> {
        let name = self.name(node);
        let (literals, units, known) = match ty {
            Type::Enumeration { literals, keys, .. } => (&literals[..], &[][..], keys.contains(&name.key)),
            Type::Units(units) => (&[][..], &units[..], units.iter().any(|(unit, _)| *unit == name)),
            _ => (&[][..], &[][..], false),
        };
        if known {
            return Ok(Value::Literal(name));
        }
        let found = self.model.find_definition(self.scope.set, name.as_str()).ok().map(|id| self.model.definition(id));
        let fits = found.is_some_and(|found| found.kind != DefinitionKind::Type && ty.accepts(&found.ty));
        if let (Type::List(item), false) = (ty, fits) {
            return Ok(Value::List([self.named_value(node, item)?].into()));
        }
        if !fits && literals.len() + units.len() > 0 && !name.as_str().contains(':') {
            let open = matches!(ty, Type::Enumeration { open: true, .. });
            let report: fn(String) -> Diagnostic = if open { Diagnostic::warning } else { Diagnostic::error };
            let problem = report(format!("`{name}` is not {}", ty.describe())).at(name.span);
            self.report(self.model.suggest(
                problem,
                name.as_str(),
                literals.iter().chain(units.iter().map(|(unit, _)| unit)),
            ));
            return Ok(if open { Value::Literal(name) } else { Value::Unknown });
        }
        if found.is_some() && !fits {
            return Err(mismatch(node, ty));
        }
        let Some(id) = self.definition(node, DefinitionKind::Constant) else { return Ok(Value::Unknown) };
        if self.model.definition(id).kind == DefinitionKind::Property {
            if matches!(ty, Type::Number { real: false, units: None, .. }) {
                self.model.sizing.insert(id);
            }
            return Ok(Value::Property(id));
        }
        let value = self.constant_value(id);
        let parts = std::cell::Cell::new(0);
        if value.any(&|_| parts.replace(parts.get() + 1) > MAX_PARTS) {
            return Err(Diagnostic::error("this constant has more parts than the limit of 1,000,000").at(name.span));
        }
        value.classifier().inspect(|&id| self.note_use(id));
        Ok(match (ty, value) {
            (Type::Number { real: true, .. }, Value::Integer(whole)) => Value::Real(whole as f64),
            (_, value) => value,
        })
    }

    fn field(&mut self, node: Node<'t>, fields: &[(Name, Arc<Type>)]) -> Option<(Name, Value)> {
        let name = self.name(node.child(Kind::Name)?);
        let Some((_, ty)) = fields.iter().find(|(field, _)| *field == name) else {
            let error = Diagnostic::error(format!("this record has no field `{name}`")).at(name.span);
            self.report(self.model.suggest(error, name.as_str(), fields.iter().map(|(field, _)| field)));
            return None;
        };
        Some((name, self.value(value_nodes(node).next()?, ty)))
    }

    fn classifier_value(&mut self, node: Node<'t>, owners: Owners) -> Value {
        let reference = node.child(Kind::Reference);
        let Some(id) = reference.and_then(|name| self.classifier(name, None, Need::OnlyToLint)) else {
            return Value::Unknown;
        };
        let category = self.model[id].category;
        if !owners.meets(Owners::of_category(category)) {
            self.warn_unsuitable(node.span(), with_article(category));
        }
        Value::Classifier(id)
    }

    fn reference_value(&mut self, node: Node<'t>, owners: Owners) -> Result<Value, Diagnostic> {
        let Some(node) = node.child(Kind::Path) else { return Ok(Value::Unknown) };
        let path = self.path(node);
        if let Some(from) = self.scope.classifier.filter(|_| node.child(Kind::AnnexPath).is_none()) {
            // In the braces of a subcomponent, a path may start inside it.
            let inside =
                |error| self.inside.and_then(|id| self.model.walk(id, &path.steps, "element").ok()).ok_or(error);
            let walk = self.model.walk(from, &path.steps, "element").or_else(inside);
            let walk = if self.model.may_be_in_annex(from, &path) { walk.ok() } else { Some(walk?) };
            let kind = walk.and_then(|walk| walk.last()).map(|(_, member)| &self.model[member].kind);
            if let Some(kind) = kind.filter(|kind| !owners.meets(Owners::of_member(kind))) {
                self.warn_unsuitable(path.span, kind.to_string());
            }
        }
        Ok(Value::Reference(Arc::new(path)))
    }

    fn warn_unsuitable(&mut self, at: Span, what: String) {
        self.report(Diagnostic::warning(format!("this property is not meant to name {what}")).at(at));
    }

    fn whole_number(&mut self, node: Node<'t>) -> Option<u32> {
        let errors = self.model.findings.list.len();
        let value = self.value(node, &Type::Number { real: false, units: None, bounds: Default::default() });
        let number = value.integer().filter(|&number| number >= 1).map(|number| number.min(u32::MAX.into()) as u32);
        if number.is_none() && !self.model.findings.list[errors..].iter().any(|finding| finding.diagnostic.is_error()) {
            let help = "write a number from 1, or a property constant whose property set is among the files";
            self.error(node.span(), format!("`{}` is not known as an array size or index", written(node)), help);
        }
        number
    }

    /// `[]` leaves the size to a refinement, and gives 0.
    pub(super) fn array_size(&mut self, index: Node<'t>) -> u32 {
        index.children().next().map_or(0, |size| self.whole_number(size).unwrap_or(1))
    }

    pub(super) fn index_range(&mut self, index: Node<'t>) -> Option<RangeInclusive<u32>> {
        let node = index.children().next()?;
        if node.kind() != Kind::Range {
            return self.whole_number(node).map(|index| index..=index);
        }
        let mut ends = node.children();
        Some(self.whole_number(ends.next()?)?..=self.whole_number(ends.next()?)?)
    }
}

fn mismatch(node: Node<'_>, ty: &Type) -> Diagnostic {
    Diagnostic::error(format!("this value is not {}", ty.describe()))
        .at(node.span())
        .help(format!("expected {}", ty.describe()))
}

fn number(node: Node<'_>, real: bool, units: Option<&Type>) -> Result<Value, Diagnostic> {
    let error = |message: String| Diagnostic::error(message).at(node.span());
    let mut number =
        factor(node).ok_or_else(|| error("this number is too large, or has a digit that its base lacks".into()))?;
    match (node.token(Token::Name), units) {
        (None, None) => {}
        (Some(unit), None) => {
            return Err(error("this number takes no unit".into()).help(format!("delete `{}`", unit.text)));
        }
        (None, Some(ty @ Type::Units(_))) if number.real() != 0.0 => {
            return Err(error("this number needs a unit".into()).help(format!("add {}", ty.describe())));
        }
        (Some(unit), Some(ty @ Type::Units(units))) => match units.iter().find(|(name, _)| name.is(unit.text)) {
            Some((_, size)) => number = number.times(*size),
            None => {
                let error = Diagnostic::error(format!("`{}` is not a unit of this property", unit.text)).at(unit.span);
                return Err(error.help(format!("write {}", ty.describe())));
            }
        },
        (None, Some(Type::Units(_))) => {}
        (_, Some(_)) => return Ok(Value::Unknown),
    }
    if real {
        return Ok(Value::Real(number.real()));
    }
    number.whole().map(Value::Integer).ok_or_else(|| error("this number is not an integer".into()).help("round it"))
}
