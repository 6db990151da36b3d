//! Tells whether the turns of a `forall` give one result in any order, so that one order will do.
//!
//! They do if each writes only its own elements of arrays, and gathers into variables that nothing else reads.

use model::BinaryOp;

use crate::behavior::program::{Action, Elements, Loop, ObjectId, Place, Root, Step, Value};

pub fn commutes(each: &Loop, is_private: impl Fn(ObjectId) -> bool) -> bool {
    let mut uses = Uses::default();
    match &each.over {
        Elements::Range(..) => uses.index = Some(each.variable),
        Elements::Array(Place { root: Root::Object(array), .. }, _) => uses.all.push((*array, Use::Other)),
        _ => {}
    }
    if !uses.actions(&each.body) {
        return false;
    }
    uses.all.sort_by_key(|(object, _)| *object);
    uses.written.sort_unstable();
    uses.all.chunk_by(|a, b| a.0 == b.0).all(|alike| {
        let (object, first) = alike[0];
        is_private(object)
            && (uses.written.binary_search(&object).is_err() || alike.iter().all(|(_, other)| *other == first))
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// The step of its path at which the loop's variable is the index.
    OwnElement(usize),
    Sum,
    Product,
    /// It is set to this constant, always or by `and` or `or`.
    Latch(i64),
    Other,
}

#[derive(Default)]
struct Uses {
    index: Option<ObjectId>,
    all: Vec<(ObjectId, Use)>,
    written: Vec<ObjectId>,
}

fn whole_object(value: &Value) -> Option<ObjectId> {
    match value {
        Value::Read(place) if let (Root::Object(object), []) = (&place.root, &place.steps[..]) => Some(*object),
        _ => None,
    }
}

/// The operands of a value that gathers, each with whether it may be the variable that is gathered into.
fn operands<'v>(value: &'v Value, kind: Use, may_gather: bool, found: &mut Vec<(&'v Value, bool)>) {
    match (value, kind) {
        (Value::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b), Use::Sum)
        | (Value::Binary(op @ BinaryOp::Mul, a, b), Use::Product) => {
            operands(a, kind, may_gather, found);
            operands(b, kind, may_gather && *op != BinaryOp::Sub, found);
        }
        (Value::And(parts), Use::Latch(0)) | (Value::Or(parts), Use::Latch(1)) => {
            found.extend(parts.iter().map(|part| (part, true)))
        }
        _ => found.push((value, may_gather)),
    }
}

/// Each method tells whether it met only what this analysis understands.
impl Uses {
    fn kind(&self, place: &Place) -> Use {
        let is_own = |step: &Step| match step {
            Step::Index(index) => self.index.is_some() && whole_object(index) == self.index,
            Step::Field(_) => false,
        };
        place.steps.iter().position(is_own).map_or(Use::Other, Use::OwnElement)
    }

    fn value(&mut self, value: &Value) -> bool {
        let mut is_pure = true;
        value.walk(&mut |part| match part {
            Value::Read(place) if let Root::Object(object) = place.root => self.all.push((object, self.kind(place))),
            Value::Next(_) | Value::Take(_) | Value::Updated(_) => is_pure = false,
            _ => {}
        });
        is_pure
    }

    fn assignment(&mut self, object: ObjectId, place: &Place, value: &Value) -> bool {
        let kind = match value {
            _ if !place.steps.is_empty() => self.kind(place),
            Value::Const(constant) => Use::Latch(*constant),
            Value::And(_) => Use::Latch(0),
            Value::Or(_) => Use::Latch(1),
            Value::Binary(BinaryOp::Mul, ..) => Use::Product,
            _ => Use::Sum,
        };
        self.all.push((object, kind));
        self.written.push(object);
        let mut rest = Vec::new();
        operands(value, kind, true, &mut rest);
        if place.steps.is_empty() && !matches!(value, Value::Const(_)) {
            let is_own = |&(operand, may_gather): &(&Value, bool)| may_gather && whole_object(operand) == Some(object);
            let Some(own) = rest.iter().position(is_own) else { return false };
            rest.remove(own);
        }
        kind != Use::Other
            && rest.into_iter().map(|(operand, _)| operand).chain(place.indices()).all(|read| self.value(read))
    }

    fn actions(&mut self, actions: &[Action]) -> bool {
        actions.iter().all(|action| match action {
            Action::Assign(place @ Place { root: Root::Object(object), .. }, value) => {
                self.assignment(*object, place, value)
            }
            Action::If(branches, otherwise) => {
                branches.iter().all(|(condition, then)| self.value(condition) && self.actions(then))
                    && self.actions(otherwise)
            }
            _ => false,
        })
    }
}
