//! A tableau that is built on the fly by SAT questions, as in Aalta (Li, Zhu, Pu and Vardi, 2015), and searched for a
//! fair strongly connected component (Couvreur, 1999).
//!
//! It visits states one by one, so a goal that is thousands of cycles away costs no more than the way there. Only the
//! steps that can matter are followed: those to a state that is not worse than one seen from here, and those that
//! serve a goal which the component still starves. A component without either is a trap.

use std::collections::VecDeque;

use base::Progress;
use logic::{Atom, Lasso};
use rustc_hash::FxHashMap;

use super::guide::Guide;
use super::{Method, Outcome, lasso_of};
use crate::pace::{Pace, Paused};
use crate::proof::{Proof, Trap};
use crate::step::Step;
use crate::unfolding::{Cube, Goal, Lit, Unfolding};

struct Edge {
    letter: Vec<Atom>,
    postponed: Vec<Goal>,
    target: usize,
}

struct State {
    /// Once the state is finished, only those that its refusals rest on.
    core: Cube,
    duties: Cube,
    /// To states that are not trapped.
    edges: Vec<Edge>,
}

/// The first state of a component.
struct Root {
    state: usize,
    /// The goals that the edge into it postpones.
    entry: Vec<Goal>,
    /// The goals that all edges within the component postpone, once it has one.
    starved: Option<Vec<Goal>>,
}

pub struct Tableau<'a> {
    guide: Guide<'a>,
    /// The states that are not trapped, in the order of their visits.
    states: Vec<State>,
    numbers: FxHashMap<Cube, usize>,
    /// Each has its last edge to the next.
    path: Vec<usize>,
    roots: Vec<Root>,
    bytes: usize,
}

fn intersect(goals: &mut Vec<Goal>, others: &[Goal]) {
    goals.retain(|goal| others.binary_search(goal).is_ok());
}

