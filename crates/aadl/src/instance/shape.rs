//! The layout of a classifier under one binding of its prototypes and one set of array sizes, which its instances
//! share.
//!
//! Shapes know their total size, so an instance past the limits is refused before any of it is built.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use base::Diagnostic;
use base::limits::{MAX_COMPONENTS, MAX_NESTING};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::arrays::select;
use super::hops::Hops;
use super::sizes::{Identity, Outside, Passed};
use crate::member::{Binding, Target, Use};
use crate::name::Key;
use crate::{Category, ClassifierId, Feature, FeatureKind, MemberId, MemberKind, Model};

const MAX_FEATURES: u64 = 10_000_000;

base::index_type! {
    ShapeId
}

base::index_type! {
    /// A list of prototypes with what they are bound to. Equal lists have one id, and the empty list is 0.
    BindingsId
}

/// A classifier or feature with no prototype left to replace.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Bound {
    classifier: Option<ClassifierId>,
    bindings: BindingsId,
    feature: Option<Feature>,
}

type Bounds = SmallVec<[Bound; 1]>;

type Bindings = Vec<(Key, Vec<Bound>)>;

const UNBOUND: Bound = Bound { classifier: None, bindings: BindingsId(0), feature: None };

#[derive(Default)]
pub(super) struct Shape<'m> {
    pub classifier: Option<ClassifierId>,
    pub parts: Vec<Part>,
    by_name: FxHashMap<Key, usize>,
    pub hops: OnceLock<Hops<'m>>,
    /// How many components and features lie below it, and how deep.
    components: u64,
    features: u64,
    depth: usize,
}

/// A subcomponent or feature, or an array of them.
pub(super) struct Part {
    pub member: MemberId,
    /// There is none for a subcomponent.
    pub feature: Option<Feature>,
    /// Its place among the shape's subcomponents, or among its features.
    pub offset: u32,
    pub count: u32,
    pub dimensions: Vec<u32>,
    /// One for all elements, or one for each.
    kinds: SmallVec<[(Option<ClassifierId>, Option<ShapeId>); 1]>,
}

impl Shape<'_> {
    pub fn part(&self, key: Key) -> Option<&Part> {
        self.by_name.get(&key).map(|&at| &self.parts[at])
    }
}

impl Part {
    pub fn kind(&self, element: u32) -> (Option<ClassifierId>, Option<ShapeId>) {
        self.kinds[element as usize % self.kinds.len()]
    }

    /// The different shapes of the elements in some ranges.
    pub fn shapes(&self, ranges: &[RangeInclusive<u32>]) -> Vec<ShapeId> {
        let elements = if self.kinds.len() == 1 { vec![0] } else { select(&self.dimensions, ranges) };
        let mut shapes: Vec<_> = elements.into_iter().filter_map(|element| self.kind(element).1).collect();
        shapes.sort_unstable();
        shapes.dedup();
        shapes
    }
}

struct Builder<'m> {
    model: &'m Model,
    shapes: Vec<Shape<'m>>,
    /// A shape that is still being built has no id.
    known: FxHashMap<(ClassifierId, BindingsId, Identity), Option<ShapeId>>,
    bindings: Vec<Bindings>,
    binding_ids: FxHashMap<Bindings, BindingsId>,
}

/// The shapes of `root`, which is last, and of all below it.
pub(super) fn shapes(model: &Model, root: ClassifierId) -> Result<Vec<Shape<'_>>, Diagnostic> {
    let binding_ids = [(Vec::new(), BindingsId(0))].into_iter().collect();
    let mut builder =
        Builder { model, shapes: Vec::new(), known: FxHashMap::default(), bindings: vec![Vec::new()], binding_ids };
    builder.build(root, BindingsId(0), &Outside::default(), 0)?;
    Ok(builder.shapes)
}

