//! Reduction by direct simulation (Somenzi and Bloem, 2000): states that simulate each other are merged, and a letter
//! leads only to the greatest of its targets.

use std::collections::VecDeque;

use base::Stop;
use fixedbitset::FixedBitSet;

use super::bdd::{Bdd, Bdds};
use super::label::{Label, merge};
use super::machine::Machine;

/// It is not tried where states times edges is more than this.
const MAX_PAIRS: usize = 20_000_000;

/// It is given up after this many steps of the meter, which unlike time gives the same automaton on every machine.
const MAX_STEPS: u64 = 5_000_000;

/// All that `edges` offer towards the targets that are `good`.
fn offered(edges: &[(usize, Label)], good: impl Fn(usize) -> bool, bdds: &mut Bdds<'_>) -> Label {
    edges.iter().filter(|edge| good(edge.0)).fold(Label::new(Bdd::FALSE), |all, (_, label)| all.or(label, bdds))
}

impl Machine {
    pub fn use_simulation(&mut self, bdds: &mut Bdds<'_>) -> Result<(), Stop> {
        let Some(below) = self.simulation(bdds)? else { return Ok(()) };
        let first_equal = |state: usize| below[state].ones().find(|&other| below[other][state]).unwrap_or(state);
        let stand_ins: Vec<_> = (0..self.states.len()).map(first_equal).collect();
        for edges in &mut self.states {
            edges.iter_mut().for_each(|edge| edge.0 = stand_ins[edge.0]);
            merge(edges, bdds);
            for at in 0..edges.len() {
                let target = edges[at].0;
                let better = offered(edges, |other| other != target && below[other][target], bdds);
                edges[at].1.subtract(&better, bdds);
            }
        }
        self.redirect(|state| stand_ins[state], bdds)
    }

    /// The states that each one simulates, unless that is too much work.
    fn simulation(&self, bdds: &mut Bdds<'_>) -> Result<Option<Vec<FixedBitSet>>, Stop> {
        let count = self.states.len();
        if count * self.states.iter().map(Vec::len).sum::<usize>() > MAX_PAIRS {
            return Ok(None);
        }
        let mut all = FixedBitSet::with_capacity(count);
        all.insert_range(..);
        let (mut below, mut waiting, sources) = (vec![all.clone(); count], all, self.predecessors());
        let mut queue: VecDeque<_> =
            self.components().members.into_iter().flat_map(|part| part.into_iter().rev()).collect();
        let deadline = bdds.meter.steps() + MAX_STEPS;
        while let Some(state) = queue.pop_front() {
            waiting.remove(state);
            let mut answers = vec![None; count];
            let mut kept = below[state].clone();
            for other in below[state].ones().filter(|&other| other != state) {
                bdds.meter.step()?;
                let is_matched = self.states[other].iter().all(|(target, label)| {
                    let answer = answers[*target]
                        .get_or_insert_with(|| offered(&self.states[state], |own| below[own][*target], bdds));
                    label.is_within(answer, bdds)
                });
                kept.set(other, is_matched);
            }
            if bdds.meter.steps() > deadline {
                return Ok(None);
            }
            if kept != below[state] {
                below[state] = kept;
                queue.extend(sources[state].iter().filter(|&&source| !waiting.put(source)));
            }
        }
        Ok(Some(below))
    }
}
