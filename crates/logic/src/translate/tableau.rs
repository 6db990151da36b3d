//! The automaton whose states are sets of items.

use std::rc::Rc;

use base::Stop;
use rustc_hash::FxHashMap;

use super::bdd::{Bdd, Bdds};
use super::expansion::{Expansion, Memories};
use super::facts::Facts;
use super::label::{Label, merge};
use super::machine::Machine;
use super::term::{self, Item, Term};
use crate::graph::components;
use crate::{Formulas, Ltl, Op};

/// The most items of a state that are compared in pairs.
const COMPARED: usize = 64;

pub(super) fn build(
    formulas: &Formulas,
    facts: &mut Facts,
    bdds: &mut Bdds<'_>,
    formula: Ltl,
) -> Result<Machine, Stop> {
    let memories = memories(formulas, formula, bdds)?;
    let expansion = Expansion::new(formulas, facts, bdds, &memories);
    let mut tableau = Tableau { expansion, states: Vec::new(), numbers: FxHashMap::default() };
    let start = tableau.expansion.items(formula);
    tableau.number(start)?;
    let mut machine = Machine::default();
    while let Some(state) = tableau.states.get(machine.states.len()).cloned() {
        let mut edges = Vec::new();
        for term in tableau.expansion.enter(state)? {
            for (items, label) in tableau.with_memory(term)? {
                tableau.expansion.bdds.meter.keep(label.bytes() + 32)?;
                edges.push((tableau.number(items)?, label));
            }
        }
        merge(&mut edges, tableau.expansion.bdds);
        machine.states.push(edges);
    }
    Ok(machine)
}

fn memories(formulas: &Formulas, formula: Ltl, bdds: &mut Bdds<'_>) -> Result<Memories, Stop> {
    let own = |part| match formulas.op(part) {
        Op::Yesterday(a) => Some(a),
        Op::Since(..) => Some(part),
        _ => None,
    };
    let (parts, mut memories) = (formulas.parts(formula), Memories::default());
    if parts.iter().all(|&part| own(part).is_none()) {
        return Ok(memories);
    }
    let operands = |at: usize| formulas.operands(parts[at]).map(Ltl::unsigned);
    let place = |operand| parts.partition_point(|&part| part < operand);
    for members in components(parts.len(), |at| operands(at).map(place)).members {
        let inherited = members.iter().flat_map(|&at| operands(at)).filter_map(|operand| memories.get(&operand));
        let mut needed: Vec<_> = inherited.flat_map(|all| all.iter().copied()).chain(own(parts[members[0]])).collect();
        needed.sort_unstable();
        needed.dedup();
        bdds.meter.keep(size_of_val(&needed[..]))?;
        if !needed.is_empty() {
            let needed: Rc<[Ltl]> = needed.into();
            memories.extend(members.iter().map(|&at| (parts[at], needed.clone())));
        }
    }
    Ok(memories)
}

struct Tableau<'a, 'b> {
    expansion: Expansion<'a, 'b>,
    states: Vec<Rc<[Item]>>,
    /// The state for each set of items, both as it was found and as it was made.
    numbers: FxHashMap<Rc<[Item]>, usize>,
}

impl Tableau<'_, '_> {
    /// Splits a term by the values, in this cycle, of all that its items will look back at. A value that depends on
    /// the future is guessed, and the guess is then needed.
    fn with_memory(&mut self, term: Term) -> Result<Vec<Term>, Stop> {
        let memories = self.expansion.memories;
        let own = |item: &Item| if let Item::Needs(formula) = item { memories.get(&formula.unsigned()) } else { None };
        let mut wanted: Vec<_> = term.0.iter().filter_map(own).flat_map(|all| all.iter().copied()).collect();
        wanted.sort_unstable();
        wanted.dedup();
        let mut terms = vec![term];
        for formula in wanted {
            let noted = term::single(vec![Item::Recalls(formula)], Label::new(Bdd::TRUE));
            let mut cases = term::product(&self.expansion.whole(formula)?, &noted, self.expansion.bdds)?;
            cases.extend_from_slice(&self.expansion.whole(!formula)?);
            terms = term::product(&terms, &cases, self.expansion.bdds)?;
        }
        Ok(terms)
    }

    fn number(&mut self, found: Vec<Item>) -> Result<usize, Stop> {
        if let Some(&known) = self.numbers.get(&found[..]) {
            return Ok(known);
        }
        let mut items = found.clone();
        self.drop_implied(&mut items);
        self.expansion.bdds.meter.keep(2 * size_of_val(&found[..]) + 128 + self.expansion.facts.new_bytes())?;
        if !matches!(items.first(), Some(Item::Owes(_))) {
            // At a breakpoint, all that is open becomes owed.
            let is_least = |formula| matches!(self.expansion.formulas.op(formula), Op::Least(..));
            let owed = |item: &Item| match *item {
                Item::Needs(formula) if is_least(formula) => Some(Item::Owes(formula)),
                _ => None,
            };
            items = items.iter().filter_map(owed).chain(items.iter().copied()).collect();
        }
        let number = *self.numbers.entry(items.into()).or_insert_with_key(|items| {
            self.states.push(items.clone());
            self.states.len() - 1
        });
        self.numbers.insert(found.into(), number);
        Ok(number)
    }

    /// Only what is safe may go: the acceptance sets would not see an until that was put off and then dropped.
    fn drop_implied(&mut self, items: &mut Vec<Item>) {
        let Expansion { formulas, facts, .. } = &mut self.expansion;
        if items.len() > COMPARED {
            return;
        }
        for at in (0..items.len()).rev() {
            let Item::Needs(formula) = items[at] else { continue };
            let is_safe = facts.class(formulas, formula).safe;
            let implies = |&item: &Item| matches!(item, Item::Needs(other) if other != formula && facts.implies(formulas, other, formula));
            if is_safe && items.iter().any(implies) {
                items.remove(at);
            }
        }
    }
}
