//! Annexes with `in modes`, joined into one program.
//!
//! Each must wait in just one state, so that nothing of its control has to outlast a switch. Those states become one,
//! and the current mode decides whose transitions leave it.

use super::Scope;
use crate::behavior::program::{Role, State, StateId};
use crate::{Annex, MemberKind};

impl Scope<'_, '_, '_> {
    pub fn modal_annexes(&mut self, annexes: &[&Annex]) {
        let model = self.checker.model;
        let members = model.members(self.classifier).iter().map(|&member| &model[member]);
        let mut uncovered: Vec<_> =
            members.filter(|member| matches!(member.kind, MemberKind::Mode { .. })).map(|mode| &mode.name).collect();
        // One with no `in modes` is for the modes that the others leave.
        let mut annexes = annexes.to_vec();
        annexes.sort_by_key(|annex| annex.in_modes.is_empty());
        let mut shared_state = None;
        for annex in &annexes {
            let taken = uncovered.extract_if(.., |mode| annex.in_modes.is_empty() || annex.in_modes.contains(mode));
            let modes: Vec<_> = taken.map(ToString::to_string).collect();
            if modes.is_empty() || self.is_subprogram() {
                let what = if self.is_subprogram() {
                    "a subprogram's annex with `in modes`"
                } else {
                    "a second Behavior Annex for the same modes"
                };
                return self.checker.refuse(what, annex.name.span, "keep one");
            }
            self.annex_for(annex, &modes, &mut shared_state);
        }
        if let Some(mode) = uncovered.first() {
            self.checker.refuse(
                &format!("a Behavior Annex for some modes, with none for `{mode}`,"),
                annexes[0].name.span,
                "add one for that mode",
            );
        }
    }

    fn annex_for(&mut self, annex: &Annex, modes: &[String], shared_state: &mut Option<StateId>) {
        let program = &self.checked.program;
        let (objects, transitions) = (program.objects.len(), program.transitions.len());
        // Its own states are checked as if they were the only ones, then moved behind the others.
        let earlier = std::mem::take(&mut self.checked.program.states);
        self.annex(annex);
        let program = &mut self.checked.program;
        let own = std::mem::replace(&mut program.states, earlier);
        let rests = |state: &&State| {
            state.is_complete
                || state.is_final
                || state.leaving.iter().any(|&at| program.transitions[at].condition.is_dispatch())
        };
        if own.iter().filter(rests).any(|state| !state.is_initial)
            || !own.iter().any(|state| state.is_initial && rests(&state))
        {
            let what = "a Behavior Annex with `in modes` whose initial state is not the only one in which it waits";
            self.checker.refuse(
                what,
                annex.name.span,
                "write one annex, or put each in a subcomponent that has the `in modes`",
            );
        }
        let mut ids = Vec::new();
        for state in own {
            let next = StateId::at(program.states.len());
            let id = if state.is_initial { *shared_state.get_or_insert(next) } else { next };
            if id == next {
                program.states.push(state);
            } else {
                program.states[id.index()].is_final &= state.is_final;
                program.states[id.index()].leaving.extend(state.leaving);
            }
            ids.push(id);
        }
        for transition in &mut program.transitions[transitions..] {
            (transition.target, transition.modes) = (ids[transition.target.index()], modes.to_vec());
        }
        // Its variables are its own. One whose name an earlier annex has used goes by its mode as well.
        let (older, newer) = program.objects.split_at_mut(objects);
        for variable in newer.iter_mut().filter(|object| object.role == Role::Variable) {
            self.objects.remove(&variable.name.to_lowercase());
            if older.iter().any(|other| other.name.eq_ignore_ascii_case(&variable.name)) {
                variable.name = format!("{}.{}", modes[0], variable.name);
            }
        }
    }
}
