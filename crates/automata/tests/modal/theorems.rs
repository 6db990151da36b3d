//! Theorems 1 to 3 and Table 1 of Bauer, Mayer, Schroeder and Hennicker (2010).

use automata::{Automaton, Compatibility, Notion, Outcome};

use crate::compatibility::{CLIENT, SERVER, composed, decide};
use crate::random::{Draft, for_seeds, written};
use crate::refinement::holds;

const MODAL_NOTIONS: [Notion; 3] = [Notion::Strong, Notion::Weak, Notion::MayWeak];

fn is_compatible(first: &Automaton, second: &Automaton, is_strong: bool) -> bool {
    matches!(decide(first, second, Compatibility { is_strong, is_helpful: false }), Outcome::Holds(_))
}

#[test]
fn refinement_is_transitive_and_compositional() {
    let mut premises = [0; 3];
    for_seeds(600, |seed, rng| {
        let top = Draft::random(rng, &SERVER, 5);
        let middle = top.varied(rng);
        let (bottom, middle, top) = (middle.varied(rng).build(), middle.build(), top.build());
        let client = Draft::random(rng, &CLIENT, 4).build();
        for (notion, count) in MODAL_NOTIONS.into_iter().zip(&mut premises) {
            if holds(&middle, &top, notion) && middle != top {
                *count += 1;
                assert!(
                    holds(&composed(&[&client, &middle]), &composed(&[&client, &top]), notion),
                    "seed {seed}, {notion:?}"
                );
                assert!(!holds(&bottom, &middle, notion) || holds(&bottom, &top, notion), "seed {seed}, {notion:?}");
                assert!(
                    notion != Notion::Strong || MODAL_NOTIONS.into_iter().all(|it| holds(&middle, &top, it)),
                    "seed {seed}"
                );
            }
        }
    });
    assert!(premises.iter().all(|&count| count > 50), "{premises:?}");
}

#[test]
fn refinement_preserves_compatibility_where_the_table_says_so() {
    let ticked = [(Notion::Strong, true), (Notion::Strong, false), (Notion::Weak, false), (Notion::MayWeak, true)];
    let mut premises = [0; 4];
    for_seeds(2000, |seed, rng| {
        let server = Draft::random(rng, &SERVER, 4);
        let (refined, server, client) =
            (server.varied(rng).build(), server.build(), Draft::random(rng, &CLIENT, 3).build());
        assert!(!is_compatible(&client, &server, true) || is_compatible(&client, &server, false), "seed {seed}");
        for ((notion, is_strong), count) in ticked.into_iter().zip(&mut premises) {
            if refined != server && is_compatible(&client, &server, is_strong) && holds(&refined, &server, notion) {
                *count += 1;
                assert!(is_compatible(&client, &refined, is_strong), "seed {seed}, {notion:?}");
            }
        }
    });
    assert!(premises.iter().all(|&count| count > 50), "{premises:?}");
}

#[test]
fn and_not_where_it_does_not() {
    let (client, prompt, prepares) = (written("0 a! 1"), written("0 a? 1"), written("0 t 1, 1 a? 2"));
    assert!(is_compatible(&client, &prompt, true) && holds(&prepares, &prompt, Notion::Weak));
    assert!(!is_compatible(&client, &prepares, true));
    let stops = Draft::new(&["a?", "t"], 1).build();
    assert!(is_compatible(&client, &prepares, false) && holds(&stops, &prepares, Notion::MayWeak));
    assert!(!is_compatible(&client, &stops, false));
}
