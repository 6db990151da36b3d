//! One linear-time property: its automaton, what its atoms mean in the graph, and its verdict.

use base::{Budget, Stop};
use logic::{Atom, Automaton, Ctl, Lasso, Ltl, Op, Paths};
use model::{End, RuleId};

use super::lasso::Accepted;
use super::product::{Product, Test};
use crate::ctl::{Decision, Formula, Labelling, NodeId, Set, Side, complement};
use crate::path::{Path, Via};
use crate::program::Program;
use crate::space::Halt;
use crate::{Condition, InternalError, Linear, Observed};

pub enum Meaning<'a> {
    State(NodeId),
    After(NodeId),
    Step(&'a [RuleId]),
}

pub struct Claim<'a> {
    /// The formula that it comes from, if any.
    property: Option<&'a Linear>,
    /// It accepts the runs that break the property.
    pub automaton: Automaton,
    pub meanings: Vec<Meaning<'a>>,
}

/// The property in CTL, if it only says that some conditions always hold. That needs no graph.
pub fn as_invariant(property: &Linear, part: Ltl) -> Option<Ctl<Condition>> {
    let always = |condition| Some(Ctl::Globally(Paths::All, None, Box::new(condition)));
    match property.formulas.op(part) {
        Op::And(parts) => {
            parts.into_iter().map(|part| as_invariant(property, part)).collect::<Option<_>>().map(Ctl::And)
        }
        Op::Release(Ltl::FALSE, inner) => match property.formulas.op(inner) {
            Op::Literal(atom, value) if let Observed::State(state) = &property.atoms[atom.index()] => {
                always(if value { state.clone() } else { Ctl::Not(Box::new(state.clone())) })
            }
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Claim<'a> {
    pub fn of(
        property: &'a Linear,
        formula: &mut Formula,
        program: &mut Program<'_>,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let automaton = logic::translate(&mut property.formulas.clone(), !property.formula, budget)?;
        Ok(Self { property: Some(property), ..Self::new(automaton, &property.atoms, formula, program) })
    }

    pub fn new(automaton: Automaton, atoms: &'a [Observed], formula: &mut Formula, program: &mut Program<'_>) -> Self {
        let meaning = |atom: &'a Observed| match atom {
            Observed::State(state) => Meaning::State(formula.property(state, program)),
            Observed::After(after) => {
                Meaning::After(formula.property(&Ctl::Atom(Condition::Holds(after.clone())), program))
            }
            Observed::Step(rules) => {
                program.is_tagged = true;
                Meaning::Step(rules)
            }
        };
        Self { property: None, automaton, meanings: atoms.iter().map(meaning).collect() }
    }

    /// Gives nothing if the graph so far does not decide it.
    pub fn decide(&self, labelling: &mut Labelling<'_>) -> Result<Option<Decision>, Halt> {
        let (space, mut tests) = (labelling.space, Vec::new());
        space.require_bytes(labelling.states / 4 * self.meanings.len())?;
        for meaning in &self.meanings {
            let mut sides = |node| -> Result<_, Stop> {
                Ok([complement(&*labelling.set(node, Side::Possible)?), Set::clone(&*labelling.set(node, Side::Sure)?)])
            };
            tests.push(match *meaning {
                Meaning::State(node) => Test::State(sides(node)?),
                Meaning::After(node) => Test::After(sides(node)?),
                Meaning::Step(rules) => Test::Step(rules.iter().map(|rule| rule.index()).collect()),
            });
        }
        let product = Product::new(labelling, &self.automaton, &tests, space.shared.setting.program.is_fair)?;
        Ok(match product.accepted(&labelling.initial_states().collect::<Vec<_>>(), labelling.is_exact)? {
            Accepted::Run(path, _)
                if self.property.is_some_and(|it| it.formulas.holds_on(it.formula, &word(&path, &tests))) =>
            {
                return Err(InternalError("a counterexample satisfies its property".into()).into());
            }
            Accepted::Run(path, shortest) => Some(Decision { holds: false, path: Some(path), shortest }),
            Accepted::Nothing if labelling.start_is_known() => {
                Some(Decision { holds: true, path: None, shortest: true })
            }
            Accepted::Nothing | Accepted::Unknown => None,
        })
    }
}

/// The atoms along a path. One with no loop may go on in any way, so its last state repeats.
fn word(path: &Path, tests: &[Test]) -> Lasso {
    let steps = path.states.len() - 1;
    let mut word =
        if let End::Loop(start) = path.end { Lasso::new(steps, start) } else { Lasso::new(steps + 1, steps) };
    for (at, test) in tests.iter().enumerate() {
        for cycle in 0..word.cycles {
            let is_true = match (test, path.states.get(cycle + 1)) {
                (Test::State([_, sure]), _) => sure[path.states[cycle].0 as usize],
                (Test::After([_, sure]), Some(&(next, _))) => sure[next as usize],
                (Test::Step(rules), Some((_, Via::Rule(rule)))) => rules[rule.index()],
                _ => false,
            };
            if is_true {
                word.raise(Atom::at(at), cycle);
            }
        }
    }
    word
}
