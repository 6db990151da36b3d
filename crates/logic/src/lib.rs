//! The property language: one parser and one tree for every property, and the CTL that engines take.

mod branching;
mod ctl;
mod formula;
mod lexer;
mod linear;
mod list;
mod parser;
mod prefix;
mod vacuity;

pub use ctl::{Ctl, Paths};
pub use formula::{Arithmetic, Comparison, Formula, Node, Temporal};
pub use linear::{Atom, Automaton, Edge, Formulas, Lasso, Ltl, Op, System};
pub use list::{Property, parse_list, parse_one};
