//! The strongly connected components of a small graph, as lists.

use std::ops::ControlFlow;

use base::Budget;
use base::components::Digraph;

pub(crate) struct Components {
    /// The nodes of each component, in ascending order. A component comes after those that it leads to.
    pub members: Vec<Vec<usize>>,
    /// The component of each node.
    pub of: Vec<usize>,
}

struct Lists(Vec<Vec<usize>>);

impl Digraph for Lists {
    fn vertices(&self) -> usize {
        self.0.len()
    }

    fn arcs_from<B>(&self, node: u32, from: u64, mut visit: impl FnMut(u64, u32) -> ControlFlow<B>) -> ControlFlow<B> {
        (from..).zip(&self.0[node as usize][from as usize..]).try_for_each(|(at, &next)| visit(at, next as u32))
    }
}

/// The components of the graph whose nodes are `0..count`.
pub(crate) fn components<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Components {
    let graph = Lists((0..count).map(|node| successors(node).collect()).collect());
    let mut found = Components { members: Vec::new(), of: vec![0; count] };
    base::components::components(&graph, &Budget::default(), 0..count as u32, |members, _| {
        let mut members: Vec<_> = members.iter().map(|&member| member as usize).collect();
        members.sort_unstable();
        members.iter().for_each(|&member| found.of[member] = found.members.len());
        found.members.push(members);
    })
    .expect("the default budget has no end");
    found
}
