//! Which port a name in a contract means.

use aadl::{ClassifierId, ComponentId, End, FeatureId, FeatureKind, Instance};
use base::{Diagnostic, Span};
use logic::Port;
use rustc_hash::FxHashMap;

use crate::annex::Catalog;

/// The name of the component's own port, at each place where a contract names a part's port instead.
pub(crate) type Aliases = FxHashMap<Span, String>;

/// The features of a component, with each group replaced by its members.
pub(crate) fn leaves(instance: &Instance<'_>, id: ComponentId) -> Vec<FeatureId> {
    let (mut pending, mut found): (Vec<_>, _) = (instance[id].features().rev().collect(), Vec::new());
    while let Some(feature) = pending.pop() {
        pending.extend(instance[feature].members().rev());
        found.extend((instance[feature].members().len() == 0).then_some(feature));
    }
    found
}

/// The features of one component, by their names in lower case.
pub(crate) struct Ports(FxHashMap<String, FeatureId>);

impl Ports {
    pub fn of(instance: &Instance<'_>, id: ComponentId) -> Self {
        Self(leaves(instance, id).into_iter().map(|id| (instance.feature_name(id).to_lowercase(), id)).collect())
    }

    pub fn find(&self, port: &Port, aliases: &Aliases) -> Option<FeatureId> {
        self.0.get(&aliases.get(&port.name_span).unwrap_or(&port.name).to_lowercase()).copied()
    }
}

/// Checks the ports that `owner` names in its own annexes. `id` is an instance of it.
pub(crate) fn check(
    catalog: &Catalog<'_>,
    instance: &Instance<'_>,
    (id, owner): (ComponentId, ClassifierId),
    aliases: &mut Aliases,
    errors: &mut Vec<Diagnostic>,
) {
    let (ports, mut inner) = (Ports::of(instance, id), None);
    let own_name = &catalog.model[owner].name;
    for port in catalog.own_clauses(owner).flat_map(|clause| &clause.ports) {
        let (name, at) = (&port.name, port.name_span);
        if let Some(feature) = ports.find(port, aliases) {
            errors.extend(misuse(instance, feature, port).map(|error| error.at(at)));
            continue;
        }
        let boundary = inner.get_or_insert_with(|| boundary_ports(instance, id));
        let boundary = boundary.get(&(name.to_lowercase(), port.is_input)).map_or(&[][..], Vec::as_slice);
        let error = Diagnostic::error(format!("`{own_name}` has no port `{name}`")).at(at);
        errors.push(match boundary {
            [only] => {
                let own = instance.feature_name(*only);
                let message = format!("`{name}` is a port of a part of `{own_name}`, and is taken to mean `{own}`");
                let warning =
                    Diagnostic::warning(message).at(at).help(format!("write `{own}`, to which it is connected"));
                aliases.insert(at, own);
                warning
            }
            [first, second, ..] => {
                let [first, second] = [first, second].map(|&id| instance.feature_name(id));
                error.help(format!("a part has one, but both `{first}` and `{second}` are connected to it: name one"))
            }
            [] => unknown(instance, id, error, name),
        });
    }
}

fn unknown(instance: &Instance<'_>, id: ComponentId, error: Diagnostic, name: &str) -> Diagnostic {
    const LISTED: usize = 8;
    let whole = instance.find(End::Component(id), name.split(['.', '[']).next().unwrap_or_default());
    let features = match whole.first() {
        Some(End::Component(_)) => return error.help("a contract speaks only of its own component's ports"),
        _ => leaves(instance, id),
    };
    let is_meant = |&feature: &FeatureId| {
        let outermost = std::iter::successors(Some(feature), |&id| instance[id].group).last().map(End::Feature);
        whole.is_empty() || outermost.is_some_and(|end| whole.binary_search(&end).is_ok())
    };
    let names = || features.iter().copied().filter(is_meant).map(|id| instance.feature_name(id));
    let listed: Vec<_> = names().take(LISTED).map(|name| format!("`{name}`")).collect();
    let error = error.help(match &listed[..] {
        [] => "it has no ports at all".into(),
        _ => format!("name one port, such as {}", listed.join(", ")),
    });
    instance.model.suggest(error, name, names())
}

fn misuse(instance: &Instance<'_>, id: FeatureId, port: &Port) -> Option<Diagnostic> {
    let (feature, name) = (instance[id].feature, &port.name);
    if matches!(feature.kind, FeatureKind::Access(_) | FeatureKind::Group) {
        let error = Diagnostic::error(format!("`{name}` is no port: it is declared as `{feature}`"));
        return Some(error.help("a contract speaks only of ports"));
    }
    let (fits, other) = match port.is_input {
        true => (feature.direction.incoming(), "out"),
        false => (feature.direction.outgoing(), "in"),
    };
    (!fits).then(|| {
        let help = format!("write `{other} {name}`: directions are the component's own, in an assumption too");
        Diagnostic::error(format!("`{name}` is an {feature}")).help(help)
    })
}

/// For each name and direction of a part's port, the component's own ports that are connected to such a port.
fn boundary_ports(instance: &Instance<'_>, id: ComponentId) -> FxHashMap<(String, bool), Vec<FeatureId>> {
    let features = instance[id].children().chain([id]).flat_map(|part| leaves(instance, part));
    let starts: Vec<_> = features.map(|feature| (End::Feature(feature), id)).collect();
    let mut found = FxHashMap::<_, Vec<_>>::default();
    for route in instance.routes_from(&starts, |_| true).unwrap_or_default() {
        let (End::Feature(from), End::Feature(to)) = (route.source, route.destination) else { continue };
        for (own, inner, is_input) in [(from, to, true), (to, from, false)] {
            if instance[own].component == id && instance[inner].component != id {
                let name = instance.feature_name(inner).to_lowercase();
                let path = format!("{}.{name}", instance.name(instance[inner].component).to_lowercase());
                [name, path].into_iter().for_each(|name| found.entry((name, is_input)).or_default().push(own));
            }
        }
    }
    for ports in found.values_mut() {
        ports.sort_unstable();
        ports.dedup();
    }
    found
}
