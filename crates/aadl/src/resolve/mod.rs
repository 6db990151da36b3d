//! From syntax trees to a [`Model`], in passes that each need only the ones before.

mod associations;
mod classifiers;
mod members;
mod packages;
mod property_sets;
mod uses;
mod values;

use std::borrow::Cow;

use aadl_syntax::{Kind, Token, Tree};
use base::{Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::classifier::{File, Origin, Package, PackageId};
use crate::findings::{Cause, Finding};
use crate::name::Key;
use crate::{Category, ClassifierId, Model, Name, Path, Step, check};

type Node<'t> = aadl_syntax::Node<'t, Kind>;

/// Where the names being resolved are written.
#[derive(Clone, Copy)]
struct Scope {
    package: PackageId,
    classifier: Option<ClassifierId>,
    set: Option<Key>,
}

const NO_PACKAGE: Scope = Scope { package: PackageId(0), classifier: None, set: None };

struct Resolver<'t> {
    model: Model,
    scope: Scope,
    /// The syntax of each classifier, member and definition, by its id.
    classifier_nodes: Vec<Node<'t>>,
    member_nodes: Vec<Node<'t>>,
    definitions: property_sets::Pending<'t>,
    /// Each package's or property set's declarations outside its classifiers.
    units: Vec<(Scope, Node<'t>)>,
    /// The public and private sections that have been seen.
    sections: FxHashSet<(PackageId, bool)>,
    /// The classifier of the member whose associations are being resolved.
    inside: Option<ClassifierId>,
    /// What the errors of the current pass are.
    cause: Cause,
}

pub(crate) fn resolve<'t>(files: impl Iterator<Item = (&'t Tree<Kind>, Origin)>) -> Model {
    let mut resolver = Resolver {
        model: Model { packages: vec![Package::default()], ..Model::default() },
        scope: NO_PACKAGE,
        classifier_nodes: Vec::new(),
        member_nodes: Vec::new(),
        definitions: Default::default(),
        units: Vec::new(),
        sections: FxHashSet::default(),
        inside: None,
        cause: Cause::Mistake,
    };
    for (tree, origin) in files {
        resolver.model.files.insert(tree.file(), File { text: tree.source().clone(), origin });
        resolver.declare_file(tree.root());
    }
    resolver.check_imports();
    let order = resolver.link_classifiers();
    resolver.cause = Cause::Breach;
    resolver.resolve_property_sets();
    resolver.each(&order, Cause::Mistake, Resolver::resolve_members);
    resolver.each(&order, Cause::Breach, Resolver::resolve_calls);
    resolver.each(&order, Cause::Breach, Resolver::resolve_associations);
    resolver.each(&order, Cause::Mistake, Resolver::size_arrays);
    resolver.check_units();
    let mut model = resolver.model;
    let findings = check::check(&model);
    model.findings.list.extend(findings);
    model
}

/// The text of a name without the blanks and comments that may stand in it.
pub(crate) fn written(node: Node<'_>) -> Cow<'_, str> {
    let text = node.text();
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.into();
    }
    node.all_tokens().map(|leaf| leaf.text).collect::<String>().into()
}

fn category(node: Node<'_>) -> Option<Category> {
    let mut words = node.child(Kind::Category)?.all_tokens().map(|leaf| leaf.kind);
    Some(match (words.next()?, words.next()) {
        (Token::Thread, Some(_)) => Category::ThreadGroup,
        (Token::Subprogram, Some(_)) => Category::SubprogramGroup,
        (Token::Virtual, Some(Token::Bus)) => Category::VirtualBus,
        (Token::Virtual, _) => Category::VirtualProcessor,
        (_, Some(_)) => Category::FeatureGroup,
        (Token::Bus, _) => Category::Bus,
        (Token::Data, _) => Category::Data,
        (Token::Device, _) => Category::Device,
        (Token::Memory, _) => Category::Memory,
        (Token::Process, _) => Category::Process,
        (Token::Processor, _) => Category::Processor,
        (Token::Subprogram, _) => Category::Subprogram,
        (Token::System, _) => Category::System,
        (Token::Thread, _) => Category::Thread,
        _ => Category::Abstract,
    })
}

/// The name that `written` is one or two edits away from. Long names that share a suffix need so strict a test.
fn slip_of<'n>(written: &str, names: &[&'n str]) -> Option<&'n str> {
    let edits = |name: &str| strsim::osa_distance(&name.to_lowercase(), &written.to_lowercase());
    base::nearest(written, names).copied().filter(|name| (1..=2).contains(&edits(name)))
}

/// Whether the parser met no error in a declaration.
fn is_readable(node: Node<'_>) -> bool {
    node.child(Kind::Error).is_none()
}

impl<'t> Resolver<'t> {
    fn each(&mut self, classifiers: &[ClassifierId], cause: Cause, pass: fn(&mut Self, ClassifierId)) {
        self.cause = cause;
        for &id in classifiers {
            self.enter(id);
            pass(self, id);
        }
    }

    fn enter(&mut self, id: ClassifierId) {
        self.scope = Scope { package: self.model[id].package, classifier: Some(id), set: None };
    }

    fn name(&mut self, node: Node<'_>) -> Name {
        self.model.names.name(&written(node), node.span())
    }

    fn names(&mut self, node: Node<'_>, kind: Kind) -> Vec<Name> {
        node.children_of(kind).map(|child| self.name(child)).collect()
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.report_as(self.cause, diagnostic);
    }

    fn report_as(&mut self, cause: Cause, diagnostic: Diagnostic) {
        self.model.findings.list.push(Finding { diagnostic, owner: self.scope.classifier, cause });
    }

    fn error(&mut self, at: Span, message: String, help: impl Into<String>) {
        self.report(Diagnostic::error(message).at(at).help(help));
    }

    fn duplicate(&mut self, name: &Name) {
        self.error(name.span, format!("`{name}` is declared twice"), "rename or delete one of the two");
    }

    fn check_end(&mut self, node: Node<'_>, name: &Name) {
        let end = node.child(Kind::End).and_then(|end| end.child(Kind::Name));
        if let Some(end) = end.filter(|&end| !name.is(&written(end))) {
            let message = format!("`{name}` ends with another name, `{}`", written(end));
            self.report_as(
                Cause::Breach,
                Diagnostic::error(message).at(end.span()).help(format!("write `end {name};`")),
            );
        }
    }

    fn path(&mut self, node: Node<'t>) -> Path {
        let step = |step: Node<'t>| {
            let word = step.all_tokens().next()?;
            let indices = step.children().filter_map(|index| self.index_range(index)).collect();
            Some(Step { name: self.model.names.name(word.text, word.span), indices })
        };
        Path { steps: steps(node).filter_map(step).collect(), span: node.span() }
    }
}

/// The steps of a path. `self` and `processor` add nothing, since their features share the one namespace.
fn steps(path: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_prefix = |step: &Node<'_>| step.has(Token::SelfWord) || step.has(Token::Processor);
    let several = path.children().nth(1).is_some();
    path.children_of(Kind::Step).skip_while(move |step| several && is_prefix(step))
}
