//! The operators that only LTL and PSL have.

/// Each names its operands in the order in which [`Node::Linear`](crate::Node::Linear) holds them. `f` and `g` are
/// formulas, `b` is a Boolean, and `r` is a sequence or a Boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `f W g`, and `f until g` in its four forms.
    Until { strong: bool, inclusive: bool },
    /// `f before g` in its four forms.
    Before { strong: bool, inclusive: bool },
    /// `f R g`, or if strong `f M g`.
    Release { strong: bool },
    /// `Y f`, or if not strong `Z f`.
    Yesterday { strong: bool },
    /// `O f`.
    Once,
    /// `H f`.
    Historically,
    /// `f S g`.
    Since,
    /// `f T g`.
    Triggered,
    /// `never f` or `never r`.
    Never,
    /// `next_a[first:last](f)`, or if not `every`, `next_e`. Also `next[n](f)` and `next! f`.
    Next { strong: bool, every: bool, first: u32, last: u32 },
    /// `next_event_a(b)[first:last](f)`, and its kin as for [`Self::Next`].
    NextEvent { strong: bool, every: bool, first: u32, last: u32 },
    /// `f abort b`, or `f sync_abort b`.
    Abort { synchronous: bool },
    /// `f @ b` or `r @ b`.
    Clocked,
    /// `r |-> f`, or if not overlapping `r |=> f`.
    SuffixImplies { overlapping: bool },
    /// `r!`.
    Strong,
    /// `{r}`. Like the two below, it is a weak sequence where a formula is expected.
    Braced,
    /// Two or more sequences.
    Join(Joint),
    /// `r[*i:j]`, `b[->i:j]` or `b[=i:j]`.
    Repeat(Repetition, Count),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// `;`
    Concatenation,
    /// `:`
    Fusion,
    /// `|`
    Union,
    /// `&&`
    SameLength,
    /// `&`
    AnyLength,
    Within,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    /// `[*]`
    Consecutive,
    /// `[->]`
    Goto,
    /// `[=]`
    Scattered,
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Count {
    pub least: u32,
    pub most: Option<u32>,
}

impl Count {
    pub const ANY: Self = Self { least: 0, most: None };

    pub fn exactly(times: u32) -> Self {
        Self { least: times, most: Some(times) }
    }
}
