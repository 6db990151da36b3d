//! An exact set of any 64-bit keys, with their ids if those are wanted.
//!
//! Passes that are free of branches and writes sift out the keys of a batch that are present. The rest are inserted
//! while their lines are still in the cache.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use base::Stop;

use super::bucket::{AHEAD, Bucket, Compare, LANES, Portable, mix, prefetch};
use super::grow::Share;
use super::insert::Lookups;
use super::{Column, Id};

/// Up to this many keys are not worth sifting.
const FEW: usize = 4;

/// In buckets: as many as are gathered at once when they move.
const BLOCK: usize = 64;

pub struct Wide {
    /// The buckets, then one lane that holds 1 if the key 0 is present, since 0 marks an empty lane.
    lanes: Column<AtomicU64>,
    /// For each lane, its key's id plus one, or 0 while that is being assigned.
    pub ids: Option<Column<AtomicU32>>,
    pub buckets: usize,
}

/// The first bucket to look in. It keeps its order as the table grows, so growing reads and writes in sequence.
#[inline(always)]
fn home(key: u64, buckets: usize) -> usize {
    ((u128::from(mix(key)) * buckets as u128) >> 64) as usize
}

#[inline(always)]
fn take(lane: &AtomicU64, value: u64, shared: bool) -> bool {
    if shared {
        return lane.compare_exchange(0, value, Relaxed, Relaxed).is_ok();
    }
    lane.store(value, Relaxed);
    true
}

/// The keys of a batch that are not yet known to be present.
struct Sieve<'a> {
    buckets: &'a [Bucket],
    missing: &'a mut [u32],
    absent: usize,
    onward: &'a mut [u32],
    unsettled: usize,
}

impl Sieve<'_> {
    /// Looks for the key at position `at` in the bucket at `lane`.
    #[inline(always)]
    fn look<const IDS: bool>(&mut self, compare: impl Compare, at: u32, key: u64, lane: &mut usize) {
        let found = compare.lanes(&self.buckets[*lane / LANES], key);
        // The key 0 equals every empty lane.
        let equal = found.equal & !found.empty;
        if IDS {
            *lane += equal.trailing_zeros() as usize % LANES;
        }
        (self.missing[self.absent], self.onward[self.unsettled]) = (at, at);
        self.absent += usize::from((equal == 0) & (found.empty != 0));
        self.unsettled += usize::from(equal | found.empty == 0);
    }
}

impl Wide {
    pub fn new(buckets: usize, with_ids: bool) -> Result<Self, Stop> {
        let lanes = buckets * LANES + 1;
        Ok(Self { lanes: Column::new(lanes)?, ids: with_ids.then(|| Column::new(lanes)).transpose()?, buckets })
    }

    #[inline(always)]
    fn as_buckets(&self) -> &[Bucket] {
        &self.lanes.as_chunks().0[..self.buckets]
    }

    #[inline(always)]
    fn zero_lane(&self) -> usize {
        self.buckets * LANES
    }

    #[inline(always)]
    fn id_at(&self, lane: usize) -> u32 {
        self.ids.as_ref().map_or(0, |ids| ids[lane].load(Relaxed))
    }

    #[inline(always)]
    fn set_id_at(&self, lane: usize, id: u32) {
        if let Some(ids) = &self.ids {
            ids[lane].store(id, Relaxed);
        }
    }

    #[inline(always)]
    fn fetch<const IDS: bool>(&self, lane: usize) {
        prefetch(self.lanes.as_ptr().wrapping_add(lane));
        if IDS && let Some(ids) = &self.ids {
            prefetch(ids.as_ptr().wrapping_add(lane));
        }
    }

    /// Finds the lane of each key that is present. Lists the others in `missing`, each with the lane of a bucket that
    /// has room, and counts them.
    #[inline(always)]
    fn sift<const IDS: bool>(&self, compare: impl Compare, keys: &[u64], lookups: &mut Lookups) -> usize {
        let Lookups { lanes, missing, onward, .. } = lookups;
        let (lanes, buckets) = (&mut lanes[..keys.len()], self.as_buckets());
        let mut sieve = Sieve { buckets, missing, absent: 0, onward, unsettled: 0 };
        for at in 0..keys.len() + AHEAD.min(keys.len()) {
            if let Some(&key) = keys.get(at) {
                lanes[at] = home(key, buckets.len()) * LANES;
                self.fetch::<IDS>(lanes[at]);
            }
            if let Some(behind) = at.checked_sub(AHEAD.min(keys.len())) {
                sieve.look::<IDS>(compare, behind as u32, keys[behind], &mut lanes[behind]);
            }
        }
        while sieve.unsettled > 0 {
            for &at in &sieve.onward[..sieve.unsettled] {
                let lane = &mut lanes[at as usize];
                *lane = if *lane + LANES == self.zero_lane() { 0 } else { *lane + LANES };
                self.fetch::<IDS>(*lane);
                self.fetch::<false>(*lane + LANES);
            }
            for from in 0..std::mem::take(&mut sieve.unsettled) {
                let at = sieve.onward[from];
                sieve.look::<IDS>(compare, at, keys[at as usize], &mut lanes[at as usize]);
            }
        }
        sieve.absent
    }

