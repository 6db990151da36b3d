//! Properties of runs: LTL and PSL, whose atoms may speak of a step as well as of a state.

use base::Span;
use explicit::{Condition, Linear, Observed, Property};
use logic::{Atom, Ctl, Formula, Formulas, Ltl, Node, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binder, Bound};

/// The atoms of one formula. Those that mean the same are one, which keeps its automaton small.
#[derive(Default)]
struct Atoms {
    meanings: Vec<(Observed, Span)>,
    known: FxHashMap<(bool, Condition), Atom>,
}

/// The condition that is true in some state if the atom is true in some cycle.
fn witness(observed: &Observed) -> Option<Condition> {
    match observed {
        Observed::State(Ctl::Atom(condition)) => Some(condition.clone()),
        Observed::State(_) => None,
        Observed::Step(rules) => Some(Condition::Enabled(rules.clone())),
        Observed::After(condition) => Some(Condition::Holds(condition.clone())),
    }
}

impl Atoms {
    fn add(&mut self, observed: Observed, span: Span) -> Atom {
        let fresh = Atom::at(self.meanings.len());
        let key = witness(&observed).map(|condition| (matches!(observed, Observed::State(_)), condition));
        let atom = key.map_or(fresh, |key| *self.known.entry(key).or_insert(fresh));
        self.meanings.extend((atom == fresh).then_some((observed, span)));
        atom
    }
}

pub(super) fn speaks_of_steps(formula: &Formula) -> bool {
    let mut found = false;
    formula.walk(&mut |part| found |= matches!(part.node, Node::Step(_) | Node::Port(_)));
    found
}

impl Binder<'_> {
    pub(super) fn linear(&mut self, written: &Formula) -> Bound {
        let (formulas, formula, atoms) = self.ltl(written, true);
        let atoms = atoms.meanings.into_iter().map(|(observed, _)| observed).collect();
        Bound { property: Property::Linear(Linear { formulas, formula, atoms }), pivots: self.pivots(written) }
    }

    /// With `whole`, each part that speaks of one state alone is one atom, so that `and` and `->` guard what follows.
    fn ltl(&mut self, written: &Formula, whole: bool) -> (Formulas, Ltl, Atoms) {
        let (mut formulas, mut atoms, mut errors) = (Formulas::default(), Atoms::default(), Vec::new());
        let mut atom = |formulas: &mut Formulas, part: &Formula| {
            let observed = match &part.node {
                Node::Step(step) => Observed::Step(self.rules(step, part.span)?),
                Node::Port(port) => self.traffic(port, part.span)?,
                Node::Bool(_) | Node::Not(_) => return None,
                Node::And(_) | Node::Or(_) | Node::Xor(..) | Node::Implies(..) | Node::Iff(..)
                    if !whole || speaks_of_steps(part) =>
                {
                    return None;
                }
                _ => {
                    let state = part.to_ctl(self.errors);
                    Observed::State(self.ctl(&state))
                }
            };
            Some(formulas.atom(atoms.add(observed, part.span)))
        };
        let formula = written.to_ltl(&mut formulas, Ltl::TRUE, &mut atom, &mut errors);
        self.errors.extend(errors);
        (formulas, formula, atoms)
    }

    /// The atoms whose being false is by itself enough for a disjunction, such as `a` in `G (a -> F b)`.
    fn pivots(&mut self, written: &Formula) -> Vec<(Condition, Span)> {
        let (formulas, formula, atoms) = self.ltl(written, false);
        let (mut pending, mut seen, mut pivots) = (vec![formula], FxHashSet::default(), Vec::new());
        while let Some(part) = pending.pop() {
            pending.extend(formulas.operands(part).filter(|&operand| seen.insert(operand)));
            if let Op::Or(alternatives) = formulas.op(part) {
                pivots.extend(alternatives.into_iter().filter_map(|one| match formulas.op(one) {
                    Op::Literal(atom, false) => Some(atom),
                    _ => None,
                }));
            }
        }
        pivots.sort_unstable();
        pivots.dedup();
        let meanings = pivots.into_iter().map(|atom| &atoms.meanings[atom.index()]);
        meanings.filter_map(|(observed, span)| Some((witness(observed)?, *span))).collect()
    }
}
