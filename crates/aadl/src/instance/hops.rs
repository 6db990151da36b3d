//! Declared connections, split into one-way hops between single features. All instances of a shape share them.

use std::ops::RangeInclusive;

use base::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::shape::{Shape, ShapeId};
use crate::name::Key;
use crate::{ClassifierId, ConnectionKind, Direction, Feature, FeatureKind, MemberId, Model, Path};

/// The names on the way to an end. Each connection needs several such lists, and most are short.
pub(super) type Keys = SmallVec<[Key; 4]>;

pub(super) struct Hop<'m> {
    pub declaration: MemberId,
    pub from: Place<'m>,
    pub to: Place<'m>,
    /// It runs from the declared destination to the declared source.
    pub reversed: bool,
    /// Only routes take it: it names a field or an internal feature, or runs against an access connection's arrow.
    pub routes_only: bool,
}

/// An end of a hop, from the component that declares it.
#[derive(Clone)]
pub(super) struct Place<'m> {
    pub keys: Keys,
    /// The indices that each of the first steps is written with.
    written: &'m Path,
    /// There is none for a subcomponent.
    feature: Option<Feature>,
    shape: Option<ShapeId>,
    /// It is a feature of the declaring component.
    pub own: bool,
    pub names_a_field: bool,
    /// The members, outermost first, that it stands for where the other end is a group with no type.
    pub bundled: Vec<GroupMember>,
}

/// A feature group type, and one of its features.
pub(super) type GroupMember = (ClassifierId, MemberId);

#[derive(Default)]
pub(super) struct Hops<'m> {
    /// By the keys of their source, and by its first index where that is written as one number.
    leaving: FxHashMap<(Keys, Option<u32>), Vec<Hop<'m>>>,
    /// The component's own features at which a hop arrives.
    pub fed: FxHashSet<Keys>,
    /// OSATE takes a feature group whole: it is joined inside once any member is. Here its ports and its accesses
    /// (`true`) count apart, so that neither hides the other.
    pub joined: FxHashMap<(Key, bool), Joined>,
    pub errors: Vec<Diagnostic>,
    /// The connections that join two features whose directions do not fit.
    pub clashes: Vec<MemberId>,
}

/// In which directions the connections inside a component use one of its features.
#[derive(Clone, Copy, Default)]
pub(super) struct Joined {
    pub inwards: bool,
    pub outwards: bool,
}

impl<'m> Hops<'m> {
    pub fn is_empty(&self) -> bool {
        self.leaving.is_empty()
    }

    /// The hops that may leave an end with these keys and this first index.
    pub fn from(&self, keys: Keys, index: Option<u32>) -> impl Iterator<Item = &Hop<'m>> + use<'_, 'm> {
        let key = (keys, None);
        let whole = self.leaving.get(&key);
        whole.into_iter().chain(index.and_then(|_| self.leaving.get(&(key.0, index)))).flatten()
    }
}

impl<'m> Place<'m> {
    pub fn indices(&self, step: usize) -> &'m [RangeInclusive<u32>] {
        self.written.steps.get(step).map_or(&[], |step| &step.indices)
    }

    /// `Out` if it may send into a connection, and `In` if it may take from one.
    fn facing(&self) -> Direction {
        let directed = self.feature.filter(|feature| !feature.kind.is_access());
        directed.map_or(Direction::InOut, |feature| feature.direction.inverted_if(self.own))
    }
}

pub(super) struct Splitter<'s, 'm> {
    pub model: &'m Model,
    pub shapes: &'s [Shape<'m>],
}

