//! How LTL and PSL are read, and how faulty ones are refused.

use logic::{Node, Party};

use crate::support::{Desk, parse, whole};

/// Each pair must give the very same formula.
#[track_caller]
fn assert_same(cases: &[(&str, &str)]) {
    let mut desk = Desk::new();
    for (text, meant) in cases {
        assert_eq!(desk.read(text), desk.read(meant), "{text}");
    }
}

fn warns(text: &str) -> bool {
    !Desk::new().try_read(text).1.is_empty()
}

#[test]
fn letters_bind_tightly() {
    assert_same(&[
        ("G a -> b", "(G a) -> b"),
        ("G a U b & c", "((G a) U b) & c"),
        ("!a U b R c", "(!a) U (b R c)"),
        ("a | b S c", "a | (b S c)"),
        ("GF a -> XXY b", "(G (F a)) -> (X (X (Y b)))"),
        ("[]<>a || ◇□ b", "(G F a) | (F G b)"),
        ("1 U (a & 0) | X 1", "True U (a & FALSE) | X true"),
        ("X!a", "X (not a)"),
        ("X!(a U b)", "X (not (a U b))"),
        ("X! a", "X a"),
        ("X[2] a & F[1:2] b", "(X X a) & X (b | X b)"),
    ]);
}

#[test]
fn words_bind_as_in_psl() {
    assert_same(&[
        ("always a -> b", "G (a -> b)"),
        ("always (a | c) -> next b", "G ((a | c) -> X b)"),
        ("never a & b", "G !(a & b)"),
        ("next a & b", "X (a & b)"),
        ("next a -> b", "(X a) -> b"),
        ("next a until b", "(X a) W b"),
        ("next_e[1 to 2](a) & b", "(X (a | X a)) & b"),
        ("a until! b & c", "a U (b & c)"),
        ("a until b until c", "a W (b W c)"),
        ("a until !b", "a W (!b)"),
        ("a until!_ b", "a U (a & b)"),
        ("eventually a", "F a"),
        ("EVENTUALLY! a", "F a"),
        ("eventually ! a", "F !a"),
        ("eventually! a abort b", "F (a abort b)"),
        ("a until b abort c", "a W (b abort c)"),
        ("a & b @ c", "(a & b) @ c"),
        ("a -> {b} |=> c until a", "a -> ({b} |=> (c W a))"),
        ("{a} |-> {b} |=> c", "{a} |-> ({b} |=> c)"),
        ("{a; b}(c)", "{a; b} |-> c"),
        ("a & b[*2] |-> c", "{{a & b}[*2]} |-> c"),
        ("always [*2] |=> c", "G ({true; true} |=> c)"),
    ]);
}

#[test]
fn sequences_bind_as_in_psl() {
    assert_same(&[
        ("{a; b : c; a}!", "{a; {b : c}; a}!"),
        ("{a[*2] | {b} : c}!", "{{{a; a} | b} : c}!"),
        ("{{a; b} | {b; c} && {c; a}}!", "{{a; b} | {{b; c} && {c; a}}}!"),
        ("{{a; b} & {c} within {b; b; b}}!", "{{a; b} & {{c} within {b; b; b}}}!"),
        ("{a | b[*2]}!", "{{a | b}[*2]}!"),
        ("{!a[+]; b}!", "{{!a}[+]; b}!"),
        ("{a && {b; c}[*0:1]}!", "false"),
        ("{(a; b)[*2] | (c : b)}!", "{{a; b; a; b} | {c & b}}!"),
        ("{a[*1..2]; b[*2:]; c}!", "{a[*1:2]; b[*2 to inf]; c}!"),
    ]);
}

#[test]
fn claims_in_parentheses_stand_side_by_side() {
    assert_same(&[
        ("always (a) & always (b)", "G a & G b"),
        ("never (a) and never (b) or always (c)", "(G !a & G !b) | G c"),
        ("always (a -> b) & eventually c", "G (a -> b) & F c"),
        ("eventually (a) | not always (b)", "F a | !G b"),
        ("always (a) & b", "G (a & b)"),
        ("always (a) -> eventually (b)", "G (a -> F b)"),
        ("always a & eventually b", "G (a & F b)"),
    ]);
    let text = "always (a -> next b)\n & always (b) and (c & X a)";
    let places: Vec<_> = parse(text).conjuncts().iter().map(|part| &text[part.span.range()]).collect();
    assert_eq!(places, ["always (a -> next b)", "always (b) and (c & X a)"]);
}

#[test]
fn what_can_be_read_in_two_ways_gets_a_warning() {
    for text in [
        "never (a) & never (b)",
        "always (a) & always (b) -> c",
        "always (a) -> always (b)",
        "always a & eventually b",
        "next a & next b",
        "X! a",
        "X!(a)",
        "next!a",
        "GFa",
    ] {
        assert!(warns(text), "{text}");
    }
    for text in [
        "always (a) & always (b)",
        "always (a) -> eventually (b)",
        "always (a & eventually b)",
        "X!a",
        "next!(a)",
        "G a -> F a",
        "Full",
    ] {
        assert!(!warns(text), "{text}");
    }
    let (text, mut warnings) = ("G a -> F b", Vec::new());
    logic::parse_one(text, whole(text), &mut warnings);
    assert!(warnings[0].message.contains("ends before"));
}

