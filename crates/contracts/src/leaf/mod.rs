//! A leaf's Behavior Annex, in a free environment, as a model of its contract. A cycle is a job.
//!
//! The network's steps are finer than jobs, so each formula is clocked by the ends of jobs. A leaf that has no further
//! job goes on with cycles in which nothing is sent.

mod search;

use std::rc::Rc;

use aadl::behavior::{Cycle, Tap, Tapped, lower_tapped};
use aadl::{ComponentId, Instance};
use base::Diagnostic;
use logic::{Atom, Formulas, Ltl, Port};
use model::{BinaryOp, Expr, Focus, Network, Rule, SlotId, Stmt};
use rustc_hash::FxHashMap;
pub(crate) use search::{Breach, Findings, SavedRun, Search};

use crate::Execution;
use crate::annex::{Clauses, Contract};
use crate::design::{BEARING_ON_A_LEAF, leaves};
use crate::problem::port_label;
use crate::proof::Key;

/// An event that waits for ever, though every other input keeps coming.
struct Neglect {
    port: String,
    /// That no run has one.
    never: Ltl,
    /// The contract, with the first such event counted as received, for each signal that it may carry.
    contracts: Vec<Ltl>,
}

pub(crate) struct Leaf {
    pub network: Rc<Network>,
    /// Of the network, without its places in the source.
    pub key: Key,
    formulas: Formulas,
    /// The end of a job, then one for each row, then others.
    atoms: Vec<Expr>,
    rows: Vec<String>,
    assumption: Vec<Ltl>,
    /// Each clause of the guarantee, under the assumption.
    claims: Vec<Ltl>,
    neglects: Vec<Neglect>,
    pub written: [Clauses; 2],
}

type TapKey = (bool, String, Option<String>);

fn tap_key(port: &Port) -> TapKey {
    (port.is_input, port.name.to_lowercase(), port.signal.as_ref().map(|(signal, _)| signal.to_lowercase()))
}

/// Each port and signal of the contract once, and how many those are. After them comes each input without a signal.
fn taps(contract: &Contract) -> (Vec<Tap>, usize, FxHashMap<TapKey, usize>) {
    let named = || contract.assumption.iter().chain(&contract.guarantee).flat_map(|clause| &clause.ports);
    let (mut taps, mut places) = (Vec::new(), FxHashMap::default());
    let mut add = |port: Port| {
        places.entry(tap_key(&port)).or_insert_with(|| {
            taps.push(Tap { port: port.name, is_input: port.is_input, signal: port.signal, span: port.name_span });
            taps.len() - 1
        });
        places.len()
    };
    let rows = named().cloned().map(&mut add).max().unwrap_or(0);
    named().filter(|port| port.is_input).for_each(|port| _ = add(Port { signal: None, ..port.clone() }));
    (taps, rows, places)
}

