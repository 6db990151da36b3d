//! One cache line of keys, compared all at once with whichever vector instructions the processor has.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

pub const BUCKET_BYTES: usize = 64;
pub const LANES: usize = 8;
pub const HALF_LANES: usize = 16;

/// How many keys ahead to prefetch. The cache miss is the cost of a lookup.
pub const AHEAD: usize = 128;

/// Filled from the front. Zero is an empty lane.
pub type Bucket = [AtomicU64; LANES];

/// The same, with lanes of half the width.
pub type HalfBucket = [AtomicU32; HALF_LANES];

/// Past five sixths, too many lookups need a second cache line.
pub fn capacity_of(buckets: usize, lanes: usize) -> usize {
    buckets * lanes / 6 * 5
}

pub fn buckets_for(keys: usize, lanes: usize) -> usize {
    keys * 6 / 5 / lanes + 2
}

#[inline(always)]
pub fn mix(key: u64) -> u64 {
    let product = u128::from(key) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// A bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub equal: u32,
    pub empty: u32,
}

pub trait Compare: Copy {
    fn lanes(self, bucket: &Bucket, key: u64) -> Lanes;

    /// A lane is equal if its bits under `mask` are.
    fn half_lanes(self, bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes;
}

/// Work that is compiled once for each way to compare. Its `run` must be `#[inline(always)]`.
pub trait Vectorised {
    type Output;
    fn run(self, compare: impl Compare) -> Self::Output;
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Compare for Portable {
    #[inline(always)]
    fn lanes(self, bucket: &Bucket, key: u64) -> Lanes {
        one_by_one(bucket.iter().map(|cell| cell.load(Relaxed)), key, u64::MAX)
    }

    #[inline(always)]
    fn half_lanes(self, bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes {
        one_by_one(bucket.iter().map(|cell| cell.load(Relaxed).into()), bits.into(), mask.into())
    }
}

#[inline(always)]
fn one_by_one(held: impl Iterator<Item = u64>, bits: u64, mask: u64) -> Lanes {
    let mut lanes = Lanes { equal: 0, empty: 0 };
    for (lane, held) in held.enumerate() {
        lanes.equal |= u32::from(held & mask == bits) << lane;
        lanes.empty |= u32::from(held == 0) << lane;
    }
    lanes
}

#[inline(always)]
pub fn vectorised<W: Vectorised>(work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if x86::has_avx512() {
        // SAFETY: the processor has the features.
        return unsafe { x86::with_avx512(work) };
    } else if x86::has_avx2() {
        // SAFETY: the processor has the features.
        return unsafe { x86::with_avx2(work) };
    }
    work.run(Portable)
}

#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// The loads are in assembly because Rust has no atomic vector load, and other threads write the lanes.
/// The processor reads each aligned lane whole, which is all that is needed.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;
    use std::arch::x86_64::*;

    use super::{Bucket, Compare, HalfBucket, Lanes, Vectorised};

    #[derive(Clone, Copy)]
    struct Avx512;
    #[derive(Clone, Copy)]
    struct Avx2;

    #[inline(always)]
    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2")
    }

    #[inline(always)]
    pub fn has_avx512() -> bool {
        has_avx2() && is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq")
    }

