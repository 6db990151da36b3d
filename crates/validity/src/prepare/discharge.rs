//! Proves the `G a` of each conjunct `G a -> g` from the invariants near it, and then takes both sides as given.
//!
//! Guarantees that rest on each other are so settled one at a time. A search of the whole would prove each assumption
//! anew for every one that depends on it.

use std::collections::VecDeque;

use logic::{Atom, Formulas, Ltl, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conjuncts, Rewriter};

/// How many invariants a proof may use, and how many doubts a new invariant may reopen through one atom.
const NEAR: usize = 16;

/// How many proofs are tried, for each doubt.
const ATTEMPTS: usize = 4;

/// A disjunct `F b` of a conjunct. The conjunct says more if that is impossible.
struct Doubt {
    formula: Ltl,
    conjunct: usize,
    is_queued: bool,
    is_settled: bool,
}

#[derive(Default)]
struct Facts {
    conjuncts: Conjuncts,
    /// For each atom, the invariants that have it.
    invariants: FxHashMap<Atom, Vec<Ltl>>,
}

impl Facts {
    /// Returns the atoms of its invariants.
    fn add(&mut self, formulas: &Formulas, Conjuncts { initial, invariant }: Conjuncts) -> Vec<Atom> {
        let mut touched = Vec::new();
        for &formula in &invariant {
            for atom in formulas.atoms(formula) {
                self.invariants.entry(atom).or_default().push(formula);
                touched.push(atom);
            }
        }
        self.conjuncts.initial.extend(initial);
        self.conjuncts.invariant.extend(invariant);
        touched
    }

    /// The invariants that the fewest shared atoms lead to, the latest first.
    fn near(&self, formulas: &Formulas, formula: Ltl) -> Vec<Ltl> {
        let (mut atoms, mut seen, mut near) =
            (VecDeque::from(formulas.atoms(formula)), FxHashSet::default(), Vec::new());
        while near.len() < NEAR
            && let Some(atom) = atoms.pop_front()
        {
            for &invariant in self.invariants.get(&atom).into_iter().flatten().rev().take(NEAR / 2) {
                if seen.insert(invariant) {
                    near.push(invariant);
                    atoms.extend(formulas.atoms(invariant));
                }
            }
        }
        near
    }
}

/// An equivalent formula. `is_refuted` may answer false when it does not know.
pub fn discharge<E>(
    rewriter: &mut Rewriter,
    formula: Ltl,
    mut is_refuted: impl FnMut(&mut Rewriter, Ltl) -> Result<bool, E>,
) -> Result<Ltl, E> {
    let mut conjuncts = Conjuncts::of(&rewriter.formulas, formula);
    let (mut choices, mut doubts, mut by_atom) = (Vec::new(), Vec::new(), FxHashMap::<Atom, Vec<usize>>::default());
    conjuncts.initial.retain(|&conjunct| {
        let Op::Or(parts) = rewriter.formulas.op(conjunct) else { return true };
        for &formula in parts.iter().filter(|&&part| matches!(rewriter.formulas.op(part), Op::Until(Ltl::TRUE, _))) {
            rewriter
                .formulas
                .atoms(formula)
                .into_iter()
                .for_each(|atom| by_atom.entry(atom).or_default().push(doubts.len()));
            doubts.push(Doubt { formula, conjunct: choices.len(), is_queued: true, is_settled: false });
        }
        choices.push(parts);
        false
    });
    if doubts.is_empty() {
        return Ok(formula);
    }
    let mut facts = Facts::default();
    facts.add(&rewriter.formulas, conjuncts);
    let mut todo: Vec<_> = (0..doubts.len()).collect();
    for _ in 0..ATTEMPTS * doubts.len() {
        let Some(doubt) = todo.pop().map(|index| &mut doubts[index]) else { break };
        doubt.is_queued = false;
        let near = Conjuncts { initial: vec![doubt.formula], invariant: facts.near(&rewriter.formulas, doubt.formula) };
        let question = near.join(rewriter);
        if !is_refuted(rewriter, question)? {
            continue;
        }
        doubt.is_settled = true;
        let choice = &mut choices[doubt.conjunct];
        choice.retain(|&part| part != doubt.formula);
        let last = Some(&choice[..]).filter(|rest| rest.len() == 1).map(|rest| rest[0]);
        for known in last.into_iter().chain([!doubt.formula]) {
            let touched = facts.add(&rewriter.formulas, Conjuncts::of(&rewriter.formulas, known));
            for &index in touched.iter().filter_map(|atom| by_atom.get(atom)).flat_map(|near| near.iter().take(NEAR)) {
                if !doubts[index].is_settled && !std::mem::replace(&mut doubts[index].is_queued, true) {
                    todo.push(index);
                }
            }
        }
    }
    facts.conjuncts.initial.extend(choices.into_iter().map(|parts| rewriter.or(parts)));
    Ok(facts.conjuncts.join(rewriter))
}
