//! The two views of what is connected: OSATE's connections, and the routes that behaviour needs.

use base::Diagnostic;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::hops::{Hops, Keys, Splitter};
use super::trace::trace;
use super::{ComponentId, Connection, End, FeatureId, Instance, ShapeId};
use crate::{ConnectionKind, FeatureKind};

impl<'m> Instance<'m> {
    /// Every way that data, events and access take. Beyond [`Self::connections`], these:
    ///
    /// - end at each feature for which `taps` holds, from either side, and start from it outwards;
    /// - start inwards from each input that nothing is connected to outside, as they do from the root's;
    /// - go on inside threads and devices, and through components that only pass things on;
    /// - start and end at internal features, and may name a field of some data;
    /// - run both ways along an access connection, whatever its arrow.
    ///
    /// A route arrives from inside where its last segment lies in the destination's own component.
    pub fn routes(&self, taps: impl Fn(FeatureId) -> bool) -> Result<Vec<Connection>, Vec<Diagnostic>> {
        trace(self, Some(&taps))
    }

    pub(super) fn end_to_end(&self) -> Result<Vec<Connection>, Vec<Diagnostic>> {
        let mut told = FxHashSet::default();
        let all = (0..self.shapes.len()).flat_map(|shape| &self.shape_hops(ShapeId::at(shape)).errors);
        let errors: Vec<_> = all.filter(|error| told.insert(error.span)).cloned().collect();
        if errors.is_empty() { trace(self, None) } else { Err(errors) }
    }

    /// An error for each connection that is left out, where only the instance shows why: through a prototype, a
    /// refinement or a nested group.
    pub(super) fn direction_clashes(&self) -> impl Iterator<Item = Diagnostic> {
        let mut told = FxHashSet::default();
        let all = (0..self.shapes.len()).flat_map(|shape| &self.shape_hops(ShapeId::at(shape)).clashes);
        all.filter(move |member| told.insert(**member)).map(|&member| {
            let error =
                Diagnostic::error("this joins two features whose directions do not fit").at(self.model[member].span);
            error.help("check the inner feature groups, prototype bindings and refinements of its ends")
        })
    }

    /// An error for each `Timing` that contradicts another on the same connection.
    pub(super) fn timing_conflicts(&self) -> impl Iterator<Item = Diagnostic> {
        let mut told = FxHashSet::default();
        self.connections.iter().filter(|connection| connection.segments.len() > 1).filter_map(move |connection| {
            let settings = connection.segments.iter().filter_map(|&segment| self.property(segment, "Timing"));
            let mut set = settings.filter(|setting| setting.span.is_some());
            let first = set.next()?;
            let other = set.find(|other| other.value != first.value).filter(|other| told.insert(other.span))?;
            let [from, to] = [connection.source, connection.destination].map(|end| self.end_path(end));
            let message = format!("the connection from `{from}` to `{to}` has two different values of `Timing`");
            Some(Diagnostic::error(message).at(other.span).help("set it on one of its segments only"))
        })
    }

    pub(super) fn shape_hops(&self, shape: ShapeId) -> &Hops<'m> {
        let split = || Splitter { model: self.model, shapes: &self.shapes }.hops(shape);
        self.shapes[shape.index()].hops.get_or_init(split)
    }

    pub(super) fn kind_between(&self, source: End, destination: End) -> ConnectionKind {
        let kinds = [source, destination].map(|end| match end {
            End::Feature(id) => Some(self[id].feature.kind),
            End::Component(_) => None,
        });
        let any = |test: fn(FeatureKind) -> bool| kinds.iter().flatten().any(|&kind| test(kind));
        match () {
            () if any(FeatureKind::is_port) => ConnectionKind::Port,
            () if any(|kind| kind == FeatureKind::Parameter) => ConnectionKind::Parameter,
            () if any(FeatureKind::is_access) || kinds.contains(&None) => ConnectionKind::Access,
            () if any(|kind| kind == FeatureKind::Group) => ConnectionKind::FeatureGroup,
            () => ConnectionKind::Feature,
        }
    }

    /// The subcomponent and features that lead to an end from `within`, outermost first.
    pub(super) fn way_to(&self, end: End, within: ComponentId) -> SmallVec<[End; 4]> {
        let mut way = SmallVec::new();
        if let End::Feature(id) = end {
            way.extend(self.enclosing(id).map(End::Feature));
        }
        way.extend(Some(self.component_of(end)).filter(|&component| component != within).map(End::Component));
        way.reverse();
        way
    }

    pub(super) fn keys(&self, way: &[End]) -> Keys {
        way.iter().filter_map(|&end| Some(self.declaration(end)?.name.key)).collect()
    }
}
