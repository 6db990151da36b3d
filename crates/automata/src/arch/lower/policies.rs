//! Composition by the names of actions, for a system with no `bind` and no `expose`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::instance::NodeId;
use super::moves::{Move, Open, Word};
use super::queue::QueueId;
use super::{Composer, Member};
use crate::Kind;
use crate::arch::{Failure, Policy, Team};

/// The moves of the parts on one action, each with its part, in the order of the parts.
pub type Offers = Vec<(NodeId, Move)>;

/// The queues of one system, by the nodes that they go from and to.
pub type Queues = FxHashMap<[NodeId; 2], QueueId>;

pub fn of_kind(offers: &Offers, kind: Kind) -> Vec<&(NodeId, Move)> {
    offers.iter().filter(|(_, one)| one.kind == kind).collect()
}

/// The actions that one part has, and those that several have. The largest part's are not gone through, so that a
/// deep hierarchy hands its actions up in linear time.
fn sort_out(mut members: Vec<Member>) -> (Open, BTreeMap<Word, Offers>) {
    let Some(largest) = (0..members.len()).max_by_key(|&at| members[at].open.len()) else { return Default::default() };
    let Member { node: largest, open: mut own, .. } = members.remove(largest);
    let mut common = BTreeMap::<_, Offers>::new();
    for Member { node, open, .. } in members {
        for (action, moves) in open {
            common.entry(action).or_default().extend(moves.into_iter().map(|one| (node, one)));
        }
    }
    common.retain(|action, offers| {
        offers.extend(own.remove(action).into_iter().flatten().map(|one| (largest, one)));
        offers.sort_by_key(|(part, _)| *part);
        let is_common = offers[0].0 != offers[offers.len() - 1].0;
        if !is_common {
            own.insert(*action, offers.drain(..).map(|(_, one)| one).collect());
        }
        is_common
    });
    (own, common)
}

impl Composer<'_, '_> {
    /// `firsts` are the system's first internal move and its first slot.
    pub(super) fn by_policy(
        &mut self,
        system: NodeId,
        policy: Policy,
        members: Vec<Member>,
        firsts: (usize, usize),
    ) -> Result<Open, Failure> {
        let is_sound = !self.instance[system].is_damaged;
        if policy == Policy::Broadcast && is_sound {
            self.check_broadcast(system, &members)?;
        }
        let (mut open, common) = sort_out(members);
        let (mut hidden, mut queues) = (Vec::new(), Queues::default());
        for (action, offers) in common {
            let is_paired = || offers.iter().any(|(_, one)| one.kind != offers[0].1.kind);
            let kept = match policy {
                Policy::Broadcast => self.team(system, Team::ActionIndispensable, &offers)?,
                Policy::Team(team) => self.team(system, team, &offers)?,
                Policy::Buffered(capacity) if is_paired() => {
                    self.buffer(system, capacity, &offers, &mut queues)?;
                    continue;
                }
                Policy::Handshake | Policy::Interface if is_paired() => {
                    self.pair(system, &offers)?;
                    hidden.push(offers);
                    continue;
                }
                _ => {
                    self.pair(system, &offers)?;
                    offers.into_iter().map(|(_, one)| one).collect()
                }
            };
            open.insert(action, kept);
        }
        if policy == Policy::Interface && is_sound {
            self.avoid_errors(system, &hidden, &mut open, firsts)?;
        }
        Ok(open)
    }

    /// Synchronises each output with each input of another part.
    fn pair(&mut self, system: NodeId, offers: &Offers) -> Result<(), Failure> {
        let (outputs, inputs) = (of_kind(offers, Kind::Output), of_kind(offers, Kind::Input));
        self.spend(system, outputs.len() as u64 * inputs.len() as u64)?;
        for (sender, output) in outputs {
            let others = inputs.iter().filter(|(receiver, _)| receiver != sender);
            self.closed.extend(others.map(|(_, input)| Move::synchronise(output, input)));
        }
        Ok(())
    }

    fn buffer(&mut self, system: NodeId, capacity: u32, offers: &Offers, queues: &mut Queues) -> Result<(), Failure> {
        let (outputs, inputs) = (of_kind(offers, Kind::Output), of_kind(offers, Kind::Input));
        self.spend(system, outputs.len() as u64 * inputs.len() as u64)?;
        for sending in outputs.chunk_by(|a, b| a.0 == b.0) {
            for receiving in inputs.chunk_by(|a, b| a.0 == b.0).filter(|receiving| receiving[0].0 != sending[0].0) {
                let queue = self.queue(system, [sending[0].0, receiving[0].0], capacity, queues)?;
                self.closed.extend(sending.iter().chain(receiving).map(|(_, one)| self.instance.through(queue, one)));
            }
        }
        Ok(())
    }

    pub(super) fn queue(
        &mut self,
        system: NodeId,
        ends: [NodeId; 2],
        capacity: u32,
        queues: &mut Queues,
    ) -> Result<QueueId, Failure> {
        if !queues.contains_key(&ends) {
            self.spend(system, capacity.into())?;
        }
        Ok(*queues.entry(ends).or_insert_with(|| self.instance.add_queue(system, ends, capacity.max(1))))
    }
}
