//! Drops the states with no accepting run, and the acceptance sets that decide nothing.

use std::collections::BTreeMap;

use base::Stop;

use super::bdd::{Bdd, Bdds};
use super::label::{Label, Set};
use super::machine::Machine;
use crate::graph::components;

/// The marks for the edges that are on no cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    Unmarked,
    Marked,
}

/// The edges inside one strongly connected component, by the positions of their states in it.
struct Inside<'a> {
    edges: Vec<Vec<(usize, &'a Label)>>,
}

impl<'a> Inside<'a> {
    fn new(machine: &'a Machine, members: &[usize]) -> Self {
        let inner = |(target, label): &'a (usize, Label)| Some((members.binary_search(target).ok()?, label));
        Self { edges: members.iter().map(|&state| machine.states[state].iter().filter_map(inner).collect()).collect() }
    }

    fn labels(&self) -> impl Iterator<Item = &'a Label> {
        self.edges.iter().flatten().map(|&(_, label)| label)
    }

    /// The sets that some letter here is not in, if a run that stays here can be accepting.
    fn sets(&self) -> Option<Vec<Set>> {
        let mut missing = BTreeMap::<Set, usize>::new();
        for &(set, letters) in self.labels().flat_map(|label| &label.limits) {
            *missing.entry(set).or_default() += usize::from(letters == Bdd::FALSE);
        }
        let edges = self.labels().count();
        (edges > 0 && missing.values().all(|&count| count < edges)).then(|| missing.into_keys().collect())
    }

    /// Whether some cycle can keep out of `set`.
    fn can_avoid(&self, set: Set) -> bool {
        let outside = |state: usize| {
            self.edges[state].iter().filter(move |(_, label)| label.marked(set) != label.guard).map(|edge| edge.0)
        };
        (0..self.edges.len()).any(|state| outside(state).any(|target| target == state))
            || components(self.edges.len(), outside).members.len() < self.edges.len()
    }

    /// Those of `sets` that a run could miss while it meets the others.
    fn needed(&self, mut sets: Vec<Set>, bdds: &mut Bdds<'_>) -> Result<Vec<Set>, Stop> {
        for at in (0..sets.len()).rev() {
            bdds.meter.step()?;
            let set = sets.remove(at);
            let brings = |&other: &Set| self.labels().all(|label| bdds.implies(label.marked(other), label.marked(set)));
            if self.can_avoid(set) && !sets.iter().any(brings) {
                sets.insert(at, set);
            }
        }
        Ok(sets)
    }
}

impl Machine {
    pub fn trim(&mut self, bdds: &mut Bdds<'_>) -> Result<(), Stop> {
        let mut useful = vec![false; self.states.len()];
        for members in self.components().members {
            let leads_on = members.iter().flat_map(|&state| &self.states[state]).any(|edge| useful[edge.0]);
            let is_useful = leads_on || Inside::new(self, &members).sets().is_some();
            members.iter().for_each(|&state| useful[state] = is_useful);
        }
        self.states.iter_mut().for_each(|edges| edges.retain(|edge| useful[edge.0]));
        self.redirect(|state| state, bdds)
    }

    /// Numbers the sets of each component from 0, and tells how many there now are.
    pub fn renumber_sets(&mut self, passing: Passing, bdds: &mut Bdds<'_>) -> Result<usize, Stop> {
        let parts = self.components();
        let (mut needed, mut count) = (Vec::new(), 0);
        for members in &parts.members {
            let inside = Inside::new(self, members);
            let sets = inside.sets().map(|sets| inside.needed(sets, bdds)).transpose()?;
            count = count.max(sets.as_ref().map_or(usize::from(inside.labels().next().is_some()), Vec::len));
            needed.push(sets);
        }
        for (state, edges) in self.states.iter_mut().enumerate() {
            for (target, label) in edges {
                let before = label.bytes();
                label.limits = match (&needed[parts.of[state]], parts.of[*target] == parts.of[state]) {
                    (Some(sets), true) => {
                        let letters = sets.iter().map(|&set| label.marked(set));
                        letters.enumerate().filter(|&(_, letters)| letters != label.guard).collect()
                    }
                    (_, false) if passing == Passing::Marked => Vec::new(),
                    _ => (0..count).map(|set| (set, Bdd::FALSE)).collect(),
                };
                bdds.meter.keep(label.bytes().saturating_sub(before))?;
            }
        }
        Ok(count)
    }
}
