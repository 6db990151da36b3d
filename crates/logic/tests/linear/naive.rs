//! The formal semantics of PSL 1.1, read straight off the written tree. Words really get cut and padded, clocks
//! really tick, and derived operators are their definitions.

use std::rc::Rc;

use logic::{Atom, Count, Formula, Joint, Lasso, Node, Operator, Repetition, Temporal};

/// A Boolean, as a bit for each of the eight letters over `a`, `b` and `c`.
type Boolean = u8;

/// Longer matches are not looked for. The tests' words and sequences are far shorter.
const HORIZON: usize = 127;

#[derive(Clone, Copy, PartialEq)]
enum Letter {
    /// Its values, and its cycle in the uncut word.
    Real(u8, usize),
    Top,
    Bottom,
}

#[derive(Clone)]
struct Word {
    letters: Vec<Letter>,
    loop_start: usize,
}

impl Word {
    fn fold(&self, at: usize) -> usize {
        if at < self.letters.len() {
            at
        } else {
            self.loop_start + (at - self.loop_start) % (self.letters.len() - self.loop_start)
        }
    }

    fn has(&self, at: usize, condition: Boolean) -> bool {
        match self.letters[self.fold(at)] {
            Letter::Real(values, _) => condition >> values & 1 == 1,
            other => other == Letter::Top,
        }
    }

    fn dual(&self) -> Self {
        let swap = |&letter| match letter {
            Letter::Top => Letter::Bottom,
            Letter::Bottom => Letter::Top,
            real => real,
        };
        Self { letters: self.letters.iter().map(swap).collect(), ..*self }
    }

    /// These cycles, and then letters that satisfy everything.
    fn padded(&self, cycles: std::ops::Range<usize>) -> Self {
        let letters = cycles.clone().map(|at| self.letters[self.fold(at)]).chain([Letter::Top]).collect();
        Self { letters, loop_start: cycles.len() }
    }

    /// Each `j` below `end` such that the cycles `at..=j` are one tick.
    fn ticks(&self, at: usize, end: usize, clock: Option<Boolean>) -> Vec<usize> {
        let Some(clock) = clock else { return vec![at] };
        (at..end).take_while(|&j| j == at || self.has(j - 1, !clock)).filter(|&j| self.has(j, clock)).collect()
    }
}

enum Sere {
    Empty,
    Boolean(Boolean),
    Join(Joint, Rc<Sere>, Rc<Sere>),
    Star(Rc<Sere>),
    Clocked(Rc<Sere>, Boolean),
}

enum Core {
    Boolean(Boolean),
    Not(Rc<Core>),
    And(Rc<Core>, Rc<Core>),
    StrongNext(Rc<Core>),
    Until(Rc<Core>, Rc<Core>),
    Yesterday { strong: bool, operand: Rc<Core> },
    Since { negated: bool, kept: Rc<Core>, start: Rc<Core> },
    Abort(Rc<Core>, Boolean, bool),
    Clocked(Rc<Core>, Boolean),
    Strong(Rc<Sere>),
    Weak(Rc<Sere>),
    Implies(Rc<Sere>, Rc<Core>),
}

fn boolean(formula: &Formula) -> Boolean {
    match &formula.node {
        Node::Bool(value) => 0xFF * u8::from(*value),
        Node::Name(name) => [0xAA, 0xCC, 0xF0][usize::from(name.as_bytes()[0] - b'a')],
        Node::Not(a) => !boolean(a),
        Node::And(parts) => parts.iter().fold(0xFF, |all, part| all & boolean(part)),
        Node::Or(parts) => parts.iter().fold(0, |all, part| all | boolean(part)),
        Node::Implies(a, b) => !boolean(a) | boolean(b),
        Node::Iff(a, b) => !(boolean(a) ^ boolean(b)),
        Node::Xor(a, b) => boolean(a) ^ boolean(b),
        other => panic!("not a Boolean: {other:?}"),
    }
}

