//! Lowers LTL and PSL to [`Formulas`], by the formal semantics of PSL 1.1.
//!
//! Clocks are rewritten away. An abort cuts the word short and goes on with letters that satisfy every Boolean, or
//! under a negation none, so each operator is told the conditions that cut it (after Armoni, Bustan, Kupferman and
//! Vardi, 2003).

mod matching;
mod operators;
mod sequence;
mod view;

use base::Diagnostic;
use rustc_hash::FxHashMap;

use crate::{Formula, Formulas, Ltl, Node, Temporal};
use sequence::Sequences;
use view::{Value, View};

/// How many operators and moves of sequences a formula may unfold to, beyond a few for each part as written.
const MAX_UNFOLDED: usize = 500_000;

/// How deep it may be once unfolded. Engines recurse over it.
const MAX_HEIGHT: usize = 60_000;

type Lowered<T = Value> = Result<T, TooLarge>;

struct TooLarge;

type AtomReader<'a> = dyn FnMut(&mut Formulas, &Formula) -> Option<Ltl> + 'a;

struct Lowering<'a, 'r> {
    formulas: &'a mut Formulas,
    atom: &'a mut AtomReader<'r>,
    errors: &'a mut Vec<Diagnostic>,
    conditions: FxHashMap<*const Formula, Ltl>,
    values: FxHashMap<(*const Formula, View), Value>,
    sequences: Sequences,
    /// How much more work it may do.
    fuel: usize,
    /// The innermost part that outgrew a limit.
    culprit: Option<base::Span>,
}

impl Formula {
    /// The formula as LTL and equations, under a default `clock` ([`Ltl::TRUE`] for none).
    ///
    /// `atom` is offered each largest part with no temporal operator and no sequence, once. If it gives `None`, the
    /// operands of a Boolean operator are offered, and any other part is false: the caller reports why. The result
    /// means nothing if an error was added.
    pub fn to_ltl(
        &self,
        formulas: &mut Formulas,
        clock: Ltl,
        atom: &mut dyn FnMut(&mut Formulas, &Formula) -> Option<Ltl>,
        errors: &mut Vec<Diagnostic>,
    ) -> Ltl {
        let mut fuel = MAX_UNFOLDED;
        self.walk(&mut |_| fuel += 8);
        let mut lowering = Lowering {
            formulas,
            atom,
            errors,
            conditions: FxHashMap::default(),
            values: FxHashMap::default(),
            sequences: Sequences::default(),
            fuel,
            culprit: None,
        };
        let Ok(value) = lowering.lower(self, View::WHOLE.clocked(clock)) else {
            let limit = if lowering.fuel == 0 {
                format!("{MAX_UNFOLDED} operators and moves of sequences")
            } else {
                format!("{MAX_HEIGHT} nested operators")
            };
            let error = Diagnostic::error(format!("this unfolds to more than the limit of {limit}"));
            let span = lowering.culprit;
            errors.push(error.at(span).help("counts multiply when they nest, and so do sequences under `&&` and `&`"));
            return Ltl::FALSE;
        };
        value.now
    }
}

/// Takes `work` from `fuel`.
fn spend(fuel: &mut usize, work: usize) -> Lowered<()> {
    *fuel = fuel.saturating_sub(work);
    if *fuel == 0 { Err(TooLarge) } else { Ok(()) }
}

