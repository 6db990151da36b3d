//! CaDiCaL, loaded with copies of an unfolding.

use crate::pace::{Pace, Paused};
use crate::unfolding::{Lit, Unfolding};

struct Alarm<'a>(Pace<'a>);

impl cadical::Callbacks for Alarm<'_> {
    fn terminate(&mut self) -> bool {
        self.0.check().is_err()
    }
}

/// One copy of an unfolding's variables.
#[derive(Clone, Copy)]
pub struct Cycle(i32);

impl Cycle {
    pub fn lit(self, lit: Lit) -> i32 {
        // CaDiCaL tries true first, and words are plainer with false.
        let variable = self.0 + lit.variable() as i32;
        if lit.is_positive() { -variable } else { variable }
    }
}

pub struct Sat<'a> {
    solver: cadical::Solver<Alarm<'a>>,
    variables: i32,
    literals: usize,
    /// After this many in one question, it pauses.
    pub conflicts: Option<i32>,
}

impl<'a> Sat<'a> {
    pub fn new() -> Self {
        Self::of(cadical::Solver::new())
    }

    /// Without the simplifications of its clauses, which each of many small questions would undo.
    pub fn plain() -> Self {
        Self::of(cadical::Solver::with_config("plain").expect("CaDiCaL has this configuration"))
    }

    fn of(solver: cadical::Solver<Alarm<'a>>) -> Self {
        Self { solver, variables: 0, literals: 0, conflicts: None }
    }

    /// An estimate, since CaDiCaL does not tell.
    pub fn bytes(&self) -> usize {
        self.variables as usize * 250 + self.literals * 50
    }

    pub fn variable(&mut self) -> i32 {
        self.variables += 1;
        -self.variables
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = i32>) {
        self.solver.add_clause(clause.into_iter().inspect(|_| self.literals += 1));
    }

    pub fn add_cycle(&mut self, unfolding: &Unfolding) -> Cycle {
        let cycle = Cycle(self.variables + 1);
        self.variables += unfolding.roles.len() as i32;
        for clause in unfolding.clauses() {
            self.add(clause.iter().map(|&lit| cycle.lit(lit)));
        }
        cycle
    }

    pub fn solve(&mut self, assumed: impl IntoIterator<Item = i32>, pace: &Pace<'a>) -> Result<bool, Paused> {
        pace.check()?;
        match self.solver.get_callbacks() {
            Some(alarm) => alarm.0 = *pace,
            None => self.solver.set_callbacks(Some(Alarm(*pace))),
        }
        if let Some(limit) = self.conflicts {
            self.solver.set_limit("conflicts", limit).expect("CaDiCaL has this limit");
        }
        self.solver.solve_with(assumed).ok_or(Paused)
    }

    pub fn is_true(&self, lit: i32) -> bool {
        // The binding answers for the variable, whatever the sign. One that no clause has is false.
        lit.abs() <= self.solver.max_variable() && self.solver.value(lit.abs()) == Some(lit > 0)
    }

    /// Whether the last refusal rests on this assumption.
    pub fn blames(&self, assumption: i32) -> bool {
        self.solver.failed(assumption)
    }
}
