//! Reads formulas whose atoms are names, and decides them through their automata.

use base::{Budget, Diagnostic, FileId, Span};
use logic::{Atom, Automaton, Formula, Formulas, Lasso, Ltl, Node};

pub fn whole(text: &str) -> Span {
    Span::new(FileId(0), 0, text.len())
}

#[track_caller]
pub fn parse(text: &str) -> Formula {
    let mut diagnostics = Vec::new();
    logic::parse_formula(text, whole(text), &mut diagnostics).unwrap_or_else(|| panic!("{text}: {diagnostics:?}"))
}

/// Formulas in which `a`, `b` and `c` are the atoms 0, 1 and 2.
pub struct Desk {
    pub formulas: Formulas,
    pub names: Vec<String>,
    pub clock: Ltl,
}

impl Desk {
    pub fn new() -> Self {
        Self { formulas: Formulas::default(), names: ["a", "b", "c"].map(String::from).into(), clock: Ltl::TRUE }
    }

    pub fn try_read(&mut self, text: &str) -> (Option<Ltl>, Vec<Diagnostic>) {
        let mut diagnostics = Vec::new();
        let mut atom = |formulas: &mut Formulas, part: &Formula| {
            let Node::Name(name) = &part.node else { return None };
            let known = self.names.iter().position(|known| known == name).unwrap_or_else(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            });
            Some(formulas.atom(Atom::at(known)))
        };
        let parsed = logic::parse_free(text, whole(text), &mut diagnostics).map(|property| property.formula);
        let lowered = parsed.map(|formula| formula.to_ltl(&mut self.formulas, self.clock, &mut atom, &mut diagnostics));
        (lowered.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)), diagnostics)
    }

    #[track_caller]
    pub fn read(&mut self, text: &str) -> Ltl {
        let (formula, diagnostics) = self.try_read(text);
        formula.unwrap_or_else(|| panic!("{text}: {diagnostics:?}"))
    }

    pub fn translate(&mut self, formula: Ltl) -> Automaton {
        logic::translate(&mut self.formulas, formula, &Budget::default()).unwrap()
    }
}

#[track_caller]
pub fn automaton(text: &str) -> Automaton {
    let mut desk = Desk::new();
    let formula = desk.read(text);
    desk.translate(formula)
}

#[track_caller]
pub fn is_satisfiable(text: &str) -> bool {
    !automaton(text).states[0].is_empty()
}

#[track_caller]
pub fn is_valid(text: &str) -> bool {
    !is_satisfiable(&format!("!({text})"))
}

/// One word for each cycle, made of the letters `a`, `b` and `c` that are true in it.
pub fn lasso(stem: &str, repeated: &str) -> Lasso {
    let cycles: Vec<_> = stem.split_whitespace().chain(repeated.split_whitespace()).collect();
    let mut lasso = Lasso::new(cycles.len(), stem.split_whitespace().count());
    for (cycle, letters) in cycles.iter().enumerate() {
        letters
            .bytes()
            .filter(|&letter| letter != b'-')
            .for_each(|letter| lasso.raise(Atom(u32::from(letter - b'a')), cycle));
    }
    lasso
}

/// The nodes that start a path on which each of `sets` comes up for ever (Emerson and Lei, 1986). An edge is its
/// source, its target and the sets that it is in.
pub fn fair_nodes(nodes: usize, edges: &[(usize, usize, &fixedbitset::FixedBitSet)], sets: usize) -> Vec<bool> {
    let mut fair = vec![true; nodes];
    loop {
        let before = fair.clone();
        for set in 0..sets.max(1) {
            let mut reaches = vec![false; nodes];
            let mut grown = true;
            while std::mem::take(&mut grown) {
                for &(from, to, marks) in edges.iter().rev() {
                    if !reaches[from] && fair[from] && fair[to] && (reaches[to] || sets == 0 || marks[set]) {
                        (reaches[from], grown) = (true, true);
                    }
                }
            }
            fair = reaches;
        }
        if fair == before {
            return fair;
        }
    }
}

pub fn accepts(automaton: &Automaton, lasso: &Lasso) -> bool {
    let mut edges = Vec::new();
    for (state, own) in automaton.states.iter().enumerate() {
        for cycle in 0..lasso.cycles {
            let next = if cycle + 1 < lasso.cycles { cycle + 1 } else { lasso.loop_start };
            for edge in
                own.iter().filter(|edge| edge.guard.iter().all(|&(atom, value)| lasso.get(atom, cycle) == value))
            {
                edges.push((state * lasso.cycles + cycle, edge.target as usize * lasso.cycles + next, &edge.marks));
            }
        }
    }
    fair_nodes(automaton.states.len() * lasso.cycles, &edges, automaton.sets)[0]
}
