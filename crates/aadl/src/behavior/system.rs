//! All that the execution model needs to know of an instance.

use base::{Span, index_type};

use super::program::{ObjectId, PortId, Program, Step};
use super::taps::Cycle;
use super::types::Type;
use crate::ComponentId;

index_type!(ActorId);
index_type!(DatumId);
index_type!(MachineId);
index_type!(SourceId);

#[derive(Debug, Default)]
pub struct System {
    pub name: String,
    pub actors: Vec<Actor>,
    pub links: Vec<Link>,
    pub data: Vec<Datum>,
    pub machines: Vec<Machine>,
    pub sources: Vec<Source>,
    pub watches: Vec<Watch>,
    pub fans: Vec<Fan>,
    pub aggregates: Vec<Aggregate>,
    /// One for each tap.
    pub probes: Vec<Probe>,
    pub cycle: Cycle,
    /// Whether the probes are the gates of the root.
    pub is_boundary: bool,
    /// The subprograms that call themselves, each with how deep that is followed.
    pub recursive: Vec<(std::rc::Rc<Program>, u32)>,
    /// Every string that the behaviour mentions.
    pub strings: Vec<String>,
    pub assumptions: Vec<String>,
}

/// The path of a member of the component at `path`. The root's path is empty.
pub fn member(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// Something is active if each of these machines is in one of the modes beside it.
pub type Activity = Vec<(MachineId, Vec<usize>)>;

/// A truth that may depend on the modes: that of the first case that is active, or else false.
pub type Modal = Vec<(Activity, bool)>;

/// One for each mode of a machine.
pub type ByMode<T> = (MachineId, Vec<T>);

/// A component with behaviour.
#[derive(Debug)]
pub struct Actor {
    pub component: ComponentId,
    pub path: String,
    pub span: Span,
    pub program: Program,
    /// None if it steps freely. Of times that depend on the mode, it has the longest.
    pub dispatch: Option<Dispatch>,
    pub dispatch_by_mode: Option<ByMode<Dispatch>>,
    pub active: Activity,
    /// Whether its `Dispatch_Able` is false.
    pub is_disabled: Modal,
    /// The machine whose modes are its own, with the name that it gives to each.
    pub modes: Option<(MachineId, Vec<String>)>,
    /// For each state that stands for one of those modes, the index of the switch into it.
    pub state_switches: Vec<Option<usize>>,
    /// Whether its queues outlast a mode in which it is inactive.
    pub holds_queues: bool,
    /// One for each port.
    pub queueing: Vec<Queueing>,
    /// For each object that is a subcomponent or an access feature, the data and the part of it that it stands for.
    pub bindings: Vec<Option<(DatumId, Vec<Step>)>>,
    pub data_links: Vec<DataLink>,
}

/// A connection between a port and a data component, for which the actor has an object of its own.
#[derive(Debug)]
pub struct DataLink {
    pub port: PortId,
    pub object: ObjectId,
    /// Whether a send writes the data. Otherwise a freeze reads it.
    pub is_write: bool,
    pub active: Activity,
}

/// Times are in picoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch {
    pub protocol: Protocol,
    /// 0 where the protocol has none.
    pub period: u64,
    pub offset: u64,
    /// Nothing is dispatched before this time, and beats count from it.
    pub first: u64,
    /// How late a dispatch may be.
    pub jitter: u64,
    pub deadline: Option<u64>,
    pub longest_execution: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Periodic,
    Aperiodic,
    Sporadic,
    Timed,
    Hybrid,
    Background,
}

impl Protocol {
    pub fn is_triggered(self) -> bool {
        !matches!(self, Self::Periodic | Self::Background)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Queueing {
    /// [`i64::MAX`] for no bound.
    pub size: i64,
    pub overflow: Overflow,
    pub dequeue: Dequeue,
    pub order: Order,
    pub urgency: i64,
    pub input: Moments,
    pub output: Moments,
    /// Whether `on dispatch` alone answers to it.
    pub may_trigger: bool,
}

/// When in a job a port is frozen, or what has been assigned to it is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moments {
    /// At the dispatch for an input, and at the end of the job for an output.
    pub is_usual: bool,
    /// In the job's first step.
    pub is_at_start: bool,
    /// Whether an output appears only at the deadline.
    pub is_at_deadline: bool,
    /// How many times it happens after some execution time, which may be anywhere in the job.
    pub floating: i64,
}

impl Moments {
    pub const USUAL: Self = Self { is_usual: true, is_at_start: false, is_at_deadline: false, floating: 0 };

