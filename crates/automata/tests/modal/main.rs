//! The algorithms against naive twins that follow the definitions, and against the theorems about them.

mod compatibility;
mod minimize;
mod naive;
mod random;
mod refinement;
mod shapes;
mod theorems;
