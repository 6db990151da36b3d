//! A protocol as its smallest deterministic automaton, after SOFA's behaviour protocols (Plášil and Višňovský, 2002).
//!
//! A protocol stands for its traces, so `a;b + a;c` chooses after `a`. An action is required after a trace if some
//! reading of the trace goes on with it and has no `may` there.

use base::{Budget, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::syntax::Term;
use super::{Errors, Failure, Name};
use crate::{ActionId, Automaton, Builder, Equivalence, Kind, Modality, StateId, minimize};

/// The most transitions that building one protocol may take.
const MAX_WORK: usize = 20_000_000;

const START: usize = 0;
const END: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    action: ActionId,
    modality: Modality,
    span: Option<Span>,
    target: usize,
}

struct Job<'a, 'd> {
    name: &'a Name,
    named: &'a dyn Fn(&str) -> Option<&'a Automaton>,
    budget: &'a Budget,
    errors: &'a mut Errors<'d>,
    work: usize,
}

/// A nondeterministic automaton from `START` to `END`.
struct Graph {
    /// Holds the actions, and then the result.
    builder: Builder,
    arcs: Vec<Vec<Step>>,
    /// The steps that take no action.
    skips: Vec<Vec<usize>>,
}

/// `named` gives the protocols that a bare name may stand for.
pub(super) fn build<'a>(
    name: &'a Name,
    term: &Term,
    named: &'a dyn Fn(&str) -> Option<&'a Automaton>,
    budget: &'a Budget,
    errors: &'a mut Errors<'_>,
) -> Result<Automaton, Failure> {
    let mut automaton = Job { name, named, budget, errors, work: 0 }.automaton(term)?;
    automaton.span = name.span;
    Ok(automaton)
}

