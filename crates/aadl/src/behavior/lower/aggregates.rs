//! Data ports whose fields several components fill. The whole is sent once the jobs that began together have ended.

use model::{Choices, Expr, Range, Stmt};

use super::build::{Builder, when};
use super::store::Exposure;
use super::world::{Runner, World};
use crate::behavior::system::Protocol;

impl World<'_> {
    pub(super) fn add_aggregates(&mut self, net: &mut Builder) {
        for (index, aggregate) in self.system.aggregates.iter().enumerate() {
            let (actor, port) = aggregate.port;
            let (runner, span) =
                (&mut self.runners[actor.index()], self.system.actors[actor.index()].program.port(port).span);
            let Some(value) = &runner.inbox(port).value else { continue };
            let name = format!("{}'parts", value.name);
            let parts = net.store(&name, &value.ty, span, Exposure::Hidden, value.has_flags());
            runner.inboxes[port.index()].parts = Some((parts, net.flag(format!("{name}'new"), false)));
            aggregate.senders.iter().for_each(|sender| self.runners[sender.index()].aggregates.push(index));
        }
    }

    /// Whether a job of `other` that belongs to the instant of `runner`'s has yet to end.
    fn is_aligned(&self, runner: &Runner<'_>, other: &Runner<'_>) -> Expr {
        let (Some(_), Some(times)) = (runner.times, other.times) else { return Expr::FALSE };
        let clocks = &other.clocks;
        let has_beat = matches!(times.protocol, Protocol::Periodic | Protocol::Hybrid) && clocks.missable.is_none();
        let is_due = clocks.beat.filter(|_| has_beat).map_or(Expr::FALSE, |beat| {
            let waiting =
                other.actor.program.state_ids().filter(|state| !other.plan.releases[state.index()].is_empty());
            let can_run = Expr::any(waiting.map(|state| other.in_state(state)));
            Expr::all([Expr::equal(beat, 0), Expr::equal(runner.elapsed(), 0), can_run, self.may_dispatch(other)])
        });
        Expr::any([Expr::all([other.is_running(), Expr::equal(other.elapsed(), runner.elapsed())]), is_due])
    }

    /// At the end of a job, sends the aggregates to which nothing more is about to be added.
    pub fn send_aggregates(&self, net: &mut Builder, runner: &Runner<'_>) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for aggregate in runner.aggregates.iter().map(|&index| &self.system.aggregates[index]) {
            let (receiver, port) = (self.runner_of(aggregate.port.0), aggregate.port.1);
            let Some((parts, is_new)) = &receiver.inbox(port).parts else { continue };
            let others = aggregate.senders.iter().filter(|&&sender| sender != runner.id);
            let mut waits = Expr::any(others.map(|&sender| self.is_aligned(runner, self.runner_of(sender))));
            // With no clocks, nothing tells whether a running job began with this one.
            if self.unit.is_none() {
                let is_aligned = net.local();
                statements.push(Stmt::assign(is_aligned, 0));
                let choice = vec![Stmt::Choose(is_aligned, Choices::Range(Range::BOOL))];
                statements.extend(when(Expr::all([(*is_new).into(), waits]), choice));
                waits = is_aligned.into();
            }
            let mut send = self.set_data(net, receiver, port, Some((parts, receiver.actor.span)), &[]);
            send.push(Stmt::assign(*is_new, 0));
            statements.extend(when(Expr::all([(*is_new).into(), !waits]), send));
        }
        statements
    }
}