fn join(joint: Joint, a: Rc<Sere>, b: Rc<Sere>) -> Rc<Sere> {
    let then = |a, b| join(Joint::Concatenation, a, b);
    let both = |a, b| join(Joint::SameLength, a, b);
    match joint {
        Joint::AnyLength => join(Joint::Union, both(a.clone(), then(b.clone(), any())), both(then(a, any()), b)),
        Joint::Within => both(then(any(), then(a, any())), b),
        _ => Sere::Join(joint, a, b).into(),
    }
}

fn any() -> Rc<Sere> {
    Sere::Star(Sere::Boolean(0xFF).into()).into()
}

fn repeat(part: &Rc<Sere>, count: Count) -> Rc<Sere> {
    let after = |end: Sere, times| (0..times).fold(end.into(), |all, _| join(Joint::Concatenation, part.clone(), all));
    let Some(most) = count.most else { return after(Sere::Star(part.clone()), count.least) };
    (count.least..=most).map(|times| after(Sere::Empty, times)).reduce(|a, b| join(Joint::Union, a, b)).unwrap()
}

fn sere(formula: &Formula) -> Rc<Sere> {
    let Node::Linear(op, operands) = &formula.node else { return Sere::Boolean(boolean(formula)).into() };
    match *op {
        Operator::Clocked => Sere::Clocked(sere(&operands[0]), boolean(&operands[1])).into(),
        Operator::Join(joint) => operands.iter().map(sere).reduce(|a, b| join(joint, a, b)).unwrap(),
        Operator::Repeat(Repetition::Consecutive, count) => repeat(&sere(&operands[0]), count),
        Operator::Repeat(kind, count) => {
            let gap = Rc::new(Sere::Star(Sere::Boolean(!boolean(&operands[0])).into()));
            let all = repeat(&join(Joint::Concatenation, gap.clone(), sere(&operands[0])), count);
            if kind == Repetition::Goto { all } else { join(Joint::Concatenation, all, gap) }
        }
        _ => sere(&operands[0]),
    }
}

fn not(a: Rc<Core>) -> Rc<Core> {
    Core::Not(a).into()
}

fn and(a: Rc<Core>, b: Rc<Core>) -> Rc<Core> {
    Core::And(a, b).into()
}

fn or(a: Rc<Core>, b: Rc<Core>) -> Rc<Core> {
    not(and(not(a), not(b)))
}

fn truth() -> Rc<Core> {
    Core::Boolean(0xFF).into()
}

fn always(a: Rc<Core>) -> Rc<Core> {
    not(until(true, truth(), not(a)))
}

fn until(strong: bool, a: Rc<Core>, b: Rc<Core>) -> Rc<Core> {
    let reached = Core::Until(a.clone(), b).into();
    if strong { reached } else { or(reached, always(a)) }
}

fn next(strong: bool, a: Rc<Core>) -> Rc<Core> {
    if strong { Core::StrongNext(a).into() } else { not(next(true, not(a))) }
}

fn core(formula: &Formula) -> Rc<Core> {
    let iff = |a: Rc<Core>, b: Rc<Core>| and(or(not(a.clone()), b.clone()), or(not(b), a));
    match &formula.node {
        _ if !formula.is_temporal() => Core::Boolean(boolean(formula)).into(),
        Node::Not(a) => not(core(a)),
        Node::And(parts) => parts.iter().map(core).reduce(and).unwrap(),
        Node::Or(parts) => parts.iter().map(core).reduce(or).unwrap(),
        Node::Implies(a, b) => or(not(core(a)), core(b)),
        Node::Iff(a, b) => iff(core(a), core(b)),
        Node::Xor(a, b) => not(iff(core(a), core(b))),
        Node::Temporal(Temporal::Next, _, a) => next(false, core(a)),
        Node::Temporal(Temporal::Finally, _, a) => until(true, truth(), core(a)),
        Node::Temporal(Temporal::Globally, _, a) => always(core(a)),
        Node::Until(a, b) => until(true, core(a), core(b)),
        Node::Linear(op, operands) => defined(formula, *op, &operands[0], operands.last().unwrap()),
        other => panic!("not linear: {other:?}"),
    }
}

