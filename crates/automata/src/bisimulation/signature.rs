//! Strong and branching bisimulation by inductive signatures (Martens and Laveaux, 2025).
//!
//! A state's signature is its own edges, with blocks for targets. If a silent step leads to a state of the same block
//! whose signature covers that, it takes that state's signature instead. So no signature is longer than a row.

use base::Stop;
use fixedbitset::FixedBitSet;

use super::partition::{Group, History, Partition};
use crate::graph::{Classes, Graph, SILENT, normalize};
use crate::intern::Interner;
use crate::meter::Meter;
use crate::{ActionId, Edge, Modality, StateId};

/// The coarsest stable refinement of `initial`. If `skips_silent`, that is under branching bisimulation, and silent
/// edges within an initial class must lead to lower states.
pub(super) fn refine(
    graph: &Graph,
    initial: Classes,
    skips_silent: bool,
    meter: &Meter,
) -> Result<(Classes, History), Stop> {
    let is_skipped = |edge: Edge| skips_silent && edge.label() == SILENT;
    let visible_into = graph.predecessors(|edge| !is_skipped(edge));
    let silent_into = skips_silent.then(|| graph.predecessors(is_skipped));
    let mut partition = Partition::new(initial);
    let mut signatures = Interner::new();
    let mut group_of = vec![0; graph.len()];
    let (mut states, mut moved, mut signature, mut groups) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    while partition.begin_round(&mut states) {
        if let Some(silent_into) = &silent_into {
            let mut next = 0;
            while let Some(&state) = states.get(next) {
                let block = partition.block_of[state as usize];
                for &source in &silent_into[state] {
                    if partition.block_of[source as usize] == block && partition.include(source) {
                        states.push(source);
                    }
                }
                next += 1;
            }
        }
        sort(&mut states, graph.len());
        signatures.clear();
        groups.clear();
        let first_group = partition.block_count() as u32;
        for &state in &states {
            let block = partition.block_of[state as usize];
            // The newest group is the only one whose signature can name all the others.
            let mut newest = None;
            signature.clear();
            signature.extend(graph[state].iter().map(|&edge| {
                let mut target = partition.block_of[edge.to() as usize];
                if is_skipped(edge) && target == block && partition.is_dirty(edge.to()) {
                    newest = newest.max(Some(group_of[edge.to() as usize]));
                    target = first_group + group_of[edge.to() as usize];
                }
                edge.leading_to(target)
            }));
            normalize(&mut signature, 0);
            let inherited = newest.filter(|&group| covers(&signatures.lists[group], &signature, first_group + group));
            let group = inherited.unwrap_or_else(|| {
                // A last entry, which sorts after every edge, keeps the blocks apart.
                signature.push(Edge::new(ActionId(u32::MAX >> 1), Modality::May, StateId(block)));
                signatures.number(&signature)
            });
            if group as usize == groups.len() {
                groups.push(Group { block, size: 0, cost: 0 });
            }
            let cost = 1 + graph[state].len();
            groups[group as usize].size += 1;
            groups[group as usize].cost += cost;
            group_of[state as usize] = group;
            meter.spend(cost)?;
        }
        partition.split(&states, &group_of, &groups, &mut moved);
        for &state in &moved {
            visible_into[state].iter().for_each(|&source| partition.mark(source));
            for &source in silent_into.iter().flat_map(|silent_into| &silent_into[state]) {
                if partition.block_of[source as usize] != partition.block_of[state as usize] {
                    partition.mark(source);
                }
            }
        }
    }
    Ok(partition.finish())
}

/// Whether a state with the signature `own` is like those of `group`, to which it has a silent step.
fn covers(of_group: &[Edge], own: &[Edge], group: u32) -> bool {
    let has = |signature: &[Edge], edge: Edge| {
        let at = signature.partition_point(|&other| other < edge.with_modality(Modality::Must));
        signature.get(at).is_some_and(|&other| other <= edge)
    };
    let step = Edge::new(ActionId(SILENT), Modality::Must, StateId(group));
    // A step that is only allowed does not hand on what the group requires.
    own.iter().all(|&edge| edge.is_parallel_to(step) || has(of_group, edge))
        && (has(own, step) || of_group.iter().all(|&edge| !edge.is_must() || has(own, edge)))
}

/// Sorts distinct states below `bound`.
fn sort(states: &mut Vec<u32>, bound: usize) {
    if states.len() <= bound / 256 {
        return states.sort_unstable();
    }
    let mut set = FixedBitSet::with_capacity(bound);
    states.drain(..).for_each(|state| set.insert(state as usize));
    states.extend(set.ones().map(|state| state as u32));
}
