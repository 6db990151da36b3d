//! A network as guarded commands, which is what DVE and Promela have in common: a step makes no choice, and happens
//! whenever its guard is true.
//!
//! Neither language can raise an error within an expression, but both check indices. So a range check becomes an
//! index into an array of one element.

mod choices;
mod guards;
mod text;
mod variables;

use std::ops::ControlFlow;

use base::Diagnostic;
use model::{BinaryOp, Expr, Interpreter, Kind, MarkKind, Network, Outcome, Range, Rule, Slot, SlotId, State, Stmt};
pub use text::{Spelling, comment};
pub use variables::Variables;

/// The most operators and operands that are written.
const MAX_SIZE: usize = 5_000_000;

/// What cannot be written, such as "a float".
pub type Refused<T> = Result<T, String>;

pub struct Command<'n> {
    /// Missing for a step that picks an initial state.
    pub rule: Option<&'n Rule>,
    pub guard: Expr,
    /// Only assignments, branches, loops and failures.
    pub effect: Vec<Stmt>,
}

pub struct Program<'n> {
    pub network: &'n Network,
    /// The network's, with the initial values that its start gives them, then those added here.
    pub slots: Vec<Slot>,
    /// The array of one zero.
    pub tripwire: SlotId,
    pub commands: Vec<Command<'n>>,
    /// In a timed model, true where a step can change something or every component has ended. Elsewhere it is
    /// deadlocked, though time passes as a step like any other.
    pub is_alive: Option<Expr>,
    pub warnings: Vec<Diagnostic>,
}

/// The error for something that a language has no way to say.
pub fn refusal(language: &str, what: &str, rule: Option<&Rule>) -> Diagnostic {
    let error =
        Diagnostic::error(format!("{what} cannot be written as {language}")).at(rule.and_then(|rule| rule.span));
    error.help("`.aut` and `.arch` can hold the states of any finite model")
}

/// Whether users can name this value, though it may be reset early or stand for others that the model treats alike.
fn is_inexact(slot: &Slot) -> bool {
    slot.forgettable && !slot.hidden && !matches!(slot.kind, Kind::Control(_))
}

fn and_more(first: &str, others: usize) -> String {
    if others == 0 { format!("`{first}`") } else { format!("`{first}` and {others} more") }
}

impl<'n> Program<'n> {
    pub fn new(network: &'n Network, language: &str) -> Result<Self, Diagnostic> {
        if let Some(mark) = network.marks.iter().find(|mark| mark.kind == MarkKind::Sampled) {
            return Err(Diagnostic::error(mark.message.clone()).at(mark.span));
        }
        if let Some(slot) = network.slots.iter().find(|slot| slot.kind == Kind::Float) {
            return Err(refusal(language, &format!("the float `{}`", slot.name), None));
        }
        let (slots, (commands, is_alive, warnings)) = (network.slots.clone(), Default::default());
        let mut this = Self { network, slots, tripwire: SlotId(0), commands, is_alive, warnings };
        this.tripwire = this.add_slot("tripwire");
        let started = this.start().map_err(|what| refusal(language, &what, None))?;
        let mut room = MAX_SIZE;
        for rule in &network.rules {
            let refuse = |what: String| refusal(language, &what, Some(rule));
            for effect in choices::ways(&rule.effect, network, &mut room).map_err(refuse)? {
                let guard =
                    Expr::all([started.clone(), rule.guard.clone(), guards::passes(&effect, network).map_err(refuse)?]);
                let too_large = || refuse(format!("a model of more than {MAX_SIZE} operations"));
                room = room.checked_sub(guard.size()).ok_or_else(too_large)?;
                if guard.conjuncts().last() != Some(&Expr::FALSE) {
                    this.commands.push(Command { rule: Some(rule), guard, effect: this.plain(effect) });
                }
            }
        }
        this.is_alive = network.clock.as_ref().map(|clock| this.alive(network.rule(clock.tick)));
        if network.rules.iter().any(|rule| rule.modality == model::Modality::May) {
            this.warn(format!("{language} has no modalities, so may transitions become ordinary ones"));
        }
        let mut inexact = network.slots.iter().filter(|slot| is_inexact(slot));
        if let Some(first) = inexact.next() {
            let names = and_more(&first.name, inexact.count());
            let warning = format!("the file keeps {names} only as far as some step depends on the value");
            let help = "a property of such a variable can get another verdict there; comments in the file mark them";
            this.warnings.push(Diagnostic::warning(warning).help(help));
        }
        Ok(this)
    }

    fn alive(&self, tick: &Rule) -> Expr {
        let (ticks, others): (Vec<_>, Vec<_>) =
            self.commands.iter().partition(|command| command.rule.is_some_and(|rule| std::ptr::eq(rule, tick)));
        let matters = |tick: &Command<'_>| Expr::all([tick.guard.clone(), guards::changes(&tick.effect, self.network)]);
        let steps = others.into_iter().map(|command| command.guard.clone()).chain(ticks.into_iter().map(matters));
        Expr::any(steps.chain([self.network.ended.clone()]))
    }

