//! The behaviour of a component that has call sequences and no annex: each job makes the calls of one sequence.

use base::Span;
use rustc_hash::FxHashMap;

use super::Scope;
use super::calls::Callee;
use super::names::{Entity, Part};
use crate::behavior::program::{
    Action, Argument, Condition, Object, Place, PortId, PortRef, Role, Root, State, StateId, Transition, Value,
};
use crate::behavior::types::Type;
use crate::{MemberId, MemberKind, Path};

/// For each call and feature, both in lower case: the other end of each connection, and whether that is its source.
type Ends<'m> = FxHashMap<(String, String), Vec<(&'m Path, bool)>>;

fn key(path: &Path) -> Option<(String, String)> {
    let [call, feature] = &path.steps[..] else { return None };
    Some((call.name.as_str().to_lowercase(), feature.name.as_str().to_lowercase()))
}

impl<'m> Scope<'_, '_, 'm> {
    pub fn call_sequences(&mut self) {
        let model = self.checker.model;
        let members = model.members(self.classifier);
        let is_call = |path: &Path| {
            let first = path.steps.first().and_then(|step| model.member(self.classifier, step.name.as_str()));
            first.filter(|&member| matches!(model[member].kind, MemberKind::Call(_)))
        };
        let mut ends = Ends::default();
        let mut modal_ends = Vec::new();
        for member in members.iter().map(|&member| &model[member]) {
            let Some(connection) = member.connection() else { continue };
            for (own, other, is_source) in [
                (&connection.destination, &connection.source, true),
                (&connection.source, &connection.destination, false),
            ] {
                if let Some((call, key)) = is_call(own).zip(key(own)) {
                    ends.entry(key).or_default().push((other, is_source));
                    modal_ends.extend((!member.in_modes.is_empty()).then_some((call, member)));
                }
            }
        }
        let entry = |scope: &mut Self, property: &str| match scope.checker.fixed(scope.itself().holder, property)? {
            (crate::Value::Reference(path), _) => model.member(scope.classifier, path.steps.last()?.name.as_str()),
            _ => None,
        };
        let (compute, initialize) =
            (entry(self, "Compute_Entrypoint_Call_Sequence"), entry(self, "Initialize_Entrypoint_Call_Sequence"));
        let (mut plain, mut modal, mut first) = (Vec::new(), Vec::new(), None);
        for &member in members {
            let (MemberKind::CallSequence(calls), declared) = (&model[member].kind, &model[member]) else { continue };
            for (_, connection) in modal_ends.iter().filter(|(call, _)| calls.contains(call)) {
                let covers = |used: &crate::ModeUse| connection.in_modes.iter().any(|other| other.mode == used.mode);
                if declared.in_modes.is_empty() || !declared.in_modes.iter().all(covers) {
                    self.checker.refuse(
                        "a connection that is active in fewer modes than its call",
                        connection.span,
                        "give each mode its own call sequence",
                    );
                }
            }
            let actions: Vec<_> =
                calls.iter().flat_map(|&call| self.declared_call(call, &ends).unwrap_or_default()).collect();
            let modes = declared.in_modes.iter().map(|used| used.mode.to_string());
            match () {
                () if Some(member) == initialize => first = Some((actions, declared.span)),
                () if !declared.in_modes.is_empty() => {
                    modal.push(((Value::InMode(modes.collect()), actions), declared.span))
                }
                () if compute.is_none_or(|compute| compute == member) => plain.push((actions, declared.span)),
                () => {}
            }
        }
        if let Some(&(_, span)) = modal.first() {
            if plain.len() > 1 {
                self.checker.refuse(
                    "a choice of call sequences beside those for modes",
                    span,
                    "give each sequence its modes",
                );
            }
            let otherwise = plain.pop().map(|(actions, _)| actions).unwrap_or_default();
            plain = vec![(vec![Action::If(modal.into_iter().map(|(branch, _)| branch).collect(), otherwise)], span)];
        }
        self.checked.is_from_calls = true;
        let ports = std::mem::take(&mut self.ports_read);
        self.sequence_state("ready", first.is_none(), plain, &ports);
        if let Some(first) = first {
            self.sequence_state("starting", true, vec![first], &ports);
        }
    }

    /// Adds a state with a transition to the first state for each list of actions.
    fn sequence_state(&mut self, name: &str, is_initial: bool, sequences: Vec<(Vec<Action>, Span)>, ports: &[PortId]) {
        let is_subprogram = self.is_subprogram();
        let program = &mut self.checked.program;
        let (is_final, span) = (program.states.is_empty(), self.checker.model[self.classifier].name.span);
        let leaving = (program.transitions.len()..).take(sequences.len()).collect();
        program.states.push(State { name: name.into(), span, is_initial, is_complete: is_final, is_final, leaving });
        program.transitions.extend(sequences.into_iter().map(|(actions, span)| Transition {
            span,
            target: StateId(0),
            priority: None,
            condition: if is_final && !is_subprogram { Condition::Dispatch } else { Condition::Guard(Value::Const(1)) },
            modes: Vec::new(),
            frozen: Vec::new(),
            actions,
            guard_ports: Vec::new(),
            action_ports: ports.to_vec(),
        }));
    }