impl Leaf {
    pub fn new(
        (instance, id): (&Instance<'_>, ComponentId),
        contract: &Contract,
        execution: &mut Execution<'_>,
        errors: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let alone = instance.alone(id, &BEARING_ON_A_LEAF).map_err(|found| errors.extend(found)).ok()?;
        let (taps, rows, places) = taps(contract);
        let (tapped, found) = lower_tapped(&alone, execution.timing, &taps, Cycle::Dispatch);
        errors.extend(found);
        let Tapped { mut network, taps: flags, cycle_end } = tapped?;
        let cycle_end = cycle_end.expect("jobs are cycles");
        // A last state repeats for ever, and must not repeat its cycle.
        let effect = flags.iter().chain([&cycle_end]).map(|&flag| Stmt::assign(flag, 0)).collect();
        let mut rest = Rule { guard: cycle_end.into(), effect, ..Rule::default() };
        rest.label.action = "the cycle ends".into();
        network.add_rule(rest);

        let seen = |&flag: &SlotId| Expr::all([cycle_end.into(), flag.into()]);
        let mut atoms: Vec<Expr> = std::iter::once(cycle_end.into()).chain(flags.iter().map(seen)).collect();
        let mut formulas = Formulas::default();
        let counts: FxHashMap<_, _> = network.symbols.iter().map(|one| (one.name.to_lowercase(), &one.value)).collect();
        let mut queues = Vec::new();
        for name in leaves(&alone, Instance::ROOT).into_iter().map(|id| alone.feature_name(id)) {
            if let Some(&count) = counts.get(&format!("{}_count", name.to_lowercase())) {
                queues.push((name, formulas.atom(Atom::at(atoms.len()))));
                atoms.push(Expr::binary(BinaryOp::Lt, 0, count.clone()));
            }
        }
        let narrowed = (execution.narrow)(&mut network);
        network.prepare(Focus { atoms: &atoms.iter().collect::<Vec<_>>(), narrowed: &narrowed });

        let label = |tap: &Tap| port_label(tap.is_input, &tap.port, tap.signal.as_ref().map(|(signal, _)| &**signal));
        let mut leaf = Self {
            key: digest(&network),
            network: Rc::new(network),
            formulas,
            atoms,
            rows: taps[..rows].iter().map(label).collect(),
            assumption: Vec::new(),
            claims: Vec::new(),
            neglects: Vec::new(),
            written: [contract.assumption.clone(), contract.guarantee.clone()],
        };
        (leaf.assumption, leaf.claims) = leaf.lower(&places, |_| Ltl::FALSE);
        leaf.add_neglects(&places, &queues);
        Some(leaf)
    }

    fn clock(&mut self) -> Ltl {
        let end = self.formulas.atom(Atom(0));
        let no_more = self.formulas.globally(!end);
        self.formulas.or([end, no_more])
    }

    /// The assumption and the claims, where a port is also true wherever `also` says.
    fn lower(&mut self, places: &FxHashMap<TapKey, usize>, also: impl Fn(&TapKey) -> Ltl) -> (Vec<Ltl>, Vec<Ltl>) {
        let clock = self.clock();
        let port = |formulas: &mut Formulas, port: &Port| {
            let tap = formulas.atom(Atom::at(1 + places[&tap_key(port)]));
            formulas.or([tap, also(&tap_key(port))])
        };
        let lower = |clauses: &Clauses| clauses.iter().map(|one| one.lower(&mut self.formulas, clock, port)).collect();
        let [assumption, guarantee]: [Vec<_>; 2] = self.written.each_ref().map(lower);
        let all = self.formulas.and(assumption.iter().copied());
        (assumption, guarantee.into_iter().map(|clause| self.formulas.implies(all, clause)).collect())
    }

    /// To a composite, an event is received as it is sent. One that the leaf turns its back on must count too.
    fn add_neglects(&mut self, places: &FxHashMap<TapKey, usize>, queues: &[(String, Ltl)]) {
        let clock = self.clock();
        let again = |&(_, waits): &(String, Ltl)| {
            let some_time = self.formulas.finally(waits);
            self.formulas.globally(some_time)
        };
        let all_keep_coming: Vec<_> = queues.iter().map(again).collect();
        let all_keep_coming = self.formulas.and(all_keep_coming);
        for (port, waits) in queues {
            let name = port.to_lowercase();
            let Some(&taken) = places.get(&(true, name.clone(), None)) else { continue };
            let formulas = &mut self.formulas;
            let taken = formulas.atom(Atom::at(1 + taken));
            let no_more = formulas.globally(!taken);
            let neglected = formulas.and([*waits, no_more, clock]);
            let (ever, so_far) = (formulas.finally(neglected), formulas.since(Ltl::TRUE, neglected));
            let (never, before) = (formulas.implies(all_keep_coming, !ever), formulas.yesterday(so_far));
            let first = formulas.and([neglected, !before]);

            let mut signals: Vec<_> = places.keys().filter(|key| key.0 && key.1 == name).map(|key| &key.2).collect();
            signals.sort_unstable();
            let contract = |signal: &Option<String>| {
                let is_meant = |key: &TapKey| key.0 && key.1 == name && (key.2.is_none() || key.2 == *signal);
                let (_, claims) = self.lower(places, |key| if is_meant(key) { first } else { Ltl::FALSE });
                let claims = self.formulas.and(claims);
                self.formulas.or([never, claims])
            };
            let contracts = signals.into_iter().map(contract).collect();
            self.neglects.push(Neglect { port: port.clone(), never, contracts });
        }
    }
}

fn digest(network: &Network) -> Key {
    let mut bare = network.clone();
    let rules = bare.rules.iter_mut().chain([&mut bare.start]).map(|rule| &mut rule.span);
    let places = rules
        .chain(bare.components.iter_mut().map(|one| &mut one.span))
        .chain(bare.faults.iter_mut().map(|one| &mut one.span))
        .chain(bare.marks.iter_mut().map(|one| &mut one.span))
        .chain(bare.free_values.iter_mut().map(|one| &mut one.span));
    places.for_each(|span| *span = None);
    blake3::hash(format!("{bare:?}").as_bytes()).into()
}
