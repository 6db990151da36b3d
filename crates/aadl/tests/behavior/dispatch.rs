use super::*;

const COUNTS: &str = "variables n : Small; @ s -[on dispatch]-> s { if (n < 3) n := n + 1 end if };";

/// Adds a thread that sends once, at a time.
fn shot(design: Design, name: &str, at: u32, actions: &str) -> Design {
    let properties = format!("{} Dispatch_Offset => {at} ms;", prompt(100));
    design.thread(
        name,
        "a : out event port; b : out event port;",
        &properties,
        &format!("@ s -[on dispatch]-> done {{ {actions} }};"),
    )
}

/// A thread `t` that is sent some events at 10 ms, while it waits out its Period after the one at 0 ms.
fn contest(actions: &str, ports: &str, transitions: &str) -> Graph {
    let annex = format!(
        "variables log : Num; states w : initial complete state; s, z : complete state; transitions w -[on dispatch go]-> s; {transitions}"
    );
    let design = shot(shot(design(), "early", 0, "a!"), "late", 10, actions);
    let design = design.thread(
        "t",
        &format!("go : in event port; {ports}"),
        &every("Sporadic", 20, "Deadline => 0 ms;"),
        &annex,
    );
    design.connect(&["early.a -> t.go", "late.a -> t.a", "late.b -> t.b"]).run()
}

const PORTS: &str = "a : in event port { Queue_Size => 2; }; b : in event port { Queue_Size => 2; };";
const LOGS: &str = "s -[on dispatch a]-> s { log := log * 10 + 1 }; s -[on dispatch b]-> s { log := log * 10 + 2 };";

#[test]
fn periodic_is_each_period_after_the_offset() {
    let graph = design().thread("t", "", &format!("{} Dispatch_Offset => 25 ms;", prompt(10)), COUNTS).run();
    assert_eq!([graph.window("t.n = 1"), graph.window("t.n = 3")], [(25, Some(25)), (45, Some(45))]);
}

#[test]
fn aperiodic_is_at_once_and_sporadic_a_period_apart() {
    let times = |properties: &str| {
        let design =
            shot(design(), "x", 5, "a!; a!").thread("t", "a : in event port { Queue_Size => 2; };", properties, COUNTS);
        let graph = design.connect(&["x.a -> t.a"]).run();
        graph.never("t.n = 3");
        [graph.window("t.n = 1"), graph.window("t.n = 2")]
    };
    assert_eq!(times(APERIODIC), [(5, Some(5)), (5, Some(5))]);
    assert_eq!(times(&every("Sporadic", 20, "Deadline => 0 ms;")), [(5, Some(5)), (25, Some(25))]);
    assert_eq!(times(&format!("{APERIODIC} Deadline => 10 ms;")), [(5, Some(15)), (5, Some(25))]);
}

fn watchdog(protocol: &str, at: u32, timeout: &str) -> Graph {
    let annex = format!(
        "variables fed, late : Small; @ s -[on dispatch a]-> s {{ fed := 1 }};
         s -[on dispatch {timeout}]-> s {{ if (late < 2) late := late + 1 end if }};"
    );
    let design = shot(design(), "x", at, "a!").thread(
        "t",
        "a : in event port;",
        &every(protocol, 30, "Deadline => 0 ms;"),
        &annex,
    );
    design.connect(&["x.a -> t.a"]).run()
}

#[test]
fn timed_is_on_a_trigger_or_a_period_after_the_last_dispatch() {
    assert_eq!(watchdog("Timed", 10, "timeout").window("t.late = 1"), (40, Some(40)));
    assert_eq!(watchdog("Timed", 90, "timeout").window("t.late = 1"), (30, Some(30)));
    // A tie goes both ways.
    assert_eq!(watchdog("Timed", 30, "timeout").window("t.late = 1"), (30, Some(60)));
}

#[test]
fn hybrid_keeps_its_beat() {
    let graph = watchdog("Hybrid", 10, "");
    assert_eq!(
        ["t.late = 1", "t.fed = 1", "t.late = 2"].map(|at| graph.window(at)),
        [(0, Some(0)), (10, Some(10)), (30, Some(30))]
    );
}

#[test]
fn background_is_once() {
    let graph = design()
        .thread(
            "t",
            "",
            "Dispatch_Protocol => Background;",
            &COUNTS.replace('@', "states s : initial complete final state; transitions"),
        )
        .run();
    assert_eq!((graph.window("t.n = 1"), graph.deadlocks()), ((0, Some(0)), false));
    graph.never("t.n = 2");
}

#[test]
fn the_older_event_wins_unless_another_is_more_urgent() {
    assert_eq!(contest("b!; a!; b!", PORTS, LOGS).values("t.log", "t.log > 99"), [212]);
    assert_eq!(contest("a!; a!; b!", PORTS, LOGS).values("t.log", "t.log > 99"), [112]);
    let urgent = PORTS.replacen("2;", "2; Urgency => 1;", 1);
    assert_eq!(contest("b!; b!; a!", &urgent, LOGS).values("t.log", "t.log > 99"), [122]);
    // The event that is dropped takes its age with it.
    assert_eq!(contest("a!; b!; a!; a!", PORTS, LOGS).values("t.log", "t.log > 99"), [211]);
    let long = PORTS.replace('2', "12");
    assert_eq!(contest("a!; b!; b!; a!", &long, LOGS).values("t.log", "t.log > 999"), [1221]);
}

