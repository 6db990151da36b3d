//! The examples give the same counts, verdicts and trace lengths on any number of threads.

use serde_json::json;

use crate::support::*;

const EXCLUSION: &str = "-p 'all global not (left.Critical and right.Critical)'";
const CELL: &str = "--properties examples/production_cell.ctl";

#[test]
fn state_spaces_have_their_exact_sizes() {
    let desk = Desk::new();
    let sizes = [
        ("mutex", [16, 28, 0]),
        ("mutex_broken", [56, 118, 0]),
        ("production_cell", [1714, 5216, 1]),
        ("production_cell_broken", [826, 2368, 1]),
        ("infusion_pump", [48, 77, 0]),
        ("infusion_pump_broken", [92, 177, 0]),
    ];
    for (model, size) in sizes {
        for threads in [1, 2, 8] {
            let report = desk.json(&format!("explore examples/{model}.aadl --threads {threads}"), 0);
            assert_eq!(json!([report["states"], report["transitions"], report["deadlocks"]]), json!(size), "{model}");
        }
    }
}

#[test]
fn the_sound_examples_hold_without_a_warning() {
    let desk = Desk::new();
    for (model, asked, count) in [("mutex", EXCLUSION, 1), ("production_cell", CELL, 2), ("infusion_pump", "", 2)] {
        for threads in [1, 2, 8] {
            let report = desk.json(&format!("check examples/{model}.aadl {asked} --threads {threads}"), 0);
            assert_eq!(verdicts(&report), vec!["holds"; count], "{model}");
            assert_eq!(report["diagnostics"], json!([]));
        }
    }
}

#[test]
fn the_broken_examples_fail_with_their_shortest_traces() {
    let desk = Desk::new();
    let failures = [
        ("mutex_broken", EXCLUSION, 0, 6),
        ("production_cell_broken", CELL, 0, 42),
        ("production_cell_broken", CELL, 1, 26),
        ("infusion_pump_broken", "", 0, 16),
    ];
    for (model, asked, index, length) in failures {
        for threads in [1, 2, 8] {
            let report = desk.json(&format!("check examples/{model}.aadl {asked} --threads {threads}"), 1);
            let result = &report["results"][index];
            assert_eq!((&result["verdict"], steps(result).len()), (&json!("fails"), length), "{model}");
        }
    }
}

#[test]
fn the_immediate_connection_halves_the_pumps_worst_delay() {
    let desk = Desk::new();
    for (model, greatest) in [("infusion_pump", 20_000_000), ("infusion_pump_broken", 40_000_000)] {
        for threads in [1, 2, 8] {
            let line =
                format!("delay examples/{model}.aadl --from sensor.Blocked --to motor.Stopped --threads {threads}");
            let report = desk.json(&line, 0);
            assert_eq!(json!([report["min_ns"], report["max_ns"]]), json!([0, greatest]));
        }
    }
}
