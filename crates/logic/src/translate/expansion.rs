//! Splits a formula into what it asks of this cycle and of the next (Couvreur, 1999).
//!
//! An until has an acceptance set, which an edge misses if it puts the until off. Least equations share one more,
//! which an edge is in if it leaves nothing owed (Miyano and Hayashi, 1984).

use std::rc::Rc;

use base::Stop;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bdd::{Bdd, Bdds};
use super::facts::Facts;
use super::label::{Label, Set};
use super::term::{self, Item, Term, Terms};
use crate::{Formulas, Ltl, Op, System};

/// No until has this handle.
const BREAKPOINT: Set = 0;

/// For each unsigned part with a past operator in it, the formulas whose last values it needs.
pub(super) type Memories = FxHashMap<Ltl, Rc<[Ltl]>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    Whole,
    /// A release, without what it keeps true.
    Ending,
    /// A part of the body of an equation that is owed.
    Owed(System),
}

type Key = (Ltl, Aspect);

pub(super) struct Expansion<'a, 'b> {
    pub formulas: &'a Formulas,
    pub facts: &'a mut Facts,
    pub bdds: &'a mut Bdds<'b>,
    pub memories: &'a Memories,
    /// The items of the state at hand.
    state: Rc<[Item]>,
    known: FxHashMap<Key, Terms>,
    /// What depends on the past, and so on the state.
    known_here: FxHashMap<Key, Terms>,
}

impl<'a, 'b> Expansion<'a, 'b> {
    pub fn new(formulas: &'a Formulas, facts: &'a mut Facts, bdds: &'a mut Bdds<'b>, memories: &'a Memories) -> Self {
        let (known, known_here) = Default::default();
        Self { formulas, facts, bdds, memories, state: Rc::new([]), known, known_here }
    }

    /// The ways in which all that a state needs can hold. It becomes the state at hand.
    pub fn enter(&mut self, state: Rc<[Item]>) -> Result<Vec<Term>, Stop> {
        self.state = state.clone();
        self.known_here.clear();
        let (mut factors, mut seen) = (Vec::new(), FxHashSet::default());
        for &item in state.iter() {
            match item {
                Item::Owes(equation) => {
                    if let Op::Least(system, body) = self.formulas.op(equation) {
                        seen.insert(equation);
                        factors.push(self.expand(body, Aspect::Owed(system))?);
                    }
                }
                Item::Needs(formula) => self.gather(formula, &mut factors, &mut seen)?,
                Item::Recalls(_) => {}
            }
        }
        term::all(&factors, self.bdds)
    }

    pub fn whole(&mut self, formula: Ltl) -> Result<Terms, Stop> {
        self.expand(formula, Aspect::Whole)
    }

