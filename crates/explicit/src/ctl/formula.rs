//! Properties as one shared graph of existential operators, whose leaves are the program's probes.

use logic::{Ctl, Paths};
use model::{Expr, RuleId};
use rustc_hash::FxHashMap;

use crate::Condition;
use crate::program::{IDLE, Probe, Program, flag};

base::index_type!(NodeId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    True,
    Atom(Probe),
    /// One of these rules has a successor.
    Enabled(Vec<RuleId>),
    Not(NodeId),
    And(Vec<NodeId>),
    Ex(NodeId),
    Eu(NodeId, NodeId),
    /// On a run that never ends, on which time, if there is any, never stops, and that is fair if that is asked.
    Eg(NodeId),
    /// Reached within this many ticks.
    EfWithin(u64, NodeId),
    /// Kept until more than this many ticks have passed.
    EgWithin(u64, NodeId),
}

#[derive(Default)]
pub struct Formula {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, NodeId>,
}

/// A subformula that may yet become part of a larger probe.
#[derive(Clone)]
enum Part {
    Condition(Expr),
    /// `AG condition`. A conjunction of these is one invariant, which needs no graph.
    Invariant(Expr),
    Node(NodeId),
}

impl Formula {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        match node {
            Node::Not(inner) if let Node::Not(twice) = *self.node(inner) => twice,
            Node::And(parts) if parts.len() == 1 => parts[0],
            _ => *self.ids.entry(node).or_insert_with_key(|node| {
                self.nodes.push(node.clone());
                NodeId::at(self.nodes.len() - 1)
            }),
        }
    }

    pub fn not(&mut self, inner: NodeId) -> NodeId {
        self.add(Node::Not(inner))
    }

    pub fn or(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let neither = Node::And(vec![self.not(a), self.not(b)]);
        let neither = self.add(neither);
        self.not(neither)
    }

    pub fn ef(&mut self, goal: NodeId) -> NodeId {
        let always = self.add(Node::True);
        self.add(Node::Eu(always, goal))
    }

    /// `AG EF inner`.
    pub fn always_possible(&mut self, inner: NodeId) -> NodeId {
        let possible = self.ef(inner);
        let trapped = self.not(possible);
        let can_be_trapped = self.ef(trapped);
        self.not(can_be_trapped)
    }

    pub fn time_advances(&mut self) -> NodeId {
        let ticks = self.add(Node::Atom(Probe::of_flag(flag::TICKS)));
        self.always_possible(ticks)
    }

    /// If the node is `EF goal`, the goal.
    pub fn goal_of(&self, id: NodeId) -> Option<NodeId> {
        match *self.node(id) {
            Node::Eu(hold, goal) if *self.node(hold) == Node::True => Some(goal),
            _ => None,
        }
    }

    pub fn property(&mut self, property: &Ctl<Condition>, program: &mut Program<'_>) -> NodeId {
        let mut lowering = Lowering { formula: self, program };
        let part = lowering.part(property);
        let root = lowering.node(part);
        program.labelled = program.probes.len();
        root
    }
}

struct Lowering<'a, 'n> {
    formula: &'a mut Formula,
    program: &'a mut Program<'n>,
}

impl Lowering<'_, '_> {
    fn node(&mut self, part: Part) -> NodeId {
        match part {
            Part::Node(node) => node,
            Part::Condition(Expr::TRUE) => self.formula.add(Node::True),
            Part::Condition(condition) => self.formula.add(Node::Atom(self.program.probe(condition))),
            Part::Invariant(condition) => {
                let broken = self.node(Part::Condition(!condition));
                let breaks = self.formula.ef(broken);
                self.formula.not(breaks)
            }
        }
    }

    fn not(&mut self, part: Part) -> Part {
        match part {
            Part::Condition(condition) => Part::Condition(!condition),
            other => {
                let node = self.node(other);
                Part::Node(self.formula.not(node))
            }
        }
    }

    fn negated_if(&mut self, negate: bool, part: Part) -> Part {
        if negate { self.not(part) } else { part }
    }

