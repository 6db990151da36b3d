//! Packages, and what they import and rename.

use aadl_syntax::{Kind, Token};
use base::Diagnostic;

use super::classifiers::{CONTRACTS, annex_body};
use super::{NO_PACKAGE, Node, Resolver, Scope, is_readable};
use crate::Name;
use crate::classifier::{Origin, Package, PackageId};
use crate::findings::Cause;

impl<'t> Resolver<'t> {
    pub(super) fn declare_file(&mut self, file: Node<'t>) {
        self.scope = NO_PACKAGE;
        self.declare_section(file, false);
        for unit in file.children() {
            self.scope = NO_PACKAGE;
            match (unit.kind(), unit.child(Kind::Name)) {
                (Kind::Package, Some(name)) => self.declare_package(unit, name),
                (Kind::PropertySet, Some(name)) => self.declare_property_set(unit, name),
                _ => {}
            }
        }
    }

    /// A new package, which is known by its name only if that is still free.
    pub(super) fn add_package(&mut self, name: Option<Name>) -> PackageId {
        let id = PackageId::at(self.model.packages.len());
        if let Some(name) = &name {
            self.model.package_by_name.entry(name.key).or_insert(id);
        }
        self.model.packages.push(Package { name, ..Package::default() });
        id
    }

    /// The public and the private section may be declared apart, but each only once.
    fn declare_package(&mut self, node: Node<'t>, name: Node<'t>) {
        let name = self.name(name);
        self.check_end(node, &name);
        let sections = || node.children_of(Kind::Visibility).map(|section| (section, section.has(Token::Private)));
        let earlier = self.model.package_by_name.get(&name.key).copied();
        let package = match earlier {
            Some(id) if sections().any(|(_, private)| self.sections.contains(&(id, private))) => {
                let first = self.model.packages[id.index()].name.as_ref().map(|first| first.span);
                return self.declared_twice("package", &name, first);
            }
            Some(id) => id,
            None => self.add_package(Some(name)),
        };
        self.scope.package = package;
        self.units.push((self.scope, node));
        for (section, private) in sections() {
            self.sections.insert((package, private));
            self.declare_section(section, private);
        }
    }

    /// It is no error in a file that was found for the sake of another name.
    pub(super) fn declared_twice(&mut self, what: &str, name: &Name, first: Option<base::Span>) {
        if self.model.origin(name.span) == Origin::Imported {
            let message = format!("a file that a `with` leads to has a {what} `{name}` too, which is left out");
            return self.report(Diagnostic::warning(message).at(first));
        }
        let help = "name the files of one project only, or rename one of the two";
        self.error(name.span, format!("{what} `{name}` is declared twice"), help);
    }

    pub(super) fn declare_section(&mut self, section: Node<'t>, private: bool) {
        let scope = self.scope;
        self.units.push((scope, section));
        for node in section.children() {
            match node.kind() {
                Kind::Classifier => self.declare_classifier(node, private),
                Kind::With => {
                    let imports = self.names(node, Kind::Reference).into_iter().map(|name| (name.key, name));
                    self.model.packages[scope.package.index()].imports.extend(imports);
                }
                Kind::Renames if is_readable(node) => self.declare_alias(node),
                _ => {}
            }
            self.scope = scope;
        }
    }

    fn declare_alias(&mut self, node: Node<'t>) {
        let Some(target) = node.child(Kind::Reference).map(|target| self.name(target)) else { return };
        let alias = match node.child(Kind::Name) {
            Some(alias) => self.name(alias),
            None => self.model.names.name(target.as_str().rsplit("::").next().unwrap_or_default(), target.span),
        };
        let package = &mut self.model.packages[self.scope.package.index()];
        let aliases = match () {
            () if node.has(Token::All) => return package.opened.push(target),
            () if node.has(Token::Package) => &mut package.package_aliases,
            () => &mut package.classifier_aliases,
        };
        if aliases.insert(alias.key, target.clone()).is_some_and(|earlier| earlier != target) {
            self.duplicate(&alias);
        }
    }

    /// Checks what stands outside the classifiers, once all is declared.
    pub(super) fn check_units(&mut self) {
        for (scope, unit) in std::mem::take(&mut self.units) {
            self.scope = Scope { classifier: None, ..scope };
            if unit.kind() == Kind::Package {
                self.package_associations(unit);
            }
            for node in unit.children().filter(|&node| is_readable(node)) {
                match (node.kind(), node.child(Kind::Reference)) {
                    (Kind::Renames, Some(target)) if node.child(Kind::Category).is_some() => self.check_alias(target),
                    (Kind::Annex, _) => self.check_library(node),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn check_imports(&mut self) {
        for (scope, unit) in self.units.clone() {
            self.scope = scope;
            for node in unit.children_of(Kind::With).flat_map(|with| with.children_of(Kind::Reference)) {
                let (name, model) = (self.name(node), &self.model);
                let found = model.package_by_name.contains_key(&name.key) || model.sets.by_name.contains_key(&name.key);
                if !found {
                    self.warn_missing(name.as_str(), name.span);
                }
            }
        }
    }

    pub(super) fn warn_missing(&mut self, name: &str, at: base::Span) {
        let model = &self.model;
        // One spelling for all uses, so that it is told once.
        let spelling = model.names.find(name).and_then(|key| model.sets.missing.get(&key)).map_or(name, Name::as_str);
        let warning = Diagnostic::warning(format!("`{spelling}` is not found, so what it declares is not checked"))
            .at(at)
            .help("name its file too, or its folder with `--library`");
        let packages = model.packages.iter().filter_map(|package| package.name.as_ref());
        let warning = model.suggest(warning, name, packages.chain(model.sets.by_name.values().map(|set| &set.name)));
        self.report_as(Cause::Absent, warning);
        let name = self.model.names.name(name, at);
        self.model.sets.missing.entry(name.key).or_insert(name);
    }

    fn check_alias(&mut self, target: Node<'t>) {
        let found = self.model.classifier_in(self.scope.package, &super::written(target), target.span());
        if let Err(crate::lookup::NotFound::Unknown(error)) = found {
            self.report(error);
        }
    }

    fn check_library(&mut self, annex: Node<'t>) {
        if let Some(name) = annex.child(Kind::Name).map(|name| self.name(name)) {
            if name.is("archcheck") {
                let message = format!("annex `{name}` has no effect outside a component");
                self.error(name.span, message, "move it into a component type or implementation");
            } else if name.is(CONTRACTS) {
                let package = &self.model.packages[self.scope.package.index()].name;
                self.model.contract_libraries.extend(annex_body(annex).map(|body| (package.clone(), body)));
            } else {
                self.warn_unread(&name);
            }
        }
    }
}
