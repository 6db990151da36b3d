//! An exact set of short keys in 32 bits each (after Cleary, 1984).
//!
//! The hash is a permutation of the keys that fit. A key lies in one of a few buckets from its home on, and the
//! hashes that can lie in one bucket differ by less than 2^32. So the low 32 bits and the bucket give the key back.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use base::Stop;
use rustc_hash::FxHashSet;

use super::Column;
use super::bucket::{AHEAD, Compare, HALF_LANES, HalfBucket, Portable, prefetch};
use super::grow::Share;
use super::insert::Lookups;

/// How many buckets a key may lie in.
const WINDOW: usize = 7;

/// The sizes for which the windows of two hashes with the same low bits cannot meet.
const BUCKETS: Range<usize> = 128..1 << 29;

/// Keys grow, and each time that they outgrow their table it is built anew.
const LEAST_SPARE_BITS: u32 = 3;

const FACTORS: [u64; 2] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93];
const INVERSES: [u64; 2] = [0xF1DE_83E1_9937_733D, 0xCFEE_444D_8B59_A89B];

/// Which keys fit: those whose two halves, such as the two ids at the root of a tree, have few bits.
#[derive(Clone, Copy)]
pub struct Shape {
    low_bits: u32,
    /// 64 less the bits of both halves. A hash is kept in the top of a word, above this many zeros.
    idle_bits: u32,
}

impl Shape {
    /// A shape for a table of this size and for keys that set no bits beyond `used`, with room for both halves to grow.
    pub fn new(used: u64, buckets: usize) -> Option<Self> {
        BUCKETS.contains(&buckets).then_some(())?;
        let bits = 32 - WINDOW.next_power_of_two().ilog2() + buckets.ilog2();
        let [low, high] = [used as u32, (used >> 32) as u32].map(|half| 32 - half.leading_zeros());
        let spare = bits.checked_sub(low + high).filter(|&spare| spare >= LEAST_SPARE_BITS)?;
        let low_bits = (bits / 2).clamp(low + spare / 3, bits - high - spare / 3).clamp(bits - 32, 32);
        Some(Self { low_bits, idle_bits: 64 - bits })
    }

    /// Whether keys that set these bits fit.
    #[inline(always)]
    pub fn admits(self, used: u64) -> bool {
        (used & 0xFFFF_FFFF) >> self.low_bits == 0 && used >> 32 >> (64 - self.idle_bits - self.low_bits) == 0
    }

    /// Its own inverse.
    #[inline(always)]
    fn fold(self, hash: u64) -> u64 {
        hash ^ hash >> 32 & u64::MAX << self.idle_bits
    }

    #[inline(always)]
    fn hash(self, key: u64) -> u64 {
        let joined = key >> 32 << self.low_bits | key & 0xFFFF_FFFF;
        self.fold(joined.wrapping_mul(FACTORS[0] << self.idle_bits)).wrapping_mul(FACTORS[1])
    }

    fn key(self, hash: u64) -> u64 {
        let joined = self.fold(hash.wrapping_mul(INVERSES[1])).wrapping_mul(INVERSES[0]) >> self.idle_bits;
        joined >> self.low_bits << 32 | joined & !(u64::MAX << self.low_bits)
    }
}

pub struct Compact {
    pub shape: Shape,
    pub lanes: Column<AtomicU32>,
    pub buckets: usize,
    /// The rare hashes whose window is full, or whose lane would look empty.
    spilt: Mutex<FxHashSet<u64>>,
}

impl Compact {
    /// `shape` is one for this many buckets, or for fewer.
    pub fn new(shape: Shape, buckets: usize) -> Result<Self, Stop> {
        Ok(Self { shape, lanes: Column::new(buckets * HALF_LANES)?, buckets, spilt: Mutex::default() })
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        let (buckets, homes) = (self.lanes.as_chunks().0, (self.buckets + 1 - WINDOW) as u64);
        View { buckets, homes, idle_bits: self.shape.idle_bits, spilt: &self.spilt }
    }

