//! Projects as OSATE lays them out.

use crate::support::*;

fn describe(desk: &Desk, folder: &str, name: &str, references: &[&str]) {
    let references: String = references.iter().map(|name| format!("\t\t<project>{name}</project>\r\n")).collect();
    let text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n<projectDescription>\r\n\t<name>{name}</name>\r\n\
         \t<projects>\r\n{references}\t</projects>\r\n\
         \t<buildSpec><buildCommand><name>builder</name></buildCommand></buildSpec>\r\n</projectDescription>\r\n"
    );
    desk.write(&format!("{folder}/.project"), text);
}

/// A package with one system, which holds that of another package.
fn holding(name: &str, other: &str) -> String {
    format!(
        "package {name} public with {other}; system S end S;
         system implementation S.i subcomponents a : system {other}::S.i; end S.i; end {name};"
    )
}

const BASE: &str = "package Base public system S end S; system implementation S.i end S.i; end Base;";

#[test]
fn packages_are_found_in_the_projects_that_a_project_refers_to() {
    let desk = Desk::new();
    desk.write("space/plane/packages/main.aadl", holding("Main", "Parts"));
    desk.write("space/parts-v2/packages/p.aadl", holding("Parts", "Base"));
    desk.write("space/base/b.aadl", BASE);
    desk.write("space/another/p.aadl", "package Parts public end Parts;");
    describe(&desk, "space/another", "Another", &[]);
    describe(&desk, "space/parts-v2", "Nuts &amp; Bolts", &["Base"]);
    describe(&desk, "space/base", "Base", &["Plane", "Nuts &amp; Bolts"]);
    describe(&desk, "space/plane", "Plane", &[]);
    assert_says(&desk.json("show space/plane", 2)["diagnostics"], &["`Parts` is not found"]);
    describe(&desk, "space/plane", "Plane", &["Closed", "Nuts &amp; Bolts"]);
    for model in ["space/plane", "space/plane/packages", "space/plane/packages/main.aadl"] {
        let report = desk.json(&format!("show {model}"), 0);
        assert_eq!((&report["components"], &report["diagnostics"]), (&3.into(), &serde_json::json!([])));
    }
}

#[test]
fn a_second_copy_of_a_package_in_a_file_that_was_found_is_left_out() {
    let desk = Desk::with(&holding("Main", "Base"));
    desk.write("all.aadl", format!("package Main public end Main; {BASE}"));
    let report = desk.json("show m.aadl", 0);
    assert_eq!(report["components"], 2);
    assert_says(&report["diagnostics"], &["`Main` too"]);
    desk.json("show m.aadl all.aadl", 2);
}
