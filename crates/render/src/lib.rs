//! Reports as text for people, and as JSON for programs.

mod architecture;
mod comparison;
mod contracts;
mod diagnostics;
mod json;
mod results;
mod text;
mod trace;
mod waveform;

pub use json::json;
pub use text::{Text, grouped, harmless};
