//! The slots of a DVE model, and the names that lead to them.

use base::Diagnostic;
use model::{Component, Expr, Kind, Network, Range, Slot, SlotId, Symbol};
use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::syntax::{Channel, Expression, Process, Type, Variable};

/// The most numbers in a state.
const MAX_SLOTS: usize = 1_000_000;

impl Type {
    pub fn range(self) -> Range {
        if self == Self::Byte { Range::new(0, 255) } else { Range::new(i16::MIN.into(), i16::MAX.into()) }
    }
}

#[derive(Clone, Copy)]
pub enum Data {
    Constant(i64),
    Slots { first: SlotId, length: Option<u32>, of: Type, is_constant: bool },
}

/// The messages of a buffered channel, the oldest first. Each part of a message has an array.
#[derive(Clone)]
pub struct Buffer {
    pub count: SlotId,
    pub capacity: u32,
    pub parts: Vec<SlotId>,
}

#[derive(Clone)]
pub struct Link {
    pub of: Vec<Type>,
    pub buffer: Option<Buffer>,
}

#[derive(Default)]
pub struct Scope<'t> {
    pub data: FxHashMap<&'t str, Data>,
    pub states: FxHashMap<&'t str, i64>,
    /// The global scope and the property process have none.
    pub control: Option<SlotId>,
}

pub struct Lowering<'t, 'e> {
    pub network: Network,
    /// The global one, then one for each process.
    pub scopes: Vec<Scope<'t>>,
    pub processes: FxHashMap<&'t str, usize>,
    pub channels: FxHashMap<&'t str, Link>,
    /// The scope of the text at hand.
    pub current: usize,
    pub errors: &'e mut Vec<Diagnostic>,
}

/// Looks a name up, or says which was meant.
pub fn find<T: Clone>(
    what: &str,
    name: Token<'_>,
    tables: &[&FxHashMap<&str, T>],
    errors: &mut Vec<Diagnostic>,
) -> Option<T> {
    let found = tables.iter().find_map(|table| table.get(name.text)).cloned();
    if found.is_none() {
        // Each suggestion looks at every name.
        let tables = tables.iter().filter(|_| errors.len() < 100);
        let mut known: Vec<_> = tables.flat_map(|table| table.keys()).collect();
        known.sort_unstable();
        errors
            .push(Diagnostic::error(format!("unknown {what} `{}`", name.text)).at(name.span).suggest(name.text, known));
    }
    found
}

fn define<'t, T>(name: Token<'t>, value: T, table: &mut FxHashMap<&'t str, T>, errors: &mut Vec<Diagnostic>) {
    if table.insert(name.text, value).is_some() {
        errors.push(Diagnostic::error(format!("`{}` is declared twice", name.text)).at(name.span).help("rename one"));
    }
}

