//! The components that are to be verified. Instances that cannot differ in any obligation are verified once.

use aadl::behavior::{Pace, Protocol};
use aadl::{
    ClassifierId, ComponentId, Connection, Element, FeatureId, Instance, MemberId, MemberKind, Model, Segment, Value,
};
use base::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ports::leaves;
use crate::annex::Catalog;

/// The properties by which the place of a component can change what its Behavior Annex does.
pub(crate) const BEARING_ON_A_LEAF: [&str; 23] = [
    "Dispatch_Protocol",
    "Dispatch_Trigger",
    "Dispatch_Offset",
    "Dispatch_Jitter",
    "Dispatch_Able",
    "First_Dispatch_Time",
    "Period",
    "Deadline",
    "Compute_Execution_Time",
    "Compute_Entrypoint_Call_Sequence",
    "Initialize_Entrypoint_Call_Sequence",
    "Queue_Size",
    "Queue_Processing_Protocol",
    "Dequeue_Protocol",
    "Dequeued_Items",
    "Overflow_Handling_Protocol",
    "Urgency",
    "Input_Time",
    "Output_Time",
    "Data_Size",
    "Data_Model::Initial_Value",
    "Data_Model::Integer_Range",
    "Data_Model::Real_Range",
];

/// One instance, and what its contracts depend on beyond their text.
pub(crate) struct Tree<'m> {
    pub instance: Instance<'m>,
    /// Only an heir of its root is in the design, so what realises the root's contract is of no concern.
    pub is_only_inherited: bool,
    pub has_annex: Vec<bool>,
    /// Of the components with a Behavior Annex at or below each: one, and one that is not dispatched with it.
    rhythms: Vec<Rhythm>,
    paces: FxHashMap<ComponentId, Pace>,
    delayed: FxHashSet<Segment>,
    /// The ports that pass each item on to just one of their recipients.
    pub fans: FxHashSet<FeatureId>,
    pub bundles: FxHashMap<ComponentId, MemberId>,
}

pub(crate) type Rhythm = [Option<ComponentId>; 2];

#[derive(Clone, Copy)]
pub(crate) struct Unit {
    pub tree: usize,
    pub component: ComponentId,
    pub classifier: ClassifierId,
}

fn is_delayed(instance: &Instance<'_>, connection: &Connection) -> bool {
    instance.connection_property(connection, "Timing").is_some_and(|setting| {
        let mut values = setting.value.iter().chain(setting.modal.iter().map(|modal| &modal.value));
        values.any(|value| value.literal().is_some_and(|word| word.is("delayed")))
    })
}

fn is_fan(instance: &Instance<'_>, port: FeatureId) -> bool {
    instance.property(Element::from(port), "Fan_Out_Policy").is_some_and(|setting| {
        let mut values = setting.value.iter().chain(setting.modal.iter().map(|modal| &modal.value));
        values.any(|value| !value.literal().is_some_and(|word| word.is("broadcast")))
    })
}

impl<'m> Tree<'m> {
    fn new(instance: Instance<'m>, is_only_inherited: bool, annexes: &mut FxHashMap<ClassifierId, bool>) -> Self {
        let mut has = |id| *annexes.entry(id).or_insert_with(|| aadl::behavior::has_annex(instance.model, id));
        let has_annex: Vec<_> = instance.components().map(|id| instance[id].classifier.is_some_and(&mut has)).collect();
        let has_several = has_annex.iter().filter(|&&has| has).count() > 1;
        let paces = if has_several { aadl::behavior::paces(&instance) } else { FxHashMap::default() };
        let delayed = instance.connections.iter().filter(|connection| is_delayed(&instance, connection));
        let delayed = delayed.flat_map(|connection| &connection.segments).copied().collect();
        let rhythms = instance.components().map(|id| [has_annex[id.index()].then_some(id), None]).collect();
        let mut tree = Self {
            bundles: super::bundles::find(&instance),
            fans: instance.features().filter(|&port| is_fan(&instance, port)).collect(),
            instance,
            is_only_inherited,
            has_annex,
            rhythms,
            paces,
            delayed,
        };
        for id in tree.instance.components().rev() {
            if let Some(parent) = tree.instance[id].parent {
                tree.rhythms[parent.index()] = tree.join(tree.rhythms[parent.index()], id);
            }
        }
        tree
    }

    /// Adds the rhythm of `part` to that of others.
    pub fn join(&self, others: Rhythm, part: ComponentId) -> Rhythm {
        // Events come when they will, so only beats can be known to coincide.
        let is_steady = |pace: &&Pace| pace.protocol == Some(Protocol::Periodic) && !pace.is_modal && pace.jitter == 0;
        let beat = |id| self.paces.get(&id).filter(is_steady);
        match (others, self.rhythms[part.index()]) {
            ([None, _], only) | (only, [None, _]) | (only @ [_, Some(_)], _) | (_, only @ [_, Some(_)]) => only,
            ([Some(a), _], [Some(b), _]) => [Some(a), (beat(a).is_none() || beat(a) != beat(b)).then_some(b)],
        }
    }

