//! Decides one goal at a time, from as little of a large premise as it can.
//!
//! A proof from some conjuncts is a proof. A counterexample has to satisfy them all, so the prover keeps one run of the
//! whole premise, and changes only the signals near the goal.

use std::rc::Rc;

use base::Stop;
use logic::{Atom, Formulas, Ltl};
use rustc_hash::FxHashSet;

use super::premises::{Near, PremiseId, Premises};
use super::solver::{Answer, Solver, Word};
use super::{response, steady};

/// How many premises are tried at first, and next.
pub(super) const LOCAL: [usize; 2] = [4, 16];

/// A counterexample with more signals is shown only near its goal, and is tried on other goals too.
const MAX_SHOWN: usize = 24;

/// The most cycles of a signal around a change to the kept run.
const MAX_PINNED_CYCLES: usize = 16;

/// A question with more premises is large.
const MAX_SMALL: usize = 128;

#[derive(Clone)]
pub(crate) enum Outcome {
    Holds,
    /// With the atoms that are worth showing.
    Fails(Rc<Word>, Vec<Atom>),
    Stopped(Stop),
    /// It counts cycles that the parts do not share.
    Skewed,
}

pub(super) struct Prover<'s> {
    pub solver: &'s mut Solver,
    pub formulas: Formulas,
    pub premises: Premises,
    /// A run of the whole premise: the word that each atom follows.
    run: Option<Vec<Rc<Word>>>,
    /// The premises of the last proof.
    pub used: Vec<PremiseId>,
    /// Why each large question was cut short. Many goals may be waiting for the one counterexample that it would give.
    setbacks: Vec<Stop>,
}

/// Most premises are met by a run on which nothing happens, or everything at once.
pub(super) fn find_run(solver: &mut Solver, formulas: &Formulas, parts: &[Ltl], signals: usize) -> Answer {
    let uniform = |value| steady::confirm(formulas, parts, (0..signals).map(Atom::at).collect(), |_| value);
    uniform(false).or_else(|| uniform(true)).map_or_else(|| solver.solve(formulas, parts), Answer::Satisfiable)
}

impl<'s> Prover<'s> {
    /// `run` satisfies all the premises, whose atoms number `signals`.
    pub fn new(solver: &'s mut Solver, formulas: Formulas, premises: Premises, run: Option<(Rc<Word>, usize)>) -> Self {
        Self {
            solver,
            formulas,
            premises,
            run: run.map(|(word, signals)| vec![word; signals]),
            used: Vec::new(),
            setbacks: Vec::new(),
        }
    }

    /// Looks for a run of some premises that breaks `goal`.
    pub fn attack(&mut self, ids: &[PremiseId], goal: Ltl) -> Answer {
        let parts = [vec![!goal], self.premises.formulas(ids)].concat();
        let steady = (ids.len() > LOCAL[1]).then(|| steady::find(self.solver, &mut self.formulas, &parts)).flatten();
        let answer = steady.map_or_else(|| self.solver.solve(&self.formulas, &parts), Answer::Satisfiable);
        if let Answer::Unsatisfiable = answer {
            self.used = ids.to_vec();
        }
        answer
    }

    /// Tries a proof from the nearest premises. If there is none, it gives the dormant ones that might help.
    pub fn prove_locally(&mut self, goal: Ltl) -> Result<(), Vec<PremiseId>> {
        if let Some(id) = self.premises.find(goal) {
            self.used = vec![id];
            return Ok(());
        }
        let (atoms, mut near) = (self.formulas.atoms(goal), Near::default());
        for limit in LOCAL {
            near = self.premises.near(&atoms, limit);
            match self.attack(&near.ids, goal) {
                Answer::Unsatisfiable => return Ok(()),
                Answer::Satisfiable(_) if !near.is_closed => {}
                _ => break,
            }
        }
        Err(near.dormant)
    }

