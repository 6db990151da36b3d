//! The initial states.

use std::ops::ControlFlow;

use model::{End, Failure, Firing, Interpreter, MarkKind, Outcome, Trace};

use super::{Halt, Space};
use crate::store::Id;

/// What running the network's start gave.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// The initial states have the ids below this.
    pub count: Id,
    pub error: Option<Trace>,
    pub limit: Option<Failure>,
    /// There may be other initial states.
    pub is_open: bool,
}

impl Space<'_> {
    pub fn add_initial_states(&mut self) -> Result<(), Halt> {
        let setting = self.shared.setting;
        let network = setting.program.network;
        let added =
            Interpreter::new(network).fire(&network.start, &mut network.blank_state(), |firing| {
                match setting.budget.poll().map_err(Halt::from).and_then(|()| self.add_outcome(&firing)) {
                    Ok(()) => ControlFlow::Continue(()),
                    Err(halt) => ControlFlow::Break(halt),
                }
            });
        self.start.count = self.len() as Id;
        self.start.is_open |= added.is_break();
        added.break_value().map_or(Ok(()), Err)
    }

    fn add_outcome(&mut self, firing: &Firing<'_>) -> Result<(), Halt> {
        let (network, budget) = (self.shared.setting.program.network, self.shared.setting.budget);
        for mark in firing.marks {
            self.reached[mark.index()] = true;
            self.start.is_open |= network.marks[mark.index()].kind == MarkKind::Sampled;
        }
        match firing.outcome {
            Outcome::Discarded => {}
            Outcome::Failed(failure) if failure.kind(network).is_none() => {
                (self.start.limit, self.start.is_open) = (Some(failure), true);
            }
            Outcome::Failed(_) => {
                self.start.error.get_or_insert_with(|| Trace {
                    start: firing.choices.to_vec(),
                    steps: Vec::new(),
                    end: End::Error,
                });
            }
            Outcome::Successor => self.add_state(firing.state)?,
        }
        match budget.max_states {
            Some(limit) if self.len() as u64 > limit => Err(base::Stop::States(limit).into()),
            _ => Ok(()),
        }
    }

    fn add_state(&mut self, state: &[i64]) -> Result<(), Halt> {
        self.widths.see_state(state);
        if !self.shared.layout.fields.iter().zip(state).all(|(field, &value)| field.range.contains(value)) {
            self.refit()?;
        }
        let (mut words, mut keys) = (Vec::new(), Vec::new());
        self.shared.layout.pack(state, &mut words);
        loop {
            let super::Shared { tree, states, .. } = &self.shared;
            let folded = tree.fold_whole(&words, &mut Default::default(), &mut keys).map_err(super::Pause::Tree);
            let stored = |()| states.insert(&keys, &mut Default::default(), false).map_err(super::Pause::States);
            match folded.and_then(stored) {
                Ok(_) => return Ok(()),
                Err(pause) => self.resume(pause)?,
            }
        }
    }
}
