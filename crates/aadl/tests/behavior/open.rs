use super::*;

const COPIES: &str = "variables n : Small; @ s -[on dispatch]-> s { n := i };";
const COUNTS: &str = "variables n : Small; @ s -[on dispatch]-> s { if (n < 3) n := n + 1 end if };";

#[test]
fn inputs_that_nothing_with_behaviour_feeds_are_free() {
    let reader = design().thread("t", "i : in data port Small;", &prompt(10), COPIES);
    let from_root = reader.clone().features("x : in data port Small;").connect(&["x -> t.i"]);
    let from_stub = reader.clone().thread("stub", "o : out data port Small;", "", "").connect(&["stub.o -> t.i"]);
    for (design, name) in [(reader, "t.i"), (from_root, "x"), (from_stub, "stub.o")] {
        assert_eq!(design.run().says(&format!("`{name}` is left open")).values("t.n", "t.s"), [0, 1, 2, 3]);
    }
}

#[test]
fn a_component_without_behaviour_consumes_its_inputs() {
    let design = design().thread("t", "o : out event port;", &prompt(10), "@ s -[on dispatch]-> s { o!; o! };");
    design
        .thread("stub", "i : in event port { Overflow_Handling_Protocol => Error; };", "", "")
        .connect(&["t.o -> stub.i"])
        .run()
        .is_sound();
}

#[test]
fn a_free_port_gets_up_to_queue_size_events_an_instant() {
    let counter = |size: u32| {
        let port = format!("i : in event port {{ Queue_Size => {size}; Overflow_Handling_Protocol => Error; }};");
        design().thread("t", &port, APERIODIC, COUNTS).thread("clock", "", &prompt(10), "@ s -[on dispatch]-> s;").run()
    };
    assert_eq!([1, 2, 3].map(|size| counter(size).is_sound().window("t.n = 3")), [(20, None), (10, None), (0, None)]);
    counter(2).says("up to 2 events an instant");
    design()
        .thread("t", "i : in event port;", &every("Sporadic", 20, "Deadline => 10 ms;"), COUNTS)
        .run()
        .says("can be lost at `t.i`");
}

#[test]
fn a_free_event_reaches_all_its_destinations_with_one_value() {
    let taker = |design: Design, name| {
        design.thread(
            name,
            "i : in event data port Small;",
            APERIODIC,
            "variables n : Small; @ s -[on dispatch]-> done { n := i };",
        )
    };
    let graph = taker(taker(design(), "a"), "b")
        .features("x : in event data port Small;")
        .connect(&["x -> a.i", "x -> b.i"])
        .run();
    graph.can("a.n = 3 & b.n = 3").never("a.done & b.done & a.n != b.n");
}

#[test]
fn free_events_hide_no_deadlock() {
    for timing in [Timing::Deadline, Timing::Untimed] {
        let stuck = |design: Design, name| {
            design.thread(
                name,
                "i : in event data port Small; j : in event port;",
                APERIODIC,
                "variables n : Small; @ s -[on dispatch i and j]-> s { n := i };",
            )
        };
        let quiet = design().timing(timing).thread("q", "o : out event port;", "", "@");
        assert!(stuck(quiet.clone(), "a").connect(&["q.o -> a.j"]).run().deadlocks());
        let shared = stuck(stuck(quiet, "a"), "b").features("x : in event data port Small;");
        assert!(shared.connect(&["q.o -> a.j", "q.o -> b.j", "x -> a.i", "x -> b.i"]).run().deadlocks());
        assert!(!stuck(design().timing(timing), "a").run().deadlocks());
    }
}

#[test]
fn the_environment_need_never_act() {
    let untimed = design()
        .timing(Timing::Untimed)
        .thread("t", "i : in event port;", APERIODIC, "@ s -[on dispatch]-> done;")
        .run();
    assert!(!untimed.can("t.done").must_reach("t.done"));
    let waits = |guard: &str| {
        design()
            .thread("t", "i : in data port Small;", "", &format!("variables u : Free; @ s -[{guard}]-> done;"))
            .run()
    };
    assert!(!waits("i = 2").can("t.done").must_reach("t.done") && !waits("i = 2").deadlocks());
    assert!(waits("i < 4").must_reach("t.done"));
    assert!(waits("i > 3").deadlocks() && waits("u = 1").can("t.done").deadlocks());
}

#[test]
fn a_free_input_need_not_be_fresh() {
    let annex = "variables stale : Flag; @ s -[on dispatch]-> done { stale := not i'fresh };";
    design()
        .thread("t", "i : in data port Small;", &prompt(10), annex)
        .run()
        .can("t.done & !t.stale & t.i = 2")
        .can("t.stale")
        .never("t.stale & t.i > 0");
}

#[test]
fn an_unbounded_value_that_is_only_copied_and_compared_is_exact() {
    let run = |condition: &str| {
        let annex =
            format!("variables x : Num; hit : Flag; @ s -[on dispatch]-> done {{ x := i; hit := {condition} }};");
        design().thread("t", "i : in event data port Num { Queue_Size => 3; };", APERIODIC, &annex).run()
    };
    run("x = 48271").can("t.hit").never_says("--range");
    run("x > 100 and x < 50").never("t.hit").never_says("--range");
    run("x * x = 2").says("--range t.i");
}

#[test]
fn a_free_value_also_goes_by_the_name_of_its_source() {
    let design =
        design().features("x : in data port Small;").thread("t", "i : in data port Small;", &prompt(10), COPIES);
    let network = design.connect(&["x -> t.i"]).run().network;
    assert!(matches!(&network.free_values[..], [only] if only.name == "t.i" && only.aliases == ["x"]));
}
