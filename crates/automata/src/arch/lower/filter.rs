//! `restrict` and `only`: a system's choice among its steps by their labels.

use model::Side;
use rustc_hash::FxHashMap;

use super::Composer;
use super::instance::{Instance, NodeId};
use super::moves::{Move, Open, Word, sides};
use crate::arch::{Filter, Label, Name};

enum Pattern {
    Environment,
    Shared(Word),
    /// In ascending order.
    Inside(Vec<NodeId>),
}

impl Pattern {
    fn matches(&self, one: &Move, side: Side, instance: &Instance<'_>) -> bool {
        match self {
            Self::Environment => sides(one.kind).all(|own| own != side),
            Self::Shared(name) => one.on_side(side).any(|party| party.shared == Some(*name)),
            Self::Inside(nodes) => one.on_side(side).any(|party| {
                let nearest = nodes[..nodes.partition_point(|&node| node <= party.node)].last();
                nearest.is_some_and(|&node| instance.contains(node, party.node))
            }),
        }
    }
}

impl Composer<'_, '_> {
    /// `closed` is the system's first internal move.
    pub(super) fn filter(&mut self, system: NodeId, filter: &Filter, open: &mut Open, closed: usize) {
        let mut listed = FxHashMap::<_, Vec<_>>::default();
        for Label { sender, action, receiver } in &filter.labels {
            let (sender, receiver) = (self.pattern(system, sender), self.pattern(system, receiver));
            match self.actions.get(&action.text) {
                Some(word) => listed.entry(word).or_default().extend(sender.zip(receiver)),
                None if self.instance[system].is_damaged => {}
                None => {
                    let message = format!("no automaton has the action `{}`", action.text);
                    self.errors.unknown(message, (&action.text, action.span), &self.actions.texts);
                }
            }
        }
        let is_kept = |one: &Move| {
            let matches = |(sender, receiver): &(Pattern, Pattern)| {
                sender.matches(one, Side::Sender, &self.instance)
                    && receiver.matches(one, Side::Receiver, &self.instance)
            };
            listed.get(&one.action).is_some_and(|labels| labels.iter().any(matches)) == filter.keeps
        };
        self.closed.extract_if(closed.., |one| !is_kept(one)).for_each(drop);
        open.retain(|_, moves| {
            moves.retain(is_kept);
            !moves.is_empty()
        });
    }

    fn pattern(&mut self, system: NodeId, side: &Option<Name>) -> Option<Pattern> {
        let Some(name) = side else { return Some(Pattern::Environment) };
        let shared = self.shared.get(&name.text).map(Pattern::Shared);
        shared.or_else(|| self.instance.find(system, name, &mut self.errors).map(Pattern::Inside))
    }
}
