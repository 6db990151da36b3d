//! Remote calls: links from the threads that require a subprogram to the thread whose annex serves it.

use std::collections::BTreeMap;

use model::Range;

use super::Gatherer;
use super::links::Arrivals;
use crate::behavior::program::PortId;
use crate::behavior::system::{ActorId, Link, Origin, Sink, Transfer};
use crate::behavior::types::Shape;
use crate::{ConnectionKind, End, FeatureId};

impl Gatherer<'_, '_, '_> {
    /// Joins each caller to its server. A server that no behaviour is connected to may be called at any time.
    pub fn link_services(&mut self, arrivals: &mut Arrivals<'_>) {
        let is_service =
            |&(_, &port): &(&FeatureId, &(ActorId, PortId))| self.port(port).is_service && self.port(port).is_input;
        let mut servers: BTreeMap<_, _> =
            self.ports.iter().filter(is_service).map(|(&feature, _)| (feature, Vec::new())).collect();
        for route in self.routes.iter().filter(|route| route.kind == ConnectionKind::Access) {
            if let (End::Feature(caller), End::Feature(server)) = (route.source, route.destination) {
                servers.entry(server).and_modify(|callers| callers.push((caller, route)));
            }
        }
        for (server, callers) in servers {
            let (actor, port) = self.ports[&server];
            let to = Sink::Port(actor, port);
            let is_unknown =
                |&(caller, _): &(FeatureId, _)| !self.actors.contains_key(&self.instance[caller].component);
            if callers.is_empty() || callers.iter().any(is_unknown) {
                let from = self.open(server, arrivals);
                // Nobody waits for such a call.
                self.system
                    .sources
                    .last_mut()
                    .into_iter()
                    .for_each(|source| source.ty = Some(Shape::Int(Range::point(0)).into()));
                let (active, span) = (self.system.actors[actor.index()].active.clone(), self.port((actor, port)).span);
                self.system.links.push(Link::sampled(from, to, active, span));
            }
            for (caller, route) in callers {
                if let Some(&(actor, port)) = self.ports.get(&caller).filter(|&&port| self.port(port).is_output) {
                    let link = self.link(route, Origin::Port(actor, port), to);
                    self.system.links.push(Link { transfer: Transfer::Sampled, ..link });
                }
            }
        }
    }
}
