//! Parses every `.aadl` file under a folder on one thread, and prints the speed. `--errors` lists what is wrong.
//!
//!     cargo run --release -p archcheck-aadl-syntax --example parse -- FOLDER

use std::path::Path;
use std::time::Instant;

use base::{FileId, Sources};

fn read(path: &Path, sources: &mut Sources, files: &mut Vec<FileId>) -> std::io::Result<()> {
    if path.is_dir() {
        for entry in path.read_dir()? {
            read(&entry?.path(), sources, files)?;
        }
    } else if path.extension().is_some_and(|extension| extension == "aadl") {
        files.push(sources.read(path).map_err(|error| std::io::Error::other(error.message))?);
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    let folder = std::env::args().nth(1).unwrap_or(".".into());
    let (mut sources, mut files) = (Sources::default(), Vec::new());
    read(Path::new(&folder), &mut sources, &mut files)?;
    let parse = |file: &FileId| aadl_syntax::parse(*file, &sources.file(*file).text).1;

    if std::env::args().any(|argument| argument == "--errors") {
        for error in files.iter().flat_map(parse) {
            let span = error.span.expect("a syntax error has a place");
            println!("{}:{}: {}", sources.file(span.file).name, sources.position(span).line, error.message);
        }
        return Ok(());
    }
    let megabytes = files.iter().map(|&file| sources.file(file).text.len()).sum::<usize>() as f64 / 1e6;
    let mut seconds = [0.0; 9].map(|_| {
        let started = Instant::now();
        files.iter().for_each(|file| drop(parse(file)));
        started.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    println!("{} files, {megabytes:.1} MB: {:.0} MB/s (median of 9 runs)", files.len(), megabytes / seconds[4]);
    Ok(())
}
