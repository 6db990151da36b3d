//! Proofs that a formula has no word, and their check by a solver that had no part in the search.

use crate::pace::{Pace, Paused};
use crate::sat::{Cycle, Sat};
use crate::unfolding::{Cube, Goal, Lit, Unfolding};

#[derive(Clone, Debug)]
pub enum Proof {
    /// Every first step leads into one of these.
    Traps(Vec<Trap>),
    /// No two of these signals come in one cycle, and together they need more than all cycles.
    Overload(Vec<Rhythm>),
}

/// An inductive invariant: each step from one of the cubes either leads into an earlier trap, or postpones the goal
/// and leads into one of the cubes again. So no word meets the duties of any.
#[derive(Clone, Debug)]
pub struct Trap {
    /// Without one, each step leads into an earlier trap.
    pub goal: Option<Goal>,
    pub cubes: Vec<Cube>,
}

/// That a signal comes, and from then on at least once in as many cycles as there are cubes.
#[derive(Clone, Debug)]
pub struct Rhythm {
    pub signal: Lit,
    /// Only the signal serves it. Without one, a cube is empty, and so met by every state.
    pub goal: Option<Goal>,
    /// A step with the signal leads into one of them. From each, a step without it leads into an earlier one.
    pub cubes: Vec<Cube>,
}

/// Whether the shares add up to more than 1. They are rounded down.
pub fn is_too_much(rhythms: &[Rhythm]) -> bool {
    const WHOLE: u128 = 1 << 64;
    rhythms.iter().filter_map(|rhythm| WHOLE.checked_div(rhythm.cubes.len() as u128)).sum::<u128>() > WHOLE
}

impl Proof {
    pub fn is_right(&self, unfolding: &Unfolding, pace: &Pace) -> Result<bool, Paused> {
        let mut sat = Sat::plain();
        let mut checker = Checker { cycle: sat.add_cycle(unfolding), sat, unfolding, pace, is_right: true };
        match self {
            Self::Traps(traps) => checker.traps(traps)?,
            Self::Overload(rhythms) => checker.overload(rhythms)?,
        }
        Ok(checker.is_right)
    }
}

struct Checker<'a> {
    sat: Sat<'a>,
    cycle: Cycle,
    unfolding: &'a Unfolding,
    pace: &'a Pace<'a>,
    is_right: bool,
}

impl Checker<'_> {
    /// Checks that no step from `cube` has all of `conditions`.
    fn no_step(&mut self, cube: &Cube, conditions: &[i32]) -> Result<(), Paused> {
        let duties = cube.iter().map(|&duty| self.cycle.lit(self.unfolding.now(duty)));
        self.is_right &= !self.sat.solve(duties.chain(conditions.iter().copied()), self.pace)?;
        Ok(())
    }

    /// Rules out the steps that lead into `cube` under `condition`.
    fn forbid(&mut self, cube: &Cube, condition: Option<i32>) {
        let duties = cube.iter().map(|&duty| self.cycle.lit(self.unfolding.next(duty)));
        self.sat.add(duties.chain(condition).map(|lit| -lit));
    }

    fn traps(&mut self, traps: &[Trap]) -> Result<(), Paused> {
        for Trap { goal, cubes } in traps {
            // These clauses can stay: they follow from those that are added once the trap is checked.
            if let Some(postponed) = goal.map(|goal| self.cycle.lit(self.unfolding.postpones(goal))) {
                cubes.iter().for_each(|cube| self.forbid(cube, Some(postponed)));
            }
            cubes.iter().try_for_each(|cube| self.no_step(cube, &[]))?;
            cubes.iter().for_each(|cube| self.forbid(cube, None));
        }
        self.no_step(&self.unfolding.initial, &[])
    }

    fn overload(&mut self, rhythms: &[Rhythm]) -> Result<(), Paused> {
        self.is_right &= is_too_much(rhythms);
        let anywhere = &Cube::new();
        for (index, Rhythm { signal, goal, cubes }) in rhythms.iter().enumerate() {
            let (signal, switch) = (self.cycle.lit(*signal), self.sat.variable());
            for other in &rhythms[..index] {
                self.no_step(anywhere, &[signal, self.cycle.lit(other.signal)])?;
            }
            match *goal {
                Some(goal) => self.no_step(anywhere, &[-signal, -self.cycle.lit(self.unfolding.postpones(goal))])?,
                None => self.is_right &= cubes.contains(anywhere),
            }
            for cube in cubes {
                self.no_step(cube, &[switch, -signal])?;
                self.forbid(cube, Some(switch));
            }
            self.no_step(anywhere, &[switch, signal])?;
            self.sat.add([-switch]);
        }
        Ok(())
    }
}
