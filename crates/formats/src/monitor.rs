//! A property that a file gives as an automaton.

use model::{Expr, RuleId};

/// The property fails if the automaton accepts a run. It reads a state and the step out of it together, and a state
/// with no successor repeats without a step.
#[derive(Clone, Debug)]
pub struct Monitor {
    pub name: String,
    pub automaton: logic::Automaton,
    /// What each of its atoms stands for.
    pub atoms: Vec<Sign>,
}

#[derive(Clone, Debug)]
pub enum Sign {
    /// True in the state.
    Holds(Expr),
    /// One of these rules can step in the state.
    Enabled(Vec<RuleId>),
    /// The step is one of these rules. Requiring any rule at all keeps an edge from being taken at a deadlock.
    Step(Vec<RuleId>),
}