    /// Finds or takes the key's lane, from `bucket` on, and tells whether the key was new.
    #[inline(always)]
    fn place(&self, compare: impl Compare, key: u64, mut bucket: usize, shared: bool) -> (usize, bool) {
        if key == 0 {
            return (self.zero_lane(), self.lanes[self.zero_lane()].swap(1, Relaxed) == 0);
        }
        let buckets = self.as_buckets();
        loop {
            let found = compare.lanes(&buckets[bucket], key);
            if found.equal | found.empty == 0 {
                bucket = if bucket + 1 == buckets.len() { 0 } else { bucket + 1 };
                continue;
            }
            let lane = (found.equal | found.empty).trailing_zeros() as usize % LANES;
            if found.equal != 0 || take(&buckets[bucket][lane], key, shared) {
                return (bucket * LANES + lane, found.equal == 0);
            }
        }
    }

    /// Lists in `missing` the positions of the keys that may be absent, and counts them.
    #[inline(always)]
    pub fn find(&self, compare: impl Compare, keys: &[u64], lookups: &mut Lookups) -> usize {
        match self.ids {
            _ if keys.len() <= FEW => {
                for (at, &key) in keys.iter().enumerate() {
                    (lookups.lanes[at], lookups.missing[at]) = (home(key, self.buckets) * LANES, at as u32);
                }
                keys.len()
            }
            Some(_) => self.sift::<true>(compare, keys, lookups),
            None => self.sift::<false>(compare, keys, lookups),
        }
    }

    /// Adds the `absent` keys that [`Self::find`] listed. Keeps the new ones in the list, and counts them.
    #[inline(always)]
    pub fn add(
        &self,
        compare: impl Compare,
        keys: &[u64],
        lookups: &mut Lookups,
        absent: usize,
        shared: bool,
    ) -> usize {
        let (lanes, missing, mut fresh) = (&mut lookups.lanes[..keys.len()], &mut lookups.missing[..absent], 0);
        for at in 0..absent {
            let position = missing[at];
            let lane = &mut lanes[position as usize];
            let is_new;
            (*lane, is_new) = self.place(compare, keys[position as usize], *lane / LANES, shared);
            missing[fresh] = position;
            fresh += usize::from(is_new);
        }
        fresh
    }

    /// Adds keys under the ids from `first` on, up to one that is present, and gives its position and its id.
    #[inline(always)]
    pub fn append(&self, compare: impl Compare, keys: &[u64], first: usize) -> Option<(usize, Id)> {
        let fetch = |key: &u64| self.fetch::<true>(home(*key, self.buckets) * LANES);
        keys.iter().take(AHEAD).for_each(fetch);
        for (at, &key) in keys.iter().enumerate() {
            keys.get(at + AHEAD).into_iter().for_each(fetch);
            let (lane, is_new) = self.place(compare, key, home(key, self.buckets), false);
            if !is_new {
                return Some((at, self.id_at(lane).saturating_sub(1)));
            }
            self.set_id_at(lane, (first + at + 1) as Id);
        }
        None
    }

    /// The key 0 and what its lane has for an id, if it is present.
    pub fn zero(&self) -> Option<(u64, u32)> {
        (self.lanes[self.zero_lane()].load(Relaxed) != 0).then(|| (0, self.id_at(self.zero_lane())))
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        let lanes = self.as_buckets().as_flattened().iter().map(|lane| lane.load(Relaxed));
        lanes.filter(|&key| key != 0).chain(self.zero().map(|(key, _)| key))
    }

    /// Moves the buckets `from` to the matching share of `new`. Gives back the few keys that belong elsewhere.
    pub fn move_segment(&self, from: Range<usize>, new: &Self) -> Vec<(u64, u32)> {
        let (mut share, mut strays) = (Share::<LANES>::new(&from, self.buckets, new.buckets), Vec::new());
        let (target, mut gathered) = (&new.lanes[..], [(0, 0); BLOCK * LANES]);
        for start in from.clone().step_by(BLOCK) {
            let lanes = start * LANES..from.end.min(start + BLOCK) * LANES;
            let mut count = 0;
            for (lane, cell) in lanes.clone().zip(&self.lanes[lanes]) {
                let key = cell.load(Relaxed);
                gathered[count % (BLOCK * LANES)] = (key, lane);
                count += usize::from(key != 0);
            }
            for &(key, old_lane) in &gathered[..count] {
                let Some(lane) = share.take(home(key, new.buckets), usize::MAX) else {
                    strays.push((key, self.id_at(old_lane)));
                    continue;
                };
                target[lane].store(key, Relaxed);
                new.set_id_at(lane, self.id_at(old_lane));
            }
        }
        let lanes = from.start * LANES..from.end * LANES;
        self.lanes.release(lanes.clone());
        self.ids.iter().for_each(|ids| ids.release(lanes.clone()));
        strays
    }

    pub fn take_in(&self, strays: impl Iterator<Item = (u64, u32)>) {
        strays.for_each(|(key, id)| self.set_id_at(self.place(Portable, key, home(key, self.buckets), false).0, id));
    }
}
