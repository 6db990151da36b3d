//! The guards out of one state, evaluated on one view of the data.

use base::Span;
use model::{Expr, FaultId, FaultKind, MarkKind, Stmt};

use super::code::{Op, Sight};
use super::emit::{Bound, Emitter, GuardReads};
use crate::behavior::program::{Condition, PortRef, StateId, Transition};
use crate::behavior::system::DatumId;

pub struct Guard<'w> {
    pub transition: &'w Transition,
    /// What must run before the condition can be evaluated.
    pub prelude: Vec<Op>,
    pub condition: Expr,
    /// The ports from which the transition takes an event.
    tested: Vec<PortRef>,
    shared: Vec<DatumId>,
    /// Whether it, or one that is tested before it, asks what has arrived since the last freeze.
    sees_arrivals: bool,
}

impl<'w> Emitter<'w, '_> {
    /// Compiles the guards of some transitions, the highest in rank first. Where they read several shared cells,
    /// all but the last are copied now, each in a step of its own.
    pub fn guards(&mut self, transitions: impl Iterator<Item = &'w Transition>) -> Vec<Guard<'w>> {
        let mut transitions: Vec<_> = transitions.collect();
        transitions.sort_by_key(|transition| std::cmp::Reverse(transition.rank()));
        let (guards, mut shared) = self.compile_guards(&transitions, GuardReads::default());
        let mut seen = rustc_hash::FxHashSet::default();
        shared.retain(|Bound { view, .. }| {
            view.ty.is_scalar() && matches!(view.row, Expr::Const(_)) && seen.insert(view.value())
        });
        // What waits for a true guard has no step to take before it.
        let program = &self.runner.actor.program;
        let waits = self.runner.times.is_none() && std::ptr::eq(self.frame.program, program);
        if shared.pop().is_none() || shared.is_empty() || waits {
            return guards;
        }
        let mut reads = GuardReads::default();
        for bound in shared {
            reads.snapshots.insert(bound.view.value(), self.read(bound, transitions[0].span).value());
        }
        self.settle();
        self.compile_guards(&transitions, reads).0
    }

    fn compile_guards(
        &mut self,
        transitions: &[&'w Transition],
        mut reads: GuardReads,
    ) -> (Vec<Guard<'w>>, Vec<Bound>) {
        let mut guards = Vec::new();
        for &transition in transitions {
            let earlier = reads.shared.len();
            self.guard = Some(reads);
            let (prelude, condition) = self.aside(|e| match &transition.condition {
                Condition::Guard(value) => e.scalar(value),
                _ => Expr::TRUE,
            });
            reads = self.guard.take().unwrap_or_default();
            let shared = reads.shared[earlier..].iter().filter_map(|bound| bound.shared).collect();
            let (tested, sees_arrivals) = (std::mem::take(&mut reads.tested), reads.sees_arrivals);
            guards.push(Guard { transition, prelude, condition, tested, shared, sees_arrivals });
        }
        (guards, reads.shared)
    }

    /// Lets the step go on only if a guard is true, or only if it is false.
    pub fn require(&mut self, guard: &Guard<'_>, wanted: bool) {
        self.net.spend(guard.prelude.len() as u64, guard.transition.span);
        self.ops.extend(guard.prelude.iter().cloned());
        let condition = if wanted { guard.condition.clone() } else { !guard.condition.clone() };
        self.extend((condition != Expr::TRUE).then_some(Stmt::Assume(condition)).into_iter().collect());
    }

    /// Does what the test of the guards comes to, once the one at `chosen` has been taken.
    pub fn commit(&mut self, guards: &[Guard<'_>], chosen: usize) {
        let guard = &guards[chosen];
        let mut taken = rustc_hash::FxHashSet::default();
        for reference in &guard.tested {
            let PortRef::One(port) = reference else {
                self.take(reference);
                continue;
            };
            if let Some(port) = self.frame.ports[port.index()].filter(|&port| taken.insert(port)) {
                let has_event = super::build::positive(self.world.count(self.runner, port));
                let take =
                    self.world.take(self.net, self.runner, port, guard.condition.conjuncts().contains(&has_event));
                self.extend(take);
            }
        }
        let consulted =
            guards.iter().take_while(|other| other.transition.rank() > guard.transition.rank()).chain([guard]);
        consulted.flat_map(|guard| &guard.shared).for_each(|&datum| self.accessed(Some(datum)));
        if guard.sees_arrivals {
            self.visible(Sight::Always);
        }
    }

    /// The component, or the subprogram in it, for a message.
    fn owner(&self) -> &str {
        if self.frame.name.is_empty() { &self.runner.name } else { &self.frame.name }
    }

    pub fn blocked(&mut self, state: StateId) {
        let state = self.frame.program.state(state);
        let message =
            format!("`{}` is blocked in the execution state `{}`: no guard is true", self.owner(), state.name);
        let fault = self.net.fault(FaultKind::Blocked, message, state.span);
        self.push(Stmt::Fail(fault));
    }

    pub fn endless(&mut self, how: &str, span: Span) -> FaultId {
        let message = format!("`{}` never ends its step: it {how} for ever", self.owner());
        self.net.fault(FaultKind::Blocked, message, span)
    }

    pub fn describe(&self, source: StateId, transition: &Transition) -> String {
        let program = self.frame.program;
        format!("{} -> {}", program.state(source).name, program.state(transition.target).name)
    }

    pub fn transition_mark(&mut self, source: StateId, transition: &Transition) -> Option<Stmt> {
        let message = format!("`{}` never takes the transition `{}`", self.owner(), self.describe(source, transition));
        (!transition.is_implied).then(|| self.net.mark(MarkKind::Coverage, message, transition.span))
    }

    pub fn state_mark(&mut self, state: StateId) -> Option<Stmt> {
        let state = Some(self.frame.program.state(state)).filter(|state| !state.is_initial && !state.is_implied)?;
        let message = format!("`{}` never reaches the state `{}`", self.owner(), state.name);
        Some(self.net.mark(MarkKind::Coverage, message, state.span))
    }

    /// Runs a transition's actions, and notes that it and its target have been reached.
    pub fn perform(&mut self, source: StateId, transition: &'w Transition) {
        let taken = self.transition_mark(source, transition);
        self.extend(taken.into_iter().collect());
        self.actions(&transition.actions);
        if source != transition.target
            && let Some(reached) = self.state_mark(transition.target)
        {
            self.push(reached);
        }
    }
}
