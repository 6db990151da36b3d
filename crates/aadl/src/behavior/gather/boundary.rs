//! The root's ports as the gates of an automaton.

use rustc_hash::FxHashSet;

use super::links::Arrivals;
use super::{Gatherer, leaves};
use crate::behavior::Tap;
use crate::behavior::system::{Activity, Origin, Probe};
use crate::{End, FeatureId, FeatureKind, Instance};

/// A tap for each direction of each of the root's ports, the inputs first.
pub fn gates(instance: &Instance<'_>) -> Vec<Tap> {
    let mut ports = leaves(instance, instance[Instance::ROOT].features().map(End::Feature));
    ports.retain(|&id| {
        let feature = instance[id].feature;
        !feature.internal && (feature.kind.is_port() || feature.kind == FeatureKind::Abstract)
    });
    ports.sort_unstable();
    let side = |is_input: bool| {
        let faces = move |id: &&FeatureId| {
            let direction = instance[**id].feature.direction;
            if is_input { direction.incoming() } else { direction.outgoing() }
        };
        ports.iter().filter(faces).map(move |&id| {
            let span = instance.model[instance[id].declaration].name.span;
            Tap { port: instance.feature_name(id), is_input, signal: None, span }
        })
    };
    side(true).chain(side(false)).collect()
}

impl Gatherer<'_, '_, '_> {
    pub fn add_gates(&mut self, taps: &[(&Tap, FeatureId)], arrivals: &Arrivals<'_>, linked: &mut Arrivals<'_>) {
        let is_leaf = self.instance[Instance::ROOT].children().len() == 0;
        let starts = self.routes.iter().map(|route| route.source);
        let connected: FxHashSet<_> = starts.chain(self.routes.iter().map(|route| route.destination)).collect();
        let mut probes = Vec::new();
        // An input may be passed straight out again, and then has no source until the outputs have been followed.
        for &(tap, feature) in taps.iter().rev() {
            let is_connected =
                is_leaf || connected.contains(&End::Feature(feature)) || self.ports.contains_key(&feature);
            let feeds = if tap.is_input {
                let own = linked.sources.iter().filter(|((source, _), _)| *source == feature);
                own.map(|(_, &source)| (Origin::Open(source), Activity::new())).collect()
            } else if is_connected {
                self.feeds(tap, feature, arrivals, linked)
            } else {
                Vec::new()
            };
            if !is_connected && feeds.is_empty() {
                self.system.assumptions.push(format!("`{}` is connected to nothing, so nothing passes it", tap.port));
            }
            let (name, span, is_input) = (tap.port.clone(), tap.span, tap.is_input);
            probes.push(Probe { name, span, signal: None, intake: None, feeds, is_input, is_connected });
        }
        probes.reverse();
        self.system.probes = probes;
    }
}