impl Lowering<'_, '_> {
    /// A part with no temporal operator.
    fn condition(&mut self, formula: &Formula) -> Ltl {
        if let Node::Bool(value) = formula.node {
            return Ltl::FALSE.negated_if(value);
        }
        if let Some(&known) = self.conditions.get(&std::ptr::from_ref(formula)) {
            return known;
        }
        let condition = (self.atom)(self.formulas, formula).unwrap_or_else(|| match &formula.node {
            Node::Not(a) => !self.condition(a),
            Node::And(parts) | Node::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.condition(part)).collect();
                if matches!(formula.node, Node::And(_)) { self.formulas.and(parts) } else { self.formulas.or(parts) }
            }
            Node::Implies(a, b) | Node::Iff(a, b) | Node::Xor(a, b) => {
                let (a, b) = (self.condition(a), self.condition(b));
                match formula.node {
                    Node::Implies(..) => self.formulas.implies(a, b),
                    _ => self.formulas.iff(a, b).negated_if(matches!(formula.node, Node::Xor(..))),
                }
            }
            _ => Ltl::FALSE,
        });
        self.conditions.insert(formula, condition);
        condition
    }

    fn lower(&mut self, formula: &Formula, view: View) -> Lowered {
        let key = (std::ptr::from_ref(formula), view);
        if let Some(&known) = self.values.get(&key) {
            return Ok(known);
        }
        let value = spend(&mut self.fuel, 1).and_then(|()| self.unfold(formula, view));
        let Some(value) = value.ok().filter(|value| self.formulas.height(value.now) <= MAX_HEIGHT) else {
            self.culprit.get_or_insert(formula.span);
            return Err(TooLarge);
        };
        self.values.insert(key, value);
        Ok(value)
    }

    fn negation(&mut self, formula: &Formula, view: View) -> Lowered {
        Ok(!self.lower(formula, !view)?)
    }

    fn implication(&mut self, a: &Formula, b: &Formula, view: View) -> Lowered {
        let sides = [self.negation(a, view)?, self.lower(b, view)?];
        Ok(self.any(&sides))
    }

    fn equivalence(&mut self, a: &Formula, b: &Formula, view: View) -> Lowered {
        let ways = [self.implication(a, b, view)?, self.implication(b, a, view)?];
        Ok(self.all(&ways))
    }

    fn unfold(&mut self, formula: &Formula, view: View) -> Lowered {
        if !formula.is_temporal() {
            let condition = self.condition(formula);
            return Ok(self.sampled(condition, view));
        }
        let error = match &formula.node {
            Node::Not(a) => return self.negation(a, view),
            Node::And(parts) | Node::Or(parts) => {
                let parts = parts.iter().map(|part| self.lower(part, view)).collect::<Lowered<Vec<_>>>()?;
                return Ok(self.junction(matches!(formula.node, Node::And(_)), &parts));
            }
            Node::Implies(a, b) => return self.implication(a, b, view),
            Node::Iff(a, b) => return self.equivalence(a, b, view),
            Node::Xor(a, b) => return Ok(!self.equivalence(a, b, !view)?),
            Node::Temporal(op, None, a) => {
                let a = self.lower(a, view.at_tick())?;
                return Ok(match op {
                    Temporal::Next => self.next(false, a, view),
                    Temporal::Finally => self.until(true, Value::TRUE, a, view),
                    Temporal::Globally => self.until(false, a, !Value::TRUE, view),
                });
            }
            Node::Until(a, b) => {
                let (a, b) = (self.lower(a, view.at_tick())?, self.lower(b, view.at_tick())?);
                return Ok(self.until(true, a, b, view));
            }
            Node::Linear(op, operands) => return self.operator(formula, *op, operands, view),
            Node::Temporal(..) => Diagnostic::error("a time bound needs a path quantifier, since only CTL has bounds")
                .help("write `AF<=50ms p`, or count cycles with `next_e[0:5](p)`"),
            Node::Quantified(..) => Diagnostic::error("a path quantifier is CTL, and only LTL and PSL can stand here")
                .help("write `G p` for `AG p`, and `F p` for `AF p`"),
            _ => Diagnostic::error("only data can be compared or computed on")
                .help("for two formulas, write `<->` or `xor`"),
        };
        // It may be met again in another view.
        if self.conditions.insert(formula, Ltl::FALSE).is_none() {
            self.errors.push(error.at(formula.span));
        }
        Ok(Value::TRUE)
    }
}
