//! Turns the contracts around one component into a problem. Both ends of a connection become one atom.

use std::rc::Rc;

use aadl::{ComponentId, Connection, End, FeatureId, Instance, MemberId, MemberKind};
use base::Diagnostic;
use logic::{Atom, Formulas, Ltl, Port};
use rustc_hash::FxHashMap;

use super::ports::{Aliases, Ports};
use super::wiring::{Wiring, end_in, path_in};
use crate::annex::{Contract, Written};
use crate::problem::{Clause, Part, Problem, Role, Signal};

/// A port or data, whether as an input, and a signal in lower case.
type Place = (End, bool, Option<String>);

pub(crate) struct Binder<'a, 'm> {
    instance: &'a Instance<'m>,
    scope: ComponentId,
    wiring: &'a Wiring,
    aliases: &'a Aliases,
    errors: &'a mut Vec<Diagnostic>,
    problem: Problem,
    atoms: FxHashMap<Place, Ltl>,
    values: FxHashMap<Place, Ltl>,
    modes: FxHashMap<(ComponentId, String), Ltl>,
    activity: FxHashMap<ComponentId, Ltl>,
    part_at: FxHashMap<ComponentId, usize>,
    /// For a source that forks and a signal, when each destination gets it.
    picks: FxHashMap<(End, Option<String>), FxHashMap<End, Ltl>>,
    /// Whether events may reach the lagging destinations of the wiring late.
    pub lets_lag: bool,
}

/// What is sent arrives in the end, and nothing else does.
fn late_delivery(formulas: &mut Formulas, sent: Ltl, arrives: Ltl) -> [Ltl; 3] {
    let [will_be_sent, will_arrive] = [sent, arrives].map(|event| formulas.finally(event));
    let [keeps_being_sent, keeps_arriving] = [will_be_sent, will_arrive].map(|soon| formulas.globally(soon));
    let was_sent = formulas.since(Ltl::TRUE, sent);
    let (is_delivered, is_genuine) = (formulas.implies(sent, will_arrive), formulas.implies(arrives, was_sent));
    [formulas.globally(is_delivered), formulas.globally(is_genuine), formulas.implies(keeps_arriving, keeps_being_sent)]
}

impl<'a, 'm> Binder<'a, 'm> {
    pub fn new(
        (instance, scope): (&'a Instance<'m>, ComponentId),
        wiring: &'a Wiring,
        aliases: &'a Aliases,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let (atoms, values, modes, activity, picks, lets_lag) = Default::default();
        let part_at = wiring.parts.iter().enumerate().map(|(at, &id)| (id, at)).collect();
        let problem = Problem { skew: wiring.skew.clone(), ..Problem::default() };
        Self {
            instance,
            scope,
            wiring,
            aliases,
            errors,
            problem,
            atoms,
            values,
            modes,
            activity,
            part_at,
            picks,
            lets_lag,
        }
    }

    /// Adds clauses of the component itself to the premise.
    pub fn give(&mut self, role: Role, clauses: &[Rc<Written>]) {
        let clauses = self.clauses(self.scope, &Ports::of(self.instance, self.scope), role, clauses);
        self.problem.given.extend(clauses);
    }

    /// `id` is the next of the wiring's parts, or the component itself.
    pub fn add_part(&mut self, id: ComponentId, contract: &Contract) {
        let (ports, active) = (Ports::of(self.instance, id), self.activity(id));
        let part = Part {
            name: path_in(self.instance, self.scope, id),
            span: contract.span,
            always_active: self.problem.formulas.globally(active),
            ever_active: self.problem.formulas.finally(active),
            assumption: self.clauses(id, &ports, Role::Assumption, &contract.assumption),
            guarantee: self.clauses(id, &ports, Role::Guarantee, &contract.guarantee),
        };
        for atom in part.guarantee.iter().flat_map(|clause| self.problem.formulas.atoms(clause.formula)) {
            let signal = &mut self.problem.signals[atom.index()];
            signal.is_unpromised &= signal.driver != Some(self.problem.parts.len());
        }
        self.problem.parts.push(part);
    }

    pub fn finish(mut self, goals: &[Rc<Written>]) -> Problem {
        self.problem.goals = self.clauses(self.scope, &Ports::of(self.instance, self.scope), Role::Guarantee, goals);
        self.problem
    }

