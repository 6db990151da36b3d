//! DVE, the language of DiVinE and of the BEEM benchmarks.

mod declare;
mod expression;
mod lexer;
mod lower;
mod parser;
mod syntax;
mod write;

use base::{Diagnostic, FileId};
use model::{Expr, Network};

pub use self::write::write;
use crate::Monitor;

pub struct Model {
    pub network: Network,
    /// The property process, if the system has one.
    pub monitor: Option<Monitor>,
    /// Each `assert` by name, as a condition that must always hold.
    pub assertions: Vec<(String, Expr)>,
}

/// With an error there is no model.
pub fn read(file: FileId, text: &str, name: &str) -> (Option<Model>, Vec<Diagnostic>) {
    let mut errors = Vec::new();
    let syntax = parser::parse(file, text, &mut errors);
    // What a syntax error hides would look undeclared.
    let model = errors.is_empty().then(|| lower::lower(&syntax, name, &mut errors));
    (model.filter(|_| !errors.iter().any(Diagnostic::is_error)), errors)
}
