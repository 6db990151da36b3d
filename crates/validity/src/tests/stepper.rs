//! The stepper against CaDiCaL, on clauses that are hard enough to make it learn, restart and sweep.

use std::sync::atomic::AtomicBool;

use base::Budget;
use logic::Ltl;

use super::random::Dice;
use crate::pace::Pace;
use crate::sat::Sat;
use crate::step::Stepper;
use crate::unfolding::Unfolding;

#[test]
fn the_stepper_agrees_with_cadical() {
    let (budget, settled) = (Budget::default(), AtomicBool::new(false));
    let (mut pace, mut counts) = (Pace::new(&budget, &settled), [0; 2]);
    for seed in 0..super::rounds(4) {
        let mut dice = Dice::new(seed, 120);
        let mut clause = |_| {
            let literals = [(); 3].map(|()| dice.literal());
            dice.formulas.or(literals)
        };
        let clauses: Vec<Ltl> = (0..500).map(&mut clause).collect();
        let formula = dice.formulas.and(clauses);
        let unfolding = Unfolding::new(&dice.formulas, formula);
        let (mut stepper, mut sat) = (Stepper::new(&unfolding), Sat::new());
        let cycle = sat.add_cycle(&unfolding);
        for _ in 0..20 {
            let duties: Vec<_> = unfolding.initial.iter().copied().filter(|_| dice.rng.u32(..50) > 0).collect();
            let is_found = stepper.solve(&duties, &[], &[], &mut pace).unwrap();
            let (duties, letter) =
                if is_found { (duties, Some(stepper.step().letter)) } else { (stepper.blamed(&duties), None) };
            let mut assumed: Vec<_> = duties.iter().map(|&duty| unfolding.now(duty)).collect();
            for (position, &(_, lit)) in unfolding.atoms.iter().enumerate() {
                let is_raised = letter.as_ref().map(|letter| letter.iter().any(|atom| atom.index() == position));
                assumed.extend(is_raised.map(|is_raised| if is_raised { lit } else { !lit }));
            }
            assert_eq!(sat.solve(assumed.into_iter().map(|lit| cycle.lit(lit)), &pace).unwrap(), is_found);
            counts[usize::from(is_found)] += 1;
        }
    }
    assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
}
