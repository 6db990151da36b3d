//! What a formula says about the matches of a sequence.

use rustc_hash::FxHashMap;

use super::sequence::{Moves, Sequence};
use super::view::{Value, View};
use super::{Lowered, Lowering, spend};
use crate::graph::components;
use crate::linear::Equation;
use crate::{Count, Formula, Joint, Ltl, Node, Operator, Repetition};

/// A move of a sequence's automaton.
struct Move {
    guard: Ltl,
    /// Whether a match ends with it.
    ends: bool,
    /// Where a longer match goes on, if one can.
    target: Option<usize>,
}

impl Lowering<'_, '_> {
    /// `{r}!`, or `{r}`.
    pub fn matches(&mut self, sequence: &Formula, strong: bool, view: View) -> Lowered {
        let sequence = self.sequence(sequence, view.clock);
        self.leads_to(sequence, Value::TRUE, !strong, view)
    }

    /// `never {r}`, which is `{[*]; r} |-> false`.
    pub fn never(&mut self, sequence: &Formula, view: View) -> Lowered {
        let never = self.sampled(Ltl::FALSE, at_end(sequence, view));
        let (before, sequence) = (self.sequences.ticks(view.clock), self.sequence(sequence, view.clock));
        let anywhere = self.sequences.then(before, sequence);
        Ok(!self.leads_to(anywhere, !never, false, !view)?)
    }

    pub fn suffix_implication(&mut self, premise: &Formula, overlapping: bool, claim: &Formula, view: View) -> Lowered {
        let mut sequence = self.sequence(premise, view.clock);
        let mut end = at_end(premise, view);
        if !overlapping {
            let tick = self.sequences.tick(view.clock, Ltl::TRUE);
            (sequence, end) = (self.sequences.then(sequence, tick), view.at_tick());
        }
        let claim = self.lower(claim, end)?;
        Ok(!self.leads_to(sequence, !claim, false, !view)?)
    }

    fn sequence(&mut self, formula: &Formula, clock: Ltl) -> Sequence {
        let Node::Linear(op, operands) = &formula.node else {
            let condition = self.condition(formula);
            return self.sequences.tick(clock, condition);
        };
        match *op {
            Operator::Clocked => {
                let inner = self.condition(&operands[1]);
                self.sequence(&operands[0], inner)
            }
            Operator::Join(joint) => {
                let parts = operands.iter().map(|operand| self.sequence(operand, clock)).collect();
                self.join(joint, parts, clock)
            }
            Operator::Repeat(Repetition::Consecutive, count) => {
                let part = self.sequence(&operands[0], clock);
                self.sequences.repeat(part, count)
            }
            Operator::Repeat(kind, count) => {
                let condition = self.condition(&operands[0]);
                let terms = &mut self.sequences;
                let (absent, present) = (terms.tick(clock, !condition), terms.tick(clock, condition));
                let gap = terms.repeat(absent, Count::ANY);
                let once = terms.then(gap, present);
                let all = terms.repeat(once, count);
                if kind == Repetition::Goto { all } else { terms.then(all, gap) }
            }
            // The parser lets nothing but braces get here.
            _ => self.sequence(&operands[0], clock),
        }
    }

    fn join(&mut self, joint: Joint, parts: Vec<Sequence>, clock: Ltl) -> Sequence {
        let terms = &mut self.sequences;
        let padding = terms.ticks(clock);
        let joined = match joint {
            Joint::Concatenation => parts.into_iter().rev().reduce(|rest, part| terms.then(part, rest)),
            Joint::Fusion => parts.into_iter().rev().reduce(|rest, part| terms.fuse(part, rest)),
            Joint::Union => Some(terms.union(parts)),
            Joint::SameLength => Some(terms.intersect(&parts)),
            Joint::AnyLength => {
                // Each has ended, and one ends here.
                let mut all: Vec<_> = parts.iter().map(|&part| terms.then(part, padding)).collect();
                all.push(terms.union(parts));
                Some(terms.intersect(&all))
            }
            Joint::Within => parts.into_iter().reduce(|inner, outer| {
                let after = terms.then(inner, padding);
                let around = terms.then(padding, after);
                terms.intersect(&[around, outer])
            }),
        };
        joined.expect("a joint has operands")
    }

