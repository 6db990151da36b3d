//! The dialogue of `simulate`. It runs on standard error, so that standard output has the report alone.

use std::io::{self, BufRead, IsTerminal, Write};

use render::{Text, harmless};
use workspace::{Offer, Simulation};

const HELP: &str = "  N          take the step with that number; Enter takes the only one
  back [N]   take back one step, or N
  random [N] take one step at random, or N
  values [P] show the state, or the part whose names contain P
  trace      show the steps so far
  list       list all possible steps
  quit       end, and print the run
  A first letter is enough.";

/// The most steps that are listed unasked.
const MAX_LISTED: usize = 40;

/// Reads commands until `quit` or the end of the input. Unless `shows_menus`, it only speaks up about a bad command.
pub fn converse(simulation: &mut Simulation<'_>, shows_menus: bool) -> io::Result<()> {
    let mut text = crate::output::text(io::stderr());
    let is_typed = io::stdin().is_terminal();
    let commands = |line: Vec<u8>| -> Vec<String> {
        let line = String::from_utf8_lossy(&line);
        let parts = line.trim_start_matches('\u{FEFF}').trim().split('\r').map(str::trim);
        // Only at the keyboard does an empty line take a step.
        parts.filter(|part| is_typed || !part.is_empty()).map(String::from).collect()
    };
    let mut lines = io::stdin().lock().split(b'\n').map_while(Result::ok).flat_map(commands);
    let (mut offers, mut has_moved) = (Vec::new(), true);
    if is_typed {
        writeln!(text.out, "Type the number of a step to take it, or `help`.")?;
    }
    loop {
        if has_moved {
            offers = simulation.offers();
        }
        if shows_menus {
            if has_moved {
                menu(&mut text, simulation, &offers)?;
            }
            write!(text.out, "step {}> ", simulation.depth())?;
        }
        text.out.flush()?;
        let line = lines.next();
        let command = line.as_deref().unwrap_or("quit");
        if shows_menus && (!is_typed || line.is_none()) {
            writeln!(text.out, "{}", harmless(command))?;
        }
        match obey(command, simulation, &offers, &mut text)? {
            Then::Quit => return text.out.flush(),
            Then::Moved => has_moved = true,
            Then::Stayed => has_moved = false,
            Then::Refused(cause) => {
                writeln!(text.out, "  {}", harmless(&cause))?;
                has_moved = false;
                // A script cannot see the complaint, so its later commands would mean something else.
                if !is_typed {
                    simulation.refuse(format!("the command `{command}` cannot be followed: {cause}"));
                    return text.out.flush();
                }
            }
        }
    }
}

enum Then {
    Quit,
    Moved,
    Stayed,
    Refused(String),
}

fn menu(text: &mut Text<impl Write>, simulation: &Simulation<'_>, offers: &[Offer]) -> io::Result<()> {
    match simulation.error() {
        Some(error) => text.error(&error),
        None if offers.is_empty() => writeln!(text.out, "  no step is possible"),
        None if offers.len() <= MAX_LISTED => text.offers(offers),
        None => {
            text.offers(&offers[..MAX_LISTED])?;
            writeln!(text.out, "  and {} more, which `list` shows", offers.len() - MAX_LISTED)
        }
    }
}

fn obey(
    line: &str,
    simulation: &mut Simulation<'_>,
    offers: &[Offer],
    text: &mut Text<impl Write>,
) -> io::Result<Then> {
    let line = line.to_lowercase();
    let (word, argument) =
        line.split_once(char::is_whitespace).map_or((&*line, ""), |(word, rest)| (word, rest.trim()));
    let is = |command: &str| !word.is_empty() && command.starts_with(word);
    let times = if argument.is_empty() { Ok(1) } else { argument.parse::<usize>() };
    let number = if line.is_empty() && offers.len() == 1 { Ok(1) } else { line.parse::<usize>() };
    let depth = simulation.depth();
    match (number, times) {
        (Ok(number), _) if let Some(offer) = offers.get(number.wrapping_sub(1)) => simulation.take(offer),
        (Ok(_), _) if offers.is_empty() => return Ok(Then::Refused("no step is possible; try `back`".into())),
        (Ok(_), _) => return Ok(Then::Refused(format!("the steps here are numbered 1 to {}", offers.len()))),
        (_, Ok(times)) if is("back") => {
            if (0..times).take_while(|_| simulation.back()).count() == 0 {
                return Ok(Then::Refused("there is no step to take back".into()));
            }
        }
        (_, Ok(times)) if is("random") => {
            simulation.walk(times);
            text.steps(depth + 1, &simulation.steps(depth).collect::<Vec<_>>())?;
            writeln!(text.out)?;
        }
        _ if is("quit") || is("exit") => return Ok(Then::Quit),
        _ => {
            match word {
                "" => {}
                _ if is("trace") => text.steps(1, &simulation.steps(0).collect::<Vec<_>>())?,
                _ if is("list") => text.offers(offers)?,
                _ if is("help") || word == "?" => writeln!(text.out, "{HELP}")?,
                _ if is("values") => {
                    text.values(simulation.values().iter().filter(|(name, _)| name.to_lowercase().contains(argument)))?;
                }
                _ => return Ok(Then::Refused("that is no command; `help` lists them".into())),
            }
            return Ok(Then::Stayed);
        }
    }
    Ok(Then::Moved)
}
