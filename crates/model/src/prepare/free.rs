//! Gives each choice the values that a search tries.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, RuleFlow};
use super::intervals::Classes;
use super::liveness::Liveness;
use super::samples;
use super::uses::Uses;
use crate::{Choices, FreeId, FreeValue, Kind, Mark, MarkId, MarkKind, Network, Range, Stmt};

/// The most combinations that the values tried whole, or the samples, of one rule come to.
const COMBINATIONS: u64 = 1 << 16;

/// So few values are tried whole whatever else the rule chooses.
const HANDFUL: u64 = 16;

struct Plan {
    among: Choices,
    sampled: Option<FreeId>,
}

struct Planner<'a> {
    network: &'a Network,
    flow: &'a Flow,
    liveness: &'a Liveness,
    uses: Uses<'a>,
    classes: Classes,
    narrowed: FxHashSet<FreeId>,
    whole: u64,
}

pub(super) fn represent(network: &mut Network, flow: &Flow, liveness: &Liveness, narrowed: &[FreeId], whole: u64) {
    let choices = flow.rules.iter().flat_map(|rule| &rule.choices);
    let free = choices.filter(|(id, among)| matches!(among, Choices::Free(_)) && liveness.values[id.index()]);
    let free: Vec<_> = free.map(|&(id, _)| id).collect();
    let mut uses = Uses::new(flow, liveness, &free);
    let classes = Classes::new(network, &mut uses, &free);
    let narrowed = narrowed.iter().copied().collect();
    let mut planner = Planner { network, flow, liveness, uses, classes, narrowed, whole };
    let plans: Vec<_> = flow.rules.iter().map(|rule| planner.plan(rule)).collect();

    let mut marks = FxHashMap::default();
    for free in plans.iter().flatten().filter_map(|plan| plan.sampled) {
        marks.entry(free).or_insert_with(|| network.add_mark(sampled(&network.free_values[free.index()])));
    }
    for (rule, plans) in super::rules_mut(network).zip(plans).filter(|(_, plans)| !plans.is_empty()) {
        rewrite(&mut rule.effect, &mut plans.into_iter(), &marks);
    }
}

fn sampled(FreeValue { name, kind, span, .. }: &FreeValue) -> Mark {
    let remedy = if *kind == Kind::Float { "fix it with" } else { "narrow it with" };
    let range = if *kind == Kind::Float { "X..X" } else { "LO..HI" };
    let message = format!(
        "`{name}` has too many values to try and is not just compared with constants, so only some were tried: \
         {remedy} --range {name}={range}"
    );
    Mark { kind: MarkKind::Sampled, message, span: *span }
}

impl<'a> Planner<'a> {
    fn free(&self, id: FreeId) -> (Range, &'a Kind) {
        let FreeValue { range, kind, .. } = &self.network.free_values[id.index()];
        let finite = Range::new(Kind::encode_float(f64::MIN), Kind::encode_float(f64::MAX));
        (range.meet(finite).filter(|_| *kind == Kind::Float).unwrap_or(*range), kind)
    }

    fn plan(&mut self, rule: &RuleFlow) -> Vec<Plan> {
        let mut open = Vec::new();
        let mut plans = Vec::new();
        for (at, (id, among)) in rule.choices.iter().enumerate() {
            let range = self.flow.value(*id).range;
            let among = match among {
                Choices::List(values) if !self.liveness.values[id.index()] => list(vec![values[0]]),
                _ if !self.liveness.values[id.index()] => list(vec![0.clamp(range.lo, range.hi)]),
                &Choices::Free(free) => {
                    let (range, kind) = self.free(free);
                    if !self.classes.is_computed_on[id.index()] {
                        list(self.classes.tests(*id).representatives(range, kind))
                    } else {
                        if *kind == Kind::Float || !self.narrowed.contains(&free) {
                            open.push((range.width().saturating_add(1), at, free));
                        }
                        Choices::Range(range)
                    }
                }
                other => other.clone(),
            };
            plans.push(Plan { among, sampled: None });
        }

        open.sort_unstable();
        let mut combinations = 1u64;
        open.retain(|&(count, ..)| {
            combinations = combinations.saturating_mul(count);
            count > self.whole || count > HANDFUL && combinations > COMBINATIONS
        });
        let each = (COMBINATIONS as f64).powf(0.5 / open.len() as f64).clamp(2.0, 12.0) as usize;
        for (_, at, free) in open {
            let (range, kind) = self.free(free);
            let values = samples::of(&mut self.uses, rule.choices[at].0, range, kind, each);
            plans[at] = Plan { among: list(values), sampled: Some(free) };
        }
        plans
    }
}

/// The smallest values come first, so that traces show those.
fn list(mut values: Vec<i64>) -> Choices {
    values.sort_unstable_by_key(|value| (value.unsigned_abs(), *value < 0));
    Choices::List(values)
}

fn rewrite(block: &mut Vec<Stmt>, plans: &mut impl Iterator<Item = Plan>, marks: &FxHashMap<FreeId, MarkId>) {
    for mut statement in std::mem::take(block) {
        match &mut statement {
            Stmt::Choose(_, among) => {
                let plan = plans.next().expect("the flow lists every choice");
                block.extend(plan.sampled.map(|free| Stmt::Mark(marks[&free])));
                *among = plan.among;
            }
            Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| rewrite(arm, plans, marks)),
            Stmt::While(_, body) => rewrite(body, plans, marks),
            _ => {}
        }
        block.push(statement);
    }
}
