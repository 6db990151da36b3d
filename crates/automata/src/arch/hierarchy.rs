//! A hierarchy of Component-Interaction automata (Brim, Černá, Vařeková and Zimmerova, 2005), with every size known.
//!
//! The `.arch` reader builds one, and so can any other front end.

use std::ops::Index;
use std::sync::Arc;

use base::Span;

use crate::{Automaton, Kind};

base::index_type!(
    /// A definition in one [`Hierarchy`].
    DefinitionId
);

/// Definitions that use only earlier ones. The last is the root.
///
/// ```
/// use automata::arch::{Bind, Definition, Hierarchy, Part, System};
/// use automata::{Action, Builder, Kind, Modality};
///
/// let looping = |name, kind| {
///     let mut builder = Builder::new(name);
///     let (state, ping) = (builder.state("ready"), builder.action(Action::new("ping", kind)));
///     builder.mark_initial(state);
///     builder.transition(state, ping, Modality::Must, state);
///     Definition::automaton(builder.finish())
/// };
/// let mut hierarchy = Hierarchy::default();
/// let client = hierarchy.add(looping("Client", Kind::Output));
/// let server = hierarchy.add(looping("Server", Kind::Input));
/// let star = System {
///     parts: vec![Part::array("client", 3, client), Part::new("server", server)],
///     binds: vec![Bind::new("client", "server", ["ping"])],
///     ..System::default()
/// };
/// hierarchy.add(Definition::system("Star", star));
/// let network = hierarchy.lower(&Default::default(), &mut Vec::new()).unwrap();
/// assert_eq!(network.rules.len(), 3);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Hierarchy {
    definitions: Vec<Definition>,
    /// Traces and properties name an automaton's state by its part's name alone. No two parts may share theirs.
    pub has_flat_names: bool,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub span: Option<Span>,
    pub body: Body,
    /// Errors were reported in it, so nothing is said about what it seems to lack.
    pub(super) is_damaged: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// The senders and receivers that its actions name lie inside each of its instances, but for the `shared` names.
    /// Those are the same component wherever they occur, and a single one also stands for the automaton itself.
    Automaton {
        automaton: Arc<Automaton>,
        shared: Vec<String>,
    },
    System(System),
    /// The same behaviour, as that of one component.
    Primitive(DefinitionId),
}

#[derive(Clone, Debug, Default)]
pub struct System {
    pub parts: Vec<Part>,
    /// If there is a bind or an exposure, there are no other synchronisations and open labels.
    pub binds: Vec<Bind>,
    pub exposures: Vec<Exposure>,
    /// Nor are there any if this is set, even with no bind and no exposure.
    pub is_wired: bool,
    /// Beside binds and exposures, only [`Policy::Buffered`] has an effect.
    pub policy: Policy,
    pub filter: Option<Filter>,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: Name,
    /// The size of an array, whose elements count from 0.
    pub size: Option<u32>,
    pub definition: DefinitionId,
}

/// A name, or a path such as `front.node[2]`. An array without an index stands for all its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Bind {
    pub sender: Name,
    pub receiver: Name,
    pub actions: Vec<Name>,
    pub when: Option<Condition>,
}

#[derive(Clone, Debug)]
pub struct Exposure {
    pub part: Name,
    /// An action with no kind is exposed in each direction that it has.
    pub actions: Vec<(Name, Option<Kind>)>,
    pub when: Option<Condition>,
}

/// About the states of parts, each named by a path that ends in the state.
#[derive(Clone, Debug)]
pub enum Condition<Path = Name> {
    State(Path),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// An action that one part sends and another receives synchronises two parts and is hidden.
    #[default]
    Handshake,
    /// Every synchronisation of two parts, and every input and output alone too.
    Complete,
    /// Handshake, less the inputs that lead to incompatible states.
    Interface,
    /// I/O automata.
    Broadcast,
    Team(Team),
    /// Handshake through queues of this many messages.
    Buffered(u32),
}

/// Which of the parts that know an action take part in a step on it (ter Beek, Ellis, Kleijn and Rozenberg, 2003).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// One.
    Free,
    /// All.
    ActionIndispensable,
    /// All that are able to.
    StateIndispensable,
    /// Any of them, at least one.
    Any,
}

/// Chooses among all the steps of a system by their labels, the steps within its parts included.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Whether the labels are the only ones kept, or the ones removed.
    pub keeps: bool,
    pub labels: Vec<Label>,
}

