//! Follows each rule from its guard to its end, and adds its values to a flow.

use rustc_hash::FxHashMap;

use super::cases::{Cases, result_range};
use super::flow::{Flow, Input, Location, LocationId, Origin, RuleFlow, Use, ValueId};
use crate::{BinaryOp, Choices, Expr, LocalId, Network, Place, Range, Rule, SlotId, Stmt, UnaryOp, interval};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Slot(SlotId),
    Local(LocalId),
}

/// In the order of the variables.
type Writes = Vec<(Variable, ValueId)>;

pub(super) struct Builder<'a> {
    network: &'a Network,
    flow: &'a mut Flow,
    is_start: bool,
    /// Where a component must have been, when the step began, for the code at hand to run.
    location: Option<LocationId>,
    /// For each slot, the entry that was made last. It serves until the location changes.
    entries: Vec<Option<ValueId>>,
    /// The results of the rule's operations so far.
    results: FxHashMap<(BinaryOp, ValueId, ValueId), ValueId>,
    /// What the rule has written to each slot, and then to each local.
    written: Vec<Option<ValueId>>,
    /// What each write replaced, so that a branch can be taken back.
    undo: Vec<(Variable, Option<ValueId>)>,
    /// The conditions that decide whether the code at hand runs, and how many of them are observed already.
    context: Vec<ValueId>,
    observed_context: usize,
    choices: Vec<(ValueId, Choices)>,
    cases: Cases,
}

impl<'a> Builder<'a> {
    pub fn new(network: &'a Network, flow: &'a mut Flow) -> Self {
        let locals = network.rules.iter().fold(network.start.locals, |most, rule| most.max(rule.locals));
        Self {
            network,
            flow,
            is_start: false,
            location: None,
            entries: vec![None; network.slots.len()],
            results: FxHashMap::default(),
            written: vec![None; network.slots.len() + locals as usize],
            undo: Vec::new(),
            context: Vec::new(),
            observed_context: 0,
            choices: Vec::new(),
            cases: Cases::default(),
        }
    }

    pub fn rule(&mut self, rule: &Rule) {
        self.arrive(rule.location().filter(|_| !self.is_start));
        self.test(&rule.guard);
        let as_exit = |(variable, value)| if let Variable::Slot(slot) = variable { Some((slot, value)) } else { None };
        let exits = self.aside(&rule.effect).into_iter().filter_map(as_exit).collect();
        self.flow.rules.push(RuleFlow { exits, choices: std::mem::take(&mut self.choices) });
        (self.location, self.results) = Default::default();
    }

    pub fn start(mut self) {
        self.is_start = true;
        self.rule(&self.network.start);
    }

    fn arrive(&mut self, location: Option<Location>) {
        self.location = location.map(|_| LocationId::at(self.flow.locations.len()));
        self.flow.locations.extend(location);
    }

    fn written(&mut self, variable: Variable) -> &mut Option<ValueId> {
        &mut self.written[match variable {
            Variable::Slot(slot) => slot.index(),
            Variable::Local(local) => self.network.slots.len() + local.index(),
        }]
    }

    fn read(&mut self, variable: Variable) -> ValueId {
        match (*self.written(variable), variable) {
            (Some(value), _) => value,
            (None, Variable::Local(_)) => self.flow.constant(0),
            (None, Variable::Slot(slot)) if self.is_start => self.flow.constant(self.network.slot(slot).initial),
            (None, Variable::Slot(slot)) => {
                let (origin, entry) = (Origin::Entry(self.location), &mut self.entries[slot.index()]);
                entry.take_if(|entry| self.flow.value(*entry).origin != origin);
                let stored = [(ValueId(slot.0), Use::Copy)];
                *entry.get_or_insert_with(|| self.flow.add(origin, self.network.slot(slot).range, stored))
            }
        }
    }

    fn write(&mut self, variable: Variable, value: ValueId) {
        let old = self.written(variable).replace(value);
        self.undo.push((variable, old));
    }

