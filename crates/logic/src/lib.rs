//! The property language: one parser and one tree for every property, and the CTL and linear-time forms that engines
//! take.

mod branching;
mod ctl;
mod formula;
mod graph;
mod linear;
mod lower;
mod operator;
mod syntax;
mod translate;
mod vacuity;

pub use ctl::{Ctl, Paths};
pub use formula::{Arithmetic, Comparison, Formula, Node, Party, Port, Step, Temporal};
pub use linear::{Atom, Automaton, Edge, Formulas, Lasso, Ltl, Op, System};
pub use operator::{Count, Joint, Operator, Repetition};
pub use syntax::{Property, parse_formula, parse_free, parse_list, parse_one};
pub use translate::translate;