    #[target_feature(enable = "avx512f,avx512dq,bmi1,bmi2")]
    pub fn with_avx512<W: Vectorised>(work: W) -> W::Output {
        work.run(Avx512)
    }

    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub fn with_avx2<W: Vectorised>(work: W) -> W::Output {
        work.run(Avx2)
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn load_512<B>(bucket: &B) -> __m512i {
        const { assert!(size_of::<B>() == 64) };
        let held;
        // SAFETY: the bucket is 64 readable bytes.
        unsafe { asm!("vmovdqu64 {}, [{}]", out(zmm_reg) held, in(reg) bucket, options(nostack, readonly)) };
        held
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn load_256<B>(bucket: &B) -> [__m256i; 2] {
        const { assert!(size_of::<B>() == 64) };
        let (low, high);
        // SAFETY: the bucket is 64 readable bytes.
        unsafe {
            asm!("vmovdqu {0}, [{2}]", "vmovdqu {1}, [{2} + 32]",
                out(ymm_reg) low, out(ymm_reg) high, in(reg) bucket, options(nostack, readonly));
        }
        [low, high]
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn lanes_512(bucket: &Bucket, key: u64) -> Lanes {
        let held = load_512(bucket);
        let equal = _mm512_cmpeq_epi64_mask(held, _mm512_set1_epi64(key as i64));
        Lanes { equal: equal.into(), empty: _mm512_testn_epi64_mask(held, held).into() }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn lanes_256(bucket: &Bucket, key: u64) -> Lanes {
        let [low, high] = load_256(bucket);
        let holding = |value: u64| {
            let wanted = _mm256_set1_epi64x(value as i64);
            let half = |held| _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(held, wanted))) as u32;
            half(low) | half(high) << 4
        };
        Lanes { equal: holding(key), empty: holding(0) }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn half_lanes_512(bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes {
        let held = load_512(bucket);
        let masked = _mm512_and_si512(held, _mm512_set1_epi32(mask as i32));
        let equal = _mm512_cmpeq_epi32_mask(masked, _mm512_set1_epi32(bits as i32));
        Lanes { equal: equal.into(), empty: _mm512_testn_epi32_mask(held, held).into() }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn half_lanes_256(bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes {
        let [low, high] = load_256(bucket);
        let holding = |bits: u32, mask: u32| {
            let (wanted, mask) = (_mm256_set1_epi32(bits as i32), _mm256_set1_epi32(mask as i32));
            let equal = |held| _mm256_cmpeq_epi32(_mm256_and_si256(held, mask), wanted);
            let half = |held| _mm256_movemask_ps(_mm256_castsi256_ps(equal(held))) as u32;
            half(low) | half(high) << 8
        };
        Lanes { equal: holding(bits, mask), empty: holding(0, u32::MAX) }
    }

    impl Compare for Avx512 {
        #[inline(always)]
        fn lanes(self, bucket: &Bucket, key: u64) -> Lanes {
            // SAFETY: only `with_avx512` makes this value.
            unsafe { lanes_512(bucket, key) }
        }

        #[inline(always)]
        fn half_lanes(self, bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes {
            // SAFETY: as above.
            unsafe { half_lanes_512(bucket, bits, mask) }
        }
    }

    impl Compare for Avx2 {
        #[inline(always)]
        fn lanes(self, bucket: &Bucket, key: u64) -> Lanes {
            // SAFETY: only `with_avx2` makes this value.
            unsafe { lanes_256(bucket, key) }
        }

        #[inline(always)]
        fn half_lanes(self, bucket: &HalfBucket, bits: u32, mask: u32) -> Lanes {
            // SAFETY: as above.
            unsafe { half_lanes_256(bucket, bits, mask) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct Once<'a>(&'a Bucket, &'a HalfBucket, u64);

    impl Vectorised for Once<'_> {
        type Output = [Lanes; 2];

        fn run(self, compare: impl Compare) -> [Lanes; 2] {
            [compare.lanes(self.0, self.2), compare.half_lanes(self.1, self.2 as u32 & !6, !6)]
        }
    }

    #[test]
    fn vector_instructions_agree_with_the_portable_loop() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut pick = || [0, 1, 2, 1 << 32, u64::MAX][random.usize(..5)];
            let (bucket, key) = (std::array::from_fn(|_| AtomicU64::new(pick())), pick());
            let halves = std::array::from_fn(|_| AtomicU32::new(pick() as u32));
            let once = Once(&bucket, &halves, key);
            let expected = once.run(Portable);
            assert_eq!(vectorised(once), expected);
            #[cfg(target_arch = "x86_64")]
            if x86::has_avx2() {
                // SAFETY: the processor has the features.
                assert_eq!(unsafe { x86::with_avx2(once) }, expected);
            }
        }
    }
}
