//! `refines`, `compatible`, `compose`, `minimize` and `convert`.

use serde_json::json;

use crate::support::*;

fn desk(name: &str) -> String {
    format!("examples/booking.arch#{name}")
}

#[test]
fn each_desk_refines_the_interface_as_the_guide_says() {
    let here = Desk::new();
    for (name, codes) in
        [("Plain", [0; 4]), ("Careful", [1, 0, 1, 1]), ("Pushy", [1, 1, 1, 0]), ("Overbooking", [1; 4])]
    {
        let code = |notion| here.run(&format!("refines {} {} --notion {notion}", desk(name), desk("Desk"))).code;
        assert_eq!(["strong", "weak", "may-weak", "simulation"].map(code), codes, "{name}");
    }
}

#[test]
fn a_failure_lists_the_path_and_each_unmatched_action() {
    let report = Desk::new().json(&format!("refines {} {} --notion strong", desk("Careful"), desk("Desk")), 1);
    let trace = &report["results"][0]["trace"];
    assert_eq!(column(&trace["steps"], "label"), ["search?", "quote!"]);
    assert_eq!(trace["last"], json!({"concrete": "holding", "abstract": "quoted"}));
    assert_eq!(column(&trace["unmatched"], "action"), ["hold", "cancel?", "pay?"]);
    assert_eq!(column(&trace["unmatched"], "side"), ["concrete", "abstract", "abstract"]);
}

#[test]
fn an_internal_step_does_not_hide_a_wrong_action() {
    let here = Desk::new();
    here.write("c.aut", "des (0,2,3)\n(0,tau,1)\n(1,a,2)");
    here.write("a.aut", "des (0,1,2)\n(0,b,1)");
    assert_eq!(here.run("refines c.aut a.aut").code, 1);
    assert_eq!(verdicts(&here.json("refines c.aut a.aut", 1)), ["fails"]);
    assert_eq!(here.run("refines c.aut a.aut --hide-unshared").code, 0);
    assert_eq!(here.run("refines c.aut a.aut --hide a,b").code, 0);
}

#[test]
fn large_classes_are_listed_once() {
    let here = Desk::new();
    for (name, states) in [("c.aut", 1009), ("a.aut", 1013)] {
        let lines: String = (0..states).map(|state| format!("({state},a,{})\n", (state + 1) % states)).collect();
        here.write(name, format!("des (0,{states},{states})\n{lines}"));
    }
    let relation = &here.json("refines c.aut a.aut", 0)["results"][0]["relation"];
    assert_eq!((&relation["pairs"], &relation["size"]), (&json!([["0", "0"]]), &json!(1009 * 1013)));
    assert_eq!(relation["classes"]["abstract"]["0"].as_array().unwrap().len(), 1013);
    assert_eq!(verdicts(&here.json("refines c.aut a.aut --max-states 10", 3)), ["unknown"]);
}

#[test]
fn compatibility_says_when_nothing_is_shared() {
    let here = Desk::new();
    here.write("sender.aut", "des (0,1,2)\n(0,\"ping!\",1)\n");
    here.write("receiver.aut", "des (0,1,2)\n(0,\"pnig?\",1)\n");
    let ran = here.run("compatible sender.aut receiver.aut");
    assert_says(ran.out + &ran.err, &["holds", "sends `ping` to the environment", "nothing can go wrong"]);
}

#[test]
fn what_is_built_reads_back() {
    let here = Desk::new();
    let built = here.json(&format!("compose {} {} -o both.arch", desk("Traveller"), desk("Careful")), 0);
    for extension in ["arch", "aut", "dve"] {
        assert_eq!(here.run(&format!("convert both.arch -o copy.{extension}")).code, 0);
        let read = here.json(&format!("explore copy.{extension}"), 0);
        assert_eq!((&read["states"], &read["transitions"]), (&built["states"], &built["transitions"]), "{extension}");
    }
    assert_eq!(here.run(&format!("refines both.arch {} --notion strong", desk("Trip"))).code, 0);
    assert_eq!(here.json("minimize copy.aut --equivalence weak -o small.aut", 0)["states"], 1);
    assert_eq!(here.json("minimize both.arch --equivalence weak --reveal --hide hold -o small.aut", 0)["states"], 6);
}

#[test]
fn no_input_is_overwritten() {
    let here = Desk::new();
    let before = here.read("examples/booking.arch");
    assert_eq!(here.run(&format!("minimize {} -o examples/../examples/booking.arch", desk("Desk"))).code, 2);
    assert_eq!(here.read("examples/booking.arch"), before);
}

#[test]
fn a_refusal_leaves_the_older_file() {
    let here = Desk::new();
    here.write("old.aut", "kept");
    for (line, words) in [
        (format!("convert {} -o old.aut", desk("Desk")), ["may transitions", "upgrade!"]),
        (format!("compose {} {} -o old.aut", desk("Desk"), desk("Plain")), ["not composable", "`search`"]),
        (format!("minimize {} --hide quota -o old.aut", desk("Plain")), ["no action `quota`", "`quote`"]),
        (format!("convert {} -o old.png", desk("Desk")), ["no format", "`.svg`"]),
        ("refines none.aut old.aut".into(), ["cannot read `none.aut`", "expected a header"]),
    ] {
        let ran = here.run(&line);
        assert_eq!((ran.code, here.read("old.aut")), (2, "kept".into()), "{line}");
        assert_says(ran.err, &words);
    }
}
