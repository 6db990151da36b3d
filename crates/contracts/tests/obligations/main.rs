//! Models go in, and obligations come out.

mod composites;
mod errors;
mod leaves;
mod random;
mod support;
