//! How the ports of a component queue their events.

use super::Gatherer;
use super::settings::is_word;
use crate::behavior::check::Holder;
use crate::behavior::program::Program;
use crate::behavior::system::{Dequeue, Overflow, Queueing};
use crate::{ComponentId, End, FeatureId, Value};

impl Gatherer<'_, '_, '_> {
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
                    // A free event can come before every step, so a second one that waits would add nothing.
                    if queueing.size == i64::MAX && self.stands_alone(id) && !port.uses.is_measured {
                        queueing.size = 1;
                    }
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

/// Whether each entry of an `Input_Time` or an `Output_Time` is this moment, with no offset.
fn is_always_at(value: &Value, moment: &str) -> bool {
    value.items().iter().all(|entry| {
        let offsets = entry.field("Offset").and_then(Value::range).into_iter().flatten();
        entry.field("Time").is_none_or(|time| is_word(time, moment))
            && offsets.into_iter().all(|offset| offset.real() == Some(0.0))
    })
}
