//! A counterexample in port names: first those of the clause that it breaks, then the others.

use logic::{Atom, Formulas, Lasso, Ltl, Op};
use rustc_hash::FxHashSet;

use crate::Table;
use crate::problem::{Clause, Problem, port_label};
use crate::proof::Word;

/// The value in each cycle of a formula that has no temporal operator.
fn values(formulas: &Formulas, formula: Ltl, word: &Word) -> Vec<bool> {
    let fold = |parts: Vec<Ltl>, unit: bool| {
        let mut all = vec![unit; word.lasso.cycles];
        for part in parts {
            all.iter_mut()
                .zip(values(formulas, part, word))
                .filter(|(_, value)| *value != unit)
                .for_each(|(all, _)| *all = !unit);
        }
        all
    };
    match formulas.op(formula) {
        Op::Literal(atom, wanted) => word.values(atom).map(|value| value == wanted).collect(),
        Op::And(parts) => fold(parts, true),
        Op::Or(parts) => fold(parts, false),
        _ => fold(Vec::new(), formula == Ltl::TRUE),
    }
}

/// `part` is the path of the clause's owner, and is empty for the component itself.
pub(super) fn table(problem: &Problem, (clause, part): (&Clause, &str), word: &Word, shown: &[Atom]) -> Table {
    let (mut rows, mut names, mut atoms) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for (port, &value) in clause.written.ports.iter().zip(&clause.values) {
        let path = if part.is_empty() { port.name.clone() } else { format!("{part}.{}", port.name) };
        let name = port_label(port.is_input, &path, port.signal.as_ref().map(|(signal, _)| &**signal));
        if names.insert(name.to_lowercase()) {
            rows.push((name, values(&problem.formulas, value, word)));
        }
        if let Op::Literal(atom, _) = problem.formulas.op(value) {
            atoms.insert(atom);
        }
    }
    let others = shown.iter().filter(|&&atom| atoms.insert(atom));
    let others = others.map(|&atom| (problem.signals[atom.index()].name.clone(), word.values(atom).collect()));
    rows.extend(others.filter(|(name, _)| names.insert(name.to_lowercase())));

    let mut lasso = Lasso::new(word.lasso.cycles, word.lasso.loop_start);
    for (row, (_, values)) in rows.iter().enumerate() {
        (0..values.len()).filter(|&cycle| values[cycle]).for_each(|cycle| lasso.raise(Atom::at(row), cycle));
    }
    Table { names: rows.into_iter().map(|(name, _)| name).collect(), lasso, is_open: false, is_idle: false }
}
