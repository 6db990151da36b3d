//! Proofs that a formula has no word, and their check by a solver that had no part in the search.

use crate::pace::{Pace, Paused};
use crate::sat::Sat;
use crate::unfolding::{Cube, Goal, Unfolding};

/// An inductive invariant: each step from one of the cubes either leads into an earlier trap, or postpones the goal
/// and leads into one of the cubes again. So no word meets the duties of any.
#[derive(Clone, Debug)]
pub struct Trap {
    /// Without one, each step leads into an earlier trap.
    pub goal: Option<Goal>,
    pub cubes: Vec<Cube>,
}

/// Whether each trap is one, and every first step leads into one of them.
pub fn confirms(unfolding: &Unfolding, traps: &[Trap], pace: &Pace) -> Result<bool, Paused> {
    let mut sat = Sat::new();
    let cycle = sat.add_cycle(unfolding);
    let now = |cube: &Cube| cube.iter().map(|&duty| cycle.lit(unfolding.now(duty))).collect::<Vec<_>>();
    let avoids = |cube: &Cube| cube.iter().map(|&duty| -cycle.lit(unfolding.next(duty))).collect::<Vec<_>>();
    for Trap { goal, cubes } in traps {
        // These clauses stay: they follow from the ones that are added once the trap is confirmed.
        if let Some(goal) = *goal {
            for cube in cubes {
                sat.add(avoids(cube).into_iter().chain([-cycle.lit(unfolding.postpones(goal))]));
            }
        }
        for cube in cubes {
            if sat.solve(now(cube), pace)? {
                return Ok(false);
            }
        }
        for cube in cubes {
            sat.add(avoids(cube));
        }
    }
    Ok(!sat.solve(now(&unfolding.initial), pace)?)
}
