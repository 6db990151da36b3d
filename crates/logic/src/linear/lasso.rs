//! Words that end in a loop.

use fixedbitset::FixedBitSet;

use super::Atom;

/// After its last cycle, it goes on at `loop_start`, for ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lasso {
    pub cycles: usize,
    /// Less than `cycles`.
    pub loop_start: usize,
    /// For each atom, the cycles in which it is true. What is missing is false.
    pub signals: Vec<FixedBitSet>,
}

impl Lasso {
    /// A word on which every atom is false.
    pub fn new(cycles: usize, loop_start: usize) -> Self {
        Self { cycles, loop_start, signals: Vec::new() }
    }

    pub fn get(&self, atom: Atom, cycle: usize) -> bool {
        self.signals.get(atom.index()).is_some_and(|signal| signal.contains(cycle))
    }

    /// Makes an atom true in a cycle.
    pub fn raise(&mut self, atom: Atom, cycle: usize) {
        if self.signals.len() <= atom.index() {
            self.signals.resize(atom.index() + 1, FixedBitSet::new());
        }
        self.signals[atom.index()].grow(self.cycles);
        self.signals[atom.index()].insert(cycle);
    }
}
