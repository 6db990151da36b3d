//! What `in port:signal` and `out port:signal` see, step by step and job by job.

use aadl::behavior::{self, Cycle, Protocol, Tap, Tapped};
use base::Diagnostic;
use model::{Kind, Network, Stmt, Symbol};

use crate::graph::Graph;
use crate::{APERIODIC, Design, design, every, lines, model, prompt};

const COLOUR: &str = r#"data Colour properties
    Data_Model::Data_Representation => Enum; Data_Model::Enumerators => ("Red", "Green"); end Colour;"#;

/// Each of `taps` is like `in:a.p` or `out:a.p:3`, and gets that name.
fn lower(design: &Design, root: &str, cycle: Cycle, taps: &[&str]) -> (Option<Tapped>, Vec<Diagnostic>) {
    let model = model(&design.text());
    let root = model.root(Some(root)).unwrap();
    let (instance, span) = (model.instantiate(root).0.unwrap(), model[root].name.span);
    let tap = |text: &&str| {
        let parts: Vec<_> = text.split(':').collect();
        let signal = parts.get(2).map(|&signal| (signal.into(), span));
        Tap { port: parts[1].into(), is_input: parts[0] == "in", signal, span }
    };
    let found = behavior::lower_tapped(&instance, design.timing, &taps.iter().map(tap).collect::<Vec<_>>(), cycle);
    if let (Some(tapped), Cycle::Step) = (&found.0, cycle) {
        assert_eq!(outline(&tapped.network), outline(&behavior::lower(&instance, design.timing).0.unwrap()));
    }
    found
}

/// What a saved trace relies on: each rule's label, and how many choices it has.
fn outline(network: &Network) -> Vec<(model::Label, usize)> {
    let rules = network.rules.iter().chain([&network.start]).map(|rule| {
        let mut choices = 0;
        rule.walk(&mut |statement| choices += usize::from(matches!(statement, Stmt::Choose(..))));
        (rule.label.clone(), choices)
    });
    rules.collect()
}

#[track_caller]
fn graph(design: &Design, root: &str, cycle: Cycle, taps: &[&str]) -> Graph {
    let (tapped, diagnostics) = lower(design, root, cycle, taps);
    let Some(Tapped { mut network, taps: flags, cycle_end }) = tapped else { panic!("{:#?}", lines(diagnostics)) };
    for (name, flag) in taps.iter().zip(flags).chain(cycle_end.map(|flag| (&"end", flag))) {
        network.symbols.push(Symbol { name: name.to_string(), kind: Kind::Bool, value: flag.into() });
    }
    Graph::of(network, lines(diagnostics))
}

#[track_caller]
fn steps(design: &Design, taps: &[&str]) -> Graph {
    graph(design, "Top.i", Cycle::Step, taps)
}

/// The thread `t` by itself.
#[track_caller]
fn jobs(design: &Design, taps: &[&str]) -> Graph {
    graph(&design.clone().declare("thread implementation t_t.i end t_t.i;"), "t_t.i", Cycle::Dispatch, taps)
}

/// The actions of the steps after which a tap is set.
#[track_caller]
fn setters(graph: &Graph, tap: &str) -> Vec<String> {
    assert!(!graph.holds(0, tap));
    let edges = graph.edges.iter().flatten().filter(|&&(_, to)| graph.holds(to, tap));
    let mut actions: Vec<_> = edges.map(|&(rule, _)| graph.network.rule(rule).label.action.clone()).collect();
    actions.sort();
    actions.dedup();
    actions
}

fn pair(kind: &str, sends: &str, receiver: &str, port_properties: &str) -> Design {
    design()
        .thread("a", &format!("o : out {kind};"), &prompt(10), &format!("@ s -[on dispatch]-> done {{ {sends} }};"))
        .thread("b", &format!("i : in {kind} {port_properties};"), receiver, "@ s -[on dispatch]-> s;")
        .connect(&["a.o -> b.i"])
}

