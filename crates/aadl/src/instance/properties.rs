//! Property lookup in an instance.
//!
//! The strongest association is the outermost `applies to`. Then come the element's declaration, its classifier,
//! for an `inherit` property the enclosing element, and the default.

use rustc_hash::FxHashMap;

use super::{ComponentId, Connection, End, FeatureId, Instance, Segment};
use crate::name::Key;
use crate::property::{Association, DefinitionId, Found, settle};
use crate::{ClassifierId, MemberId, Setting};

/// Something in an instance that has properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Component(ComponentId),
    Feature(FeatureId),
    /// A component's declared connection, call, mode or mode transition.
    Member(ComponentId, MemberId),
}

impl From<ComponentId> for Element {
    fn from(id: ComponentId) -> Self {
        Self::Component(id)
    }
}

impl From<FeatureId> for Element {
    fn from(id: FeatureId) -> Self {
        Self::Feature(id)
    }
}

impl From<End> for Element {
    fn from(end: End) -> Self {
        match end {
            End::Feature(id) => id.into(),
            End::Component(id) => id.into(),
        }
    }
}

impl From<Segment> for Element {
    fn from(segment: Segment) -> Self {
        Self::Member(segment.component, segment.declaration)
    }
}

/// The `applies to` associations on each element, strongest first.
pub(super) type Contained<'m> = FxHashMap<Element, Vec<&'m Association>>;

impl<'m> Instance<'m> {
    /// The value of a property such as `Period` or `Data_Model::Initial_Value`, if it has one or a default.
    pub fn property(&self, element: impl Into<Element>, property: &str) -> Option<Setting> {
        let element = element.into();
        settle(self.model, self.model.property_named(property)?, &|property| self.bearing_on(element, property))
    }

    /// The value that any segment gives to a property such as `Timing`, or else one of the two ends, as in AADL 2.0.
    pub fn connection_property(&self, connection: &Connection, property: &str) -> Option<Setting> {
        let outermost = *connection.segments.iter().min_by_key(|segment| segment.component)?;
        let find = |property| {
            let segments =
                std::iter::once(outermost).chain(connection.segments.iter().copied().filter(move |&s| s != outermost));
            let inherited = self.with_inherited(outermost.component.into(), property);
            let own = segments.flat_map(move |segment| self.associations(segment.into(), property));
            let ends = [connection.destination, connection.source].into_iter();
            let own = own.chain(ends.flat_map(move |end| self.associations(end.into(), property)));
            let all = own.chain(inherited.take(if self.model.definition(property).inherit { usize::MAX } else { 0 }));
            all.filter_map(|found| self.in_its_binding(found))
        };
        settle(self.model, self.model.property_named(property)?, &find)
    }

    pub(super) fn bearing_on(&self, element: Element, property: DefinitionId) -> impl Iterator<Item = Found<'m>> {
        self.with_inherited(element, property).filter_map(|found| self.in_its_binding(found))
    }

    /// The associations for every binding.
    pub(super) fn with_inherited(&self, element: Element, property: DefinitionId) -> impl Iterator<Item = Found<'m>> {
        let inherit = self.model.definition(property).inherit;
        let outer = move |element: &Element| match *element {
            _ if !inherit => None,
            Element::Component(id) => self[id].parent.map(Element::Component),
            Element::Feature(id) => Some(self[id].group.map_or(self[id].component.into(), Element::Feature)),
            Element::Member(id, _) => Some(id.into()),
        };
        std::iter::successors(Some(element), outer).flat_map(move |element| self.associations(element, property))
    }

    fn declared_as(&self, element: Element) -> (ComponentId, Option<MemberId>, Option<ClassifierId>) {
        match element {
            Element::Component(id) => (id, self[id].declaration, self[id].classifier),
            Element::Feature(id) => (self[id].component, Some(self[id].declaration), self[id].classifier),
            Element::Member(id, member) => {
                (id, Some(member), self[id].classifier.and_then(|within| self.model.classifier_of(within, member)))
            }
        }
    }

    fn associations(&self, element: Element, property: DefinitionId) -> impl Iterator<Item = Found<'m>> {
        let (component, member, classifier) = self.declared_as(element);
        let contained = self.contained.get(&element).into_iter().flatten().copied();
        (contained.filter(move |association| association.property == property))
            .chain(self.model.member_associations(member, property))
            .chain(self.model.classifier_associations(classifier, property))
            .map(move |association| (association, Some(component)))
    }

    /// Hands each `applies to` association to the elements that it names. Outer ones are met first.
    pub(super) fn distribute_associations(&mut self) {
        let model = self.model;
        let groups = self.features().filter(|&id| self[id].shape.is_some()).map(End::Feature);
        let mut contained = Contained::default();
        for holder in self.components().map(End::Component).chain(groups) {
            let (_, member, classifier) = self.declared_as(holder.into());
            let on_member = member.into_iter().flat_map(|id| model.refinements(id)).map(|member| &member.properties);
            let on_classifier = classifier.into_iter().flat_map(|id| model.lineage(id)).map(|id| &model[id].properties);
            for (path, association) in on_member.chain(on_classifier).flat_map(|all| all.contained.values().flatten()) {
                let Some((last, before)) = path.steps.split_last() else { continue };
                for end in self.follow_from(holder, before) {
                    let parts = self.follow_from(end, std::slice::from_ref(last)).into_iter().map(Element::from);
                    for element in parts.chain(self.other_member(end, last.name.key)) {
                        contained.entry(element).or_default().push(association);
                    }
                }
            }
        }
        self.contained = contained;
    }

    /// The member of that name, unless it is a subcomponent or feature.
    fn other_member(&self, within: End, key: Key) -> Option<Element> {
        let End::Component(id) = within else { return None };
        let member =
            self.model.member_by_key(self[id].classifier?, key).filter(|_| self.part(within, key).is_none())?;
        Some(Element::Member(id, member))
    }
}