    pub fn decide(&mut self, goal: Ltl) -> Outcome {
        let atoms = self.formulas.atoms(goal);
        if let Some(word) = self.refutation_at_hand(goal, &atoms) {
            return self.failure(word, &atoms);
        }
        if self.premises.without.is_none()
            && let Some(used) = response::prove(&mut self.formulas, &self.premises, goal)
        {
            self.used = used;
            return Outcome::Holds;
        }
        let mut limit = LOCAL[1];
        loop {
            if let Some(&stop) = self.setbacks.get(self.solver.patience - 1).filter(|_| limit > MAX_SMALL) {
                return Outcome::Stopped(stop);
            }
            let mut near = self.premises.near(&atoms, limit);
            if near.is_closed && self.run.is_none() {
                near.ids = self.premises.active().collect();
            }
            let word = match self.attack(&near.ids, goal) {
                Answer::Unsatisfiable => return Outcome::Holds,
                Answer::Unknown(stop) => {
                    self.setbacks.extend((near.ids.len() > MAX_SMALL).then_some(stop));
                    return Outcome::Stopped(stop);
                }
                Answer::Satisfiable(word) if near.is_closed => Some(word),
                Answer::Satisfiable(word) if limit == LOCAL[1] => self.patch(goal, &word.atoms),
                Answer::Satisfiable(_) => None,
            };
            if let Some(word) = word {
                // Where a premise was left out, the new run may break it.
                if let Some(run) = self.run.as_mut().filter(|_| self.premises.without.is_none()) {
                    word.atoms.iter().for_each(|atom| run[atom.index()] = word.clone());
                }
                return self.failure(word, &atoms);
            }
            limit *= 8;
        }
    }

    fn refutation_at_hand(&self, goal: Ltl, atoms: &[Atom]) -> Option<Rc<Word>> {
        let run = self.run.as_ref()?;
        let word = &run[atoms.first()?.index()];
        let is_whole = atoms.iter().all(|atom| Rc::ptr_eq(word, &run[atom.index()]) && word.has(*atom));
        (word.atoms.len() > MAX_SHOWN && is_whole && word.satisfies(&self.formulas, &[!goal])).then(|| word.clone())
    }

    /// Looks for a counterexample that differs from the kept run only in the atoms that are `free`.
    fn patch(&mut self, goal: Ltl, free: &[Atom]) -> Option<Rc<Word>> {
        let run = self.run.as_ref()?;
        let mut seen = FxHashSet::default();
        let border = free.iter().flat_map(|&atom| self.premises.touching(atom)).filter(|&id| seen.insert(id));
        let border: Vec<_> = border.take(MAX_SMALL + 1).collect();
        let mut parts = (border.len() <= MAX_SMALL).then(|| [vec![!goal], self.premises.formulas(&border)].concat())?;
        let mut seen = FxHashSet::from_iter(free.iter().copied());
        for &atom in border.iter().flat_map(|&id| &self.premises[id].atoms).filter(|&&atom| seen.insert(atom)) {
            parts.push(pin(&mut self.formulas, atom, &run[atom.index()])?);
        }
        match self.solver.solve(&self.formulas, &parts) {
            Answer::Satisfiable(word) => Some(word),
            _ => None,
        }
    }

    fn failure(&self, word: Rc<Word>, atoms: &[Atom]) -> Outcome {
        let mut shown = if word.atoms.len() <= MAX_SHOWN {
            word.atoms.clone()
        } else {
            let near = self.premises.near(atoms, LOCAL[0]).ids;
            let around = near.iter().flat_map(|&id| &self.premises[id].atoms);
            around.copied().filter(|&atom| word.has(atom)).take(MAX_SHOWN).collect()
        };
        shown.sort_unstable();
        shown.dedup();
        Outcome::Fails(word, shown)
    }
}

/// That an atom has the values that it has in `word`, unless that takes long to say.
fn pin(formulas: &mut Formulas, atom: Atom, word: &Word) -> Option<Ltl> {
    let (mut values, mut start) = (Vec::from_iter(word.values(atom)), word.lasso.loop_start);
    if values[start..].iter().all(|&value| value == values[start]) {
        values.truncate(start + 1);
    }
    while start > 0 && values.last() == values.get(start - 1) {
        values.pop();
        start -= 1;
    }
    let literal = (values.len() <= MAX_PINNED_CYCLES).then(|| formulas.atom(atom))?;
    let mut later = |formula, cycles| (0..cycles).fold(formula, |formula, _| formulas.next(formula));
    let mut parts: Vec<_> =
        values.iter().enumerate().map(|(at, &value)| later(literal.negated_if(!value), at)).collect();
    let next_turn = later(literal, values.len() - start);
    let repeats =
        if let [value] = values[start..] { literal.negated_if(!value) } else { formulas.iff(literal, next_turn) };
    let repeats = formulas.globally(repeats);
    parts.push((0..start).fold(repeats, |formula, _| formulas.next(formula)));
    Some(formulas.and(parts))
}
