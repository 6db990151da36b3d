//! AADL where an automaton can stand, and converted to Component-Interaction automata.

use crate::support::{Desk, Ran};

const PROTOCOL: &str = "
    automaton Server { in unused  initial idle
      idle -> busy : req?   busy -> idle : ans!   idle -> idle : cancel? }
    automaton Twice { in unused  initial idle
      idle -> busy : req?   busy -> half : ans!   half -> idle : ans!   idle -> idle : cancel? }
    automaton Client { initial idle
      idle -> waiting : req!   waiting -> idle : ans? }
    automaton Hasty { initial idle
      idle -> one : req!   one -> two : req!   two -> idle : ans? }";

const PORTS: &str =
    "features req : in event port; cancel : in event port; unused : in event port; ans : out event port;";

fn package(declarations: &str) -> String {
    format!("package P public with Base_Types, Data_Model; {declarations} end P;")
}

fn server(properties: &str, transitions: &str) -> String {
    format!(
        "thread Server {PORTS} {properties} end Server; thread implementation Server.i annex behavior_specification
         {{** states s : initial complete state; e : state; transitions {transitions} **}}; end Server.i;"
    )
}

fn standard(properties: &str, answer: &str) -> String {
    server(properties, &format!("s -[on dispatch req]-> s {{ {answer} }}; s -[on dispatch cancel]-> s;"))
}

fn run(model: &str, line: &str) -> Ran {
    let desk = Desk::with(model);
    desk.write("p.arch", PROTOCOL);
    desk.feed(line, "")
}

#[track_caller]
fn refines_both_ways(model: &str, root: &str, protocol: &str) -> [bool; 2] {
    let [own, other] = [format!("m.aadl#{root}"), format!("p.arch#{protocol}")];
    [format!("refines {own} {other}"), format!("refines {other} {own}")].map(|line| {
        let ran = run(model, &line);
        assert!(ran.code < 2, "{ran:?}");
        ran.code == 0
    })
}

#[test]
fn a_thread_refines_its_protocol_under_every_dispatch() {
    let dispatches = [
        "",
        "properties Dispatch_Protocol => Aperiodic;",
        "properties Dispatch_Protocol => Sporadic; Period => 10 ms; Deadline => 4 ms;",
    ];
    for properties in dispatches {
        assert_eq!(
            refines_both_ways(&package(&standard(properties, "ans!")), "Server.i", "Server"),
            [true; 2],
            "{properties}"
        );
        let twice = package(&standard(properties, "ans!; ans!"));
        assert_eq!(refines_both_ways(&twice, "Server.i", "Twice"), [true; 2], "{properties}");
        assert_eq!(refines_both_ways(&twice, "Server.i", "Server"), [false; 2], "{properties}");
    }
}

#[test]
fn a_periodic_thread_takes_in_what_it_never_reads() {
    let model = package(&standard("properties Dispatch_Protocol => Periodic; Period => 10 ms;", "ans!"));
    let ran = run(&model, "refines m.aadl#Server.i p.arch#Server");
    assert!(ran.code == 1 && ran.out.contains("unused?"), "{ran:?}");
    assert_eq!(run(&model, "refines m.aadl#Server.i p.arch#Server --hide unused").code, 0);
}

#[test]
fn a_draft_component_and_a_subsystem_do_too() {
    let draft = format!(
        "system Server {PORTS} end Server; system implementation Server.i annex Behavior {{** states s : initial state;
         transitions s -[req?]-> s {{ ans!; }} s -[cancel?]-> s {{ }} **}}; end Server.i;"
    );
    assert_eq!(refines_both_ways(&draft, "Server.i", "Server"), [true; 2]);
    let wrapped = format!(
        "{} process Box {PORTS} end Box; process implementation Box.i subcomponents t : thread Server.i; connections
         c1 : port req -> t.req; c2 : port cancel -> t.cancel; c3 : port t.ans -> ans; end Box.i;",
        standard("properties Dispatch_Protocol => Aperiodic;", "ans!")
    );
    assert_eq!(refines_both_ways(&package(&wrapped), "Box.i", "Server"), [true; 2]);
}

#[test]
fn compatibility_finds_a_client_that_does_not_wait() {
    let model = package(&standard("properties Dispatch_Protocol => Aperiodic;", "ans!"));
    assert_eq!(run(&model, "compatible m.aadl#Server.i p.arch#Client").code, 0);
    assert_eq!(run(&model, "compatible m.aadl#Server.i p.arch#Hasty").code, 1);
}

#[test]
fn a_part_without_behaviour_may_send_and_need_not() {
    let stub = package(
        "thread Stub features ans : out event port; end Stub; process Box features ans : out event port; end Box;
         process implementation Box.i subcomponents t : thread Stub; connections c : port t.ans -> ans; end Box.i;",
    );
    let desk = Desk::with(&stub);
    desk.write("p.arch", "automaton Silent { out ans initial s } automaton Loud { initial s s -> s : ans! }");
    let codes = ["p.arch#Silent m.aadl", "p.arch#Loud m.aadl", "m.aadl p.arch#Silent", "m.aadl p.arch#Loud"]
        .map(|pair| desk.feed(&format!("refines {pair}"), "").code);
    assert_eq!(codes, [0, 0, 1, 1]);
}

