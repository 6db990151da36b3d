//! Inserting a batch of keys. The new ones take their ids in one block.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::bucket::{Compare, Vectorised, vectorised};
use super::{Full, Id, Store, Table};

/// One thread's working space.
#[derive(Default)]
pub struct Lookups {
    /// For each key in a wide table, a lane: first the start of a bucket to look in, in the end its own.
    pub(super) lanes: Vec<usize>,
    /// For each key in a compact table.
    pub(super) hashes: Vec<u64>,
    /// Positions of the keys that are absent, and later of those that were new.
    pub(super) missing: Vec<u32>,
    /// Positions of the keys whose search goes on in the next bucket.
    pub(super) onward: Vec<u32>,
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

    /// Adds keys under the next ids in order. If one is present it stops there, and gives its position and, if the
    /// store keeps ids, its id.
    pub fn append(&mut self, keys: &[u64]) -> Result<Option<(usize, Id)>, Full> {
        let first = self.len();
        self.table.admit(keys)?;
        if first + keys.len() > self.capacity() {
            return Err(Full::by(keys.len()));
        }
        let present = self.table.append(keys, first);
        let added = &keys[..present.map_or(keys.len(), |(at, _)| at)];
        self.cells_from(first).iter().zip(added).for_each(|(cell, &key)| cell.store(key, Relaxed));
        (*self.counts.len.get_mut(), *self.counts.claimed.get_mut()) = (first + added.len(), first + added.len());
        Ok(present)
    }

    /// Sets aside room for `count` keys.
    #[inline(always)]
    fn claim(&self, count: usize, shared: bool) -> Result<usize, Full> {
        if add(&self.counts.claimed, count, shared) + count > self.capacity() {
            add(&self.counts.claimed, count.wrapping_neg(), shared);
            return Err(Full::by(count));
        }
        Ok(count)
    }
}

impl Table {
    /// Fails if a key is too long for this table.
    #[inline(always)]
    fn admit(&self, keys: &[u64]) -> Result<(), Full> {
        let Self::Compact(table) = self else { return Ok(()) };
        let bits = keys.iter().fold(0, |bits, key| bits | key);
        if table.shape.admits(bits) { Ok(()) } else { Err(Full { more: keys.len(), bits }) }
    }

    pub(super) fn append(&self, keys: &[u64], first: usize) -> Option<(usize, Id)> {
        vectorised(Appending { table: self, keys, first })
    }
}

struct Appending<'a> {
    table: &'a Table,
    keys: &'a [u64],
    first: usize,
}

impl Vectorised for Appending<'_> {
    type Output = Option<(usize, Id)>;

    #[inline(always)]
    fn run(self, compare: impl Compare) -> Self::Output {
        match self.table {
            Table::Wide(table) => table.append(compare, self.keys, self.first),
            Table::Compact(table) => table.append(compare, self.keys).map(|at| (at, 0)),
        }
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
        store.table.admit(keys)?;
        let (claimed, fresh) = match &store.table {
            Table::Wide(table) => {
                let absent = store.claim(table.find(compare, keys, lookups), shared)?;
                (absent, table.add(compare, keys, lookups, absent, shared))
            }
            Table::Compact(table) if shared => {
                (store.claim(keys.len(), true)?, table.insert(compare, keys, lookups, true))
            }
            Table::Compact(table) => (store.claim(keys.len(), false)?, table.insert(compare, keys, lookups, false)),
        };
        let Lookups { lanes, missing, ids, .. } = lookups;
        add(&store.counts.claimed, fresh.wrapping_sub(claimed), shared);
        let first = add(&store.counts.len, fresh, shared);
        for (cell, &position) in store.cells_from(first)[..fresh].iter().zip(&missing[..fresh]) {
            cell.store(keys[position as usize], Relaxed);
        }
        if let Some(known) = store.table.ids() {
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
