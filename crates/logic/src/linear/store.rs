//! Linear-time formulas as one shared graph.
//!
//! A handle carries its sign, so negation is free, and [`Formulas::op`] shows every formula in negation normal form.

use base::index_type;
use rustc_hash::FxHashMap;

index_type! {
    /// A Boolean that has a value in each cycle. Whoever builds a formula numbers its atoms, from 0 and densely.
    Atom
}

index_type! {
    /// A set of equations that refer to each other: the states of one sequence's automaton.
    System
}

/// An operand of a conjunction that is one itself is merged into it up to this size, which keeps long nests linear.
const MERGED: usize = 32;

/// A formula of some [`Formulas`]. Its operands come before it, but for the body of an equation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ltl(u32);

impl Ltl {
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    /// Below [`Formulas::handles`]. A formula and its negation differ in the lowest bit alone.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl std::ops::Not for Ltl {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// The top of a formula. `F a` is `true U a`, and `G a` is `false R a`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    Bool(bool),
    /// An atom, and the value that it must have.
    Literal(Atom, bool),
    And(Vec<Ltl>),
    Or(Vec<Ltl>),
    Next(Ltl),
    Until(Ltl, Ltl),
    Release(Ltl, Ltl),
    /// False in the first cycle.
    Yesterday(Ltl),
    /// True in the first cycle.
    WeakYesterday(Ltl),
    Since(Ltl, Ltl),
    Triggered(Ltl, Ltl),
    /// The same as its body. There, each equation of the same system stands directly under a `Next`, and that under
    /// nothing but `And` and `Or`. No chain of them may go on for ever.
    Least(System, Ltl),
    /// Like `Least`, but a chain may go on for ever.
    Greatest(System, Ltl),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Stored {
    True,
    Atom(Atom),
    And(Box<[Ltl]>),
    Next(Ltl),
    Until(Ltl, Ltl),
    Yesterday(Ltl),
    Since(Ltl, Ltl),
    Least(System, Ltl),
}

#[derive(Clone, Debug)]
pub struct Formulas {
    nodes: Vec<Stored>,
    ids: FxHashMap<Stored, Ltl>,
    systems: u32,
}

impl Default for Formulas {
    fn default() -> Self {
        Self { nodes: vec![Stored::True], ids: FxHashMap::default(), systems: 0 }
    }
}

impl Formulas {
    /// How many formulas there are, negations included.
    pub fn handles(&self) -> usize {
        self.nodes.len() * 2
    }

    pub fn op(&self, formula: Ltl) -> Op {
        match (&self.nodes[formula.index() / 2], formula.is_negated()) {
            (Stored::True, negated) => Op::Bool(!negated),
            (&Stored::Atom(atom), negated) => Op::Literal(atom, !negated),
            (Stored::And(parts), false) => Op::And(parts.to_vec()),
            (Stored::And(parts), true) => Op::Or(parts.iter().map(|&part| !part).collect()),
            (&Stored::Next(a), negated) => Op::Next(a.negated_if(negated)),
            (&Stored::Until(a, b), false) => Op::Until(a, b),
            (&Stored::Until(a, b), true) => Op::Release(!a, !b),
            (&Stored::Yesterday(a), false) => Op::Yesterday(a),
            (&Stored::Yesterday(a), true) => Op::WeakYesterday(!a),
            (&Stored::Since(a, b), false) => Op::Since(a, b),
            (&Stored::Since(a, b), true) => Op::Triggered(!a, !b),
            (&Stored::Least(system, body), false) => Op::Least(system, body),
            (&Stored::Least(system, body), true) => Op::Greatest(system, !body),
        }
    }

    fn push(nodes: &mut Vec<Stored>, node: Stored) -> Ltl {
        nodes.push(node);
        Ltl(u32::try_from(nodes.len() * 2 - 2).expect("the input limits keep formulas below 2^31 nodes"))
    }

