//! Runs all methods on all parts in turns, on one thread or several, until the answer is known.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use base::{Budget, Progress, Stop};
use logic::Lasso;

use crate::methods::{Kind, Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::unfolding::Unfolding;
use crate::{InternalError, Options};

/// Each turn of a method is twice as long as its last, between these times its weight. Memory is counted after each.
const FIRST_TURN: Duration = Duration::from_micros(250);
const LONGEST_TURN: Duration = Duration::from_millis(32);

/// Threads are started only for what takes longer than this.
const ALONE: Duration = Duration::from_millis(1);

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// Below this, it is not worth asking the system how much memory there is.
const LITTLE_MEMORY: u64 = 1 << 24;

/// The most for one task, since clauses are addressed in 32 bits.
const MOST_MEMORY: u64 = 1 << 33;

pub enum Verdict {
    /// A case, and a lasso for each of its parts.
    Words(usize, Vec<Lasso>),
    NoWord,
    Stopped(Stop),
}

/// Fails if `bytes` are more than the budget allows.
pub fn afford(bytes: u64, budget: &Budget) -> Result<(), Stop> {
    if (bytes < LITTLE_MEMORY && budget.max_memory.is_none()) || bytes <= budget.memory_limit() {
        return Ok(());
    }
    Err(Stop::Memory(budget.memory_limit()))
}

/// What a method has found out about a part, once that is checked.
pub enum Finding {
    Word(Lasso),
    NoWord,
    Nothing,
}

/// `pace` must not end with the method's turn.
pub fn check(outcome: Outcome, unfolding: &Unfolding, pace: &Pace) -> Result<Finding, InternalError> {
    match outcome {
        Outcome::Word(lasso) => Ok(Finding::Word(lasso)),
        Outcome::Refuted => Ok(Finding::NoWord),
        Outcome::GaveUp => Ok(Finding::Nothing),
        Outcome::Proof(proof) => match proof.is_right(unfolding, pace) {
            Ok(true) => Ok(Finding::NoWord),
            Ok(false) => Err(InternalError("CaDiCaL does not confirm the proof of a formula".into())),
            Err(Paused) => Ok(Finding::Nothing),
        },
    }
}

struct Task<'a> {
    case: usize,
    part: usize,
    kind: Kind,
    /// It is set up at its first turn.
    method: Option<Box<dyn Method<'a> + 'a>>,
    turn: Duration,
    bytes: u64,
    progress: Progress,
}

struct Board<'a> {
    queue: VecDeque<Task<'a>>,
    /// For each case that is still open, the lassos so far and how many are missing.
    words: Vec<Option<(Vec<Option<Lasso>>, usize)>>,
    /// What all tasks and their unfoldings hold.
    bytes: u64,
    /// Of all tasks together, and when it was last reported.
    progress: Progress,
    reported: Instant,
    /// Why a task was dropped.
    shortage: Option<Stop>,
    result: Option<Result<Verdict, InternalError>>,
}

impl<'a> Board<'a> {
    fn next_task(&mut self) -> Option<Task<'a>> {
        while self.result.is_none() {
            let task = self.queue.pop_front()?;
            if self.words[task.case].as_ref().is_some_and(|(words, _)| words[task.part].is_none()) {
                return Some(task);
            }
            self.bytes -= task.bytes;
        }
        None
    }

    fn report(&mut self, task: &mut Task<'a>, budget: &Budget) {
        let (Some(tell), Some(method)) = (&budget.on_progress, &task.method) else { return };
        let (now, all) = (method.progress(), &mut self.progress);
        let before = std::mem::replace(&mut task.progress, now);
        all.states += now.states.saturating_sub(before.states);
        all.transitions += now.transitions.saturating_sub(before.transitions);
        all.depth = all.depth.max(now.depth);
        if self.reported.elapsed() >= BETWEEN_REPORTS {
            self.reported = Instant::now();
            tell(Progress { bytes: self.bytes, ..*all });
        }
    }

    /// Queues a task again. While memory is short, the largest tasks go.
    fn requeue(&mut self, mut task: Task<'a>, budget: &Budget) {
        self.report(&mut task, budget);
        let bytes = task.method.as_ref().map_or(0, |method| method.bytes() as u64);
        self.bytes -= task.bytes;
        if bytes > MOST_MEMORY {
            self.shortage = Some(Stop::Memory(MOST_MEMORY));
            return;
        }
        self.bytes += bytes;
        (task.bytes, task.turn) = (bytes, LONGEST_TURN.min(task.turn * 2));
        self.queue.push_back(task);
        while let Err(stop) = afford(self.bytes, budget)
            && let Some(largest) = (0..self.queue.len()).max_by_key(|&index| self.queue[index].bytes)
        {
            self.bytes -= self.queue.remove(largest).map_or(0, |task| task.bytes);
            self.shortage = Some(stop);
        }
    }

    fn record(&mut self, task: &Task, finding: Finding) -> Option<Verdict> {
        self.bytes -= task.bytes;
        match finding {
            Finding::Word(lasso) => {
                let (words, missing) = self.words[task.case].as_mut()?;
                *missing -= usize::from(words[task.part].replace(lasso).is_none());
            }
            Finding::NoWord => self.words[task.case] = None,
            Finding::Nothing => {}
        }
        self.verdict()
    }

    fn verdict(&mut self) -> Option<Verdict> {
        if self.words.iter().all(Option::is_none) {
            return Some(Verdict::NoWord);
        }
        let case = self.words.iter().position(|case| matches!(case, Some((_, 0))))?;
        Some(Verdict::Words(case, self.words[case].take()?.0.into_iter().flatten().collect()))
    }
}

