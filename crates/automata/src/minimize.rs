//! The automaton with the fewest states that behaves like a given one.

use base::{Budget, Stop};
use fixedbitset::FixedBitSet;

use crate::automaton::Names;
use crate::graph::{Classes, Graph, NONE, SILENT};
use crate::hiding::relabelled;
use crate::meter::Meter;
use crate::{Action, Automaton, Edge, StateId, bisimulation};

/// What counts as behaving alike. Each keeps may apart from must, and final states apart from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equivalence {
    /// Step for step, internal actions included.
    Strong,
    /// Internal steps that give up no choice are left out.
    Branching,
    /// Internal steps may come before and after each action.
    Weak,
}

/// The reachable part of `automaton`, with one state for each class. A class is named after its first member.
/// Actions go by name and kind, and lose their senders and receivers.
pub fn minimize(
    automaton: &Automaton,
    equivalence: Equivalence,
    threads: usize,
    budget: &Budget,
) -> Result<Automaton, Stop> {
    let mut meter = Meter::new(budget, &[automaton])?;
    meter.threads = threads.max(1);
    let (mut minimal, action_of) = relabelled(automaton, |action| Action::new(&action.name, action.kind));
    let is_silent =
        |action: u32| equivalence != Equivalence::Strong && !minimal.actions[action as usize].kind.is_external();
    let label_of: Vec<_> =
        action_of.iter().map(|&action| if is_silent(action) { SILENT } else { action + 1 }).collect();

    let (states, number_of) = reachable(automaton);
    let mut graph = Graph::with_capacity(states.len(), automaton.transition_count());
    for &state in &states {
        let edges = automaton.edges(state).iter();
        graph.push_row(
            edges.map(|edge| edge.labelled(label_of[edge.action().index()]).leading_to(number_of[edge.to() as usize])),
        );
    }
    let endings = Classes::by_key(states.iter().map(|&state| automaton.is_final(state).into()), 2);
    let classes = match equivalence {
        Equivalence::Strong => bisimulation::strong(&graph, endings, &meter)?.0,
        Equivalence::Branching => bisimulation::branching(&graph, endings, &meter)?,
        Equivalence::Weak => bisimulation::weak(&graph, endings, &meter)?,
    };
    drop(graph);
    let classes = Classes::by_key(classes.of.into_iter(), classes.count);
    let class_of = |state: StateId| classes.of[number_of[state.index()] as usize];

    let mut members = classes.members();
    members.items.iter_mut().for_each(|member| *member = states[*member as usize].0);
    let edges = automaton.edges.merge(&members, |class, edge: Edge| {
        let (action, target) = (action_of[edge.action().index()], class_of(edge.target()));
        (target != class || !is_silent(action)).then(|| edge.labelled(action).leading_to(target))
    });
    minimal.edges = edges;
    let firsts = members.indices().map(|class| StateId(members[class][0]));
    minimal.finals =
        firsts.clone().enumerate().filter(|&(_, first)| automaton.is_final(first)).map(|it| it.0).collect();
    minimal.names = Names::default();
    if automaton.has_state_names() {
        firsts.for_each(|first| minimal.names.push(&automaton.state_name(first)));
    }
    minimal.initial = automaton.initial_states().iter().map(|&state| StateId(class_of(state))).collect();
    minimal.initial.sort_unstable();
    minimal.initial.dedup();
    Ok(minimal)
}

/// The reachable states in ascending order, and the position of each state among them.
fn reachable(automaton: &Automaton) -> (Vec<StateId>, Vec<u32>) {
    let mut seen = FixedBitSet::with_capacity(automaton.state_count());
    let mut states = automaton.initial_states().to_vec();
    seen.extend(states.iter().map(|state| state.index()));
    let mut next = 0;
    while let Some(&state) = states.get(next) {
        states
            .extend(automaton.edges(state).iter().map(|edge| edge.target()).filter(|target| !seen.put(target.index())));
        next += 1;
    }
    let mut number_of = vec![NONE; automaton.state_count()];
    for (number, state) in seen.ones().enumerate() {
        (states[number], number_of[state]) = (StateId::at(state), number as u32);
    }
    (states, number_of)
}
