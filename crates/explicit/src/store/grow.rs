//! Moving to a larger table, a segment at a time on all threads.
//!
//! Each old segment is given back as soon as it is read, so the peak is little more than the new table.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use base::Stop;

use super::bucket::{LANES, Portable};
use super::column::RELEASE_BYTES;
use super::{MAX_KEYS, Store, Table, home};
use crate::crew::Crew;

/// In buckets: the least whose ids and keys can both be given back.
const SEGMENT: usize = RELEASE_BYTES / size_of::<u32>() / LANES;

/// In buckets: as many as are gathered at once.
const BLOCK: usize = 64;

/// Why a store cannot grow.
#[derive(Clone, Copy, Debug)]
pub enum Cramped {
    /// It would need more than the spare memory.
    Memory,
    Stopped(Stop),
}

impl From<Stop> for Cramped {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Store {
    /// Makes room for `more` keys, and a good share beyond, within `spare` more bytes.
    pub fn grow(&mut self, more: usize, spare: usize, crew: &Crew) -> Result<(), Cramped> {
        let (old, needed) = (&self.table, self.len() + more);
        if needed > MAX_KEYS {
            return Err(Stop::States(MAX_KEYS as u64).into());
        }
        // Small tables grow fast, which saves time. Large ones grow slowly, which saves memory.
        let wanted = match old.buckets {
            ..60_000 => old.buckets * 4 + 3,
            60_000..120_000 => old.buckets * 2 + 1,
            _ => old.buckets / 3 * 4,
        };
        let least = (needed * 6 / 5 / LANES + 2).max(old.buckets + old.buckets / 8);
        let buckets = wanted.max(least).min(old.buckets.saturating_add(spare / old.bytes(1)));
        if buckets < least {
            return Err(Cramped::Memory);
        }
        let new = Table::new(buckets, old.ids.is_some())?;
        self.keys.extend_to(Table::capacity(buckets))?;

        let strays = Mutex::new(Vec::new());
        crew.for_each(old.buckets.div_ceil(SEGMENT), |segment| {
            let from = segment * SEGMENT..old.buckets.min((segment + 1) * SEGMENT);
            let left = old.move_segment(from.clone(), &new);
            strays.lock().expect("no thread panics").extend(left);
            let lanes = from.start * LANES..from.end * LANES;
            old.lanes.release(lanes.clone());
            old.ids.iter().for_each(|ids| ids.release(lanes.clone()));
        });
        let zero = (old.lanes[old.zero_lane()].load(Relaxed) != 0).then(|| (0, old.id_at(old.zero_lane())));
        for (key, id) in strays.into_inner().expect("no thread panics").into_iter().chain(zero) {
            new.set_id_at(new.place(Portable, key, home(key, buckets), false).0, id);
        }
        self.table = new;
        Ok(())
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn id_at(&self, lane: usize) -> u32 {
        self.ids.as_ref().map_or(0, |ids| ids[lane].load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn set_id_at(&self, lane: usize, id: u32) {
        if let Some(ids) = &self.ids {
            ids[lane].store(id, Relaxed);
        }
    }

    /// Moves the keys of the buckets `from` to the matching share of `new`, which no other thread writes.
    /// Gives back the few that belong outside it.
    fn move_segment(&self, from: Range<usize>, new: &Self) -> Vec<(u64, u32)> {
        let scaled = |bucket: usize| (bucket as u128 * new.buckets as u128 / self.buckets as u128) as usize;
        let share = scaled(from.start)..scaled(from.end);
        let target = &new.as_buckets()[share.clone()];
        let mut filled = vec![0_u8; share.len()];
        let mut strays = Vec::new();
        let mut gathered = [(0, 0); BLOCK * LANES];
        for start in from.clone().step_by(BLOCK) {
            let lanes = start * LANES..from.end.min(start + BLOCK) * LANES;
            let mut count = 0;
            for (lane, cell) in lanes.clone().zip(&self.lanes[lanes]) {
                let key = cell.load(Relaxed);
                gathered[count % (BLOCK * LANES)] = (key, lane);
                count += usize::from(key != 0);
            }
            for &(key, old_lane) in &gathered[..count] {
                let mut at = home(key, new.buckets).wrapping_sub(share.start);
                while filled.get(at) == Some(&(LANES as u8)) {
                    at += 1;
                }
                let Some(used) = filled.get_mut(at) else {
                    strays.push((key, self.id_at(old_lane)));
                    continue;
                };
                let lane = usize::from(*used) % LANES;
                *used += 1;
                target[at][lane].store(key, Relaxed);
                new.set_id_at((share.start + at) * LANES + lane, self.id_at(old_lane));
            }
        }
        strays
    }
}
