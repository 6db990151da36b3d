//! Numbers for 64-bit values that come up again and again: a column of the values, and a table of their ids alone.
//!
//! The bits of a lane that its id leaves free hold more of the hash, so a lookup seldom reads a wrong value. Lookups
//! take no lock. The few new values of a batch are added under one.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use base::Stop;

use super::bucket::{
    AHEAD, BUCKET_BYTES, Compare, HALF_LANES, HalfBucket, Vectorised, capacity_of, mix, prefetch, vectorised,
};
use super::grow::{PAGE, afford};
use super::{Column, Cramped, Id, MAX_KEYS};

/// Up to this many buckets stay in the cache with their values.
const CACHED: usize = 2048;

/// From this many values on, a huge page that is partly used is a small part of them.
const MANY: usize = 1 << 20;

/// On a cache line of its own.
#[repr(align(128))]
struct Len(Mutex<usize>);

/// The value 0 has the id 0, and no lane.
pub struct Index {
    lanes: Column<AtomicU32>,
    buckets: usize,
    /// The bits of a lane that are its id.
    id_mask: u32,
    values: Column<AtomicU64>,
    capacity: usize,
    len: Len,
}

/// One thread's working space.
#[derive(Default)]
pub struct Interned {
    /// The id of each value of the last batch, and then leftovers.
    pub ids: Vec<Id>,
    /// Positions of the values that are not yet found.
    missing: Vec<u32>,
}

impl Index {
    pub fn new() -> Result<Self, Stop> {
        let (lanes, values) = (Column::new(0)?, Column::new(1)?);
        let mut index = Self { lanes, buckets: 0, id_mask: 0, values, capacity: 0, len: Len(Mutex::new(1)) };
        index.rebuild(16)?;
        Ok(index)
    }

    pub fn len(&self) -> usize {
        *self.len.0.lock().expect("no thread panics")
    }

    pub fn bytes(&self) -> usize {
        self.buckets * BUCKET_BYTES + self.len() * size_of::<u64>()
    }

    /// By id, with leftovers at the end.
    #[inline(always)]
    pub fn values(&self) -> &[AtomicU64] {
        &self.values
    }

    /// Finds or adds the second value of each pair. Fails if the index must grow first, or would need more than `most` ids.
    #[inline]
    pub fn intern(&self, values: &[[u64; 2]], most: usize, interned: &mut Interned) -> Option<()> {
        if interned.ids.len() < values.len() {
            interned.ids.resize(values.len(), 0);
            interned.missing.resize(values.len(), 0);
        }
        vectorised(Interning { index: self, values, most: most.min(self.capacity), interned })
    }

    /// Makes room for a good share more, within `spare` more bytes.
    pub fn grow(&mut self, spare: usize) -> Result<(), Cramped> {
        if self.capacity == MAX_KEYS {
            return Err(Stop::States(MAX_KEYS as u64).into());
        }
        let wanted = match self.buckets {
            ..CACHED => self.buckets * 4,
            CACHED..PAGE => (self.buckets / 2 * 3).min(PAGE),
            _ => (self.buckets / 2 * 3).next_multiple_of(PAGE),
        };
        let affordable = spare / (BUCKET_BYTES + HALF_LANES * size_of::<u64>());
        Ok(self.rebuild(afford(wanted, self.buckets + self.buckets / 8, self.buckets.saturating_add(affordable))?)?)
    }

