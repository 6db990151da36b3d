//! Puts parts into systems as the instance nests them, and wires each action with `bind` and `expose`.

use std::collections::BTreeMap;

use automata::Kind;
use automata::arch::{self, Bind, Definition, Exposure, Hierarchy, System};
use rustc_hash::FxHashSet;

use super::parts::Part;

/// The names of the systems around something, then its own.
type Path = Vec<String>;

/// `node[2]` would be an element of an array.
fn plain(name: &str) -> String {
    name.replace('[', "_").replace(']', "")
}

fn fresh(mut name: String, is_new: &mut impl FnMut(&str) -> bool) -> String {
    while !is_new(&name) {
        name.push('_');
    }
    name
}

/// `gates` tells the actions that the root exposes.
pub fn nest(root: &str, parts: Vec<Part>, gates: &FxHashSet<&str>) -> Hierarchy {
    let mut systems: BTreeMap<Path, System> = BTreeMap::new();
    let places: Vec<Path> = parts.iter().map(|part| part.within.iter().map(|name| plain(name)).collect()).collect();
    for place in &places {
        systems.extend(
            (0..=place.len()).map(|depth| (place[..depth].to_vec(), System { is_wired: true, ..System::default() })),
        );
    }
    let mut taken: FxHashSet<Path> = systems.keys().cloned().collect();
    let mut defined = FxHashSet::from_iter([root.to_owned()]);
    let mut define = |path: &[String]| fresh(path.join("."), &mut |name| defined.insert(name.into()));
    let (mut hierarchy, mut users) = (Hierarchy::default(), BTreeMap::<String, Vec<(Path, Kind)>>::new());
    for (Part { name, mut automaton, .. }, place) in parts.into_iter().zip(places) {
        let name = fresh(plain(&name), &mut |name| taken.insert([&place[..], &[name.into()]].concat()));
        let path = [&place[..], std::slice::from_ref(&name)].concat();
        for action in automaton.actions().iter().filter(|action| action.kind.is_external()) {
            users.entry(action.name.clone()).or_default().push((path.clone(), action.kind));
        }
        automaton.name = define(&path);
        systems
            .entry(place)
            .or_default()
            .parts
            .push(arch::Part::new(name, hierarchy.add(Definition::automaton(automaton))));
    }
    for (action, users) in &users {
        // How many of the systems around each user have no need to expose the action.
        let mut depths: Vec<_> =
            users.iter().map(|(path, _)| if gates.contains(action.as_str()) { 0 } else { path.len() }).collect();
        let side =
            |kind| users.iter().enumerate().filter(move |(_, user)| user.1 == kind && !gates.contains(action.as_str()));
        for ((a, (sender, _)), (b, (receiver, _))) in
            side(Kind::Output).flat_map(|a| side(Kind::Input).map(move |b| (a, b)))
        {
            let depth = sender.iter().zip(receiver).take_while(|(a, b)| a == b).count();
            let bind = Bind::new(sender[depth..].join("."), receiver[depth..].join("."), [action]);
            systems.entry(sender[..depth].to_vec()).or_default().binds.push(bind);
            [a, b].into_iter().for_each(|user| depths[user] = depths[user].min(depth + 1));
        }
        for ((path, kind), first) in users.iter().zip(depths) {
            for depth in first..path.len() {
                let exposure = Exposure::new(path[depth..].join("."), action, *kind);
                systems.entry(path[..depth].to_vec()).or_default().exposures.push(exposure);
            }
        }
    }
    // A path comes after those that it starts with.
    while let Some((mut path, system)) = systems.pop_last() {
        let id = hierarchy.add(Definition::system(if path.is_empty() { root.into() } else { define(&path) }, system));
        if let Some(name) = path.pop() {
            systems.entry(path).or_default().parts.insert(0, arch::Part::new(name, id));
        }
    }
    hierarchy
}
