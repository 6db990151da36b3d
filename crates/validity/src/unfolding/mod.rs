//! One cycle of a formula as clauses, which all methods share.
//!
//! A state is a set of duties: subformulas that must hold from this cycle on. The clauses tell which letters meet
//! them, and which duties that leaves for the next cycle. Fewer duties are never harder to meet. A step may postpone
//! a goal, such as the `b` of `a U b`, and the formula's words are those of the runs that postpone none for ever.

mod build;

use base::index_type;
use logic::{Atom, Ltl};

index_type! {
    /// A subformula that a state may hold.
    Duty
}

index_type! {
    /// Something that must not be postponed for ever.
    Goal
}

/// Duties in ascending order. It stands for one state, or for all states that have at least these.
pub type Cube = Vec<Duty>;

/// A variable or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(pub u32);

impl Lit {
    pub const TRUE: Self = Self(0);

    pub fn of(variable: usize) -> Self {
        Self(u32::try_from(variable * 2).expect("the input limits keep variables below 2^31"))
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }
}

impl std::ops::Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What it means that a variable is true.
#[derive(Clone, Copy)]
pub enum Role {
    Inner,
    /// The atom at this position of [`Unfolding::atoms`] is true.
    Signal(Atom),
    Leaves(Duty),
    Postpones(Goal),
}

#[derive(Clone, Copy)]
pub struct DutyLits {
    pub formula: Ltl,
    /// Its atom, if it has just one.
    pub subject: Option<Atom>,
    /// It is met from this cycle on.
    pub now: Lit,
    /// It is left for the next cycle.
    pub next: Lit,
}

#[derive(Default)]
pub struct Unfolding {
    /// One for each variable.
    pub roles: Vec<Role>,
    /// The methods number the atoms by their positions here.
    pub atoms: Vec<(Atom, Lit)>,
    pub duties: Vec<DutyLits>,
    /// For each goal, that it is postponed.
    pub goals: Vec<Lit>,
    pub initial: Cube,
    literals: Vec<Lit>,
    ends: Vec<usize>,
}

impl Unfolding {
    /// In each, the literals that ask least of the word come first.
    pub fn clauses(&self) -> impl Iterator<Item = &[Lit]> {
        (0..self.ends.len()).map(|index| self.clause(index))
    }

    pub fn clause(&self, index: usize) -> &[Lit] {
        &self.literals[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// How many literals the clauses have.
    pub fn size(&self) -> usize {
        self.literals.len()
    }

    /// Roughly the memory that it holds, with the formulas that it was made from.
    pub fn bytes(&self) -> usize {
        self.size() * 100
    }

    pub fn now(&self, duty: Duty) -> Lit {
        self.duties[duty.index()].now
    }

    pub fn next(&self, duty: Duty) -> Lit {
        self.duties[duty.index()].next
    }

    pub fn postpones(&self, goal: Goal) -> Lit {
        self.goals[goal.index()]
    }
}
