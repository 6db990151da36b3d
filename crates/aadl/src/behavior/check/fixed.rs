//! Fixed-point numbers. Each is held as the float nearest to it, and each exact result is brought back to that float.

use base::Diagnostic;
use model::{BinaryOp, Kind, Range};

use super::operators::binary;
use super::values::Typed;
use super::{Checker, Holder};
use crate::behavior::program::Value;
use crate::behavior::types::{Shape, rounding};

/// A greater power of ten is no float.
const MAX_SCALE: u8 = 22;

impl Checker<'_, '_> {
    /// With no decimal places it is an integer.
    pub fn fixed_point(&mut self, holder: Holder, name: &crate::Name) -> Shape {
        let [scale, digits] =
            ["Data_Scale", "Data_Digits"].map(|property| self.data_model(holder, property)?.integer());
        let most = digits.map(|digits| 10_i128.pow(digits.clamp(1, 38) as u32) - 1);
        let Some(scale) = u8::try_from(scale.unwrap_or(0)).ok().filter(|&scale| scale <= MAX_SCALE) else {
            self.refuse(&format!("the `Data_Scale` of `{name}`, which is not 0 .. 22,"), name.span, "use a float");
            return Shape::Unknown;
        };
        if scale == 0 {
            if self.setting(holder, "Data_Model::Data_Scale").is_none() {
                let warning =
                    Diagnostic::warning(format!("`{name}` has no `Data_Scale`, so it is taken to be an integer"));
                self.diagnostics.push(warning.at(name.span).help("give its number of decimal places"));
            }
            let most = most.and_then(|most| i64::try_from(most).ok());
            return Shape::Int(self.integer_range(
                holder,
                most.map_or(Range::ALL, |most| Range::new(-most, most)),
                name.span,
            ));
        }
        let between = |lo: f64, hi: f64| Range::new(Kind::encode_float(lo), Kind::encode_float(hi));
        let by_digits = most.map(|most| most as f64 / 10_f64.powi(scale.into())).map(|most| between(-most, most));
        let whole = self.data_model(holder, "Integer_Range").and_then(|range| {
            let [lo, hi] = range.range()?;
            Some(between(lo.real()?, hi.real()?))
        });
        let range = by_digits.into_iter().chain(whole).try_fold(self.real_range(holder), Range::meet);
        range.map_or_else(
            || {
                self.error(
                    name.span,
                    "no value is within both the range and the digits of this type".into(),
                    "widen one",
                );
                Shape::Unknown
            },
            |range| Shape::Float(range, Some(scale)),
        )
    }
}

/// How many decimal places a value is known to have at most.
fn scale_of(typed: &Typed) -> Option<u8> {
    match (&typed.ty.shape, &typed.value) {
        (&Shape::Float(_, Some(scale)), _) => Some(scale),
        (Shape::Float(..), &Value::Const(constant)) => Kind::decode_float(constant)
            .to_string()
            .split_once('.')
            .map_or(0, |(_, places)| places.len())
            .try_into()
            .ok(),
        (Shape::Float(..), _) => None,
        _ => Some(0),
    }
}

/// Applies an operator of floats. Sums and products of fixed-point numbers are exact.
pub fn real_operation(op: BinaryOp, a: Typed, b: Typed) -> Typed {
    let is_fixed = [&a, &b].iter().any(|side| matches!(side.ty.shape, Shape::Float(_, Some(_))));
    let scale = scale_of(&a).zip(scale_of(&b)).filter(|_| is_fixed).and_then(|(a, b)| match op {
        BinaryOp::FloatAdd | BinaryOp::FloatSub => Some(a.max(b)),
        BinaryOp::FloatMul => a.checked_add(b),
        _ => None,
    });
    let scale = scale.filter(|&scale| scale <= MAX_SCALE);
    let result = binary(op, a.into_float(), b.into_float());
    let steps = scale.into_iter().flat_map(rounding);
    Typed::new(steps.fold(result, |value, (op, by)| binary(op, value, Value::Const(by))), Shape::real(scale))
}
