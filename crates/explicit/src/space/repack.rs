//! Changing gear in mid-search: compiling the rules, and repacking the states when their fields prove too narrow.
//! Ids stay the same, so nothing else notices.

use std::ops::ControlFlow;
use std::sync::Arc;

use model::{Interpreter, MAX_COMBINATIONS, Outcome, Range};

use super::{Halt, Shared, Space, Worker, grow};
use crate::encode::{Folding, Layout, Tree, TreeFull, sample};
use crate::step::Code;
use crate::store::{Id, Store};
use crate::{InternalError, Pace};

/// About how many words of short states are repacked at a time.
const BLOCK_WORDS: usize = 4096;

impl Shared<'_> {
    /// Shows `visit` the nodes of these states, a block at a time.
    fn in_blocks<E>(
        &self,
        mut keys: impl Iterator<Item = u64>,
        mut visit: impl FnMut(&[u64]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut block, mut nodes) = (Vec::new(), Vec::new());
        loop {
            block.clear();
            block.extend(keys.by_ref().take((BLOCK_WORDS / self.tree.size()).max(256)));
            if block.is_empty() {
                return Ok(());
            }
            self.tree.unfold(block.iter().copied(), &mut nodes);
            visit(&nodes)?;
        }
    }

    /// Widens each `(slot, range)` to cover the slot's values in these states. It gives up once `poll` fails.
    pub fn survey<E>(
        &self,
        keys: impl Iterator<Item = u64>,
        ranges: &mut [(usize, Range)],
        poll: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        self.in_blocks(keys, |nodes| {
            self.layout.survey(nodes, self.tree.size(), ranges);
            poll()
        })
    }
}

