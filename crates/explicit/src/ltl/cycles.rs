//! The components of a product that hold a run which counts.

use std::ops::ControlFlow;

use base::Stop;
use base::components::{BYTES_EACH, Digraph, components};

use super::dues::Dues;
use super::product::{Product, Vertex};
use super::sweeps::Bits;

/// What trimming leaves of a product, with its vertices numbered densely.
struct Core<'p, 'a> {
    product: &'p Product<'a>,
    alive: Bits,
    /// For each word of `alive`, how many vertices come before it.
    ranks: Vec<u32>,
    vertices: Vec<Vertex>,
}

impl Core<'_, '_> {
    #[inline(always)]
    fn number(&self, vertex: Vertex) -> Option<u32> {
        let below = self.alive.word(vertex / 64) << (63 - vertex % 64);
        (below >> 63 == 1).then(|| self.ranks[vertex / 64] + below.count_ones() - 1)
    }
}

impl Digraph for Core<'_, '_> {
    fn vertices(&self) -> usize {
        self.vertices.len()
    }

    #[inline(always)]
    fn arcs_from<B>(
        &self,
        number: u32,
        from: u64,
        mut visit: impl FnMut(u64, u32) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        self.product.arcs(self.vertices[number as usize], true, from, |arc| {
            self.number(arc.target).map_or(ControlFlow::Continue(()), |next| visit(arc.position, next))
        })
    }
}

pub struct Cycles<'p, 'a> {
    core: Core<'p, 'a>,
    /// For each vertex of the core, 0 or else a number that it shares with its accepting component alone.
    knots: Vec<u32>,
}

impl<'p, 'a> Cycles<'p, 'a> {
    /// Looks within `alive`, and gives nothing if there is no such component.
    pub fn find(product: &'p Product<'a>, alive: Bits) -> Result<Option<Self>, Stop> {
        product.trim(&alive)?;
        let count: usize = alive.words().map(|word| word.count_ones() as usize).sum();
        if count == 0 {
            return Ok(None);
        }
        let last = u32::try_from(count + 1).map_err(|_| Stop::States(u32::MAX.into()))? - 1;
        product.space.require_bytes(alive.words().len() * 12 + count * (12 + BYTES_EACH))?;
        let ranks = alive.words().scan(0, |before, word| Some(std::mem::replace(before, *before + word.count_ones())));
        let core = Core { product, ranks: ranks.collect(), vertices: alive.members().collect(), alive };

        let (mut knots, mut dues, mut is_found) = (vec![0; count], Dues::new(product), false);
        components(&core, product.space.shared.setting.budget, 0..last, |members, is_member| {
            dues.reset();
            let pays_the_rest = |&member: &u32| {
                let vertex = core.vertices[member as usize];
                let mut is_on_cycle = false;
                product.each_arc(vertex, true, |arc| {
                    if core.number(arc.target).is_some_and(is_member) {
                        dues.take(vertex, arc);
                        is_on_cycle = true;
                    }
                });
                if is_on_cycle {
                    dues.visit(vertex);
                }
                dues.are_paid()
            };
            if members.iter().any(pays_the_rest) {
                members.iter().for_each(|&member| knots[member as usize] = members[0] + 1);
                is_found = true;
            }
        })?;
        Ok(is_found.then_some(Self { core, knots }))
    }

    /// The accepting component that the vertex is in.
    pub fn knot(&self, vertex: Vertex) -> Option<u32> {
        self.core.number(vertex).map(|number| self.knots[number as usize]).filter(|&knot| knot != 0)
    }
}
