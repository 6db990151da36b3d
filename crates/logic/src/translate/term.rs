//! The ways in which formulas can hold: a label for this cycle, and what is left for the next.

use std::rc::Rc;

use base::Stop;
use rustc_hash::FxHashSet;

use super::bdd::{Bdd, Bdds};
use super::label::{Label, merge};
use crate::Ltl;

/// The most terms that are compared in pairs.
const COMPARED: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Item {
    /// A least equation whose chains must all end before the next breakpoint.
    Owes(Ltl),
    Needs(Ltl),
    /// It was true in the cycle before.
    Recalls(Ltl),
}

/// The items are sorted.
pub(super) type Term = (Vec<Item>, Label);

/// Alternatives, each with items of its own.
pub(super) type Terms = Rc<[Term]>;

pub(super) fn bytes((items, label): &Term) -> usize {
    size_of::<Term>() + size_of_val(&items[..]) + label.bytes()
}

pub(super) fn single(items: Vec<Item>, label: Label) -> Terms {
    if label.is_empty() { Rc::new([]) } else { Rc::new([(items, label)]) }
}

pub(super) fn constant(value: bool) -> Terms {
    single(Vec::new(), Label::new(Bdd::FALSE.negated_if(value)))
}

pub(super) fn any(choices: &[Terms], bdds: &mut Bdds<'_>) -> Terms {
    let mut terms: Vec<_> = choices.iter().flat_map(|terms| terms.iter().cloned()).collect();
    merge(&mut terms, bdds);
    drop_dominated(&mut terms, bdds);
    terms.into()
}

/// Takes from each term the letters on which another asks for less (Gastin and Oddoux, 2001).
fn drop_dominated(terms: &mut Vec<Term>, bdds: &mut Bdds<'_>) {
    if terms.len() > COMPARED {
        return;
    }
    terms.sort_by_key(|(items, _)| items.len());
    for at in 1..terms.len() {
        let (smaller, [(items, label), ..]) = terms.split_at_mut(at) else { break };
        for (fewer, better) in smaller.iter().take_while(|(fewer, _)| fewer.len() < items.len()) {
            if !label.is_empty() && fewer.iter().all(|item| items.binary_search(item).is_ok()) {
                label.subtract(better, bdds);
            }
        }
    }
    terms.retain(|(_, label)| !label.is_empty());
}

pub(super) fn product(left: &[Term], right: &[Term], bdds: &mut Bdds<'_>) -> Result<Vec<Term>, Stop> {
    let (mut terms, mut size) = (Vec::new(), 0);
    for (a, first) in left {
        for (b, second) in right {
            let label = first.and(second, bdds);
            if !label.is_empty() {
                let mut items = [&a[..], b].concat();
                items.sort();
                items.dedup();
                terms.push((items, label));
                size += bytes(&terms[terms.len() - 1]);
            }
            bdds.meter.borrow(size)?;
        }
    }
    merge(&mut terms, bdds);
    Ok(terms)
}

/// The conjunction. Only factors that share items can make each other's terms merge or dominate, so those are
/// multiplied first, while they are small.
pub(super) fn all(factors: &[Terms], bdds: &mut Bdds<'_>) -> Result<Vec<Term>, Stop> {
    let (mut certain, mut label) = (Vec::new(), Label::new(Bdd::TRUE));
    for factor in factors {
        match &factor[..] {
            [] => return Ok(Vec::new()),
            [(items, own)] => {
                certain.extend(items);
                label = label.and(own, bdds);
            }
            _ => {}
        }
    }
    certain.sort_unstable();
    certain.dedup();
    let is_open = |item: &Item| certain.binary_search(item).is_err();
    let mut groups: Vec<(FxHashSet<Item>, Vec<Term>)> = Vec::new();
    for factor in factors.iter().filter(|factor| factor.len() > 1) {
        let mut terms = factor.to_vec();
        if !terms.iter().flat_map(|(items, _)| items).all(is_open) {
            terms.iter_mut().for_each(|(items, _)| items.retain(is_open));
            merge(&mut terms, bdds);
            drop_dominated(&mut terms, bdds);
        }
        let mut items: FxHashSet<_> = terms.iter().flat_map(|(items, _)| items).copied().collect();
        if let ([(_, own)], true) = (&terms[..], items.is_empty()) {
            label = label.and(own, bdds);
            continue;
        }
        let sharing: Vec<_> = groups.extract_if(.., |(theirs, _)| !theirs.is_disjoint(&items)).collect();
        for (theirs, others) in sharing {
            items.extend(theirs);
            terms = product(&others, &terms, bdds)?;
            drop_dominated(&mut terms, bdds);
        }
        // What is certain may rule out most of the terms.
        terms.retain(|(_, own)| !bdds.implies(own.guard, !label.guard));
        groups.push((items, terms));
    }
    let start = single(certain, label).to_vec();
    groups.iter().try_fold(start, |terms, (_, group)| product(&terms, group, bdds))
}
