//! The composition rule as Posse and Dingel published it (2014), which takes every guarantee for granted.
//!
//! No verdict rests on it. Where it accepts an assumption that the sound rule refutes, some parts justify each other.

use explicit::Verdict;
use logic::Ltl;
use rustc_hash::FxHashMap;

use super::discharge::Outcomes;
use super::premises::Premises;
use super::prover::{LOCAL, Outcome, Prover, find_run};
use super::solver::{Answer, Solver};
use crate::problem::{Problem, formulas_of};

pub(crate) struct Paper {
    /// That the parts' guarantees imply the composite's.
    pub guarantee: Verdict,
    /// That the composite's assumption and the other parts' guarantees imply each part's assumption.
    pub assumptions: Verdict,
    /// The parts whose assumptions follow only from each other's guarantees, in order.
    pub circular: Vec<usize>,
}

fn prover<'s>(problem: &Problem, solver: &'s mut Solver, given: impl Iterator<Item = Ltl>) -> Prover<'s> {
    let (mut formulas, mut premises) = (problem.formulas.clone(), Premises::default());
    let mut facts: Vec<_> = given.chain(problem.rules.iter().copied()).map(|fact| (fact, None)).collect();
    for (at, part) in problem.parts.iter().enumerate() {
        facts.extend(formulas_of(&part.guarantee).map(|fact| (formulas.implies(part.always_active, fact), Some(at))));
    }
    for &(fact, owner) in &facts {
        let id = premises.add(&formulas, fact, owner);
        premises.rely_on(id);
    }
    premises.index_by_atom(&problem.signals);
    let (facts, signals) = (Vec::from_iter(facts.into_iter().map(|(fact, _)| fact)), problem.signals.len());
    let run = match find_run(solver, &formulas, &facts, signals) {
        Answer::Satisfiable(word) => Some((word, signals)),
        _ => None,
    };
    Prover::new(solver, formulas, premises, run)
}

pub(crate) fn apply(problem: &Problem, sound: &Outcomes, solver: &mut Solver) -> Paper {
    let mut first = prover(problem, solver, std::iter::empty());
    let mut verdicts = formulas_of(&problem.goals).map(|goal| first.decide(goal).verdict());
    let guarantee = verdicts.find(|&verdict| verdict != Verdict::Holds).unwrap_or(Verdict::Holds);

    // What follows from the contracts follows from the guarantees, so only the rest is left to do.
    let (mut assumptions, mut leans_on) = (Verdict::Holds, FxHashMap::<usize, Vec<usize>>::default());
    if sound.assumptions.iter().flatten().all(|outcome| outcome.verdict() == Verdict::Holds) {
        return Paper { guarantee, assumptions, circular: Vec::new() };
    }
    let mut second = prover(problem, solver, formulas_of(&problem.given));
    for &at in &sound.order {
        let part = &problem.parts[at];
        second.premises.without = Some(at);
        for (clause, outcome) in part.assumption.iter().zip(&sound.assumptions[at]) {
            let goal = part.demand(&mut second.formulas, clause);
            if outcome.verdict() == Verdict::Holds {
                continue;
            }
            if second.prove_locally(goal).is_err() {
                if assumptions != Verdict::Holds {
                    continue;
                }
                assumptions = second.decide(goal).verdict();
                if assumptions != Verdict::Holds {
                    continue;
                }
            }
            if let Outcome::Fails(..) = outcome {
                leans_on
                    .entry(at)
                    .or_default()
                    .extend(needed_parts(&mut second, goal).into_iter().filter(|&to| to != at));
            }
        }
    }
    Paper { guarantee, assumptions, circular: on_cycles(&leans_on, problem.parts.len()) }
}

/// The parts whose guarantees the last proof cannot do without.
fn needed_parts(prover: &mut Prover<'_>, goal: Ltl) -> Vec<usize> {
    let mut needed = prover.used.clone();
    for at in (0..needed.len()).rev().filter(|&at| at < LOCAL[1]) {
        let spared = needed.remove(at);
        if !matches!(prover.attack(&needed, goal), Answer::Unsatisfiable) {
            needed.insert(at, spared);
        }
    }
    needed.into_iter().flat_map(|id| prover.premises[id].owners.iter().flatten().copied()).collect()
}

/// What is left of a graph once every node with no way in or no way out is gone.
fn on_cycles(edges: &FxHashMap<usize, Vec<usize>>, nodes: usize) -> Vec<usize> {
    let mut neighbours = vec![[Vec::new(), Vec::new()]; nodes];
    for (&from, &to) in edges.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to))) {
        neighbours[from][0].push(to);
        neighbours[to][1].push(from);
    }
    let mut degrees: Vec<_> = neighbours.iter().map(|sides| sides.each_ref().map(Vec::len)).collect();
    let (mut is_gone, mut pending) = (vec![false; nodes], Vec::from_iter(0..nodes));
    while let Some(node) = pending.pop() {
        if degrees[node].contains(&0) && !std::mem::replace(&mut is_gone[node], true) {
            for (side, others) in neighbours[node].iter().enumerate() {
                others.iter().for_each(|&other| degrees[other][1 - side] -= 1);
                pending.extend(others);
            }
        }
    }
    (0..nodes).filter(|&node| !is_gone[node]).collect()
}
