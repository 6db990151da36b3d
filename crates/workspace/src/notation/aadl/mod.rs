//! An AADL component where an automaton can stand, with the root's ports as actions.

mod chains;
mod nest;
mod parts;
mod steps;

use aadl::behavior::{self, Boundary};
use automata::arch::{Definition, Hierarchy};
use automata::{Automaton, Builder, StateId};
use explicit::Unfolded;

use self::chains::Chains;
use self::steps::Steps;
use super::flatten;
use crate::job::Done;
use crate::load::Loaded;
use crate::lower::Lowered;
use crate::{Report, Search, Timing};

/// States are named after their values while they have at most this many in all, and numbered otherwise.
const NAMED_VALUES: usize = 1 << 20;

/// The whole graph of a model, with the actions of each step.
struct Explored<'a> {
    model: &'a Boundary,
    graph: &'a Unfolded<'a>,
    steps: Steps,
}

pub(crate) fn automaton(loaded: &Loaded, search: &Search, report: &mut Report) -> Done<Automaton> {
    explore(loaded, search, report, |explored, _| explored.whole())
}

/// An automaton for each component and each queue, as far as only messages join them.
pub(crate) fn hierarchy(loaded: &Loaded, search: &Search, report: &mut Report) -> Done<Hierarchy> {
    explore(loaded, search, report, |explored, report| match parts::split(explored, report) {
        Some(parts) => {
            let gates = explored.model.gates.iter().map(|gate| gate.name.as_str()).collect();
            nest::nest(&explored.model.network.name, parts, &gates)
        }
        None => {
            let mut hierarchy = Hierarchy::default();
            hierarchy.add(Definition::automaton(explored.whole()));
            hierarchy
        }
    })
}

fn explore<T>(
    loaded: &Loaded,
    search: &Search,
    report: &mut Report,
    read: impl FnOnce(&Explored<'_>, &mut Report) -> T,
) -> Done<T> {
    let timing = *report.timing.insert(search.execution.timing.unwrap_or(Timing::Deadline));
    let lowered = behavior::lower_boundary(&loaded.instance(report)?, timing.into());
    let model = report.take(lowered)?;
    // A report may be on two models.
    let mut assumptions = std::mem::take(&mut report.assumptions);
    let network = Lowered::new(model.network, <_>::default(), &search.execution, report).prepare(&[], report);
    assumptions.append(&mut report.assumptions);
    report.assumptions = assumptions;
    let model = &Boundary { network: network?, ..model };
    let (name, has_clock) = (&model.network.name, model.network.clock.is_some());
    if model.gates.iter().any(|gate| gate.is_input) {
        report
            .assumptions
            .push(format!("the environment of `{name}` offers an event when it is asked for, or withholds it"));
    }
    report
        .assumptions
        .extend(has_clock.then(|| format!("time passes in `{name}` by internal steps, which nothing else sees")));
    for gate in model.gates.iter().filter(|gate| gate.is_always_open) {
        report
            .assumptions
            .push(format!("`{}?` is possible in every state of `{name}`, even one that is stuck", gate.name));
    }
    explicit::unfold(&model.network, &search.start(), |graph| {
        flatten::check_whole(&model.network, graph, report)?;
        let steps = Steps::of(model, graph, &search.budget, report)?;
        Ok(read(&Explored { model, graph, steps }, report))
    })?
}

impl Explored<'_> {
    fn whole(&self) -> Automaton {
        let network = &self.model.network;
        let mut builder = Builder::new(&network.name);
        let named = (0..network.slots.len()).filter(|&slot| !network.slots[slot].hidden).collect::<Vec<_>>();
        if self.graph.states().len() * network.slots.len() > NAMED_VALUES {
            builder.add_states(self.graph.states().len());
        }
        for state in self.graph.states().skip(builder.state_count()) {
            let values = self.graph.values(state);
            chains::add_state(&mut builder, network, "", named.iter().map(|&slot| (slot, values[slot])));
        }
        let mut chains = Chains::new(builder, &self.model.gates);
        let gates: Vec<_> = self.model.gates.iter().map(|gate| chains.gate(gate)).collect();
        let words: Vec<Vec<_>> =
            self.steps.words.iter().map(|word| word.iter().map(|&gate| gates[gate]).collect()).collect();
        for &(word, target) in &self.steps.starts {
            let first = chains.before(&words[word as usize], StateId(target));
            chains.builder.mark_initial(first);
        }
        for source in self.graph.states() {
            for step in self.steps.from(source) {
                let modality = chains::modality(network.rule(step.rule));
                chains.add(StateId(source), &words[step.word as usize], modality, StateId(step.target));
            }
            if self.graph.has_ended(source) {
                chains.builder.mark_final(StateId(source));
            }
        }
        self.model.gates.iter().filter(|gate| gate.is_always_open).for_each(|gate| chains.keep_open(gate));
        chains.builder.finish()
    }
}
