//! Inserting a batch of keys. The cache miss is the cost, so buckets are prefetched well ahead.
//!
//! Passes that are free of branches and writes sift out the keys that are present. The rest are inserted while their
//! lines are still in the cache, and then take their ids in one block.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::bucket::{Bucket, Compare, LANES, Vectorised, prefetch, vectorised};
use super::{Full, Id, Store, Table, home};

/// How many keys ahead to prefetch.
const AHEAD: usize = 128;

/// Up to this many keys are not worth sifting.
const FEW: usize = 4;

/// One thread's working space.
#[derive(Default)]
pub struct Lookups {
    /// For each key, a lane: first the start of a bucket to look in, in the end its own.
    lanes: Vec<usize>,
    /// Positions of the keys that are absent, and later of those that were new.
    missing: Vec<u32>,
    /// Positions of the keys whose search goes on in the next bucket.
    onward: Vec<u32>,
    ids: Vec<Id>,
}

impl Lookups {
    /// The id of each key of the last batch, if the store keeps ids.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }
}

impl Store {
    /// Adds the keys that are new, in no order, and gives their ids. `shared` says that other threads may be
    /// inserting too.
    #[inline]
    pub fn insert(&self, keys: &[u64], lookups: &mut Lookups, shared: bool) -> Result<Range<Id>, Full> {
        if lookups.lanes.len() < keys.len() {
            lookups.lanes.resize(keys.len(), 0);
            lookups.missing.resize(keys.len() + 1, 0);
            lookups.onward.resize(keys.len(), 0);
        }
        vectorised(Insertion { store: self, keys, lookups, shared })
    }

    /// Adds keys under the next ids in order, for which there must be room. If one is present it stops there, and
    /// gives its position and, if the store keeps ids, its id.
    pub fn append(&mut self, keys: &[u64]) -> Option<(usize, Id)> {
        assert!(self.len() + keys.len() <= self.capacity());
        vectorised(Appending { store: self, keys })
    }
}

struct Appending<'a> {
    store: &'a mut Store,
    keys: &'a [u64],
}

impl Vectorised for Appending<'_> {
    type Output = Option<(usize, Id)>;

    #[inline(always)]
    fn run(self, compare: impl Compare) -> Self::Output {
        let Self { store, keys } = self;
        let (table, first, mut present) = (&store.table, store.len(), None);
        let fetch = |key: &u64| table.fetch::<true>(home(*key, table.buckets) * LANES);
        keys.iter().take(AHEAD).for_each(fetch);
        for (at, (&key, cell)) in keys.iter().zip(store.cells_from(first)).enumerate() {
            keys.get(at + AHEAD).into_iter().for_each(fetch);
            let (lane, is_new) = table.place(compare, key, home(key, table.buckets), false);
            if !is_new {
                present = Some((at, table.id_at(lane).saturating_sub(1)));
                break;
            }
            table.set_id_at(lane, (first + at + 1) as Id);
            cell.store(key, Relaxed);
        }
        let len = first + present.map_or(keys.len(), |(at, _)| at);
        (*store.counts.len.get_mut(), *store.counts.claimed.get_mut()) = (len, len);
        present
    }
}

struct Insertion<'a> {
    store: &'a Store,
    keys: &'a [u64],
    lookups: &'a mut Lookups,
    shared: bool,
}

impl Vectorised for Insertion<'_> {
    type Output = Result<Range<Id>, Full>;

    #[inline(always)]
    fn run(self, compare: impl Compare) -> Self::Output {
        let Self { store, keys, lookups, shared } = self;
        let table = &store.table;
        let absent = match table.ids {
            _ if keys.len() <= FEW => {
                for (at, &key) in keys.iter().enumerate() {
                    (lookups.lanes[at], lookups.missing[at]) = (home(key, table.buckets) * LANES, at as u32);
                }
                keys.len()
            }
            Some(_) => table.sift::<true>(compare, keys, lookups),
            None => table.sift::<false>(compare, keys, lookups),
        };
        let Lookups { lanes, missing, ids, .. } = lookups;
        let (lanes, missing) = (&mut lanes[..keys.len()], &mut missing[..absent]);
        if add(&store.counts.claimed, absent, shared) + absent > store.capacity() {
            add(&store.counts.claimed, absent.wrapping_neg(), shared);
            return Err(Full(absent));
        }
        let mut fresh = 0;
        for at in 0..absent {
            let position = missing[at];
            let lane = &mut lanes[position as usize];
            let is_new;
            (*lane, is_new) = table.place(compare, keys[position as usize], *lane / LANES, shared);
            missing[fresh] = position;
            fresh += usize::from(is_new);
        }
        add(&store.counts.claimed, fresh.wrapping_sub(absent), shared);
        let first = add(&store.counts.len, fresh, shared);
        for (cell, &position) in store.cells_from(first)[..fresh].iter().zip(&missing[..fresh]) {
            cell.store(keys[position as usize], Relaxed);
        }
        if let Some(known) = table.ids.as_deref() {
            for (id, &position) in (first as Id..).zip(&missing[..fresh]) {
                known[lanes[position as usize]].store(id + 1, Release);
            }
            // Our own ids are out, so two threads cannot wait for each other.
            ids.clear();
            ids.extend(lanes.iter().map(|&lane| {
                loop {
                    match known[lane].load(Acquire) {
                        0 => std::thread::yield_now(),
                        id => break id - 1,
                    }
                }
            }));
        }
        Ok(first as Id..(first + fresh) as Id)
    }
}

/// `fetch_add`, without the cost of a locked instruction on one thread.
#[inline(always)]
fn add(counter: &AtomicUsize, amount: usize, shared: bool) -> usize {
    if shared {
        return counter.fetch_add(amount, Relaxed);
    }
    let before = counter.load(Relaxed);
    counter.store(before.wrapping_add(amount), Relaxed);
    before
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

impl Table {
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
    pub(super) fn place(&self, compare: impl Compare, key: u64, mut bucket: usize, shared: bool) -> (usize, bool) {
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
}
