//! Writes the clauses of an [`Unfolding`]. A variable only implies its subformula (Plaisted and Greenbaum, 1986).

use logic::{Atom, Formulas, Ltl, Op};
use rustc_hash::FxHashMap;

use super::{Duty, DutyLits, Goal, Lit, Role, Unfolding};
use crate::prepare::{Conjuncts, reachable};

/// A disjunction up to this size is written into each clause that asks for it. A larger one gets a variable.
const INLINED: usize = 8;

impl Unfolding {
    pub fn new(formulas: &Formulas, formula: Ltl) -> Self {
        let Conjuncts { initial, invariant } = Conjuncts::of(formulas, formula);
        let mut builder = Builder::new(formulas, formula, &invariant);
        builder.unfolding.literals.push(Lit::TRUE);
        builder.unfolding.ends.push(1);
        for &formula in &invariant {
            builder.define(Lit::TRUE, formula);
        }
        for formula in initial {
            let duty = builder.duty(formula);
            builder.unfolding.initial.push(duty);
        }
        builder.finish();
        builder.unfolding.initial.sort_unstable();
        builder.unfolding
    }
}

#[derive(Default)]
struct Node {
    /// A guess at how much it asks of the word. It only orders choices.
    cost: u32,
    subject: Option<Atom>,
    /// Its value in every cycle, if it or its negation is an invariant.
    constant: Option<Lit>,
    now: Option<Lit>,
    duty: Option<Duty>,
}

struct Builder<'a> {
    formulas: &'a Formulas,
    unfolding: Unfolding,
    nodes: FxHashMap<Ltl, Node>,
    signals: FxHashMap<Atom, Lit>,
    /// Variables that are yet to imply their formulas.
    undefined: Vec<(Lit, Ltl)>,
}

impl<'a> Builder<'a> {
    fn new(formulas: &'a Formulas, formula: Ltl, invariant: &[Ltl]) -> Self {
        let all = reachable(formulas, [formula], |_| true);
        let mut nodes: FxHashMap<Ltl, Node> = FxHashMap::with_capacity_and_hasher(all.len() + 2, Default::default());
        for (formula, op) in all {
            let cost = |operand: &Ltl| nodes[operand].cost;
            let cost = match &op {
                Op::Literal(_, true) => 2,
                Op::And(parts) => parts.iter().map(cost).fold(0, u32::saturating_add),
                Op::Or(parts) => parts.iter().map(cost).min().unwrap_or(0),
                Op::Next(a) => cost(a).saturating_add(1),
                Op::Until(_, b) => cost(b).saturating_add(2),
                Op::Release(_, b) => cost(b).saturating_add(5),
                _ => 0,
            };
            let mut subjects =
                formulas.operands(formula).filter(|part| part.unsigned() != Ltl::TRUE).map(|part| nodes[&part].subject);
            let subject = match op {
                Op::Literal(atom, _) => Some(atom),
                _ => subjects.next().flatten().filter(|&first| subjects.all(|other| other == Some(first))),
            };
            drop(subjects);
            nodes.insert(formula, Node { cost, subject, ..Node::default() });
        }
        // Should a formula and its negation both be invariants, each is still defined by its own clauses.
        for &formula in invariant.iter().chain([&Ltl::TRUE]) {
            nodes.entry(formula).or_default().constant = Some(Lit::TRUE);
            nodes.entry(!formula).or_default().constant = Some(!Lit::TRUE);
        }
        let unfolding = Unfolding { roles: vec![Role::Inner], ..Unfolding::default() };
        Self { formulas, unfolding, nodes, signals: FxHashMap::default(), undefined: Vec::new() }
    }

    fn node(&mut self, formula: Ltl) -> &mut Node {
        self.nodes.entry(formula).or_default()
    }

    fn variable(&mut self, role: Role) -> Lit {
        self.unfolding.roles.push(role);
        Lit::of(self.unfolding.roles.len() - 1)
    }

    fn add(&mut self, clause: &[Lit]) {
        if !clause.contains(&Lit::TRUE) {
            self.unfolding.literals.extend(clause.iter().filter(|&&lit| lit != !Lit::TRUE));
            self.unfolding.ends.push(self.unfolding.literals.len());
        }
    }

    fn signal(&mut self, atom: Atom, value: bool) -> Lit {
        let lit = self.signals.get(&atom).copied().unwrap_or_else(|| {
            let lit = self.variable(Role::Signal(Atom::at(self.unfolding.atoms.len())));
            self.unfolding.atoms.push((atom, lit));
            self.signals.insert(atom, lit);
            lit
        });
        if value { lit } else { !lit }
    }

