//! The edges and flags of the expanded states, for properties that need more than reachability.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use base::Stop;
use model::RuleId;

use crate::program::{Probe, Program, flag};
use crate::store::{Column, Id};

/// A span holds the position of a state's first edge above the count of its edges.
const COUNT_BITS: u32 = 27;

pub struct Graph {
    spans: Column<AtomicU64>,
    /// The low bytes of each state's flags.
    labels: Column<AtomicU8>,
    label_bytes: usize,
    flag_words: usize,
    edges: Column<AtomicU32>,
    /// The rule of each edge, if the program is tagged.
    tags: Option<Column<AtomicU32>>,
    edge_count: AtomicUsize,
}

impl Graph {
    pub fn new(program: &Program<'_>, states: usize) -> Result<Self, Stop> {
        let label_bytes = (flag::COUNT + program.labelled).div_ceil(8);
        Ok(Self {
            spans: Column::new(states)?,
            labels: Column::new(states * label_bytes)?,
            label_bytes,
            flag_words: program.flag_words(),
            edges: Column::new(1024)?,
            tags: program.is_tagged.then(|| Column::new(1024)).transpose()?,
            edge_count: AtomicUsize::new(0),
        })
    }

    pub fn make_room_for_states(&mut self, states: usize) -> Result<(), Stop> {
        self.spans.extend_to(states)?;
        self.labels.extend_to(states * self.label_bytes)
    }

    pub fn make_room_for_edges(&mut self) -> Result<(), Stop> {
        let edges = self.edge_count().max(self.edges.len()) * 2;
        self.tags.iter_mut().chain([&mut self.edges]).try_for_each(|column| column.extend_to(edges))
    }

    pub fn has_room_for(&self, edges: usize) -> bool {
        self.edge_count() + edges <= self.edges.len()
    }

    /// A little more than the edges, since a batch that found no room leaves a gap.
    pub fn edge_count(&self) -> usize {
        self.edge_count.load(Relaxed)
    }

    pub fn bytes(&self, states: usize) -> usize {
        let edge_bytes = size_of::<Id>() + self.tags.as_ref().map_or(0, |_| size_of::<RuleId>());
        states * (size_of::<u64>() + self.label_bytes) + self.edge_count() * edge_bytes
    }

    /// Stores a batch of states from `first` on, unless its edges do not fit.
    pub fn record(&self, first: Id, ends: &[u32], targets: &[Id], tags: &[RuleId], flags: &[u64]) -> Option<()> {
        let offset = self.edge_count.fetch_add(targets.len(), Relaxed);
        let cells = self.edges.get(offset..offset + targets.len())?;
        cells.iter().zip(targets).for_each(|(cell, &target)| cell.store(target, Relaxed));
        if let Some(cells) = &self.tags {
            cells[offset..].iter().zip(&tags[..targets.len()]).for_each(|(cell, tag)| cell.store(tag.0, Relaxed));
        }
        let mut start = 0;
        for (span, &end) in self.spans[first as usize..].iter().zip(ends) {
            span.store((offset as u64 + u64::from(start)) << COUNT_BITS | u64::from(end - start), Relaxed);
            start = end;
        }
        let labels = &self.labels[first as usize * self.label_bytes..];
        for byte in 0..self.label_bytes {
            let words = flags[byte / 8..].iter().step_by(self.flag_words);
            for (label, word) in labels[byte..].iter().step_by(self.label_bytes).zip(words) {
                label.store((word >> (byte % 8 * 8)) as u8, Relaxed);
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn successors(&self, id: Id) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator {
        self.successors_after(id, 0)
    }

    #[inline(always)]
    pub fn successors_after(&self, id: Id, skipped: u32) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator {
        self.cells(&self.edges, id)[skipped as usize..].iter().map(|cell| cell.load(Relaxed))
    }

    #[inline(always)]
    fn cells<'c>(&self, column: &'c [AtomicU32], id: Id) -> &'c [AtomicU32] {
        let span = self.spans[id as usize].load(Relaxed);
        &column[(span >> COUNT_BITS) as usize..][..span as usize % (1 << COUNT_BITS)]
    }

    /// The rule of each of the state's edges, if the program is tagged.
    #[inline(always)]
    pub fn rules(&self, id: Id) -> impl Iterator<Item = RuleId> {
        self.tags.as_ref().map_or(&[][..], |tags| self.cells(tags, id)).iter().map(|cell| RuleId(cell.load(Relaxed)))
    }

    #[inline(always)]
    pub fn rule(&self, id: Id, step: u32) -> Option<RuleId> {
        self.tags.as_ref().map(|tags| RuleId(self.cells(tags, id)[step as usize].load(Relaxed)))
    }

    /// Whether the state's edge at this position is the passing of time.
    pub fn is_tick(&self, id: Id, step: u32) -> bool {
        self.has(id, Probe::of_flag(flag::TICKS)) && step as usize + 1 == self.successors(id).len()
    }

    /// Where the passing of time leads.
    pub fn tick_target(&self, id: Id) -> Option<Id> {
        self.successors(id).next_back().filter(|_| self.has(id, Probe::of_flag(flag::TICKS)))
    }

    /// Each successor, and whether the step to it is the passing of time.
    #[inline(always)]
    pub fn edges(&self, id: Id) -> impl Iterator<Item = (Id, bool)> {
        let (successors, ticks) = (self.successors(id), self.has(id, Probe::of_flag(flag::TICKS)));
        let count = successors.len();
        successors.enumerate().map(move |(at, target)| (target, ticks && at + 1 == count))
    }

    #[inline(always)]
    pub fn has(&self, id: Id, probe: Probe) -> bool {
        self.labels[id as usize * self.label_bytes + probe.0 / 8].load(Relaxed) >> (probe.0 % 8) & 1 == 1
    }

    pub fn is_expanded(&self, id: Id) -> bool {
        self.has(id, Probe::of_flag(flag::EXPANDED))
    }
}