#[test]
fn names_may_look_like_operators() {
    let mut desk = Desk::new();
    desk.read("G S U T & X X & F[1] & GF.x & (next until never) & H & next_a & {O[*2]}");
    assert_eq!(desk.names[3..], ["S", "T", "X", "F[1]", "GF.x", "next", "never", "H", "next_a", "O"]);
}

fn leaves(text: &str) -> Vec<String> {
    let party = |party: &Party| match party {
        Party::Anyone => "ANY".into(),
        Party::Environment => "ENV".into(),
        Party::Named(name, _) => name.clone(),
    };
    let mut found = Vec::new();
    parse(text).walk(&mut |part| match &part.node {
        Node::Step(step) | Node::Enabled(step) => {
            let kind = if matches!(part.node, Node::Step(_)) { "step" } else { "enabled" };
            found.push(format!("{kind} {} {} {}", party(&step.sender), party(&step.action), party(&step.receiver)));
        }
        Node::Port(port) => {
            let signal = port.signal.as_ref().map_or("ANY", |(signal, _)| signal);
            found.push(format!("{} {} {signal}", if port.is_input { "in" } else { "out" }, port.name));
        }
        _ => {}
    });
    found
}

#[test]
fn steps_name_their_parties() {
    assert_eq!(
        leaves("G ((c4.c[1], b, -) -> next_e[1:2](*, \"a-b\", F) | enabled(-, *, 1a) | {(1, reset', *)[*2]})"),
        ["step c4.c[1] b ENV", "step ANY a-b F", "enabled ENV ANY 1a", "step 1 reset' ANY"]
    );
}

#[test]
fn a_colon_after_a_port_names_a_signal_or_fuses() {
    assert_eq!(
        leaves("IN a.b : s1 & out next:-1_000 & in c:TRUE & out d:\"x y\" & in S until out e:P::T.On"),
        ["in a.b s1", "out next -1000", "in c TRUE", "out d x y", "in S ANY", "out e P::T.On"]
    );
    assert_eq!(
        leaves("{in a:m[*2] : out b:out c : !in d : {in e:1}; (in f:g | in h)}"),
        ["in a m", "out b ANY", "out c ANY", "in d ANY", "in e 1", "in f g", "in h ANY"]
    );
}

#[test]
fn faults_are_named_and_placed() {
    let cases = [
        ("G (a -> AF b)", "AF b", "CTL"),
        ("F<=5ms a", "F<=5ms a", "time bound"),
        ("(F a) = b", "(F a) = b", "<->"),
        ("{in a : b}", ":", "fusion"),
        ("{a; X b}", "X b", "sequence"),
        ("F a |-> b", "F a", "sequence"),
        ("{a; b}[->2]", "{a; b}", "one cycle"),
        ("a abort F b", "F b", "one cycle"),
        ("a @ X b", "X b", "clock"),
        ("{a[*3:2]}", "3:2", "empty"),
        ("{a[->0]}", "->0]", "from 1"),
        ("{a[*1.5]}", "1.5", "whole"),
        ("next_event(a)[0](b)", "[0]", "from 1"),
        ("next[1:2](a)", "[1:2]", "next_e"),
        ("next_a[1:inf](a)", "[1:inf]", "ends"),
        ("next_e (a)", "(", "range"),
        ("{a; b", "", "`}`"),
        ("{{a} and {b}}", "and", "&&"),
        ("{a} within {b}", "within", "braces"),
        ("{a}[]-> b", "[]", "|->"),
        ("a untill b", "untill", "`until`"),
        ("alway a", "a", "`always`"),
        ("rose(a)", "(", "built-in"),
        ("F (a, b)", ")", "sender"),
        ("F (a, -, b)", "-", "action"),
    ];
    for (text, place, words) in cases {
        let (_, diagnostics) = Desk::new().try_read(text);
        let [error] = &diagnostics[..] else { panic!("{text}: {diagnostics:?}") };
        assert!(error.is_error() && format!("{} {:?}", error.message, error.help).contains(words), "{text}: {error:?}");
        assert_eq!(&text[error.span.unwrap().range()], place, "{text}");
    }
}

#[test]
fn a_fusion_in_a_faulty_entry_starts_no_new_one() {
    let (text, mut errors) = ("one: & {a : b; c} | in p.q:s; two: {a; b : c};", Vec::new());
    let names: Vec<_> =
        logic::parse_list(text, whole(text), &mut errors).into_iter().flat_map(|one| one.name).collect();
    assert_eq!((names, errors.len()), (vec!["two".into()], 1));
}
