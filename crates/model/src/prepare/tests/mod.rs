//! A prepared network must be bisimilar to the original, in all that a verdict or a warning can rest on.

mod random;

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;

use super::{EFFORT, Effort, Focus, prepare};
use crate::BinaryOp::*;
use crate::*;

/// A rule, the marks that it reached, and its successor or the kind of its error.
type Edge = (usize, Vec<MarkId>, Result<usize, String>);

/// Node 0 is the blank state, from which the start leads on.
struct Graph {
    states: Vec<State>,
    edges: Vec<BTreeSet<Edge>>,
    is_sampled: bool,
}

fn explore(network: &Network) -> Graph {
    let mut graph = Graph { states: vec![network.blank_state()], edges: Vec::new(), is_sampled: false };
    let (mut known, mut interpreter) = (HashMap::new(), Interpreter::new(network));
    while let Some(mut state) = graph.states.get(graph.edges.len()).cloned() {
        let rules = if graph.edges.is_empty() { std::slice::from_ref(&network.start) } else { &network.rules };
        let mut edges = BTreeSet::new();
        for (at, rule) in rules.iter().enumerate() {
            let _ = interpreter.fire::<()>(rule, &mut state, |firing| {
                let (sampled, marks): (Vec<MarkId>, _) =
                    firing.marks.iter().partition(|mark| network.marks[mark.index()].kind == MarkKind::Sampled);
                graph.is_sampled |= !sampled.is_empty();
                let target = match firing.outcome {
                    Outcome::Discarded => return ControlFlow::Continue(()),
                    Outcome::Failed(Failure::Fault(fault, _)) => Err(format!("{fault:?}")),
                    Outcome::Failed(failure) => Err(format!("{:?}", failure.kind(network))),
                    Outcome::Successor => Ok(*known.entry(firing.state.to_vec()).or_insert_with(|| {
                        assert!(network.slots.iter().zip(firing.state).all(|(slot, &v)| slot.range.contains(v)));
                        graph.states.push(firing.state.to_vec());
                        graph.states.len() - 1
                    })),
                };
                edges.insert((at, marks, target));
                ControlFlow::Continue(())
            });
        }
        graph.edges.push(edges);
    }
    graph
}

fn are_bisimilar(graphs: [&Graph; 2], atom: &Expr) -> bool {
    let truth = |state: &State| atom.evaluate(state, &[]).map_or(2, |value| value as usize);
    let mut colours = graphs.map(|graph| graph.states.iter().map(truth).collect::<Vec<_>>());
    let mut count = 0;
    loop {
        let mut palette = HashMap::new();
        colours = [0, 1].map(|side| {
            let old = &colours[side];
            let recolour = |(at, edges): (usize, &BTreeSet<Edge>)| {
                let coloured = |(rule, marks, to): &Edge| (*rule, marks.clone(), to.clone().map(|to| old[to]));
                let fresh = palette.len();
                *palette.entry((old[at], edges.iter().map(coloured).collect::<BTreeSet<_>>())).or_insert(fresh)
            };
            graphs[side].edges.iter().enumerate().map(recolour).collect()
        });
        if std::mem::replace(&mut count, palette.len()) == palette.len() {
            return colours[0][0] == colours[1][0];
        }
    }
}

#[test]
fn preparing_keeps_every_verdict() {
    let (mut smaller, mut sampled) = (0, 0);
    for seed in 0..4000 {
        let (network, atom) = random::network(seed);
        let mut prepared = network.clone();
        let whole = if seed % 4 == 0 { 2 } else { 8 };
        let least = Effort { whole, depth: seed as usize % 2, carries: (seed % 7) as f64 / 100.0 };
        let effort = if seed % 3 == 0 { least } else { Effort { whole, ..EFFORT } };
        prepare(&mut prepared, Focus { atoms: &[&atom], narrowed: &[] }, effort);
        let (before, after) = (explore(&network), explore(&prepared));
        assert!(after.is_sampled || are_bisimilar([&before, &after], &atom), "seed {seed}");
        smaller += usize::from(after.states.len() < before.states.len());
        sampled += usize::from(after.is_sampled);
    }
    assert!(smaller > 300 && sampled > 10, "{smaller} smaller, {sampled} sampled");
}

