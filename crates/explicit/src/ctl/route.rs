//! Shortest paths, in the stored graph or in its product with an automaton.

use base::Stop;

use super::Set;
use crate::space::Space;

/// The first vertex, then each arc with its target.
pub struct Route<A> {
    pub source: usize,
    pub arcs: Vec<(usize, A)>,
}

impl<A> Route<A> {
    pub fn end(&self) -> usize {
        self.arcs.last().map_or(self.source, |arc| arc.0)
    }
}

/// Each search costs only as much as it visits, since a fair loop takes one for each component.
pub struct Router<'a> {
    space: &'a Space<'a>,
    seen: Set,
}

impl<'a> Router<'a> {
    pub fn new(space: &'a Space<'a>, vertices: usize) -> Result<Self, Stop> {
        space.require_bytes(vertices / 8)?;
        Ok(Self { space, seen: Set::with_capacity(vertices) })
    }

    /// A shortest route from one of `sources` to a goal. `is_goal` is also told how many arcs lead to the vertex.
    pub fn route<A: Copy>(
        &mut self,
        sources: impl IntoIterator<Item = usize>,
        arcs: impl Fn(usize, &mut dyn FnMut(usize, A)),
        mut is_goal: impl FnMut(usize, usize) -> bool,
    ) -> Result<Option<Route<A>>, Stop> {
        // Each vertex, with the position of its parent and the arc from there.
        let fresh = sources.into_iter().filter(|&vertex| !self.seen.put(vertex));
        let mut queue: Vec<(usize, Option<(usize, A)>)> = fresh.map(|vertex| (vertex, None)).collect();
        let (mut at, mut depth, mut level_end) = (0, 0, queue.len());
        while at < queue.len() && !is_goal(queue[at].0, depth) {
            if at % (1 << 14) == 1 << 13 {
                self.space.shared.setting.budget.poll()?;
                self.space.require_bytes(size_of_val(&queue[..]))?;
            }
            arcs(queue[at].0, &mut |next, arc| queue.extend((!self.seen.put(next)).then_some((next, Some((at, arc))))));
            at += 1;
            if at == level_end {
                (depth, level_end) = (depth + 1, queue.len());
            }
        }
        queue.iter().for_each(|entry| self.seen.remove(entry.0));
        if at == queue.len() {
            return Ok(None);
        }
        let mut arcs = Vec::with_capacity(depth);
        while let (vertex, Some((parent, arc))) = queue[at] {
            arcs.push((vertex, arc));
            at = parent;
        }
        arcs.reverse();
        Ok(Some(Route { source: queue[at].0, arcs }))
    }
}
