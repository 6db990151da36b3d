//! Random formulas and words.

use fastrand::Rng;
use logic::{Atom, Formulas, Lasso, Ltl};

pub struct Dice {
    pub rng: Rng,
    pub formulas: Formulas,
    pub atoms: u32,
}

impl Dice {
    pub fn new(seed: u64, atoms: u32) -> Self {
        Self { rng: Rng::with_seed(seed), formulas: Formulas::default(), atoms }
    }

    pub fn literal(&mut self) -> Ltl {
        self.formulas.atom(Atom(self.rng.u32(..self.atoms))).negated_if(self.rng.bool())
    }

    /// About `size` operators of every kind.
    pub fn formula(&mut self, size: usize) -> Ltl {
        if size == 0 {
            return self.literal();
        }
        let (kind, left) = (self.rng.u32(..14), self.rng.usize(..size));
        let a = self.formula(if kind < 6 { size - 1 } else { left });
        let b = if kind < 6 { a } else { self.formula(size - 1 - left) };
        let formula = match kind {
            0 | 1 => self.formulas.next(a),
            2..=4 => self.formulas.finally(a),
            5 => self.formulas.yesterday(a),
            6..=8 => self.formulas.and([a, b]),
            9 => self.formulas.iff(a, b),
            10 | 11 => self.formulas.until(a, b),
            12 => self.formulas.since(a, b),
            _ => self.equations([a, b]),
        };
        formula.negated_if(self.rng.bool())
    }

    fn equations(&mut self, exits: [Ltl; 2]) -> Ltl {
        let count = self.rng.usize(1..=3);
        let guards: Vec<_> = (0..count * 3).map(|_| self.literal()).collect();
        let rng = &mut self.rng;
        let mut body = |formulas: &mut Formulas, unknowns: &[Ltl], guards: &[Ltl]| {
            let mut options = vec![formulas.and([guards[0], exits[rng.usize(..2)]])];
            for &guard in &guards[1..] {
                let [first, second] = [(); 2].map(|()| formulas.next(unknowns[rng.usize(..count)]));
                options.push(formulas.and([guard, first, if rng.bool() { first } else { second }]));
            }
            formulas.or(options)
        };
        self.formulas.least(count, |formulas, unknowns| {
            guards.chunks(3).map(|guards| body(formulas, unknowns, guards)).collect()
        })[0]
    }

    /// Several small formulas, some of them invariants, as in a specification.
    pub fn specification(&mut self, parts: usize) -> Ltl {
        let mut part = |_| {
            let size = self.rng.usize(1..6);
            let part = self.formula(size);
            let condition = self.literal();
            let rule = self.formulas.or([condition, part]);
            let invariant = self.formulas.globally(rule);
            match self.rng.u32(..5) {
                0 | 1 => invariant,
                2 => {
                    let assumed = self.formula(size % 3);
                    let assumption = self.formulas.globally(assumed);
                    self.formulas.implies(assumption, invariant)
                }
                _ => part,
            }
        };
        let parts: Vec<_> = (0..parts).map(&mut part).collect();
        self.formulas.and(parts)
    }

    /// Signals that mostly exclude each other, each with a period or a deadline of some kind.
    pub fn tasks(&mut self) -> Ltl {
        let Self { rng, formulas, .. } = self;
        let signals: Vec<_> = (0..self.atoms).map(|atom| formulas.atom(Atom(atom))).collect();
        let mut rules = Vec::new();
        for (index, &signal) in signals.iter().enumerate() {
            let gap = rng.usize(2..5);
            let later: Vec<_> = (rng.usize(1..=gap)..=gap).map(|delay| delayed(formulas, signal, delay)).collect();
            let again = formulas.or(later);
            rules.push(formulas.or([signal.negated_if(rng.u32(..4) > 0), again]));
            rules.extend((rng.u32(..4) > 0).then(|| formulas.finally(signal)));
            let rivals = signals[..index].iter().filter(|_| rng.u32(..10) > 0);
            rules.extend(rivals.map(|&rival| formulas.or([!signal, !rival])));
        }
        let all = formulas.and(rules);
        formulas.globally(all)
    }

    pub fn word(&mut self) -> Lasso {
        let cycles = self.rng.usize(1..8);
        let mut word = Lasso::new(cycles, self.rng.usize(..cycles));
        for (atom, cycle) in (0..self.atoms).flat_map(|atom| (0..cycles).map(move |cycle| (Atom(atom), cycle))) {
            if self.rng.bool() {
                word.raise(atom, cycle);
            }
        }
        word
    }

    /// A formula that has this word and no other.
    pub fn only(&mut self, word: &Lasso) -> Ltl {
        let formulas = &mut self.formulas;
        let mut parts = Vec::new();
        for atom in (0..self.atoms).map(Atom) {
            let signal = formulas.atom(atom);
            for cycle in 0..word.cycles {
                parts.push(delayed(formulas, signal.negated_if(!word.get(atom, cycle)), cycle));
            }
            let later = delayed(formulas, signal, word.cycles - word.loop_start);
            let repeats = formulas.iff(signal, later);
            let always = formulas.globally(repeats);
            parts.push(delayed(formulas, always, word.loop_start));
        }
        formulas.and(parts)
    }
}

pub fn delayed(formulas: &mut Formulas, formula: Ltl, cycles: usize) -> Ltl {
    (0..cycles).fold(formula, |formula, _| formulas.next(formula))
}
