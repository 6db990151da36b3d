//! The conjuncts of a premise, and which of them lie near a goal.

use logic::{Atom, Formulas, Ltl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::problem::Signal;

base::index_type!(PremiseId);

pub(super) struct Premise {
    pub formula: Ltl,
    pub atoms: Vec<Atom>,
    /// The parts that promise it. There is none for what is given.
    pub owners: Vec<Option<usize>>,
    /// How many reasons there are to rely on it now.
    support: usize,
}

#[derive(Default)]
pub(super) struct Premises {
    list: Vec<Premise>,
    ids: FxHashMap<Ltl, PremiseId>,
    by_atom: Vec<Vec<PremiseId>>,
    /// What this part alone promises is not relied on.
    pub without: Option<usize>,
}

#[derive(Default)]
pub(super) struct Near {
    pub ids: Vec<PremiseId>,
    /// Those on the way that are not relied on yet.
    pub dormant: Vec<PremiseId>,
    /// No other premise shares an atom with these or with the goal.
    pub is_closed: bool,
}

impl std::ops::Index<PremiseId> for Premises {
    type Output = Premise;

    fn index(&self, id: PremiseId) -> &Premise {
        &self.list[id.index()]
    }
}

impl Premises {
    /// It is dormant until [`Self::rely_on`].
    pub fn add(&mut self, formulas: &Formulas, formula: Ltl, owner: Option<usize>) -> PremiseId {
        let id = *self.ids.entry(formula).or_insert_with(|| {
            self.list.push(Premise { formula, atoms: formulas.atoms(formula), owners: Vec::new(), support: 0 });
            PremiseId::at(self.list.len() - 1)
        });
        self.list[id.index()].owners.push(owner);
        id
    }

    /// Call it once all are added. What is given of a signal, or promised by its sender, is the likeliest to matter.
    pub fn index_by_atom(&mut self, signals: &[Signal]) {
        self.by_atom = vec![Vec::new(); signals.len()];
        for is_likely in [true, false] {
            for (at, premise) in self.list.iter().enumerate() {
                for atom in &premise.atoms {
                    if [None, signals[atom.index()].driver].contains(&premise.owners[0]) == is_likely {
                        self.by_atom[atom.index()].push(PremiseId::at(at));
                    }
                }
            }
        }
    }

    pub fn rely_on(&mut self, id: PremiseId) {
        self.list[id.index()].support += 1;
    }

    pub fn retire(&mut self, id: PremiseId) {
        self.list[id.index()].support -= 1;
    }

    pub fn is_active(&self, id: PremiseId) -> bool {
        self[id].support > 0 && (self.without.is_none() || self[id].owners.iter().any(|&owner| owner != self.without))
    }

    pub fn find(&self, formula: Ltl) -> Option<PremiseId> {
        self.ids.get(&formula).copied().filter(|&id| self.is_active(id))
    }

    pub fn active(&self) -> impl Iterator<Item = PremiseId> {
        (0..self.list.len()).map(PremiseId::at).filter(|&id| self.is_active(id))
    }

    pub fn degree(&self, atom: Atom) -> usize {
        self.by_atom[atom.index()].len()
    }

    pub fn touching(&self, atom: Atom) -> impl Iterator<Item = PremiseId> {
        self.by_atom[atom.index()].iter().copied().filter(|&id| self.is_active(id))
    }

    pub fn formulas(&self, ids: &[PremiseId]) -> Vec<Ltl> {
        ids.iter().map(|&id| self[id].formula).collect()
    }

    /// Up to `limit` active premises, breadth first from some atoms. The cost does not depend on how many there are.
    pub fn near(&self, start: &[Atom], limit: usize) -> Near {
        let (mut near, mut taken) = (Near { is_closed: true, ..Near::default() }, FxHashSet::default());
        let (mut layer, mut seen) = (start.to_vec(), FxHashSet::from_iter(start.iter().copied()));
        // A signal that many parts share must not crowd out the others.
        let (share, reach) = (limit.div_ceil(2), limit.saturating_mul(4));
        while !layer.is_empty() {
            layer.sort_by_key(|&atom| self.degree(atom));
            for atom in std::mem::take(&mut layer) {
                let before = near.ids.len();
                near.is_closed &= self.degree(atom) <= reach;
                for &id in self.by_atom[atom.index()].iter().take(reach) {
                    if !self.is_active(id) {
                        near.dormant.push(id);
                    } else if !taken.contains(&id) {
                        near.is_closed &= near.ids.len() < limit.min(before + share);
                        if near.ids.len() == limit {
                            return near;
                        } else if near.ids.len() < before + share {
                            taken.insert(id);
                            near.ids.push(id);
                            layer.extend(self[id].atoms.iter().filter(|&&atom| seen.insert(atom)));
                        }
                    }
                }
            }
        }
        near
    }
}
