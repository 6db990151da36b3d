//! IC3's frames for one goal. They count backwards from it: a cube of level `n` postpones it for `n` cycles at least.

use super::{Signed, shrink};
use crate::methods::guide::Guide;
use crate::pace::{Pace, Paused};
use crate::proof::Trap;
use crate::step::Stepper;
use crate::unfolding::{Cube, Duty, Goal, Lit};

/// How many new cubes are compared with an escape, before it is quicker to ask the stepper again.
const NEWS: usize = 512;

/// The state that a step from a cube led to, and so kept it from the next level.
struct Escape {
    state: Signed,
    /// How many traps there were, and how many cubes had been recorded.
    traps: usize,
    records: usize,
}

struct Entry {
    cube: Signed,
    /// Its place among the records.
    number: usize,
    escape: Option<Escape>,
}

struct Level {
    /// Under it, no step that postpones the goal leads into a cube of this level.
    switch: Lit,
    /// Each stands only in the highest level that it is known to have.
    cubes: Vec<Entry>,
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
    /// Each cube that was put into a level, with that level.
    records: Vec<(Signed, usize)>,
    bytes: usize,
}

impl Frames {
    pub fn new(goal: Goal, stepper: &mut Stepper) -> Self {
        let mut frames = Self {
            goal,
            postponed: stepper.unfolding.postpones(goal),
            levels: Vec::new(),
            records: Vec::new(),
            bytes: 0,
        };
        frames.insert(Signed::new(Cube::new()), 0, stepper);
        frames
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn goal(&self) -> Goal {
        self.goal
    }

    /// The highest level of a cube that the state has.
    pub fn level_of(&self, state: &[Duty]) -> usize {
        let state = Signed::new(state.to_vec());
        self.levels.iter().rposition(|level| level.cubes.iter().any(|entry| entry.cube.is_in(&state))).unwrap_or(0)
    }

    /// Tries to move up each cube of a level, from the record number `from` on. A pause keeps `from` true.
    pub fn raise(&mut self, level: usize, from: &mut usize, guide: &mut Guide, pace: &mut Pace) -> Result<(), Paused> {
        pace.spend(1 + self.levels[level].cubes.len())?;
        loop {
            let cubes = &self.levels[level].cubes;
            let position = cubes.partition_point(|entry| entry.number < *from);
            let Some(entry) = cubes.get(position) else { break };
            let (number, traps, records) = (entry.number, guide.traps.len(), self.records.len());
            let still_escapes = |escape: &Escape| {
                let blocks = |(cube, reach): &(Signed, usize)| *reach >= level && cube.is_in(&escape.state);
                escape.traps == traps
                    && records - escape.records < NEWS
                    && !self.records[escape.records..].iter().any(blocks)
            };
            if entry.escape.as_ref().is_some_and(still_escapes) {
                self.levels[level].cubes[position].escape.iter_mut().for_each(|escape| escape.records = records);
            } else if let Some(lemma) = self.refute(&entry.cube.duties, level + 1, &mut guide.stepper, pace)? {
                self.record(lemma, guide);
            } else {
                let state = Signed::new(guide.stepper.step().next);
                self.levels[level].cubes[position].escape = Some(Escape { state, traps, records });
            }
            *from = number + 1;
        }
        self.tidy(level, &mut guide.stepper);
        Ok(())
    }

    /// Tries to show that `cube` has this level. If it fails, the stepper holds a step that reaches the goal, or that
    /// leads out of the level below.
    pub fn refute(
        &self,
        cube: &[Duty],
        level: usize,
        stepper: &mut Stepper,
        pace: &mut Pace,
    ) -> Result<Option<Lemma>, Paused> {
        self.refute_without(cube, level, &[], stepper, pace)
    }

    fn refute_without(
        &self,
        cube: &[Duty],
        level: usize,
        forbidden: &[Vec<Lit>],
        stepper: &mut Stepper,
        pace: &mut Pace,
    ) -> Result<Option<Lemma>, Paused> {
        // The highest levels come first, so that the refusal tends to rest on them alone.
        let switches: Vec<_> = self.levels[level - 1..].iter().rev().map(|level| level.switch).collect();
        if stepper.solve_without(cube, forbidden, &switches, &[!self.postponed], pace)? {
            return Ok(None);
        }
        let lowest = (level - 1..self.levels.len()).find(|&level| stepper.blames(self.levels[level].switch));
        Ok(Some(Lemma { cube: stepper.blamed(cube), level: lowest.map(|lowest| lowest + 1) }))
    }

    /// Drops the duties that a lemma can do without, by induction relative to the level below.
    pub fn generalise(&self, lemma: Lemma, level: usize, stepper: &mut Stepper, pace: &mut Pace) -> Lemma {
        let mut reached = lemma.level;
        let cube = shrink(lemma.cube, |fewer| {
            let stays = fewer.iter().map(|&duty| stepper.unfolding.next(duty)).chain([self.postponed]).collect();
            let found = self.refute_without(fewer, level, &[stays], stepper, pace);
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
        let cube = Signed::new(cube);
        for lower in self.levels.iter_mut().skip(1).take(level.unwrap_or(usize::MAX)) {
            lower.cubes.retain(|entry| !cube.is_in(&entry.cube));
        }
        match level {
            Some(level) => self.insert(cube, level, &mut guide.stepper),
            None => guide.avoid(Trap { goal: Some(self.goal), cubes: vec![cube.duties] }),
        }
        level
    }

    fn insert(&mut self, cube: Signed, level: usize, stepper: &mut Stepper) {
        if level == self.levels.len() {
            self.levels.push(Level { switch: stepper.switch(), cubes: Vec::new(), clauses: 0 });
        }
        let number = self.records.len();
        self.bytes += 200 + 3 * size_of_val(&cube.duties[..]);
        self.records.push((cube.clone(), level));
        let level = &mut self.levels[level];
        stepper.forbid(&[level.switch, self.postponed], &cube.duties);
        level.cubes.push(Entry { cube, number, escape: None });
        level.clauses += 1;
    }

    /// Drops a level's stale clauses, if they are many.
    fn tidy(&mut self, level: usize, stepper: &mut Stepper) {
        let level = &mut self.levels[level];
        if level.clauses > 16 + 2 * level.cubes.len() {
            stepper.retire(level.switch);
            (level.switch, level.clauses) = (stepper.switch(), level.cubes.len());
            level.cubes.iter().for_each(|entry| stepper.forbid(&[level.switch, self.postponed], &entry.cube.duties));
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
            cubes.extend(above.cubes.into_iter().map(|entry| entry.cube.duties));
        }
        Some(Trap { goal: Some(self.goal), cubes })
    }
}
