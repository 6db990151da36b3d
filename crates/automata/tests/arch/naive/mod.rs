//! The twin of lowering: builds each product in full, level by level, straight from the definitions.

mod level;

use std::collections::{BTreeMap, BTreeSet};

use automata::arch::{Body, DefinitionId, Hierarchy};
use automata::{Automaton, Kind};
use level::Level;

use crate::graph::{Graph, Label, State};

/// A product with more states is given up.
const MAX_STATES: usize = 150;

#[derive(Debug, PartialEq, Eq)]
pub enum NoProduct {
    /// The composition is not defined.
    Undefined,
    TooLarge,
}

/// Its labels name automata by path. A shared name follows that after `@`.
struct Product {
    path: String,
    graph: Graph,
    /// Every label, whether a transition has it or not.
    alphabet: BTreeSet<Label>,
}

#[derive(Clone)]
struct Step {
    label: Label,
    changes: State,
    is_must: bool,
}

/// The labels of a definition's instance at `path`.
pub fn alphabet(hierarchy: &Hierarchy, id: DefinitionId, path: &str) -> Result<BTreeSet<Label>, NoProduct> {
    product(hierarchy, id, path).map(|product| product.alphabet)
}

pub fn compose(hierarchy: &Hierarchy) -> Result<Graph, NoProduct> {
    let root = &hierarchy[hierarchy.root()].name;
    let Product { mut graph, alphabet, .. } = product(hierarchy, hierarchy.root(), "")?;
    let name = |name: &String| match name.split_once('@') {
        Some((_, shared)) => shared.into(),
        None if name.is_empty() => root.clone(),
        None => name.clone(),
    };
    relabel(&mut graph, |label| {
        let [senders, receivers] = [&label.senders, &label.receivers].map(|side| side.iter().map(name).collect());
        Label { senders, receivers, ..label.clone() }
    });
    let open = alphabet.into_iter().filter(|label| label.kind != Kind::Internal);
    Ok(Graph { signature: open.map(|label| (label.action, label.kind)).collect(), ..graph })
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

fn is_inside(name: &str, path: &str) -> bool {
    name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '@']))
}

fn relabel(graph: &mut Graph, change: impl Fn(&Label) -> Label) {
    for (_, edges) in graph.states.values_mut() {
        for ((label, target), is_must) in std::mem::take(edges) {
            *edges.entry((change(&label), target)).or_default() |= is_must;
        }
    }
}

fn alone(action: &str, kind: Kind, [sender, receiver]: [String; 2]) -> Label {
    let side = |name, without| BTreeSet::from_iter((kind != without).then_some(name));
    Label { senders: side(sender, Kind::Input), action: action.into(), kind, receivers: side(receiver, Kind::Output) }
}

fn product(hierarchy: &Hierarchy, id: DefinitionId, path: &str) -> Result<Product, NoProduct> {
    match &hierarchy[id].body {
        Body::Automaton { automaton, shared } => Ok(leaf(automaton, shared, path)),
        Body::Primitive(inner) => {
            let mut whole = product(hierarchy, *inner, path)?;
            let merge = |label: &Label| alone(&label.action, label.kind, [path.into(), path.into()]);
            relabel(&mut whole.graph, merge);
            Ok(Product { alphabet: whole.alphabet.iter().map(merge).collect(), ..whole })
        }
        Body::System(system) => {
            let mut parts = Vec::new();
            for part in &system.parts {
                for index in 0..part.size.unwrap_or(1) {
                    let index = part.size.map_or(String::new(), |_| format!("[{index}]"));
                    parts.push(product(hierarchy, part.definition, &join(path, &(part.name.text.clone() + &index)))?);
                }
            }
            Level { system, path, parts }.product()
        }
    }
}

fn leaf(automaton: &Automaton, shared: &[String], path: &str) -> Product {
    let state = |id| State::from([(path.into(), automaton.state_name(id).into())]);
    let party = |named: &Option<String>| match (named, shared) {
        (Some(name), _) if !shared.contains(name) => join(path, name),
        (Some(name), _) | (None, [name]) => format!("{path}@{name}"),
        (None, _) => path.into(),
    };
    let actions = automaton.actions().iter();
    let labels: Vec<_> =
        actions.map(|one| alone(&one.name, one.kind, [party(&one.sender), party(&one.receiver)])).collect();
    let initial = automaton.initial_states().iter().map(|&id| state(id)).collect();
    let graph = reach(initial, |own| {
        let id = automaton.states().find(|&id| state(id) == *own).unwrap();
        let step = |edge: &automata::Edge| Step {
            label: labels[edge.action().index()].clone(),
            changes: state(edge.target()),
            is_must: edge.is_must(),
        };
        (automaton.is_final(id), automaton.edges(id).iter().map(step).collect())
    });
    Product { path: path.into(), graph: graph.unwrap(), alphabet: labels.into_iter().collect() }
}

/// An empty value in the changes of a step is an empty queue.
fn reach(initial: BTreeSet<State>, expand: impl Fn(&State) -> (bool, Vec<Step>)) -> Result<Graph, NoProduct> {
    let (mut pending, mut graph) = (Vec::from_iter(initial.iter().cloned()), Graph { initial, ..Graph::default() });
    while let Some(state) = pending.pop() {
        if graph.states.len() > MAX_STATES {
            return Err(NoProduct::TooLarge);
        }
        graph.states.entry(state).or_insert_with_key(|state| {
            let ((has_ended, steps), mut edges) = (expand(state), BTreeMap::new());
            for Step { label, changes, is_must } in steps {
                let mut target = state.clone();
                target.extend(changes);
                target.retain(|_, value| !value.is_empty());
                pending.push(target.clone());
                *edges.entry((label, target)).or_default() |= is_must;
            }
            (has_ended, edges)
        });
    }
    Ok(graph)
}

impl Product {
    fn knows(&self, action: &str, kind: Kind) -> bool {
        self.alphabet.iter().any(|label| label.action == action && label.kind == kind)
    }

    fn at(&self, whole: &State) -> (bool, Vec<Step>) {
        let mut own = whole.clone();
        own.retain(|name, _| is_inside(name, &self.path));
        steps_at(&self.graph, &own)
    }
}

fn steps_at(graph: &Graph, state: &State) -> (bool, Vec<Step>) {
    let (has_ended, edges) = &graph.states[state];
    let step = |((label, target), is_must): (&(Label, State), &bool)| {
        let emptied = state.keys().map(|name| (name.clone(), String::new()));
        Step { label: label.clone(), changes: emptied.chain(target.clone()).collect(), is_must: *is_must }
    };
    (*has_ended, edges.iter().map(step).collect())
}

impl Step {
    fn with(mut self, other: &Self, kind: Kind) -> Self {
        self.label.senders.extend(other.label.senders.iter().cloned());
        self.label.receivers.extend(other.label.receivers.iter().cloned());
        self.changes.extend(other.changes.clone());
        Self { label: Label { kind, ..self.label }, is_must: self.is_must && other.is_must, ..self }
    }
}
