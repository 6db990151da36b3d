//! One cache line of keys, compared all at once with whichever vector instructions the processor has.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const LANES: usize = 8;

/// Filled from the front. Zero is an empty lane.
pub type Bucket = [AtomicU64; LANES];

/// A bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub equal: u32,
    pub empty: u32,
}

pub trait Compare: Copy {
    fn lanes(self, bucket: &Bucket, key: u64) -> Lanes;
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
        let mut lanes = Lanes { equal: 0, empty: 0 };
        for (lane, cell) in bucket.iter().enumerate() {
            let held = cell.load(Relaxed);
            lanes.equal |= u32::from(held == key) << lane;
            lanes.empty |= u32::from(held == 0) << lane;
        }
        lanes
    }
}

#[inline(always)]
pub fn vectorised<W: Vectorised>(work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has the feature.
        return unsafe { x86::with_avx512(work) };
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature.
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

    use super::{Bucket, Compare, Lanes, Vectorised};

    #[derive(Clone, Copy)]
    struct Avx512;
    #[derive(Clone, Copy)]
    struct Avx2;

    #[target_feature(enable = "avx512f")]
    pub fn with_avx512<W: Vectorised>(work: W) -> W::Output {
        work.run(Avx512)
    }

    #[target_feature(enable = "avx2")]
    pub fn with_avx2<W: Vectorised>(work: W) -> W::Output {
        work.run(Avx2)
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn lanes_512(bucket: &Bucket, key: u64) -> Lanes {
        let held: __m512i;
        // SAFETY: the bucket is 64 readable bytes.
        unsafe { asm!("vmovdqu64 {}, [{}]", out(zmm_reg) held, in(reg) bucket, options(nostack, readonly)) };
        let equal = _mm512_cmpeq_epi64_mask(held, _mm512_set1_epi64(key as i64));
        Lanes { equal: equal.into(), empty: _mm512_testn_epi64_mask(held, held).into() }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn lanes_256(bucket: &Bucket, key: u64) -> Lanes {
        let (low, high): (__m256i, __m256i);
        // SAFETY: the bucket is 64 readable bytes.
        unsafe {
            asm!("vmovdqu {0}, [{2}]", "vmovdqu {1}, [{2} + 32]",
                out(ymm_reg) low, out(ymm_reg) high, in(reg) bucket, options(nostack, readonly));
        }
        let holding = |value: u64| {
            let wanted = _mm256_set1_epi64x(value as i64);
            let half = |held| _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(held, wanted))) as u32;
            half(low) | half(high) << 4
        };
        Lanes { equal: holding(key), empty: holding(0) }
    }

    impl Compare for Avx512 {
        #[inline(always)]
        fn lanes(self, bucket: &Bucket, key: u64) -> Lanes {
            // SAFETY: only `with_avx512` makes this value.
            unsafe { lanes_512(bucket, key) }
        }
    }

    impl Compare for Avx2 {
        #[inline(always)]
        fn lanes(self, bucket: &Bucket, key: u64) -> Lanes {
            // SAFETY: only `with_avx2` makes this value.
            unsafe { lanes_256(bucket, key) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Once<'a>(&'a Bucket, u64);

    impl Vectorised for Once<'_> {
        type Output = Lanes;

        fn run(self, compare: impl Compare) -> Lanes {
            compare.lanes(self.0, self.1)
        }
    }

    #[test]
    fn vector_instructions_agree_with_the_portable_loop() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut pick = || [0, 1, 1 << 32, u64::MAX][random.usize(..4)];
            let (bucket, key) = (std::array::from_fn(|_| AtomicU64::new(pick())), pick());
            let expected = Portable.lanes(&bucket, key);
            assert_eq!(vectorised(Once(&bucket, key)), expected);
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                // SAFETY: the processor has the feature.
                assert_eq!(unsafe { x86::with_avx2(Once(&bucket, key)) }, expected);
            }
        }
    }
}