    /// The moves of each state, from state 0. Sequences with the same moves are one state.
    fn automaton(&mut self, start: Sequence) -> Lowered<Vec<Vec<Move>>> {
        let mut found = vec![self.sequences.moves(start, self.formulas, &mut self.fuel)?];
        let mut by_moves: FxHashMap<Moves, usize> = FxHashMap::from_iter([(found[0].clone(), 0)]);
        let mut by_sequence = FxHashMap::default();
        let mut states = Vec::new();
        while let Some(moves) = found.get(states.len()).cloned() {
            spend(&mut self.fuel, moves.len())?;
            let mut own = Vec::new();
            for &(rest, guard) in moves.iter() {
                let mut target = by_sequence.get(&rest).copied();
                if target.is_none() && self.sequences.can_end(rest, self.formulas, &mut self.fuel)? {
                    let onward = self.sequences.moves(rest, self.formulas, &mut self.fuel)?;
                    let state = *by_moves.entry(onward).or_insert_with_key(|onward| {
                        found.push(onward.clone());
                        found.len() - 1
                    });
                    by_sequence.insert(rest, state);
                    target = Some(state);
                }
                own.push(Move { guard, ends: self.sequences.matches_empty(rest), target });
            }
            states.push(own);
        }
        Ok(states)
    }

    /// Some match of one or more cycles starts now, and `goal` is true in its last. If `weak`, it is enough that
    /// letters which satisfy everything could always complete one.
    fn leads_to(&mut self, sequence: Sequence, goal: Value, weak: bool, view: View) -> Lowered {
        if !self.sequences.can_end(sequence, self.formulas, &mut self.fuel)? {
            return Ok(!Value::TRUE);
        }
        let states = self.automaton(sequence)?;
        let onward = |state: usize| {
            let useful = states[state].iter().filter(|one| !one.ends || goal.now != Ltl::TRUE);
            useful.filter_map(|one| Some((one.guard, one.target?)))
        };
        let parts = components(states.len(), |state| onward(state).map(|(_, target)| target));
        let (ends, uncut) = (Value { rejected: false, ..goal }, self.uncut(view));
        let mut values = vec![Ltl::FALSE; states.len()];
        for members in parts.members {
            let mut equations = Vec::new();
            for &state in &members {
                let ending = self.formulas.or(states[state].iter().filter(|one| one.ends).map(|one| one.guard));
                let (mut exits, mut moves) = (vec![self.formulas.and([ending, goal.now])], Vec::new());
                for (guard, target) in onward(state) {
                    if let Ok(member) = members.binary_search(&target) {
                        moves.push((self.formulas.and([uncut, guard]), member));
                    } else {
                        let later = self.formulas.next(values[target]);
                        exits.push(self.formulas.and([guard, later]));
                    }
                }
                let exit = self.formulas.or(exits);
                equations.push(Equation { exit: self.unless_cut(exit, ends, view).now, moves, weak });
            }
            members.iter().zip(self.formulas.solve(equations)).for_each(|(&state, value)| values[state] = value);
        }
        Ok(Value { now: values[0], ..ends })
    }
}

/// The view from the last cycle of a match. That is a tick, unless the sequence has a clock of its own.
fn at_end(sequence: &Formula, view: View) -> View {
    let mut has_clock = false;
    sequence.walk(&mut |part| has_clock |= matches!(part.node, Node::Linear(Operator::Clocked, _)));
    View { on_tick: !has_clock || view.clock == Ltl::TRUE, ..view }
}
