//! Modes and the switches between them.
//!
//! A trigger asks for a switch. No component that the switch ends is dispatched from then on, and once their jobs
//! are over the switch is a step that neither time nor another trigger can pass.

use std::sync::Arc;

use model::{Choices, ComponentId, Expr, Kind, MarkKind, Range, SlotId, Stmt};
use rustc_hash::FxHashMap;

use super::build::{Builder, branch, clear, one_of, when};
use super::world::{Runner, World, add_component};
use crate::behavior::program::StateId;
use crate::behavior::system::{Activity, ActorId, MachineId, Modal, Protocol, Switch, member};

pub struct ModeSlots {
    component: ComponentId,
    mode: SlotId,
    /// 0, or one more than the index of the switch that has been asked for.
    request: SlotId,
    /// The actors and the machines that are active in only some of its modes.
    actors: Vec<ActorId>,
    machines: Vec<MachineId>,
    /// The actors whose annex depends on its mode.
    followers: Vec<ActorId>,
}

fn ends(switch: &Switch, machine: MachineId, active: &Activity) -> bool {
    active.iter().any(|(owner, modes)| *owner == machine && !modes.contains(&switch.to))
}

impl World<'_> {
    pub(super) fn add_machines(&mut self, net: &mut Builder) {
        let own: FxHashMap<_, _> = self.runners.iter().map(|runner| (&runner.actor.path, runner.component)).collect();
        for machine in &self.system.machines {
            let name = if machine.path.is_empty() { &self.system.name } else { &machine.path };
            let component = own.get(&machine.path).copied().unwrap_or_else(|| add_component(net, name, machine.span));
            let names: Arc<[String]> = machine.modes.iter().map(|(name, _)| name.clone()).collect();
            let range = Range::new(0, names.len() as i64 - 1);
            let mode = net.slot(
                member(&machine.path, "mode"),
                Kind::Enum(names.clone()),
                range,
                machine.initial as i64,
                false,
            );
            // A state that stands for a mode gives the name its meaning.
            let is_state =
                |mode: usize| machine.switches.iter().any(|switch| switch.from.is_none() && switch.to == mode);
            for (index, name) in names.iter().enumerate().filter(|&(index, _)| !is_state(index)) {
                net.symbol(member(&machine.path, name), Kind::Bool, Expr::equal(mode, index as i64));
            }
            let request = net.counter(member(&machine.path, "'request"), machine.switches.len() as i64, 0);
            let (actors, machines, followers) = Default::default();
            self.machines.push(ModeSlots { component, mode, request, actors, machines, followers });
        }
        for runner in &self.runners {
            runner.actor.active.iter().for_each(|(machine, _)| self.machines[machine.index()].actors.push(runner.id));
            if let Some((machine, _)) = runner.actor.modes.as_ref().filter(|_| !runner.parked.is_empty()) {
                self.machines[machine.index()].followers.push(runner.id);
            }
        }
        for (index, inner) in self.system.machines.iter().enumerate() {
            inner
                .active
                .iter()
                .for_each(|(machine, _)| self.machines[machine.index()].machines.push(MachineId::at(index)));
        }
    }

    pub fn is_active(&self, active: &Activity) -> Expr {
        Expr::all(active.iter().map(|(machine, modes)| self.in_modes(*machine, modes.iter().copied())))
    }

    pub fn holds_now(&self, cases: &Modal) -> Expr {
        let cases = cases.iter().rev();
        cases.fold(Expr::FALSE, |others, (active, truth)| {
            Expr::select(self.is_active(active), i64::from(*truth), others)
        })
    }

    pub fn in_modes(&self, machine: MachineId, modes: impl Iterator<Item = usize>) -> Expr {
        one_of(self.machines[machine.index()].mode, modes.map(|mode| mode as i64))
    }

    /// Whether a component is in one of the modes that it knows by these names. With no name, it is.
    pub fn in_own_modes(&self, runner: &Runner<'_>, names: &[String]) -> Expr {
        runner.actor.modes.as_ref().filter(|_| !names.is_empty()).map_or(Expr::TRUE, |(machine, own)| {
            let is_named = |mode: &usize| names.iter().any(|name| name.eq_ignore_ascii_case(&own[*mode]));
            self.in_modes(*machine, (0..own.len()).filter(is_named))
        })
    }

    /// Whether it is active, and no switch that would end that has been asked for.
    fn may_start(&self, active: &Activity) -> Expr {
        let leaving = active.iter().map(|&(machine, _)| {
            let switches = (1..).zip(&self.system.machines[machine.index()].switches);
            let requests = switches.filter(|(_, switch)| ends(switch, machine, active)).map(|(request, _)| request);
            !one_of(self.machines[machine.index()].request, requests)
        });
        Expr::all(std::iter::once(self.is_active(active)).chain(leaving))
    }

    /// Whether neither the modes nor its `First_Dispatch_Time` keep a component from its next job.
    pub fn may_dispatch(&self, runner: &Runner<'_>) -> Expr {
        let has_begun = runner.clocks.hold.map_or(Expr::TRUE, |hold| Expr::equal(hold, 0));
        Expr::all([self.may_start(&runner.actor.active), !self.holds_now(&runner.actor.is_disabled), has_begun])
    }

    /// The requests for the switches that a trigger starts, by the mode that they leave.
    fn answers(&self, machine: MachineId, trigger: usize) -> Vec<(usize, Vec<i64>)> {
        let switches = (1..).zip(&self.system.machines[machine.index()].switches);
        let mut found: Vec<_> = switches.filter(|(_, switch)| switch.triggers.contains(&trigger)).collect();
        found.sort_by_key(|(_, switch)| switch.from);
        let by_mode = found.chunk_by(|a, b| a.1.from == b.1.from);
        by_mode
            .filter_map(|alike| Some((alike[0].1.from?, alike.iter().map(|(request, _)| *request).collect())))
            .collect()
    }

    /// Whether an event on a trigger would ask for a switch.
    pub fn awaits(&self, machine: MachineId, trigger: usize) -> Expr {
        let modes = self.answers(machine, trigger).into_iter().map(|(mode, _)| mode);
        Expr::all([Expr::equal(self.machines[machine.index()].request, 0), self.in_modes(machine, modes)])
    }

    pub fn request_switch(&self, net: &mut Builder, id: MachineId, trigger: usize) -> Vec<Stmt> {
        let (machine, slots) = (&self.system.machines[id.index()], &self.machines[id.index()]);
        let mut ask = Vec::new();
        for (mode, requests) in self.answers(id, trigger) {
            let choice = net.local();
            let statements = match requests[..] {
                [only] => vec![Stmt::assign(slots.request, only)],
                _ => vec![Stmt::Choose(choice, Choices::List(requests)), Stmt::assign(slots.request, choice)],
            };
            ask.extend(when(Expr::equal(slots.mode, mode as i64), statements));
        }
        let message =
            format!("an event on `{}` can be lost, as it comes during a mode switch", machine.triggers[trigger]);
        branch(Expr::equal(slots.request, 0), ask, vec![net.mark(MarkKind::Hazard, message, machine.span)])
    }

    /// Asks for the mode that a state stands for, if it stands for one.
    pub fn enter_mode(&self, runner: &Runner<'_>, state: StateId) -> Option<Stmt> {
        let (machine, switch) = (runner.actor.modes.as_ref()?.0, (*runner.actor.state_switches.get(state.index())?)?);
        let is_there = self.in_modes(machine, [self.system.machines[machine.index()].switches[switch].to].into_iter());
        Some(Stmt::assign(self.machines[machine.index()].request, Expr::select(is_there, 0, switch as i64 + 1)))
    }

    fn ended_by(&self, machine: MachineId, switch: &Switch) -> impl Iterator<Item = &Runner<'_>> {
        let runners = self.machines[machine.index()].actors.iter().map(|&actor| self.runner_of(actor));
        runners.filter(move |runner| ends(switch, machine, &runner.actor.active))
    }

    /// Adds the switches, after all the rules that may ask for one. Gives the condition that none is ready.
    pub fn add_switches(&self, net: &mut Builder) -> Expr {
        let mut ready = FxHashMap::default();
        let earlier_rules = net.network.rules.len();
        for (index, (machine, slots)) in self.system.machines.iter().zip(&self.machines).enumerate() {
            let (id, mut guards) = (MachineId::at(index), Vec::new());
            let owner = net.network.components[slots.component.index()].name.clone();
            let entered = |net: &mut Builder, mode: usize| {
                let (name, span) = &machine.modes[mode];
                net.mark(MarkKind::Coverage, format!("`{owner}` never enters the mode `{name}`"), *span)
            };
            for mode in (0..machine.modes.len()).filter(|&mode| mode != machine.initial) {
                entered(net, mode);
            }
            for (request, switch) in (1..).zip(&machine.switches) {
                net.next_local = 0;
                let (from, to) = (switch.from.map(|from| &machine.modes[from].0), &machine.modes[switch.to].0);
                let action = from.map_or(format!("mode {to}"), |from| format!("mode {from} -> {to}"));
                let never = from.map(|_| format!("`{owner}` never switches from {action}"));
                let mut effect = Vec::from_iter(never.map(|never| net.mark(MarkKind::Coverage, never, switch.span)));
                effect.extend((switch.to != machine.initial).then(|| entered(net, switch.to)));
                effect.extend(self.change_mode(net, id, switch.to));
                effect.extend(self.ended_by(id, switch).flat_map(|runner| self.deactivate(net, runner)));
                let inner =
                    slots.machines.iter().filter(|inner| ends(switch, id, &self.system.machines[inner.index()].active));
                effect.extend(clear(inner.map(|inner| Some(self.machines[inner.index()].request))));
                effect.extend(self.carry_over(net, id, request as usize - 1));
                let followers =
                    std::iter::once(&id).chain(&slots.machines).flat_map(|id| &self.machines[id.index()].followers);
                effect.extend(followers.flat_map(|&actor| self.follow_mode(net, self.runner_of(actor))));
                let idle = self.ended_by(id, switch).map(|runner| !runner.is_running());
                guards.push(Expr::all(std::iter::once(Expr::equal(slots.request, request)).chain(idle)));
                net.rule(Some(slots.component), action, Some(switch.span), guards[guards.len() - 1].clone(), effect);
                net.may_stop = true;
            }
            ready.insert(slots.request, Expr::any(guards));
        }
        for rule in net.network.rules[..earlier_rules].iter_mut().filter(|_| !ready.is_empty()) {
            let waits = rule.writes().into_iter().filter_map(|slot| Some(!ready.get(&slot)?.clone()));
            rule.guard = Expr::all(std::iter::once(std::mem::take(&mut rule.guard)).chain(waits));
        }
        Expr::all(self.machines.iter().map(|slots| !ready[&slots.request].clone()))
    }

    /// Enters a mode, and restarts the modes of those parts that this activates and that ask for it.
    fn change_mode(&self, net: &mut Builder, id: MachineId, to: usize) -> Vec<Stmt> {
        let slots = &self.machines[id.index()];
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for inner in &slots.machines {
            let machine = &self.system.machines[inner.index()];
            if machine.restarts.iter().any(|&(_, restarts)| restarts) {
                let was_active = net.local();
                before.push(Stmt::assign(was_active, self.is_active(&machine.active)));
                let restarts =
                    [!Expr::from(was_active), self.is_active(&machine.active), self.holds_now(&machine.restarts)];
                let restart = Stmt::assign(self.machines[inner.index()].mode, machine.initial as i64);
                after.extend(when(Expr::all(restarts), vec![restart]));
            }
        }
        [before, vec![Stmt::assign(slots.mode, to as i64), Stmt::assign(slots.request, 0)], after].concat()
    }

    /// Sets a component's clocks as they are at the start, where they stay until it is active again.
    fn deactivate(&self, net: &mut Builder, runner: &Runner<'_>) -> Vec<Stmt> {
        let clocks = &runner.clocks;
        let since = clocks.since.filter(|_| runner.times.is_some_and(|times| times.protocol == Protocol::Timed));
        let slots = [clocks.beat, clocks.missable, clocks.late_beat, clocks.late, since]
            .into_iter()
            .flatten()
            .chain(clocks.timers.iter().map(|timer| timer.1));
        let mut statements: Vec<_> = slots.map(|slot| Stmt::assign(slot, net.network.slot(slot).initial)).collect();
        for port in runner.actor.program.port_ids().filter(|_| !runner.actor.holds_queues) {
            statements.extend(runner.inbox(port).queue.iter().flat_map(|queue| queue.drain(net, &runner.rivals(port))));
        }
        statements
    }
}
