use super::*;

/// `p` sends 1, 2, 3, 0 and so on. `c` notes the first value that it sees, and the gap between the last two.
fn link(timing: &str, producer: &str, consumer: &str) -> Design {
    let counts = "variables n : Small; @ s -[on dispatch]-> s { n := (n + 1) mod 4; o := n };";
    let notes = "variables first, last, gap : Small; states a : initial complete state; b : complete state; transitions
        a -[on dispatch]-> b { first := i; last := i }; b -[on dispatch]-> b { gap := (i + 4 - last) mod 4; last := i };";
    let design = design().thread("p", "o : out data port Small;", producer, counts).thread(
        "c",
        "i : in data port Small;",
        consumer,
        notes,
    );
    design.connect(&[&format!("p.o -> c.i {{ Timing => {timing}; }}")])
}

fn alike(timing: &str) -> Design {
    link(timing, &every("Periodic", 10, ""), &every("Periodic", 10, ""))
}

#[test]
fn sampled_explores_every_order() {
    let graph = alike("sampled").run();
    assert_eq!((graph.values("c.first", "c.b"), graph.values("c.gap", "c.b")), (vec![0, 1], vec![0, 1, 2, 3]));
}

#[test]
fn immediate_makes_a_receiver_of_the_same_instant_wait() {
    for timing in [Timing::Deadline, Timing::Instant] {
        let graph = alike("immediate").timing(timing).run();
        assert_eq!((graph.values("c.first", "c.b"), graph.values("c.gap", "c.last = 3")), (vec![1], vec![1]));
    }
    let later = link("immediate", &every("Periodic", 10, ""), &every("Periodic", 10, "Dispatch_Offset => 5 ms;"));
    assert_eq!(later.run().values("c.first", "c.b"), [0, 1]);
    alike("immediate").timing(Timing::Untimed).run().can("c.gap = 2").says("is sampled");
}

#[test]
fn immediate_links_in_a_ring_stop_time() {
    let copies = |design: Design, name| {
        design.thread(
            name,
            "i : in data port Small; o : out data port Small;",
            &prompt(10),
            "@ s -[on dispatch]-> s { o := i };",
        )
    };
    let ring = |back: &str| {
        copies(copies(design(), "a"), "b")
            .connect(&["a.o -> b.i { Timing => immediate; }", &format!("b.o -> a.i {{ Timing => {back}; }}")])
            .run()
    };
    assert!(ring("immediate").time_stops() && !ring("delayed").time_stops());
}

#[test]
fn delayed_appears_at_the_senders_deadline() {
    for timing in [Timing::Deadline, Timing::Instant] {
        let graph = alike("delayed").timing(timing).run();
        assert_eq!((graph.values("c.first", "c.b"), graph.values("c.gap", "c.last = 3")), (vec![0], vec![1]));
        let first = |offset: u32| {
            let consumer = format!("{} Dispatch_Offset => {offset} ms;", prompt(40));
            link("delayed", &every("Periodic", 40, "Deadline => 20 ms;"), &consumer)
                .timing(timing)
                .run()
                .values("c.first", "c.b")
        };
        assert_eq!([10, 20, 30].map(first), [[0], [1], [1]]);
    }
    alike("delayed").timing(Timing::Untimed).run().can("c.b & c.first = 0").can("c.last = 3");
}

#[test]
fn delayed_outputs_of_jobs_that_overlap_each_keep_their_own_deadline() {
    for timing in [Timing::Deadline, Timing::Instant] {
        let graph = link("delayed", &every("Periodic", 10, "Deadline => 30 ms;"), &prompt(10)).timing(timing).run();
        assert_eq!(["c.last = 1", "c.last = 2"].map(|at| graph.window(at)), [(30, Some(30)), (40, Some(40))]);
        // The time-outs are at 20 ms and 40 ms.
        let graph = link("delayed", &every("Timed", 20, ""), &prompt(10)).timing(timing).run();
        assert_eq!(["c.last = 1", "c.last = 2"].map(|at| graph.window(at)), [(40, Some(40)), (60, Some(60))]);
    }
}

#[test]
fn a_send_is_in_its_step_and_an_assignment_at_the_end_of_the_job() {
    let early = |action: &str| {
        let annex = format!("@ s -[on dispatch]-> e {{ {action} }}; e -[]-> done;");
        let design = design().thread("a", "o : out event data port Small;", &prompt(10), &annex);
        let graph = design
            .thread("b", "i : in event data port Small { Queue_Size => 2; };", "", "@")
            .connect(&["a.o -> b.i"])
            .run();
        assert_eq!(graph.values("b.i_count", "a.done"), [1]);
        graph.reaches("a.e & b.i_count = 1")
    };
    assert_eq!(["o!(1)", "o := 1", "o := 1; o!", "o := 1; o := 2"].map(early), [true, false, true, false]);
}

/// Sends 1, 2 and 3 at 0 ms to a port whose thread runs `actions` every 10 ms from 10 ms on.
fn queue(properties: &str, timing: &str, actions: &str) -> Graph {
    let annex = format!(
        "variables log : Num; x : Small; jobs : Small; @ s -[on dispatch]-> e {{ {actions}; jobs := jobs + 1 }}; e -[jobs < 3]-> s; e -[otherwise]-> done;"
    );
    let design = design().thread(
        "a",
        "o : out event data port Small;",
        &every("Periodic", 10, "Deadline => 5 ms;"),
        "@ s -[on dispatch]-> done { o!(1); o!(2); o!(3) };",
    );
    let receiver = format!("{} Dispatch_Offset => 10 ms;", prompt(10));
    let design = design.thread(
        "b",
        &format!("i : in event data port Small {{ Urgency => 0; {properties} }};"),
        &receiver,
        &annex,
    );
    design.connect(&[&format!("a.o -> b.i {{ Timing => {timing}; }}")]).run()
}

