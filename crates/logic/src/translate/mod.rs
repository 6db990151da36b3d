//! From a formula to a small automaton: rewrite, build a tableau, reduce it, and write its guards as cubes.

mod acceptance;
mod bdd;
mod bisimulation;
mod cubes;
mod defer;
mod expansion;
mod facts;
mod label;
mod machine;
mod meter;
mod rewrite;
mod simulation;
mod tableau;
mod term;

use base::{Budget, Stop};

use crate::{Automaton, Formulas, Ltl};
use acceptance::Passing;
use bdd::Bdds;
use facts::Facts;
use meter::Meter;

/// An automaton for the words that satisfy `formula`. Each state but state 0 has an accepting run.
///
/// Edges to one target may overlap, each with marks of its own, since a run can collect them one at a time. It
/// recurses as deeply as the formula is nested.
pub fn translate(formulas: &mut Formulas, formula: Ltl, budget: &Budget) -> Result<Automaton, Stop> {
    let mut facts = Facts::default();
    let mut meter = Meter::new(budget);
    let formula = rewrite::simplified(formulas, &mut facts, &mut meter, formula)?;
    let formula = defer::deferred(formulas, &mut facts, formula);
    let mut bdds = Bdds::new(meter);
    let mut machine = tableau::build(formulas, &mut facts, &mut bdds, formula)?;
    machine.trim(&mut bdds)?;
    // The marks of an edge that is on no cycle are free to choose, and each choice lets other states merge.
    for passing in [Passing::Unmarked, Passing::Marked] {
        machine.reduce(&mut bdds)?;
        machine.renumber_sets(passing, &mut bdds)?;
    }
    machine.reduce(&mut bdds)?;
    let sets = machine.renumber_sets(Passing::Unmarked, &mut bdds)?;
    cubes::automaton(&machine, sets, &mut bdds)
}
