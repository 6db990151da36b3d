//! Traces, and their replay by the reference interpreter.

use std::fmt;
use std::ops::ControlFlow;

use crate::{Failure, Interpreter, Network, Outcome, RuleId, State};

/// A run, told by its rules and choices alone, so that a replay has to derive every state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The choices of [`Network::start`].
    pub start: Vec<i64>,
    pub steps: Vec<Step>,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub rule: RuleId,
    pub choices: Vec<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    /// The run so far makes the point.
    #[default]
    Open,
    /// The last step leads back to the state before the step with this index.
    Loop(usize),
    /// The last state has no successor, so it repeats for ever.
    Stuck,
    /// The last step, or the start if there is none, raises a run-time error.
    Error,
}

/// The states of a trace.
#[derive(Clone, Debug)]
pub struct Run {
    /// The initial state, then the state after each step but a failing one. If the start fails, the blank state.
    pub states: Vec<State>,
    pub failure: Option<Failure>,
}

/// A trace is no run of the network.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch(pub String);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Trace {
    /// Checks every step and the end. The states keep the values that a search forgets, for the user to see.
    pub fn replay(&self, network: &Network) -> Result<Run, Mismatch> {
        let mut interpreter = Interpreter::new(network);
        let run = self.follow(network, &mut interpreter)?;
        let mut last = run.states[run.states.len() - 1].clone();
        let ends_as_told = match self.end {
            End::Error => run.failure.is_some(),
            _ if run.failure.is_some() => false,
            End::Open => true,
            End::Loop(step) => step < self.steps.len() && run.states[step] == last,
            End::Stuck => network.rules.iter().all(|rule| {
                let stop_at_successor = |firing: crate::Firing<'_>| match firing.outcome {
                    Outcome::Successor => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                };
                interpreter.fire(rule, &mut last, stop_at_successor).is_continue()
            }),
        };
        if !ends_as_told {
            return Err(Mismatch(format!("the trace does not end as it claims ({:?})", self.end)));
        }
        drop(run);
        interpreter.forgets = false;
        self.follow(network, &mut interpreter)
    }

    fn follow(&self, network: &Network, interpreter: &mut Interpreter<'_>) -> Result<Run, Mismatch> {
        let blank = network.blank_state();
        let mut states = match interpreter.fire_with(&network.start, &blank, &self.start) {
            Some(Ok(initial)) => vec![initial],
            Some(Err(failure)) if self.steps.is_empty() => {
                return Ok(Run { states: vec![blank], failure: Some(failure) });
            }
            _ => return Err(Mismatch("the trace does not begin in an initial state".into())),
        };
        for (at, step) in self.steps.iter().enumerate() {
            let rule = network.rules.get(step.rule.index());
            match rule.and_then(|rule| interpreter.fire_with(rule, &states[at], &step.choices)) {
                Some(Ok(next)) => states.push(next),
                Some(Err(failure)) if at + 1 == self.steps.len() => return Ok(Run { states, failure: Some(failure) }),
                _ => return Err(Mismatch(format!("step {} is not possible", at + 1))),
            }
        }
        Ok(Run { states, failure: None })
    }
}
