//! A depth-first search for a lasso, in which IC3 finds the way to each goal or proves that there is none.
//!
//! The search always serves the goal that has waited longest, so a path that goes on for ever closes a lasso. Where a
//! goal is out of reach, IC3's invariant is a trap: a set of states without a word, which no step enters again. The
//! formula has no word once its first state is trapped. See Suda and Weidenbach (2012), and the rlive algorithm of
//! Xia, Cimatti, Griggio and Li (2024).

mod frames;
mod path;
mod reach;

use base::Progress;
use rustc_hash::FxHashMap;

use super::guide::Guide;
use super::{Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::proof::{Proof, Trap};
use crate::unfolding::{Cube, Duty, Goal, Unfolding};
use frames::Frames;
use path::Path;
use reach::Reach;

/// Shrinking a cube ends once more than this many duties in a row have proved necessary.
const MAX_FAILURES: usize = 2;

/// Learns from a state that the stepper has just found to have no step.
fn avoid_dead_end(state: &[Duty], guide: &mut Guide, pace: &mut Pace) {
    let mut cube = guide.stepper.blamed(state);
    if !guide.knows(&cube) {
        let stepper = &mut guide.stepper;
        cube = shrink(cube, |fewer| Ok((!stepper.solve(fewer, &[], &[], pace)?).then(|| stepper.blamed(fewer))));
        guide.avoid(Trap { goal: None, cubes: vec![cube] });
    }
}

/// Drops duties for as long as `attempt` returns a cube for the rest. A pause ends it with what it has.
fn shrink(mut cube: Cube, mut attempt: impl FnMut(&[Duty]) -> Result<Option<Cube>, Paused>) -> Cube {
    let mut failures = 0;
    for duty in cube.clone() {
        let Ok(position) = cube.binary_search(&duty) else { continue };
        let mut fewer = cube.clone();
        fewer.remove(position);
        match attempt(&fewer) {
            Ok(Some(smaller)) => (cube, failures) = (smaller, 0),
            Ok(None) if failures < MAX_FAILURES => failures += 1,
            Ok(None) | Err(Paused) => break,
        }
    }
    cube
}

/// A cube with one bit for each duty, modulo 64, which settles most comparisons.
#[derive(Clone)]
struct Signed {
    duties: Cube,
    signature: u64,
}

impl Signed {
    fn new(duties: Cube) -> Self {
        Self { signature: duties.iter().fold(0, |bits, duty| bits | 1 << (duty.0 % 64)), duties }
    }

    fn is_in(&self, other: &Self) -> bool {
        let mut others = other.duties.iter();
        self.signature & !other.signature == 0
            && self.duties.len() <= other.duties.len()
            && self.duties.iter().all(|duty| others.find(|&other| other >= duty) == Some(duty))
    }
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
        let guide = Guide::new(unfolding);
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
                avoid_dead_end(path.state(), guide, pace);
                if !path.pop() {
                    return Ok(Outcome::Proof(Proof::Traps(std::mem::take(&mut guide.traps))));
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

    fn progress(&self) -> Progress {
        Progress { depth: self.path.cycles() as u64, ..self.guide.stepper.progress }
    }

    fn bytes(&self) -> usize {
        self.guide.bytes() + self.path.bytes() + self.frames.values().map(Frames::bytes).sum::<usize>()
    }
}
