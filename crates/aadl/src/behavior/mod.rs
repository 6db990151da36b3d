//! What components do: their Behavior Annexes and call sequences, checked and then lowered to a network.
//!
//! `check` turns each annex into a typed `program`. `gather` joins the programs of an instance, its connections and
//! its modes into a `system`, and `lower` gives that system the meaning that `docs/semantics.md` describes.

mod assigned;
mod check;
mod gather;
mod lower;
mod program;
mod system;
mod types;

use base::{Diagnostic, Span};
use model::Network;
use rustc_hash::FxHashSet;

use crate::{ClassifierId, Instance, Model};

/// When a job ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    /// At any instant up to its deadline.
    #[default]
    Deadline,
    /// At the instant of its dispatch.
    Instant,
    /// Whenever: there are no clocks.
    Untimed,
}

/// The errors and warnings in the annexes of some classifiers, syntax included.
pub fn check(model: &Model, classifiers: &[ClassifierId]) -> Vec<Diagnostic> {
    let mut checker = check::Checker::new(model, None);
    checker.until_settled(|checker| classifiers.iter().for_each(|&classifier| checker.lint(classifier)));
    distinct(checker.diagnostics)
}

/// The network that an instance runs as. With an error there is none.
pub fn lower(instance: &Instance<'_>, timing: Timing) -> (Option<Network>, Vec<Diagnostic>) {
    let (system, mut diagnostics) = gather::gather(instance, timing);
    let system = system.filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
    let network =
        system.and_then(|system| lower::lower(&system, timing).map_err(|errors| diagnostics.extend(errors)).ok());
    (network, distinct(diagnostics))
}

/// One annex is checked once for each component that has it.
fn distinct(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut told = FxHashSet::default();
    diagnostics.retain(|diagnostic| told.insert((diagnostic.span, diagnostic.message.clone())));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics
}

/// The error for something that is valid, but that has no meaning here.
fn refusal(what: &str, span: impl Into<Option<Span>>) -> Diagnostic {
    Diagnostic::error(format!("{what} is not supported")).at(span)
}
