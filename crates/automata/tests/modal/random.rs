//! Seeded random automata, and automata written in a line.

use automata::{Action, Automaton, Builder, Kind, Modality, StateId};
use fastrand::Rng;

/// `ARCHCHECK_SEEDS` makes it a longer run.
pub fn for_seeds(count: u64, mut test: impl FnMut(u64, &mut Rng)) {
    let count = std::env::var("ARCHCHECK_SEEDS").map_or(count, |seeds| seeds.parse().unwrap());
    (0..count).for_each(|seed| test(seed, &mut Rng::with_seed(seed)));
}

pub fn action(label: &str) -> Action {
    match (label.strip_suffix('?'), label.strip_suffix('!')) {
        (Some(name), _) => Action::new(name, Kind::Input),
        (_, Some(name)) => Action::new(name, Kind::Output),
        _ => Action::new(label, Kind::Internal),
    }
}

/// From transitions such as `0 a? 1, 1 may b! 0`. The first state is initial, and the signature is inferred.
pub fn written(text: &str) -> Automaton {
    let mut builder = Builder::new("A");
    builder.infer_signature();
    let start = builder.state("0");
    builder.mark_initial(start);
    for words in text.split_terminator(',').map(|transition| transition.split_whitespace().collect::<Vec<_>>()) {
        let (source, target) = (builder.state(words[0]), builder.state(words[words.len() - 1]));
        let action = builder.action(action(words[words.len() - 2]));
        builder.transition(source, action, if words.len() == 4 { Modality::May } else { Modality::Must }, target);
    }
    builder.finish()
}

/// An automaton that is easy to change.
#[derive(Clone, Debug)]
pub struct Draft {
    pub labels: Vec<String>,
    pub states: u32,
    pub initial: Vec<u32>,
    pub finals: Vec<u32>,
    pub transitions: Vec<(u32, usize, Modality, u32)>,
}

impl Draft {
    pub fn new(labels: &[&str], states: u32) -> Self {
        let labels = labels.iter().map(|&label| label.to_owned()).collect();
        Self { labels, states, initial: vec![0], finals: Vec::new(), transitions: Vec::new() }
    }

    pub fn random(rng: &mut Rng, labels: &[&str], most_states: u32) -> Self {
        let mut draft = Self::new(labels, rng.u32(1..=most_states));
        let (optional, used) = (rng.choice([0, 0, 3, 7, 10]).unwrap(), rng.usize(1..=labels.len()));
        for _ in 0..rng.u32(0..=3 * draft.states) {
            let modality = if rng.u32(0..10) < optional { Modality::May } else { Modality::Must };
            let source = rng.u32(0..draft.states);
            let target = if rng.bool() { (source + 1) % draft.states } else { rng.u32(0..draft.states) };
            draft.transitions.push((source, rng.usize(0..used), modality, target));
        }
        if let Some(silent) =
            labels.iter().position(|label| !label.ends_with(['?', '!'])).filter(|_| rng.u32(0..6) == 0)
        {
            draft.transitions.retain(|it| it.1 != silent);
            draft.transitions.extend((1..draft.states).map(|state| (state - 1, silent, Modality::Must, state)));
        }
        if rng.u32(0..12) == 0 {
            let label = rng.usize(0..used);
            draft.transitions.extend((0..draft.states).map(|target| (0, label, Modality::Must, target)));
        }
        // Many labels share the bits of the masks.
        if rng.u32(0..4) == 0 {
            let spare = rng.usize(28..34);
            draft.transitions.iter_mut().filter(|it| it.1 >= 1).for_each(|it| it.1 += spare);
            draft.labels.splice(1..1, (0..spare).map(|number| format!("spare{number}_{}", labels[0])));
        }
        draft
    }

    /// Changes that often give a refinement in some notion, and often just miss.
    pub fn varied(&self, rng: &mut Rng) -> Self {
        let mut draft = self.clone();
        let internal = self.labels.iter().position(|label| !label.ends_with(['?', '!'])).unwrap();
        for _ in 0..rng.u32(0..4) {
            if draft.transitions.is_empty() {
                break;
            }
            let at = rng.usize(0..draft.transitions.len());
            let ((source, label, modality, target), fresh) = (draft.transitions[at], draft.states);
            match rng.u32(0..8) {
                0 | 1 if modality == Modality::May => drop(draft.transitions.swap_remove(at)),
                0 | 1 => draft.transitions[at].2 = Modality::May,
                2 => draft.transitions[at].2 = Modality::Must,
                3 => draft.transitions[at].3 = rng.u32(0..draft.states),
                4 => drop(draft.transitions.swap_remove(at)),
                5 => {
                    let copies =
                        draft.transitions.iter().filter(|it| it.0 == target).map(|it| (fresh, it.1, it.2, it.3));
                    draft.transitions.extend(copies.collect::<Vec<_>>());
                    draft.transitions.push((source, label, modality, fresh));
                    draft.states += 1;
                }
                _ => {
                    draft.transitions[at].3 = fresh;
                    draft.transitions.push((fresh, internal, Modality::Must, target));
                    draft.states += 1;
                }
            }
        }
        draft
    }

    pub fn build(&self) -> Automaton {
        let mut builder = Builder::new("A");
        let actions: Vec<_> = self.labels.iter().map(|label| builder.action(action(label))).collect();
        builder.add_states(self.states as usize);
        self.initial.iter().for_each(|&state| builder.mark_initial(StateId(state)));
        self.finals.iter().for_each(|&state| builder.mark_final(StateId(state)));
        for &(source, label, modality, target) in &self.transitions {
            builder.transition(StateId(source), actions[label], modality, StateId(target));
        }
        builder.finish()
    }
}
