//! Cuts a component's code into rules, and names the locations that come of it.

use std::collections::BTreeMap;

use model::{Expr, FaultKind, Kind, Range, SlotId, Stmt};

use super::build::{Builder, clear, one_of, when};
use super::code::{Cutter, Sight};
use super::jobs::{Code, Fragment};
use super::world::{Runner, World};
use crate::behavior::system::member;

pub fn add_steps(
    world: &World<'_>,
    runner: &Runner<'_>,
    code: &Code,
    splits: &dyn Fn(Sight) -> bool,
    net: &mut Builder,
) {
    let mut locations = code.locations.clone();
    for fragment in &code.fragments {
        let mut cutter =
            Cutter::new(runner.control, &mut locations, (!runner.actor.program.is_draft).then_some(splits));
        let add = |net: &mut Builder, action: String, guard: Expr, effect: Vec<Stmt>| {
            let effect = if code.havoc.is_empty() { effect } else { [code.havoc.clone(), effect].concat() };
            net.rule(Some(runner.component), action, Some(fragment.span), guard, effect);
        };
        add(net, fragment.action.clone(), fragment.guard.clone(), cutter.step(&fragment.ops[..].into()));
        while let Some(next) =
            cutter.pending.pop().filter(|_| net.spend(std::mem::take(&mut cutter.work), fragment.span))
        {
            let action =
                if next.point.is_last { "job ends".into() } else { format!("{} (continued)", fragment.action) };
            add(net, action, Expr::all([runner.at(next.location), next.wait]), cutter.step(&next.rest));
            for &(timer, span) in next.point.blocks.iter().map(|&block| &code.blocks[block]) {
                let effect = abandon(world, runner, code, fragment, net);
                let guard = Expr::all([runner.at(next.location), Expr::equal(timer, 1)]);
                net.rule(Some(runner.component), format!("{} times out", fragment.action), Some(span), guard, effect);
            }
        }
    }

    let program = &runner.actor.program;
    let control = &mut net.network.slots[runner.control.index()];
    control.kind = Kind::Control(locations.iter().map(|&state| program.state(state).name.clone()).collect());
    control.range = Range::new(0, locations.len() as i64 - 1);
    // The annexes of different modes may each have a state of one name.
    let mut showing: BTreeMap<String, (&str, Vec<i64>)> = BTreeMap::new();
    for (location, name) in (0..).zip(locations.iter().map(|&state| &program.state(state).name)) {
        showing.entry(name.to_lowercase()).or_insert((name, Vec::new())).1.push(location);
    }
    for (name, locations) in showing.into_values() {
        net.symbol(member(&runner.actor.path, name), Kind::Bool, one_of(runner.control, locations));
    }
}

/// Leaves a transition whose block has timed out, for the one that catches that.
fn abandon(world: &World<'_>, runner: &Runner<'_>, code: &Code, fragment: &Fragment, net: &mut Builder) -> Vec<Stmt> {
    let Some(catch) = code.catches[fragment.source.index()] else {
        let state = &runner.actor.program.state(fragment.source).name;
        let message = format!(
            "`{}` is blocked: a block times out, and no transition out of `{state}` catches `timeout`",
            runner.name
        );
        return vec![Stmt::Fail(net.fault(FaultKind::Blocked, message, fragment.span))];
    };
    let mut effect: Vec<_> =
        fragment.slots.clone().map(SlotId::at).map(|slot| Stmt::assign(slot, net.network.slot(slot).initial)).collect();
    effect.extend(clear([runner.clocks.slack, runner.calling]));
    for lock in runner.actor.bindings.iter().flatten().filter_map(|(datum, _)| world.data[datum.index()].lock) {
        effect.extend(when(Expr::equal(lock, runner.id.index() as i64 + 1), vec![Stmt::assign(lock, 0)]));
    }
    effect.push(Stmt::assign(runner.control, catch));
    effect
}