#[test]
fn a_run_time_error_is_not_lost() {
    let model = package(&standard("", "if (1 / req'count > 0) ans! end if").replace("req'count", "(req'count - 1)"));
    let ran = run(&model, "refines m.aadl#Server.i p.arch#Server");
    assert!(ran.code > 1 && (ran.out.clone() + &ran.err).contains("division by zero"), "{ran:?}");
}

/// A token goes round two stations in a ring, each inside a system of its own.
fn ring(guard: &str) -> String {
    let station = |name: &str, first: &str| {
        format!(
            "system {name} features i : in event port; o : out event port; end {name};
             system implementation {name}.i annex Behavior {{** states fresh : initial state; waiting, working : state;
               transitions fresh -[true]-> {first} {{ }} waiting -[{guard}]-> working {{ }} working -[true]-> waiting {{ o!; }} **}};
             end {name}.i;
             system {name}Box features i : in event port; o : out event port; end {name}Box;
             system implementation {name}Box.i subcomponents s : system {name}.i;
               connections event port i -> s.i; event port s.o -> o; end {name}Box.i;"
        )
    };
    format!(
        "{} {} system Ring end Ring; system implementation Ring.i subcomponents a : system ABox.i; b : system BBox.i;
         connections event port a.o -> b.i; event port b.o -> a.i; end Ring.i;",
        station("A", "working"),
        station("B", "waiting")
    )
}

#[test]
fn a_converted_architecture_has_its_parts_and_its_states() {
    let desk = Desk::with(&ring("i?"));
    assert_eq!(desk.feed("convert m.aadl#Ring.i -o m.arch", "").code, 0);
    let text = desk.read("m.arch");
    assert_eq!((text.matches("automaton ").count(), text.matches("system ").count()), (4, 3), "{text}");
    assert!(text.contains("bind a.s -> b.s_i") && text.contains("expose s"), "{text}");
    let counts = ["m.aadl#Ring.i", "m.arch"].map(|model| {
        let report: serde_json::Value =
            serde_json::from_str(&desk.feed(&format!("explore {model} --json"), "").out).unwrap();
        report["states"].as_u64().unwrap()
    });
    assert_eq!(counts[0], counts[1]);
    assert_eq!(desk.feed("check m.arch -p 'AG !(a.s.working & b.s.working)' -p 'EF b.s.working'", "").code, 0);
}

#[test]
fn parts_that_test_a_queue_for_being_empty_stay_together() {
    let desk = Desk::with(
        &ring("not i?")
            .replace("working -[true]-> waiting", "working -[true]-> over")
            .replace("waiting, working", "waiting, over, working"),
    );
    let ran = desk.feed("convert m.aadl#Ring.i -o m.arch", "");
    assert!(ran.code == 0 && ran.out.contains("written as one automaton"), "{ran:?}");
}

#[test]
fn a_converted_subsystem_behaves_as_the_subsystem() {
    let cancel = "s -[on dispatch cancel]-> s;";
    let in_two_steps = |actions: &str| format!("s -[on dispatch req]-> e; e -[]-> s {{ {actions} }}; {cancel}");
    assert!(converted_alike(&in_two_steps("ans!")).contains("bind r -> t_req"));
    // Apart, these would commit to the answer too soon, or let a request come between two answers.
    for transitions in [format!("s -[on dispatch req]-> s {{ ans! }}; {cancel}"), in_two_steps("ans!; ans!")] {
        assert!(!converted_alike(&transitions).contains("bind r -> t_req"));
    }
}

#[test]
fn a_deadlock_in_which_time_passes_stays_one() {
    let model = |last: &str| {
        package(&format!(
            "thread T properties Dispatch_Protocol => Periodic; Period => 10 ms; Dispatch_Offset => 5 ms; end T;
             thread implementation T.i annex behavior_specification {{** states s : initial complete state;
               z : {last} state; transitions s -[on dispatch]-> z; **}}; end T.i;"
        ))
    };
    for (last, code) in [("complete", 1), ("final", 0)] {
        let desk = Desk::with(&model(last));
        assert_eq!(desk.feed("convert m.aadl#T.i -o m.arch", "").code, 0);
        assert_eq!(["m.aadl#T.i", "m.arch"].map(|model| desk.feed(&format!("check {model}"), "").code), [code; 2]);
    }
}

/// The `.arch` text of a relay before a server with these transitions. Each must refine the other.
fn converted_alike(transitions: &str) -> String {
    let relay = "thread Relay features i : in event port; o : out event port; back : in event port; end Relay;
        thread implementation Relay.i annex behavior_specification {** states s : initial complete state; w : complete state;
          transitions s -[on dispatch i]-> w { o! }; w -[on dispatch back]-> s; **}; end Relay.i;";
    let model = package(&format!(
        "{relay} {} process Box {PORTS} end Box; process implementation Box.i subcomponents r : thread Relay.i; t : thread Server.i;
         connections c1 : port req -> r.i; c2 : port r.o -> t.req; c3 : port t.ans -> ans; c4 : port t.ans -> r.back;
         c5 : port cancel -> t.cancel; end Box.i;",
        server("", transitions).replace("unused : in event port;", "")
    ));
    let desk = Desk::with(&model);
    assert_eq!(desk.feed("convert m.aadl#Box.i -o m.arch", "").code, 0);
    for pair in ["m.arch m.aadl#Box.i", "m.aadl#Box.i m.arch"] {
        let ran = desk.feed(&format!("refines {pair}"), "");
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    desk.read("m.arch")
}