impl Job<'_, '_> {
    fn spend(&mut self, work: usize) -> Result<(), Failure> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK {
            let message = format!("`{}` takes more than the limit of 20,000,000 transitions", self.name.text);
            let error = Diagnostic::error(message).at(self.name.span);
            return Err(self.errors.add(error.help("make what it interleaves the parts of a system")));
        }
        Ok(self.budget.poll()?)
    }

    fn automaton(&mut self, term: &Term) -> Result<Automaton, Failure> {
        let mut graph = Graph::new(&self.name.text);
        self.wire(term, START, END, &mut graph)?;
        self.determinise(graph)
    }

    /// Adds nothing that enters `from` or leaves `to`, so that choices may share both.
    fn wire(&mut self, term: &Term, from: usize, to: usize, graph: &mut Graph) -> Result<(), Failure> {
        match term {
            Term::Nothing => graph.skips[from].push(to),
            Term::Action(action, ..)
                if action.kind == Kind::Internal
                    && let Some(known) = (self.named)(&action.name) =>
            {
                self.embed(&[known], from, to, graph)?;
            }
            Term::Action(action, modality, span) => {
                let action = graph.builder.action(action.clone());
                graph.arcs[from].push(Step { action, modality: *modality, span: Some(*span), target: to });
            }
            Term::Choice(terms) => terms.iter().try_for_each(|term| self.wire(term, from, to, graph))?,
            Term::Sequence(terms) => {
                let first = graph.nodes(terms.len() - 1);
                for (at, term) in terms.iter().enumerate() {
                    let source = if at == 0 { from } else { first + at - 1 };
                    self.wire(term, source, if at + 1 == terms.len() { to } else { first + at }, graph)?;
                }
            }
            Term::Repetition(inner) => {
                let hub = graph.nodes(1);
                graph.skips[from].push(hub);
                graph.skips[hub].push(to);
                self.wire(inner, hub, hub, graph)?;
            }
            Term::Interleaving(terms) | Term::AnyOf(terms) => {
                let operands = terms.iter().map(|term| self.automaton(term)).collect::<Result<Vec<_>, _>>()?;
                let mut operands = operands.into_iter();
                let mut left = operands.next().expect("an operator has operands");
                for right in operands {
                    let mut both = Graph::new(&self.name.text);
                    self.embed(&[&left, &right], START, END, &mut both)?;
                    if matches!(term, Term::AnyOf(_)) {
                        self.embed(&[&left], START, END, &mut both)?;
                        self.embed(&[&right], START, END, &mut both)?;
                    }
                    left = self.determinise(both)?;
                }
                self.embed(&[&left], from, to, graph)?;
            }
        }
        Ok(())
    }

    /// Adds the interleaving of one or two automata, each of which starts in its first state.
    fn embed(&mut self, operands: &[&Automaton], from: usize, to: usize, graph: &mut Graph) -> Result<(), Failure> {
        let count = operands.iter().fold(1usize, |count, operand| count.saturating_mul(operand.state_count()));
        for operand in operands {
            self.spend((count / operand.state_count()).saturating_mul(operand.transition_count()))?;
        }
        let numbered =
            |operand: &&Automaton| operand.actions().iter().map(|one| graph.builder.action(one.clone())).collect();
        let actions: Vec<Vec<_>> = operands.iter().map(numbered).collect();
        let first = graph.nodes(count);
        graph.skips[from].push(first);
        for node in 0..count {
            let (mut weight, mut is_final) = (1, true);
            for (operand, actions) in operands.iter().zip(&actions) {
                let state = StateId::at(node / weight % operand.state_count());
                is_final &= operand.is_final(state);
                for &edge in operand.edges(state) {
                    let target = first + node + edge.target().index() * weight - state.index() * weight;
                    let (action, span) = (actions[edge.action().index()], operand.edge_span(state, edge));
                    graph.arcs[first + node].push(Step { action, modality: edge.modality(), span, target });
                }
                weight *= operand.state_count();
            }
            graph.skips[first + node].extend(is_final.then_some(to));
        }
        Ok(())
    }

    /// The subset construction. A set is known by the nodes that actions led to, before any skip.
    fn determinise(&mut self, Graph { mut builder, arcs, skips }: Graph) -> Result<Automaton, Failure> {
        let mut sets = vec![vec![START]];
        let mut known = FxHashMap::from_iter([(vec![START], StateId(0))]);
        let mut seen_in = vec![usize::MAX; arcs.len()];
        let mut at = 0;
        while let Some(set) = sets.get_mut(at) {
            let (state, mut pending, mut leaving) = (builder.add_states(1), std::mem::take(set), Vec::new());
            let mut work = 0;
            while let Some(node) = pending.pop() {
                work += 1;
                if std::mem::replace(&mut seen_in[node], at) != at {
                    pending.extend(&skips[node]);
                    leaving.extend(&arcs[node]);
                }
            }
            self.spend(leaving.len().max(work))?;
            if seen_in[END] == at {
                builder.mark_final(state);
            }
            leaving.sort_unstable();
            for same in leaving.chunk_by(|a: &Step, b| a.action == b.action) {
                let mut targets: Vec<_> = same.iter().map(|arc| arc.target).collect();
                targets.sort_unstable();
                targets.dedup();
                let target = *known.entry(targets).or_insert_with_key(|targets| {
                    sets.push(targets.clone());
                    StateId::at(sets.len() - 1)
                });
                let Step { action, modality, span, .. } = same[0];
                builder.transition(state, action, modality, target);
                span.into_iter().for_each(|span| builder.written_at(span));
            }
            at += 1;
        }
        builder.mark_initial(StateId(0));
        let deterministic = builder.finish();
        Ok(renamed(&minimize(&deterministic, Equivalence::Strong, 1, self.budget)?, &deterministic))
    }
}

/// Numbers the states of `minimal` from its start, and gives each transition the place of one in `written`.
fn renamed(minimal: &Automaton, written: &Automaton) -> Automaton {
    let mut builder = Builder::new(&written.name);
    written.actions().iter().for_each(|action| _ = builder.action(action.clone()));
    let mut numbers = vec![None; minimal.state_count()];
    let mut pairs = vec![(minimal.initial_states()[0], StateId(0))];
    numbers[pairs[0].0.index()] = Some(StateId(0));
    while let Some(&(class, member)) = pairs.get(builder.state_count()) {
        let state = builder.add_named_state(&format!("s{}", builder.state_count()));
        if minimal.is_final(class) {
            builder.mark_final(state);
        }
        // Both have the same actions in the same order.
        for (merged, &edge) in minimal.edges(class).iter().zip(written.edges(member)) {
            let target = *numbers[merged.target().index()].get_or_insert_with(|| {
                pairs.push((merged.target(), edge.target()));
                StateId::at(pairs.len() - 1)
            });
            builder.transition(state, edge.action(), edge.modality(), target);
            written.edge_span(member, edge).into_iter().for_each(|span| builder.written_at(span));
        }
    }
    builder.mark_initial(StateId(0));
    builder.finish()
}

impl Graph {
    fn new(name: &str) -> Self {
        Self { builder: Builder::new(name), arcs: vec![Vec::new(); 2], skips: vec![Vec::new(); 2] }
    }

    /// Adds nodes, and gives the first.
    fn nodes(&mut self, count: usize) -> usize {
        let first = self.arcs.len();
        self.arcs.resize(first + count, Vec::new());
        self.skips.resize(first + count, Vec::new());
        first
    }
}
