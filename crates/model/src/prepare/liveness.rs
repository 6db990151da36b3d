//! Which values can still matter: strong liveness (Giegerich, Möncke and Wilhelm, 1981) over each component's
//! control locations, as Bozga, Fernandez and Ghirvu (1999) use it to shrink a state space.
//!
//! A slot that only the rules of one control slot need is live at some of its locations. Any other is live always or
//! never. Facts spread backwards from the observed values, and each is drawn once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, Location, Origin, RuleFlow, ValueId};
use super::lists::Lists;
use crate::{BinaryOp, Network, SlotId};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Life {
    Never,
    /// At some values of this control slot.
    Under(SlotId),
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    Start,
    At(i64),
    Anywhere,
}

/// What one rule does to one control slot.
pub(super) struct Move {
    /// An index into [`Flow::rules`].
    pub rule: usize,
    pub control: SlotId,
    pub source: Source,
    /// Missing if they are not constants.
    pub targets: Option<Vec<i64>>,
}

pub(super) struct Liveness {
    pub values: Vec<bool>,
    pub slots: Vec<Life>,
    pub moves: Vec<Move>,
    /// The slots that are live at each location.
    pub at: FxHashMap<Location, FxHashSet<SlotId>>,
    /// For each rule, which of its exits are live.
    pub exits: Vec<Vec<bool>>,
}

enum Fact {
    Value(ValueId),
    Slot(SlotId, Option<Location>),
}

/// A rule, and where it comes from.
type Arrival = (usize, Source);

struct Search<'a> {
    flow: &'a Flow,
    found: Liveness,
    pending: Vec<Fact>,
    /// The rules that write each slot.
    writers: Lists<u32>,
    /// The moves into each location, or into an unknown one.
    entering: FxHashMap<(SlotId, Option<i64>), Vec<Arrival>>,
    /// The rules, each with a control slot, whose moves say when they run.
    placed: FxHashSet<(usize, SlotId)>,
    carries_left: usize,
}

impl Liveness {
    pub fn of(network: &Network, flow: &Flow, carries: usize) -> Self {
        let found = Self {
            values: vec![false; flow.values.len()],
            slots: vec![Life::Never; network.slots.len()],
            moves: moves(network, flow),
            at: FxHashMap::default(),
            exits: flow.rules.iter().map(|rule| vec![false; rule.exits.len()]).collect(),
        };
        let mut search = Search::new(flow, found, carries);
        let kept = (0..network.slots.len()).filter(|&at| flow.is_control[at] || !network.slots[at].forgettable);
        search.pending.extend(kept.map(|at| Fact::Slot(SlotId::at(at), None)));
        while let Some(fact) = search.pending.pop() {
            match fact {
                Fact::Value(value) => search.value(value),
                Fact::Slot(slot, location) => search.slot(slot, location),
            }
        }
        search.found
    }

    pub fn is_live_at(&self, slot: SlotId, location: Location) -> bool {
        self.at.get(&location).is_some_and(|live| live.contains(&slot))
    }
}

