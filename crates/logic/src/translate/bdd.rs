//! Sets of letters as binary decision diagrams with complement edges (Brace, Rudell and Bryant, 1990).

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::meter::Meter;
use crate::Atom;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Bdd(u32);

impl Bdd {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl std::ops::Not for Bdd {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// Levels count from the bottom, so that joining a new atom to a diagram takes one step. The constants have level 0.
pub(super) type Level = u32;

/// Once the meter has stopped, results mean nothing, and the next check of the meter says so.
pub(super) struct Bdds<'a> {
    /// The level, and the diagrams for false and for true. The last is never a complement.
    nodes: Vec<(Level, Bdd, Bdd)>,
    unique: FxHashMap<(Level, Bdd, Bdd), Bdd>,
    /// Recent conjunctions.
    cache: Vec<[Bdd; 3]>,
    levels: FxHashMap<Atom, Level>,
    atoms: Vec<Atom>,
    pub meter: Meter<'a>,
}

impl<'a> Bdds<'a> {
    pub fn new(meter: Meter<'a>) -> Self {
        let (nodes, cache) = (vec![(0, Bdd::TRUE, Bdd::TRUE)], vec![[Bdd::TRUE; 3]; 256]);
        Self { nodes, unique: FxHashMap::default(), cache, levels: FxHashMap::default(), atoms: Vec::new(), meter }
    }

    pub fn literal(&mut self, atom: Atom, value: bool) -> Bdd {
        let level = *self.levels.entry(atom).or_insert_with(|| {
            self.atoms.push(atom);
            self.atoms.len() as Level
        });
        self.node(level, Bdd::FALSE, Bdd::TRUE).negated_if(!value)
    }

    pub fn atom(&self, level: Level) -> Atom {
        self.atoms[level as usize - 1]
    }

    /// The higher of their top levels.
    pub fn top(&self, a: Bdd, b: Bdd) -> Level {
        self.nodes[a.0 as usize / 2].0.max(self.nodes[b.0 as usize / 2].0)
    }

    /// The diagrams for false and for true at `level`, which is the top or above it.
    pub fn split(&self, set: Bdd, level: Level) -> [Bdd; 2] {
        let (own, low, high) = self.nodes[set.0 as usize / 2];
        if own == level { [low, high].map(|side| side.negated_if(set.0 & 1 == 1)) } else { [set; 2] }
    }

    pub fn node(&mut self, level: Level, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        let negated = high.0 & 1 == 1;
        let key = (level, low.negated_if(negated), high.negated_if(negated));
        if let Some(known) = self.unique.get(&key) {
            return known.negated_if(negated);
        }
        let Ok(id) = u32::try_from(self.nodes.len() * 2) else {
            _ = self.meter.borrow(usize::MAX / 4);
            return low;
        };
        _ = self.meter.keep(64);
        self.nodes.push(key);
        self.unique.insert(key, Bdd(id));
        if self.nodes.len() > self.cache.len() {
            self.cache = vec![[Bdd::TRUE; 3]; self.cache.len() * 4];
        }
        Bdd(id).negated_if(negated)
    }

    fn slot(&mut self, a: Bdd, b: Bdd) -> &mut [Bdd; 3] {
        let at = FxBuildHasher.hash_one((a, b)) as usize & (self.cache.len() - 1);
        &mut self.cache[at]
    }

    pub fn and(&mut self, a: Bdd, b: Bdd) -> Bdd {
        let (a, b) = (a.min(b), a.max(b));
        if a == Bdd::TRUE || a == b {
            return b;
        }
        if a == Bdd::FALSE || a == !b || self.meter.step().is_err() {
            return Bdd::FALSE;
        }
        if let [x, y, known] = *self.slot(a, b)
            && (x, y) == (a, b)
        {
            return known;
        }
        let level = self.top(a, b);
        let ([a0, a1], [b0, b1]) = (self.split(a, level), self.split(b, level));
        let (low, high) = (self.and(a0, b0), self.and(a1, b1));
        let both = self.node(level, low, high);
        *self.slot(a, b) = [a, b, both];
        both
    }

    pub fn or(&mut self, a: Bdd, b: Bdd) -> Bdd {
        !self.and(!a, !b)
    }

    /// Whether `a` is a subset of `b`. It makes no node, and ends at the first letter that says no.
    pub fn implies(&mut self, a: Bdd, b: Bdd) -> bool {
        let (a, b) = (a.min(!b), a.max(!b));
        if a == Bdd::FALSE || b == Bdd::FALSE || a == !b {
            return true;
        }
        if a == Bdd::TRUE || a == b || self.meter.step().is_err() {
            return false;
        }
        if let [x, y, known] = *self.slot(a, b)
            && (x, y) == (a, b)
        {
            return known == Bdd::FALSE;
        }
        let level = self.top(a, b);
        let ([a0, a1], [b0, b1]) = (self.split(a, level), self.split(b, level));
        let disjoint = self.implies(a0, !b0) && self.implies(a1, !b1);
        if disjoint {
            *self.slot(a, b) = [a, b, Bdd::FALSE];
        }
        disjoint
    }
}
