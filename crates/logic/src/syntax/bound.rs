//! Time bounds, as in `AF<=50ms p`.

use base::Diagnostic;

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::Comparison;

const UNITS: [(&str, u128); 8] = [
    ("ps", 1),
    ("ns", 1_000),
    ("us", 1_000_000),
    ("ms", 1_000_000_000),
    ("sec", 1_000_000_000_000),
    ("s", 1_000_000_000_000),
    ("min", 60_000_000_000_000),
    ("hr", 3_600_000_000_000_000),
];

impl Parser<'_> {
    pub fn at_bound(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead).kind, Kind::Compare(_))
            && self.peek(ahead + 1).kind == Kind::Number
            && UNITS.iter().any(|(unit, _)| self.peek(ahead + 2).is(unit))
    }

    /// `<= 50 ms`, in picoseconds.
    pub fn bound(&mut self) -> Parsed<u64> {
        let example = |error: Diagnostic| error.help("a bound is written as in `AF<=50ms p`");
        self.expect(Kind::Compare(Comparison::AtMost), "`<=`").map_err(example)?;
        let amount = self.expect(Kind::Number, "a time").map_err(example)?;
        let Some((_, scale)) = UNITS.iter().find(|(unit, _)| self.peek(0).is(unit)) else {
            return Err(self.expected("a unit of time").help("the units are ps, ns, us, ms, sec, min and hr"));
        };
        let span = amount.span.to(self.bump().span);
        picoseconds(&amount.text.replace('_', ""), *scale).ok_or_else(|| {
            Diagnostic::error("a bound must be a whole number of picoseconds, and at most 5000 hr").at(span)
        })
    }
}

/// Exact, since a float would put `0.3 sec` just short of 300 ms.
fn picoseconds(amount: &str, scale: u128) -> Option<u64> {
    let (digits, exponent) = amount.split_once(['e', 'E']).unwrap_or((amount, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let shift = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    let scaled = format!("{whole}{fraction}").parse::<u128>().ok()?.checked_mul(scale)?;
    let power = 10u128.checked_pow(shift.unsigned_abs())?;
    let exact = if shift < 0 { (scaled % power == 0).then(|| scaled / power) } else { scaled.checked_mul(power) };
    exact.filter(|&time| time <= 5000 * UNITS[7].1)?.try_into().ok()
}
