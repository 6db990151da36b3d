//! When the parts of an instance are active.

use super::{ComponentId, Connection, Instance};
use crate::{MemberId, MemberKind, Name};

/// A component is in one of some modes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition {
    /// It has modes of its own: required modes are replaced by those that they follow. Only the root's cannot be.
    pub component: ComponentId,
    /// For a connection these may also be mode transitions, during which it is active.
    pub modes: Vec<MemberId>,
}

impl Instance<'_> {
    fn members_where(&self, id: ComponentId, wanted: fn(&MemberKind) -> bool) -> impl Iterator<Item = MemberId> {
        let members = self[id].classifier.map_or(&[][..], |classifier| self.model.members(classifier));
        members.iter().copied().filter(move |&member| wanted(&self.model[member].kind))
    }

    /// The modes of a component, required ones too.
    pub fn modes(&self, id: ComponentId) -> impl Iterator<Item = MemberId> {
        self.members_where(id, |kind| matches!(kind, MemberKind::Mode { .. }))
    }

    pub fn mode_transitions(&self, id: ComponentId) -> impl Iterator<Item = MemberId> {
        self.members_where(id, |kind| matches!(kind, MemberKind::ModeTransition(_)))
    }

    /// What an `in modes` list means in a component, or in the nearest around it that has those modes.
    /// There is no condition if the list is empty.
    pub fn condition<'n>(&self, from: ComponentId, names: impl IntoIterator<Item = &'n Name>) -> Option<Condition> {
        let names: Vec<_> = names.into_iter().collect();
        names.first()?;
        let model = self.model;
        let mode = |id: ComponentId, name: &Name| {
            let member = model.member_by_key(self[id].classifier?, name.key)?;
            matches!(model[member].kind, MemberKind::Mode { .. } | MemberKind::ModeTransition(_)).then_some(member)
        };
        let all_in = |id| Some((id, names.iter().map(|name| mode(id, name)).collect::<Option<Vec<_>>>()?));
        let (mut component, mut modes) = self.ancestors(from).find_map(all_in).unwrap_or((from, Vec::new()));
        while let (Some(parent), Some(declaration)) = (self[component].parent, self[component].declaration)
            && modes.iter().any(|&mode| matches!(model[mode].kind, MemberKind::Mode { required: true, .. }))
        {
            let map = &model[declaration].in_modes;
            let follows = |outer: &MemberId| {
                let name = &model[*outer].name;
                let inner = map.iter().find(|used| used.mode == *name).and_then(|used| used.maps_to.as_ref());
                modes.iter().any(|&mode| model[mode].name == *inner.unwrap_or(name))
            };
            (component, modes) = (parent, self.modes(parent).filter(follows).collect());
        }
        Some(Condition { component, modes })
    }

    /// When a component is active, given that its parent is. With no condition, it always is.
    pub fn active_when(&self, id: ComponentId) -> Option<Condition> {
        self.member_condition(self[id].parent?, self[id].declaration?)
    }

    /// The `in modes` of a component's connection, call sequence or subcomponent.
    pub fn member_condition(&self, id: ComponentId, member: MemberId) -> Option<Condition> {
        self.condition(id, self.model[member].in_modes.iter().map(|used| &used.mode))
    }

    /// All that must hold for a connection to be active: its segments are, and so is every component on its way.
    pub fn connection_conditions(&self, connection: &Connection) -> Vec<Condition> {
        let segments = connection.segments.iter();
        let outermost = segments.clone().map(|segment| segment.component).min().into_iter();
        let components = ([connection.source, connection.destination].into_iter().map(|end| self.component_of(end)))
            .chain(segments.clone().map(|segment| segment.component))
            .chain(outermost.flat_map(|id| self.ancestors(id)));
        let own = segments.filter_map(|segment| self.member_condition(segment.component, segment.declaration));
        let mut conditions: Vec<_> = own.chain(components.filter_map(|id| self.active_when(id))).collect();
        conditions.sort();
        conditions.dedup();
        conditions
    }
}
