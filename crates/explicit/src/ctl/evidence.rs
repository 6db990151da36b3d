//! One run that shows why a formula holds or fails, as far as a single run can.
//!
//! It follows the formula from the outside in. Each existential operator that is true adds a shortest path or a
//! lasso; a universal one has no run to show, and ends it.

use model::End;

use super::labelling::complement;
use super::route::route;
use super::waits::{self, FOREVER};
use super::{Labelling, Node, NodeId, Set, Side};
use crate::InternalError;
use crate::path::Path;
use crate::space::Halt;
use crate::store::Id;

pub struct Evidence<'l, 'a> {
    labelling: &'l mut Labelling<'a>,
    /// Where the run is: its last state or, until it has one, the states in which it may start.
    heads: Vec<Id>,
    path: Path,
    /// Whether an existential operator has been shown.
    pub shows_a_run: bool,
    /// False if what was not searched may hold a shorter way.
    pub is_shortest: bool,
}

fn missing() -> Halt {
    InternalError("the graph lacks the run that its labels promise".into()).into()
}

impl<'l, 'a> Evidence<'l, 'a> {
    pub fn new(labelling: &'l mut Labelling<'a>) -> Self {
        let heads = labelling.initial_states().collect();
        Self { labelling, heads, path: Path::default(), shows_a_run: false, is_shortest: true }
    }

    pub fn steps(&self) -> usize {
        self.path.states.len().saturating_sub(1)
    }

    pub fn into_path(mut self) -> Path {
        if self.path.states.is_empty() {
            self.path.states.push((self.heads[0], None));
        }
        self.path
    }

    /// Where the node surely has the value `value`.
    fn surely(&mut self, node: NodeId, value: bool) -> Result<Set, Halt> {
        Ok(if value {
            Set::clone(&*self.labelling.set(node, Side::Sure)?)
        } else {
            complement(&*self.labelling.set(node, Side::Possible)?)
        })
    }

    /// Goes on by a shortest route.
    pub fn go(&mut self, allowed: impl Fn(Id, Id, bool) -> bool, is_goal: impl Fn(Id) -> bool) -> Result<(), Halt> {
        let found = route(self.labelling, &self.heads, allowed, is_goal)?.ok_or_else(missing)?;
        let known = self.path.states.len().min(1);
        self.heads = vec![found[found.len() - 1].0];
        self.path.states.extend(found[known..].iter().map(|&(id, is_tick)| (id, Some(is_tick))));
        Ok(())
    }

    /// Takes one edge from the run's last state.
    fn step(&mut self, wanted: impl Fn(Id, bool) -> bool) -> Result<(), Halt> {
        self.go(|_, _, _| false, |_| true)?;
        let (next, is_tick) = self
            .labelling
            .graph
            .edges(self.heads[0])
            .find(|&(next, is_tick)| wanted(next, is_tick))
            .ok_or_else(missing)?;
        self.path.states.push((next, Some(is_tick)));
        self.heads[0] = next;
        Ok(())
    }

    /// Shows that the node has the value `value` where the run is.
    pub fn show(&mut self, node: NodeId, value: bool) -> Result<(), Halt> {
        let formula = self.labelling.formula;
        // The route finds the states where `EF` holds by itself.
        if !(matches!(formula.node(node), Node::Not(_)) || (value && formula.goal_of(node).is_some())) {
            let here = self.surely(node, value)?;
            self.heads.retain(|&id| here[id as usize]);
        }
        let &head = self.heads.first().ok_or_else(missing)?;
        match (formula.node(node), value) {
            (Node::Not(inner), _) => return self.show(*inner, !value),
            (Node::And(parts), _) => return self.show_part(parts, value),
            (Node::True | Node::Atom(_), _) | (_, false) => return Ok(()),
            _ => self.shows_a_run = true,
        }
        match *formula.node(node) {
            Node::Ex(_) if self.labelling.stuck[head as usize] => {
                self.heads.truncate(1);
                self.path.end = End::Stuck;
            }
            Node::Ex(inner) => {
                let wanted = self.surely(inner, true)?;
                self.step(|next, _| wanted[next as usize])?;
                self.show(inner, true)?;
            }
            Node::Eu(hold, goal) => self.show_until(hold, goal)?,
            Node::Eg(_) => {
                let region = self.surely(node, true)?;
                self.lasso(&region)?;
            }
            Node::EfWithin(_, goal) => {
                self.fastest_way(goal)?;
                self.show(goal, true)?;
            }
            Node::EgWithin(bound, region) => self.slowest_way(region, Some(bound))?,
            _ => {}
        }
        Ok(())
    }

