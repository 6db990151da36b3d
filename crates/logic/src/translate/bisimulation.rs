//! Merges the states that have the same labels into the same classes (Blom and Orzan, 2003).
//!
//! Only the states with a target that changed its class are looked at again, so a long chain takes linear time.

use base::Stop;
use rustc_hash::FxHashMap;

use super::bdd::Bdds;
use super::label::merge;
use super::machine::Machine;

impl Machine {
    pub fn merge_bisimilar(&mut self, bdds: &mut Bdds<'_>) -> Result<(), Stop> {
        let (count, sources) = (self.states.len(), self.predecessors());
        let (mut classes, mut sizes) = (vec![0; count], vec![count]);
        let mut stale: Vec<_> = (0..count).collect();
        while !stale.is_empty() {
            let mut alike = FxHashMap::<_, Vec<usize>>::default();
            for &state in stale.iter().filter(|&&state| sizes[classes[state]] > 1) {
                let mut edges = self.states[state].iter().map(|(to, label)| (classes[*to], label.clone())).collect();
                merge(&mut edges, bdds);
                alike.entry((classes[state], edges)).or_default().push(state);
                bdds.meter.step()?;
            }
            // Those that were not looked at differ from all that were. If there are none, the largest group stays.
            let mut groups: Vec<_> = alike.into_values().collect();
            groups.sort_by_key(|group| (group.len(), group[0]));
            stale.clear();
            for group in groups {
                let size = &mut sizes[classes[group[0]]];
                if *size > group.len() {
                    *size -= group.len();
                    group.iter().for_each(|&state| classes[state] = sizes.len());
                    sizes.push(group.len());
                    stale.extend(group.iter().flat_map(|&state| &sources[state]));
                }
            }
            stale.sort_unstable();
            stale.dedup();
        }
        let mut firsts = vec![0; sizes.len()];
        (0..count).rev().for_each(|state| firsts[classes[state]] = state);
        self.redirect(|state| firsts[classes[state]], bdds)
    }
}
