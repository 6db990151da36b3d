//! Which elements of an array a connection reaches.
//!
//! The indices of the source travel along the connection, and each dimension on the way to the destination takes
//! one. So a pattern works from end to end, wherever the arrays lie, and costs only what it connects.

use std::ops::RangeInclusive;

use base::Diagnostic;

use super::hops::GroupMember;
use super::plans::no_such_element;
use crate::Value;

/// Bounds the work where connections fan out at every level.
pub(super) const MAX_SEGMENTS: usize = 10_000_000;

pub(super) fn too_many_segments() -> Diagnostic {
    let error = Diagnostic::error("the end-to-end connections have more segments than the limit of 10,000,000");
    error.help("choose a smaller root, or shrink an array")
}

/// A position in one dimension, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ArrayIndex {
    pub value: u32,
    pub size: u32,
}

/// The indices of the element at a flat position.
pub(super) fn indices(dimensions: &[u32], element: u32) -> impl Iterator<Item = ArrayIndex> {
    let mut stride: u32 = dimensions.iter().product();
    dimensions.iter().map(move |&size| {
        stride /= size;
        ArrayIndex { value: element / stride % size + 1, size }
    })
}

/// The flat positions of the elements in some ranges. A dimension with no range is taken whole.
pub(super) fn select(dimensions: &[u32], ranges: &[RangeInclusive<u32>]) -> Vec<u32> {
    dimensions.iter().enumerate().fold(vec![0], |elements, (dimension, &size)| {
        let range = ranges.get(dimension).map_or(1..=size, |range| *range.start()..=size.min(*range.end()));
        elements.iter().flat_map(|outer| range.clone().map(move |index| outer * size + index - 1)).collect()
    })
}

/// How one dimension is connected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rule {
    AllToAll,
    AllToOne,
    OneToAll,
    /// To the element this much further on.
    Shift {
        by: i64,
        cyclic: bool,
    },
    /// One to one, for the indices with this remainder by 2.
    Parity(u32),
    /// To this element, as `Connection_Set` lists it.
    To(u32),
}

const ONE_TO_ONE: Rule = Rule::Shift { by: 0, cyclic: false };

impl Rule {
    pub fn of_pattern(pattern: &Value, reversed: bool) -> Option<Self> {
        let name = pattern.literal()?.as_str().to_lowercase();
        let (cyclic, plain) = name.strip_prefix("cyclic_").map_or((false, &*name), |plain| (true, plain));
        let shift = |by: i64| Self::Shift { by: if reversed { -by } else { by }, cyclic };
        Some(match (plain, reversed) {
            ("one_to_one", _) => ONE_TO_ONE,
            ("all_to_all", _) => Self::AllToAll,
            ("one_to_all", false) | ("all_to_one", true) => Self::OneToAll,
            ("all_to_one", false) | ("one_to_all", true) => Self::AllToOne,
            ("next", _) => shift(1),
            ("next_next", _) => shift(2),
            ("previous", _) => shift(-1),
            ("previous_previous", _) => shift(-2),
            ("odd_to_odd", _) => Self::Parity(1),
            ("even_to_even", _) => Self::Parity(0),
            _ => return None,
        })
    }
}

/// What a connection carries on its way. Each list has its next entry last.
#[derive(Clone, Debug, Default)]
pub(super) struct Carried {
    pub indices: Vec<ArrayIndex>,
    pub rules: Vec<Rule>,
    /// Which member it is, while it runs through groups that have no type.
    pub members: Vec<GroupMember>,
    /// How many pairs of elements `All_To_All` has joined so far. It is 0 before the first.
    pub pairs: usize,
}

impl Carried {
    /// The indices that the next dimension, of `size` elements, is reached at.
    pub fn choose(&mut self, size: u32) -> Result<RangeInclusive<u32>, Diagnostic> {
        let only = |index: i64| index.max(1) as u32..=index.clamp(0, size.into()) as u32;
        let rule = loop {
            match self.rules.pop() {
                Some(Rule::AllToOne) => drop(self.indices.pop()),
                Some(Rule::OneToAll) => return Ok(1..=size),
                Some(Rule::To(index)) if (1..=size).contains(&index) => return Ok(index..=index),
                Some(Rule::To(_)) => return Err(no_such_element()),
                rule => break rule.unwrap_or(ONE_TO_ONE),
            }
        };
        let Some(source) = self.indices.pop() else { return Ok(1..=size) };
        if rule == Rule::AllToAll {
            self.pairs = self.pairs.max(1).saturating_mul(source.size as usize).saturating_mul(size as usize);
            return if self.pairs > MAX_SEGMENTS { Err(too_many_segments()) } else { Ok(1..=size) };
        }
        if source.size != size {
            let message =
                format!("this connects an array of {} to an array of {size}, element by element", source.size);
            let help = "make the sizes equal, or set `Connection_Pattern => ((All_To_All))` or a `Connection_Set`";
            return Err(Diagnostic::error(message).help(help));
        }
        let index = i64::from(source.value);
        Ok(match rule {
            Rule::Shift { by, cyclic: true } => only((index - 1 + by).rem_euclid(size.into()) + 1),
            Rule::Shift { by, .. } => only(index + by),
            _ => only(if rule == Rule::Parity(source.value % 2) { index } else { 0 }),
        })
    }
}
