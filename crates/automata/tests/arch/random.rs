//! Seeded random hierarchies with every policy.

use std::sync::Arc;

use automata::arch::{
    Bind, Body, Condition, Definition, DefinitionId, Exposure, Filter, Hierarchy, Label, Name, Part, Policy, System,
    Team,
};
use automata::{Action, Builder, Kind, Modality};
use fastrand::Rng;

use crate::naive;

pub const POLICIES: [Policy; 10] = [
    Policy::Handshake,
    Policy::Complete,
    Policy::Interface,
    Policy::Broadcast,
    Policy::Team(Team::Free),
    Policy::Team(Team::ActionIndispensable),
    Policy::Team(Team::StateIndispensable),
    Policy::Team(Team::Any),
    Policy::Buffered(1),
    Policy::Buffered(2),
];

const BY_STATE: Policy = Policy::Team(Team::StateIndispensable);
const KINDS: [Kind; 3] = [Kind::Input, Kind::Output, Kind::Internal];

struct Maker {
    random: Rng,
    hierarchy: Hierarchy,
    /// Automata have many transitions on each action.
    is_dense: bool,
}

pub fn hierarchy(seed: u64) -> Hierarchy {
    let mut maker =
        Maker { random: Rng::with_seed(seed), hierarchy: Hierarchy::default(), is_dense: seed.is_multiple_of(8) };
    let depth = if maker.is_dense { 1 } else { maker.random.u32(1..=3) };
    maker.system(depth, None);
    maker.hierarchy
}

impl Maker {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn add(&mut self, body: Body) -> DefinitionId {
        self.hierarchy.add(Definition::new(format!("D{}", self.hierarchy.definitions().len()), body))
    }

    /// A `polite` automaton sends only that action, and nearly always accepts its inputs.
    fn automaton(&mut self, polite: Option<&str>) -> DefinitionId {
        let mut builder = Builder::new("");
        let count = if self.is_dense { self.random.usize(5..=9) } else { self.random.usize(1..=3) };
        let states: Vec<_> = (0..count).map(|at| builder.state(&format!("s{at}"))).collect();
        builder.mark_initial(states[0]);
        for &state in &states {
            self.one_in(10).then(|| builder.mark_initial(state));
            (!self.one_in(3)).then(|| builder.mark_final(state));
        }
        let shared: Vec<String> =
            ["x", "y"][..self.random.usize(..10).saturating_sub(7)].iter().map(|&name| name.into()).collect();
        let is_labelled = self.one_in(6);
        for _ in 0..self.random.u32(1..=3) {
            let name = self.random.choice(["a", "b", "c"]).unwrap();
            let kind = match polite {
                Some(own) => KINDS[usize::from(name == own)],
                None => KINDS[self.random.usize(..5) / 2],
            };
            let mut party =
                |without| (is_labelled && kind != without).then(|| self.random.choice(["x", "y"]).unwrap().into());
            let action = builder.action(Action {
                name: name.into(),
                kind,
                sender: party(Kind::Input),
                receiver: party(Kind::Output),
            });
            for &source in &states {
                let least = usize::from(polite.is_some() && kind == Kind::Input && !self.one_in(6));
                for _ in 0..self.random.usize(least..=if self.is_dense { 8 } else { 2 }) {
                    let modality = if self.one_in(6) { Modality::May } else { Modality::Must };
                    builder.transition(source, action, modality, self.random.choice(&states).copied().unwrap());
                }
            }
        }
        self.add(Body::Automaton { automaton: Arc::new(builder.finish()), shared })
    }

