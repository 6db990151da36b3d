//! Makes a network cheaper to search without changing a verdict: dead values are forgotten, counters keep only the
//! remainder that matters, and free values get representatives. Rules keep their numbers, and a run of the
//! prepared network is a run of the original.

mod builder;
mod cases;
mod flow;
mod forget;
mod free;
mod intervals;
mod lists;
mod liveness;
mod residues;
mod samples;
#[cfg(test)]
mod tests;
mod uses;

use crate::{Expr, FreeId, Network};

/// What a search of the network has to tell apart.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus<'a> {
    /// The conditions that properties test.
    pub atoms: &'a [&'a Expr],
    /// The free values whose range the user gave. They are never sampled, unless they are floats.
    pub narrowed: &'a [FreeId],
}

/// The most values of one free value that are tried whole, unasked.
const WHOLE: u64 = 1024;

/// Where precision gives way, so that the work grows no faster than the network.
#[derive(Clone, Copy)]
struct Effort {
    whole: u64,
    /// Under more nested branches than this, a write is taken to leave the old value possible.
    depth: usize,
    /// How often live slots may be carried back over moves, for each value of the flow. The rest are live always.
    carries: f64,
}

const EFFORT: Effort = Effort { whole: WHOLE, depth: 100, carries: 64.0 };

impl Network {
    /// Afterwards no choice is [`crate::Choices::Free`]. One that no longer covers every case has a mark of kind
    /// [`crate::MarkKind::Sampled`] before it.
    pub fn prepare(&mut self, focus: Focus<'_>) {
        prepare(self, focus, EFFORT);
    }
}

fn prepare(network: &mut Network, focus: Focus<'_>, effort: Effort) {
    if network.free_values.is_empty() && network.slots.iter().all(|slot| !slot.forgettable) {
        return;
    }
    let flow = flow::Flow::of(network, focus.atoms, effort.depth);
    let liveness = liveness::Liveness::of(network, &flow, (effort.carries * flow.values.len() as f64) as usize);
    free::represent(network, &flow, &liveness, focus.narrowed, effort.whole);
    residues::insert(network, &flow, &liveness);
    forget::insert(network, &flow, &liveness);
}

/// The rules in the order of [`flow::Flow::rules`].
fn rules_mut(network: &mut Network) -> impl Iterator<Item = &mut crate::Rule> {
    network.rules.iter_mut().chain([&mut network.start])
}
