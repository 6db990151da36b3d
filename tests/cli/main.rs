//! The `archcheck` binary, used as people and scripts use it.

#[cfg(unix)]
mod docs;
mod dve;
mod examples;
mod inputs;
mod limits;
mod linear;
mod projects;
mod properties;
mod search;
mod simulate;
mod support;
mod timed;
