//! Choosing how many bits each slot gets, from its static bounds and the values seen so far.
//!
//! A wrong guess costs only time: the search repacks its states and goes on. So this aims at few words and few
//! repackings, which want opposite things.

use model::{Network, Range};
use rustc_hash::FxHashMap;

use super::layout::{Layout, bits_for};

#[derive(Clone)]
pub struct Widths<'n> {
    network: &'n Network,
    bounds: &'n [Range],
    seen: Vec<Range>,
    /// How many layouts have proved too narrow.
    misses: u32,
}

impl<'n> Widths<'n> {
    pub fn new(network: &'n Network, bounds: &'n [Range]) -> Self {
        Self { network, bounds, seen: network.slots.iter().map(|slot| Range::point(slot.initial)).collect(), misses: 0 }
    }

    pub fn seen(&self) -> &[Range] {
        &self.seen
    }

    #[inline]
    pub fn see(&mut self, slot: usize, values: Range) {
        self.seen[slot] = self.seen[slot].join(values);
    }

    pub fn see_state(&mut self, state: &[i64]) {
        state.iter().enumerate().for_each(|(slot, &value)| self.see(slot, Range::point(value)));
    }

    /// A slot that has left its bounds, which only a faulty notation or analysis can cause.
    pub fn out_of_bounds(&self) -> Option<usize> {
        self.seen.iter().zip(self.bounds).position(|(&seen, bound)| !bound.covers(seen))
    }

    pub fn note_miss(&mut self) {
        self.misses += 1;
    }

    /// Starts counting misses afresh, now that they are about to cost a compilation.
    pub fn forgive_misses(&mut self) {
        self.misses = 0;
    }

    /// A layout in which everything seen fits.
    pub fn layout(&self) -> Layout {
        let shared = self.shared_by_namesakes();
        // A slot that has come this far is likely a counter, and to go much further.
        let counting = |bits: u32| if bits > 3 { (bits * 2 + 4).max(24) } else { bits };
        // Repeated misses show that the guesses are poor, so every slot that can grow gets room to.
        let headroom = self.misses.saturating_sub(2).pow(2).div_ceil(4);
        let by_generosity = [
            self.fitted(&shared, |bits| counting(bits) + headroom),
            self.fitted(&shared, counting),
            self.fitted(&shared, |bits| bits),
            self.fitted(&self.seen, |bits| bits),
        ];
        let most_words = match by_generosity[2].words {
            _ if self.misses > 6 => usize::MAX,
            // A single word needs no tree, which is worth a few more misses.
            _ if by_generosity[3].words == 1 => 1,
            words => words + words / 4 + 1,
        };
        let mut layout = by_generosity
            .into_iter()
            .find(|layout| layout.words <= most_words)
            .expect("one of them set the limit")
            .balanced();
        self.hand_out_spare_bits(&mut layout);
        layout
    }

    /// Slots with the same last name are likely one variable of one type of component, and to take the same values.
    fn shared_by_namesakes(&self) -> Vec<Range> {
        let last_name =
            |slot: usize| self.network.slots[slot].name.rsplit('.').next().map(|name| name.split('[').next());
        let mut families = FxHashMap::default();
        for (slot, &seen) in self.seen.iter().enumerate() {
            families.entry(last_name(slot)).and_modify(|all: &mut Range| *all = all.join(seen)).or_insert(seen);
        }
        let shared = |slot| families[&last_name(slot)].meet(self.bounds[slot]).unwrap_or(self.seen[slot]);
        (0..self.seen.len()).map(shared).collect()
    }

    fn fitted(&self, expected: &[Range], allow: impl Fn(u32) -> u32) -> Layout {
        let range = |(slot, &expected)| {
            let (bound, bits): (Range, _) = (self.bounds[slot], bits_for(expected).max(1));
            if bits_for(bound) <= 3 { bound } else { self.stretched(slot, expected, allow(bits)) }
        };
        Layout::new(&expected.iter().enumerate().map(range).collect::<Vec<_>>())
    }

    /// `range`, grown towards `bits` bits on the sides where the slot has moved, and kept within its bounds.
    fn stretched(&self, slot: usize, range: Range, bits: u32) -> Range {
        let (bound, seen, initial) = (self.bounds[slot], self.seen[slot], self.network.slots[slot].initial);
        let spare = u64::MAX.unbounded_shr(u64::BITS.saturating_sub(bits)) - range.width();
        let (below, above) = (range.lo.abs_diff(bound.lo), range.hi.abs_diff(bound.hi));
        let down = match (seen.lo < initial, seen.hi > initial) {
            (false, _) => 0,
            (true, false) => spare,
            (true, true) => (spare / 2).max(spare.saturating_sub(above)),
        };
        let down = down.min(below);
        Range::new(range.lo.wrapping_sub_unsigned(down), range.hi.wrapping_add_unsigned((spare - down).min(above)))
    }

    /// Shares each word's unused bits among its slots that can grow, those that have grown most coming first.
    fn hand_out_spare_bits(&self, layout: &mut Layout) {
        let mut first = 0;
        for fields in layout.fields.chunk_by_mut(|a, b| a.word == b.word) {
            let mut spare = u64::BITS - fields.iter().map(|field| field.bits()).sum::<u32>();
            let mut growing: Vec<_> = (0..fields.len()).collect();
            growing.sort_by_key(|&at| std::cmp::Reverse(self.seen[first + at].width()));
            while !growing.is_empty() {
                growing.retain(|&at| {
                    let field = &mut fields[at];
                    let wider = self.stretched(first + at, field.range, field.bits() + 1);
                    let grows = spare > 0 && bits_for(wider) > field.bits();
                    if grows {
                        (field.range, spare) = (wider, spare - 1);
                    }
                    grows
                });
            }
            let mut used = 0;
            for field in &mut *fields {
                field.shift = used % u64::BITS;
                used += field.bits();
            }
            first += fields.len();
        }
    }
}
