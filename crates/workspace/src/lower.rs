//! From an instance to the network that engines search.

use aadl::Instance;
use model::{Expr, Focus, FreeId, Network};

use crate::job::Done;
use crate::{Execution, Report, Search, Timing, ranges};

pub(crate) struct Lowered {
    pub network: Network,
    narrowed: Vec<FreeId>,
}

pub(crate) fn network(instance: &Instance<'_>, execution: &Execution, report: &mut Report) -> Done<Lowered> {
    let timing = match *report.timing.insert(execution.timing.unwrap_or(Timing::Deadline)) {
        Timing::Deadline => aadl::behavior::Timing::Deadline,
        Timing::Instant => aadl::behavior::Timing::Instant,
        Timing::Untimed => aadl::behavior::Timing::Untimed,
    };
    let mut network = report.take(aadl::behavior::lower(instance, timing))?;
    let narrowed = ranges::narrow(&mut network, &execution.ranges, &mut report.diagnostics);
    Ok(Lowered { network, narrowed })
}

impl Lowered {
    /// The network, ready for a search that tests `atoms`. It is the last stop for a job with errors.
    pub fn prepare(mut self, atoms: &[&Expr], report: &mut Report) -> Done<Network> {
        report.stop_at_errors()?;
        report.assumptions = std::mem::take(&mut self.network.assumptions);
        self.network.prepare(Focus { atoms, narrowed: &self.narrowed });
        Ok(self.network)
    }
}

impl Search {
    /// Announces the search, and gives its options.
    pub(crate) fn start(&self) -> explicit::Options {
        self.on_start.iter().for_each(|announce| announce());
        let defaults = explicit::Options::default();
        explicit::Options { threads: self.threads.unwrap_or(defaults.threads), budget: self.budget.clone(), ..defaults }
    }
}
