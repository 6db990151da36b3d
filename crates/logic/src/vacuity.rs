//! The atoms that can make a property hold for no good reason (after Beer, Ben-David, Eisner and Rodeh, 2001).

use crate::Ctl;

impl<A> Ctl<A> {
    /// The atoms for which putting false makes another atom irrelevant, such as `a` in `AG (a -> AF b)`.
    pub fn pivots(&self) -> Vec<&A> {
        let mut found = Vec::new();
        self.find_pivots([false; 2], &mut found);
        found
    }

    /// `masks[v]` tells whether this part being the constant `v` makes an atom outside it irrelevant.
    fn find_pivots<'a>(&'a self, masks: [bool; 2], found: &mut Vec<&'a A>) {
        match self {
            Self::Atom(atom) if masks[0] => found.push(atom),
            Self::Atom(_) | Self::Deadlock => {}
            Self::Not(a) => a.find_pivots([masks[1], masks[0]], found),
            Self::And(parts) | Self::Or(parts) => {
                let deciding = usize::from(matches!(self, Self::Or(_)));
                let open = parts.iter().filter(|part| !part.is_constant()).count();
                let mut inner = masks;
                if open > 1 {
                    inner = [false; 2];
                    inner[deciding] = true;
                }
                parts.iter().for_each(|part| part.find_pivots(inner, found));
            }
            Self::Iff(a, b) => [a, b].into_iter().for_each(|part| part.find_pivots([false; 2], found)),
            Self::Next(_, a) | Self::Finally(_, _, a) | Self::Globally(_, _, a) => a.find_pivots(masks, found),
            Self::Until(_, a, b) => {
                a.find_pivots([false; 2], found);
                b.find_pivots(if a.is_constant() { masks } else { [true; 2] }, found);
            }
        }
    }

    fn is_constant(&self) -> bool {
        matches!(self, Self::And(parts) | Self::Or(parts) if parts.is_empty())
    }
}
