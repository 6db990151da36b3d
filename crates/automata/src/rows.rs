//! Lists of lists in two flat arrays.

use std::ops::{Index, Range};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rows<T> {
    /// One more than there are rows.
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<T> Rows<T> {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn indices(&self) -> Range<u32> {
        0..self.len() as u32
    }

    /// The items that were pushed since the last call become a row.
    pub fn end_row(&mut self) {
        self.starts.push(u32::try_from(self.items.len()).expect("memory runs out before 2^32 items"));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.items[..])
    }

    pub fn range(&self, row: u32) -> Range<usize> {
        self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize
    }
}

impl<T: Copy> Rows<T> {
    /// Sorts items into their rows by counting, and keeps their order within each row.
    pub fn group(rows: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; rows + 2];
        entries.clone().for_each(|(row, _)| starts[row as usize + 2] += 1);
        for row in 2..starts.len() {
            starts[row] += starts[row - 1];
        }
        let total = starts[rows + 1] as usize;
        let mut items = entries.clone().next().map_or_else(Vec::new, |(_, filler)| vec![filler; total]);
        entries.for_each(|(row, item)| {
            let next = &mut starts[row as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Self { starts, items }
    }
}

impl Rows<u32> {
    /// The positions in `row_of` that belong to each row, in ascending order.
    pub fn members(rows: usize, row_of: &[u32]) -> Self {
        Self::group(rows, row_of.iter().copied().zip(0..))
    }
}

impl<T> Index<u32> for Rows<T> {
    type Output = [T];

    fn index(&self, row: u32) -> &[T] {
        &self.items[self.range(row)]
    }
}
