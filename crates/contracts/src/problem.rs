//! Contracts as formulas over numbered signals: one premise, and all that must follow from it.
//!
//! The premise is `given`, and `assumption -> guarantee` of each part. From it follow `goals` and each part's
//! assumption. A part's own contract may stay in the premise for that: it is vacuous wherever its assumption fails.

use std::rc::Rc;

use base::Span;
use logic::{Formulas, Ltl};

use crate::annex::Written;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Behaviour,
    Assumption,
    Guarantee,
}

pub(crate) struct Clause {
    pub formula: Ltl,
    pub written: Rc<Written>,
    pub role: Role,
    /// The meaning of each port that it names.
    pub values: Vec<Ltl>,
}

pub(crate) struct Part {
    /// Empty for the heir whose contract must conform.
    pub name: String,
    pub span: Span,
    /// A contract speaks of a whole run, so a part promises nothing on a run on which it is ever inactive.
    pub always_active: Ltl,
    pub ever_active: Ltl,
    pub assumption: Vec<Clause>,
    pub guarantee: Vec<Clause>,
}

/// What an atom stands for.
pub(crate) struct Signal {
    pub name: String,
    /// The part whose output it is.
    pub driver: Option<usize>,
    /// The path of its port, if that is a destination with no source.
    pub unconnected: Option<String>,
    /// It comes from inside the composite, and no guarantee of its sender speaks of it.
    pub is_unpromised: bool,
}

#[derive(Default)]
pub(crate) struct Problem {
    pub formulas: Formulas,
    pub signals: Vec<Signal>,
    pub given: Vec<Clause>,
    /// What modes and connections obey. They belong to the premise.
    pub rules: Vec<Ltl>,
    pub has_modes: bool,
    pub parts: Vec<Part>,
    pub goals: Vec<Clause>,
    /// Why the parts may not share one cycle.
    pub skew: Option<String>,
    /// With a skew, the same clauses where events may arrive late. Only what holds there too is proved.
    pub lagging: Option<Box<Problem>>,
}

/// `in server.req:s1`.
pub fn port_label(is_input: bool, path: &str, signal: Option<&str>) -> String {
    let direction = if is_input { "in" } else { "out" };
    signal.map_or_else(|| format!("{direction} {path}"), |signal| format!("{direction} {path}:{signal}"))
}

pub(crate) fn formulas_of(clauses: &[Clause]) -> impl Iterator<Item = Ltl> {
    clauses.iter().map(|clause| clause.formula)
}

impl Part {
    /// That `promise` holds if the part gets what it assumes.
    pub fn promises(&self, formulas: &mut Formulas, promise: Ltl) -> Ltl {
        let condition = formulas.and(formulas_of(&self.assumption).chain([self.always_active]));
        formulas.implies(condition, promise)
    }

    pub fn contract(&self, formulas: &mut Formulas) -> Ltl {
        let guarantee = formulas.and(formulas_of(&self.guarantee));
        self.promises(formulas, guarantee)
    }

    /// What the others owe the part for one clause of its assumption.
    pub fn demand(&self, formulas: &mut Formulas, clause: &Clause) -> Ltl {
        formulas.implies(self.ever_active, clause.formula)
    }
}

impl Problem {
    /// The conjuncts of the premise, less the contract of one part.
    pub fn premise(&self, formulas: &mut Formulas, without: Option<usize>) -> Vec<Ltl> {
        let parts = self.parts.iter().enumerate().filter(|&(at, _)| Some(at) != without);
        let contracts = parts.map(|(_, part)| part.contract(formulas));
        formulas_of(&self.given).chain(self.rules.iter().copied()).chain(contracts).collect()
    }
}
