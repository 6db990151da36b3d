//! Wiring, modes, inheritance and consistency.

use contracts::Kind;

use crate::support::*;

const ANSWERS: &str = "always (in i -> eventually out o)";

/// The verdict on `Top`, which has relays and `others` to choose from.
fn top(others: &str, parts: &str, connections: &str, rest: &str, guarantee: &str) -> Verdict {
    let top = composite("Top", parts, connections, &format!("{rest} {}", contract("true", guarantee)));
    check(&[&part("Relay", "true", ANSWERS), others, &top].concat()).verdict()
}

#[test]
fn a_connection_into_a_thread_group_counts() {
    let model = |inner: &str| {
        format!(
            "thread T {PORTS} {answers} end T; thread group Box {PORTS} end Box;
             thread group implementation Box.impl subcomponents t : thread T;
               connections c1 : port {inner} -> t.i; c2 : port t.o -> o; end Box.impl;
             process Top {PORTS} end Top;
             process implementation Top.impl subcomponents b : thread group Box.impl;
               connections c1 : port i -> b.i; c2 : port b.o -> o; {answers} end Top.impl;",
            answers = contract("true", ANSWERS)
        )
    };
    assert_eq!(["i", "j"].map(|inner| check(&model(inner)).verdict()), [Holds, Fails]);
}

#[test]
fn two_senders_into_one_port_both_count_and_stay_apart() {
    let parts = "a : abstract Relay; b : abstract Relay; c : abstract Relay;";
    let wires = "i -> a.i, j -> b.i, a.o -> c.i, b.o -> c.i, c.o -> o, b.o -> p";
    assert_eq!(top("", parts, wires, "", "always (in i | in j -> eventually out o)"), Holds);
    assert_eq!(top("", parts, wires, "", "always (in i -> eventually out p)"), Fails);
}

#[test]
fn a_sender_with_no_contract_may_send_anything() {
    let others = part("Quiet", "true", "never out o") + &composite("Empty", "", "", "");
    let parts = "a : abstract Quiet; b : abstract Empty.impl;";
    assert_eq!(top(&others, parts, "a.o -> o", "", "never out o"), Holds);
    assert_eq!(top(&others, parts, "a.o -> o, b.o -> o", "", "never out o"), Fails);
    // So may an open input of a container.
    let others = others + &composite("Wire", "", "i -> o", "");
    assert_eq!(
        top(&others, "a : abstract Quiet; w : abstract Wire.impl;", "a.o -> w.i, w.o -> o", "", "never out o"),
        Holds
    );
    assert_eq!(
        top(&others, "a : abstract Quiet; w : abstract Wire.impl;", "a.o -> o, w.o -> o", "", "never out o"),
        Fails
    );
}

#[test]
fn a_feed_through_is_proved_and_not_assumed() {
    assert_eq!(top("", "", "i -> o", "", ANSWERS), Holds);
    assert_eq!(top("", "", "j -> o", "", ANSWERS), Fails);
}

#[test]
fn the_directions_of_a_bidirectional_port_stay_apart() {
    let others = format!(
        "abstract Caller features x : in out event port; {} end Caller;
         abstract Echo features x : in out event port; o : out event port; {} end Echo;",
        contract("always (out x -> eventually in x)", "eventually out x"),
        contract("true", "always (in x -> eventually (out x & out o))"),
    );
    let parts = "a : abstract Caller; b : abstract Echo;";
    assert_eq!(top(&others, parts, "a.x <-> b.x, b.o -> o", "", "eventually out o"), Holds);
    assert_eq!(top(&others, parts, "a.x -> b.x, b.o -> o", "", "true"), Fails);
}

#[test]
fn what_exists_only_in_some_modes_counts_only_there() {
    let modes = "modes m : initial mode; n : mode;";
    let relays = "a : abstract Relay; b : abstract Relay;";
    assert_eq!(top("", relays, "i -> a.i in modes (m), a.o -> o", modes, ANSWERS), Fails);
    assert_eq!(
        top("", relays, "i -> a.i in modes (m), i -> b.i in modes (n), a.o -> o, b.o -> o", modes, ANSWERS),
        Holds
    );
    assert_eq!(top("", "a : abstract Relay in modes (m);", "i -> a.i, a.o -> o", modes, ANSWERS), Fails);
    assert_eq!(top("", "a : abstract Relay in modes (m, n);", "i -> a.i, a.o -> o", modes, ANSWERS), Holds);
}

#[test]
fn arrays_and_feature_groups_are_wired_element_by_element() {
    let model = |guarantee: &str| {
        format!(
            "feature group Pair features ask : in event port; tell : out event port; end Pair;
             abstract Lane features g : feature group Pair; {} end Lane;
             abstract Top features i : in event port [2]; o : out event port [2]; end Top;
             abstract implementation Top.impl subcomponents lanes : abstract Lane [2];
               connections c1 : port i -> lanes.g.ask; c2 : port lanes.g.tell -> o; {} end Top.impl;",
            contract("true", "always (in g.ask -> next out G.Tell)"),
            contract("true", guarantee),
        )
    };
    assert_eq!(check(&model("always (in i[2] -> next out o[2])")).verdict(), Holds);
    assert_eq!(check(&model("always (in i[2] -> next out o[1])")).verdict(), Fails);
}

