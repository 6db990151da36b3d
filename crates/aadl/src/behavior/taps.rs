//! Taps, which let a temporal property see what passes through a port.

use base::Span;
use model::{Network, SlotId};

/// `in port:signal` or `out port:signal`.
#[derive(Clone, Debug)]
pub struct Tap {
    /// Its path from the root, such as `node[2].bus.ready`.
    pub port: String,
    pub is_input: bool,
    /// An enumerator, a Boolean or a number.
    pub signal: Option<(String, Span)>,
    pub span: Span,
}

/// What a tap sums up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cycle {
    /// The last step. The rules and their choices are those of the network without taps.
    #[default]
    Step,
    /// The last job of the root, whose inputs are all free. Its start-up counts as a job only if it sends.
    Dispatch,
}

#[derive(Clone, Debug)]
pub struct Tapped {
    pub network: Network,
    /// A hidden flag for each tap.
    pub taps: Vec<SlotId>,
    /// Under [`Cycle::Dispatch`], a flag that is set just after a job has ended. Until then the taps tell what the
    /// job has done so far.
    pub cycle_end: Option<SlotId>,
}
