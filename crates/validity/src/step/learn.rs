//! What the stepper makes of a conflict: a clause to learn, or the assumptions to blame.

use super::Stepper;
use super::clauses::Clause;
use crate::unfolding::Lit;

/// How many of the latest learned clauses are searched for a choice.
const RECENT: usize = 256;

impl Stepper<'_> {
    /// Learns the clause at the first unique implication point, and goes back to where it has one open literal.
    pub(super) fn learn(&mut self, conflict: Clause) {
        self.conflicts = self.conflicts.wrapping_add(1);
        let level = self.levels.len() as u32;
        let mut learned = vec![Lit::TRUE];
        let (mut clause, mut pivot, mut position, mut open) = (conflict, None, self.trail.len(), 0);
        loop {
            for &lit in self.clauses.get(clause).iter().filter(|&&lit| Some(lit) != pivot) {
                let variable = &mut self.variables[lit.variable()];
                if !variable.seen && variable.level > 0 {
                    (variable.seen, variable.active) = (true, self.conflicts);
                    if variable.level == level { open += 1 } else { learned.push(lit) }
                }
            }
            position -= 1;
            while !self.variables[self.trail[position].variable()].seen {
                position -= 1;
            }
            let lit = self.trail[position];
            self.variables[lit.variable()].seen = false;
            open -= 1;
            match self.variables[lit.variable()].reason {
                Some(reason) if open > 0 => (clause, pivot) = (reason, Some(lit)),
                _ => break learned[0] = !lit,
            }
        }
        let mut short: Vec<_> =
            learned.iter().copied().filter(|&lit| lit == learned[0] || !self.is_implied(lit)).collect();
        for lit in learned {
            self.variables[lit.variable()].seen = false;
        }
        let level_of = |lit: Lit| self.variables[lit.variable()].level as usize;
        let Some(second) = (1..short.len()).max_by_key(|&index| level_of(short[index])) else {
            return self.add(short);
        };
        short.swap(1, second);
        self.backtrack(level_of(short[1]));
        let reason = self.clauses.attach(&short, true);
        self.assign(short[0], Some(reason));
    }

    /// Whether the rest of the clause that is being learned makes this literal false.
    fn is_implied(&self, lit: Lit) -> bool {
        let is_covered = |other: &Lit| {
            let variable = &self.variables[other.variable()];
            variable.seen || variable.level == 0
        };
        self.variables[lit.variable()].reason.is_some_and(|reason| self.clauses.get(reason).iter().all(is_covered))
    }

    /// Lowers the most active open variable of the latest learned clause that is not true (Goldberg and Novikov, 2002).
    pub(super) fn contested(&mut self) -> Option<Lit> {
        let mut recent = self.clauses.learned.iter().rev().take(RECENT).map(|&clause| self.clauses.get(clause));
        let clause = recent.find(|clause| {
            self.work += 1;
            !clause.iter().any(|lit| self.values[lit.index()])
        })?;
        let open = clause.iter().filter(|&&lit| self.is_open(lit));
        open.max_by_key(|lit| self.variables[lit.variable()].active).map(|lit| !Lit::of(lit.variable()))
    }

    /// Sets the core to the assumptions that make a clause false.
    pub(super) fn explain(&mut self, conflict: Clause) {
        self.scratch.clear();
        self.scratch.extend(self.clauses.get(conflict));
        self.trace();
    }

    /// Sets the core to an assumption that is false, and those that make it so.
    pub(super) fn explain_refusal(&mut self, assumption: Lit) {
        self.scratch.clear();
        self.scratch.push(assumption);
        self.core.push(assumption);
        self.trace();
    }

    /// Follows the false literals in `scratch` back to assumptions.
    fn trace(&mut self) {
        let mut index = 0;
        while let Some(&lit) = self.scratch.get(index) {
            index += 1;
            let variable = &mut self.variables[lit.variable()];
            if variable.level > 0 && !std::mem::replace(&mut variable.seen, true) {
                match variable.reason {
                    Some(reason) => self.scratch.extend(self.clauses.get(reason)),
                    None => self.core.push(!lit),
                }
            }
        }
        for lit in &self.scratch {
            self.variables[lit.variable()].seen = false;
        }
        self.core.sort_unstable();
    }
}
