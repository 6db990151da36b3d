//! The range of an operator's result, as far as it shows that a range check cannot fail.

use crate::{BinaryOp, Range};

pub(super) fn binary(op: BinaryOp, a: Range, b: Range) -> Range {
    // These four are monotonic in each operand, so their extremes lie at the corners.
    let corners = |apply: fn(i64, i64) -> i64| {
        let values = [apply(a.lo, b.lo), apply(a.lo, b.hi), apply(a.hi, b.lo), apply(a.hi, b.hi)];
        values.into_iter().map(Range::point).fold(Range::point(values[0]), Range::join)
    };
    match op {
        BinaryOp::Add => corners(i64::saturating_add),
        BinaryOp::Sub => corners(i64::saturating_sub),
        BinaryOp::Mul => corners(i64::saturating_mul),
        BinaryOp::Div if !b.contains(0) => corners(i64::saturating_div),
        BinaryOp::Mod if b.lo > 0 => Range::new(0, b.hi - 1),
        BinaryOp::Rem if b.lo > 0 => Range::new(if a.lo < 0 { 1 - b.hi } else { 0 }, b.hi - 1),
        _ if op.is_comparison() => Range::BOOL,
        _ => Range::ALL,
    }
}
