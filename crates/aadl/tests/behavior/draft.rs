use super::*;

/// Two systems `a` and `b`, where `a.o` feeds both ports of `b`.
fn pair(a: &str, b: &str, properties: &str) -> Graph {
    let text = format!(
        "system A features o : out event port; annex First {{** {a} **}}; end A;
         system B features p : in event port {properties}; q : in event port; lone : in event port;
           annex Second {{** {b} **}}; end B;
         system implementation Top.i subcomponents a : system A; b : system B;
           connections event port a.o -> b.p; event port a.o -> b.q; end Top.i;"
    );
    run(&text, Timing::Deadline)
}

const THRICE: &str = "state variables n : integer; initializations n := 0;
    states run : initial state; transitions run -[n < 3]-> run { o!; n := n + 1; }";
const IDLE: &str = "states idle : initial state;";

#[test]
fn a_transition_is_one_step_with_no_bookkeeping() {
    let graph = pair(THRICE, "states x : initial state; y : state; transitions x -[true]-> y;", "");
    let names: Vec<_> = graph.network.slots.iter().map(|slot| slot.name.as_str()).collect();
    assert_eq!(names, ["a", "a.n", "b", "b.p_count", "b.q_count", "b.lone_count"]);
    assert_eq!((graph.network.rules.len(), graph.states.len()), (2, 4 * 2));
    assert!(graph.network.rules.iter().all(|rule| rule.location().is_some()));
    assert!(graph.network.clock.is_none() && graph.network.assumptions.is_empty() && graph.deadlocks());
}

#[test]
fn a_send_adds_one_to_each_port_and_nothing_else_does() {
    pair(THRICE, IDLE, "")
        .can("b.p_count = 3")
        .never("b.p_count != a.n")
        .never("b.q_count != a.n")
        .never("b.lone_count > 0");
}

#[test]
fn a_transition_takes_one_event_from_each_full_port_that_it_tests() {
    let b = |guard| format!("states x : initial state; y : state; transitions x -[{guard}]-> y;");
    let taken = |guard| pair(THRICE, &b(guard), "").values("b.p_count", "b.y & a.n = 3 & b.lone_count = 0");
    assert_eq!(taken("p? and p?"), [2]);
    assert_eq!(taken("q?"), [3]);
    assert_eq!(taken("q? or p? or lone?"), [2]);
    assert_eq!(taken("not p?"), [3]);
    assert_eq!(taken("p_count = 2"), [3]);
    assert_eq!(taken("lone?"), []);
    pair(THRICE, &b("p?"), "").never("b.y & a.n = 0");
}

#[test]
fn initializations_run_first_and_in_order_and_integers_never_wrap() {
    let a = "state variables n, m : integer; initializations n := 2147483647; m := n + 1; o!; o!; states x : initial state;";
    let graph = pair(a, IDLE, "");
    assert_eq!(graph.states.len(), 1);
    graph.can("a.m = 2147483648 & b.p_count = 2");
}

#[test]
fn queue_size_bounds_a_counter() {
    pair(THRICE, IDLE, "{ Queue_Size => 2; }").can("b.q_count = 3").never("b.p_count = 3").says("can be lost at `b.p`");
}

#[test]
fn only_final_states_with_no_way_out_are_a_proper_end() {
    let end = "states x : initial state; y : final state; transitions x -[true]-> y;";
    assert!(!pair(end, end, "").deadlocks());
    assert!(pair(end, &format!("{end} y -[p?]-> x;"), "").deadlocks());
}
