//! How work ends early.

use std::cell::Cell;

use base::{Budget, Diagnostic, Progress, Stop};

use crate::Automaton;

/// Why there is no answer.
#[derive(Debug)]
pub enum Error {
    /// The question makes no sense for these automata.
    Refused(Vec<Diagnostic>),
    Stopped(Stop),
    /// An answer did not pass its second check.
    Internal(&'static str),
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// About a millisecond.
const WORK_BETWEEN_POLLS: usize = 1 << 15;

/// The copies and indices that the algorithms keep take about this many times the room of their operands.
const WORKING_COPIES: usize = 6;

/// Counts work, and looks at the budget now and then.
pub(crate) struct Meter<'a> {
    budget: &'a Budget,
    /// How many may work at once.
    pub threads: usize,
    fixed_bytes: usize,
    work: Cell<usize>,
    next_poll: Cell<usize>,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget, operands: &[&Automaton]) -> Result<Self, Stop> {
        budget.poll()?;
        let fixed_bytes = operands.iter().map(|operand| operand.edges.bytes() * WORKING_COPIES).sum();
        Ok(Self { budget, threads: 1, fixed_bytes, work: Cell::new(0), next_poll: Cell::new(WORK_BETWEEN_POLLS) })
    }

    /// The work so far, in edges looked at.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    #[inline]
    pub fn spend(&self, work: usize) -> Result<(), Stop> {
        self.spend_holding(work, || 0)
    }

    /// For work whose tables, of `bytes`, can outgrow the operands.
    #[inline]
    pub fn spend_holding(&self, work: usize, bytes: impl FnOnce() -> usize) -> Result<(), Stop> {
        self.work.set(self.work() + work);
        if self.work() < self.next_poll.get() { Ok(()) } else { self.poll(bytes()) }
    }

    #[cold]
    fn poll(&self, bytes: usize) -> Result<(), Stop> {
        self.next_poll.set(self.work() + WORK_BETWEEN_POLLS);
        let limit = self.budget.memory_limit();
        // A table that doubles holds its old and its new room for a moment.
        if (self.fixed_bytes + 2 * bytes) as u64 > limit {
            return Err(Stop::Memory(limit));
        }
        self.budget.poll()
    }

    /// Tells that a search has come to its `count`th pair or tuple of states.
    pub fn reach(&self, count: usize) -> Result<(), Stop> {
        let states = count as u64;
        if let Some(tell) = self.budget.on_progress.as_ref().filter(|_| count.is_multiple_of(1 << 19)) {
            tell(Progress { states, transitions: self.work() as u64, ..Progress::default() });
        }
        // Beyond that, indices would not fit.
        let limit = self.budget.max_states.unwrap_or(u64::MAX).min(1 << 29);
        if states > limit { Err(Stop::States(limit)) } else { Ok(()) }
    }
}
