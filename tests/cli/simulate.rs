//! Stepping by hand and at random, and trace files.

use serde_json::Value;

use crate::support::*;

const BOTH: &str = "-p 'AG not (left.Critical and right.Critical)'";

fn labels(report: &Value) -> Vec<String> {
    column(&report["results"][0]["trace"]["steps"], "label")
}

#[test]
fn piped_commands_take_steps_and_go_back() {
    let ran = Desk::new().feed("simulate examples/mutex.aadl --json", "2\r\nback\r1\nvalues lock\n2\n\n");
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(column(&report["results"][0]["trace"]["steps"], "component"), ["left", "lock"]);
    assert_says(ran.err, &["lock.LeftRequest_count = 1"]);
    assert_eq!(Desk::new().feed("simulate examples/mutex.aadl", "1\n9\n1\n").code, 2);
}

#[test]
fn a_seed_fixes_a_random_walk() {
    let walk = |seed| Desk::new().json(&format!("simulate examples/mutex.aadl --random 50 --seed {seed}"), 0);
    assert_eq!(labels(&walk(1)).len(), 50);
    assert_eq!(walk(1), walk(1));
    assert_ne!(labels(&walk(1)), labels(&walk(2)));
}

#[test]
fn a_saved_trace_replays_with_its_timing_its_choices_and_its_loop() {
    let desk = Desk::new();
    let checks = [
        ("infusion_pump_broken", "--timing deadline"),
        ("infusion_pump", "-p 'AG not motor.Stopped' --timing instant"),
        ("mutex", "-p 'AF left.Critical'"),
        ("production_cell_broken", ""),
    ];
    for (model, options) in checks {
        let found = desk.json(&format!("check examples/{model}.aadl {options} --trace t.json"), 1);
        let replayed = desk.json(&format!("simulate examples/{model}.aadl --replay t.json"), 0);
        assert_eq!(replayed["results"][0]["trace"], found["results"][0]["trace"], "{model}");
    }
}

#[test]
fn a_walk_through_queued_data_replays() {
    let port = "level : in event data port Base_Types::Integer { Queue_Size => 2; };";
    let desk = Desk::with(&periodic(port, "n : Base_Types::Integer := 0;", "n := level"));
    let walked = desk.json("simulate m.aadl --random 100 --seed 1 --trace t.json", 0);
    assert_eq!(desk.json("simulate m.aadl --replay t.json", 0)["results"][0]["trace"], walked["results"][0]["trace"]);
}

#[test]
fn a_replay_survives_harmless_edits_and_names_the_step_that_no_longer_fits() {
    let desk = Desk::new();
    let found = desk.json(&format!("check examples/mutex_broken.aadl {BOTH} --trace t.json"), 1);
    let model = desk.read("examples/mutex_broken.aadl");
    desk.write(
        "moved.aadl",
        model
            .replace("    transitions\n", "    transitions\n\n")
            .replace("Idle -[true]", "Idle -[false]-> Critical; Idle -[true]"),
    );
    assert_eq!(labels(&desk.json("simulate moved.aadl --replay t.json", 0)), labels(&found));

    let fixed = desk.json("simulate examples/mutex.aadl --replay t.json", 2);
    assert_says(&fixed["diagnostics"], &["departs", "`Free -> Free` of `lock`", "no such step"]);
    desk.write("mute.aadl", model.replace("{ RightGrant!; }", ";"));
    assert_says(&desk.json("simulate mute.aadl --replay t.json", 2)["diagnostics"], &["`right.Grant_count` is 0"]);
}

#[test]
fn a_file_that_is_no_trace_of_this_version_is_refused() {
    let desk = Desk::new();
    desk.json(&format!("check examples/mutex_broken.aadl {BOTH} --trace t.json"), 1);
    let whole = desk.read("t.json");
    let files = [
        (&whole[..whole.len() / 2], "not a trace"),
        ("{}", "not a trace"),
        (&whole.replace("\"version\": 1", "\"version\": 2"), "version 2"),
    ];
    for (text, words) in files {
        desk.write("bad.json", text);
        assert_says(&desk.json("simulate examples/mutex_broken.aadl --replay bad.json", 2)["diagnostics"], &[words]);
    }
}

#[test]
fn a_command_with_no_trace_to_save_touches_no_file() {
    let desk = Desk::new();
    desk.write("t.json", "older");
    let model = desk.read("examples/mutex_broken.aadl");
    desk.json("check examples/mutex.aadl -p 'AG nonsense' --trace t.json", 2);
    assert_says(&desk.json("check examples/mutex.aadl --trace t.json", 0)["diagnostics"], &["left as it was"]);
    desk.json("check examples/mutex.aadl --trace absent/t.json", 2);
    desk.json(&format!("check examples/mutex_broken.aadl {BOTH} --trace examples/mutex_broken.aadl"), 2);
    assert_eq!((desk.read("t.json"), desk.read("examples/mutex_broken.aadl")), ("older".into(), model));
}

/// Release 0.1.0 wrote this file, so it must never be written anew.
#[test]
fn a_stored_trace_of_version_1_replays() {
    let folder = project().join("tests/stored");
    let desk = Desk::with(&std::fs::read_to_string(folder.join("modes.aadl")).unwrap());
    desk.write("run.json", std::fs::read(folder.join("modes.v1.json")).unwrap());
    let report = desk.json("simulate m.aadl --replay run.json", 0);
    assert_eq!(steps(&report["results"][0]).last().unwrap()["changes"]["worker.done"], true);
    desk.json("check m.aadl -p 'AG worker.resting'", 0);
}
