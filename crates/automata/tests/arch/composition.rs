//! Lowering against its twin, and the policies on examples.

use automata::arch::{Body, Failure};
use base::{Budget, Stop};

use crate::graph::Graph;
use crate::naive::{self, NoProduct};
use crate::{hierarchy, network, random, written};

#[test]
fn lowering_agrees_with_products_built_level_by_level() {
    let seeds = std::env::var("ARCHCHECK_SEEDS").map_or(500, |count| count.parse().unwrap());
    let (mut compared, mut undefined, mut with_tables) = ([0; random::POLICIES.len()], 0, 0);
    for seed in 0..seeds {
        let hierarchy = random::hierarchy(seed);
        let expected = naive::compose(&hierarchy);
        if expected == Err(NoProduct::TooLarge) {
            continue;
        }
        let (text, mut diagnostics) = (written(&hierarchy), Vec::new());
        let lowered = hierarchy.lower(&Budget::default(), &mut diagnostics);
        assert_eq!(lowered.is_ok(), expected.is_ok(), "seed {seed}: {diagnostics:?}\n{text}");
        let (Ok(lowered), Ok(expected)) = (lowered, expected) else {
            undefined += 1;
            continue;
        };
        let found = Graph::of(&lowered);
        let differing = expected.states.iter().find(|(state, edges)| found.states.get(state) != Some(edges));
        let differing = differing.map(|(state, edges)| (state, edges, found.states.get(state)));
        assert!(found == expected, "seed {seed}: {differing:#?}\n{text}");
        assert!(Graph::of(&network(&text, None)) == expected, "seed {seed} reads back differently:\n{text}");
        for definition in hierarchy.definitions().iter().filter(|_| expected.counts().1 > 0) {
            if let Body::System(system) = &definition.body {
                compared[random::POLICIES.iter().position(|&one| one == system.policy).unwrap()] +=
                    usize::from(!system.has_links());
            }
        }
        with_tables += usize::from(lowered.rules.iter().any(|rule| rule.locals > 0));
    }
    assert!(
        compared.iter().all(|&count| count >= 10) && undefined >= 10 && with_tables >= 5,
        "{compared:?} {undefined} {with_tables}"
    );
}

const EXAMPLE: &str = "
    automaton One { initial q0; q0 -> q1 : a!; q1 -> q1 : b! }
    automaton Two { initial q0; q0 -> q0 : a? }
    automaton Three { initial q0; q0 -> q0 : a! }
    system Four { c1 : One; c2 : Two; bind c1 -> c2 : a; expose c1 : b!; expose c2 : a? }
    system Five { c4 : Four; c3 : Three; bind c3 -> c4.c2 : a; expose c4.c1 : b! }
    system Flat = primitive Four
    system All { c1 : One; c2 : Two; sync complete }";

#[test]
fn labels_keep_their_sender_and_receiver() {
    let graph = |root| Graph::of(&network(EXAMPLE, Some(root)));
    assert_eq!(graph("Four").labels(), ["a? c2", "c1 a c2", "c1 b!"]);
    assert_eq!(graph("Five").labels(), ["c3 a c4.c2", "c4.c1 a c4.c2", "c4.c1 b!"]);
    assert_eq!(graph("Flat").labels(), ["Flat a Flat", "Flat b!", "a? Flat"]);
    assert_eq!(["Four", "Five", "Flat", "All"].map(|root| graph(root).counts()), [(2, 4), (2, 4), (2, 4), (2, 5)]);
}

#[test]
fn each_team_policy_has_its_own_labels() {
    let labels = |policy| {
        let text = format!(
            "automaton Caller {{ initial s; s -> t : go! }}
             automaton Ready {{ initial s; s -> s : go? }}
             automaton Away {{ in go; initial s }}
             system Team {{ caller : Caller; ready : Ready; away : Away; sync team {policy} }}"
        );
        Graph::of(&network(&text, None)).labels()
    };
    assert_eq!(labels("free"), ["Team go! ready", "caller go!"]);
    assert_eq!(labels("action-indispensable"), [""; 0]);
    assert_eq!(labels("state-indispensable"), ["Team go! ready", "caller go! ready"]);
    assert_eq!(labels("any"), ["Team go! ready", "caller go!", "caller go! ready"]);
}

const HELPED: &str = "
    automaton Sender { initial s; s -> t : safe?; s -> u : risky?; t -> s : ok!; u -> s : oops! }
    automaton Receiver { in oops; initial s; s -> s : ok? }
    system Both { sender : Sender; receiver : Receiver; sync interface }";

#[test]
fn an_interface_drops_the_inputs_that_lead_to_an_error() {
    assert_eq!(Graph::of(&network(HELPED, None)).labels(), ["safe? sender", "sender ok receiver"]);
}

#[test]
fn an_interface_heeds_the_budget() {
    let budget = Budget { max_states: Some(2), ..Budget::default() };
    let lowered = hierarchy(HELPED, None, &mut Vec::new()).unwrap().lower(&budget, &mut Vec::new());
    assert_eq!(lowered.err(), Some(Failure::Stopped(Stop::States(2))));
}

#[test]
fn a_queue_keeps_the_order_and_has_to_end_empty() {
    let text = "
        protocol Writer = a!; b!; a!
        protocol Reader = a?; b?
        system Post { writer : Writer; reader : Reader; sync buffered 2 }";
    let graph = Graph::of(&network(text, None));
    let stuck: Vec<_> = graph.states.iter().filter(|(_, (_, edges))| edges.is_empty()).collect();
    assert_eq!((graph.counts(), stuck.len()), ((8, 9), 1));
    assert_eq!((stuck[0].0["queue.writer.reader"].as_str(), stuck[0].1.0), ("a ", false));
}

#[test]
fn every_part_that_moves_belongs_to_the_rule() {
    let text = "
        automaton Bell { initial s; s -> s : ring! }
        automaton Ear { initial s; s -> s : ring? }
        system Room { ear[2] : Ear; bell : Bell; sync broadcast }";
    let network = network(text, None);
    let [rule] = &network.rules[..] else { panic!("one rule serves") };
    let names: Vec<_> = rule.components.iter().map(|id| &network.components[id.index()].name).collect();
    assert_eq!(names, ["bell", "ear[0]", "ear[1]"]);
    assert_eq!(&text[rule.span.unwrap().range()], "s -> s : ring!");
}