    /// Adds keys that fit. Lists the positions of the new ones in `missing`, and counts them.
    #[inline(always)]
    pub fn insert(&self, compare: impl Compare, keys: &[u64], lookups: &mut Lookups, shared: bool) -> usize {
        let (view, Lookups { hashes, missing, onward, .. }) = (self.view(), lookups);
        let hashes = view.start(self.shape, keys, hashes);
        let (missing, onward, mut fresh, mut unsettled) = (&mut missing[..], &mut onward[..], 0, 0);
        for (at, &hash) in hashes.iter().enumerate() {
            hashes.get(at + AHEAD).into_iter().for_each(|&coming| view.fetch(coming, 0));
            let (is_new, is_settled) = view.try_at(compare, hash, 0, shared);
            (missing[fresh], onward[unsettled]) = (at as u32, at as u32);
            (fresh, unsettled) = (fresh + usize::from(is_new), unsettled + usize::from(!is_settled));
        }
        for step in 1..=WINDOW {
            onward[..unsettled].iter().for_each(|&at| view.fetch(hashes[at as usize], step));
            for from in 0..std::mem::take(&mut unsettled) {
                let at = onward[from];
                let (is_new, is_settled) = view.try_at(compare, hashes[at as usize], step, shared);
                (missing[fresh], onward[unsettled]) = (at, at);
                (fresh, unsettled) = (fresh + usize::from(is_new), unsettled + usize::from(!is_settled));
            }
        }
        fresh
    }

    /// Adds keys that fit in order, up to one that is present, and gives its position.
    #[inline(always)]
    pub fn append(&self, compare: impl Compare, keys: &[u64]) -> Option<usize> {
        let (view, mut hashes) = (self.view(), Vec::new());
        let hashes = view.start(self.shape, keys, &mut hashes);
        for (at, &hash) in hashes.iter().enumerate() {
            hashes.get(at + AHEAD).into_iter().for_each(|&coming| view.fetch(coming, 0));
            if !view.place(compare, hash) {
                return Some(at);
            }
        }
        None
    }

    pub fn spilt(&self) -> Vec<u64> {
        self.spilt.lock().expect("no thread panics").iter().copied().collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        (0..self.buckets)
            .flat_map(|bucket| self.view().hashes_in(bucket))
            .chain(self.spilt())
            .map(|hash| self.shape.key(hash))
    }

    /// Moves the buckets `from` to the matching share of `new`, which has the same shape. Gives back the few hashes
    /// that belong elsewhere.
    pub fn move_segment(&self, from: Range<usize>, new: &Self) -> Vec<u64> {
        let (mut share, mut strays) = (Share::<HALF_LANES>::new(&from, self.buckets, new.buckets), Vec::new());
        let (old, lanes, new) = (self.view(), &new.lanes[..], new.view());
        for bucket in from.clone() {
            for hash in old.hashes_in(bucket) {
                match share.take(new.home(hash), WINDOW) {
                    Some(lane) => lanes[lane].store(new.remainder(hash), Relaxed),
                    None => strays.push(hash),
                }
            }
        }
        self.lanes.release(from.start * HALF_LANES..from.end * HALF_LANES);
        strays
    }

    pub fn take_in(&self, strays: impl Iterator<Item = u64>) {
        strays.for_each(|hash| _ = self.view().place(Portable, hash));
    }
}

/// What a lookup needs of a table. As a copy it stays in registers while lanes are written.
#[derive(Clone, Copy)]
struct View<'a> {
    buckets: &'a [HalfBucket],
    /// How many buckets can start a window.
    homes: u64,
    idle_bits: u32,
    spilt: &'a Mutex<FxHashSet<u64>>,
}

#[cold]
fn spill(spilt: &Mutex<FxHashSet<u64>>, hash: u64) -> bool {
    spilt.lock().expect("no thread panics").insert(hash)
}

