//! Finds, in linear time, states that no automaton can reach and moves that can never be made.
//!
//! A move is taken to be possible once each of its automata can reach a state with a transition for it. A large model
//! in a narrow environment uses few of its moves, and the engines need not compile the others.

use fixedbitset::FixedBitSet;

use super::instance::{Instance, LeafId};
use super::moves::{Move, Taker};
use crate::rows::Rows;
use crate::{ActionId, StateId};

pub struct Live {
    /// For each leaf, the numbers of its first state and its first action among those of all leaves.
    firsts: Vec<(usize, usize)>,
    states: FixedBitSet,
}

impl Live {
    pub fn new(instance: &Instance<'_>, moves: &[Move]) -> Self {
        let (mut firsts, mut totals) = (Vec::new(), (0, 0));
        for leaf in &instance.leaves {
            firsts.push(totals);
            totals = (totals.0 + leaf.table.names.len(), totals.1 + leaf.table.arrows.len());
        }
        let mut states = FixedBitSet::with_capacity(totals.0);
        let port = |leaf: LeafId, action: ActionId| firsts[leaf.index()].1 + action.index();
        let uses = moves.iter().enumerate().flat_map(|(at, one)| one.takers.iter().map(move |taker| (taker, at)));
        let users = Rows::group(totals.1, uses.map(|(taker, at)| (port(taker.leaf, taker.action) as u32, at)));
        let mut missing: Vec<_> = moves.iter().map(|one| one.takers.len()).collect();
        // The targets that wait for an action to become possible, until it is.
        let mut waiting = vec![Some(Vec::new()); totals.1];
        let mut offered = FixedBitSet::with_capacity(totals.1);

        let mut pending: Vec<(LeafId, StateId)> = Vec::new();
        for (at, leaf) in instance.leaves.iter().enumerate() {
            pending.extend(leaf.table.automaton.initial_states().iter().map(|&state| (LeafId::at(at), state)));
        }
        while let Some((leaf, state)) = pending.pop() {
            if states.put(firsts[leaf.index()].0 + state.index()) {
                continue;
            }
            for edge in instance.leaf(leaf).table.automaton.edges(state) {
                let own = port(leaf, edge.action());
                waiting[own].as_mut().unwrap_or(&mut pending).push((leaf, edge.target()));
                for &user in if offered.put(own) { &[][..] } else { &users[own as u32] } {
                    missing[user] -= 1;
                    for &Taker { leaf, action } in moves[user].takers.iter().take_while(|_| missing[user] == 0) {
                        pending.extend(waiting[port(leaf, action)].take().into_iter().flatten());
                    }
                }
            }
        }
        Self { firsts, states }
    }

    pub fn has(&self, leaf: LeafId, state: u32) -> bool {
        self.states.contains(self.firsts[leaf.index()].0 + state as usize)
    }
}
