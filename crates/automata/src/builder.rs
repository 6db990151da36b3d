//! Collects states and transitions in any order, and packs them into an [`Automaton`].

use base::Span;
use rustc_hash::FxHashMap;

use crate::automaton::Names;
use crate::rows::Rows;
use crate::{Action, ActionId, Automaton, Edge, Modality, StateId};

#[derive(Default)]
pub struct Builder {
    name: String,
    is_signature_inferred: bool,
    actions: Vec<Action>,
    spellings: Vec<Option<String>>,
    action_ids: FxHashMap<Action, ActionId>,
    states: usize,
    names: Names,
    state_ids: FxHashMap<String, StateId>,
    initial: Vec<StateId>,
    finals: Vec<StateId>,
    sources: Vec<u32>,
    edges: Vec<Edge>,
    /// Up to the last edge that has one.
    spans: Vec<Option<Span>>,
}

impl Builder {
    /// The signature counts as declared.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Says that the actions are only those that were seen on transitions.
    pub fn infer_signature(&mut self) {
        self.is_signature_inferred = true;
    }

    /// Adds an action to the signature, unless it is there. Actions are numbered in the order of their first mention.
    pub fn action(&mut self, action: Action) -> ActionId {
        *self.action_ids.entry(action).or_insert_with_key(|action| {
            self.actions.push(action.clone());
            ActionId::at(self.actions.len() - 1)
        })
    }

    /// Records the first label that a file used for an action, so that it can be written back unchanged.
    pub fn spell(&mut self, action: ActionId, label: &str) {
        self.spellings.resize(self.actions.len(), None);
        self.spellings[action.index()].get_or_insert_with(|| label.to_owned());
    }

    /// The state that this method made for the name, or else a new one.
    pub fn state(&mut self, name: &str) -> StateId {
        if let Some(&state) = self.state_ids.get(name) {
            return state;
        }
        let state = self.add_named_state(name);
        self.state_ids.insert(name.to_owned(), state);
        state
    }

    /// A new state, for callers who know that its name is new.
    pub fn add_named_state(&mut self, name: &str) -> StateId {
        for numbered in self.names.len()..self.states {
            self.names.push(&numbered.to_string());
        }
        self.names.push(name);
        self.add_states(1)
    }

    /// Adds states that are known by their numbers, and gives the first.
    pub fn add_states(&mut self, count: usize) -> StateId {
        self.states += count;
        StateId::at(self.states - count)
    }

    pub fn state_count(&self) -> usize {
        self.states
    }

    pub fn mark_initial(&mut self, state: StateId) {
        self.initial.push(state);
    }

    pub fn mark_final(&mut self, state: StateId) {
        self.finals.push(state);
    }

    /// Makes room for more transitions.
    pub fn reserve(&mut self, transitions: usize) {
        self.sources.reserve(transitions);
        self.edges.reserve(transitions);
    }

    /// Its states must exist by the time of [`finish`](Self::finish). Repeats are merged, and must outranks may.
    #[inline]
    pub fn transition(&mut self, source: StateId, action: ActionId, modality: Modality, target: StateId) {
        self.sources.push(source.0);
        self.edges.push(Edge::new(action, modality, target));
    }

    /// Says where the transition that was added last is written.
    pub fn written_at(&mut self, span: Span) {
        self.spans.resize(self.edges.len(), None);
        if let Some(last) = self.spans.last_mut() {
            *last = Some(span);
        }
    }

    pub fn finish(mut self) -> Automaton {
        let states = self.states;
        assert!(self.edges.iter().all(|edge| edge.target().index() < states), "a transition leads to no state");
        let (edges, spans) = if self.spans.is_empty() {
            (pack(states, &self.sources, self.edges, |&edge| edge), Vec::new())
        } else {
            self.spans.resize(self.edges.len(), None);
            let written = pack(states, &self.sources, self.edges.into_iter().zip(self.spans).collect(), |pair| pair.0);
            let (items, spans) = written.items.into_iter().unzip();
            (Rows { starts: written.starts, items }, spans)
        };
        self.initial.sort_unstable();
        self.initial.dedup();
        Automaton {
            name: self.name,
            span: None,
            actions: self.actions,
            spellings: self.spellings,
            is_signature_declared: !self.is_signature_inferred,
            edges,
            spans,
            initial: self.initial,
            finals: self.finals.iter().map(|state| state.index()).collect(),
            names: self.names,
        }
    }
}

/// Rows in ascending order, with no parallel edges.
fn pack<T: Copy>(states: usize, sources: &[u32], items: Vec<T>, edge: impl Fn(&T) -> Edge) -> Rows<T> {
    // Most files list transitions by source, and then nothing has to move.
    let mut rows = if sources.is_sorted() {
        Rows { starts: Rows::group(states, sources.iter().map(|&source| (source, ()))).starts, items }
    } else {
        Rows::group(states, sources.iter().copied().zip(items.iter().copied()))
    };
    let mut kept = 0;
    for state in 0..states {
        let row = rows.range(state as u32);
        rows.starts[state] = kept as u32;
        rows.items[row.clone()].sort_by_key(&edge);
        for position in row.clone() {
            let item = rows.items[position];
            if position == row.start || !edge(&item).is_parallel_to(edge(&rows.items[kept - 1])) {
                rows.items[kept] = item;
                kept += 1;
            }
        }
    }
    rows.starts[states] = kept as u32;
    rows.items.truncate(kept);
    rows
}

#[cfg(test)]
mod tests {
    use base::FileId;

    use super::*;
    use crate::Kind;

    #[test]
    fn repeats_merge_and_must_outranks_may() {
        let mut builder = Builder::new("A");
        let (idle, busy) = (builder.state("idle"), builder.state("busy"));
        let ask = builder.action(Action::new("ask", Kind::Input));
        let span = Span::new(FileId(0), 3, 5);
        builder.transition(busy, ask, Modality::May, idle);
        builder.transition(idle, ask, Modality::May, busy);
        builder.transition(idle, ask, Modality::Must, busy);
        builder.written_at(span);
        builder.transition(idle, ask, Modality::Must, busy);
        assert_eq!(builder.state("idle"), idle);
        let automaton = builder.finish();
        let required = Edge::new(ask, Modality::Must, busy);
        let allowed = Edge::new(ask, Modality::May, idle);
        assert_eq!(automaton.transitions().collect::<Vec<_>>(), [(idle, required), (busy, allowed)]);
        assert_eq!(automaton.edge_span(idle, required), Some(span));
        assert_eq!(automaton.edge_span(busy, allowed), None);
        assert_eq!(automaton.state_name(busy), "busy");
    }
}
