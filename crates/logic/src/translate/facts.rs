//! What the syntax of formulas shows: their classes (Etessami and Holzmann, 2000), and which implies which (Somenzi
//! and Bloem, 2000).

use rustc_hash::FxHashMap;

use crate::{Formulas, Ltl, Op};

/// How many pairs one question about an implication may look at, and how many more for each level of nesting.
const PATIENCE: [usize; 2] = [400, 4];

#[derive(Clone, Copy)]
pub(super) struct Class {
    /// The same as `F` of itself.
    pub eventual: bool,
    /// The same as `G` of itself.
    pub universal: bool,
    /// Without an until or an equation.
    pub safe: bool,
    cosafe: bool,
    /// Without any temporal operator.
    pub boolean: bool,
    /// A bit for each atom, which several may share.
    atoms: u64,
}

impl Class {
    /// Whether it has the same value in every cycle, as `G F a` has.
    pub fn is_distant(self) -> bool {
        self.eventual && self.universal
    }
}

#[derive(Default)]
pub(super) struct Facts {
    classes: FxHashMap<Ltl, Class>,
    implied: FxHashMap<(Ltl, Ltl), bool>,
    patience: usize,
    /// How many entries of `implied` the meter knows of.
    counted: usize,
}

impl Facts {
    pub fn class(&mut self, formulas: &Formulas, formula: Ltl) -> Class {
        if formula.is_negated() {
            let Class { eventual, universal, safe, cosafe, .. } = self.class(formulas, !formula);
            let own = self.classes[&!formula];
            return Class { eventual: universal, universal: eventual, safe: cosafe, cosafe: safe, ..own };
        }
        if let Some(&known) = self.classes.get(&formula) {
            return known;
        }
        let op = formulas.op(formula);
        let mut class = Class { eventual: true, universal: true, safe: true, cosafe: true, boolean: true, atoms: 0 };
        for operand in formulas.operands(formula).filter(|_| !matches!(op, Op::Least(..))) {
            let own = self.class(formulas, operand);
            class.eventual &= own.eventual;
            class.universal &= own.universal;
            class.safe &= own.safe;
            class.cosafe &= own.cosafe;
            class.boolean &= own.boolean;
            class.atoms |= own.atoms;
        }
        let neither = Class { eventual: false, universal: false, boolean: false, ..class };
        class = match op {
            Op::Bool(_) | Op::And(_) => class,
            Op::Literal(atom, _) => Class { boolean: true, atoms: 1 << (atom.index() % 64), ..neither },
            Op::Next(_) => Class { boolean: false, ..class },
            Op::Until(a, b) => {
                let Class { eventual, universal, .. } = self.class(formulas, b);
                Class { eventual: eventual || a == Ltl::TRUE, universal, safe: false, ..neither }
            }
            Op::Least(..) => Class { safe: false, cosafe: false, atoms: u64::MAX, ..neither },
            _ => neither,
        };
        self.classes.insert(formula, class);
        class
    }

    /// Whether `a` implies `b` in every cycle. A no proves nothing.
    ///
    /// Each rule also holds on a word that is cut short, so a finite word that refutes `b` refutes `a` as well.
    pub fn implies(&mut self, formulas: &Formulas, a: Ltl, b: Ltl) -> bool {
        self.patience = PATIENCE[0] + PATIENCE[1] * formulas.height(a).min(formulas.height(b));
        let answer = self.derives(formulas, a, b);
        if self.patience == 0 {
            self.implied.insert((a, b), answer);
        }
        answer
    }

    /// The memory that it has taken since the last call.
    pub fn new_bytes(&mut self) -> usize {
        16 * (self.implied.len() - std::mem::replace(&mut self.counted, self.implied.len()))
    }

    fn derives(&mut self, formulas: &Formulas, a: Ltl, b: Ltl) -> bool {
        if a == b || a == Ltl::FALSE || b == Ltl::TRUE {
            return true;
        }
        if let Some(&known) = self.implied.get(&(a, b)) {
            return known;
        }
        if self.patience == 0 {
            return false;
        }
        self.patience -= 1;
        if self.class(formulas, a).atoms & self.class(formulas, b).atoms == 0 {
            return false;
        }
        let answer = self.by_rule(formulas, a, b);
        if answer || self.patience > 0 {
            self.implied.insert((a, b), answer);
        }
        answer
    }

    fn by_rule(&mut self, formulas: &Formulas, a: Ltl, b: Ltl) -> bool {
        let mut derives = |a, b| self.derives(formulas, a, b);
        let (left, right) = (formulas.op(a), formulas.op(b));
        let both_sides = match (&left, &right) {
            (Op::Or(parts), _) => return parts.iter().all(|&part| derives(part, b)),
            (_, Op::And(parts)) => return parts.iter().all(|&part| derives(a, part)),
            (&Op::Next(x), &Op::Next(y)) => derives(x, y),
            (&Op::Until(w, x), &Op::Until(y, _)) => derives(w, y) && derives(x, b),
            (&Op::Release(w, _), &Op::Release(y, z)) => derives(w, y) && derives(a, z),
            (&Op::Next(x), &Op::Until(Ltl::TRUE, _)) => derives(x, b),
            (&Op::Release(Ltl::FALSE, _), &Op::Next(y)) => derives(a, y),
            _ => false,
        };
        both_sides
            || match left {
                Op::And(parts) => parts.iter().any(|&part| derives(part, b)),
                Op::Release(_, x) | Op::Triggered(_, x) => derives(x, b),
                Op::Until(w, x) => derives(x, b) && derives(w, b),
                _ => false,
            }
            || match right {
                Op::Or(parts) => parts.iter().any(|&part| derives(a, part)),
                Op::Until(_, z) | Op::Since(_, z) => derives(a, z),
                Op::Release(y, z) => derives(a, z) && derives(a, y),
                _ => false,
            }
    }
}
