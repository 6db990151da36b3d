//! The kinds of node in the core language.

/// Each comment lists the node's children. Keywords and signs are the node's own tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `Package`, `PropertySet`, and in AADL v1 `Classifier` and `Annex`.
    File,
    /// What could not be read. The node that holds it is incomplete.
    Error,
    /// A name that is declared: `a`, `a::b` or `a.b`.
    Name,
    /// A name that is used: `a`, `a::b::c` or `a::b.c`.
    Reference,
    /// `Step`s with dots between them, perhaps ending in an `AnnexPath`.
    Path,
    /// A name token, and `Index`es.
    Step,
    /// `[]`, or `[Value]`.
    Index,
    AnnexPath,
    /// The words of a component category or of `feature group`.
    Category,
    /// `end Name;`
    End,

    /// `Name`, `Visibility`s, `Association`s, `End`.
    Package,
    /// `public` or `private`: `With`, `Renames`, `Classifier`, `Annex`.
    Visibility,
    /// `Reference`s.
    With,
    /// Perhaps `Name` and `Category`, then `Reference`.
    Renames,
    /// `Category`, `Name`, `Extends`, members, `Association`s, `InverseOf`, `Annex`es, `End`.
    Classifier,
    /// `Reference`, `Binding`s.
    Extends,
    /// `Reference`.
    InverseOf,
    /// `Name`, `Actual`s.
    Binding,
    /// `Category` or the words of a feature, `Reference`, `Binding`s.
    Actual,
    /// `Name`, its text, `InModes`.
    Annex,

    // Each member has a `Name` first, and may end in `Association`s and `InModes`.
    /// `Category` or the words of a feature, `Reference`.
    Prototype,
    /// `Category` for an access or a group, `Reference`, `Index`es.
    Feature,
    /// An event source, or a proxy for a processor's feature: `Reference`.
    InternalFeature,
    /// `Category`, `Reference`, `Binding`s, `Index`es, an `Actual` for each element.
    Subcomponent,
    /// `Call`s.
    CallSequence,
    /// `Reference`.
    Call,
    /// `Category` for an access or a group, two `Path`s.
    Connection,
    /// `Path`s.
    Flow,
    Mode,
    /// A mode under `requires modes`.
    RequiredMode,
    /// `Reference` (several in AADL v1), a `Path` for each trigger, `Reference`.
    ModeTransition,
    /// `ModeReference`s.
    InModes,
    /// `Reference`, and a second one in a mode map.
    ModeReference,

    /// `Name`, `With`, definitions, `Annex`es, `End`.
    PropertySet,
    /// `Name`, `Type`.
    TypeDefinition,
    /// `Name`, `Type`, a value.
    ConstantDefinition,
    /// `Name`, `Type`, perhaps a value, `Owner`s.
    PropertyDefinition,
    /// By its first word: `Name`s, `Unit`s, `Field`s, `Owner`s, a `Range`, a `Type` or a `Reference`.
    Type,
    /// `Name`, and perhaps `Reference` and `Number`.
    Unit,
    /// `Name`, and a `Type` or a value.
    Field,
    /// The words that say what a property applies to, or what it may name.
    Owner,
    /// `Reference`, `Case`s, a `Path` for each target, `InBinding`.
    Association,
    /// A value, `InModes`.
    Case,
    /// `Reference`s.
    InBinding,

    // The values. A `Reference` is one too.
    /// A number token and perhaps its unit.
    Number,
    /// A string, `true` or `false`.
    Literal,
    /// `+`, `-` or `not`, and a value.
    Unary,
    /// Values joined by `and`, or by `or`.
    Logic,
    /// Two values, or three with `delta`.
    Range,
    List,
    /// `Field`s.
    Record,
    /// `Reference`.
    ClassifierValue,
    /// `Path`.
    ReferenceValue,
    /// `Reference`.
    ComputedValue,
}
