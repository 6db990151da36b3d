//! Turns an engine's trace into one for people, once the reference interpreter has replayed it.

use std::ops::ControlFlow;

use base::Sources;
use model::{End, Firing, Interpreter, Mismatch, Network, Outcome, SlotId};

use super::{Ending, Trace, Values, Walker};

/// How many guards are tried in looking for the error behind a deadlock, since clocks may go round for ever.
const MAX_GUARDS: usize = 100_000;

pub(crate) struct Narrator<'a> {
    walker: Walker<'a>,
    /// The last initial state told, by its choices. Traces mostly share it.
    initial: Option<(Vec<i64>, Values)>,
}

impl<'a> Narrator<'a> {
    pub fn new(network: &'a Network, sources: &'a Sources) -> Self {
        Self { walker: Walker::new(network, sources), initial: None }
    }

    /// Says of a trace that leads to a state without a successor that it ends there.
    pub fn note_if_stuck(&self, trace: &mut model::Trace) {
        if trace.end == End::Open {
            trace.end = End::Stuck;
            if trace.replay(self.walker.network).is_err() {
                trace.end = End::Open;
            }
        }
    }

    /// A run-time error that some step raises at the end of the trace told last, at once or after a wait.
    pub fn next_error(&mut self) -> Option<String> {
        let network = self.walker.network;
        let mut interpreter = Interpreter::new(network);
        let stop_at_failure = |firing: Firing<'_>| match firing.outcome {
            Outcome::Failed(failure) => ControlFlow::Break(failure),
            _ => ControlFlow::Continue(()),
        };
        for _ in 0..=MAX_GUARDS / network.rules.len().max(1) {
            let fails = |rule| interpreter.fire(rule, &mut self.walker.state, stop_at_failure).break_value();
            if let Some(failure) = network.rules.iter().find_map(fails) {
                return Some(self.walker.describe(failure));
            }
            let before = self.walker.state.clone();
            self.walker.take(Some(network.clock.as_ref()?.tick), &[]).filter(|_| self.walker.state != before)?;
        }
        None
    }

    /// The trace ends with the values of `shown`.
    pub fn tell(&mut self, trace: &model::Trace, shown: &[SlotId]) -> Result<Trace, Mismatch> {
        let walker = &mut self.walker;
        trace.replay(walker.network)?;
        let impossible = || Mismatch("a step is possible once, but not twice".into());
        walker.rewind();
        let mut failure = walker.take(None, &trace.start).ok_or_else(impossible)?.failure;
        self.initial.take_if(|(choices, _)| *choices != trace.start);
        let (choices, initial) = self.initial.get_or_insert_with(|| (trace.start.clone(), walker.all_values())).clone();
        let mut steps = Vec::with_capacity(trace.steps.len());
        for step in &trace.steps {
            let taken = walker.take(Some(step.rule), &step.choices).ok_or_else(impossible)?;
            failure = taken.failure;
            steps.push(taken.step);
        }
        let ending = match (failure, trace.end) {
            (Some(failure), _) => Ending::Error(walker.describe(failure)),
            (_, End::Loop(step)) => Ending::Loop(step),
            (_, End::Stuck) => Ending::Stuck,
            _ => Ending::Open,
        };
        let mut shown = shown.to_vec();
        shown.sort_unstable();
        shown.dedup();
        Ok(Trace { initial, steps, ending, last: walker.values(shown.into_iter()), choices, ..Trace::default() })
    }
}
