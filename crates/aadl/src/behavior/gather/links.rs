//! Links: where the events and data that reach each port and each mode trigger come from.

use base::Span;
use rustc_hash::FxHashMap;

use super::Gatherer;
use super::modes::trigger_features;
use crate::behavior::check::Holder;
use crate::behavior::program::{Port, PortId};
use crate::behavior::system::{ActorId, Link, MachineId, Moments, Origin, Sink, Source, SourceId, Transfer};
use crate::behavior::types::Type;
use crate::{Category, Connection, ConnectionKind, End, FeatureId, FeatureKind, MemberKind};

/// The routes that end at each feature, and the sources that have been made so far.
pub struct Arrivals<'r> {
    pub routes: FxHashMap<FeatureId, Vec<&'r Connection>>,
    /// By their feature, and the path of the field that they stand for.
    pub sources: FxHashMap<(FeatureId, String), SourceId>,
}

impl<'r> Arrivals<'r> {
    pub fn new(routes: &'r [Connection]) -> Self {
        let mut arrivals = Self { routes: FxHashMap::default(), sources: FxHashMap::default() };
        for route in routes.iter().filter(|route| route.kind != ConnectionKind::Access) {
            if let End::Feature(feature) = route.destination {
                arrivals.routes.entry(feature).or_default().push(route);
            }
        }
        arrivals
    }
}

impl<'c> Gatherer<'c, '_, '_> {
    pub fn port(&self, (actor, port): (ActorId, PortId)) -> &Port {
        self.system.actors[actor.index()].program.port(port)
    }

    pub fn is_from_inside(&self, route: &Connection, feature: FeatureId) -> bool {
        route.segments.last().is_some_and(|last| last.component == self.instance[feature].component)
    }

    /// The actor's port that sends on a feature, unless its behaviour leaves that open.
    pub fn sender(&self, feature: FeatureId) -> Option<Origin> {
        let &(actor, id) = self.ports.get(&feature)?;
        let Port { is_output, is_internal, uses, .. } = *self.port((actor, id));
        // Other annexes and the run-time system raise the internal events that this annex does not.
        let is_closed = !is_internal && !self.from_calls.contains(&actor);
        (is_output && (uses.is_written() || is_closed)).then_some(Origin::Port(actor, id))
    }

    /// The port by which the annex around a component sends into one of its features, if it does.
    pub fn driver(&self, feature: FeatureId) -> Option<Origin> {
        let &(actor, id) = self.borrowed.get(&feature)?;
        self.port((actor, id)).uses.is_written().then_some(Origin::Port(actor, id))
    }

    /// A type that only narrows free values, so that it need not be usable.
    pub fn quiet_type(&mut self, feature: FeatureId) -> Option<Type> {
        let earlier = self.checker.diagnostics.len();
        let ty = (self.instance[feature].feature.kind != FeatureKind::EventPort)
            .then(|| self.checker.type_of(Holder::Feature(feature)));
        let has_failed = self.checker.diagnostics.drain(earlier..).any(|found| found.is_error());
        ty.filter(|_| !has_failed)
    }

    pub fn open(&mut self, feature: FeatureId, arrivals: &mut Arrivals<'_>) -> Origin {
        let ty = self.quiet_type(feature);
        self.open_field(feature, String::new(), ty, arrivals)
    }

    /// `path` is that of a field of the feature's data, with a dot before each name.
    pub fn open_field(
        &mut self,
        feature: FeatureId,
        path: String,
        ty: Option<Type>,
        arrivals: &mut Arrivals<'_>,
    ) -> Origin {
        Origin::Open(*arrivals.sources.entry((feature, path.to_lowercase())).or_insert_with(|| {
            let name = self.instance.end_path(End::Feature(feature)) + &path;
            let span = self.instance.model[self.instance[feature].declaration].name.span;
            self.system.sources.push(Source { name, span, ty });
            SourceId::at(self.system.sources.len() - 1)
        }))
    }