    /// A literal that implies that the formula holds in this cycle.
    fn now(&mut self, formula: Ltl) -> Lit {
        let node = self.node(formula);
        if let Some(lit) = node.constant.or(node.now) {
            return lit;
        }
        let lit = match self.formulas.op(formula) {
            Op::Literal(atom, value) => self.signal(atom, value),
            Op::Next(a) if !matches!(self.formulas.op(a), Op::And(_)) => self.next(a),
            _ => {
                let lit = self.variable(Role::Inner);
                self.undefined.push((lit, formula));
                if let Some(opposite) = self.node(!formula).now {
                    self.add(&[!lit, !opposite]);
                }
                lit
            }
        };
        self.node(formula).now = Some(lit);
        lit
    }

    /// A literal that implies that the formula holds in the next cycle.
    fn next(&mut self, formula: Ltl) -> Lit {
        self.node(formula).constant.unwrap_or_else(|| {
            let duty = self.duty(formula);
            self.unfolding.next(duty)
        })
    }

    fn duty(&mut self, formula: Ltl) -> Duty {
        if let Some(duty) = self.node(formula).duty {
            return duty;
        }
        let duty = Duty::at(self.unfolding.duties.len());
        let next = self.variable(Role::Leaves(duty));
        let subject = self.node(formula).subject;
        // `Self::finish` fills in `now`. To do it here would recurse down a chain of `X`.
        self.unfolding.duties.push(DutyLits { formula, subject, now: Lit::TRUE, next });
        self.node(formula).duty = Some(duty);
        if let Some(opposite) = self.node(!formula).duty {
            self.add(&[!next, !self.unfolding.next(opposite)]);
        }
        duty
    }

    /// Defines all that has been referred to.
    fn finish(&mut self) {
        let mut done = 0;
        loop {
            if let Some((guard, formula)) = self.undefined.pop() {
                self.define(guard, formula);
            } else if let Some(&DutyLits { formula, .. }) = self.unfolding.duties.get(done) {
                self.unfolding.duties[done].now = self.now(formula);
                done += 1;
            } else {
                return;
            }
        }
    }

    fn goal(&mut self) -> Lit {
        let postponed = self.variable(Role::Postpones(Goal::at(self.unfolding.goals.len())));
        self.unfolding.goals.push(postponed);
        postponed
    }

    fn by_cost(&mut self, mut parts: Vec<Ltl>) -> Vec<Lit> {
        parts.sort_by_key(|part| self.nodes[part].cost);
        parts.into_iter().map(|part| self.now(part)).collect()
    }

    /// Adds that `guard` implies `formula` or, as a last resort, `otherwise`.
    fn require(&mut self, guard: Lit, formula: Ltl, otherwise: Lit) {
        match self.formulas.op(formula) {
            Op::Or(parts) if parts.len() <= INLINED && self.node(formula).constant.is_none() => {
                let mut clause = self.by_cost(parts);
                clause.extend([otherwise, !guard]);
                self.add(&clause);
            }
            _ => {
                let lit = self.now(formula);
                self.add(&[lit, otherwise, !guard]);
            }
        }
    }

    fn conjuncts(&self, formula: Ltl) -> Vec<Ltl> {
        if let Op::And(parts) = self.formulas.op(formula) { parts } else { vec![formula] }
    }

    /// Adds that `guard` implies the formula's top operator.
    fn define(&mut self, guard: Lit, formula: Ltl) {
        let never = !Lit::TRUE;
        match self.formulas.op(formula) {
            Op::Bool(_) => self.require(guard, formula, never),
            Op::Literal(atom, value) => {
                let lit = self.signal(atom, value);
                self.add(&[lit, !guard]);
            }
            Op::And(parts) => parts.into_iter().for_each(|part| self.require(guard, part, never)),
            Op::Or(parts) => {
                let mut clause = self.by_cost(parts);
                clause.push(!guard);
                self.add(&clause);
            }
            Op::Next(a) => {
                for part in self.conjuncts(a) {
                    let next = self.next(part);
                    self.add(&[next, !guard]);
                }
            }
            Op::Until(a, b) => {
                let (postponed, again) = (self.goal(), self.next(formula));
                self.require(guard, b, postponed);
                self.require(postponed, a, never);
                self.add(&[again, !postponed]);
            }
            Op::Release(a, b) => {
                let again = self.next(formula);
                self.require(guard, a, again);
                match self.formulas.op(b) {
                    // `G F c` asks for `F c` in each cycle anyway, so no state has to hold that.
                    Op::Until(Ltl::TRUE, c) if a == Ltl::FALSE => {
                        let postponed = self.goal();
                        self.require(guard, c, postponed);
                    }
                    _ => self.require(guard, b, never),
                }
            }
            _ => unreachable!("past operators and equations are lowered first"),
        }
    }
}
