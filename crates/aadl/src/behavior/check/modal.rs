//! Annexes with `in modes`, joined into one program in which each has its own states and variables.

use super::Scope;
use crate::behavior::program::{ModalAnnex, Program, Role, State, StateId};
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
            self.annex_for(annex, modes);
        }
        if uncovered.is_empty() {
            self.share_waiting_state();
        } else {
            let program = &mut self.checked.program;
            let (modes, first) = (uncovered.iter().map(ToString::to_string).collect(), program.states.len());
            let idle = State::new("no_annex", annexes[0].name.span);
            program.states.push(State { is_initial: true, is_final: true, is_implied: true, ..idle });
            program.annexes.push(ModalAnnex { modes, states: first..first + 1 });
        }
    }

    /// Where each annex waits in its initial state alone, the component has one way to wait, and that has one name.
    fn share_waiting_state(&mut self) {
        let Program { states, transitions, .. } = &mut self.checked.program;
        let dispatches = |&at: &usize| transitions[at].condition.is_dispatch();
        let waits = |state: &State| state.is_complete || state.is_final || state.leaving.iter().any(dispatches);
        if states.iter().all(|state| state.is_initial == waits(state)) {
            let mut waiting = states.iter_mut().filter(|state| state.is_initial);
            let Some(first) = waiting.next() else { return };
            waiting.for_each(|state| state.name.clone_from(&first.name));
        }
    }

    fn annex_for(&mut self, annex: &Annex, modes: Vec<String>) {
        let program = &self.checked.program;
        let (objects, transitions) = (program.objects.len(), program.transitions.len());
        // Its own states are checked as if they were the only ones, then moved behind the others.
        let earlier = std::mem::take(&mut self.checked.program.states);
        self.annex(annex);
        let program = &mut self.checked.program;
        if program.states.is_empty() {
            program.states.push(State { is_initial: true, is_final: true, ..State::new("no_annex", annex.name.span) });
        }
        let first = earlier.len();
        program.states.splice(..0, earlier);
        for transition in &mut program.transitions[transitions..] {
            transition.target = StateId::at(first + transition.target.index());
        }
        // Its variables are its own. One whose name an earlier annex has used goes by its mode as well.
        let (older, newer) = program.objects.split_at_mut(objects);
        for variable in newer.iter_mut().filter(|object| object.role == Role::Variable) {
            self.objects.remove(&variable.name.to_lowercase());
            if older.iter().any(|other| other.name.eq_ignore_ascii_case(&variable.name)) {
                variable.name = format!("{}.{}", modes[0], variable.name);
            }
        }
        program.annexes.push(ModalAnnex { modes, states: first..program.states.len() });
    }
}
