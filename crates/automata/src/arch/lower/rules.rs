//! Turns moves into rules, whose size stays near that of the automata that take part.
//!
//! Each rule takes one piece of each automaton's transitions. A piece of one transition gives a guard that engines
//! dispatch on, and its own source line. Where such rules would multiply, a piece is a whole table, which the rule
//! looks up by the automaton's state.

use base::{Budget, Stop};
use model::{Choices, Expr, LocalId, Modality, Rule, SlotId, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decide;
use super::instance::{Arrow, Instance, LeafId};
use super::live::Live;
use super::moves::{Move, Taker, When, count_picks, each_pick};
use super::queue::Transfer;
use crate::{Edge, StateId};

/// A sender's transitions get rules of their own if there are this few, or if the rest of the move is this small.
const FEW: u64 = 16;

/// About what a rule takes for each transition in it, with what the engines add.
const BYTES_PER_ARROW: u64 = 400;

const TARGET: LocalId = LocalId(0);
const TOOK_MAY: LocalId = LocalId(1);

pub struct Drafter<'a, 'h> {
    instance: &'a Instance<'h>,
    live: Option<&'a Live>,
    budget: &'a Budget,
    bytes: u64,
}

#[derive(Clone, Copy)]
struct Piece<'a> {
    taker: Taker,
    /// In the order of their sources. Never empty.
    arrows: &'a [Arrow],
}

/// What a transition changes: the source and target of each automaton that leaves its state, and a queue.
type Change = (Vec<(SlotId, u32, u32)>, Option<Transfer>);

impl<'a, 'h> Drafter<'a, 'h> {
    /// Transitions from states that are not `live` are left out.
    pub fn new(instance: &'a Instance<'h>, live: Option<&'a Live>, budget: &'a Budget) -> Self {
        Self { instance, live, budget, bytes: 0 }
    }

    /// Gives the rules of moves that have one label. Where two of them make the same transition, one rule does.
    pub fn draft(&mut self, moves: &[&Move], emit: &mut impl FnMut(Rule)) -> Result<(), Stop> {
        let (mut alike, mut positions) = (Vec::<(Change, Vec<Rule>)>::new(), FxHashMap::default());
        for (at, one) in moves.iter().enumerate() {
            let mut tables: Vec<_> = one.takers.iter().map(|&taker| self.arrows(taker)).collect();
            let sum: u64 = tables.iter().map(|table| table.len() as u64).sum();
            let conditions = one.conditions.iter().map(|(_, condition)| condition.size() / 4);
            let extra = conditions.chain(one.transfer.map(|one| one.size(&self.instance.queues))).sum::<usize>() as u64;
            let split_size = count_picks(tables.iter().map(Vec::len)).saturating_mul(tables.len() as u64 + extra);
            if split_size == 0 {
                continue;
            }
            let is_split = split_size <= FEW * (sum + extra).min(sum / 2 + extra + FEW)
                || moves.iter().enumerate().any(|(other, rival)| other != at && self.may_coincide(one, rival));
            let (first, rest) = (tables[0].len() as u64, sum - tables[0].len() as u64 + extra);
            let split = if is_split { tables.len() } else { usize::from(first.min(rest) <= FEW) };
            self.spend(if is_split { split_size } else { first + rest * if split == 1 { first } else { 1 } })?;

            let is_merged = is_split && moves.len() > 1;
            if is_merged {
                // Loops change nothing, so those of one modality make one piece.
                tables
                    .iter_mut()
                    .for_each(|table| table.sort_by_key(|one| (one.from == one.to).then_some(one.is_must)));
            }
            let is_joined =
                |a: &Arrow, b: &Arrow| is_merged && a.from == a.to && b.from == b.to && a.is_must == b.is_must;
            let pieces = one.takers.iter().zip(&tables).enumerate().map(|(position, (&taker, table))| {
                let pieces = table.chunk_by(|a, b| position >= split || is_joined(a, b));
                pieces.map(|arrows| Piece { taker, arrows }).collect()
            });
            let mut count = 0u32;
            each_pick(&pieces.collect::<Vec<Vec<_>>>(), |picked| {
                let pieces: Vec<_> = picked.iter().map(|&&piece| piece).collect();
                if is_merged {
                    let position = *positions.entry(self.change(one, &pieces)).or_insert_with_key(|change| {
                        alike.push((change.clone(), Vec::new()));
                        alike.len() - 1
                    });
                    self.by_modality(one, &pieces, &mut |rule| alike[position].1.push(rule));
                } else {
                    self.by_modality(one, &pieces, emit);
                }
                count += 1;
                if count.is_multiple_of(4096) { self.budget.poll() } else { Ok(()) }
            })?;
        }
        alike.into_iter().for_each(|(change, rules)| merge(&change, rules, emit));
        Ok(())
    }

