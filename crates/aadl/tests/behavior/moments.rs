//! When in a job ports are read and written, and what a queue gives next.

use super::*;

/// `a` sends 1 at 0 ms and 2 at 5 ms. `b` is dispatched once, at 1 ms, and has until 9 ms.
fn reader(kind: &str, time: &str, annex: &str) -> Design {
    let sender = "states s : initial complete state; t : complete state; done : final state; transitions
        s -[on dispatch]-> t { o!(1) }; t -[on dispatch]-> done { o!(2) };";
    let properties = if time.is_empty() { String::new() } else { format!("{{ Input_Time => ({time}); }}") };
    design()
        .thread("a", &format!("o : out {kind} Small;"), &prompt(5), sender)
        .thread(
            "b",
            &format!("i : in {kind} Small {properties};"),
            &every("Periodic", 10, "Dispatch_Offset => 1 ms; Deadline => 8 ms;"),
            &format!("variables x, y : Small; f, g : Flag; @ {annex}"),
        )
        .connect(&["a.o -> b.i"])
}

fn pairs(graph: &Graph) -> Vec<(i64, i64)> {
    let seen = |&(x, y): &(i64, i64)| graph.reaches(&format!("b.done & b.x = {x} & b.y = {y}"));
    (0..3).flat_map(|x| (0..3).map(move |y| (x, y))).filter(seen).collect()
}

#[test]
fn the_input_time_tells_when_a_port_is_frozen() {
    let run = |time: &str| pairs(&reader("data port", time, "s -[on dispatch]-> done { x := i; y := i };").run());
    let within = "[Time => Start; Offset => 1 us .. 2 us;]";
    assert_eq!(run("[Time => Dispatch;]"), [(1, 1)]);
    assert_eq!(run("[Time => Start;]"), [(1, 1), (2, 2)]);
    assert_eq!(run("[Time => NoIO;]"), [(0, 0)]);
    assert_eq!(run(within), [(0, 0), (0, 1), (0, 2), (1, 1), (2, 2)]);
    assert_eq!(run(&format!("[Time => Dispatch;], {within}")), [(1, 1), (1, 2), (2, 2)]);
    let explicit = reader("data port", within, "s -[on dispatch]-> done { x := i; i>>; y := i };").run();
    assert_eq!(pairs(&explicit), [(0, 1), (0, 2)]);
}

#[test]
fn updated_tells_of_what_has_come_since_the_freeze() {
    for kind in ["data port", "event data port"] {
        let annex = "s -[on dispatch]-> e { f := i'updated; g := i'updated }; e -[i'updated]-> done { i>>; x := i }; e -[otherwise]-> done;";
        let graph = reader(kind, "", annex).run();
        graph.can("b.done & !b.f & b.g").never("b.done & b.f & !b.g").never("b.done & b.g & b.x != 2").is_sound();
        assert_eq!(graph.window("b.g").0, 5);
    }
}

#[test]
fn a_free_port_may_be_updated_or_not() {
    for kind in ["data port", "event data port"] {
        let annex = "variables f, g : Flag; @ s -[on dispatch]-> e;
            e -[i'updated]-> done { f := true; i>>; g := i'fresh }; e -[not i'updated]-> done;";
        let graph = design().thread("t", &format!("i : in {kind} Small;"), &prompt(10), annex).run();
        graph.can("t.done & t.f").can("t.done & !t.f").never("t.done & t.f & !t.g").is_sound();
    }
}

/// `a` has from 0 to 6 ms for its first job, and `b` takes what it sends at once.
fn writer(time: &str, actions: &str) -> Graph {
    let port = format!("o : out event data port Small {{ Output_Time => ({time}); }};");
    let annex = format!("@ s -[on dispatch]-> done {{ {actions} }};");
    design()
        .thread("a", &port, &every("Periodic", 10, "Deadline => 6 ms;"), &annex)
        .thread("b", "i : in event data port Small;", APERIODIC, "@ s -[on dispatch]-> done;")
        .connect(&["a.o -> b.i"])
        .run()
}

#[test]
fn the_output_time_tells_when_a_value_is_sent() {
    assert_eq!(writer("[Time => Completion;]", "o := 1").window("b.done"), (0, Some(6)));
    assert_eq!(writer("[Time => Deadline;]", "o := 1").window("b.done"), (6, Some(6)));
    assert_eq!(writer("[Time => Deadline;]", "o!(1)").window("b.done"), (6, Some(6)));
    writer("[Time => NoIO;]", "o!(1)").never("b.done");
    let within = writer("[Time => Start; Offset => 1 us .. 2 us;]", "o := 1; o := 2");
    assert_eq!(within.values("b.i", "b.done"), [1, 2]);
    assert_eq!(within.window("b.done"), (0, None), "its time may pass before the value is there");
}

#[test]
fn a_queue_that_is_not_fifo_gives_the_newest_or_any() {
    let run = |protocol: &str| {
        let port =
            format!("i : in event data port Small {{ Queue_Size => 3; Queue_Processing_Protocol => {protocol}; }};");
        let reads =
            "variables n : Num; @ s -[on dispatch i]-> e { n := 10 * n + i }; e -[n < 100]-> s; e -[otherwise]-> done;";
        let design = design()
            .thread(
                "a",
                "o : out event data port Small;",
                &prompt(10),
                "@ s -[on dispatch]-> done { o!(1); o!(2); o!(3) };",
            )
            .thread("b", &port, &(prompt(10) + "Dispatch_Offset => 5 ms;"), reads)
            .connect(&["a.o -> b.i"]);
        let project = "property set AADL_Project is Supported_Queue_Processing_Protocols : type enumeration (FIFO, LIFO, ByPriority); end AADL_Project;";
        run(&format!("{project} {}", design.text()), Timing::Deadline).values("b.n", "b.done")
    };
    assert_eq!(run("FIFO"), [123]);
    assert_eq!(run("LIFO"), [321]);
    assert_eq!(run("ByPriority"), [123, 132, 213, 231, 312, 321]);
}
