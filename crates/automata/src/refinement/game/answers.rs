//! The order in which a defender tries its answers. It decides how many pairs the game meets, and never who wins.

use base::Stop;

use super::{Answer, Game, LAST, Prospect, Temper};
use crate::graph::{SILENT, label_range};
use crate::refinement::arena::{Challenge, Pair};
use crate::refinement::nodes::Position;
use crate::walk::Silence;
use crate::{Edge, Side};

/// Up to this many direct answers are compared afresh each time. More are tried in turn.
const FEW_ANSWERS: usize = 8;

impl Game<'_> {
    /// The next answer to a challenge in a pair: one step if any will do, or else a search.
    pub(super) fn answer(&self, pair: Pair, (side, edge): Challenge, cursor: u32) -> Result<Option<Answer>, Stop> {
        let (arena, goal, label) = (self.arena, edge.to(), edge.label());
        let (own, defender) = (&arena.graph[pair[side.index()]], pair[side.other().index()]);
        let direct = arena.graph.labelled(defender, label);
        let closure = arena.closure(side);
        let count = direct.len() + usize::from(label == SILENT);
        // Automata that were made from one another tend to list their steps in the same order.
        let rank = if count < 2 { 0 } else { own[label_range(own, label)].partition_point(|&other| other < edge) };
        let candidate = |turn: usize| match direct.get((turn + rank) % count) {
            Some(&answer) => arena.counts(side, answer).then_some(side.pair(goal, answer.to())),
            None => Some(side.pair(goal, defender)),
        };
        self.meter.spend(1)?;
        let stay = Position::Pair(side.pair(goal, defender));
        if label == SILENT && self.is_hopeless(side, goal, defender) {
            return Ok(None);
        }
        if label == SILENT && self.temper == Temper::Waiting && !self.is_lost(stay) {
            return Ok(Some((stay, cursor)));
        }
        if count <= FEW_ANSWERS {
            let ranked =
                (0..count).filter_map(candidate).filter_map(|next| match self.prospect(Position::Pair(next)) {
                    Prospect::Won => Some((0, next)),
                    Prospect::Open => Some((1, next)),
                    Prospect::New if count == 1 => Some((2, next)),
                    Prospect::New if arena.are_namesakes(next) => Some((2, next)),
                    // Falling behind makes pairs that keeping step does not.
                    Prospect::New if label == SILENT && Position::Pair(next) == stay => {
                        Some((8 + arena.distance(next), next))
                    }
                    Prospect::New => Some((3 + arena.distance(next), next)),
                    Prospect::Lost(_) => None,
                });
            if let Some((_, best)) = ranked.min_by_key(|it| it.0) {
                return Ok(Some((Position::Pair(best), if count == 1 && closure.is_none() { LAST } else { 0 })));
            }
        } else {
            for likely in
                [goal, arena.namesake(side, goal)].into_iter().filter(|&state| arena.has_step(side, direct, state))
            {
                let next = Position::Pair(side.pair(goal, likely));
                if !self.is_lost(next) {
                    return Ok(Some((next, cursor)));
                }
            }
            for turn in cursor as usize..count {
                self.meter.spend(1)?;
                if let Some(next) = candidate(turn).map(Position::Pair).filter(|&next| !self.is_lost(next)) {
                    return Ok(Some((next, turn as u32)));
                }
            }
        }
        let Some(closure) = closure else { return Ok(None) };
        let component = closure.component[defender as usize];
        let search = Position::Search { side, label, goal, component };
        let drifts_after = |answer: &Edge| arena.counts(side, *answer) && self.drifts(side, goal, answer.to());
        let is_worthwhile = match label {
            SILENT => self.drifts(side, goal, defender),
            _ => {
                closure.may_reach(component, label)
                    && (arena.can_drift(side, defender) || direct.iter().any(drifts_after))
            }
        };
        Ok((is_worthwhile && !self.is_lost(search)).then_some((search, LAST)))
    }

    /// Whether silent steps from `state` could lead to a match for `goal`.
    fn drifts(&self, side: Side, goal: u32, state: u32) -> bool {
        self.arena.can_drift(side, state) && !self.is_hopeless(side, goal, state)
    }

    /// If `side` itself wins a pair, silent steps only leave the defender fewer answers.
    fn is_hopeless(&self, side: Side, goal: u32, state: u32) -> bool {
        matches!(self.prospect(Position::Pair(side.pair(goal, state))), Prospect::Lost(wins) if wins[side.index()])
    }

    /// The next way on for a search: what its component offers, and then the components behind it.
    pub(super) fn way_on(
        &self,
        side: Side,
        label: u32,
        goal: u32,
        component: u32,
        cursor: u32,
    ) -> Result<Option<Answer>, Stop> {
        let closure = self.arena.closure(side).expect("only weak answers are searched for");
        let (members, acting) = (&closure.members[component], closure.edges.labelled(component, label));
        let (here, behind) =
            (if label == SILENT { members.len() } else { acting.len() }, closure.edges.labelled(component, SILENT));
        if let Some(component) = closure.shortcut(component, label) {
            let next = Position::Search { side, label, goal, component };
            return Ok((!self.is_lost(next)).then_some((next, LAST)));
        }
        let drifts_after = self.arena.rules[side.index()].silence == Silence::Around;
        for turn in cursor as usize..here + behind.len() {
            self.meter.spend(1)?;
            let next = if let Some(later) = turn.checked_sub(here) {
                let component = behind[later].to();
                if label != SILENT && !closure.may_reach(component, label) {
                    continue;
                }
                Position::Search { side, label, goal, component }
            } else if label == SILENT {
                if self.is_hopeless(side, goal, members[turn]) {
                    break;
                }
                Position::Pair(side.pair(goal, members[turn]))
            } else if drifts_after && self.drifts(side, goal, acting[turn].to()) {
                Position::Search { side, label: SILENT, goal, component: closure.component[acting[turn].to() as usize] }
            } else {
                Position::Pair(side.pair(goal, acting[turn].to()))
            };
            if !self.is_lost(next) {
                return Ok(Some((next, turn as u32)));
            }
        }
        Ok(None)
    }
}
