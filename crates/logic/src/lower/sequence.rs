//! Sequences as shared terms, whose partial derivatives are the states of an automaton (Antimirov, 1996).

use std::rc::Rc;

use base::index_type;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowered, spend};
use crate::{Count, Formulas, Ltl};

index_type! {
    /// A term of some [`Sequences`].
    Sequence
}

/// The guard on one cycle, and what is left to match after it. They are sorted by what is left.
pub(super) type Moves = Rc<[(Sequence, Ltl)]>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Empty,
    /// Waits for a tick of the clock, where the condition must be true.
    Tick {
        clock: Ltl,
        condition: Ltl,
    },
    Concatenation(Sequence, Sequence),
    Fusion(Sequence, Sequence),
    Union(Vec<Sequence>),
    Intersection(Vec<Sequence>),
    Repeat(Sequence, Count),
}

pub(super) struct Sequences {
    /// Each term, and whether it matches the empty word.
    terms: Vec<(Term, bool)>,
    ids: FxHashMap<Term, Sequence>,
    moves: FxHashMap<Sequence, Moves>,
    outlines: FxHashMap<Sequence, Sequence>,
    can_end: FxHashMap<Sequence, bool>,
    /// The guards that wait for a tick.
    waits: FxHashSet<Ltl>,
}

impl Default for Sequences {
    fn default() -> Self {
        let (terms, ids, moves, outlines, can_end, waits) = Default::default();
        let mut sequences = Self { terms, ids, moves, outlines, can_end, waits };
        sequences.add(Term::Empty);
        sequences.add(Term::Union(Vec::new()));
        sequences.tick(Ltl::TRUE, Ltl::TRUE);
        sequences.add(Term::Repeat(CYCLE, Count::ANY));
        sequences
    }
}

/// The empty word.
const EMPTY: Sequence = Sequence(0);
/// No word.
const NOTHING: Sequence = Sequence(1);
/// Every word of one cycle.
const CYCLE: Sequence = Sequence(2);
/// Every word.
const ANYTHING: Sequence = Sequence(3);

impl Sequences {
    pub fn matches_empty(&self, sequence: Sequence) -> bool {
        self.terms[sequence.index()].1
    }

    fn add(&mut self, term: Term) -> Sequence {
        let empty = |part: &Sequence| self.matches_empty(*part);
        let matches_empty = match &term {
            Term::Empty => true,
            Term::Tick { .. } | Term::Fusion(..) => false,
            Term::Concatenation(a, b) => empty(a) && empty(b),
            Term::Union(parts) => parts.iter().any(empty),
            Term::Intersection(parts) => parts.iter().all(empty),
            Term::Repeat(_, count) => count.least == 0,
        };
        *self.ids.entry(term).or_insert_with_key(|term| {
            self.terms.push((term.clone(), matches_empty));
            Sequence::at(self.terms.len() - 1)
        })
    }

    pub fn tick(&mut self, clock: Ltl, condition: Ltl) -> Sequence {
        self.waits.extend((clock.unsigned() != Ltl::TRUE).then_some(!clock));
        self.add(Term::Tick { clock, condition })
    }

    /// Any number of ticks.
    pub fn ticks(&mut self, clock: Ltl) -> Sequence {
        let tick = self.tick(clock, Ltl::TRUE);
        self.repeat(tick, Count::ANY)
    }

    pub fn then(&mut self, a: Sequence, b: Sequence) -> Sequence {
        match (a, b) {
            (NOTHING, _) | (_, NOTHING) => NOTHING,
            (EMPTY, only) | (only, EMPTY) => only,
            (ANYTHING, ANYTHING) => ANYTHING,
            _ => self.add(Term::Concatenation(a, b)),
        }
    }

    pub fn fuse(&mut self, a: Sequence, b: Sequence) -> Sequence {
        if a <= NOTHING || b <= NOTHING { NOTHING } else { self.add(Term::Fusion(a, b)) }
    }

