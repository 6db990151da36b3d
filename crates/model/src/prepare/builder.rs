//! Follows one rule from its guard to its end, and adds its values to a flow.

use rustc_hash::FxHashMap;

use super::flow::{Flow, Location, Origin, RuleFlow, Use, ValueId};
use crate::{BinaryOp, Choices, Expr, LocalId, Network, Place, Range, Rule, SlotId, Stmt, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Variable {
    Slot(SlotId),
    Local(LocalId),
}

type Writes = FxHashMap<Variable, ValueId>;

pub(super) struct Builder<'a> {
    network: &'a Network,
    flow: &'a mut Flow,
    is_start: bool,
    /// Where a component must have been, when the step began, for the code at hand to run.
    location: Option<Location>,
    entries: FxHashMap<(SlotId, Option<Location>), ValueId>,
    written: Writes,
    /// What each write replaced, so that a branch can be taken back.
    undo: Vec<(Variable, Option<ValueId>)>,
    /// Stands for the conditions under which the code at hand runs.
    context: Option<ValueId>,
    choices: Vec<(ValueId, Choices)>,
}

impl<'a> Builder<'a> {
    pub fn new(network: &'a Network, flow: &'a mut Flow, is_start: bool, location: Option<Location>) -> Self {
        let (entries, written, undo, choices) = Default::default();
        Self { network, flow, is_start, location, entries, written, undo, context: None, choices }
    }

    pub fn rule(mut self, rule: &Rule) {
        self.test(&rule.guard);
        self.block(&rule.effect);
        let mut exits = Vec::new();
        for (variable, value) in self.written {
            if let Variable::Slot(slot) = variable {
                self.flow.values[slot.index()].inputs.push((value, Use::Copy));
                exits.push((slot, value));
            }
        }
        exits.sort_unstable();
        self.flow.rules.push(RuleFlow { exits, choices: self.choices });
    }

    fn read(&mut self, variable: Variable) -> ValueId {
        match (self.written.get(&variable), variable) {
            (Some(&value), _) => value,
            (None, Variable::Local(_)) => self.flow.constant(0),
            (None, Variable::Slot(slot)) if self.is_start => self.flow.constant(self.network.slot(slot).initial),
            (None, Variable::Slot(slot)) => *self.entries.entry((slot, self.location)).or_insert_with(|| {
                let stored = vec![(ValueId(slot.0), Use::Copy)];
                self.flow.add(Origin::Entry(slot, self.location), self.network.slot(slot).range, stored)
            }),
        }
    }

    fn write(&mut self, variable: Variable, value: ValueId) {
        self.undo.push((variable, self.written.insert(variable, value)));
    }

    /// A value that depends on the context and on `input`.
    fn in_context(&mut self, input: Option<(ValueId, Use)>) -> ValueId {
        let inputs = self.context.map(|context| (context, Use::Truth)).into_iter().chain(input).collect();
        self.flow.add(Origin::Computed, Range::BOOL, inputs)
    }

    fn observe(&mut self, input: Option<(ValueId, Use)>) {
        let value = self.in_context(input);
        self.flow.observed.push(value);
    }

    pub fn test(&mut self, condition: &Expr) {
        let value = self.expr(condition);
        self.observe(Some((value, Use::Truth)));
    }

    fn check(&mut self, value: ValueId, range: Range) {
        if !range.covers(self.flow.value(value).range) {
            self.observe(Some((value, Use::Bounds(range))));
        }
    }

    /// Makes what follows depend on `condition`, and gives the context to come back to.
    fn enter(&mut self, condition: ValueId) -> Option<ValueId> {
        let inner = if self.context.is_some() { self.in_context(Some((condition, Use::Truth))) } else { condition };
        self.context.replace(inner)
    }

    fn index(&mut self, index: &Expr, len: u32) -> (ValueId, Use) {
        let index = self.expr(index);
        self.check(index, Range::new(0, i64::from(len) - 1));
        (index, Use::Index(len))
    }

