//! From a model to its obligations.

mod binder;
mod bundles;
mod plan;
mod ports;
mod units;
mod wiring;

use aadl::{ClassifierId, Model};
use base::Diagnostic;
pub(crate) use plan::{Group, Plan, Purpose, Task};
use ports::Aliases;
pub(crate) use ports::leaves;
pub(crate) use units::BEARING_ON_A_LEAF;
use units::{Tree, Unit};

use crate::annex::Catalog;

/// The contracts of a model, with their names checked.
pub(crate) struct Design<'m> {
    pub catalog: Catalog<'m>,
    trees: Vec<Tree<'m>>,
    units: Vec<Unit>,
    aliases: Aliases,
}

impl<'m> Design<'m> {
    /// With a root it holds that, what is inside it, and what those inherit. With none, all that is in the given files.
    pub fn read(model: &'m Model, root: Option<ClassifierId>, errors: &mut Vec<Diagnostic>) -> Self {
        let used = root.map_or_else(|| model.used_from(model.given_classifiers()), |root| model.used_from([root]));
        let catalog = Catalog::read(model, &used, errors);
        let trees = match used.iter().any(|&id| catalog.declares(id)) {
            true => units::trees(&catalog, root, errors),
            false => Vec::new(),
        };
        let (units, mut aliases) = (units::units(&trees), Aliases::default());
        for unit in units.chunk_by(|a, b| a.classifier == b.classifier).map(|alike| alike[0]) {
            let Unit { tree, component, classifier } = unit;
            if catalog.declares(classifier) && !model.is_incomplete(classifier) {
                ports::check(&catalog, &trees[tree].instance, (component, classifier), &mut aliases, errors);
            }
        }
        Self { catalog, trees, units, aliases }
    }
}
