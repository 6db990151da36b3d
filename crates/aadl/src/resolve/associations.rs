//! Property associations, and the elements that they apply to.

use aadl_syntax::{Kind, Token};
use base::Diagnostic;
use rustc_hash::FxHashMap;

use super::values::value_nodes;
use super::{Node, Resolver, is_readable, written};
use crate::member::{Target, with_article};
use crate::property::{Association, Associations, DefinitionKind, InBinding, Owners, Type};
use crate::{Category, ClassifierId, MemberId, Model, Path, Value};

/// What a list of associations is written on.
#[derive(Clone, Copy)]
enum Holder {
    Classifier(ClassifierId),
    Member(ClassifierId, MemberId),
}

impl Model {
    /// Whether the first step that a path cannot take is into a classifier whose error annex may declare it.
    pub(crate) fn may_be_in_annex(&self, from: ClassifierId, path: &Path) -> bool {
        let mut within = Some(from);
        for step in &path.steps {
            let Some(id) = within else { break };
            let Some(member) = self.member_by_key(id, step.name.key) else {
                let mut unread = self.annexes(id).filter(|annex| annex.name.is("emv2"));
                let name = step.name.as_str().to_lowercase();
                return unread
                    .any(|annex| self.source(annex.body.file)[annex.body.range()].to_lowercase().contains(&name));
            };
            within = self.classifier_of(id, member);
        }
        false
    }
}

impl<'t> Resolver<'t> {
    pub(super) fn resolve_associations(&mut self, id: ClassifierId) {
        self.inside = None;
        let own = self.associations(self.classifier_nodes[id.index()], Holder::Classifier(id));
        self.model.classifiers[id.index()].properties = own;
        for member in self.model[id].own.clone() {
            let node = self.member_nodes[member.index()];
            self.inside = self.model.classifier_of(id, member);
            let mut own = self.associations(node, Holder::Member(id, member));
            // AADL v1 writes a delayed connection with its own arrow.
            if node.kind() == Kind::Connection
                && let Some(arrow) = node.token(Token::DelayedArrow)
                && let Some(property) = self.model.property_named("Timing")
            {
                let cases = vec![(Value::Literal(self.model.names.name("delayed", arrow.span)), Vec::new())];
                own.own.push(Association {
                    property,
                    append: false,
                    constant: false,
                    cases,
                    in_binding: None,
                    span: arrow.span,
                });
            }
            self.model.members[member.index()].properties = own;
        }
    }

    pub(super) fn package_associations(&mut self, package: Node<'t>) {
        package.children_of(Kind::Association).for_each(|node| drop(self.association(node)));
    }

    fn associations(&mut self, node: Node<'t>, holder: Holder) -> Associations {
        let mut all = Associations::default();
        let mut seen = FxHashMap::default();
        for node in node.children_of(Kind::Association) {
            let Some(association) = self.association(node) else { continue };
            let always = association.is_general() && association.in_binding.is_none();
            let mut targets: Vec<_> = node.children_of(Kind::Path).map(Some).collect();
            if targets.is_empty() {
                targets.push(None);
            }
            for target in
                targets.into_iter().filter(|path| path.is_none_or(|path| path.child(Kind::AnnexPath).is_none()))
            {
                let place = (association.property, target.map(|path| written(path).to_lowercase()));
                let earlier = always.then(|| seen.insert(place, association.cases.clone()));
                if earlier.flatten().is_some_and(|earlier| earlier != association.cases) {
                    let message = format!(
                        "`{}` is set twice here, to different values",
                        self.model.definition(association.property).name
                    );
                    self.error(target.map_or(association.span, Node::span), message, "delete one of the two");
                }
                match target.map(|path| self.path(path)) {
                    None => {
                        self.check_holder(&association, holder);
                        all.own.push(association.clone());
                    }
                    Some(path) => {
                        self.check_target(&association, holder, &path);
                        let Some(first) = path.steps.first() else { continue };
                        all.contained.entry(first.name.key).or_default().push((path, association.clone()));
                    }
                }
            }
        }
        // Values for some modes or bindings come before the value for all others, in whichever order they are written.
        let general = |association: &Association| {
            (
                !association.append,
                association.cases.iter().any(|(_, modes)| modes.is_empty()),
                association.in_binding.is_none(),
            )
        };
        all.own.sort_by_key(general);
        all.contained.values_mut().for_each(|list| list.sort_by_key(|(_, association)| general(association)));
        all
    }

