//! The members of classifiers, and their refinements.

use aadl_syntax::{Kind, Token};
use base::Diagnostic;

use super::{Node, Resolver, category, is_readable, written};
use crate::member::Target;
use crate::property::settle;
use crate::{
    Category, ClassifierId, ConnectionKind, DeclaredConnection, Direction, Feature, FeatureKind, Member, MemberId,
    MemberKind, ModeTransition, ModeUse, Path,
};

/// The feature that the words of a declaration describe, if they describe one.
pub(super) fn feature(node: Node<'_>) -> Option<Feature> {
    let words = node.tokens().fold(0_u128, |words, leaf| words | 1 << leaf.kind as u8);
    let has = |token: Token| words >> token as u8 & 1 == 1;
    let internal = node.kind() == Kind::InternalFeature;
    let kind = match category(node) {
        Some(Category::FeatureGroup) => FeatureKind::Group,
        Some(category) if has(Token::Access) || node.kind() == Kind::Feature => FeatureKind::Access(category),
        Some(_) => return None,
        None if has(Token::Subprogram) => FeatureKind::Access(Category::Subprogram),
        None if has(Token::Parameter) => FeatureKind::Parameter,
        None if has(Token::Event) && has(Token::Data) => FeatureKind::EventDataPort,
        None if has(Token::Event) => FeatureKind::EventPort,
        None if has(Token::Data) => FeatureKind::DataPort,
        None => FeatureKind::Abstract,
    };
    let direction = match (has(Token::In) || has(Token::Requires), has(Token::Out) || kind.is_access()) {
        (true, _) if kind.is_access() => Direction::In,
        (true, false) => Direction::In,
        (false, true) => Direction::Out,
        _ => Direction::InOut,
    };
    Some(Feature { kind, direction, inverse: has(Token::Inverse), internal })
}

fn connection_kind(node: Node<'_>) -> ConnectionKind {
    match category(node) {
        Some(Category::FeatureGroup) => ConnectionKind::FeatureGroup,
        _ if node.has(Token::Port) => ConnectionKind::Port,
        _ if node.has(Token::Access) => ConnectionKind::Access,
        _ if node.has(Token::Parameter) => ConnectionKind::Parameter,
        _ => ConnectionKind::Feature,
    }
}

impl<'t> Resolver<'t> {
    /// Declares the members that are children of `node`, and lists them.
    pub(super) fn declare_members(&mut self, node: Node<'t>) -> Vec<MemberId> {
        node.children().filter_map(|child| self.declare_member(child)).collect()
    }

    fn declare_member(&mut self, node: Node<'t>) -> Option<MemberId> {
        let owner = self.scope.classifier?;
        let mut kind = self.member_kind(node)?;
        if !is_readable(node) {
            kind = MemberKind::Unreadable;
        }
        let id = MemberId::at(self.model.members.len());
        let name = match node.child(Kind::Name) {
            Some(name) => self.name(name),
            None => {
                let noun = if node.kind() == Kind::Connection { "connection" } else { "declaration" };
                self.model.names.name(&format!("{noun} {}", id.0 + 1), node.span())
            }
        };
        // A flow's implementations repeat its name, once for each way that it may take.
        let classifier = &mut self.model.classifiers[owner.index()];
        let first = *classifier.by_name.entry(name.key).or_insert(id);
        let flows = [Some(&kind), self.model.members.get(first.index()).map(|first| &first.kind)];
        if first == id
            || classifier.is_implementation && flows.iter().all(|kind| matches!(kind, Some(MemberKind::Flow(_))))
        {
            classifier.own.push(id);
        } else {
            self.duplicate(&name);
        }
        let in_modes = self.mode_uses(node);
        self.member_nodes.push(node);
        self.model.members.push(Member {
            name,
            span: node.span(),
            owner,
            kind,
            dimensions: Vec::new(),
            size_properties: Vec::new(),
            in_modes,
            classifier: Default::default(),
            refines: None,
            properties: Default::default(),
            elements: Vec::new(),
        });
        Some(id)
    }

