//! Explores one node by itself, for the two checks that depend on its reachable states.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use base::{Budget, Stop};
use model::{Interpreter, Modality, Network, Outcome, Rule, SlotId};
use rustc_hash::FxHashMap;

use super::instance::{Instance, NodeId};
use super::moves::Move;
use super::rules::Drafter;
use crate::arch::errors::listed;

pub struct Product {
    pub first: SlotId,
    /// The values of the node's slots. The initial states come first.
    pub states: Vec<Rc<[u32]>>,
    pub initial: usize,
    /// In the order of their sources.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub struct Step {
    pub source: u32,
    /// The position of the move.
    pub by: u32,
    pub target: u32,
    pub is_must: bool,
}

impl Instance<'_> {
    /// The steps from a state are followed if `inspect`, which sees the values of all slots, says so.
    pub fn explore(
        &self,
        (node, slots): (NodeId, Range<usize>),
        moves: &[&Move],
        values: &mut Vec<i64>,
        budget: &Budget,
        mut inspect: impl FnMut(u32, &[i64]) -> bool,
    ) -> Result<Product, Stop> {
        let mut rules = BTreeMap::<_, FxHashMap<_, Vec<(u32, Rule)>>>::new();
        let mut drafter = Drafter::new(self, None, budget);
        for (by, one) in (0..).zip(moves) {
            drafter.draft(&[one], &mut |rule| {
                let (slot, value) = rule.location().unzip();
                rules.entry(slot).or_default().entry(value).or_default().push((by, rule));
            })?;
        }
        values.resize(values.len().max(slots.end), 0);
        slots.clone().for_each(|slot| values[slot] = self.slots[slot].initial);

        let blank = Network::new("");
        let mut interpreter = Interpreter::new(&blank);
        let mut product = Product { first: SlotId::at(slots.start), states: Vec::new(), initial: 0, steps: Vec::new() };
        let (mut ids, mut packed) = (FxHashMap::<Rc<[u32]>, u32>::default(), Vec::new());
        let mut fire = |rule: &Rule, from: Option<(u32, u32)>, values: &mut [i64], product: &mut Product| {
            let fired = interpreter.fire(rule, values, |firing| {
                if firing.outcome != Outcome::Successor {
                    return ControlFlow::Continue(());
                }
                packed.clear();
                packed.extend(firing.state[slots.clone()].iter().map(|&value| value as u32));
                let target = ids.get(&packed[..]).copied().unwrap_or_else(|| {
                    product.states.push(packed[..].into());
                    let id = product.states.len() - 1;
                    ids.insert(product.states[id].clone(), id as u32);
                    id as u32
                });
                let is_must = rule.modality == Modality::Must;
                product.steps.extend(from.map(|(source, by)| Step { source, by, target, is_must }));
                product.heed(budget).map_or_else(ControlFlow::Break, ControlFlow::Continue)
            });
            fired.break_value().map_or(Ok(()), Err)
        };
        fire(&self.start(node), None, values, &mut product)?;
        product.initial = product.states.len();
        let mut source = 0;
        while let Some(state) = product.states.get(source as usize) {
            values[slots.clone()].iter_mut().zip(&**state).for_each(|(value, &own)| *value = own.into());
            let is_followed = inspect(source, values);
            for (slot, cases) in rules.iter().filter(|_| is_followed) {
                for (by, rule) in cases.get(&slot.map(|slot| values[slot.index()])).into_iter().flatten() {
                    fire(rule, Some((source, *by)), values, &mut product)?;
                }
            }
            source += 1;
        }
        Ok(product)
    }

    /// The states of the automata in a node, as seen from there.
    pub fn describe(&self, node: NodeId, product: &Product, state: u32) -> String {
        let states = self.leaves_in(node).iter().map(|leaf| {
            let value = product.states[state as usize][leaf.slot.index() - product.first.index()];
            let (path, name) = (self.path_from(Some(node), leaf.node), &leaf.table.names[value as usize]);
            if path.is_empty() { name.clone() } else { format!("{path}.{name}") }
        });
        listed(&states.collect::<Vec<_>>())
    }
}

impl Product {
    fn heed(&self, budget: &Budget) -> Result<(), Stop> {
        let states = self.states.len();
        if let Some(limit) = budget.max_states.filter(|&limit| states as u64 > limit) {
            return Err(Stop::States(limit));
        }
        if !(states + self.steps.len()).is_multiple_of(1024) && !self.steps.len().is_multiple_of(1024) {
            return Ok(());
        }
        // With room for the lists to grow, and for the search backwards.
        let bytes = states * (128 + 4 * self.states[0].len()) + self.steps.len() * 3 * size_of::<Step>();
        let limit = budget.memory_limit();
        if bytes as u64 > limit || self.steps.len() >= i32::MAX as usize {
            Err(Stop::Memory(limit))
        } else {
            budget.poll()
        }
    }
}
