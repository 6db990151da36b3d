//! Connections between arrays.

use crate::*;

fn text(from: &str, to: &str, properties: &str) -> String {
    format!(
        "system N features i: in event port; o: out event port; end N; system Top end Top;
         system implementation Top.i subcomponents a: system N {from}; b: system N {to};
           connections c: port a.o -> b.i {{{properties}}}; end Top.i;"
    )
}

/// Each connection as the digits of its indices: `12` is `a[1].o -> b[2].i`.
fn pairs(from: &str, to: &str, properties: &str) -> String {
    let digits = |arrow: &String| arrow.chars().filter(char::is_ascii_digit).collect::<String>();
    connections(&text(from, to, properties)).iter().map(digits).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_pattern_connects_its_elements() {
    for (pattern, expected) in [
        ("(One_To_One)", "11 22 33"),
        ("(All_To_All)", "11 12 13 21 22 23 31 32 33"),
        ("(Next)", "12 23"),
        ("(Previous)", "21 32"),
        ("(Cyclic_Next)", "12 23 31"),
        ("(Cyclic_Previous)", "13 21 32"),
        ("(Next_Next)", "13"),
        ("(Cyclic_Previous_Previous)", "12 23 31"),
        ("(Odd_To_Odd)", "11 33"),
        ("(Even_To_Even)", "22"),
        ("(Next), (Cyclic_Next), (Previous)", "12 21 23 31 32"),
    ] {
        assert_eq!(pairs("[3]", "[3]", &format!("Connection_Pattern => ({pattern});")), expected, "{pattern}");
    }
    assert_eq!(pairs("[2][2]", "[2][2]", "Connection_Pattern => ((Next, One_To_One));"), "1121 1222");
    assert_eq!(pairs("[2][2]", "[2]", "Connection_Pattern => ((All_To_One, One_To_One));"), "111 122 211 222");
    assert_eq!(pairs("[2]", "[2][2]", "Connection_Pattern => ((One_To_All, One_To_One));"), "111 121 212 222");
}

#[test]
fn without_a_pattern_equal_arrays_go_one_to_one() {
    assert_eq!(pairs("[2]", "[2]", ""), "11 22");
    assert_eq!(pairs("", "[2]", ""), "1 2");
    assert_eq!(pairs("[2]", "", ""), "1 2");
    assert_refused(&model(&text("[2]", "[3]", "")), "an array of 2 to an array of 3");
}

#[test]
fn an_end_may_name_its_elements() {
    let found = connections(
        &text("[3]", "[3]", "").replace("a.o -> b.i {}", "a[1].o -> b[3].i; d: port a[2 .. 3].o -> b[1].i"),
    );
    assert_eq!(found, ["a[1].o -> b[3].i", "a[2].o -> b[1].i", "a[3].o -> b[1].i"]);
}

#[test]
fn a_set_lists_its_pairs() {
    assert_eq!(
        pairs("[2]", "[3]", "Connection_Set => ([src => (1); dst => (3);], [src => (2); dst => (1);]);"),
        "13 21"
    );
    for pair in ["src => (3); dst => (1);", "src => (1); dst => (4);"] {
        assert_refused(
            &model(&text("[2]", "[3]", &format!("Connection_Set => ([{pair}]);"))),
            "element that the array lacks",
        );
    }
}

#[test]
fn a_pattern_works_from_end_to_end() {
    let text = |ports: &str, pattern: &str| {
        format!(
            "thread T features p: in out event port; end T;
             process Q features p: in out event port {ports}; end Q;
             process implementation Q.i subcomponents t: thread T [2]; connections c: port t.p <-> p; end Q.i;
             system Top end Top;
             system implementation Top.i subcomponents a: process Q.i; b: process Q.i;
               connections c: port a.p <-> b.p {{Connection_Pattern => (({pattern}));}}; end Top.i;"
        )
    };
    for ports in ["", "[2]"] {
        assert_eq!(connections(&text(ports, "Next")), ["a.t[1].p -> b.t[2].p", "b.t[2].p -> a.t[1].p"]);
        assert_eq!(connections(&text(ports, "One_To_One")).len(), 4);
    }
}

#[test]
fn elements_may_have_their_own_implementations() {
    let found = connections(
        "thread T features i: in event port; end T;
         process Q features i: in event port; end Q;
         process implementation Q.one subcomponents x: thread T; connections c: port i -> x.i; end Q.one;
         process implementation Q.two subcomponents y: thread T; connections c: port i -> y.i; end Q.two;
         system Top features i: in event port; end Top;
         system implementation Top.i subcomponents q: process Q [2] (Q.one, Q.two); connections c: port i -> q.i; end Top.i;",
    );
    assert_eq!(found, ["i -> q[1].x.i", "i -> q[2].y.i"]);
}

#[test]
fn a_property_gives_the_size() {
    let model = |top: &str| {
        let package = format!(
            "package P public with S; system Leaf end Leaf; system Row end Row;
             system implementation Row.two subcomponents a: system Leaf [S::Count]; end Row.two;
             system implementation Row.five extends Row.two subcomponents a: refined to system Leaf;
               properties S::Count => 5; end Row.five;
             system Top end Top; system implementation Top.i subcomponents {top} end Top.i; end P;"
        );
        model_of(&["property set S is Count: aadlinteger => 2 applies to (system); end S;", &package])
    };
    assert_eq!(instance(&model("r: system Row.two; s: system Row.five;")).components().len(), 1 + 3 + 6);
    assert_refused(&model("r: system Leaf [S::Count]; properties S::Count => 0;"), "set `Count` to a number from 1");
}
