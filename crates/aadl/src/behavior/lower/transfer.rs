//! How events and data travel: sending, delivery, freezing and taking.

use model::{Choices, Expr, LocalId, Range, Stmt};
use rustc_hash::FxHashMap;

use super::build::{Builder, clear, less, plus, positive, when};
use super::queue::Queue;
use super::store::View;
use super::world::{Runner, World};
use crate::behavior::program::{PortId, Wait};
use crate::behavior::system::{Dequeue, Link, Origin, Sink, Source};

/// An item that travels along a link if a condition holds.
pub struct Parcel {
    pub link: usize,
    pub when: Expr,
    pub item: Option<View>,
}

impl World<'_> {
    /// Sends on some out ports at once, each if its condition holds.
    pub fn send(&self, net: &mut Builder, runner: &Runner<'_>, ports: &[(PortId, Expr)]) -> Vec<Stmt> {
        let (mut statements, mut parcels) = (Vec::new(), Vec::new());
        for (port, condition) in ports {
            let item = &runner.outboxes[port.index()].value;
            let origin = Origin::Port(runner.id, *port);
            let links = self.links_from(origin);
            if let Some(item) = item.as_ref().filter(|_| !links.is_empty() || self.has_signal_from(origin)) {
                statements.extend(when(condition.clone(), net.define(item)));
            }
            statements.extend(when(condition.clone(), self.note_send(origin, item.as_ref())));
            statements.extend(when(condition.clone(), self.exchange(net, runner, *port, true)));
            for &link in links {
                let condition = Expr::all([condition.clone(), self.is_active(&self.system.links[link].active)]);
                let (held_back, is_direct) = self.hold_back(net, runner, link, item.as_ref());
                statements.extend(when(condition.clone(), held_back));
                if is_direct != Expr::FALSE {
                    parcels.push(Parcel { link, when: Expr::all([condition, is_direct]), item: item.clone() });
                }
            }
        }
        statements.extend(self.deliver(net, &parcels));
        statements.extend(clear(ports.iter().map(|(port, _)| runner.outboxes[port.index()].dirty)));
        statements
    }

    /// Sends what has been assigned to out ports.
    pub fn flush(&self, net: &mut Builder, runner: &Runner<'_>) -> Vec<Stmt> {
        let dirty = |port: PortId| Some((port, runner.outboxes[port.index()].dirty?.into()));
        self.send(net, runner, &runner.busy_ports.iter().copied().filter_map(dirty).collect::<Vec<_>>())
    }

    /// Delivers parcels at one moment, so that none of them is older than another.
    pub fn deliver(&self, net: &mut Builder, parcels: &[Parcel]) -> Vec<Stmt> {
        let mut statements = Vec::new();
        let group = |parcel: &Parcel| match self.system.links[parcel.link].to {
            Sink::Port(actor, port) => Some(((actor, *self.runner_of(actor).inbox(port).rivals.first()?), port)),
            _ => None,
        };
        let mut groups: FxHashMap<_, Vec<PortId>> = FxHashMap::default();
        parcels.iter().filter_map(group).for_each(|(key, port)| groups.entry(key).or_default().push(port));
        let mut twins: FxHashMap<_, LocalId> = FxHashMap::default();
        for (key, mut ports) in groups {
            ports.sort_unstable();
            // Two events for one port are in order, and the second may push the first out.
            if ports.len() > 1 && ports.is_sorted_by(|a, b| a < b) {
                statements.push(Stmt::assign(*twins.entry(key).or_insert(net.local()), 0));
            }
        }
        for parcel in parcels {
            let twins = group(parcel).and_then(|(key, _)| twins.get(&key).copied());
            let arrival = self.arrive(net, &self.system.links[parcel.link], parcel.item.as_ref(), twins);
            statements.extend(when(parcel.when.clone(), arrival));
        }
        statements
    }

    fn arrive(&self, net: &mut Builder, link: &Link, item: Option<&View>, twins: Option<LocalId>) -> Vec<Stmt> {
        net.spend(1, link.span);
        let copy_to = |net: &mut Builder, target: Option<&View>| match (item, target) {
            (Some(item), Some(target)) => net.copy(item, target, link.span),
            _ => Vec::new(),
        };
        let (runner, port) = match link.to {
            Sink::Trigger(machine, trigger) => return self.request_switch(net, machine, trigger),
            Sink::Watch(watch) => return copy_to(net, Some(&self.watches[watch])),
            Sink::Port(actor, port) => (self.runner_of(actor), port),
        };
        let inbox = runner.inbox(port);
        let Some(queue) = &inbox.queue else {
            let mut statements = copy_to(net, inbox.latest.as_ref().or(inbox.value.as_ref()));
            let news = if inbox.latest.is_some() { inbox.arrived } else { inbox.fresh };
            statements
                .extend([news, self.taps.news(runner, port)].into_iter().flatten().map(|flag| Stmt::assign(flag, 1)));
            return statements;
        };
        let mut statements = queue.push(net, item, &runner.rivals(port), twins);
        statements.extend(clear(self.timers_of(runner, port).map(Some)));
        if matches!(link.from, Origin::Port(..)) {
            statements.extend(self.end_streaks(runner, port));
        }
        statements
    }

    /// The timers that an event on a port restarts.
    pub fn timers_of(&self, runner: &Runner<'_>, port: PortId) -> impl Iterator<Item = model::SlotId> {
        runner.clocks.timers.iter().filter(move |(ports, _)| ports.contains(&port)).map(|&(_, timer)| timer)
    }

    /// The links into a port from what the model leaves open.
    pub fn open_links(&self, runner: &Runner<'_>, port: PortId) -> impl Iterator<Item = (&Link, &Source)> {
        let links = self.links_to(Sink::Port(runner.id, port)).iter().map(|&link| &self.system.links[link]);
        links.filter_map(|link| match link.from {
            Origin::Open(source) => Some((link, &self.system.sources[source.index()])),
            Origin::Port(..) => None,
        })
    }

    /// Fixes what a job will read from an in port. `has_event` tells that its queue is known not to be empty.
    pub fn freeze(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId, has_event: bool) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        let Some(queue) = &inbox.queue else { return self.freeze_data(net, runner, port) };
        if inbox.is_counter {
            return Vec::new();
        }
        let mut take = self.load(net, runner, port, queue);
        take.extend(self.note_intake(runner, port));
        if runner.actor.queueing[port.index()].dequeue == Dequeue::All {
            take.extend(self.note_items(runner, port, queue));
        }
        take.extend([inbox.held, inbox.fresh].into_iter().flatten().map(|flag| Stmt::assign(flag, 1)));
        take.extend(self.answer(runner, port, Wait::ForDispatch));
        let rivals = runner.rivals(port);
        match (runner.actor.queueing[port.index()].dequeue, &inbox.backlog, queue.frozen) {
            (_, Some(backlog), _) => {
                let turn = [backlog.push(net, queue.head().as_ref(), &[], None), queue.pop(net, &rivals)].concat();
                take.extend(queue.while_any(turn));
            }
            (Dequeue::Several(most), _, Some(frozen)) => {
                take.push(Stmt::assign(frozen, Expr::select(less(queue.count, most), queue.count, most - 1)));
            }
            (Dequeue::All, ..) => take.extend(queue.drain(net, &rivals)),
            _ => {}
        }
        take.extend(self.end_streaks(runner, port));
        when(if has_event { Expr::TRUE } else { queue.has_event() }, take)
    }

    /// Moves the oldest item of a queue to where the component reads it.
    fn load(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId, queue: &Queue) -> Vec<Stmt> {
        let mut statements = match (&runner.inbox(port).value, queue.head(), self.open_links(runner, port).next()) {
            (Some(value), Some(head), _) => net.copy(&head, value, queue.span),
            (Some(value), None, Some((_, source))) => net.open(value, &[&value.name, &source.name], source.ty.as_ref()),
            _ => Vec::new(),
        };
        statements.extend(queue.pop(net, &runner.rivals(port)));
        statements
    }

    fn freeze_data(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        let news = self.taps.news(runner, port);
        let set_news = || news.map(|news| Stmt::assign(news, 1));
        let note_news = |net: &Builder| {
            let intake = [self.note_intake(runner, port), clear([news])].concat();
            news.filter(|_| !net.is_on_trial).map_or(Vec::new(), |news| when(news, intake))
        };
        let Some(value) = &inbox.value else {
            let is_free = self.open_links(runner, port).next().is_some();
            return set_news().filter(|_| is_free).into_iter().chain(note_news(net)).collect();
        };
        let declared = runner.actor.program.port(port);
        let set_fresh = || inbox.fresh.map(|fresh| Stmt::assign(fresh, 1));
        let mut statements = Vec::new();
        if let Some(latest) = &inbox.latest {
            let mut update = net.copy(latest, value, declared.span);
            update.extend(set_fresh().into_iter().chain(clear([inbox.arrived])));
            statements = when(inbox.arrived.map_or(Expr::TRUE, Expr::from), update);
        }
        statements.extend(self.exchange(net, runner, port, false));
        for link in runner.actor.data_links.iter().filter(|link| link.port == port && !link.is_write) {
            statements.extend(when(self.is_active(&link.active), set_news().into_iter().collect()));
        }
        let has_other_writer = declared.is_output || self.links_to(Sink::Port(runner.id, port)).len() > 1;
        for (link, source) in self.open_links(runner, port) {
            let mut update = net.open(value, &[&value.name, &source.name], source.ty.as_ref());
            update.extend(set_fresh().into_iter().chain(set_news()));
            update.extend(self.note_send(link.from, Some(value)));
            // Keeping the old value is one of the free values, unless more than the value tells them apart.
            if inbox.fresh.is_some() || has_other_writer || !link.active.is_empty() {
                let writes = net.local();
                update = [vec![Stmt::Choose(writes, Choices::Range(Range::BOOL))], when(writes, update)].concat();
            }
            statements.extend(when(self.is_active(&link.active), update));
        }
        statements.extend(note_news(net));
        statements
    }

    /// Copies a port's value to the data components that it is connected to, or else from them.
    fn exchange(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId, is_write: bool) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for link in runner.actor.data_links.iter().filter(|link| link.port == port && link.is_write == is_write) {
            let (Some(own), Some(data)) = (&runner.outboxes[port.index()].value, self.bound(runner, link.object))
            else {
                continue;
            };
            let (from, to) = if is_write { (own, &data.view) } else { (&data.view, own) };
            let is_volatile = !is_write && data.shared.is_some_and(|datum| self.system.data[datum.index()].is_volatile);
            let settle = if is_volatile { net.open(from, &[&from.name, &to.name], None) } else { net.define(from) };
            let copy = net.copy(from, to, runner.actor.program.object(link.object).span);
            statements.extend(when(self.is_active(&link.active), [settle, copy].concat()));
        }
        statements
    }

    /// Drops what a job has frozen and not taken. Values stay.
    pub fn thaw(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        let mut statements = clear([inbox.held, inbox.fresh, inbox.queue.as_ref().and_then(|queue| queue.frozen)]);
        statements.extend(inbox.backlog.iter().flat_map(|backlog| backlog.drain(net, &[])));
        statements
    }

    /// How many frozen events are left to take.
    pub fn count(&self, runner: &Runner<'_>, port: PortId) -> Expr {
        let inbox = runner.inbox(port);
        match &inbox.queue {
            Some(queue) if inbox.is_counter => queue.count.into(),
            Some(queue) => {
                let parts = [inbox.held, inbox.backlog.as_ref().map(|backlog| backlog.count), queue.frozen];
                parts.into_iter().flatten().fold(Expr::Const(0), plus)
            }
            None => inbox.fresh.map_or(Expr::Const(0), Expr::from),
        }
    }

    /// Brings the next frozen item forward, if the one before it has been taken.
    pub fn advance(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        let (Some(held), Some(queue)) = (inbox.held, &inbox.queue) else { return Vec::new() };
        let (more, from) = match (&inbox.backlog, queue.frozen) {
            (Some(backlog), _) => (backlog.count, backlog),
            (None, Some(frozen)) => (frozen, queue),
            (None, None) => return Vec::new(),
        };
        let mut load = self.load(net, runner, port, from);
        load.push(Stmt::assign(held, 1));
        if inbox.backlog.is_none() {
            load.extend(self.note_intake(runner, port));
        }
        when(Expr::all([!Expr::from(held), positive(more)]), load)
    }

    /// Takes the next event, if there is one. `has_event` tells that there is.
    pub fn take(&self, net: &mut Builder, runner: &Runner<'_>, port: PortId, has_event: bool) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        match &inbox.queue {
            Some(queue) if inbox.is_counter => {
                let take = [queue.pop(net, &[]), self.note_intake(runner, port)].concat();
                when(if has_event { Expr::TRUE } else { queue.has_event() }, take)
            }
            _ => [self.advance(net, runner, port), clear([inbox.held])].concat(),
        }
    }
}
