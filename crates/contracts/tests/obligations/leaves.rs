//! Leaves with a Behavior Annex.

use contracts::Evidence;

use crate::support::*;

const ANSWERS: &str = "always (in i -> eventually out o)";
const APERIODIC: &str = "properties Dispatch_Protocol => Aperiodic;";
const RELAY: &str = "s -[on dispatch i]-> s { o! };";

/// A thread with the states `s` (initial), `t` and `over` (final).
fn thread(name: &str, properties: &str, transitions: &str, contract: &str) -> String {
    format!(
        "thread {name} {PORTS} {properties} annex behavior_specification {{**
           variables n : Base_Types::Integer := 0;
           states s : initial complete state; t : complete state; busy : state; over : final state;
           transitions {transitions} **}}; {contract} end {name};\n"
    )
}

fn leaf(transitions: &str, assumption: &str, guarantee: &str) -> Checked {
    check(&thread("T", APERIODIC, transitions, &contract(assumption, guarantee)))
}

#[test]
fn a_cycle_is_a_job() {
    let stepwise = "s -[on dispatch i]-> busy; busy -[]-> s { o!; p! };";
    assert_eq!(leaf(stepwise, "true", "always (in i <-> out o & out p)").verdict(), Holds);
    let alternating = "s -[on dispatch i]-> t { o! }; t -[on dispatch i]-> s { p! };";
    assert_eq!(leaf(alternating, "true", "always ({out o; in i} |-> out p)").verdict(), Holds);
    assert_eq!(leaf(alternating, "always in i", "always (out o -> next out p)").verdict(), Holds);
    assert_eq!(leaf(alternating, "always in i", "always (out o -> next out o)").verdict(), Fails);
}

#[test]
fn a_leaf_keeps_no_promise_by_stopping() {
    let checked = leaf("s -[on dispatch i]-> over;", "true", ANSWERS);
    let Some(Evidence::Table(table)) = &checked.the("T", "meets").evidence else { panic!("no table") };
    assert_eq!(
        (&table.names[..], table.lasso.cycles, table.is_idle),
        (&["in i".to_owned(), "out o".into()][..], 2, true)
    );
    assert_eq!(
        leaf("s -[on dispatch i]-> over { o! };", "true", "always eventually out o | never out o").verdict(),
        Holds
    );
    assert_eq!(
        leaf("s -[on dispatch i]-> over { o! };", "eventually in i", "always eventually out o").verdict(),
        Fails
    );
}

#[test]
fn an_assumption_that_no_run_meets_proves_nothing() {
    let checked = leaf(RELAY, "G F in i & G (in j -> F in i) & G (in i -> !out o)", "never out p");
    assert_eq!(checked.quotes(checked.the("T", "Annex is consistent")), ["G F in i", "G (in i -> !out o)"]);
}

#[test]
fn a_run_time_error_is_a_failure() {
    let checked = leaf("s -[on dispatch i]-> busy { o! }; busy -[n > 0]-> s;", "true", "never out p");
    assert!(matches!(checked.the("T", "meets").evidence, Some(Evidence::Fault(..))));
    assert_eq!(checked.verdict(), Fails);
}

#[test]
fn a_signal_is_the_value_that_is_sent() {
    let model = |guarantee| {
        format!(
            "thread T features i : in event data port Base_Types::Boolean; o : out event data port Base_Types::Integer;
             {APERIODIC} annex behavior_specification {{** states s : initial complete final state;
               transitions s -[on dispatch i]-> s {{ if (i) o!(1) else o!(2) end if }}; **}}; {} end T;",
            contract("true", guarantee)
        )
    };
    assert_eq!(check(&model("G (in i:true <-> out o:1)")).verdict(), Holds);
    assert_eq!(check(&model("G (in i -> out o:1)")).verdict(), Fails);
}

#[test]
fn a_composite_cannot_rely_on_a_leaf_that_stops_listening() {
    let top =
        |guarantee| composite("Top", "a : thread T;", "i -> a.i, j -> a.j, a.o -> o", &contract("true", guarantee));
    let once = thread("T", APERIODIC, "s -[on dispatch i]-> over { o! };", &contract("true", ANSWERS));
    let alone = check(&once);
    assert!(alone.verdict() == Holds && alone.diagnostics.iter().any(|one| one.message.contains("stop taking events")));
    assert_eq!(check(&(once + &top(ANSWERS))).the("P::T", "every event sent to `i`").verdict, Fails);

    let in_turn = "s -[on dispatch j]-> t; t -[on dispatch i]-> s { o! };";
    let safe = "always (out o -> O in i)";
    assert_eq!(check(&(thread("T", APERIODIC, in_turn, &contract("true", safe)) + &top(safe))).verdict(), Holds);
}

