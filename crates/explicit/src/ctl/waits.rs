//! The least and the most time that can pass, from every state at once, in linear time.
//!
//! The least is a backward search, a tick at a time. The most follows the strongly connected components (Tarjan,
//! 1972): it is unbounded once a component contains a tick.

use base::Stop;

use super::labelling::{Labelling, Set, complement};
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

pub struct Longest {
    /// 0 outside the region. Without a clock it is 0 or [`FOREVER`].
    pub ticks: Vec<u32>,
    /// For a state on a cycle that counts as a run: a number that it shares with its component alone. Otherwise 0.
    pub cycles: Vec<u32>,
}

/// The longest waits within `region`, for the states that `roots` reach in it. A wait in `anchors` never ends.
pub fn longest(
    labelling: &Labelling<'_>,
    region: &Set,
    anchors: &Set,
    roots: impl Iterator<Item = Id>,
) -> Result<Longest, Stop> {
    labelling.space.require_bytes(labelling.states * 32)?;
    let (graph, timed) = (labelling.graph, labelling.is_timed());
    let mut found = Longest { ticks: vec![0; labelling.states], cycles: vec![0; labelling.states] };
    components(labelling, region, roots, |members, is_member| {
        let (mut wait, mut cyclic) = (0, false);
        for &id in members {
            for (next, is_tick) in graph.edges(id) {
                match is_member(next) {
                    true => cyclic |= is_tick || !timed,
                    false => wait = wait.max(found.ticks[next as usize].saturating_add(is_tick.into())),
                }
            }
        }
        let endless = cyclic || members.iter().any(|&id| anchors[id as usize]);
        for &id in members {
            found.ticks[id as usize] = if endless { FOREVER } else { wait };
            found.cycles[id as usize] = if cyclic { members[0] + 1 } else { 0 };
        }
    })?;
    Ok(found)
}

/// Shows `visit` each component of `region`, after all those that it reaches, with a test for its successors of
/// whether they are members.
fn components(
    labelling: &Labelling<'_>,
    region: &Set,
    roots: impl Iterator<Item = Id>,
    mut visit: impl FnMut(&[Id], &dyn Fn(Id) -> bool),
) -> Result<(), Stop> {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // For a state on the stack, the lowest position, from 1, that it is known to reach.
    let mut low = vec![UNSEEN; labelling.states];
    let mut stack = Vec::new();
    // The state, its position, and how many of its successors are dealt with.
    let mut calls: Vec<(Id, u32, u32)> = Vec::new();
    let (mut roots, mut entered) = (roots.filter(|&root| region[root as usize]), 0_u32);
    loop {
        let unseen = match calls.last_mut() {
            None => match roots.find(|&root| low[root as usize] == UNSEEN) {
                None => return Ok(()),
                root => root,
            },
            Some((id, _, done)) => labelling.graph.successors_after(*id, *done).find(|&next| {
                let reach = if region[next as usize] { low[next as usize] } else { DONE };
                if reach != UNSEEN {
                    low[*id as usize] = low[*id as usize].min(reach);
                    *done += 1;
                }
                reach == UNSEEN
            }),
        };
        if let Some(id) = unseen {
            stack.push(id);
            low[id as usize] = stack.len() as u32;
            calls.push((id, stack.len() as u32, 0));
            entered = entered.wrapping_add(1);
            if entered.is_multiple_of(1 << 14) {
                labelling.space.shared.setting.budget.poll()?;
            }
        } else if let Some((id, position, _)) = calls.pop()
            && low[id as usize] == position
        {
            let first = position as usize - 1;
            visit(&stack[first..], &|next| !matches!(low[next as usize], UNSEEN | DONE));
            stack.drain(first..).for_each(|member| low[member as usize] = DONE);
        }
    }
}
