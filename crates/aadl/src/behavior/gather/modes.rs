//! The mode machines of an instance, and when its parts are active.

use super::Gatherer;
use crate::behavior::system::{Activity, Machine, MachineId, Switch};
use crate::{ComponentId, Condition, End, FeatureId, Instance, MemberId, MemberKind};

fn features_of(instance: &Instance<'_>, id: ComponentId, transition: MemberId) -> Vec<FeatureId> {
    let MemberKind::ModeTransition(transition) = &instance.model[transition].kind else { return Vec::new() };
    let ends = transition.triggers.iter().flat_map(|path| instance.follow(id, &path.steps));
    let mut work: Vec<_> =
        ends.filter_map(|end| if let End::Feature(feature) = end { Some(feature) } else { None }).collect();
    let mut leaves = Vec::new();
    while let Some(feature) = work.pop() {
        work.extend(instance[feature].members());
        leaves.extend((instance[feature].members().len() == 0).then_some(feature));
    }
    leaves
}

/// The features that trigger a component's mode transitions, each once and in order.
pub fn trigger_features(instance: &Instance<'_>, id: ComponentId) -> Vec<FeatureId> {
    let mut features: Vec<_> =
        instance.mode_transitions(id).flat_map(|transition| features_of(instance, id, transition)).collect();
    features.sort_unstable();
    features.dedup();
    features
}

impl Gatherer<'_, '_, '_> {
    fn declared_modes(&self, id: ComponentId) -> Vec<MemberId> {
        let is_own =
            |mode: &MemberId| matches!(self.instance.model[*mode].kind, MemberKind::Mode { required: false, .. });
        self.instance.modes(id).filter(is_own).collect()
    }

    /// A parent's machine comes before those of its parts.
    pub fn add_machines(&mut self) {
        let (instance, model) = (self.instance, self.instance.model);
        for id in instance.components() {
            let modes = self.declared_modes(id);
            if modes.is_empty() {
                continue;
            }
            let position = |name: &crate::Name| modes.iter().position(|&mode| model[mode].name == *name);
            let features = trigger_features(instance, id);
            let mut switches = Vec::new();
            for member in instance.mode_transitions(id) {
                let MemberKind::ModeTransition(transition) = &model[member].kind else { continue };
                let own = features_of(instance, id, member);
                let triggers: Vec<_> = own.iter().filter_map(|feature| features.binary_search(feature).ok()).collect();
                let span = model[member].span;
                if triggers.is_empty() {
                    self.checker.refuse(
                        "a mode transition whose trigger is no port of the instance",
                        span,
                        "name an event port",
                    );
                }
                for (from, to) in transition
                    .sources
                    .iter()
                    .filter_map(|source| position(source).zip(position(&transition.destination)))
                {
                    switches.push(Switch { from, to, triggers: triggers.clone(), span });
                }
            }
            let initial =
                modes.iter().position(|&mode| matches!(model[mode].kind, MemberKind::Mode { initial: true, .. }));
            if initial.is_none() {
                self.checker.refuse(
                    "a component with modes and no initial one",
                    model[modes[0]].span,
                    "write `initial mode`",
                );
            }
            let machine = Machine {
                path: instance.path(id),
                span: self.span_of(id),
                modes: modes.iter().map(|&mode| (model[mode].name.to_string(), model[mode].name.span)).collect(),
                initial: initial.unwrap_or(0),
                switches,
                triggers: features.iter().map(|&feature| instance.end_path(End::Feature(feature))).collect(),
                active: self.activity_of(id),
            };
            self.machines.insert(id, (MachineId::at(self.system.machines.len()), modes));
            self.system.machines.push(machine);
        }
    }

    pub fn activity(&mut self, conditions: Vec<Condition>) -> Activity {
        let mut activity = Activity::new();
        for Condition { component, modes } in conditions {
            let Some((machine, own)) = self.machines.get(&component) else {
                let what =
                    format!("`{}` as a root, since its parts follow modes that it requires,", self.name_of(component));
                self.checker.refuse(&what, self.span_of(component), "choose a root that has those modes");
                continue;
            };
            let positions: Vec<_> = (0..own.len()).filter(|&at| modes.contains(&own[at])).collect();
            activity.extend((positions.len() < own.len()).then_some((*machine, positions)));
        }
        activity.sort();
        activity.dedup();
        activity
    }

    pub fn activity_of(&mut self, id: ComponentId) -> Activity {
        self.activity(self.instance.ancestors(id).filter_map(|id| self.instance.active_when(id)).collect())
    }

    /// The machine that a component's own modes belong to, and its name for each of that machine's modes.
    pub fn own_modes(&self, id: ComponentId) -> Option<(MachineId, Vec<String>)> {
        let mut found: Option<(MachineId, Vec<String>)> = None;
        for name in self.instance.modes(id).map(|mode| &self.instance.model[mode].name) {
            let Condition { component, modes } = self.instance.condition(id, [name])?;
            let (machine, all) = self.machines.get(&component)?;
            let (_, names) = found.get_or_insert_with(|| (*machine, vec![String::new(); all.len()]));
            names
                .iter_mut()
                .zip(all)
                .filter(|(_, mode)| modes.contains(mode))
                .for_each(|(own, _)| *own = name.to_string());
        }
        found
    }
}
