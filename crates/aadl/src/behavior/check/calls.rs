//! Calls: which subprogram is meant, and what its parameters are given.

use std::rc::Rc;

use base::{Diagnostic, Span};

use super::names::{Entity, Part, parts};
use super::{Checker, Holder, Node, Scope, written};
use crate::behavior::program::{Action, Argument, Call, Object, Place, PortId, Program, Role, Root, Wait};
use crate::behavior::types::Type;
use crate::{Category, ClassifierId, ComponentId, End, FeatureKind, MemberKind, Value};

/// Each call is inlined, so calls within calls multiply.
const MAX_INLINED_CALLS: u64 = 100_000;

/// How deep a subprogram that calls itself once is followed, and how many calls wide one that does so more often.
const MAX_RECURSION: u32 = 64;
const MAX_RECURSIVE_CALLS: u32 = 1024;

/// A subprogram that is about to be called.
pub struct Callee {
    pub name: String,
    pub program: Rc<Program>,
    /// How many of its objects are parameters and data accesses.
    pub arity: usize,
    /// Where it is in the instance, if it is a subcomponent.
    component: Option<ComponentId>,
    /// The data whose operation it is.
    data: Option<(Place, Type)>,
    remote: Option<(PortId, Wait)>,
}

impl Checker<'_, '_> {
    pub fn may_write(&mut self, access: Holder) -> bool {
        !self
            .fixed(access, "Access_Right")
            .is_some_and(|(right, _)| matches!(right, Value::Literal(word) if word.is("read_only")))
    }

    /// The component of a category that an end is, or that it gives access to.
    pub fn component_behind(&self, end: End, category: Category) -> Option<ComponentId> {
        let instance = self.instance?;
        let mut ends = std::iter::once(&end).chain(self.reach.get(&end).into_iter().flatten());
        ends.find_map(|end| match *end {
            End::Component(id) if instance[id].category == category => Some(id),
            _ => None,
        })
    }

    /// The programs that [`Program::stands_for`] points at, each with how deep its calls of itself are followed.
    pub fn recursive_programs(&self) -> Vec<(Rc<Program>, u32)> {
        let depth = |calls: u32| if calls == 1 { MAX_RECURSION } else { MAX_RECURSIVE_CALLS.ilog(calls).max(1) };
        let program = |key| self.callees[key].clone().unwrap_or_default();
        self.recursions.iter().map(|(key, calls)| (program(key), depth(*calls))).collect()
    }

    fn subprogram(
        &mut self,
        classifier: ClassifierId,
        component: Option<ComponentId>,
        span: Span,
    ) -> Option<Rc<Program>> {
        match self.callees.get(&(classifier, component)) {
            Some(Some(program)) => return Some(program.clone()),
            Some(None) => {
                let key = (classifier, component);
                let index =
                    self.recursions.iter().position(|(known, _)| *known == key).unwrap_or(self.recursions.len());
                self.recursions.extend((index == self.recursions.len()).then_some((key, 0)));
                self.recursions[index].1 += 1;
                let parameters = self.scope(classifier, component).checked.program;
                return Some(Rc::new(Program { stands_for: Some(index), ..parameters }));
            }
            None => self.callees.insert((classifier, component), None),
        };
        // Inlining nests far deeper for each call than for each operator.
        let program = self.deeper(10, span, |checker| Rc::new(checker.program(classifier, component).program))?;
        self.callees.insert((classifier, component), Some(program.clone()));
        Some(program)
    }
}

