//! An automaton while it is being reduced.

use base::Stop;

use super::bdd::{Bdd, Bdds};
use super::label::{Label, merge};
use crate::graph::{Components, components};

#[derive(Default)]
pub(super) struct Machine {
    /// The targets of each state, in ascending order. A run starts in state 0.
    pub states: Vec<Vec<(usize, Label)>>,
}

impl Machine {
    pub fn components(&self) -> Components {
        components(self.states.len(), |state| self.states[state].iter().map(|edge| edge.0))
    }

    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut sources = vec![Vec::new(); self.states.len()];
        for (state, edges) in self.states.iter().enumerate() {
            edges.iter().for_each(|edge| sources[edge.0].push(state));
        }
        sources
    }

    /// Puts `stand_in(state)` in the place of each state, and keeps what can then be reached.
    pub fn redirect(&mut self, stand_in: impl Fn(usize) -> usize, bdds: &mut Bdds<'_>) -> Result<(), Stop> {
        let mut old = std::mem::take(&mut self.states);
        let (mut order, mut numbers) = (vec![stand_in(0)], vec![None; old.len()]);
        numbers[order[0]] = Some(0);
        while let Some(&state) = order.get(self.states.len()) {
            let mut edges = std::mem::take(&mut old[state]);
            edges.retain(|(_, label)| !label.is_empty());
            for (target, _) in &mut edges {
                let state = stand_in(*target);
                *target = *numbers[state].get_or_insert_with(|| {
                    order.push(state);
                    order.len() - 1
                });
            }
            merge(&mut edges, bdds);
            self.states.push(edges);
            bdds.meter.step()?;
        }
        Ok(())
    }

    pub fn reduce(&mut self, bdds: &mut Bdds<'_>) -> Result<(), Stop> {
        self.merge_bisimilar(bdds)?;
        if self.is_deterministic(bdds) { bdds.meter.step() } else { self.use_simulation(bdds) }
    }

    /// If so, simulation finds no more than bisimulation.
    fn is_deterministic(&self, bdds: &mut Bdds<'_>) -> bool {
        let mut add =
            |taken, (_, label): &(_, Label)| bdds.implies(taken, !label.guard).then(|| bdds.or(taken, label.guard));
        self.states.iter().all(|edges| edges.iter().try_fold(Bdd::FALSE, &mut add).is_some())
    }
}
