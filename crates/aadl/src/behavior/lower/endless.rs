//! Finds the loops that never end within a step, by Brent's cycle detection (1980).
//!
//! Only the values that decide whether a loop goes on are compared. So a counter that nothing tests hides no cycle,
//! and no dead value is kept alive.

use std::collections::BTreeSet;

use model::{Expr, FaultId, LocalId, Network, Place, SlotId, Stmt};

use super::build::{increment, less, times, when};

/// The turns before a loop is watched, so that an error of the model's own comes first.
const PATIENCE: i64 = 4096;
/// A larger loop, or one that rests on more values, is left to the limit on turns.
const MOST_STATEMENTS: usize = 4000;
const MOST_WATCHED: usize = 256;
/// A search tries so few free values whole.
const HANDFUL: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Slot(SlotId),
    Local(LocalId),
}

type Variables = BTreeSet<Variable>;

/// The statement that starts the body of a loop which is to be watched, until [`detect`] replaces it.
pub fn watch(fault: FaultId) -> Stmt {
    Stmt::If(Expr::FALSE, vec![Stmt::Fail(fault)], Vec::new())
}

pub fn detect(network: &mut Network) {
    let has_wide_values = network.free_values.iter().any(|free| free.range.width() >= HANDFUL);
    let is_narrow = |slot: SlotId| !has_wide_values || network.slots[slot.index()].range.width() < HANDFUL;
    for rule in network.rules.iter_mut().chain([&mut network.start]) {
        rewrite(&mut rule.effect, &mut rule.locals, &is_narrow);
    }
}

fn rewrite(block: &mut Vec<Stmt>, locals: &mut u32, is_narrow: &dyn Fn(SlotId) -> bool) {
    let mut at = 0;
    while let Some(statement) = block.get_mut(at) {
        let mut before = Vec::new();
        match statement {
            Stmt::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| rewrite(arm, locals, is_narrow))
            }
            Stmt::While(condition, body) => {
                if let Some(Stmt::If(Expr::Const(0), failure, _)) = body.first() {
                    let failure = failure.clone();
                    let watched = deciding(condition, body).filter(|watched| is_exact(watched, body, is_narrow));
                    let (start, check) = watched.map(|watched| brent(&watched, failure, locals)).unwrap_or_default();
                    before = start;
                    body.splice(..1, check);
                }
                rewrite(body, locals, is_narrow);
            }
            _ => {}
        }
        let added = before.len();
        block.splice(at..at, before);
        at += added + 1;
    }
}

/// What comes before the loop, and what each turn starts with.
fn brent(watched: &Variables, failure: Vec<Stmt>, locals: &mut u32) -> (Vec<Stmt>, Vec<Stmt>) {
    let mut local = || LocalId(std::mem::replace(locals, *locals + 1));
    let (turn, next) = (local(), local());
    let value = |variable: &Variable| match *variable {
        Variable::Slot(slot) => Expr::from(slot),
        Variable::Local(local) => local.into(),
    };
    let saved: Vec<_> = watched.iter().map(|variable| (local(), value(variable))).collect();
    let same = saved.iter().map(|(copy, value)| Expr::equal(*copy, value.clone()));
    let mut save: Vec<_> = saved.iter().map(|(copy, value)| Stmt::assign(*copy, value.clone())).collect();
    save.push(Stmt::assign(next, times(next.into(), 2)));
    let repeats = Expr::all(std::iter::once(less(PATIENCE, turn)).chain(same));
    let check = [vec![increment(turn)], when(repeats, failure), when(Expr::equal(turn, next), save)];
    (vec![Stmt::assign(turn, 0), Stmt::assign(next, PATIENCE)], check.concat())
}

/// The variables that a loop changes and that its later tests rest on, as they are at the start of a turn.
fn deciding(condition: &Expr, body: &[Stmt]) -> Option<Variables> {
    has_room(body, &mut { MOST_STATEMENTS }).then_some(())?;
    let mut tested = Variables::new();
    note_reads(condition, &mut tested);
    let mut live = Variables::new();
    loop {
        let mut before = &live | &tested;
        go_back(body, &mut before);
        if before.is_subset(&live) {
            break;
        }
        live.extend(before);
    }
    Some(&live & &written(body)).filter(|watched| watched.len() <= MOST_WATCHED)
}

fn has_room(statements: &[Stmt], room: &mut usize) -> bool {
    statements.iter().all(|statement| {
        *room = room.saturating_sub(1 + statement.expressions().map(Expr::size).sum::<usize>() / 16);
        *room > 0
            && match statement {
                Stmt::If(_, then, otherwise) => has_room(then, room) && has_room(otherwise, room),
                Stmt::While(_, body) => has_room(body, room),
                _ => true,
            }
    })
}

fn note_reads(expression: &Expr, found: &mut Variables) {
    expression.reads(&mut |slot| _ = found.insert(Variable::Slot(slot)));
    expression.walk(&mut |part| {
        if let Expr::Local(local) = part {
            found.insert(Variable::Local(*local));
        }
    });
}

fn written(statements: &[Stmt]) -> Variables {
    let mut found = Variables::new();
    for statement in statements {
        statement.writes(&mut |slot| _ = found.insert(Variable::Slot(slot)));
        statement.writes_locals(&mut |local| _ = found.insert(Variable::Local(local)));
    }
    found
}

/// Turns the variables that matter after some statements into those that matter before. Tells whether they matter.
fn go_back(statements: &[Stmt], live: &mut Variables) -> bool {
    let mut any = false;
    for statement in statements.iter().rev() {
        let matters = match statement {
            Stmt::Assign(Place::Slot(slot), _) | Stmt::Forget(slot) => live.remove(&Variable::Slot(*slot)),
            Stmt::Assign(Place::Local(local), _) | Stmt::Choose(local, _) => live.remove(&Variable::Local(*local)),
            Stmt::If(_, then, otherwise) => {
                let mut other = live.clone();
                let matters = go_back(then, live) | go_back(otherwise, &mut other);
                live.extend(other);
                matters
            }
            Stmt::Assign(Place::Element { .. }, _) | Stmt::While(..) => {
                let mut matters = !written(std::slice::from_ref(statement)).is_disjoint(live);
                statement.walk(&mut |inner| matters |= matches!(inner, Stmt::Assume(_)));
                if matters {
                    statement.walk(&mut |inner| inner.expressions().for_each(|part| note_reads(part, live)));
                }
                matters
            }
            Stmt::Assume(_) => true,
            Stmt::Fail(_) | Stmt::Mark(_) => false,
        };
        statement.expressions().filter(|_| matters).for_each(|part| note_reads(part, live));
        any |= matters;
    }
    any
}

/// Whether comparing these values costs no verdict. A wide free value that is only copied and compared with
/// constants is searched exactly, and must stay so. One that the loop computes on is sampled anyway.
fn is_exact(watched: &Variables, body: &[Stmt], is_narrow: &dyn Fn(SlotId) -> bool) -> bool {
    let mut computed = Variables::new();
    let mut note = |part: &Expr| match part {
        Expr::Binary(op, a, b) if !op.is_comparison() => {
            let operands = [a, b].into_iter().filter(|operand| !matches!(***operand, Expr::Binary(..)));
            operands.for_each(|operand| note_reads(operand, &mut computed));
        }
        _ => {}
    };
    for statement in body {
        statement.walk(&mut |inner| inner.expressions().for_each(|expression| expression.walk(&mut note)));
    }
    watched
        .iter()
        .all(|variable| !matches!(*variable, Variable::Slot(slot) if !is_narrow(slot)) || computed.contains(variable))
}
