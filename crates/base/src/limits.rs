//! The stated limits on input, and the stack that input within them needs.

/// The deepest nesting of expressions, statements, property values or components.
pub const MAX_NESTING: usize = 10_000;

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// The most components in one instance.
pub const MAX_COMPONENTS: usize = 1_000_000;

/// Enough stack to recurse over [`MAX_NESTING`] levels. Only the pages that are touched cost memory.
pub const DEEP_STACK_BYTES: usize = if cfg!(debug_assertions) { 1 << 29 } else { 1 << 27 };

/// Runs `work` on a stack of [`DEEP_STACK_BYTES`].
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(DEEP_STACK_BYTES / 2, DEEP_STACK_BYTES, work)
}
