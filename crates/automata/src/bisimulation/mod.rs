//! Classes of states that behave alike, in what they allow and in what they require.

mod partition;
mod sets;
mod signature;
mod weak;

use base::Stop;
pub(crate) use partition::History;

use crate::cycles::silent_components;
use crate::graph::{Classes, Graph, SILENT};
use crate::meter::Meter;
use crate::{Edge, Modality};

/// The coarsest strong bisimulation within `initial`, and how its classes came apart.
pub(crate) fn strong(graph: &Graph, initial: Classes, meter: &Meter) -> Result<(Classes, History), Stop> {
    signature::refine(graph, initial, false, meter)
}

/// The coarsest partition within `initial` that is a branching bisimulation of the may steps and of the must steps.
pub(crate) fn branching(graph: &Graph, initial: Classes, meter: &Meter) -> Result<Classes, Stop> {
    if !graph.has_silent_steps() {
        return Ok(strong(graph, initial, meter)?.0);
    }
    let stays =
        |classes: &Classes, state: u32, edge: Edge| classes.of[state as usize] == classes.of[edge.to() as usize];
    let cycles = silent_components(graph, |state, edge| initial.count == 1 || stays(&initial, state, edge));
    let is_optional_cycle = |(state, edge): (u32, Edge)| {
        !edge.is_must() && edge.label() == SILENT && edge.to() != state && stays(&cycles, state, edge)
    };
    if graph.all().any(is_optional_cycle) {
        return by_turns(graph, initial, meter);
    }
    let (classes, _) = signature::refine(&cycles.quotient(graph, false), cycles.under(&initial), true, meter)?;
    Ok(cycles.joined(&classes))
}

/// The states on a cycle of may steps can differ in what they require, so such a cycle cannot be contracted for good.
/// Each modality then refines the other's result, until neither can.
fn by_turns(graph: &Graph, initial: Classes, meter: &Meter) -> Result<Classes, Stop> {
    let allowed = graph.map(|edge| Some(edge.with_modality(Modality::Must)));
    let required = graph.map(|edge| edge.is_must().then_some(edge));
    let mut classes = branching(&required, initial, meter)?;
    for layer in [&allowed, &required].into_iter().cycle() {
        let before = classes.count;
        classes = branching(layer, classes, meter)?;
        if classes.count == before {
            break;
        }
    }
    Ok(classes)
}

/// The coarsest partition within `initial` that is a weak bisimulation of the may steps and of the must steps.
pub(crate) fn weak(graph: &Graph, initial: Classes, meter: &Meter) -> Result<Classes, Stop> {
    let finer = branching(graph, initial.clone(), meter)?;
    let quotient = finer.quotient(graph, false);
    if !quotient.has_silent_steps() {
        return Ok(finer);
    }
    Ok(finer.joined(&weak::refine(&quotient, finer.under(&initial), meter)?))
}
