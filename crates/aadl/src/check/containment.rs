//! What a component may contain and extend.

use base::Diagnostic;

use crate::findings::Cause;
use crate::member::{Target, with_article};
use crate::{Category, ClassifierId, MemberId, MemberKind, Model};

fn may_contain(outer: Category) -> &'static [Category] {
    use Category::*;
    match outer {
        Abstract | FeatureGroup => &[],
        Bus | VirtualBus => &[VirtualBus],
        Data | Subprogram => &[Data, Subprogram],
        Device => &[Bus, Data, VirtualBus],
        Memory => &[Bus, Memory, VirtualBus],
        Process | ThreadGroup => &[Data, Subprogram, SubprogramGroup, Thread, ThreadGroup],
        Processor => &[Bus, Memory, VirtualBus, VirtualProcessor],
        SubprogramGroup | Thread => &[Data, Subprogram, SubprogramGroup],
        System => &[
            Bus,
            Data,
            Device,
            Memory,
            Process,
            Processor,
            Subprogram,
            SubprogramGroup,
            System,
            VirtualBus,
            VirtualProcessor,
        ],
        VirtualProcessor => &[VirtualBus, VirtualProcessor],
    }
}

pub(super) fn check_category(model: &Model, member: MemberId, inner: Category) -> Option<(Cause, Diagnostic)> {
    let outer = model[model[member].owner].category;
    if [outer, inner].contains(&Category::Abstract) || may_contain(outer).contains(&inner) {
        return None;
    }
    let error = Diagnostic::error(format!("{} cannot contain {}", with_article(outer), with_article(inner)));
    let error = error.at(model[member].name.span);
    if outer == Category::System && matches!(inner, Category::Thread | Category::ThreadGroup) {
        return Some((Cause::Formality, error.help("put it in a process")));
    }
    let allowed: Vec<_> = may_contain(outer).iter().map(Category::to_string).collect();
    Some((Cause::Breach, error.help(format!("it may contain: {}", allowed.join(", ")))))
}

/// An implementation extends only those of its own type, or of an ancestor of that.
pub(super) fn check_parent(model: &Model, id: ClassifierId) -> Option<Diagnostic> {
    let (own, inherited) = (model[id].component_type?, model[model[id].extends?].component_type?);
    if model.lineage(own).any(|ancestor| ancestor == inherited) || model.is_incomplete(own) {
        return None;
    }
    let (own, inherited) = (&model[own].name, model.qualified_name(inherited));
    let error = Diagnostic::error(format!(
        "`{}` extends an implementation of `{inherited}`, which `{own}` does not extend",
        model[id].name
    ));
    Some(error.at(model[id].name.span).help(format!("add `extends {inherited}` to `{own}`")))
}

/// The classifiers directly inside one, each with the member that puts it there, and its parent.
fn parts(model: &Model, id: ClassifierId) -> impl Iterator<Item = (ClassifierId, Option<MemberId>)> {
    let nests = |member: &&MemberId| match model[**member].kind {
        MemberKind::Feature(feature) => feature.kind == crate::FeatureKind::Group,
        ref kind => matches!(kind, MemberKind::Subcomponent(_)),
    };
    let inside = model[id].own.iter().filter(nests).filter_map(|&member| match model[member].classifier.target {
        Target::Classifier(inner) => Some((inner, Some(member))),
        _ => None,
    });
    inside.chain(model.parent(id).map(|parent| (parent, None)))
}

pub(super) fn cycles(model: &Model) -> Vec<(ClassifierId, Diagnostic)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Never,
        Open,
        Done,
    }
    let mut visits = vec![Visit::Never; model.classifiers.len()];
    let mut found = Vec::new();
    for start in (0..visits.len()).map(ClassifierId::at) {
        if visits[start.index()] != Visit::Never {
            continue;
        }
        visits[start.index()] = Visit::Open;
        // Each entry has the last member on the way to it, since a cycle may close through `extends`.
        let mut stack = vec![(start, None, parts(model, start))];
        while let Some((id, via, rest)) = stack.last_mut() {
            let Some((inner, member)) = rest.next() else {
                visits[id.index()] = Visit::Done;
                stack.pop();
                continue;
            };
            match (visits[inner.index()], member.or(*via)) {
                (Visit::Never, via) => {
                    visits[inner.index()] = Visit::Open;
                    stack.push((inner, via, parts(model, inner)));
                }
                (Visit::Open, Some(member)) => found.push((*id, model.contains_itself(inner, member))),
                _ => {}
            }
        }
    }
    found
}

impl Model {
    pub(crate) fn contains_itself(&self, id: ClassifierId, through: MemberId) -> Diagnostic {
        let error = Diagnostic::error(format!("`{}` contains itself, through `{}`", self[id].name, self[through].name));
        error.at(self[through].name.span).help("give this another classifier")
    }
}
