//! Steps of more than two parts: team automata, and I/O automata (Lynch and Tuttle, 1987) as a case of them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

use base::Span;
use model::{Expr, Side};

use super::instance::NodeId;
use super::moves::{Move, Party, When, Word, count_picks, each_pick};
use super::policies::Offers;
use super::{Composer, Member};
use crate::arch::{Body, Failure, Team};
use crate::{Kind, Modality};

/// What a part does in a step of the team.
enum Share<'a> {
    Takes(&'a Move),
    /// It stays out where this holds.
    Rests(Rc<Expr>),
}

impl Composer<'_, '_> {
    /// The moves of the team on one action. They stay open, and are outputs if any part has the action as one.
    pub(super) fn team(&mut self, system: NodeId, team: Team, offers: &Offers) -> Result<Vec<Move>, Failure> {
        let kind = if offers.iter().any(|(_, one)| one.kind == Kind::Output) { Kind::Output } else { Kind::Input };
        let step = |shares: &[&Share<'_>]| {
            let mut all = Move::new(offers[0].1.action, kind);
            let taking =
                shares.iter().filter_map(|share| if let Share::Takes(one) = share { Some(*one) } else { None });
            let (outputs, inputs): (Vec<_>, Vec<_>) = taking.partition(|one| one.kind == Kind::Output);
            if kind == Kind::Output && outputs.is_empty() {
                all.parties.push(Party::new(Side::Sender, system));
            }
            all = outputs.into_iter().chain(inputs).fold(all, Move::join);
            for share in shares {
                if let Share::Rests(condition) = share {
                    all.require(When::Before, condition.clone());
                }
            }
            Some(all).filter(|all| !all.takers.is_empty())
        };
        if team == Team::Free {
            return Ok(offers.iter().filter_map(|(_, one)| step(&[&Share::Takes(one)])).collect());
        }
        let shares = |own: &'_ [(NodeId, Move)]| match team {
            Team::StateIndispensable => {
                !Expr::any(own.iter().map(|(_, one)| self.instance.is_enabled(one, Modality::May)))
            }
            _ => Expr::Const((team == Team::Any).into()),
        };
        let mut parts = Vec::new();
        for own in offers.chunk_by(|a, b| a.0 == b.0) {
            let rests = Some(shares(own)).filter(|rests| *rests != Expr::FALSE).map(|rests| Share::Rests(rests.into()));
            parts.push(own.iter().map(|(_, one)| Share::Takes(one)).chain(rests).collect::<Vec<_>>());
        }
        self.spend(system, count_picks(parts.iter().map(Vec::len).chain([parts.len()])))?;
        let mut moves = Vec::new();
        let Ok(()) = each_pick(&parts, |shares| {
            moves.extend(step(shares));
            Ok::<_, Infallible>(())
        });
        Ok(moves)
    }

    /// Reports why the parts are no strongly compatible I/O automata.
    pub(super) fn check_broadcast(&mut self, system: NodeId, members: &[Member]) -> Result<(), Failure> {
        let mut uses = BTreeMap::<Word, Vec<(Kind, NodeId)>>::new();
        for member in members {
            for one in member.open.values().flatten().chain(&self.closed[member.closed.clone()]) {
                uses.entry(one.action).or_default().push((one.kind, member.node));
            }
        }
        for (action, mut uses) in uses {
            uses.sort_unstable();
            uses.dedup();
            self.check_uses(system, self.actions.text(action), &uses);
        }
        members.iter().try_for_each(|member| self.check_receptive(system, member))
    }

    /// `uses` are the inputs, then the outputs, then the internal actions of one name.
    fn check_uses(&mut self, system: NodeId, action: &str, uses: &[(Kind, NodeId)]) {
        let name = |part: NodeId| &self.instance[part].name;
        let of_kind = |kind| uses.iter().filter(move |one| one.0 == kind).map(|one| one.1);
        // The elements of an array cannot rename their internal actions, which never meet.
        let array = |part: NodeId| name(part).rsplit_once('[').map_or(name(part).as_str(), |(array, _)| array);
        let (sender, keeper) = (of_kind(Kind::Output).next(), of_kind(Kind::Internal).next());
        let (part, message) = if let Some((first, second)) = sender.zip(of_kind(Kind::Output).nth(1)) {
            (second, format!("`{}` and `{}` both have the output `{action}`", name(first), name(second)))
        } else if let Some(part) = sender.filter(|&sender| of_kind(Kind::Input).any(|part| part == sender)) {
            (part, format!("`{}` has `{action}` as an input and as an output", name(part)))
        } else if let Some(keeper) = keeper
            && let Some(&(_, other)) = uses.iter().find(|one| one.0 != Kind::Internal || array(one.1) != array(keeper))
        {
            let also = if other == keeper {
                "it has it as an input or output".into()
            } else {
                format!("`{}` has it", name(other))
            };
            (keeper, format!("`{action}` is internal to `{}`, but {also} too", name(keeper)))
        } else {
            return;
        };
        let help = "the parts of `sync broadcast` must be strongly compatible: rename the action in one place";
        self.errors.error(message, self.part_span(system, part), help);
    }

    fn part_span(&self, system: NodeId, part: NodeId) -> Option<Span> {
        let Body::System(own) = &self.instance[system].definition?.body else { return None };
        let name = &self.instance[part].name;
        let is_it = |own: &str| name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
        own.parts.iter().find(|own| is_it(&own.name.text))?.name.span
    }

    /// Reports each input that the part refuses in a state that it can reach.
    fn check_receptive(&mut self, system: NodeId, member: &Member) -> Result<(), Failure> {
        if !self.receptive.insert(member.definition) {
            return Ok(());
        }
        let mut doubts = Vec::new();
        for (&action, moves) in &member.open {
            let inputs: Vec<_> = moves.iter().filter(|one| one.kind == Kind::Input).collect();
            let enabled: Vec<_> = inputs.iter().map(|one| self.instance.is_enabled(one, Modality::May)).collect();
            if !enabled.is_empty() && !enabled.contains(&Expr::TRUE) {
                doubts.push((action, Expr::any(enabled)));
            }
        }
        if doubts.is_empty() {
            return Ok(());
        }
        let mut refusals = BTreeMap::new();
        let moves: Vec<_> = self.closed[member.closed.clone()].iter().chain(member.open.values().flatten()).collect();
        let scope = (member.node, member.slots.clone());
        let product = self.instance.explore(scope, &moves, &mut self.scratch, self.budget, |id, state| {
            let refused = doubts.extract_if(.., |(_, enabled)| enabled.evaluate(state, &[]) == Ok(0));
            refusals.extend(refused.map(|(action, _)| (action, id)));
            !doubts.is_empty()
        })?;
        for (action, state) in refusals {
            let (part, action) = (&self.instance[member.node].name, self.actions.text(action));
            let state = self.instance.describe(member.node, &product, state);
            let message = format!("`{part}` is not input-enabled: it refuses `{action}` in {state}");
            let help = format!("under `sync broadcast` each state needs a transition on `{action}?`, if only a loop");
            self.errors.error(message, self.part_span(system, member.node), help);
        }
        Ok(())
    }
}
