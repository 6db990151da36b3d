//! One thread's latest keys. Independent steps commute, so most successors were generated a moment ago, and a
//! table that stays in the cache spares their lookups in the store.

#[derive(Default)]
pub struct Recent {
    keys: Vec<u64>,
}

const BITS: u32 = 15;

#[inline(always)]
fn position(key: u64) -> usize {
    (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - BITS)) as usize
}

impl Recent {
    /// Needed whenever keys that passed were not stored, or keys change their meaning.
    pub fn clear(&mut self) {
        self.keys.clear();
    }

    /// Moves to the front the keys that have not passed lately, and counts them.
    #[inline]
    pub fn drop_repeats(&mut self, keys: &mut [u64]) -> usize {
        if self.keys.is_empty() {
            self.keys.resize(1 << BITS, 0);
            // Every other position already holds a key that does not belong there.
            self.keys[position(0)] = 1;
        }
        let (recent, mut kept) = (&mut self.keys[..1 << BITS], 0);
        for at in 0..keys.len() {
            let key = keys[at];
            keys[kept] = key;
            kept += usize::from(std::mem::replace(&mut recent[position(key)], key) != key);
        }
        kept
    }
}
