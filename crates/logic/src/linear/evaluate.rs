//! Evaluates a formula on a lasso, operands first (after Markey and Schnoebelen, 2003).

use super::signal::Signal;
use super::{Formulas, Lasso, Ltl, Op};
use crate::graph::components;

impl Formulas {
    /// Whether the formula is true in the first cycle of the lasso.
    pub fn holds_on(&self, formula: Ltl, lasso: &Lasso) -> bool {
        let parts = self.parts(formula);
        let mut run = Evaluation { formulas: self, lasso, signals: vec![None; parts.len()], parts };
        let operands: Vec<Vec<usize>> =
            run.parts.iter().map(|&part| self.operands(part).map(|operand| run.place(operand)).collect()).collect();
        let mut uses = vec![0; operands.len()];
        operands.iter().flatten().chain([&run.place(formula)]).for_each(|&used| uses[used] += 1);
        for members in components(operands.len(), |part| operands[part].iter().copied()).members {
            match members[..] {
                [part] => run.signals[part] = Some(run.single(run.parts[part])),
                _ => run.system(&members),
            }
            for &used in members.iter().flat_map(|&member| &operands[member]) {
                uses[used] -= 1;
                if uses[used] == 0 {
                    run.signals[used] = None;
                }
            }
        }
        run.signal(formula).get(0)
    }
}

struct Evaluation<'a> {
    formulas: &'a Formulas,
    lasso: &'a Lasso,
    parts: Vec<Ltl>,
    /// That of each part, from when it is known until its last use.
    signals: Vec<Option<Signal>>,
}

/// Where a part of a system finds an operand.
enum Source {
    Outside(Signal),
    /// Another member, and whether it is negated.
    Member(usize, bool),
}

impl Evaluation<'_> {
    fn place(&self, formula: Ltl) -> usize {
        self.parts.partition_point(|&part| part < formula.unsigned())
    }

    fn signal(&self, formula: Ltl) -> Signal {
        self.signals[self.place(formula)].clone().expect("operands come first").negated_if(formula.is_negated())
    }

    fn constant(&self, value: bool, stem: usize) -> Signal {
        Signal::constant(value, stem, self.lasso.cycles - self.lasso.loop_start)
    }

    fn single(&self, part: Ltl) -> Signal {
        match self.formulas.op(part) {
            Op::Literal(atom, _) => {
                let mut signal = self.constant(false, self.lasso.loop_start);
                let raised = self.lasso.signals.get(atom.index()).into_iter().flat_map(|cycles| cycles.ones());
                raised.take_while(|&cycle| cycle < self.lasso.cycles).for_each(|cycle| signal.set(cycle, true));
                signal
            }
            Op::Next(a) => self.signal(a).next(),
            Op::Until(a, b) => self.signal(a).until(self.signal(b)),
            Op::Yesterday(a) => self.signal(a).yesterday(),
            Op::Since(a, b) => self.signal(a).since(self.signal(b)),
            // True, a conjunction, or an equation that is on no cycle.
            _ => (self.formulas.operands(part))
                .fold(self.constant(true, self.lasso.loop_start), |all, operand| all.and(self.signal(operand))),
        }
    }

    /// Solves equations backwards in time, going round the loop until nothing more becomes true.
    fn system(&mut self, members: &[usize]) {
        let source = |operand: Ltl| match members.binary_search(&self.place(operand)) {
            Ok(member) => Source::Member(member, operand.is_negated()),
            Err(_) => Source::Outside(self.signal(operand)),
        };
        let sources: Vec<Vec<Source>> =
            members.iter().map(|&member| self.formulas.operands(self.parts[member]).map(source).collect()).collect();
        let stems = sources.iter().flatten().filter_map(|source| match source {
            Source::Outside(signal) => Some(signal.stem),
            Source::Member(..) => None,
        });
        let blank = self.constant(false, stems.max().unwrap_or(self.lasso.loop_start));
        let (stem, cycles) = (blank.stem, blank.cycles());
        let ops: Vec<_> = members.iter().map(|&member| self.formulas.op(self.parts[member])).collect();
        // A `Next` must read its unknown before that is overwritten, and an unknown is older than its body.
        let mut order: Vec<_> = (0..members.len()).collect();
        order.sort_by_key(|&member| match ops[member] {
            Op::Next(_) => 0,
            Op::Least(..) => 2,
            _ => 1,
        });
        let mut signals = vec![blank; members.len()];
        let mut sweep = |values: &mut [bool], cycles: std::ops::Range<usize>| {
            for cycle in cycles.rev() {
                for &member in &order {
                    values[member] = sources[member].iter().all(|source| match source {
                        Source::Outside(signal) => signal.get(cycle),
                        &Source::Member(other, negated) => values[other] != negated,
                    });
                    signals[member].set(cycle, values[member]);
                }
            }
        };
        let (mut values, mut before) = (vec![false; members.len()], Vec::new());
        while values != before {
            before.clone_from(&values);
            sweep(&mut values, stem..cycles);
        }
        sweep(&mut values, 0..stem);
        members.iter().zip(signals).for_each(|(&member, signal)| self.signals[member] = Some(signal));
    }
}
