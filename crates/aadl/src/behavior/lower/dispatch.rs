//! When a component is dispatched, and what the start and the end of a job do.

use model::{BinaryOp, Expr, Stmt};

use super::build::{Builder, at_least, clear, decrement, plus, when};
use super::clocks::{Bound, Times};
use super::plan::{Cause, Release};
use super::world::{Runner, World};
use crate::behavior::program::{Condition, PortId, StateId, Wait};
use crate::behavior::system::{Origin, Protocol};

/// For the index of each transition with a time-out, the ticks after which it comes.
pub type Limits = rustc_hash::FxHashMap<usize, Expr>;

/// The conditions under which one component is dispatched.
pub struct Dispatcher<'w> {
    pub world: &'w World<'w>,
    pub runner: &'w Runner<'w>,
    pub limits: Limits,
}

impl<'w> Dispatcher<'w> {
    pub fn releases(&self, state: StateId) -> &'w [Release] {
        &self.runner.plan.releases[state.index()]
    }

    fn protocol(&self) -> Option<Protocol> {
        self.runner.times.map(|times| times.protocol)
    }

    pub fn has_events(&self, ports: &[PortId]) -> Expr {
        Expr::all(ports.iter().filter_map(|&port| Some(self.runner.inbox(port).queue.as_ref()?.has_event())))
    }

    /// The timer of a transition's time-out, and the ticks after which it comes.
    pub fn timer(&self, transition: usize) -> Option<(model::SlotId, Expr)> {
        let Condition::Timeout(_, ports) = &self.runner.actor.program.transitions[transition].condition else {
            return None;
        };
        Some((self.runner.clocks.timer(ports)?, self.limits.get(&transition)?.clone()))
    }

    pub fn has_waited_a_period(&self) -> Expr {
        let lag = self.runner.clocks.lag.map_or(Expr::Const(0), Expr::from);
        self.runner.clocks.since.map_or(Expr::TRUE, |since| at_least(plus(since, lag), self.period()))
    }

    pub fn period(&self) -> Expr {
        self.world.time_now(self.runner, |times| times.period)
    }

    pub fn is_beat(&self) -> Expr {
        let clocks = &self.runner.clocks;
        Expr::all([clocks.beat, clocks.has_run].into_iter().flatten().map(|slot| Expr::equal(slot, 0)))
    }

    /// Where clocks are dropped, each of them may go off at any time.
    fn holds(&self, release: &Release) -> Expr {
        match &release.cause {
            Cause::Beat(ports) => Expr::all([self.is_beat(), self.has_events(ports)]),
            Cause::Events(ports) => self.has_events(ports),
            Cause::Period => self.has_waited_a_period(),
            Cause::After(transition) => {
                self.timer(*transition).map_or(Expr::TRUE, |(timer, limit)| at_least(timer, limit))
            }
        }
    }

    fn is_ready(&self) -> Expr {
        let is_apart =
            if self.protocol() == Some(Protocol::Sporadic) { self.has_waited_a_period() } else { Expr::TRUE };
        Expr::all([is_apart, self.world.may_dispatch(self.runner)])
    }

    /// Whether a dispatch is due. With `or_missable`, a beat counts even if it may have passed unanswered.
    pub fn is_due(&self, or_missable: bool) -> Expr {
        self.is_due_for(|_| true, or_missable)
    }

    /// The same for only some causes.
    pub fn is_due_for(&self, counts: impl Fn(&Cause) -> bool, or_missable: bool) -> Expr {
        let missable = self.runner.clocks.missable.filter(|_| !or_missable);
        let in_state = |state: StateId| {
            let causes = self.releases(state).iter().filter(|release| counts(&release.cause)).map(|release| {
                match (&release.cause, missable) {
                    (Cause::Beat(_), Some(missable)) => Expr::all([self.holds(release), !Expr::from(missable)]),
                    _ => self.holds(release),
                }
            });
            Expr::all([self.runner.in_state(state), Expr::any(causes)])
        };
        let states = self.runner.actor.program.state_ids().filter(|&state| !self.releases(state).is_empty());
        Expr::all([Expr::any(states.map(in_state)), self.is_ready()])
    }

    /// Whether a beat that came now might find no transition, in this state or in the one that the job ends in.
    pub fn may_miss_beat(&self) -> Expr {
        let states = self.runner.actor.program.state_ids().filter(|&state| self.runner.plan.rests_in(state));
        Expr::any(states.map(|state| {
            let beats = self.releases(state).iter().filter(|release| matches!(release.cause, Cause::Beat(_)));
            let is_answered = Expr::any(beats.map(|release| self.has_events(release.cause.ports())));
            Expr::all([Expr::any([self.runner.in_state(state), self.runner.is_running()]), !is_answered])
        }))
    }

    /// Whether no waiting trigger that meets a condition goes before `port`: by urgency, by age, or else by priority.
    fn wins(&self, port: PortId, priority: Option<i64>, releases: &[Release]) -> Expr {
        let urgency = |port: PortId| self.runner.actor.queueing[port.index()].urgency;
        let age = |port: PortId| self.runner.inbox(port).queue.as_ref().and_then(|queue| queue.ages);
        Expr::all(releases.iter().filter(|rival| matches!(rival.cause, Cause::Events(_))).map(|rival| {
            let goes_before = |&other: &PortId| match (age(other), age(port)) {
                (Some(theirs), Some(own)) if urgency(other) == urgency(port) && other != port => {
                    Expr::binary(if rival.priority > priority { BinaryOp::Le } else { BinaryOp::Lt }, theirs, own)
                }
                _ => Expr::Const((urgency(other) > urgency(port)).into()),
            };
            !Expr::all([Expr::any(rival.cause.ports().iter().map(goes_before)), self.holds(rival)])
        }))
    }

    /// Whether this is the release that a dispatch takes, given that its cause holds.
    fn is_chosen(&self, release: &Release, releases: &[Release]) -> Expr {
        let is_alike =
            |other: &&Release| std::mem::discriminant(&other.cause) == std::mem::discriminant(&release.cause);
        let higher = releases.iter().filter(is_alike).filter(|other| other.priority > release.priority);
        match &release.cause {
            Cause::Events(ports) if releases.iter().filter(is_alike).any(|other| other.cause != release.cause) => {
                Expr::any(ports.iter().map(|port| {
                    let higher = higher.clone().filter(|other| other.cause.ports().contains(port));
                    Expr::all(higher.map(|other| !self.holds(other)).chain([self.wins(
                        *port,
                        release.priority,
                        releases,
                    )]))
                }))
            }
            Cause::After(_) if self.world.unit.is_none() => Expr::TRUE,
            _ => Expr::all(higher.map(|other| !self.holds(other))),
        }
    }

    pub fn add_rules(&self, net: &mut Builder) {
        let (world, runner) = (self.world, self.runner);
        let program = &runner.actor.program;
        for state in program.state_ids() {
            for release in self.releases(state) {
                if !net.spend(self.releases(state).len() as u64, runner.actor.span) {
                    return;
                }
                net.next_local = 0;
                let guard = Expr::all([
                    runner.in_state(state),
                    self.holds(release),
                    self.is_ready(),
                    world.starting.map_or(Expr::TRUE, |starting| Expr::equal(starting, 0)),
                    self.is_chosen(release, self.releases(state)),
                    self.has_delayed_inputs(),
                ]);
                let names: Vec<_> =
                    release.cause.ports().iter().map(|&port| program.port(port).name.as_str()).collect();
                let action = match release.cause {
                    Cause::Period | Cause::After(_) => "dispatch on time-out".into(),
                    _ if names.is_empty() => "dispatch".into(),
                    _ => format!("dispatch on {}", names.join(" and ")),
                };
                let first = runner.plan.starts[(release.location - runner.plan.first_start()) as usize].1[0];
                let effect = self.start_job(net, release);
                net.rule(Some(runner.component), action, Some(program.transitions[first].span), guard, effect);
            }
        }
        if world.unit.is_none() && !runner.delays[0].is_empty() {
            let (guard, effect) =
                (Expr::all([!runner.is_running(), world.holds_back(runner)]), world.release(net, runner));
            net.rule(Some(runner.component), "deadline".into(), Some(runner.actor.span), guard, effect);
        }
    }

    /// A dispatch at a sender's deadline sees its delayed outputs, so it comes after the end of that job.
    fn has_delayed_inputs(&self) -> Expr {
        let links = self.runner.delays[1].iter().filter(|_| self.world.unit.is_some());
        Expr::all(links.map(|&link| {
            let link = &self.world.system.links[link];
            let Origin::Port(sender, _) = link.from else { return Expr::TRUE };
            let sender = self.world.runner_of(sender);
            match sender.times.and_then(|times| times.delay).filter(|&delay| delay > 0) {
                Some(delay) => {
                    let is_late = [
                        sender.is_running(),
                        at_least(sender.elapsed(), delay as i64),
                        self.world.is_active(&link.active),
                    ];
                    !Expr::all(is_late)
                }
                None => Expr::TRUE,
            }
        }))
    }

    fn start_job(&self, net: &mut Builder, release: &Release) -> Vec<Stmt> {
        let (world, runner, clocks) = (self.world, self.runner, &self.runner.clocks);
        let mut effect = Vec::new();
        if world.unit.is_none() || !runner.actor.active.is_empty() && !world.has_delay_line(runner) {
            effect = world.release(net, runner);
        }
        let takes_all = self.protocol().is_some_and(|protocol| !protocol.is_triggered());
        for (port, declared) in runner.actor.program.port_ids().zip(&runner.actor.program.ports) {
            let is_cause = release.cause.ports().contains(&port);
            let is_used = declared.uses.is_consulted() || declared.uses.is_observed;
            let input = runner.actor.queueing[port.index()].input;
            let goes_along = input.is_usual
                && !runner.plan.is_trigger[port.index()]
                && (takes_all || is_used || !declared.is_queued);
            if declared.is_input && (is_cause || goes_along || release.frozen.contains(&port)) {
                effect.extend(if input.floating > 0 { world.thaw(net, runner, port) } else { Vec::new() });
                effect.extend(world.freeze(net, runner, port, is_cause));
            }
        }
        if let Cause::Beat(_) = release.cause {
            let next = clocks.late_beat.map_or(self.period(), |late| Expr::binary(BinaryOp::Sub, self.period(), late));
            effect.extend(clocks.beat.map(|beat| Stmt::assign(beat, next)));
            effect.extend(clocks.has_run.map(|has_run| Stmt::assign(has_run, 1)));
            effect.extend(clear([clocks.missable, clocks.late_beat]));
        }
        effect.extend(clocks.lag.zip(clocks.late).map(|(lag, late)| Stmt::assign(lag, late)));
        effect.extend(clear([clocks.late]));
        effect.extend(clear(clocks.timers.iter().map(|&(_, timer)| Some(timer)).chain([clocks.since])));
        let bound = |times: Times| if let Bound::Within(limit) = times.bound { limit } else { 0 };
        effect.extend(clocks.limit.map(|limit| Stmt::assign(limit, world.time_now(runner, bound))));
        // Whichever of the two ends of an immediate link is dispatched second sees that they share the instant.
        for (side, indices) in runner.handovers.iter().enumerate() {
            for handover in indices.iter().map(|&index| &world.handovers[index]) {
                let other = world.runner_of(if side == 0 { handover.receiver.0 } else { handover.sender });
                let is_there = if side == 0 { other.is_released() } else { other.is_running() };
                let is_active = world.is_active(&world.system.links[handover.link].active);
                let together = Expr::all([is_there, Expr::equal(other.elapsed(), 0), is_active]);
                effect.extend(when(together, vec![Stmt::assign(handover.waits, 1)]));
            }
        }
        effect.push(Stmt::assign(runner.control, release.location));
        effect
    }
}

