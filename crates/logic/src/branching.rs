//! Reads a formula as CTL.

use base::Diagnostic;

use crate::{Ctl, Formula, Node, Operator, Paths, Temporal};

impl Formula {
    /// The formula as CTL, whose atoms are its names, comparisons and `enabled`. Each part that is not CTL adds an error.
    pub fn to_ctl(&self, errors: &mut Vec<Diagnostic>) -> Ctl<&Self> {
        let mut inner = |formula| Box::new(Self::to_ctl(formula, errors));
        let error = match &self.node {
            Node::Deadlock => return Ctl::Deadlock,
            Node::Bool(true) => return Ctl::And(Vec::new()),
            Node::Bool(false) => return Ctl::Or(Vec::new()),
            Node::Not(a) => return Ctl::Not(inner(a)),
            Node::And(parts) => return Ctl::And(parts.iter().map(|part| *inner(part)).collect()),
            Node::Or(parts) => return Ctl::Or(parts.iter().map(|part| *inner(part)).collect()),
            Node::Implies(a, b) => return Ctl::Or(vec![Ctl::Not(inner(a)), *inner(b)]),
            Node::Iff(a, b) => return Ctl::Iff(inner(a), inner(b)),
            Node::Xor(a, b) => return Ctl::Not(Box::new(Ctl::Iff(inner(a), inner(b)))),
            Node::Quantified(paths, path) => match &path.node {
                Node::Temporal(Temporal::Next, _, a) => return Ctl::Next(*paths, inner(a)),
                Node::Temporal(Temporal::Finally, bound, a) => return Ctl::Finally(*paths, *bound, inner(a)),
                Node::Temporal(Temporal::Globally, bound, a) => return Ctl::Globally(*paths, *bound, inner(a)),
                Node::Until(a, b) => return Ctl::Until(*paths, inner(a), inner(b)),
                Node::Linear(op, _) => linear(*op),
                _ => {
                    let letter = if *paths == Paths::All { 'A' } else { 'E' };
                    Diagnostic::error("in CTL, one temporal operator follows each path quantifier")
                        .help(format!("write `{letter}G p`, `{letter}F p`, `{letter}X p` or `{letter}[p U q]`"))
                }
            },
            Node::Temporal(op, ..) => unquantified(match op {
                Temporal::Next => "`AX` for every run, or `EX` for some run",
                Temporal::Finally => "`AF` (`all eventually`) for every run, or `EF` for some run",
                Temporal::Globally => "`AG` (`all global`) for every run, or `EG` for some run",
            }),
            Node::Until(..) => unquantified("`A[p U q]` for every run, or `E[p U q]` for some run"),
            Node::Linear(op, _) => linear(*op),
            Node::Step(_) | Node::Port(_) => Diagnostic::error("CTL speaks of states, and only LTL and PSL of steps")
                .help("write `enabled(sender, action, receiver)`, or leave out the path quantifiers"),
            _ => return Ctl::Atom(self),
        };
        errors.push(error.at(self.span));
        Ctl::And(Vec::new())
    }
}

fn unquantified(instead: &str) -> Diagnostic {
    Diagnostic::error("a temporal operator without a path quantifier is LTL or PSL, which does not mix with CTL")
        .help(format!("write {instead}"))
}

fn linear(op: Operator) -> Diagnostic {
    Diagnostic::error("this operator is LTL or PSL, which does not mix with CTL").help(match op {
        Operator::Until { strong: true, .. } => "write `A[p U q]` or `E[p U q]`",
        Operator::Until { .. } => "in CTL, `p W q` on every run is `not E[not q U (not p and not q)]`",
        Operator::Release { strong: false } => "in CTL, `p R q` on every run is `not E[not p U not q]`",
        Operator::Never => "write `AG not p`",
        _ => "leave out the path quantifiers, or keep to AG, AF, AX, EG, EF, EX, A[p U q] and E[p U q]",
    })
}
