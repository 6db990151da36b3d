//! The basic operators, under a clock and on a word that an abort may cut short.

use std::ops::Not;

use super::Lowering;
use crate::Ltl;

/// How a part of a formula sees the word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub clock: Ltl,
    /// Whether the part is read only at ticks, so that it need not wait for one.
    pub on_tick: bool,
    /// From the first cycle where this is true, every letter satisfies all Booleans.
    pub accept: Ltl,
    /// Likewise, but none. It is never true together with `accept`.
    pub reject: Ltl,
}

impl View {
    pub const WHOLE: Self = Self { clock: Ltl::TRUE, on_tick: true, accept: Ltl::FALSE, reject: Ltl::FALSE };

    pub fn at_tick(self) -> Self {
        Self { on_tick: true, ..self }
    }

    pub fn clocked(self, clock: Ltl) -> Self {
        Self { clock, on_tick: clock == Ltl::TRUE || self.on_tick && clock == self.clock, ..self }
    }
}

/// The view under a negation.
impl Not for View {
    type Output = Self;

    fn not(self) -> Self {
        Self { accept: self.reject, reject: self.accept, ..self }
    }
}

/// What a part of a formula says.
#[derive(Clone, Copy)]
pub(super) struct Value {
    /// Its truth in a cycle before which the word was not cut.
    pub now: Ltl,
    /// Its truth once the view has accepted. Only a sequence that no word of any letters matches makes this false.
    pub accepted: bool,
    /// Its truth once the view has rejected.
    pub rejected: bool,
}

impl Value {
    /// True even on letters that satisfy nothing.
    pub const TRUE: Self = Self { now: Ltl::TRUE, accepted: true, rejected: true };
}

/// Negates a value of the negated view.
impl Not for Value {
    type Output = Self;

    fn not(self) -> Self {
        Self { now: !self.now, accepted: !self.rejected, rejected: !self.accepted }
    }
}

impl Value {
    /// The plain complement, in the same view.
    fn complement(self) -> Self {
        Self { now: !self.now, accepted: !self.accepted, rejected: !self.rejected }
    }
}

impl Lowering<'_, '_> {
    /// `uncut`, but for a cycle that cuts the word, where it is as `ends` says.
    pub fn unless_cut(&mut self, uncut: Ltl, ends: Value, view: View) -> Value {
        let mut now = uncut;
        for (cut, value) in [(view.reject, ends.rejected), (view.accept, ends.accepted)] {
            if cut != Ltl::FALSE {
                now = if value { self.formulas.or([cut, now]) } else { self.formulas.and([!cut, now]) };
            }
        }
        Value { now, ..ends }
    }

    /// Whether the word is not cut in this cycle.
    pub fn uncut(&mut self, view: View) -> Ltl {
        self.formulas.and([!view.accept, !view.reject])
    }

    /// A Boolean in this very cycle.
    pub fn letter(&mut self, condition: Ltl, view: View) -> Value {
        self.unless_cut(condition, Value { rejected: false, ..Value::TRUE }, view)
    }

    /// A Boolean at the first tick, if there is one.
    pub fn sampled(&mut self, condition: Ltl, view: View) -> Value {
        let letter = self.letter(condition, view);
        if view.on_tick { letter } else { self.first_tick(false, letter, view) }
    }

    pub fn all(&mut self, parts: &[Value]) -> Value {
        Value {
            now: self.formulas.and(parts.iter().map(|part| part.now)),
            accepted: parts.iter().all(|part| part.accepted),
            rejected: parts.iter().all(|part| part.rejected),
        }
    }

    pub fn any(&mut self, parts: &[Value]) -> Value {
        let complements: Vec<_> = parts.iter().map(|part| part.complement()).collect();
        self.all(&complements).complement()
    }

    pub fn junction(&mut self, every: bool, parts: &[Value]) -> Value {
        if every { self.all(parts) } else { self.any(parts) }
    }

    /// `kept U goal` or `kept W goal` over the ticks.
    pub fn until(&mut self, strong: bool, kept: Value, goal: Value, view: View) -> Value {
        let mut ends = goal;
        if !strong {
            (ends.accepted, ends.rejected) = (goal.accepted || kept.accepted, goal.rejected || kept.rejected);
        }
        let at_tick = self.formulas.and([view.clock, goal.now]);
        let goal = self.unless_cut(at_tick, ends, view).now;
        let parts = [self.formulas.or([!view.clock, kept.now]), self.uncut(view)];
        let kept = self.formulas.and(parts);
        Value {
            now: if strong { self.formulas.until(kept, goal) } else { self.formulas.weak_until(kept, goal) },
            ..ends
        }
    }

    /// `value` at the first tick from now on. If `strong`, that tick must come.
    fn first_tick(&mut self, strong: bool, value: Value, view: View) -> Value {
        if view.clock == Ltl::TRUE {
            // A cut settles the value, and with no clock nothing else can.
            return value;
        }
        let never = Value { now: Ltl::FALSE, ..value };
        self.until(strong, never, value, view)
    }

    /// `value` at the second tick from now on. If `strong`, that tick must come.
    pub fn next(&mut self, strong: bool, value: Value, view: View) -> Value {
        let later = self.first_tick(strong, value, view);
        let shifted = self.formulas.next(later.now);
        let here = self.unless_cut(shifted, later, view);
        if view.on_tick { here } else { self.first_tick(strong, here, view) }
    }
}
