//! Parses files from memory on one thread, for `bench/aadl.py`. It prints their size in bytes, the seconds that
//! parsing takes with annexes kept as text, and those with Behavior Annexes parsed too: the medians of 21 runs.
//!
//!     cargo run --release -p archcheck-aadl-syntax --example parse -- FILE...

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use base::{FileId, Sources};

fn main() -> Result<(), String> {
    let mut sources = Sources::default();
    let read = |path| sources.read(&PathBuf::from(path)).map_err(|error| error.message);
    let files: Vec<FileId> = std::env::args_os().skip(1).map(read).collect::<Result<_, _>>()?;
    let [core, whole] = [false, true].map(|with_annexes| {
        let mut seconds = [(); 21].map(|()| {
            let started = Instant::now();
            for &file in &files {
                let (tree, _) = black_box(aadl_syntax::parse(file, &sources.file(file).text));
                black_box(with_annexes.then(|| aadl_syntax::behavior::diagnostics(&tree)));
            }
            started.elapsed().as_secs_f64()
        });
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    });
    println!("{} {core} {whole}", files.iter().map(|&file| sources.file(file).text.len()).sum::<usize>());
    Ok(())
}