    /// Notes that it matters whether the code at hand runs, and what `input` is there.
    fn observe(&mut self, input: Option<Input>) {
        let conditions = self.context[self.observed_context..].iter().map(|&condition| (condition, Use::Truth));
        self.flow.observed.extend(conditions.chain(input));
        self.observed_context = self.context.len();
    }

    /// Goes back to the first `depth` conditions of the context.
    fn leave(&mut self, depth: usize) {
        self.context.truncate(depth);
        self.observed_context = self.observed_context.min(depth);
    }

    pub fn test(&mut self, condition: &Expr) {
        let value = self.expr(condition);
        self.observe(Some((value, Use::Truth)));
    }

    fn check(&mut self, value: ValueId, range: Range) {
        if !range.covers(self.flow.value(value).range) {
            let bounds = Use::Bounds(self.flow.constant(range.lo), self.flow.constant(range.hi));
            self.observe(Some((value, bounds)));
        }
    }

    /// The use of an index, and the elements that it may name.
    fn index(&mut self, first: SlotId, len: u32, index: &Expr) -> (Input, impl Iterator<Item = Variable> + use<>) {
        let (index, all) = (self.expr(index), Range::new(0, i64::from(len) - 1));
        self.check(index, all);
        let named = all.meet(self.flow.value(index).range).unwrap_or(all);
        ((index, Use::Index(len)), (named.lo..=named.hi).map(move |at| Variable::Slot(SlotId(first.0 + at as u32))))
    }