    fn and(&mut self, parts: Vec<Part>) -> Part {
        let (mut conditions, mut invariants, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Condition(condition) => conditions.push(condition),
                Part::Invariant(condition) => invariants.push(condition),
                Part::Node(node) => nodes.push(Part::Node(node)),
            }
        }
        let condition = Some(Expr::all(conditions)).filter(|all| *all != Expr::TRUE).map(Part::Condition);
        let invariant = (!invariants.is_empty()).then(|| Part::Invariant(Expr::all(invariants)));
        let mut parts: Vec<_> = condition.into_iter().chain(invariant).chain(nodes).collect();
        if parts.len() <= 1 {
            return parts.pop().unwrap_or(Part::Condition(Expr::TRUE));
        }
        let nodes = parts.into_iter().map(|part| self.node(part)).collect();
        Part::Node(self.formula.add(Node::And(nodes)))
    }

    fn part(&mut self, property: &Ctl<Condition>) -> Part {
        match property {
            Ctl::Atom(Condition::Holds(condition)) => Part::Condition(condition.clone()),
            Ctl::Atom(Condition::Enabled(rules)) => {
                self.program.is_tagged = true;
                Part::Node(self.formula.add(Node::Enabled(rules.clone())))
            }
            Ctl::Deadlock => {
                let network = self.program.network;
                let idle = if network.clock.is_some() { Part::Invariant(IDLE) } else { Part::Condition(IDLE) };
                self.and(vec![idle, Part::Condition(!network.ended.clone())])
            }
            Ctl::Not(inner) => {
                let inner = self.part(inner);
                self.not(inner)
            }
            Ctl::And(parts) | Ctl::Or(parts) => {
                let is_or = matches!(property, Ctl::Or(_));
                let parts = parts.iter().map(|part| self.operand(part, is_or)).collect();
                let all = self.and(parts);
                self.negated_if(is_or, all)
            }
            Ctl::Iff(a, b) => match (self.part(a), self.part(b)) {
                (Part::Condition(a), Part::Condition(b)) => Part::Condition(Expr::equal(a, b)),
                (a, b) => {
                    let (a, b) = (self.node(a), self.node(b));
                    let (both, either) = (self.formula.add(Node::And(vec![a, b])), self.formula.or(a, b));
                    let neither = self.formula.not(either);
                    Part::Node(self.formula.or(both, neither))
                }
            },
            Ctl::Until(paths, hold, goal) => {
                let [hold, goal] = [hold, goal].map(|operand| self.operand(operand, *paths == Paths::All));
                if *paths == Paths::Some {
                    let until = Node::Eu(self.node(hold), self.node(goal));
                    return Part::Node(self.formula.add(until));
                }
                // Both are negated. A run breaks it by losing `hold` before the goal, or by never reaching that.
                let waiting = self.node(goal.clone());
                let lost = self.and(vec![hold, goal]);
                let lost = Node::Eu(waiting, self.node(lost));
                let [lost, endless] = [lost, Node::Eg(waiting)].map(|node| self.formula.add(node));
                let broken = self.formula.or(lost, endless);
                self.not(Part::Node(broken))
            }
            Ctl::Next(paths, inner) | Ctl::Finally(paths, _, inner) | Ctl::Globally(paths, _, inner) => {
                self.unary(property, *paths == Paths::All, inner)
            }
        }
    }

    fn operand(&mut self, property: &Ctl<Condition>, negate: bool) -> Part {
        let part = self.part(property);
        self.negated_if(negate, part)
    }

    /// A universal operator is the negation of its existential dual on the negated operand.
    fn unary(&mut self, property: &Ctl<Condition>, universal: bool, inner: &Ctl<Condition>) -> Part {
        let inner = match (property, self.operand(inner, universal)) {
            (Ctl::Globally(Paths::All, None, _), Part::Condition(broken)) => return Part::Invariant(!broken),
            (_, inner) => self.node(inner),
        };
        let unit = self.program.network.clock.as_ref().map_or(1, |clock| clock.unit_ps.max(1));
        let node = match *property {
            Ctl::Finally(_, bound, _) | Ctl::Globally(_, bound, _) => {
                match (matches!(property, Ctl::Finally(..)) != universal, bound) {
                    (true, None) => Node::Eu(self.formula.add(Node::True), inner),
                    (true, Some(bound)) => Node::EfWithin(bound / unit, inner),
                    (false, None) => Node::Eg(inner),
                    (false, Some(bound)) => Node::EgWithin(bound / unit, inner),
                }
            }
            _ => Node::Ex(inner),
        };
        let node = Part::Node(self.formula.add(node));
        self.negated_if(universal, node)
    }
}
