//! Classifiers, their annex subclauses, and what they implement and extend.

use aadl_syntax::{Kind, Token};
use base::limits::MAX_NESTING;
use base::{Diagnostic, Span};

use super::uses::Need;
use super::{NO_PACKAGE, Node, Resolver, category, is_readable, slip_of};
use crate::findings::Cause;
use crate::member::with_article;
use crate::{Annex, AnnexKind, Category, Classifier, ClassifierId, Name};

const BEHAVIOR: &str = "behavior_specification";
pub(super) const CONTRACTS: &str = "AGCL";

/// The words that an annex in the draft dialect opens with.
const DRAFT_OPENINGS: [&str; 3] = ["states", "state", "initializations"];

pub(super) fn annex_body(node: Node<'_>) -> Option<Span> {
    Some(match node.token(Token::AnnexText) {
        Some(text) => {
            let length = text.text[3..].strip_suffix("**}")?.len() as u32;
            Span { start: text.span.start + 3, end: text.span.start + 3 + length, ..text.span }
        }
        None => node.token(Token::None).map(|none| Span { end: none.span.start, ..none.span })?,
    })
}

/// `opening` is the first word of the body.
fn annex_kind(name: &Name, opening: &str) -> AnnexKind {
    // BLESS and GUMBO may open with the same words.
    let draft = DRAFT_OPENINGS.iter().any(|word| word.eq_ignore_ascii_case(opening));
    match () {
        () if name.is(CONTRACTS) => AnnexKind::Contracts,
        () if name.is("archcheck") => AnnexKind::Properties,
        () if name.is(BEHAVIOR) || draft && !name.is("bless") && !name.is("gumbo") => AnnexKind::Behavior,
        () => AnnexKind::Other,
    }
}

impl<'t> Resolver<'t> {
    pub(super) fn declare_classifier(&mut self, node: Node<'t>, private: bool) {
        let Some(name) = node.child(Kind::Name).map(|name| self.name(name)) else { return };
        let id = ClassifierId::at(self.model.classifiers.len());
        let is_implementation = node.has(Token::Implementation);
        self.classifier_nodes.push(node);
        self.model.classifiers.push(Classifier {
            name: name.clone(),
            category: category(node).unwrap_or(Category::Abstract),
            is_implementation,
            component_type: None,
            extends: None,
            annexes: Vec::new(),
            package: self.scope.package,
            private,
            inverse_of: None,
            incomplete: !is_readable(node),
            bindings: Vec::new(),
            own: Vec::new(),
            by_name: Default::default(),
            all: Default::default(),
            properties: Default::default(),
            uses: Vec::new(),
        });
        self.enter(id);
        self.check_end(node, &name);
        let dots = name.as_str().matches('.').count();
        if name.as_str().contains(':') || dots != usize::from(is_implementation) {
            let (what, help) = match is_implementation {
                true => ("an implementation", "an implementation is named `Type.Name`"),
                false => ("a type", "a type has a plain name; an implementation needs the word `implementation`"),
            };
            self.error(name.span, format!("`{name}` cannot be the name of {what}"), help);
        }
        self.register(id);
        self.declare_members(node);
        let annexes = node.children_of(Kind::Annex).filter_map(|annex| self.annex(annex, id)).collect();
        self.model.classifiers[id.index()].annexes = annexes;
    }

    fn register(&mut self, id: ClassifierId) {
        let (name, private) = (self.model[id].name.clone(), self.model[id].private);
        let first = *self.model.packages[self.scope.package.index()].classifiers.entry(name.key).or_insert(id);
        if first == id {
            return;
        }
        // The private section may complete a public implementation.
        if self.model[id].is_implementation && private && !self.model[first].private {
            self.model.packages[self.scope.package.index()].classifiers.insert(name.key, id);
            let completed = &mut self.model.classifiers[id.index()];
            (completed.private, completed.extends, completed.uses) = (false, Some(first), vec![first]);
        } else {
            self.model.classifiers[first.index()].uses.push(id);
            self.duplicate(&name);
        }
    }

    fn annex(&mut self, node: Node<'t>, owner: ClassifierId) -> Option<Annex> {
        let name = self.name(node.child(Kind::Name)?);
        let body = annex_body(node)?;
        let opening = aadl_syntax::first_word(self.model.source(body.file), body);
        let kind = annex_kind(&name, opening);
        if kind == AnnexKind::Other {
            // A draft annex is known by its first word alone, so a slip there would drop all its behaviour.
            match slip_of(opening, &DRAFT_OPENINGS).filter(|_| self.scope.package == NO_PACKAGE.package) {
                Some(meant) => {
                    let error = Diagnostic::error(format!("annex `{name}` opens with the unknown word `{opening}`"));
                    self.report_as(Cause::Breach, error.at(name.span).help(format!("did you mean `{meant}`?")));
                }
                None => self.warn_unread(&name),
            }
        }
        let in_modes = self.mode_uses(node).into_iter().map(|used| used.mode).collect();
        Some(Annex { name, kind, body, in_modes, owner })
    }

