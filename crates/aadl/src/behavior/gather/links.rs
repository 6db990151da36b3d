//! Links: where the events and data that reach each port and each mode trigger come from.

use base::{Diagnostic, Span};

use rustc_hash::FxHashMap;

use super::Gatherer;
use super::modes::trigger_features;
use crate::behavior::Timing;
use crate::behavior::check::Holder;
use crate::behavior::program::{Port, PortId};
use crate::behavior::system::{ActorId, Link, Origin, Sink, Source, SourceId, Transfer};
use crate::behavior::types::Type;
use crate::{Connection, ConnectionKind, End, FeatureId, FeatureKind};

/// The routes that end at each feature, and the sources that have been made so far.
pub struct Arrivals<'r> {
    pub routes: FxHashMap<FeatureId, Vec<&'r Connection>>,
    pub sources: FxHashMap<FeatureId, SourceId>,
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
        let Port { is_output, uses, .. } = *self.port((actor, id));
        (is_output && (uses.is_sent || uses.is_assigned || !self.from_calls.contains(&actor)))
            .then_some(Origin::Port(actor, id))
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
        Origin::Open(*arrivals.sources.entry(feature).or_insert_with(|| {
            let (name, span) = (
                self.instance.end_path(End::Feature(feature)),
                self.instance.model[self.instance[feature].declaration].name.span,
            );
            let ty = self.quiet_type(feature);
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
        let goes_in =
            route.segments[0].component == self.instance[feature].component && !self.instance[feature].feature.internal;
        let sender = self.sender(feature).filter(|_| !goes_in);
        let is_fed =
            arrivals.routes.get(&feature).into_iter().flatten().any(|other| self.is_from_inside(other, feature));
        (sender.is_some() || goes_in || !is_fed).then_some((feature, sender))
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

    pub fn link(&mut self, route: &Connection, from: Origin, to: Sink) -> Link {
        let span = self.span_at(route);
        if route.names_a_field {
            self.checker.refuse("a connection to or from one field of a port's data", span, "connect the whole port");
        }
        let transfer =
            if let (Origin::Port(..), Sink::Port(..)) = (from, to) { self.transfer(route) } else { Transfer::Sampled };
        Link { from, to, transfer, active: self.activity(self.instance.connection_conditions(route)), span }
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
        let mut ports: Vec<_> = self.ports.iter().map(|(&feature, &port)| (port, feature)).collect();
        ports.sort_unstable();
        for (port, feature) in ports {
            if self.port(port).is_input && !self.port(port).is_service {
                self.link_port(feature, port, &mut arrivals);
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
        self.add_probes(&arrivals);
        // Two ways to one place, such as through overlapping feature groups, carry one event.
        let mut seen = rustc_hash::FxHashSet::default();
        self.system.links.retain(|link| seen.insert((link.from, link.to, link.active.clone())));
    }

    fn link_port(&mut self, feature: FeatureId, port: (ActorId, PortId), arrivals: &mut Arrivals<'c>) {
        let (to, name) = (Sink::Port(port.0, port.1), self.instance.end_path(End::Feature(feature)));
        // In the draft dialect only `p!` adds to a counter.
        let is_closed = self.system.actors[port.0.index()].program.is_draft
            && self.port(port).is_queued
            && !self.stands_alone(self.instance[feature].component);
        let mut routes = arrivals.routes.get(&feature).cloned().unwrap_or_default();
        routes.retain(|route| !self.is_from_inside(route, feature));
        for route in &routes {
            if let End::Component(_) = route.source {
                self.link_data(route, port, route.source);
                continue;
            }
            let from = match self.start(route, arrivals) {
                Some((_, Some(sender))) => sender,
                Some((source, None)) if is_closed => {
                    let source = self.instance.end_path(End::Feature(source));
                    self.system
                        .assumptions
                        .push(format!("`{source}` has no behaviour, so in the draft dialect it sends nothing"));
                    continue;
                }
                Some((source, None)) => self.open(source, arrivals),
                None => continue,
            };
            let link = self.link(route, from, to);
            self.match_types(route, &link, port, &name);
            self.note_timing(&link, port.0, &name);
            self.system.links.push(link);
        }
        if routes.is_empty() && !is_closed {
            let (from, active) = (self.open(feature, arrivals), self.system.actors[port.0.index()].active.clone());
            self.system.links.push(Link { from, to, transfer: Transfer::Sampled, active, span: self.port(port).span });
        }
    }

    /// Checks that the two ends carry one type, and lets a data port with no initial value start at its source's.
    fn match_types(&mut self, route: &Connection, link: &Link, port: (ActorId, PortId), name: &str) {
        let Some(wanted) = self.port(port).ty.clone() else { return };
        let (carried, is_sent) = match link.from {
            Origin::Port(actor, source) => {
                let source = self.port((actor, source));
                (source.ty.clone(), source.uses.is_sent || source.uses.is_assigned)
            }
            Origin::Open(source) => (self.system.sources[source.index()].ty.clone(), false),
        };
        let fits = carried.as_ref().is_some_and(|carried| self.checker.inference.fits(carried, &wanted));
        if is_sent && !fits && self.port(port).uses.is_read {
            let carried = carried.as_ref().map_or("no data".into(), Type::describe);
            let error = Diagnostic::error(format!("`{name}` takes {}, and is sent {carried}", wanted.describe()));
            self.checker.diagnostics.push(error.at(link.span).help("give both ends one type"));
        }
        let mut initial = None;
        if fits && !self.port(port).is_queued && !wanted.has_initial() {
            let passed =
                self.passed(route).into_iter().rev().filter_map(|feature| self.quiet_type(feature)).collect::<Vec<_>>();
            let is_alike = |ty: &&Type| {
                std::mem::discriminant(&ty.shape) == std::mem::discriminant(&wanted.shape)
                    && ty.cells() == wanted.cells()
            };
            initial = passed.iter().chain(&carried).filter(is_alike).find_map(|ty| ty.initial.clone());
        }
        let own = &mut self.system.actors[port.0.index()].program.ports[port.1.index()].ty;
        own.take_if(|_| is_sent && !fits);
        own.iter_mut().for_each(|ty| ty.initial = ty.initial.take().or(initial.clone()));
    }

    fn note_timing(&mut self, link: &Link, receiver: ActorId, name: &str) {
        let Origin::Port(sender, _) = link.from else { return };
        let [sends, receives] = [sender, receiver].map(|actor| self.system.actors[actor.index()].dispatch.is_some());
        if link.transfer == Transfer::Immediate && sends && receives && self.timing == Timing::Untimed {
            self.system.assumptions.push(format!("with no instants, the immediate connection to `{name}` is sampled"));
        }
    }

    fn link_trigger(&mut self, feature: FeatureId, to: Sink, arrivals: &mut Arrivals<'c>) {
        let routes = arrivals.routes.get(&feature).cloned().unwrap_or_default();
        for route in &routes {
            if let Some((source, sender)) = self.start(route, arrivals) {
                let from = sender.unwrap_or_else(|| self.open(source, arrivals));
                let link = self.link(route, from, to);
                self.system.links.push(link);
            }
        }
        if let Some(from) = self.sender(feature).or_else(|| routes.is_empty().then(|| self.open(feature, arrivals))) {
            let (active, span) =
                (self.activity_of(self.instance[feature].component), self.span_of(self.instance[feature].component));
            self.system.links.push(Link { from, to, transfer: Transfer::Sampled, active, span });
        }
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
