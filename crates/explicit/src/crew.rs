//! The threads of a search. They start at the first job worth sharing, so a small model never pays for them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base::limits::DEEP_STACK_BYTES;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub struct Crew {
    size: usize,
    /// Everyone but the calling thread.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Crew {
    pub fn new(size: usize) -> Self {
        Self { size: size.clamp(1, 1024), pool: OnceLock::new() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Runs `work` on each of `hands` at once, and waits for all.
    pub fn together<T: Send>(&self, hands: &mut [T], work: impl Fn(&mut T) + Sync) {
        let start = || ThreadPoolBuilder::new().num_threads(self.size - 1).stack_size(DEEP_STACK_BYTES).build().ok();
        if let [own, others @ ..] = hands
            && !others.is_empty()
            && let Some(pool) = self.pool.get_or_init(start)
        {
            let work = &work;
            pool.in_place_scope(|scope| {
                others.iter_mut().for_each(|hand| scope.spawn(move |_| work(hand)));
                work(own);
            });
        } else {
            hands.iter_mut().for_each(work);
        }
    }

    /// Runs `job` on each number below `jobs`, starting them in order.
    pub fn for_each(&self, jobs: usize, job: impl Fn(usize) + Sync) {
        let next = AtomicUsize::new(0);
        self.together(&mut vec![(); self.size.min(jobs)], |()| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&at| at < jobs).for_each(&job);
        });
    }
}
