//! Writes labels as edges whose guards are conjunctions, by irredundant sums of products (Minato, 1993).

use base::Stop;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::bdd::{Bdd, Bdds};
use super::label::Label;
use super::machine::Machine;
use crate::{Atom, Automaton, Edge};

pub(super) fn automaton(machine: &Machine, sets: usize, bdds: &mut Bdds<'_>) -> Result<Automaton, Stop> {
    let (mut states, mut known) = (Vec::new(), FxHashMap::<&Label, Vec<Edge>>::default());
    for labels in &machine.states {
        let mut own = Vec::new();
        for (target, label) in labels {
            if !known.contains_key(label) {
                known.insert(label, edges(label, sets, bdds)?);
            }
            for edge in &known[label] {
                bdds.meter.keep(bytes(&edge.guard) + sets / 8)?;
                own.push(Edge { target: *target as u32, ..edge.clone() });
            }
        }
        states.push(own);
    }
    bdds.meter.step()?;
    Ok(Automaton { states, sets })
}

fn bytes(guard: &[(Atom, bool)]) -> usize {
    size_of::<Edge>() + size_of_val(guard)
}

/// The edges for a label, with no target yet.
fn edges(label: &Label, sets: usize, bdds: &mut Bdds<'_>) -> Result<Vec<Edge>, Stop> {
    let mut guards: Vec<_> = label.limits.iter().map(|&(_, letters)| letters).chain([label.guard]).collect();
    guards.sort_unstable();
    guards.dedup();
    let mut edges = Vec::new();
    for &guard in guards.iter().filter(|&&guard| guard != Bdd::FALSE) {
        let mut marks = FixedBitSet::with_capacity(sets);
        marks.insert_range(..);
        label.limits.iter().for_each(|&(set, letters)| marks.set(set, bdds.implies(guard, letters)));
        // A narrower guard has all these marks too, so its letters may be left out here.
        let mut needed = guard;
        for &other in &guards {
            if other != guard && bdds.implies(other, guard) {
                needed = bdds.and(needed, !other);
            }
        }
        let mut cover = Cover { bdds, path: Vec::new(), cubes: Vec::new() };
        cover.between(needed, guard)?;
        edges.extend(cover.cubes.into_iter().map(|guard| Edge { guard, target: 0, marks: marks.clone() }));
    }
    Ok(edges)
}

struct Cover<'a, 'b> {
    bdds: &'a mut Bdds<'b>,
    path: Vec<(Atom, bool)>,
    cubes: Vec<Vec<(Atom, bool)>>,
}

impl Cover<'_, '_> {
    /// Adds cubes that cover all of `least` and keep within `most`, and gives their union.
    fn between(&mut self, least: Bdd, most: Bdd) -> Result<Bdd, Stop> {
        self.bdds.meter.step()?;
        if least == Bdd::FALSE {
            return Ok(least);
        }
        if most == Bdd::TRUE {
            let mut cube = self.path.clone();
            cube.sort_unstable();
            self.bdds.meter.keep(bytes(&cube))?;
            self.cubes.push(cube);
            return Ok(most);
        }
        let level = self.bdds.top(least, most);
        let (least, most) = (self.bdds.split(least, level), self.bdds.split(most, level));
        let (mut covered, mut left) = ([Bdd::FALSE; 2], Bdd::FALSE);
        for side in 0..2 {
            let only_here = self.bdds.and(least[side], !most[1 - side]);
            self.path.push((self.bdds.atom(level), side == 1));
            covered[side] = self.between(only_here, most[side])?;
            self.path.pop();
            let open = self.bdds.and(least[side], !covered[side]);
            left = self.bdds.or(left, open);
        }
        let on_both_sides = self.bdds.and(most[0], most[1]);
        let shared = self.between(left, on_both_sides)?;
        let [low, high] = covered.map(|own| self.bdds.or(own, shared));
        Ok(self.bdds.node(level, low, high))
    }
}
