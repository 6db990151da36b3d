//! Tree compression of long states (Laarman, van de Pol and Weber, 2011).
//!
//! Each word is replaced by its id in a store, and the ids are packed into fewer words, until one is left: the key.
//! States share most of their words, so a state costs little more than its key. Ids start narrow, four to a word,
//! which keeps the tree low. A step changes few words, and only their ancestors are looked up.

use base::Stop;

use crate::store::{Full, Recent, Store};

/// A [`place`] in a state, and its new value. Positions rise within the changes of one successor.
pub type Change = [u64; 2];

/// A node's position, and whether this is the last change of its successor.
#[inline(always)]
pub fn place(node: usize, is_last: bool) -> u64 {
    node as u64 * 2 + u64::from(is_last)
}

#[derive(Clone, Copy, Debug)]
pub enum TreeFull {
    Store {
        level: usize,
        more: usize,
    },
    /// The level's ids no longer fit their fields.
    Ids {
        level: usize,
    },
}

struct Level {
    store: Store,
    nodes: std::ops::Range<usize>,
    /// How many ids one node of the next level holds.
    fan: usize,
}

/// A state's nodes are its words, then each higher level, and last its key.
pub struct Tree {
    levels: Vec<Level>,
    /// For each node but the key, its parent and the shift of its id there.
    parents: Vec<(u32, u32)>,
}

/// One thread's working space, for one tree.
#[derive(Default)]
pub struct Folding {
    /// For each level.
    recent: Vec<Recent>,
    values: Vec<u64>,
}

const WIDEST_FAN: usize = 4;

fn id_mask(fan: usize) -> u64 {
    (1 << (64 / fan)) - 1
}

impl Tree {
    /// `fans` limits the ids to a word at each level from the top. The upper levels take as many as they may: the
    /// smaller a node's share of the state, the fewer values it has.
    pub fn new(words: usize, fans: &[usize]) -> Result<Self, Stop> {
        let mut widths = vec![1];
        while let Some(&above) = widths.last().filter(|&&above| above < words) {
            widths.push(words.min(above * fans.get(widths.len() - 1).copied().unwrap_or(WIDEST_FAN)));
        }
        let mut tree = Self { levels: Vec::new(), parents: Vec::new() };
        for pair in widths.windows(2).rev() {
            let (above, count, first) = (pair[0], pair[1], tree.parents.len());
            let fan = count.div_ceil(above);
            for parent in 0..above {
                let children = (parent + 1) * count / above - parent * count / above;
                tree.parents
                    .extend((0..children).map(|at| ((first + count + parent) as u32, (at * (64 / fan)) as u32)));
            }
            tree.levels.push(Level { store: Store::new(true)?, nodes: first..first + count, fan });
        }
        Ok(tree)
    }

    /// How many nodes a state has.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.parents.len() + 1
    }

    /// The limits under which the ids of `level` are wider.
    pub fn fans_after_overflow(&self, level: usize, fans: &mut Vec<usize>) {
        let depth = self.levels.len() - 1 - level;
        fans.resize(fans.len().max(depth + 1), WIDEST_FAN);
        fans[depth] = (self.levels[level].fan - 1).max(2);
    }

    pub fn store_mut(&mut self, level: usize) -> &mut Store {
        &mut self.levels[level].store
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().map(|level| level.store.bytes()).sum()
    }

    /// Sets `nodes` to those of each key in turn.
    #[inline]
    pub fn unfold(&self, keys: impl ExactSizeIterator<Item = u64>, nodes: &mut Vec<u64>) {
        let size = self.size();
        if size == 1 {
            nodes.clear();
            return nodes.extend(keys);
        }
        nodes.resize(keys.len() * size, 0);
        nodes.chunks_exact_mut(size).zip(keys).for_each(|(state, key)| state[size - 1] = key);
        for level in self.levels.iter().rev() {
            let (mask, parents) = (id_mask(level.fan), &self.parents[level.nodes.clone()]);
            for state in nodes.chunks_exact_mut(size) {
                for (node, &(parent, shift)) in level.nodes.clone().zip(parents) {
                    state[node] = level.store.key((state[parent as usize] >> shift & mask) as u32);
                }
            }
        }
    }

    /// Turns changes to words into changes to keys, one for each successor, in place. The changes of the state
    /// whose nodes come `n`th in `nodes` end at `ends[n]`, before and after.
    pub fn fold(
        &self,
        nodes: &[u64],
        changes: &mut [Change],
        ends: &mut [u32],
        Folding { recent, values }: &mut Folding,
        shared: bool,
    ) -> Result<(), TreeFull> {
        recent.resize_with(self.levels.len(), Recent::default);
        for (height, (level, recent)) in self.levels.iter().zip(recent).enumerate() {
            let changes = &mut changes[..ends.last().map_or(0, |&end| end as usize)];
            values.clear();
            values.extend(changes.iter().map(|change| change[1]));
            recent
                .insert(&level.store, values, shared)
                .map_err(|Full(more)| TreeFull::Store { level: height, more })?;
            let (mask, ids) = (id_mask(level.fan), recent.ids());
            if level.store.len() as u64 > mask + 1 && ids.iter().any(|&id| u64::from(id) > mask) {
                return Err(TreeFull::Ids { level: height });
            }
            let (mut read, mut written) = (0, 0);
            for (state, end) in nodes.chunks_exact(self.size()).zip(&mut *ends) {
                // The parent of the change before, unless that ended a successor, and its value so far.
                let (mut open, mut value) = (u32::MAX, 0);
                while read < *end as usize {
                    let [at, _] = changes[read];
                    let (parent, shift) = self.parents[(at / 2) as usize];
                    let merges = parent == open;
                    value = std::hint::select_unpredictable(merges, value, state[parent as usize]);
                    value = value & !(mask << shift) | u64::from(ids[read]) << shift;
                    written -= usize::from(merges);
                    changes[written] = [place(parent as usize, at % 2 == 1), value];
                    open = parent | (at as u32 % 2).wrapping_neg();
                    (read, written) = (read + 1, written + 1);
                }
                *end = written as u32;
            }
        }
        Ok(())
    }

    /// Sets `keys` to those of whole states, given as `width` words each.
    pub fn fold_whole(
        &self,
        words: &[u64],
        width: usize,
        folding: &mut Folding,
        keys: &mut Vec<u64>,
    ) -> Result<(), TreeFull> {
        let change = |(at, &word): (usize, &u64)| [place(at % width, (at + 1) % width == 0), word];
        let mut changes: Vec<_> = words.iter().enumerate().map(change).collect();
        let mut ends = [changes.len() as u32];
        self.fold(&vec![0; self.size()], &mut changes, &mut ends, folding, false)?;
        keys.clear();
        keys.extend(changes[..ends[0] as usize].iter().map(|change| change[1]));
        Ok(())
    }
}
