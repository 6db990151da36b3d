//! Modes, mode transitions and `in modes`.

use base::Diagnostic;

use crate::{ClassifierId, MemberKind, ModeTransition, Model, Name};

impl Model {
    /// Fails unless a classifier has this mode, or may have it.
    pub(crate) fn check_mode(&self, id: ClassifierId, mode: &Name) -> Result<(), Diagnostic> {
        let is_mode =
            |member: crate::MemberId| matches!(self[member].kind, MemberKind::Mode { .. } | MemberKind::Unreadable);
        if self.member_by_key(id, mode.key).is_some_and(is_mode) || self.is_incomplete(id) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("`{}` has no mode `{mode}`", self[id].name)).at(mode.span);
        let members = self.affordable(self.lineage(id).flat_map(|id| &self[id].own));
        Err(error.suggest(mode.as_str(), members.filter(|&&member| is_mode(member)).map(|&member| &self[member].name)))
    }
}

pub(super) fn check(model: &Model, id: ClassifierId) -> Vec<Diagnostic> {
    let mut problems = Vec::from_iter(check_initial(model, id));
    let annex_modes = model[id].annexes.iter().flat_map(|annex| &annex.in_modes);
    problems.extend(annex_modes.filter_map(|mode| model.check_mode(id, mode).err()));
    for &member in &model[id].own {
        let kind = &model[member].kind;
        for used in &model[member].in_modes {
            let named = model.member_by_key(id, used.mode.key).map(|named| &model[named].kind);
            let during = matches!(
                (kind, named),
                (MemberKind::Connection(_) | MemberKind::Flow(_), Some(MemberKind::ModeTransition(_)))
            );
            problems.extend((!during).then(|| model.check_mode(id, &used.mode).err()).flatten());
            if let Some((inner, mode)) = model.classifier_of(id, member).zip(used.maps_to.as_ref()) {
                problems.extend(model.check_mode(inner, mode).err());
            }
        }
        if let MemberKind::ModeTransition(transition) = kind {
            check_transition(model, id, transition, &mut problems);
        }
    }
    problems
}

fn check_initial(model: &Model, id: ClassifierId) -> Option<Diagnostic> {
    let own = |id: ClassifierId| model[id].own.iter().map(|&member| &model[member]);
    let first = own(id).find(|member| matches!(member.kind, MemberKind::Mode { required: false, .. }))?;
    let all = || model.lineage(id).flat_map(own);
    let mut initial = all().filter(|member| matches!(member.kind, MemberKind::Mode { initial: true, .. }));
    let unsure = || model.is_incomplete(id) || all().any(|member| matches!(member.kind, MemberKind::Unreadable));
    let (fault, at, help) = match (initial.next(), initial.next()) {
        (None, _) if !unsure() => ("no initial mode", first, "write `initial mode` for one of them"),
        (Some(one), Some(_)) => ("more than one initial mode", one, "keep `initial` on one of them"),
        _ => return None,
    };
    Some(Diagnostic::error(format!("`{}` has {fault}", model[id].name)).at(at.name.span).help(help))
}

fn check_transition(model: &Model, id: ClassifierId, transition: &ModeTransition, problems: &mut Vec<Diagnostic>) {
    let modes = transition.sources.iter().chain([&transition.destination]);
    problems.extend(modes.filter_map(|mode| model.check_mode(id, mode).err()));
    for trigger in &transition.triggers {
        match model.walk(id, &trigger.steps, "port").map(|walk| walk.last().map(|(_, last)| &model[last].kind)) {
            Ok(None | Some(MemberKind::Feature(_) | MemberKind::Unreadable)) => {}
            Ok(Some(kind)) => {
                let error = Diagnostic::error(format!("`{trigger}` is {kind}, and cannot trigger a mode transition"));
                problems.push(error.at(trigger.span).help("name a port"));
            }
            Err(error) => problems.push(error),
        }
    }
}
