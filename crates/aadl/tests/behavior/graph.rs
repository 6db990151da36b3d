//! A naive search with the reference interpreter. It also checks what every lowering promises.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;

use model::{Focus, Interpreter, Kind, MarkKind, Network, Outcome, Rule, RuleId, State, Stmt};

pub struct Graph {
    pub network: Network,
    pub states: Vec<State>,
    initial: usize,
    pub edges: Vec<Vec<(RuleId, usize)>>,
    /// The states in which some rule other than the tick can fire, if only to fail.
    active: Vec<bool>,
    pub errors: BTreeSet<String>,
    reached: BTreeSet<usize>,
    /// The diagnostics of the lowering.
    warnings: Vec<String>,
}

impl Graph {
    pub fn of(mut network: Network, warnings: Vec<String>) -> Self {
        if network.free_values.iter().any(|free| free.range.width() > 16) {
            let symbols = network.symbols.clone();
            let narrow = symbols.iter().filter(|symbol| symbol.kind != Kind::Int || symbol.name.ends_with("_count"));
            network.prepare(Focus { atoms: &narrow.map(|symbol| &symbol.value).collect::<Vec<_>>(), narrowed: &[] });
        }
        let (mut states, mut ids, mut errors, mut reached) =
            (Vec::new(), HashMap::new(), BTreeSet::new(), BTreeSet::new());
        let mut interpreter = Interpreter::new(&network);
        let mut fire = |rule: &Rule, mut state: State, states: &mut Vec<State>| {
            let (mut successors, mut fires) = (Vec::new(), false);
            let _ = interpreter.fire::<()>(rule, &mut state, |firing| {
                fires |= firing.outcome != Outcome::Discarded;
                reached.extend(
                    firing.marks.iter().filter(|_| firing.outcome != Outcome::Discarded).map(|mark| mark.index()),
                );
                match firing.outcome {
                    Outcome::Successor => successors.push(*ids.entry(firing.state.to_vec()).or_insert_with(|| {
                        states.push(firing.state.to_vec());
                        states.len() - 1
                    })),
                    Outcome::Failed(failure) => drop(errors.insert(failure.describe(&network))),
                    Outcome::Discarded => {}
                }
                ControlFlow::Continue(())
            });
            (successors, fires)
        };
        fire(&network.start, network.blank_state(), &mut states);
        let (initial, mut edges, mut active) = (states.len(), Vec::new(), Vec::new());
        while let Some(state) = states.get(edges.len()).cloned() {
            assert!(states.len() < 200_000, "too many states");
            for (slot, &value) in network.slots.iter().zip(&state) {
                assert!(slot.range.contains(value), "`{}` is {value}", slot.name);
            }
            let (mut leaving, mut is_active) = (Vec::new(), false);
            for rule in network.rule_ids() {
                let (successors, fires) = fire(network.rule(rule), state.clone(), &mut states);
                is_active |= fires && !network.is_tick(rule);
                leaving.extend(successors.into_iter().map(|successor| (rule, successor)));
            }
            edges.push(leaving);
            active.push(is_active);
        }
        let graph = Self { network, states, initial, edges, active, errors, reached, warnings };
        if let Some(clock) = &graph.network.clock {
            graph.network.rule(clock.tick).walk(&mut |statement| assert!(!matches!(statement, Stmt::Choose(..))));
            assert!(clock.may_stop || !graph.errors.is_empty() || !graph.time_stops());
        }
        graph
    }

    pub fn value(&self, state: usize, term: &str) -> i64 {
        let named = self.network.symbols.iter().find(|symbol| symbol.name == term);
        let number = || term.parse().or_else(|_| term.parse().map(Kind::encode_float));
        named.map_or_else(|| number().expect(term), |symbol| symbol.value.evaluate(&self.states[state], &[]).unwrap())
    }

    /// A condition is like `a.ready & !b.busy & a.n < b.n`.
    pub fn holds(&self, state: usize, condition: &str) -> bool {
        condition.split(" & ").all(|atom| match atom.split(' ').collect::<Vec<_>>()[..] {
            [a, operator, b] => {
                let order = self.value(state, a).cmp(&self.value(state, b));
                [("=", order.is_eq()), ("!=", order.is_ne()), ("<", order.is_lt()), (">", order.is_gt())]
                    .contains(&(operator, true))
            }
            _ => (self.value(state, atom.trim_start_matches('!')) != 0) != atom.starts_with('!'),
        })
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.states.len()
    }

