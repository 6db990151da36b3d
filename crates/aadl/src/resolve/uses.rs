//! The classifiers and prototypes that declarations name, with their bindings.

use aadl_syntax::Kind;
use base::Diagnostic;

use super::members::feature;
use super::{Node, Resolver, category, written};
use crate::findings::Cause;
use crate::lookup::NotFound;
use crate::member::{Actual, Binding, Target, Use, with_article};
use crate::{Category, ClassifierId, MemberKind, Path, Step};

/// Whether an instance can be built without a classifier whose package is missing.
#[derive(Clone, Copy)]
pub(super) enum Need {
    Always,
    OnlyToLint,
}

impl Need {
    /// Data and subprograms add nothing to the structure. Whoever runs them asks for their classifier.
    pub fn of(category: Category) -> Self {
        if matches!(category, Category::Data | Category::Subprogram) { Self::OnlyToLint } else { Self::Always }
    }
}

impl<'t> Resolver<'t> {
    pub(super) fn classifier(
        &mut self,
        node: Node<'t>,
        expected: Option<Category>,
        need: Need,
    ) -> Option<ClassifierId> {
        let text = written(node);
        let found = self.model.classifier_in(self.scope.package, &text, node.span());
        let id = found.map_err(|error| self.not_found(error, need)).ok()?;
        self.note_use(id);
        let actual = self.model[id].category;
        if let Some(expected) = expected.filter(|expected| !expected.fits(actual)) {
            let message = format!("`{text}` is {}, not {}", with_article(actual), with_article(expected));
            self.error(node.span(), message, format!("expected {} classifier", with_article(expected)));
        }
        Some(id)
    }

    fn not_found(&mut self, error: NotFound, need: Need) {
        match (error, need) {
            (NotFound::Unknown(error), _) => self.report(error),
            (NotFound::MissingPackage(error), Need::Always) => self.report_as(Cause::Absent, error),
            (NotFound::MissingPackage(error), Need::OnlyToLint) => self.report_as(Cause::Dispensable, error),
        }
    }

    pub(super) fn note_use(&mut self, id: ClassifierId) {
        if let Some(user) = self.scope.classifier {
            let uses = &mut self.model.classifiers[user.index()].uses;
            if uses.last() != Some(&id) {
                uses.push(id);
            }
        }
    }

    /// The `Reference` and `Binding`s in a declaration.
    pub(super) fn classifier_use(&mut self, node: Node<'t>, expected: Option<Category>) -> Use {
        let Some(reference) = node.child(Kind::Reference) else { return Use::default() };
        let member = self.scope.classifier.and_then(|id| self.model.member(id, reference.text()));
        let prototype =
            member.map(|id| &self.model[id]).filter(|member| matches!(member.kind, MemberKind::Prototype(_)));
        // A prototype that shares the name of its constraint does not constrain itself.
        if let Some(prototype) = prototype.filter(|prototype| prototype.span != node.span()) {
            return Use { target: Target::Prototype(prototype.name.key), bindings: self.bindings(node, None) };
        }
        let found = self.classifier(reference, expected, expected.map_or(Need::OnlyToLint, Need::of));
        Use { target: found.map_or(Target::Unknown, Target::Classifier), bindings: self.bindings(node, found) }
    }

    /// The bindings in `node`, for the prototypes of `of`.
    pub(super) fn bindings(&mut self, node: Node<'t>, of: Option<ClassifierId>) -> Vec<Binding> {
        node.children_of(Kind::Binding).filter_map(|binding| self.binding(binding, of)).collect()
    }

    fn binding(&mut self, node: Node<'t>, of: Option<ClassifierId>) -> Option<Binding> {
        let prototype = self.name(node.child(Kind::Name)?);
        let model = &self.model;
        let formal = of.and_then(|of| model.member_by_key(of, prototype.key)).map(|id| &model[id].kind);
        let expected = if let Some(&MemberKind::Prototype(category)) = formal { Some(category) } else { None };
        if let Some(of) = of.filter(|&of| expected.is_none() && !model.is_incomplete(of)) {
            let error = Diagnostic::error(format!("`{}` has no prototype `{prototype}`", model[of].name));
            self.report(model.suggest(error.at(prototype.span), prototype.as_str(), model.member_names(of)));
        }
        let mut actuals = Vec::new();
        for actual in node.children_of(Kind::Actual) {
            let feature = feature(actual).filter(|feature| feature.kind != crate::FeatureKind::Group);
            let category = category(actual).filter(|_| feature.is_none());
            let fits =
                |expected: Option<Category>| expected.zip(category).map_or(expected == category, |(a, b)| a.fits(b));
            if let Some(expected) = expected.filter(|&expected| !fits(expected)) {
                let what = with_article(expected.map_or("feature".into(), |category| category.to_string()));
                self.error(actual.span(), format!("`{prototype}` stands for {what}"), format!("bind it to {what}"));
            }
            actuals.push(Actual { feature, classifier: self.classifier_use(actual, category) });
        }
        Some(Binding { prototype, actuals })
    }

    /// Finds what each call calls, which may be a feature of a subcomponent.
    pub(super) fn resolve_calls(&mut self, id: ClassifierId) {
        for member in self.model[id].own.clone() {
            let node = self.member_nodes[member.index()];
            if let (MemberKind::Call(_), Some(reference)) = (&self.model[member].kind, node.child(Kind::Reference)) {
                let on_processor = node.has(aadl_syntax::Token::Processor);
                let (via, target) = if on_processor { (None, Target::Unknown) } else { self.called(id, reference) };
                let call = &mut self.model.members[member.index()];
                (call.kind, call.classifier.target) = (MemberKind::Call(via), target);
            }
        }
    }

    fn called(&mut self, id: ClassifierId, reference: Node<'t>) -> (Option<Path>, Target) {
        let (text, span) = (written(reference), reference.span());
        let words = reference.all_tokens().filter(|leaf| leaf.kind.is_word());
        let steps: Vec<_> =
            words.map(|word| Step { name: self.model.names.name(word.text, word.span), indices: Vec::new() }).collect();
        let model = &self.model;
        let find = |text| model.classifier_in(self.scope.package, text, span).ok();
        let is_provider =
            |member: crate::MemberId| !matches!(model[member].kind, MemberKind::Call(_) | MemberKind::CallSequence(_));
        let local = !text.contains(':') && model.member_by_key(id, steps[0].name.key).is_some_and(is_provider);
        // `Type.feature` names a subprogram that a data type or subprogram group provides.
        let provider = text.rsplit_once('.').and_then(|(provider, _)| find(provider));
        let provider = provider.filter(|&provider| model[provider].category != Category::Subprogram);
        let walk = match provider {
            _ if find(&text).is_some_and(|found| !local || model[found].category == Category::Subprogram) => None,
            _ if local => Some(model.walk(id, &steps, "subprogram")),
            Some(provider) => Some(model.walk(provider, &steps[steps.len() - 1..], "subprogram")),
            None => None,
        };
        let target = match walk {
            None => {
                let found = self.classifier(reference, Some(Category::Subprogram), Need::OnlyToLint);
                return (None, found.map_or(Target::Unknown, Target::Classifier));
            }
            Some(Ok(walk)) => walk.last().and_then(|(within, member)| model.classifier_of(within, member)),
            Some(Err(error)) => {
                self.report(error);
                None
            }
        };
        target.inspect(|&called| self.note_use(called));
        (local.then_some(Path { steps, span }), target.map_or(Target::Unknown, Target::Classifier))
    }
}
