//! How a component is dispatched.

use base::Diagnostic;

use super::Gatherer;
use crate::behavior::Timing;
use crate::behavior::check::Holder;
use crate::behavior::program::{Condition, Program};
use crate::behavior::system::{ByMode, Dispatch, MachineId, Protocol};
use crate::{Category, ComponentId, Value};

/// A time in picoseconds, which may depend on the mode.
#[derive(Default)]
struct ModalTime {
    usual: Option<u64>,
    /// The first that lists the current mode holds.
    cases: Vec<(MachineId, Vec<usize>, u64)>,
}

impl ModalTime {
    fn longest(&self) -> Option<u64> {
        self.cases.iter().map(|case| case.2).chain(self.usual).max()
    }

    /// A mode with no value is most likely one in which the component is inactive.
    fn in_mode(&self, mode: usize) -> Option<u64> {
        self.cases.iter().find(|case| case.1.contains(&mode)).map(|case| case.2).or(self.usual).or(self.longest())
    }
}

impl Gatherer<'_, '_, '_> {
    fn time(&mut self, id: ComponentId, property: &str) -> ModalTime {
        let Some(setting) = self.instance.property(id, property) else { return ModalTime::default() };
        let read = |gatherer: &mut Self, value: &Value| {
            let known = crate::Setting { value: Some(value.clone()), modal: Vec::new(), ..setting.clone() };
            let value = known.fixed().map_err(|error| gatherer.checker.diagnostics.push(error)).ok()?;
            gatherer.upper(value, property, setting.span).map(i64::unsigned_abs)
        };
        let mut time =
            ModalTime { usual: setting.value.as_ref().and_then(|value| read(self, value)), cases: Vec::new() };
        for case in &setting.modal {
            let condition = self.instance.condition(case.component.unwrap_or(id), &case.modes);
            match (self.activity(condition.into_iter().collect()).pop(), read(self, &case.value)) {
                (Some((machine, modes)), Some(value)) => time.cases.push((machine, modes, value)),
                (None, value @ Some(_)) => return ModalTime { usual: value, ..time },
                (_, None) => {}
            }
        }
        time
    }

    /// The longest times of all modes, and those of each. There is none for a component that steps freely.
    pub fn dispatch(&mut self, id: ComponentId, program: &Program) -> Option<(Dispatch, Option<ByMode<Dispatch>>)> {
        if program.is_draft {
            return None;
        }
        if self.instance[id].category == Category::Subprogram {
            let (protocol, (period, offset, first, jitter, deadline, longest_execution)) =
                (Protocol::Background, Default::default());
            return Some((Dispatch { protocol, period, offset, first, jitter, deadline, longest_execution }, None));
        }
        let (holder, name) = (Holder::Component(id), self.name_of(id));
        let periods = self.time(id, "Period");
        let period = periods.longest().filter(|&period| period > 0);
        if periods.cases.iter().map(|case| case.2).chain(periods.usual).any(|period| period == 0) {
            let span = self.instance.property(id, "Period").and_then(|setting| setting.span);
            let needs_one = |word: &str| ["periodic", "timed", "hybrid"].contains(&word);
            if self.word(holder, "Dispatch_Protocol").is_some_and(|(word, _)| needs_one(&word)) {
                let error = Diagnostic::error(format!("`{name}` has a Period of 0")).at(span);
                self.checker.diagnostics.push(error.help("give it a positive Period"));
            }
        }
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
        let has_period = !matches!(protocol, Protocol::Aperiodic | Protocol::Background);
        let deadlines = self.time(id, "Deadline");
        let executions =
            if deadlines.longest().is_none() { self.time(id, "Compute_Execution_Time") } else { ModalTime::default() };
        let [offset, first, jitter] = ["Dispatch_Offset", "First_Dispatch_Time", "Dispatch_Jitter"]
            .map(|property| self.number(holder, property).map_or(0, i64::unsigned_abs));
        let shortest = periods.cases.iter().map(|case| case.2).chain(periods.usual).filter(|&period| period > 0).min();
        if has_period && self.timing != Timing::Untimed && shortest.is_some_and(|period| jitter >= period) {
            let what = format!("a Dispatch_Jitter of a whole Period or more, as `{name}` has,");
            self.checker.refuse(&what, self.span_of(id), "make it shorter, or use `--timing untimed`");
        }
        let times = |pick: &dyn Fn(&ModalTime) -> Option<u64>| Dispatch {
            protocol,
            period: pick(&periods).filter(|&period| period > 0).or(period).filter(|_| has_period).unwrap_or(0),
            offset,
            first,
            jitter,
            deadline: pick(&deadlines),
            longest_execution: pick(&executions),
        };
        let mut machines =
            [&periods, &deadlines, &executions].into_iter().flat_map(|time| &time.cases).map(|case| case.0);
        let by_mode = machines.next().map(|machine| {
            let modes = 0..self.system.machines[machine.index()].modes.len();
            (machine, modes.map(|mode| times(&|time| time.in_mode(mode))).collect())
        });
        if machines.any(|other| by_mode.as_ref().is_some_and(|(machine, _)| *machine != other)) {
            let what = format!("`{name}`, whose times follow the modes of two components,");
            self.checker.refuse(&what, self.span_of(id), "let them follow one");
        }
        Some((times(&ModalTime::longest), by_mode))
    }
}
