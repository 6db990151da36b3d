//! The conjuncts of a formula, each of which is proved, blamed and quoted by itself.

use std::rc::Rc;

use base::{Diagnostic, Span};
use logic::{Formula, Formulas, Ltl, Node, Operator, Port, Temporal};

pub(crate) struct Written {
    formula: Formula,
    /// It stands in a conjunction under `always`, which reaches to the end of its formula.
    pub is_always: bool,
    pub span: Span,
    /// In the order of the text, repeats included.
    pub ports: Vec<Port>,
}

/// Adds the conjuncts of `formula` to `found`.
pub(super) fn split(formula: &Formula, is_always: bool, found: &mut Vec<Rc<Written>>) {
    match &formula.node {
        Node::Bool(true) => {}
        Node::And(parts) => parts.iter().for_each(|part| split(part, is_always, found)),
        Node::Temporal(Temporal::Globally, None, inner) if matches!(inner.node, Node::And(_)) => {
            split(inner, true, found);
        }
        node => {
            let mut ports = Vec::new();
            formula.walk(&mut |part| {
                if let Node::Port(port) = &part.node {
                    ports.push((**port).clone());
                }
            });
            let is_always = is_always && !matches!(node, Node::Temporal(Temporal::Globally, ..));
            found.push(Rc::new(Written { formula: formula.clone(), is_always, span: formula.span, ports }));
        }
    }
}

/// Refuses all that a contract cannot say.
pub(super) fn check(formula: &Formula, errors: &mut Vec<Diagnostic>) {
    if formula.is_branching() {
        let error = Diagnostic::error("a contract is LTL or PSL, and has no path quantifier").at(formula.span);
        return errors.push(error.help("write `always` for `AG`, and `eventually` for `AF`"));
    }
    let mut refused = Vec::new();
    let mut atom = |_: &mut Formulas, part: &Formula| {
        let help = match &part.node {
            Node::Port(_) => return Some(Ltl::TRUE),
            Node::Name(name) => format!("write `in {name}` or `out {name}`"),
            Node::Comparison(..) => "name the value that is sent, as in `out level:3`".into(),
            _ if is_connective(part) => return None,
            _ => "write `in PORT` or `out PORT`, with `:signal` for one value".into(),
        };
        refused.push(Diagnostic::error("a contract speaks only of what passes its ports").at(part.span).help(help));
        Some(Ltl::TRUE)
    };
    formula.to_ltl(&mut Formulas::default(), Ltl::TRUE, &mut atom, errors);
    errors.append(&mut refused);
}

fn is_connective(part: &Formula) -> bool {
    use Node::{And, Bool, Iff, Implies, Not, Or, Xor};
    matches!(part.node, Bool(_) | Not(_) | And(_) | Or(_) | Xor(..) | Implies(..) | Iff(..))
}

impl Written {
    /// `port` gives the meaning of each port, and `clock` tells which cycles count.
    pub fn lower(&self, formulas: &mut Formulas, clock: Ltl, mut port: impl FnMut(&mut Formulas, &Port) -> Ltl) -> Ltl {
        let mut atom = |formulas: &mut Formulas, part: &Formula| match &part.node {
            Node::Port(named) => Some(port(formulas, named)),
            _ => None,
        };
        let formula = self.formula.to_ltl(formulas, clock, &mut atom, &mut Vec::new());
        if !self.is_always {
            return formula;
        }
        let each = formulas.implies(clock, formula);
        formulas.globally(each)
    }

    pub fn has_clock(&self) -> bool {
        self.any(|part| matches!(part.node, Node::Linear(Operator::Clocked, _)))
    }

    /// Whether it speaks of an input and an output in one and the same cycle.
    pub fn is_instantaneous(&self) -> bool {
        self.any(|part| {
            let mut directions = [false; 2];
            if !part.is_temporal() {
                part.walk(&mut |inner| {
                    if let Node::Port(port) = &inner.node {
                        directions[usize::from(port.is_input)] = true;
                    }
                });
            }
            directions == [true; 2]
        })
    }

    fn any(&self, test: impl Fn(&Formula) -> bool) -> bool {
        let mut found = false;
        self.formula.walk(&mut |part| found = found || test(part));
        found
    }
}
