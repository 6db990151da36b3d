//! Follows each rule from its guard to its end, and adds its values to a flow.

mod expressions;

use rustc_hash::FxHashMap;

use super::cases::Cases;
use super::flow::{Flow, Input, Location, LocationId, Origin, RuleFlow, Use, ValueId};
use crate::{BinaryOp, Choices, Expr, LocalId, Network, Place, Range, Rule, SlotId, Stmt};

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
    most_depth: usize,
    /// Past that depth, it stands for the rest of the context. Branches are then followed one after the other.
    predicate: Option<ValueId>,
    choices: Vec<(ValueId, Choices)>,
    cases: Cases,
}

impl<'a> Builder<'a> {
    pub fn new(network: &'a Network, flow: &'a mut Flow, most_depth: usize) -> Self {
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
            most_depth,
            predicate: None,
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

    fn write(&mut self, variable: Variable, mut value: ValueId) {
        if let Some(predicate) = self.predicate {
            let old = self.read(variable);
            value = self.flow.one_of(Origin::Copy, &[old, value], (predicate, Use::Truth));
        }
        self.set(variable, value);
    }

    fn set(&mut self, variable: Variable, value: ValueId) {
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
        if self.context.len() > self.most_depth {
            let outer = self.predicate;
            let inputs = outer.into_iter().chain([condition]).map(|condition| (condition, Use::Truth));
            self.predicate = Some(self.flow.add(Origin::Computed, Range::BOOL, inputs));
            arms.into_iter().for_each(|arm| self.block(arm));
            self.predicate = outer;
            return self.leave(self.context.len() - 1);
        }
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
            self.set(variable, head);
        }
        // The loop may never end, so its condition is observed, and the body needs no context of its own.
        self.test(condition);
        for (variable, value) in self.aside(body) {
            let head = self.read(variable);
            self.flow.close_loop(head, value);
        }
    }
}
