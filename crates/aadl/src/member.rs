//! The declarations inside a classifier. They share one namespace, and so one type.

use std::fmt;

use base::{Diagnostic, Span};

use crate::name::Key;
use crate::property::{Associations, DefinitionId};
use crate::{Category, ClassifierId, Model, Name, Path};

base::index_type! {
    /// A feature, subcomponent, connection, mode or other declaration inside a classifier.
    MemberId
}

/// What a refinement leaves out is filled in from the member that it refines.
pub struct Member {
    /// One that is written without a name has one that no text can spell, such as `connection 3`.
    pub name: Name,
    pub span: Span,
    pub owner: ClassifierId,
    pub kind: MemberKind,
    /// The sizes of an array, outermost first. Where a property gives one, an instance may have another.
    pub dimensions: Vec<u32>,
    pub in_modes: Vec<ModeUse>,
    /// The dimensions whose size is a property of the enclosing component.
    pub(crate) size_properties: Vec<(usize, DefinitionId)>,
    pub(crate) classifier: Use,
    pub(crate) refines: Option<MemberId>,
    pub(crate) properties: Associations,
    /// The implementation of each element, where an array lists them.
    pub(crate) elements: Vec<Use>,
}

#[derive(Clone, Debug)]
pub enum MemberKind {
    /// It has no category if it stands for a feature.
    Prototype(Option<Category>),
    Feature(Feature),
    Subcomponent(Category),
    CallSequence(Vec<MemberId>),
    /// The feature or subcomponent through which it calls, if any. [`Model::classifier_of`] gives the subprogram.
    Call(Option<Path>),
    Connection(DeclaredConnection),
    Flow(Vec<Path>),
    /// A `required` mode follows the modes of the enclosing component.
    Mode {
        initial: bool,
        required: bool,
    },
    ModeTransition(ModeTransition),
    /// It has a syntax error, and only its name is known.
    Unreadable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature {
    pub kind: FeatureKind,
    /// `requires` is `In`, and `provides` is `Out`.
    pub direction: Direction,
    /// `feature group inverse of`.
    pub inverse: bool,
    /// Declared under `internal features` or `processor features`.
    pub internal: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FeatureKind {
    DataPort,
    EventPort,
    EventDataPort,
    Parameter,
    Access(Category),
    Group,
    Abstract,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug)]
pub struct DeclaredConnection {
    pub kind: ConnectionKind,
    pub source: Path,
    pub destination: Path,
    pub both_ways: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConnectionKind {
    Port,
    Parameter,
    Access,
    FeatureGroup,
    Feature,
}

#[derive(Clone, Debug)]
pub struct ModeTransition {
    /// Only AADL v1 has more than one.
    pub sources: Vec<Name>,
    pub triggers: Vec<Path>,
    pub destination: Name,
}

/// One entry of `in modes`.
#[derive(Clone, Debug)]
pub struct ModeUse {
    pub mode: Name,
    /// The subcomponent's required mode that it stands for.
    pub maps_to: Option<Name>,
}

/// A classifier as a declaration names it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Use {
    pub target: Target,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Target {
    #[default]
    None,
    Classifier(ClassifierId),
    Prototype(Key),
    /// It is named, but could not be found.
    Unknown,
}

#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub prototype: Name,
    /// More than one for an array.
    pub actuals: Vec<Actual>,
}

#[derive(Clone, Debug)]
pub(crate) struct Actual {
    pub feature: Option<Feature>,
    pub classifier: Use,
}

impl Member {
    pub fn feature(&self) -> Option<Feature> {
        match self.kind {
            MemberKind::Feature(feature) => Some(feature),
            _ => None,
        }
    }

    pub fn connection(&self) -> Option<&DeclaredConnection> {
        match &self.kind {
            MemberKind::Connection(connection) => Some(connection),
            _ => None,
        }
    }

    /// How many elements it has at these sizes, if that fits the implementations that it lists.
    pub(crate) fn count_elements(&self, dimensions: &[u32]) -> Result<u32, Diagnostic> {
        let (count, listed) =
            (dimensions.iter().fold(1_u32, |all, &size| all.saturating_mul(size)), self.elements.len());
        if listed > 1 && listed != count as usize {
            let error = Diagnostic::error(format!("this array has {count} elements, but {listed} implementations"));
            return Err(error.at(self.span).help("list one for each element, or one for all"));
        }
        Ok(count)
    }

