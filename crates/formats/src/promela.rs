//! Writes a network as Promela: one process, with a `d_step` for each command, so that SPIN has the same states.

use base::Diagnostic;
use model::{Expr, Network, Range, Stmt};

use crate::guarded::{Command, Program, Refused, Spelling, Variables, comment, refusal};

const NAME: &str = "Promela";

const TYPES: [(&str, Range); 4] = [
    ("bit", Range::BOOL),
    ("byte", Range::new(0, 255)),
    ("short", Range::new(i16::MIN as i64, i16::MAX as i64)),
    ("int", Range::new(i32::MIN as i64 + 1, i32::MAX as i64)),
];

/// The text, with warnings of where it differs from the network.
pub fn write(network: &Network) -> Result<(String, Vec<Diagnostic>), Diagnostic> {
    let mut program = Program::new(network, NAME)?;
    let (variables, mut text) = (Variables::of(&program), comment(&network.name) + "\n");
    let misfits = variables.declare(&program, &TYPES, &mut text).map_err(|what| refusal(NAME, &what, None))?;
    let locals = network.rules.iter().map(|rule| rule.locals).max().unwrap_or(0);
    (0..locals).for_each(|local| text += &format!("hidden int t{local};\n"));

    let spelling = Spelling { program: &program, variables: &variables, not: "!" };
    let may_end = network.ended != Expr::FALSE;
    text += &format!("\nactive proctype network() {{\n{}do\n", if may_end { "end: " } else { "" });
    for command in &program.commands {
        let step = step(&spelling, command).map_err(|what| refusal(NAME, &what, command.rule))?;
        text += &format!("  {}\n  :: d_step {{ {step} }}\n", comment(&program.describe(command)));
    }
    if let Some(is_alive) = program.is_alive.as_ref().filter(|&it| *it != Expr::TRUE) {
        let is_stuck = guard(&spelling, &!is_alive.clone()).map_err(|what| refusal(NAME, &what, None))?;
        text += &format!("  /* a deadlock, in which time may pass */\n  :: d_step {{ {is_stuck} -> assert(false) }}\n");
    } else if may_end {
        let is_stuck = spelling.expr(&!network.ended.clone()).map_err(|what| refusal(NAME, &what, None))?;
        text += &format!("  /* a deadlock */\n  :: timeout && {is_stuck} -> assert(false)\n");
    } else if program.commands.is_empty() {
        text += "  :: d_step { false -> skip }\n";
    }
    misfits.into_iter().for_each(|warning| program.warn(warning));
    Ok((text + "od\n}\n", program.warnings))
}

fn guard(spelling: &Spelling<'_>, condition: &Expr) -> Refused<String> {
    // SPIN refuses a loop whose guard is a constant.
    let always = Expr::equal(spelling.program.trips_if(Expr::FALSE), 0);
    spelling.expr(if *condition == Expr::TRUE { &always } else { condition })
}

fn step(spelling: &Spelling<'_>, command: &Command<'_>) -> Refused<String> {
    let locals = (0..command.rule.map_or(0, |rule| rule.locals)).map(|local| format!("t{local} = 0; "));
    let guard = guard(spelling, &command.guard)?;
    // Nor may a `d_step` end with a jump, as a loop does.
    let last = if matches!(command.effect.last(), Some(Stmt::Assign(..)) | None) { "" } else { "; skip" };
    Ok(format!("{guard} -> {}{}{last}", locals.collect::<String>(), block(spelling, &command.effect)?))
}

fn block(spelling: &Spelling<'_>, statements: &[Stmt]) -> Refused<String> {
    let statement = |statement: &Stmt| {
        Ok(match statement {
            Stmt::Assign(place, value) => spelling.assignment(place, value)?,
            Stmt::If(condition, then, otherwise) => {
                let (then, otherwise) = (block(spelling, then)?, block(spelling, otherwise)?);
                format!("if :: {} -> {then} :: else -> {otherwise} fi", spelling.expr(condition)?)
            }
            Stmt::While(condition, body) => {
                format!("do :: {} -> {} :: else -> break od; skip", spelling.expr(condition)?, block(spelling, body)?)
            }
            _ => "assert(false)".into(),
        })
    };
    let statements = statements.iter().map(statement).collect::<Refused<Vec<_>>>()?;
    Ok(if statements.is_empty() { "skip".into() } else { statements.join("; ") })
}
