//! Inserting a batch of keys. The cache miss is the cost, so buckets are prefetched well ahead.
//!
//! A first pass, free of branches and writes, sifts out the keys that are in their home bucket. The rest are
//! inserted while their lines are still in the cache, and then take their ids in one block.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::bucket::{Compare, LANES, Vectorised, prefetch, vectorised};
use super::{Full, Id, Store, Table, home};

/// How many keys ahead to prefetch.
const AHEAD: usize = 32;

/// One thread's working space.
#[derive(Default)]
pub struct Lookups {
    /// For each key, a lane: first the start of its home bucket, in the end its own.
    lanes: Vec<usize>,
    /// Positions of the keys that are not in their home bucket, and later of those that were new.
    missing: Vec<u32>,
    ids: Vec<Id>,
}

impl Lookups {
    /// The id of each key of the last batch, if the store keeps ids.
    pub fn ids(&self) -> &[Id] {
        &self.ids
    }
}

impl Store {
    /// Adds the keys that are new, and gives their ids. `shared` says that other threads may be inserting too.
    #[inline]
    pub fn insert(&self, keys: &[u64], lookups: &mut Lookups, shared: bool) -> Result<Range<Id>, Full> {
        if lookups.lanes.len() < keys.len() + AHEAD {
            lookups.lanes.resize(keys.len() + AHEAD, 0);
            lookups.missing.resize(keys.len() + AHEAD, 0);
        }
        vectorised(Insertion { store: self, keys, lookups, shared })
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
        let Self { store, keys, lookups: Lookups { lanes, missing, ids }, shared } = self;
        let table = &store.table;
        let absent = match table.ids {
            Some(_) => table.sift::<true>(compare, keys, lanes, missing),
            None => table.sift::<false>(compare, keys, lanes, missing),
        };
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
        for (cell, &position) in store.keys[first..first + fresh].iter().zip(&missing[..fresh]) {
            cell.store(keys[position as usize], Relaxed);
        }
        if let Some(known) = table.ids.as_deref() {
            for (id, &position) in (first as Id..).zip(&missing[..fresh]) {
                known[lanes[position as usize]].store(id + 1, Release);
            }
            // Our own ids are out, so two threads cannot wait for each other.
            ids.clear();
            ids.extend(lanes[..keys.len()].iter().map(|&lane| {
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

impl Table {
    /// Lists in `missing` the keys that are not in their home bucket, and counts them.
    #[inline(always)]
    fn sift<const IDS: bool>(
        &self,
        compare: impl Compare,
        keys: &[u64],
        lanes: &mut [usize],
        missing: &mut [u32],
    ) -> usize {
        let buckets = self.as_buckets();
        let ids = self.ids.as_deref().unwrap_or_default();
        let fetch = |lane: usize| {
            prefetch(self.lanes.as_ptr().wrapping_add(lane));
            if IDS {
                prefetch(ids.as_ptr().wrapping_add(lane));
            }
        };
        let lanes = &mut lanes[..keys.len()];
        let locate = |at: usize, lanes: &mut [usize]| {
            lanes[at] = home(keys[at], buckets.len()) * LANES;
            fetch(lanes[at]);
        };
        (0..keys.len().min(AHEAD)).for_each(|at| locate(at, lanes));
        let mut absent = 0;
        for (at, &key) in keys.iter().enumerate() {
            if at + AHEAD < keys.len() {
                locate(at + AHEAD, lanes);
            }
            let found = compare.lanes(&buckets[lanes[at] / LANES], key);
            // The key 0 equals every empty lane.
            let equal = found.equal & !found.empty;
            // A full bucket sends the search on to the next one.
            fetch(lanes[at] + usize::from(equal | found.empty == 0) * LANES);
            if IDS {
                lanes[at] += equal.trailing_zeros() as usize % LANES;
            }
            missing[absent] = at as u32;
            absent += usize::from(equal == 0);
        }
        absent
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
            let is_new = found.equal >> lane & 1 == 0;
            // Alone, writing a key over itself is cheaper than a branch that cannot be predicted.
            if (shared && !is_new) || take(&buckets[bucket][lane], key, shared) {
                return (bucket * LANES + lane, is_new);
            }
        }
    }
}
