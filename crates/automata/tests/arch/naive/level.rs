//! One level of a hierarchy: the product of parts that are known in full.

use std::collections::BTreeSet;

use automata::Kind;
use automata::arch::{Condition, Filter, Name, Policy, System, Team};

use super::{NoProduct, Product, Step, is_inside, join, reach, steps_at};
use crate::graph::{Edges, Graph, Label, State};

pub(super) struct Level<'a> {
    pub system: &'a System,
    pub path: &'a str,
    pub parts: Vec<Product>,
}

impl Level<'_> {
    pub fn product(self) -> Result<Product, NoProduct> {
        let policy = Some(self.system.policy).filter(|_| !self.system.has_links());
        if policy == Some(Policy::Broadcast) && !self.are_io_automata() {
            return Err(NoProduct::Undefined);
        }
        let mut initial = BTreeSet::from([State::new()]);
        for part in &self.parts {
            let longer = |state: &State| {
                Vec::from_iter(
                    part.graph.initial.iter().map(|own| state.clone().into_iter().chain(own.clone()).collect()),
                )
            };
            initial = initial.iter().flat_map(longer).collect();
        }
        let mut graph = reach(initial, |state| {
            let (ends, offers): (Vec<_>, Vec<_>) = self.parts.iter().map(|part| part.at(state)).unzip();
            let has_messages = state.keys().any(|name| is_inside(name, &join(self.path, "queue")));
            (!ends.contains(&false) && !has_messages, self.steps(&offers, Some(state)))
        })?;
        let incompatible = if policy == Some(Policy::Interface) { self.incompatible(&graph) } else { BTreeSet::new() };
        if !graph.initial.is_disjoint(&incompatible) {
            return Err(NoProduct::Undefined);
        }
        for (_, edges) in graph.states.values_mut() {
            edges.retain(|(label, target), _| !incompatible.contains(target) && self.passes(label));
        }
        let graph = reach(graph.initial.clone(), |state| steps_at(&graph, state))?;
        let as_step = |label: &Label| Step { label: label.clone(), changes: State::new(), is_must: true };
        let offers: Vec<Vec<_>> = self.parts.iter().map(|part| part.alphabet.iter().map(as_step).collect()).collect();
        let alphabet = self.steps(&offers, None).into_iter().map(|step| step.label).filter(|label| self.passes(label));
        Ok(Product { path: self.path.into(), graph, alphabet: alphabet.collect() })
    }

    fn has(&self, side: &BTreeSet<String>, path: &Name) -> bool {
        side.iter().any(|name| is_inside(name, &join(self.path, &path.text)))
    }

    fn passes(&self, label: &Label) -> bool {
        let Some(Filter { keeps, labels }) = &self.system.filter else { return true };
        let fits = |wanted: &Option<Name>, side: &BTreeSet<String>, open| match wanted {
            None => label.kind == open,
            Some(name) => self.has(side, name) || side.iter().any(|own| own.ends_with(&format!("@{}", name.text))),
        };
        let mut namesakes = labels.iter().filter(|one| one.action.text == label.action);
        *keeps
            == namesakes.any(|one| {
                fits(&one.sender, &label.senders, Kind::Input) && fits(&one.receiver, &label.receivers, Kind::Output)
            })
    }

    fn holds(&self, condition: &Condition, state: &State) -> bool {
        match condition {
            Condition::State(name) => {
                let (part, value) = name.text.rsplit_once('.').unwrap();
                state[&join(self.path, part)] == value
            }
            Condition::Not(inner) => !self.holds(inner, state),
            Condition::All(parts) => parts.iter().all(|part| self.holds(part, state)),
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part, state)),
        }
    }

    /// The pairs of different parts of which the first has the action as an output and the second as an input.
    fn partners(&self, action: &str) -> Vec<(usize, usize)> {
        let with = |kind| (0..self.parts.len()).filter(move |&at| self.parts[at].knows(action, kind));
        with(Kind::Output)
            .flat_map(|from| with(Kind::Input).map(move |to| (from, to)))
            .filter(|(a, b)| a != b)
            .collect()
    }

    /// The steps of the system, given those of each part. With no state, all that it may ever have.
    fn steps(&self, offers: &[Vec<Step>], state: Option<&State>) -> Vec<Step> {
        let System { binds, exposures, policy, .. } = self.system;
        let all = || offers.iter().enumerate().flat_map(|(part, steps)| steps.iter().map(move |step| (part, step)));
        let of = |action: &str, kind| {
            Vec::from_iter(all().filter(|(_, step)| step.label.kind == kind && step.label.action == action))
        };
        let holds =
            |when: &Option<Condition>| when.as_ref().zip(state).is_none_or(|(when, state)| self.holds(when, state));
        let mut steps: Vec<_> =
            all().map(|(_, step)| step.clone()).filter(|step| step.label.kind == Kind::Internal).collect();
        let mut connect = |action: &str, [from, to]: [&str; 2], is_open: bool| {
            let end = |kind, path: &str| {
                let mut found = of(action, kind);
                found.retain(|(_, Step { label, .. })| {
                    self.has(if kind == Kind::Output { &label.senders } else { &label.receivers }, &path.into())
                });
                found
            };
            let (outputs, inputs) = (if is_open { end(Kind::Output, from) } else { Vec::new() }, end(Kind::Input, to));
            if let Policy::Buffered(capacity) = *policy {
                let queue = join(self.path, &format!("queue.{from}.{to}"));
                steps.extend(
                    outputs.iter().chain(&inputs).filter_map(|(_, step)| queued(step, &queue, capacity, state)),
                );
            } else {
                for (sender, output) in outputs {
                    let others = inputs.iter().filter(|(receiver, _)| *receiver != sender);
                    steps.extend(others.map(|(_, input)| output.clone().with(input, Kind::Internal)));
                }
            }
        };
        let mut open = Vec::new();
        for bind in binds {
            bind.actions
                .iter()
                .for_each(|action| connect(&action.text, [&bind.sender.text, &bind.receiver.text], holds(&bind.when)));
        }
        for exposure in exposures.iter().filter(|exposure| holds(&exposure.when)) {
            for (action, kind) in &exposure.actions {
                let sent = of(&action.text, Kind::Output)
                    .into_iter()
                    .filter(|(_, step)| self.has(&step.label.senders, &exposure.part));
                let received = of(&action.text, Kind::Input)
                    .into_iter()
                    .filter(|(_, step)| self.has(&step.label.receivers, &exposure.part));
                open.extend(
                    sent.chain(received)
                        .map(|(_, step)| step.clone())
                        .filter(|step| kind.is_none_or(|kind| kind == step.label.kind)),
                );
            }
        }
        let actions = self.parts.iter().flat_map(|part| &part.alphabet).map(|label| label.action.as_str());
        for action in actions.filter(|_| !self.system.has_links()).collect::<BTreeSet<_>>() {
            let team = match policy {
                Policy::Team(team) => Some(*team),
                Policy::Broadcast => Some(Team::ActionIndispensable),
                _ => None,
            };
            let members: Vec<_> = (0..offers.len())
                .filter(|&at| [Kind::Input, Kind::Output].iter().any(|&kind| self.parts[at].knows(action, kind)))
                .collect();
            let own: Vec<_> = of(action, Kind::Output).into_iter().chain(of(action, Kind::Input)).collect();
            let partners = self.partners(action);
            if let Some(team) = team.filter(|_| members.len() > 1) {
                open.extend(self.team(team, action, &members, &own, state.is_some()));
            } else if partners.is_empty() || *policy == Policy::Complete {
                open.extend(own.into_iter().map(|(_, step)| step.clone()));
            }
            for (from, to) in partners.into_iter().filter(|_| team.is_none()) {
                connect(
                    action,
                    [from, to].map(|part| self.parts[part].path[self.path.len()..].trim_start_matches('.')),
                    true,
                );
            }
        }
        steps.into_iter().chain(open).collect()
    }

    fn team(&self, team: Team, action: &str, members: &[usize], own: &[(usize, &Step)], has_state: bool) -> Vec<Step> {
        let kind =
            if self.parts.iter().any(|part| part.knows(action, Kind::Output)) { Kind::Output } else { Kind::Input };
        let label = Label { senders: BTreeSet::new(), action: action.into(), kind, receivers: BTreeSet::new() };
        let mut steps = vec![(0, Step { label, changes: State::new(), is_must: true })];
        for &member in members {
            let own: Vec<_> = own.iter().filter(|(part, _)| *part == member).collect();
            let longer = steps
                .iter()
                .flat_map(|(count, step)| own.iter().map(move |(_, own)| (count + 1, step.clone().with(own, kind))));
            let longer: Vec<_> = longer.collect();
            if team == Team::ActionIndispensable || team == Team::StateIndispensable && has_state && !own.is_empty() {
                steps.clear();
            }
            steps.extend(longer);
        }
        steps.retain(|(count, _)| *count == 1 || *count > 1 && team != Team::Free);
        let mut steps: Vec<_> = steps.into_iter().map(|(_, step)| step).collect();
        for step in steps.iter_mut().filter(|step| kind == Kind::Output && step.label.senders.is_empty()) {
            step.label.senders.insert(self.path.into());
        }
        steps
    }

    fn are_io_automata(&self) -> bool {
        let array = |part: &Product| part.path[self.path.len()..].split('[').next().unwrap().to_owned();
        let clashes = |(a, b): (&Product, &Product)| {
            let is_same = a.path == b.path;
            a.alphabet.iter().any(|Label { action, kind, .. }| match kind {
                Kind::Input => is_same && b.knows(action, Kind::Output),
                Kind::Output => !is_same && b.knows(action, Kind::Output) || b.knows(action, Kind::Internal),
                Kind::Internal => {
                    b.knows(action, Kind::Input) || array(a) != array(b) && b.knows(action, Kind::Internal)
                }
            })
        };
        let is_receptive = |part: &Product| {
            let inputs = part.alphabet.iter().filter(|label| label.kind == Kind::Input);
            let accepts = |edges: &Edges, input: &Label| {
                edges.keys().any(|(label, _)| label.kind == Kind::Input && label.action == input.action)
            };
            { inputs }.all(|input| part.graph.states.values().all(|(_, edges)| accepts(edges, input)))
        };
        self.parts.iter().all(is_receptive)
            && !self.parts.iter().flat_map(|a| self.parts.iter().map(move |b| (a, b))).any(clashes)
    }

    fn incompatible(&self, graph: &Graph) -> BTreeSet<State> {
        let is_error = |state: &&State| {
            let offers: Vec<_> = self.parts.iter().map(|part| part.at(state).1).collect();
            let is_refused = |sender: usize, action: &str| {
                let accepts =
                    |step: &Step| step.is_must && step.label.kind == Kind::Input && step.label.action == action;
                !self.partners(action).is_empty()
                    && (0..offers.len()).all(|at| at == sender || !offers[at].iter().any(accepts))
            };
            (0..offers.len()).any(|at| {
                offers[at].iter().any(|step| step.label.kind == Kind::Output && is_refused(at, &step.label.action))
            })
        };
        let mut bad: BTreeSet<_> = graph.states.keys().filter(is_error).cloned().collect();
        loop {
            let falls = |edges: &Edges| edges.keys().any(|(label, to)| label.kind != Kind::Input && bad.contains(to));
            let more: Vec<_> =
                graph.states.iter().filter(|(state, (_, edges))| !bad.contains(state) && falls(edges)).collect();
            if more.is_empty() {
                return bad;
            }
            bad.extend(more.into_iter().map(|(state, _)| state.clone()));
        }
    }
}

/// An output that puts its message into the queue, or an input that takes it out.
fn queued(step: &Step, queue: &str, capacity: u32, state: Option<&State>) -> Option<Step> {
    let (mut step, message) = (step.clone(), format!("{} ", step.label.action));
    let held = state.map_or(message.as_str(), |state| state.get(queue).map_or("", String::as_str));
    let left = if step.label.kind == Kind::Output {
        step.label.receivers.insert(queue.into());
        (state.is_none() || held.matches(' ').count() < capacity as usize).then(|| format!("{held}{message}"))?
    } else {
        step.label.senders.insert(queue.into());
        held.strip_prefix(&message)?.into()
    };
    step.changes.insert(queue.into(), left);
    step.label.kind = Kind::Internal;
    Some(step)
}