    fn spend(&mut self, arrows: u64) -> Result<(), Stop> {
        self.bytes = self.bytes.saturating_add(arrows.saturating_mul(BYTES_PER_ARROW));
        let limit = self.budget.memory_limit();
        if self.bytes > limit { Err(Stop::Memory(limit)) } else { self.budget.poll() }
    }

    fn arrows(&self, taker: Taker) -> Vec<Arrow> {
        let is_live = |arrow: &&Arrow| self.live.is_none_or(|live| live.has(taker.leaf, arrow.from));
        self.instance.arrows(taker).iter().filter(is_live).copied().collect()
    }

    /// False only if no transition is one of both: an automaton that is in just one of them would have to loop.
    fn may_coincide(&self, one: &Move, other: &Move) -> bool {
        let is_covered = |one: &Move, other: &Move| {
            let common: FxHashSet<LeafId> = other.takers.iter().map(|taker| taker.leaf).collect();
            let can_loop = |taker| self.instance.arrows(taker).iter().any(|arrow| arrow.from == arrow.to);
            one.takers.iter().all(|&taker| common.contains(&taker.leaf) || can_loop(taker))
        };
        one.transfer == other.transfer && is_covered(one, other) && is_covered(other, one)
    }

    fn slot(&self, piece: &Piece<'_>) -> SlotId {
        self.instance.leaf(piece.taker.leaf).slot
    }

