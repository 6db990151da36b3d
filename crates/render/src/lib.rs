//! Reports as text for people, and as JSON for programs.

mod architecture;
mod diagnostics;
mod json;
mod results;
mod text;
mod trace;

pub use json::json;
pub use text::{Text, grouped, harmless};
