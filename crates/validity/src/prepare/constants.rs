//! Finds the subformulas that hold in every cycle of every word of a formula, by unit propagation from its invariants.
//!
//! It takes linear time, where a search would follow a chain of responses once for each of its links.

use logic::{Formulas, Ltl, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// Subformulas that always hold if `invariant` do. If those cannot, it may have a formula and its negation.
pub fn constants(formulas: &Formulas, formula: Ltl, invariant: &[Ltl]) -> FxHashSet<Ltl> {
    // The formulas that fail for ever with each: its conjunctions, its `X`, and each `U` that waits for it.
    let mut users: FxHashMap<Ltl, Vec<Ltl>> = FxHashMap::default();
    // For each conjunction, how many of its operands are not known to hold.
    let mut open = FxHashMap::default();
    for part in formulas.parts(formula) {
        match formulas.op(part) {
            Op::And(operands) => {
                open.insert(part, operands.len());
                operands.into_iter().for_each(|operand| users.entry(operand).or_default().push(part));
            }
            Op::Next(a) | Op::Until(_, a) => users.entry(a).or_default().push(part),
            _ => {}
        }
    }
    let (mut known, mut todo) = (FxHashSet::default(), invariant.to_vec());
    let last_operand = |known: &FxHashSet<Ltl>, all: Ltl| formulas.operands(all).find(|part| !known.contains(part));
    while let Some(holds) = todo.pop() {
        if !known.insert(holds) {
            continue;
        }
        match formulas.op(holds) {
            Op::And(parts) => todo.extend(parts),
            Op::Release(_, b) => todo.push(b),
            Op::Or(_) if open.get(&!holds) == Some(&1) => todo.extend(last_operand(&known, !holds).map(|part| !part)),
            _ => {}
        }
        todo.extend(users.get(&!holds).into_iter().flatten().map(|&user| !user));
        for &user in users.get(&holds).into_iter().flatten() {
            let left = open.get_mut(&user).map_or(0, |left| {
                *left -= 1;
                *left
            });
            match left {
                0 => todo.push(user),
                1 if known.contains(&!user) => todo.extend(last_operand(&known, user).map(|part| !part)),
                _ => {}
            }
        }
    }
    known
}
