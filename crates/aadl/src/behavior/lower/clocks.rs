//! The unit of time, and the clocks of one dispatched component.

use model::{Expr, SlotId};

use super::build::Builder;
use super::plan::{Cause, Plan, Release};
use crate::behavior::Timing;
use crate::behavior::program::{Condition, PortId, Value};
use crate::behavior::system::{Actor, Dispatch, Protocol, member};

/// How long a job may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Within(u64),
    /// As long as the computations that it meets.
    Computations,
}

/// The times of a component that matter, in picoseconds or in ticks.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub protocol: Protocol,
    /// 0 if it has none.
    pub period: u64,
    pub offset: u64,
    pub first: u64,
    pub jitter: u64,
    pub bound: Bound,
    /// When its delayed outputs appear, if it has any.
    pub delay: Option<u64>,
}

impl Times {
    pub fn new(actor: &Actor, dispatch: Dispatch, timing: Timing, delays: bool) -> Self {
        let Dispatch { protocol, period, offset, first, jitter, deadline, longest_execution } = dispatch;
        let ends_by_period = matches!(protocol, Protocol::Periodic | Protocol::Timed | Protocol::Hybrid);
        let bound = match deadline.or(longest_execution) {
            _ if timing != Timing::Deadline => Bound::Within(0),
            Some(limit) if ends_by_period => Bound::Within(limit.min(period)),
            Some(limit) => Bound::Within(limit),
            None if actor.program.computations.is_empty() => Bound::Within(0),
            None => Bound::Computations,
        };
        let has_offset = matches!(protocol, Protocol::Periodic | Protocol::Hybrid | Protocol::Background);
        let delay = delays.then_some(deadline.unwrap_or(0));
        Self { protocol, period, offset: if has_offset { offset } else { 0 }, first, jitter, bound, delay }
    }

    pub fn takes_time(self) -> bool {
        self.bound != Bound::Within(0)
    }

    /// Whether the delayed outputs of one job can still be on their way when the next is dispatched.
    pub fn overlaps(self) -> bool {
        match self.protocol {
            Protocol::Background => false,
            Protocol::Periodic | Protocol::Sporadic => self.delay > Some(self.period),
            _ => self.delay > Some(0),
        }
    }

    /// The times that the unit must divide.
    pub fn all(self, actor: &Actor) -> Vec<u64> {
        let program = &actor.program;
        let mut all = vec![self.period, self.offset, self.first, self.jitter, self.delay.unwrap_or(0)];
        match self.bound {
            Bound::Within(limit) => all.push(limit),
            Bound::Computations => all.extend(&program.computations),
        }
        all.extend(program.block_timeouts.iter().filter(|_| self.takes_time()));
        all.extend(program.transitions.iter().filter_map(|transition| match &transition.condition {
            Condition::Timeout(time, _) => Some(time.unit_ps),
            _ => None,
        }));
        all
    }

    pub fn in_units(self, unit: u64) -> Self {
        let bound = match self.bound {
            Bound::Within(limit) => Bound::Within(limit / unit),
            Bound::Computations => Bound::Computations,
        };
        let (period, offset, delay) = (self.period / unit, self.offset / unit, self.delay.map(|delay| delay / unit));
        Self { period, offset, first: self.first / unit, jitter: self.jitter / unit, bound, delay, ..self }
    }
}

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A slot that would never matter is left out.
#[derive(Debug, Default)]
pub struct Clocks {
    /// The ticks until the next beat.
    pub beat: Option<SlotId>,
    /// Whether the dispatch at this beat may have come too early to find its trigger.
    pub missable: Option<SlotId>,
    /// The ticks until its `First_Dispatch_Time`.
    pub hold: Option<SlotId>,
    /// With a jitter, the ticks for which the beat has waited for its dispatch, and those for which any other cause has.
    pub late_beat: Option<SlotId>,
    pub late: Option<SlotId>,
    /// How late the last dispatch was, where a Period counts from when it was due.
    pub lag: Option<SlotId>,
    /// The ticks since the last dispatch, up to `since_idle` between jobs and `since_most` in one.
    pub since: Option<SlotId>,
    pub since_idle: i64,
    pub since_most: i64,
    /// The ticks that the current computation may still take.
    pub slack: Option<SlotId>,
    /// The ticks towards a time-out, for each list of ports that restart one.
    pub timers: Vec<(Vec<PortId>, SlotId)>,
    /// Whether it is on its way from its initial state to the first in which it rests.
    pub starting: Option<SlotId>,
    /// Where that depends on the mode, the ticks that the running job may take in all.
    pub limit: Option<SlotId>,
    /// Whether a background job has been dispatched.
    pub has_run: Option<SlotId>,
}

