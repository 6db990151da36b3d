//! Component automata with inputs, outputs and modalities, and what can be asked of them.

mod action;
pub mod arch;
mod automaton;
mod builder;
mod rows;

pub use action::{Action, ActionId, Kind};
pub use automaton::{Automaton, Edge, Modality, StateId};
pub use builder::Builder;
