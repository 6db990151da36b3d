//! Where properties come from, what their names mean, and what is said of weak ones.

use crate::support::*;

#[test]
fn results_come_in_the_order_asked() {
    let desk = Desk::new();
    desk.write("p.ctl", "\u{FEFF}-- two\r\nsecond: EF lock.Held;\r\nthird: AG lock.Free\r\n");
    let report = desk.json("check examples/mutex.aadl -p 'first: AG true' --properties p.ctl -p 'EX LOCK.free'", 1);
    assert_eq!(column(&report["results"], "name"), ["first", "second", "third", "EX LOCK.free"]);
    assert_eq!(verdicts(&report), ["holds", "holds", "fails", "holds"]);
}

#[test]
fn a_property_file_without_properties_is_refused() {
    let desk = Desk::new();
    desk.write("p.ctl", "-- safe: AG not deadlock;\n");
    assert_says(&desk.json("check examples/mutex.aadl --properties p.ctl", 2)["diagnostics"], &["no property"]);
}

#[test]
fn an_annex_speaks_of_each_instance_in_its_own_names() {
    let desk = Desk::new();
    let annex = "annex archcheck {** property served: AG (Asking -> EF Critical); **};\nend Client;";
    desk.write("m.aadl", desk.read("examples/mutex.aadl").replace("end Client;", annex));
    assert_eq!(column(&desk.json("check m.aadl", 0)["results"], "name"), ["left.served", "right.served"]);
    assert_eq!(column(&desk.json("check m.aadl -p 'AG true'", 0)["results"], "name"), ["AG true"]);

    desk.write("m.aadl", desk.read("m.aadl").replace("EF Critical", "EF Critcal"));
    for command in ["check", "lint"] {
        let report = desk.json(&format!("{command} m.aadl"), 2);
        assert_eq!(column(&report["diagnostics"], "help"), ["did you mean `Critical`?"]);
    }
}

#[test]
fn every_faulty_property_is_told_in_one_run() {
    let faults = [
        ("AG left.Critcal", "`left.Critical`"),
        ("AG lft.Critical", "`left.Critical`"),
        ("AG Held", "`lock.Held`"),
        ("AG lock.Release_count", "expected a condition"),
        ("AG left.Idle + 1 > 0", "expected a number"),
        ("AG left.Idle = 1", "cannot be compared"),
        ("AF<=5ms left.Idle", "needs a model with time"),
        ("AG F left.Idle", "path quantifier"),
    ];
    let asked: String = faults.iter().map(|(formula, _)| format!(" -p '{formula}'")).collect();
    let report = Desk::new().json(&format!("check examples/mutex.aadl{asked}"), 2);
    let diagnostics = report["diagnostics"].as_array().unwrap();
    assert_eq!(diagnostics.len(), faults.len());
    diagnostics.iter().zip(faults).for_each(|(diagnostic, (_, words))| assert_says(diagnostic, &[words]));
}

#[test]
fn a_component_without_behaviour_is_not_taken_for_a_misspelling() {
    let desk = Desk::with(&machines(&[("a", "S -[true]-> S;")]).replace("subcomponents", "subcomponents b : system;"));
    assert_says(&desk.json("check m.aadl -p 'AG b.N = 0'", 2)["diagnostics"], &["`b` has no state", "behaviour"]);
}

#[test]
fn components_may_be_named_like_operators() {
    let toggle = "S -[true]-> T; T -[true]-> S;";
    let desk = Desk::with(&machines(&[("A", toggle), ("U", toggle), ("AG", toggle)]));
    desk.json("check m.aadl -p 'E[A.S U U.T]' -p 'AG EF AG.T'", 0);
}

#[test]
fn a_condition_guards_the_division_after_it() {
    let desk = Desk::with(&machines(&[("a", "S -[N < 3]-> S { N := N + 1; } S -[true]-> S;")]));
    desk.json("check m.aadl -p 'AG (a.N != 0 -> 6 / a.N >= 2 and 6 / a.N > -1)'", 0);
    assert_says(&desk.json("check m.aadl -p 'AG 6 / a.N >= 2'", 3)["results"][0]["reason"], &["zero"]);
}

#[test]
fn enumerators_and_floats_are_compared_by_value() {
    let variables = "gear : Mode := Off; speed : Base_Types::Float := 0.0;";
    let desk = Desk::with(&periodic("none;", variables, "gear := Fast; speed := -2.5"));
    let asked = "-p 'AF t.gear = fast' -p 'AG \"Slow\" != t.gear' -p 'EF t.speed = -2.5' -p 'AG t.speed * 2 >= -5'";
    desk.json(&format!("check m.aadl {asked}"), 0);
    desk.json("check m.aadl -p 'P::Mode.Off = t.gear' -p 'EF t.gear = Mode.Fast'", 0);
    assert_says(&desk.json("check m.aadl -p 'EF t.gear = t.gaer'", 2)["diagnostics"], &["`t.gear`?"]);
    assert_says(&desk.json("check m.aadl -p 'EF t.gear = Slw'", 2)["diagnostics"], &["`Slow`"]);
}

#[test]
fn a_property_that_says_less_than_it_seems_gets_a_warning() {
    let warnings = |formula: &str| {
        let report = Desk::new().json(&format!("check examples/mutex.aadl -p '{formula}'"), 0);
        column(&report["diagnostics"], "message")
    };
    assert_says(warnings("AG (lock.Release_count > 5 -> AF lock.Free)").concat(), &["count > 5`", "vacuous"]);
    assert_says(warnings("not left.Critical").concat(), &["initial state"]);
    assert!(warnings("AG (left.Critical -> EF lock.Free)").is_empty());
    assert!(warnings("AG not lock.Release_count > 5").is_empty());
}
