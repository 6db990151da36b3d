//! From text to [`Formula`](crate::Formula).

mod atom;
mod bound;
mod infix;
mod lexer;
mod list;
mod parser;
mod prefix;
mod psl;
mod sequence;

pub use list::{Property, parse_formula, parse_free, parse_list, parse_one};
