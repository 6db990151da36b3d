//! The property language.

mod ctl;

pub use ctl::{Ctl, Paths};
