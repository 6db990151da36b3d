//! Values worth trying for a free value that is computed on. They are guesses: a miss costs a verdict, not its truth.

use rustc_hash::FxHashSet;

use super::flow::{Use, ValueId};
use super::uses::{HORIZON, Uses};
use crate::{BinaryOp, Kind, Range, UnaryOp};

/// A value seen as `scale * x + offset` of the free value `x`.
#[derive(Clone, Copy)]
struct Line {
    scale: f64,
    offset: f64,
    is_float: bool,
}

impl Line {
    fn number(self, value: i64) -> f64 {
        if self.is_float { Kind::decode_float(value) } else { value as f64 }
    }

    fn solve(self, result: i64) -> f64 {
        (self.number(result) - self.offset) / self.scale
    }

    /// An operation that is not linear leaves the line as it is, which is as good a guess as any.
    fn apply(self, op: BinaryOp, constant: i64, is_left: bool) -> Self {
        let (Self { scale, offset, .. }, by) = (self, self.number(constant));
        let (scale, offset) = match op {
            BinaryOp::Add | BinaryOp::FloatAdd => (scale, offset + by),
            BinaryOp::Sub | BinaryOp::FloatSub if is_left => (scale, offset - by),
            BinaryOp::Sub | BinaryOp::FloatSub => (-scale, by - offset),
            BinaryOp::Mul | BinaryOp::FloatMul => (scale * by, offset * by),
            BinaryOp::Div | BinaryOp::FloatDiv if is_left => (scale / by, offset / by),
            _ => (scale, offset),
        };
        Self { scale, offset, ..self }
    }
}

/// At most `most` values in `range`, the most promising of all.
pub(super) fn of(uses: &mut Uses<'_>, free: ValueId, range: Range, kind: &Kind, most: usize) -> Vec<i64> {
    let line = Line { scale: 1.0, offset: 0.0, is_float: *kind == Kind::Float };
    let turning = turning_points(uses, free, line);
    let nearest = 0.clamp(range.lo, range.hi);
    let plain = line.number(nearest);
    let beside = turning.iter().flat_map(|point| [point + 1.0, point - 1.0]);
    let guesses = turning.iter().copied().chain([plain + 1.0, plain - 1.0]).chain(beside).filter(|x| x.is_finite());
    let encoded = guesses.map(|x| if line.is_float { Kind::encode_float(x) } else { x.round() as i64 });
    // Arithmetic on an end this far out would only run into the limit of 64 bits.
    let ends = [range.lo, range.hi].into_iter().filter(|&end| line.number(end).abs() < 1e10);
    let mut seen = FxHashSet::default();
    let all = [nearest].into_iter().chain(encoded).chain(ends);
    all.filter(|&value| range.contains(value) && seen.insert(value)).take(most).collect()
}

/// The values at which a test downstream changes its outcome, those of comparisons first.
fn turning_points(uses: &mut Uses<'_>, free: ValueId, line: Line) -> Vec<f64> {
    let (mut compared, mut bounds) = (Vec::new(), Vec::new());
    let (mut pending, mut seen) = (std::collections::VecDeque::from([(free, line)]), FxHashSet::default());
    let mut left = 4 * HORIZON;
    while let Some((id, line)) = pending.pop_front() {
        for at in 0..uses.of(id).len().min(HORIZON).min(left) {
            let (user, how) = uses.of(id)[at];
            left -= 1;
            let onward = match how {
                Use::Binary { op, other, .. } if op.is_comparison() => {
                    compared.extend(uses.constants(other).into_iter().flatten().map(|&value| line.solve(value)));
                    continue;
                }
                Use::Truth | Use::Index(_) => {
                    compared.push(line.solve(0));
                    continue;
                }
                Use::Bounds(lo, hi) => {
                    let range = uses.flow.between(lo, hi);
                    let outside = [range.hi.checked_add(1), range.lo.checked_sub(1)];
                    bounds.extend(outside.into_iter().flatten().map(|value| line.solve(value)));
                    continue;
                }
                Use::Binary { op, other, is_left } => {
                    uses.flow.as_constant(other).map_or(line, |constant| line.apply(op, constant, is_left))
                }
                Use::Unary(UnaryOp::ToFloat) => Line { is_float: true, ..line },
                Use::Unary(_) | Use::Copy => line,
            };
            if seen.len() < HORIZON && seen.insert(user) {
                pending.push_back((user, onward));
            }
        }
    }
    compared.extend(bounds.into_iter().filter(|point| point.abs() < 1e10));
    compared
}