/// A sensor writes a free value to a port. A reader freezes it, copies it, and sets a flag by `test`.
fn pipeline(kind: Kind, range: Range, test: impl Fn(Expr) -> Expr) -> (Network, Expr) {
    let mut network = Network::new("pipeline");
    let [control, port, frozen, copy, flag] =
        ["control", "port", "frozen", "copy", "flag"].map(|name| network.add_slot(random::slot(name, Range::ALL)));
    network.free_values.push(FreeValue { name: "level".into(), aliases: Vec::new(), kind, range, span: None });
    let sense = vec![Stmt::Choose(LocalId(0), Choices::Free(FreeId(0))), Stmt::assign(port, LocalId(0))];
    network.add_rule(Rule { effect: sense, locals: 1, ..Rule::default() });
    let steps = [Stmt::assign(frozen, port), Stmt::assign(copy, frozen), Stmt::assign(flag, test(copy.into()))];
    for (at, step) in (0..).zip(steps) {
        let effect = vec![step, Stmt::assign(control, (at + 1) % 3)];
        network.add_rule(Rule { guard: Expr::equal(control, at), effect, ..Rule::default() });
    }
    (network, flag.into())
}

/// The values that the sensor tries, and whether they are samples.
fn tried((mut network, atom): (Network, Expr), narrowed: &[FreeId]) -> (Choices, bool) {
    network.prepare(Focus { atoms: &[&atom], narrowed });
    match &network.rules[0].effect[..] {
        [Stmt::Mark(_), Stmt::Choose(_, among), ..] => (among.clone(), true),
        [Stmt::Choose(_, among), ..] => (among.clone(), false),
        other => panic!("{other:?}"),
    }
}

#[test]
fn dead_values_do_not_multiply_states() {
    let (mut unobserved, flag) = pipeline(Kind::Int, Range::new(0, 9), |x| Expr::equal(Expr::binary(Mul, x, 2), 4));
    let mut observed = unobserved.clone();
    unobserved.prepare(Focus::default());
    assert_eq!(explore(&unobserved).states.len(), 1 + 3);
    // Beside the port and the flag, the reader holds one value at two of its locations and none at the third.
    observed.prepare(Focus { atoms: &[&flag], narrowed: &[] });
    assert_eq!(explore(&observed).states.len(), 1 + 10 * 2 * (1 + 10 + 10));
}

#[test]
fn compared_values_get_one_representative_an_interval() {
    let band = |x: Expr| Expr::any([Expr::binary(Gt, x.clone(), 100), Expr::equal(x, -7)]);
    assert_eq!(tried(pipeline(Kind::Int, Range::ALL, band), &[]), (Choices::List(vec![0, -7, 101]), false));
    let warm = |x| Expr::binary(Gt, x, Kind::encode_float(36.6));
    let floats = Choices::List([0.0, 37.0].map(Kind::encode_float).into());
    assert_eq!(tried(pipeline(Kind::Float, Range::ALL, warm), &[]), (floats, false));
}

#[test]
fn computed_values_are_tried_whole_or_marked() {
    let needle = |x| Expr::equal(Expr::binary(Add, Expr::binary(Mul, x, 7), 3), 337_900);
    let (Choices::List(samples), true) = tried(pipeline(Kind::Int, Range::ALL, needle), &[]) else { panic!() };
    assert!(samples.contains(&48_271));
    let (small, large) = (Range::new(0, 255), Range::new(0, 99_999));
    assert_eq!(tried(pipeline(Kind::Int, small, needle), &[]), (Choices::Range(small), false));
    assert_eq!(tried(pipeline(Kind::Int, large, needle), &[FreeId(0)]), (Choices::Range(large), false));
    let against_the_next = |x| Expr::binary(Lt, x, SlotId(1));
    assert!(tried(pipeline(Kind::Int, Range::ALL, against_the_next), &[]).1);
}