#[test]
fn a_tap_is_set_by_the_step_that_sends_or_takes_in() {
    let taps = ["out:a.o", "out:a.o:2", "out:a.o:1", "in:b.i", "in:B.I:2", "in:b.i:1"];
    let graph = steps(&pair("event data port Small", "o!(2)", APERIODIC, ""), &taps);
    assert_eq!(setters(&graph, "out:a.o:2"), ["s -> done"]);
    assert_eq!(setters(&graph, "in:B.I:2"), ["dispatch on i"]);
    graph.never("out:a.o:1").never("in:b.i:1").never("out:a.o & in:b.i").never("out:a.o & !out:a.o:2");
}

#[test]
fn a_data_port_is_taken_in_once_for_each_new_value() {
    let late = every("Periodic", 10, "Deadline => 0 ms; Dispatch_Offset => 5 ms;");
    let graph = steps(&pair("data port Small", "o!(1); o!(2)", &late, ""), &["in:b.i", "in:b.i:1", "in:b.i:2"]);
    assert_eq!(graph.window("in:b.i:2"), (5, Some(5)));
    assert_eq!((0..graph.states.len()).filter(|&state| graph.holds(state, "in:b.i")).count(), 1);
    graph.never("in:b.i:1");
}

#[test]
fn each_item_of_a_dispatch_can_be_the_signal() {
    let late = every("Periodic", 10, "Deadline => 0 ms; Dispatch_Offset => 5 ms;");
    let run = |protocol: &str| {
        let properties = format!("{{ Queue_Size => 3; Dequeue_Protocol => {protocol}; }}");
        steps(&pair("event data port Small", "o!(1); o!(2)", &late, &properties), &["in:b.i:0", "in:b.i:1", "in:b.i:2"])
    };
    run("AllItems").can("in:b.i:1 & in:b.i:2").never("in:b.i:0");
    run("OneItem").can("in:b.i:2").never("in:b.i:1 & in:b.i:2");
}

#[test]
fn ports_without_behaviour_show_what_passes_them() {
    let design = design()
        .declare("feature group Wires features line : out event data port Small; end Wires;")
        .features("req : in event port; level : in data port Base_Types::Integer; g : feature group Wires;")
        .thread(
            "t",
            "i : in event port; d : in data port Base_Types::Integer; o : out event data port Small[2];",
            APERIODIC,
            "@ s -[on dispatch]-> s { o[1]!(1); o[2]!(2) };",
        )
        .thread("stub", "i : in event data port Small; o : out event port;", "", "")
        .connect(&["req -> t.i", "stub.o -> t.i", "level -> t.d", "t.o[1] -> g.line", "t.o[2] -> stub.i"]);
    let taps = ["in:req", "out:stub.o", "in:level:77", "out:g.line:1", "in:stub.i:2", "out:t.o[2]"];
    let graph = steps(&design, &taps);
    assert_eq!(setters(&graph, "in:req"), ["event on req"]);
    assert_eq!(setters(&graph, "out:stub.o"), ["event on stub.o"]);
    assert_eq!(setters(&graph, "in:level:77"), ["dispatch on i"]);
    assert_eq!(setters(&graph, "out:g.line:1"), ["s -> s"]);
    assert_eq!(setters(&graph, "in:stub.i:2"), ["s -> s (continued)"]);
    graph.never("in:stub.i:2 & !out:t.o[2]");
}