impl<'t> Lowering<'t, '_> {
    fn slot(&mut self, name: String, kind: Kind, range: Range, initial: i64) -> SlotId {
        let slot = Slot { name: name.clone(), kind: kind.clone(), range, initial, hidden: false, forgettable: false };
        let id = self.network.add_slot(slot);
        self.network.symbols.push(Symbol { name, kind, value: id.into() });
        id
    }

    /// The value of an expression before any step, if it is in the range.
    fn constant(&mut self, expression: &Expression<'t>, range: Range) -> Option<i64> {
        let expr = self.number(expression)?;
        let blank = if matches!(expr, Expr::Const(_)) { Vec::new() } else { self.network.blank_state() };
        let message = match expr.evaluate(&blank, &[]) {
            Ok(value) if range.contains(value) => return Some(value),
            Ok(value) => format!("{value} is outside {} to {}", range.lo, range.hi),
            Err(failure) => failure.describe(&self.network),
        };
        self.errors.push(Diagnostic::error(message).at(expression.span));
        None
    }

    /// How many times `each` slots are wanted.
    fn size(&mut self, expression: &Expression<'t>, least: i64, each: usize) -> u32 {
        let size = self.constant(expression, Range::new(least, i64::MAX)).unwrap_or(1);
        if size as u64 <= (MAX_SLOTS.saturating_sub(self.network.slots.len()) / each) as u64 {
            return size as u32;
        }
        let error = Diagnostic::error(format!("a state would have more than the limit of {MAX_SLOTS} numbers"));
        self.errors.push(error.at(expression.span));
        1
    }

    pub fn variable(&mut self, prefix: &str, variable: &Variable<'t>) {
        let &Variable { name, of, is_constant, .. } = variable;
        let (path, first) = (format!("{prefix}{}", name.text), SlotId::at(self.network.slots.len()));
        let length = variable.length.as_ref().map(|length| self.size(length, 1, 1));
        let given = variable.initial.iter().take(length.unwrap_or(1) as usize);
        let given: Vec<_> = given.map(|value| self.constant(value, of.range()).unwrap_or(0)).collect();
        if let (None, [_, second, ..]) = (length, &variable.initial[..]) {
            self.errors.push(Diagnostic::error(format!("`{}` is no array", name.text)).at(second.span));
        }
        let initial = |at: u32| given.get(at as usize).copied().unwrap_or(0);
        let data = if is_constant && length.is_none() {
            self.network.symbols.push(Symbol { name: path, kind: Kind::Int, value: initial(0).into() });
            Data::Constant(initial(0))
        } else {
            for at in 0..length.unwrap_or(1) {
                self.slot(length.map_or(path.clone(), |_| format!("{path}[{at}]")), Kind::Int, of.range(), initial(at));
            }
            Data::Slots { first, length, of, is_constant }
        };
        define(name, data, &mut self.scopes[self.current].data, self.errors);
    }

    pub fn channel(&mut self, channel: &Channel<'t>) {
        let (name, each) = (channel.name.text, channel.of.len().max(1));
        let capacity = channel.capacity.as_ref().map_or(0, |capacity| self.size(capacity, 0, each));
        let buffer = (capacity > 0).then(|| {
            let count = self.slot(format!("{name}_count"), Kind::Int, Range::new(0, capacity.into()), 0);
            let mut parts = Vec::new();
            for (part, of) in channel.of.iter().enumerate() {
                parts.push(SlotId::at(self.network.slots.len()));
                let part = if each > 1 { format!("[{part}]") } else { String::new() };
                (0..capacity).for_each(|at| _ = self.slot(format!("{name}[{at}]{part}"), Kind::Int, of.range(), 0));
            }
            Buffer { count, capacity, parts }
        });
        define(channel.name, Link { of: channel.of.clone(), buffer }, &mut self.channels, self.errors);
    }

    pub fn state(&mut self, scope: usize, name: Token<'t>) -> Option<i64> {
        find("state", name, &[&self.scopes[scope].states], self.errors)
    }

    /// Gives the initial state.
    pub fn process(&mut self, process: &Process<'t>, is_property: bool) -> i64 {
        let (name, mut scope) = (process.name.text, Scope::default());
        self.current = self.scopes.len();
        define(process.name, self.current, &mut self.processes, self.errors);
        (0..).zip(&process.states).for_each(|(at, &state)| define(state, at, &mut scope.states, self.errors));
        self.scopes.push(scope);
        if process.initial.is_none() {
            let error = Diagnostic::error(format!("`{name}` has no initial state")).at(process.name.span);
            self.errors.push(error.help("add `init`, with one of the names after `state`"));
        }
        let initial = process.initial.and_then(|state| self.state(self.current, state)).unwrap_or(0);
        if !is_property {
            self.network.components.push(Component { name: name.into(), span: Some(process.name.span) });
            let kind = Kind::Control(process.states.iter().map(|state| state.text.to_owned()).collect());
            let control = self.slot(name.into(), kind, Range::new(0, process.states.len().max(1) as i64 - 1), initial);
            self.scopes[self.current].control = Some(control);
            self.network.symbols.extend((0..).zip(&process.states).map(|(at, state)| Symbol {
                name: format!("{name}.{}", state.text),
                kind: Kind::Bool,
                value: Expr::equal(control, at),
            }));
        }
        process.variables.iter().for_each(|variable| self.variable(&format!("{name}."), variable));
        initial
    }
}