/// Uses that random networks seldom make the only one of a slot.
#[test]
fn a_value_stays_alive_however_slightly_it_is_used() {
    let [control, x, y, flag] = [0, 1, 2, 3].map(SlotId);
    let turns = LocalId(0);
    let in_the_second_turn =
        vec![Stmt::assign(flag, y), Stmt::assign(y, x), Stmt::assign(turns, Expr::binary(Add, turns, 1))];
    let after_a_move = Expr::all([Expr::equal(control, 2), Expr::equal(x, -1)]);
    let uses = [
        vec![Stmt::assign(y, Expr::binary(Pow, 1, x))],
        vec![Stmt::assign(y, 0), Stmt::While(Expr::binary(Lt, turns, 2), in_the_second_turn), Stmt::assign(y, 0)],
        vec![Stmt::assign(control, 2), Stmt::assign(flag, after_a_move), Stmt::assign(control, 1)],
    ];
    for effect in uses {
        let mut network = Network::new("slight");
        network.slots = ["control", "x", "y", "flag"].map(|name| random::slot(name, Range::new(-1, 2))).into();
        let set = vec![Stmt::assign(x, -1), Stmt::assign(control, 1)];
        network.add_rule(Rule { guard: Expr::equal(control, 0), effect: set, ..Rule::default() });
        network.add_rule(Rule { guard: Expr::binary(Gt, control, 0), effect, locals: 1, ..Rule::default() });
        let (atom, mut prepared) = (Expr::equal(flag, 0), network.clone());
        prepared.prepare(Focus { atoms: &[&atom], narrowed: &[] });
        assert!(are_bisimilar([&explore(&network), &explore(&prepared)], &atom), "{:?}", network.rules[1]);
    }
}

#[test]
fn keeping_remainders_keeps_every_verdict() {
    let mut smaller = 0;
    for seed in 0..1500 {
        let (network, atom) = random::counters(seed);
        let mut prepared = network.clone();
        prepared.prepare(Focus { atoms: &[&atom], narrowed: &[] });
        let (before, after) = (explore(&network), explore(&prepared));
        assert!(are_bisimilar([&before, &after], &atom), "seed {seed}");
        let wraps = prepared.rules.iter().any(|rule| matches!(rule.effect.last(), Some(Stmt::If(..))));
        smaller += usize::from(wraps && after.states.len() < before.states.len());
    }
    assert!(smaller > 100, "{smaller} smaller");
}

#[test]
fn an_endless_counter_that_is_read_through_mod_is_finite() {
    let mut network = Network::new("beat");
    let count = network.add_slot(random::slot("count", Range::ALL));
    network.add_rule(Rule { effect: vec![Stmt::assign(count, Expr::binary(Add, count, 1))], ..Rule::default() });
    let atoms = [4, 6].map(|divisor| Expr::equal(Expr::binary(Mod, count, divisor), 0));
    network.prepare(Focus { atoms: &atoms.each_ref(), narrowed: &[] });
    assert_eq!(explore(&network).states.len(), 1 + 12);
}

#[test]
fn a_flag_that_every_case_sets_does_not_depend_on_the_case() {
    let needs_samples = |tests: &[(BinaryOp, i64)]| {
        let set_by_any = |x: Expr| {
            let case = |rest, &(op, constant): &_| {
                Expr::select(Expr::binary(op, Expr::binary(Mul, x.clone(), x.clone()), constant), 1, rest)
            };
            tests.iter().fold(Expr::FALSE, case)
        };
        tried(pipeline(Kind::Int, Range::ALL, set_by_any), &[]).1
    };
    assert!(!needs_samples(&[(Gt, 9), (Le, 9)]));
    assert!(!needs_samples(&[(Eq, 9), (Ne, 9)]));
    assert!(!needs_samples(&[(Lt, 9), (Eq, 9), (Ge, 10)]));
    assert!(needs_samples(&[(Gt, 9), (Lt, 9)]));
    assert!(needs_samples(&[(Le, 8), (Ge, 10), (Eq, 4)]));
}

#[test]
fn the_limit_of_64_bits_settles_no_comparison() {
    let count = SlotId(0);
    let atoms = [Expr::binary(Le, count, i64::MAX), Expr::binary(Lt, Expr::binary(Div, count, 1 << 40), 1 << 30)];
    for atom in atoms {
        let mut network = Network::new("doubling");
        network.add_slot(Slot { initial: 1, ..random::slot("count", Range::ALL) });
        network.add_rule(Rule { effect: vec![Stmt::assign(count, Expr::binary(Mul, count, 2))], ..Rule::default() });
        network.prepare(Focus { atoms: &[&atom], narrowed: &[] });
        assert_eq!(explore(&network).states.len(), 1 + 63, "{atom:?}");
    }
}