#[test]
fn a_composite_cannot_rely_on_a_leaf_that_waits_for_another_input() {
    let verdict = |transitions, assumption, guarantee| {
        let wires = "i -> a.i, j -> a.j, a.o -> o, a.p -> p";
        let both = contract(assumption, guarantee);
        check(&(thread("T", APERIODIC, transitions, &both) + &composite("Top", "a : thread T;", wires, &both)))
            .verdict()
    };
    let asks = "s -[on dispatch i]-> t { p! }; t -[on dispatch j]-> s { o! };";
    assert_eq!(verdict("s -[on dispatch i and j]-> s { o! };", "true", ANSWERS), Fails);
    assert_eq!(verdict(asks, "true", "G (in i -> F out p)"), Fails);
    assert_eq!(verdict(asks, "true", "G (in j -> O in i)"), Fails);
    assert_eq!(verdict(asks, "G F in i", "G F out p"), Fails);
    assert_eq!(verdict(asks, "G (out p -> F in j)", ANSWERS), Holds);
    assert_eq!(verdict("s -[on dispatch i and j]-> s { o! };", "G F in j", ANSWERS), Holds);
    let once = "s -[on dispatch i and j]-> over { o! };";
    assert_eq!(verdict(once, "true", "G (in i & in j -> F out o)"), Fails);
}

#[test]
fn free_inputs_do_not_keep_a_leaf_from_stepping() {
    let both = contract("G (out p -> F in j)", ANSWERS);
    let leaf = thread("T", "", "s -[i?]-> t { p! }; t -[j?]-> s { o! };", &both);
    let top = composite("Top", "a : thread T;", "i -> a.i, j -> a.j, a.o -> o, a.p -> p", &both);
    assert_eq!(check(&(leaf + &top)).verdict(), Holds);
}

#[test]
fn a_job_that_never_ends_is_a_cycle() {
    let background = |guarantee| {
        check(&format!(
            "thread T {PORTS} properties Dispatch_Protocol => Background; annex behavior_specification {{**
               states s : initial state; transitions s -[]-> s {{ computation (1 ms); o! }}; **}}; {} end T;",
            contract("true", guarantee)
        ))
    };
    let checked = background("never out o");
    let Some(Evidence::Table(table)) = &checked.the("T", "meets").evidence else { panic!("no table") };
    assert!(table.lasso.get(logic::Atom(0), 0));
    assert_eq!(["eventually out o", "never out p"].map(|one| background(one).verdict()), [Holds, Holds]);
}

#[test]
fn leaves_count_cycles_together_only_on_one_beat() {
    let beat = "s -[on dispatch]-> s { if (n = 1) o! end if; n := i'count };";
    let leaf =
        thread("T", "properties Dispatch_Protocol => Periodic;", beat, &contract("true", "G (out o <-> Y in i)"));
    let verdict = |period: u32, more: &str| {
        let parts =
            format!("a : thread T {{ Period => 10 ms; {more} }}; b : thread T {{ Period => {period} ms; {more} }};");
        let top =
            composite("Top", &parts, "i -> a.i, a.o -> b.i, b.o -> o", &contract("true", "G (out o -> Y Y in i)"));
        check(&(leaf.clone() + &top)).the("P::Top", "give its guarantee").verdict
    };
    assert_eq!([10, 20].map(|period| verdict(period, "")), [Holds, Unknown]);
    assert_eq!(verdict(10, "Dispatch_Jitter => 2 ms;"), Unknown);
}

#[test]
fn a_leaf_is_proved_with_the_properties_of_each_place() {
    let leaf = thread("T", APERIODIC, "s -[on dispatch]-> s { o! };", &contract("true", "always eventually out o"));
    let parts = "a : thread T; b : thread T { Dispatch_Protocol => Periodic; Period => 10 ms; };";
    let checked = check(&(leaf + &composite("Top", parts, "", "")));
    assert_eq!(["as a in", "as b in"].map(|place| checked.the(place, "meets").verdict), [Fails, Holds]);
}