    fn association(&mut self, node: Node<'t>) -> Option<Association> {
        let name = node.child(Kind::Reference).filter(|_| is_readable(node))?;
        let property = self.definition(name, DefinitionKind::Property)?;
        let definition = self.model.definition(property);
        let (ty, append) = (definition.ty.clone(), node.has(Token::Append));
        if definition.kind != DefinitionKind::Property {
            let message = format!("`{}` is a property type or constant, and cannot be set", written(name));
            self.error(name.span(), message, "name a property");
            return None;
        }
        if append && !matches!(*ty, Type::List(_) | Type::Unknown) {
            self.error(
                name.span(),
                format!("`{}` is no list, so nothing can be added to it", written(name)),
                "write `=>`",
            );
        }
        let mut cases = Vec::new();
        for case in node.children_of(Kind::Case) {
            let value = self.value(value_nodes(case).next()?, &ty);
            let modes = [case, node].map(|node| self.mode_uses(node)).concat().into_iter().map(|used| used.mode);
            cases.push((value, modes.collect::<Vec<_>>()));
        }
        if cases.iter().filter(|(_, modes)| modes.is_empty()).count() > 1 {
            let message = format!("`{}` is given several values", written(name));
            self.error(node.span(), message, "put a list in brackets, or say in which modes each holds");
        }
        let constant = node.has(Token::Constant);
        let association = Association { property, append, constant, cases, in_binding: None, span: node.span() };
        Some(match node.child(Kind::InBinding) {
            Some(platforms) => self.in_binding(association, platforms),
            None => association,
        })
    }

    /// Its value is unknown until an instance shows that its component runs on one of the processors in `node`.
    fn in_binding(&self, association: Association, node: Node<'t>) -> Association {
        let cases = association.cases.iter().map(|(_, modes)| (Value::Unknown, modes.clone())).collect();
        let unknown = Association { cases, in_binding: None, ..association };
        let processor = |name: Node<'t>| {
            let id = self.model.classifier_in(self.scope.package, &written(name), name.span()).ok()?;
            matches!(self.model[id].category, Category::Processor | Category::VirtualProcessor).then_some(id)
        };
        let platforms: Option<Vec<_>> = node.children_of(Kind::Reference).map(processor).collect();
        let specific = InBinding { platforms: platforms.unwrap_or_default(), association };
        Association { in_binding: Some(Box::new(specific)), ..unknown }
    }

    fn check_target(&mut self, association: &Association, holder: Holder, path: &Path) {
        let from = match holder {
            Holder::Classifier(id) => id,
            Holder::Member(_, member) => match (self.inside, self.model[member].classifier.target) {
                (Some(id), Target::Classifier(_)) => id,
                (_, Target::None) => {
                    let message =
                        format!("`{}` has no classifier, so there is no `{path}` in it", self.model[member].name);
                    return self.error(path.span, message, "delete `applies to`");
                }
                _ => return,
            },
        };
        match self.model.walk(from, &path.steps, "element").map(|walk| walk.last()) {
            Ok(Some((within, member))) => self.check_holder(association, Holder::Member(within, member)),
            Err(error) if !self.model.may_be_in_annex(from, path) => self.report(error),
            _ => {}
        }
    }

    fn check_holder(&mut self, association: &Association, holder: Holder) {
        let model = &self.model;
        let definition = model.definition(association.property);
        let (within, member) = match holder {
            Holder::Classifier(id) => (id, None),
            Holder::Member(within, member) => (within, Some(member)),
        };
        let inner = member.map_or(Some(within), |member| model.classifier_of(within, member));
        let mut problems = Vec::new();

        let kinds = member.map_or(Owners::of_category(model[within].category), |id| Owners::of_member(&model[id].kind));
        if !definition.owners.meets(kinds) {
            let what = member.map_or(with_article(model[within].category), |id| model[id].kind.to_string());
            problems.push(
                Diagnostic::warning(format!("`{}` does not apply to {what}", definition.name)).at(association.span),
            );
        }

        let weaker = (model.member_associations(member, association.property))
            .chain(model.classifier_associations(inner, association.property));
        if weaker.take(1).any(|earlier| earlier.constant && earlier.span != association.span) {
            let error = Diagnostic::error(format!("`{}` is constant here, and cannot be set again", definition.name));
            problems.push(error.at(association.span).help("delete this, or the word `constant` where it is first set"));
        }

        let scopes = [inner, Some(within), self.scope.classifier];
        for mode in association.cases.iter().flat_map(|(_, modes)| modes) {
            let errors: Vec<_> = scopes.iter().flatten().map(|&id| model.check_mode(id, mode).err()).collect();
            problems.extend(errors.into_iter().collect::<Option<Vec<_>>>().and_then(|mut errors| errors.pop()));
        }
        problems.into_iter().for_each(|problem| self.report(problem));
    }
}
