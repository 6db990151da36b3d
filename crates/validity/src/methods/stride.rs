//! An explicit walk for formulas that leave few choices but have very long lassos, as counters and timers do.
//!
//! Most duties of such a state only wait: `X a` turns into `a`. A state is a row of bits in which that is one shift.
//! The step for the other duties is asked of the stepper once and then looked up. Only a sample of the states is
//! kept, which is enough to notice a loop. The walk follows one path, so it never shows that there is no word.

use base::Progress;
use fixedbitset::FixedBitSet;
use logic::{Atom, Lasso};
use rustc_hash::FxHashMap;

use super::{Method, Outcome};
use crate::pace::{Pace, Paused};
use crate::step::Stepper;
use crate::unfolding::{Cube, Duty, Goal, Lit, Role, Unfolding};

/// Past this many different steps or dead ends, looking them up is no gain.
const MAX_MOVES: usize = 1 << 14;
const MAX_DEAD_ENDS: usize = 256;

/// One cycle in this many is a landmark. A loop is noticed that much later.
const SAMPLE: usize = 512;

/// A duty and its negation have neighbouring bits, of which this masks the lower.
const LOWER: u64 = 0x5555_5555_5555_5555;

type Row = Vec<u64>;

fn set(row: &mut [u64], bit: usize) {
    row[bit / 64] |= 1 << (bit % 64);
}

/// Where each duty has its bit.
struct Layout {
    bits: Vec<usize>,
    /// The duties that do nothing but leave the duty two bits below.
    waiting: Row,
}

impl Layout {
    fn new(unfolding: &Unfolding) -> Self {
        let pair = |duty: Duty| unfolding.duties[duty.index()].formula.index() / 2;
        let left_by = |duty: Duty| match unfolding.roles[unfolding.now(duty).variable()] {
            Role::Leaves(left) => Some(left),
            _ => None,
        };
        let mut duties: Vec<_> = (0..unfolding.duties.len()).map(Duty::at).collect();
        let above: FxHashMap<_, _> =
            duties.iter().filter_map(|&duty| Some((pair(left_by(duty)?), pair(duty)))).collect();
        // Operands come first, so each chain is entered at its foot.
        duties.sort_unstable_by_key(|&duty| pair(duty));
        let (mut places, mut bits) = (FxHashMap::default(), vec![0; duties.len()]);
        for &duty in &duties {
            let mut link = Some(pair(duty));
            while let Some(pair) = link.filter(|pair| !places.contains_key(pair)) {
                places.insert(pair, places.len());
                link = above.get(&pair).copied();
            }
            bits[duty.index()] =
                places[&pair(duty)] * 2 + usize::from(unfolding.duties[duty.index()].formula.is_negated());
        }
        let mut waiting = vec![0; places.len() / 32 + 1];
        for duty in duties.into_iter().filter(|&duty| left_by(duty).is_some()) {
            set(&mut waiting, bits[duty.index()]);
        }
        Self { bits, waiting }
    }

    fn row(&self, cube: &[Duty]) -> Row {
        let mut row = vec![0; self.waiting.len()];
        cube.iter().for_each(|duty| set(&mut row, self.bits[duty.index()]));
        row
    }

    fn cube(&self, row: &[u64]) -> Cube {
        let has = |bit: usize| row[bit / 64] >> (bit % 64) & 1 == 1;
        (0..self.bits.len()).filter(|&duty| has(self.bits[duty])).map(Duty::at).collect()
    }
}

/// A step for the duties that do not wait.
struct Move {
    letter: Vec<Atom>,
    next: Row,
    postponed: Vec<Goal>,
}

pub struct Stride<'a> {
    stepper: Stepper<'a>,
    layout: Layout,
    /// That signals which start low may rise. Those that remember the past would otherwise never do so.
    wishes: Vec<Lit>,
    moves: Vec<Move>,
    /// The bytes that the moves hold besides their rows.
    letters: usize,
    moves_by_duties: FxHashMap<Row, Vec<u16>>,
    dead_ends: Vec<Row>,
    state: Row,
    /// The move of each cycle.
    taken: Vec<u16>,
    landmarks: FxHashMap<Row, usize>,
}

impl<'a> Stride<'a> {
    pub fn new(unfolding: &'a Unfolding) -> Self {
        let layout = Layout::new(unfolding);
        let starts_low = unfolding.initial.iter().filter(|&&duty| !unfolding.now(duty).is_positive());
        Self {
            wishes: starts_low.map(|&duty| !unfolding.next(duty)).collect(),
            stepper: Stepper::new(unfolding),
            state: layout.row(&unfolding.initial),
            layout,
            moves: Vec::new(),
            letters: 0,
            moves_by_duties: FxHashMap::default(),
            dead_ends: Vec::new(),
            taken: Vec::new(),
            landmarks: FxHashMap::default(),
        }
    }