impl Clocks {
    /// There is no `unit` if the model is untimed.
    pub fn new(actor: &Actor, times: Times, plan: &Plan, unit: Option<u64>, net: &mut Builder) -> Self {
        let name = |what: &str| member(&actor.path, &format!("'{what}"));
        let causes = || plan.releases.iter().flatten().map(|release| &release.cause);
        let protocol = times.protocol;
        let starts_running = !plan.rests_in(actor.program.initial_state());
        let has_start_up = actor.program.initial_states().any(|state| !plan.rests_in(state));
        let is_one_job = starts_running
            && protocol == Protocol::Background
            && causes().next().is_none()
            && actor.program.annexes.is_empty();
        let mut clocks = Self {
            starting: (has_start_up && !is_one_job).then(|| net.flag(name("starting"), starts_running)),
            has_run: (protocol == Protocol::Background).then(|| net.flag(name("has_run"), false)),
            ..Self::default()
        };
        let Some(unit) = unit else { return clocks };
        let (period, offset) = (times.period as i64, times.offset as i64);
        if matches!(protocol, Protocol::Periodic | Protocol::Hybrid) || offset > 0 {
            clocks.beat = Some(net.counter(name("beat"), period.max(offset), offset));
            let always_answers = |releases: &Vec<Release>| {
                releases.is_empty() || releases.iter().any(|release| release.cause == Cause::Beat(Vec::new()))
            };
            if protocol != Protocol::Background && !plan.releases.iter().all(always_answers) {
                clocks.missable = Some(net.flag(name("missable"), false));
            }
        }
        clocks.hold = (times.first > 0).then(|| net.counter(name("hold"), times.first as i64, times.first as i64));
        let mut lateness = |what, is_needed: bool| {
            (is_needed && times.jitter > 0).then(|| net.counter(name(what), times.jitter as i64, 0))
        };
        clocks.late_beat = lateness("late_beat", matches!(protocol, Protocol::Periodic | Protocol::Hybrid));
        clocks.late =
            lateness("late", protocol != Protocol::Periodic || causes().any(|cause| matches!(cause, Cause::After(_))));
        clocks.lag = lateness("lag", matches!(protocol, Protocol::Sporadic | Protocol::Timed));
        for transition in &actor.program.transitions {
            let Condition::Timeout(time, ports) = &transition.condition else { continue };
            let most = if matches!(time.amount, Value::Const(_)) { (time.unit_ps / unit) as i64 } else { i64::MAX };
            match clocks.timers.iter().find(|(known, _)| known == ports) {
                Some(&(_, timer)) => {
                    let range = &mut net.network.slots[timer.index()].range;
                    range.hi = range.hi.max(most);
                }
                None => clocks.timers.push((ports.clone(), net.counter(name("timer"), most, 0))),
            }
        }
        let waits = if matches!(protocol, Protocol::Sporadic | Protocol::Timed) { period } else { 0 };
        clocks.since_idle = waits.max(times.delay.filter(|_| !times.overlaps()).unwrap_or(0) as i64);
        clocks.since_most = clocks.since_idle.max(match times.bound {
            Bound::Within(limit) => limit as i64,
            Bound::Computations => 1,
        });
        if let (Bound::Within(most), Some(_)) = (times.bound, &actor.dispatch_by_mode) {
            clocks.limit = Some(net.counter(name("limit"), most as i64, if is_one_job { most as i64 } else { 0 }));
        }
        let beat_tells = protocol == Protocol::Periodic
            && clocks.limit.is_none()
            && times.jitter == 0
            && times.delay.is_none()
            && clocks.timers.is_empty();
        if clocks.since_most > 0 && !beat_tells {
            let initial = if protocol == Protocol::Timed || is_one_job { 0 } else { clocks.since_idle };
            clocks.since = Some(net.counter(name("since"), clocks.since_most, initial));
        }
        if times.bound == Bound::Computations {
            clocks.slack = Some(net.counter(name("slack"), i64::MAX, 0));
        }
        clocks
    }

    /// The ticks since the dispatch of the running job.
    pub fn elapsed(&self, times: Times) -> Expr {
        match (self.since, self.beat) {
            (Some(since), _) => since.into(),
            (None, Some(beat)) if times.protocol == Protocol::Periodic => {
                Expr::binary(model::BinaryOp::Sub, times.period as i64, beat)
            }
            _ => Expr::Const(0),
        }
    }

    pub fn timer(&self, ports: &[PortId]) -> Option<SlotId> {
        self.timers.iter().find(|(known, _)| known == ports).map(|&(_, timer)| timer)
    }
}
