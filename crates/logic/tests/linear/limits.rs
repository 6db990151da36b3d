//! What is too large is refused or stopped, and what is merely long is not.

use std::time::Duration;

use base::limits::with_deep_stack;
use base::{Budget, Stop};

use crate::support::{Desk, automaton, lasso};

#[test]
fn what_is_too_large_is_refused_by_its_limit() {
    let cases = [
        ("{a[*1000000000]}".into(), "10000"),
        ("next[10000000](a)".into(), "10000"),
        ("{a[->99999999999999999999999]}".into(), "10000"),
        ("{{{a[*1000]}[*1000]}[*1000]}".into(), "500000"),
        ("{{a[*997]}[*] && {b[*991]}[*] && {c[*983]}[*]; a}".into(), "500000"),
        ("next[10000] ".repeat(9) + "a", "60000"),
        ("{".repeat(20_000), "10000"),
        ("X".repeat(20_000) + " a", "10000"),
        ("a U ".repeat(20_000) + "a", "10000"),
        ("a".to_owned() + &"[*]".repeat(20_000), "10000"),
        ("a".to_owned() + &" abort b".repeat(20_000), "10000"),
        ((0..40).fold("X a".into(), |inner: String, at| format!("(({inner}) abort p{at}) <-> X b")), "500000"),
    ];
    with_deep_stack(|| {
        for (text, limit) in cases {
            let (formula, errors) = Desk::new().try_read(&text);
            assert!(formula.is_none() && errors[0].message.contains(&format!("limit of {limit}")), "{errors:?}");
        }
    });
}

#[test]
fn long_formulas_are_not_refused() {
    with_deep_stack(|| {
        assert_eq!(automaton("next[10000](a)").states.len(), 10_002);
        assert_eq!(automaton("{a[*10000]}!").states.len(), 10_001);
        assert_eq!(automaton(&format!("{{{}b}}", "a; ".repeat(12_000))).states.len(), 12_002);
        let mut desk = Desk::new();
        let many = desk.read(&("always (a -> next b) & ".repeat(20_000) + "always (c)"));
        assert!(desk.formulas.holds_on(many, &lasso("", "ac bc")));
    });
}

#[test]
fn a_translation_keeps_to_its_budget() {
    let stop = |budget: Budget| {
        let mut desk = Desk::new();
        let formula = desk.read("always a -> next[40](b)");
        logic::translate(&mut desk.formulas, formula, &budget).unwrap_err()
    };
    let time = Duration::from_millis(20);
    assert_eq!(stop(Budget { timeout: Some(time), ..Budget::default() }), Stop::Time(time));
    assert_eq!(stop(Budget { max_memory: Some(1 << 20), ..Budget::default() }), Stop::Memory(1 << 20));
    assert_eq!(stop(Budget { cancel: std::sync::Arc::new(true.into()), ..Budget::default() }), Stop::Cancelled);
}
