//! The least and the most time that can pass, from every state at once, in linear time.
//!
//! The least is a backward search, a tick at a time. The most follows the strongly connected components: it is
//! unbounded once a component contains a tick.

use std::ops::ControlFlow;

use base::Stop;
use base::components::{BYTES_EACH, Digraph, components};

use super::labelling::{Labelling, Set, complement};
use crate::space::Graph;
use crate::store::Id;

/// A wait that need never end.
pub const FOREVER: u32 = u32::MAX;

/// The edges out of some states, backwards.
pub struct Predecessors {
    starts: Vec<usize>,
    sources: Vec<Id>,
}

impl Predecessors {
    pub fn among(labelling: &Labelling<'_>, sources: &Set) -> Result<Self, Stop> {
        let (graph, budget) = (labelling.graph, labelling.space.shared.setting.budget);
        let edges =
            || sources.ones().flat_map(|id| graph.successors(id as Id).map(move |next| (id as Id, next as usize)));
        let count = edges().count();
        labelling.space.require_bytes(labelling.states * 16 + count * 4)?;
        let mut starts = vec![0; labelling.states + 1];
        edges().for_each(|(_, next)| starts[next] += 1);
        budget.poll()?;
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut sources = vec![0; count];
        edges().for_each(|(id, next)| {
            starts[next] -= 1;
            sources[starts[next]] = id;
        });
        budget.poll()?;
        Ok(Self { starts, sources })
    }

    pub fn of(&self, id: Id) -> &[Id] {
        &self.sources[self.starts[id as usize]..self.starts[id as usize + 1]]
    }
}

pub fn shortest(labelling: &Labelling<'_>, goal: &Set) -> Result<Vec<u32>, Stop> {
    let (graph, predecessors) = (labelling.graph, Predecessors::among(labelling, &complement(goal))?);
    let mut ticks = vec![FOREVER; labelling.states];
    let (mut now, mut later, mut wait): (Vec<_>, _, _) = (goal.ones().map(|id| id as Id).collect(), Vec::new(), 0);
    while !now.is_empty() {
        labelling.space.shared.setting.budget.poll()?;
        while let Some(id) = now.pop() {
            if ticks[id as usize] != FOREVER {
                continue;
            }
            ticks[id as usize] = wait;
            // An edge is a tick if it is its state's last. Parallel edges stand together, and only one can be.
            for same in predecessors.of(id).chunk_by(|a, b| a == b).filter(|same| ticks[same[0] as usize] == FOREVER) {
                let only_by_tick = same.len() == 1 && graph.tick_target(same[0]) == Some(id);
                (if only_by_tick { &mut later } else { &mut now }).push(same[0]);
            }
        }
        (now, later, wait) = (later, now, wait + 1);
    }
    Ok(ticks)
}

/// The graph within some of its states.
struct Region<'a>(&'a Graph, &'a Set);

impl Digraph for Region<'_> {
    fn vertices(&self) -> usize {
        self.1.len()
    }

    #[inline(always)]
    fn arcs_from<B>(&self, id: Id, from: u64, mut visit: impl FnMut(u64, Id) -> ControlFlow<B>) -> ControlFlow<B> {
        let arcs = (from..).zip(self.0.successors_after(id, from as u32));
        arcs.filter(|&(_, next)| self.1[next as usize]).try_for_each(|(at, next)| visit(at, next))
    }
}

/// The longest waits within `region`, and 0 outside it. A wait in `anchors` never ends. Without a clock, each is 0
/// or [`FOREVER`].
pub fn longest(labelling: &Labelling<'_>, region: &Set, anchors: &Set) -> Result<Vec<u32>, Stop> {
    labelling.space.require_bytes(labelling.states * (4 + BYTES_EACH))?;
    let (graph, timed, budget) = (labelling.graph, labelling.is_timed(), labelling.space.shared.setting.budget);
    let mut ticks = vec![0_u32; labelling.states];
    components(&Region(graph, region), budget, region.ones().map(|id| id as Id), |members, is_member| {
        let (mut wait, mut cyclic) = (0, false);
        for &id in members {
            for (next, is_tick) in graph.edges(id) {
                match is_member(next) {
                    true => cyclic |= is_tick || !timed,
                    false => wait = wait.max(ticks[next as usize].saturating_add(is_tick.into())),
                }
            }
        }
        let endless = cyclic || members.iter().any(|&id| anchors[id as usize]);
        members.iter().for_each(|&id| ticks[id as usize] = if endless { FOREVER } else { wait });
    })?;
    Ok(ticks)
}
