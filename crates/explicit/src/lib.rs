//! The explicit-state engine.

mod answer;

pub use answer::{Answer, Checked, Coverage, Delay, Extreme, Gap, InternalError, Options, Pace, Query, Verdict};
