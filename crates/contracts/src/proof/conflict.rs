//! A minimal set of conflicting clauses, by halving (QuickXplain: Junker, 2004).

use logic::{Formulas, Ltl};

use super::prover::find_run;
use super::solver::{Answer, Solver};
use crate::problem::{Clause, Problem};

/// A given clause, or one of a part's guarantee.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub part: Option<usize>,
    clause: usize,
}

impl Member {
    pub fn clause(self, problem: &Problem) -> &Clause {
        &self.part.map_or(&problem.given, |part| &problem.parts[part].guarantee)[self.clause]
    }
}

struct Search<'a> {
    solver: &'a mut Solver,
    formulas: &'a Formulas,
    signals: usize,
    /// What is taken to hold for now.
    kept: Vec<Ltl>,
    is_minimal: bool,
}

/// The premise must be unsatisfiable. If the solver is cut short, the set still conflicts, but may not be minimal.
pub(super) fn find(problem: &Problem, formulas: &mut Formulas, solver: &mut Solver) -> (Vec<Member>, bool) {
    let given = problem.given.iter().enumerate();
    let mut candidates: Vec<_> =
        given.map(|(at, clause)| (Member { part: None, clause: at }, clause.formula)).collect();
    for (part, promiser) in problem.parts.iter().enumerate() {
        for (at, clause) in promiser.guarantee.iter().enumerate() {
            candidates.push((Member { part: Some(part), clause: at }, promiser.promises(formulas, clause.formula)));
        }
    }
    let (signals, kept) = (problem.signals.len(), problem.rules.clone());
    let mut search = Search { solver, formulas, signals, kept, is_minimal: true };
    let needed = search.needed(&candidates, false);
    (needed.into_iter().map(|(member, _)| member).collect(), search.is_minimal)
}

impl Search<'_> {
    /// Those of `candidates` that it takes to conflict with what is kept, which `has_grown` since it was last tried.
    fn needed(&mut self, candidates: &[(Member, Ltl)], has_grown: bool) -> Vec<(Member, Ltl)> {
        match has_grown.then(|| find_run(self.solver, self.formulas, &self.kept, self.signals)) {
            Some(Answer::Unsatisfiable) => return Vec::new(),
            Some(Answer::Unknown(_)) => self.is_minimal = false,
            _ => {}
        }
        if candidates.len() <= 1 {
            return candidates.to_vec();
        }
        let (first, second) = candidates.split_at(candidates.len() / 2);
        let of_second = self.with(first, second);
        [self.with(&of_second, first), of_second].concat()
    }

    fn with(&mut self, more: &[(Member, Ltl)], candidates: &[(Member, Ltl)]) -> Vec<(Member, Ltl)> {
        let before = self.kept.len();
        self.kept.extend(more.iter().map(|(_, formula)| *formula));
        let needed = self.needed(candidates, !more.is_empty());
        self.kept.truncate(before);
        needed
    }
}
