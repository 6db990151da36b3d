//! What `contracts` reuses, and what it never trusts.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

fn example(name: &str) -> String {
    std::fs::read_to_string(project().join("examples").join(name)).unwrap()
}

/// The components that have an obligation which was not reused.
fn checked_anew(report: &Value) -> Vec<String> {
    let fresh: Value =
        report["results"].as_array().unwrap().iter().filter(|one| one["reused"] == false).cloned().collect();
    let mut components = column(&fresh, "component");
    components.dedup();
    components
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then_some(path)),
    }
}

#[test]
fn after_one_behaviour_changes_only_that_leaf_is_proved_again() {
    let model = example("client_server.aadl");
    let desk = Desk::with(&model);
    assert_eq!(desk.json("contracts m.aadl", 0)["reused"], 0);
    let changes = [
        ("package", "\n\n-- lower down\npackage", 0, &[][..]),
        ("Y in request", "Y Y in request", 0, &["Client_Server::Gateway.impl"]),
        ("Y in result", "Y !in result", 1, &["Client_Server::Gateway.impl"]),
        ("served := 0; result!", "served := 0", 1, &["Client_Server::Store.impl"]),
    ];
    for (old, new, code, fresh) in changes {
        desk.write("m.aadl", model.replace(old, new));
        assert_eq!(checked_anew(&desk.json("contracts m.aadl", code)), fresh, "{new}");
        assert_eq!(desk.json("contracts m.aadl", code)["reused"], 22);
    }
    assert_says(desk.run("contracts m.aadl").out, &["22 reused from the cache, 0 checked anew"]);
}

#[test]
fn a_damaged_entry_is_ignored_and_replaced() {
    let desk = Desk::with(&example("client_server_broken.aadl"));
    let first = desk.json("contracts m.aadl", 1);
    type Damage = fn(Vec<u8>, Vec<u8>) -> Vec<u8>;
    let damages: [Damage; 3] =
        [|own, _| own[..own.len() / 2].to_vec(), |own, _| [&own[..32], b"[ ]"].concat(), |_, other| other];
    for damage in damages {
        let entries = files(desk.path("cache"));
        let contents: Vec<_> = entries.iter().map(|path| std::fs::read(path).unwrap()).collect();
        for (at, path) in entries.iter().enumerate() {
            std::fs::write(path, damage(contents[at].clone(), contents[(at + 1) % entries.len()].clone())).unwrap();
        }
        let report = desk.json("contracts m.aadl", 1);
        assert_eq!((verdicts(&report), &report["reused"]), (verdicts(&first), &json!(0)));
    }
    assert_eq!(desk.json("contracts m.aadl", 1)["reused"], 22);
}

#[test]
fn the_cache_may_be_off_unwritable_or_shared() {
    let desk = Desk::with(&example("client_server.aadl"));
    desk.json("contracts m.aadl --no-cache", 0);
    assert!(!desk.path("cache").exists());
    desk.write("cache", "a file in the way");
    assert_eq!(desk.json("contracts m.aadl", 0)["diagnostics"], json!([]));
    std::fs::remove_file(desk.path("cache")).unwrap();

    let runs = [(); 3].map(|()| desk.command("contracts m.aadl").spawn().unwrap());
    assert!(runs.into_iter().all(|run| run.wait_with_output().unwrap().status.success()));
    assert_eq!(desk.json("contracts m.aadl", 0)["reused"], 22);
    assert_eq!(desk.json("contracts m.aadl --no-cache", 0)["reused"], 0);
}
