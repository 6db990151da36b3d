//! Finds one step of an unfolding: a tableau with unit propagation that learns from its conflicts.
//!
//! A variable without a value counts as false, and a choice is made only where that would break a clause. So a step
//! costs what it touches, raises few atoms and leaves few duties. A general SAT solver would give every variable a
//! value, which is too slow for millions of small questions.

mod clauses;
mod learn;

use base::Progress;
use logic::Atom;

use crate::pace::{Pace, Paused};
use crate::unfolding::{Cube, Duty, Goal, Lit, Role, Unfolding};
use clauses::{Clause, Clauses};

/// After this many conflicts in one question, choices follow the conflicts and no longer the formula.
const PATIENCE: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The atoms that are true, by their positions in the unfolding.
    pub letter: Vec<Atom>,
    pub next: Cube,
    /// In ascending order.
    pub postponed: Vec<Goal>,
}

/// How far wishes and open clauses have been looked at.
#[derive(Clone, Copy, Default)]
struct Cursor {
    wish: usize,
    trail: usize,
    choice: usize,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    level: u32,
    reason: Option<Clause>,
    /// The number of the last conflict that it had a part in.
    active: u32,
    seen: bool,
}

pub struct Stepper<'a> {
    pub unfolding: &'a Unfolding,
    /// The clauses with several positive literals, under each variable whose truth may leave them open.
    choices: Vec<Vec<u32>>,
    clauses: Clauses,
    /// For each literal, whether it is true.
    values: Vec<bool>,
    variables: Vec<Variable>,
    trail: Vec<Lit>,
    propagated: usize,
    /// The length of the trail and the cursor before each level. All assumptions share the first.
    levels: Vec<(usize, Cursor)>,
    cursor: Cursor,
    /// The assumptions that the last refusal rests on.
    core: Vec<Lit>,
    is_contradictory: bool,
    conflicts: u32,
    work: usize,
    /// The states that it was asked about, and the steps that it found.
    pub progress: Progress,
    /// Switches that are off for good, and those of them that no clause has any more.
    retired: Vec<Lit>,
    free: Vec<Lit>,
    /// The switch of the last question. To retire it at once would undo the step that was found.
    spent: Option<Lit>,
    scratch: Vec<Lit>,
}