    pub fn warn(&mut self, message: String) {
        self.warnings.push(Diagnostic::warning(message));
    }

    fn add_slot(&mut self, name: &str) -> SlotId {
        let (name, range) = (name.into(), Range::BOOL);
        self.slots.push(Slot { name, kind: Kind::Bool, range, initial: 0, hidden: true, forgettable: false });
        SlotId::at(self.slots.len() - 1)
    }

    /// Gives the condition under which the rules may run.
    fn start(&mut self) -> Refused<Expr> {
        let (network, mut states) = (self.network, Vec::<State>::new());
        let blank = network.blank_state();
        let run = Interpreter::new(network).fire(&network.start, &mut blank.clone(), |firing| match firing.outcome {
            Outcome::Failed(_) => ControlFlow::Break("a start that can fail"),
            _ if states.len() * blank.len() > MAX_SIZE => ControlFlow::Break("so many initial states"),
            Outcome::Discarded => ControlFlow::Continue(()),
            Outcome::Successor => {
                states.push(firing.state.to_vec());
                ControlFlow::Continue(())
            }
        });
        run.break_value().map_or(Ok(()), Err)?;
        states.sort_unstable();
        states.dedup();
        if let [only] = &states[..] {
            self.slots.iter_mut().zip(only).for_each(|(slot, &value)| slot.initial = value);
            return Ok(Expr::TRUE);
        }
        let started = self.add_slot("started");
        for state in &states {
            let changes = (0..).map(SlotId).zip(state).filter(|&(slot, &value)| blank[slot.index()] != value);
            let effect = changes.chain([(started, &1)]).map(|(slot, &value)| Stmt::assign(slot, value)).collect();
            self.commands.push(Command { rule: None, guard: Expr::equal(started, 0), effect });
        }
        self.warn(format!(
            "one more state is written, from which a step leads to each of the {} initial ones",
            states.len()
        ));
        Ok(Expr::equal(started, 1))
    }

    fn plain(&self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let plain = |statement| match statement {
            Stmt::Assume(_) | Stmt::Mark(_) => None,
            Stmt::Forget(slot) => Some(Stmt::assign(slot, self.network.slot(slot).initial)),
            Stmt::If(condition, then, otherwise) => Some(Stmt::If(condition, self.plain(then), self.plain(otherwise))),
            Stmt::While(condition, body) => Some(Stmt::While(condition, self.plain(body))),
            other => Some(other),
        };
        statements.into_iter().filter_map(plain).collect()
    }

    /// 0, or a run-time error if the condition is true.
    pub fn trips_if(&self, condition: Expr) -> Expr {
        Expr::Element { first: self.tripwire, len: 1, index: Box::new(condition) }
    }

    /// What stands for [`Expr::Within`].
    pub fn checked(&self, value: &Expr, range: Range) -> Expr {
        let ends = [(BinaryOp::Lt, range.lo), (BinaryOp::Gt, range.hi)].into_iter();
        let outside =
            ends.filter(|&(_, end)| i32::try_from(end).is_ok()).map(|(op, end)| Expr::binary(op, value.clone(), end));
        Expr::binary(BinaryOp::Add, value.clone(), self.trips_if(Expr::any(outside)))
    }

    /// What a comment says of a command.
    pub fn describe(&self, command: &Command<'_>) -> String {
        command.rule.map_or("an initial state".into(), |rule| {
            let names = rule.components.iter().map(|id| self.network.components[id.index()].name.as_str());
            format!("{} {}", names.collect::<Vec<_>>().join(", "), rule.label.action)
        })
    }
}

/// The same operator on other operands.
pub fn rebuilt(expr: &Expr, operand: &mut impl FnMut(&Expr) -> Option<Expr>) -> Option<Expr> {
    Some(match expr {
        Expr::Const(_) | Expr::Slot(_) | Expr::Local(_) => expr.clone(),
        Expr::Element { first, len, index } => Expr::element(*first, *len, operand(index)?),
        Expr::Unary(op, a) => Expr::unary(*op, operand(a)?),
        Expr::Binary(op, a, b) => Expr::binary(*op, operand(a)?, operand(b)?),
        Expr::And(parts) => Expr::all(parts.iter().map(operand).collect::<Option<Vec<_>>>()?),
        Expr::Or(parts) => Expr::any(parts.iter().map(operand).collect::<Option<Vec<_>>>()?),
        Expr::If(a, b, c) => Expr::select(operand(a)?, operand(b)?, operand(c)?),
        Expr::Within { value, range, fault } => operand(value)?.within(*range, *fault),
    })
}
