//! Sets that share their parts: hash-consed Patricia trees (Okasaki and Gill, 1998).
//!
//! Equal sets have equal numbers, and a set that adds one key to another costs a logarithm. So the n growing sets
//! along a chain of silent steps take n log n room.

use rustc_hash::FxHashMap;

/// A set of keys, each of which may carry a set of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Set(u32);

impl Set {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// A leaf's key, or the bits above `bit` that all keys below share.
    prefix: u32,
    /// The bit that picks a half. A leaf has none, and its first half is the set that its key carries.
    bit: u32,
    halves: [Set; 2],
}

impl Node {
    /// The half that has room for another node.
    fn half_for(self, other: Self) -> Option<usize> {
        (self.bit > other.bit && above(other.prefix, self.bit) == self.prefix)
            .then_some(usize::from(other.prefix & self.bit != 0))
    }
}

fn above(key: u32, bit: u32) -> u32 {
    key & !(bit | (bit - 1))
}

const REMEMBERED_UNIONS: usize = 1 << 14;

pub(super) struct Sets {
    nodes: Vec<Node>,
    numbers: FxHashMap<Node, Set>,
    /// Recent operands with their union.
    unions: Vec<[Set; 3]>,
    /// Nodes looked at so far.
    pub work: usize,
}

impl Sets {
    pub fn new() -> Self {
        let unused = Node { prefix: 0, bit: 0, halves: [Set::EMPTY; 2] };
        let unions = vec![[Set::EMPTY; 3]; REMEMBERED_UNIONS];
        Self { nodes: vec![unused], numbers: FxHashMap::default(), unions, work: 0 }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.numbers.capacity() * size_of::<(Node, Set)>()
    }

    fn node(&mut self, node: Node) -> Set {
        self.work += 1;
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    pub fn single(&mut self, key: u32, carried: Set) -> Set {
        self.node(Node { prefix: key, bit: 0, halves: [carried, Set::EMPTY] })
    }

    /// A key of both carries the union of what it carries in each.
    pub fn union(&mut self, first: Set, second: Set) -> Set {
        let (first, second) = (first.min(second), first.max(second));
        if first == Set::EMPTY || first == second {
            return second;
        }
        let slot = (first.0.wrapping_mul(0x9E37_79B9) ^ second.0) as usize % REMEMBERED_UNIONS;
        if self.unions[slot][..2] == [first, second] {
            return self.unions[slot][2];
        }
        let (a, b) = (self.nodes[first.0 as usize], self.nodes[second.0 as usize]);
        let mut node = if a.bit >= b.bit { a } else { b };
        if (a.prefix, a.bit) == (b.prefix, b.bit) {
            node.halves = [0, 1].map(|half| self.union(a.halves[half], b.halves[half]));
        } else if let Some(half) = a.half_for(b) {
            node.halves[half] = self.union(a.halves[half], second);
        } else if let Some(half) = b.half_for(a) {
            node.halves[half] = self.union(b.halves[half], first);
        } else {
            let bit = 1 << (a.prefix ^ b.prefix).ilog2();
            let halves = if a.prefix & bit == 0 { [first, second] } else { [second, first] };
            node = Node { prefix: above(a.prefix, bit), bit, halves };
        }
        let union = match node {
            _ if node == a => first,
            _ if node == b => second,
            _ => self.node(node),
        };
        self.unions[slot] = [first, second, union];
        union
    }
}
