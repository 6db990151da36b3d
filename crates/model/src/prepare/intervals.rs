//! The tests that a free value can meet, and one representative for each set of values that they cannot tell apart.

use rustc_hash::FxHashSet;

use super::flow::{Flow, Origin, Use, ValueId};
use crate::{BinaryOp, Kind, Network, Range};

/// The most values that the other side of a comparison may have, and still count as so many constants.
const FEW: usize = 64;

/// The most values that a bounded look through the flow visits.
pub(super) const HORIZON: usize = 512;

#[derive(Default)]
pub(super) struct Tests {
    /// The values that an ordering tells from the one below.
    cuts: Vec<i64>,
    /// The values that an equality tells from all others.
    points: Vec<i64>,
}

/// For each value, its live uses.
pub(super) type Users = Vec<Vec<(ValueId, Use)>>;

pub(super) struct Classes {
    /// The class of each value that may be a copy of a free one. Values that meet in a slot share a class.
    of: Vec<Option<u32>>,
    tests: Vec<Tests>,
    /// Whether more than a test against constants is made of a value, or of a copy of it.
    pub is_computed_on: Vec<bool>,
}

impl Classes {
    pub fn new(network: &Network, flow: &Flow, users: &Users, free: &[ValueId]) -> Self {
        let copies = |id: ValueId| users[id.index()].iter().filter(|(_, how)| matches!(how, Use::Copy)).map(|u| u.0);
        let is_free = spread(users.len(), free.to_vec(), copies);
        let sources = |id: ValueId| flow.value(id).copied().filter(|input| is_free[input.index()]);
        let (mut of, mut all_tests, mut computed_on) = (vec![None; users.len()], Vec::new(), Vec::new());
        for &first in free {
            let (class, mut tests, mut pending) = (all_tests.len() as u32, Tests::default(), vec![first]);
            while let Some(id) = pending.pop() {
                if of[id.index()].is_some() {
                    continue;
                }
                of[id.index()] = Some(class);
                let is_kept = matches!(flow.value(id).origin, Origin::Stored(slot) if !network.slot(slot).forgettable);
                let untold = users[id.index()].iter().filter(|&&(_, how)| !tests.add(flow, how)).count();
                if is_kept || untold > 0 {
                    computed_on.push(id);
                }
                pending.extend(copies(id).chain(sources(id)));
            }
            for list in [&mut tests.cuts, &mut tests.points] {
                list.sort_unstable();
                list.dedup();
            }
            all_tests.push(tests);
        }
        Self { of, tests: all_tests, is_computed_on: spread(users.len(), computed_on, sources) }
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
    fn add(&mut self, flow: &Flow, how: Use) -> bool {
        match how {
            Use::Copy => {}
            Use::Truth => self.points.push(0),
            Use::Bounds(range) => self.cuts.extend(range.hi.checked_add(1).into_iter().chain([range.lo])),
            Use::Index(len) if u64::from(len) <= super::WHOLE => self.cuts.extend(0..=i64::from(len)),
            Use::Binary { op, other, is_left } if op.is_comparison() => {
                let Some(constants) = constants(flow, other) else { return false };
                match op {
                    BinaryOp::Eq | BinaryOp::Ne => self.points.extend(constants),
                    _ if matches!(op, BinaryOp::Lt | BinaryOp::Ge) == is_left => self.cuts.extend(constants),
                    _ => self.cuts.extend(constants.into_iter().filter_map(|constant| constant.checked_add(1))),
                }
            }
            _ => return false,
        }
        true
    }

    pub fn representatives(&self, range: Range, kind: &Kind) -> Vec<i64> {
        let mut found: Vec<_> = self.points.iter().copied().filter(|&point| range.contains(point)).collect();
        let cuts = self.cuts.iter().copied().filter(|&cut| range.lo < cut && cut <= range.hi);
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
        all.find(|value| interval.contains(*value) && self.points.binary_search(value).is_err())
    }
}

/// The few values that `id` may have, such as those of a threshold that is only ever set to constants.
pub(super) fn constants(flow: &Flow, id: ValueId) -> Option<Vec<i64>> {
    let whole = |range: Range| (range.width() < FEW as u64).then(|| Vec::from_iter(range.lo..=range.hi));
    let followed = || {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![id], FxHashSet::default());
        while let Some(next) = pending.pop() {
            let value = flow.value(next);
            match value.origin {
                _ if seen.len() + value.inputs.len() > HORIZON => return None,
                Origin::Const(_) | Origin::Computed => found.extend(whole(value.range)?),
                _ => pending.extend(value.copied().filter(|&input| seen.insert(input))),
            }
        }
        found.sort_unstable();
        found.dedup();
        (found.len() <= FEW).then_some(found)
    };
    followed().or_else(|| whole(flow.value(id).range))
}
