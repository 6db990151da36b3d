//! Delayed connections, which hold back what a job sends until its deadline.
//!
//! If the next job cannot start before then, one queue and the sender's own clock are enough. Otherwise the items move
//! along a line of queues, one stage each tick.

use model::{Expr, Stmt};

use super::build::{Builder, at_least, when};
use super::clocks::Times;
use super::queue::Queue;
use super::store::View;
use super::transfer::Parcel;
use super::world::{Runner, World};

fn delay(sender: &Runner<'_>) -> i64 {
    sender.times.and_then(|times| times.delay).unwrap_or(0) as i64
}

impl World<'_> {
    pub fn has_delay_line(&self, sender: &Runner<'_>) -> bool {
        self.unit.is_some() && sender.times.is_some_and(Times::overlaps)
    }

    /// Keeps an item that is sent on a link for later. Also tells when it is to be delivered at once instead.
    pub fn hold_back(
        &self,
        net: &mut Builder,
        sender: &Runner<'_>,
        link: usize,
        item: Option<&View>,
    ) -> (Vec<Stmt>, Expr) {
        let Some(stages) = self.pending.get(&link) else { return (Vec::new(), Expr::TRUE) };
        if !self.has_delay_line(sender) {
            return (stages[0].push(net, item, &[], None), Expr::FALSE);
        }
        let by_elapsed = (0..=sender.clocks.since_most).zip(stages.iter().rev());
        let pushes = by_elapsed.flat_map(|(elapsed, stage)| {
            when(Expr::equal(sender.elapsed(), elapsed), stage.push(net, item, &[], None))
        });
        (pushes.collect(), at_least(sender.elapsed(), delay(sender)))
    }

    /// What a tick does for a sender's delayed links.
    pub fn advance_delays(&self, net: &mut Builder, sender: &Runner<'_>) -> Vec<Stmt> {
        if !self.has_delay_line(sender) {
            return when(!sender.is_running(), self.release_if_due(net, sender));
        }
        let mut statements = self.release(net, sender);
        for stages in sender.delays[0].iter().map(|link| &self.pending[link]) {
            for (sooner, later) in stages.iter().zip(&stages[1..]) {
                let turn = [sooner.push(net, later.head().as_ref(), &[], None), later.pop(net, &[])];
                statements.extend(later.while_any(turn.concat()));
            }
        }
        statements
    }

    /// For a sender whose jobs do not overlap: releases its outputs if its deadline has come.
    pub fn release_if_due(&self, net: &mut Builder, sender: &Runner<'_>) -> Vec<Stmt> {
        if self.unit.is_none() || self.has_delay_line(sender) {
            return Vec::new();
        }
        when(at_least(sender.elapsed(), delay(sender)), self.release(net, sender))
    }

    /// Lets all that is in the first stage of a sender's delayed links appear.
    pub fn release(&self, net: &mut Builder, sender: &Runner<'_>) -> Vec<Stmt> {
        let queues: Vec<_> = sender.delays[0].iter().map(|link| (*link, &self.pending[link][0])).collect();
        let parcel = |&(link, queue): &(usize, &Queue)| {
            let when = Expr::all([queue.has_event(), self.is_active(&self.system.links[link].active)]);
            Parcel { link, when, item: queue.head() }
        };
        let mut turn = self.deliver(net, &queues.iter().map(parcel).collect::<Vec<_>>());
        turn.extend(queues.iter().flat_map(|(_, queue)| when(queue.has_event(), queue.pop(net, &[]))));
        if queues.iter().all(|(_, queue)| queue.size == 1) {
            turn
        } else {
            vec![Stmt::While(self.holds_back(sender), turn)]
        }
    }

    pub fn holds_back(&self, sender: &Runner<'_>) -> Expr {
        Expr::any(sender.delays[0].iter().map(|link| self.pending[link][0].has_event()))
    }
}