fn log(properties: &str, actions: &str) -> Vec<i64> {
    let [sampled, delayed] =
        ["sampled", "delayed"].map(|timing| queue(properties, timing, actions).values("b.log", "b.done"));
    assert_eq!(sampled, delayed);
    sampled
}

const READ: &str = "log := log * 10 + i";

#[test]
fn a_full_queue_follows_its_protocol_and_an_empty_one_keeps_its_value() {
    assert_eq!(log("", READ), [333]);
    assert_eq!(log("Queue_Size => 2;", READ), [233]);
    assert_eq!(log("Queue_Size => 2; Overflow_Handling_Protocol => DropNewest;", READ), [122]);
    assert_eq!(log("Queue_Size => 3;", READ), [123]);
    assert_eq!(log("Queue_Size => 20;", READ), [123]);
    queue("", "sampled", READ).says("can be lost at `b.i`").is_sound();
    queue("Queue_Size => 3; Overflow_Handling_Protocol => Error;", "sampled", READ).never_says("lost").is_sound();
    queue("Queue_Size => 2; Overflow_Handling_Protocol => Error;", "sampled", READ)
        .says("the queue of `b.i` overflows");
}

#[test]
fn the_dequeue_protocol_decides_what_a_job_sees() {
    let all = "Queue_Size => 3; Dequeue_Protocol => AllItems;";
    let several = "Queue_Size => 3; Dequeue_Protocol => MultipleItems;";
    let count = "log := log * 10 + i'count";
    assert_eq!(log("Queue_Size => 3;", count), [111]);
    assert_eq!(log(all, count), [300]);
    assert_eq!(log(several, count), [321]);
    assert_eq!(log(&format!("{several} Dequeued_Items => 2;"), count), [221]);
    assert_eq!(log(all, "while (i'count > 0) { i?(x); log := log * 10 + x }"), [123]);
    assert_eq!(log(all, "for (item : Small in i) { log := log * 10 + item }"), [123]);
    assert_eq!(log(all, "log := log * 100 + i? * 10 + i?"), [122_222]);
    assert_eq!(log(several, "log := log * 100 + i? * 10 + i?"), [123_333]);
    assert_eq!(log("Queue_Size => 2;", "if (i'fresh) log := log + 1 end if"), [2]);
}

#[test]
fn a_data_port_is_fresh_only_after_a_send() {
    let design =
        design().thread("a", "o : out data port Small;", &prompt(100), "@ s -[on dispatch]-> done { o := 0 };");
    let annex = "variables n : Small; @ s -[on dispatch]-> s { if (i'fresh) n := n + 1 end if };";
    design
        .thread("b", "i : in data port Small;", &prompt(10), annex)
        .connect(&["a.o -> b.i"])
        .run()
        .can("b.n = 1")
        .never("b.n = 2");
}

#[test]
fn connections_run_through_groups_arrays_and_enclosing_components() {
    let design = design()
        .declare("feature group G features x : out event data port Small; end G;")
        .declare(&format!(
            "thread Inner features g : feature group inverse of G; properties {APERIODIC}
               annex behavior_specification {{** variables n : Small; {STATES} s -[on dispatch g.x]-> done {{ n := g.x }}; **}}; end Inner;
             thread group Outer features g : feature group inverse of G; end Outer;
             thread group implementation Outer.i subcomponents t : thread Inner; connections c : feature group g -> t.g; end Outer.i;"
        ))
        .thread("a", "g : feature group G [2];", &prompt(10), "variables k : Small := 1; @ s -[on dispatch]-> done { g[k].x!(3); g[0].x!(2) };")
        .part("o : thread group Outer.i [2];")
        .rest("connections c : feature group a.g -> o.g;");
    design
        .run()
        .can("o[1].t.n = 2 & o[2].t.n = 3")
        .never("o[1].t.n = 3")
        .never("o[1].t.n = 2 & o[2].t.g.x_count = 0 & o[2].t.g.x = 0");
}

#[test]
fn properties_can_read_what_reaches_a_port_without_behaviour() {
    let design = design().features("result : out data port Small;").thread(
        "a",
        "o : out data port Small;",
        &prompt(10),
        "@ s -[on dispatch]-> e { o := 2 }; e -[]-> done;",
    );
    design.connect(&["a.o -> result"]).run().can("result = 2").never("result = 2 & a.e");
}

#[test]
fn an_array_of_ports_counts_from_one_as_connections_do() {
    let design = design()
        .thread(
            "a",
            "o : out event port [3];",
            &prompt(10),
            "@ s -[on dispatch]-> done { for (k : Num in 1 .. 2) { o[k]! } };",
        )
        .thread("b", "i : in event port [3];", "", "@");
    design.connect(&["a.o -> b.i"]).run().can("b.i[1]_count = 1 & b.i[2]_count = 1").never("b.i[3]_count = 1");
}
