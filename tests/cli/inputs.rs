//! Files, folders, roots and libraries, and what is said of bad ones.

use crate::support::*;

const MAIN: &str = "package Main public with Parts::Basic;
  system S end S;
  system implementation S.one subcomponents a : system Parts::Basic::Part; end S.one;
end Main;";
const PARTS: &str = "-- package Decoy\npackage Parts::Basic public system Part end Part; end Parts::Basic;";

#[test]
fn a_package_is_found_by_its_name_in_the_project_or_a_library() {
    let desk = Desk::new();
    desk.write("project/models/main.aadl", MAIN);
    desk.write("project/models/broken.aadl", "package Broken public system ;;;");
    desk.write("project/shared/anything.aadl", PARTS);
    desk.json("lint project/models/main.aadl", 2);
    assert_eq!(
        desk.json("lint project/models/main.aadl --library project/shared", 0)["diagnostics"],
        serde_json::json!([])
    );
    desk.write("project/.project", "");
    assert_eq!(desk.json("lint project/models/main.aadl", 0)["diagnostics"], serde_json::json!([]));
    assert_says(&desk.json("lint project/models/main.aadl --library absent", 2)["diagnostics"], &["absent"]);
}

#[test]
fn of_two_copies_of_a_package_the_nearer_is_taken_with_a_warning() {
    let desk = Desk::new();
    desk.write("project/.project", "");
    desk.write("project/v2/main/main.aadl", MAIN);
    desk.write("project/v1/parts-basic.aadl", "package Parts::Basic public end Parts::Basic;");
    desk.write("project/v2/parts-basic.aadl", PARTS);
    assert_says(
        &desk.json("show project/v2/main/main.aadl", 0)["diagnostics"],
        &["from `project/v2", "in `project/v1"],
    );
}

#[test]
fn a_private_section_in_a_file_of_its_own_does_not_hide_the_public_one() {
    let desk = Desk::with(MAIN);
    desk.write("a.aadl", "package Parts::Basic private system Secret end Secret; end Parts::Basic;");
    desk.write("z.aadl", PARTS);
    assert_eq!(desk.json("show m.aadl", 0)["diagnostics"], serde_json::json!([]));
}

#[test]
fn a_root_that_a_syntax_error_hides_is_not_called_missing() {
    let desk = Desk::with("package P public system S annex x {** end S; system implementation S.i end S.i; end P;");
    assert!(!desk.json("check m.aadl", 2)["diagnostics"].to_string().contains("root"));
}

#[test]
fn a_broken_file_that_the_root_does_not_use_is_an_error_only_for_lint() {
    let desk = Desk::new();
    desk.write("project/main.aadl", MAIN);
    desk.write("project/parts.aadl", PARTS);
    desk.write("project/broken.aadl", "package Broken public system ;;;");
    assert_eq!(desk.json("show project project/main.aadl", 0)["components"], 2);
    desk.json("lint project", 2);
    desk.json("show project project/broken.aadl", 2);
}

#[test]
fn several_roots_are_listed_and_one_can_be_picked() {
    let desk = Desk::with(&MAIN.replace("end Main;", "system implementation S.two end S.two; end Main;"));
    desk.write("parts.aadl", PARTS);
    assert_says(&desk.json("show m.aadl", 2)["diagnostics"], &["Main::S.one", "Main::S.two", "--root"]);
    assert_eq!(desk.json("show m.aadl --root s.ONE", 0)["components"], 2);
    assert_eq!(desk.json("show m.aadl#S.two", 0)["components"], 1);
    desk.json("show m.aadl#S.two --root S.one", 2);
}

#[test]
fn annex_syntax_is_checked_with_the_rest() {
    let desk = Desk::with(&periodic("none;", "n : Nowhere;", "n := := 1"));
    assert_eq!(column(&desk.json("lint m.aadl --syntax-only", 2)["diagnostics"], "line"), ["10"]);
}

#[test]
fn a_missing_file_is_named_with_its_likely_neighbour() {
    let ran = Desk::new().run("check examples/mutx.aadl");
    assert_eq!((ran.code, &*ran.out), (2, ""));
    assert_says(ran.err, &["examples/mutx.aadl", "`mutex.aadl`"]);
}

#[test]
fn an_error_has_its_line_a_caret_and_a_suggestion() {
    let expected = "\
error: `left` has no `Critcal`
 --> <property 1>:1:8
  |
1 | AG not left.Critcal
  |        ^^^^^^^^^^^^ did you mean `left.Critical`?

";
    assert_eq!(Desk::new().run("check examples/mutex.aadl -p 'AG not left.Critcal'").err, expected);
}

#[test]
fn many_errors_on_one_long_line_keep_their_columns_and_stay_short() {
    let desk = Desk::new();
    let entries: String = (0..5000).map(|at| format!("é{at:04}: AG ); ")).collect();
    desk.write("p.ctl", entries);
    let line = "check examples/mutex.aadl --properties p.ctl";
    let columns: Vec<_> = (0..5000).map(|at| (11 + 13 * at).to_string()).collect();
    assert_eq!(column(&desk.json(line, 2)["diagnostics"], "column"), columns);
    assert!(desk.run(line).err.lines().all(|line| line.len() < 400));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let desk = Desk::with("package P public \u{1b}[2J\u{9b}0m \u{202e} end P;");
    let lines = [
        "lint m.aadl",
        "lint '\u{1b}]0;x\u{7}'",
        "lint m.aadl '--\u{1b}[2J\u{9b}'",
        "check examples/mutex.aadl -p '\"\u{9b}\u{1b}\": AG true'",
    ];
    for line in lines.into_iter().flat_map(|line| [line.to_owned(), format!("{line} --json")]) {
        let Ran { out, err, .. } = desk.run(&line);
        assert!(!(out.is_empty() && err.is_empty()));
        assert!(!(out + &err).contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']), "{line:?}");
    }
}
