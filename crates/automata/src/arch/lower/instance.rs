//! The tree of instances, their slots, and the paths that name them.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use base::index_type;
use model::{Choices, Expr, LocalId, Rule, Slot, SlotId, Stmt};
use rustc_hash::FxHashMap;

use super::queue::Queue;
use crate::arch::{Condition, Definition, Errors, Name};
use crate::{Automaton, StateId};

index_type!(
    /// An instance. Those inside it come straight after it.
    NodeId
);
index_type!(
    /// An instance of an automaton.
    LeafId
);

#[derive(Default)]
pub struct Instance<'h> {
    pub name: &'h str,
    pub nodes: Vec<Node<'h>>,
    pub leaves: Vec<Leaf<'h>>,
    pub queues: Vec<Queue>,
    pub slots: Vec<Slot>,
}

pub struct Node<'h> {
    /// The last step of its path. It is empty for the root, and for what a primitive is made from.
    pub name: String,
    pub parent: Option<NodeId>,
    /// The first node that is not inside it.
    pub end: NodeId,
    pub role: Role,
    pub definition: Option<&'h Definition>,
    pub children: Vec<NodeId>,
    pub parts: Option<Rc<Parts<'h>>>,
    /// It lies inside a primitive.
    pub is_merged: bool,
    /// It, or something inside it, has errors.
    pub is_damaged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Automaton(LeafId),
    System,
    Primitive,
    /// A sender or receiver that the labels of an automaton name.
    Inner,
    Queue,
}

/// The names of the children of a definition's instances.
#[derive(Default)]
pub struct Parts<'h> {
    /// The position among the children, and the size of an array.
    pub by_name: FxHashMap<&'h str, (usize, Option<u32>)>,
    longest: usize,
    count: usize,
}

pub struct Leaf<'h> {
    pub node: NodeId,
    pub slot: SlotId,
    pub table: Rc<Table<'h>>,
}

/// An automaton by its actions. Its instances share it.
pub struct Table<'h> {
    pub automaton: &'h Automaton,
    /// For each action, in ascending order.
    pub arrows: Vec<Vec<Arrow>>,
    pub names: Arc<[String]>,
    states: OnceCell<FxHashMap<String, u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arrow {
    pub from: u32,
    pub to: u32,
    pub is_must: bool,
}

impl<'h> Table<'h> {
    pub fn new(automaton: &'h Automaton) -> Self {
        let mut arrows = vec![Vec::new(); automaton.actions().len()];
        for (StateId(from), edge) in automaton.transitions() {
            arrows[edge.action().index()].push(Arrow { from, to: edge.target().0, is_must: edge.is_must() });
        }
        let names = automaton.states().map(|state| automaton.state_name(state).into_owned()).collect();
        Self { automaton, arrows, names, states: OnceCell::new() }
    }
}

impl<'h> Parts<'h> {
    /// Tells whether the name is new.
    pub fn add(&mut self, name: &'h str, size: Option<u32>) -> bool {
        let is_new = !self.by_name.contains_key(name);
        if is_new {
            self.by_name.insert(name, (self.count, size));
            self.longest = self.longest.max(name.len());
            self.count += size.unwrap_or(1) as usize;
        }
        is_new
    }

    /// Splits the longest name of a part off a path.
    fn split<'p>(&self, path: &'p str) -> Option<(&'p str, &'p str)> {
        let ends = (0..=self.longest.min(path.len())).rev();
        let mut splits = ends.filter(|&end| matches!(path.as_bytes().get(end), None | Some(b'.' | b'[')));
        splits.find(|&end| self.by_name.contains_key(&path[..end])).map(|end| path.split_at(end))
    }
}

impl<'h> std::ops::Index<NodeId> for Instance<'h> {
    type Output = Node<'h>;

    fn index(&self, id: NodeId) -> &Node<'h> {
        &self.nodes[id.index()]
    }
}

impl<'h> Instance<'h> {
    pub fn add(&mut self, name: String, parent: Option<NodeId>, role: Role) -> NodeId {
        let id = NodeId::at(self.nodes.len());
        let is_merged = parent.is_some_and(|parent| self[parent].is_merged || self[parent].role == Role::Primitive);
        parent.into_iter().for_each(|parent| self.nodes[parent.index()].children.push(id));
        let (definition, children, parts, is_damaged) = Default::default();
        let end = NodeId(id.0 + 1);
        self.nodes.push(Node { name, parent, end, role, definition, children, parts, is_merged, is_damaged });
        id
    }

