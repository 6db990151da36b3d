//! Time, and values that the model leaves open.

use crate::support::*;

const LEVEL: &str = "level : in data port Base_Types::Integer;";
const ALARM: &str = "alarm : Base_Types::Boolean := false;";

fn counter() -> Desk {
    Desk::with(&periodic("none;", "n : Base_Types::Integer := 0;", "if (n < 3) n := n + 1 end if"))
}

#[test]
fn delays_are_exact_and_their_traces_show_the_time() {
    let desk = counter();
    let report = desk.json("delay m.aadl --to 't.n = 3'", 0);
    assert_eq!((&report["min_ns"], &report["max_ns"]), (&20_000_000.into(), &30_000_000.into()));
    assert_eq!(steps(&report["results"][1]).last().unwrap()["time_ns"], 30_000_000);
    assert_eq!(desk.json("delay m.aadl --from 't.n = 1' --to 't.n = 3' --timing instant", 0)["max_ns"], 20_000_000);
}

#[test]
fn a_goal_that_may_never_come_has_no_greatest_delay() {
    let report = counter().json("delay m.aadl --to 't.n = 4'", 1);
    assert!(report["min_ns"].is_null() && report["max_ns"].is_null());
    assert_says(&counter().json("delay m.aadl --from 't.n = 4' --to 't.n = 1'", 0)["diagnostics"], &["never true"]);
    assert_says(&counter().json("delay m.aadl --to 't.n = 3' --timing untimed", 2)["diagnostics"], &["time"]);
}

#[test]
fn a_compared_input_is_decided_exactly_with_the_constants_of_the_property() {
    let desk = Desk::with(&periodic(LEVEL, "seen : Base_Types::Integer := 0;", "seen := level"));
    let report = desk.json("check m.aadl -p 'AG t.seen != -77123' -p 'AG (t.seen > 9 -> t.seen >= 10)'", 1);
    assert_eq!(verdicts(&report)[..2], ["fails", "holds"]);
    assert_says(&report["results"][0]["trace"], &["-77123"]);
}

#[test]
fn a_computed_input_is_unknown_until_it_is_narrowed() {
    let desk = Desk::with(&periodic(LEVEL, ALARM, "alarm := level * level = 1522756"));
    let check = "check m.aadl -p 'AG not t.alarm'";
    assert_says(&desk.json(check, 3)["results"][0]["reason"], &["`t.level`", "--range"]);
    assert_says(&desk.json(&format!("{check} --range t.level=0..2000"), 1)["results"][0]["trace"], &["1234"]);
    assert_says(&desk.json(&format!("{check} --range T.Level=-5..5"), 0)["assumptions"], &["-5..5"]);
    for (range, words) in [("t.levl=0..1", "`t.level`"), ("t.level=5..1", "empty"), ("t.level=a..b", "whole number")] {
        assert_says(&desk.json(&format!("{check} --range {range}"), 2)["diagnostics"], &[words]);
    }
}

#[test]
fn a_variable_that_nothing_depends_on_costs_no_states_and_still_shows() {
    let variables = "n : Base_Types::Integer := 0; huge : Base_Types::Integer := 1;";
    let desk = Desk::with(&periodic("none;", variables, "huge := huge * 1000; if (n < 9) n := n + 1 end if"));
    assert!(desk.json("explore m.aadl", 0)["states"].as_u64().unwrap() < 100);
    assert_says(&desk.json("check m.aadl -p 'AG t.n < 9'", 1)["results"][0]["trace"], &["\"t.huge\":1000000}"]);
}