/// The component whose parts are being laid out.
struct Within<'a, 'm> {
    classifier: ClassifierId,
    bindings: Bindings,
    outside: &'a Outside<'m>,
    passed: Passed<'m>,
    depth: usize,
}

impl<'m> Builder<'m> {
    fn shape(
        &mut self,
        bound: Bound,
        outside: &Outside<'m>,
        member: MemberId,
        depth: usize,
    ) -> Result<Option<ShapeId>, Diagnostic> {
        let Some(classifier) = bound.classifier else { return Ok(None) };
        let known = self.known.get(&(classifier, bound.bindings, outside.identity())).copied();
        if depth + known.flatten().map_or(0, |id| self.shapes[id.index()].depth) > MAX_NESTING {
            let error = Diagnostic::error("components are nested deeper than the limit of 10,000 levels");
            return Err(error.at(self.model[member].name.span));
        }
        match known {
            Some(None) => Err(self.model.contains_itself(classifier, member)),
            Some(done) => Ok(done),
            None => self.build(classifier, bound.bindings, outside, depth).map(Some),
        }
    }

    fn build(
        &mut self,
        classifier: ClassifierId,
        outer: BindingsId,
        outside: &Outside<'m>,
        depth: usize,
    ) -> Result<ShapeId, Diagnostic> {
        let model = self.model;
        self.known.insert((classifier, outer, outside.identity()), None);
        let mut bindings = self.bindings[outer.index()].clone();
        for ancestor in model.lineage(classifier) {
            let inherited = self.bind(&model[ancestor].bindings, classifier, &bindings);
            bindings.extend(inherited);
        }
        let within = Within { classifier, bindings, outside, passed: outside.pass_on(model, classifier), depth };
        let mut shape = Shape { classifier: Some(classifier), ..Shape::default() };
        let mut offsets = [0_u32; 2];
        for &member in model.members(classifier) {
            if matches!(model[member].kind, MemberKind::Feature(_) | MemberKind::Subcomponent(_)) {
                let mut part = self.part(member, &within)?;
                self.count(&mut shape, &part)?;
                let offset = &mut offsets[usize::from(part.feature.is_some())];
                part.offset = std::mem::replace(offset, *offset + part.count);
                shape.by_name.insert(model[member].name.key, shape.parts.len());
                shape.parts.push(part);
            }
        }
        let id = ShapeId::at(self.shapes.len());
        self.shapes.push(shape);
        self.known.insert((classifier, outer, outside.identity()), Some(id));
        Ok(id)
    }

    fn part(&mut self, id: MemberId, within: &Within<'_, 'm>) -> Result<Part, Diagnostic> {
        let model = self.model;
        let member = &model[id];
        let dimensions = within.outside.dimensions(model, within.classifier, id);
        // A field of open length is no part of the structure, and has no elements.
        if dimensions.contains(&0) && model[within.classifier].category != Category::Data {
            let error = Diagnostic::error(format!("the array `{}` has no size", member.name)).at(member.name.span);
            return Err(error.help(match member.size_properties.first() {
                Some(&(_, property)) => {
                    let (property, owner) = (&model.definition(property).name, &model[member.owner].name);
                    format!("set `{property}` to a number from 1 in `{owner}`, or where that is used")
                }
                None => "write one, here or in a refinement".into(),
            }));
        }
        let count = member.count_elements(&dimensions)?;
        let uses = if member.elements.is_empty() { std::slice::from_ref(&member.classifier) } else { &member.elements };
        let bounds: Bounds =
            uses.iter().flat_map(|used| self.resolve(used, within.classifier, &within.bindings)).collect();
        let feature = member.feature().map(|declared| {
            let is_group = bounds[0].classifier.is_some_and(|id| model[id].category == Category::FeatureGroup);
            let actual = match bounds[0].feature.filter(|actual| actual.kind != FeatureKind::Abstract) {
                Some(actual) if declared.kind == FeatureKind::Abstract => actual,
                _ if is_group => Feature { kind: FeatureKind::Group, ..declared },
                _ => declared,
            };
            actual.inside(model.is_inverted(within.classifier, id))
        });
        let nests = feature.is_none_or(|feature| feature.kind == FeatureKind::Group);
        // A part past the limits is about to be refused, so its elements are not told apart.
        let is_plain = model.sizing.is_empty() || u64::from(count) > MAX_FEATURES;
        let (plain, told) = ([Outside::default()], (!is_plain).then(|| within.passed.to(model, id, &dimensions)));
        let outsides = told.as_deref().unwrap_or(&plain);
        let mut kinds = SmallVec::new();
        let each = bounds.iter().cycle().zip(outsides.iter().cycle());
        for (&bound, outside) in each.take(bounds.len().max(outsides.len())) {
            kinds
                .push((bound.classifier, if nests { self.shape(bound, outside, id, within.depth + 1)? } else { None }));
        }
        Ok(Part { member: id, feature, offset: 0, count, dimensions, kinds })
    }

