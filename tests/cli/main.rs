//! The `archcheck` binary, used as people and scripts use it.

#[cfg(unix)]
mod docs;
mod examples;
mod inputs;
mod limits;
mod properties;
mod search;
mod simulate;
mod support;
mod timed;
