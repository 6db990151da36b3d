//! The tests that a free value can meet, and one representative for each set of values that they cannot tell apart.

use std::collections::BTreeSet;

use super::flow::{Origin, Use, ValueId};
use super::uses::Uses;
use crate::{BinaryOp, Kind, Network, Range};

#[derive(Default)]
pub(super) struct Tests {
    /// The values that an ordering tells from the one below.
    cuts: BTreeSet<i64>,
    /// The values that an equality tells from all others.
    points: BTreeSet<i64>,
    /// The longest array that has been indexed. Each of its positions is among the cuts.
    indexed: u32,
}

pub(super) struct Classes {
    /// The class of each value that may be a copy of a free one. Values that meet in a slot share a class.
    of: Vec<Option<u32>>,
    tests: Vec<Tests>,
    /// Whether more than a test against constants is made of a value, or of a copy of it.
    pub is_computed_on: Vec<bool>,
}

impl Classes {
    pub fn new(network: &Network, uses: &mut Uses<'_>, free: &[ValueId]) -> Self {
        let (flow, count) = (uses.flow, if free.is_empty() { 0 } else { uses.flow.values.len() });
        let is_free = spread(count, free.to_vec(), |id| uses.copies(id));
        let sources = |id: ValueId| flow.copied(id).filter(|input| is_free[input.index()]);
        let (mut of, mut all_tests, mut computed_on) = (vec![None; count], Vec::new(), Vec::new());
        for &first in free {
            let (class, mut tests, mut pending) = (all_tests.len() as u32, Tests::default(), vec![first]);
            while let Some(id) = pending.pop() {
                if of[id.index()].is_some() {
                    continue;
                }
                of[id.index()] = Some(class);
                let is_kept = flow.value(id).origin == Origin::Stored && !network.slots[id.index()].forgettable;
                let untold = (0..uses.of(id).len()).filter(|&at| !tests.add(uses.of(id)[at].1, uses)).count();
                if is_kept || untold > 0 {
                    computed_on.push(id);
                }
                pending.extend(uses.copies(id).chain(sources(id)));
            }
            all_tests.push(tests);
        }
        Self { of, tests: all_tests, is_computed_on: spread(count, computed_on, sources) }
    }

    pub fn tests(&self, free: ValueId) -> &Tests {
        &self.tests[self.of[free.index()].expect("every free value has a class") as usize]
    }
}

/// Marks the values in `pending`, and all that `next` leads to from them.
fn spread<I: Iterator<Item = ValueId>>(
    count: usize,
    mut pending: Vec<ValueId>,
    next: impl Fn(ValueId) -> I,
) -> Vec<bool> {
    let mut marked = vec![false; count];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut marked[id.index()], true) {
            pending.extend(next(id));
        }
    }
    marked
}

impl Tests {
    /// Adds what a use can tell apart, if constants express that.
    fn add(&mut self, how: Use, uses: &mut Uses<'_>) -> bool {
        match how {
            Use::Copy => {}
            Use::Truth => _ = self.points.insert(0),
            Use::Bounds(lo, hi) => {
                let range = uses.flow.between(lo, hi);
                self.cuts.extend(range.hi.checked_add(1).into_iter().chain([range.lo]));
            }
            Use::Index(len) if u64::from(len) <= super::WHOLE => {
                self.cuts.extend(i64::from(self.indexed)..=i64::from(len));
                self.indexed = self.indexed.max(len);
            }
            Use::Binary { op, other, is_left } if op.is_comparison() => {
                let Some(constants) = uses.constants(other) else { return false };
                match op {
                    BinaryOp::Eq | BinaryOp::Ne => self.points.extend(constants),
                    _ if matches!(op, BinaryOp::Lt | BinaryOp::Ge) == is_left => self.cuts.extend(constants),
                    _ => self.cuts.extend(constants.iter().filter_map(|constant| constant.checked_add(1))),
                }
            }
            _ => return false,
        }
        true
    }

    pub fn representatives(&self, range: Range, kind: &Kind) -> Vec<i64> {
        let mut found: Vec<_> = self.points.range(range.lo..=range.hi).copied().collect();
        let cuts = self.cuts.range(range.lo..=range.hi).filter(|&&cut| range.lo < cut);
        let mut lo = range.lo;
        for hi in cuts.map(|cut| cut - 1).chain([range.hi]) {
            found.extend(self.plainest(Range::new(lo, hi), kind));
            lo = hi.saturating_add(1);
        }
        found
    }

    /// A value of `interval` that is no point, and that reads well in a trace.
    fn plainest(&self, interval: Range, kind: &Kind) -> Option<i64> {
        let nearest = 0.clamp(interval.lo, interval.hi);
        let mut round = Vec::new();
        if *kind == Kind::Float {
            let [near, lo, hi] = [nearest, interval.lo, interval.hi].map(Kind::decode_float);
            let whole = [near.trunc(), near.trunc() + 1.0, near.trunc() - 1.0, lo / 2.0 + hi / 2.0];
            round.extend(whole.map(Kind::encode_float));
        }
        let mut all = round.into_iter().chain(nearest..=interval.hi).chain((interval.lo..nearest).rev());
        all.find(|value| interval.contains(*value) && !self.points.contains(value))
    }
}
