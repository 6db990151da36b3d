//! What lies inside one composite: its parts with contracts, and the sources of each of their inputs.
//!
//! A component with no contract is seen through. Its wires count, and so do the contracts of its own parts.

use aadl::{Category, ComponentId, Connection, End, FeatureId, Instance, MemberKind};
use base::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ports::leaves;
use super::units::Tree;

#[derive(Default)]
pub(crate) struct Wiring {
    pub parts: Vec<ComponentId>,
    /// The routes to each input of a part, and to each output of the composite.
    pub feeds: FxHashMap<FeatureId, Vec<Connection>>,
    /// The composite has behaviour of its own, which may send on any of its outputs.
    pub sends_itself: bool,
    /// It has parts that run, or passes an input straight on.
    pub has_structure: bool,
    /// Why its parts may not share one cycle.
    pub skew: Option<String>,
    /// The destinations that may get an event in a later cycle than it is sent.
    pub lagging: FxHashSet<FeatureId>,
    /// The sources whose items reach only some of their several destinations, with those.
    pub forks: FxHashMap<End, Vec<End>>,
}

fn sends_itself(tree: &Tree<'_>, id: ComponentId) -> bool {
    let model = tree.instance.model;
    let members = tree.instance[id].classifier.map_or(&[][..], |classifier| model.members(classifier));
    tree.has_annex[id.index()] || members.iter().any(|&id| matches!(model[id].kind, MemberKind::CallSequence(_)))
}

/// The path of a component inside `scope`.
pub(crate) fn path_in(instance: &Instance<'_>, scope: ComponentId, id: ComponentId) -> String {
    let mut names: Vec<_> = instance.ancestors(id).take_while(|&id| id != scope).map(|id| instance.name(id)).collect();
    names.reverse();
    names.join(".")
}

/// The path of a port or of data inside `scope`.
pub(crate) fn end_in(instance: &Instance<'_>, scope: ComponentId, end: End) -> String {
    let owner = path_in(instance, scope, instance.component_of(end));
    match end {
        End::Component(_) => owner,
        End::Feature(id) if owner.is_empty() => instance.feature_name(id),
        End::Feature(id) => format!("{owner}.{}", instance.feature_name(id)),
    }
}

impl Wiring {
    pub fn of(
        tree: &Tree<'_>,
        scope: ComponentId,
        has_contract: impl Fn(ComponentId) -> bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let instance = &tree.instance;
        let (mut parts, mut containers) = (Vec::new(), Vec::new());
        let mut pending: Vec<_> = instance[scope].children().rev().collect();
        while let Some(id) = pending.pop() {
            if has_contract(id) {
                parts.push(id);
            } else {
                containers.push(id);
                pending.extend(instance[id].children().rev());
            }
        }
        let walls: FxHashSet<_> = parts.iter().copied().chain([scope]).collect();
        let starts = starts(tree, scope, &parts, &containers)?;
        let routes = instance.routes_from(&starts, |id| walls.contains(&instance[id].component))?;

        let is_passive = |id: ComponentId| {
            matches!(instance[id].category, Category::Data | Category::Subprogram | Category::SubprogramGroup)
        };
        let has_structure = !parts.is_empty() || !instance[scope].children().all(is_passive);
        let mut wiring = Self { parts, sends_itself: sends_itself(tree, scope), has_structure, ..Self::default() };
        if let [Some(a), Some(b)] = wiring.parts.iter().fold([None; 2], |rhythm, &part| tree.join(rhythm, part)) {
            let [a, b] = [a, b].map(|id| path_in(instance, scope, id));
            wiring.skew = Some(format!("`{a}` and `{b}` are dispatched differently"));
        }
        let is_out_of_step = wiring.skew.is_some();
        wiring.forks = forks(tree, &containers, &routes);
        for route in routes {
            let End::Feature(to) = route.destination else { continue };
            if !walls.contains(&instance[to].component) || instance[to].feature.kind.is_access() {
                continue;
            }
            wiring.has_structure |= instance.component_of(route.source) == scope;
            let is_delayed = tree.is_delayed(&route);
            wiring.lagging.extend((is_delayed || is_out_of_step && instance[to].component != scope).then_some(to));
            if wiring.skew.is_none() && is_delayed {
                let [from, to] = [route.source, route.destination].map(|end| end_in(instance, scope, end));
                wiring.skew = Some(format!("the connection from `{from}` to `{to}` is delayed"));
            }
            wiring.feeds.entry(to).or_default().push(route);
        }
        Ok(wiring)
    }
}

/// A route through a container counts as passing each `Fan_Out_Policy` on that container's ports.
fn forks(tree: &Tree<'_>, containers: &[ComponentId], routes: &[Connection]) -> FxHashMap<End, Vec<End>> {
    let has_fan = |id: &ComponentId| leaves(&tree.instance, *id).iter().any(|port| tree.fans.contains(port));
    let choosers: FxHashSet<_> = containers.iter().copied().filter(has_fan).collect();
    let passes_a_fan = |route: &&Connection| {
        matches!(route.source, End::Feature(port) if tree.fans.contains(&port))
            || route.segments.iter().any(|segment| choosers.contains(&segment.component))
    };
    let mut forks = FxHashMap::<_, Vec<_>>::default();
    routes.iter().filter(passes_a_fan).for_each(|route| forks.entry(route.source).or_default().push(route.destination));
    forks.retain(|_, destinations| destinations.len() > 1);
    forks
}

/// Each place at which something can set out, with the component along whose connections it goes.
fn starts(
    tree: &Tree<'_>,
    scope: ComponentId,
    parts: &[ComponentId],
    containers: &[ComponentId],
) -> Result<Vec<(End, ComponentId)>, Vec<Diagnostic>> {
    let instance = &tree.instance;
    let features = |id| leaves(instance, id).into_iter().filter(|&id| !instance[id].feature.kind.is_access());
    let mut starts: Vec<_> = features(scope).map(|feature| (End::Feature(feature), scope)).collect();
    for &id in parts.iter().chain(containers) {
        let Some(parent) = instance[id].parent else { continue };
        starts.extend(features(id).map(End::Feature).chain([End::Component(id)]).map(|end| (end, parent)));
    }
    if containers.is_empty() {
        return Ok(starts);
    }
    // A port of a container is a source only where nothing leads to it from the other side.
    starts.extend(containers.iter().flat_map(|&id| features(id).map(move |feature| (End::Feature(feature), id))));
    let hops = instance.routes_from(&starts, |_| true)?;
    let is_inside = |end, within| instance.component_of(end) == within;
    let arrivals = hops.iter().map(|hop| (hop.destination, is_inside(hop.destination, hop.segments[0].component)));
    let arrivals: FxHashSet<_> = arrivals.collect();
    let is_active: FxHashMap<_, _> = containers.iter().map(|&id| (id, sends_itself(tree, id))).collect();
    starts.retain(|&(end, within)| match (end, is_active.get(&instance.component_of(end))) {
        (End::Feature(_), Some(true)) if !is_inside(end, within) => true,
        (End::Feature(_), Some(_)) => !arrivals.contains(&(end, !is_inside(end, within))),
        _ => true,
    });
    Ok(starts)
}