    /// Whether a move goes with the duties that have waited.
    fn fits(&self, next: &[u64], waited: &[u64]) -> bool {
        let joined = || next.iter().zip(waited).map(|(next, waited)| next | waited);
        joined().all(|word| word & word >> 1 & LOWER == 0)
            && !self.dead_ends.iter().any(|end| end.iter().zip(joined()).all(|(end, word)| end & !word == 0))
    }

    /// Asks the stepper for a new move. At a dead end, the walk starts again and keeps out of it.
    fn ask(&mut self, active: &[u64], pace: &mut Pace) -> Result<(), Paused> {
        let (unfolding, state) = (self.stepper.unfolding, self.layout.cube(&self.state));
        pace.spend(unfolding.duties.len())?;
        if !self.stepper.solve(&state, &[], &self.wishes, pace)? {
            let cube = self.stepper.blamed(&state);
            self.stepper.forbid(&[], &cube);
            self.dead_ends.push(self.layout.row(&cube));
            self.state = self.layout.row(&unfolding.initial);
            self.taken.clear();
            self.landmarks.clear();
            return Ok(());
        }
        // The move must not lean on duties that wait here, since it will be used where others do.
        let whole = self.stepper.step();
        let others = (0..unfolding.duties.len()).map(Duty::at).filter(|duty| whole.next.binary_search(duty).is_err());
        let within: Vec<_> = others.map(|duty| !unfolding.next(duty)).collect();
        let is_found = self.stepper.solve(&self.layout.cube(active), &within, &[], pace)?;
        let step = if is_found { self.stepper.step() } else { whole };
        self.moves_by_duties.entry(active.to_vec()).or_default().push(self.moves.len() as u16);
        self.letters += (step.letter.capacity() + step.postponed.capacity()) * size_of::<Atom>();
        self.moves.push(Move { letter: step.letter, next: self.layout.row(&step.next), postponed: step.postponed });
        Ok(())
    }

    fn close(&self, loop_start: usize) -> Outcome {
        let mut used = FixedBitSet::with_capacity(self.moves.len());
        self.taken[loop_start..].iter().for_each(|&index| used.insert(index.into()));
        let is_starved = |goal| used.ones().all(|index| self.moves[index].postponed.binary_search(goal).is_ok());
        if self.moves[usize::from(self.taken[loop_start])].postponed.iter().any(is_starved) {
            return Outcome::GaveUp;
        }
        // The loop was entered before its first landmark.
        let period = self.taken.len() - loop_start;
        let early = (0..loop_start).rev().take_while(|&cycle| self.taken[cycle] == self.taken[cycle + period]).count();
        let mut lasso = Lasso::new(self.taken.len() - early, loop_start - early);
        lasso.signals = vec![FixedBitSet::with_capacity(lasso.cycles); self.stepper.unfolding.atoms.len()];
        for (cycle, &index) in self.taken[..lasso.cycles].iter().enumerate() {
            self.moves[usize::from(index)].letter.iter().for_each(|atom| lasso.signals[atom.index()].insert(cycle));
        }
        Outcome::Word(lasso)
    }
}

impl<'a> Method<'a> for Stride<'a> {
    fn run(&mut self, pace: &mut Pace<'a>) -> Result<Outcome, Paused> {
        let (mut active, mut waited) = (self.state.clone(), self.state.clone());
        while self.moves.len() < MAX_MOVES && self.dead_ends.len() < MAX_DEAD_ENDS {
            pace.spend(self.state.len() + self.dead_ends.len())?;
            let mut carry = 0;
            let words = self.state.iter().zip(&self.layout.waiting).zip(active.iter_mut().zip(&mut waited));
            for ((word, waiting), (active, waited)) in words.rev() {
                (*active, *waited) = (word & !waiting, (word & waiting) >> 2 | carry);
                carry = (word & waiting) << 62;
            }
            let known = self.moves_by_duties.get(&active).map_or(&[][..], |moves| moves);
            let Some(&index) = known.iter().find(|&&index| self.fits(&self.moves[usize::from(index)].next, &waited))
            else {
                self.ask(&active, pace)?;
                continue;
            };
            for ((word, next), waited) in self.state.iter_mut().zip(&self.moves[usize::from(index)].next).zip(&waited) {
                *word = next | waited;
            }
            self.taken.push(index);
            if let Some(&loop_start) = self.landmarks.get(&self.state) {
                return Ok(self.close(loop_start));
            }
            if self.taken.len().is_multiple_of(SAMPLE) {
                self.landmarks.insert(self.state.clone(), self.taken.len());
            }
        }
        Ok(Outcome::GaveUp)
    }

    fn progress(&self) -> Progress {
        let cycles = self.taken.len() as u64;
        Progress { states: cycles, transitions: cycles, depth: cycles, bytes: 0 }
    }

    fn bytes(&self) -> usize {
        let rows = self.landmarks.len() + 2 * self.moves.len();
        let lasso = self.taken.len() * self.stepper.unfolding.atoms.len() / 8;
        self.stepper.bytes()
            + self.letters
            + rows * (80 + size_of_val(&self.state[..]))
            + self.taken.capacity() * 2
            + lasso
    }
}
