//! The stepper, kept out of the traps that a search has found.

use rustc_hash::FxHashSet;

use crate::proof::Trap;
use crate::step::Stepper;
use crate::unfolding::{Cube, Unfolding};

pub struct Guide<'a> {
    pub stepper: Stepper<'a>,
    /// In the order of their proofs.
    pub traps: Vec<Trap>,
    trapped: FxHashSet<Cube>,
    bytes: usize,
}

impl<'a> Guide<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        Self { stepper: Stepper::new(unfolding), traps: Vec::new(), trapped: FxHashSet::default(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.stepper.bytes() + self.bytes
    }

    pub fn knows(&self, cube: &Cube) -> bool {
        self.trapped.contains(cube)
    }

    pub fn avoid(&mut self, mut trap: Trap) {
        trap.cubes.retain(|cube| self.trapped.insert(cube.clone()));
        for cube in &trap.cubes {
            self.stepper.forbid(&[], cube);
            self.bytes += 150 + 2 * size_of_val(&cube[..]);
        }
        if !trap.cubes.is_empty() {
            self.traps.push(trap);
        }
    }
}