impl<'a> Search<'a> {
    fn new(flow: &'a Flow, found: Liveness, carries_left: usize) -> Self {
        let writes =
            |(effects, rule): (&'a RuleFlow, u32)| effects.exits.iter().map(move |exit| (exit.0.index(), rule));
        let writers = Lists::new(found.slots.len(), flow.rules.iter().zip(0..).flat_map(writes));
        let mut entering = FxHashMap::<_, Vec<_>>::default();
        for step in &found.moves {
            let targets = step.targets.as_ref().map_or(vec![None], |all| all.iter().copied().map(Some).collect());
            for target in targets {
                entering.entry((step.control, target)).or_default().push((step.rule, step.source));
            }
        }
        let placed = found.moves.iter().filter(|step| step.source != Source::Anywhere);
        let placed = placed.map(|step| (step.rule, step.control)).collect();
        let pending = flow.observed.iter().map(|&(value, _)| Fact::Value(value)).collect();
        Self { flow, found, pending, writers, entering, placed, carries_left }
    }

    fn value(&mut self, id: ValueId) {
        if std::mem::replace(&mut self.found.values[id.index()], true) {
            return;
        }
        match (self.flow.value(id).origin, self.flow.as_slot(id)) {
            (Origin::Entry(location), Some(slot)) => {
                self.pending.push(Fact::Slot(slot, location.map(|at| self.flow.locations[at.index()])));
            }
            _ => {
                let inputs = self.flow.inputs(id).iter().filter(|(input, _)| !self.found.values[input.index()]);
                self.pending.extend(inputs.map(|&(input, _)| Fact::Value(input)));
            }
        }
    }

    /// `slot` is live at `location`, or everywhere.
    fn slot(&mut self, slot: SlotId, location: Option<Location>) {
        let before = self.found.slots[slot.index()];
        let after = match (before, location) {
            _ if self.carries_left == 0 => Life::Always,
            (Life::Never, Some((control, _))) => Life::Under(control),
            (Life::Under(owner), Some((control, _))) if owner == control => before,
            _ => Life::Always,
        };
        if after != before {
            self.found.slots[slot.index()] = after;
            self.found.values[slot.index()] = true;
            for at in 0..self.writers.of(slot.index()).len() {
                let rule = self.writers.of(slot.index())[at] as usize;
                if !matches!(after, Life::Under(control) if self.placed.contains(&(rule, control))) {
                    self.exit(rule, slot);
                }
            }
        }
        let (Life::Under(control), Some(location)) = (after, location) else { return };
        if after != before {
            self.go_back(slot, control, None);
        }
        if self.found.at.entry(location).or_default().insert(slot) {
            self.go_back(slot, control, Some(location.1));
        }
    }

    /// Carries a live slot backwards over the moves into `target`.
    fn go_back(&mut self, slot: SlotId, control: SlotId, target: Option<i64>) {
        for at in 0..self.entering.get(&(control, target)).map_or(0, Vec::len) {
            let (rule, source) = self.entering[&(control, target)][at];
            self.carries_left = self.carries_left.saturating_sub(1);
            match source {
                _ if self.exit(rule, slot) => {}
                Source::Start => {}
                Source::At(from) => self.pending.push(Fact::Slot(slot, Some((control, from)))),
                Source::Anywhere => self.pending.push(Fact::Slot(slot, None)),
            }
        }
    }

    /// Makes the value that `rule` leaves in `slot` live, and tells whether it writes that slot.
    fn exit(&mut self, rule: usize, slot: SlotId) -> bool {
        let effects = &self.flow.rules[rule];
        let Some(at) = effects.exit_at(slot) else { return false };
        self.found.exits[rule][at] = true;
        self.pending.push(Fact::Value(effects.exits[at].1));
        true
    }
}

fn moves(network: &Network, flow: &Flow) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut add = |rule: usize, control: SlotId, source, stay| {
        let exit = flow.rules[rule].exit(control);
        let targets = exit.map_or(Some(Vec::from_iter(stay)), |value| targets(flow, value, control, stay));
        moves.push(Move { rule, control, source, targets });
    };
    for (at, rule) in network.rules.iter().enumerate() {
        let mut tested: Vec<_> =
            rule.guard.conjuncts().iter().filter_map(|part| flow.location(part, BinaryOp::Eq)).collect();
        tested.sort_unstable();
        tested.iter().for_each(|&(control, from)| add(at, control, Source::At(from), Some(from)));
        for &(slot, _) in &flow.rules[at].exits {
            if flow.is_control[slot.index()] && tested.binary_search_by_key(&slot, |&(slot, _)| slot).is_err() {
                add(at, slot, Source::Anywhere, None);
            }
        }
    }
    for (at, slot) in network.slots.iter().enumerate().filter(|&(at, _)| flow.is_control[at]) {
        add(network.rules.len(), SlotId::at(at), Source::Start, Some(slot.initial));
    }
    moves
}

/// The constants that `exit` may be. Where `control` keeps its value, that is `stay`.
fn targets(flow: &Flow, exit: ValueId, control: SlotId, stay: Option<i64>) -> Option<Vec<i64>> {
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![exit], FxHashSet::default());
    while let Some(id) = pending.pop() {
        match flow.value(id).origin {
            Origin::Const => found.extend(flow.as_constant(id)),
            Origin::Entry(_) if flow.as_slot(id) == Some(control) => found.extend(stay),
            Origin::Copy | Origin::Select => pending.extend(flow.copied(id).filter(|&input| seen.insert(input))),
            _ => return None,
        }
    }
    found.sort_unstable();
    found.dedup();
    Some(found)
}
