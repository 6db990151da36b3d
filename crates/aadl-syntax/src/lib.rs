//! A lossless, error-tolerant parser for AADL and its Behavior Annex.

pub mod behavior;
mod grammar;
mod kind;
mod lexer;
mod literal;
mod outline;
mod parser;
mod token;
mod tree;

pub use grammar::parse;
pub use kind::Kind;
pub use lexer::Dialect;
pub use literal::{integer_value, real_value, string_value};
pub use outline::{declared_names, first_word};
pub use parser::{Mark, Parser};
pub use token::Token;
pub use tree::{Leaf, Node, Tree};
