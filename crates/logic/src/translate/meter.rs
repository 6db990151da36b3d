//! Holds a translation to its budget.

use base::{Budget, Stop};

/// Asking the system for its free memory takes longer than most translations, so it waits until this much is used.
const SMALL_BYTES: u64 = 1 << 22;

pub(super) struct Meter<'a> {
    budget: &'a Budget,
    bytes: u64,
    steps: u64,
    stop: Option<Stop>,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { budget, bytes: 0, steps: 0, stop: budget.poll().err() }
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Counts a small piece of work. Once this has failed it always does, so a failure may be left for later.
    pub fn step(&mut self) -> Result<(), Stop> {
        self.steps += 1;
        if self.steps.is_multiple_of(1024) && self.stop.is_none() {
            self.stop = self.budget.poll().err();
        }
        self.stop.map_or(Ok(()), Err)
    }

    /// Counts memory that stays in use.
    pub fn keep(&mut self, bytes: usize) -> Result<(), Stop> {
        self.bytes += bytes as u64;
        // Much memory means much work since the last step.
        if bytes > 1 << 12 && self.stop.is_none() {
            self.stop = self.budget.poll().err();
        }
        self.borrow(0)
    }

    /// Checks that there is room for this much more.
    pub fn borrow(&mut self, bytes: usize) -> Result<(), Stop> {
        // Tables double as they grow, and each reduction makes a copy.
        let needed = 2 * (self.bytes + bytes as u64);
        if (needed > SMALL_BYTES || self.budget.max_memory.is_some()) && needed > self.budget.memory_limit() {
            self.stop.get_or_insert(Stop::Memory(self.budget.memory_limit()));
        }
        self.step()
    }
}
