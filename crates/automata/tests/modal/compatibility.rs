use automata::{
    Automaton, Compatibility, End, Equivalence, Error, Hiding, Kind, Modality, Outcome, StateId, compatible, compose,
};
use base::Budget;

use crate::naive::{self, Pairs};
use crate::random::{Draft, for_seeds, written};

pub const CLIENT: [&str; 5] = ["a!", "s", "b?", "x?", "y!"];
pub const SERVER: [&str; 4] = ["a?", "t", "b!", "z?"];

pub fn decide(first: &Automaton, second: &Automaton, notion: Compatibility) -> Outcome {
    compatible([first, second], notion, &Hiding::default(), &Budget::default()).unwrap()
}

pub fn composed(operands: &[&Automaton]) -> Automaton {
    compose(operands, false, &Budget::default()).unwrap()
}

#[test]
fn verdicts_and_evidence_agree_with_the_definition() {
    for_seeds(1000, |seed, rng| {
        let operands = [&Draft::random(rng, &CLIENT, 5).build(), &Draft::random(rng, &SERVER, 5).varied(rng).build()];
        let notion = Compatibility { is_strong: rng.bool(), is_helpful: rng.bool() };
        let next = |pair| -> Pairs {
            let steps = naive::product_steps(operands, pair, Modality::May).into_iter();
            steps.filter(|it| !notion.is_helpful || it.0.kind != Kind::Input).map(|it| it.1).collect()
        };
        let unheard = |pair| naive::unheard(operands, pair, notion.is_strong);
        let expected = naive::distance([[StateId(0); 2]].into(), next, |pair| !unheard(pair).is_empty());
        match decide(operands[0], operands[1], notion) {
            Outcome::Holds(relation) => assert_eq!(Err(naive::expanded(&relation)), expected, "seed {seed}"),
            Outcome::Fails(found) => {
                let (path, mut pair) = (&found.paths[0], [StateId(0); 2]);
                assert_eq!(Ok(path.steps.len()), expected, "seed {seed}");
                for step in &path.steps {
                    let action = operands[step.side.index()].action(step.action);
                    assert!(naive::product_steps(operands, pair, Modality::May).contains(&(action, step.to)));
                    pair = step.to;
                }
                let End::Unmatched(listed) = &path.end else { panic!("seed {seed}") };
                let listed = listed.iter().map(|it| (it.side, operands[it.side.index()].action(it.action)));
                assert_eq!(unheard(pair), listed.collect(), "seed {seed}");
            }
        }
    });
}

#[test]
fn composition_agrees_with_the_definition() {
    for_seeds(300, |seed, rng| {
        let operands = [&Draft::random(rng, &CLIENT, 4).build(), &Draft::random(rng, &SERVER, 4).build()];
        let steps = |pair, modality| naive::product_steps(operands, pair, modality);
        let next = |pair| steps(pair, Modality::May).into_iter().map(|it| it.1).collect();
        let reached = naive::distance([[StateId(0); 2]].into(), next, |_| false).unwrap_err();
        let product = composed(&operands);
        assert_eq!(product.state_count(), reached.len(), "seed {seed}");
        for modality in [Modality::May, Modality::Must] {
            let mut expected: Vec<_> =
                reached.iter().flat_map(|&pair| steps(pair, modality)).map(|it| &it.0.name).collect();
            let mut found: Vec<_> =
                product.states().flat_map(|it| naive::steps(&product, it, modality)).map(|it| &it.0.name).collect();
            expected.sort();
            found.sort();
            assert_eq!(found, expected, "seed {seed}");
        }
        let third = Draft::random(rng, &["x!", "v", "z!"], 2).build();
        let orders = [&composed(&[&product, &third]), &composed(&[&third, operands[1], operands[0]])];
        if orders[0].state_count() < 10 {
            assert!(naive::covers_starts(orders, &naive::bisimilarity(orders, Equivalence::Strong)), "seed {seed}");
        }
    });
}

#[test]
fn shared_actions_become_internal_and_states_keep_their_names() {
    let product = composed(&[&written("0 go? 1, 1 may a! 0"), &written("0 a? 0, 0 b! 0")]);
    assert_eq!(product.actions().iter().map(ToString::to_string).collect::<Vec<_>>(), ["go?", "a", "b!"]);
    assert_eq!(product.states().map(|state| product.state_name(state)).collect::<Vec<_>>(), ["0.0", "1.0"]);
}

#[test]
fn every_offending_action_is_listed() {
    let (first, second) =
        (Draft::new(&["a?", "b?", "c!", "d", "e!", "tau"], 1), Draft::new(&["a?", "b?", "c!", "d", "e?", "tau"], 1));
    let Err(Error::Refused(errors)) = compose(&[&first.build(), &second.build()], false, &Budget::default()) else {
        panic!("not refused")
    };
    let expected = [
        "not composable: `a`, `b` are inputs in `A` and inputs in `A`",
        "not composable: `c` is an output in `A` and an output in `A`",
        "not composable: `d` is internal in `A` and internal in `A`",
    ];
    assert_eq!(errors.iter().map(|error| &error.message).collect::<Vec<_>>(), expected);
}
