//! Which unbounded slots keep taking new values: the likely cause when a search does not end.

use std::convert::Infallible;

use model::{Range, SlotId};

use crate::program::Program;
use crate::space::Shared;

/// How many of the newest states each look covers.
const SAMPLE: u32 = 1024;

/// How many looks back a slot's range is compared. The states double between two looks.
const HINDSIGHT: usize = 3;

pub struct Growth {
    /// The ranges seen by the start, and by each look since.
    history: Vec<Vec<(usize, Range)>>,
    /// The number of states at which to look again.
    pub next_look: usize,
}

impl Growth {
    pub fn new(program: &Program<'_>) -> Self {
        let unbounded = program.network.slots.iter().enumerate().filter(|(slot, _)| program.is_unbounded(*slot));
        Self { history: vec![unbounded.map(|(at, slot)| (at, Range::point(slot.initial))).collect()], next_look: 2 }
    }

    fn latest(&self, shared: &Shared<'_>) -> Vec<(usize, Range)> {
        let (mut ranges, held) = (self.history[self.history.len() - 1].clone(), shared.states.held());
        let sample = SAMPLE.min(SAMPLE * 64 / (ranges.len() as u32 + 1) + 1);
        let Ok(()) = shared.survey::<Infallible>(
            shared.states.keys(held.start.max(held.end.saturating_sub(sample))..held.end),
            &mut ranges,
            || Ok(()),
        );
        ranges
    }

    pub fn look(&mut self, shared: &Shared<'_>) {
        self.history.push(self.latest(shared));
        self.next_look = shared.states.len() * 2;
    }

    /// The slots that have grown lately, the widest first.
    pub fn growing(&self, shared: &Shared<'_>) -> Vec<(SlotId, Range)> {
        let earlier = &self.history[self.history.len().saturating_sub(HINDSIGHT + 1)];
        let grown =
            self.latest(shared).into_iter().zip(earlier).filter(|((_, now), (_, then))| now != then && now.width() > 1);
        let mut growing: Vec<_> = grown.map(|((slot, now), _)| (SlotId::at(slot), now)).collect();
        growing.sort_by_key(|(_, range)| std::cmp::Reverse(range.width()));
        growing
    }
}
