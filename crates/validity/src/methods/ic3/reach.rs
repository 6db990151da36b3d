//! IC3 (Bradley, 2011) from one state to one goal.

use super::frames::Frames;
use crate::methods::guide::Guide;
use crate::pace::{Pace, Paused};
use crate::step::Step;
use crate::unfolding::Duty;

#[derive(Default)]
pub struct Reach {
    /// The level that this round tries to give the start. It is 0 between rounds.
    bound: usize,
    /// Steps from the start, each with the level to try for the state that it leads to.
    steps: Vec<(Step, usize)>,
    /// At the end of a round: the level whose cubes are being raised, and how far that has come.
    raising: Option<(usize, usize)>,
}

impl Reach {
    /// Returns steps of which the last reaches the goal, or none once it has found a trap.
    pub fn run(
        &mut self,
        start: &[Duty],
        frames: &mut Frames,
        guide: &mut Guide,
        pace: &mut Pace,
    ) -> Result<Vec<Step>, Paused> {
        loop {
            if self.raise(frames, guide, pace)? {
                return Ok(Vec::new());
            }
            if self.bound == 0 {
                self.bound = frames.level_of(start) + 1;
            }
            let (state, level) = self.steps.last().map_or((start, self.bound), |(step, level)| (&step.next, *level));
            let Some(lemma) = frames.refute(state, level, &mut guide.stepper, pace)? else {
                let step = guide.stepper.step();
                let is_reached = !step.postponed.contains(&frames.goal());
                self.steps.push((step, level - 1));
                if is_reached {
                    return Ok(self.steps.drain(..).map(|(step, _)| step).collect());
                }
                continue;
            };
            let lemma = frames.generalise(lemma, level, &mut guide.stepper, pace);
            match (frames.record(lemma, guide), self.steps.pop()) {
                (None, None) => return Ok(Vec::new()),
                (Some(_), None) => self.raising = Some((1, 0)),
                // To go on from here finds ways that are longer than the bound.
                (Some(level), Some((step, _))) if level + 1 < self.bound => self.steps.push((step, level + 1)),
                _ => {}
            }
        }
    }

    /// Moves cubes up a level where it can. Returns whether that has shown a trap.
    fn raise(&mut self, frames: &mut Frames, guide: &mut Guide, pace: &mut Pace) -> Result<bool, Paused> {
        while let Some((level, from)) = &mut self.raising {
            frames.raise(*level, from, guide, pace)?;
            if let Some(trap) = frames.take_trap(*level, &mut guide.stepper) {
                guide.avoid(trap);
                return Ok(true);
            }
            if *level < self.bound {
                self.raising = Some((*level + 1, 0));
            } else {
                (self.raising, self.bound) = (None, 0);
            }
        }
        Ok(false)
    }
}
