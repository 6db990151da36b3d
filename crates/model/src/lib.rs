//! The network of slots and rules that every notation lowers to, and its reference interpreter.

mod expr;
mod interpreter;
pub mod interval;
mod network;
mod operator;
mod prepare;
mod rule;
mod trace;

pub use expr::Expr;
pub use interpreter::{Failure, Firing, Interpreter, MAX_COMBINATIONS, MAX_ITERATIONS, Outcome, State};
pub use network::{
    Clock, Component, ComponentId, Fault, FaultId, FaultKind, FreeId, FreeValue, Kind, Mark, MarkId, MarkKind, Network,
    Range, Slot, SlotId, Symbol,
};
pub use operator::{BinaryOp, UnaryOp};
pub use prepare::Focus;
pub use rule::{Choices, Label, LocalId, Modality, Place, Rule, RuleId, Side, Stmt};
pub use trace::{End, Mismatch, Run, Step, Trace};
