//! An exact set of 64-bit keys, shared by all threads, that numbers its keys in order of arrival.
//!
//! It is an open-addressing table of cache-line buckets. Threads only ever add to it; it grows between their rounds.

mod bucket;
mod column;
mod grow;
mod insert;
mod recent;

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use base::Stop;
use bucket::{Bucket, LANES};
pub use column::Column;
pub use grow::Cramped;
pub use insert::Lookups;
pub use recent::Recent;

/// The position of a key in the order of arrival.
pub type Id = u32;

/// `Id::MAX` is kept to mean "none".
pub const MAX_KEYS: usize = Id::MAX as usize - 1;

/// The store must grow before it can take this many more keys.
#[derive(Clone, Copy, Debug)]
pub struct Full(pub usize);

/// On a cache line of its own, so that writing it does not evict the fields that every lookup reads.
#[derive(Default)]
#[repr(align(128))]
struct Counts {
    len: AtomicUsize,
    /// `len`, plus the room that running insertions have set aside.
    claimed: AtomicUsize,
}

pub struct Store {
    table: Table,
    /// The keys by id, from `base` on.
    keys: Column<AtomicU64>,
    base: usize,
    /// The keys before this id are in the table alone.
    released: usize,
    counts: Counts,
}

struct Table {
    /// The buckets, then one lane that holds 1 if the key 0 is present, since 0 marks an empty lane.
    lanes: Column<AtomicU64>,
    /// For each lane, its key's id plus one, or 0 while that is being assigned.
    ids: Option<Column<AtomicU32>>,
    buckets: usize,
}

impl Table {
    fn new(buckets: usize, with_ids: bool) -> Result<Self, Stop> {
        let lanes = buckets * LANES + 1;
        Ok(Self { lanes: Column::new(lanes)?, ids: with_ids.then(|| Column::new(lanes)).transpose()?, buckets })
    }

    fn bytes(&self, buckets: usize) -> usize {
        buckets * LANES * if self.ids.is_some() { 12 } else { 8 }
    }

    /// Past five sixths, too many lookups need a second cache line.
    fn capacity(buckets: usize) -> usize {
        (buckets * LANES / 6 * 5).min(MAX_KEYS)
    }

    #[inline(always)]
    fn as_buckets(&self) -> &[Bucket] {
        &self.lanes.as_chunks().0[..self.buckets]
    }

    #[inline(always)]
    fn zero_lane(&self) -> usize {
        self.buckets * LANES
    }
}

/// The first bucket to look in. It keeps its order as the table grows, so growing reads and writes in sequence.
#[inline(always)]
fn home(key: u64, buckets: usize) -> usize {
    let product = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
    let hash = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

impl Store {
    /// Only a store `with_ids` can tell the id of a key that it already holds.
    pub fn new(with_ids: bool) -> Result<Self, Stop> {
        let buckets = 15;
        let keys = Column::new(Table::capacity(buckets))?;
        Ok(Self { table: Table::new(buckets, with_ids)?, keys, base: 0, released: 0, counts: Counts::default() })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.counts.len.load(Relaxed)
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        Table::capacity(self.table.buckets)
    }

    #[inline(always)]
    pub fn key(&self, id: Id) -> u64 {
        self.keys[id as usize - self.base].load(Relaxed)
    }

    #[inline(always)]
    pub fn keys(&self, ids: Range<Id>) -> impl ExactSizeIterator<Item = u64> {
        self.cells_from(ids.start as usize)[..ids.len()].iter().map(|key| key.load(Relaxed))
    }

    #[inline(always)]
    fn cells_from(&self, id: usize) -> &[AtomicU64] {
        &self.keys[id - self.base..]
    }

    /// The ids for which [`Self::key`] still answers.
    pub fn held(&self) -> Range<Id> {
        self.released as Id..self.len() as Id
    }

    /// Promises that no key before `id` will be asked for by its id.
    #[inline]
    pub fn release_before(&mut self, id: Id) {
        const STRIDE: usize = column::RELEASE_BYTES / size_of::<u64>();
        let (id, live) = (id as usize, self.len() - id as usize);
        if id - self.base >= STRIDE / 2 && live <= STRIDE / 16 {
            // A thin frontier moves back to pages that are already there, rather than on to fresh ones.
            let moved = self.keys.iter().zip(&self.cells_from(id)[..live]);
            moved.for_each(|(to, from)| to.store(from.load(Relaxed), Relaxed));
            self.keys.release(STRIDE..id - self.base + live);
            (self.base, self.released) = (id, id);
        } else if id >= self.released + 4 * STRIDE {
            let end = (id - self.base) / (4 * STRIDE) * (4 * STRIDE);
            self.keys.release(self.released - self.base..end);
            self.released = self.base + end;
        }
    }

    /// Every key, in no order.
    pub fn all_keys(&self) -> impl Iterator<Item = u64> {
        let zero = self.table.lanes[self.table.zero_lane()].load(Relaxed) != 0;
        let lanes = self.table.as_buckets().as_flattened().iter();
        lanes.map(|lane| lane.load(Relaxed)).filter(|&key| key != 0).chain(zero.then_some(0))
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes(self.table.buckets) + (self.len() - self.released) * size_of::<u64>()
    }

    /// For a store that was filled with the keys of another in no order: names the ids in `held` as that one did.
    pub fn renumber(&mut self, first: Id, held: &[u64]) {
        debug_assert!(self.table.ids.is_none() && first as usize + held.len() == self.len());
        (self.base, self.released) = (first as usize, first as usize);
        self.keys.release(0..self.keys.len());
        self.keys.iter().zip(held).for_each(|(cell, &key)| cell.store(key, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::{Mutex, RwLock};

    use super::*;
    use crate::crew::Crew;

    #[test]
    fn threads_agree_on_ids_while_the_store_grows() {
        let store = RwLock::new(Store::new(true).unwrap());
        let known = Mutex::new(HashMap::new());
        let crew = Crew::new(3);
        std::thread::scope(|scope| {
            for seed in 0..4 {
                let (store, known, crew) = (&store, &known, &crew);
                scope.spawn(move || {
                    let mut random = fastrand::Rng::with_seed(seed);
                    let mut lookups = Lookups::default();
                    for round in 0..400 {
                        let keys: Vec<_> = (0..500).map(|_| random.u64(..=round * 1000) << (round % 2 * 40)).collect();
                        loop {
                            let inserted = store.read().unwrap().insert(&keys, &mut lookups, true);
                            let Err(Full(more)) = inserted else { break };
                            store.write().unwrap().grow(more, usize::MAX, crew).unwrap();
                        }
                        let mut known = known.lock().unwrap();
                        for (key, id) in keys.iter().zip(lookups.ids()) {
                            assert_eq!(known.entry(*key).or_insert(*id), id);
                        }
                    }
                });
            }
        });
        let (store, known) = (store.into_inner().unwrap(), known.into_inner().unwrap());
        assert_eq!((store.len(), store.all_keys().count()), (known.len(), known.len()));
        assert!(known.contains_key(&0) && known.len() > 300_000);
        assert!(known.iter().all(|(&key, &id)| store.key(id) == key));
    }
}
