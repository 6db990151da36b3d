//! The naive twin: each obligation of a random architecture is written out whole, and handed to the solver.

use base::{Sources, Span};
use fastrand::Rng;
use logic::{Atom, Formula, Formulas, Ltl, Node};
use rustc_hash::FxHashMap;

use crate::support::*;

/// In these, `a` and `b` are inputs, and `x` and `y` are outputs.
const ASSUMPTIONS: [&str; 8] =
    ["true", "true", "F a", "G F a", "G (x -> F a)", "G (a -> X !a)", "G !(a & b)", "G (a -> O x)"];
const GUARANTEES: [&str; 12] = [
    "F x",
    "G F x",
    "G (a -> F x)",
    "G (a -> F x)",
    "G (a | b -> X x)",
    "G (a & b -> F (x | y))",
    "G (x -> Y a)",
    "G (x -> X !x)",
    "G !(x & y)",
    "G (x -> O a)",
    "!x U a",
    "G ({a; b[*]; !b} |-> x)",
];

struct Contract([String; 2]);

impl Contract {
    /// One that `is_willing` asks little and passes on all that it gets, so that long proofs exist.
    fn new(random: &mut Rng, is_willing: bool) -> Self {
        let mut clauses = |pool: &[&str], most| {
            let one = |_| {
                let (swap, text) = (random.bool(), pool[random.usize(..pool.len())]);
                let ports = if swap { ["<j>", "<i>", "<p>", "<o>"] } else { ["<i>", "<j>", "<o>", "<p>"] };
                let words = text.split_inclusive(|c: char| !c.is_alphabetic()).map(|word| {
                    let letters = word.trim_end_matches(|c: char| !c.is_alphabetic());
                    let port = ["a", "b", "x", "y"].iter().position(|&name| name == letters);
                    port.map_or(word.into(), |at| word.replacen(letters, ports[at], 1))
                });
                format!("({})", words.collect::<String>())
            };
            (0..most).map(one).collect::<Vec<_>>().join(" & ")
        };
        match is_willing {
            true => Self([
                clauses(&ASSUMPTIONS[..4], 1),
                clauses(&GUARANTEES[2..6], 1) + " & G (<i> | <j> -> F <o> & F <p>)",
            ]),
            false => Self([clauses(&ASSUMPTIONS, 1), clauses(&GUARANTEES, 2)]),
        }
    }

    fn with(&self, port: impl Fn(&str) -> String) -> [String; 2] {
        let fill = |text: String, name| text.replace(&format!("<{name}>"), &port(name));
        self.0.clone().map(|text| format!("({})", ["i", "j", "o", "p"].into_iter().fold(text, fill)))
    }

    fn annex(&self) -> [String; 2] {
        self.with(|port| format!("{} {port}", if "ij".contains(port) { "in" } else { "out" }))
    }
}

fn is_satisfiable(text: &str) -> bool {
    let (span, mut errors) = (Span::new(Sources::default().add("f", text), 0, text.len()), Vec::new());
    let (mut formulas, mut atoms) = (Formulas::default(), FxHashMap::default());
    let mut atom = |formulas: &mut Formulas, part: &Formula| {
        let (Node::Name(name), fresh) = (&part.node, Atom::at(atoms.len())) else { return None };
        Some(formulas.atom(*atoms.entry(name.clone()).or_insert(fresh)))
    };
    let formula =
        logic::parse_formula(text, span, &mut errors).unwrap().to_ltl(&mut formulas, Ltl::TRUE, &mut atom, &mut errors);
    assert_eq!(errors, []);
    let answer = validity::solve(&mut formulas, formula, &validity::Options { threads: 1, ..<_>::default() }).unwrap();
    matches!(answer, validity::Answer::Satisfiable(_))
}

fn follows(premise: impl Iterator<Item = String>, goal: &str) -> Verdict {
    if is_satisfiable(&premise.chain([format!("!{goal}")]).collect::<Vec<_>>().join(" & ")) { Fails } else { Holds }
}