    fn system(&mut self, depth: u32, polite: Option<&str>) -> DefinitionId {
        let mut system = System { policy: self.random.choice(POLICIES).unwrap(), ..System::default() };
        for (name, own) in [("p", "a"), ("q", "b"), ("r", "c")].into_iter().take(if self.one_in(4) { 3 } else { 2 }) {
            let is_strict = matches!(system.policy, Policy::Broadcast | Policy::Interface);
            let polite = if is_strict { Some(own) } else { polite };
            let definition =
                if depth > 1 && self.random.bool() { self.system(depth - 1, polite) } else { self.automaton(polite) };
            let size = (self.one_in(8) && !self.is_dense).then_some(2);
            system.parts.push(Part { name: name.into(), size, definition });
        }
        let paths = system.parts.iter().flat_map(|part| {
            let indices = (0..part.size.unwrap_or(1)).map(|at| part.size.map_or(String::new(), |_| format!("[{at}]")));
            indices.map(|index| (part.definition, part.name.text.clone() + &index))
        });
        let paths: Vec<_> = paths.collect();
        let labels =
            paths.iter().flat_map(|(id, path)| naive::alphabet(&self.hierarchy, *id, path).unwrap_or_default());
        let labels: Vec<_> = labels.collect();
        if self.one_in(3) {
            self.wire(&mut system, &labels, &paths);
        }
        // The twin's alphabet of such a team has labels that cannot occur, and would keep them from the filter.
        let is_exact = self
            .hierarchy
            .definitions()
            .iter()
            .all(|one| !matches!(&one.body, Body::System(inner) if inner.policy == BY_STATE));
        if self.one_in(6) && !labels.is_empty() && is_exact && system.policy != BY_STATE {
            let labels = (0..4).map(|_| self.listed(&labels)).collect();
            system.filter = Some(Filter { keeps: self.one_in(4), labels });
        }
        let id = self.add(Body::System(system));
        if self.one_in(4) { self.add(Body::Primitive(id)) } else { id }
    }

    /// A path that leads to one of the parties, or to a system around it.
    fn end(&mut self, parties: &std::collections::BTreeSet<String>, is_exact: bool) -> Option<String> {
        let party = self.random.choice(parties).filter(|party| !party.contains("queue"))?;
        let steps: Vec<_> = party.split('@').next()?.split('.').collect();
        let path = steps[..self.random.usize(1..=steps.len())].join(".");
        Some(if is_exact || self.random.bool() { path.as_str() } else { path.split('[').next()? }.into())
    }

    fn listed(&mut self, labels: &[crate::graph::Label]) -> Label {
        let one = self.random.choice(labels).unwrap();
        let other = self.random.choice(labels).unwrap();
        let mut name = |parties: &std::collections::BTreeSet<String>| {
            let shared = parties.first().and_then(|party| party.split_once('@')).map(|(_, shared)| shared.into());
            shared.or_else(|| self.end(parties, false)).map(Name::from)
        };
        let (sender, receiver) = (name(&one.senders), name(&other.receivers));
        Label { sender: sender.or(receiver.is_none().then(|| "p".into())), action: one.action.clone().into(), receiver }
    }

    fn wire(&mut self, system: &mut System, labels: &[crate::graph::Label], paths: &[(DefinitionId, String)]) {
        let is_buffered = matches!(system.policy, Policy::Buffered(_));
        let part = |path: &str| path.split('.').next().unwrap().to_owned();
        system.is_wired = true;
        for output in labels.iter().filter(|label| label.kind == Kind::Output) {
            for input in labels.iter().filter(|label| label.kind == Kind::Input && label.action == output.action) {
                let ends = self.end(&output.senders, true).zip(self.end(&input.receivers, is_buffered));
                let is_apart = |(from, to): &(String, String)| is_buffered || !part(from).starts_with(&part(to));
                if let Some((from, to)) = ends.filter(is_apart).filter(|_| !self.one_in(4)) {
                    system.binds.push(Bind { when: self.when(paths), ..Bind::new(from, to, [&output.action]) });
                }
            }
        }
        for label in labels.iter().filter(|label| label.kind != Kind::Internal) {
            let parties = if label.kind == Kind::Output { &label.senders } else { &label.receivers };
            if let Some(path) = self.end(parties, false).filter(|_| !self.one_in(3)) {
                let actions = vec![(label.action.clone().into(), (!self.one_in(4)).then_some(label.kind))];
                system.exposures.push(Exposure { part: path.into(), actions, when: self.when(paths) });
            }
        }
    }

    fn when(&mut self, paths: &[(DefinitionId, String)]) -> Option<Condition> {
        let mut test = || {
            let (id, path) = self.random.choice(paths)?;
            let Body::Automaton { automaton, .. } = &self.hierarchy[*id].body else { return None };
            Some(Condition::State(format!("{path}.s{}", self.random.usize(..automaton.state_count())).into()))
        };
        let (first, second) = (test()?, Condition::Not(Box::new(test()?)));
        let choices = [
            first.clone(),
            second.clone(),
            Condition::All(vec![first.clone(), second.clone()]),
            Condition::Any(vec![first, second]),
        ];
        choices.into_iter().nth(self.random.usize(..8))
    }
}