#[test]
fn arrays_that_are_paired_through_one_port_are_refused() {
    let model = |senders: &str| {
        let inner = composite("Box", "b : abstract Relay [2];", "i -> b.i, b[1].o -> o", &contract("true", ANSWERS));
        let top = composite(
            "Top",
            &format!("a : abstract Relay {senders}; box : abstract Box.impl;"),
            "i -> a.i, a.o -> box.i, box.o -> o",
            &contract("true", ANSWERS),
        );
        [part("Relay", "true", ANSWERS), inner, top].concat()
    };
    assert_eq!(check(&model("")).verdict(), Holds);
    assert!(try_check(&model("[2]")).diagnostics[0].message.contains("paired through one port of `box`"));
}

#[test]
fn an_implementation_answers_for_a_contract_that_it_only_inherits() {
    let model = |wires: &str| {
        let heir = format!("abstract implementation Relay.more extends Relay.impl connections {wires} end Relay.more;");
        let base = "abstract implementation Relay.impl subcomponents a : abstract Inner;
                    connections c : port i -> a.i; end Relay.impl;";
        [&part("Inner", "true", ANSWERS), &part("Relay", "true", ANSWERS), base, &heir].concat()
    };
    let checked = check(&model("d : port a.o -> o;"));
    assert_eq!(
        ["Relay.impl", "Relay.more"].map(|name| checked.the(name, "give its guarantee").verdict),
        [Fails, Holds]
    );
}

#[test]
fn an_heir_conforms_to_its_parent_and_to_its_type() {
    let checked = check(&format!(
        "{} abstract Fast extends Relay {} end Fast; abstract Picky extends Relay {} end Picky;
         abstract implementation Relay.impl {} end Relay.impl;
         abstract implementation Fast.impl extends Relay.impl end Fast.impl;",
        part("Relay", "true", ANSWERS),
        contract("true", "always (in i -> next out o)"),
        contract("never in j", ANSWERS),
        contract("true", "always (in i -> next next out o)"),
    ));
    assert_eq!(checked.the("Picky", "assumes no more").verdict, Fails);
    assert_eq!(checked.the("Relay.impl", "as much as `P::Relay`").verdict, Holds);
    assert_eq!(checked.the("Fast.impl", "as much as `P::Fast`").verdict, Fails);
}

#[test]
fn a_contradiction_after_the_first_step_shows_only_the_clauses_that_conflict() {
    let checked =
        check(&part("T", "G F in j & X X in i", "G (in i -> out o) & G (in j -> out p) & G (in i -> !out o)"));
    let conflict = checked.the("T", "consistent");
    assert!(conflict.verdict == Fails && conflict.reasons[0].starts_with("unsatisfiable"));
    assert_eq!(checked.quotes(conflict), ["X X in i", "G (in i -> out o)", "G (in i -> !out o)"]);
}

#[test]
fn parts_that_contradict_each_other_prove_nothing() {
    let parts = part("Loud", "true", "eventually out o") + &part("Deaf", "true", "never in i");
    let top = composite("Top", "a : abstract Loud; b : abstract Deaf;", "a.o -> b.i", &contract("true", "never out p"));
    let checked = check(&(parts + &top));
    assert_eq!(checked.quotes(checked.the("Top", "parts are consistent")), ["eventually out o", "never in i"]);
    assert!(checked.analysis.obligations.iter().all(|one| one.kind != Kind::Guarantee));
}

#[test]
fn a_circle_is_named_without_its_victims_and_beside_other_failures() {
    let parts = "a : abstract Shy; b : abstract Shy; after : abstract Shy; alone : abstract Shy;";
    let top = composite("Top", parts, "a.o -> b.i, b.o -> a.i, b.o -> after.i", &contract("true", "true"));
    let checked = check(&(part("Shy", "eventually in i", "eventually out o") + &top));
    let named: Vec<_> = checked.analysis.obligations.iter().flat_map(|one| &one.circular).collect();
    assert_eq!(named, ["a", "b"]);
    assert_eq!(["`after`", "`alone`"].map(|name| checked.the("Top", name).verdict), [Fails; 2]);
}

#[test]
fn with_no_contract_on_top_only_a_closed_system_can_fail() {
    let parts = part("Shy", "eventually in i", "eventually out o") + &part("Mute", "true", "never out o");
    let top = |wire| check(&(parts.clone() + &composite("Top", "a : abstract Shy; b : abstract Mute;", wire, "")));
    assert_eq!(top("b.o -> a.i").verdict(), Fails);
    let open = top("i -> a.i");
    assert_eq!((open.verdict(), open.diagnostics.len()), (Holds, 1));
    assert!(open.analysis.assumptions.iter().any(|line| line.starts_with("`a` of `P::Top.impl` gets what it assumes")));
}

