//! Weak bisimulation by signatures (Blom and Orzan, 2003), with no weak transition ever listed.
//!
//! A signature is the blocks that a state reaches by silent steps, and those that it reaches around each action. They
//! are shared [`Sets`], made when a round asks for them and kept until a state that they speak of moves.

use base::Stop;

use super::partition::{Group, Partition};
use super::sets::{Set, Sets};
use crate::Modality;
use crate::closure::Closure;
use crate::graph::{Classes, Graph, SILENT};
use crate::intern::Interner;
use crate::meter::Meter;
use crate::rows::Rows;

/// The two parts of a signature.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Silent,
    Visible,
}

/// The signatures under one modality.
struct Layer {
    closure: Closure,
    /// For each component, the components with a silent edge to it.
    silent_into: Rows<u32>,
    /// For each state, the components with a visible edge to it.
    visible_into: Rows<u32>,
    /// For each component, the parts that are up to date.
    parts: Vec<[Option<Set>; 2]>,
    pending: Vec<(u32, Part)>,
}

impl Layer {
    fn new(graph: &Graph, modality: Modality) -> Self {
        let closure = Closure::new(graph, modality);
        let into = |is_silent| {
            let edges = closure.edges.all().filter(move |(_, edge)| (edge.label() == SILENT) == is_silent);
            Rows::group(graph.len(), edges.map(|(source, edge)| (edge.to(), source)))
        };
        let parts = vec![[None; 2]; closure.edges.len()];
        Self { silent_into: into(true), visible_into: into(false), parts, closure, pending: Vec::new() }
    }

    /// The parts that a part is made of, each with the label that leads to it.
    fn inputs(closure: &Closure, component: u32, part: Part) -> impl Iterator<Item = (u32, u32, Part)> {
        closure.edges[component].iter().filter_map(move |edge| match edge.label() {
            SILENT => Some((SILENT, edge.to(), part)),
            label => (part == Part::Visible).then(|| (label, closure.component[edge.to() as usize], Part::Silent)),
        })
    }

    fn part(&mut self, state: u32, part: Part, block_of: &[u32], sets: &mut Sets, meter: &Meter) -> Result<Set, Stop> {
        let Self { closure, parts, pending, .. } = self;
        pending.push((closure.component[state as usize], part));
        let mut set = Set::EMPTY;
        while let Some(&(component, part)) = pending.last() {
            if let Some(known) = parts[component as usize][part as usize] {
                set = known;
                pending.pop();
                continue;
            }
            let (waiting, work) = (pending.len(), sets.work);
            let inputs = || Self::inputs(closure, component, part);
            let missing = inputs().filter(|&(_, input, part)| parts[input as usize][part as usize].is_none());
            pending.extend(missing.map(|(_, input, part)| (input, part)));
            if pending.len() > waiting {
                continue;
            }
            set = Set::EMPTY;
            for (label, input, part) in inputs() {
                let reached = parts[input as usize][part as usize].expect("inputs come first");
                let added = if label == SILENT { reached } else { sets.single(label, reached) };
                set = sets.union(set, added);
            }
            for &member in closure.members[component].iter().filter(|_| part == Part::Silent) {
                let own = sets.single(block_of[member as usize], Set::EMPTY);
                set = sets.union(set, own);
            }
            parts[component as usize][part as usize] = Some(set);
            meter.spend_holding(closure.edges[component].len() + sets.work - work, || sets.bytes())?;
        }
        Ok(set)
    }

    /// Drops the parts that speak of a state that has moved, and marks their owners.
    fn forget(&mut self, state: u32, partition: &mut Partition) {
        self.pending.push((self.closure.component[state as usize], Part::Silent));
        while let Some((component, part)) = self.pending.pop() {
            if self.parts[component as usize][part as usize].take().is_none() {
                continue;
            }
            self.pending.extend(self.silent_into[component].iter().map(|&source| (source, part)));
            for &member in &self.closure.members[component] {
                partition.mark(member);
                if part == Part::Silent {
                    self.pending.extend(self.visible_into[member].iter().map(|&source| (source, Part::Visible)));
                }
            }
        }
    }
}

/// The coarsest weak bisimulation within `initial`, of allowed and of required steps alike.
pub(super) fn refine(graph: &Graph, initial: Classes, meter: &Meter) -> Result<Classes, Stop> {
    let mut layers = vec![Layer::new(graph, Modality::May)];
    layers.extend((!graph.is_implementation()).then(|| Layer::new(graph, Modality::Must)));
    let (mut partition, mut sets, mut signatures) = (Partition::new(initial), Sets::new(), Interner::new());
    let mut group_of = vec![0; graph.len()];
    let (mut states, mut moved, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    while partition.begin_round(&mut states) {
        signatures.clear();
        groups.clear();
        for &state in &states {
            let (block, work) = (partition.block_of[state as usize], meter.work());
            let mut signature = [Set::EMPTY; 4];
            for (layer, parts) in layers.iter_mut().zip(signature.chunks_mut(2)) {
                for part in [Part::Silent, Part::Visible] {
                    parts[part as usize] = layer.part(state, part, &partition.block_of, &mut sets, meter)?;
                }
            }
            let group = signatures.number(&[(block, signature)]);
            if group as usize == groups.len() {
                groups.push(Group { block, size: 0, cost: 0 });
            }
            meter.spend(1)?;
            groups[group as usize].size += 1;
            groups[group as usize].cost += meter.work() - work;
            group_of[state as usize] = group;
        }
        moved.clear();
        partition.split(&states, &group_of, &groups, &mut moved);
        for layer in &mut layers {
            moved.iter().for_each(|&state| layer.forget(state, &mut partition));
        }
    }
    Ok(partition.finish().0)
}
