//! A depth-first search for a lasso, in which IC3 finds the way to each goal or proves that there is none.
//!
//! The search always serves the goal that has waited longest, so a path that goes on for ever closes a lasso. Where a
//! goal is out of reach, IC3's invariant is a trap: a set of states without a word, which no step enters again. The
//! formula has no word once its first state is trapped. See Suda and Weidenbach (2012), and the rlive algorithm of
//! Xia, Cimatti, Griggio and Li (2024).

mod frames;
mod path;
mod reach;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::proof::Trap;
use crate::step::Stepper;
use crate::unfolding::{Cube, Duty, Goal, Unfolding};
use frames::Frames;
use path::Path;
use reach::Reach;

/// The stepper, kept out of all known traps.
struct Guide<'a> {
    stepper: Stepper<'a>,
    traps: Vec<Trap>,
    trapped: FxHashSet<Cube>,
    bytes: usize,
}

impl Guide<'_> {
    fn avoid(&mut self, mut trap: Trap) {
        trap.cubes.retain(|cube| self.trapped.insert(cube.clone()));
        for cube in &trap.cubes {
            self.stepper.forbid(&[], cube);
            self.bytes += 150 + 2 * size_of_val(&cube[..]);
        }
        if !trap.cubes.is_empty() {
            self.traps.push(trap);
        }
    }

    /// Learns from a state that the stepper has just found to have no step.
    fn avoid_dead_end(&mut self, state: &[Duty], pace: &mut Pace) {
        let mut cube = self.stepper.blamed(state);
        if !self.trapped.contains(&cube) {
            cube = shrink(cube, |fewer| {
                Ok((!self.stepper.solve(fewer, &[], &[], pace)?).then(|| self.stepper.blamed(fewer)))
            });
            self.avoid(Trap { goal: None, cubes: vec![cube] });
        }
    }
}

/// Drops duties for as long as `attempt` returns a cube for the rest. A pause ends it with what it has.
fn shrink(mut cube: Cube, mut attempt: impl FnMut(&[Duty]) -> Result<Option<Cube>, Paused>) -> Cube {
    for duty in cube.clone() {
        let Ok(position) = cube.binary_search(&duty) else { continue };
        let mut fewer = cube.clone();
        fewer.remove(position);
        match attempt(&fewer) {
            Ok(Some(smaller)) => cube = smaller,
            Ok(None) => {}
            Err(Paused) => break,
        }
    }
    cube
}

fn is_subset(small: &[Duty], large: &[Duty]) -> bool {
    let mut large = large.iter();
    small.iter().all(|duty| large.find(|&other| other >= duty) == Some(duty))
}

/// One bit for each duty, modulo 64. A subset has no bit that its superset lacks.
fn signature(cube: &[Duty]) -> u64 {
    cube.iter().fold(0, |bits, duty| bits | 1 << (duty.0 % 64))
}

pub struct Ic3<'a> {
    guide: Guide<'a>,
    path: Path,
    /// What is known of the distance to a goal does not depend on where the search stands, so it is kept.
    frames: FxHashMap<Goal, Frames>,
    reach: Option<(Goal, Reach)>,
}

impl<'a> Ic3<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let guide =
            Guide { stepper: Stepper::new(unfolding), traps: Vec::new(), trapped: FxHashSet::default(), bytes: 0 };
        Self { guide, path: Path::new(unfolding.initial.clone()), frames: FxHashMap::default(), reach: None }
    }
}

impl<'a> Method<'a> for Ic3<'a> {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused> {
        let Self { guide, path, .. } = self;
        let unfolding = guide.stepper.unfolding;
        loop {
            if let Some((goal, reach)) = &mut self.reach {
                let frames = self.frames.entry(*goal).or_insert_with(|| Frames::new(*goal, &mut guide.stepper));
                let steps = reach.run(path.state(), frames, guide, pace)?;
                self.reach = None;
                if let Some(lasso) = steps.into_iter().find_map(|step| path.push(step)) {
                    return Ok(Outcome::Word(lasso));
                }
            }
            let waiting = path.waiting();
            let wishes: Vec<_> = waiting.iter().map(|&goal| !unfolding.postpones(goal)).collect();
            if !guide.stepper.solve(path.state(), &[], &wishes, pace)? {
                guide.avoid_dead_end(path.state(), pace);
                if !path.pop() {
                    return Ok(Outcome::Trapped(std::mem::take(&mut guide.traps)));
                }
                continue;
            }
            let step = guide.stepper.step();
            if let Some(&goal) = waiting.first().filter(|goal| step.postponed.contains(goal)) {
                self.reach = Some((goal, Reach::default()));
            } else if let Some(lasso) = path.push(step) {
                return Ok(Outcome::Word(lasso));
            }
        }
    }

    fn bytes(&self) -> usize {
        // The frames hold the same cubes as the stepper's clauses.
        2 * self.guide.stepper.bytes() + self.guide.bytes + self.path.bytes()
    }
}
