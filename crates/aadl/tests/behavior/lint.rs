use super::*;

const FEATURES: &str = "level : in data port Small; p : in event port; q : in event data port Small; o : out event port; g : feature group G;";

fn lint(annex: &str) -> Vec<String> {
    let declarations = r#"feature group G features ready : in event port; end G;
        data Colour properties Data_Model::Enumerators => ("Red", "Green"); end Colour;
        data Pair end Pair; data implementation Pair.i subcomponents left : data Small; end Pair.i;
        subprogram Get features x : out parameter Small; end Get;"#;
    let model = model(&design().declare(declarations).thread("t", FEATURES, "", annex).text());
    lines(base::limits::with_deep_stack(|| behavior::check(&model, &model.given_classifiers().collect::<Vec<_>>())))
}

#[track_caller]
fn assert_errors(annex: &str, expected: &[&str]) {
    let found = lint(annex);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(line, part)| line.contains(part)),
        "{found:#?}"
    );
}

#[test]
fn what_other_tools_reject_is_valid() {
    let annex = "variables n : Base_Types::Integer := 1; @ s -[on dispatch p frozen (q)]-> s;
        s -[on dispatch timeout (p or q) 5 ms]-> s; s -[on dispatch g.ready]-> s { n := g.ready'count };";
    assert_errors(annex, &[]);
}

#[test]
fn the_rest_is_still_checked_after_a_syntax_error() {
    assert_errors(
        "states s0 : initial state; s1; state; transitions s0 -[]-> s1; s1 -[]-> s2;",
        &["after the state `s1`", "no state `s2`"],
    );
}

#[test]
fn every_error_comes_in_one_run_with_a_suggestion() {
    let actions = [
        ("count := levl", "did you mean `level`?"),
        ("cont := 1", "did you mean `count`?"),
        ("count := \"a\"", "expected an integer, found a string"),
        ("count := 1.5", "expected an integer, found a float"),
        ("count := true + 1", "expected an integer or a float, found a Boolean"),
        ("if (count) o! end if", "expected a Boolean, found an integer"),
        ("colour := Gren", "did you mean `Green`?"),
        ("if (colour = 1) o! end if", "cannot compare"),
        ("pair.lft := 1", "did you mean `left`?"),
        ("count[1] := 1", "no array"),
        ("level := 1", "an in port, and cannot be written"),
        ("p!", "an in port, and cannot send"),
        ("o!(1)", "carries no data"),
        ("o?", "an out port, and receives nothing"),
        ("count := p'cont", "did you mean `count`?"),
        ("g.redy?", "did you mean `ready`?"),
        ("Gett!(count)", "did you mean `Get`?"),
        ("Get!(count, 1)", "has 1 parameters, and is given 2"),
        ("Get!(1)", "needs data that it can write"),
        ("for (i : Small in 0 .. 1) { i := 1 }", "the variable of a loop"),
        ("computation (1 msec)", "no unit of time"),
        ("count!<", "only shared data has a lock"),
    ];
    let all: Vec<_> = actions.iter().map(|(action, _)| *action).collect();
    let annex = format!(
        "variables count : Small; colour : Colour; pair : Pair.i; @ s -[on dispatch]-> s {{ {} }};",
        all.join("; ")
    );
    assert_errors(&annex, &actions.map(|(_, error)| error));
}

#[test]
fn declarations_are_checked() {
    assert_errors(
        "variables n, n : Smal; states s : state;",
        &["no initial state", "`n` is declared twice", "did you mean `Small`?"],
    );
    assert_errors(
        "variables n : Small := 4; states s, t : initial state;",
        &["outside the range", "a second initial state"],
    );
    assert_errors("@ s -[on dispatch level]-> don;", &["not an in event port", "did you mean `done`?"]);
}

#[test]
fn a_long_chain_counts_as_nesting_but_a_long_conjunction_does_not() {
    let chain = |operator: &str, operand: &str| {
        format!("variables f : Flag; @ e -[{} = f]-> s;", vec![operand; 20_000].join(operator))
    };
    assert_errors(&chain(" and ", "f"), &[]);
    assert!(lint(&chain(" + ", "level"))[0].contains("10,000"));
}

#[test]
fn what_cannot_be_run_is_refused_by_name_but_passes_lint() {
    let periodic = |more: &str| every("Periodic", 10, more);
    for (properties, annex, name) in [
        (periodic(""), "@ s -[level > 0]-> s; s -[on dispatch q]-> s;", "a guard out of `s`, beside a dispatch"),
        (APERIODIC.into(), "@ s -[on dispatch timeout]-> s;", "`on dispatch timeout` with no time"),
        (periodic("Dispatch_Jitter => 10 ms;"), "@", "a Dispatch_Jitter of a whole Period"),
        (periodic("Input_Time => ([Time => Deadline;]) applies to level;"), "@", "`Input_Time`"),
    ] {
        assert_errors(annex, &[]);
        let refusals =
            design().thread("t", &FEATURES.replace("g : feature group G;", ""), &properties, annex).refusals();
        assert!(refusals.contains(name) && refusals.contains("is not supported"), "{refusals}");
    }
}

#[test]
fn a_period_of_zero_is_an_error() {
    assert!(design().thread("t", "", &every("Periodic", 0, ""), "@").refusals().contains("`t` has a Period of 0"));
}

#[test]
fn data_past_the_limit_is_refused() {
    let mut design = design().declare("data Big properties Data_Model::Base_Type => (classifier (Small)); Data_Model::Dimension => (900000); end Big;");
    design = design.job("a, b, c : Big;", "a := b");
    assert!(design.refusals().contains("the limit of 20,000,000"));
}
