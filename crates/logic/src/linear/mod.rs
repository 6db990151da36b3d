//! Linear time: LTL with past operators, and PSL lowered to it and to systems of equations.

mod automaton;
mod lasso;
mod store;

pub use automaton::{Automaton, Edge};
pub use lasso::Lasso;
pub use store::{Atom, Formulas, Ltl, Op, System};
