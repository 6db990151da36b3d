//! Strongly connected components (Tarjan, 1972), without recursion.

pub(crate) struct Components {
    /// The nodes of each component, in ascending order. A component comes after those that it leads to.
    pub members: Vec<Vec<usize>>,
    /// The component of each node.
    pub of: Vec<usize>,
}

/// The components of the graph whose nodes are `0..count`.
pub(crate) fn components<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Components {
    const NONE: usize = usize::MAX;
    let mut found = Components { members: Vec::new(), of: vec![NONE; count] };
    // A node's low link is a position in `open`.
    let (mut low, mut open, mut path) = (vec![NONE; count], Vec::new(), Vec::new());
    for root in 0..count {
        let mut entered = (low[root] == NONE).then_some(root);
        loop {
            if let Some(node) = entered.take() {
                low[node] = open.len();
                path.push((node, open.len(), successors(node)));
                open.push(node);
            }
            let Some(&mut (node, position, ref mut rest)) = path.last_mut() else { break };
            match rest.next() {
                Some(next) if low[next] == NONE => entered = Some(next),
                Some(next) if found.of[next] == NONE => low[node] = low[node].min(low[next]),
                Some(_) => {}
                None => {
                    path.pop();
                    if low[node] == position {
                        let mut members = open.split_off(position);
                        members.sort_unstable();
                        members.iter().for_each(|&member| found.of[member] = found.members.len());
                        found.members.push(members);
                    } else if let Some(&(parent, ..)) = path.last() {
                        low[parent] = low[parent].min(low[node]);
                    }
                }
            }
        }
    }
    found
}