    fn change(&self, one: &Move, pieces: &[Piece<'_>]) -> Change {
        let first = pieces.iter().map(|piece| (self.slot(piece), piece.arrows[0].from, piece.arrows[0].to));
        let mut changes: Vec<_> = first.filter(|(_, from, to)| from != to).collect();
        changes.sort_unstable();
        (changes, one.transfer)
    }

    /// A transition is a must transition if each automaton's is.
    fn by_modality(&self, one: &Move, pieces: &[Piece<'_>], emit: &mut impl FnMut(Rule)) {
        let is_must = |arrow: &Arrow| arrow.is_must;
        if pieces.iter().all(|piece| piece.arrows.iter().all(is_must)) {
            return emit(self.rule(one, pieces, false));
        }
        let is_mixed = pieces.iter().all(|piece| piece.arrows.iter().any(is_must));
        if is_mixed {
            let required = pieces.iter().map(|piece| piece.arrows.iter().copied().filter(is_must).collect());
            let required: Vec<Vec<_>> = required.collect();
            let pieces: Vec<_> =
                pieces.iter().zip(&required).map(|(&piece, arrows)| Piece { arrows, ..piece }).collect();
            emit(self.rule(one, &pieces, false));
        }
        emit(Rule { modality: Modality::May, ..self.rule(one, pieces, is_mixed) });
    }

    /// With `needs_may`, it makes only the transitions in which some automaton takes a may transition.
    fn rule(&self, one: &Move, pieces: &[Piece<'_>], needs_may: bool) -> Rule {
        let instance = self.instance;
        let mut guard = Vec::with_capacity(pieces.len());
        guard.extend(pieces.iter().map(|piece| instance.is_at_source(piece.taker.leaf, piece.arrows)));
        guard.extend(one.transfer.map(|transfer| transfer.guard(&instance.queues)));
        // Engines dispatch on the first test. Automata spend most of their time in their initial state.
        guard.sort_by_key(|test| match test {
            Expr::Binary(model::BinaryOp::Eq, a, b) if let (Expr::Slot(slot), Expr::Const(value)) = (&**a, &**b) => {
                u8::from(instance.slots[slot.index()].initial == *value)
            }
            _ => 2,
        });
        guard.extend(one.conditions(When::Before).cloned());
        let mut effect = Vec::with_capacity(pieces.len());
        effect.extend(pieces.iter().flat_map(|piece| self.effect(piece, needs_may)));
        effect.extend(one.transfer.into_iter().flat_map(|transfer| transfer.effect(&instance.queues)));
        if needs_may {
            let allowed = |piece: &Piece<'_>| {
                instance.is_at_source(piece.taker.leaf, piece.arrows.iter().filter(|arrow| !arrow.is_must))
            };
            guard.push(Expr::any(pieces.iter().map(allowed)));
            effect.push(Stmt::Assume(Expr::equal(TOOK_MAY, 1)));
        }
        let is_fixed = |piece: &Piece<'_>| piece.arrows.len() == 1 || piece.arrows.iter().all(|one| one.from == one.to);
        for condition in one.conditions(When::After) {
            if pieces.iter().all(is_fixed) {
                let (changes, _) = self.change(one, pieces);
                let target = |slot| changes.binary_search_by_key(&slot, |change| change.0).ok().map(|at| changes[at].2);
                guard.push(decide::given(condition, &target));
            } else {
                effect.push(Stmt::Assume(condition.clone()));
            }
        }
        let Piece { taker, arrows } = pieces.iter().find(|piece| piece.arrows.len() == 1).unwrap_or(&pieces[0]);
        let modality = if arrows[0].is_must { crate::Modality::Must } else { crate::Modality::May };
        let edge = Edge::new(taker.action, modality, StateId(arrows[0].to));
        let automaton = instance.leaf(taker.leaf).table.automaton;
        let span = if arrows.len() == 1 { automaton.edge_span(StateId(arrows[0].from), edge) } else { automaton.span };
        let locals = if needs_may { 2 } else { u32::from(!pieces.iter().all(is_fixed)) };
        let guard = if guard.len() == 1 { guard.remove(0) } else { Expr::all(guard) };
        Rule { guard, effect, locals, span, ..Rule::default() }
    }

    fn effect(&self, piece: &Piece<'_>, notes_may: bool) -> Vec<Stmt> {
        let slot = self.slot(piece);
        let from_state = |arrows: &[Arrow]| {
            let mut effect = match arrows {
                [only] if only.from == only.to => Vec::new(),
                [only] => vec![Stmt::assign(slot, i64::from(only.to))],
                _ => {
                    let targets = arrows.iter().map(|arrow| arrow.to.into()).collect();
                    vec![Stmt::Choose(TARGET, Choices::List(targets)), Stmt::assign(slot, TARGET)]
                }
            };
            if notes_may && arrows.iter().any(|arrow| !arrow.is_must) {
                let took_may = decide::condition(
                    slot,
                    arrows.iter().map(|one| (one.to, i64::from(!one.is_must).into())).collect(),
                );
                effect.push(Stmt::If(took_may, vec![Stmt::assign(TOOK_MAY, 1)], Vec::new()));
            }
            effect
        };
        if piece.arrows.len() == 1 {
            return from_state(piece.arrows);
        }
        let cases = piece.arrows.chunk_by(|a, b| a.from == b.from).map(|same| (same[0].from, from_state(same)));
        decide::effect(slot, cases.collect())
    }
}

/// Makes at most one must and one may rule of rules that change the same.
fn merge((changes, _): &Change, mut rules: Vec<Rule>, emit: &mut impl FnMut(Rule)) {
    if rules.len() == 1 {
        return emit(rules.remove(0));
    }
    let guards =
        |modality| Expr::any(rules.iter().filter(|rule| rule.modality == modality).map(|rule| rule.guard.clone()));
    for modality in [Modality::Must, Modality::May] {
        let Some(first) = rules.iter().find(|rule| rule.modality == modality) else { continue };
        let location = changes.first().map(|&(slot, from, _)| Expr::equal(slot, i64::from(from)));
        let is_not_required = (modality == Modality::May).then(|| !guards(Modality::Must));
        let guard = Expr::all(location.into_iter().chain([guards(modality)]).chain(is_not_required));
        emit(Rule { guard, ..first.clone() });
    }
}
