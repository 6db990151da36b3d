//! What `Connection_Pattern` and `Connection_Set` say about one segment.

use base::Diagnostic;
use rustc_hash::FxHashMap;

use super::arrays::{Carried, Rule};
use super::{Instance, Segment};
use crate::{Setting, Value};

/// Each list of rules has its first dimension last, as [`Carried`] wants it.
#[derive(Default)]
pub(super) struct Plans {
    patterns: Vec<Vec<Rule>>,
    /// By the indices of the source.
    pairs: FxHashMap<Vec<u32>, Vec<Vec<Rule>>>,
}

impl Plans {
    /// There are none if the segment sets neither property. `first` is the first source to take the segment.
    pub fn read(
        instance: &Instance<'_>,
        segment: Segment,
        reversed: bool,
        first: &Carried,
    ) -> Result<Option<Self>, Diagnostic> {
        let [pattern, set] = ["Connection_Pattern", "Connection_Set"].map(|name| instance.property(segment, name));
        let mut plans = Self::default();
        if let Some(pattern) = &pattern {
            for list in pattern.fixed()?.items() {
                let rules: Option<_> = list.items().iter().rev().map(|name| Rule::of_pattern(name, reversed)).collect();
                let unsupported = || Diagnostic::error("this connection pattern is not supported").at(pattern.span);
                plans.patterns.push(rules.ok_or_else(unsupported)?);
            }
        }
        if let Some(set) = &set {
            plans.read_pairs(set, reversed, first)?;
        }
        Ok((pattern.is_some() || set.is_some()).then_some(plans))
    }

    fn read_pairs(&mut self, set: &Setting, reversed: bool, first: &Carried) -> Result<(), Diagnostic> {
        for pair in set.fixed()?.items() {
            let [mut from, to] = if reversed { ["dst", "src"] } else { ["src", "dst"] }.map(|end| {
                let numbers = pair.field(end).map_or(&[][..], Value::items).iter().filter_map(Value::integer);
                numbers.map(|index| u32::try_from(index).unwrap_or(0)).collect::<Vec<_>>()
            });
            // An end that is no array is its own first element.
            if first.indices.is_empty() && from == [1] {
                from.clear();
            }
            let mut within = from.iter().zip(first.indices.iter().rev());
            if from.len() != first.indices.len() || !within.all(|(index, source)| (1..=source.size).contains(index)) {
                return Err(no_such_element().at(set.span));
            }
            self.pairs.entry(from).or_default().push(to.into_iter().rev().map(Rule::To).collect());
        }
        Ok(())
    }

    /// Each way in which a source goes on.
    pub fn ways(&self, from: &Carried) -> impl Iterator<Item = Carried> {
        let source: Vec<_> = from.indices.iter().rev().map(|index| index.value).collect();
        let by_pattern = self.patterns.iter().map(|rules| Carried { rules: rules.clone(), ..from.clone() });
        let listed = self.pairs.get(&source).into_iter().flatten();
        by_pattern.chain(listed.map(|rules| Carried { indices: Vec::new(), rules: rules.clone(), ..from.clone() }))
    }
}

pub(super) fn no_such_element() -> Diagnostic {
    let help = "give one index for each dimension, counted from 1";
    Diagnostic::error("`Connection_Set` names an element that the array lacks").help(help)
}
