//! Looks for an overload: signals that exclude each other, and must come too often to share the cycles.
//!
//! A signal that comes at least every `k` cycles takes a share of `1/k`, as a periodic task does (Liu and Layland,
//! 1973). Such shares cannot add up to more than 1. Clause learning cannot count, and would try every schedule.

use logic::Atom;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::proof::{Proof, Rhythm, is_too_much};
use crate::step::Stepper;
use crate::unfolding::{Cube, Goal, Lit, Unfolding};

/// A signal that takes more states than this to bound is left out.
const MAX_STATES: usize = 2048;

/// A depth-first search of the runs without a signal. If they all end, their dead ends are its rhythm.
struct Probe {
    atom: Atom,
    rhythm: Rhythm,
    /// Under it, no step leads into the rhythm's cubes.
    switch: Lit,
    path: Vec<Cube>,
    seen: FxHashSet<Cube>,
}

pub struct Load<'a> {
    stepper: Stepper<'a>,
    /// How many atoms have been probed.
    probed: usize,
    probe: Option<Probe>,
    rhythms: Vec<Rhythm>,
    exclusions: FxHashMap<[Lit; 2], bool>,
    /// The signals of the groups that were not too much.
    tried: FxHashSet<Lit>,
}

impl<'a> Load<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let (stepper, exclusions, tried) = (Stepper::new(unfolding), FxHashMap::default(), FxHashSet::default());
        Self { stepper, probed: 0, probe: None, rhythms: Vec::new(), exclusions, tried }
    }

    /// A goal that only this signal serves.
    fn goal_of(&mut self, signal: Lit, pace: &mut Pace) -> Result<Option<Goal>, Paused> {
        let unfolding = self.stepper.unfolding;
        let mut candidates: Vec<_> = (0..unfolding.goals.len()).map(Goal::at).collect();
        while let Some(&goal) = candidates.first() {
            let wishes: Vec<_> = candidates.iter().map(|&goal| !unfolding.postpones(goal)).collect();
            if !self.stepper.solve(&[], &[!signal, wishes[0]], &wishes, pace)? {
                return Ok(Some(goal));
            }
            let postponed = self.stepper.step().postponed;
            candidates.retain(|goal| postponed.binary_search(goal).is_ok());
        }
        Ok(None)
    }

    /// Goes on with a probe, and returns whether every run has ended.
    fn advance(stepper: &mut Stepper, probe: &mut Probe, pace: &mut Pace) -> Result<bool, Paused> {
        let Probe { atom, rhythm, switch, path, seen } = probe;
        while seen.len() < MAX_STATES {
            // A signal that is sure to come is followed from where it came. Any other is followed from anywhere.
            let has_come = path.is_empty() && rhythm.goal.is_some();
            let state = path.last().map_or(&[][..], |state| state);
            if stepper.solve(state, &[*switch, if has_come { rhythm.signal } else { !rhythm.signal }], &[], pace)? {
                // With the deadlines of the other signals, this would be the search for a schedule again.
                let mut next = stepper.step().next;
                next.retain(|duty| {
                    stepper.unfolding.duties[duty.index()].subject.is_none_or(|subject| subject == *atom)
                });
                if !seen.insert(next.clone()) {
                    return Ok(false);
                }
                path.push(next);
            } else if has_come {
                return Ok(!rhythm.cubes.is_empty());
            } else {
                let cube = stepper.blamed(state);
                stepper.forbid(&[*switch], &cube);
                let is_everywhere = cube.is_empty();
                rhythm.cubes.push(cube);
                if is_everywhere {
                    return Ok(true);
                }
                path.pop();
            }
        }
        Ok(false)
    }

    fn find_rhythms(&mut self, pace: &mut Pace) -> Result<(), Paused> {
        while let Some(&(atom, signal)) = self.stepper.unfolding.atoms.get(self.probed) {
            let Some(probe) = &mut self.probe else {
                let rhythm = Rhythm { signal, goal: self.goal_of(signal, pace)?, cubes: Vec::new() };
                let switch = self.stepper.switch();
                self.probe = Some(Probe { atom, rhythm, switch, path: Vec::new(), seen: FxHashSet::default() });
                continue;
            };
            let is_bounded = Self::advance(&mut self.stepper, probe, pace)?;
            self.stepper.retire(probe.switch);
            self.rhythms.extend(self.probe.take().filter(|_| is_bounded).map(|probe| probe.rhythm));
            self.probed += 1;
        }
        self.rhythms.sort_by_key(|rhythm| rhythm.cubes.len());
        Ok(())
    }

    fn excludes_all(&mut self, signal: Lit, group: &[usize], pace: &mut Pace) -> Result<bool, Paused> {
        for &member in group {
            let pair = [signal, self.rhythms[member].signal];
            if !self.exclusions.contains_key(&pair) {
                self.exclusions.insert(pair, !self.stepper.solve(&[], &pair, &[], pace)?);
            }
            if !self.exclusions[&pair] {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Method<'a> for Load<'a> {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused> {
        self.find_rhythms(pace)?;
        // Each group is grown greedily, the most frequent signals first.
        while let Some(seed) = self.rhythms.iter().position(|rhythm| !self.tried.contains(&rhythm.signal)) {
            let mut group = vec![seed];
            for other in (0..self.rhythms.len()).filter(|&other| other != seed) {
                if self.excludes_all(self.rhythms[other].signal, &group, pace)? {
                    group.push(other);
                }
            }
            let rhythms: Vec<_> = group.iter().map(|&member| self.rhythms[member].clone()).collect();
            if is_too_much(&rhythms) {
                return Ok(Outcome::Proof(Proof::Overload(rhythms)));
            }
            self.tried.extend(rhythms.iter().map(|rhythm| rhythm.signal));
        }
        Ok(Outcome::GaveUp)
    }

    fn bytes(&self) -> usize {
        let cubes: usize = self.rhythms.iter().map(|rhythm| rhythm.cubes.len()).sum();
        self.stepper.bytes() + cubes * 64 + self.exclusions.len() * 24
    }
}