    pub fn is_delayed(&self, route: &Connection) -> bool {
        route.segments.iter().any(|segment| self.delayed.contains(segment)) || is_delayed(&self.instance, route)
    }

    fn settings(&self, id: ComponentId) -> Vec<Option<Value>> {
        let instance = &self.instance;
        let inside =
            instance[id].children().map(Element::from).chain(leaves(instance, id).into_iter().map(Element::from));
        let mut values = Vec::new();
        for element in inside.chain([id.into()]) {
            for setting in BEARING_ON_A_LEAF.map(|property| instance.property(element, property)) {
                values.extend(setting.iter().flat_map(|setting| &setting.modal).map(|modal| Some(modal.value.clone())));
                values.push(setting.and_then(|setting| setting.value));
            }
        }
        values
    }
}

/// The instances that hold every contract below `root`, or with no root every contract of the given files.
pub(crate) fn trees<'m>(
    catalog: &Catalog<'m>,
    root: Option<ClassifierId>,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Tree<'m>> {
    let model = catalog.model;
    let has_contracts = |id: ClassifierId| model.lineage(id).any(|id| catalog.declares(id));
    let mut outermost = root.map_or_else(|| outermost(model), |root| vec![root]);
    outermost.retain(|&id| has_contracts(id) || model.used_from([id]).into_iter().any(|id| catalog.declares(id)));
    let others = model.given_classifiers().filter(|&id| root.is_none() && has_contracts(id));
    let mut wanted: Vec<_> = outermost.into_iter().chain(others).map(|id| (id, false)).collect();

    let roots: Vec<_> = wanted.iter().map(|(id, _)| *id).chain(root).collect();
    let problems = model.lint_for_all(&roots);
    let is_refused = problems.iter().any(Diagnostic::is_error);
    errors.extend(problems);
    let (mut trees, mut seen, mut annexes) = (Vec::new(), FxHashSet::default(), FxHashMap::default());
    let mut next = 0;
    while let Some(&(id, is_only_inherited)) = wanted.get(next).filter(|_| !is_refused) {
        next += 1;
        if seen.contains(&id) {
            continue;
        }
        let (instance, problems) = model.instantiate_linted(id);
        errors.extend(problems);
        let Some(instance) = instance else { continue };
        for id in instance.components().filter_map(|id| instance[id].classifier).filter(|&id| seen.insert(id)) {
            wanted.extend(model.lineage(id).skip(1).filter(|&id| has_contracts(id)).take(1).map(|id| (id, true)));
            wanted.extend(model[id].component_type.filter(|&id| has_contracts(id)).map(|id| (id, true)));
        }
        trees.push(Tree::new(instance, is_only_inherited, &mut annexes));
    }
    trees
}

/// The implementations in the given files that are part of no other there.
fn outermost(model: &Model) -> Vec<ClassifierId> {
    let implementations = || model.given_classifiers().filter(|&id| model[id].is_implementation);
    let parts = implementations().flat_map(|id| {
        let members =
            model.members(id).iter().filter(|&&member| matches!(model[member].kind, MemberKind::Subcomponent(_)));
        members.filter_map(move |&member| model.classifier_of(id, member))
    });
    let parts: FxHashSet<_> = parts.collect();
    implementations().filter(|id| !parts.contains(id)).collect()
}

/// One component of each kind, in the order of their classifiers.
pub(crate) fn units(trees: &[Tree<'_>]) -> Vec<Unit> {
    let (mut kinds, mut units) = (FxHashMap::default(), Vec::new());
    let mut settings = FxHashMap::<_, Vec<_>>::default();
    for (at, tree) in trees.iter().enumerate() {
        let instance = &tree.instance;
        let mut delayed = FxHashMap::<_, Vec<_>>::default();
        tree.delayed.iter().for_each(|segment| delayed.entry(segment.component).or_default().push(segment.declaration));
        let mut kind_of = vec![0; instance.components().len()];
        for id in instance.components().rev() {
            let component = &instance[id];
            let setting = tree.has_annex[id.index()].then(|| {
                let (own, known) = (tree.settings(id), settings.entry(component.classifier).or_default());
                known.iter().position(|other| *other == own).unwrap_or_else(|| {
                    known.push(own);
                    known.len() - 1
                })
            });
            let mut delayed = delayed.remove(&id).unwrap_or_default();
            delayed.sort_unstable();
            let parts: Vec<usize> = component.children().map(|part| kind_of[part.index()]).collect();
            let port = |id: FeatureId| (instance[id].feature, instance[id].classifier, tree.fans.contains(&id));
            let ports = leaves(instance, id).into_iter().map(port);
            let key = (
                component.classifier,
                tree.bundles.contains_key(&id),
                setting,
                delayed,
                parts,
                ports.collect::<Vec<_>>(),
            );
            let fresh = kinds.len();
            kind_of[id.index()] = *kinds.entry(key).or_insert(fresh);
            if let Some(classifier) = component.classifier.filter(|_| kind_of[id.index()] == fresh) {
                units.push(Unit { tree: at, component: id, classifier });
            }
        }
    }
    units.sort_by_key(|unit| (unit.classifier, unit.tree, unit.component));
    units
}
