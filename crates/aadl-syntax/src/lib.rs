//! A lossless, error-tolerant parser for AADL and its Behavior Annex.

mod lexer;
mod literal;
mod parser;
mod token;
mod tree;

pub use lexer::Dialect;
pub use literal::{integer_value, real_value, string_value};
pub use parser::{Mark, Parser};
pub use token::Token;
pub use tree::{Leaf, Node, Tree};
