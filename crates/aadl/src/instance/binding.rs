//! `in binding`: values that hold only on some kinds of processor.

use super::{ComponentId, End, Instance};
use crate::property::{Found, settle};
use crate::{Category, ClassifierId, Value};

/// Virtual processors may be bound to each other in a ring.
const MOST_LAYERS: usize = 16;

impl<'m> Instance<'m> {
    /// Nothing if the association is for another binding. If the binding is open, its value stays unknown.
    pub(super) fn in_its_binding(&self, found @ (association, component): Found<'m>) -> Option<Found<'m>> {
        let specific = association.in_binding.as_deref().filter(|specific| !specific.platforms.is_empty());
        let Some((specific, id)) = specific.zip(component) else { return Some(found) };
        match self.runs_on(id, &specific.platforms, MOST_LAYERS) {
            Some(true) => Some((&specific.association, component)),
            Some(false) => None,
            None => Some(found),
        }
    }

    /// Whether a component runs on one of `platforms`, if that is the same for all that it is bound to.
    fn runs_on(&self, id: ComponentId, platforms: &[ClassifierId], layers: usize) -> Option<bool> {
        let layers = layers.checked_sub(1)?;
        let answer = |host: ComponentId| {
            let mut lineage = self[host].classifier.into_iter().flat_map(|id| self.model.lineage(id));
            match self[host].category {
                _ if lineage.any(|id| platforms.contains(&id)) => Some(true),
                Category::VirtualProcessor => self.runs_on(host, platforms, layers),
                Category::Processor | Category::Device => self[host].classifier.map(|_| false),
                _ => None,
            }
        };
        let mut answers = self.hosts(id)?.into_iter().map(answer);
        let first = answers.next()?;
        first.filter(|_| answers.all(|other| other == first))
    }

    /// The processors that a component is bound to, or that a virtual one is part of.
    fn hosts(&self, id: ComponentId) -> Option<Vec<ComponentId>> {
        let is_processor =
            |&id: &ComponentId| matches!(self[id].category, Category::Processor | Category::VirtualProcessor);
        if let Some(parent) = self[id].parent.filter(is_processor) {
            return Some(vec![parent]);
        }
        let property = self.model.property_named("Actual_Processor_Binding")?;
        let setting = settle(self.model, property, &|property| self.with_inherited(id.into(), property))?;
        let mut hosts = Vec::new();
        for item in setting.fixed().ok()?.items() {
            let Value::Reference(path) = item else { return None };
            // A reference starts at the component that writes it. It counts if only one of them could be that.
            let mut ends =
                self.ancestors(id).map(|from| self.follow(from, &path.steps)).filter(|ends| !ends.is_empty());
            for end in ends.next().filter(|_| ends.next().is_none())? {
                let End::Component(host) = end else { return None };
                hosts.push(host);
            }
        }
        Some(hosts)
    }
}