    fn at_path(&mut self, path: &Path) -> Option<Entity> {
        if path.steps.iter().any(|step| !step.indices.is_empty()) {
            self.checker.refuse("an index at the end of a call's connection", path.span, "connect the whole array");
            return None;
        }
        let part = |step: &crate::Step| Part { name: step.name.to_string(), span: step.name.span, indices: Vec::new() };
        self.entity(&path.steps.iter().map(part).collect::<Vec<_>>())
    }

    fn callee_of(&mut self, call: MemberId) -> Option<Callee> {
        let declared = &self.checker.model[call];
        let entity = match &declared.kind {
            MemberKind::Call(Some(path)) => self.at_path(path)?,
            _ => Entity::Subprogram(self.bound_classifier(call), None, None),
        };
        self.callee(entity, declared.name.to_string(), declared.span)
    }

    /// The variable that holds what a call has given back through a parameter.
    fn result(&mut self, call: MemberId, parameter: &Object, span: Span) -> (Place, Type) {
        let name = format!("{}.{}", self.checker.model[call].name, parameter.name);
        let known = self.objects.get(&name.to_lowercase()).map(|&(id, _)| id);
        let object = Object { name, role: Role::Variable, ty: parameter.ty.clone(), ..*parameter };
        (
            Place::whole(Root::Object(known.unwrap_or_else(|| self.add_object(object, None, None))), span),
            parameter.ty.clone(),
        )
    }

    fn call_named(&self, path: &Path) -> Option<MemberId> {
        let model = self.checker.model;
        model
            .member(self.classifier, path.steps.first()?.name.as_str())
            .filter(|&member| matches!(model[member].kind, MemberKind::Call(_)))
    }

    /// The data at the end of a connection.
    fn data_at(&mut self, path: &Path) -> Option<(Place, Type)> {
        let Some(call) = self.call_named(path) else {
            let entity = self.at_path(path)?;
            return self.data(entity, path.span);
        };
        let callee = self.callee_of(call)?;
        let parameter = callee.program.objects[..callee.arity]
            .iter()
            .find(|object| path.steps[path.steps.len() - 1].name.is(&object.name));
        if parameter.is_none() || path.steps.len() != 2 {
            self.checker.refuse("this end of a call's connection", path.span, "connect a whole parameter");
        }
        Some(self.result(call, parameter?, path.span))
    }

    fn declared_call(&mut self, call: MemberId, ends: &Ends<'m>) -> Option<Vec<Action>> {
        let (declared, callee) = (&self.checker.model[call], self.callee_of(call)?);
        let ends_of = |feature: &str| {
            ends.get(&(declared.name.as_str().to_lowercase(), feature.to_lowercase())).into_iter().flatten()
        };
        let (mut before, mut after, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        let read = |scope: &mut Self, (place, ty): (Place, Type), wanted: &Type| {
            scope.note_read(&place);
            let span = place.span;
            scope.coerce(super::values::Typed { value: Value::Read(Box::new(place)), ty }, wanted, span)
        };
        for parameter in &callee.program.objects[..callee.arity] {
            let is_access = matches!(parameter.role, Role::Access { .. });
            let mut sources = ends_of(&parameter.name).filter(|(_, is_source)| *is_source || is_access);
            let source = sources.next().and_then(|(path, _)| self.data_at(path));
            if let Some((path, _)) = sources.next() {
                self.checker.refuse("a second connection into one parameter", path.span, "keep one of them");
            }
            arguments.push(match (parameter.role, source) {
                (Role::Parameter { is_input, is_output: true }, source) => {
                    let (place, ty) = self.result(call, parameter, declared.span);
                    match source {
                        Some(source) => before.push(Action::Assign(place.clone(), read(self, source, &ty))),
                        None => before.extend(is_input.then(|| Action::AssignAny(place.clone()))),
                    }
                    let targets: Vec<_> = ends_of(&parameter.name)
                        .filter(|(path, is_source)| !is_source && self.call_named(path).is_none())
                        .collect();
                    for (path, _) in targets {
                        if let Some((target, wanted)) = self.data_at(path).filter(|(target, _)| self.note_write(target))
                        {
                            after.push(Action::Assign(target, read(self, (place.clone(), ty.clone()), &wanted)));
                        }
                    }
                    Argument::Place(place)
                }
                (Role::Parameter { .. }, Some(source)) => Argument::Value(read(self, source, &parameter.ty)),
                (_, Some((place, ty))) => self.place_argument(place, &ty, parameter)?,
                (_, None) => Argument::Missing,
            });
        }
        let mut calls = self.call(&callee, arguments, declared.span);
        for (inner, port) in callee.program.port_ids().zip(&callee.program.ports) {
            for (at, (path, _)) in ends_of(&port.name).enumerate() {
                let (Some(Entity::Port(PortRef::One(outer))), Action::Call(call), 0) =
                    (self.at_path(path), &mut calls[0], at)
                else {
                    self.checker.refuse(
                        "this connection from a call's port",
                        path.span,
                        "connect it to one port of the caller",
                    );
                    continue;
                };
                let own = &mut self.checked.program.ports[outer.index()];
                own.uses.is_sent |= port.uses.is_sent;
                own.uses.is_assigned |= port.uses.is_assigned;
                own.uses.is_read_first |= port.uses.is_read_first;
                if let Some((from, to)) = port.ty.clone().zip(own.ty.clone()) {
                    self.require_fit(&from, &to, path.span);
                }
                call.ports.push((inner, outer));
            }
        }
        before.extend(calls.into_iter().chain(after));
        Some(before)
    }
}
