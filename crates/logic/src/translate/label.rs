//! All the edges between two states as one label.
//!
//! A run that goes from one state to another again and again can collect a different mark each time. So it does not
//! matter which marks come together, and n acceptance sets need n guards rather than 2^n edges.

use super::bdd::{Bdd, Bdds};

/// The number of an acceptance set.
pub(super) type Set = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label {
    pub guard: Bdd,
    /// The sets that only some letters of the guard are in, in ascending order, each with those letters.
    pub limits: Vec<(Set, Bdd)>,
}

impl Label {
    /// In every set.
    pub fn new(guard: Bdd) -> Self {
        Self { guard, limits: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.guard == Bdd::FALSE
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.limits[..])
    }

    /// The letters on which it is in `set`.
    pub fn marked(&self, set: Set) -> Bdd {
        self.limits.binary_search_by_key(&set, |&(own, _)| own).map_or(self.guard, |at| self.limits[at].1)
    }

    fn combine(&self, other: &Self, mut join: impl FnMut(Bdd, Bdd) -> Bdd) -> Self {
        let mut joined = Self::new(join(self.guard, other.guard));
        let (mut left, mut right) = (self.limits.iter().peekable(), other.limits.iter().peekable());
        while let Some(set) = [left.peek(), right.peek()].into_iter().flatten().map(|limit| limit.0).min()
            && !joined.is_empty()
        {
            let a = left.next_if(|limit| limit.0 == set).map_or(self.guard, |limit| limit.1);
            let b = right.next_if(|limit| limit.0 == set).map_or(other.guard, |limit| limit.1);
            let letters = join(a, b);
            if letters != joined.guard {
                joined.limits.push((set, letters));
            }
        }
        joined
    }

    pub fn and(&self, other: &Self, bdds: &mut Bdds<'_>) -> Self {
        self.combine(other, |a, b| bdds.and(a, b))
    }

    pub fn or(&self, other: &Self, bdds: &mut Bdds<'_>) -> Self {
        self.combine(other, |a, b| bdds.or(a, b))
    }

    /// Whether `other` has each of its letters, with at least the same marks.
    pub fn is_within(&self, other: &Self, bdds: &mut Bdds<'_>) -> bool {
        bdds.implies(self.guard, other.guard)
            && other.limits.iter().all(|&(set, letters)| bdds.implies(self.marked(set), letters))
    }

    /// Drops the letters that `other` has with at least the same marks.
    pub fn subtract(&mut self, other: &Self, bdds: &mut Bdds<'_>) {
        let mut covered = bdds.and(self.guard, other.guard);
        for &(set, letters) in &other.limits {
            if covered != Bdd::FALSE {
                let as_good = bdds.or(!self.marked(set), letters);
                covered = bdds.and(covered, as_good);
            }
        }
        if covered != Bdd::FALSE {
            *self = self.and(&Self::new(!covered), bdds);
        }
    }
}

/// Sorts by target, unites the labels of each, and drops those that are empty.
pub(super) fn merge<T: Ord>(edges: &mut Vec<(T, Label)>, bdds: &mut Bdds<'_>) {
    edges.retain(|(_, label)| !label.is_empty());
    edges.sort_by(|a, b| a.0.cmp(&b.0));
    edges.dedup_by(|later, first| {
        let is_same = later.0 == first.0;
        if is_same {
            first.1 = first.1.or(&later.1, bdds);
        }
        is_same
    });
}