    pub fn union(&mut self, given: Vec<Sequence>) -> Sequence {
        let mut parts = Vec::new();
        for part in given {
            match &self.terms[part.index()].0 {
                Term::Union(inner) => parts.extend(inner),
                _ => parts.push(part),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        if let [only] = parts[..] { only } else { self.add(Term::Union(parts)) }
    }

    pub fn intersect(&mut self, given: &[Sequence]) -> Sequence {
        let mut parts = Vec::new();
        for &part in given {
            match &self.terms[part.index()].0 {
                Term::Intersection(inner) => parts.extend(inner),
                _ if part == ANYTHING => {}
                _ => parts.push(part),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [] => ANYTHING,
            [only] => only,
            [EMPTY, ..] if parts.iter().all(|&part| self.matches_empty(part)) => EMPTY,
            [EMPTY | NOTHING, ..] => NOTHING,
            _ => self.add(Term::Intersection(parts)),
        }
    }

    pub fn repeat(&mut self, part: Sequence, mut count: Count) -> Sequence {
        if self.matches_empty(part) {
            count.least = 0;
        }
        match count {
            Count { most: Some(0), .. } => EMPTY,
            Count { least: 1, most: Some(1) } => part,
            _ => self.add(Term::Repeat(part, count)),
        }
    }

    /// The sequence as letters that satisfy every Boolean see it: such a letter is a tick, and also none.
    fn outline(&mut self, sequence: Sequence) -> Sequence {
        if let Some(&known) = self.outlines.get(&sequence) {
            return known;
        }
        let term = self.terms[sequence.index()].0.clone();
        let outline = base::limits::with_deep_stack(|| match term {
            Term::Empty => EMPTY,
            Term::Tick { clock: Ltl::TRUE, .. } => CYCLE,
            Term::Tick { .. } => self.then(CYCLE, ANYTHING),
            Term::Concatenation(a, b) | Term::Fusion(a, b) => {
                let (a, b) = (self.outline(a), self.outline(b));
                if matches!(term, Term::Fusion(..)) { self.fuse(a, b) } else { self.then(a, b) }
            }
            Term::Union(ref parts) | Term::Intersection(ref parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.outline(part)).collect();
                if matches!(term, Term::Union(_)) { self.union(parts) } else { self.intersect(&parts) }
            }
            Term::Repeat(part, count) => {
                let part = self.outline(part);
                self.repeat(part, count)
            }
        });
        self.outlines.insert(sequence, outline);
        outline
    }

    /// Whether one or more letters that satisfy every Boolean, false too, can match it.
    pub fn can_end(&mut self, sequence: Sequence, formulas: &mut Formulas, fuel: &mut usize) -> Lowered<bool> {
        let (mut pending, mut path) = (vec![(self.outline(sequence), 0)], Vec::new());
        let mut seen = FxHashSet::default();
        while let Some((state, depth)) = pending.pop() {
            let known = self.can_end.get(&state).copied();
            if known == Some(false) || !seen.insert(state) {
                continue;
            }
            path.truncate(depth);
            path.push(state);
            let moves = self.moves(state, formulas, fuel)?;
            if known == Some(true) || moves.iter().any(|&(rest, _)| self.matches_empty(rest)) {
                self.can_end.extend(path.into_iter().map(|state| (state, true)));
                return Ok(true);
            }
            spend(fuel, moves.len())?;
            pending.extend(moves.iter().map(|&(rest, _)| (rest, depth + 1)));
        }
        self.can_end.extend(seen.into_iter().map(|state| (state, false)));
        Ok(false)
    }

    pub fn moves(&mut self, sequence: Sequence, formulas: &mut Formulas, fuel: &mut usize) -> Lowered<Moves> {
        if let Some(known) = self.moves.get(&sequence) {
            return Ok(known.clone());
        }
        // Terms can be far deeper than what was written, as in a long row of optional parts.
        let found = base::limits::with_deep_stack(|| self.derive(sequence, formulas, fuel))?;
        spend(fuel, found.len() + 1)?;
        // Choosing only once the tick has come keeps the waiting in one state, whose loop is a plain until.
        let (mut waiting, mut found): (Vec<_>, _) =
            found.into_iter().partition(|(_, guard)| self.waits.contains(guard));
        waiting.sort_by_key(|&(_, guard)| guard);
        for same in waiting.chunk_by(|a, b| a.1 == b.1) {
            found.push((self.union(same.iter().map(|&(rest, _)| rest).collect()), same[0].1));
        }
        let moves: Moves = merged(found, formulas).into();
        self.moves.insert(sequence, moves.clone());
        Ok(moves)
    }

    fn derive(
        &mut self,
        sequence: Sequence,
        formulas: &mut Formulas,
        fuel: &mut usize,
    ) -> Lowered<Vec<(Sequence, Ltl)>> {
        let mut found = Vec::new();
        match self.terms[sequence.index()].0.clone() {
            Term::Empty => {}
            Term::Tick { clock, condition } => {
                found.push((EMPTY, formulas.and([clock, condition])));
                found.extend((clock != Ltl::TRUE).then_some((sequence, !clock)));
            }
            Term::Concatenation(a, b) => {
                found.extend(self.moves(a, formulas, fuel)?.iter().map(|&(rest, guard)| (self.then(rest, b), guard)));
                if self.matches_empty(a) {
                    found.extend(self.moves(b, formulas, fuel)?.iter());
                }
            }
            Term::Fusion(a, b) => {
                let mut ends = Vec::new();
                for &(rest, guard) in self.moves(a, formulas, fuel)?.iter() {
                    found.push((self.fuse(rest, b), guard));
                    ends.extend(self.matches_empty(rest).then_some(guard));
                }
                if !ends.is_empty() {
                    let ends = formulas.or(ends);
                    let starts = self.moves(b, formulas, fuel)?;
                    found.extend(starts.iter().map(|&(rest, guard)| (rest, formulas.and([ends, guard]))));
                }
            }
            Term::Union(parts) => {
                for part in parts {
                    found.extend(self.moves(part, formulas, fuel)?.iter());
                }
            }
            Term::Intersection(parts) => {
                found.push((ANYTHING, Ltl::TRUE));
                for (done, part) in parts.into_iter().enumerate() {
                    let (own, mut both) = (self.moves(part, formulas, fuel)?, Vec::new());
                    spend(fuel, found.len() * own.len() * (1 + done / 8))?;
                    for (a, first) in found {
                        both.extend(
                            own.iter().map(|&(b, second)| (self.intersect(&[a, b]), formulas.and([first, second]))),
                        );
                    }
                    found = merged(both, formulas);
                }
            }
            Term::Repeat(part, Count { least, most }) => {
                let again =
                    self.repeat(part, Count { least: least.saturating_sub(1), most: most.map(|most| most - 1) });
                let moves = self.moves(part, formulas, fuel)?;
                found.extend(moves.iter().map(|&(rest, guard)| (self.then(rest, again), guard)));
            }
        }
        Ok(found)
    }
}

/// One move for each sequence that is left.
fn merged(mut moves: Vec<(Sequence, Ltl)>, formulas: &mut Formulas) -> Vec<(Sequence, Ltl)> {
    moves.retain(|&(rest, guard)| rest != NOTHING && guard != Ltl::FALSE);
    moves.sort_by_key(|&(rest, _)| rest);
    moves.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, formulas.or(same.iter().map(|one| one.1)))).collect()
}
