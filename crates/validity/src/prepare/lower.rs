//! Replaces past operators and equations by new atoms, so that the methods see future LTL alone.
//!
//! In negation normal form it is enough that a new atom implies what it stands for. So each word of the result is a
//! word of the formula, and each word of the formula becomes one of the result when the new atoms tell the truth.

use std::collections::BTreeMap;

use logic::{Atom, Formulas, Ltl, Op, System};
use rustc_hash::FxHashMap;

use super::{Rewriter, reachable};

pub struct Lowered {
    pub rewriter: Rewriter,
    pub formula: Ltl,
    /// The atoms from this one on are new.
    pub first_new: Atom,
    /// How many subformulas the original has.
    pub size: usize,
}

struct Lowering<'a> {
    source: &'a Formulas,
    out: Rewriter,
    images: FxHashMap<Ltl, Ltl>,
    /// The atom that remembers a cycle for a past operator and for its negation.
    memories: FxHashMap<Ltl, Ltl>,
    atoms: usize,
    definitions: Vec<Ltl>,
}

pub fn lower(source: &Formulas, formula: Ltl) -> Lowered {
    let nodes = reachable(source, [formula], |_| true);
    let after = |(_, op): &(Ltl, Op)| if let Op::Literal(atom, _) = op { atom.index() + 1 } else { 0 };
    let atoms = nodes.iter().map(after).max().unwrap_or(0);
    let mut lowering = Lowering {
        source,
        out: Rewriter::default(),
        images: FxHashMap::with_capacity_and_hasher(nodes.len(), Default::default()),
        memories: FxHashMap::default(),
        atoms,
        definitions: Vec::new(),
    };
    for (node, op) in &nodes {
        let image = lowering.image(*node, op);
        lowering.images.insert(*node, image);
    }
    let mut systems: BTreeMap<System, Vec<(Ltl, Ltl)>> = BTreeMap::new();
    for (node, op) in &nodes {
        if let Op::Least(_, body) | Op::Greatest(_, body) = op {
            lowering.always_one_of([!lowering.images[node], lowering.images[body]]);
        }
        if let Op::Least(system, body) = *op {
            systems.entry(system).or_default().push((*node, body));
        }
    }
    for equations in systems.values() {
        lowering.end_chains(equations);
    }
    let Lowering { mut out, images, definitions, .. } = lowering;
    let formula = out.and(definitions.into_iter().chain([images[&formula]]));
    Lowered { rewriter: out, formula, first_new: Atom::at(atoms), size: nodes.len() }
}

impl Lowering<'_> {
    fn new_atom(&mut self) -> Ltl {
        self.atoms += 1;
        self.out.formulas.atom(Atom::at(self.atoms - 1))
    }

    fn always_one_of(&mut self, parts: impl IntoIterator<Item = Ltl>) {
        let any = self.out.or(parts);
        self.definitions.push(self.out.globally(any));
    }

    fn image(&mut self, node: Ltl, op: &Op) -> Ltl {
        match *op {
            // These remember just that already.
            Op::Yesterday(a) if matches!(self.source.op(a), Op::Since(..)) => self.memories[&a],
            Op::WeakYesterday(a) if matches!(self.source.op(a), Op::Triggered(..)) => self.memories[&a],
            Op::Yesterday(a) | Op::WeakYesterday(a) => {
                let before = self.memory(node);
                self.remember(node, before, self.images[&a]);
                before
            }
            Op::Since(a, b) | Op::Triggered(a, b) => {
                let (before, dual) = (self.memory(node), node.is_negated());
                let [a, b, since_before] = [self.images[&a], self.images[&b], before].map(|part| part.negated_if(dual));
                let goes_on = self.out.and([a, since_before]);
                let now = self.out.or([b, goes_on]).negated_if(dual);
                self.remember(node, before, now);
                now
            }
            Op::Least(..) | Op::Greatest(..) => self.new_atom(),
            _ => self.out.rebuild(op, |operand| self.images[&operand]),
        }
    }

    fn memory(&mut self, node: Ltl) -> Ltl {
        let atom = match self.memories.get(&!node) {
            Some(&opposite) => !opposite,
            None => self.new_atom().negated_if(node.is_negated()),
        };
        self.memories.insert(node, atom);
        atom
    }

    /// Lets `before` be true only after a cycle with `value`. The weak operators may also claim it at the start.
    fn remember(&mut self, node: Ltl, before: Ltl, value: Ltl) {
        let forgotten = self.out.next(!before);
        self.always_one_of([value, forgotten]);
        if !node.is_negated() {
            self.definitions.push(!before);
        }
    }

    /// Makes every chain through these equations end (Miyano and Hayashi, 1984). Checkpoints come again and again.
    /// What is claimed at one is owed, and what is owed must be settled before the next.
    fn end_chains(&mut self, equations: &[(Ltl, Ltl)]) {
        let checkpoint = self.new_atom();
        let soon = self.out.until(Ltl::TRUE, checkpoint);
        self.always_one_of([soon]);
        let owed: FxHashMap<_, _> = equations.iter().map(|&(unknown, _)| (unknown, self.new_atom())).collect();
        let boolean = |op: &Op| matches!(op, Op::And(_) | Op::Or(_));
        let mut owing = FxHashMap::default();
        for (node, op) in reachable(self.source, equations.iter().map(|&(_, body)| body), boolean) {
            let image = match op {
                Op::And(_) | Op::Or(_) => self.out.rebuild(&op, |part| owing[&part]),
                Op::Next(unknown) if owed.contains_key(&unknown) => {
                    let in_time = self.out.and([owed[&unknown], !checkpoint]);
                    self.out.next(in_time)
                }
                _ => self.images[&node],
            };
            owing.insert(node, image);
        }
        for (unknown, body) in equations {
            self.always_one_of([!self.images[unknown], !checkpoint, owed[unknown]]);
            self.always_one_of([!owed[unknown], owing[body]]);
        }
    }
}
