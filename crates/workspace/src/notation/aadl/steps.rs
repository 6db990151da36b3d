//! The gates that each step of a graph passes. The engine does not keep them, so those steps are run once more.

use std::ops::ControlFlow;

use aadl::behavior::Boundary;
use base::Budget;
use explicit::Unfolded;
use model::{Interpreter, MarkId, Network, Outcome, Rule, RuleId, State, Stmt};
use rustc_hash::FxHashMap;

use crate::job::{Done, Halt};
use crate::{Finding, Report, Verdict};

#[derive(Clone, Copy)]
pub struct Step {
    pub rule: RuleId,
    /// An index into [`Steps::words`].
    pub word: u32,
    pub target: u32,
}

pub struct Steps {
    /// Each is a list of gates. The first is empty.
    pub words: Vec<Vec<usize>>,
    /// Each initial state, after the word that its initialisation has sent.
    pub starts: Vec<(u32, u32)>,
    all: Vec<Step>,
    ends: Vec<usize>,
}

struct Replayer<'a> {
    interpreter: Interpreter<'a>,
    graph: &'a Unfolded<'a>,
    gates: FxHashMap<MarkId, usize>,
    words: FxHashMap<Vec<usize>, u32>,
}

impl Replayer<'_> {
    /// The word and the target of each way in which a rule fires.
    fn replay(&mut self, rule: &Rule, mut state: State, targets: impl Iterator<Item = u32>) -> Done<Vec<(u32, u32)>> {
        let targets: FxHashMap<_, _> = targets.map(|target| (self.graph.values(target), target)).collect();
        let mut found = Vec::new();
        let ran = self.interpreter.fire(rule, &mut state, |firing| {
            if firing.outcome == Outcome::Successor {
                let Some(&target) = targets.get(firing.state) else { return ControlFlow::Break(()) };
                let word = firing.marks.iter().filter_map(|mark| self.gates.get(mark).copied()).collect();
                let next = self.words.len() as u32;
                found.push((*self.words.entry(word).or_insert(next), target));
            }
            ControlFlow::Continue(())
        });
        found.sort_unstable();
        found.dedup();
        ran.continue_value().map(|()| found).ok_or_else(|| Halt::Internal("a step leads out of the graph".into()))
    }
}

/// The states from which only time can ever pass. An automaton must stop there, or it would hide the deadlock.
fn stuck_states(network: &Network, graph: &Unfolded<'_>) -> Vec<bool> {
    let mut is_stuck = vec![true; graph.states().len()];
    let (mut ticks, mut alive) = (Vec::new(), Vec::new());
    for state in graph.states() {
        ticks.extend(graph.edges(state).filter(|&(rule, _)| network.is_tick(rule)).map(|(_, later)| (later, state)));
        alive.extend(graph.edges(state).any(|(rule, _)| !network.is_tick(rule)).then_some(state));
    }
    ticks.sort_unstable();
    while let Some(state) = alive.pop() {
        if std::mem::take(&mut is_stuck[state as usize]) {
            let from_here = &ticks[ticks.partition_point(|&(later, _)| later < state)..];
            alive.extend(from_here.iter().take_while(|&&(later, _)| later == state).map(|&(_, earlier)| earlier));
        }
    }
    is_stuck
}

impl Steps {
    pub fn of(model: &Boundary, graph: &Unfolded<'_>, budget: &Budget, report: &mut Report) -> Done<Self> {
        let network = &model.network;
        let gates: FxHashMap<_, _> = model.gates.iter().enumerate().map(|(index, gate)| (gate.mark, index)).collect();
        let has_gate = |rule: &Rule| {
            let mut found = false;
            rule.walk(&mut |statement| found |= matches!(statement, Stmt::Mark(mark) if gates.contains_key(mark)));
            found
        };
        let has_gate: Vec<_> = network.rules.iter().map(has_gate).collect();
        let words = FxHashMap::from_iter([(Vec::new(), 0)]);
        let mut replayer = Replayer { interpreter: Interpreter::new(network), graph, gates, words };
        let starts = replayer.replay(&network.start, network.blank_state(), graph.initial_states())?;
        let (mut all, mut ends, is_stuck) = (Vec::new(), vec![0], stuck_states(network, graph));
        for source in graph.states() {
            if let Some(Err(stop)) = (source % 256 == 0).then(|| budget.poll()) {
                let reason = format!("{stop} while its steps were being labelled");
                report.results.push(Finding::new(
                    &format!("the states of `{}`", network.name),
                    Verdict::Unknown,
                    Some(reason),
                ));
                return Err(Halt::Refused);
            }
            let mut edges: Vec<_> = graph.edges(source).filter(|_| !is_stuck[source as usize]).collect();
            edges.sort_unstable();
            edges.dedup();
            for alike in edges.chunk_by(|a, b| a.0 == b.0) {
                let (rule, targets) = (alike[0].0, alike.iter().map(|&(_, target)| target));
                if has_gate[rule.index()] {
                    let ways = replayer.replay(network.rule(rule), graph.values(source), targets)?;
                    all.extend(ways.into_iter().map(|(word, target)| Step { rule, word, target }));
                } else {
                    all.extend(targets.map(|target| Step { rule, word: 0, target }));
                }
            }
            ends.push(all.len());
        }
        let mut words = vec![Vec::new(); replayer.words.len()];
        replayer.words.into_iter().for_each(|(word, index)| words[index as usize] = word);
        Ok(Self { words, starts, all, ends })
    }

    pub fn from(&self, state: u32) -> &[Step] {
        &self.all[self.ends[state as usize]..self.ends[state as usize + 1]]
    }
}
