//! Ports through which AADL pairs the elements of two arrays. Such a port is several signals, and a contract has one.

use aadl::{ComponentId, End, Instance, MemberId, Segment};
use rustc_hash::{FxHashMap, FxHashSet};

/// The components that have such a port, each with the connection that leads on from it inside.
pub(super) fn find(instance: &Instance<'_>) -> FxHashMap<ComponentId, MemberId> {
    let is_array = |member: MemberId| !instance.model[member].dimensions.is_empty();
    if !instance.components().any(|id| instance[id].declaration.is_some_and(is_array)) {
        return FxHashMap::default();
    }
    let declaration = |end| if let End::Feature(id) = end { Some(instance[id].declaration) } else { None };
    let mut crossings = FxHashMap::<_, FxHashSet<_>>::default();
    for connection in &instance.connections {
        let ends = [connection.source, connection.destination];
        for pair in connection.segments.windows(2) {
            crossings.entry((pair[0], pair[1], ends.map(declaration))).or_default().insert(ends);
        }
    }
    let is_paired = |ends: &FxHashSet<[End; 2]>| {
        let [sources, destinations] = [0, 1].map(|side| FxHashSet::from_iter(ends.iter().map(|ends| ends[side])).len());
        ends.len() < sources * destinations
    };
    let paired = crossings.into_iter().filter(|(_, ends)| is_paired(ends));
    let inner = paired.map(|((first, second, _), _)| first.max(second));
    inner.filter(|&segment| !has_own_array(instance, segment)).map(|one| (one.component, one.declaration)).collect()
}

/// Whether a connection has an end at an array of its component's own ports, which keeps the elements apart.
fn has_own_array(instance: &Instance<'_>, Segment { component, declaration }: Segment) -> bool {
    let paths = instance.model[declaration].connection().into_iter().flat_map(|one| [&one.source, &one.destination]);
    let ends = paths.flat_map(|path| instance.follow(component, &path.steps));
    let mut pending: Vec<_> = ends.filter(|&end| instance.component_of(end) == component).collect();
    while let Some(End::Feature(id)) = pending.pop() {
        if instance.feature_name(id).contains('[') {
            return true;
        }
        pending.extend(instance[id].members().map(End::Feature));
    }
    false
}
