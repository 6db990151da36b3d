//! Moves an effect's assumptions into its guard, by running it on expressions over the state before the step.

use model::{Expr, LocalId, Network, Place, SlotId, Stmt};
use rustc_hash::FxHashMap;

use super::{Refused, rebuilt};

/// A value whose expression outgrows this counts as unknown.
const MAX_VALUE: usize = 20_000;

/// Stands for whether the step has failed. An error outranks a later assumption.
const FAILED: Expr = Expr::Local(LocalId(u32::MAX));

/// What has been written, by slot or local. The value is missing where no expression of a fair size tells it.
#[derive(Clone, Default)]
struct Written(FxHashMap<Expr, Option<Expr>>);

/// The condition under which no assumption of an effect without choices is false.
pub fn passes(effect: &[Stmt], network: &Network) -> Refused<Expr> {
    let relevant = effect.iter().rposition(assumes).map_or(0, |last| last + 1);
    Written::default()
        .run(&effect[..relevant], network)
        .ok_or("a step that needs a long computation to tell whether it can happen".into())
}

/// False only where an effect without choices leaves the state as it is.
pub fn changes(effect: &[Stmt], network: &Network) -> Expr {
    let mut written = Written::default();
    if written.run(effect, network).is_none() {
        return Expr::TRUE;
    }
    let slots = (0..network.slots.len()).map(|at| Expr::Slot(SlotId::at(at)));
    let differs = |slot: Expr| match written.0.get(&slot)? {
        Some(value) => Some(!Expr::equal(value.clone(), slot)),
        None => Some(Expr::TRUE),
    };
    Expr::any([written.value(&FAILED).unwrap_or(Expr::TRUE)].into_iter().chain(slots.filter_map(differs)))
}

fn assumes(statement: &Stmt) -> bool {
    let mut found = false;
    statement.walk(&mut |inner| found |= matches!(inner, Stmt::Assume(_)));
    found
}

fn either(condition: Option<&Expr>, then: Option<Expr>, otherwise: Option<Expr>) -> Option<Expr> {
    match condition {
        _ if then == otherwise => then,
        Some(Expr::Const(value)) => {
            if *value == 0 {
                otherwise
            } else {
                then
            }
        }
        _ => Some(Expr::select(condition?.clone(), then?, otherwise?)),
    }
}

impl Written {
    fn value(&self, expr: &Expr) -> Option<Expr> {
        let found = match expr {
            Expr::Slot(_) => self.0.get(expr).cloned().unwrap_or_else(|| Some(expr.clone())),
            Expr::Local(_) => self.0.get(expr).cloned().unwrap_or(Some(Expr::Const(0))),
            Expr::Element { first, len, index } => {
                let index = self.value(index)?;
                let mut element = Some(Expr::element(*first, *len, index.clone()));
                for (at, slot) in (0..).zip(first.0..first.0 + len) {
                    if let Some(value) = self.0.get(&SlotId(slot).into()) {
                        element = either(Some(&Expr::equal(index.clone(), at)), value.clone(), element);
                    }
                }
                element
            }
            _ => rebuilt(expr, &mut |operand| self.value(operand)),
        };
        found.filter(|value| value.size() <= MAX_VALUE)
    }

    fn set(&mut self, name: impl Into<Expr>, value: Option<Expr>) {
        self.0.insert(name.into(), value.filter(|value| value.size() <= MAX_VALUE));
    }

    /// Gives the condition under which the statements pass.
    fn run(&mut self, statements: &[Stmt], network: &Network) -> Option<Expr> {
        let mut conditions = Vec::new();
        for statement in statements {
            match statement {
                Stmt::Assign(Place::Slot(slot), value) => self.set(*slot, self.value(value)),
                Stmt::Assign(Place::Local(local), value) => self.set(*local, self.value(value)),
                Stmt::Assign(Place::Element { first, len, index }, value) => {
                    let (index, value) = (self.value(index), self.value(value));
                    for (at, slot) in (0..).zip((first.0..first.0 + len).map(SlotId)) {
                        let is_here = index.clone().map(|index| Expr::equal(index, at));
                        self.set(slot, either(is_here.as_ref(), value.clone(), self.value(&slot.into())));
                    }
                }
                Stmt::Forget(slot) => self.set(*slot, Some(network.slot(*slot).initial.into())),
                Stmt::Fail(_) => self.set(FAILED, Some(Expr::TRUE)),
                Stmt::Assume(condition) => conditions.push(Expr::any([self.value(&FAILED)?, self.value(condition)?])),
                Stmt::If(condition, then, otherwise) => {
                    let (condition, mut taken) = (self.value(condition), self.clone());
                    conditions.push(either(
                        condition.as_ref(),
                        taken.run(then, network),
                        self.run(otherwise, network),
                    )?);
                    let names =
                        taken.0.keys().chain(self.0.keys()).filter(|name| taken.0.get(name) != self.0.get(name));
                    let joined = names
                        .map(|name| (name.clone(), either(condition.as_ref(), taken.value(name), self.value(name))));
                    joined.collect::<Vec<_>>().into_iter().for_each(|(name, value)| self.set(name, value));
                }
                Stmt::While(..) if assumes(statement) => return None,
                Stmt::While(..) => {
                    statement.writes(&mut |slot| self.set(slot, None));
                    statement.writes_locals(&mut |local| self.set(local, None));
                    statement
                        .walk(&mut |inner| self.0.extend(matches!(inner, Stmt::Fail(_)).then_some((FAILED, None))));
                }
                Stmt::Choose(..) | Stmt::Mark(_) => {}
            }
        }
        Some(Expr::all(conditions))
    }
}
