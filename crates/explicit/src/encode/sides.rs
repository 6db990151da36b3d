//! Choosing the slots that make up one side of the tree by themselves.
//!
//! A counter multiplies the values of whichever side it is on, and then nearly every state needs a node of its own.
//! Whether a slot does that, or only follows its neighbours, is read off a sample of the states.

use fixedbitset::FixedBitSet;
use model::Range;

use super::Layout;
use crate::store::mix;

/// A slot whose values span less than this is no counter.
const LEAST_WIDTH: u64 = 4;

/// Values are counted by this many bits of their hashes, which is near enough for a far smaller sample.
const HASH_BITS: u32 = 17;

/// Compares the present sides with some others.
pub struct Census {
    present: Choice,
    others: Vec<Choice>,
}

struct Choice {
    is_left: Vec<bool>,
    /// For each side, its bits in each word, and the hashes of the values that it has taken.
    sides: [(Vec<u64>, FixedBitSet); 2],
}

impl Choice {
    fn new(layout: &Layout, is_left: Vec<bool>) -> Self {
        let mut sides = [(); 2].map(|()| (vec![0; layout.words], FixedBitSet::with_capacity(1 << HASH_BITS)));
        for (field, &is_left) in layout.fields.iter().zip(&is_left) {
            sides[usize::from(is_left)].0[field.word] |= field.mask() << field.shift;
        }
        Self { is_left, sides }
    }

    fn values(&self) -> usize {
        self.sides.iter().map(|(_, seen)| seen.count_ones(..)).sum()
    }
}

impl Census {
    /// Finds the likely counters in a few states, which are `size` words apart. Gives nothing if there are none.
    pub fn new(layout: &Layout, states: &[u64], size: usize) -> Option<Self> {
        let fields = layout.fields.iter().enumerate().filter(|(_, field)| field.range.width() >= LEAST_WIDTH);
        let mut ranges: Vec<_> = fields.map(|(slot, field)| (slot, Range::point(field.read(states)))).collect();
        layout.survey(states, size, &mut ranges);
        ranges.retain(|(_, range)| range.width() >= LEAST_WIDTH);
        ranges.sort_by_key(|(_, range)| std::cmp::Reverse(range.width()));
        let widest = |count: usize| {
            let mut is_left = vec![false; layout.fields.len()];
            ranges.get(..count)?.iter().for_each(|&(slot, _)| is_left[slot] = true);
            Some(Choice::new(layout, is_left))
        };
        let others: Vec<_> = [1, 2, 3, 4, 8].into_iter().filter_map(widest).collect();
        let is_left = layout.fields.iter().map(|field| field.word < layout.left_words).collect();
        (!others.is_empty()).then(|| Self { present: Choice::new(layout, is_left), others })
    }

    pub fn count(&mut self, states: &[u64], size: usize) {
        for (mask, seen) in self.others.iter_mut().chain([&mut self.present]).flat_map(|choice| &mut choice.sides) {
            for state in states.chunks_exact(size) {
                let hash = state.iter().zip(&*mask).fold(0, |hash, (word, mask)| mix(hash ^ word & mask));
                seen.insert((hash >> (u64::BITS - HASH_BITS)) as usize);
            }
        }
    }

    /// Which slots to set apart, if the sides would then take far fewer values.
    pub fn better(self) -> Option<Vec<bool>> {
        let best = self.others.into_iter().min_by_key(Choice::values)?;
        (best.values() * 2 < self.present.values()).then_some(best.is_left)
    }
}
