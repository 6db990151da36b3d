//! The composition of interface automata (de Alfaro and Henzinger, 2001).
//!
//! In an error state one part may send what no other must accept. A state is incompatible if outputs and internal
//! steps alone lead from it to an error state. The inputs that enter one become conditions on the system's moves.

use std::collections::VecDeque;

use model::Expr;

use super::instance::NodeId;
use super::moves::{Move, Open, When, Word};
use super::policies::{Offers, of_kind};
use super::product::{Product, Step};
use super::{Composer, decide};
use crate::arch::Failure;
use crate::arch::errors::listed;
use crate::rows::Rows;
use crate::{Kind, Modality};

/// Where each part may send an action, and where each must accept it.
struct Duty {
    action: Word,
    sends: Vec<(NodeId, Expr)>,
    accepts: Vec<(NodeId, Expr)>,
}

/// Why a state is incompatible.
#[derive(Clone, Copy)]
enum Cause {
    Refused(NodeId, Word),
    LeadsOn(Step),
}

impl Duty {
    fn broken(&self, state: &[i64]) -> Option<Cause> {
        let holds = |(_, condition): &&(NodeId, Expr)| condition.evaluate(state, &[]) != Ok(0);
        let is_refused = |sender| !self.accepts.iter().filter(holds).any(|(receiver, _)| *receiver != sender);
        let mut senders = self.sends.iter().filter(holds).map(|(sender, _)| *sender);
        senders.find(|&sender| is_refused(sender)).map(|sender| Cause::Refused(sender, self.action))
    }
}

impl Composer<'_, '_> {
    /// `hidden` are the actions that synchronise. `closed` and `slots` are the system's first of each.
    pub(super) fn avoid_errors(
        &mut self,
        system: NodeId,
        hidden: &[Offers],
        open: &mut Open,
        (closed, slots): (usize, usize),
    ) -> Result<(), Failure> {
        let duty = |offers: &Offers| {
            let enabled = |kind, modality| {
                of_kind(offers, kind)
                    .iter()
                    .map(|(part, one)| (*part, self.instance.is_enabled(one, modality)))
                    .collect()
            };
            let (sends, accepts) = (enabled(Kind::Output, Modality::May), enabled(Kind::Input, Modality::Must));
            Duty { action: offers[0].1.action, sends, accepts }
        };
        let duties: Vec<_> = hidden.iter().map(duty).collect();
        let moves: Vec<_> = open.values().flatten().chain(&self.closed[closed..]).collect();
        let (mut causes, scope) = (Vec::new(), (system, slots..self.instance.slots.len()));
        let product = self.instance.explore(scope, &moves, &mut self.scratch, self.budget, |_, state| {
            causes.push(duties.iter().find_map(|duty| duty.broken(state)));
            causes[causes.len() - 1].is_none()
        })?;

        let is_input = |step: &&Step| moves[step.by as usize].kind == Kind::Input;
        let own_steps = product.steps.iter().filter(|step| !is_input(step));
        let entering = Rows::group(causes.len(), own_steps.map(|&step| (step.target, step)));
        let mut pending: VecDeque<_> = (0..).zip(&causes).filter_map(|(state, cause)| cause.map(|_| state)).collect();
        while let Some(state) = pending.pop_front() {
            for &step in &entering[state] {
                if let cause @ None = &mut causes[step.source as usize] {
                    *cause = Some(Cause::LeadsOn(step));
                    pending.push_back(step.source);
                }
            }
        }
        if let Some(start) = causes[..product.initial].iter().position(Option::is_some) {
            let (message, help) = self.explain(system, &product, &moves, &causes, start as u32);
            self.errors.error(message, self.instance[system].definition.and_then(|own| own.span), help);
            return Ok(());
        }
        let inputs = product.steps.iter().filter(is_input).filter(|step| causes[step.source as usize].is_none());
        let by_move = Rows::group(moves.len(), inputs.map(|&step| (step.by, step)));
        for (by, one) in (0..).zip(open.values_mut().flatten()) {
            restrict(one, &by_move[by], &product, |step| causes[step.target as usize].is_none());
        }
        Ok(())
    }

    fn explain(
        &self,
        system: NodeId,
        product: &Product,
        moves: &[&Move],
        causes: &[Option<Cause>],
        mut state: u32,
    ) -> (String, String) {
        let mut path = Vec::new();
        while let Some(Cause::LeadsOn(step)) = causes[state as usize] {
            let one = moves[step.by as usize];
            path.push(format!("{}{}", self.actions.text(one.action), one.kind.suffix()));
            state = step.target;
        }
        let Some(Cause::Refused(sender, action)) = causes[state as usize] else {
            unreachable!("a path ends in an error")
        };
        let (sender, action) = (&self.instance[sender].name, self.actions.text(action));
        let name = self.instance[system].definition.map_or("", |own| &own.name);
        let when = if path.is_empty() { "at the start".into() } else { format!("after {}", listed(&path)) };
        let message =
            format!("the parts of `{name}` are not compatible: {when}, `{sender}` may send `{action}` unaccepted");
        (message, format!("no environment can keep them out of {}", self.instance.describe(system, product, state)))
    }
}

/// Leaves an input only those of its `steps` that are kept.
fn restrict(input: &mut Move, steps: &[Step], product: &Product, is_kept: impl Fn(&Step) -> bool) {
    if steps.iter().all(&is_kept) {
        return;
    }
    let values = |state: u32| &*product.states[state as usize];
    let (mut sources, mut required, mut targets) = (Vec::new(), Vec::new(), Vec::new());
    for same in steps.chunk_by(|a, b| a.source == b.source) {
        let (source, has_kept) = (values(same[0].source), same.iter().any(&is_kept));
        sources.push((source, has_kept));
        if has_kept {
            targets.extend(same.iter().map(|step| (values(step.target), is_kept(step))));
        }
        if has_kept && same.iter().any(|step| step.is_must) {
            required.push((source, same.iter().any(|step| step.is_must && is_kept(step))));
        }
    }
    for (when, mut states) in [(When::Before, sources), (When::Required, required), (When::After, targets)] {
        if states.iter().any(|state| !state.1) {
            input.require(when, decide::separate(product.first, &mut states));
        }
    }
}