    /// What a declaration is. Its paths are filled in later, since their indices may be constants.
    fn member_kind(&mut self, node: Node<'t>) -> Option<MemberKind> {
        let empty = || Path { steps: Vec::new(), span: node.span() };
        let kind = match node.kind() {
            Kind::Prototype => Some(MemberKind::Prototype(category(node).filter(|_| !node.has(Token::Access)))),
            Kind::Feature | Kind::InternalFeature => feature(node).map(MemberKind::Feature),
            Kind::Subcomponent => category(node).map(MemberKind::Subcomponent),
            Kind::CallSequence => Some(MemberKind::CallSequence(self.declare_members(node))),
            Kind::Call => Some(MemberKind::Call(None)),
            Kind::Connection => Some(MemberKind::Connection(DeclaredConnection {
                kind: connection_kind(node),
                source: empty(),
                destination: empty(),
                // In AADL v1 a `port group` connection runs both ways, with the one arrow that there is.
                both_ways: node.has(Token::BothWays)
                    || node.child(Kind::Category).is_some_and(|words| words.has(Token::Port)),
            })),
            Kind::Flow => Some(MemberKind::Flow(Vec::new())),
            Kind::Mode | Kind::RequiredMode => Some(MemberKind::Mode {
                initial: node.has(Token::Initial),
                required: node.kind() == Kind::RequiredMode,
            }),
            Kind::ModeTransition => {
                let mut sources = self.names(node, Kind::Reference);
                let destination = sources.pop();
                destination.map(|destination| {
                    MemberKind::ModeTransition(ModeTransition { sources, triggers: Vec::new(), destination })
                })
            }
            _ => return None,
        };
        Some(kind.unwrap_or(MemberKind::Unreadable))
    }

    pub(super) fn mode_uses(&mut self, node: Node<'t>) -> Vec<ModeUse> {
        let mut uses = Vec::new();
        for entry in node.children_of(Kind::InModes).flat_map(Node::children) {
            if entry.has(Token::Arrow) {
                let help = "give the transition a name, and write that here";
                self.error(
                    entry.span(),
                    "a mode transition is named by its modes, as only AADL v1 allows".into(),
                    help,
                );
                continue;
            }
            let mut names = self.names(entry, Kind::Reference).into_iter();
            uses.extend(names.next().map(|mode| ModeUse { mode, maps_to: names.next() }));
        }
        uses
    }

    pub(super) fn resolve_members(&mut self, id: ClassifierId) {
        let node = self.classifier_nodes[id.index()];
        let bindings = self.bindings(node.child(Kind::Extends).unwrap_or(node), Some(id));
        self.model.classifiers[id.index()].bindings = bindings;
        for member in self.model[id].own.clone() {
            if !matches!(self.model[member].kind, MemberKind::Unreadable) {
                self.resolve_member(member);
                self.link_refinement(id, member);
            }
        }
    }

    fn resolve_member(&mut self, id: MemberId) {
        let node = self.member_nodes[id.index()];
        let mut paths: Vec<_> = node.children_of(Kind::Path).map(|path| self.path(path)).collect();
        let expected = match &mut self.model.members[id.index()].kind {
            MemberKind::Connection(connection) => {
                if let (Some(destination), Some(source)) = (paths.pop(), paths.pop()) {
                    (connection.source, connection.destination) = (source, destination);
                }
                return;
            }
            MemberKind::Flow(place) | MemberKind::ModeTransition(ModeTransition { triggers: place, .. }) => {
                return *place = paths;
            }
            MemberKind::Prototype(category) => *category,
            MemberKind::Subcomponent(category) => Some(*category),
            MemberKind::Feature(feature) => match feature.kind {
                FeatureKind::Group => Some(Category::FeatureGroup),
                FeatureKind::Access(category) => Some(category),
                FeatureKind::Abstract => None,
                _ => Some(Category::Data),
            },
            _ => return,
        };
        let classifier = self.classifier_use(node, expected);
        let (mut dimensions, mut size_properties) = (Vec::new(), Vec::new());
        for index in node.children_of(Kind::Index) {
            let property = index.children().next().and_then(|size| self.model.property_named(&written(size)));
            size_properties.extend(property.map(|property| (dimensions.len(), property)));
            self.model.sizing.extend(property);
            dimensions.push(if property.is_some() { 0 } else { self.array_size(index) });
        }
        let elements = node.children_of(Kind::Actual).map(|element| self.classifier_use(element, expected)).collect();
        let member = &mut self.model.members[id.index()];
        (member.classifier, member.dimensions, member.elements) = (classifier, dimensions, elements);
        member.size_properties = size_properties;
    }

