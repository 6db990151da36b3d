//! Composition by `bind` and `expose`.

use std::rc::Rc;

use model::{Expr, Side};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instance::NodeId;
use super::moves::{Move, Open, When, Word};
use super::policies::{Offers, Queues};
use super::queue::QueueId;
use super::{Composer, Member};
use crate::Kind;
use crate::arch::{Bind, Condition, Exposure, Failure, Name, Policy, System};

/// A move of the system, by the positions of the offers that it is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    Open(usize),
    Pair(usize, usize),
    Queued(usize, QueueId),
}

struct Linker<'c, 'h, 'd> {
    composer: &'c mut Composer<'h, 'd>,
    system: NodeId,
    offers: Offers,
    /// For each input and output, who receives or sends it in which offer, in ascending order.
    index: FxHashMap<(Word, Kind), Vec<(NodeId, usize)>>,
    /// Each with the conditions of the lines that ask for it.
    links: Vec<(Link, Vec<Rc<Expr>>)>,
    positions: FxHashMap<Link, usize>,
    queues: Queues,
    /// The places that have an error. A loop repeats them.
    blamed: FxHashSet<Option<base::Span>>,
}

impl Composer<'_, '_> {
    pub(super) fn by_links(&mut self, node: NodeId, system: &System, members: Vec<Member>) -> Result<Open, Failure> {
        let offers = |Member { node, open, .. }| open.into_values().flatten().map(move |one| (node, one));
        let offers: Offers = members.into_iter().flat_map(offers).collect();
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (at, (_, one)) in offers.iter().enumerate() {
            let parties = one.on_side(if one.kind == Kind::Output { Side::Sender } else { Side::Receiver });
            index.entry((one.action, one.kind)).or_default().extend(parties.map(|party| (party.node, at)));
        }
        index.values_mut().for_each(|list| list.sort_unstable());
        let (links, positions, queues, blamed) = Default::default();
        let mut linker = Linker { composer: self, system: node, offers, index, links, positions, queues, blamed };
        for bind in &system.binds {
            linker.once(&bind.sender, |linker| linker.bind(bind, system.policy))?;
        }
        for exposure in &system.exposures {
            linker.once(&exposure.part, |linker| linker.expose(exposure))?;
        }
        Ok(linker.finish())
    }
}

