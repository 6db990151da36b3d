//! The flow read forwards: what is done with each live value, and which constants it is compared with.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, Origin, Use, ValueId};
use super::lists::Lists;
use super::liveness::Liveness;
use crate::Range;

/// The most values that the other side of a comparison may have, and still count as so many constants.
const FEW: usize = 64;

/// The most values that a bounded look through the flow visits.
pub(super) const HORIZON: usize = 512;

pub(super) struct Uses<'a> {
    pub flow: &'a Flow,
    /// Each use with its result. One that is observed has none, and names the value itself.
    lists: Lists<(ValueId, Use)>,
    constants: FxHashMap<ValueId, Option<Box<[i64]>>>,
}

impl<'a> Uses<'a> {
    /// With no `free` value there is nothing to ask about, so nothing is listed.
    pub fn new(flow: &'a Flow, liveness: &Liveness, free: &[ValueId]) -> Self {
        let is_live = |id: &ValueId| liveness.values[id.index()];
        let of_user = |user| flow.inputs(user).iter().map(move |&(input, how)| (input, (user, how)));
        let computing = (0..flow.values.len()).map(ValueId::at).filter(is_live).flat_map(of_user);
        let all = computing.chain(flow.observed.iter().map(|&(input, how)| (input, (input, how))));
        let changing = all.filter(|(input, _)| is_live(input) && flow.as_constant(*input).is_none());
        let entries = changing.map(|(input, one_use)| (input.index(), one_use));
        let lists = if free.is_empty() { Lists::default() } else { Lists::new(flow.values.len(), entries) };
        Self { flow, lists, constants: FxHashMap::default() }
    }

    pub fn of(&self, id: ValueId) -> &[(ValueId, Use)] {
        self.lists.of(id.index())
    }

    /// The values that may be a copy of `id`.
    pub fn copies(&self, id: ValueId) -> impl Iterator<Item = ValueId> {
        self.of(id).iter().filter(|(_, how)| matches!(how, Use::Copy)).map(|&(copy, _)| copy)
    }

    /// The few values that `id` may have, such as those of a threshold that is only ever set to constants.
    pub fn constants(&mut self, id: ValueId) -> Option<&[i64]> {
        let flow = self.flow;
        let id = flow.as_slot(id).map_or(id, |slot| ValueId(slot.0));
        let find = || followed(flow, id).or_else(|| whole(flow.value(id).range)).map(Vec::into_boxed_slice);
        self.constants.entry(id).or_insert_with(find).as_deref()
    }
}

fn whole(range: Range) -> Option<Vec<i64>> {
    (range.width() < FEW as u64).then(|| Vec::from_iter(range.lo..=range.hi))
}

/// The values that `id` may be a copy of, if they are few and near.
fn followed(flow: &Flow, id: ValueId) -> Option<Vec<i64>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![id], FxHashSet::default());
    while let Some(next) = pending.pop() {
        let value = flow.value(next);
        match value.origin {
            _ if seen.len() + flow.inputs(next).len() > HORIZON => return None,
            Origin::Const | Origin::All | Origin::Any | Origin::Computed => found.extend(whole(value.range)?),
            _ => pending.extend(flow.copied(next).filter(|&input| seen.insert(input))),
        }
    }
    found.sort_unstable();
    found.dedup();
    (found.len() <= FEW).then_some(found)
}