    /// Fills in the sizes that properties give, which are known only once associations are.
    pub(super) fn size_arrays(&mut self, owner: ClassifierId) {
        for id in self.model[owner].own.clone() {
            for (dimension, property) in self.model[id].size_properties.clone() {
                let find = |property| self.model.classifier_associations(Some(owner), property).map(|set| (set, None));
                let size = settle(&self.model, property, &find).and_then(|setting| setting.array_size());
                self.model.members[id.index()].dimensions[dimension] = size.unwrap_or(0);
            }
            let member = &self.model[id];
            if let (Err(error), []) = (member.count_elements(&member.dimensions), &member.size_properties[..]) {
                self.report(error);
            }
        }
    }

    fn link_refinement(&mut self, owner: ClassifierId, id: MemberId) {
        let model = &self.model;
        let Member { name, kind, .. } = &model[id];
        let inherited =
            model.lineage(owner).skip(1).find_map(|ancestor| model[ancestor].by_name.get(&name.key).copied());
        let refined = self.member_nodes[id.index()].has(Token::Refined);
        let Some(earlier) = inherited else {
            if refined && !model.is_incomplete(owner) {
                let error = Diagnostic::error(format!("`{}` inherits no `{name}` to refine", model[owner].name));
                let others = model.member_names(owner).filter(|other| *other != name);
                self.report(model.suggest(error.at(name.span), name.as_str(), others));
            }
            if refined && matches!(self.model[id].kind, MemberKind::Connection(_)) {
                self.model.members[id.index()].kind = MemberKind::Unreadable;
            }
            return;
        };
        let fits = match (kind, &model[earlier].kind) {
            (_, MemberKind::Unreadable) | (MemberKind::Flow(_), MemberKind::Flow(_)) => true,
            _ if !refined => {
                let message = format!("`{name}` is already declared in `{}`", model[model[earlier].owner].name);
                return self.error(name.span, message, "rename it, or write `refined to` after the colon");
            }
            (MemberKind::Subcomponent(new), MemberKind::Subcomponent(old)) => new.fits(*old),
            (MemberKind::Feature(new), MemberKind::Feature(old)) => {
                new.kind == old.kind || old.kind == FeatureKind::Abstract
            }
            (new, old) => std::mem::discriminant(new) == std::mem::discriminant(old),
        };
        if fits {
            self.inherit(id, earlier);
        } else {
            let message = format!("`{name}` is {}, and cannot be refined to {kind}", model[earlier].kind);
            self.error(name.span, message, "keep its kind, or give this one another name");
            self.model.members[id.index()].kind = MemberKind::Unreadable;
        }
    }

    /// Fills in what a refinement leaves out.
    fn inherit(&mut self, id: MemberId, from: MemberId) {
        let Ok([new, old]) = self.model.members.get_disjoint_mut([id.index(), from.index()]) else { return };
        new.refines = Some(from);
        if new.classifier.target == Target::None {
            (new.classifier, new.elements) = (old.classifier.clone(), old.elements.clone());
        } else {
            new.classifier.bindings.extend(old.classifier.bindings.iter().cloned());
        }
        if new.dimensions.iter().all(|&size| size == 0) && new.size_properties.is_empty() && !old.dimensions.is_empty()
        {
            new.dimensions.clone_from(&old.dimensions);
            new.size_properties.clone_from(&old.size_properties);
        }
        if new.in_modes.is_empty() {
            new.in_modes.clone_from(&old.in_modes);
        }
        match (&mut new.kind, &old.kind) {
            (MemberKind::Connection(new), MemberKind::Connection(old)) => {
                *new = DeclaredConnection { kind: new.kind, ..old.clone() };
            }
            (kind @ MemberKind::Connection(_), _) => *kind = MemberKind::Unreadable,
            _ => {}
        }
    }
}
