//! Data that no behaviour reaches. Properties may name it, unless something else may change it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Gatherer;
use crate::behavior::system::DatumId;
use crate::{Category, ComponentId, End};

/// Each number costs a name, which most checks never use.
const MOST_CELLS: u64 = 20_000;

impl Gatherer<'_, '_, '_> {
    pub fn add_unused_data(&mut self, data: &mut FxHashMap<End, DatumId>) {
        let instance = self.instance;
        let is_passive = |id: ComponentId| {
            matches!(instance[id].category, Category::Data | Category::Subprogram | Category::SubprogramGroup)
        };
        // Nobody knows who calls the operations of some data, or a subprogram that has access to it.
        let mut operated = FxHashSet::default();
        for &end in self.checker.reach.keys() {
            if matches!(end, End::Feature(_)) && is_passive(instance.component_of(end)) {
                let own = End::Component(instance.component_of(end));
                operated.extend([own, self.storage(end)].map(|data| self.whole(data).0));
            }
        }
        let mut room = MOST_CELLS;
        for id in instance.components().filter(|&id| instance[id].category == Category::Data) {
            let root = End::Component(id);
            let is_own = instance[id].parent.is_some_and(|parent| !is_passive(parent)) && self.whole(root).0 == root;
            if room == 0 || !is_own || data.contains_key(&root) || operated.contains(&root) {
                continue;
            }
            let (earlier, datum) = (self.checker.diagnostics.len(), self.system.data.len());
            self.add_datum(root, false);
            let has_failed = self.checker.diagnostics.drain(earlier..).any(|found| found.is_error());
            match room.checked_sub(self.system.data[datum].ty.cells()).filter(|_| !has_failed) {
                Some(left) => {
                    room = left;
                    data.insert(root, DatumId::at(datum));
                }
                None => drop(self.system.data.pop()),
            }
        }
    }
}
