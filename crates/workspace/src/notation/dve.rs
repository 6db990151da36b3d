//! DVE files as models.

use base::Budget;
use explicit::{Condition, Property};
use logic::{Ctl, Paths};

use super::{Declared, Files, Model, monitored};
use crate::Report;
use crate::job::Done;

pub(super) fn read(files: Files, report: &mut Report) -> Done<Box<dyn Model>> {
    let (file, name) = files.only("DVE", report)?;
    let read = formats::dve::read(file, &report.sources.file(file).text, &name);
    Ok(Box::new(report.take(read)?))
}

impl Model for formats::dve::Model {
    fn lower(&self, _: &Budget, _: &mut Report) -> Done<Declared> {
        let assertions = self.assertions.iter().cloned().map(|(name, condition)| {
            let condition = Box::new(Ctl::Atom(Condition::Holds(condition)));
            (name, Property::Branching(Ctl::Globally(Paths::All, None, condition)))
        });
        let ready = self.monitor.iter().map(monitored).chain(assertions).collect();
        Ok(Declared { network: self.network.clone(), formulas: Vec::new(), ready })
    }
}