/// Gives the verdicts that were compared.
fn compare(seed: u64) -> Vec<Verdict> {
    let random = &mut Rng::with_seed(seed);
    let count = if seed.is_multiple_of(4) { random.usize(10..18) } else { random.usize(1..6) };
    let is_friendly = !seed.is_multiple_of(3);
    let contracts: Vec<_> = (0..count).map(|at| Contract::new(random, is_friendly && at % 7 != 6)).collect();
    let mut top = Contract::new(random, is_friendly);
    top.0[0] += if is_friendly && random.usize(..4) > 0 { " & G F <i> & G F <j>" } else { "" };
    let mut wires = Vec::new();
    let inputs = (0..count).flat_map(|at| ["i", "j"].map(|port| (at, format!("s{at}.{port}"))));
    for (at, destination) in inputs.chain(["o", "p"].map(|port| (count - 1, port.into()))) {
        for _ in 0..[0, 1, 1, 1, 1, 2][random.usize(usize::from(is_friendly)..6)] {
            // Mostly neighbours, so that the premise is long and not only dense.
            let source = match (at + random.usize(..if is_friendly && at % 4 != 3 { 2 } else { 4 }))
                .checked_sub(2)
                .filter(|&from| from < count)
            {
                Some(from) => format!("s{from}.{}", ["o", "p"][random.usize(..2)]),
                None => ["i", "j"][random.usize(..2)].into(),
            };
            wires.push((source, destination.clone()));
        }
    }
    let kinds = contracts.iter().enumerate().map(|(at, one)| part(&format!("T{at}"), &one.annex()[0], &one.annex()[1]));
    let parts: String = (0..count).map(|at| format!("s{at} : abstract T{at}; ")).collect();
    let connections: String = wires.iter().map(|(from, to)| format!("{from} -> {to},")).collect();
    let model = kinds.collect::<String>()
        + &composite("Top", &parts, &connections, &contract(&top.annex()[0], &top.annex()[1]));
    let checked = check(&model);

    let value = |path: String| {
        let sources: Vec<_> = wires.iter().filter(|(_, to)| *to == path).map(|(from, _)| from.as_str()).collect();
        if sources.is_empty() { path } else { format!("({})", sources.join(" | ")) }
    };
    let [assumption, guarantee] = top.with(|port| value(port.into()));
    let inner: Vec<_> =
        contracts.iter().enumerate().map(|(at, one)| one.with(|port| value(format!("s{at}.{port}")))).collect();
    let others = |own| inner.iter().enumerate().filter(move |&(at, _)| at != own).map(|(_, one)| one);
    let premise = |own| others(own).map(|[a, g]| format!("({a} -> {g})")).chain([assumption.clone()]);
    let is_consistent = follows(premise(count), "false") == Fails;
    assert_eq!(checked.the("Top", "parts are consistent").verdict == Holds, is_consistent, "seed {seed}: {model}");
    if !is_consistent {
        return Vec::new();
    }
    let whole = checked.the("Top", "give its guarantee");
    let mut pairs = vec![(whole.verdict, follows(premise(count), &guarantee))];
    for (at, [assumed, _]) in inner.iter().enumerate().filter(|(_, [assumed, _])| assumed != "((true))") {
        pairs.push((checked.the("Top", &format!("`s{at}`")).verdict, follows(premise(at), assumed)));
    }
    let granted = |own| others(own).map(|[_, g]| g.clone());
    let is_met = |at: usize| follows(granted(at).chain([assumption.clone()]), &inner[at][0]) == Holds;
    let paper = [follows(granted(count), &guarantee), if (0..count).all(is_met) { Holds } else { Fails }];
    let is_circular = paper[1] == Holds && pairs[1..].iter().any(|(verdict, _)| *verdict == Fails);
    assert!(
        !is_circular || checked.analysis.obligations.iter().any(|one| one.circular.len() > 1),
        "seed {seed}: {model}"
    );
    // The paper's rule is given up after a while, as it may be on a busy machine.
    pairs.extend(whole.paper.unwrap().into_iter().zip(paper).filter(|(found, _)| *found != Unknown));
    assert!(pairs.iter().all(|(found, expected)| found == expected), "seed {seed}: {pairs:?} {model}");
    pairs.into_iter().map(|(verdict, _)| verdict).collect()
}

#[test]
fn local_proofs_agree_with_whole_formulas() {
    let seeds = std::env::var("ARCHCHECK_SEEDS").map_or(40, |count| count.parse().unwrap());
    let verdicts: Vec<_> = (0..seeds).flat_map(compare).collect();
    let holding = verdicts.iter().filter(|&&verdict| verdict == Holds).count();
    assert!(holding > verdicts.len() / 8 && holding < verdicts.len() * 7 / 8, "{holding} of {}", verdicts.len());
}
