//! The FIFO queues of `sync buffered`. Messages stand in the first cells, and 0 is an empty cell.

use model::{BinaryOp, Expr, Range, Side, Slot, SlotId, Stmt, Symbol};
use rustc_hash::FxHashMap;

use super::instance::{Instance, NodeId, Role};
use super::moves::{Move, Party, Word, Words};
use crate::Kind;

base::index_type!(QueueId);

pub struct Queue {
    pub node: NodeId,
    first: SlotId,
    capacity: u32,
    /// The value of a cell that holds each message.
    codes: FxHashMap<Word, i64>,
}

/// The message of a move enters or leaves a queue.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Transfer {
    queue: QueueId,
    code: i64,
    is_push: bool,
}

impl Instance<'_> {
    /// Adds the queue from one node of a system to another.
    pub fn add_queue(&mut self, system: NodeId, [from, to]: [NodeId; 2], capacity: u32) -> QueueId {
        let mut group = "queue".to_owned();
        while self[system].parts.as_ref().is_some_and(|parts| parts.by_name.contains_key(&*group)) {
            group.push('_');
        }
        let name = format!("{group}.{}.{}", self.path_from(Some(system), from), self.path_from(Some(system), to));
        let (node, first) = (self.add(name, Some(system), Role::Queue), SlotId::at(self.slots.len()));
        let path = self.path(node);
        self.slots.extend((0..capacity).map(|at| super::slot(format!("{path}[{at}]"), model::Kind::Int, 1, 0)));
        self.queues.push(Queue { node, first, capacity, codes: FxHashMap::default() });
        QueueId::at(self.queues.len() - 1)
    }

    /// The step in which an output puts its message into the queue, or an input takes it out.
    pub fn through(&mut self, id: QueueId, open: &Move) -> Move {
        let queue = &mut self.queues[id.index()];
        let next = queue.codes.len() as i64 + 1;
        let (code, is_push) = (*queue.codes.entry(open.action).or_insert(next), open.kind == Kind::Output);
        let mut closed = Move::new(open.action, Kind::Internal).join(open);
        closed.parties.push(Party::new(if is_push { Side::Receiver } else { Side::Sender }, queue.node));
        Move { transfer: Some(Transfer { queue: id, code, is_push }), ..closed }
    }
}

impl Queue {
    fn cell(&self, at: u32) -> SlotId {
        SlotId(self.first.0 + at)
    }

    fn is_free(&self, at: u32) -> Expr {
        Expr::equal(self.cell(at), 0)
    }

    pub fn is_empty(&self) -> Expr {
        self.is_free(0)
    }

    /// The number of messages, which is known to be from `least` to `most`.
    fn count(&self, least: u32, most: u32) -> Expr {
        if least == most {
            return Expr::Const(least.into());
        }
        let middle = least.midpoint(most);
        Expr::select(self.is_free(middle), self.count(least, middle), self.count(middle + 1, most))
    }

    /// Gives the cells their messages, once all are known.
    pub fn finish(&self, path: &str, actions: &Words<'_>, slots: &mut [Slot]) -> Symbol {
        let mut names = vec!["(empty)".to_owned(); self.codes.len() + 1];
        self.codes.iter().for_each(|(&word, &code)| names[code as usize] = actions.text(word).into());
        let (range, kind) = (Range::new(0, self.codes.len() as i64), model::Kind::Enum(names.into()));
        for slot in &mut slots[self.first.index()..][..self.capacity as usize] {
            (slot.range, slot.kind) = (range, kind.clone());
        }
        Symbol { name: format!("{path}.count"), kind: model::Kind::Int, value: self.count(0, self.capacity) }
    }
}

impl Transfer {
    pub fn size(self, queues: &[Queue]) -> usize {
        queues[self.queue.index()].capacity as usize
    }

    pub fn guard(self, queues: &[Queue]) -> Expr {
        let queue = &queues[self.queue.index()];
        if self.is_push { queue.is_free(queue.capacity - 1) } else { Expr::equal(queue.first, self.code) }
    }

    pub fn effect(self, queues: &[Queue]) -> Vec<Stmt> {
        let queue = &queues[self.queue.index()];
        let last = queue.capacity - 1;
        if !self.is_push {
            let shift = (0..last).map(|at| Stmt::assign(queue.cell(at), queue.cell(at + 1)));
            return shift.chain([Stmt::assign(queue.cell(last), 0)]).collect();
        }
        // From the back, so that only the first free cell is filled.
        let fill = |at: u32| {
            let before = at.checked_sub(1).map(|before| Expr::binary(BinaryOp::Ne, queue.cell(before), 0));
            let is_next = Expr::all(before.into_iter().chain([queue.is_free(at)]));
            Stmt::If(is_next, vec![Stmt::assign(queue.cell(at), self.code)], Vec::new())
        };
        (0..=last).rev().map(fill).collect()
    }
}