/// A side is a shared name or a path, and a missing one is the environment.
#[derive(Clone, Debug)]
pub struct Label {
    pub sender: Option<Name>,
    pub action: Name,
    pub receiver: Option<Name>,
}

impl Hierarchy {
    /// # Panics
    ///
    /// If the definition uses one that has not been added.
    pub fn add(&mut self, definition: Definition) -> DefinitionId {
        assert!(definition.uses().all(|(used, _)| used.index() < self.definitions.len()), "a part is not defined");
        self.definitions.push(definition);
        self.root()
    }

    /// # Panics
    ///
    /// If there is no definition.
    pub fn root(&self) -> DefinitionId {
        DefinitionId::at(self.definitions.len().checked_sub(1).expect("a hierarchy has a definition"))
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }
}

impl Index<DefinitionId> for Hierarchy {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.index()]
    }
}

impl Definition {
    pub fn new(name: impl Into<String>, body: Body) -> Self {
        Self { name: name.into(), span: None, body, is_damaged: false }
    }

    pub fn automaton(automaton: Automaton) -> Self {
        let (name, span) = (automaton.name.clone(), automaton.span);
        Self::new(name, Body::Automaton { automaton: Arc::new(automaton), shared: Vec::new() }).at(span)
    }

    pub fn system(name: impl Into<String>, system: System) -> Self {
        Self::new(name, Body::System(system))
    }

    pub fn at(self, span: impl Into<Option<Span>>) -> Self {
        Self { span: span.into(), ..self }
    }

    /// The definitions of its parts, each with its number of instances.
    pub fn uses(&self) -> impl Iterator<Item = (DefinitionId, u32)> {
        let (parts, inner) = match &self.body {
            Body::Automaton { .. } => (&[][..], None),
            Body::System(system) => (&system.parts[..], None),
            Body::Primitive(inner) => (&[][..], Some((*inner, 1))),
        };
        parts.iter().map(|part| (part.definition, part.size.unwrap_or(1))).chain(inner)
    }
}

impl System {
    /// Whether its binds and exposures decide what synchronises and what is open.
    pub fn has_links(&self) -> bool {
        self.is_wired || !self.binds.is_empty() || !self.exposures.is_empty()
    }
}

impl Part {
    pub fn new(name: impl Into<Name>, definition: DefinitionId) -> Self {
        Self { name: name.into(), size: None, definition }
    }

    pub fn array(name: impl Into<Name>, size: u32, definition: DefinitionId) -> Self {
        Self { size: Some(size), ..Self::new(name, definition) }
    }
}

impl Name {
    pub fn at(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), span: Some(span) }
    }
}

impl<T: Into<String>> From<T> for Name {
    fn from(text: T) -> Self {
        Self { text: text.into(), span: None }
    }
}

impl Bind {
    pub fn new<A: Into<Name>>(
        sender: impl Into<Name>,
        receiver: impl Into<Name>,
        actions: impl IntoIterator<Item = A>,
    ) -> Self {
        let actions = actions.into_iter().map(A::into).collect();
        Self { sender: sender.into(), receiver: receiver.into(), actions, when: None }
    }
}

impl Exposure {
    pub fn new(part: impl Into<Name>, action: impl Into<Name>, kind: Kind) -> Self {
        Self { part: part.into(), actions: vec![(action.into(), Some(kind))], when: None }
    }
}

impl<Path> Condition<Path> {
    pub(super) fn try_map<To>(&self, change: &mut impl FnMut(&Path) -> Option<To>) -> Option<Condition<To>> {
        let mut each = |parts: &[Self]| parts.iter().map(|part| part.try_map(change)).collect::<Option<_>>();
        Some(match self {
            Self::All(parts) => Condition::All(each(parts)?),
            Self::Any(parts) => Condition::Any(each(parts)?),
            Self::Not(inner) => Condition::Not(Box::new(inner.try_map(change)?)),
            Self::State(path) => Condition::State(change(path)?),
        })
    }
}

impl Policy {
    /// Each policy but [`Self::Buffered`], as `sync` names it.
    pub(super) const NAMED: [(&str, Self); 8] = [
        ("handshake", Self::Handshake),
        ("complete", Self::Complete),
        ("interface", Self::Interface),
        ("broadcast", Self::Broadcast),
        ("team free", Self::Team(Team::Free)),
        ("team action-indispensable", Self::Team(Team::ActionIndispensable)),
        ("team state-indispensable", Self::Team(Team::StateIndispensable)),
        ("team any", Self::Team(Team::Any)),
    ];
}