#[test]
fn events_of_one_step_are_equally_old() {
    let design = shot(design(), "x", 0, "a!").thread("t", PORTS, APERIODIC, &format!("variables log : Num; @ {LOGS}"));
    assert_eq!(design.connect(&["x.a -> t.a", "x.a -> t.b"]).run().values("t.log", "t.log > 9"), [12, 21]);
    let ranked =
        format!("variables log : Num; @ {}", LOGS.replace("s -[on dispatch b]", "first [1] : s -[on dispatch b]"));
    let design = shot(super::design(), "x", 0, "a!").thread("t", PORTS, APERIODIC, &ranked);
    assert_eq!(design.connect(&["x.a -> t.a", "x.a -> t.b"]).run().values("t.log", "t.log > 9"), [21]);
}

#[test]
fn a_trigger_that_meets_no_condition_waits() {
    let in_turn = "s -[on dispatch a]-> z { log := 1 }; z -[on dispatch b]-> z { log := 2 };";
    contest("b!; a!", PORTS, in_turn).can("t.log = 1 & t.b_count = 1").can("t.log = 2");
    contest("b!", PORTS, in_turn).never("t.log > 0");
}

#[test]
fn triggers_combine_with_and_and_or() {
    let both = "s -[on dispatch a and b]-> s { log := log + 1 };";
    assert_eq!(contest("a!; a!", PORTS, both).values("t.log", "t.s"), [0]);
    contest("a!; a!; b!", PORTS, both).can("t.log = 1 & t.a_count = 1 & t.b_count = 0").never("t.log = 2");
    contest("a!; b!", PORTS, &both.replace("and", "or")).can("t.log = 2");
    let ranked = "t1 [2] : s -[on dispatch a and b]-> z { log := 1 }; t2 [1] : s -[on dispatch a]-> z { log := 2 };";
    assert_eq!(contest("a!; b!", PORTS, ranked).values("t.log", "t.z"), [1]);
    assert_eq!(contest("a!", PORTS, ranked).values("t.log", "t.z"), [2]);
}

#[test]
fn frozen_takes_another_trigger_along() {
    let transitions = |frozen| {
        format!("s -[on dispatch a {frozen}]-> z {{ log := b'count }}; z -[on dispatch b]-> z {{ log := 5 }};")
    };
    assert_eq!(contest("a!; b!", PORTS, &transitions("frozen (b)")).values("t.log", "t.z"), [1]);
    assert_eq!(contest("a!; b!", PORTS, &transitions("")).values("t.log", "t.z"), [0, 5]);
}

#[test]
fn dispatch_trigger_limits_the_ports_that_dispatch() {
    let properties = format!("{APERIODIC} Dispatch_Trigger => (reference (a));");
    let run = |actions| {
        shot(design(), "x", 0, actions)
            .thread("t", PORTS, &properties, COUNTS)
            .connect(&["x.a -> t.a", "x.b -> t.b"])
            .run()
    };
    run("a!").can("t.n = 1");
    run("b!").never("t.n = 1");
}

#[test]
fn a_beat_with_no_transition_is_no_step_and_may_come_before_its_trigger() {
    let design = shot(design(), "x", 20, "a!").thread(
        "t",
        "a : in event port;",
        &prompt(10),
        "@ s -[on dispatch a]-> e; e -[]-> s;",
    );
    let graph = design.connect(&["x.a -> t.a"]).run();
    assert_eq!((graph.window("t.e"), graph.deadlocks()), ((20, Some(30)), true));
}

#[test]
fn a_component_with_no_protocol_steps_freely() {
    let sender = "@ s -[]-> done { o := 2; computation (5 ms) };";
    let receiver = "@ s -[i = 2]-> e; e -[i = 3]-> done;";
    let design = design().thread("a", "o : out data port Small;", "", sender).thread(
        "b",
        "i : in data port Small;",
        "",
        receiver,
    );
    let graph = design.connect(&["a.o -> b.i"]).run();
    graph.says("`a` has no Dispatch_Protocol, so it steps freely").is_sound().never("a.done & b.i = 0").never("b.done");
    assert!(graph.states.len() == 3 && graph.must_reach("b.e") && graph.deadlocks());
}

#[test]
fn initial_transitions_come_before_every_dispatch() {
    let first =
        "states boot : initial state; s : complete state; transitions boot -[]-> s { o := 2 }; s -[on dispatch]-> s;";
    let design = design().thread("a", "o : out data port Small;", &every("Periodic", 10, ""), first);
    let design = design.thread(
        "b",
        "i : in data port Small;",
        &prompt(10),
        "variables n : Small; @ s -[on dispatch]-> done { n := i };",
    );
    let graph = design.connect(&["a.o -> b.i"]).run();
    assert_eq!((graph.values("b.n", "b.done"), graph.window("a.s")), (vec![2], (0, Some(0))));
}

#[test]
fn threads_that_wait_for_each_other_deadlock_even_in_final_states() {
    let echo = "states s : initial complete final state; transitions s -[on dispatch i]-> s { o! };";
    let thread = |design: Design, name| {
        design.thread(name, "i : in event port; o : out event port;", &every("Sporadic", 10, ""), echo)
    };
    assert!(thread(thread(design(), "a"), "b").connect(&["a.o -> b.i", "b.o -> a.i"]).run().deadlocks());
    assert!(!design().job("n : Small;", "n := 1").run().deadlocks());
}
