//! `for`, and the actions that may run in any order: `forall` and sets.

use base::Span;
use model::{BinaryOp, Choices, Expr, MarkKind, Range, SlotId, Stmt};
use rustc_hash::FxHashMap;

use super::actions::Operand;
use super::build::{branch, increment, less, plus, positive};
use super::code::{Op, may_split, reads, writes};
use super::emit::{Bound, Emitter};
use crate::behavior::program::{Action, Elements, Loop, ObjectId, Place, Root, Step, Value};
use crate::behavior::system::member;
use crate::behavior::types::Shape;

/// The most turns of a `forall`, and the most actions in a set, whose every order is explored.
const MOST_TURNS: i64 = 4;
const MOST_MEMBERS: i64 = 6;

impl<'w> Emitter<'w, '_> {
    pub fn iterate(&mut self, each: &'w Loop) {
        let object = self.frame.program.object(each.variable);
        let variable = self.scratch_view(&member(&self.frame.name, &object.name), &object.ty, object.span, false);
        self.frame.objects[each.variable.index()] = Some(Bound { view: variable.clone(), shared: None });
        let turn = |e: &mut Self, operand: Operand| {
            e.store(&operand, &variable, each.span);
            e.actions(&each.body);
        };
        let is_ordered = !each.is_unordered || self.commutes(each);
        match &each.over {
            Elements::Range(lo, hi) => {
                let [lo, hi] = [lo, hi].map(|bound| {
                    let value = self.scalar(bound);
                    self.spill(value, Range::ALL)
                });
                let count = plus(Expr::binary(BinaryOp::Sub, hi, lo.clone()), 1);
                self.turns(count, is_ordered, MOST_TURNS, each.span, |e, at| turn(e, Operand::Number(plus(lo, at))));
            }
            Elements::Array(place) => {
                let array = self.locate(place);
                let Shape::Array(shape) = &array.view.ty.shape else { return };
                self.turns(i64::from(shape.len).into(), is_ordered, MOST_TURNS, each.span, |e, at| {
                    let element = e.read(Bound { view: array.view.element(at), ..array.clone() }, each.span);
                    turn(e, Operand::Data(element));
                });
            }
            Elements::Queue(port) => {
                let count = self.scalar(&Value::Count(port.clone()));
                let count = self.spill(count, Range::new(0, i64::MAX));
                // Items only come out oldest first.
                self.turns(count, is_ordered, 1, each.span, |e, _| {
                    let item = e.operand(&Value::Next(port.clone()));
                    turn(e, item);
                });
            }
        }
    }

    /// Runs a body for each position below `count`: in order, or else in every order if there are at most `most`.
    fn turns(&mut self, count: Expr, is_ordered: bool, most: i64, span: Span, body: impl FnOnce(&mut Self, SlotId)) {
        let range = Range::new(0, if let Expr::Const(count) = count { count.max(0) } else { i64::MAX });
        let done = self.scratch_slot(range);
        self.push(Stmt::assign(done, 0));
        let mut pick = Vec::new();
        let mut position = done;
        if !is_ordered {
            position = self.scratch_slot(range);
            let (taken, choice) = (self.scratch_slot(Range::new(0, (1 << most) - 1)), self.net.local());
            self.push(Stmt::assign(taken, 0));
            let bit = Expr::binary(BinaryOp::Pow, 2, choice);
            let is_taken = Expr::binary(BinaryOp::Rem, Expr::binary(BinaryOp::Div, taken, bit.clone()), 2);
            let any = vec![
                Stmt::Choose(choice, Choices::Range(Range::new(0, most.min(range.hi.max(1)) - 1))),
                Stmt::Assume(Expr::all([less(choice, count.clone()), !positive(is_taken)])),
                Stmt::assign(taken, plus(taken, bit)),
                Stmt::assign(position, choice),
            ];
            let message =
                format!("the order of these actions may matter, and with more than {most} only one order is tried");
            let next = vec![self.net.mark(MarkKind::Sampled, message, span), Stmt::assign(position, done)];
            pick = branch(less(most, count.clone()), next, any);
        }
        let turn = self.perhaps(|e| {
            e.extend(pick);
            e.scoped(|e| body(e, position));
            e.push(increment(done));
        });
        self.ops.push(Op::While(less(done, count), turn));
    }

    pub fn action_set(&mut self, members: &'w [Vec<Action>], span: Span) {
        let members: Vec<_> = members.iter().map(|member| self.perhaps(|e| e.actions(member))).collect();
        let mut writer = FxHashMap::default();
        let mut is_ordered = self.runner.times.is_none() || !members.iter().any(|member| may_split(member));
        for (index, member) in members.iter().enumerate() {
            is_ordered &= writes(member).into_iter().all(|slot| writer.insert(slot, index).is_none());
        }
        for (index, member) in members.iter().enumerate() {
            is_ordered &= reads(member).iter().all(|slot| writer.get(slot).is_none_or(|&other| other == index));
        }
        if is_ordered {
            return self.ops.extend(members.into_iter().flatten());
        }
        self.turns((members.len() as i64).into(), false, MOST_MEMBERS, span, |e, position| {
            for (at, member) in (0..).zip(members) {
                e.branch(Expr::equal(position, at), member, Vec::new());
            }
        });
    }

    /// Whether the turns of a loop surely give the same result in any order: each writes only its own elements of
    /// private arrays, or adds to a sum that nothing else reads.
    fn commutes(&self, each: &Loop) -> bool {
        let mut uses =
            Uses { index: matches!(each.over, Elements::Range(..)).then_some(each.variable), ..Uses::default() };
        let is_private =
            |object: &ObjectId| self.frame.objects[object.index()].as_ref().is_none_or(|bound| bound.shared.is_none());
        uses.actions(&each.body)
            && uses.written.iter().all(|written| {
                uses.reads.iter().chain(&uses.written).all(|other| other.0 != written.0 || other == written)
            })
            && uses.written.iter().chain(&uses.reads).all(|(object, _)| is_private(object))
            && !matches!(&each.over, Elements::Array(Place { root: Root::Object(array), .. }) if uses.written.iter().any(|(object, _)| object == array))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// The step of its path at which the loop's variable is the index.
    OwnElement(usize),
    Sum,
    Other,
}

