//! The slots of ports.

use model::{Kind, Range, SlotId};

use super::build::Builder;
use super::plan::{Cause, Plan};
use super::queue::Queue;
use super::store::{Exposure, View};
use super::world::{Runner, World};
use crate::behavior::program::{Port, PortId};
use crate::behavior::system::{Actor, ActorId, Dequeue, Order, Origin, Sink, Transfer, member};

/// The incoming side of a port. An out port has an empty one.
#[derive(Default)]
pub struct Inbox {
    /// What the component reads.
    pub value: Option<View>,
    /// Whether the last freeze brought something new.
    pub fresh: Option<SlotId>,
    /// Whether something has arrived since the last freeze, if the annex asks.
    pub updated: Option<SlotId>,
    /// The fields of an aggregate that wait for the others, and whether any of them is new.
    pub parts: Option<(View, SlotId)>,
    /// A data port's newest value, and whether it came since the last freeze. One that steps freely has neither.
    pub latest: Option<View>,
    pub arrived: Option<SlotId>,
    /// It keeps no items where they are all free, so that each can be chosen when it is taken.
    pub queue: Option<Queue>,
    /// Whether the queue is read directly, as the draft dialect does.
    pub is_counter: bool,
    /// Whether `value` holds an event that has been frozen and not yet taken.
    pub held: Option<SlotId>,
    /// Under `AllItems`, the frozen events behind that one.
    pub backlog: Option<Queue>,
    /// The ports whose events compete with its own by age, itself among them.
    pub rivals: Vec<PortId>,
}

#[derive(Default)]
pub struct Outbox {
    pub value: Option<View>,
    /// Whether it has been assigned, and is to be sent when the job ends.
    pub dirty: Option<SlotId>,
}

impl Runner<'_> {
    pub fn inbox(&self, port: PortId) -> &Inbox {
        &self.inboxes[port.index()]
    }

    pub fn rivals(&self, port: PortId) -> Vec<&Queue> {
        self.inbox(port).rivals.iter().filter_map(|&rival| self.inbox(rival).queue.as_ref()).collect()
    }
}

/// For each port, the triggers of its urgency with which it competes in some state.
fn rivals(actor: &Actor, plan: &Plan, is_offered: impl Fn(PortId) -> bool) -> Vec<Vec<PortId>> {
    let urgency = |port: &PortId| actor.queueing[port.index()].urgency;
    let mut contested = Vec::new();
    for releases in &plan.releases {
        let mut causes: Vec<_> = releases.iter().map(|release| &release.cause).collect();
        causes.retain(|cause| matches!(cause, Cause::Events(_)));
        causes.dedup();
        let mut ports: Vec<_> =
            causes.iter().filter(|_| causes.len() > 1).flat_map(|cause| cause.ports()).copied().collect();
        ports.sort_by_key(|port| (urgency(port), *port));
        ports.dedup();
        contested.extend(ports.chunk_by(|a, b| urgency(a) == urgency(b)).filter(|equals| equals.len() > 1).flatten());
    }
    contested.retain(|port: &PortId| actor.queueing[port.index()].order == Order::Oldest && !is_offered(*port));
    contested.sort_by_key(|port: &PortId| (urgency(port), *port));
    contested.dedup();
    let mut rivals = vec![Vec::new(); actor.queueing.len()];
    for group in contested.chunk_by(|a, b| urgency(a) == urgency(b)) {
        group.iter().for_each(|port| rivals[port.index()] = group.to_vec());
    }
    rivals
}

