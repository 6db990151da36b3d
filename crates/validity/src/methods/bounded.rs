//! Bounded model checking on CaDiCaL: asks for a lasso of a given length, and then for a longer one.
//!
//! The encoding is incremental and linear (Heljanko, Junttila and Latvala, 2005). A lasso can be unrolled to any
//! greater length, so lengths may be skipped.

use std::ops::RangeInclusive;

use base::Progress;
use logic::{Atom, Lasso};

use super::{Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::sat::{Cycle, Sat};
use crate::unfolding::Unfolding;

/// CaDiCaL numbers its variables in 31 bits, and is of no use long before that.
const MAX_LITERALS: usize = 1 << 25;

/// A shorter lasso is looked for where one has about this many cycles, and the unfolding is small.
const WORTH_SHORTENING: RangeInclusive<usize> = 6..=256;
const SMALL: usize = 4000;

/// What that search may spend: the longest lasso, and the conflicts for each length.
const SHORT: usize = 8;
const CONFLICTS: i32 = 100;

/// A much shorter lasso, if one is easy to find. The other methods take the first loop that they come upon.
pub fn shorten<'a>(unfolding: &'a Unfolding, lasso: Lasso, mut pace: Pace<'a>) -> Lasso {
    if !WORTH_SHORTENING.contains(&lasso.cycles) || unfolding.size() > SMALL {
        return lasso;
    }
    let mut search = Bounded { longest: SHORT.min(lasso.cycles / 2), ..Bounded::new(unfolding) };
    search.sat.conflicts = Some(CONFLICTS);
    if let Ok(Outcome::Word(shorter)) = search.run(&mut pace) { shorter } else { lasso }
}

pub struct Bounded<'a> {
    unfolding: &'a Unfolding,
    sat: Sat<'a>,
    /// Each cycle, and that it lies in the loop.
    cycles: Vec<(Cycle, i32)>,
    /// For each duty, that it is met where the loop starts.
    at_loop: Vec<i32>,
    /// For each goal, that a cycle of the loop so far does not postpone it.
    reached: Vec<i32>,
    length: usize,
    longest: usize,
    /// That the loop closes after the last cycle.
    closes: Option<i32>,
}

impl<'a> Bounded<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let mut sat = Sat::new();
        let longest = MAX_LITERALS / (unfolding.size() + unfolding.roles.len());
        let at_loop = unfolding.duties.iter().map(|_| sat.variable()).collect();
        Self { unfolding, sat, cycles: Vec::new(), at_loop, reached: Vec::new(), length: 1, longest, closes: None }
    }

    fn extend(&mut self) {
        let Self { unfolding, sat, .. } = self;
        let (cycle, in_loop) = (sat.add_cycle(unfolding), sat.variable());
        let before = self.cycles.last().copied();
        if let Some((before, was_in_loop)) = before {
            sat.add([-was_in_loop, in_loop]);
            unfolding.duties.iter().for_each(|duty| sat.add([-before.lit(duty.next), cycle.lit(duty.now)]));
        } else {
            unfolding.initial.iter().for_each(|&duty| sat.add([cycle.lit(unfolding.now(duty))]));
        }
        for (duty, &at_loop) in unfolding.duties.iter().zip(&self.at_loop) {
            sat.add([-in_loop, -at_loop, cycle.lit(duty.now)].into_iter().chain(before.map(|(_, in_loop)| in_loop)));
        }
        let reach = |(goal, &postponed)| {
            let (reached, earlier) = (sat.variable(), self.reached.get(goal).copied());
            sat.add([-reached, in_loop]);
            sat.add([-reached, -cycle.lit(postponed)].into_iter().chain(earlier));
            reached
        };
        self.reached = unfolding.goals.iter().enumerate().map(reach).collect();
        self.cycles.push((cycle, in_loop));
    }

    fn close(&mut self) -> i32 {
        let (closes, (last, in_loop)) = (self.sat.variable(), self.cycles[self.length - 1]);
        for &needed in self.reached.iter().chain([&in_loop]) {
            self.sat.add([-closes, needed]);
        }
        for (duty, &at_loop) in self.unfolding.duties.iter().zip(&self.at_loop) {
            self.sat.add([-closes, -last.lit(duty.next), at_loop]);
        }
        *self.closes.insert(closes)
    }

    fn lasso(&self) -> Lasso {
        let before_loop = self.cycles.iter().take_while(|&&(_, in_loop)| !self.sat.is_true(in_loop)).count();
        let mut lasso = Lasso::new(self.length, before_loop);
        for (time, (cycle, _)) in self.cycles.iter().enumerate() {
            for (position, &(_, lit)) in self.unfolding.atoms.iter().enumerate() {
                if self.sat.is_true(cycle.lit(lit)) {
                    lasso.raise(Atom::at(position), time);
                }
            }
        }
        lasso
    }
}

impl<'a> Method<'a> for Bounded<'a> {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused> {
        while self.length <= self.longest {
            while self.cycles.len() < self.length {
                self.extend();
                pace.spend(self.unfolding.size())?;
            }
            let closes = self.closes.unwrap_or_else(|| self.close());
            if self.sat.solve([closes], pace)? {
                return Ok(Outcome::Word(self.lasso()));
            }
            if !self.sat.blames(closes) {
                return Ok(Outcome::Refuted);
            }
            self.sat.add([-closes]);
            self.closes = None;
            self.length += self.length.div_ceil(2);
        }
        Ok(Outcome::GaveUp)
    }

    fn progress(&self) -> Progress {
        Progress { depth: self.cycles.len() as u64, ..Progress::default() }
    }

    fn bytes(&self) -> usize {
        self.sat.bytes()
    }
}