    /// The feature at which a route starts, and the actor's port that sends there, if one does.
    /// A port that only passes on what it gets from inside starts nothing.
    pub fn start(&mut self, route: &Connection, arrivals: &Arrivals<'_>) -> Option<(FeatureId, Option<Origin>)> {
        let End::Feature(feature) = route.source else {
            self.checker.refuse(
                "this connection from a data component",
                self.span_at(route),
                "read the data through an access feature",
            );
            return None;
        };
        let is_internal = self.instance[feature].feature.internal;
        let goes_in = route.segments[0].component == self.instance[feature].component && !is_internal;
        let sender = if goes_in { self.driver(feature) } else { self.sender(feature) };
        // No route goes on through an internal feature, so one that starts there stands for all that feeds it.
        let is_fed =
            || arrivals.routes.get(&feature).into_iter().flatten().any(|other| self.is_from_inside(other, feature));
        (sender.is_some() || goes_in || is_internal || !is_fed()).then_some((feature, sender))
    }

    pub fn span_at(&self, route: &Connection) -> Span {
        let outermost = route.segments.iter().min_by_key(|segment| segment.component).unwrap_or(&route.segments[0]);
        self.instance.model[outermost.declaration].span
    }

    pub fn transfer(&mut self, route: &Connection) -> Transfer {
        let Some(setting) = self.instance.connection_property(route, "Timing") else { return Transfer::Sampled };
        let word =
            setting.fixed().map_err(|error| self.checker.diagnostics.push(error)).ok().and_then(crate::Value::literal);
        match word {
            Some(word) if word.is("immediate") => Transfer::Immediate,
            Some(word) if word.is("delayed") => Transfer::Delayed,
            _ => Transfer::Sampled,
        }
    }

    /// The switches that a route's `in modes` name. There is none for a transition that an annex has replaced.
    fn switches(&self, route: &Connection) -> Vec<Option<(MachineId, usize)>> {
        let model = self.instance.model;
        let mut found = Vec::new();
        for segment in &route.segments {
            let Some(condition) = self.instance.member_condition(segment.component, segment.declaration) else {
                continue;
            };
            let transitions =
                condition.modes.iter().filter(|&&mode| matches!(model[mode].kind, MemberKind::ModeTransition(_)));
            for &transition in transitions {
                found.push(self.machines.get(&condition.component).and_then(|&(machine, _)| {
                    let mut switches = self.system.machines[machine.index()].switches.iter();
                    Some((machine, switches.position(|switch| switch.span == model[transition].span)?))
                }));
            }
        }
        found
    }

    /// Whether a route carries all that is sent while it is active, and nothing else.
    pub fn is_direct(&mut self, route: &Connection) -> bool {
        self.fans_on(route).is_empty() && self.switches(route).is_empty()
    }

    /// Whether what an actor's port sends appears only at its deadline.
    pub fn is_at_deadline(&self, from: Origin) -> bool {
        matches!(from, Origin::Port(actor, port) if self.system.actors[actor.index()].queueing[port.index()].output.is_at_deadline)
    }

    pub fn link(&mut self, route: &Connection, from: Origin, to: Sink) -> Link {
        let active = self.activity(self.instance.connection_conditions(route));
        let mut link = Link { fans: self.fans_on(route), ..Link::sampled(from, to, active, self.span_at(route)) };
        let mut is_between_data_ports = false;
        if let (Origin::Port(sender, source), Sink::Port(receiver, destination)) = (from, to) {
            link.transfer = self.transfer(route);
            is_between_data_ports =
                !self.port((sender, source)).is_queued && !self.port((receiver, destination)).is_queued;
        }
        let switches = self.switches(route);
        link.switches.extend(switches.iter().flatten().filter(|_| is_between_data_ports && !route.names_a_field));
        if link.switches.len() < switches.len() {
            let help = "only one between two whole data ports of components with behaviour is";
            self.checker.refuse("this connection during a mode transition", link.span, help);
        }
        link
    }

    /// Lets the `Output_Time` and the `Input_Time` of a link's ends have their say on its timing.
    fn settle_timing(&mut self, link: &mut Link) {
        let is_at_deadline = self.is_at_deadline(link.from);
        let is_clash = match link.to {
            Sink::Port(actor, port) => {
                let input = self.system.actors[actor.index()].queueing[port.index()].input;
                link.transfer == Transfer::Immediate && (is_at_deadline || input != Moments::USUAL)
            }
            _ => is_at_deadline,
        };
        if is_clash {
            let what = "an immediate connection or a mode trigger with this `Input_Time` or `Output_Time`";
            self.checker.refuse(what, link.span, "remove the property");
        } else if is_at_deadline {
            link.transfer = Transfer::Delayed;
        }
    }

