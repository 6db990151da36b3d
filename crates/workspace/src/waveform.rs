//! Boolean signals over cycles: the evidence for a formula or a contract.

use logic::{Atom, Lasso};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

#[derive(Debug)]
pub struct Waveform {
    pub names: Vec<String>,
    /// The cycle that follows the last. With none, the cycles make the point whatever follows.
    pub loop_start: Option<usize>,
    /// The last cycle stands for the time in which a Behavior Annex ends no job.
    pub is_idle: bool,
    lasso: Lasso,
}

impl Waveform {
    pub(crate) fn new(names: Vec<String>, lasso: Lasso) -> Self {
        Self { names, loop_start: Some(lasso.loop_start), is_idle: false, lasso }
    }

    /// At least 1.
    pub fn cycles(&self) -> usize {
        self.lasso.cycles
    }

    pub fn get(&self, signal: usize, cycle: usize) -> bool {
        self.lasso.get(Atom::at(signal), cycle)
    }

    pub fn is_ever_true(&self, signal: usize) -> bool {
        self.lasso.signals.get(signal).is_some_and(|cycles| !cycles.is_clear())
    }
}

/// The parts of a waveform in the form of a trace, whose states are the cycles.
enum Piece<'w> {
    /// The values in a cycle, less those that are as in an earlier one.
    Values(&'w Waveform, usize, Option<usize>),
    Steps(&'w Waveform),
    Step(&'w Waveform, usize, usize),
}

impl Serialize for Piece<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Values(wave, cycle, before) => {
                let all = wave.names.iter().enumerate().map(|(at, name)| (at, name, wave.get(at, cycle)));
                let changed = all.filter(|&(at, _, value)| before.is_none_or(|before| wave.get(at, before) != value));
                out.collect_map(changed.map(|(_, name, value)| (name, value)))
            }
            Self::Steps(wave) => {
                let targets = (1..wave.cycles()).chain(wave.loop_start);
                out.collect_seq(targets.enumerate().map(|(from, to)| Self::Step(wave, from, to)))
            }
            Self::Step(wave, from, to) => {
                let mut map = out.serialize_map(Some(2))?;
                map.serialize_entry("label", "next")?;
                map.serialize_entry("changes", &Self::Values(wave, to, Some(from)))?;
                map.end()
            }
        }
    }
}

impl Serialize for Waveform {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("initial", &Piece::Values(self, 0, None))?;
        map.serialize_entry("steps", &Piece::Steps(self))?;
        if let Some(cycle) = self.loop_start {
            map.serialize_entry("loop", &cycle)?;
        }
        if self.is_idle {
            map.serialize_entry("stuck", &true)?;
        }
        map.end()
    }
}
