//! A short cut through runs of thin levels, where a batch would hold one or two states.
//!
//! With nothing to prefetch, the only way to overlap cache misses is to let the processor run ahead. So this loop is
//! short, and branches on each lookup rather than waiting for it. It leaves every unusual state to the general path.

use std::ops::Range;

use super::{Keep, Origin, Space, Worker};
use crate::program::flag;
use crate::step::Stepper;
use crate::store::{Compare, Id, Store, Vectorised, vectorised};

/// The widest level that counts as thin.
pub const THIN: Id = 8;

/// How far a run got.
pub struct Crept {
    /// What is left of the current level.
    pub level: Range<Id>,
    /// How many levels it finished.
    pub levels: u64,
}

struct Creep<'a, S> {
    stepper: S,
    states: &'a mut Store,
    out: &'a mut [u64],
    hits: &'a mut [Id],
    origins: Option<&'a mut Vec<Origin>>,
    transitions: &'a mut u64,
    /// The flags that need no attention.
    usual: u64,
    level: Range<Id>,
    /// Stop once this many states are stored.
    until: usize,
}

impl Space<'_> {
    /// Expands the end of the current level and those after it, while they are thin and there are fewer than `until`
    /// states. It may do nothing.
    #[inline]
    pub fn creep(&mut self, level: Range<Id>, until: usize) -> Crept {
        let (shared, Worker { steps, odometer, origins, transitions, seen, .. }) =
            (&mut self.shared, &mut self.workers[0]);
        let (Some(code), None, 1, &[seen]) = (&shared.code, &shared.graph, shared.layout.words, &seen[..]) else {
            return Crept { level, levels: 0 };
        };
        let stepper = code.stepper(odometer, shared.setting.budget);
        steps.make_room(&stepper);
        vectorised(Creep {
            stepper,
            states: &mut shared.states,
            out: &mut steps.out,
            hits: &mut steps.hits,
            origins: Some(origins).filter(|_| shared.keep == Keep::Paths),
            transitions,
            usual: seen & !(flag::OPEN | flag::VAGUE),
            level,
            until,
        })
    }
}

impl<S: Stepper> Vectorised for Creep<'_, S> {
    type Output = Crept;

    #[inline(always)]
    fn run(mut self, compare: impl Compare) -> Crept {
        let (mut level, mut levels, room) = (self.level, 0, self.states.capacity());
        while self.states.len() < self.until && (1..=THIN).contains(&(level.end - level.start)) {
            let (id, mut probes, first_child) = (level.start, [0], self.states.len());
            let found = self.stepper.expand(id, &[self.states.key(id)], self.out, 0, &mut probes, self.hits);
            if found.flags & flag::GIVEN_UP != 0
                || (found.flags | probes[0]) & !self.usual != 0
                || found.end == 0
                || first_child + found.end > room
            {
                break;
            }
            for &key in &self.out[..found.end] {
                self.states.insert_one(compare, key);
            }
            *self.transitions += found.end as u64;
            if let Some(origins) = self.origins.as_mut().filter(|_| self.states.len() > first_child) {
                origins.push(Origin { first_child: first_child as Id, parents: id..id + 1 });
            }
            level.start += 1;
            if level.is_empty() && self.states.len() as Id > level.end {
                (level.end, levels) = (self.states.len() as Id, levels + 1);
            }
        }
        Crept { level, levels }
    }
}