impl World<'_> {
    pub(super) fn mailboxes(&self, id: ActorId, plan: &Plan, net: &mut Builder) -> (Vec<Inbox>, Vec<Outbox>) {
        let actor = &self.system.actors[id.index()];
        let boxes = actor
            .program
            .port_ids()
            .zip(rivals(actor, plan, |port| self.is_offered(Sink::Port(id, port))))
            .map(|(port_id, rivals)| {
                let port = actor.program.port(port_id);
                let name = member(&actor.path, &port.name);
                let links = self.links_to(Sink::Port(id, port_id)).iter().map(|&link| &self.system.links[link]);
                let is_always_free = !port.is_queued
                    && !port.uses.is_fresh_asked
                    && actor.queueing[port_id.index()].input.is_usual
                    && links.clone().all(|link| matches!(link.from, Origin::Open(_)) && link.active.is_empty())
                    && links.count() > 0
                    && actor.data_links.is_empty();
                let may_be_unset = port.uses.is_read_first || (port.is_input && port.uses.is_read && !is_always_free);
                let exposure = if port.is_service || port.is_borrowed { Exposure::Hidden } else { Exposure::Named };
                let value = port.ty.as_ref().map(|ty| net.store(&name, ty, port.span, exposure, may_be_unset));
                let dirty = port.uses.is_assigned.then(|| net.flag(format!("{name}'dirty"), false));
                let updated = port.uses.is_update_asked.then(|| net.flag(format!("{name}'updated"), false));
                let mut inbox = Inbox { value: value.clone(), updated, rivals, ..Inbox::default() };
                if port.is_input && port.is_queued {
                    self.add_queue(&mut inbox, id, port_id, net);
                } else if port.is_input {
                    self.add_register(&mut inbox, id, port_id, net);
                }
                (inbox, Outbox { value, dirty })
            });
        let mut both = (Vec::with_capacity(boxes.size_hint().0), Vec::with_capacity(boxes.size_hint().0));
        both.extend(boxes);
        both
    }

    fn add_register(&self, inbox: &mut Inbox, id: ActorId, port_id: PortId, net: &mut Builder) {
        let actor = &self.system.actors[id.index()];
        let port = actor.program.port(port_id);
        let name = member(&actor.path, &port.name);
        inbox.fresh = port.uses.is_fresh_asked.then(|| net.flag(format!("{name}'fresh"), false));
        let mut links = self.links_to(Sink::Port(id, port_id)).iter().map(|&link| &self.system.links[link]);
        let is_sampled = actor.dispatch.is_some() || actor.queueing[port_id.index()].input.is_never();
        let has_sender = links.clone().any(|link| !matches!(link.from, Origin::Open(_)));
        if let Some(value) = inbox.value.as_ref().filter(|_| has_sender && is_sampled) {
            inbox.latest =
                Some(net.store(&format!("{name}'latest"), &value.ty, port.span, Exposure::Hidden, value.has_flags()));
            let has_other_writer = port.is_output || links.any(|link| matches!(link.from, Origin::Open(_)));
            inbox.arrived =
                (inbox.fresh.is_some() || has_other_writer).then(|| net.flag(format!("{name}'arrived"), false));
        }
    }

    fn add_queue(&self, inbox: &mut Inbox, id: ActorId, port_id: PortId, net: &mut Builder) {
        let actor = &self.system.actors[id.index()];
        let (port, queueing) = (actor.program.port(port_id), actor.queueing[port_id.index()]);
        let name = member(&actor.path, &port.name);
        let links = self.links_to(Sink::Port(id, port_id));
        let shows_all = port.uses.is_observed && queueing.dequeue == Dequeue::All;
        let is_free = !shows_all
            && matches!(links, &[link] if {
                let from = self.system.links[link].from;
                matches!(from, Origin::Open(_)) && self.links_from(from).len() == 1
            });
        let stored = |net: &mut Builder, name: &str, len: i64| {
            port.ty
                .as_ref()
                .filter(|_| !is_free && !links.is_empty())
                .map(|ty| net.store_row(name, ty, cells_for(len), port.span))
        };
        let size = queueing.size;
        let count = net.slot(format!("{name}_count"), Kind::Int, Range::new(0, size), 0, false);
        if !port.is_borrowed {
            net.symbol(format!("{name}_count"), Kind::Int, count);
        }
        let items = stored(net, &format!("{name}'queue"), size);
        let mut queue = Queue { overflow: Some(queueing.overflow), items, ..plain_queue(&name, port, size, count) };
        if !inbox.rivals.is_empty() && net.spend(size as u64, port.span) {
            let total =
                inbox.rivals.iter().fold(0, |sum: i64, rival| sum.saturating_add(actor.queueing[rival.index()].size));
            queue.ages = (0..size).map(|at| net.counter(format!("{name}'age[{at}]"), total, 0)).min();
        }
        inbox.is_counter = actor.program.is_draft && port.ty.is_none();
        if !inbox.is_counter {
            let is_refrozen = links.iter().any(|&link| self.system.links[link].transfer == Transfer::Immediate);
            inbox.fresh = port.uses.is_fresh_asked.then(|| net.flag(format!("{name}'fresh"), false));
            let is_used = port.uses.is_read || port.uses.is_counted;
            let has_more = is_used && size > 1 && queueing.dequeue != Dequeue::One;
            inbox.held =
                (port.uses.is_counted || has_more || is_refrozen).then(|| net.flag(format!("{name}'held"), false));
            if has_more && queueing.dequeue == Dequeue::All {
                let count = net.counter(format!("{name}'backlog_count"), size - 1, 0);
                let items = stored(net, &format!("{name}'backlog"), size - 1);
                inbox.backlog = Some(Queue { items, ..plain_queue(&name, port, size - 1, count) });
            } else if has_more {
                queue.frozen = Some(net.counter(format!("{name}'frozen"), size - 1, 0));
            }
        }
        inbox.queue = Some(queue);
    }

    /// Room for what a delayed link holds back on its way to a port. It loses no more than the port itself would.
    pub(super) fn pending_queue(&self, receiver: &Runner<'_>, port_id: PortId, net: &mut Builder) -> Queue {
        let port = receiver.actor.program.port(port_id);
        let name = member(&receiver.actor.path, &port.name);
        let own = receiver.inbox(port_id).queue.as_ref();
        let size = own.map_or(1, |queue| queue.size);
        let count = net.counter(format!("{name}'delayed_count"), size, 0);
        let items =
            port.ty.as_ref().map(|ty| net.store_row(&format!("{name}'delayed"), ty, cells_for(size), port.span));
        Queue { overflow: own.and_then(|queue| queue.overflow), items, ..plain_queue(&name, port, size, count) }
    }
}

fn plain_queue(name: &str, port: &Port, size: i64, count: SlotId) -> Queue {
    Queue { name: name.into(), span: port.span, size, overflow: None, count, items: None, ages: None, frozen: None }
}

/// A size that does not fit is past the limit on the whole network too.
fn cells_for(size: i64) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}
