//! The two passes over a product that run on all threads: which vertices are reachable, and which cannot go on for
//! ever.
//!
//! States are numbered as a breadth-first search found them, so most arcs lead forward. Both passes therefore read
//! the graph in order, a stretch at a time, and the vertices of one stretch hardly depend on each other.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use base::Stop;

use super::product::{Product, Vertex};
use crate::Pace;
use crate::store::{Column, Id};

/// The fewest states in a stretch. The threads share out those that are wider by nature.
const NARROW: usize = 1 << 13;

/// How many words a thread takes at once.
const SHARE: usize = 64;

/// How many visits to each vertex trimming may make, on average, before finding components is cheaper.
const PATIENCE: usize = 8;

/// A set of vertices that threads can change together.
pub struct Bits {
    cells: Column<AtomicU64>,
    words: usize,
}

impl Bits {
    pub fn new(product: &Product<'_>, members: impl Iterator<Item = Vertex>) -> Result<Self, Stop> {
        let words = product.vertices().div_ceil(64);
        product.space.require_bytes(words * 8)?;
        let bits = Self { cells: Column::new(words)?, words };
        members.for_each(|vertex| _ = bits.insert(vertex));
        Ok(bits)
    }

    #[inline(always)]
    pub fn word(&self, at: usize) -> u64 {
        self.cells[at].load(Relaxed)
    }

    pub fn words(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        (0..self.words).map(|at| self.word(at))
    }

    #[inline(always)]
    pub fn contains(&self, vertex: Vertex) -> bool {
        self.word(vertex / 64) >> (vertex % 64) & 1 == 1
    }

    /// Tells whether the vertex is new.
    #[inline(always)]
    fn insert(&self, vertex: Vertex) -> bool {
        let bit = 1 << (vertex % 64);
        !self.contains(vertex) && self.cells[vertex / 64].fetch_or(bit, Relaxed) & bit == 0
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = Vertex> {
        let words = self.words().enumerate().filter(|&(_, word)| word != 0);
        words.flat_map(|(at, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| at * 64 + bit))
    }
}

struct Stretch {
    words: Range<usize>,
    is_wide: bool,
}

impl Product<'_> {
    /// Each reaches to the last state that those before it have found. Only speed depends on that.
    fn stretches(&self) -> Vec<Stretch> {
        let is_tuned = self.space.shared.setting.pace == Pace::Tuned;
        let (narrow, mut stretches, mut start) = (if is_tuned { NARROW } else { 64 }, Vec::new(), 0_usize);
        while start < self.states {
            let latest = (start.saturating_sub(256)..start).flat_map(|id| self.graph.successors(id as Id));
            let found = latest.max().unwrap_or(0) as usize / 64 * 64;
            let end = found.max(start + narrow).min(self.states);
            let words = (start << self.shift) / 64..(end << self.shift).div_ceil(64);
            stretches.push(Stretch { words, is_wide: found >= start + narrow || !is_tuned });
            start = end;
        }
        stretches
    }

    /// Runs `work` on each share of the words of a stretch, from its end if `backwards`.
    fn share_out(&self, stretch: &Stretch, backwards: bool, work: impl Fn(Range<usize>) + Sync) -> Result<(), Stop> {
        let (setting, Range { start, end }) = (self.space.shared.setting, stretch.words.clone());
        let size = match setting.pace {
            _ if !stretch.is_wide || setting.crew.size() == 1 => end - start,
            Pace::Tuned => SHARE,
            Pace::Eager | Pace::Interpreted => 1,
        };
        let count = (end - start).div_ceil(size);
        setting.crew.for_each(count, |at| {
            let first = start + size * if backwards { count - 1 - at } else { at };
            work(first..end.min(first + size));
        });
        setting.budget.poll()
    }

    /// Adds all that the members of `reached` lead to. It gives up, and says so, once one of those is final.
    pub fn reach(&self, reached: &Bits) -> Result<bool, Stop> {
        let (is_final, budget) = (AtomicBool::new(false), self.space.shared.setting.budget);
        for stretch in self.stretches() {
            self.share_out(&stretch, false, |words| {
                let (mut behind, mut visits) = (Vec::new(), 0_u32);
                let (own_end, later) = (words.end * 64, stretch.words.end * 64);
                for at in words {
                    let mut ahead = u64::MAX;
                    while let left @ 1.. = reached.word(at) & ahead {
                        ahead = (u64::MAX << 1) << left.trailing_zeros();
                        let cursor = at * 64 + left.trailing_zeros() as usize;
                        let mut next = Some(cursor);
                        while let Some(vertex) = next {
                            visits = visits.wrapping_add(1);
                            if self.is_final(vertex) {
                                return is_final.store(true, Relaxed);
                            } else if visits.is_multiple_of(1 << 16) && budget.poll().is_err() {
                                return;
                            }
                            // A vertex that no sweep is sure to come by is followed at once.
                            self.each_arc(vertex, false, |arc| {
                                if reached.insert(arc.target)
                                    && arc.target < later
                                    && !(cursor..own_end).contains(&arc.target)
                                {
                                    behind.push(arc.target);
                                }
                            });
                            next = behind.pop();
                        }
                    }
                }
            })?;
            if is_final.load(Relaxed) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes vertices that are on no accepting cycle, as long as that is cheap.
    pub fn trim(&self, alive: &Bits) -> Result<(), Stop> {
        let (stretches, mut credit) = (self.stretches(), None);
        let goes_on = |vertex| {
            let stop_if_alive =
                |target| if alive.contains(target) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            self.arcs(vertex, true, 0, |arc| stop_if_alive(arc.target)).is_break()
        };
        loop {
            let (removed, kept) = (AtomicUsize::new(0), AtomicUsize::new(0));
            for stretch in stretches.iter().rev() {
                self.share_out(stretch, true, |words| {
                    let (mut before, mut after) = (0, 0);
                    for at in words.rev() {
                        let (mut word, mut left) = (alive.word(at), alive.word(at));
                        before += word.count_ones() as usize;
                        while let Some(bit) = left.checked_ilog2() {
                            left ^= 1 << bit;
                            if !goes_on(at * 64 + bit as usize) {
                                word ^= 1 << bit;
                                alive.cells[at].store(word, Relaxed);
                            }
                        }
                        after += word.count_ones() as usize;
                    }
                    removed.fetch_add(before - after, Relaxed);
                    kept.fetch_add(after, Relaxed);
                })?;
            }
            let (removed, kept) = (removed.into_inner(), kept.into_inner());
            let left = credit.get_or_insert(PATIENCE * (removed + kept));
            *left = left.saturating_sub(kept + alive.words / 8);
            if kept == 0 || removed == 0 || *left == 0 {
                return Ok(());
            }
        }
    }
}
