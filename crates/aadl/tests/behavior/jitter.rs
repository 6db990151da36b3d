//! Dispatches that come late: `First_Dispatch_Time` and `Dispatch_Jitter`.

use super::*;

const COUNT: &str =
    "variables n : Small; @ s -[on dispatch]-> e { n := n + 1 }; e -[n < 3]-> s; e -[otherwise]-> done;";

fn counter(properties: &str) -> Graph {
    design().thread("t", "", &format!("Deadline => 0 ms; {properties}"), COUNT).run()
}

/// The same, with events that a source sends at the start.
fn triggered(properties: &str) -> Graph {
    design()
        .thread("a", "o : out event port;", &prompt(10), "@ s -[on dispatch]-> done { o!; o!; o! };")
        .thread("t", "i : in event port { Queue_Size => 3; };", &format!("Deadline => 0 ms; {properties}"), COUNT)
        .connect(&["a.o -> t.i"])
        .run()
}

fn windows(graph: &Graph) -> [(u64, u64); 3] {
    assert!(!graph.time_stops());
    [1, 2, 3].map(|n| graph.window(&format!("t.n = {n}"))).map(|(least, most)| (least, most.unwrap()))
}

#[test]
fn nothing_is_dispatched_before_the_first_dispatch_time() {
    assert_eq!(
        windows(&counter(&every("Periodic", 10, "First_Dispatch_Time => 25 ms;"))),
        [(25, 25), (35, 35), (45, 45)]
    );
    assert_eq!(
        counter(&every("Periodic", 10, "First_Dispatch_Time => 25 ms; Dispatch_Offset => 1 ms;")).window("t.n = 1").0,
        26
    );
    assert_eq!(
        windows(&triggered(&every("Sporadic", 10, "First_Dispatch_Time => 5 ms;"))),
        [(5, 5), (15, 15), (25, 25)]
    );
}

#[test]
fn a_late_beat_does_not_move_the_next() {
    let jitter = "Dispatch_Jitter => 4 ms;";
    assert_eq!(windows(&counter(&every("Periodic", 10, jitter))), [(0, 4), (10, 14), (20, 24)]);
    assert_eq!(windows(&counter(&every("Hybrid", 10, jitter))), [(0, 4), (10, 14), (20, 24)]);
    assert_eq!(windows(&counter(&every("Timed", 10, jitter))), [(10, 14), (20, 24), (30, 34)]);
    assert_eq!(windows(&triggered(&every("Sporadic", 10, jitter))), [(0, 4), (10, 14), (20, 24)]);
    assert_eq!(windows(&triggered(&format!("{APERIODIC} {jitter}"))), [(0, 4), (0, 8), (0, 12)]);
    assert_eq!(counter(&format!("Dispatch_Protocol => Background; {jitter}")).window("t.n = 1"), (0, Some(4)));
}

#[test]
fn the_deadline_counts_from_the_late_dispatch() {
    let late = |protocol| design().thread("t", "", &every(protocol, 10, "Dispatch_Jitter => 4 ms;"), COUNT).run();
    assert_eq!(windows(&late("Periodic")), [(0, 14), (10, 24), (20, 34)]);
    assert_eq!(windows(&late("Timed")), [(10, 24), (20, 34), (30, 44)]);
}

#[test]
fn a_late_beat_may_find_a_trigger_that_came_after_it() {
    let graph = |jitter: u32| {
        let sender = every("Periodic", 10, "Deadline => 0 ms; Dispatch_Offset => 2 ms;");
        design()
            .thread("a", "o : out event port;", &sender, "@ s -[on dispatch]-> done { o! };")
            .thread(
                "t",
                "i : in event port;",
                &(prompt(10) + &format!("Dispatch_Jitter => {jitter} ms;")),
                "@ s -[on dispatch i]-> done;",
            )
            .connect(&["a.o -> t.i"])
            .run()
    };
    assert_eq!(graph(0).window("t.done"), (10, Some(10)));
    assert_eq!(graph(4).window("t.done"), (2, Some(14)));
}