    /// Whether it names a classifier that could not be found, as in a package that is missing.
    pub fn has_unknown_classifier(&self) -> bool {
        self.classifier.target == Target::Unknown
    }
}

impl Model {
    /// The classifier of a feature, subcomponent or call of `within`. A prototype gives what `within` binds it to,
    /// or else its constraint.
    pub fn classifier_of(&self, within: ClassifierId, member: MemberId) -> Option<ClassifierId> {
        let mut target = self[member].classifier.target;
        // A prototype may be bound to another, but never to more in a row than there are ancestors.
        for _ in self.lineage(within).chain([within]) {
            let Target::Prototype(key) = target else { break };
            let mut bindings = self.lineage(within).flat_map(|id| &self[id].bindings);
            target = match bindings.find(|binding| binding.prototype.key == key) {
                Some(binding) => binding.actuals.first()?.classifier.target,
                None => self[self.member_by_key(within, key)?].classifier.target,
            };
        }
        match target {
            Target::Classifier(id) => Some(id),
            _ => None,
        }
    }

    /// A member and those that it refines, nearest first.
    pub(crate) fn refinements(&self, member: MemberId) -> impl Iterator<Item = &Member> {
        std::iter::successors(Some(&self[member]), |member| member.refines.map(|id| &self[id]))
    }
}

impl FeatureKind {
    pub fn is_port(self) -> bool {
        matches!(self, Self::DataPort | Self::EventPort | Self::EventDataPort)
    }

    pub fn is_access(self) -> bool {
        matches!(self, Self::Access(_))
    }
}

impl Direction {
    pub fn incoming(self) -> bool {
        self != Self::Out
    }

    pub fn outgoing(self) -> bool {
        self != Self::In
    }

    pub fn inverted_if(self, inverted: bool) -> Self {
        match self {
            Self::In if inverted => Self::Out,
            Self::Out if inverted => Self::In,
            same => same,
        }
    }
}

impl fmt::Display for FeatureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DataPort => "data port",
            Self::EventPort => "event port",
            Self::EventDataPort => "event data port",
            Self::Parameter => "parameter",
            Self::Access(category) => return write!(f, "{category} access"),
            Self::Group => "feature group",
            Self::Abstract => "feature",
        })
    }
}

/// As AADL writes it: `in data port`, `requires bus access`.
impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match (self.direction, self.kind) {
            (Direction::InOut, FeatureKind::Group | FeatureKind::Abstract | FeatureKind::Access(_)) => "",
            (Direction::In, FeatureKind::Access(_)) => "requires ",
            (Direction::Out, FeatureKind::Access(_)) => "provides ",
            (Direction::In, _) => "in ",
            (Direction::Out, _) => "out ",
            (Direction::InOut, _) => "in out ",
        };
        write!(f, "{direction}{}", self.kind)
    }
}

impl fmt::Display for ConnectionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Port => "port",
            Self::Parameter => "parameter",
            Self::Access => "access",
            Self::FeatureGroup => "feature group",
            Self::Feature => "feature",
        })
    }
}

/// What a message calls it, with its article: `an in data port`, `a thread subcomponent`.
impl fmt::Display for MemberKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&with_article(match self {
            Self::Prototype(_) => "prototype".into(),
            Self::Feature(feature) => feature.to_string(),
            Self::Subcomponent(category) => format!("{category} subcomponent"),
            Self::CallSequence(_) => "call sequence".into(),
            Self::Call(_) => "call".into(),
            Self::Connection(connection) => format!("{} connection", connection.kind),
            Self::Flow(_) => "flow".into(),
            Self::Mode { .. } => "mode".into(),
            Self::ModeTransition(_) => "mode transition".into(),
            Self::Unreadable => "declaration".into(),
        }))
    }
}

pub(crate) fn with_article(noun: impl ToString) -> String {
    let noun = noun.to_string();
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
}