#[derive(Default)]
struct Uses {
    index: Option<ObjectId>,
    reads: Vec<(ObjectId, Use)>,
    written: Vec<(ObjectId, Use)>,
}

fn whole_object(value: &Value) -> Option<ObjectId> {
    match value {
        Value::Read(place) if let (Root::Object(object), []) = (&place.root, &place.steps[..]) => Some(*object),
        _ => None,
    }
}

impl Uses {
    fn kind(&self, place: &Place) -> Use {
        let is_own = |step: &Step| matches!(step, Step::Index(index) if self.index.is_some() && whole_object(index) == self.index);
        place.steps.iter().position(is_own).map_or(Use::Other, Use::OwnElement)
    }

    /// Each of these tells whether it met only what this analysis understands.
    fn value(&mut self, value: &Value) -> bool {
        let mut is_pure = true;
        value.walk(&mut |part| match part {
            Value::Read(place) if let Root::Object(object) = place.root => self.reads.push((object, self.kind(place))),
            Value::Next(_) | Value::Take(_) => is_pure = false,
            _ => {}
        });
        is_pure
    }

    fn actions(&mut self, actions: &[Action]) -> bool {
        actions.iter().all(|action| match action {
            Action::Assign(place @ Place { root: Root::Object(object), .. }, value) => {
                let (kind, rest) = match value {
                    Value::Binary(BinaryOp::Add, sum, term)
                        if place.steps.is_empty() && whole_object(sum) == Some(*object) =>
                    {
                        (Use::Sum, &**term)
                    }
                    _ => (self.kind(place), value),
                };
                self.written.push((*object, kind));
                kind != Use::Other && self.value(rest) && place.indices().all(|index| self.value(index))
            }
            Action::If(branches, otherwise) => {
                branches.iter().all(|(condition, then)| self.value(condition) && self.actions(then))
                    && self.actions(otherwise)
            }
            _ => false,
        })
    }
}
