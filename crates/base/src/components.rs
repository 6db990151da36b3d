//! Strongly connected components, without recursion (Tarjan, 1972).

use std::ops::ControlFlow;

use crate::{Budget, Stop};

/// About the memory that the search takes for each vertex.
pub const BYTES_EACH: usize = 24;

pub trait Digraph {
    fn vertices(&self) -> usize;

    /// Shows `visit` the position and the target of each arc out of a vertex, from the position `from` on.
    fn arcs_from<B>(&self, vertex: u32, from: u64, visit: impl FnMut(u64, u32) -> ControlFlow<B>) -> ControlFlow<B>;
}

/// Shows `visit` each component that `roots` reach, after all those that it reaches, with a test for its successors
/// of whether they are members.
pub fn components(
    graph: &impl Digraph,
    budget: &Budget,
    mut roots: impl Iterator<Item = u32>,
    mut visit: impl FnMut(&[u32], &dyn Fn(u32) -> bool),
) -> Result<(), Stop> {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // For a vertex on the stack, the lowest place on it, from 1, that it is known to reach.
    let mut low = vec![UNSEEN; graph.vertices()];
    let mut stack = Vec::new();
    // The vertex, its place, and the position of the first arc that is not dealt with.
    let mut calls: Vec<(u32, u32, u64)> = Vec::new();
    let mut entered = 0_u32;
    loop {
        let unseen = match calls.last_mut() {
            None => match roots.find(|&root| low[root as usize] == UNSEEN) {
                None => return Ok(()),
                root => root,
            },
            Some((vertex, _, from)) => {
                let mut least = low[*vertex as usize];
                let unseen = graph.arcs_from(*vertex, *from, |position, next| match low[next as usize] {
                    UNSEEN => ControlFlow::Break((position, next)),
                    reach => {
                        least = least.min(reach);
                        ControlFlow::Continue(())
                    }
                });
                low[*vertex as usize] = least;
                unseen.break_value().map(|(position, next)| {
                    *from = position;
                    next
                })
            }
        };
        if let Some(vertex) = unseen {
            stack.push(vertex);
            low[vertex as usize] = stack.len() as u32;
            calls.push((vertex, stack.len() as u32, 0));
            entered = entered.wrapping_add(1);
            if entered.is_multiple_of(1 << 14) {
                budget.poll()?;
            }
        } else if let Some((vertex, place, _)) = calls.pop()
            && low[vertex as usize] == place
        {
            let first = place as usize - 1;
            visit(&stack[first..], &|next| !matches!(low[next as usize], UNSEEN | DONE));
            stack.drain(first..).for_each(|member| low[member as usize] = DONE);
        }
    }
}