    pub(super) fn warn_unread(&mut self, name: &Name) {
        let warning = Diagnostic::warning(format!("annex `{}` is not checked", name.as_str().to_lowercase()));
        let meant = slip_of(name.as_str(), &[BEHAVIOR, CONTRACTS, "archcheck"]);
        self.report_as(Cause::Absent, warning.at(name.span).suggest(name.as_str(), meant));
    }

    /// Links each classifier to its type and parent, and lists them so that these come before it.
    pub(super) fn link_classifiers(&mut self) -> Vec<ClassifierId> {
        let mut order: Vec<_> = (0..self.model.classifiers.len()).map(ClassifierId::at).collect();
        for &id in &order {
            self.enter(id);
            self.link_type(id);
            self.link_parents(id);
        }
        let depths = self.break_cycles();
        order.sort_by_key(|&id| (self.model[id].is_implementation, depths[id.index()]));
        order
    }

    fn link_type(&mut self, id: ClassifierId) {
        let Classifier { name, category, .. } = &self.model[id];
        let Some((type_name, _)) = name.as_str().split_once('.') else { return };
        let at = name.span;
        let Ok(found) = self.model.classifier_in(self.scope.package, type_name, at) else {
            let help = format!("declare `{category} {type_name} end {type_name};`");
            let warning = Diagnostic::warning(format!("implementation `{name}` has no type")).at(at).help(help);
            let types = self
                .model
                .affordable(&self.model.classifiers)
                .filter(|other| !other.is_implementation)
                .map(|other| &other.name);
            return self.report(self.model.suggest(warning, type_name, types));
        };
        let (own, of_type) = (*category, self.model[found].category);
        if !own.fits(of_type) {
            let message = format!("`{name}` is {}, but its type is {}", with_article(own), with_article(of_type));
            self.error(at, message, format!("write `{of_type} implementation`"));
        }
        if !self.model[found].is_implementation {
            self.model.classifiers[id.index()].component_type = Some(found);
            self.model.classifiers[id.index()].uses.push(found);
        }
    }

    fn link_parents(&mut self, id: ClassifierId) {
        for node in self.classifier_nodes[id.index()].children() {
            let link = Some(node).filter(|node| matches!(node.kind(), Kind::Extends | Kind::InverseOf));
            let Some(reference) = link.and_then(|link| link.child(Kind::Reference)) else { continue };
            let category = self.model[id].category;
            let mut parent = self.classifier(reference, Some(category), Need::of(category));
            if parent.is_some_and(|parent| self.model[parent].is_implementation != self.model[id].is_implementation) {
                let help = "a type extends a type, and an implementation extends an implementation";
                self.error(reference.span(), format!("`{}` cannot extend this", self.model[id].name), help);
                parent = None;
            }
            let classifier = &mut self.model.classifiers[id.index()];
            classifier.incomplete |= parent.is_none();
            *if node.kind() == Kind::Extends { &mut classifier.extends } else { &mut classifier.inverse_of } = parent;
        }
    }

    /// Cuts each chain of parents that is circular or too long, and gives the length of every chain.
    fn break_cycles(&mut self) -> Vec<usize> {
        const ON_CHAIN: usize = usize::MAX;
        let mut depths = vec![0; self.model.classifiers.len()];
        for start in (0..depths.len()).map(ClassifierId::at) {
            let mut chain = Vec::new();
            let mut next = Some(start);
            while let Some(id) = next.filter(|id| depths[id.index()] == 0) {
                depths[id.index()] = ON_CHAIN;
                chain.push(id);
                next = self.model.parent(id);
            }
            let mut depth = next.map_or(0, |id| depths[id.index()]);
            for id in chain.into_iter().rev() {
                if depth > MAX_NESTING {
                    self.cut(
                        id,
                        if depth == ON_CHAIN {
                            "extends itself"
                        } else {
                            "has more ancestors than the limit of 10,000"
                        },
                    );
                    depth = 0;
                }
                depth += 1;
                depths[id.index()] = depth;
            }
        }
        depths
    }

    fn cut(&mut self, id: ClassifierId, fault: &str) {
        self.enter(id);
        let classifier = &mut self.model.classifiers[id.index()];
        (classifier.extends, classifier.inverse_of, classifier.incomplete) = (None, None, true);
        let name = classifier.name.clone();
        self.error(name.span, format!("`{name}` {fault}"), "remove an `extends` or `inverse of` from the chain");
    }
}