fn defined(whole: &Formula, op: Operator, a: &Formula, b: &Formula) -> Rc<Core> {
    let since = |negated, kept, start| Core::Since { negated, kept, start }.into();
    match op {
        Operator::Until { strong, inclusive: false } => until(strong, core(a), core(b)),
        Operator::Until { strong, inclusive: true } => until(strong, core(a), and(core(a), core(b))),
        Operator::Before { strong, inclusive: false } => until(strong, not(core(b)), and(core(a), not(core(b)))),
        Operator::Before { strong, inclusive: true } => until(strong, not(core(b)), core(a)),
        Operator::Release { strong } => not(until(!strong, not(core(a)), not(core(b)))),
        Operator::Yesterday { strong } => Core::Yesterday { strong, operand: core(a) }.into(),
        Operator::Once => since(false, truth(), core(a)),
        Operator::Historically => since(true, truth(), not(core(a))),
        Operator::Since => since(false, core(a), core(b)),
        Operator::Triggered => since(true, not(core(a)), not(core(b))),
        Operator::Never if a.is_sequence() => {
            Core::Implies(join(Joint::Concatenation, any(), sere(a)), Core::Boolean(0).into()).into()
        }
        Operator::Never => always(not(core(a))),
        Operator::Next { strong, every, first, last } => {
            let after = |steps| (0..steps).fold(core(a), |later, _| next(strong, later));
            (first..=last).map(after).reduce(if every { and } else { or }).unwrap()
        }
        Operator::NextEvent { strong, every, first, last } => {
            let wait = |later| until(strong, Core::Boolean(!boolean(a)).into(), and(core(a), later));
            let after = |events| (1..events).fold(wait(core(b)), |later, _| wait(next(strong, later)));
            (first..=last).map(after).reduce(if every { and } else { or }).unwrap()
        }
        Operator::Abort { synchronous } => Core::Abort(core(a), boolean(b), synchronous).into(),
        Operator::Clocked => Core::Clocked(core(a), boolean(b)).into(),
        Operator::SuffixImplies { overlapping: true } => Core::Implies(sere(a), core(b)).into(),
        Operator::SuffixImplies { overlapping: false } => {
            Core::Implies(join(Joint::Concatenation, sere(a), Sere::Boolean(0xFF).into()), core(b)).into()
        }
        Operator::Strong => Core::Strong(sere(a)).into(),
        Operator::Braced | Operator::Join(_) | Operator::Repeat(..) => Core::Weak(sere(whole)).into(),
    }
}

fn bits(mut row: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (row != 0).then(|| row.trailing_zeros() as usize).inspect(|bit| row ^= 1 << bit))
}

/// Bit `j` of row `i` tells whether the cycles `i..j` match.
fn matches(sere: &Sere, word: &Word, clock: Option<Boolean>) -> Vec<u128> {
    let rows = |row: &dyn Fn(usize) -> u128| (0..=HORIZON).map(row).collect();
    match sere {
        Sere::Empty => rows(&|i| 1 << i),
        Sere::Boolean(condition) => rows(&|i| {
            let ends = word.ticks(i, HORIZON, clock).into_iter().filter(|&j| j < HORIZON && word.has(j, *condition));
            ends.map(|j| 2 << j).sum()
        }),
        Sere::Clocked(a, own) => matches(a, word, Some(*own)),
        Sere::Star(a) => {
            let mut all = matches(a, word, clock);
            for i in (0..=HORIZON).rev() {
                all[i] = bits(all[i]).fold(1 << i, |row, j| row | all[j]);
            }
            all
        }
        Sere::Join(joint, a, b) => {
            let (a, b) = (matches(a, word, clock), matches(b, word, clock));
            rows(&|i| match joint {
                Joint::Concatenation => bits(a[i]).fold(0, |row, j| row | b[j]),
                Joint::Fusion => bits(a[i] & !(1 << i)).fold(0, |row, j| row | b[j - 1] & !(1 << (j - 1))),
                Joint::Union => a[i] | b[i],
                _ => a[i] & b[i],
            })
        }
    }
}

