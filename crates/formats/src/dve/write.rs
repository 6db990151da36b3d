//! Writes a network as DVE: one process, with a transition for each command.
//!
//! An effect in DVE has no branches. So both arms are computed, and multiplied by their conditions; in the arm that
//! is not taken, indices become 0 and divisors 1, so that it cannot fail.

use base::Diagnostic;
use model::{BinaryOp, Expr, LocalId, Network, Place, Range, Stmt};

use super::syntax::Type;
use crate::guarded::{Command, Program, Refused, Spelling, Variables, comment, rebuilt, refusal};

const NAME: &str = "DVE";

/// The text, with warnings of where it differs from the network.
pub fn write(network: &Network) -> Result<(String, Vec<Diagnostic>), Diagnostic> {
    let mut program = Program::new(network, NAME)?;
    let (variables, mut text) = (Variables::of(&program), comment(&network.name) + "\n");
    let types = [("byte", Type::Byte.range()), ("int", Type::Int.range())];
    let misfits = variables.declare(&program, &types, &mut text).map_err(|what| refusal(NAME, &what, None))?;

    let spelling = Spelling { program: &program, variables: &variables, not: "not " };
    let (mut transitions, mut locals) = (Vec::new(), 0);
    for command in &program.commands {
        let mut effect =
            Effect { spelling: &spelling, assignments: Vec::new(), locals: command.rule.map_or(0, |rule| rule.locals) };
        let body = effect.transition(command).map_err(|what| refusal(NAME, &what, command.rule))?;
        transitions.push(format!("  {}\n  run -> run {{ {body} }}", comment(&program.describe(command))));
        locals = locals.max(effect.locals);
    }
    text += "\nprocess network {\n";
    (0..locals).for_each(|local| text += &format!("int t{local};\n"));
    text += "state run;\ninit run;\n";
    if let Some(is_alive) = &program.is_alive {
        let effect = Effect { spelling: &spelling, assignments: Vec::new(), locals: 0 };
        let is_alive = spelling.expr(&effect.safe(is_alive, &Expr::TRUE)).map_err(|what| refusal(NAME, &what, None))?;
        text += &format!("/* no deadlock, not even one in which time may pass */\nassert run: {is_alive};\n");
    }
    if !transitions.is_empty() {
        text += &format!("trans\n{};\n", transitions.join(",\n"));
    }
    misfits.into_iter().for_each(|warning| program.warn(warning));
    if network.ended != Expr::FALSE && program.is_alive.is_none() {
        program.warn("DVE has no final states, so a proper end becomes a deadlock".into());
    }
    Ok((text + "}\n\nsystem async;\n", program.warnings))
}

fn times(condition: &Expr, value: Expr) -> Expr {
    if *condition == Expr::TRUE { value } else { Expr::binary(BinaryOp::Mul, condition.clone(), value) }
}

fn blend(condition: &Expr, then: Expr, otherwise: Expr) -> Expr {
    match condition {
        Expr::Const(1) => then,
        _ => Expr::binary(BinaryOp::Add, times(condition, then), times(&!condition.clone(), otherwise)),
    }
}

struct Effect<'a> {
    spelling: &'a Spelling<'a>,
    assignments: Vec<String>,
    locals: u32,
}

impl Effect<'_> {
    fn transition(&mut self, command: &Command<'_>) -> Refused<String> {
        let guard = format!("guard {};", self.spelling.expr(&self.safe(&command.guard, &Expr::TRUE))?);
        self.block(&command.effect, &Expr::TRUE)?;
        // Locals are part of the state here.
        self.assignments.extend((0..self.locals).map(|local| format!("t{local} = 0")));
        Ok(if self.assignments.is_empty() { guard } else { format!("{guard} effect {};", self.assignments.join(", ")) })
    }

    /// The same value where `is_live` is true, without a conditional and without an error elsewhere.
    fn safe(&self, expr: &Expr, is_live: &Expr) -> Expr {
        match expr {
            Expr::Within { value, range, .. } => self.safe(&self.spelling.program.checked(value, *range), is_live),
            &Expr::Element { first, len, ref index } => {
                Expr::Element { first, len, index: Box::new(times(is_live, self.safe(index, is_live))) }
            }
            Expr::Binary(
                op @ (BinaryOp::Div | BinaryOp::Rem | BinaryOp::Mod | BinaryOp::Pow | BinaryOp::ShiftRight),
                a,
                b,
            ) if !matches!(**b, Expr::Const(1..)) => {
                Expr::binary(*op, self.safe(a, is_live), blend(is_live, self.safe(b, is_live), 1.into()))
            }
            Expr::If(condition, then, otherwise) => {
                let condition = self.safe(condition, is_live);
                let arm = |arm, taken| self.safe(arm, &Expr::all([is_live.clone(), taken]));
                blend(&condition, arm(then, condition.clone()), arm(otherwise, !condition.clone()))
            }
            _ => rebuilt(expr, &mut |operand| Some(self.safe(operand, is_live))).unwrap_or_default(),
        }
    }

    fn assign(&mut self, place: &Place, value: &Expr, is_live: &Expr) -> Refused<()> {
        let (place, old) = match *place {
            Place::Slot(slot) => (place.clone(), slot.into()),
            Place::Local(local) => (place.clone(), local.into()),
            Place::Element { first, len, ref index } => {
                let index = times(is_live, self.safe(index, is_live));
                (
                    Place::Element { first, len, index: index.clone() },
                    Expr::Element { first, len, index: Box::new(index) },
                )
            }
        };
        let value = match (value, &place) {
            // DVE makes this check by itself.
            (Expr::Within { value, range, .. }, Place::Slot(first) | Place::Element { first, .. })
                if self.is_type_of(*range, *first) =>
            {
                value
            }
            _ => value,
        };
        self.assignments.push(self.spelling.assignment(&place, &blend(is_live, self.safe(value, is_live), old))?);
        Ok(())
    }

    fn is_type_of(&self, range: Range, slot: model::SlotId) -> bool {
        range == self.spelling.variables.locate(slot).0.range
            && [Type::Byte, Type::Int].iter().any(|of| of.range() == range)
    }

    fn block(&mut self, statements: &[Stmt], is_live: &Expr) -> Refused<()> {
        for statement in statements {
            match statement {
                Stmt::Assign(place, value) => self.assign(place, value, is_live)?,
                Stmt::If(condition, then, otherwise) => {
                    let taken = LocalId(self.locals);
                    self.locals += 1;
                    self.assign(&taken.into(), &Expr::all([is_live.clone(), condition.clone()]), &Expr::TRUE)?;
                    self.block(then, &taken.into())?;
                    self.block(otherwise, &Expr::all([is_live.clone(), !Expr::from(taken)]))?;
                }
                Stmt::While(..) => return Err("a loop within a step".into()),
                _ => {
                    let program = self.spelling.program;
                    self.assign(&program.tripwire.into(), &program.trips_if(is_live.clone()), &Expr::TRUE)?;
                }
            }
        }
        Ok(())
    }
}
