//! How an action looks, in every kind of picture.

use automata::{Action, Kind};

pub fn colour(kind: Kind) -> &'static str {
    match kind {
        Kind::Input => "#1a7f37",
        Kind::Output => "#cf222e",
        Kind::Internal => "#6e7781",
    }
}

/// The action with its `?` or `!`, after the parts that take it.
pub fn caption(action: &Action) -> String {
    match (&action.sender, &action.receiver) {
        (Some(sender), Some(receiver)) if sender != receiver => format!("{sender} → {receiver}: {action}"),
        (Some(part), _) | (_, Some(part)) => format!("{part}: {action}"),
        (None, None) => action.to_string(),
    }
}
