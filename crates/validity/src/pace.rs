//! How long a method may run before it must give way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use base::Budget;

/// The work between two looks at the clock. A unit is about one propagated literal.
const STRIDE: usize = 2048;

/// The method must return. It can be run again, and goes on where it was.
#[derive(Clone, Copy, Debug)]
pub struct Paused;

#[derive(Clone, Copy)]
pub struct Pace<'a> {
    budget: &'a Budget,
    /// Set once the answer is known.
    settled: &'a AtomicBool,
    deadline: Option<Instant>,
    fuel: usize,
    unchecked: usize,
}

impl<'a> Pace<'a> {
    /// It pauses only for good.
    pub fn new(budget: &'a Budget, settled: &'a AtomicBool) -> Self {
        Self { budget, settled, deadline: None, fuel: usize::MAX, unchecked: 0 }
    }

    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// A limit on work, unlike one on time, gives the same result in every run.
    pub fn with_fuel(self, fuel: usize) -> Self {
        Self { fuel, ..self }
    }

    pub fn spend(&mut self, work: usize) -> Result<(), Paused> {
        self.unchecked += work;
        if self.unchecked < STRIDE {
            return Ok(());
        }
        self.fuel = self.fuel.saturating_sub(std::mem::take(&mut self.unchecked));
        self.check()
    }

    pub fn check(&self) -> Result<(), Paused> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        let is_over = self.settled.load(Ordering::Relaxed) || self.budget.poll().is_err();
        if self.fuel == 0 || is_late || is_over { Err(Paused) } else { Ok(()) }
    }
}