#[test]
fn a_delayed_connection_leaves_a_count_of_cycles_unknown() {
    let quick = part("Quick", "true", "G (in i -> X out o) & G (in i -> F out o) & G (in j -> out p)");
    let parts = "a : abstract Quick; b : abstract Quick;";
    let verdict = |timing: &str, guarantee| {
        let wires = format!("i -> a.i, a.o -> b.i {{ Timing => {timing}; }}, b.o -> o, j -> a.j, a.p -> p");
        top(&quick, parts, &wires, "", guarantee)
    };
    for guarantee in ["G (in i -> X X out o)", "G (in i -> F (out o & Y true))", "G (in j -> out p)"] {
        assert_eq!(["sampled", "delayed"].map(|timing| verdict(timing, guarantee)), [Holds, Unknown], "{guarantee}");
    }
    assert_eq!(verdict("delayed", ANSWERS), Holds);
}

#[test]
fn a_delayed_event_may_come_after_one_that_was_sent_later() {
    let verdict = |timing: &str, sender, needs, guarantee| {
        let kinds = part("A", "true", sender) + &part("B", needs, "G (in i <-> out o)");
        let wires = format!("i -> a.i, a.o -> b.i {{ Timing => {timing}; }}, a.p -> b.j, b.o -> o");
        top(&kinds, "a : abstract A; b : abstract B;", &wires, "", guarantee)
    };
    let relay = "G (in i <-> out o)";
    for (sender, needs, guarantee, delayed) in [
        (relay, "true", "G (in i -> O out o)", Unknown),
        (relay, "true", "G (out o -> F in i)", Unknown),
        ("G (out o <-> out p)", "G (in i <-> in j)", "true", Unknown),
        ("!out p W out o", "!in j W in i", "true", Unknown),
        ("!out o W out p", "!in i W in j", "true", Holds),
        (relay, "true", "G (out o -> O in i) & (!out o W in i) & (G F out o <-> G F in i)", Holds),
    ] {
        let verdicts = ["sampled", "delayed"].map(|timing| verdict(timing, sender, needs, guarantee));
        assert_eq!(verdicts, [Holds, delayed], "{needs}, {guarantee}");
    }
}

#[test]
fn a_fan_out_policy_serves_some_recipient_but_not_each() {
    let verdict = |policy: &str, guarantee| {
        let wires = "i -> a.i, a.o -> b.i, a.o -> c.i, b.o -> o, c.o -> p";
        let policy = format!("properties Fan_Out_Policy => {policy} applies to a.o;");
        top("", "a : abstract Relay; b : abstract Relay; c : abstract Relay;", wires, &policy, guarantee)
    };
    assert_eq!(["Broadcast", "Selective", "RoundRobin"].map(|policy| verdict(policy, ANSWERS)), [Holds, Fails, Fails]);
    assert_eq!(verdict("Selective", "G (in i -> F (out o | out p))"), Holds);
}

#[test]
fn a_behaviour_is_consistent_even_with_no_contract() {
    let verdict = |behaviour: &str| {
        let free = format!("abstract Free {PORTS} annex AGCL {{** behaviour {behaviour}; **}}; end Free;");
        check(&(free + &part("Relay", "true", ANSWERS))).the("Free", "its behaviour is consistent").verdict
    };
    assert_eq!(["G out o", "G out o & F !out o"].map(verdict), [Holds, Fails]);
}

#[test]
fn long_chains_are_decided_in_any_order_of_declaration() {
    const STAGES: usize = 60;
    let stage = |name, guarantee| part(name, "G (out p -> F in j)", guarantee);
    let kinds = stage("Stage", "G (in i -> F out p) & G (in j -> F out o)") + &stage("Mute", "G (in i -> F out p)");
    let links = (1..STAGES).map(|at| format!("s{0}.p -> s{at}.i, s{at}.o -> s{0}.j,", at - 1)).collect::<String>();
    let wires = format!("{links} i -> s0.i, s0.o -> o, s{0}.p -> p, j -> s{0}.j", STAGES - 1);
    for (mute, failures) in [(STAGES, 0), (40, 41)] {
        let each = |at| format!("s{at} : abstract {};", if at == mute { "Mute" } else { "Stage" });
        let mut parts: Vec<_> = (0..STAGES).map(each).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut parts);
        let checked = check(
            &(kinds.clone() + &composite("Top", &parts.concat(), &wires, &contract("G (out p -> F in j)", ANSWERS))),
        );
        let failed: Vec<_> = checked.analysis.obligations.iter().filter(|one| one.verdict != Holds).collect();
        assert_eq!((failed.len(), failed.iter().all(|one| one.verdict == Fails)), (failures, true));
        // The part next to the cause comes first, and names it.
        assert!(failed.first().is_none_or(|first| first.reasons == ["no guarantee speaks of `out s40.o`"]));
        assert!(failed.first().is_none_or(|first| first.part.as_deref() == Some("s39")));
    }
}
