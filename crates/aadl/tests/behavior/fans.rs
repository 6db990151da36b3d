//! Ports that pass each item on to one recipient.

use super::*;

const TAKER: &str = "variables n : Num; @ s -[on dispatch]-> s { n := 10 * n + i };";

/// `a` sends 1, 2 and 3 into a group, whose port has the policy and two recipients.
fn pool(policy: &str, second: &str) -> Design {
    let declarations = format!(
        "thread W features i : in event data port Small {{ Queue_Size => 3; }}; properties {APERIODIC}
           annex behavior_specification {{** {} **}}; end W;
         thread Stub features i : in event data port Small; end Stub;
         thread group G features i : in event data port Small {{ Fan_Out_Policy => {policy}; }}; end G;
         thread group implementation G.i subcomponents v : thread W; w : thread {second};
           connections c1 : port i -> v.i; c2 : port i -> w.i; end G.i;",
        TAKER.replace('@', STATES)
    );
    let sends = "states s : initial complete state; t : complete state; done : final state; transitions
        s -[on dispatch]-> t { o!(1); o!(2); o!(3) }; t -[on dispatch]-> done;";
    design()
        .declare(&declarations)
        .part("g : thread group G.i;")
        .thread("a", "o : out event data port Small;", &prompt(10), sends)
        .connect(&["a.o -> g.i"])
}

#[test]
fn recipients_take_turns_or_any_is_picked() {
    let taken = |policy: &str| {
        let graph = pool(policy, "W").run();
        ["g.v.n", "g.w.n"].map(|name| graph.values(name, "a.done"))
    };
    assert_eq!(taken("Broadcast"), [[123], [123]]);
    assert_eq!(taken("RoundRobin"), [[13], [2]]);
    assert_eq!(taken("Selective")[0], [0, 1, 2, 3, 12, 13, 23, 123]);
    pool("Selective", "W").run().never("g.v.n = 12 & g.w.n = 1").never("a.done & g.v.n = 0 & g.w.n != 123");
    assert!(pool("OnDemand", "W").refusals().contains("keeps a queue for its recipients"));
}

#[test]
fn a_recipient_without_behaviour_has_its_turn_too() {
    assert_eq!(pool("RoundRobin", "Stub").run().values("g.v.n", "a.done"), [13]);
}

#[test]
fn free_events_take_turns_as_well() {
    let waits = "@ s -[on dispatch]-> done;";
    let graph = design()
        .features("i : in event port { Fan_Out_Policy => RoundRobin; };")
        .thread("v", "i : in event port;", APERIODIC, waits)
        .thread("w", "i : in event port;", APERIODIC, waits)
        .connect(&["i -> v.i", "i -> w.i"])
        .run();
    graph.can("v.done & w.i_count = 0 & w.s").can("w.done");
    assert_eq!([graph.window("v.done").0, graph.window("w.done").0], [0, 1]);
}
