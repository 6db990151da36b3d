//! Decides problems. Nothing here knows AADL.

mod conflict;
mod discharge;
mod excerpt;
pub(crate) mod paper;
mod premises;
mod prover;
mod response;
mod solver;
mod steady;

pub(crate) use conflict::Member;
pub(crate) use discharge::{Consistency, Outcomes, discharge, is_usable};
pub(crate) use excerpt::{Excerpt, Key, equations};
use explicit::Verdict;
pub(crate) use prover::Outcome;
pub(crate) use solver::{Solver, Usage, Word};

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Holds => Verdict::Holds,
            Self::Fails(..) => Verdict::Fails,
            Self::Stopped(_) | Self::Skewed => Verdict::Unknown,
        }
    }
}
