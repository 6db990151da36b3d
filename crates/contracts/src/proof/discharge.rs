//! Decides all the goals of a problem, those of each part after those of the parts that it depends on.
//!
//! Once a part's assumption is proved, its guarantee is a fact, and each proved clause is a lemma. Both follow from the
//! premise, so they change no verdict, but they keep every later proof short.

use std::collections::VecDeque;
use std::rc::Rc;

use base::Stop;
use logic::{Formulas, Ltl, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::conflict::{self, Member};
use super::premises::{PremiseId, Premises};
use super::prover::{Outcome, Prover, find_run};
use super::solver::{Answer, Solver, Word};
use crate::problem::{Clause, Part, Problem, formulas_of};

/// How often a goal is tried locally, as facts come up near it, before it gets a full search.
const MAX_TRIES: usize = 8;

pub(crate) enum Consistency {
    Holds,
    /// With the clauses that conflict, and whether none of them can be spared.
    Fails(Vec<Member>, bool),
    Stopped(Stop),
}

/// With an inconsistent premise there are no outcomes.
pub(crate) struct Outcomes {
    pub consistency: Consistency,
    /// For each clause of each part's assumption.
    pub assumptions: Vec<Vec<Outcome>>,
    pub goals: Vec<Outcome>,
    /// The parts, each after those that it depends on, unless they depend on each other.
    pub order: Vec<usize>,
}

/// One clause of a part's assumption.
struct Demand {
    part: usize,
    formula: Ltl,
    lemma: PremiseId,
    outcome: Option<Outcome>,
    tries: usize,
    is_queued: bool,
}

/// A part's contract, which stands for its guarantee's clauses until no demand is `open`.
struct Promise {
    contract: Option<PremiseId>,
    clauses: Vec<PremiseId>,
    open: usize,
}

struct Discharge<'s> {
    prover: Prover<'s>,
    demands: Vec<Demand>,
    promises: Vec<Promise>,
    queue: VecDeque<usize>,
    /// The demands to try again once a premise is a fact.
    waiting: FxHashMap<PremiseId, Vec<usize>>,
    /// Whether the contracts of parts with open demands are relied on. At first they are not, as facts are cheaper.
    has_contracts: bool,
}

pub(crate) fn discharge(problem: &Problem, solver: &mut Solver) -> Outcomes {
    let mut outcomes = decide_all(problem, solver);
    let proved = outcomes.assumptions.iter_mut().flatten().chain(&mut outcomes.goals);
    let proved: Vec<_> = proved.enumerate().filter(|(_, outcome)| matches!(outcome, Outcome::Holds)).collect();
    if let Some(lagging) = problem.lagging.as_ref().filter(|_| !proved.is_empty()) {
        // Events may arrive at once there too, so its premise is consistent, and it has the same outcomes in number.
        let late = decide_all(lagging, solver);
        let late: Vec<_> = late.assumptions.into_iter().flatten().chain(late.goals).collect();
        for (at, outcome) in proved {
            *outcome = if let Outcome::Fails(..) = late[at] { Outcome::Skewed } else { late[at].clone() };
        }
    }
    outcomes
}

fn decide_all(problem: &Problem, solver: &mut Solver) -> Outcomes {
    let mut formulas = problem.formulas.clone();
    let premise = problem.premise(&mut formulas, None);
    let (consistency, run) = match find_run(solver, &formulas, &premise, problem.signals.len()) {
        Answer::Satisfiable(word) => (Consistency::Holds, Some(word)),
        Answer::Unknown(stop) => (Consistency::Stopped(stop), None),
        Answer::Unsatisfiable => {
            let (members, is_minimal) = conflict::find(problem, &mut formulas, solver);
            let (assumptions, goals, order) = Default::default();
            return Outcomes { consistency: Consistency::Fails(members, is_minimal), assumptions, goals, order };
        }
    };
    let order = order(problem);
    let mut work = Discharge::new(problem, formulas, solver, run);
    let mut by_part = vec![Vec::new(); problem.parts.len()];
    work.demands.iter().enumerate().for_each(|(at, demand)| by_part[demand.part].push(at));
    let in_order: Vec<_> = order.iter().flat_map(|&part| &by_part[part]).copied().collect();

    in_order.iter().for_each(|&at| work.wake(at));
    work.prove_what_is_easy();
    let open = work.promises.iter().filter(|promise| promise.open > 0);
    open.filter_map(|promise| promise.contract).for_each(|id| work.prover.premises.rely_on(id));
    work.has_contracts = true;
    for at in in_order {
        if work.demands[at].outcome.is_none() {
            let outcome = work.prover.decide(work.demands[at].formula);
            work.settle(at, outcome);
            work.prove_what_is_easy();
        }
    }
    let goals = problem.goals.iter().map(|goal| match () {
        () if !is_decidable(problem, goal) => Outcome::Skewed,
        () => work.prover.decide(goal.formula),
    });
    let goals: Vec<_> = goals.collect();

    // A run that breaks a clause which was left out is no counterexample.
    let clauses = problem.parts.iter().flat_map(|part| part.assumption.iter().chain(&part.guarantee));
    let is_partial = !clauses.chain(&problem.given).all(|clause| is_usable(problem, clause));
    let judge = |outcome| if is_partial && matches!(outcome, Outcome::Fails(..)) { Outcome::Skewed } else { outcome };
    let mut assumptions = vec![Vec::new(); problem.parts.len()];
    work.demands.into_iter().for_each(|demand| assumptions[demand.part].extend(demand.outcome.map(judge)));
    Outcomes { consistency, assumptions, goals: goals.into_iter().map(judge).collect(), order }
}

