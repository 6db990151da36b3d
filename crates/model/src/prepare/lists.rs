//! Many short lists in one allocation.

pub(super) struct Lists<T> {
    /// List `n` lies between bounds `n` and `n + 1`.
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { bounds: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// `count` lists, from items that each come with the number of their list. Each list keeps their order.
    pub fn new(count: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut bounds = vec![0; count + 2];
        entries.clone().for_each(|(list, _)| bounds[list + 2] += 1);
        (2..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut items = entries.clone().next().map_or(Vec::new(), |(_, any)| vec![any; bounds[count + 1] as usize]);
        entries.for_each(|(list, item)| {
            items[bounds[list + 1] as usize] = item;
            bounds[list + 1] += 1;
        });
        Self { bounds, items }
    }

    pub fn of(&self, list: usize) -> &[T] {
        &self.items[self.bounds[list] as usize..self.bounds[list + 1] as usize]
    }
}
