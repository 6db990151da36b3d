//! The methods of search. Each can be paused at any time and run again.

mod bounded;
mod ic3;
mod stride;

use logic::Lasso;

use crate::pace::{Pace, Paused};
use crate::proof::Trap;
use crate::unfolding::Unfolding;

pub enum Outcome {
    /// Its atoms are numbered by their positions in the unfolding.
    Word(Lasso),
    /// There is no word, if these are confirmed.
    Trapped(Vec<Trap>),
    /// CaDiCaL itself found that there is no word.
    Refuted,
    /// The method has nothing more to try.
    GaveUp,
}

pub trait Method<'a>: Send {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused>;

    /// Roughly the memory that it holds, and will need to go on.
    fn bytes(&self) -> usize;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The only one that always comes to an answer.
    Ic3,
    Stride,
    Bounded,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Ic3, Self::Stride, Self::Bounded];

    pub fn start<'a>(self, unfolding: &'a Unfolding) -> Box<dyn Method<'a> + 'a> {
        match self {
            Self::Ic3 => Box::new(ic3::Ic3::new(unfolding)),
            Self::Stride => Box::new(stride::Stride::new(unfolding)),
            Self::Bounded => Box::new(bounded::Bounded::new(unfolding)),
        }
    }
}
