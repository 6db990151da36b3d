//! Runs on which no signal ever changes. There time does not matter, so looking for one is a Boolean question.
//!
//! Through a chain of delays, the first run that a solver finds is as long as the chain. A steady one has one cycle.

use std::rc::Rc;

use logic::{Atom, Formulas, Lasso, Ltl, Op};
use rustc_hash::FxHashMap;

use super::solver::{Answer, Solver, Word};

/// The steady run on which the `raised` among `atoms` are true, if it satisfies `parts`.
pub(super) fn confirm(
    formulas: &Formulas,
    parts: &[Ltl],
    atoms: Vec<Atom>,
    raised: impl Fn(Atom) -> bool,
) -> Option<Rc<Word>> {
    let mut lasso = Lasso::new(1, 0);
    (0..atoms.len()).filter(|&at| raised(atoms[at])).for_each(|at| lasso.raise(Atom::at(at), 0));
    Some(Rc::new(Word::new(lasso, atoms))).filter(|word| word.satisfies(formulas, parts))
}

/// It may miss a run where the formulas speak of the past or of sequences.
pub(super) fn find(solver: &mut Solver, formulas: &mut Formulas, parts: &[Ltl]) -> Option<Rc<Word>> {
    let mut known = FxHashMap::default();
    let timeless: Vec<_> = parts.iter().map(|&part| timeless(formulas, part, &mut known)).collect::<Option<_>>()?;
    let Answer::Satisfiable(first) = solver.solve(formulas, &timeless) else { return None };
    let all = formulas.and(parts.iter().copied());
    confirm(formulas, parts, formulas.atoms(all), |atom| first.values(atom).next() == Some(true))
}

fn timeless(formulas: &mut Formulas, formula: Ltl, known: &mut FxHashMap<Ltl, Ltl>) -> Option<Ltl> {
    let unsigned = formula.unsigned();
    let value = match (known.get(&unsigned), formulas.op(unsigned)) {
        (Some(&value), _) => value,
        (_, Op::Bool(_) | Op::Literal(..)) => unsigned,
        (_, Op::And(parts)) => {
            let parts: Vec<_> = parts.into_iter().map(|part| timeless(formulas, part, known)).collect::<Option<_>>()?;
            formulas.and(parts)
        }
        (_, Op::Next(a) | Op::Yesterday(a) | Op::Until(_, a) | Op::Since(_, a)) => timeless(formulas, a, known)?,
        _ => return None,
    };
    known.insert(unsigned, value);
    Some(value.negated_if(formula.is_negated()))
}
