//! The value of a property, checked against its type.

use std::sync::Arc;

use super::DefinitionId;
use crate::{ClassifierId, Name, Path};

/// Numbers are in the first unit of their type: picoseconds for a time, bits for a size.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Boolean(bool),
    Integer(i128),
    Real(f64),
    String(Arc<str>),
    /// A literal of an enumeration, or a unit.
    Literal(Name),
    /// The least and the greatest.
    Range(Arc<[Value; 2]>),
    /// A property whose type is a list always has one, even where a single value is written.
    List(Arc<[Value]>),
    Record(Arc<[(Name, Value)]>),
    Classifier(ClassifierId),
    Reference(Arc<Path>),
    /// The value of another property. A lookup replaces it.
    Property(DefinitionId),
    /// It rests on something missing or wrong, on `compute` or on `in binding`.
    Unknown,
}

impl Value {
    pub fn boolean(&self) -> Option<bool> {
        if let Self::Boolean(value) = *self { Some(value) } else { None }
    }

    pub fn integer(&self) -> Option<i128> {
        if let Self::Integer(value) = *self { Some(value) } else { None }
    }

    /// Any number, as a real.
    pub fn real(&self) -> Option<f64> {
        if let Self::Real(value) = *self { Some(value) } else { self.integer().map(|value| value as f64) }
    }

    pub fn string(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn literal(&self) -> Option<&Name> {
        if let Self::Literal(name) = self { Some(name) } else { None }
    }

    pub fn range(&self) -> Option<&[Value; 2]> {
        if let Self::Range(bounds) = self { Some(bounds) } else { None }
    }

    /// The items of a list. Anything else is a list of itself.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(fields) = self else { return None };
        fields.iter().find(|(field, _)| field.is(name)).map(|(_, value)| value)
    }

    pub fn classifier(&self) -> Option<ClassifierId> {
        if let Self::Classifier(id) = *self { Some(id) } else { None }
    }

    /// Whether this value, or one inside it, passes a test.
    pub(crate) fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        match self {
            Self::Range(bounds) => bounds.iter().any(|value| value.any(test)),
            Self::List(items) => items.iter().any(|value| value.any(test)),
            Self::Record(fields) => fields.iter().any(|(_, value)| value.any(test)),
            _ => test(self),
        }
    }

    /// This value with each property in it replaced.
    pub(crate) fn substitute(&self, value_of: &impl Fn(DefinitionId) -> Value) -> Value {
        let each = |value: &Value| value.substitute(value_of);
        match self {
            Self::Property(id) => value_of(*id),
            Self::Range(bounds) => Self::Range(Arc::new(bounds.each_ref().map(each))),
            Self::List(items) => Self::List(items.iter().map(each).collect()),
            Self::Record(fields) => {
                Self::Record(fields.iter().map(|(name, value)| (name.clone(), each(value))).collect())
            }
            _ => self.clone(),
        }
    }
}
