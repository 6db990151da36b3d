//! Random walks that find values which a breadth-first search would meet late, when repacking is dear.
//! They also reach most marks, which the compiled rules can then leave out.

use std::ops::ControlFlow;

use model::{Interpreter, Outcome, Range, State};

use super::Widths;
use crate::program::Program;

pub fn sample(program: &Program<'_>, start: &State, widths: &mut Widths<'_>, reached: &mut [bool]) {
    let network = program.network;
    let mut random = fastrand::Rng::with_seed(0);
    let mut interpreter = Interpreter::new(network);
    let (mut state, mut writes) = (start.clone(), Vec::new());
    let (mut work, mut since_a_step) = (0, 0);
    while work < 6000 + 20 * program.groups.len() && !program.groups.is_empty() {
        let rules = program.groups[random.usize(..program.groups.len())].rules_at(&state);
        (work, since_a_step) = (work + 1, since_a_step + 1);
        let (mut firings, mut tries) = (0, 0);
        for &rule in rules {
            let _ = interpreter.fire(network.rule(rule), &mut state, |firing| {
                work += 1 + program.rule_sizes[rule.index()] / 64 + firing.iterations as usize / 8;
                firing.marks.iter().for_each(|mark| reached[mark.index()] = true);
                if firing.outcome == Outcome::Successor {
                    firings += 1;
                    if random.u32(..firings) == 0 {
                        writes.clear();
                        writes
                            .extend(firing.writes.iter().map(|&(slot, _)| (slot.index(), firing.state[slot.index()])));
                    }
                }
                tries += 1;
                if tries < 64 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        }
        for (slot, value) in writes.drain(..) {
            (state[slot], since_a_step) = (value, 0);
            widths.see(slot, Range::point(value));
        }
        if since_a_step > 10 * program.groups.len() {
            state.clone_from(start);
            since_a_step = 0;
        }
    }
}
