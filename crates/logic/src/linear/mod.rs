//! Linear time: LTL with past operators, and PSL lowered to it and to systems of equations.

mod automaton;
mod evaluate;
mod hoa;
mod lasso;
mod signal;
mod store;

pub use automaton::{Automaton, Edge};
pub use lasso::Lasso;
pub(crate) use store::Equation;
pub use store::{Atom, Formulas, Ltl, Op, System};
