//! Finds the objects that may be read before they are written. Only they need a flag that tells whether they are set.

use fixedbitset::FixedBitSet;

use super::program::{Action, Argument, Condition, Elements, Place, PortRef, Program, Role, Root, StateId, Value};

/// Sets [`Object::is_read_first`](super::program::Object::is_read_first).
pub fn mark_reads_before_writes(program: &mut Program) {
    let with_role = |wanted: fn(Role) -> bool| {
        let mut objects = FixedBitSet::with_capacity(program.objects.len());
        objects.extend((0..program.objects.len()).filter(|&at| wanted(program.objects[at].role)));
        objects
    };
    let outputs = with_role(|role| matches!(role, Role::Parameter { is_output: true, .. }));
    let mut walk = Walk { set: with_role(|role| role == Role::Loop), read_first: with_role(|_| false) };
    walk.actions(&program.initializations);
    // What is surely set in each state only shrinks, so no read that an earlier round saw was a false alarm.
    let mut on_entry: Vec<Option<FixedBitSet>> = vec![None; program.states.len()];
    let mut work: Vec<StateId> = program.initial_states().collect();
    work.iter().for_each(|state| on_entry[state.index()] = Some(walk.set.clone()));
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
                walk.read_first.extend(outputs.difference(&walk.set));
            }
            let known = &mut on_entry[transition.target.index()];
            if let Some(known) = known {
                walk.set.intersect_with(known);
            }
            if known.as_ref() != Some(&walk.set) {
                *known = Some(walk.set.clone());
                work.push(transition.target);
            }
        }
    }
    walk.read_first.ones().for_each(|at| program.objects[at].is_read_first = true);
}

struct Walk {
    /// The objects that are surely written in full.
    set: FixedBitSet,
    read_first: FixedBitSet,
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
        if let Root::Object(object) = place.root
            && !self.set[object.index()]
        {
            self.read_first.insert(object.index());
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
            self.set.insert(object.index());
        }
    }

    /// Walks actions that may not run, and gives what is set if they do.
    fn aside(&mut self, actions: &[Action]) -> FixedBitSet {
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
                    common.intersect_with(&self.aside(actions));
                }
                self.set = common;
            }
            Action::While { condition, body, tests_first: true, .. } => {
                self.value(condition);
                self.aside(body);
            }
            Action::While { condition, body, tests_first: false, .. } => {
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
                    self.set.union_with(&after);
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
