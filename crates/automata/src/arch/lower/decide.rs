//! Tables as balanced trees of comparisons, since a network has no constant arrays.

use model::{BinaryOp, Expr, SlotId, Stmt};

/// Picks the case with the greatest value that the slot has reached, or else the first. `cases` ascend.
fn decide<T: PartialEq>(slot: SlotId, mut cases: Vec<(u32, T)>, branch: fn(Expr, T, T) -> T) -> Option<T> {
    cases.dedup_by(|later, earlier| later.1 == earlier.1);
    while cases.len() > 1 {
        let mut rest = cases.into_iter();
        let pair = || {
            let (first, low) = rest.next()?;
            Some(match rest.next() {
                Some((bound, high)) => (first, branch(Expr::binary(BinaryOp::Lt, slot, i64::from(bound)), low, high)),
                None => (first, low),
            })
        };
        cases = std::iter::from_fn(pair).collect();
    }
    cases.pop().map(|(_, case)| case)
}

fn either(test: Expr, then: Expr, otherwise: Expr) -> Expr {
    match (then, otherwise) {
        (Expr::Const(1), Expr::Const(0)) => test,
        (Expr::Const(0), Expr::Const(1)) => !test,
        (then, otherwise) => Expr::select(test, then, otherwise),
    }
}

/// A condition for each value of the slot. For the values in between it may be either.
pub fn condition(slot: SlotId, cases: Vec<(u32, Expr)>) -> Expr {
    decide(slot, cases, either).unwrap_or(Expr::FALSE)
}

/// As [`condition`], for statements.
pub fn effect(slot: SlotId, cases: Vec<(u32, Vec<Stmt>)>) -> Vec<Stmt> {
    decide(slot, cases, |test, then, otherwise| vec![Stmt::If(test, then, otherwise)]).unwrap_or_default()
}

/// Whether a slot with `count` values has one of `values`, which ascend and may repeat.
pub fn is_among(slot: SlotId, count: usize, values: impl IntoIterator<Item = u32>) -> Expr {
    let mut values = Vec::from_iter(values);
    values.dedup();
    if values.len() == count {
        return Expr::TRUE;
    }
    if values.len() <= 2 {
        return Expr::any(values.iter().map(|&value| Expr::equal(slot, i64::from(value))));
    }
    let mut cases = Vec::from_iter((values[0] > 0).then_some((0, Expr::FALSE)));
    for run in values.chunk_by(|a, b| a + 1 == *b) {
        let after = run[run.len() - 1] + 1;
        cases.push((run[0], Expr::TRUE));
        cases.extend(((after as usize) < count).then_some((after, Expr::FALSE)));
    }
    condition(slot, cases)
}

/// A condition that has the given value in each of the states, whose values are those of the slots from `first` on.
pub fn separate(first: SlotId, states: &mut [(&[u32], bool)]) -> Expr {
    states.sort_unstable();
    separate_sorted(first, states)
}

fn separate_sorted(first: SlotId, states: &[(&[u32], bool)]) -> Expr {
    let [(low, value), .., (high, _)] = *states else {
        return Expr::Const(states.iter().any(|state| state.1).into());
    };
    let differing = low.iter().zip(high).position(|(a, b)| a != b);
    let Some(at) = differing.filter(|_| states.iter().any(|state| state.1 != value)) else {
        return Expr::Const(value.into());
    };
    let cases = states.chunk_by(|a, b| a.0[at] == b.0[at]).map(|same| (same[0].0[at], separate_sorted(first, same)));
    condition(SlotId(first.0 + at as u32), cases.collect())
}

/// A condition from this module, once some slots have the `known` values.
pub fn given(condition: &Expr, known: &impl Fn(SlotId) -> Option<u32>) -> Expr {
    match condition {
        Expr::Slot(slot) if let Some(value) = known(*slot) => Expr::Const(value.into()),
        Expr::Binary(op, a, b) => Expr::binary(*op, given(a, known), given(b, known)),
        Expr::If(test, then, otherwise) => either(given(test, known), given(then, known), given(otherwise, known)),
        _ => condition.clone(),
    }
}