struct Portfolio<'a> {
    cases: &'a [Vec<Unfolding>],
    budget: &'a Budget,
    settled: &'a AtomicBool,
    board: Mutex<Board<'a>>,
}

impl<'a> Portfolio<'a> {
    fn board(&self) -> MutexGuard<'_, Board<'a>> {
        self.board.lock().expect("no thread has panicked")
    }

    /// Gives one task a turn, if there is one to give it to.
    fn take_turn(&self) -> Option<()> {
        self.budget.poll().ok()?;
        let mut task = self.board().next_task()?;
        let (unfolding, pace) = (&self.cases[task.case][task.part], Pace::new(self.budget, self.settled));
        let method = task.method.get_or_insert_with(|| task.kind.start(unfolding));
        let Ok(outcome) = method.run(&mut pace.until(Instant::now() + task.turn * task.kind.weight())) else {
            self.board().requeue(task, self.budget);
            return Some(());
        };
        let finding = check(outcome, unfolding, &pace);
        let mut board = self.board();
        if board.result.is_none() {
            board.result = finding.map(|finding| board.record(&task, finding)).transpose();
            self.settled.store(board.result.is_some(), Ordering::Relaxed);
        }
        Some(())
    }
}

/// Looks for a case in which each part has a word.
pub fn run(cases: &[Vec<Unfolding>], options: &Options) -> Result<Verdict, InternalError> {
    let mut queue = VecDeque::new();
    for kind in Kind::ALL {
        for (case, parts) in cases.iter().enumerate() {
            queue.extend((0..parts.len()).map(|part| Task {
                case,
                part,
                kind,
                method: None,
                turn: FIRST_TURN,
                bytes: 0,
                progress: Progress::default(),
            }));
        }
    }
    let words = cases.iter().map(|parts| Some((vec![None; parts.len()], parts.len()))).collect();
    let bytes = cases.iter().flatten().map(|part| part.bytes() as u64).sum();
    if let Err(stop) = afford(bytes, &options.budget) {
        return Ok(Verdict::Stopped(stop));
    }
    let (progress, reported) = (Progress::default(), Instant::now());
    let mut board = Board { queue, words, bytes, progress, reported, shortage: None, result: None };
    board.result = board.verdict().map(Ok);
    let (budget, settled) = (&options.budget, &AtomicBool::new(false));
    let portfolio = Portfolio { cases, budget, settled, board: Mutex::new(board) };
    let alone_until = Instant::now() + ALONE;
    while Instant::now() < alone_until && portfolio.take_turn().is_some() {}
    let waiting = Some(portfolio.board()).filter(|board| board.result.is_none()).map_or(0, |board| board.queue.len());
    let work = || while portfolio.take_turn().is_some() {};
    std::thread::scope(|scope| {
        for _ in 1..options.threads.min(waiting) {
            // If the system gives no thread, the others do its work.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    let mut board = portfolio.board();
    let stop = budget.poll().err().or(board.shortage).map(Verdict::Stopped);
    board.result.take().unwrap_or_else(|| stop.ok_or_else(|| InternalError("every method gave up on a formula".into())))
}