impl Space<'_> {
    /// `frontier` is a state that is about to be expanded.
    #[cold]
    pub(super) fn compile(&mut self, frontier: Id) -> Result<(), Halt> {
        // If this machine cannot run generated code, the interpreter carries on.
        self.shared.compile_after = u64::MAX;
        self.explore_ahead(frontier);
        self.widths.forgive_misses();
        self.refit()?;
        self.generate_code()
    }

    fn generate_code(&mut self) -> Result<(), Halt> {
        let setting = self.shared.setting;
        self.shared.code =
            Code::compile(setting.program, &self.shared.layout, &self.reached(), setting.crew, setting.budget)
                .map(Arc::new);
        Ok(setting.budget.poll()?)
    }

    fn explore_ahead(&mut self, from: Id) {
        if self.shared.setting.pace == Pace::Tuned {
            sample(self.shared.setting.program, &self.state(from), &mut self.widths, &mut self.reached);
        }
    }

    /// Makes room for the successors of a state.
    pub(super) fn widen(&mut self, id: Id) -> Result<(), Halt> {
        let (program, budget) = (self.shared.setting.program, self.shared.setting.budget);
        let (mut interpreter, mut state) = (Interpreter::new(program.network), self.state(id));
        let mut misfits = 0_u32;
        for rule in program.rules_at(&state).collect::<Vec<_>>() {
            let mut runs = 0;
            let fired = interpreter.fire(program.network.rule(rule), &mut state, |firing| {
                for &(slot, _) in firing.writes.iter().filter(|_| firing.outcome == Outcome::Successor) {
                    let value = firing.state[slot.index()];
                    misfits += u32::from(!self.shared.layout.field(slot).range.contains(value));
                    self.widths.see(slot.index(), Range::point(value));
                }
                // A vast choice would otherwise be run to its end here, slowly.
                runs += 1;
                if (misfits > 0 && runs > 10_000) || runs > MAX_COMBINATIONS || budget.poll().is_err() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            if fired.is_break() && misfits > 0 {
                break;
            }
        }
        budget.poll()?;
        if misfits == 0 {
            return Err(
                InternalError("the compiled rules found a successor that the interpreter does not".into()).into()
            );
        }
        self.widths.note_miss();
        if self.shared.code.is_some() {
            self.explore_ahead(id);
        }
        self.refit()
    }

    /// Moves to a layout that fits every stored state, and every value seen.
    pub(super) fn refit(&mut self) -> Result<(), Halt> {
        let fields = self.shared.layout.fields.iter().zip(self.widths.seen()).enumerate();
        let mut ranges: Vec<_> = fields
            .filter(|(_, (field, seen))| !seen.covers(field.range))
            .map(|(slot, (_, &seen))| (slot, seen))
            .collect();
        let (states, poll) = (&self.shared.states, || self.shared.setting.budget.poll());
        // In the order of their ids, neighbours differ least.
        match states.held() {
            held if held.start == 0 => self.shared.survey(states.keys(held), &mut ranges, poll)?,
            _ => self.shared.survey(states.all_keys(), &mut ranges, poll)?,
        }
        ranges.into_iter().for_each(|(slot, range)| self.widths.see(slot, range));
        if let Some(slot) = self.widths.out_of_bounds() {
            let name = &self.shared.setting.program.network.slots[slot].name;
            return Err(InternalError(format!("`{name}` has left the range that was derived for it")).into());
        }
        let layout = self.widths.layout();
        if layout == self.shared.layout {
            return Ok(());
        }
        self.repack(layout)?;
        if self.shared.code.take().is_some() { self.generate_code() } else { Ok(()) }
    }

    /// Stores every state anew, under this layout and the current fans. On failure nothing has changed.
    pub(super) fn repack(&mut self, layout: Layout) -> Result<(), Halt> {
        loop {
            let mut target = Repacked {
                tree: Tree::new(layout.words, &self.fans)?,
                states: Store::new(self.shared.graph.is_some())?,
                spare: self.spare_bytes()?,
            };
            match target.fill(&self.shared, &layout) {
                Ok(()) => {
                    self.shared
                        .graph
                        .iter_mut()
                        .try_for_each(|graph| graph.make_room_for_states(target.states.capacity()))?;
                    (self.shared.layout, self.shared.tree, self.shared.states) = (layout, target.tree, target.states);
                    self.workers.iter_mut().for_each(Worker::forget_keys);
                    self.run_ahead.regulars.clear();
                    return Ok(());
                }
                Err(Setback::Ids { level }) => target.tree.fans_after_overflow(level, &mut self.fans),
                Err(Setback::Stopped(stop)) => return Err(stop.into()),
            }
        }
    }
}

struct Repacked {
    tree: Tree,
    states: Store,
    /// The memory that both may use.
    spare: usize,
}

enum Setback {
    Ids { level: usize },
    Stopped(base::Stop),
}

impl From<base::Stop> for Setback {
    fn from(stop: base::Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Repacked {
    fn spare(&self) -> usize {
        self.spare.saturating_sub(self.tree.bytes() + self.states.bytes())
    }

    fn fill(&mut self, old: &Shared<'_>, layout: &Layout) -> Result<(), Setback> {
        let (spare, held) = (self.spare(), old.states.held());
        grow(&mut self.states, old.states.len() + old.states.len() / 4, spare, old.setting)?;
        let mut store = |states: &mut Store, keys: &[u64]| {
            assert!(states.append(keys).is_none(), "distinct states have distinct keys");
            states.release_before(held.start.min(states.len() as Id));
        };
        if held.start == 0 {
            return self.convert(old, layout, old.states.keys(held.clone()), &mut store);
        }
        self.convert(old, layout, old.states.all_keys(), &mut store)?;
        let mut frontier = Vec::with_capacity(held.len());
        self.convert(old, layout, old.states.keys(held.clone()), |_, keys| frontier.extend(keys))?;
        self.states.renumber(held.start, &frontier);
        Ok(())
    }

    /// Shows `visit` the new keys for these old ones, a block at a time.
    fn convert(
        &mut self,
        old: &Shared<'_>,
        layout: &Layout,
        keys: impl Iterator<Item = u64>,
        mut visit: impl FnMut(&mut Store, &[u64]),
    ) -> Result<(), Setback> {
        let (mut words, mut converted, mut folding) = (Vec::new(), Vec::new(), Folding::default());
        old.in_blocks(keys, |nodes| {
            old.setting.budget.poll()?;
            layout.convert(&old.layout, nodes, old.tree.size(), &mut words);
            while let Err(full) = self.tree.fold_whole(&words, layout.words, &mut folding, &mut converted) {
                let spare = self.spare();
                match full {
                    TreeFull::Ids { level } => return Err(Setback::Ids { level }),
                    TreeFull::Store { level, more } => grow(self.tree.store_mut(level), more, spare, old.setting)?,
                }
            }
            visit(&mut self.states, &converted);
            Ok(())
        })
    }
}