impl Scope<'_, '_, '_> {
    pub fn is_subprogram(&self) -> bool {
        self.checker.model[self.classifier].category == Category::Subprogram
    }

    /// The names of the features and subcomponents that hold or reach data, and are no arrays of features.
    fn data_members(&self, classifier: ClassifierId, with_subcomponents: bool) -> Vec<Part<'static>> {
        let model = self.checker.model;
        let holds_data = |member: &&crate::Member| match member.kind {
            MemberKind::Feature(feature) => {
                matches!(feature.kind, FeatureKind::Parameter | FeatureKind::Access(Category::Data))
                    && member.dimensions.is_empty()
            }
            MemberKind::Subcomponent(category) => with_subcomponents && category == Category::Data,
            _ => false,
        };
        let members = model.members(classifier).iter().map(|&member| &model[member]).filter(holds_data);
        members
            .map(|member| Part { name: member.name.to_string(), span: member.name.span, indices: Vec::new() })
            .collect()
    }

    /// Makes a subprogram's parameters its first objects.
    pub fn parameters(&mut self) {
        if self.is_subprogram() {
            self.data_members(self.classifier, false).into_iter().for_each(|part| drop(self.entity(&[part])));
        }
    }

    /// Makes objects of all the data that `*!<` locks.
    pub fn reach_all_data(&mut self) {
        self.data_members(self.classifier, true).into_iter().for_each(|part| drop(self.entity(&[part])));
    }

    pub fn send_or_call(&mut self, name: Node<'_>, arguments: &[Node<'_>], span: Span) -> Option<Vec<Action>> {
        let (model, path) = (self.checker.model, parts(name));
        let entity = if self.is_declared(&path.first()?.name) {
            self.entity(&path)?
        } else {
            match model.find_classifier(self.owner, &written(name), name.span()) {
                Ok(classifier) if model[classifier].category.fits(Category::Subprogram) => {
                    Entity::Subprogram(Some(classifier), None, None)
                }
                Err(error)
                    if error.help.is_some()
                        && base::nearest(&path[0].name, model.member_names(self.classifier)).is_none() =>
                {
                    self.checker.diagnostics.push(error);
                    return None;
                }
                _ => {
                    let message =
                        format!("`{}` has no port or subprogram `{}`", model[self.classifier].name, written(name));
                    let error = Diagnostic::error(message).at(name.span());
                    self.checker.diagnostics.push(model.suggest(
                        error,
                        &path[0].name,
                        model.member_names(self.classifier),
                    ));
                    return None;
                }
            }
        };
        if let Entity::Port(port) = entity {
            return Some(vec![self.send(port, arguments, name.span())?]);
        }
        let callee = self.callee(entity, written(name), name.span())?;
        let parameters = &callee.program.objects[..callee.arity];
        let is_access = |parameter: &Object| matches!(parameter.role, Role::Access { .. });
        // Data accesses may be left to the connections.
        let has_all = arguments.len() == parameters.len();
        let needed = parameters.iter().filter(|parameter| has_all || !is_access(parameter)).count();
        if arguments.len() != needed {
            let names: Vec<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
            let message = format!("`{}` has {} parameters, and is given {}", callee.name, names.len(), arguments.len());
            self.checker.error(span, message, format!("it takes ({})", names.join(", ")));
            return None;
        }
        let mut given = arguments.iter();
        let mut argument = |parameter: &Object| match has_all || !is_access(parameter) {
            true => self.argument(*given.next()?, parameter),
            false => Some(Argument::Missing),
        };
        let arguments: Vec<_> = parameters.iter().map(&mut argument).collect();
        Some(self.call(&callee, arguments.into_iter().collect::<Option<_>>()?, span))
    }

    pub fn callee(&mut self, entity: Entity, name: String, span: Span) -> Option<Callee> {
        let Entity::Subprogram(declared, end, data) = entity else {
            self.checker.error(
                span,
                format!("`{name}` is neither a port nor a subprogram"),
                "assign to data with `:=`",
            );
            return None;
        };
        let component = end.and_then(|end| self.checker.component_behind(end, Category::Subprogram));
        let remote = end.and_then(|end| self.remote(end, &name, span));
        let Some(classifier) =
            self.checker.instance.zip(component).and_then(|(instance, id)| instance[id].classifier).or(declared)
        else {
            self.checker.refuse(
                &format!("the call of `{name}`, whose classifier is not known,"),
                span,
                "name its classifier, or add its package",
            );
            return None;
        };
        let program = self.checker.subprogram(classifier, component, span)?;
        let remote = remote.map(|(port, wait)| {
            if program.has_behavior() && wait != Wait::ForEnd {
                let what =
                    format!("the remote call of `{name}`, which has behaviour and is not waited for to its end,");
                self.checker.refuse(&what, span, "let the server's annex call the subprogram");
            }
            self.checked.program.ports[port.index()].uses.has_body |= program.has_behavior();
            (port, if program.has_behavior() { Wait::WithBody } else { wait })
        });
        // What a call with no behaviour does to the server's data is for the server's annex to say.
        let component = component.filter(|_| remote.is_none() || program.has_behavior());
        let is_parameter = |object: &&Object| matches!(object.role, Role::Parameter { .. } | Role::Access { .. });
        let arity =
            program.objects.iter().take_while(is_parameter).count().min(self.data_members(classifier, false).len());
        Some(Callee { name, program, arity, component, data, remote })
    }

    /// The port for a call that another thread's annex serves. A server without behaviour would run the subprogram
    /// while the caller waits, so the caller may as well run it.
    fn remote(&mut self, end: End, name: &str, span: Span) -> Option<(PortId, Wait)> {
        let instance = self.checker.instance?;
        let far = self.checker.reach.get(&end)?.clone();
        let mut providers = far.iter().filter_map(|&far| match far {
            End::Component(id) => instance[id].parent,
            End::Feature(id) => Some(instance[id].component).filter(|_| instance[id].feature.direction.outgoing()),
        });
        let is_own = |server| self.component.is_some_and(|caller| instance.ancestors(caller).any(|id| id == server));
        let server = providers.find(|&server| !is_own(server) && instance[server].category == Category::Thread)?;
        let protocol = |end: &End| {
            let setting = self.checker.setting((*end).into(), "Behavior_Properties::Subprogram_Call_Protocol")?;
            setting.span.and(setting.value)?.literal().cloned()
        };
        let wait = match far.iter().chain([&end]).find_map(protocol) {
            Some(word) if word.is("ASER") => Wait::No,
            Some(word) if word.is("LSER") => Wait::ForDispatch,
            _ => Wait::ForEnd,
        };
        let is_run = instance[server].classifier.is_some_and(|id| self.checker.has_behavior(id));
        let (what, help) = match end {
            _ if !is_run && wait == Wait::ForEnd => return None,
            _ if !is_run => ("that is not waited for, to a server without behaviour", "give the server an annex"),
            End::Feature(id) if Some(instance[id].component) == self.component && !self.is_subprogram() => {
                return Some((self.service(id)?, wait));
            }
            _ => ("from a subprogram", "make the call from the thread"),
        };
        self.checker.refuse(&format!("a remote call of `{name}` {what},"), span, help);
        None
    }

    fn argument(&mut self, node: Node<'_>, parameter: &Object) -> Option<Argument> {
        if parameter.role == (Role::Parameter { is_input: true, is_output: false }) {
            return Some(Argument::Value(self.expect(node, &parameter.ty)));
        }
        if node.kind() != aadl_syntax::behavior::Kind::Reference {
            self.checker.error(
                node.span(),
                format!("`{}` needs data that it can write", parameter.name),
                "pass a variable",
            );
            return None;
        }
        let entity = self.entity(&parts(node))?;
        let (place, ty) = self.data(entity, node.span())?;
        self.place_argument(place, &ty, parameter)
    }

    pub fn place_argument(&mut self, place: Place, ty: &Type, parameter: &Object) -> Option<Argument> {
        let (is_input, is_output) = match parameter.role {
            Role::Parameter { is_input, is_output } => (is_input, is_output),
            _ => (true, true),
        };
        if is_input {
            self.note_read(&place);
            self.require_fit(ty, &parameter.ty, place.span);
        }
        if is_output && (!is_input || self.checker.inference.fits(ty, &parameter.ty)) {
            self.require_fit(&parameter.ty, ty, place.span);
        }
        if matches!((parameter.role, &place.root), (Role::Access { .. }, Root::Port(_))) {
            self.checker.error(
                place.span,
                format!("`{}` is a data access, and cannot be given a port", parameter.name),
                "pass a variable",
            );
        }
        let is_written = matches!(parameter.role, Role::Parameter { is_output: true, .. });
        (!is_written || self.note_write(&place)).then_some(Argument::Place(place))
    }

    /// Finishes a call. The data accesses that it leaves out are those that the subprogram is connected to.
    pub fn call(&mut self, callee: &Callee, mut arguments: Vec<Argument>, span: Span) -> Vec<Action> {
        let program = &callee.program;
        for (argument, parameter) in arguments.iter_mut().zip(&program.objects) {
            if matches!((&argument, parameter.role), (Argument::Missing, Role::Access { .. })) {
                let instance = self.checker.instance.zip(callee.component);
                let end = instance.and_then(|(instance, id)| instance.find(End::Component(id), &parameter.name).pop());
                if end.is_some() && self.is_subprogram() {
                    let what = format!("a subprogram's call of `{}`, which is connected to data,", callee.name);
                    self.checker.refuse(&what, span, "pass the data as an argument");
                } else if let Some(end) = end {
                    let object = Object {
                        name: format!("{}.{}", callee.name, parameter.name),
                        ty: parameter.ty.clone(),
                        ..*parameter
                    };
                    let known = self.objects.get(&object.name.to_lowercase()).map(|&(id, _)| id);
                    *argument = Argument::Place(Place::whole(
                        Root::Object(known.unwrap_or_else(|| self.add_object(object, None, Some(end)))),
                        span,
                    ));
                } else if callee.data.is_some() && program.has_behavior() {
                    let what =
                        format!("the call of `{}`, whose `{}` is connected to nothing,", callee.name, parameter.name);
                    self.checker.refuse(&what, span, "pass the data as an argument");
                }
            }
        }
        let calls = &mut self.checked.program.inlined_calls;
        let before = std::mem::replace(calls, calls.saturating_add(program.inlined_calls).saturating_add(1));
        if before.max(program.inlined_calls) <= MAX_INLINED_CALLS && *calls > MAX_INLINED_CALLS {
            self.checker.refuse(
                "behaviour with more than the limit of 100,000 calls, direct or not,",
                span,
                "call in a loop",
            );
        }
        self.checked.program.computations.extend(&program.computations);
        self.checked.program.computations.sort_unstable();
        self.checked.program.computations.dedup();
        let call = Call {
            name: callee.name.clone(),
            callee: program.clone(),
            arguments,
            ports: Vec::new(),
            remote: callee.remote,
            span,
        };
        // An operation that has no behaviour may do anything to its data.
        let changed =
            callee.data.clone().filter(|_| !program.has_behavior()).map(|(place, _)| Action::AssignAny(place));
        std::iter::once(Action::Call(call)).chain(changed).collect()
    }
}
