//! The operators that only LTL and PSL have, in terms of the basic ones.

use super::view::{Value, View};
use super::{Lowered, Lowering, spend};
use crate::{Formula, Ltl, Operator};

impl Lowering<'_, '_> {
    /// `whole` is `op` on `operands`.
    pub fn operator(&mut self, whole: &Formula, op: Operator, operands: &[Formula], view: View) -> Lowered {
        let (a, b, tick) = (&operands[0], &operands[operands.len() - 1], view.at_tick());
        Ok(match op {
            Operator::Until { strong, inclusive } => {
                let (kept, goal) = (self.lower(a, tick)?, self.lower(b, tick)?);
                let goal = if inclusive { self.all(&[kept, goal]) } else { goal };
                self.until(strong, kept, goal, view)
            }
            Operator::Before { strong, inclusive } => {
                let (goal, kept) = (self.lower(a, tick)?, self.negation(b, tick)?);
                let goal = if inclusive { goal } else { self.all(&[kept, goal]) };
                self.until(strong, kept, goal, view)
            }
            Operator::Release { strong } => {
                let (kept, goal) = (self.negation(a, !tick)?, self.negation(b, !tick)?);
                !self.until(!strong, kept, goal, !view)
            }
            Operator::Never if !a.is_sequence() => {
                let kept = self.negation(a, tick)?;
                self.until(false, kept, !Value::TRUE, view)
            }
            Operator::Next { strong, every, first, last } => {
                let wait = |_: &mut Self, value, _| value;
                self.counted(strong, every, first..=last, a, view, wait)?
            }
            Operator::NextEvent { strong, every, first, last } => {
                let event = self.condition(a);
                let (absent, present) = (self.letter(!event, view), self.letter(event, view));
                let wait = |this: &mut Self, value, view| {
                    let goal = this.all(&[present, value]);
                    this.until(strong, absent, goal, view)
                };
                self.counted(strong, every, first - 1..=last - 1, b, tick, wait)?
            }
            Operator::Abort { synchronous } => {
                let parts = [self.condition(b), !view.reject, if synchronous { view.clock } else { Ltl::TRUE }];
                let aborts = self.formulas.and(parts);
                let accept = self.formulas.or([view.accept, aborts]);
                self.lower(a, View { accept, ..view })?
            }
            Operator::Clocked => {
                let clock = self.condition(b);
                self.lower(a, view.clocked(clock))?
            }
            Operator::Yesterday { .. }
            | Operator::Once
            | Operator::Historically
            | Operator::Since
            | Operator::Triggered => self.past(op, a, b, view)?,
            Operator::Never => self.never(a, view)?,
            Operator::SuffixImplies { overlapping } => self.suffix_implication(a, overlapping, b, view)?,
            Operator::Strong => self.matches(a, true, view)?,
            Operator::Braced | Operator::Join(_) | Operator::Repeat(..) => self.matches(whole, false, view)?,
        })
    }

    /// `operand` after each number of `steps`, or after some. Each step is a `next`, and `wait` comes before the
    /// first and after each.
    fn counted(
        &mut self,
        strong: bool,
        every: bool,
        steps: std::ops::RangeInclusive<u32>,
        operand: &Formula,
        view: View,
        wait: impl Fn(&mut Self, Value, View) -> Value,
    ) -> Lowered {
        let mut later = None;
        for step in (0..=*steps.end()).rev() {
            spend(&mut self.fuel, 1)?;
            let view = if step == 0 { view } else { view.at_tick() };
            let mut parts = Vec::from_iter(later.map(|later| self.next(strong, later, view)));
            if steps.contains(&step) {
                parts.push(self.lower(operand, view)?);
            }
            let value = self.junction(every, &parts);
            later = Some(wait(self, value, view));
        }
        Ok(later.expect("there is always a step 0"))
    }

    /// PSL has no past operators. Here each is a condition at a tick, on the word as it was without any abort.
    fn past(&mut self, op: Operator, a: &Formula, b: &Formula, view: View) -> Lowered {
        let whole = View::WHOLE.clocked(view.clock).at_tick();
        let (a, b) = (self.lower(a, whole)?.now, self.lower(b, whole)?.now);
        let (negated, kept, start) = match op {
            Operator::Yesterday { strong } => (!strong, Ltl::FALSE, b.negated_if(!strong)),
            Operator::Once => (false, Ltl::TRUE, b),
            Operator::Historically => (true, Ltl::TRUE, !b),
            Operator::Since => (false, a, b),
            _ => (true, !a, !b),
        };
        let (kept, start) = (self.formulas.or([!view.clock, kept]), self.formulas.and([view.clock, start]));
        let mut condition = self.formulas.since(kept, start);
        if matches!(op, Operator::Yesterday { .. }) {
            condition = self.formulas.yesterday(condition);
        }
        Ok(self.sampled(condition.negated_if(negated), view))
    }
}
