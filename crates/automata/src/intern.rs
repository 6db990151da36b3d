//! Numbers lists, so that equal lists get equal numbers.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::rows::Rows;

const FIRST_SLOTS: usize = 16;

pub(crate) struct Interner<T> {
    pub lists: Rows<T>,
    /// Open addressing. The high half is a hash, and the low half one more than the list's number.
    slots: Vec<u64>,
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn new() -> Self {
        Self { lists: Rows::default(), slots: vec![0; FIRST_SLOTS] }
    }

    pub fn clear(&mut self) {
        self.lists.starts.truncate(1);
        self.lists.items.clear();
        self.slots.clear();
        self.slots.resize(FIRST_SLOTS, 0);
    }

    pub fn bytes(&self) -> usize {
        self.lists.bytes() + size_of_val(&self.slots[..])
    }

    /// A new list gets the next number.
    #[inline]
    pub fn number(&mut self, list: &[T]) -> u32 {
        let mut hasher = FxHasher::default();
        list.iter().for_each(|item| item.hash(&mut hasher));
        let hash = hasher.finish().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let mut at = self.home(hash);
        while self.slots[at] != 0 {
            let number = self.slots[at] as u32 - 1;
            if self.slots[at] >> 32 == hash && self.lists[number] == *list {
                return number;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.lists.items.extend_from_slice(list);
        self.lists.end_row();
        self.slots[at] = hash << 32 | self.lists.len() as u64;
        if self.lists.len() * 2 > self.slots.len() {
            self.grow();
        }
        self.lists.len() as u32 - 1
    }

    /// Slots are in the order of their hashes, so growing runs through memory once.
    fn home(&self, hash: u64) -> usize {
        ((hash * self.slots.len() as u64) >> 32) as usize
    }

    fn grow(&mut self) {
        let size = self.slots.len() * 2;
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
            let mut at = self.home(slot >> 32);
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
    }
}
