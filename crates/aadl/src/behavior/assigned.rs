//! Finds the objects that may be read before they are written. Only they need a flag that tells whether they are set.

use super::program::{Action, Argument, Condition, Elements, Place, PortRef, Program, Role, Root, StateId, Value};

/// Sets [`Object::is_read_first`](super::program::Object::is_read_first).
pub fn mark_reads_before_writes(program: &mut Program) {
    let mut walk = Walk { set: vec![false; program.objects.len()], read_first: vec![false; program.objects.len()] };
    for (set, object) in walk.set.iter_mut().zip(&program.objects) {
        *set = matches!(object.role, Role::Loop);
    }
    walk.actions(&program.initializations);
    // What is surely set in each state only shrinks, so no read that an earlier round saw was a false alarm.
    let mut on_entry: Vec<Option<Vec<bool>>> = vec![None; program.states.len()];
    let mut work: Vec<StateId> = Vec::new();
    if let Some(entry) = on_entry.get_mut(program.initial_state().index()) {
        *entry = Some(walk.set.clone());
        work.push(program.initial_state());
    }
    while let Some(state) = work.pop() {
        for transition in program.leaving(state) {
            walk.set = on_entry[state.index()].clone().unwrap_or_default();
            match &transition.condition {
                Condition::Guard(value) => walk.value(value),
                Condition::Timeout(time, _) => walk.value(&time.amount),
                _ => {}
            }
            walk.actions(&transition.actions);
            if program.state(transition.target).is_final {
                for (at, object) in program.objects.iter().enumerate() {
                    walk.read_first[at] |=
                        !walk.set[at] && matches!(object.role, Role::Parameter { is_output: true, .. });
                }
            }
            let known = &mut on_entry[transition.target.index()];
            if let Some(known) = known {
                keep_common(&mut walk.set, known);
            }
            if known.as_ref() != Some(&walk.set) {
                *known = Some(walk.set.clone());
                work.push(transition.target);
            }
        }
    }
    for (object, read_first) in program.objects.iter_mut().zip(walk.read_first) {
        object.is_read_first = read_first;
    }
}

fn keep_common(set: &mut [bool], other: &[bool]) {
    set.iter_mut().zip(other).for_each(|(set, other)| *set &= other);
}

struct Walk {
    /// The objects that are surely written in full.
    set: Vec<bool>,
    read_first: Vec<bool>,
}

impl Walk {
    fn value(&mut self, value: &Value) {
        value.walk(&mut |part| {
            if let Value::Read(place) = part {
                self.read_root(place);
            }
        });
    }

    fn read_root(&mut self, place: &Place) {
        if let Root::Object(object) = place.root {
            self.read_first[object.index()] |= !self.set[object.index()];
        }
    }

    fn locate(&mut self, place: &Place) {
        place.indices().for_each(|index| self.value(index));
    }

    fn port(&mut self, port: &PortRef) {
        port.indices().into_iter().for_each(|index| self.value(index));
    }

    fn write(&mut self, place: &Place) {
        self.locate(place);
        if let (Root::Object(object), []) = (&place.root, &place.steps[..]) {
            self.set[object.index()] = true;
        }
    }

    /// Walks actions that may not run, and gives what is set if they do.
    fn aside(&mut self, actions: &[Action]) -> Vec<bool> {
        let before = self.set.clone();
        self.actions(actions);
        std::mem::replace(&mut self.set, before)
    }

    fn actions(&mut self, actions: &[Action]) {
        actions.iter().for_each(|action| self.action(action));
    }

    fn action(&mut self, action: &Action) {
        match action {
            Action::Assign(place, value) => {
                self.value(value);
                self.write(place);
            }
            Action::AssignAny(place) => self.write(place),
            Action::Send(port, value) => {
                self.port(port);
                value.iter().for_each(|value| self.value(value));
            }
            Action::Receive(port, place) => {
                self.port(port);
                place.iter().for_each(|place| self.write(place));
            }
            Action::Freeze(port) => self.port(port),
            Action::Lock { data, .. } => data.iter().for_each(|place| self.locate(place)),
            Action::Computation(time) => self.value(&time.amount),
            Action::Call(call) => {
                let mut outputs = Vec::new();
                for (argument, parameter) in call.arguments.iter().zip(&call.callee.objects) {
                    match (argument, parameter.role) {
                        (Argument::Value(value), _) => self.value(value),
                        (Argument::Place(place), Role::Parameter { is_input: false, .. }) => outputs.push(place),
                        (Argument::Place(place), _) => {
                            self.locate(place);
                            self.read_root(place);
                        }
                        (Argument::Missing, _) => {}
                    }
                }
                outputs.into_iter().for_each(|place| self.write(place));
            }
            Action::If(branches, otherwise) => {
                let mut common = self.aside(otherwise);
                for (condition, actions) in branches {
                    self.value(condition);
                    keep_common(&mut common, &self.aside(actions));
                }
                self.set = common;
            }
            Action::While { condition, body, tests_first: true } => {
                self.value(condition);
                self.aside(body);
            }
            Action::While { condition, body, tests_first: false } => {
                self.actions(body);
                self.value(condition);
            }
            Action::For(each) => {
                match &each.over {
                    Elements::Range(lo, hi) => [lo, hi].into_iter().for_each(|bound| self.value(bound)),
                    Elements::Array(place, _) => {
                        self.locate(place);
                        self.read_root(place);
                    }
                    Elements::Queue(port) => self.port(port),
                }
                self.aside(&each.body);
            }
            Action::Set(members, _) => {
                for after in members.iter().map(|member| self.aside(member)).collect::<Vec<_>>() {
                    self.set.iter_mut().zip(after).for_each(|(set, after)| *set |= after);
                }
            }
            // The transition that catches a time-out starts from what was set in the source state.
            Action::Timed(actions, time) => {
                self.value(&time.amount);
                self.actions(actions);
            }
        }
    }
}
