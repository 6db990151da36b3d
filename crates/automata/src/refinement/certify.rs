//! Checks a relation against the definitions, with no help from the game or the partition that found it.

use std::cell::LazyCell;

use base::Stop;

use crate::closure::is_step;
use crate::cycles::silent_components;
use crate::graph::{Classes, Graph, SILENT};
use crate::meter::Meter;
use crate::rows::Rows;
use crate::walk::{Rule, Walk};
use crate::{Edge, Modality, Side};

/// Whether `pairs` is a refinement relation that gives each concrete start an abstract one.
pub(super) fn is_refinement(
    graph: &Graph,
    rules: [Rule; 2],
    pairs: &[[u32; 2]],
    [concrete, abstracts]: &[Vec<u32>; 2],
    meter: &Meter,
) -> Result<bool, Stop> {
    let mut partners = Rows::group(graph.len(), pairs.iter().map(|&[left, right]| (left, right)));
    for state in graph.indices() {
        let row = partners.range(state);
        partners.items[row].sort_unstable();
    }
    let is_related = |[left, right]: [u32; 2]| partners[left].binary_search(&right).is_ok();
    // For a state with many answers, it is quicker to look for the goal's partners among them.
    let reversed = LazyCell::new(|| Rows::group(graph.len(), pairs.iter().map(|&[left, right]| (right, left))));
    let has_partner = |side: Side, goal: u32, answers: &[Edge], modality| {
        let partners = if side == Side::Left { &partners[goal] } else { &reversed[goal] };
        let is_answer = |partner| {
            answers.binary_search_by_key(partner, |it| it.to()).is_ok_and(|at| is_step(answers[at], modality))
        };
        partners.len() < answers.len() && partners.iter().any(is_answer)
    };
    let mut walk = Walk::new(graph, meter);
    for left in graph.indices() {
        // A step answers itself, so a state that is paired with itself only needs its successors to be.
        if is_related([left, left]) && !graph[left].iter().all(|edge| is_related([edge.to(); 2])) {
            return Ok(false);
        }
        for pair in partners[left].iter().filter(|&&right| right != left).map(|&right| [left, right]) {
            for (side, rule) in Side::BOTH.into_iter().zip(rules) {
                let defender = pair[side.other().index()];
                for edge in graph[pair[side.index()]].iter().filter(|&&edge| is_step(edge, rule.modality)) {
                    let accepts = |state| is_related(side.pair(edge.to(), state));
                    let is_plain = graph[defender].len() > 16
                        && has_partner(side, edge.to(), graph.labelled(defender, edge.label()), rule.modality);
                    if !is_plain && !walk.can_answer(defender, edge.label(), rule, edge.to(), accepts)? {
                        return Ok(false);
                    }
                }
            }
        }
    }
    Ok(concrete.iter().all(|&start| partners[start].iter().any(|partner| abstracts.binary_search(partner).is_ok())))
}

/// Whether each state is bisimilar to its class in `quotient`: strongly, or else under branching bisimulation.
pub(super) fn is_quotient(
    graph: &Graph,
    classes: &Classes,
    quotient: &Graph,
    is_branching: bool,
    meter: &Meter,
) -> Result<bool, Stop> {
    let class = |state: u32| classes.of[state as usize];
    let is_inert = |state, edge: Edge| is_branching && edge.label() == SILENT && class(edge.to()) == class(state);
    let mut steps = Vec::new();
    for modality in [Modality::May, Modality::Must] {
        let plain = |edge: &Edge| is_step(*edge, modality).then_some(edge.with_modality(Modality::Must));
        let cycles = silent_components(graph, |state, edge| is_step(edge, modality) && is_inert(state, edge));
        let members = cycles.members();
        for cycle in members.indices() {
            steps.clear();
            let mut is_bottom = true;
            for &state in &members[cycle] {
                for edge in graph[state].iter().filter_map(plain) {
                    if is_inert(state, edge) {
                        is_bottom &= cycles.of[edge.to() as usize] == cycle;
                    } else {
                        steps.push(edge.leading_to(class(edge.to())));
                    }
                }
            }
            steps.sort_unstable();
            steps.dedup();
            meter.spend(1 + steps.len())?;
            // Every state reaches a bottom cycle by inert steps, so only those need all that the class has.
            let row = &quotient[class(members[cycle][0])];
            let is_in_row = |step: &Edge| {
                let found = row.get(row.partition_point(|edge| edge < step));
                found.and_then(plain) == Some(*step)
            };
            if !if is_bottom {
                row.iter().filter_map(plain).eq(steps.iter().copied())
            } else {
                steps.iter().all(is_in_row)
            } {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
