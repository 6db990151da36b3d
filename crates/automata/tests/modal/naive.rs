//! The definitions, word for word, on all pairs of states.

use std::collections::BTreeSet;

use automata::{Action, Automaton, Edge, Equivalence, Kind, Modality, Notion, Side, StateId};

pub type States = BTreeSet<StateId>;
pub type Pair = [StateId; 2];
pub type Pairs = BTreeSet<Pair>;

pub fn steps(automaton: &Automaton, state: StateId, modality: Modality) -> impl Iterator<Item = (&Action, StateId)> {
    let edges = automaton.edges(state).iter().filter(move |edge| edge.is_must() || modality == Modality::May);
    edges.map(|edge: &Edge| (automaton.action(edge.action()), edge.target()))
}

pub fn after(automaton: &Automaton, from: &States, modality: Modality, is_taken: impl Fn(&Action) -> bool) -> States {
    from.iter()
        .flat_map(|&state| steps(automaton, state, modality))
        .filter(|it| is_taken(it.0))
        .map(|it| it.1)
        .collect()
}

pub fn closed<T: Ord + Clone>(mut set: BTreeSet<T>, more: impl Fn(&BTreeSet<T>) -> BTreeSet<T>) -> BTreeSet<T> {
    loop {
        let added = more(&set);
        if added.is_subset(&set) {
            return set;
        }
        set.extend(added);
    }
}

pub fn silently(automaton: &Automaton, from: States, modality: Modality) -> States {
    closed(from, |states| after(automaton, states, modality, |action| action.kind == Kind::Internal))
}

/// Where a step with `action` can be matched under a notion.
fn matches(automaton: &Automaton, state: StateId, action: &Action, modality: Modality, notion: Notion) -> States {
    let take = |from: &States| after(automaton, from, modality, |other| other.name == action.name);
    let before = || silently(automaton, [state].into(), modality);
    match (notion, modality) {
        (Notion::Strong | Notion::Simulation, _) | (Notion::MayWeak, Modality::Must) => take(&[state].into()),
        _ if action.kind == Kind::Internal => before(),
        (Notion::MayWeak, _) => take(&before()),
        (Notion::Weak, _) => silently(automaton, take(&before()), modality),
    }
}

pub struct Challenge<'a> {
    pub side: Side,
    pub action: &'a Action,
    pub target: StateId,
    pub answers: Pairs,
}

pub fn challenges(operands: [&Automaton; 2], pair: Pair, notion: Notion) -> Vec<Challenge<'_>> {
    let allowed = steps(operands[0], pair[0], Modality::May).map(|(action, target)| {
        let answers = matches(operands[1], pair[1], action, Modality::May, notion).into_iter().map(|it| [target, it]);
        Challenge { side: Side::Left, action, target, answers: answers.collect() }
    });
    let counts =
        |action: &Action| notion != Notion::Simulation && (notion != Notion::MayWeak || action.kind.is_external());
    let required = steps(operands[1], pair[1], Modality::Must).filter(|it| counts(it.0)).map(|(action, target)| {
        let answers = matches(operands[0], pair[0], action, Modality::Must, notion).into_iter().map(|it| [it, target]);
        Challenge { side: Side::Right, action, target, answers: answers.collect() }
    });
    allowed.chain(required).collect()
}

fn all_pairs(operands: [&Automaton; 2]) -> Pairs {
    operands[0].states().flat_map(|left| operands[1].states().map(move |right| [left, right])).collect()
}

fn greatest(mut pairs: Pairs, stays: impl Fn(Pair, &Pairs) -> bool) -> Pairs {
    loop {
        let kept: Pairs = pairs.iter().copied().filter(|&pair| stays(pair, &pairs)).collect();
        if kept.len() == pairs.len() {
            return kept;
        }
        pairs = kept;
    }
}

pub fn is_matched(operands: [&Automaton; 2], pair: Pair, notion: Notion, pairs: &Pairs) -> bool {
    challenges(operands, pair, notion).iter().all(|challenge| !challenge.answers.is_disjoint(pairs))
}

pub fn refinement(operands: [&Automaton; 2], notion: Notion) -> Pairs {
    greatest(all_pairs(operands), |pair, pairs| is_matched(operands, pair, notion, pairs))
}