    pub fn is_never(self) -> bool {
        self == Self::default()
    }
}

/// Which item of a queue is next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Oldest,
    Newest,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    DropOldest,
    DropNewest,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dequeue {
    One,
    All,
    /// Up to this many can be read, and those that are not stay in the queue.
    Several(i64),
}

/// A connection from its ultimate source to a place where it has an effect.
#[derive(Debug)]
pub struct Link {
    pub from: Origin,
    pub to: Sink,
    pub transfer: Transfer,
    pub active: Activity,
    pub span: Span,
    /// The field of the sender's data that it carries, and the field of the receiver's that it fills.
    pub from_field: Vec<usize>,
    pub to_field: Vec<usize>,
    /// The [`System::fans`] on its way, each with the branch that it takes.
    pub fans: Vec<(usize, usize)>,
    /// The switches at which it carries the sender's value over.
    pub switches: Vec<(MachineId, usize)>,
}

impl Link {
    pub fn sampled(from: Origin, to: Sink, active: Activity, span: Span) -> Self {
        let (from_field, to_field, fans, switches) = Default::default();
        Self { from, to, transfer: Transfer::Sampled, active, span, from_field, to_field, fans, switches }
    }
}

/// A port that passes each item on to just one of its recipients.
#[derive(Debug)]
pub struct Fan {
    pub name: String,
    /// Otherwise it may pick any.
    pub takes_turns: bool,
    /// Each recipient is active when any of its ways is.
    pub branches: Vec<Vec<Activity>>,
}

/// A data port whose value is put together from the outputs of some actors.
#[derive(Debug)]
pub struct Aggregate {
    pub port: (ActorId, PortId),
    pub senders: Vec<ActorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Port(ActorId, PortId),
    Open(SourceId),
    /// Each write to it.
    Data(DatumId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    Port(ActorId, PortId),
    /// A machine, and one of its triggers.
    Trigger(MachineId, usize),
    /// An index into [`System::watches`].
    Watch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Sampled,
    Immediate,
    Delayed,
}

/// A port whose output the model leaves open.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub span: Span,
    pub ty: Option<Type>,
}

/// The last value to pass some ports that belong to no actor, kept for properties to read.
#[derive(Debug)]
pub struct Watch {
    pub names: Vec<String>,
    pub ty: Type,
    pub span: Span,
}

/// Where a tap listens.
#[derive(Debug)]
pub struct Probe {
    pub name: String,
    pub span: Span,
    pub signal: Option<Signal>,
    /// The in port of an actor that it watches being read.
    pub intake: Option<(ActorId, PortId)>,
    /// Or else all that sends through its port, each with when it does.
    pub feeds: Vec<(Origin, Activity)>,
    pub is_input: bool,
    /// For a gate, whether it leads anywhere.
    pub is_connected: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    /// An integer, or the position of a Boolean, an enumerator or a string.
    Whole(i64),
    Real(f64),
}

/// A data component.
#[derive(Debug)]
pub struct Datum {
    pub name: String,
    pub span: Span,
    pub ty: Type,
    /// Whether something without behaviour may write it.
    pub is_volatile: bool,
    /// Otherwise it is only there for properties to name.
    pub is_used: bool,
}

/// The modes of a component.
#[derive(Debug)]
pub struct Machine {
    pub path: String,
    pub span: Span,
    pub modes: Vec<(String, Span)>,
    pub initial: usize,
    pub switches: Vec<Switch>,
    pub triggers: Vec<String>,
    pub active: Activity,
    /// Whether it goes back to its initial mode when its component is activated.
    pub restarts: Modal,
}

#[derive(Debug)]
pub struct Switch {
    /// None where the component asks for it, by entering the state that has the name of the mode.
    pub from: Option<usize>,
    pub to: usize,
    /// Indices into [`Machine::triggers`], of which any will do.
    pub triggers: Vec<usize>,
    pub span: Span,
}
