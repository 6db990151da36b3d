//! The instances of a hierarchy and their connections, for showing and drawing.

use model::Side;
use rustc_hash::FxHashSet;

use super::Composer;
use super::instance::{NodeId, Role};
use super::moves::Move;
use super::network::Components;
use crate::{Action, Kind};

#[derive(Debug, Default)]
pub struct Outline {
    /// The root first, and each part before those inside it. A primitive has none.
    pub parts: Vec<OutlinedPart>,
    /// Each action that passes between two components, with both.
    pub connections: Vec<Action>,
}

#[derive(Debug)]
pub struct OutlinedPart {
    /// The last step of its path.
    pub name: String,
    /// The position of the part that holds this one.
    pub parent: Option<usize>,
    /// `automaton`, `system`, `primitive`, `queue`, or `component` for one that only labels name.
    pub category: &'static str,
    pub definition: Option<String>,
    /// Its inputs and outputs.
    pub actions: Vec<Action>,
}

impl Composer<'_, '_> {
    pub(super) fn outline(mut self, moves: &[Move]) -> Outline {
        let (mut outline, mut positions) = (Outline::default(), Vec::new());
        let mut signatures = self.signatures.take().unwrap_or_default();
        for (at, node) in self.instance.nodes.iter().enumerate() {
            positions.push(outline.parts.len());
            let mut actions = signatures.remove(&NodeId::at(at)).unwrap_or_default();
            actions.sort_unstable_by_key(|&(action, kind)| (kind, action));
            actions.dedup();
            outline.parts.extend((!node.is_merged).then(|| OutlinedPart {
                name: if at == 0 { self.instance.name.into() } else { node.name.clone() },
                parent: node.parent.map(|parent| positions[parent.index()]),
                category: match node.role {
                    Role::Automaton(_) => "automaton",
                    Role::System => "system",
                    Role::Primitive => "primitive",
                    Role::Inner => "component",
                    Role::Queue => "queue",
                },
                definition: node.definition.map(|definition| definition.name.clone()),
                actions: actions.iter().map(|&(action, kind)| Action::new(self.actions.text(action), kind)).collect(),
            }));
        }
        let (mut components, mut seen) = (Components::new(&self.instance, &self.shared), FxHashSet::default());
        for one in moves {
            let parties = components.parties(one);
            let (senders, receivers) = parties.split_at(parties.partition_point(|party| party.0 == Side::Sender));
            for (&(_, from), &(_, to)) in senders.iter().flat_map(|from| receivers.iter().map(move |to| (from, to))) {
                if from != to && seen.insert((from, one.action, to)) {
                    let [sender, receiver] = [from, to].map(|end| Some(components.list[end.index()].name.clone()));
                    let name = self.actions.text(one.action).into();
                    outline.connections.push(Action { name, kind: Kind::Internal, sender, receiver });
                }
            }
        }
        outline
    }
}
