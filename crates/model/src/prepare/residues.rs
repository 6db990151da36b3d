//! Counters of which only a remainder matters, as in `n := n + 1; if n mod 10 = 0`. Such a counter is forgotten
//! whenever it has the remainder of its initial value, which makes an endless count finite.
//!
//! Moduli spread backwards from the uses, through sums, differences and products, which all respect congruence.

use super::flow::{Flow, Origin, Use, ValueId};
use super::liveness::Liveness;
use crate::{BinaryOp, Expr, Kind, Network, Range, SlotId, Stmt};

/// The modulus of a value that matters in full. That of one which does not matter is 1.
const IN_FULL: u32 = 0;

/// The least modulus that serves two uses.
fn join(a: u32, b: u32) -> u32 {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a.checked_div(divisor).and_then(|share| share.checked_mul(b)).unwrap_or(IN_FULL)
}

pub(super) fn insert(network: &mut Network, flow: &Flow, liveness: &Liveness) {
    let is_remainder = |at| matches!(flow.inputs(ValueId::at(at)), [(_, Use::Binary { op: BinaryOp::Mod, .. }), ..]);
    if !(0..flow.values.len()).any(is_remainder) {
        return;
    }
    let moduli = moduli(network, flow, liveness);
    let initial: Vec<_> = network.slots.iter().map(|slot| slot.initial).collect();
    for ((rule, effects), is_live) in super::rules_mut(network).zip(&flow.rules).zip(&liveness.exits) {
        for (&(slot, value), &is_live) in effects.exits.iter().zip(is_live) {
            let modulus = i64::from(moduli[slot.index()]);
            if is_live && modulus > 1 && flow.as_constant(value).is_none() {
                let remainder = |value: Expr| Expr::binary(BinaryOp::Mod, value, modulus);
                let is_back = Expr::equal(remainder(slot.into()), remainder(initial[slot.index()].into()));
                rule.effect.push(Stmt::If(is_back, vec![Stmt::Forget(slot)], Vec::new()));
            }
        }
    }
}

/// For each value, the modulus up to which it matters. One only grows by a factor, so each is revisited few times.
fn moduli(network: &Network, flow: &Flow, liveness: &Liveness) -> Vec<u32> {
    // A declared range may rest on what the rules do with the whole value.
    let is_counter = |slot: SlotId| {
        let declared = network.slot(slot);
        declared.forgettable && declared.range == Range::ALL && declared.kind == Kind::Int
    };
    let slots = (0..network.slots.len()).filter(|&at| liveness.values[at]);
    let kept = slots.filter(|&at| flow.is_control[at] || !is_counter(SlotId::at(at))).map(ValueId::at);
    let mut moduli = vec![1; flow.values.len()];
    let mut pending = Vec::new();
    for first in kept.chain(flow.observed.iter().map(|&(value, _)| value)) {
        pending.push((first, IN_FULL));
        while let Some((id, wanted)) = pending.pop() {
            let modulus = join(moduli[id.index()], wanted);
            if std::mem::replace(&mut moduli[id.index()], modulus) == modulus {
                continue;
            }
            let inputs = flow.inputs(id).iter();
            let live = inputs.filter(|(input, _)| liveness.values[input.index()]);
            let changing = live.filter(|&&(input, _)| flow.value(input).origin != Origin::Const);
            pending.extend(changing.map(|&(input, how)| (input, of_input(flow, how, modulus))));
        }
    }
    moduli
}

/// How much of an input matters, if the result matters up to `modulus`.
fn of_input(flow: &Flow, how: Use, modulus: u32) -> u32 {
    match how {
        Use::Copy | Use::Binary { op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, .. } => modulus,
        Use::Binary { op: BinaryOp::Mod, other, is_left: true } => {
            flow.as_constant(other).and_then(|divisor| u32::try_from(divisor).ok()).unwrap_or(IN_FULL)
        }
        _ => IN_FULL,
    }
}