impl<'a> Tableau<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let (guide, numbers) = (Guide::new(unfolding), FxHashMap::default());
        let mut tableau = Self { guide, states: Vec::new(), numbers, path: Vec::new(), roots: Vec::new(), bytes: 0 };
        tableau.enter(unfolding.initial.clone(), Vec::new());
        tableau
    }

    fn enter(&mut self, duties: Cube, entry: Vec<Goal>) {
        self.bytes += 250 + 3 * size_of_val(&duties[..]) + size_of_val(&entry[..]);
        self.path.push(self.states.len());
        self.roots.push(Root { state: self.states.len(), entry, starved: None });
        self.numbers.insert(duties.clone(), self.states.len());
        self.states.push(State { core: Cube::new(), duties, edges: Vec::new() });
    }

    fn root(&self) -> &Root {
        &self.roots[self.roots.len() - 1]
    }

    /// A step from this state that can matter. If there is none, the state gets its core.
    fn next_step(&mut self, number: usize, pace: &mut Pace) -> Result<Option<Step>, Paused> {
        let unfolding = self.guide.stepper.unfolding;
        let postpones = |goals: &[Goal]| goals.iter().map(|&goal| unfolding.postpones(goal)).collect::<Vec<_>>();
        let starved = self.root().starved.as_deref().map(postpones);
        let waiting = starved.clone().unwrap_or_else(|| postpones(&self.root().entry));
        let wishes: Vec<_> = waiting.into_iter().map(|lit| !lit).collect();
        let leaves = |edge: &Edge| self.states[edge.target].duties.iter().map(|&duty| unfolding.next(duty)).collect();
        let seen: Vec<Vec<Lit>> = self.states[number].edges.iter().map(leaves).collect();
        let (stepper, state) = (&mut self.guide.stepper, &mut self.states[number]);
        state.core.clear();
        for forbidden in starved.map(|starved| vec![starved]).into_iter().chain([seen]) {
            if stepper.solve_without(&state.duties, &forbidden, &[], &wishes, pace)? {
                return Ok(Some(stepper.step()));
            }
            state.core.extend(stepper.blamed(&state.duties));
        }
        state.core.sort_unstable();
        state.core.dedup();
        Ok(None)
    }

    /// Returns whether the step has made a component fair.
    fn follow(&mut self, source: usize, Step { letter, next, postponed }: Step) -> bool {
        let known = self.numbers.get(&next).copied();
        let mut starved = postponed.clone();
        self.bytes += 200 + size_of_val(&letter[..]) + size_of_val(&postponed[..]);
        let target = known.unwrap_or(self.states.len());
        self.states[source].edges.push(Edge { letter, postponed, target });
        if known.is_none() {
            self.enter(next, starved);
            return false;
        }
        while let Some(mut root) = self.roots.pop() {
            root.starved.iter().for_each(|within| intersect(&mut starved, within));
            if root.state <= target {
                root.starved = Some(starved);
                self.roots.push(root);
                break;
            }
            intersect(&mut starved, &root.entry);
        }
        self.root().starved.as_ref().is_some_and(Vec::is_empty)
    }

    /// Leaves the last state of the path. If it is a root, its component is a trap.
    fn leave(&mut self) {
        let number = self.path.pop();
        let Some(root) = self.roots.pop_if(|root| Some(root.state) == number) else { return };
        let mut cubes = Vec::new();
        for state in self.states.drain(root.state..) {
            self.numbers.remove(&state.duties);
            cubes.push(state.core);
        }
        self.guide.avoid(Trap { goal: root.starved.map(|goals| goals[0]), cubes });
        if let Some(&parent) = self.path.last() {
            self.states[parent].edges.pop();
        }
    }

    /// The fewest edges from `start`, through no state before `floor`, of which the last is wanted.
    fn route(&self, start: usize, floor: usize, is_wanted: impl Fn(&Edge) -> bool) -> Vec<&Edge> {
        let (mut queue, mut arrivals) = (VecDeque::from([start]), FxHashMap::default());
        while let Some(mut state) = queue.pop_front() {
            for edge in self.states[state].edges.iter().filter(|edge| edge.target >= floor) {
                if is_wanted(edge) {
                    let mut route = vec![edge];
                    while state != start {
                        let (before, edge) = arrivals[&state];
                        route.push(edge);
                        state = before;
                    }
                    route.reverse();
                    return route;
                }
                arrivals.entry(edge.target).or_insert_with(|| {
                    queue.push_back(edge.target);
                    (state, edge)
                });
            }
        }
        unreachable!("the component is connected and starves no goal")
    }

    fn lasso(&self) -> Lasso {
        let root = self.root().state;
        let mut edges = if root == 0 { Vec::new() } else { self.route(0, 0, |edge| edge.target == root) };
        let (loop_start, mut state) = (edges.len(), root);
        let mut starved: Vec<_> = (0..self.guide.stepper.unfolding.goals.len()).map(Goal::at).collect();
        while !starved.is_empty() || state != root || edges.len() == loop_start {
            let route = match starved.first() {
                Some(goal) => self.route(state, root, |edge| edge.postponed.binary_search(goal).is_err()),
                None => self.route(state, root, |edge| edge.target == root),
            };
            for edge in route {
                intersect(&mut starved, &edge.postponed);
                state = edge.target;
                edges.push(edge);
            }
        }
        lasso_of(edges.iter().map(|edge| &edge.letter[..]), loop_start)
    }
}

impl<'a> Method<'a> for Tableau<'a> {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused> {
        while let Some(&state) = self.path.last() {
            let Some(step) = self.next_step(state, pace)? else {
                self.leave();
                continue;
            };
            if self.follow(state, step) {
                return Ok(Outcome::Word(self.lasso()));
            }
        }
        Ok(Outcome::Proof(Proof::Traps(std::mem::take(&mut self.guide.traps))))
    }

    fn progress(&self) -> Progress {
        Progress { depth: self.path.len() as u64, ..self.guide.stepper.progress }
    }

    fn bytes(&self) -> usize {
        self.guide.bytes() + self.bytes
    }
}
