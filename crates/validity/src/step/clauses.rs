//! The stepper's clauses, and unit propagation by two watched literals.

use super::Stepper;
use crate::unfolding::Lit;

/// Where a clause's literals start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Clause {
    start: u32,
    length: u32,
}

#[derive(Clone, Copy)]
struct Watch {
    /// Another of its literals. While that is true, the clause need not be read.
    blocker: Lit,
    clause: Clause,
}

pub struct Clauses {
    literals: Vec<Lit>,
    given: Vec<Clause>,
    /// Oldest first.
    pub learned: Vec<Clause>,
    learned_limit: usize,
    /// For each literal, the clauses to visit when it becomes false.
    watches: Vec<Vec<Watch>>,
}

impl Clauses {
    pub fn new(variables: usize) -> Self {
        let watches = vec![Vec::new(); variables * 2];
        Self { literals: Vec::new(), given: Vec::new(), learned: Vec::new(), learned_limit: 1000, watches }
    }

    pub fn bytes(&self) -> usize {
        self.literals.capacity() * size_of::<Lit>() + (self.given.len() + self.learned.len()) * 4 * size_of::<Watch>()
    }

    pub fn add_variable(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    pub fn get(&self, clause: Clause) -> &[Lit] {
        &self.literals[clause.start as usize..][..clause.length as usize]
    }

    /// Watches the first two literals.
    pub fn attach(&mut self, literals: &[Lit], is_learned: bool) -> Clause {
        let start = u32::try_from(self.literals.len()).expect("a method is dropped before it holds 2^32 literals");
        let clause = Clause { start, length: literals.len() as u32 };
        self.literals.extend(literals);
        self.watches[literals[0].index()].push(Watch { blocker: literals[1], clause });
        self.watches[literals[1].index()].push(Watch { blocker: literals[0], clause });
        if is_learned { &mut self.learned } else { &mut self.given }.push(clause);
        clause
    }
}

impl Stepper<'_> {
    /// Past the unfolding's own, a clause may have one positive literal at most.
    pub(super) fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.backtrack(0);
        self.insert(clause, false);
    }

    fn insert(&mut self, clause: impl IntoIterator<Item = Lit>, is_learned: bool) {
        let mut open = std::mem::take(&mut self.scratch);
        open.clear();
        open.extend(clause.into_iter().filter(|&lit| !self.is_true(!lit)));
        // Switches have the highest numbers. A watch on one rests for as long as it is not assumed.
        open.sort_unstable_by(|a, b| b.cmp(a));
        open.dedup();
        match open[..] {
            _ if open.iter().any(|&lit| self.is_true(lit)) => {}
            [] => self.is_contradictory = true,
            [only] => self.assign(only, None),
            _ => _ = self.clauses.attach(&open, is_learned),
        }
        self.scratch = open;
    }

    /// Draws the conclusions that need no assumption, and now and then clears away the clauses of no more use.
    pub(super) fn settle(&mut self) {
        let clauses = &self.clauses;
        if clauses.learned.len() > clauses.learned_limit || self.retired.len() > 64 + clauses.given.len() / 8 {
            self.sweep();
        }
        if self.propagated < self.trail.len() {
            self.is_contradictory |= self.propagate().is_some();
            // What is false for good opens no clause and is in no step.
            self.trail.retain(|lit| lit.is_positive());
            self.propagated = self.trail.len();
        }
    }

    fn sweep(&mut self) {
        let clauses = &mut self.clauses;
        let (literals, given) = (std::mem::take(&mut clauses.literals), std::mem::take(&mut clauses.given));
        let learned = std::mem::take(&mut clauses.learned);
        clauses.watches.iter_mut().for_each(Vec::clear);
        let mut old = 0;
        if learned.len() > clauses.learned_limit {
            old = learned.len() / 2;
            clauses.learned_limit += 100;
        }
        self.work += literals.len();
        let read = |clause: Clause| literals[clause.start as usize..][..clause.length as usize].iter().copied();
        for clause in given {
            self.insert(read(clause), false);
        }
        for (age, clause) in learned.into_iter().enumerate() {
            if age >= old || clause.length <= 3 {
                self.insert(read(clause), true);
            }
        }
        self.clauses.learned_limit = self.clauses.learned_limit.max(self.clauses.learned.len() * 5 / 4);
        for switch in self.retired.drain(..) {
            self.values[(!switch).index()] = false;
            self.free.push(switch);
        }
        let values = &self.values;
        self.trail.retain(|lit| values[lit.index()]);
        self.propagated = 0;
    }

    /// Returns a clause that has become false, if any.
    pub(super) fn propagate(&mut self) -> Option<Clause> {
        while let Some(&lit) = self.trail.get(self.propagated) {
            self.propagated += 1;
            let mut watches = std::mem::take(&mut self.clauses.watches[(!lit).index()]);
            self.work += 1 + watches.len() / 4;
            let conflict = self.visit(!lit, &mut watches);
            self.clauses.watches[(!lit).index()] = watches;
            if conflict.is_some() {
                return conflict;
            }
        }
        None
    }

    fn visit(&mut self, falsified: Lit, watches: &mut Vec<Watch>) -> Option<Clause> {
        let mut index = 0;
        while let Some(&Watch { blocker, clause }) = watches.get(index) {
            let mut other = blocker;
            if clause.length > 2 && !self.values[blocker.index()] {
                let literals = &mut self.clauses.literals[clause.start as usize..][..clause.length as usize];
                other = Lit(literals[0].0 ^ literals[1].0 ^ falsified.0);
                watches[index].blocker = other;
                if !self.values[other.index()]
                    && let Some(found) = literals[2..].iter().position(|&lit| !self.values[(!lit).index()])
                {
                    (literals[0], literals[1], literals[found + 2]) = (other, literals[found + 2], falsified);
                    self.clauses.watches[literals[1].index()].push(watches.swap_remove(index));
                    continue;
                }
            }
            if self.is_true(!other) {
                return Some(clause);
            }
            if !self.is_true(other) {
                self.assign(other, Some(clause));
            }
            index += 1;
        }
        None
    }
}