#[test]
fn a_wrong_tap_is_an_error_with_a_suggestion() {
    let design = design()
        .declare(COLOUR)
        .features("cmd : in event data port Colour; idle : in event port;")
        .thread(
            "t",
            "cmd : in event data port Colour; go : out event port; n : out data port Small; many : in event port[2];",
            APERIODIC,
            "@ s -[on dispatch]-> s;",
        )
        .connect(&["cmd -> t.cmd"]);
    for (tap, expected) in [
        ("in:t.cmdd", "did you mean `t.cmd`?"),
        ("out:go", "did you mean `t.go`?"),
        ("in:t.go", "write `out t.go`"),
        ("in:t.many", "such as `t.many[1]`"),
        ("out:t.go:1", "has no signals"),
        ("in:t.cmd:Gren", "did you mean `Green`?"),
        ("out:t.n:4", "its range is 0 .. 3"),
        ("out:t.n:true", "which `true` is not"),
        ("in:cmd:Red", "`in t.cmd:...`"),
        ("in:idle", "no behaviour takes in"),
    ] {
        let (tapped, diagnostics) = lower(&design, "Top.i", Cycle::Step, &[tap]);
        let told = lines(diagnostics).join("\n");
        assert!(tapped.is_none() && told.contains(expected), "{tap}: {told}");
    }
}

#[test]
fn a_cycle_sums_up_a_job_under_every_protocol() {
    let features = "i : in event data port Colour; unread : in event port; d : in data port Base_Types::Integer;
                    o : out event data port Small; p : out event port;";
    let annex = "@ s -[on dispatch i]-> s { if (i = Red) o!(1) else o!(2) end if; p! };";
    let taps = ["in:i:Red", "in:i:Green", "in:unread", "in:d", "in:d:1234", "out:o:1", "out:o:2", "out:p"];
    let protocols = ["Periodic", "Sporadic", "Timed", "Hybrid", "Aperiodic", "Background"];
    for properties in protocols.map(|protocol| every(protocol, 10, "")).into_iter().chain([String::new()]) {
        jobs(&design().declare(COLOUR).thread("t", features, &properties, annex), &taps)
            .can("end & in:i:Red & in:unread & in:d:1234")
            .can("end & in:i:Green & !in:unread & !in:d")
            .can("end & in:d & !in:d:1234")
            .never("end & in:i:Red & !out:o:1")
            .never("end & in:i:Red & out:o:2")
            .never("end & !out:p");
    }
}

#[test]
fn a_draft_transition_is_a_job_with_free_inputs() {
    let design = design().declare(
        "thread t_t features req : in event port; unread : in event port; ans : out event port;
         annex a {** state variables n : integer; states s : initial state; w : state;
           transitions s -[req?]-> w {}; w -[]-> s { ans!; }; **}; end t_t;",
    );
    jobs(&design, &["in:req", "in:unread", "out:ans"])
        .can("end & in:req & in:unread")
        .can("end & out:ans & !in:unread")
        .never("in:req & out:ans")
        .never("end & !in:req & !out:ans");
}

#[test]
fn a_start_up_is_a_cycle_only_if_it_sends() {
    let run = |actions: &str| {
        let annex = format!(
            "states b : initial state; s : complete state; transitions b -[]-> s {actions}; s -[on dispatch]-> s;"
        );
        let design = design().thread("t", "i : in event port; o : out event port;", APERIODIC, &annex);
        let model = model(&design.text());
        let instance = model.instantiate(model.root(Some("Top.i")).unwrap()).0.unwrap();
        let paces: Vec<_> = behavior::paces(&instance).into_values().collect();
        assert_eq!((paces[0].protocol, paces[0].may_send_at_start), (Some(Protocol::Aperiodic), !actions.is_empty()));
        jobs(&design, &["in:i", "out:o"])
    };
    run("{ o! }").can("end & out:o & !in:i").never("out:o & in:i");
    run("").never("end & !in:i");
}

#[test]
fn only_the_steps_that_a_component_owes_are_its_own() {
    let graph = design().thread("t", "i : in event port;", APERIODIC, "@ s -[on dispatch]-> s;").run();
    for rule in &graph.network.rules {
        let is_owed = !["event on t.i", "time passes"].contains(&rule.label.action.as_str());
        assert_eq!(rule.components.len(), usize::from(is_owed), "{}", rule.label.action);
    }
}
