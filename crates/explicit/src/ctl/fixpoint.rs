//! `EU` and `EG` on the stored graph.
//!
//! Most edges of a breadth-first graph lead to a later id. So a sweep from the last state to the first, which reads
//! memory in order, settles most states. Once sweeps stop paying, a linear algorithm finishes the rest.

use base::Stop;

use super::labelling::{Labelling, Set, states_where};
use super::waits::{self, FOREVER, Predecessors};
use crate::Pace;
use crate::ltl::fair_states;
use crate::store::Id;

/// How many visits to each state the sweeps may make, on average, before a linear algorithm is cheaper.
const PATIENCE: usize = 12;

/// Removes from `open` the states that `settles`, until none does. Tells whether it got that far.
fn sweep(labelling: &Labelling<'_>, open: &mut Set, mut settles: impl FnMut(Id, &Set) -> bool) -> Result<bool, Stop> {
    let (setting, bits) = (labelling.space.shared.setting, usize::BITS as usize);
    let mut credit = open.count_ones(..) * if setting.pace == Pace::Tuned { PATIENCE } else { 1 } + 1;
    while credit > 0 {
        let mut changed = false;
        for block in (0..open.as_slice().len()).rev() {
            if block % 1024 == 0 {
                setting.budget.poll()?;
            }
            let mut left = open.as_slice()[block];
            credit = credit.saturating_sub(left.count_ones() as usize + usize::from(block % 8 == 0));
            while left != 0 {
                let bit = left.ilog2() as usize;
                left ^= 1 << bit;
                if settles((block * bits + bit) as Id, open) {
                    open.as_mut_slice()[block] ^= 1 << bit;
                    changed = true;
                }
            }
        }
        if !changed {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The states from which a path through `hold` reaches `goal`.
pub fn until(labelling: &Labelling<'_>, hold: &Set, mut reached: Set) -> Result<Set, Stop> {
    let (graph, mut open) = (labelling.graph, hold.clone());
    open.difference_with(&reached);
    let mut joins =
        |id: Id, _: &Set| graph.successors(id).any(|next| reached[next as usize]) && !reached.put(id as usize);
    if sweep(labelling, &mut open, &mut joins)? {
        return Ok(reached);
    }
    let mut pending: Vec<_> = open.ones().map(|id| id as Id).filter(|&id| joins(id, &open)).collect();
    let predecessors = Predecessors::among(labelling, &open)?;
    while let Some(id) = pending.pop() {
        pending.extend(predecessors.of(id).iter().filter(|&&before| !reached.put(before as usize)));
    }
    Ok(reached)
}

/// The states from which a run stays in `region` for ever, or up to one of its `anchors`.
pub fn forever(labelling: &Labelling<'_>, region: &Set, anchors: &Set) -> Result<Set, Stop> {
    let (graph, mut alive) = (labelling.graph, region.clone());
    let is_dead_end =
        |id: Id, alive: &Set| !graph.successors(id).any(|next| alive[next as usize]) && !anchors[id as usize];
    if labelling.is_fair() {
        sweep(labelling, &mut alive, is_dead_end)?;
        return until(labelling, &alive, &fair_states(labelling, &alive)? | anchors);
    }
    // Sweeps cannot tell a cycle on which time stands still from one that counts.
    if (sweep(labelling, &mut alive, is_dead_end)? && !labelling.is_timed()) || alive.is_clear() {
        return Ok(alive);
    }
    let ticks = waits::longest(labelling, &alive, anchors)?;
    Ok(states_where(labelling.states, |id| ticks[id as usize] == FOREVER))
}
