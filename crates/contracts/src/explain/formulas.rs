//! The obligations that are formulas.

use base::Diagnostic;
use explicit::Verdict;
use logic::{Atom, Ltl};

use super::counterexample::table;
use super::{Teller, quote};
use crate::design::Purpose;
use crate::problem::{Clause, Problem, formulas_of};
use crate::proof::paper::Paper;
use crate::proof::{Consistency, Member, Outcome, Outcomes, is_usable};
use crate::{Evidence, Kind, Obligation};

/// How many parts or ports a reason names.
const NAMED: usize = 8;

fn some_of<'a>(names: impl Iterator<Item = &'a str>, count: usize) -> String {
    let mut names: Vec<_> = names.take(NAMED).map(|name| format!("`{name}`")).collect();
    names.extend((count > NAMED).then(|| format!("{} more", count - NAMED)));
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

impl Purpose {
    pub fn consistency(&self) -> String {
        match self {
            Self::Contract => "its contract is consistent".into(),
            Self::Behaviour => "its behaviour is consistent with its assumption".into(),
            Self::BehaviourAlone => "its behaviour is consistent".into(),
            Self::Composite | Self::Assembly => "its parts are consistent with each other and its assumption".into(),
            Self::Conformance(parent) => format!("its contract is consistent with the assumption of `{parent}`"),
        }
    }

    /// What the goals claim, if there can be any.
    pub fn goal(&self) -> Option<(Kind, String)> {
        match self {
            Self::Contract | Self::BehaviourAlone | Self::Assembly => None,
            Self::Behaviour => Some((Kind::Behaviour, "its behaviour meets its contract".into())),
            Self::Composite => Some((Kind::Guarantee, "its parts give its guarantee".into())),
            Self::Conformance(parent) => Some((Kind::Conformance, format!("it guarantees as much as `{parent}`"))),
        }
    }

    pub fn demand(&self, part: &str) -> (Kind, String) {
        match self {
            Self::Conformance(parent) => (Kind::Conformance, format!("it assumes no more than `{parent}`")),
            _ => (Kind::Assumption, format!("the assumption of `{part}` is met")),
        }
    }
}

fn skewed(problem: &Problem) -> String {
    format!("it rests on a count of cycles or on prompt delivery, and {}", problem.skew.as_deref().unwrap_or_default())
}

/// Fills in the worst outcome of some clauses, whose owner has the path `part`.
fn judge(obligation: &mut Obligation, problem: &Problem, (clauses, part): (&[Clause], &str), outcomes: &[Outcome]) {
    let with = |verdict| clauses.iter().zip(outcomes).filter(move |(_, outcome)| outcome.verdict() == verdict);
    let Some((first, outcome)) = with(Verdict::Fails).chain(with(Verdict::Unknown)).next() else { return };
    obligation.clauses =
        with(outcome.verdict()).map(|(clause, _)| quote(&clause.written, clause.role, Some(part))).collect();
    match outcome {
        Outcome::Holds => {}
        Outcome::Stopped(stop) => obligation.judge(Verdict::Unknown, stop),
        Outcome::Skewed => obligation.judge(Verdict::Unknown, skewed(problem)),
        Outcome::Fails(word, shown) => {
            obligation.verdict = Verdict::Fails;
            obligation.evidence = Some(Evidence::Table(table(problem, (first, part), word, shown)));
            obligation.reasons.extend(hints(problem, (first, part), shown));
        }
    }
}

/// The likeliest causes of a failure: a port with no connection, and a signal of which its sender says nothing.
fn hints(problem: &Problem, (clause, part): (&Clause, &str), shown: &[Atom]) -> impl Iterator<Item = String> + use<> {
    let signal = |atom: &Atom| &problem.signals[atom.index()];
    let loose = shown.iter().filter_map(|atom| signal(atom).unconnected.as_deref()).collect();
    let atoms = problem.formulas.atoms(clause.formula);
    let from_others = atoms.iter().map(signal).filter(|one| one.driver.is_none_or(|at| problem.parts[at].name != part));
    let unpromised = from_others.filter(|one| one.is_unpromised).map(|one| &*one.name).collect();
    let hint = |(mut names, words): (Vec<&str>, &str)| {
        names.sort_unstable();
        names.dedup();
        (!names.is_empty()).then(|| format!("{words} {}", some_of(names.iter().copied(), names.len())))
    };
    [(loose, "nothing is connected to"), (unpromised, "no guarantee speaks of")].map(hint).into_iter().flatten()
}

fn conflict(obligation: &mut Obligation, problem: &Problem, members: &[Member], is_minimal: bool) {
    let part = |member: &Member| member.part.map(|at| &*problem.parts[at].name);
    let clauses = || members.iter().map(|member| (member.clause(problem), part(member)));
    obligation.clauses = clauses().map(|(clause, part)| quote(&clause.written, clause.role, part)).collect();
    let assumptions = members.iter().flat_map(|member| member.part).flat_map(|at| &problem.parts[at].assumption);
    if !clauses().map(|(clause, _)| clause).chain(assumptions).all(|clause| is_usable(problem, clause)) {
        return obligation.judge(Verdict::Unknown, skewed(problem));
    }
    let which = if members.len() == 1 { "this" } else { "all of these" };
    obligation.judge(Verdict::Fails, format!("unsatisfiable: no run has {which}, so anything would follow"));
    obligation
        .reasons
        .extend((!is_minimal).then(|| "fewer clauses may conflict too: the search for them was cut short".into()));
}

/// Whether each part's assumption can be reached, over the signals that contracts share, from one that no part drives.
fn exposed(problem: &Problem) -> Vec<bool> {
    let atoms = |clauses: &[Clause]| Vec::from_iter(formulas_of(clauses).flat_map(|one| problem.formulas.atoms(one)));
    let signals: Vec<_> =
        problem.parts.iter().map(|part| [atoms(&part.assumption), atoms(&part.guarantee)].concat()).collect();
    let mut users = vec![Vec::new(); problem.signals.len()];
    signals.iter().enumerate().for_each(|(at, own)| own.iter().for_each(|atom| users[atom.index()].push(at)));
    let mut pending: Vec<_> = (0..users.len()).filter(|&at| problem.signals[at].driver.is_none()).collect();
    let mut is_exposed = vec![false; signals.len()];
    while let Some(signal) = pending.pop() {
        for part in std::mem::take(&mut users[signal]) {
            if !std::mem::replace(&mut is_exposed[part], true) {
                pending.extend(signals[part].iter().map(|atom| atom.index()));
            }
        }
    }
    is_exposed
}

impl Teller<'_> {
    pub(super) fn formulas(
        &mut self,
        purpose: &Purpose,
        problem: &Problem,
        outcomes: &Outcomes,
        paper: Option<&Paper>,
    ) {
        let mut consistency = self.obligation(Kind::Consistency, purpose.consistency());
        match &outcomes.consistency {
            Consistency::Holds => {}
            Consistency::Stopped(stop) => consistency.judge(Verdict::Unknown, stop),
            Consistency::Fails(members, is_minimal) => conflict(&mut consistency, problem, members, *is_minimal),
        }
        if consistency.verdict != Verdict::Holds || !matches!(purpose, Purpose::Conformance(_) | Purpose::Assembly) {
            self.analysis.obligations.push(consistency);
        }
        if let Consistency::Fails(..) = outcomes.consistency {
            return;
        }
        let circular = paper.map_or(&[][..], |paper| &paper.circular);
        let names = || circular.iter().map(|&at| &*problem.parts[at].name);
        let circle = format!(
            "circular reasoning: {} keep their promises only if the others do",
            some_of(names(), circular.len())
        );
        self.demands(purpose, problem, outcomes, (circular, &circle));

        let Some((kind, claim)) = purpose.goal() else { return };
        let mut goal = self.obligation(kind, claim);
        judge(&mut goal, problem, (&problem.goals, ""), &outcomes.goals);
        goal.paper = paper.map(|paper| [paper.guarantee, paper.assumptions]);
        if goal.verdict == Verdict::Fails && *purpose == Purpose::Composite {
            let modal = || problem.parts.iter().filter(|part| part.always_active != Ltl::TRUE).map(|part| &*part.name);
            let modal = (modal().count() > 0).then(|| some_of(modal(), modal().count()));
            goal.reasons.extend(
                modal.map(|parts| format!("a part promises nothing once a mode leaves it out, as one may {parts}")),
            );
            goal.reasons
                .extend(problem.parts.is_empty().then(|| "none of its parts has a contract in this viewpoint".into()));
            goal.reasons.extend((goal.paper == Some([Verdict::Holds; 2])).then_some(circle));
        }
        self.analysis.obligations.push(goal);
    }

    fn demands(
        &mut self,
        purpose: &Purpose,
        problem: &Problem,
        outcomes: &Outcomes,
        (circular, circle): (&[usize], &str),
    ) {
        let is_exposed = if *purpose == Purpose::Assembly { exposed(problem) } else { Vec::new() };
        let (mut members, mut unproved) =
            (Vec::from_iter(circular.iter().map(|&at| problem.parts[at].name.clone())), Vec::new());
        for &at in &outcomes.order {
            let part = &problem.parts[at];
            if part.assumption.is_empty() && !part.name.is_empty() {
                continue;
            }
            let (kind, claim) = purpose.demand(&part.name);
            let mut demand = Obligation { span: part.span, ..self.obligation(kind, claim) };
            demand.part = Some(part.name.clone()).filter(|name| !name.is_empty());
            judge(&mut demand, problem, (&part.assumption, &part.name), &outcomes.assumptions[at]);
            if circular.binary_search(&at).is_ok() {
                demand.reasons.insert(0, circle.into());
                demand.circular = std::mem::take(&mut members);
            } else if demand.verdict != Verdict::Holds && is_exposed.get(at) == Some(&true) {
                // With no contract around it, nothing says what the outside does.
                unproved.push(&*part.name);
                continue;
            }
            self.analysis.obligations.push(demand);
        }
        let (whole, viewpoint) = (&self.group.component, &self.group.viewpoint);
        let assumed = |part| format!("`{part}` of `{whole}` gets what it assumes in `{viewpoint}`");
        self.analysis.assumptions.extend(unproved.iter().map(assumed));
        if !unproved.is_empty() {
            let parts = some_of(unproved.iter().copied(), unproved.len());
            let message = format!(
                "`{whole}` has no contract in `{viewpoint}`, and its parts do not give {parts} what is assumed"
            );
            let help = "give it a contract, to say what its environment does and to have this checked";
            self.warnings.push(Diagnostic::warning(message).at(self.group.span).help(help));
        }
    }
}
