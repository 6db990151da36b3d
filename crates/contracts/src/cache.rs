//! Answers from earlier runs, one file for each group of obligations.
//!
//! The cache only ever saves time. A file that is missing, damaged or cannot be written is no error.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::proof::Key;

/// Past either limit, the entries that were used longest ago are removed until half of it is left.
const MAX_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 100_000;

/// A larger entry is not kept.
const MAX_ENTRY_BYTES: u64 = MAX_BYTES / 16;

/// Entries lie in this many folders, so that keeping to the limits looks at only a share of them.
const SHELVES: u8 = 64;

/// The answer to one question. There is none for `unknown`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Known {
    Unsatisfiable,
    /// A lasso, with the cycles in which each atom is true.
    Word {
        cycles: usize,
        loop_start: usize,
        signals: Vec<Vec<usize>>,
    },
    /// The runs of a Behavior Annex that break its contract. With none, it holds.
    Runs(Vec<crate::leaf::SavedRun>),
}

pub(crate) struct Cache {
    folder: PathBuf,
    has_grown: [bool; SHELVES as usize],
}

/// It covers the name too, so that no entry can stand in for another.
fn checksum(name: &Key, content: &[u8]) -> Key {
    blake3::keyed_hash(name, content).into()
}

/// No other version of archcheck shares an entry.
fn name(key: &Key) -> Key {
    blake3::keyed_hash(key, env!("CARGO_PKG_VERSION").as_bytes()).into()
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, has_grown: [false; SHELVES as usize] }
    }

    fn shelf(&self, number: u8) -> PathBuf {
        self.folder.join(format!("{:02}", number % SHELVES))
    }

    fn path(&self, name: &Key) -> PathBuf {
        self.shelf(name[0]).join(blake3::Hash::from(*name).to_hex().as_str())
    }

    pub fn load(&self, key: &Key) -> Option<Vec<(Key, Known)>> {
        let (name, path) = (name(key), self.path(&name(key)));
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MAX_ENTRY_BYTES)?;
        let bytes = fs::read(&path).ok()?;
        let (_, content) = bytes.split_first_chunk().filter(|(sum, content)| **sum == checksum(&name, content))?;
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        serde_json::from_slice(content).ok()
    }

    /// The file appears whole, so another run may read or write it at the same time.
    pub fn store(&mut self, key: &Key, answers: &[(Key, &Known)]) -> io::Result<()> {
        let (name, content) = (name(key), serde_json::to_vec(answers)?);
        if content.len() as u64 > MAX_ENTRY_BYTES - name.len() as u64 {
            return Ok(());
        }
        let shelf = self.shelf(name[0]);
        if !std::mem::replace(&mut self.has_grown[usize::from(name[0] % SHELVES)], true) {
            fs::create_dir_all(&shelf)?;
        }
        let mut draft = tempfile::NamedTempFile::new_in(shelf)?;
        draft.write_all(&[&checksum(&name, &content)[..], &content].concat())?;
        draft.persist(self.path(&name))?;
        Ok(())
    }

    pub fn trim(&self) {
        for number in (0..SHELVES).filter(|&number| self.has_grown[usize::from(number)]) {
            let _ = trim(self.shelf(number), MAX_BYTES / u64::from(SHELVES), MAX_ENTRIES / usize::from(SHELVES));
        }
    }
}

fn trim(shelf: PathBuf, max_bytes: u64, max_entries: usize) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().ok()?;
        Some((std::cmp::Reverse(file.modified().ok()?), file.len(), entry.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shelf)?.flatten().filter_map(describe).collect();
    if files.len() <= max_entries && files.iter().map(|file| file.1).sum::<u64>() <= max_bytes {
        return Ok(());
    }
    files.sort();
    let mut total = 0;
    for (at, (_, bytes, path)) in files.into_iter().enumerate() {
        total += bytes;
        if at >= max_entries / 2 || total > max_bytes / 2 {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_full_shelf_keeps_what_was_used_last() {
        for (max_bytes, max_entries) in [(u64::MAX, 6), (60, usize::MAX)] {
            let shelf = tempfile::tempdir().unwrap();
            for age in 0..8 {
                let mut file = File::create(shelf.path().join(age.to_string())).unwrap();
                file.write_all(&[0; 10]).unwrap();
                file.set_modified(SystemTime::now() - Duration::from_secs(100 * age)).unwrap();
            }
            trim(shelf.path().into(), max_bytes, max_entries).unwrap();
            let left: Vec<_> = (0..8).filter(|age| shelf.path().join(age.to_string()).exists()).collect();
            assert_eq!(left, [0, 1, 2]);
        }
    }
}
