//! The parsed files that make up a model.

use std::collections::BTreeSet;

use aadl_syntax::{Kind, Tree};
use base::Sources;

use crate::classifier::Origin;
use crate::resolve::{resolve, written};
use crate::{Model, builtin};

#[derive(Default)]
pub struct Library {
    files: Vec<(Tree<Kind>, Origin)>,
    /// In lower case, as are those that a `with` asks for.
    declared: BTreeSet<String>,
    wanted: BTreeSet<String>,
}

impl Library {
    /// Adds a file that the user asked for. All of it is checked, and it may hold the root.
    pub fn add(&mut self, tree: Tree<Kind>) {
        self.add_from(tree, Origin::Given);
    }

    /// Adds a file that a `with` led to. Only what the other files use of it is checked.
    pub fn add_imported(&mut self, tree: Tree<Kind>) {
        self.add_from(tree, Origin::Imported);
    }

    fn add_from(&mut self, tree: Tree<Kind>, origin: Origin) {
        let lower = |name| written(name).to_lowercase();
        for unit in tree.root().children().filter(|unit| matches!(unit.kind(), Kind::Package | Kind::PropertySet)) {
            self.declared.extend(unit.child(Kind::Name).map(lower));
        }
        let units = tree.root().children().chain([tree.root()]);
        for section in units.flat_map(|unit| unit.children_of(Kind::Visibility).chain([unit])) {
            let imports = section.children_of(Kind::With).flat_map(|with| with.children_of(Kind::Reference));
            self.wanted.extend(imports.map(lower));
        }
        self.files.push((tree, origin));
    }

    /// The names, in lower case, that a `with` asks for and no file declares. Some may be [built in](crate::is_built_in).
    pub fn missing(&self) -> Vec<String> {
        self.wanted.difference(&self.declared).cloned().collect()
    }

    /// Resolves every name and value. The built-in declarations are added to `sources`.
    pub fn resolve(&self, sources: &mut Sources) -> Model {
        let built_in = builtin::parse(sources, |name| self.declared.contains(name));
        let files = self.files.iter().map(|(tree, origin)| (tree, *origin));
        resolve(built_in.iter().map(|tree| (tree, Origin::BuiltIn)).chain(files))
    }
}
