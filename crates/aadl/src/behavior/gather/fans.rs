//! Ports whose `Fan_Out_Policy` passes each item on to one recipient.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Gatherer, leaves};
use crate::behavior::check::Holder;
use crate::behavior::system::Fan;
use crate::{ComponentId, Connection, ConnectionKind, End, FeatureId, MemberId};

/// A recipient: the connection to it, the component at that connection's far end, and the element of an array of ports.
type Branch = (MemberId, ComponentId, Option<FeatureId>);

#[derive(Default)]
pub struct Fans {
    /// The policy of each port that has another than `Broadcast`, in lower case.
    policies: FxHashMap<FeatureId, String>,
    /// The fan and the position of each recipient, for the ports that have several.
    branches: FxHashMap<(FeatureId, Branch), (usize, usize)>,
}

impl Gatherer<'_, '_, '_> {
    pub fn add_fans(&mut self) {
        if self.system.actors.is_empty() {
            return;
        }
        for feature in self.instance.features() {
            let policy = self.word(Holder::Feature(feature), "Fan_Out_Policy").filter(|(word, _)| word != "broadcast");
            self.fans.policies.extend(policy.map(|(word, _)| (feature, word)));
        }
        let mut found: BTreeMap<FeatureId, BTreeMap<Branch, Vec<_>>> = BTreeMap::new();
        for route in self.routes.iter().filter(|route| route.kind != ConnectionKind::Access) {
            for (feature, branch) in self.forks(route) {
                let active = self.activity(self.instance.connection_conditions(route));
                found.entry(feature).or_default().entry(branch).or_default().push(active);
            }
        }
        for (feature, branches) in found.into_iter().filter(|(_, branches)| branches.len() > 1) {
            let (name, policy) = (self.instance.end_path(End::Feature(feature)), &self.fans.policies[&feature]);
            let takes_turns = policy == "roundrobin";
            if !takes_turns && policy != "selective" {
                let what = format!("the Fan_Out_Policy of `{name}`, which keeps a queue for its recipients to share,");
                let span = self.instance.model[self.instance[feature].declaration].name.span;
                self.checker.refuse(&what, span, "use `Selective`, which may pick any recipient and keeps no queue");
            }
            self.system.assumptions.push(match takes_turns {
                true => format!("`{name}` serves its recipients in the order in which their connections are declared"),
                false => format!("`{name}` may pass each item on to any one of its recipients"),
            });
            let fan = self.system.fans.len();
            self.fans.branches.extend(branches.keys().enumerate().map(|(at, &branch)| ((feature, branch), (fan, at))));
            self.system.fans.push(Fan { name, takes_turns, branches: branches.into_values().collect() });
        }
    }

    /// The fans that a route passes, each with the branch that it takes.
    pub fn fans_on(&mut self, route: &Connection) -> Vec<(usize, usize)> {
        self.forks(route).iter().filter_map(|fork| self.fans.branches.get(fork).copied()).collect()
    }

    fn forks(&mut self, route: &Connection) -> Vec<(FeatureId, Branch)> {
        let (instance, mut found) = (self.instance, Vec::new());
        for (at, segment) in route.segments.iter().enumerate().filter(|_| !self.fans.policies.is_empty()) {
            let starts = self.starts_of(route, at);
            let Some(&feature) = starts.iter().find(|start| self.fans.policies.contains_key(start)) else { continue };
            if starts.len() > 1 {
                let what = "a Fan_Out_Policy on a port that connections pass as part of a group or an array";
                self.checker.refuse(what, instance.model[segment.declaration].span, "connect that port by itself");
            }
            let far = match route.segments.get(at + 1) {
                Some(next) if instance[next.component].parent == Some(segment.component) => next.component,
                Some(_) => segment.component,
                None => instance.component_of(route.destination),
            };
            let is_element = |id: FeatureId| !instance.model[instance[id].declaration].dimensions.is_empty();
            let element = match route.destination {
                End::Feature(id) if at + 1 == route.segments.len() && is_element(id) => Some(id),
                _ => None,
            };
            found.push((feature, (segment.declaration, far, element)));
        }
        found
    }

    /// The ports at which one of a route's segments may start.
    fn starts_of(&self, route: &Connection, at: usize) -> Vec<FeatureId> {
        let (instance, segment) = (self.instance, route.segments[at]);
        let (Some(before), Some(connection)) = (at.checked_sub(1), instance.model[segment.declaration].connection())
        else {
            return leaves(instance, [route.source]);
        };
        let before = route.segments[before].component;
        let owner = if instance[before].parent == Some(segment.component) { before } else { segment.component };
        let paths = std::iter::once(&connection.source).chain(connection.both_ways.then_some(&connection.destination));
        let ends = paths.flat_map(|path| instance.follow(segment.component, &path.steps));
        leaves(instance, ends.filter(|&end| instance.component_of(end) == owner))
    }
}
