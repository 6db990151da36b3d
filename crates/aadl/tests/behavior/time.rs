use super::*;

const ONCE: &str = "@ s -[on dispatch]-> e; e -[]-> done { computation (7 ms) };";

fn once(properties: &str) -> Design {
    design().thread("t", "", properties, ONCE)
}

fn unit_ms(design: Design) -> u64 {
    design.run().network.clock.unwrap().unit_ps / 1_000_000_000
}

#[test]
fn the_unit_is_the_gcd_of_the_times_that_matter() {
    let properties =
        every("Periodic", 60, "Deadline => 20 ms; Dispatch_Offset => 30 ms; Compute_Execution_Time => 1 ms .. 3 ms;");
    assert_eq!(unit_ms(once(&properties)), 10);
    assert_eq!(unit_ms(once(&properties).timing(Timing::Instant)), 30);
    assert_eq!(unit_ms(once("Dispatch_Protocol => Background; Compute_Execution_Time => 1 ms .. 3 ms;")), 3);
}

#[test]
fn a_job_ends_by_its_deadline_and_before_its_next_dispatch() {
    let window = |properties: &str| once(properties).run().window("t.done");
    assert_eq!(window(&every("Periodic", 30, "")), (0, Some(30)));
    assert_eq!(window(&every("Periodic", 30, "Deadline => 10 ms;")), (0, Some(10)));
    assert_eq!(window(&every("Periodic", 30, "Deadline => 50 ms;")), (0, Some(30)));
    assert_eq!(once(&every("Periodic", 30, "")).run().window("t.e"), (0, Some(30)));
}

#[test]
fn with_no_deadline_a_job_ends_within_its_execution_time_or_at_once() {
    let background = "Dispatch_Protocol => Background;";
    assert_eq!(
        once(&format!("{background} Compute_Execution_Time => 2 ms .. 4 ms;")).run().window("t.done"),
        (0, Some(4))
    );
    assert_eq!(once(background).run().window("t.done"), (0, Some(7)));
    assert_eq!(design().thread("t", "", background, "@ s -[on dispatch]-> done;").run().window("t.done"), (0, Some(0)));
}

#[test]
fn instant_ends_jobs_at_once_and_untimed_drops_the_clocks() {
    assert_eq!(once(&every("Periodic", 30, "")).timing(Timing::Instant).run().window("t.done"), (0, Some(0)));
    let late = format!("{} Dispatch_Offset => 50 ms;", prompt(100));
    let design = once(&prompt(10)).thread("u", "", &late, ONCE);
    design.run().never("u.done & t.s");
    let untimed = design.timing(Timing::Untimed).run();
    assert!(untimed.can("u.done & t.s").network.clock.is_none() && untimed.must_reach("t.done & u.done"));
}

#[test]
fn a_dispatch_freezes_the_inputs() {
    let reads = |actions| {
        let annex = format!(
            "variables x, y : Small; @ s -[on dispatch]-> done {{ x := i; computation (1 ms); {actions} y := i }};"
        );
        let design =
            design().thread("a", "o : out data port Small;", &prompt(10), "@ s -[on dispatch]-> done { o := 1 };");
        design.thread("b", "i : in data port Small;", &prompt(10), &annex).connect(&["a.o -> b.i"]).run()
    };
    reads("").can("b.done & b.x = 0").can("b.done & b.x = 1").never("b.done & b.x != b.y");
    reads("i>>;").can("b.done & b.x != b.y");
}

#[test]
fn a_computation_and_a_send_each_split_a_step() {
    let seen = |between: &str| {
        let annex = format!("variables x : Small; @ s -[on dispatch]-> done {{ x := 1; {between} x := 2 }};");
        design()
            .thread("t", "o : out event port; d : out data port Small;", &prompt(10), &annex)
            .run()
            .reaches("t.x = 1")
    };
    let actions = ["", "d := 1;", "if (x = 0) o! end if;", "o!;", "computation (1 ms);", "if (x = 1) o! end if;"];
    assert_eq!(actions.map(seen), [false, false, false, true, true, true]);
}

#[test]
fn a_last_send_reaches_the_target_in_its_step_but_the_job_may_go_on() {
    let relay = "variables n : Small; @ s -[on dispatch]-> s { n := n + 1; o! };";
    let design =
        design().thread("a", "o : out event port;", &prompt(100), "@ s -[on dispatch]-> done { o!; o! };").thread(
            "b",
            "i : in event port { Queue_Size => 2; }; o : out event port;",
            &format!("{APERIODIC} Deadline => 10 ms;"),
            relay,
        );
    let graph = design.connect(&["a.o -> b.i"]).run();
    graph.never("b.n = 2 & a.s");
    let ends_late =
        |state: usize| graph.edges[state].iter().any(|&(rule, _)| graph.network.rule(rule).label.action == "job ends");
    assert!((0..graph.states.len()).any(|state| ends_late(state) && graph.holds(state, "b.n = 1")));
}

#[test]
fn a_time_out_counts_from_the_last_job_or_from_an_event_on_its_ports() {
    let fires = |timeout: &str| {
        let annex =
            format!("variables n : Small := 3; @ s -[on dispatch a]-> s; s -[on dispatch timeout {timeout}]-> done;");
        let sender = |at| format!("{} Dispatch_Offset => {at} ms;", prompt(100));
        let design = design()
            .thread("x", "o : out event port;", &sender(10), "@ s -[on dispatch]-> done { o! };")
            .thread("y", "o : out event port;", &sender(20), "@ s -[on dispatch]-> done { o! };")
            .thread("t", "a : in event port; p : in event port; q : out event port;", APERIODIC, &annex);
        design.connect(&["x.o -> t.a", "y.o -> t.p"]).run().window("t.done")
    };
    assert_eq!(fires("5 ms"), (5, Some(5)));
    assert_eq!(fires("n ms"), (3, Some(3)));
    assert_eq!(fires("15 ms"), (25, Some(25)));
    assert_eq!(fires("(p or q) 15 ms"), (35, Some(35)));
    assert_eq!(fires("10 ms"), (10, Some(20)));
}

#[test]
fn a_block_that_times_out_is_abandoned_for_the_transition_that_catches_it() {
    let block = |deadline: u32, catch: &str| {
        let annex = format!(
            "variables x : Small; @ s -[on dispatch]-> e; e -[]-> done {{ x := 1; computation (1 ms); x := 2 }} timeout 20 ms; {catch}"
        );
        design().thread("t", "", &every("Periodic", 50, &format!("Deadline => {deadline} ms;")), &annex).run()
    };
    let catch = "e -[timeout]-> done { x := 3 };";
    assert_eq!(block(30, catch).values("t.x", "t.done"), [2, 3]);
    assert_eq!(block(30, catch).window("t.x = 3").0, 20);
    assert_eq!(block(10, catch).values("t.x", "t.done"), [2]);
    block(30, "").says("no transition out of `e` catches `timeout`");
}

#[test]
fn time_stops_where_steps_that_it_must_wait_for_never_end() {
    assert!(
        design().thread("t", "", &every("Periodic", 10, ""), "@ s -[on dispatch]-> e; e -[]-> e;").run().time_stops()
    );
    let echo =
        "states b : initial state; s : complete state; transitions b -[]-> s { o! }; s -[on dispatch]-> s { o! };";
    let echo = |properties: &str| {
        design().thread("t", "i : in event port; o : out event port;", properties, echo).connect(&["t.o -> t.i"]).run()
    };
    assert!(echo(APERIODIC).time_stops());
    assert!(!echo(&every("Sporadic", 10, "")).network.clock.unwrap().may_stop);
}
