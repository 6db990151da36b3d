use super::*;

fn result(variables: &str, actions: &str) -> Vec<i64> {
    design().job(&format!("n : Num; {variables}"), actions).run().is_sound().values("t.n", "t.done")
}

/// The values that the transitions out of `e` can give to `n`.
fn choice(transitions: &str) -> Graph {
    design()
        .thread("t", "", &prompt(10), &format!("variables n, x : Small; @ s -[on dispatch]-> e; {transitions}"))
        .run()
}

#[test]
fn the_higher_priority_wins_and_otherwise_comes_last() {
    let taken = |transitions: &[&str]| {
        let all: String =
            (1..).zip(transitions).map(|(at, head)| format!("t{at} {head}-> done {{ n := {at} }};")).collect();
        choice(&all).is_sound().values("t.n", "t.done")
    };
    assert_eq!(taken(&[": e -[]", ": e -[x = 0]", ": e -[x = 1]"]), [1, 2]);
    assert_eq!(taken(&["[1] : e -[]", "[2] : e -[x = 0]", "[3] : e -[x = 1]"]), [2]);
    assert_eq!(taken(&[": e -[]", "[0] : e -[]"]), [2]);
    assert_eq!(taken(&["[9] : e -[otherwise]", ": e -[x = 0]"]), [2]);
    assert_eq!(taken(&[": e -[otherwise]", ": e -[x = 1]"]), [1]);
}

#[test]
fn an_execution_state_with_no_true_guard_is_blocked() {
    choice("e -[x > 0]-> done;").says("`t` is blocked in the execution state `e`");
    choice("e -[x = 0]-> done;").is_sound();
}

#[test]
fn what_is_never_reached_is_told() {
    let graph = choice("e -[x = 0]-> s; e -[x = 1]-> done;");
    graph
        .says("never takes the transition `e -> done`")
        .says("never reaches the state `done`")
        .never_says("`e -> s`")
        .never_says("state `e`");
}

#[test]
fn operators_follow_the_standard() {
    let values = ["-2 ** 2", "-7 mod 2", "(-7) mod 2", "(-7) rem 2", "7 / 2 * 2", "abs (1 - 4) + 16#A#"]
        .map(|value| result("", &format!("n := {value}")));
    assert_eq!(values, [[-4], [-1], [1], [-1], [6], [13]]);
    let truth =
        |condition: &str| result("yes : Flag := true; no : Flag;", &format!("if ({condition}) n := 1 end if")) == [1];
    assert_eq!(
        ["yes or no and no", "yes or (no and no)", "yes xor yes and no", "yes xor no", "no and 1 / n = 0"].map(truth),
        [false, true, false, true, false]
    );
}

#[test]
fn loops_and_branches_run_as_written() {
    assert_eq!(result("", "for (i : Num in 1 .. 3) { for (j in i .. 2) { n := n * 10 + j } }"), [122]);
    assert_eq!(result("", "while (n < 5) { n := n + 2 }; do n := n * 2 until (n > 0)"), [12]);
    assert_eq!(result("", "if (n = 1) n := 5 elsif (n = 0) n := 6 else n := 7 end if"), [6]);
    assert_eq!(result("a[3] : Small := 2;", "a[1] := 3; for (item : Small in a) { n := n * 10 + item }"), [232]);
    assert_eq!(
        result("a[2][1][2] : Small := 1;", "a[1][0][0] := 3; for (item : Small in a) { n := n * 10 + item }"),
        [1131]
    );
}

#[test]
fn sets_and_forall_run_in_every_order() {
    assert_eq!(result("x : Small;", "x := 1 & n := x"), [0, 1]);
    assert_eq!(result("", "forall (i : Num in 1 .. 3) { n := n * 10 + i }"), [123, 132, 213, 231, 312, 321]);
    let sampled = |body: &str| {
        design()
            .job("n : Num; a[9] : Num; f : Flag;", &format!("forall (i : Num in 0 .. 8) {{ {body} }}"))
            .run()
            .tells("only one order")
    };
    let free_of_order = [
        "a[i] := i; n := n + a[i]",
        "n := i + n - 1",
        "if (a[i] = 0) f := true end if",
        "f := f or a[i] > 0",
        "n := n * 2 + 1",
    ];
    assert_eq!(free_of_order.map(sampled), [false; 5]);
    assert_eq!(
        [
            "n := i",
            "a[i] := a[0] + 1",
            "n := n + i; a[i] := n",
            "n := i - n",
            "if (i = 0) f := true else f := false end if"
        ]
        .map(sampled),
        [true; 5]
    );
}

#[test]
fn any_is_each_value_of_the_type() {
    assert_eq!(result("x : Small;", "x := any; n := x"), [0, 1, 2, 3]);
}

#[test]
fn run_time_errors_name_their_cause() {
    let error = |variables: &str, actions: &str| {
        design().job(&format!("n : Num; {variables}"), actions).run().errors.into_iter().collect::<String>()
    };
    assert_eq!(error("x : Small;", "x := n + 4"), "`t.x` leaves its range 0 .. 3 (the value is 4)");
    assert_eq!(
        error("x : Base_Types::Unsigned_8;", "x := 255; x := x + 1"),
        "`t.x` leaves its range 0 .. 255 (the value is 256)"
    );
    assert_eq!(
        error("x : Base_Types::Integer_8;", "x := -128; x := x - 1"),
        "`t.x` leaves its range -128 .. 127 (the value is -129)"
    );
    assert_eq!(
        error("x : Num { Data_Model::Integer_Range => -1 .. 1; };", "x := 2"),
        "`t.x` leaves its range -1 .. 1 (the value is 2)"
    );
    assert_eq!(
        error("a[2][2] : Small;", "a[n][n + 2] := 1"),
        "an index of `t.a` is out of its bounds 0 .. 1 (the value is 2)"
    );
    assert_eq!(
        error("a[1] : Small;", "n := a[n + 1]"),
        "an index of `t.a` is out of its bounds 0 .. 0 (the value is 1)"
    );
    assert_eq!(error("", "n := 1 / n"), "division by zero");
}
