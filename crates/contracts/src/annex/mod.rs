//! What the AGCL annexes of a model declare: viewpoints, behaviours and contracts.

mod clause;
mod syntax;

use std::rc::Rc;

use aadl::{AnnexKind, Category, ClassifierId, Model};
use base::{Diagnostic, Span};
pub(crate) use clause::Written;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{Statement, Word};

base::index_type!(ViewpointId);

pub(crate) type Clauses = Vec<Rc<Written>>;

pub(crate) struct Viewpoint {
    pub name: String,
    is_enforced: bool,
}

pub(crate) struct Contract {
    pub owner: ClassifierId,
    pub span: Span,
    pub assumption: Clauses,
    pub guarantee: Clauses,
}

#[derive(Default)]
struct Declared {
    behaviour: Option<Clauses>,
    viewpoints: Vec<ViewpointId>,
}

/// A viewpoint is known by its name throughout a model, whichever packages declare it.
pub(crate) struct Catalog<'m> {
    pub model: &'m Model,
    pub viewpoints: Vec<Viewpoint>,
    by_name: FxHashMap<String, ViewpointId>,
    declared: FxHashMap<ClassifierId, Declared>,
    contracts: FxHashMap<(ClassifierId, ViewpointId), Contract>,
}

/// The errors in the text of one annex, whose `body` lies in the file `text`.
pub fn syntax_errors(text: &str, body: Span) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    syntax::parse(text, body, &mut errors);
    errors
}

impl<'m> Catalog<'m> {
    /// Reads the annexes of all packages, and those of `classifiers`.
    pub fn read(model: &'m Model, classifiers: &[ClassifierId], errors: &mut Vec<Diagnostic>) -> Self {
        let (viewpoints, by_name, declared, contracts) = Default::default();
        let mut catalog = Self { model, viewpoints, by_name, declared, contracts };
        catalog.read_packages(errors);
        for annex in classifiers.iter().flat_map(|&id| &model[id].annexes) {
            if annex.kind != AnnexKind::Contracts {
                continue;
            }
            if model[annex.owner].category == Category::FeatureGroup {
                let error = Diagnostic::error("a feature group cannot have a contract").at(annex.name.span);
                errors.push(error.help("move the annex to a component that has the group"));
                continue;
            }
            if let Some(mode) = annex.in_modes.first() {
                let error = Diagnostic::error("`annex AGCL` cannot be limited to modes").at(mode.span);
                errors.push(error.help("a contract speaks of whole runs: state what holds in all modes"));
            }
            for statement in syntax::parse(model.source(annex.body.file), annex.body, errors) {
                errors.extend(catalog.add(annex.owner, statement).err());
            }
        }
        catalog
    }

    fn read_packages(&mut self, errors: &mut Vec<Diagnostic>) {
        let (mut enforced, mut seen) = (Vec::new(), FxHashSet::default());
        for (package, body) in self.model.contract_libraries() {
            for statement in syntax::parse(self.model.source(body.file), *body, errors) {
                match statement {
                    Statement::Viewpoint(name) => {
                        if !seen.insert((package.as_ref().map(|name| name.as_str().to_lowercase()), name.key())) {
                            let error = Diagnostic::error(format!("the viewpoint `{}` is declared twice", name.text));
                            errors.push(error.at(name.span).help("remove one"));
                        }
                        let fresh = ViewpointId::at(self.viewpoints.len());
                        if *self.by_name.entry(name.key()).or_insert(fresh) == fresh {
                            self.viewpoints.push(Viewpoint { name: name.text, is_enforced: false });
                        }
                    }
                    Statement::Enforce(name) => enforced.push(name),
                    Statement::Behaviour(span, _) | Statement::Contract { viewpoint: Word { span, .. }, .. } => {
                        let error = Diagnostic::error("this has no effect outside a component").at(span);
                        errors.push(error.help("move it into a component type or implementation"));
                    }
                }
            }
        }
        for name in enforced {
            match self.viewpoint(&name.text) {
                Ok(id) => self.viewpoints[id.index()].is_enforced = true,
                Err(error) => errors.push(error.at(name.span)),
            }
        }
    }