impl View<'_> {
    #[inline(always)]
    fn home(self, hash: u64) -> usize {
        (((hash >> 32) * self.homes) >> 32) as usize
    }

    #[inline(always)]
    fn remainder(self, hash: u64) -> u32 {
        (hash >> self.idle_bits) as u32
    }

    #[inline(always)]
    fn fetch(self, hash: u64, step: usize) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.home(hash) + step));
    }

    /// Hashes a batch, and fetches its first buckets.
    #[inline(always)]
    fn start<'h>(self, shape: Shape, keys: &[u64], hashes: &'h mut Vec<u64>) -> &'h [u64] {
        hashes.resize(hashes.len().max(keys.len()), 0);
        for (hash, &key) in hashes.iter_mut().zip(keys) {
            *hash = shape.hash(key);
        }
        hashes[..keys.len().min(AHEAD)].iter().for_each(|&hash| self.fetch(hash, 0));
        &hashes[..keys.len()]
    }

    /// Finds or takes a lane in the bucket `step` places from the home. Tells whether the hash was new, and whether
    /// that is settled.
    #[inline(always)]
    fn try_at(self, compare: impl Compare, hash: u64, step: usize, shared: bool) -> (bool, bool) {
        let remainder = self.remainder(hash);
        if remainder == 0 || step == WINDOW {
            return (spill(self.spilt, hash), true);
        }
        let bucket = &self.buckets[self.home(hash) + step];
        loop {
            let found = compare.half_lanes(bucket, remainder, u32::MAX);
            let open = found.equal | found.empty;
            let is_new = (found.equal == 0) & (open != 0);
            let lane = &bucket[open.trailing_zeros() as usize % HALF_LANES];
            if !shared {
                lane.store(select_unpredictable(is_new, remainder, lane.load(Relaxed)), Relaxed);
            } else if is_new && lane.compare_exchange(0, remainder, Relaxed, Relaxed).is_err() {
                continue;
            }
            return (is_new, open != 0);
        }
    }

    /// Adds a hash on the only thread, and tells whether it was new.
    #[inline(always)]
    fn place(self, compare: impl Compare, hash: u64) -> bool {
        let mut step = 0;
        loop {
            match self.try_at(compare, hash, step, false) {
                (is_new, true) => return is_new,
                _ => step += 1,
            }
        }
    }

    #[inline(always)]
    fn hashes_in(self, bucket: usize) -> impl Iterator<Item = u64> {
        // No hash here is above this, and none is 2^32 below it.
        let ceiling = ((bucket as u64 + 1) << 32).div_ceil(self.homes) << (32 - self.idle_bits);
        let remainders = self.buckets[bucket].iter().map(|lane| lane.load(Relaxed)).take_while(|&lane| lane != 0);
        remainders.map(move |lane| ceiling.wrapping_sub((ceiling as u32).wrapping_sub(lane).into()) << self.idle_bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Overfull, so that every place in a window is used, and the spill too.
    #[test]
    fn a_table_holds_exactly_its_keys_before_and_after_a_move() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..200 {
            let buckets = [BUCKETS.start, 255, 256, random.usize(BUCKETS.start..600)][round % 4];
            let low = random.u32(..=32);
            let shape = Shape::new(!(u64::MAX << low) | !(u64::MAX << (33 - low).min(32)) << 32, buckets).unwrap();
            let fitting = (0..64).map(|bit| 1 << bit).filter(|&bit| shape.admits(bit)).sum::<u64>();
            let (table, mut twin) = (Compact::new(shape, buckets).unwrap(), FxHashSet::default());
            for _ in 0..buckets * 6 {
                // Hashes with the same remainder, as near to each other as they can be.
                let hash = shape.hash(random.u64(..) & fitting & if random.bool() { 0xF_0000_000F } else { u64::MAX });
                for key in (0..5).map(|turn: u64| shape.key(hash.wrapping_add(turn << 32 << shape.idle_bits))) {
                    assert!(shape.admits(key));
                    assert_eq!(table.append(Portable, &[key]).is_none(), twin.insert(key));
                }
            }
            let larger = Compact::new(shape, buckets + random.usize(..buckets)).unwrap();
            let sorted = |mut keys: Vec<u64>| (keys.sort_unstable(), keys).1;
            let keys = sorted(twin.into_iter().collect());
            assert!(table.spilt().len() > 1 && sorted(table.keys().collect()) == keys);
            let strays = [0..50, 50..buckets].map(|from| table.move_segment(from, &larger));
            larger.take_in(strays.concat().into_iter().chain(table.spilt()));
            assert!(keys.iter().all(|&key| larger.append(Portable, &[key]).is_some()));
            assert!(sorted(larger.keys().collect()) == keys);
        }
    }
}
