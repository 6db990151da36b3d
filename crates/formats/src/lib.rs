//! A module for each format of another tool.

pub mod dve;
mod monitor;

pub use monitor::{Monitor, Sign};
