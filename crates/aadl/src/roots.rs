//! Which implementation is the system to be checked.

use base::Diagnostic;
use rustc_hash::FxHashSet;

use crate::member::{Target, Use};
use crate::{Category, ClassifierId, MemberKind, Model};

/// Lower is more likely to be the whole design.
fn rank(category: Category) -> u8 {
    match category {
        Category::System => 0,
        Category::Process | Category::Abstract => 1,
        Category::ThreadGroup => 2,
        Category::Thread | Category::Device => 3,
        Category::Data | Category::Subprogram | Category::SubprogramGroup | Category::FeatureGroup => 5,
        _ => 4,
    }
}

fn note(classifier: &Use, parts: &mut FxHashSet<ClassifierId>) {
    if let Target::Classifier(id) = classifier.target {
        parts.insert(id);
    }
    classifier.bindings.iter().flat_map(|binding| &binding.actuals).for_each(|actual| note(&actual.classifier, parts));
}

impl Model {
    /// The implementations in the given files that are part of no other, of the likeliest category among them.
    pub fn roots(&self) -> Vec<ClassifierId> {
        let mut parts = FxHashSet::default();
        for id in self.given_classifiers() {
            let subcomponents = self[id].own.iter().map(|&member| &self[member]);
            for member in subcomponents.filter(|member| matches!(member.kind, MemberKind::Subcomponent(_))) {
                member.elements.iter().chain([&member.classifier]).for_each(|used| note(used, &mut parts));
            }
            let actuals = self[id].bindings.iter().flat_map(|binding| &binding.actuals);
            actuals.for_each(|actual| note(&actual.classifier, &mut parts));
        }
        // What a part extends is inside the whole too.
        for part in parts.clone() {
            let mut ancestors = std::iter::successors(self[part].extends, |&id| self[id].extends);
            ancestors.find(|&id| !parts.insert(id));
        }
        let mut roots: Vec<_> =
            self.given_classifiers().filter(|id| self[*id].is_implementation && !parts.contains(id)).collect();
        let best = roots.iter().map(|&id| rank(self[id].category)).min();
        roots.retain(|&id| Some(rank(self[id].category)) == best);
        roots
    }

    /// The root that `name` picks: `Package::Type.Impl`, `Type.Impl`, or a type with one implementation or none.
    /// With no name, it is the only one of [`Self::roots`].
    pub fn root(&self, name: Option<&str>) -> Result<ClassifierId, Diagnostic> {
        let candidates = name.map_or_else(|| self.roots(), |name| self.named(name.trim()));
        let list = |ids: &[ClassifierId]| ids.iter().map(|&id| self.qualified_name(id)).collect::<Vec<_>>().join(", ");
        match (&candidates[..], name) {
            (&[root], _) => Ok(root),
            ([], None) => Err(Diagnostic::error("the model has no component implementation to serve as its root")
                .help("add one, such as `system implementation Main.impl`, or name a type with `--root`")),
            ([], Some(name)) => {
                let mut error = Diagnostic::error(format!("there is no implementation `{name}`"));
                let roots = self.roots();
                if !roots.is_empty() {
                    error = error.help(format!("the possible roots are {}", list(&roots)));
                }
                let names =
                    self.given_classifiers().flat_map(|id| [self.qualified_name(id), self[id].name.to_string()]);
                Err(error.suggest(name, names))
            }
            (several, _) => Err(Diagnostic::error(format!("several roots are possible: {}", list(several)))
                .help(format!("choose one, as in `--root {}`", list(&several[..1])))),
        }
    }

    fn named(&self, written: &str) -> Vec<ClassifierId> {
        let (package, name) =
            written.rsplit_once("::").map_or((None, written), |(package, name)| (Some(package), name));
        let all = || (0..self.classifiers.len()).map(ClassifierId::at);
        let matches = |id: &ClassifierId| {
            let classifier = &self[*id];
            classifier.name.is(name)
                && classifier.category != Category::FeatureGroup
                && self.packages[classifier.package.index()].classifiers.get(&classifier.name.key) == Some(id)
                && package.is_none_or(|package| self.package_named(package) == Some(classifier.package))
        };
        let mut found: Vec<_> = self.given_classifiers().filter(matches).collect();
        if found.is_empty() {
            found.extend(all().filter(matches));
        }
        let implementations: Vec<_> =
            all().filter(|&id| self[id].component_type.is_some_and(|of| found.contains(&of))).collect();
        if implementations.is_empty() { found } else { implementations }
    }
}