impl<'a> Stepper<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let count = unfolding.roles.len();
        let mut stepper = Self {
            unfolding,
            choices: vec![Vec::new(); count],
            clauses: Clauses::new(count),
            values: vec![false; count * 2],
            variables: vec![Variable::default(); count],
            trail: Vec::new(),
            propagated: 0,
            levels: Vec::new(),
            cursor: Cursor::default(),
            core: Vec::new(),
            is_contradictory: false,
            conflicts: 0,
            work: 0,
            progress: Progress::default(),
            retired: Vec::new(),
            free: Vec::new(),
            spent: None,
            scratch: Vec::new(),
        };
        for (index, clause) in unfolding.clauses().enumerate() {
            stepper.add(clause.iter().copied());
            let positive = clause.iter().filter(|lit| lit.is_positive()).count();
            if positive > 1 {
                let conditions = clause.iter().filter(|lit| !lit.is_positive());
                for lit in conditions.chain((positive == clause.len()).then_some(&Lit::TRUE)) {
                    stepper.choices[lit.variable()].push(index as u32);
                }
            }
        }
        stepper
    }

    pub fn bytes(&self) -> usize {
        self.clauses.bytes() + self.variables.len() * 200
    }

    /// A new variable, to assume when the clauses that have its negation shall count.
    pub fn switch(&mut self) -> Lit {
        self.free.pop().unwrap_or_else(|| {
            self.values.extend([false; 2]);
            self.variables.push(Variable::default());
            self.clauses.add_variable();
            Lit::of(self.variables.len() - 1)
        })
    }

    /// Drops the clauses under a switch.
    pub fn retire(&mut self, switch: Lit) {
        self.add([!switch]);
        self.retired.push(switch);
    }

    /// Rules out the steps that leave all of `cube` while all of `conditions` are true.
    pub fn forbid(&mut self, conditions: &[Lit], cube: &[Duty]) {
        let unfolding = self.unfolding;
        self.add(conditions.iter().copied().chain(cube.iter().map(|&duty| unfolding.next(duty))).map(|lit| !lit));
    }

    /// Whether there is a step that meets `duties` and `assumed`. It grants `wishes` as far as it can, in their order.
    pub fn solve(&mut self, duties: &[Duty], assumed: &[Lit], wishes: &[Lit], pace: &mut Pace) -> Result<bool, Paused> {
        self.backtrack(0);
        if let Some(switch) = self.spent.take() {
            self.retire(switch);
        }
        self.core.clear();
        pace.spend(std::mem::take(&mut self.work) + duties.len() + assumed.len() + wishes.len() + 8)?;
        self.progress.states += 1;
        let (mut conflicts, mut restart) = (0, PATIENCE);
        loop {
            if self.levels.is_empty() && !self.assume(duties, assumed) {
                return Ok(false);
            }
            if let Some(conflict) = self.propagate() {
                if self.levels.len() == 1 {
                    self.explain(conflict);
                    return Ok(false);
                }
                self.learn(conflict);
                conflicts += 1;
                if conflicts == restart {
                    restart += PATIENCE + restart / 8;
                    self.backtrack(0);
                }
                pace.spend(std::mem::take(&mut self.work))?;
                continue;
            }
            let before = self.cursor;
            let contested = |this: &mut Self| if conflicts < PATIENCE { None } else { this.contested() };
            let Some(choice) = self.wish(wishes).or_else(|| contested(self)).or_else(|| self.open_choice()) else {
                self.progress.transitions += 1;
                return Ok(true);
            };
            self.levels.push((self.trail.len(), before));
            self.assign(choice, None);
        }
    }

    /// Like [`Self::solve`], for a step in which no row of `forbidden` is all true. Their literals are positive.
    pub fn solve_without(
        &mut self,
        duties: &[Duty],
        forbidden: &[Vec<Lit>],
        assumed: &[Lit],
        wishes: &[Lit],
        pace: &mut Pace,
    ) -> Result<bool, Paused> {
        if forbidden.is_empty() {
            return self.solve(duties, assumed, wishes, pace);
        }
        let switch = self.switch();
        for row in forbidden {
            self.add(row.iter().chain([&switch]).map(|&lit| !lit));
        }
        let found = self.solve(duties, &[&[switch], assumed].concat(), wishes, pace);
        self.spent = Some(switch);
        found
    }

    /// The step that was just found.
    pub fn step(&self) -> Step {
        let mut step = Step::default();
        for lit in self.trail.iter().filter(|lit| lit.is_positive()) {
            match self.unfolding.roles.get(lit.variable()) {
                Some(&Role::Signal(atom)) => step.letter.push(atom),
                Some(&Role::Leaves(duty)) => step.next.push(duty),
                Some(&Role::Postpones(goal)) => step.postponed.push(goal),
                Some(Role::Inner) | None => {}
            }
        }
        step.next.sort_unstable();
        step.postponed.sort_unstable();
        step
    }

    /// Whether the last refusal rests on this assumption.
    pub fn blames(&self, assumption: Lit) -> bool {
        self.core.binary_search(&assumption).is_ok()
    }

    /// Those of `duties` that the last refusal rests on.
    pub fn blamed(&self, duties: &[Duty]) -> Cube {
        duties.iter().copied().filter(|&duty| self.blames(self.unfolding.now(duty))).collect()
    }

    fn is_true(&self, lit: Lit) -> bool {
        self.values[lit.index()]
    }

    fn is_open(&self, lit: Lit) -> bool {
        !self.is_true(lit) && !self.is_true(!lit)
    }

    fn assign(&mut self, lit: Lit, reason: Option<Clause>) {
        self.values[lit.index()] = true;
        let variable = &mut self.variables[lit.variable()];
        (variable.level, variable.reason) = (self.levels.len() as u32, reason);
        self.trail.push(lit);
    }

    fn backtrack(&mut self, level: usize) {
        if let Some(&(length, cursor)) = self.levels.get(level) {
            for lit in self.trail.drain(length..) {
                self.values[lit.index()] = false;
            }
            self.levels.truncate(level);
            (self.propagated, self.cursor) = (length, cursor);
        }
    }

    /// Opens the first level. On a conflict, it sets the core.
    fn assume(&mut self, duties: &[Duty], assumed: &[Lit]) -> bool {
        self.settle();
        if self.is_contradictory {
            return false;
        }
        self.levels.push((self.trail.len(), Cursor::default()));
        let unfolding = self.unfolding;
        for lit in duties.iter().map(|&duty| unfolding.now(duty)).chain(assumed.iter().copied()) {
            if self.is_true(!lit) {
                self.explain_refusal(lit);
                return false;
            }
            if !self.is_true(lit) {
                self.assign(lit, None);
                if let Some(conflict) = self.propagate() {
                    self.explain(conflict);
                    return false;
                }
            }
        }
        true
    }

    fn wish(&mut self, wishes: &[Lit]) -> Option<Lit> {
        self.cursor.wish += wishes[self.cursor.wish..].iter().take_while(|&&wish| !self.is_open(wish)).count();
        wishes.get(self.cursor.wish).copied()
    }

    /// The first literal that can still be made true in a clause that is false while open variables count as false.
    fn open_choice(&mut self) -> Option<Lit> {
        while let Some(&lit) = self.trail.get(self.cursor.trail) {
            let choices = self.choices.get(lit.variable()).filter(|_| lit.is_positive());
            for &index in choices.map_or(&[][..], |choices| &choices[self.cursor.choice..]) {
                let clause = self.unfolding.clause(index as usize);
                self.work += 1;
                if !clause.iter().any(|&lit| if lit.is_positive() { self.is_true(lit) } else { !self.is_true(!lit) }) {
                    return clause.iter().copied().find(|&lit| self.is_open(lit));
                }
                self.cursor.choice += 1;
            }
            (self.cursor.trail, self.cursor.choice) = (self.cursor.trail + 1, 0);
        }
        None
    }
}