    fn clauses(&mut self, id: ComponentId, ports: &Ports, role: Role, written: &[Rc<Written>]) -> Vec<Clause> {
        let each = |written: &Rc<Written>| {
            let values: Vec<_> = written.ports.iter().map(|port| self.port(id, ports, port)).collect();
            let by_place: FxHashMap<_, _> = written.ports.iter().map(|port| port.name_span).zip(&values).collect();
            let value = |_: &mut Formulas, port: &Port| *by_place[&port.name_span];
            let formula = written.lower(&mut self.problem.formulas, Ltl::TRUE, value);
            Clause { formula, written: written.clone(), role, values }
        };
        written.iter().map(each).collect()
    }

    fn port(&mut self, id: ComponentId, ports: &Ports, port: &Port) -> Ltl {
        let Some(feature) = ports.find(port, self.aliases) else {
            let owner =
                self.instance[id].classifier.map(|id| self.instance.model[id].name.as_str()).unwrap_or_default();
            let error = Diagnostic::error(format!("`{owner}` has this contract, but no port `{}`", port.name));
            self.errors.push(error.at(port.name_span).help("check its refinements and prototype bindings"));
            return Ltl::FALSE;
        };
        let signal = port.signal.as_ref().map(|(signal, _)| signal.as_str());
        let place = (End::Feature(feature), port.is_input, signal.map(str::to_lowercase));
        if let Some(&known) = self.values.get(&place) {
            return known;
        }
        let value = self.value(feature, port.is_input, signal);
        self.values.insert(place, value);
        value
    }

    /// A destination is the disjunction of its sources. Every other port is an atom.
    fn value(&mut self, feature: FeatureId, is_input: bool, signal: Option<&str>) -> Ltl {
        let (end, wiring) = (End::Feature(feature), self.wiring);
        let is_own = self.instance[feature].component == self.scope;
        let Some(routes) = wiring.feeds.get(&feature).filter(|_| is_own != is_input) else {
            return self.atom(end, is_input, signal);
        };
        let mut sources = Vec::from_iter((is_own && wiring.sends_itself).then(|| self.atom(end, is_input, signal)));
        for route in routes {
            // A field of a value is another value, of which nothing is known.
            let source = match route.names_a_field {
                true => self.atom(end, is_input, signal),
                false => {
                    let goes_inwards = self.instance.component_of(route.source) == route.segments[0].component;
                    self.atom(route.source, goes_inwards, signal)
                }
            };
            let (is_active, is_picked) = (self.route_activity(route), self.pick(route, signal));
            sources.push(self.problem.formulas.and([source, is_active, is_picked]));
        }
        let sent = self.problem.formulas.or(sources);
        if !self.lets_lag || !wiring.lagging.contains(&feature) {
            return sent;
        }
        let name = crate::problem::port_label(is_input, &end_in(self.instance, self.scope, end), signal);
        let arrives = self.add_signal_from(routes[0].source, name);
        self.problem.rules.extend(late_delivery(&mut self.problem.formulas, sent, arrives));
        arrives
    }

    /// When a `Fan_Out_Policy` lets an item take this route. It takes at least one.
    fn pick(&mut self, route: &Connection, signal: Option<&str>) -> Ltl {
        let Some(destinations) = self.wiring.forks.get(&route.source) else { return Ltl::TRUE };
        let key = (route.source, signal.map(str::to_lowercase));
        if !self.picks.contains_key(&key) {
            let (mut picks, suffix) = (FxHashMap::default(), signal.map_or(String::new(), |name| format!(":{name}")));
            for &destination in destinations {
                let [from, to] = [route.source, destination].map(|end| end_in(self.instance, self.scope, end));
                picks
                    .entry(destination)
                    .or_insert_with(|| self.add_signal_from(route.source, format!("{from}{suffix} picks {to}")));
            }
            let some = self.problem.formulas.or(picks.values().copied());
            self.problem.rules.push(self.problem.formulas.globally(some));
            self.picks.insert(key.clone(), picks);
        }
        self.picks[&key].get(&route.destination).copied().unwrap_or(Ltl::TRUE)
    }

