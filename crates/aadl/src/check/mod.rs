//! The rules that a resolved model must keep.

mod connections;
mod containment;
mod modes;

use crate::classifier::Origin;
use crate::findings::{Cause, Finding};
use crate::{ClassifierId, MemberKind, Model};

pub(crate) fn check(model: &Model) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report =
        |owner, diagnostic| findings.push(Finding { diagnostic, owner: Some(owner), cause: Cause::Mistake });
    let all = (0..model.classifiers.len()).map(ClassifierId::at);
    for id in all.filter(|&id| model.origin(model[id].name.span) != Origin::BuiltIn) {
        let mut problems = modes::check(model, id);
        problems.extend(containment::check_parent(model, id));
        for &member in &model[id].own {
            match &model[member].kind {
                MemberKind::Connection(connection) => problems.extend(connections::check(model, member, connection)),
                MemberKind::Subcomponent(category) => {
                    problems.extend(containment::check_category(model, member, *category))
                }
                MemberKind::Flow(paths) => {
                    problems.extend(
                        paths
                            .iter()
                            .filter_map(|path| model.walk(id, &path.steps, "feature, flow or connection").err()),
                    );
                }
                _ => {}
            }
        }
        problems.into_iter().for_each(|problem| report(id, problem));
    }
    containment::cycles(model).into_iter().for_each(|(id, problem)| report(id, problem));
    findings
}
