//! IC3's frames for one goal. They count backwards from it: a cube of level `n` postpones it for `n` cycles at least.

use super::{Guide, is_subset, shrink, signature};
use crate::pace::{Pace, Paused};
use crate::proof::Trap;
use crate::step::Stepper;
use crate::unfolding::{Cube, Duty, Goal, Lit};

struct Level {
    /// Under it, no step that postpones the goal leads into a cube of this level.
    switch: Lit,
    /// With their signatures. Each stands only in the highest level that it is known to have.
    cubes: Vec<(u64, Cube)>,
    /// How many clauses are under the switch, those of cubes that have left included.
    clauses: usize,
}

/// What is known of a cube whose steps were all refused.
pub struct Lemma {
    cube: Cube,
    /// None if it postpones the goal for ever.
    level: Option<usize>,
}

pub struct Frames {
    goal: Goal,
    postponed: Lit,
    levels: Vec<Level>,
}

impl Frames {
    pub fn new(goal: Goal, stepper: &mut Stepper) -> Self {
        let mut frames = Self { goal, postponed: stepper.unfolding.postpones(goal), levels: Vec::new() };
        frames.insert(Cube::new(), 0, stepper);
        frames
    }

    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The highest level of a cube that the state has.
    pub fn level_of(&self, state: &[Duty]) -> usize {
        let bits = signature(state);
        let is_met = |(signature, cube): &(u64, Cube)| signature & !bits == 0 && is_subset(cube, state);
        self.levels.iter().rposition(|level| level.cubes.iter().any(is_met)).unwrap_or(0)
    }

    pub fn cubes(&self, level: usize) -> Vec<Cube> {
        self.levels[level].cubes.iter().map(|(_, cube)| cube.clone()).collect()
    }

    pub fn has(&self, level: usize, cube: &[Duty]) -> bool {
        let bits = signature(cube);
        self.levels[level].cubes.iter().any(|(signature, other)| *signature == bits && other == cube)
    }

    /// Tries to show that `cube` has this level. If it fails, the stepper holds a step that reaches the goal, or that
    /// leads out of the level below. Steps under `own` are ruled out too.
    pub fn refute(
        &self,
        cube: &[Duty],
        level: usize,
        own: Option<Lit>,
        stepper: &mut Stepper,
        pace: &mut Pace,
    ) -> Result<Option<Lemma>, Paused> {
        // The highest levels come first, so that the refusal tends to rest on them alone.
        let switches = self.levels[level - 1..].iter().rev().map(|level| level.switch);
        let assumed: Vec<_> = own.into_iter().chain(switches).collect();
        if stepper.solve(cube, &assumed, &[!self.postponed], pace)? {
            return Ok(None);
        }
        let lowest = (level - 1..self.levels.len()).find(|&level| stepper.blames(self.levels[level].switch));
        Ok(Some(Lemma { cube: stepper.blamed(cube), level: lowest.map(|lowest| lowest + 1) }))
    }

    /// Drops the duties that a lemma can do without, by induction relative to the level below.
    pub fn generalise(&self, lemma: Lemma, level: usize, stepper: &mut Stepper, pace: &mut Pace) -> Lemma {
        let mut reached = lemma.level;
        let cube = shrink(lemma.cube, |fewer| {
            let own = stepper.switch();
            stepper.forbid(&[own, self.postponed], fewer);
            let found = self.refute(fewer, level, Some(own), stepper, pace);
            stepper.retire(own);
            // A trap is worth more than a shorter cube.
            Ok(found?.filter(|lemma| reached.is_some() || lemma.level.is_none()).map(|lemma| {
                reached = lemma.level;
                lemma.cube
            }))
        });
        Lemma { cube, level: reached }
    }

    /// Returns the lemma's level.
    pub fn record(&mut self, Lemma { cube, level }: Lemma, guide: &mut Guide) -> Option<usize> {
        let bits = signature(&cube);
        for lower in self.levels.iter_mut().skip(1).take(level.unwrap_or(usize::MAX)) {
            lower.cubes.retain(|(signature, other)| bits & !signature != 0 || !is_subset(&cube, other));
        }
        match level {
            Some(level) => self.insert(cube, level, &mut guide.stepper),
            None => guide.avoid(Trap { goal: Some(self.goal), cubes: vec![cube] }),
        }
        level
    }

    fn insert(&mut self, cube: Cube, level: usize, stepper: &mut Stepper) {
        if level == self.levels.len() {
            self.levels.push(Level { switch: stepper.switch(), cubes: Vec::new(), clauses: 0 });
        }
        let level = &mut self.levels[level];
        stepper.forbid(&[level.switch, self.postponed], &cube);
        level.cubes.push((signature(&cube), cube));
        level.clauses += 1;
    }

    /// Drops a level's stale clauses, if they are many.
    pub fn tidy(&mut self, level: usize, stepper: &mut Stepper) {
        let level = &mut self.levels[level];
        if level.clauses > 16 + 2 * level.cubes.len() {
            stepper.retire(level.switch);
            (level.switch, level.clauses) = (stepper.switch(), level.cubes.len());
            level.cubes.iter().for_each(|(_, cube)| stepper.forbid(&[level.switch, self.postponed], cube));
        }
    }

    /// If no cube is left in this level, those above it lead only into each other: it takes them out as a trap.
    pub fn take_trap(&mut self, level: usize, stepper: &mut Stepper) -> Option<Trap> {
        if !self.levels[level].cubes.is_empty() {
            return None;
        }
        let mut cubes = Vec::new();
        for above in self.levels.drain(level..) {
            stepper.retire(above.switch);
            cubes.extend(above.cubes.into_iter().map(|(_, cube)| cube));
        }
        Some(Trap { goal: Some(self.goal), cubes })
    }
}
