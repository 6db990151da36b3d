//! A property as it was written. Path quantifiers and temporal operators are separate nodes, so one tree serves
//! branching and linear time.

use base::Span;

use crate::Paths;

#[derive(Clone, Debug)]
pub struct Formula {
    pub node: Node,
    pub span: Span,
    pub(crate) height: usize,
    temporal: bool,
}

#[derive(Clone, Debug)]
pub enum Node {
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    /// A path without blanks, such as `pump.log[2].time`, or an enumerator.
    Name(String),
    Deadlock,
    Negative(Box<Formula>),
    Arithmetic(Arithmetic, Box<Formula>, Box<Formula>),
    Comparison(Comparison, Box<Formula>, Box<Formula>),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Xor(Box<Formula>, Box<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Iff(Box<Formula>, Box<Formula>),
    Quantified(Paths, Box<Formula>),
    /// With a bound in picoseconds.
    Temporal(Temporal, Option<u64>, Box<Formula>),
    Until(Box<Formula>, Box<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporal {
    Next,
    Finally,
    Globally,
}

impl Formula {
    pub(crate) fn new(node: Node, span: Span) -> Self {
        let own = matches!(node, Node::Quantified(..) | Node::Temporal(..) | Node::Until(..));
        let temporal = own || node.operands().any(Self::is_temporal);
        // `EF` is one level to its writer, and two nodes here.
        let height = usize::from(!matches!(node, Node::Quantified(..)))
            + node.operands().map(|operand| operand.height).max().unwrap_or(0);
        Self { node, span, height, temporal }
    }

    /// Whether it speaks of more than one state.
    pub fn is_temporal(&self) -> bool {
        self.temporal
    }

    /// Calls `visit` on this formula and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.node.operands().for_each(|operand| operand.walk(visit));
    }
}

impl Node {
    fn operands(&self) -> impl Iterator<Item = &Formula> {
        let (list, last): (&[Formula], Option<&Formula>) = match self {
            Self::Bool(_) | Self::Integer(_) | Self::Real(_) | Self::Text(_) | Self::Name(_) | Self::Deadlock => {
                (&[], None)
            }
            Self::Negative(a) | Self::Not(a) | Self::Quantified(_, a) | Self::Temporal(_, _, a) => (&[], Some(a)),
            Self::And(parts) | Self::Or(parts) => (parts, None),
            Self::Arithmetic(_, a, b)
            | Self::Comparison(_, a, b)
            | Self::Xor(a, b)
            | Self::Implies(a, b)
            | Self::Iff(a, b)
            | Self::Until(a, b) => (std::slice::from_ref(a), Some(b)),
        };
        list.iter().chain(last)
    }
}
