//! The standard properties that shape execution.

use base::{Diagnostic, Span};

use super::Gatherer;
use crate::behavior::check::Holder;
use crate::behavior::program::{Condition, Program};
use crate::behavior::system::{Dequeue, Dispatch, Overflow, Protocol, Queueing};
use crate::{ComponentId, End, FeatureId, Value};

impl Gatherer<'_, '_, '_> {
    /// An enumeration's literal in lower case.
    pub fn word(&mut self, holder: Holder, property: &str) -> Option<(String, Option<Span>)> {
        let (value, span) = self.checker.fixed(holder, property)?;
        Some((value.items().first()?.literal()?.as_str().to_lowercase(), span))
    }

    /// A number, or the upper end of a range.
    fn number(&mut self, holder: Holder, property: &str) -> Option<i64> {
        let (value, span) = self.checker.fixed(holder, property)?;
        let upper = value.range().map_or(&value, |[_, hi]| hi);
        let number = upper.integer().or(upper.real().map(|real| real.round() as i128))?;
        let fitting = i64::try_from(number).ok().filter(|&number| (0..i64::MAX).contains(&number));
        if fitting.is_none() {
            let error = Diagnostic::error(format!("`{property}` is negative, or too large for 64 bits")).at(span);
            self.checker.diagnostics.push(error.help("a time may be up to 2,500 hours"));
        }
        fitting
    }

    fn time(&mut self, id: ComponentId, property: &str) -> Option<u64> {
        self.number(Holder::Component(id), property).map(i64::unsigned_abs)
    }

    /// Refuses a property that is set to anything that `is_usual` does not pass.
    fn refuse_unusual(&mut self, holder: Holder, property: &str, is_usual: impl Fn(&Value) -> bool) {
        if let Some((_, Some(span))) = self.checker.fixed(holder, property).filter(|(value, _)| !is_usual(value)) {
            self.checker.refuse(
                &format!("this value of `{property}`"),
                span,
                "remove it, to check the model with the default",
            );
        }
    }

    pub fn holds_queues(&mut self, id: ComponentId) -> bool {
        self.refuse_unusual(Holder::Component(id), "Resumption_Policy", |value| is_word(value, "resume"));
        self.word(Holder::Component(id), "Active_Thread_Queue_Handling_Protocol")
            .is_some_and(|(word, _)| word == "hold")
    }

    /// There is none for a component that steps freely.
    pub fn dispatch(&mut self, id: ComponentId, program: &Program) -> Option<Dispatch> {
        if program.is_draft {
            return None;
        }
        let (holder, name) = (Holder::Component(id), self.name_of(id));
        let period = self.time(id, "Period").filter(|&period| period > 0);
        let conditions = || program.transitions.iter().map(|transition| &transition.condition);
        let is_cyclic = conditions().any(|condition| matches!(condition, Condition::Dispatch))
            && conditions().all(|condition| {
                !matches!(condition, Condition::Triggers(_) | Condition::PeriodTimeout | Condition::Timeout(..))
            });
        let mut assume = |text: String| self.system.assumptions.push(text);
        let written = self.checker.fixed(holder, "Dispatch_Protocol");
        let word = written.as_ref().and_then(|(value, _)| value.literal()).map(|word| word.as_str().to_lowercase());
        let protocol = match (word.as_deref(), period) {
            (Some("periodic"), Some(_)) => Protocol::Periodic,
            (Some("sporadic"), Some(_)) => Protocol::Sporadic,
            (Some("timed"), Some(_)) => Protocol::Timed,
            (Some("hybrid"), Some(_)) => Protocol::Hybrid,
            (Some("aperiodic"), _) => Protocol::Aperiodic,
            (Some("background"), _) => Protocol::Background,
            (Some("sporadic"), None) => {
                assume(format!("`{name}` is sporadic with no Period, so its dispatches need not be apart"));
                Protocol::Aperiodic
            }
            (None, Some(_)) if is_cyclic => {
                assume(format!("`{name}` has a Period and no Dispatch_Protocol, so it is taken to be periodic"));
                Protocol::Periodic
            }
            (None | Some("periodic" | "timed" | "hybrid"), _) => {
                let lacking = if word.is_some() { "Period" } else { "Dispatch_Protocol" };
                assume(format!(
                    "`{name}` has no {lacking}, so it steps freely: each transition is a whole job, at any time"
                ));
                return None;
            }
            (Some(other), _) => {
                let span = written.and_then(|(_, span)| span).unwrap_or(self.span_of(id));
                let help = "use Periodic, Aperiodic, Sporadic, Timed, Hybrid or Background";
                self.checker.refuse(&format!("the dispatch protocol `{other}`"), span, help);
                return None;
            }
        };
        for property in ["Dispatch_Jitter", "First_Dispatch_Time"] {
            self.refuse_unusual(holder, property, |value| value.real() == Some(0.0));
        }
        self.refuse_unusual(holder, "Dispatch_Able", |value| value.boolean() == Some(true));
        let has_period = !matches!(protocol, Protocol::Aperiodic | Protocol::Background);
        Some(Dispatch {
            protocol,
            period: period.filter(|_| has_period).unwrap_or(0),
            offset: self.time(id, "Dispatch_Offset").unwrap_or(0),
            deadline: self.time(id, "Deadline"),
            longest_execution: self.time(id, "Compute_Execution_Time"),
        })
    }

    pub fn queueing(&mut self, id: ComponentId, program: &Program, features: &[Option<FeatureId>]) -> Vec<Queueing> {
        let triggers = self.checker.fixed(Holder::Component(id), "Dispatch_Trigger").map(|(list, _)| {
            let paths = list
                .items()
                .iter()
                .filter_map(|item| if let Value::Reference(path) = item { Some(path.clone()) } else { None });
            // Set by `applies to`, a path starts outside the component, so only its end can be followed from here.
            let ends = paths.flat_map(|path| {
                (0..path.steps.len()).flat_map(|from| self.instance.follow(id, &path.steps[from..])).collect::<Vec<_>>()
            });
            ends.collect::<rustc_hash::FxHashSet<_>>()
        });
        let mut all = Vec::new();
        for (port, feature) in program.ports.iter().zip(features) {
            let mut queueing = Queueing {
                size: 1,
                overflow: Overflow::DropOldest,
                dequeue: Dequeue::One,
                urgency: 0,
                may_trigger: false,
            };
            if let Some(feature) = *feature {
                let holder = Holder::Feature(feature);
                self.refuse_unusual(holder, "Input_Time", |value| is_always_at(value, "Dispatch"));
                self.refuse_unusual(holder, "Output_Time", |value| is_always_at(value, "Completion"));
                self.refuse_unusual(holder, "Fan_Out_Policy", |value| is_word(value, "Broadcast"));
                if port.is_input && port.is_queued {
                    queueing = self.queue_of(feature, program.is_draft && port.ty.is_none());
                    let mut around = std::iter::successors(Some(feature), |&feature| self.instance[feature].group);
                    queueing.may_trigger = triggers
                        .as_ref()
                        .is_none_or(|listed| around.any(|feature| listed.contains(&End::Feature(feature))));
                }
            }
            all.push(queueing);
        }
        all
    }

    fn queue_of(&mut self, feature: FeatureId, is_counter: bool) -> Queueing {
        let holder = Holder::Feature(feature);
        self.refuse_unusual(holder, "Queue_Processing_Protocol", |value| is_word(value, "FIFO"));
        let is_set = self.checker.setting(holder, "Queue_Size").is_some_and(|setting| setting.span.is_some());
        let size = match self.number(holder, "Queue_Size") {
            _ if is_counter && !is_set => i64::MAX,
            Some(0) => {
                let name = self.instance.end_path(End::Feature(feature));
                self.system.assumptions.push(format!("`{name}` has a Queue_Size of 0, which is taken as 1"));
                1
            }
            size => size.unwrap_or(1),
        };
        let overflow = match self.word(holder, "Overflow_Handling_Protocol").unwrap_or_default().0.as_str() {
            "error" => Overflow::Error,
            "dropnewest" => Overflow::DropNewest,
            _ => Overflow::DropOldest,
        };
        let dequeue = match self.word(holder, "Dequeue_Protocol").unwrap_or_default().0.as_str() {
            "allitems" => Dequeue::All,
            "multipleitems" => Dequeue::Several(self.number(holder, "Dequeued_Items").unwrap_or(size).clamp(1, size)),
            _ => Dequeue::One,
        };
        Queueing { size, overflow, dequeue, urgency: self.number(holder, "Urgency").unwrap_or(0), may_trigger: true }
    }
}

fn is_word(value: &Value, word: &str) -> bool {
    value.literal().is_some_and(|literal| literal.is(word))
}

/// Whether each entry of an `Input_Time` or an `Output_Time` is this moment, with no offset.
fn is_always_at(value: &Value, moment: &str) -> bool {
    value.items().iter().all(|entry| {
        let offsets = entry.field("Offset").and_then(Value::range).into_iter().flatten();
        entry.field("Time").is_none_or(|time| is_word(time, moment))
            && offsets.into_iter().all(|offset| offset.real() == Some(0.0))
    })
}
