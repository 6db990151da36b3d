//! Networks stay near the size of their text, and what is past a limit is refused.

use std::fmt::Write;

use base::limits::with_deep_stack;
use model::{Network, Rule};

use crate::errors::messages;
use crate::network;

fn size(network: &Network) -> usize {
    network.rules.iter().map(Rule::size).sum()
}

/// Two transitions leave each state, and one of them is a may transition.
fn table(name: &str, action: &str, states: usize) -> String {
    let mut text = format!("automaton {name} {{\n initial 0\n");
    for at in 0..states {
        writeln!(text, "{at} -> {} : {action}\n{at} -> {} : may {action}", (at + 1) % states, at * 7 % states).unwrap();
    }
    text + "}\n"
}

#[test]
fn two_large_tables_meet_in_two_rules() {
    let text = table("A", "m!", 2000) + &table("B", "m?", 2000) + "system S { a : A; b : B }";
    let network = network(&text, None);
    assert_eq!(network.rules.len(), 2);
    assert!(network.rules.iter().all(|rule| rule.path_size() < 300));
    assert!(size(&network) < 20 * 8000, "{}", size(&network));
}

#[test]
fn a_broadcast_grows_with_its_parts() {
    let text = table("A", "m!", 2) + &table("B", "m?", 5) + "system S { a : A; b[100] : B; sync broadcast }";
    let network = network(&text, None);
    assert!(network.rules.len() <= 8 && size(&network) < 80 * 1000, "{} {}", network.rules.len(), size(&network));
}

#[test]
fn the_loops_of_a_primitive_merge_into_one_rule() {
    let text = "automaton A { initial s; s -> s : tick }; system S { a[1000] : A }; system P = primitive S";
    assert_eq!(network(text, None).rules.len(), 1);
}

#[test]
fn what_can_never_happen_has_no_rule() {
    let text = "
        protocol Client = ask!
        protocol Server = (ask?; answer! + reset?; clear; done!)*
        system S { client : Client; server : Server; bind client -> server : ask; expose server : answer!, done! }";
    let network = network(text, None);
    assert_eq!(network.rules.iter().map(|rule| &rule.label.action).collect::<Vec<_>>(), ["ask", "answer"]);
    assert_eq!(network.labels().count(), 5);
}

fn chain(depth: usize) -> String {
    let systems = (1..=depth).map(|level| format!("system S{level} {{ p : S{} }}\n", level - 1));
    String::from("protocol S0 = a!*\n") + &systems.collect::<String>()
}

#[test]
fn limits_are_named() {
    with_deep_stack(|| {
        assert_eq!(network(&chain(10_000), None).rules.len(), 1);
        let nested = format!("protocol P = {}a{}", "(".repeat(10_001), ")".repeat(10_001));
        let interleaved = Vec::from_iter((0..2).map(|side| format!("a{side};").repeat(4000) + "end")).join(" | ");
        for (text, limit) in [
            (chain(10_001).as_str(), "10,000 levels"),
            (&nested, "10,000 levels"),
            (&format!("protocol P = {interleaved}"), "20,000,000 transitions"),
            ("protocol A = a; system S { a[1000001] : A }", "1,000,000 components"),
            ("protocol A = a; system S { a[1001] : A }; system T { s[1000] : S }", "1,000,000 components"),
            ("protocol A = a!; system S { a[100] : A; sync team any }", "4,000,000 synchronisations"),
            ("protocol A = a! + a?; system S { a[3000] : A }", "4,000,000 synchronisations"),
            (
                "protocol A = a!; system S { a : A; expose a : a! for i in 0..1000000000000 }",
                "4,000,000 synchronisations",
            ),
            ("protocol A = a!; system S { a : A; sync buffered 10001 }", "10,000"),
        ] {
            let found = messages(text);
            assert!(found.len() == 1 && found[0].contains(limit), "{limit}: {found:?}");
        }
    });
}