    fn rebuild(&mut self, buckets: usize) -> Result<(), Stop> {
        let capacity = capacity_of(buckets, HALF_LANES).min(MAX_KEYS);
        self.values.want_huge_pages(capacity >= MANY);
        self.values.extend_to(capacity)?;
        // The values tell all, so the old table goes before the new one is touched.
        self.lanes = Column::new(buckets * HALF_LANES)?;
        (self.buckets, self.capacity, self.id_mask) =
            (buckets, capacity, u32::MAX >> (capacity as u32).leading_zeros());
        let (values, mut filled) = (&self.values[..self.len()], vec![0_u8; buckets]);
        for (id, value) in values.iter().enumerate().skip(1) {
            values.get(id + AHEAD).into_iter().for_each(|coming| self.fetch(coming.load(Relaxed)));
            let (mut bucket, tag) = self.home(value.load(Relaxed));
            while usize::from(filled[bucket]) == HALF_LANES {
                bucket = self.after(bucket);
            }
            self.as_buckets()[bucket][usize::from(filled[bucket])].store(tag | id as Id, Relaxed);
            filled[bucket] += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn as_buckets(&self) -> &[HalfBucket] {
        self.lanes.as_chunks().0
    }

    /// The first bucket to look in, and the bits beside the id.
    #[inline(always)]
    fn home(&self, value: u64) -> (usize, u32) {
        let scaled = u128::from(mix(value)) * self.buckets as u128;
        ((scaled >> 64) as usize, (scaled >> 32) as u32 & !self.id_mask)
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets { 0 } else { bucket + 1 }
    }

    #[inline(always)]
    fn fetch(&self, value: u64) {
        prefetch(self.lanes.as_ptr().wrapping_add(self.home(value).0 * HALF_LANES));
    }

    /// The value's id, or else the empty lane where it belongs and the bits for it.
    #[inline(always)]
    fn find(&self, compare: impl Compare, value: u64) -> Result<Id, (&AtomicU32, u32)> {
        if value == 0 {
            return Ok(0);
        }
        let (mut at, tag) = self.home(value);
        loop {
            let bucket = &self.as_buckets()[at];
            let found = compare.half_lanes(bucket, tag, !self.id_mask);
            let mut candidates = found.equal & !found.empty;
            while candidates != 0 {
                let id = bucket[candidates.trailing_zeros() as usize % HALF_LANES].load(Acquire) & self.id_mask;
                if self.values[id as usize].load(Relaxed) == value {
                    return Ok(id);
                }
                candidates &= candidates - 1;
            }
            if found.empty != 0 {
                return Err((&bucket[found.empty.trailing_zeros() as usize % HALF_LANES], tag));
            }
            at = self.after(at);
        }
    }
}

struct Interning<'a> {
    index: &'a Index,
    values: &'a [[u64; 2]],
    most: usize,
    interned: &'a mut Interned,
}

impl Vectorised for Interning<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run(self, compare: impl Compare) -> Option<()> {
        let Self { index, values, most, interned: Interned { ids, missing } } = self;
        let (ids, missing) = (&mut ids[..values.len()], &mut missing[..values.len()]);
        let (buckets, known, id_mask) = (index.as_buckets(), index.values(), index.id_mask);
        if index.buckets > CACHED {
            values.iter().for_each(|&[_, value]| index.fetch(value));
        }
        // The first candidate is nearly always right, and trying it takes no branch.
        for (id, &[_, value]) in ids.iter_mut().zip(values) {
            let (home, tag) = index.home(value);
            let lane = compare.half_lanes(&buckets[home], tag, !id_mask).equal.trailing_zeros();
            *id = buckets[home][lane as usize % HALF_LANES].load(Acquire) & id_mask;
            prefetch(known.as_ptr().wrapping_add(*id as usize));
        }
        let (mut unsure, mut absent) = (0, 0);
        for (at, (&id, &[_, value])) in ids.iter().zip(values).enumerate() {
            missing[unsure] = at as u32;
            unsure += usize::from(known[id as usize].load(Relaxed) != value);
        }
        for from in 0..unsure {
            let at = missing[from] as usize;
            match index.find(compare, values[at][1]) {
                Ok(id) => ids[at] = id,
                Err(_) => (missing[absent], absent) = (at as u32, absent + 1),
            }
        }
        if absent == 0 {
            return Some(());
        }
        let mut len = index.len.0.lock().expect("no thread panics");
        for &at in &missing[..absent] {
            let value = values[at as usize][1];
            ids[at as usize] = match index.find(compare, value) {
                Ok(id) => id,
                Err(_) if *len >= most => return None,
                Err((lane, tag)) => {
                    known[*len].store(value, Relaxed);
                    lane.store(tag | *len as Id, Release);
                    *len += 1;
                    *len as Id - 1
                }
            };
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::sync::RwLock;

    use super::*;
    use crate::crew::Crew;

    #[test]
    fn threads_agree_on_ids_while_the_index_grows() {
        let (index, twin) = (RwLock::new(Index::new().unwrap()), Mutex::new(HashMap::new()));
        Crew::new(4).for_each(1000, |round| {
            let (mut random, mut interned) = (fastrand::Rng::with_seed(round as u64), Interned::default());
            let values: Vec<_> = (0..400).map(|_| [0, random.u64(..=round as u64 * 100) << (round % 2 * 40)]).collect();
            while { index.read().unwrap().intern(&values, usize::MAX, &mut interned) }.is_none() {
                let mut index = index.write().unwrap();
                if index.len() == index.capacity {
                    index.grow(usize::MAX).unwrap();
                }
            }
            let mut twin = twin.lock().unwrap();
            values
                .iter()
                .zip(&interned.ids)
                .for_each(|(value, id)| assert_eq!(twin.entry(value[1]).or_insert(*id), id));
        });
        let (index, twin) = (index.into_inner().unwrap(), twin.into_inner().unwrap());
        assert!(index.len() == twin.len() && twin.len() > 100_000 && twin[&0] == 0);
        assert!(twin.iter().all(|(&value, &id)| index.values()[id as usize].load(Relaxed) == value));
    }
}
