//! Input past a limit is refused before the work is done.

use base::limits::{MAX_NESTING, with_deep_stack};

use crate::*;

/// `Top.i` holds `levels` levels, each with these subcomponents, in which `@` is the next level.
fn nest(levels: usize, parts: &str) -> aadl::Model {
    let name = |level| if level == 0 { "Top.i".into() } else { format!("Top.l{level}") };
    let level = |level| {
        let parts = if level < levels { parts.replace('@', &name(level + 1)) } else { "none;".into() };
        format!("system implementation {0} subcomponents {parts} end {0};", name(level))
    };
    model(&format!("system Top end Top; {}", (0..=levels).map(level).collect::<String>()))
}

#[test]
fn too_many_components() {
    assert_refused(&nest(200, "a: system @; b: system @;"), "limit of 1,000,000");
    assert_refused(&nest(1, "a: system @ [1000000];"), "limit of 1,000,000");
    assert_refused(&nest(2, "a: system @ [4000000000][99999999999999999999];"), "limit of 1,000,000");
}

#[test]
fn too_many_features() {
    let groups: String = (0..60)
        .map(|n| format!("feature group G{n} features a: feature group G{0}; b: feature group G{0}; end G{n};", n + 1))
        .collect();
    let text = "feature group G60 end G60; system Top features g: feature group G0; end Top; system implementation Top.i end Top.i;";
    assert_refused(&model(&(groups + text)), "limit of 10,000,000");
}

#[test]
fn nesting_up_to_the_limit() {
    with_deep_stack(|| {
        assert_eq!(instance(&nest(MAX_NESTING, "a: system @;")).components().len(), MAX_NESTING + 1);
        assert_refused(&nest(MAX_NESTING + 1, "a: system @;"), "limit of 10,000");
    });
}

#[test]
fn containing_itself_through_a_prototype() {
    let model = model(
        "system Box prototypes inner: system; end Box;
         system implementation Box.i subcomponents s: system inner; end Box.i;
         system Top end Top;
         system implementation Top.i subcomponents b: system Box.i (inner => system Top.i); end Top.i;",
    );
    assert_refused(&model, "contains itself");
}

#[test]
fn a_value_that_doubles_at_each_step() {
    let constants: String = (1..60)
        .map(|n| format!("C{n}: constant {}aadlinteger => (C{1}, C{1});", "list of ".repeat(n), n - 1))
        .collect();
    let model = model_of(&[&format!("property set S is C0: constant aadlinteger => 1; {constants} end S;")]);
    assert!(lines(model.lint())[0].contains("more parts than the limit"));
}

#[test]
fn too_many_pairs_of_elements() {
    let model = model(
        "system N features i: in event port; o: out event port; end N;
         system Top end Top;
         system implementation Top.i subcomponents n: system N [4000];
           connections c: port n.o -> n.i {Connection_Pattern => ((All_To_All));}; end Top.i;",
    );
    assert_refused(&model, "more segments than the limit");
}
