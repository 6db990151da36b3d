use super::*;

/// Two threads that each run one job on the data `x` and `y`.
fn pair(a: &str, b: &str) -> Graph {
    let ports = "x : requires data access Small; y : requires data access Small;";
    let annex = |text: &str| match text.contains("->") {
        true => format!("variables seen : Flag; @ s -[on dispatch]-> e; {text}"),
        false => format!("variables seen : Flag; @ s -[on dispatch]-> done {{ {text} }};"),
    };
    let design = design().thread("a", ports, &prompt(10), &annex(a)).thread("b", ports, &prompt(10), &annex(b));
    let ends = ["data access x -> a.x", "data access x -> b.x", "data access y -> a.y", "data access b.y -> y"];
    design.part("x : data Small; y : data Small;").connect(&ends).run()
}

const BARE: &str = "x := x + 1";
const LOCKED: &str = "x!<; x := x + 1; x!>";

#[test]
fn each_unlocked_read_and_write_splits_a_step() {
    let sum = |a, b| pair(a, b).values("x", "a.done & b.done");
    assert_eq!(sum(BARE, BARE), [1, 2]);
    assert_eq!(sum(LOCKED, LOCKED), [2]);
    assert_eq!(sum("*!<; x := x + 1; *!>", LOCKED), [2]);
    assert_eq!(sum(LOCKED, BARE), [1, 2]);
}

#[test]
fn a_lock_makes_one_step_of_what_it_covers() {
    let both = "x := 1; y := 1";
    pair(both, "seen := x != y").can("b.seen").can("x != y");
    pair(&format!("*!<; {both}; *!>"), "*!<; seen := x != y; *!>").never("b.seen").never("x != y");
}

#[test]
fn a_guard_reads_shared_data_one_cell_at_a_time_and_once() {
    pair("x := 1; y := 1", "e -[x = 0 and y = 1]-> done { seen := true }; e -[otherwise]-> done;").can("b.seen");
    pair("x := 1; y := 1", "e -[y = 1 and x = 0]-> done { seen := true }; e -[otherwise]-> done;").never("b.seen");
    pair("x := 1; x := 0", "e -[x = 0 or y = 3]-> done; e -[x = 1]-> done;").is_sound();
}

#[test]
fn locks_taken_in_opposite_orders_deadlock() {
    let (xy, yx) = ("x!<; y!<; y!>; x!>", "y!<; x!<; x!>; y!>");
    assert!(pair(xy, yx).deadlocks() && !pair(xy, xy).deadlocks());
}

#[test]
fn data_that_a_component_without_behaviour_may_write_is_anything() {
    let read = |right: &str| {
        let design = design().thread(
            "t",
            "x : requires data access Small;",
            &prompt(10),
            "variables a, b : Small; @ s -[on dispatch]-> done { a := x; b := x };",
        );
        let design =
            design.thread("stub", &format!("x : requires data access Small {{ Access_Right => {right}; }};"), "", "");
        design.part("x : data Small;").connect(&["data access x -> t.x", "data access x -> stub.x"]).run()
    };
    read("read_write").can("t.a = 3 & t.b = 1").says("`stub` may write anything to `x`");
    read("read_only").never("t.a > 0");
}

#[test]
fn an_access_reaches_one_element_of_an_array() {
    let design = design()
        .thread("t", "x : requires data access Small;", &prompt(10), "@ s -[on dispatch]-> done { x := 2 };")
        .part("x : data Small [3];");
    let design =
        design.rest("connections c : data access x -> t.x { Connection_Set => ([src => (2); dst => (1);]); };");
    design.run().can("x[1] = 2").never("x[0] = 2");
}

#[test]
fn ports_write_and_read_a_data_component() {
    let run = |writer: &str| {
        let design = design().thread("w", "o : out data port Small;", &prompt(10), writer).part("x : data Small;");
        let reader = "variables n : Small; @ s -[on dispatch]-> done { computation (1 ms); n := i };";
        design.thread("r", "i : in data port Small;", &prompt(10), reader).connect(&["w.o -> x", "x -> r.i"]).run()
    };
    let graph = run("@ s -[on dispatch]-> e { o := 2 }; e -[]-> done;");
    assert_eq!(graph.never("w.e & x = 2").can("x = 2 & r.done & r.n = 0").values("r.n", "r.done"), [0, 2]);
    assert_eq!(run("").says("`w.o` may write anything to `x`").values("r.n", "r.done"), [0, 1, 2, 3]);
}

#[test]
fn a_component_that_steps_freely_is_split_at_shared_data_alone() {
    let free = |a: &str, b: &str| {
        let ports = "x : requires data access Small; y : requires data access Small; o : out event port;";
        let annex = |actions: &str| format!("variables n : Small; @ s -[]-> done {{ {actions} }};");
        let design = design().thread("a", ports, "", &annex(a)).thread("b", ports, "", &annex(b));
        let ends = ["data access x -> a.x", "data access x -> b.x", "data access y -> a.y", "data access y -> b.y"];
        design.part("x : data Small; y : data Small;").connect(&ends).run()
    };
    assert_eq!(free(BARE, BARE).values("x", "a.done & b.done"), [1, 2]);
    assert_eq!(free(LOCKED, LOCKED).values("x", "a.done & b.done"), [2]);
    free("n := 1; o!; computation (1 ms); n := 2; x := 1", BARE).never("a.n = 1");
    assert!(free("x!<; y!<; y!>; x!>", "y!<; x!<; x!>; y!>").deadlocks() && !free(LOCKED, LOCKED).deadlocks());
}