/// The truth of `formula` in each cycle of `word`, which was cut from `uncut`.
fn values(formula: &Core, word: &Word, clock: Option<Boolean>, uncut: &Word) -> Vec<bool> {
    let (length, dual) = (word.letters.len(), word.dual());
    let each = |value: &dyn Fn(usize) -> bool| (0..length).map(value).collect();
    let inner = |operand: &Core| values(operand, word, clock, uncut);
    let ticks = |word: &Word, at| word.ticks(at, at + length, clock);
    let at_ticks = |value: &dyn Fn(usize) -> bool| each(&|i| ticks(&dual, i).into_iter().all(value));
    let is_tick = |word: &Word, at| clock.is_none_or(|clock| word.has(at, clock));
    let past = |value: &dyn Fn(usize) -> bool| {
        at_ticks(&|j| match word.letters[word.fold(j)] {
            Letter::Real(_, cycle) => value(cycle),
            other => other == Letter::Top,
        })
    };
    match formula {
        Core::Boolean(condition) => at_ticks(&|j| word.has(j, *condition)),
        Core::Not(a) => values(a, &dual, clock, uncut).iter().map(|value| !value).collect(),
        Core::And(a, b) => inner(a).into_iter().zip(inner(b)).map(|(a, b)| a && b).collect(),
        Core::StrongNext(a) => {
            let a = inner(a);
            each(&|i| ticks(word, i).into_iter().flat_map(|j| ticks(word, j + 1)).any(|k| a[word.fold(k)]))
        }
        Core::Until(a, b) => {
            let (a, b) = (inner(a), inner(b));
            each(&|i| {
                let mut ends = (i..i + length).take_while(|&k| k == i || !is_tick(&dual, k - 1) || a[word.fold(k - 1)]);
                ends.any(|k| is_tick(word, k) && b[word.fold(k)])
            })
        }
        Core::Yesterday { strong, operand } => {
            let a = values(operand, uncut, clock, uncut);
            past(&|i| (0..i).rfind(|&j| is_tick(uncut, j)).map_or(!strong, |j| a[j]))
        }
        Core::Since { negated, kept, start } => {
            let (a, b) = (values(kept, uncut, clock, uncut), values(start, uncut, clock, uncut));
            past(&|i| (0..=i).rfind(|&j| is_tick(uncut, j) && (b[j] || !a[j])).is_some_and(|j| b[j]) != *negated)
        }
        Core::Abort(a, condition, synchronous) => {
            let plain = inner(a);
            let aborts = |&j: &usize| word.has(j, *condition) && (!synchronous || is_tick(word, j));
            each(&|i| {
                plain[i]
                    || (i..i + length).filter(aborts).take(2).any(|j| values(a, &word.padded(i..j), clock, uncut)[0])
            })
        }
        Core::Clocked(a, own) => values(a, word, Some(*own), uncut),
        // A longer prefix is harder to complete, so one long one stands for all.
        Core::Weak(r) => {
            let found = matches(r, &word.padded(0..HORIZON - 32), clock);
            each(&|i| found[i] >> i > 1)
        }
        Core::Strong(r) => {
            let found = matches(r, word, clock);
            each(&|i| found[i] >> i > 1)
        }
        Core::Implies(r, a) => {
            let (found, a) = (matches(r, &dual, clock), inner(a));
            each(&|i| bits(found[i] & !(1 << i)).all(|j| a[word.fold(j - 1)]))
        }
    }
}

/// `rounds` says how often the loop must go round before the past looks the same in each round.
pub fn holds(formula: &Formula, lasso: &Lasso, rounds: usize) -> bool {
    let period = lasso.cycles - lasso.loop_start;
    let letter = |cycle: usize| {
        let at = if cycle < lasso.cycles { cycle } else { lasso.loop_start + (cycle - lasso.loop_start) % period };
        Letter::Real((0..3).map(|atom| u8::from(lasso.get(Atom(atom), at)) << atom).sum(), cycle)
    };
    let loop_start = lasso.loop_start + rounds * period;
    let word = Word { letters: (0..loop_start + period).map(letter).collect(), loop_start };
    values(&core(formula), &word, None, &word)[0]
}