    fn expr(&mut self, expr: &Expr) -> ValueId {
        match expr {
            Expr::Const(value) => self.flow.constant(*value),
            Expr::Slot(slot) => self.read(Variable::Slot(*slot)),
            Expr::Local(local) => self.read(Variable::Local(*local)),
            Expr::Element { first, len, index } => {
                let index = self.index(index, *len);
                let elements: Vec<_> = elements(*first, *len).map(|element| self.read(element)).collect();
                self.flow.one_of(elements, index)
            }
            Expr::Unary(op, a) => {
                let (range, how) =
                    if *op == UnaryOp::Not { (Range::BOOL, Use::Truth) } else { (Range::ALL, Use::Unary(*op)) };
                let a = self.expr(a);
                self.flow.add(Origin::Computed, range, vec![(a, how)])
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.expr(a), self.expr(b));
                self.binary(*op, a, b)
            }
            Expr::And(parts) | Expr::Or(parts) => {
                let outer = (self.context, self.location);
                let goes_on = if matches!(expr, Expr::And(_)) { BinaryOp::Eq } else { BinaryOp::Ne };
                let mut inputs = Vec::with_capacity(parts.len());
                for part in parts {
                    if let Some(&(before, _)) = inputs.last() {
                        self.enter(before);
                    }
                    inputs.push((self.expr(part), Use::Truth));
                    // A rule without a location, such as the passing of time, may test each component's in turn.
                    let tested = self.flow.location(part, goes_on);
                    let is_unmoved = |(control, _): &Location| !self.written.contains_key(&Variable::Slot(*control));
                    self.location = self.location.or(tested.filter(is_unmoved));
                }
                (self.context, self.location) = outer;
                self.flow.add(Origin::Computed, Range::BOOL, inputs)
            }
            Expr::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                let outer = self.enter(condition);
                let both = [self.expr(then), self.expr(otherwise)];
                self.context = outer;
                self.flow.one_of(both, (condition, Use::Truth))
            }
            Expr::Within { value, range, .. } => {
                let value = self.expr(value);
                self.check(value, *range);
                let passing = range.meet(self.flow.value(value).range).unwrap_or(*range);
                self.flow.add(Origin::Copy, passing, vec![(value, Use::Copy)])
            }
        }
    }

    /// A result past 64 bits is a limit of ours and no error of the model, so it alone keeps no value alive.
    fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        let (left, right) = (self.flow.value(a).range, self.flow.value(b).range);
        let inputs =
            vec![(a, Use::Binary { op, other: b, is_left: true }), (b, Use::Binary { op, other: a, is_left: false })];
        let result = self.flow.add(Origin::Computed, crate::interval::binary(op, left, right).0, inputs);
        match op {
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mod | BinaryOp::FloatDiv if right.contains(0) => {
                self.observe(Some((b, Use::Truth)));
            }
            BinaryOp::Pow | BinaryOp::ShiftRight => self.check(b, Range::new(0, i64::MAX)),
            BinaryOp::FloatPow => self.observe(Some((result, Use::Truth))),
            _ => {}
        }
        result
    }

    fn block(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::Assign(place, value) => {
                    let value = self.expr(value);
                    self.assign(place, value);
                }
                Stmt::Choose(local, among) => {
                    // A trace lists its choices, so it matters whether this one is made.
                    self.observe(None);
                    let value = self.flow.add(Origin::Computed, among.range(self.network), Vec::new());
                    self.choices.push((value, among.clone()));
                    self.write(Variable::Local(*local), value);
                }
                Stmt::Assume(condition) => self.test(condition),
                Stmt::If(condition, then, otherwise) => self.branch(condition, [then, otherwise]),
                Stmt::While(condition, body) => self.repeat(condition, body),
                Stmt::Fail(_) | Stmt::Mark(_) => self.observe(None),
                Stmt::Forget(slot) => {
                    let initial = self.flow.constant(self.network.slot(*slot).initial);
                    self.write(Variable::Slot(*slot), initial);
                }
            }
        }
    }

    fn assign(&mut self, place: &Place, value: ValueId) {
        match place {
            Place::Slot(slot) => self.write(Variable::Slot(*slot), value),
            Place::Local(local) => self.write(Variable::Local(*local), value),
            Place::Element { first, len, index } => {
                let index = self.index(index, *len);
                for element in elements(*first, *len) {
                    let old = self.read(element);
                    let new = self.flow.one_of([old, value], index);
                    self.write(element, new);
                }
            }
        }
    }

    /// Follows `statements`, takes their writes back and returns them.
    fn aside(&mut self, statements: &[Stmt]) -> Writes {
        let mark = self.undo.len();
        self.block(statements);
        let mut writes = Writes::default();
        for (variable, old) in self.undo.drain(mark..).rev() {
            writes.entry(variable).or_insert(self.written[&variable]);
            match old {
                Some(old) => self.written.insert(variable, old),
                None => self.written.remove(&variable),
            };
        }
        writes
    }

    fn branch(&mut self, condition: &Expr, arms: [&Vec<Stmt>; 2]) {
        let condition = self.expr(condition);
        let outer = self.enter(condition);
        let arms = arms.map(|arm| self.aside(arm));
        self.context = outer;
        for &variable in arms[0].keys().chain(arms[1].keys().filter(|variable| !arms[0].contains_key(variable))) {
            let both = arms.each_ref().map(|arm| arm.get(&variable).copied().unwrap_or_else(|| self.read(variable)));
            let joined = self.flow.one_of(both, (condition, Use::Truth));
            self.write(variable, joined);
        }
    }

    fn repeat(&mut self, condition: &Expr, body: &[Stmt]) {
        let mut changing = Vec::new();
        for statement in body {
            statement.writes(&mut |slot| changing.push(Variable::Slot(slot)));
            statement.writes_locals(&mut |local| changing.push(Variable::Local(local)));
        }
        changing.sort_unstable();
        changing.dedup();
        for variable in changing {
            let before = self.read(variable);
            let head = self.flow.add(Origin::Copy, Range::ALL, vec![(before, Use::Copy)]);
            self.write(variable, head);
        }
        // The loop may never end, so its condition is observed, and the body needs no context of its own.
        self.test(condition);
        for (variable, value) in self.aside(body) {
            self.flow.values[self.written[&variable].index()].inputs.push((value, Use::Copy));
        }
    }
}

fn elements(first: SlotId, len: u32) -> impl Iterator<Item = Variable> {
    (first.0..first.0 + len).map(|slot| Variable::Slot(SlotId(slot)))
}
