//! Names, which match in any letter case and keep their spelling.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use base::Span;
use rustc_hash::FxHashMap;

base::index_type! {
    /// The same for all spellings of a name.
    Key
}

/// A name as it is written at one place.
#[derive(Clone, Debug)]
pub struct Name {
    pub(crate) key: Key,
    text: Arc<str>,
    pub span: Span,
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether this is `other`, in any letter case.
    pub fn is(&self, other: &str) -> bool {
        self.text.eq_ignore_ascii_case(other) || !other.is_ascii() && self.text.to_lowercase() == other.to_lowercase()
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// `a.b[2].c`, without a leading `self` or `processor`.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub steps: Vec<Step>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: Name,
    /// The array elements that are meant, from 1. With none, all are.
    pub indices: Vec<RangeInclusive<u32>>,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.steps.iter().map(|step| step.name.as_str()).collect::<Vec<_>>().join("."))
    }
}

/// Every spelling that has been seen, and its lower-case form.
#[derive(Default)]
pub(crate) struct Names(FxHashMap<Arc<str>, Key>);

impl Names {
    pub fn name(&mut self, text: &str, span: Span) -> Name {
        if let Some((text, &key)) = self.0.get_key_value(text) {
            return Name { key, text: text.clone(), span };
        }
        let (text, lower) = (Arc::<str>::from(text), text.to_lowercase());
        let fresh = Key::at(self.0.len());
        let key = if *lower == *text { fresh } else { *self.0.entry(lower.into()).or_insert(fresh) };
        self.0.insert(text.clone(), key);
        Name { key, text, span }
    }

    pub fn find(&self, text: &str) -> Option<Key> {
        self.0.get(text).or_else(|| self.0.get(&*text.to_lowercase())).copied()
    }
}