    fn add(&mut self, owner: ClassifierId, statement: Statement) -> Result<(), Diagnostic> {
        let name = &self.model[owner].name;
        match statement {
            Statement::Viewpoint(word) | Statement::Enforce(word) => {
                let error = Diagnostic::error("viewpoints are declared and enforced in a package").at(word.span);
                Err(error.help("move this to an `annex AGCL` outside every component"))
            }
            Statement::Behaviour(span, clauses) => {
                let behaviour = &mut self.declared.entry(owner).or_default().behaviour;
                let error = behaviour.is_some().then(|| Diagnostic::error(format!("`{name}` has two behaviours")));
                behaviour.get_or_insert_default().extend(clauses);
                error.map_or(Ok(()), |error| Err(error.at(span).help("join them with `&`")))
            }
            Statement::Contract { viewpoint: word, assumption, guarantee } => {
                let found = self.viewpoint(&word.text).map_err(|error| error.at(word.span));
                // One that is refused is kept under a viewpoint of its own, so that its ports are checked too.
                let spare = ViewpointId::at(self.viewpoints.len() + self.contracts.len());
                let id = found.as_ref().ok().copied().filter(|&id| !self.contracts.contains_key(&(owner, id)));
                self.declared.entry(owner).or_default().viewpoints.push(id.unwrap_or(spare));
                let contract = Contract { owner, span: word.span, assumption, guarantee };
                self.contracts.insert((owner, id.unwrap_or(spare)), contract);
                found?;
                let twice = || Diagnostic::error(format!("`{name}` has two contracts for `{}`", word.text));
                id.map(drop).ok_or_else(|| twice().at(word.span).help("put all their clauses in one"))
            }
        }
    }

    fn viewpoint(&self, name: &str) -> Result<ViewpointId, Diagnostic> {
        self.by_name.get(&name.to_lowercase()).copied().ok_or_else(|| {
            let error = Diagnostic::error(format!("there is no viewpoint `{name}`"))
                .help(format!("declare it in the package: `annex AGCL {{** viewpoint {name}; enforce {name}; **}};`"));
            self.model.suggest(error, name, self.viewpoints.iter().map(|viewpoint| &viewpoint.name))
        })
    }

    /// Whether each viewpoint is to be checked: those asked for, or else those enforced, or else all.
    pub fn select(&self, asked: &[String], errors: &mut Vec<Diagnostic>) -> Vec<bool> {
        let is_any_enforced = self.viewpoints.iter().any(|viewpoint| viewpoint.is_enforced);
        let by_default = |viewpoint: &Viewpoint| asked.is_empty() && (viewpoint.is_enforced || !is_any_enforced);
        let mut selected: Vec<_> = self.viewpoints.iter().map(by_default).collect();
        for name in asked {
            match self.viewpoint(name) {
                Ok(id) => selected[id.index()] = true,
                Err(error) => errors.push(error),
            }
        }
        selected
    }

    /// Whether a classifier declares a behaviour or a contract itself.
    pub fn declares(&self, id: ClassifierId) -> bool {
        self.declared.contains_key(&id)
    }

    /// All that a classifier declares itself.
    pub fn own_clauses(&self, id: ClassifierId) -> impl Iterator<Item = &Rc<Written>> {
        self.declared.get(&id).into_iter().flat_map(move |declared| {
            let contracts = declared.viewpoints.iter().map(move |&viewpoint| &self.contracts[&(id, viewpoint)]);
            let clauses = contracts.flat_map(|contract| contract.assumption.iter().chain(&contract.guarantee));
            declared.behaviour.iter().flatten().chain(clauses)
        })
    }

    /// A classifier's own contract, or else the nearest that it inherits.
    pub fn contract(&self, id: ClassifierId, viewpoint: ViewpointId) -> Option<&Contract> {
        self.model.lineage(id).find_map(|id| self.contracts.get(&(id, viewpoint)))
    }

    pub fn behaviour(&self, id: ClassifierId) -> Option<&Clauses> {
        self.model.lineage(id).find_map(|id| self.declared.get(&id)?.behaviour.as_ref())
    }

    /// Those in which a classifier has or inherits a contract.
    pub fn viewpoints_of(&self, id: ClassifierId) -> Vec<ViewpointId> {
        let declared = self.model.lineage(id).filter_map(|id| self.declared.get(&id));
        let mut found: Vec<_> = declared.flat_map(|declared| &declared.viewpoints).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
