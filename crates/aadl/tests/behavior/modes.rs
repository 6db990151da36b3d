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
    let partial = design(annex(1, "in modes (low)")).run();
    partial.can("t.high & t.no_annex").never("t.low & t.no_annex").says("no annex for `high`, so it does nothing");
}

/// A thread `t` that `go` toggles between the modes `low` and `high`.
fn toggled(features: &str, sections: &str, properties: &str, annexes: &str) -> Design {
    let declaration = format!(
        "thread T features go : in event port; {features} end T; thread implementation T.i {sections}
         modes low : initial mode; high : mode; low -[go]-> high; high -[go]-> low; {} {annexes} end T.i;",
        section("properties", properties)
    );
    design().declare(&declaration).part("t : thread T.i;")
}

#[test]
fn each_annex_keeps_its_state_while_another_runs() {
    let annexes = "
        annex behavior_specification {** variables n : Small; states boot : initial state; c, d : complete state;
          transitions boot -[]-> c { n := n + 1 }; c -[on dispatch]-> d; **} in modes (high);
        annex behavior_specification {** variables rounds : Small; states a : initial complete state; b : complete state;
          transitions a -[on dispatch]-> b { rounds := rounds + 1 }; **} in modes (low);";
    for properties in [prompt(10), String::new()] {
        let graph = toggled("", "", &properties, annexes).run();
        graph.is_sound().can("t.a & t.n = 1").can("t.b & t.n = 0").can("t.d & t.rounds = 1");
        graph.never("t.n > 1").never("t.rounds > 1").never("t.a & t.rounds = 1");
        assert!(graph.holds(0, "t.a"));
    }
    toggled("", "", "", annexes).run().never("t.low & t.c").never("t.high & t.b");
}

#[test]
fn a_part_resumes_its_mode_unless_it_asks_for_a_restart() {
    let run = |policy: &str| {
        let inner = format!(
            "thread group G features go : in event port; modes first : initial mode; second : mode; first -[go]-> second; {policy} end G;"
        );
        let boss = "variables n : Small; @ s -[on dispatch]-> e;
            e -[n = 0]-> s { go!; n := 1 }; e -[n = 1 or n = 2]-> s { n := n + 1; toggle! }; e -[n = 3]-> done;";
        design()
            .declare(&inner)
            .part("g : thread group G in modes (on);")
            .thread("boss", "go : out event port; toggle : out event port;", &prompt(10), boss)
            .connect(&["boss.go -> g.go"])
            .rest("modes on : initial mode; off : mode; on -[boss.toggle]-> off; off -[boss.toggle]-> on;")
            .run()
    };
    let restarts = |graph: Graph| [graph.reaches("boss.done & g.first"), graph.reaches("boss.done & g.second")];
    assert_eq!(restarts(run("")), [false, true]);
    assert_eq!(restarts(run("properties Resumption_Policy => restart;")), [true, false]);
    assert_eq!(restarts(run("properties Resumption_Policy => resume in modes (second), restart;")), [false, true]);
}

#[test]
fn a_thread_is_not_dispatched_where_it_is_not_able() {
    let annex = "annex behavior_specification {** @ s -[on dispatch]-> done; **};".replace('@', STATES);
    let able = |modes: &str| prompt(10) + &format!("Dispatch_Able => false in modes ({modes}), true;");
    toggled("", "", &able("low, high"), &annex).run().never("t.done");
    assert_eq!(toggled("", "", &able("low"), &annex).run().window("t.done"), (0, None));
}

#[test]
fn a_parameter_connection_may_be_for_some_modes() {
    let sections = "calls main : { c : subprogram Pass; }; connections
        p1 : parameter one -> c.i in modes (low); p2 : parameter two -> c.i in modes (high);
        p3 : parameter c.o -> any_mode; p4 : parameter c.o -> high_mode in modes (high);";
    let sections = format!(
        r#"subcomponents one : data Small {{ Data_Model::Initial_Value => ("1"); }};
           two : data Small {{ Data_Model::Initial_Value => ("2"); }}; {sections}"#
    );
    let graph = toggled("any_mode : out data port Small; high_mode : out data port Small;", &sections, &prompt(10), "")
        .declare(
            "subprogram Pass features i : in parameter Small; o : out parameter Small; annex behavior_specification
             {** states s : initial final state; transitions s -[]-> s { o := i }; **}; end Pass;",
        )
        .run();
    assert_eq!(graph.values("t.any_mode", "t.ready"), [0, 1, 2]);
    assert_eq!(graph.values("t.high_mode", "t.ready"), [0, 2]);
}

#[test]
fn a_connection_of_a_mode_transition_carries_a_value_over() {
    let old = "@ s -[on dispatch]-> done { o := 2; stop! };";
    let graph = design()
        .thread("old in modes (m)", "o : out data port Small; stop : out event port;", &prompt(10), old)
        .thread("new in modes (n)", "i : in data port Small;", &prompt(10), "@ s -[on dispatch]-> done;")
        .rest("connections c : port old.o -> new.i in modes (over);")
        .rest("modes m : initial mode; n : mode; over : m -[old.stop]-> n;")
        .run();
    assert_eq!(graph.values("new.i", "new.done"), [2]);
}