    fn expr(&mut self, expr: &Expr) -> ValueId {
        match expr {
            Expr::Const(value) => self.flow.constant(*value),
            Expr::Slot(slot) => self.read(Variable::Slot(*slot)),
            Expr::Local(local) => self.read(Variable::Local(*local)),
            Expr::Element { first, len, index } => {
                let (index, elements) = self.index(*first, *len, index);
                let elements: Vec<_> = elements.map(|element| self.read(element)).collect();
                self.flow.one_of(Origin::Copy, &elements, index)
            }
            Expr::Unary(UnaryOp::Not, a) => {
                let (a, zero) = (self.expr(a), self.flow.constant(0));
                self.binary(BinaryOp::Eq, a, zero)
            }
            Expr::Unary(op, a) => {
                let a = self.expr(a);
                self.flow.fold(Origin::Computed, interval::unary(*op, self.flow.value(a).range), [(a, Use::Unary(*op))])
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.expr(a), self.expr(b));
                self.binary(*op, a, b)
            }
            Expr::And(parts) => self.junction(parts, Origin::All),
            Expr::Or(parts) => self.junction(parts, Origin::Any),
            Expr::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                self.context.push(condition);
                let both = [self.expr(then), self.expr(otherwise)];
                self.leave(self.context.len() - 1);
                self.select(condition, both)
            }
            Expr::Within { value, range, .. } => {
                let value = self.expr(value);
                self.check(value, *range);
                let before = self.flow.value(value).range;
                let passing = range.meet(before).unwrap_or(*range);
                if passing == before { value } else { self.flow.fold(Origin::Copy, passing, [(value, Use::Copy)]) }
            }
        }
    }

    fn junction(&mut self, parts: &[Expr], origin: Origin) -> ValueId {
        let (depth, outer) = (self.context.len(), self.location);
        let goes_on = if origin == Origin::All { BinaryOp::Eq } else { BinaryOp::Ne };
        for part in parts {
            let value = self.expr(part);
            self.context.push(value);
            // A rule without a location, such as the passing of time, may test each component's in turn.
            if self.location.is_none() {
                let tested = self.flow.location(part, goes_on);
                self.arrive(tested.filter(|(control, _)| self.written[control.index()].is_none()));
            }
        }
        let value = self.flow.add(origin, Range::BOOL, self.context[depth..].iter().map(|&part| (part, Use::Truth)));
        self.leave(depth);
        self.location = outer;
        value
    }

    /// A result past 64 bits is a limit of ours and no error of the model, so it alone keeps no value alive.
    fn binary(&mut self, op: BinaryOp, a: ValueId, b: ValueId) -> ValueId {
        let (left, right) = (self.flow.value(a).range, self.flow.value(b).range);
        let result = *self.results.entry((op, a, b)).or_insert_with(|| {
            let uses = [(a, b, true), (b, a, false)];
            let inputs = uses.map(|(input, other, is_left)| (input, Use::Binary { op, other, is_left }));
            self.flow.fold(Origin::Computed, result_range(op, left, right), inputs)
        });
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

    fn select(&mut self, condition: ValueId, both @ [then, otherwise]: [ValueId; 2]) -> ValueId {
        for (one, other, is_other_then) in [(then, otherwise, false), (otherwise, then, true)] {
            if let Some(constant) = self.flow.as_constant(one)
                && self.flow.value(other).origin == Origin::Select
                && !self.cases.may_differ(self.flow, other, constant, (condition, is_other_then))
            {
                return one;
            }
        }
        self.flow.one_of(Origin::Select, &both, (condition, Use::Truth))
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
                    let value = self.choice(among);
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

    fn choice(&mut self, among: &Choices) -> ValueId {
        let value = self.flow.add(Origin::Computed, among.range(self.network), []);
        self.choices.push((value, among.clone()));
        value
    }

    /// Passes over code that cannot run. Its choices are still listed, with values that nothing uses.
    fn skip(&mut self, statements: &[Stmt]) {
        for statement in statements {
            statement.walk(&mut |inner| {
                if let Stmt::Choose(_, among) = inner {
                    self.choice(among);
                }
            });
        }
    }

    fn assign(&mut self, place: &Place, value: ValueId) {
        match place {
            Place::Slot(slot) => self.write(Variable::Slot(*slot), value),
            Place::Local(local) => self.write(Variable::Local(*local), value),
            Place::Element { first, len, index } => {
                let (index, elements) = self.index(*first, *len, index);
                for element in elements {
                    let old = self.read(element);
                    let new = self.flow.one_of(Origin::Copy, &[old, value], index);
                    self.write(element, new);
                }
            }
        }
    }

    /// Follows `statements`, takes their writes back and returns them.
    fn aside(&mut self, statements: &[Stmt]) -> Writes {
        let mark = self.undo.len();
        self.block(statements);
        let mut writes = Writes::with_capacity(self.undo.len() - mark);
        for at in (mark..self.undo.len()).rev() {
            let (variable, old) = self.undo[at];
            writes.extend(std::mem::replace(self.written(variable), old).map(|value| (variable, value)));
        }
        self.undo.truncate(mark);
        // The last write of each variable comes first, and stays.
        writes.sort_by_key(|&(variable, _)| variable);
        writes.dedup_by_key(|&mut (variable, _)| variable);
        writes
    }

    fn branch(&mut self, condition: &Expr, arms: [&Vec<Stmt>; 2]) {
        let condition = self.expr(condition);
        if let Some(constant) = self.flow.as_constant(condition) {
            for (arm, is_taken) in arms.into_iter().zip([constant != 0, constant == 0]) {
                if is_taken { self.block(arm) } else { self.skip(arm) }
            }
            return;
        }
        self.context.push(condition);
        let mut arms = arms.map(|arm| self.aside(arm).into_iter().peekable());
        self.leave(self.context.len() - 1);
        while let Some(variable) = arms.iter_mut().filter_map(|arm| Some(arm.peek()?.0)).min() {
            let written = arms.each_mut().map(|arm| arm.next_if(|&(next, _)| next == variable));
            let both = written.map(|write| write.map_or_else(|| self.read(variable), |(_, value)| value));
            let joined = self.select(condition, both);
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
            let head = self.flow.open_loop(before);
            self.write(variable, head);
        }
        // The loop may never end, so its condition is observed, and the body needs no context of its own.
        self.test(condition);
        for (variable, value) in self.aside(body) {
            let head = self.read(variable);
            self.flow.close_loop(head, value);
        }
    }
}