    pub fn add_links(&mut self) {
        let routes: &'c [Connection] = self.routes;
        let mut arrivals = Arrivals::new(routes);
        for route in routes.iter().filter(|route| route.kind != ConnectionKind::Access) {
            if let End::Component(_) = route.destination {
                match self.start(route, &arrivals) {
                    Some((_, Some(Origin::Port(actor, port)))) => {
                        self.link_data(route, (actor, port), route.destination)
                    }
                    Some((source, _)) => self.openly_written.push((route.destination, source)),
                    None => {}
                }
            }
        }
        let mut ports: Vec<_> =
            self.ports.iter().chain(&self.borrowed).map(|(&feature, &port)| (port, feature)).collect();
        ports.sort_unstable();
        for (port, feature) in ports {
            if self.port(port).is_input && !self.port(port).is_service {
                self.link_port(feature, port, &mut arrivals);
            }
            if self.port(port).is_borrowed && self.driver(feature).is_some() {
                self.check_driven(feature, port, &arrivals);
            }
        }
        self.link_services(&mut arrivals);
        let mut machines: Vec<_> =
            self.machines.iter().map(|(&component, &(machine, _))| (machine, component)).collect();
        machines.sort_unstable();
        machines.retain(|(machine, _)| {
            self.system.machines[machine.index()].switches.iter().any(|switch| switch.from.is_some())
        });
        for (machine, component) in machines {
            for (trigger, feature) in trigger_features(self.instance, component).into_iter().enumerate() {
                self.link_trigger(feature, Sink::Trigger(machine, trigger), &mut arrivals);
            }
        }
        self.add_watches(&arrivals);
        self.add_probes(&mut arrivals);
        // Two ways to one place, such as through overlapping feature groups, carry one event.
        let (mut seen, mut links) = (rustc_hash::FxHashSet::default(), std::mem::take(&mut self.system.links));
        links.retain(|link| {
            let way = (link.from_field.clone(), link.to_field.clone(), link.fans.clone(), link.switches.clone());
            seen.insert((link.from, link.to, link.active.clone(), way))
        });
        links.iter_mut().for_each(|link| self.settle_timing(link));
        self.system.links = links;
    }

    /// A route that enters a part from outside does not start at its port, so the annex's sends could not follow it.
    fn check_driven(&mut self, feature: FeatureId, port: (ActorId, PortId), arrivals: &Arrivals<'_>) {
        let is_entered =
            arrivals.routes.get(&feature).into_iter().flatten().any(|route| !self.is_from_inside(route, feature));
        let parts = self.instance[self.instance[feature].component].children();
        if is_entered && parts.map(|part| &self.instance[part]).any(|part| part.category != Category::Subprogram) {
            let what = format!(
                "a send to `{}`, which a connection also feeds and which may lead further in,",
                self.port(port).name
            );
            self.checker.refuse(&what, self.port(port).span, "give the annex a port of its own there");
        }
    }

    fn link_trigger(&mut self, feature: FeatureId, to: Sink, arrivals: &mut Arrivals<'c>) {
        let routes = arrivals.routes.get(&feature).cloned().unwrap_or_default();
        for route in &routes {
            if let Some((source, sender)) = self.start(route, arrivals) {
                if self.fields(route).is_aggregated {
                    self.checker.refuse(
                        "a mode trigger that is fed field by field",
                        self.span_at(route),
                        "use an event port",
                    );
                }
                let from = sender.unwrap_or_else(|| self.open(source, arrivals));
                let link = self.link(route, from, to);
                self.system.links.push(link);
            }
        }
        let mut direct: Vec<_> = self.sender(feature).into_iter().chain(self.driver(feature)).collect();
        if direct.is_empty() && routes.is_empty() {
            direct.push(self.open(feature, arrivals));
        }
        let owner = self.instance[feature].component;
        let (active, span) = (self.activity_of(owner), self.span_of(owner));
        self.system.links.extend(direct.into_iter().map(|from| Link::sampled(from, to, active.clone(), span)));
    }

    /// The ports that a route passes between its ends, where its connections name them one by one.
    pub fn passed(&self, route: &Connection) -> Vec<FeatureId> {
        let ends = route.segments.iter().filter_map(|segment| {
            let connection =
                self.instance.model[segment.declaration].connection().filter(|connection| !connection.both_ways)?;
            match self.instance.follow(segment.component, &connection.destination.steps)[..] {
                [end @ End::Feature(feature)]
                    if end != route.destination && self.instance[feature].feature.kind.is_port() =>
                {
                    Some(feature)
                }
                _ => None,
            }
        });
        ends.collect()
    }
}
