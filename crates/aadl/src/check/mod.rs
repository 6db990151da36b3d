//! The rules that a resolved model must keep.

mod connections;
mod containment;
mod modes;

use crate::classifier::Origin;
use crate::findings::{Cause, Finding};
use crate::{ClassifierId, MemberKind, Model};

pub(crate) fn check(model: &Model) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |owner, cause, diagnostic| findings.push(Finding { diagnostic, owner: Some(owner), cause });
    let all = (0..model.classifiers.len()).map(ClassifierId::at);
    for id in all.filter(|&id| model.origin(model[id].name.span) != Origin::BuiltIn) {
        let (mut mistakes, mut breaches) = (Vec::new(), modes::check(model, id));
        breaches.extend(containment::check_parent(model, id));
        for &member in &model[id].own {
            match &model[member].kind {
                MemberKind::Connection(connection) => match connections::check(model, member, connection) {
                    Ok(breach) => breaches.extend(breach),
                    Err(errors) => mistakes.extend(errors),
                },
                MemberKind::Subcomponent(category) => {
                    if let Some((cause, problem)) = containment::check_category(model, member, *category) {
                        report(id, cause, problem);
                    }
                }
                MemberKind::Flow(paths) => {
                    breaches.extend(
                        paths
                            .iter()
                            .filter_map(|path| model.walk(id, &path.steps, "feature, flow or connection").err()),
                    );
                }
                _ => {}
            }
        }
        mistakes.into_iter().for_each(|problem| report(id, Cause::Mistake, problem));
        breaches.into_iter().for_each(|problem| report(id, Cause::Breach, problem));
    }
    containment::cycles(model).into_iter().for_each(|(id, problem)| report(id, Cause::Mistake, problem));
    findings
}
