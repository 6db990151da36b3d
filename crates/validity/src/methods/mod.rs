//! The methods of search. Each can be paused at any time and run again.

mod bounded;
mod guide;
mod ic3;
mod load;
mod stride;
mod tableau;

use base::Progress;
use logic::{Atom, Lasso};

use crate::pace::{Pace, Paused};
use crate::proof::Proof;
use crate::unfolding::Unfolding;
pub use bounded::shorten;

pub enum Outcome {
    /// Its atoms are numbered by their positions in the unfolding.
    Word(Lasso),
    /// There is no word, if this is right.
    Proof(Proof),
    /// There is no word, and nothing is left to check: CaDiCaL itself found so, or the formula is `false`.
    Refuted,
    /// The method has nothing more to try.
    GaveUp,
}

pub trait Method<'a>: Send {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused>;

    /// How far it has come, but for its memory.
    fn progress(&self) -> Progress {
        Progress::default()
    }

    /// Roughly the memory that it holds, and will need to go on.
    fn bytes(&self) -> usize;
}

fn lasso_of<'a>(letters: impl ExactSizeIterator<Item = &'a [Atom]>, loop_start: usize) -> Lasso {
    let mut lasso = Lasso::new(letters.len(), loop_start);
    for (cycle, letter) in letters.enumerate() {
        letter.iter().for_each(|&atom| lasso.raise(atom, cycle));
    }
    lasso
}

/// IC3 and the tableau always come to an answer, given time and memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ic3,
    Stride,
    Tableau,
    Load,
    Bounded,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Ic3, Self::Stride, Self::Bounded, Self::Tableau, Self::Load];

    /// How long its turns are. The walk soon gives up where it is of no use, and elsewhere has no rival.
    pub fn weight(self) -> u32 {
        match self {
            Self::Stride => 12,
            Self::Ic3 => 3,
            Self::Bounded => 2,
            Self::Tableau | Self::Load => 1,
        }
    }

    pub fn start<'a>(self, unfolding: &'a Unfolding) -> Box<dyn Method<'a> + 'a> {
        match self {
            Self::Ic3 => Box::new(ic3::Ic3::new(unfolding)),
            Self::Stride => Box::new(stride::Stride::new(unfolding)),
            Self::Tableau => Box::new(tableau::Tableau::new(unfolding)),
            Self::Load => Box::new(load::Load::new(unfolding)),
            Self::Bounded => Box::new(bounded::Bounded::new(unfolding)),
        }
    }
}