    pub fn leaf(&self, id: LeafId) -> &Leaf<'h> {
        &self.leaves[id.index()]
    }

    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        outer <= inner && inner < self[outer].end
    }

    /// The path of a node as seen from `outer`, or from the root.
    pub fn path_from(&self, outer: Option<NodeId>, id: NodeId) -> String {
        let upwards = std::iter::successors(Some(id), |&at| self[at].parent).take_while(|&at| Some(at) != outer);
        let mut steps: Vec<_> = upwards.map(|at| self[at].name.as_str()).filter(|name| !name.is_empty()).collect();
        steps.reverse();
        steps.join(".")
    }

    /// The root goes by the name of its definition.
    pub fn path(&self, id: NodeId) -> String {
        Some(self.path_from(None, id)).filter(|path| !path.is_empty()).unwrap_or_else(|| self.name.into())
    }

    /// The automata inside a node.
    pub fn leaves_in(&self, id: NodeId) -> &[Leaf<'h>] {
        let before = |bound: NodeId| self.leaves.partition_point(|leaf| leaf.node < bound);
        &self.leaves[before(id)..before(self[id].end)]
    }

    /// Chooses among the initial states of the automata in a node.
    pub fn start(&self, id: NodeId) -> Rule {
        let mut rule = Rule::default();
        for Leaf { slot, table, .. } in self.leaves_in(id) {
            if let initial @ [_, _, ..] = table.automaton.initial_states() {
                let values = initial.iter().map(|state| state.0.into()).collect();
                rule.effect.extend([Stmt::Choose(LocalId(0), Choices::List(values)), Stmt::assign(*slot, LocalId(0))]);
                rule.locals = 1;
            }
        }
        rule
    }

    /// The nodes that a path names in a system. Nothing is reported where an earlier error may be the cause.
    pub fn find(&self, system: NodeId, path: &Name, errors: &mut Errors<'_>) -> Option<Vec<NodeId>> {
        self.follow(system, path, false, errors).map(|(nodes, _)| nodes)
    }

    pub fn condition(&self, system: NodeId, condition: &Condition, errors: &mut Errors<'_>) -> Option<Expr> {
        let mut each = |parts: &[Condition]| {
            let parts: Vec<_> = parts.iter().map(|part| self.condition(system, part, errors)).collect();
            parts.into_iter().collect::<Option<Vec<_>>>()
        };
        match condition {
            Condition::All(parts) => each(parts).map(Expr::all),
            Condition::Any(parts) => each(parts).map(Expr::any),
            Condition::Not(inner) => self.condition(system, inner, errors).map(|inner| !inner),
            Condition::State(path) => self.state(system, path, errors),
        }
    }

    fn state(&self, system: NodeId, path: &Name, errors: &mut Errors<'_>) -> Option<Expr> {
        let (nodes, state) = self.follow(system, path, true, errors)?;
        let owner = path.text[..path.text.len() - state.len()].trim_end_matches('.');
        let (&[node], false) = (&nodes[..], state.is_empty()) else {
            let help = if nodes.len() == 1 { "end the path in a state, as in `service.idle`" } else { "give an index" };
            errors.error(format!("`{}` is not the state of one automaton", path.text), path.span, help);
            return None;
        };
        let Role::Automaton(leaf) = self[node].role else { unreachable!("only an automaton leaves a rest") };
        let Leaf { slot, table, .. } = self.leaf(leaf);
        let states = table.states.get_or_init(|| table.names.iter().cloned().zip(0..).collect());
        if !states.contains_key(state) && !self[node].is_damaged {
            errors.unknown(format!("`{owner}` has no state `{state}`"), (state, path.span), &*table.names);
        }
        Some(Expr::equal(*slot, i64::from(*states.get(state)?)))
    }

    /// With `to_state` it stops at an automaton, and gives the rest of the path too.
    fn follow<'p>(
        &self,
        system: NodeId,
        path: &'p Name,
        to_state: bool,
        errors: &mut Errors<'_>,
    ) -> Option<(Vec<NodeId>, &'p str)> {
        let (mut nodes, mut rest) = (vec![system], path.text.as_str());
        while let Some(node) = nodes.first().map(|&first| &self[first]) {
            let reached = path.text[..path.text.len() - rest.len()].trim_end_matches('.');
            let owner = if nodes[0] == system { node.definition.map_or("", |own| &own.name) } else { reached };
            match node.role {
                _ if rest.is_empty() && nodes[0] != system => break,
                Role::Automaton(_) if to_state => break,
                Role::Primitive if to_state => {
                    nodes.iter_mut().for_each(|node| *node = self[*node].children[0]);
                    continue;
                }
                Role::Primitive => {
                    errors.error(format!("`{owner}` is primitive, so it has no parts"), path.span, "name it alone");
                    return None;
                }
                _ => {}
            }
            let Some((parts, (name, after))) = node.parts.as_ref().and_then(|parts| Some((parts, parts.split(rest)?)))
            else {
                if node.definition.is_none_or(|definition| !definition.is_damaged) {
                    let name = rest.split(['.', '[']).next().unwrap_or(rest);
                    let known = node.parts.iter().flat_map(|parts| parts.by_name.keys());
                    errors.unknown(format!("`{owner}` has no part `{name}`"), (name, path.span), known);
                }
                return None;
            };
            let (first, size) = parts.by_name[name];
            let (index, after) = after.strip_prefix('[').and_then(|after| after.split_once(']')).unwrap_or(("", after));
            let elements = match (size, index.parse::<u32>()) {
                _ if index.is_empty() => 0..size.unwrap_or(1),
                (Some(size), Ok(index)) if index < size => index..index + 1,
                _ => {
                    let help = match size {
                        None => "it is no array".into(),
                        Some(0) => "it is empty".into(),
                        Some(size) => format!("its indices go from 0 to {}", size - 1),
                    };
                    errors.error(format!("`{name}` has no element {index}"), path.span, help);
                    return None;
                }
            };
            let chosen = first + elements.start as usize..first + elements.end as usize;
            nodes = nodes.iter().flat_map(|&node| &self[node].children[chosen.clone()]).copied().collect();
            rest = after.strip_prefix('.').unwrap_or(after);
        }
        Some((nodes, rest))
    }
}