    /// Adds a part to the totals of a shape, and refuses totals past the limits.
    fn count(&self, shape: &mut Shape<'_>, part: &Part) -> Result<(), Diagnostic> {
        *if part.feature.is_some() { &mut shape.features } else { &mut shape.components } += u64::from(part.count);
        let each = u64::from(part.count).div_ceil(part.kinds.len() as u64);
        shape.depth = shape.depth.max(usize::from(part.feature.is_none()));
        for inner in part.kinds.iter().filter_map(|(_, inner)| Some(&self.shapes[inner.as_ref()?.index()])) {
            shape.components += each * inner.components;
            shape.features += each * inner.features;
            shape.depth = shape.depth.max(inner.depth + 1);
        }
        let limit = match () {
            () if shape.components >= MAX_COMPONENTS as u64 => "components than the limit of 1,000,000",
            () if shape.features > MAX_FEATURES => "features than the limit of 10,000,000",
            () => return Ok(()),
        };
        let error = Diagnostic::error(format!("the instance has more {limit}")).at(self.model[part.member].name.span);
        Err(error.help("choose a smaller root, or shrink an array"))
    }

    /// What a use stands for inside `within`: several things only through a prototype that is bound to a list.
    fn resolve(&mut self, used: &Use, within: ClassifierId, bindings: &Bindings) -> Bounds {
        let mut own = self.bind(&used.bindings, within, bindings);
        let bare =
            |target| Bound { classifier: if let Target::Classifier(id) = target { Some(id) } else { None }, ..UNBOUND };
        let mut bounds = match used.target {
            Target::Prototype(key) => match bindings.iter().find(|(prototype, _)| *prototype == key) {
                Some((_, actuals)) if !actuals.is_empty() => Bounds::from_slice(actuals),
                _ => smallvec![
                    self.model.member_by_key(within, key).map_or(UNBOUND, |id| bare(self.model[id].classifier.target)),
                ],
            },
            target => smallvec![bare(target)],
        };
        if !own.is_empty() {
            own.extend(self.bindings[bounds[0].bindings.index()].iter().cloned());
            let fresh = BindingsId::at(self.bindings.len());
            let id = *self.binding_ids.entry(own.clone()).or_insert(fresh);
            if id == fresh {
                self.bindings.push(own);
            }
            bounds.iter_mut().for_each(|bound| bound.bindings = id);
        }
        bounds
    }

    fn bind(&mut self, written: &[Binding], within: ClassifierId, bindings: &Bindings) -> Bindings {
        let mut bound = Vec::new();
        for Binding { prototype, actuals } in written {
            let mut all = Vec::new();
            for actual in actuals {
                let each = self.resolve(&actual.classifier, within, bindings).into_iter();
                all.extend(each.map(|bound| Bound { feature: bound.feature.or(actual.feature), ..bound }));
            }
            bound.push((prototype.key, all));
        }
        bound
    }
}
