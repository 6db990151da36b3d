use super::*;

const COUNTS: &str = "variables n : Small; @ s -[on dispatch]-> e; e -[]-> s { if (n < 3) n := n + 1 end if };";

/// `x` asks for the switches at 15 ms. `a` runs in the first mode, and `b` in the second.
fn switching(actions: &str) -> Graph {
    let trigger = format!("{} Dispatch_Offset => 15 ms;", prompt(100));
    design()
        .thread(
            "x",
            "go : out event port; on : out event port;",
            &trigger,
            &format!("@ s -[on dispatch]-> done {{ {actions} }};"),
        )
        .thread("a in modes (first)", "", &every("Periodic", 10, ""), COUNTS)
        .thread("b in modes (second)", "", &prompt(10), COUNTS)
        .rest(
            "modes first : initial mode; second : mode; third : mode; first -[x.go]-> second; second -[x.on]-> third;",
        )
        .run()
}

#[test]
fn a_component_runs_only_in_its_modes() {
    let graph = switching("go!");
    graph.never("first & b.e").never("second & a.e").never("a.n = 3").can("b.n = 3");
    // The switch waits for the job that was dispatched at 10 ms, and the new mode's clocks start with it.
    assert_eq!(["second", "b.n = 2"].map(|at| graph.window(at)), [(15, Some(20)), (25, Some(30))]);
    graph
        .says("never enters the mode `third`")
        .says("never switches from mode second -> third")
        .never_says("mode `second`");
}

#[test]
fn a_trigger_counts_only_in_its_mode_and_not_during_a_switch() {
    switching("on!; go!").can("second").never("third");
    switching("go!; on!").can("third").says("comes during a mode switch");
}

#[test]
fn a_connection_carries_only_in_its_modes() {
    let design = design()
        .features("go : in event port;")
        .thread("a", "o : out event port;", &prompt(10), "@ s -[on dispatch]-> s { o! };")
        .thread("b", "i : in event port;", APERIODIC, "@ s -[on dispatch]-> done;")
        .connect(&["a.o -> b.i in modes (second)"])
        .rest("modes first : initial mode; second : mode; first -[go]-> second;");
    assert_eq!(design.run().never("first & b.done").window("b.done"), (0, None));
}

#[test]
fn call_sequences_follow_the_mode() {
    let sets = |value: u32| {
        format!(
        "subprogram Set{value} features x : out parameter Small;
           annex behavior_specification {{** states a : initial final state; transitions a -[]-> a {{ x := {value} }}; **}}; end Set{value};"
    )
    };
    let thread = format!(
        "thread T features o : out data port Small; requires modes low : mode; high : mode; properties {} end T;
         thread implementation T.i calls one : {{ p : subprogram Set1; }} in modes (low); two : {{ q : subprogram Set2; }} in modes (high);
           connections c : parameter p.x -> o; d : parameter q.x -> o; end T.i;",
        prompt(10)
    );
    let design = design().declare(&sets(1)).declare(&sets(2)).declare(&thread).features("go : in event port;");
    let design = design.part("t : thread T.i in modes (first => low, second => high);");
    design
        .rest("modes first : initial mode; second : mode; first -[go]-> second;")
        .run()
        .can("t.o = 1")
        .can("t.o = 2")
        .never("first & t.o = 2");
}

#[test]
fn times_follow_the_mode() {
    let period = "Period => 20 ms in modes (first), 50 ms in modes (second) applies to t; Deadline => 10 ms in modes (first), 0 ms in modes (second) applies to t;";
    let design = design()
        .thread(
            "x",
            "go : out event port;",
            &format!("{} Dispatch_Offset => 5 ms;", prompt(100)),
            "@ s -[on dispatch]-> done { go! };",
        )
        .thread("t", "", "Dispatch_Protocol => Periodic;", COUNTS)
        .rest(&format!("modes first : initial mode; second : mode; first -[x.go]-> second; properties {period}"));
    let graph = design.run();
    assert_eq!(
        ["t.n = 1", "t.n = 2", "t.n = 3"].map(|at| graph.window(at)),
        [(0, Some(10)), (20, Some(20)), (70, Some(70))]
    );
}

#[test]
fn a_state_with_the_name_of_a_mode_switches_to_it() {
    let annex = "annex behavior_specification {** states first : initial complete state; second : complete state;
        transitions first -[on dispatch go]-> second; second -[on dispatch back]-> first; **};";
    let design = design()
        .features("go : in event port; back : in event port;")
        .thread("b in modes (second)", "", &prompt(10), "@ s -[on dispatch]-> done;")
        .rest("modes first : initial mode; second : mode; first -[go]-> second;");
    let graph = design.clone().rest(annex).run();
    assert!(
        graph.can("first & b.done").holds(0, "first & b.s")
            && graph.edges[0].iter().all(|&(_, next)| graph.holds(next, "first"))
    );
    assert!(
        graph.edges[0].iter().all(|&(rule, _)| graph.network.rule(rule).components.is_empty()),
        "`b` runs at the start"
    );
    assert!(design.clone().rest(&annex.replace("dispatch go", "dispatch back")).refusals().contains("the annex lacks"));
    assert!(
        design
            .rest(&annex.replace("go]-> second", "go]-> first"))
            .refusals()
            .contains("a mode transition that the annex lacks")
    );
}

#[test]
fn the_mode_decides_which_annex_a_dispatch_runs() {
    let annex = |step: u32, modes: &str| {
        format!(
            "annex behavior_specification {{** variables n : Small; states s : initial complete state; e : state;
           transitions s -[on dispatch]-> e; e -[]-> s {{ n := (n + {step}) mod 4 }}; **}} {modes};"
        )
    };
    let design = |annexes: String| {
        let thread = format!(
            "thread T features go : in event port; modes low : initial mode; high : mode; low -[go]-> high; properties {} {annexes} end T;",
            prompt(10)
        );
        design().declare(&thread).part("t : thread T;")
    };
    let graph = design(annex(1, "in modes (low)") + &annex(2, "")).run();
    assert_eq!((graph.values("t.n", "t.s"), graph.values("t.high.n", "t.s")), (vec![0, 1, 2, 3], vec![0, 2]));
    graph.never("t.low & t.high.n = 2").can("t.high & t.e");
    assert!(design(annex(1, "in modes (low)")).refusals().contains("with none for `high`"));
}
