//! Strongly connected components of silent steps (Tarjan, 1972, with the single array of Pearce, 2016).

use crate::Edge;
use crate::graph::{Classes, Graph, NONE, SILENT};

/// The components over the silent edges that `follows` picks. Such an edge never leads to a higher number.
pub(crate) fn silent_components(graph: &Graph, follows: impl Fn(u32, Edge) -> bool) -> Classes {
    // 0 is unseen. An open state has the lowest depth that it reaches, and a closed one counts down from `NONE`.
    let mut marks = vec![0; graph.len()];
    let (mut open, mut path, mut count) = (Vec::new(), Vec::new(), 0);
    // Most edges lead to later states, so from the last root on the numbers keep neighbours together.
    for root in graph.indices().rev() {
        let mut entered = Some(root).filter(|&root| marks[root as usize] == 0);
        loop {
            if let Some(state) = entered.take() {
                open.push(state);
                marks[state as usize] = open.len() as u32;
                path.push((state, open.len() as u32, 0u32));
            }
            let Some((state, depth, next)) = path.last_mut() else { break };
            match graph[*state].get(*next as usize).filter(|edge| edge.label() == SILENT) {
                Some(&edge) if !follows(*state, edge) => *next += 1,
                Some(&edge) if marks[edge.to() as usize] == 0 => entered = Some(edge.to()),
                Some(&edge) => {
                    marks[*state as usize] = marks[*state as usize].min(marks[edge.to() as usize]);
                    *next += 1;
                }
                None => {
                    if marks[*state as usize] == *depth {
                        open.drain(*depth as usize - 1..).for_each(|member| marks[member as usize] = NONE - count);
                        count += 1;
                    }
                    path.pop();
                }
            }
        }
    }
    marks.iter_mut().for_each(|mark| *mark = NONE - *mark);
    Classes { of: marks, count: count as usize }
}