pub fn covers_starts(operands: [&Automaton; 2], pairs: &Pairs) -> bool {
    let [concrete, abstracts] = operands.map(Automaton::initial_states);
    concrete.iter().all(|&left| abstracts.iter().any(|&right| pairs.contains(&[left, right])))
}

pub fn bisimilarity(operands: [&Automaton; 2], equivalence: Equivalence) -> Pairs {
    let mut pairs = all_pairs(operands);
    pairs.retain(|pair| operands[0].is_final(pair[0]) == operands[1].is_final(pair[1]));
    let follows = |pair: Pair, pairs: &Pairs, own: usize, modality| {
        let (other, state) = (operands[1 - own], pair[1 - own]);
        let is_related = |mine, theirs| pairs.contains(&if own == 0 { [mine, theirs] } else { [theirs, mine] });
        steps(operands[own], pair[own], modality).all(|(action, target)| {
            let is_silent = action.kind == Kind::Internal;
            let ends = match equivalence {
                Equivalence::Strong => matches(other, state, action, modality, Notion::Strong),
                Equivalence::Weak => matches(other, state, action, modality, Notion::Weak),
                Equivalence::Branching => {
                    let inert = closed([state].into(), |states| {
                        let next = after(other, states, modality, |action| action.kind == Kind::Internal);
                        next.into_iter().filter(|&next| is_related(pair[own], next)).collect()
                    });
                    let is_alike = |it: &Action| if is_silent { it.kind == Kind::Internal } else { it == action };
                    after(other, &inert, modality, is_alike).into_iter().chain(is_silent.then_some(state)).collect()
                }
            };
            ends.into_iter().any(|end| is_related(target, end))
        })
    };
    greatest(pairs, |pair, pairs| {
        [Modality::May, Modality::Must].into_iter().all(|it| follows(pair, pairs, 0, it) && follows(pair, pairs, 1, it))
    })
}

fn knows(automaton: &Automaton, action: &Action) -> bool {
    action.kind.is_external() && automaton.actions().iter().any(|other| other.name == action.name)
}

/// The steps of the product, each with the action of the side that moves or sends.
pub fn product_steps(operands: [&Automaton; 2], pair: Pair, modality: Modality) -> BTreeSet<(&Action, Pair)> {
    let mut found = BTreeSet::new();
    for (own, other) in [(0, 1), (1, 0)] {
        for (action, target) in steps(operands[own], pair[own], modality) {
            let partners = match knows(operands[other], action) {
                false => [pair[other]].into(),
                true if action.kind == Kind::Input => States::new(),
                true => matches(operands[other], pair[other], action, modality, Notion::Strong),
            };
            found.extend(partners.into_iter().map(|it| (action, if own == 0 { [target, it] } else { [it, target] })));
        }
    }
    found
}

/// The shared actions that one side may send and the other need not accept.
pub fn unheard(operands: [&Automaton; 2], pair: Pair, is_strong: bool) -> BTreeSet<(Side, &Action)> {
    let sends = Side::BOTH.into_iter().flat_map(|side| {
        steps(operands[side.index()], pair[side.index()], Modality::May).map(move |(action, _)| (side, action))
    });
    let is_unheard = |&(side, action): &(Side, &Action)| {
        let (receiver, state) = (operands[side.other().index()], [pair[side.other().index()]].into());
        let ready = if is_strong { state } else { silently(receiver, state, Modality::Must) };
        action.kind == Kind::Output
            && knows(receiver, action)
            && after(receiver, &ready, Modality::Must, |other| other.name == action.name).is_empty()
    };
    sends.filter(is_unheard).collect()
}

/// The fewest steps from `starts` to a pair that `is_bad`, or else all the pairs reached.
pub fn distance(starts: Pairs, next: impl Fn(Pair) -> Pairs, is_bad: impl Fn(Pair) -> bool) -> Result<usize, Pairs> {
    let (mut reached, mut steps) = (starts, 0);
    while !reached.iter().any(|&pair| is_bad(pair)) {
        let more: Pairs = reached.iter().flat_map(|&pair| next(pair)).collect();
        if more.is_subset(&reached) {
            return Err(reached);
        }
        reached.extend(more);
        steps += 1;
    }
    Ok(steps)
}

pub fn expanded(relation: &automata::Relation) -> Pairs {
    let pairs = relation
        .entries()
        .flat_map(|[left, right]| left.states().flat_map(move |it| right.states().map(move |other| [it, other])));
    pairs.collect()
}
