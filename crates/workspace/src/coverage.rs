//! What a search covered, in words: why a verdict is unknown, and which warnings it earned.

use base::{Diagnostic, Span, Stop};
use explicit::{Coverage, Gap};
use model::{Mark, MarkKind, Network};
use rustc_hash::FxHashMap;

use crate::trace::place;
use crate::{Counts, Report, Value};

/// How many gaps or growing slots a reason names.
const NAMED: usize = 5;

pub(crate) fn record(coverage: &Coverage, network: &Network, report: &mut Report) {
    let &Coverage { states, transitions, .. } = coverage;
    let complete = coverage.gaps.is_empty();
    report.counts = Some(Counts { states, transitions, deadlocks: None, complete });

    let earns_warning = |(mark, reached): &(&Mark, &bool)| match mark.kind {
        MarkKind::Hazard => **reached,
        MarkKind::Coverage => !**reached && complete,
        MarkKind::Sampled => false,
    };
    // The instances of one declaration share a warning.
    let mut groups: Vec<(&Mark, usize)> = Vec::new();
    let mut by_place = FxHashMap::<(Span, bool), usize>::default();
    for (mark, _) in network.marks.iter().zip(&coverage.reached).filter(earns_warning) {
        let key = mark.span.map(|span| (span, mark.kind == MarkKind::Hazard));
        let at = key.map_or(groups.len(), |key| *by_place.entry(key).or_insert(groups.len()));
        match groups.get_mut(at) {
            Some((first, others)) => *others += usize::from(first.message != mark.message),
            None => groups.push((mark, 0)),
        }
    }
    report.diagnostics.extend(groups.into_iter().map(|(mark, others)| {
        let more = if others == 0 { String::new() } else { format!(" (and {others} more here)") };
        Diagnostic::warning(format!("{}{more}", mark.message)).at(mark.span)
    }));
}

pub(crate) fn why_unknown(coverage: &Coverage, network: &Network, report: &Report) -> String {
    let gaps: Vec<_> = coverage.gaps.iter().filter(|gap| **gap != Gap::Early).collect();
    let describe = |gap: &&Gap| match gap {
        Gap::Early => unreachable!("filtered out above"),
        Gap::Stopped(stop) => stopped(*stop, coverage, network),
        Gap::Sampled(mark) => network.marks[mark.index()].message.clone(),
        Gap::Limit(rule, failure) => {
            let line = place(rule.and_then(|rule| network.rule(rule).span), &report.sources);
            let line = line.map_or(String::new(), |(file, line)| format!(" at {file}:{line}"));
            format!("a step{line} could not be followed: {}", failure.describe(network))
        }
        Gap::Undefined(failure) => format!("a condition has no value in some state: {}", failure.describe(network)),
    };
    let mut reasons: Vec<_> = gaps.iter().take(NAMED).map(describe).collect();
    match gaps.len() {
        0 => reasons.push("the search stopped at the first failure".into()),
        count if count > NAMED => reasons.push(format!("and {} more", count - NAMED)),
        _ => {}
    }
    reasons.join("; ")
}

fn stopped(stop: Stop, coverage: &Coverage, network: &Network) -> String {
    let mut reason =
        format!("{stop} after {} states, with every run followed for {} steps", coverage.states, coverage.depth);
    let growing = coverage.growing.iter().take(NAMED).map(|&(slot, seen)| {
        let slot = network.slot(slot);
        format!("`{}` ({} to {})", slot.name, Value::new(seen.lo, &slot.kind), Value::new(seen.hi, &slot.kind))
    });
    if !coverage.growing.is_empty() {
        reason += &format!("; still growing: {}", growing.collect::<Vec<_>>().join(", "));
    }
    reason
}
