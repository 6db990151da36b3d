//! Random steps. A step costs about as much as finding one enabled rule, however many ways the others can fire.

use model::{Choices, Interpreter, Network, Outcome, RuleId, Stmt};

use super::{MAX_WAYS, Simulation};

impl Simulation<'_> {
    pub fn seed(&mut self, seed: u64) {
        self.random.seed(seed);
    }

    /// Takes up to `steps` steps at random: fewer if the run ends first.
    pub fn walk(&mut self, steps: usize) {
        if self.taken.is_empty() && !self.fire_at_random(None) {
            return;
        }
        let mut rules: Vec<_> = self.menu.rule_ids().collect();
        for _ in 0..steps {
            // A shuffle that stops at the first rule that fires.
            let count = rules.len();
            let fires = |at| {
                let picked = self.random.usize(at..rules.len());
                rules.swap(at, picked);
                self.taken.last().is_some_and(|last| last.failure.is_none()) && self.fire_at_random(Some(rules[at]))
            };
            if !(0..count).any(fires) {
                return;
            }
        }
    }

    fn fire_at_random(&mut self, id: Option<RuleId>) -> bool {
        let Some(first) = self.ways(id, 1).pop() else { return false };
        if first.is_empty() {
            return self.try_step(id, &first);
        }
        // Listing all combinations may take too long, so each choice is pinned to one random value.
        for _ in 0..MAX_WAYS {
            let mut rule = id.map_or(&self.menu.start, |id| self.menu.rule(id)).clone();
            pin(&mut rule.effect, self.menu, &mut self.random);
            let fired = Interpreter::new(self.menu).fire(&rule, &mut self.walker.state, |firing| {
                std::ops::ControlFlow::Break((firing.outcome != Outcome::Discarded).then(|| firing.choices.to_vec()))
            });
            if let Some(choices) = fired.break_value().flatten() {
                return self.try_step(id, &choices);
            }
        }
        self.try_step(id, &first)
    }
}

fn pin(block: &mut [Stmt], network: &Network, random: &mut fastrand::Rng) {
    for statement in block {
        match statement {
            Stmt::Choose(_, among) => {
                *among = Choices::List(vec![among.value(network, random.u64(..=among.last(network)))]);
            }
            Stmt::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(|arm| pin(arm, network, random)),
            Stmt::While(_, body) => pin(body, network, random),
            _ => {}
        }
    }
}
