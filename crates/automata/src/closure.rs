//! What states can do after silent steps, without listing it: the cycles are contracted, and the rest is walked.

use std::cell::OnceCell;

use crate::cycles::silent_components;
use crate::graph::{Graph, SILENT};
use crate::rows::Rows;
use crate::{Edge, Modality};

/// Whether an edge is a step of the given modality.
pub(crate) fn is_step(edge: Edge, modality: Modality) -> bool {
    edge.modality() <= modality
}

/// A set of visible labels that may hold too many, since labels share bits.
pub(crate) type Mask = u32;

pub(crate) fn mask(label: u32) -> Mask {
    if label == SILENT { 0 } else { 1 << (label % Mask::BITS) }
}

/// Fewer silent steps are cheaper to walk than to skip.
const LONG_CHAIN: u32 = 4;

/// The steps of one modality, between the components that their silent cycles make.
pub(crate) struct Closure {
    pub component: Vec<u32>,
    pub members: Rows<u32>,
    /// A silent edge leads to a lower component, and a visible edge to a state.
    pub edges: Graph,
    /// For each component, the labels that can follow silent steps.
    pub masks: Vec<Mask>,
    /// For each component, the lowest that it reaches.
    lowest: Vec<u32>,
    /// For each component, the lowest from which on it is known to reach them all.
    lowest_in_run: Vec<u32>,
    last_label: u32,
    /// For each label, the components that have it.
    sources: OnceCell<Rows<u32>>,
}

impl Closure {
    pub fn new(graph: &Graph, modality: Modality) -> Self {
        let components = silent_components(graph, |_, edge| is_step(edge, modality));
        let members = components.members();
        let edges = graph.merge(&members, |component, edge| match edge.label() {
            _ if !is_step(edge, modality) => None,
            SILENT => Some(edge.leading_to(components.of[edge.to() as usize])).filter(|edge| edge.to() != component),
            _ => Some(edge),
        });
        let (mut masks, mut lowest) = (vec![0; edges.len()], edges.indices().collect::<Vec<_>>());
        let mut last_label = SILENT;
        edges.all().for_each(|(component, edge)| {
            let (component, target) = (component as usize, edge.to() as usize);
            last_label = last_label.max(edge.label());
            if edge.label() == SILENT {
                masks[component] |= masks[target];
                lowest[component] = lowest[component].min(lowest[target]);
            } else {
                masks[component] |= mask(edge.label());
            }
        });
        let mut lowest_in_run = Vec::with_capacity(edges.len());
        for component in edges.indices() {
            let extend = |low: u32, edge: &Edge| {
                if edge.to() + 1 >= low { low.min(lowest_in_run[edge.to() as usize]) } else { low }
            };
            lowest_in_run.push(edges.labelled(component, SILENT).iter().rev().fold(component, extend));
        }
        let sources = OnceCell::new();
        Self { component: components.of, members, edges, masks, lowest, lowest_in_run, last_label, sources }
    }

    fn has_exact_masks(&self) -> bool {
        self.last_label <= Mask::BITS
    }

    /// The components with a label, among those that silent steps from `component` could reach.
    fn sources_below(&self, component: u32, label: u32) -> &[u32] {
        let sources = &self.sources.get_or_init(|| {
            let sources = self.edges.all().map(|(component, edge)| (edge.label(), component));
            Rows::group(self.last_label as usize + 1, sources)
        })[label];
        let first = sources.partition_point(|&source| source < self.lowest[component as usize]);
        &sources[first..sources.partition_point(|&source| source <= component)]
    }

    /// If false, no silent steps lead from the component to the visible label.
    pub fn may_reach(&self, component: u32, label: u32) -> bool {
        label <= self.last_label
            && self.masks[component as usize] & mask(label) != 0
            && (self.has_exact_masks() || !self.sources_below(component, label).is_empty())
    }

    /// On a long chain, a component further down that reaches every step with the label that this one reaches.
    pub fn shortcut(&self, component: u32, label: u32) -> Option<u32> {
        let low = self.lowest_in_run[component as usize];
        if label == SILENT || label > self.last_label || component - low < LONG_CHAIN {
            return None;
        }
        let sources = self.sources_below(component, label);
        let (&first, &last) = sources.first().zip(sources.last())?;
        ((low..component).contains(&last) && self.lowest_in_run[last as usize] <= first).then_some(last)
    }

    /// Whether silent steps lead from a state to a visible label. `known` keeps what earlier calls found.
    pub fn reaches(&self, state: u32, label: u32, known: &mut Known) -> bool {
        let start = self.component[state as usize];
        if self.has_exact_masks() {
            return self.may_reach(start, label);
        }
        let mut path = vec![(start, 0)];
        while let Some((component, next)) = path.last_mut() {
            let found = known.get(&(*component, label)).copied();
            let is_here = !self.edges.labelled(*component, label).is_empty();
            if found == Some(true) || is_here || self.shortcut(*component, label).is_some() {
                path.pop();
                known.extend(path.iter().map(|&(component, _)| ((component, label), true)));
                return true;
            }
            let is_open = found.is_none() && self.may_reach(*component, label);
            if let Some(edge) = self.edges.labelled(*component, SILENT).get(*next).filter(|_| is_open) {
                *next += 1;
                path.push((edge.to(), 0));
            } else {
                known.extend(is_open.then_some(((*component, label), false)));
                path.pop();
            }
        }
        false
    }
}

/// Whether a component reaches a label.
pub(crate) type Known = rustc_hash::FxHashMap<(u32, u32), bool>;
