//! Ends each rule by forgetting the slots that die in it.

use std::collections::BTreeMap;

use super::flow::Flow;
use super::liveness::{Life, Liveness, Move, Source};
use crate::{Expr, Network, SlotId, Stmt};

pub(super) fn insert(network: &mut Network, flow: &Flow, liveness: &Liveness) {
    let mut endings = vec![Vec::new(); flow.rules.len()];
    for (rule, effects) in flow.rules.iter().enumerate() {
        for (&(slot, value), &is_live) in effects.exits.iter().zip(&liveness.exits[rule]) {
            if !is_live && flow.as_constant(value) != Some(network.slot(slot).initial) {
                endings[rule].push(Stmt::Forget(slot));
            }
        }
    }
    for step in &liveness.moves {
        forget_on_arrival(step, flow, liveness, &mut endings[step.rule]);
    }
    for (rule, ending) in super::rules_mut(network).zip(endings) {
        rule.effect.extend(ending);
    }
}

/// Forgets the slots that may hold a value after `step`, at those of its targets where they are dead.
fn forget_on_arrival(step: &Move, flow: &Flow, liveness: &Liveness, ending: &mut Vec<Stmt>) {
    let Some(targets) = &step.targets else { return };
    let effects = &flow.rules[step.rule];
    let written = effects.exits.iter().zip(&liveness.exits[step.rule]);
    let mut held: Vec<SlotId> = written.filter(|(_, is_live)| **is_live).map(|(&(slot, _), _)| slot).collect();
    if let Source::At(from) = step.source
        && let Some(live) = liveness.at.get(&(step.control, from))
    {
        held.extend(live.iter().filter(|&&slot| effects.exit(slot).is_none()));
    }
    held.retain(|slot| liveness.slots[slot.index()] == Life::Under(step.control));
    held.sort_unstable();
    let mut by_target = BTreeMap::<i64, Vec<Stmt>>::new();
    for slot in held {
        let dead: Vec<_> = targets.iter().filter(|&&to| !liveness.is_live_at(slot, (step.control, to))).collect();
        // A move from anywhere may also stay where it is, which its targets leave out.
        if dead.len() == targets.len() && step.source != Source::Anywhere {
            ending.push(Stmt::Forget(slot));
        } else {
            dead.into_iter().for_each(|&to| by_target.entry(to).or_default().push(Stmt::Forget(slot)));
        }
    }
    let at_target = |(to, forgets)| Stmt::If(Expr::equal(step.control, to), forgets, Vec::new());
    ending.extend(by_target.into_iter().map(at_target));
}
