//! The execution model: from a system's programs to the slots and rules of a network.

mod actions;
mod aggregates;
mod annexes;
mod boundary;
mod build;
mod calls;
mod clocks;
mod code;
mod commute;
mod delays;
mod dispatch;
mod emit;
mod endless;
mod fans;
mod flat;
mod guards;
mod intake;
mod jobs;
mod loops;
mod mailboxes;
mod modes;
mod moments;
mod open;
mod plan;
mod queue;
mod remote;
mod steps;
mod store;
mod taps;
mod tick;
mod transfer;
mod values;
mod world;
mod writes;

use base::Diagnostic;
use model::{Expr, Network, Stmt};
use rustc_hash::FxHashMap;

use self::build::Builder;
use self::code::{Cutter, FIRST_FREE_LOCAL, Sight};
use self::dispatch::{Dispatcher, Limits, has_immediate_inputs};
use self::emit::{Emitter, GuardReads};
use self::jobs::Jobs;
use self::world::Runner;
pub use self::world::World;
use super::Timing;
use super::program::Condition;
use super::system::{ActorId, DatumId, Protocol, System};

pub fn lower<T>(
    system: &System,
    timing: Timing,
    finish: impl FnOnce(Network, &World<'_>) -> T,
) -> Result<T, Vec<Diagnostic>> {
    let mut net = Builder::new(&system.name, system.strings.as_slice().into());
    system.assumptions.iter().for_each(|assumption| net.assume(assumption.clone()));
    let world = World::new(system, timing, &mut net);
    if net.is_too_large() {
        return Err(net.diagnostics);
    }
    let dispatchers = world.runners.iter().map(|runner| Dispatcher {
        world: &world,
        runner,
        limits: limits(&world, runner, &mut net),
    });
    let dispatchers: Vec<_> = dispatchers.collect();
    let mut codes = Vec::new();
    for runner in &world.runners {
        net.forgettable = !runner.actor.program.is_draft;
        codes.push(Jobs::compile(Emitter::new(&world, runner, &mut net), &has_immediate_inputs(&dispatchers, runner)));
    }
    net.forgettable = true;

    // Up to two of the actors that reach each datum without its lock: enough to tell whether any other does.
    let mut careless: FxHashMap<DatumId, Vec<ActorId>> = FxHashMap::default();
    for (runner, code) in world.runners.iter().zip(&codes) {
        for &datum in &code.unlocked {
            let actors = careless.entry(datum).or_default();
            actors.extend((actors.len() < 2 && !actors.contains(&runner.id)).then_some(runner.id));
        }
    }
    for (dispatcher, code) in dispatchers.iter().zip(&codes) {
        let splits = |sight| match sight {
            Sight::Data { datum, is_locked: true } => {
                let is_other = |actor: &ActorId| *actor != dispatcher.runner.id;
                system.data[datum.index()].is_volatile
                    || careless.get(&datum).is_some_and(|actors| actors.iter().any(is_other))
            }
            Sight::Data { is_locked: false, .. } => true,
            Sight::Always => dispatcher.runner.times.is_some(),
        };
        dispatcher.add_rules(&mut net);
        world.add_moments(&mut net, dispatcher.runner);
        steps::add_steps(&world, dispatcher.runner, code, &splits, &mut net);
    }
    add_start(&world, &mut net);
    let free_events = world.add_free_events(&mut net);
    let no_switch = world.add_switches(&mut net);
    if world.unit.is_none() && !system.is_boundary {
        open::add_silence(&mut net, free_events);
    }
    let block_timers: Vec<_> = codes.iter().flat_map(|code| &code.blocks).map(|&(timer, _)| timer).collect();
    tick::add_tick(&world, &dispatchers, &block_timers, no_switch, &mut net);
    world.renew_taps(&mut net);
    net.network.start = build::rule(Expr::TRUE, std::mem::take(&mut net.network.start.effect));
    world.offer_events(&mut net);
    endless::detect(&mut net.network);
    net.network.ended = Expr::all(world.runners.iter().map(has_ended));
    if net.diagnostics.is_empty() { Ok(finish(net.network, &world)) } else { Err(net.diagnostics) }
}

fn limits<'w>(world: &'w World<'w>, runner: &'w Runner<'w>, net: &mut Builder) -> Limits {
    let mut limits = Limits::default();
    for (index, transition) in runner.actor.program.transitions.iter().enumerate() {
        let Condition::Timeout(time, _) = &transition.condition else { continue };
        let mut e = Emitter::new(world, runner, net);
        e.guard = Some(GuardReads::default());
        limits.insert(index, e.ticks(time));
        if !e.ops.is_empty() && world.unit.is_some() && runner.times.is_some() {
            net.refuse(
                "a time-out whose time may be unset".into(),
                time.span,
                "keep the time in a variable that has an initial value",
            );
        }
    }
    limits
}

/// Runs the `initializations`, then lets each component that starts in an execution state read its data ports.
fn add_start<'w>(world: &'w World<'w>, net: &mut Builder) {
    let mut effect: Vec<Stmt> = Vec::new();
    net.next_local = FIRST_FREE_LOCAL;
    for runner in world.runners.iter().filter(|runner| !runner.actor.program.initializations.is_empty()) {
        let mut e = Emitter::new(world, runner, net);
        e.actions(&runner.actor.program.initializations);
        let flush = world.flush(e.net, runner);
        e.extend([flush, world.end_cycle(runner, Expr::TRUE)].concat());
        effect.extend(Cutter::new(runner.control, &mut Vec::new(), None).step(&e.ops[..].into()));
    }
    for runner in world.runners.iter().filter(|runner| !runner.plan.rests_in(runner.actor.program.initial_state())) {
        effect.extend(world.freeze_at_start(net, runner));
    }
    net.network.start.effect = effect;
}

/// Whether it is in a final state with no way out.
fn has_ended(runner: &Runner<'_>) -> Expr {
    let program = &runner.actor.program;
    Expr::any(program.state_ids().filter(|&state| program.state(state).is_final).map(|state| {
        let is_over = match (runner.times, runner.clocks.has_run) {
            (None, _) => Expr::Const(
                program.leaving(state).all(|way| matches!(way.condition, Condition::Stop | Condition::Catch)).into(),
            ),
            _ if runner.plan.releases[state.index()].is_empty() => Expr::TRUE,
            (Some(times), Some(has_run)) if times.protocol == Protocol::Background => has_run.into(),
            _ => Expr::FALSE,
        };
        if is_over == Expr::FALSE { is_over } else { Expr::all([runner.in_state(state), is_over]) }
    }))
}