    pub fn reaches(&self, condition: &str) -> bool {
        self.all().any(|state| self.holds(state, condition))
    }

    #[track_caller]
    pub fn can(&self, condition: &str) -> &Self {
        assert!(self.reaches(condition), "`{condition}` is never true; errors: {:?}", self.errors);
        self
    }

    #[track_caller]
    pub fn never(&self, condition: &str) -> &Self {
        assert!(!self.reaches(condition), "`{condition}` can be true");
        self
    }

    /// The values that a name has where a condition holds.
    pub fn values(&self, name: &str, condition: &str) -> Vec<i64> {
        let values = self.all().filter(|&state| self.holds(state, condition)).map(|state| self.value(state, name));
        values.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The least and the greatest milliseconds until a condition is first true. The greatest is none past a second.
    pub fn window(&self, condition: &str) -> (u64, Option<u64>) {
        let unit = self.network.clock.as_ref().unwrap().unit_ps / 1_000_000_000;
        let (mut level, mut times): (BTreeSet<_>, Vec<u64>) = ((0..self.initial).collect(), Vec::new());
        for now in (0..=1000).step_by(unit as usize) {
            let (mut work, mut next): (Vec<_>, _) = (level.iter().copied().collect(), BTreeSet::new());
            while let Some(state) = work.pop() {
                if self.holds(state, condition) {
                    times.push(now);
                    continue;
                }
                for &(rule, to) in &self.edges[state] {
                    if self.network.is_tick(rule) {
                        next.insert(to);
                    } else if level.insert(to) {
                        work.push(to);
                    }
                }
            }
            level = next;
        }
        (*times.first().expect("it is never true"), times.last().copied().filter(|_| level.is_empty()))
    }

    /// The states from which one of `targets` can be reached.
    fn before(&self, mut targets: Vec<bool>) -> Vec<bool> {
        let mut sources = vec![Vec::new(); targets.len()];
        self.all().for_each(|from| self.edges[from].iter().for_each(|&(_, to)| sources[to].push(from)));
        let mut work: Vec<_> = self.all().filter(|&state| targets[state]).collect();
        while let Some(state) = work.pop() {
            work.extend(sources[state].iter().filter(|&&source| !std::mem::replace(&mut targets[source], true)));
        }
        targets
    }

    pub fn deadlocks(&self) -> bool {
        let has_ended = |state: usize| self.network.ended.evaluate(&self.states[state], &[]) == Ok(1);
        self.before(self.active.clone()).into_iter().enumerate().any(|(state, is_alive)| !is_alive && !has_ended(state))
    }

    pub fn time_stops(&self) -> bool {
        let ticks = self.edges.iter().map(|edges| edges.iter().any(|&(rule, _)| self.network.is_tick(rule)));
        self.before(ticks.collect()).contains(&false)
    }

    /// Whether every run of a model with no clock comes to a condition.
    pub fn must_reach(&self, condition: &str) -> bool {
        let mut must: Vec<_> = self.all().map(|state| self.holds(state, condition)).collect();
        let follows = |must: &[bool], state: usize| {
            !self.edges[state].is_empty() && self.edges[state].iter().all(|&(_, to)| must[to])
        };
        while let Some(state) = self.all().find(|&state| !must[state] && follows(&must, state)) {
            must[state] = true;
        }
        must[..self.initial].iter().all(|&must| must)
    }

    /// Whether an error, a warning, an assumption or a sampled choice holds this text.
    pub fn tells(&self, text: &str) -> bool {
        let marks = self.network.marks.iter().enumerate();
        let marks = marks.filter(|(at, mark)| self.reached.contains(at) != (mark.kind == MarkKind::Coverage));
        let others = self.errors.iter().chain(&self.warnings).chain(&self.network.assumptions);
        marks.map(|(_, mark)| &mark.message).chain(others).any(|message| message.contains(text))
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.tells(text), "nothing says `{text}`; errors: {:?}", self.errors);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.tells(text), "something says `{text}`");
        self
    }

    #[track_caller]
    pub fn is_sound(&self) -> &Self {
        assert_eq!(self.errors, BTreeSet::new());
        self
    }
}
