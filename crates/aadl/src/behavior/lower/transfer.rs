//! How events and data travel: sending and delivery.

use base::Span;
use model::{Expr, LocalId, Stmt};
use rustc_hash::FxHashMap;

use super::build::{Builder, clear, when};
use super::store::View;
use super::world::{Runner, World};
use crate::behavior::program::PortId;
use crate::behavior::system::{DatumId, Link, MachineId, Origin, Sink, Source};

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
        for (port, condition) in ports.iter().filter(|(port, _)| !runner.actor.queueing[port.index()].output.is_never())
        {
            let item = &runner.outboxes[port.index()].value;
            let origin = Origin::Port(runner.id, *port);
            let links = self.links_from(origin);
            if let Some(item) = item.as_ref().filter(|_| !links.is_empty() || self.has_signal_from(origin)) {
                statements.extend(when(condition.clone(), net.define(item)));
            }
            statements.extend(when(condition.clone(), self.note_send(origin, item.as_ref())));
            statements.extend(when(condition.clone(), self.exchange(net, runner, *port, true)));
            let (distribution, picks) = self.distribute(net, links);
            statements.extend(when(condition.clone(), distribution));
            for &link in links {
                let Link { active, fans, from_field, .. } = &self.system.links[link];
                let condition = Expr::all([condition.clone(), self.is_active(active), picks.take(fans)]);
                let item = item.as_ref().map(|item| item.part(from_field));
                let (held_back, is_direct) = self.hold_back(net, runner, link, item.as_ref());
                statements.extend(when(condition.clone(), held_back));
                if is_direct != Expr::FALSE {
                    parcels.push(Parcel { link, when: Expr::all([condition, is_direct]), item });
                }
            }
        }
        statements.extend(self.deliver(net, &parcels));
        statements.extend(clear(ports.iter().map(|(port, _)| runner.outboxes[port.index()].dirty)));
        statements
    }

    /// Sends what has been assigned to out ports, as a job ends.
    pub fn flush(&self, net: &mut Builder, runner: &Runner<'_>) -> Vec<Stmt> {
        let (mut statements, mut together) = (Vec::new(), Vec::new());
        for &port in &runner.busy_ports {
            let Some(dirty) = runner.outboxes[port.index()].dirty else { continue };
            match self.is_sent_at_end(runner, port) {
                Expr::Const(_) => together.push((port, dirty.into())),
                is_sent => statements.extend(when(is_sent, self.send(net, runner, &[(port, dirty.into())]))),
            }
        }
        [statements, self.send(net, runner, &together), self.send_aggregates(net, runner)].concat()
    }

    /// Tells the ports that some data is connected to of a write.
    pub fn tell_of_write(&self, net: &mut Builder, datum: DatumId) -> Vec<Stmt> {
        let (links, item) = (self.links_from(Origin::Data(datum)), &self.data[datum.index()].view);
        let Some(whole) = item.as_ref().filter(|_| !links.is_empty()) else { return Vec::new() };
        let parcel =
            |&link: &usize| Parcel { link, when: self.is_active(&self.system.links[link].active), item: item.clone() };
        [net.define(whole), self.deliver(net, &links.iter().map(parcel).collect::<Vec<_>>())].concat()
    }

    /// Sends the values of the data ports whose connections belong to a mode transition.
    pub fn carry_over(&self, net: &mut Builder, machine: MachineId, switch: usize) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for &index in self.carried_over.get(&(machine, switch)).into_iter().flatten() {
            let link = &self.system.links[index];
            let Origin::Port(sender, port) = link.from else { continue };
            let item = self.runner_of(sender).outboxes[port.index()].value.clone();
            let others = link.active.iter().filter(|(other, _)| *other != machine).cloned().collect();
            statements.extend(item.iter().flat_map(|item| net.define(item)));
            statements.extend(self.deliver(net, &[Parcel { link: index, when: self.is_active(&others), item }]));
        }
        statements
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
        let (runner, port) = match (link.to, item) {
            (Sink::Trigger(machine, trigger), _) => return self.request_switch(net, machine, trigger),
            (Sink::Watch(watch), Some(item)) => return net.copy(item, &self.watches[watch], link.span),
            (Sink::Watch(_), None) => return Vec::new(),
            (Sink::Port(actor, port), _) => (self.runner_of(actor), port),
        };
        let inbox = runner.inbox(port);
        if let (Some((parts, is_new)), Some(item)) = (&inbox.parts, item) {
            let copy = net.copy(item, &parts.part(&link.to_field), link.span);
            let is_sent = if link.switches.is_empty() {
                Vec::new()
            } else {
                self.set_data(net, runner, port, Some((parts, link.span)), &[])
            };
            return [copy, vec![Stmt::assign(*is_new, 1)], is_sent].concat();
        }
        let Some(queue) = &inbox.queue else {
            return self.set_data(net, runner, port, item.map(|item| (item, link.span)), &link.to_field);
        };
        let mut statements = queue.push(net, item, &runner.rivals(port), twins);
        statements.extend(inbox.updated.map(|updated| Stmt::assign(updated, 1)));
        statements.extend(clear(self.timers_of(runner, port).map(Some)));
        if !matches!(link.from, Origin::Open(_)) {
            statements.extend(self.end_streaks(runner, port));
        }
        statements
    }

    /// Lets a value arrive at a field of a data port. The span is that of an error in its range.
    pub fn set_data(
        &self,
        net: &mut Builder,
        runner: &Runner<'_>,
        port: PortId,
        item: Option<(&View, Span)>,
        field: &[usize],
    ) -> Vec<Stmt> {
        let inbox = runner.inbox(port);
        let target = inbox.latest.as_ref().or(inbox.value.as_ref());
        let mut statements =
            item.zip(target).map_or(Vec::new(), |((item, span), target)| net.copy(item, &target.part(field), span));
        let news = if inbox.latest.is_some() { inbox.arrived } else { inbox.fresh };
        let flags = [news, inbox.updated, self.taps.news(runner, port)];
        statements.extend(flags.into_iter().flatten().map(|flag| Stmt::assign(flag, 1)));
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
            _ => None,
        })
    }
}