    fn add_signal_from(&mut self, source: End, name: String) -> Ltl {
        let driver = self.part_at.get(&self.instance.component_of(source)).copied();
        self.add_signal(Signal { name, driver, unconnected: None, is_unpromised: false })
    }

    fn atom(&mut self, end: End, is_input: bool, signal: Option<&str>) -> Ltl {
        let place = (end, is_input, signal.map(str::to_lowercase));
        if let Some(&known) = self.atoms.get(&place) {
            return known;
        }
        let (owner, path) = (self.instance.component_of(end), end_in(self.instance, self.scope, end));
        let is_destination = (owner == self.scope) != is_input;
        let is_fed = matches!(end, End::Feature(id) if self.wiring.feeds.contains_key(&id));
        let atom = self.add_signal(Signal {
            name: crate::problem::port_label(is_input, &path, signal),
            driver: self.part_at.get(&owner).copied().filter(|_| !is_input),
            unconnected: (self.wiring.has_structure && is_destination && !is_fed).then_some(path),
            is_unpromised: owner != self.scope && !is_input,
        });
        self.atoms.insert(place, atom);
        atom
    }

    fn add_signal(&mut self, signal: Signal) -> Ltl {
        self.problem.signals.push(signal);
        self.problem.formulas.atom(Atom::at(self.problem.signals.len() - 1))
    }

    fn route_activity(&mut self, route: &Connection) -> Ltl {
        let ends = [route.source, route.destination].map(|end| self.instance.component_of(end));
        let mut conditions = Vec::from(ends.map(|id| self.activity(id)));
        for segment in &route.segments {
            conditions
                .extend([self.activity(segment.component), self.in_modes(segment.component, segment.declaration)]);
        }
        self.problem.formulas.and(conditions)
    }

    fn activity(&mut self, id: ComponentId) -> Ltl {
        let (Some(parent), Some(declaration)) = (self.instance[id].parent, self.instance[id].declaration) else {
            return Ltl::TRUE;
        };
        if id == self.scope {
            return Ltl::TRUE;
        }
        if let Some(&known) = self.activity.get(&id) {
            return known;
        }
        let conditions = [self.activity(parent), self.in_modes(parent, declaration)];
        *self.activity.entry(id).or_insert(self.problem.formulas.and(conditions))
    }

    /// When a subcomponent or a connection of `owner` exists.
    fn in_modes(&mut self, owner: ComponentId, member: MemberId) -> Ltl {
        let listed = &self.instance.model[member].in_modes;
        if listed.is_empty() {
            return Ltl::TRUE;
        }
        let modes: Vec<_> = listed.iter().map(|used| self.mode(owner, used.mode.as_str())).collect();
        self.problem.formulas.or(modes)
    }

    /// A component is in exactly one of its modes. The name of a mode transition is a signal like any other.
    fn mode(&mut self, owner: ComponentId, name: &str) -> Ltl {
        let key = |name: &str| (owner, name.to_lowercase());
        if let Some(&known) = self.modes.get(&key(name)) {
            return known;
        }
        let (model, path) = (self.instance.model, path_in(self.instance, self.scope, owner));
        let member = self.instance[owner].classifier.and_then(|id| model.member(id, name));
        let is_mode = member.is_some_and(|id| matches!(model[id].kind, MemberKind::Mode { .. }));
        let names =
            if is_mode { self.instance.modes(owner).map(|id| model[id].name.as_str()).collect() } else { vec![name] };
        let (mut earlier, mut rules) = (Ltl::FALSE, Vec::new());
        for name in names {
            let label = format!("mode {path}{}{name}", if path.is_empty() { "" } else { "." });
            let mode = self.add_signal(Signal { name: label, driver: None, unconnected: None, is_unpromised: false });
            self.modes.insert(key(name), mode);
            rules.push(self.problem.formulas.implies(mode, !earlier));
            earlier = self.problem.formulas.or([earlier, mode]);
        }
        if is_mode {
            self.problem.has_modes = true;
            let exactly_one = self.problem.formulas.and(rules.into_iter().chain([earlier]));
            self.problem.rules.push(self.problem.formulas.globally(exactly_one));
        }
        self.modes[&key(name)]
    }
}
