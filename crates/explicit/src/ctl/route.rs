//! Shortest paths in the stored graph.

use base::Stop;

use super::Labelling;
use crate::store::Id;

/// Each state, and whether a tick led to it.
pub type Route = Vec<(Id, bool)>;

/// A shortest route from one of `sources` to a state that `is_goal`, along edges `(from, to, is_tick)` that are
/// `allowed`.
pub fn route(
    labelling: &Labelling<'_>,
    sources: &[Id],
    allowed: impl Fn(Id, Id, bool) -> bool,
    is_goal: impl Fn(Id) -> bool,
) -> Result<Option<Route>, Stop> {
    labelling.space.require_bytes(labelling.states * 13)?;
    let mut seen = super::Set::with_capacity(labelling.states);
    // Each state, whether a tick led to it, and its parent's position.
    let mut queue: Vec<_> =
        sources.iter().filter(|&&id| !seen.put(id as usize)).map(|&id| (id, false, Id::MAX)).collect();
    let mut at = 0;
    while let Some(&(id, ..)) = queue.get(at) {
        if is_goal(id) {
            let back = std::iter::successors(Some(queue[at]), |entry| queue.get(entry.2 as usize).copied());
            let mut route: Route = back.map(|(id, is_tick, _)| (id, is_tick)).collect();
            route.reverse();
            return Ok(Some(route));
        }
        if at % (1 << 14) == 0 {
            labelling.space.shared.setting.budget.poll()?;
        }
        let onward =
            labelling.graph.edges(id).filter(|&(next, is_tick)| allowed(id, next, is_tick) && !seen.put(next as usize));
        queue.extend(onward.map(|(next, is_tick)| (next, is_tick, at as Id)));
        at += 1;
    }
    Ok(None)
}
