//! Some formulas by themselves, with their atoms numbered in order of appearance, and a hash of them.
//!
//! So the stages of a pipeline ask one and the same question, and no name or line has a part in the key of its answer.

use logic::{Atom, Formulas, Ltl, Op, System};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) type Key = [u8; 32];

pub(crate) struct Excerpt {
    pub formulas: Formulas,
    pub roots: Vec<Ltl>,
    /// What each of its atoms is called where it came from.
    pub atoms: Vec<Atom>,
    pub key: Key,
}

struct Copier<'f> {
    source: &'f Formulas,
    copies: FxHashMap<Ltl, Ltl>,
    atoms: Vec<Atom>,
    /// Each operation as its tag, its length and its operands, from which the copy could be built again.
    record: Vec<u8>,
}

impl Excerpt {
    pub fn of(source: &Formulas, roots: &[Ltl]) -> Self {
        let mut copier = Copier { source, copies: FxHashMap::default(), atoms: Vec::new(), record: Vec::new() };
        let mut formulas = Formulas::default();
        let roots: Vec<_> = roots.iter().map(|&root| copier.copy(&mut formulas, root)).collect();
        copier.note(b'.', &roots);
        Self { formulas, roots, atoms: copier.atoms, key: blake3::hash(&copier.record).into() }
    }
}

/// The equations of `system` that `first` leads to, as formulas of the same sign, unless `is_known` stops at them.
pub(crate) fn equations(
    formulas: &Formulas,
    system: System,
    first: Ltl,
    is_known: impl Fn(Ltl) -> bool,
) -> Vec<(Ltl, Ltl)> {
    let (mut pending, mut seen, mut found) = (vec![first], FxHashSet::from_iter([first]), Vec::new());
    while let Some(formula) = pending.pop() {
        let operands = match formulas.op(formula) {
            Op::Least(own, body) if own == system && !is_known(formula) => {
                found.push((formula, body));
                vec![body]
            }
            Op::And(parts) | Op::Or(parts) => parts,
            Op::Next(next) => vec![next],
            _ => continue,
        };
        pending.extend(operands.into_iter().filter(|&operand| seen.insert(operand)));
    }
    found
}

impl Copier<'_> {
    fn note(&mut self, tag: u8, operands: &[Ltl]) {
        self.record.push(tag);
        for number in std::iter::once(operands.len()).chain(operands.iter().map(|operand| operand.index())) {
            self.record.extend((number as u32).to_le_bytes());
        }
    }

    fn all<const N: usize>(&mut self, into: &mut Formulas, tag: u8, operands: [Ltl; N]) -> [Ltl; N] {
        let copies = operands.map(|operand| self.copy(into, operand));
        self.note(tag, &copies);
        copies
    }

    fn copy(&mut self, into: &mut Formulas, formula: Ltl) -> Ltl {
        if formula.is_negated() {
            return !self.copy(into, !formula);
        }
        if let Some(&known) = self.copies.get(&formula) {
            return known;
        }
        let copy = match self.source.op(formula) {
            Op::Bool(_) => formula,
            Op::Literal(atom, _) => {
                self.note(b'a', &[]);
                self.atoms.push(atom);
                into.atom(Atom::at(self.atoms.len() - 1))
            }
            Op::And(parts) => {
                let parts: Vec<_> = parts.into_iter().map(|part| self.copy(into, part)).collect();
                self.note(b'&', &parts);
                into.and(parts)
            }
            Op::Next(a) => {
                let [a] = self.all(into, b'X', [a]);
                into.next(a)
            }
            Op::Yesterday(a) => {
                let [a] = self.all(into, b'Y', [a]);
                into.yesterday(a)
            }
            Op::Until(a, b) => {
                let [a, b] = self.all(into, b'U', [a, b]);
                into.until(a, b)
            }
            Op::Since(a, b) => {
                let [a, b] = self.all(into, b'S', [a, b]);
                into.since(a, b)
            }
            Op::Least(system, _) => self.system(into, system, formula),
            Op::Or(_) | Op::Release(..) | Op::WeakYesterday(_) | Op::Triggered(..) | Op::Greatest(..) => {
                unreachable!("these are the negations of the others")
            }
        };
        self.copies.insert(formula, copy);
        copy
    }

    fn system(&mut self, into: &mut Formulas, system: System, first: Ltl) -> Ltl {
        let equations = equations(self.source, system, first, |formula| self.copies.contains_key(&formula));
        into.least(equations.len(), |into, unknowns| {
            self.note(b'(', unknowns);
            self.copies.extend(equations.iter().map(|(unknown, _)| *unknown).zip(unknowns.iter().copied()));
            let bodies: Vec<_> = equations.iter().map(|&(_, body)| self.copy(into, body)).collect();
            self.note(b')', &bodies);
            bodies
        })[0]
    }
}