    /// Of a true conjunction, shows the first part that has a run to show. Of a false one, a false part.
    fn show_part(&mut self, parts: &[NodeId], value: bool) -> Result<(), Halt> {
        let shown_before = std::mem::take(&mut self.shows_a_run);
        for &part in parts {
            let here = self.surely(part, value)?;
            if self.heads.iter().any(|&id| here[id as usize]) {
                self.show(part, value)?;
                if self.shows_a_run || (!value && matches!(self.labelling.formula.node(part), Node::Atom(_))) {
                    break;
                }
            }
        }
        self.shows_a_run |= shown_before;
        Ok(())
    }

    fn show_until(&mut self, hold: NodeId, goal: NodeId) -> Result<(), Halt> {
        let (from, before) = (self.heads.clone(), self.steps());
        let (through, wanted) = (self.surely(hold, true)?, self.surely(goal, true)?);
        self.go(|id, _, _| through[id as usize], |id| wanted[id as usize])?;
        let graph = self.labelling.graph;
        if (0..self.labelling.states as Id).any(|id| !graph.is_expanded(id)) {
            let (through, wanted) =
                (self.labelling.set(hold, Side::Possible)?, self.labelling.set(goal, Side::Possible)?);
            let hoped = route(self.labelling, &from, |id, _, _| through[id as usize], |id| wanted[id as usize])?;
            self.is_shortest &= hoped.is_some_and(|hoped| hoped.len() - 1 == self.steps() - before);
        }
        self.show(goal, true)
    }

    /// Goes to the nearest state from which the run can stay in `region` for ever, then round a short cycle.
    fn lasso(&mut self, region: &Set) -> Result<(), Halt> {
        let (graph, timed, stuck) =
            (self.labelling.graph, self.labelling.is_timed(), self.labelling.anchors(region, Side::Sure));
        let cycles = waits::longest(self.labelling, region, &stuck, self.heads.iter().copied())?.cycles;
        self.go(|_, next, _| region[next as usize], |id| stuck[id as usize] || cycles[id as usize] != 0)?;
        let (knot, loop_start) = (self.heads[0], self.steps());
        if stuck[knot as usize] {
            self.path.end = End::Stuck;
            return Ok(());
        }
        let on_cycle = |id: Id| cycles[id as usize] == cycles[knot as usize];
        let closes = |next: Id, is_tick: bool| if timed { is_tick && on_cycle(next) } else { next == knot };
        self.go(|_, next, _| on_cycle(next), |id| graph.edges(id).any(|(next, is_tick)| closes(next, is_tick)))?;
        self.step(closes)?;
        self.go(|_, next, _| on_cycle(next), |id| id == knot)?;
        self.path.end = End::Loop(loop_start);
        Ok(())
    }

    /// Reaches `goal` in the least time, and among such ways in the fewest steps.
    pub fn fastest_way(&mut self, goal: NodeId) -> Result<(), Halt> {
        let (waits, wanted) = (self.labelling.shortest_waits(goal, Side::Sure)?, self.surely(goal, true)?);
        let wastes_none = |id: Id, next: Id, is_tick: bool| {
            waits[next as usize].checked_add(is_tick.into()) == Some(waits[id as usize])
        };
        self.go(wastes_none, |id| wanted[id as usize])
    }

    /// Stays in `region` as long as it can, or until more than `bound` ticks have passed.
    pub fn slowest_way(&mut self, region: NodeId, bound: Option<u64>) -> Result<(), Halt> {
        let (waits, inside) = (self.labelling.longest_waits(region, Side::Sure)?, self.surely(region, true)?);
        self.heads.truncate(1);
        let longest = waits[self.heads[0] as usize];
        if longest == FOREVER {
            return self.lasso(&super::labelling::states_where(waits.len(), |id| waits[id as usize] == FOREVER));
        }
        let saves_none = |id: Id, next: Id, is_tick: bool| {
            inside[id as usize] && waits[next as usize] + u32::from(is_tick) == waits[id as usize]
        };
        self.go(saves_none, |id| match bound {
            Some(bound) => u64::from(longest - waits[id as usize]) > bound,
            None => !inside[id as usize],
        })
    }
}
