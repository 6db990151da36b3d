//! Random jobs, cut into steps by the lowering and by a plain evaluator.

use super::*;

enum Action {
    /// `x[target] := (x[source] + amount) mod 4`
    Assign(usize, usize, i64),
    Send(usize),
    Compute,
    If(usize, Vec<Action>, Vec<Action>),
    For(i64, Vec<Action>),
    /// Counts a variable of its own, which depends on its depth, up to 2.
    While(usize, Vec<Action>),
}

fn actions(random: &mut fastrand::Rng, depth: usize) -> Vec<Action> {
    let action = |random: &mut fastrand::Rng| match random.u32(0..if depth < 3 { 9 } else { 5 }) {
        0 | 1 => Action::Assign(random.usize(..2), random.usize(..2), random.i64(1..4)),
        2 | 3 => Action::Send(random.usize(..2)),
        4 => Action::Compute,
        5 | 6 => Action::If(random.usize(..2), actions(random, depth + 1), actions(random, depth + 1)),
        7 => Action::For(random.i64(0..3), actions(random, depth + 1)),
        _ => Action::While(2 + depth, actions(random, depth + 1)),
    };
    (0..random.usize(1..4)).map(|_| action(random)).collect()
}

fn text(actions: &[Action]) -> String {
    let written = actions.iter().map(|action| match action {
        Action::Assign(target, source, amount) => format!("x{target} := (x{source} + {amount}) mod 4"),
        Action::Send(source) => format!("o!(x{source})"),
        Action::Compute => "computation (1 ms)".into(),
        Action::If(tested, then, otherwise) => {
            format!("if (x{tested} < 2) {} else {} end if", text(then), text(otherwise))
        }
        Action::For(count, body) => format!("for (i : Small in 1 .. {count}) {{ {} }}", text(body)),
        Action::While(own, body) => {
            format!("x{own} := 0; while (x{own} < 2) {{ x{own} := x{own} + 1; {} }}", text(body))
        }
    });
    written.collect::<Vec<_>>().join("; ")
}

/// Two variables, the last value sent and the number of sends.
type Seen = [i64; 4];

#[derive(Default)]
struct Evaluator {
    x: [i64; 2],
    sent: [i64; 2],
    has_sent_in_step: bool,
    after_each_step: Vec<Seen>,
}

impl Evaluator {
    fn end_step(&mut self) {
        self.after_each_step.push([self.x[0], self.x[1], self.sent[0], self.sent[1]]);
        self.has_sent_in_step = false;
    }

    fn before_action(&mut self) {
        if self.has_sent_in_step {
            self.end_step();
        }
    }

    fn run(&mut self, actions: &[Action]) {
        for action in actions {
            if !matches!(action, Action::Compute) {
                self.before_action();
            }
            match action {
                Action::Assign(target, source, amount) => self.x[*target] = (self.x[*source] + amount) % 4,
                Action::Send(source) => {
                    (self.sent, self.has_sent_in_step) = ([self.x[*source], self.sent[1] + 1], true)
                }
                Action::Compute => self.end_step(),
                Action::If(tested, then, otherwise) => self.run(if self.x[*tested] < 2 { then } else { otherwise }),
                Action::For(count, body) => (0..*count).for_each(|_| self.run(body)),
                Action::While(_, body) => (0..2).for_each(|_| {
                    self.run(body);
                    self.before_action();
                }),
            }
        }
    }
}

#[test]
fn steps_end_where_a_plain_evaluator_ends_them() {
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..150 {
        let job = actions(&mut random, 0);
        let mut expected = Evaluator::default();
        // The dispatch.
        expected.end_step();
        expected.run(&job);
        expected.end_step();

        let annex = format!("variables x0, x1, x2, x3, x4 : Small; @ s -[on dispatch]-> done {{ {} }};", text(&job));
        let design = design().thread("t", "o : out event data port Small;", &prompt(10), &annex);
        let graph =
            design.thread("u", "i : in event port { Queue_Size => 500; };", "", "@").connect(&["t.o -> u.i"]).run();
        // The run is one line, so the search numbers its states in order.
        let found: Vec<Seen> = (1..graph.states.len())
            .map(|state| ["t.x0", "t.x1", "t.o", "u.i_count"].map(|name| graph.value(state, name)))
            .collect();
        assert_eq!(found, expected.after_each_step, "{annex}");
    }
}

#[test]
fn a_variable_is_only_taken_to_be_set_where_it_is() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let job = text(&actions(&mut random, 1))
            .replace("(x0 + 1)", "(1)")
            .replace("(x1 + 2)", "(2)")
            .replace("o!(x", "x4 := (x");
        let run = |variables: &str, start: &str| {
            design()
                .job(&format!("{variables}; x2, x3, x4 : Small;"), &format!("{start} {job}; x2 := x0; x3 := x1"))
                .run()
        };
        let [unset, chosen] = [run("x0, x1 : Free", ""), run("x0, x1 : Small", "x0 := any; x1 := any;")].map(|graph| {
            let ends = (0..graph.states.len()).filter(|&state| graph.holds(state, "t.done"));
            ends.map(|state| ["t.x2", "t.x3", "t.x4"].map(|name| graph.value(state, name)))
                .collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!(unset, chosen, "{job}");
    }
}
