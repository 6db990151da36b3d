//! The truth of a formula in each cycle of a lasso, 64 cycles at a time.

/// After `stem + period` cycles it goes on at `stem`. Past operators make the stem longer than the lasso's own.
#[derive(Clone)]
pub(super) struct Signal {
    /// The bits after the last cycle mean nothing.
    words: Vec<u64>,
    pub stem: usize,
    period: usize,
}

impl Signal {
    pub fn constant(value: bool, stem: usize, period: usize) -> Self {
        Self { words: vec![if value { u64::MAX } else { 0 }; (stem + period).div_ceil(64)], stem, period }
    }

    pub fn cycles(&self) -> usize {
        self.stem + self.period
    }

    pub fn get(&self, cycle: usize) -> bool {
        let cycle = if cycle < self.cycles() { cycle } else { self.stem + (cycle - self.stem) % self.period };
        self.words[cycle / 64] >> (cycle % 64) & 1 == 1
    }

    pub fn set(&mut self, cycle: usize, value: bool) {
        let word = &mut self.words[cycle / 64];
        *word = *word & !(1 << (cycle % 64)) | u64::from(value) << (cycle % 64);
    }

    pub fn negated_if(mut self, negate: bool) -> Self {
        if negate {
            self.words.iter_mut().for_each(|word| *word = !*word);
        }
        self
    }

    /// The same signal, with a stem at least this long.
    fn unrolled(mut self, stem: usize) -> Self {
        let before = self.cycles();
        self.stem = self.stem.max(stem);
        self.words.resize(self.cycles().div_ceil(64), 0);
        for cycle in before..self.cycles() {
            self.set(cycle, self.get(cycle - self.period));
        }
        self
    }

    /// The same signal, with as short a stem as it can have down to `stem`.
    fn rolled(mut self, stem: usize) -> Self {
        while self.stem > stem && self.get(self.stem - 1) == self.get(self.cycles() - 1) {
            self.stem -= 1;
        }
        self.words.truncate(self.cycles().div_ceil(64));
        self
    }

    pub fn and(self, other: Self) -> Self {
        let mut both = self.unrolled(other.stem);
        let other = other.unrolled(both.stem);
        both.words.iter_mut().zip(other.words).for_each(|(word, other)| *word &= other);
        both
    }

    pub fn next(mut self) -> Self {
        let (after_last, mut carry) = (self.get(self.stem), 0);
        for word in self.words.iter_mut().rev() {
            (*word, carry) = (*word >> 1 | carry, *word << 63);
        }
        self.set(self.cycles() - 1, after_last);
        self
    }

    pub fn yesterday(self) -> Self {
        let stem = self.stem;
        let (mut shifted, mut carry) = (self.unrolled(stem + 1), 0);
        for word in &mut shifted.words {
            (*word, carry) = (*word << 1 | carry, *word >> 63);
        }
        shifted.rolled(stem)
    }

    pub fn until(self, goal: Self) -> Self {
        let kept = self.unrolled(goal.stem);
        let mut result = goal.unrolled(kept.stem);
        let last = result.cycles() - 1;
        *result.words.last_mut().expect("a lasso has a cycle") &= u64::MAX >> (63 - last % 64);
        // The first pass is right at the start of the loop, which is all that the second needs.
        for _ in 0..2 {
            result.set(last, result.get(last) || kept.get(last) && result.get(result.stem));
            let mut carry = 0;
            for (word, kept) in result.words.iter_mut().zip(&kept.words).rev() {
                *word = spread(word.reverse_bits(), kept.reverse_bits(), carry).reverse_bits();
                carry = *word & 1;
            }
        }
        result
    }

    pub fn since(self, start: Self) -> Self {
        // It repeats from the second round of the loop on.
        let (stem, period) = (self.stem.max(start.stem), self.period);
        let kept = self.unrolled(stem + period);
        let (mut result, mut carry) = (start.unrolled(stem + period), 0);
        for (word, &kept) in result.words.iter_mut().zip(&kept.words) {
            *word = spread(*word, kept, carry);
            carry = *word >> 63;
        }
        result.rolled(stem)
    }
}

/// Carries each bit of `sources` upwards for as long as `through` is set. `carry` is the bit below the lowest.
fn spread(sources: u64, through: u64, carry: u64) -> u64 {
    let open = sources | through;
    let carried = open.wrapping_add(sources).wrapping_add(carry) ^ open ^ sources;
    sources | through & carried
}