impl Linker<'_, '_, '_> {
    /// Adds the links of a line, unless an earlier turn of its loop had an error.
    fn once(&mut self, first: &Name, add: impl FnOnce(&mut Self) -> Result<(), Failure>) -> Result<(), Failure> {
        let errors = self.composer.errors.count();
        if first.span.is_none() || !self.blamed.contains(&first.span) {
            add(self)?;
        }
        self.blamed.extend((self.composer.errors.count() > errors).then_some(first.span));
        Ok(())
    }

    fn find(&mut self, path: &Name) -> Vec<NodeId> {
        self.composer.instance.find(self.system, path, &mut self.composer.errors).unwrap_or_default()
    }

    fn condition(&mut self, when: &Option<Condition>) -> Rc<Expr> {
        let Composer { instance, errors, .. } = &mut *self.composer;
        Rc::new(when.as_ref().and_then(|when| instance.condition(self.system, when, errors)).unwrap_or_default())
    }

    fn add(&mut self, link: Link, when: &Rc<Expr>) {
        let at = *self.positions.entry(link).or_insert(self.links.len());
        if at == self.links.len() {
            self.links.push((link, Vec::new()));
        }
        self.links[at].1.push(when.clone());
    }

    /// The offers in which something inside one of the nodes sends or receives the action, each with that node.
    fn offered(&self, nodes: &[NodeId], action: Option<Word>, kind: Kind) -> Vec<(NodeId, usize)> {
        let all = action.and_then(|action| self.index.get(&(action, kind))).map_or(&[][..], Vec::as_slice);
        let before = |bound: NodeId| all.partition_point(|(party, _)| *party < bound);
        let inside = |&node: &NodeId| {
            all[before(node)..before(self.composer.instance[node].end)].iter().map(move |&(_, offer)| (node, offer))
        };
        nodes.iter().flat_map(inside).collect()
    }

    /// As [`Self::offered`] for each of the kinds, with an error if there is none.
    fn wanted(&mut self, path: &Name, nodes: &[NodeId], action: &Name, kinds: &[Kind]) -> Vec<(NodeId, usize)> {
        let word = self.composer.actions.get(&action.text);
        let found: Vec<_> = kinds.iter().flat_map(|&kind| self.offered(nodes, word, kind)).collect();
        let instance = &self.composer.instance;
        let Some(&node) = nodes.first().filter(|_| found.is_empty()) else { return found };
        let mut outwards = std::iter::successors(Some(node), |&inner| instance[inner].parent);
        let part = outwards.find(|&outer| instance[outer].parent == Some(self.system)).unwrap_or(node);
        if instance[part].is_damaged {
            return found;
        }
        let noun = |kinds: &[Kind]| match kinds {
            [Kind::Input] => "input",
            [Kind::Output] => "output",
            _ => "input or output",
        };
        let message = format!("`{}` has no {} `{}`", path.text, noun(kinds), action.text);
        let other = [Kind::Input, Kind::Output].into_iter().find(|&kind| !self.offered(nodes, word, kind).is_empty());
        let inner = instance.leaves_in(node).iter().flat_map(|leaf| leaf.table.automaton.actions());
        let inner: Vec<_> = inner.take(10_000).filter(|own| own.name == action.text).map(|own| own.kind).collect();
        let errors = &mut self.composer.errors;
        if let Some(other) = other {
            errors.error(message, action.span, format!("it has it as an {}", noun(&[other])));
        } else if inner.iter().any(|kind| kinds.contains(kind)) {
            let name = &instance[part].name;
            errors.error(message, action.span, format!("it is not open outside `{name}`: `expose` it in there"));
        } else if inner.contains(&Kind::Internal) {
            errors.error(message, action.span, "it is internal: give it a `?` or `!` in its automaton");
        } else {
            let own = self.offers.iter().map(|(_, one)| one).filter(|one| {
                kinds.contains(&one.kind) && one.parties.iter().any(|party| instance.contains(node, party.node))
            });
            errors.unknown(message, (&action.text, action.span), own.map(|one| self.composer.actions.text(one.action)));
        }
        found
    }

    fn bind(&mut self, bind: &Bind, policy: Policy) -> Result<(), Failure> {
        let (senders, receivers, when) =
            (self.find(&bind.sender), self.find(&bind.receiver), self.condition(&bind.when));
        for action in &bind.actions {
            let outputs = self.wanted(&bind.sender, &senders, action, &[Kind::Output]);
            if outputs.is_empty() && !senders.is_empty() {
                continue;
            }
            let inputs = self.wanted(&bind.receiver, &receivers, action, &[Kind::Input]);
            self.composer.spend(self.system, outputs.len() as u64 * inputs.len() as u64)?;
            // An array that is bound to itself may have just one element.
            let mut is_sound = outputs.is_empty() || inputs.is_empty() || self.is_whole_array(&bind.sender, &senders);
            for (&(from, output), &(to, input)) in
                outputs.iter().flat_map(|one| inputs.iter().map(move |other| (one, other)))
            {
                if let Policy::Buffered(capacity) = policy {
                    // A part may write to itself through a queue, but only where a line names it on both sides.
                    if from != to || senders.len() == 1 && !self.is_whole_array(&bind.sender, &senders) {
                        let queue = self.composer.queue(self.system, [from, to], capacity, &mut self.queues)?;
                        self.add(Link::Queued(output, queue), &when);
                        self.add(Link::Queued(input, queue), &Rc::default());
                    }
                    is_sound = true;
                } else if self.offers[output].0 != self.offers[input].0 {
                    self.add(Link::Pair(output, input), &when);
                    is_sound = true;
                }
            }
            if !is_sound {
                let part = &self.composer.instance[self.offers[outputs[0].1].0].name;
                let message = format!("both ends of this bind are in `{part}`");
                self.composer.errors.error(
                    message,
                    bind.receiver.span,
                    "a bind joins two different parts of its system",
                );
            }
        }
        Ok(())
    }

    fn is_whole_array(&self, path: &Name, nodes: &[NodeId]) -> bool {
        let first = &self.composer.instance[nodes[0]];
        first.parent == Some(self.system) && first.name != path.text
    }

    fn expose(&mut self, exposure: &Exposure) -> Result<(), Failure> {
        let (nodes, when) = (self.find(&exposure.part), self.condition(&exposure.when));
        for (action, kind) in &exposure.actions {
            let kinds = kind.as_ref().map_or(&[Kind::Input, Kind::Output][..], std::slice::from_ref);
            let offers = self.wanted(&exposure.part, &nodes, action, kinds);
            self.composer.spend(self.system, offers.len() as u64)?;
            offers.into_iter().for_each(|(_, offer)| self.add(Link::Open(offer), &when));
        }
        Ok(())
    }

    fn finish(self) -> Open {
        let Self { composer, offers, links, .. } = self;
        let mut open = Open::default();
        for (link, mut conditions) in links {
            let mut one = match link {
                Link::Open(offer) => offers[offer].1.clone(),
                Link::Pair(output, input) => Move::synchronise(&offers[output].1, &offers[input].1),
                Link::Queued(offer, queue) => composer.instance.through(queue, &offers[offer].1),
            };
            conditions.dedup_by(|a, b| Rc::ptr_eq(a, b));
            match &conditions[..] {
                _ if conditions.iter().any(|condition| **condition == Expr::TRUE) => {}
                [only] => one.require(When::Before, only.clone()),
                _ => one.require(When::Before, Expr::any(conditions.iter().map(|condition| Expr::clone(condition)))),
            }
            if one.kind == Kind::Internal { &mut composer.closed } else { open.entry(one.action).or_default() }
                .push(one);
        }
        open
    }
}
