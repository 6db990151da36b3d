//! The path of the search, which notices when it closes a lasso.

use logic::{Atom, Lasso};
use rustc_hash::FxHashMap;

use super::Signed;
use crate::methods::lasso_of;
use crate::step::Step;
use crate::unfolding::{Cube, Duty, Goal};

/// How many states are tried as the start of a loop, besides an equal one.
const CANDIDATES: usize = 256;

struct Visit {
    /// The letter that led here.
    letter: Vec<Atom>,
    state: Signed,
    /// The goals that were just postponed, in order, each with the first cycle of its wait.
    waiting: Vec<(Goal, usize)>,
}

impl Visit {
    fn bytes(&self) -> usize {
        250 + size_of_val(&self.letter[..]) + 2 * size_of_val(&self.state.duties[..]) + size_of_val(&self.waiting[..])
    }
}

pub struct Path {
    /// Never empty.
    visits: Vec<Visit>,
    first_visits: FxHashMap<Cube, usize>,
    bytes: usize,
}

impl Path {
    pub fn new(initial: Cube) -> Self {
        let mut path = Self { visits: Vec::new(), first_visits: FxHashMap::default(), bytes: 0 };
        path.enter(Vec::new(), initial, Vec::new());
        path
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn cycles(&self) -> usize {
        self.visits.len() - 1
    }

    fn last(&self) -> &Visit {
        &self.visits[self.visits.len() - 1]
    }

    pub fn state(&self) -> &[Duty] {
        &self.last().state.duties
    }

    /// The goals that wait, the one that has waited longest first.
    pub fn waiting(&self) -> Vec<Goal> {
        let mut waiting = self.last().waiting.clone();
        waiting.sort_by_key(|&(_, since)| since);
        waiting.into_iter().map(|(goal, _)| goal).collect()
    }

    /// Returns the first visit of that state.
    fn enter(&mut self, letter: Vec<Atom>, state: Cube, waiting: Vec<(Goal, usize)>) -> usize {
        let first = *self.first_visits.entry(state.clone()).or_insert(self.visits.len());
        self.visits.push(Visit { letter, state: Signed::new(state), waiting });
        self.bytes += self.last().bytes();
        first
    }

    /// Takes a step, and returns the lasso that it closes, if any.
    pub fn push(&mut self, step: Step) -> Option<Lasso> {
        let (before, cycles) = (&self.last().waiting, self.visits.len());
        let since = |goal| before.binary_search_by_key(&goal, |&(goal, _)| goal).map_or(cycles - 1, |at| before[at].1);
        let waiting: Vec<_> = step.postponed.into_iter().map(|goal| (goal, since(goal))).collect();
        // A loop must start before each wait that still lasts.
        let limit = waiting.iter().map(|&(_, since)| since).min().unwrap_or(cycles);
        let first = self.enter(step.letter, step.next, waiting);
        // A state that has had all of these duties has shown how to meet them.
        let mut candidates = (0..limit).rev().take(CANDIDATES).chain((first < limit).then_some(first));
        let loop_start = candidates.find(|&start| self.last().state.is_in(&self.visits[start].state))?;
        Some(lasso_of(self.visits[1..].iter().map(|visit| &visit.letter[..]), loop_start))
    }

    /// Takes the last step back, if there is one.
    pub fn pop(&mut self) -> bool {
        let has_step = self.visits.len() > 1;
        let Some(visit) = self.visits.pop_if(|_| has_step) else { return false };
        self.bytes -= visit.bytes();
        if self.first_visits[&visit.state.duties] == self.visits.len() {
            self.first_visits.remove(&visit.state.duties);
        }
        true
    }
}