/// Whether a job that has just been dispatched may take its first step.
pub fn has_immediate_inputs(dispatchers: &[Dispatcher<'_>], runner: &Runner<'_>) -> Expr {
    let world = dispatchers[runner.id.index()].world;
    Expr::all(runner.handovers[1].iter().map(|&index| {
        let handover = &world.handovers[index];
        let sender = &dispatchers[handover.sender.index()];
        let has_beat = matches!(sender.protocol(), Some(Protocol::Periodic | Protocol::Hybrid));
        let is_about_to_be =
            if has_beat { Expr::all([sender.runner.is_running(), sender.is_beat()]) } else { Expr::FALSE };
        let is_due = Expr::any([sender.is_due(true), is_about_to_be]);
        let is_active = world.is_active(&world.system.links[handover.link].active);
        !Expr::any([handover.waits.into(), Expr::all([Expr::equal(runner.elapsed(), 0), is_due, is_active])])
    }))
}

impl World<'_> {
    /// Whether anything can tell that a job ended later than its last visible action.
    pub fn shows_late_end(&self, runner: &Runner<'_>) -> bool {
        let delays_dispatch = runner.times.is_some_and(|times| match (times.protocol, times.bound) {
            _ if !times.takes_time() => false,
            _ if !runner.clocks.timers.is_empty()
                || runner.clocks.limit.is_some()
                || !runner.actor.active.is_empty() =>
            {
                true
            }
            (Protocol::Periodic | Protocol::Background, _) | (_, Bound::Computations) => false,
            (Protocol::Sporadic, Bound::Within(limit)) => limit > times.period,
            _ => true,
        });
        let sends = runner.busy_ports.iter().any(|port| runner.outboxes[port.index()].dirty.is_some());
        delays_dispatch
            || (sends || !runner.floating.is_empty() || !runner.aggregates.is_empty()) && runner.times.is_some()
    }

    /// All that ends a job in `state`, but for setting the control slot.
    pub fn end_job(&self, net: &mut Builder, runner: &Runner<'_>, state: StateId) -> Vec<Stmt> {
        let clocks = &runner.clocks;
        let mut effect: Vec<_> = runner
            .busy_ports
            .iter()
            // What is frozen within a job lasts until the same point of the next.
            .filter(|port| runner.actor.queueing[port.index()].input.floating == 0)
            .flat_map(|&port| [self.answer(runner, port, Wait::ForEnd), self.thaw(net, runner, port)])
            .flatten()
            .collect();
        effect.extend(self.flush(net, runner));
        effect.extend(self.finish_moments(net, runner));
        effect.extend(self.end_cycle(runner, clocks.starting.map_or(Expr::FALSE, Expr::from)));
        if runner.times.is_none() {
            return effect;
        }
        effect.extend(self.release_if_due(net, runner));
        for handover in runner.handovers[0].iter().map(|&index| &self.handovers[index]) {
            let (receiver, port) = (self.runner_of(handover.receiver.0), handover.receiver.1);
            let has_none = receiver.inbox(port).held.map_or(Expr::TRUE, |held| !Expr::from(held));
            let freeze = [when(has_none, self.freeze(net, receiver, port, false)), clear([Some(handover.waits)])];
            effect.extend(when(handover.waits, freeze.concat()));
        }
        if let Some(since) = clocks.since.filter(|_| clocks.since_idle < clocks.since_most) {
            effect.extend(when(
                Expr::binary(BinaryOp::Gt, since, clocks.since_idle),
                vec![Stmt::assign(since, clocks.since_idle)],
            ));
        }
        effect.extend(clear([clocks.limit]));
        if runner.plan.is_over(runner.actor, state) {
            effect.extend(clear([clocks.beat, clocks.missable, clocks.late_beat]));
        }
        if let (Some(own), Some(all)) = (clocks.starting, self.starting) {
            effect.extend(when(own, vec![Stmt::assign(own, 0), decrement(all)]));
        }
        effect
    }
}
