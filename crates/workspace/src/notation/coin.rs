//! CoIn files as models.

use base::{Budget, Diagnostic};

use super::arch::{architecture, settle};
use super::{Composed, Declared, Files, Model, monitored};
use crate::job::Done;
use crate::{Architecture, Report};

pub(super) fn read(files: Files, report: &mut Report) -> Done<Box<dyn Model>> {
    let (file, _) = files.only("CoIn", report)?;
    let read = formats::coin::read(file, &report.sources.file(file).text);
    Ok(Box::new(report.take(read)?))
}

impl Model for formats::coin::Model {
    fn lower(&self, budget: &Budget, report: &mut Report) -> Done<Declared> {
        let mut network = settle(self.hierarchy.lower(budget, &mut report.diagnostics), report)?;
        let monitor = self.property.as_ref().map(|property| property.monitor(&mut network, &mut report.diagnostics));
        Ok(Declared { network, formulas: Vec::new(), ready: monitor.iter().map(monitored).collect() })
    }

    fn hierarchy(&self, _: &Budget, report: &mut Report) -> Done<Option<Composed>> {
        let lost = Diagnostic::warning("the property is left out, as `.arch` has formulas and no property automata");
        report.diagnostics.extend(self.property.is_some().then_some(lost));
        Ok(Some(Composed { hierarchy: self.hierarchy.clone(), properties: Vec::new() }))
    }

    fn architecture(&self, report: &mut Report) -> Done<Architecture> {
        architecture(&self.hierarchy, report)
    }
}