impl<'m> Splitter<'_, 'm> {
    pub fn hops(&self, shape: ShapeId) -> Hops<'m> {
        let mut hops = Hops::default();
        let members = self.shapes[shape.index()].classifier.map_or(&[][..], |id| self.model.members(id));
        for &declaration in members {
            let Some(connection) = self.model[declaration].connection() else { continue };
            match [&connection.source, &connection.destination].map(|path| self.place(shape, path)) {
                [Ok(Some(from)), Ok(Some(to))] => self.split(from, to, declaration, &mut hops),
                ends => hops.errors.extend(ends.into_iter().filter_map(Result::err)),
            }
        }
        hops
    }

    /// There is none for a call or its parameter, which an instance does not hold.
    fn place(&self, shape: ShapeId, written: &'m Path) -> Result<Option<Place<'m>>, Diagnostic> {
        let keys = Keys::new();
        let (shape, bundled) = (Some(shape), Vec::new());
        let mut place = Place { keys, written, feature: None, shape, own: false, names_a_field: false, bundled };
        for (position, step) in written.steps.iter().enumerate() {
            let inner = self.member(&place, step.name.key);
            let is_field = match place.feature {
                Some(feature) => !matches!(feature.kind, FeatureKind::Group),
                None => position > 0 && inner.as_ref().is_some_and(|inner| inner.feature.is_none()),
            };
            match inner {
                _ if is_field => return Ok(Some(Place { names_a_field: true, ..place })),
                Some(inner) => place = inner,
                None if position == 0 => return Ok(None),
                None => {
                    let message = format!("`{}` has no feature `{}`", written.steps[position - 1].name, step.name);
                    let help =
                        "its classifier lacks it: check what its prototype is bound to, and that no file is missing";
                    return Err(Diagnostic::error(message).at(step.name.span).help(help));
                }
            }
        }
        Ok(Some(place))
    }

    fn member(&self, outer: &Place<'m>, key: Key) -> Option<Place<'m>> {
        let part = self.shapes[outer.shape?.index()].part(key)?;
        let feature = part.feature.map(|feature| feature.inside(outer.feature.is_some_and(|group| group.inverse)));
        let own = if outer.keys.is_empty() { feature.is_some() } else { outer.own };
        let (keys, bundled) = (outer.keys.iter().copied().chain([key]).collect(), outer.bundled.clone());
        Some(Place { keys, feature, shape: part.kind(0).1, own, bundled, ..*outer })
    }

    /// The shape of a feature group that has members.
    fn group(&self, place: &Place<'m>) -> Option<&Shape<'m>> {
        place.feature.and(place.shape).map(|id| &self.shapes[id.index()]).filter(|shape| !shape.parts.is_empty())
    }

    fn split(&self, from: Place<'m>, to: Place<'m>, declaration: MemberId, hops: &mut Hops<'m>) {
        let inner = |outer: &Place<'m>, member: Option<MemberId>, other: Option<MemberId>| {
            let Some(member) = member else { return Some(outer.clone()) };
            let mut place = self.member(outer, self.model[member].name.key)?;
            if other.is_none() {
                place.bundled.push((self.group(outer)?.classifier?, member));
            }
            Some(place)
        };
        // A group with no type meets every member of the other, and the tracer keeps those members apart.
        let pairs: Vec<_> = match [&from, &to].map(|place| self.group(place)) {
            [None, None] => return self.add(from, to, declaration, hops),
            [Some(group), None] => group.parts.iter().map(|part| (Some(part.member), None)).collect(),
            [None, Some(group)] => group.parts.iter().map(|part| (None, Some(part.member))).collect(),
            [Some(a), Some(b)] => {
                let pairs = a.classifier.zip(b.classifier).map(|(a, b)| self.model.paired_features(a, b));
                pairs.into_iter().flatten().map(|(a, b)| (Some(a), Some(b))).collect()
            }
        };
        for (a, b) in pairs {
            if let Some((from, to)) = inner(&from, a, b).zip(inner(&to, b, a)) {
                self.split(from, to, declaration, hops);
            }
        }
    }

    fn add(&self, from: Place<'m>, to: Place<'m>, declaration: MemberId, hops: &mut Hops<'m>) {
        let Some(connection) = self.model[declaration].connection() else { return };
        let is_port = |place: &Place<'_>| place.feature.is_some_and(|feature| !feature.kind.is_access());
        let access = connection.kind == ConnectionKind::Access || !is_port(&from) && !is_port(&to);
        let unusual = |place: &Place<'_>| place.names_a_field || place.feature.is_some_and(|feature| feature.internal);
        let hidden = unusual(&from) || unusual(&to);
        for (place, inwards) in [(&from, true), (&to, false)].into_iter().filter(|(place, _)| place.own && !hidden) {
            let joined = hops.joined.entry((place.keys[0], !is_port(place))).or_default();
            joined.inwards |= inwards || connection.both_ways;
            joined.outwards |= !inwards || connection.both_ways;
        }
        let flows = |from: &Place<'_>, to: &Place<'_>| from.facing().outgoing() && to.facing().incoming();
        let in_group = [&from, &to].iter().any(|place| place.keys.len() > place.written.steps.len());
        if !(flows(&from, &to) || flows(&to, &from) && (connection.both_ways || in_group)) {
            hops.clashes.push(declaration);
        }
        let mut add = |from: Place<'m>, to: Place<'m>, reversed: bool| {
            if !flows(&from, &to) {
                return;
            }
            let routes_only = hidden || reversed && !connection.both_ways;
            if to.own {
                hops.fed.insert(to.keys.clone());
            }
            let index =
                from.indices(0).first().filter(|range| range.start() == range.end()).map(|range| *range.start());
            let hops = hops.leaving.entry((from.keys.clone(), index)).or_insert_with(|| Vec::with_capacity(1));
            hops.push(Hop { declaration, from, to, reversed, routes_only });
        };
        if connection.both_ways || access {
            add(to.clone(), from.clone(), true);
        }
        add(from, to, false);
    }
}
