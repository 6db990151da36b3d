//! A module for each format of another tool.

pub mod coin;
pub mod dve;
mod guarded;
mod monitor;
pub mod promela;

pub use monitor::{Monitor, Sign};