/// Whether a clause means the same in whichever part's cycles it is read.
pub(crate) fn is_usable(problem: &Problem, clause: &Clause) -> bool {
    problem.skew.is_none() || !(clause.written.has_clock() || counts_cycles(&problem.formulas, clause.formula))
}

fn is_decidable(problem: &Problem, goal: &Clause) -> bool {
    problem.skew.is_none() || is_usable(problem, goal) && !goal.written.is_instantaneous()
}

fn counts_cycles(formulas: &Formulas, formula: Ltl) -> bool {
    let (mut pending, mut seen) = (vec![formula], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if matches!(formulas.op(part), Op::Next(_) | Op::Yesterday(_) | Op::WeakYesterday(_)) {
            return true;
        }
        pending.extend(formulas.operands(part).filter(|&operand| seen.insert(operand)));
    }
    false
}

/// Depth first, from each part to those whose outputs its assumption speaks of.
fn order(problem: &Problem) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; problem.parts.len()]);
    let mut pending: Vec<_> = (0..problem.parts.len()).rev().map(|part| (part, false)).collect();
    while let Some((part, is_done)) = pending.pop() {
        if is_done {
            order.push(part);
        } else if !std::mem::replace(&mut is_seen[part], true) {
            pending.push((part, true));
            let atoms = formulas_of(&problem.parts[part].assumption).flat_map(|clause| problem.formulas.atoms(clause));
            pending.extend(atoms.filter_map(|atom| Some((problem.signals[atom.index()].driver?, false))));
        }
    }
    order
}

impl<'s> Discharge<'s> {
    fn new(problem: &Problem, mut formulas: Formulas, solver: &'s mut Solver, run: Option<Rc<Word>>) -> Self {
        let (mut premises, mut demands) = (Premises::default(), Vec::new());
        let usable = |clauses: &[Clause]| -> Vec<Ltl> {
            clauses.iter().filter(|clause| is_usable(problem, clause)).map(|clause| clause.formula).collect()
        };
        for formula in usable(&problem.given).into_iter().chain(problem.rules.iter().copied()) {
            let id = premises.add(&formulas, formula, None);
            premises.rely_on(id);
        }
        let mut promise = |(at, part): (usize, &Part)| {
            let guarantee = usable(&part.guarantee);
            let each = |&clause: &Ltl| {
                let fact = formulas.implies(part.always_active, clause);
                premises.add(&formulas, fact, Some(at))
            };
            let clauses: Vec<_> = guarantee.iter().map(each).collect();
            let open = part.assumption.len();
            clauses.iter().filter(|_| open == 0).for_each(|&id| premises.rely_on(id));
            let contract = (open > 0 && usable(&part.assumption).len() == open).then(|| {
                let guarantee = formulas.and(guarantee);
                let contract = part.promises(&mut formulas, guarantee);
                premises.add(&formulas, contract, Some(at))
            });
            for clause in &part.assumption {
                let formula = part.demand(&mut formulas, clause);
                let lemma = premises.add(&formulas, formula, Some(at));
                let outcome = (!is_decidable(problem, clause)).then_some(Outcome::Skewed);
                demands.push(Demand { part: at, formula, lemma, outcome, tries: 0, is_queued: false });
            }
            Promise { contract, clauses, open }
        };
        let promises = problem.parts.iter().enumerate().map(&mut promise).collect();
        premises.index_by_atom(&problem.signals);
        let prover = Prover::new(solver, formulas, premises, run.map(|word| (word, problem.signals.len())));
        Self { prover, demands, promises, queue: VecDeque::new(), waiting: FxHashMap::default(), has_contracts: false }
    }

    fn wake(&mut self, at: usize) {
        let demand = &mut self.demands[at];
        if demand.outcome.is_none() && demand.tries < MAX_TRIES && !std::mem::replace(&mut demand.is_queued, true) {
            self.queue.push_back(at);
        }
    }

    fn prove_what_is_easy(&mut self) {
        while let Some(at) = self.queue.pop_front() {
            let demand = &mut self.demands[at];
            (demand.is_queued, demand.tries) = (false, demand.tries + 1);
            match self.prover.prove_locally(demand.formula) {
                Ok(()) => self.settle(at, Outcome::Holds),
                Err(dormant) => dormant.into_iter().for_each(|id| self.waiting.entry(id).or_default().push(at)),
            }
        }
    }

    fn settle(&mut self, at: usize, outcome: Outcome) {
        let demand = &mut self.demands[at];
        if !matches!(demand.outcome.insert(outcome), Outcome::Holds) {
            return;
        }
        let (mut facts, promise) = (vec![demand.lemma], &mut self.promises[demand.part]);
        promise.open -= 1;
        if promise.open == 0 {
            facts.append(&mut promise.clauses);
            promise.contract.iter().filter(|_| self.has_contracts).for_each(|&id| self.prover.premises.retire(id));
        }
        for id in facts {
            self.prover.premises.rely_on(id);
            self.waiting.remove(&id).into_iter().flatten().for_each(|at| self.wake(at));
        }
    }
}
