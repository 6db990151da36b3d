//! From outcomes to obligations in the user's names.

mod annex;
mod counterexample;
mod formulas;

use base::Diagnostic;
use explicit::Verdict;

use crate::annex::Written;
use crate::design::{Group, Plan, Task};
use crate::problem::Role;
use crate::schedule::{Decided, Worked};
use crate::{Analysis, Kind, Obligation, Quote};

/// Adds the obligations of one group to an analysis.
struct Teller<'a> {
    group: &'a Group,
    is_reused: bool,
    analysis: &'a mut Analysis,
    warnings: &'a mut Vec<Diagnostic>,
}

pub(crate) fn explain(plan: &Plan, worked: Vec<Worked>, analysis: &mut Analysis, warnings: &mut Vec<Diagnostic>) {
    for (group, Worked { decided, is_reused, .. }) in plan.groups.iter().zip(worked) {
        let mut teller = Teller { group, is_reused, analysis, warnings };
        match (&group.task, decided) {
            (Task::Formulas(purpose, problem), Decided::Formulas(outcomes, paper)) => {
                teller.formulas(purpose, problem, &outcomes, paper.as_ref());
            }
            (Task::Annex(leaf), Decided::Annex(findings)) => teller.annex(leaf, findings, plan.is_relied_on(group)),
            _ => unreachable!("each group is decided as its task says"),
        }
    }
}

impl Teller<'_> {
    /// An obligation that holds, so far.
    fn obligation(&self, kind: Kind, claim: impl Into<String>) -> Obligation {
        Obligation {
            component: self.group.component.clone(),
            viewpoint: self.group.viewpoint.clone(),
            kind,
            claim: claim.into(),
            part: None,
            span: self.group.span,
            verdict: Verdict::Holds,
            is_reused: self.is_reused,
            reasons: Vec::new(),
            clauses: Vec::new(),
            evidence: None,
            paper: None,
            circular: Vec::new(),
        }
    }
}

impl Obligation {
    fn judge(&mut self, verdict: Verdict, reason: impl ToString) {
        self.verdict = verdict;
        self.reasons.push(reason.to_string());
    }
}

fn quote(written: &Written, role: Role, part: Option<&str>) -> Quote {
    let role = match role {
        Role::Behaviour => "behaviour",
        Role::Assumption => "assumption",
        Role::Guarantee => "guarantee",
    };
    let part = part.filter(|name| !name.is_empty()).map(String::from);
    Quote { role, part, span: written.span, is_always: written.is_always }
}