    fn add(&mut self, node: Stored) -> Ltl {
        *self.ids.entry(node).or_insert_with_key(|node| Self::push(&mut self.nodes, node.clone()))
    }

    pub fn atom(&mut self, atom: Atom) -> Ltl {
        self.add(Stored::Atom(atom))
    }

    pub fn and(&mut self, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        let mut all = Vec::new();
        for part in parts {
            match &self.nodes[part.index() / 2] {
                Stored::And(inner) if !part.is_negated() && inner.len() <= MERGED => all.extend_from_slice(inner),
                _ if part == Ltl::TRUE => {}
                _ => all.push(part),
            }
        }
        all.sort_unstable();
        all.dedup();
        match all[..] {
            [] => Ltl::TRUE,
            [Ltl::FALSE, ..] => Ltl::FALSE,
            [only] => only,
            _ if all.windows(2).any(|pair| pair[0] == !pair[1]) => Ltl::FALSE,
            _ => self.add(Stored::And(all.into())),
        }
    }

    pub fn or(&mut self, parts: impl IntoIterator<Item = Ltl>) -> Ltl {
        !self.and(parts.into_iter().map(|part| !part))
    }

    pub fn implies(&mut self, a: Ltl, b: Ltl) -> Ltl {
        self.or([!a, b])
    }

    pub fn iff(&mut self, a: Ltl, b: Ltl) -> Ltl {
        let both_ways = [self.implies(a, b), self.implies(b, a)];
        self.and(both_ways)
    }

    pub fn next(&mut self, a: Ltl) -> Ltl {
        match a {
            Ltl::TRUE | Ltl::FALSE => a,
            _ => self.add(Stored::Next(a.negated_if(a.is_negated()))).negated_if(a.is_negated()),
        }
    }

    pub fn until(&mut self, a: Ltl, b: Ltl) -> Ltl {
        let is_same = |op| matches!(op, Op::Until(first, _) if first == a || first == Ltl::TRUE);
        match b {
            Ltl::TRUE | Ltl::FALSE => b,
            _ if a == Ltl::FALSE || a == b || is_same(self.op(b)) => b,
            _ => self.add(Stored::Until(a, b)),
        }
    }

    pub fn release(&mut self, a: Ltl, b: Ltl) -> Ltl {
        !self.until(!a, !b)
    }

    /// `a W b`.
    pub fn weak_until(&mut self, a: Ltl, b: Ltl) -> Ltl {
        let either = self.or([a, b]);
        self.release(b, either)
    }

    pub fn finally(&mut self, a: Ltl) -> Ltl {
        self.until(Ltl::TRUE, a)
    }

    pub fn globally(&mut self, a: Ltl) -> Ltl {
        !self.finally(!a)
    }

    pub fn yesterday(&mut self, a: Ltl) -> Ltl {
        if a == Ltl::FALSE { a } else { self.add(Stored::Yesterday(a)) }
    }

    pub fn since(&mut self, a: Ltl, b: Ltl) -> Ltl {
        if matches!(b, Ltl::TRUE | Ltl::FALSE) || a == Ltl::FALSE || a == b { b } else { self.add(Stored::Since(a, b)) }
    }

    /// The least solution of `count` equations. `bodies` is given their unknowns, and must keep to [`Op::Least`].
    pub fn least(&mut self, count: usize, bodies: impl FnOnce(&mut Self, &[Ltl]) -> Vec<Ltl>) -> Vec<Ltl> {
        let system = System(self.systems);
        self.systems += 1;
        let unknowns: Vec<_> =
            (0..count).map(|_| Self::push(&mut self.nodes, Stored::Least(system, Ltl::FALSE))).collect();
        for (unknown, body) in unknowns.iter().zip(bodies(self, &unknowns)) {
            self.nodes[unknown.index() / 2] = Stored::Least(system, body);
        }
        unknowns
    }
}
