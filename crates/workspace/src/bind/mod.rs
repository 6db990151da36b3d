//! Gives the names in a property their meaning in a network, and checks its types.

mod data;
mod names;

use base::{Diagnostic, Span};
use logic::{Ctl, Formula, Node};
use model::{BinaryOp, Expr, Network};

use names::{IsPart, Names};

pub(crate) struct Bound {
    /// Each part that speaks of one state alone is one atom, so that `and` and `->` guard what follows them.
    pub ctl: Ctl<Expr>,
    /// The conditions whose never being true would make the property vacuous.
    pub pivots: Vec<(Expr, Span)>,
}

impl Bound {
    pub fn atoms(&self) -> impl Iterator<Item = &Expr> {
        self.ctl.atoms().into_iter().chain(self.pivots.iter().map(|(pivot, _)| pivot))
    }
}

pub(crate) struct Binder<'a> {
    network: &'a Network,
    names: Names<'a>,
    scope: String,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'a> Binder<'a> {
    pub fn new(network: &'a Network, is_part: IsPart<'a>, errors: &'a mut Vec<Diagnostic>) -> Self {
        Self { network, names: Names::new(network, is_part), scope: String::new(), errors }
    }

    /// The result means nothing if an error was added.
    pub fn property(&mut self, formula: &Formula, scope: &str) -> Bound {
        self.scope = if scope.is_empty() { String::new() } else { format!("{scope}.") };
        formula.walk(&mut |part| {
            if matches!(part.node, Node::Temporal(_, Some(_), _)) && self.network.clock.is_none() {
                self.errors.push(untimed("a time bound").at(part.span));
            }
        });
        let written = formula.to_ctl(self.errors);
        let ctl = self.ctl(&written);
        let pivots = written.pivots().into_iter().filter_map(|atom| Some((self.condition(atom)?, atom.span)));
        Bound { ctl, pivots: pivots.filter(|(pivot, _)| !may_fail(pivot)).collect() }
    }

    fn ctl(&mut self, written: &Ctl<&Formula>) -> Ctl<Expr> {
        let mut inner = |part| Box::new(self.ctl(part));
        match written {
            Ctl::Atom(atom) => Ctl::Atom(self.condition(atom).unwrap_or_default()),
            Ctl::Deadlock => Ctl::Deadlock,
            Ctl::Not(a) => match *inner(a) {
                Ctl::Atom(a) => Ctl::Atom(!a),
                other => Ctl::Not(Box::new(other)),
            },
            Ctl::And(parts) => junction(parts.iter().map(|part| *inner(part)), Expr::all, Ctl::And),
            Ctl::Or(parts) => junction(parts.iter().map(|part| *inner(part)), Expr::any, Ctl::Or),
            Ctl::Iff(a, b) => match (*inner(a), *inner(b)) {
                (Ctl::Atom(a), Ctl::Atom(b)) => Ctl::Atom(Expr::equal(a, b)),
                (a, b) => Ctl::Iff(Box::new(a), Box::new(b)),
            },
            Ctl::Next(paths, a) => Ctl::Next(*paths, inner(a)),
            Ctl::Finally(paths, bound, a) => Ctl::Finally(*paths, *bound, inner(a)),
            Ctl::Globally(paths, bound, a) => Ctl::Globally(*paths, *bound, inner(a)),
            Ctl::Until(paths, a, b) => Ctl::Until(*paths, inner(a), inner(b)),
        }
    }
}

/// Merges the atoms among `parts` into one, which comes first.
fn junction(
    parts: impl Iterator<Item = Ctl<Expr>>,
    merge: fn(Vec<Expr>) -> Expr,
    join: fn(Vec<Ctl<Expr>>) -> Ctl<Expr>,
) -> Ctl<Expr> {
    let (mut atoms, mut rest) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Ctl::Atom(atom) => atoms.push(atom),
            other => rest.push(other),
        }
    }
    if rest.is_empty() {
        return Ctl::Atom(merge(atoms));
    }
    join((!atoms.is_empty()).then(|| Ctl::Atom(merge(atoms))).into_iter().chain(rest).collect())
}

/// Whether a condition may have no value in a state where the property would not ask for one.
fn may_fail(condition: &Expr) -> bool {
    let mut found = false;
    condition.walk(&mut |part| {
        found |= match part {
            Expr::Binary(BinaryOp::Div | BinaryOp::Mod | BinaryOp::FloatDiv, _, by) => !matches!(**by, Expr::Const(_)),
            _ => matches!(part, Expr::Element { .. } | Expr::Within { .. }),
        };
    });
    found
}

pub(crate) fn untimed(what: &str) -> Diagnostic {
    Diagnostic::error(format!("{what} needs a model with time, and this one has none"))
        .help("time comes from periods, deadlines and time-outs, unless `--timing untimed` drops them")
}