    /// The items that stand for a formula. With a release come the loops that it keeps true, so that `G F a` is the
    /// same state whether or not `F a` was put off.
    pub fn items(&mut self, formula: Ltl) -> Vec<Item> {
        let (mut items, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(formula, true)]);
        while let Some((part, is_needed)) = pending.pop() {
            if part == Ltl::TRUE || !seen.insert((part, is_needed)) {
                continue;
            }
            match self.formulas.op(part) {
                Op::And(parts) => pending.extend(parts.into_iter().map(|part| (part, is_needed))),
                Op::Release(_, kept) => {
                    items.push(Item::Needs(part));
                    pending.push((kept, false));
                }
                Op::Until(..) | Op::Least(..) | Op::Greatest(..) => items.push(Item::Needs(part)),
                _ => items.extend(is_needed.then_some(Item::Needs(part))),
            }
        }
        items.sort_unstable();
        items.dedup();
        items
    }

    /// Adds factors whose conjunction is `formula`.
    fn gather(&mut self, formula: Ltl, factors: &mut Vec<Terms>, seen: &mut FxHashSet<Ltl>) -> Result<(), Stop> {
        if !seen.insert(formula) {
            return Ok(());
        }
        match self.formulas.op(formula) {
            Op::And(parts) if !self.facts.class(self.formulas, formula).boolean => {
                parts.into_iter().try_for_each(|part| self.gather(part, factors, seen))
            }
            Op::Release(_, kept) => {
                factors.push(self.expand(formula, Aspect::Ending)?);
                self.gather(kept, factors, seen)
            }
            _ => {
                factors.push(self.whole(formula)?);
                Ok(())
            }
        }
    }

    /// `formula`, together with `factors`.
    fn besides(&mut self, formula: Ltl, mut factors: Vec<Terms>) -> Result<Terms, Stop> {
        self.gather(formula, &mut factors, &mut FxHashSet::default())?;
        Ok(term::all(&factors, self.bdds)?.into())
    }

    fn later(&mut self, formula: Ltl, missed: Option<Set>) -> Terms {
        let limits = Vec::from_iter(missed.map(|set| (set, Bdd::FALSE)));
        term::single(self.items(formula), Label { guard: Bdd::TRUE, limits })
    }

    fn recalls(&self, formula: Ltl) -> bool {
        self.state.binary_search(&Item::Recalls(formula)).is_ok()
    }

    fn expand(&mut self, formula: Ltl, aspect: Aspect) -> Result<Terms, Stop> {
        let (key, has_past) = ((formula, aspect), self.memories.contains_key(&formula.unsigned()));
        if let Some(known) = if has_past { &self.known_here } else { &self.known }.get(&key) {
            return Ok(known.clone());
        }
        let terms = self.compute(formula, aspect)?;
        let bytes = terms.iter().map(term::bytes).sum();
        if has_past {
            self.bdds.meter.borrow(bytes)?;
            self.known_here.insert(key, terms.clone());
        } else {
            self.bdds.meter.keep(bytes)?;
            self.known.insert(key, terms.clone());
        }
        Ok(terms)
    }

    fn compute(&mut self, formula: Ltl, aspect: Aspect) -> Result<Terms, Stop> {
        let each = |this: &mut Self, parts: Vec<Ltl>| -> Result<Vec<_>, Stop> {
            parts.into_iter().map(|part| this.expand(part, aspect)).collect()
        };
        let choices = match (self.formulas.op(formula), aspect) {
            (Op::Or(parts), _) => each(self, parts)?,
            (Op::And(parts), _) if aspect != Aspect::Whole || self.facts.class(self.formulas, formula).boolean => {
                return Ok(term::all(&each(self, parts)?, self.bdds)?.into());
            }
            (Op::Next(a), Aspect::Owed(system)) if matches!(self.formulas.op(a), Op::Least(own, _) if own == system) => {
                let label = Label { guard: Bdd::TRUE, limits: vec![(BREAKPOINT, Bdd::FALSE)] };
                return Ok(term::single(vec![Item::Owes(a), Item::Needs(a)], label));
            }
            (_, Aspect::Owed(_)) => return self.whole(formula),
            (Op::Release(end, _), Aspect::Ending) => vec![self.whole(end)?, self.later(formula, None)],
            (Op::And(_) | Op::Release(..), _) => return self.besides(formula, Vec::new()),
            (Op::Bool(value), _) => return Ok(term::constant(value)),
            (Op::Literal(atom, value), _) => {
                return Ok(term::single(Vec::new(), Label::new(self.bdds.literal(atom, value))));
            }
            (Op::Next(a), _) => return Ok(self.later(a, None)),
            (Op::Until(kept, goal), _) => {
                let put_off = self.later(formula, Some(formula.index()));
                vec![self.whole(goal)?, self.besides(kept, vec![put_off])?]
            }
            (Op::Yesterday(a), _) => return Ok(term::constant(self.recalls(a))),
            (Op::WeakYesterday(a), _) => return Ok(term::constant(!self.recalls(!a))),
            (Op::Since(kept, start), _) if self.recalls(formula) => vec![self.whole(start)?, self.whole(kept)?],
            (Op::Triggered(start, kept), _) if self.recalls(!formula) => {
                let start = self.whole(start)?;
                return self.besides(kept, vec![start]);
            }
            (Op::Since(_, a) | Op::Triggered(_, a) | Op::Least(_, a) | Op::Greatest(_, a), _) => return self.whole(a),
        };
        Ok(term::any(&choices, self.bdds))
    }
}
