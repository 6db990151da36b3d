//! The explicit-state engine: packed states, compiled rules, one exact store for all threads, and CTL and LTL on the fly.
//!
//! Call it on a deep stack (`base::limits::with_deep_stack`), since it recurses over expressions and formulas.

mod answer;
mod check;
mod crew;
mod ctl;
mod delay;
mod encode;
mod explore;
mod growth;
mod job;
mod ltl;
mod path;
mod program;
mod query;
mod search;
mod space;
mod step;
mod store;
mod unfold;

pub use answer::{Answer, Checked, Coverage, Delay, Extreme, Gap, InternalError, Options, Pace, Verdict};
pub use check::check;
pub use delay::delay;
pub use explore::explore;
pub use job::MAX_ERRORS;
pub use query::{Condition, Linear, Observed, Property, Query};
pub use unfold::{Unfolded, unfold};
