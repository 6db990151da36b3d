//! Taps, which let a temporal property see what passes through a port.

use base::Span;
use model::{MarkId, Network, SlotId};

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

/// A network whose steps tell what they take in from the root's ports, and what they send through them.
#[derive(Clone, Debug)]
pub struct Boundary {
    /// The steps of what the model leaves open inside are allowed, and not required.
    pub network: Network,
    pub gates: Vec<Gate>,
    /// The slot that counts the events of each queue, with the path of its port.
    pub queues: Vec<(SlotId, String)>,
}

/// One direction of one of the root's ports.
#[derive(Clone, Debug)]
pub struct Gate {
    pub name: String,
    pub is_input: bool,
    /// A step passes this mark once for each event or value, in their order.
    pub mark: MarkId,
    /// Whether it is an input that takes no step, as it is only sampled or consumed.
    pub is_always_open: bool,
}

/// What a network is to show of its ports.
#[derive(Clone, Copy, Default)]
pub(super) struct Tapping<'t> {
    pub taps: &'t [Tap],
    pub cycle: Cycle,
    /// Whether the taps are the gates of a [`Boundary`], the inputs first.
    pub is_boundary: bool,
}
