//! Tells of a long search: on one line of a terminal, and elsewhere on a new line now and then.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base::{Budget, Progress};
use indicatif::{ProgressBar, ProgressStyle};
use render::grouped;

const QUIET_ON_A_TERMINAL: Duration = Duration::from_millis(300);
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct ProgressLine(Mutex<Shown>);

enum Shown {
    /// It is made when first needed.
    Bar(Option<ProgressBar>),
    /// When the next line is due.
    Lines(Duration),
}

impl ProgressLine {
    pub fn attach(budget: &mut Budget) -> Arc<Self> {
        let redraws = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        let line = Arc::new(Self(Mutex::new(if redraws { Shown::Bar(None) } else { Shown::Lines(FIRST_LINE) })));
        let (shared, started) = (line.clone(), budget.started);
        budget.on_progress = Some(Arc::new(move |progress| shared.update(progress, started.elapsed())));
        line
    }

    fn update(&self, Progress { states, transitions, depth, bytes }: Progress, elapsed: Duration) {
        let [states, transitions, depth] = [states, transitions, depth].map(grouped);
        let (seconds, memory) = (elapsed.as_secs(), bytesize::ByteSize(bytes));
        let text = format!("{seconds} s: {states} states, {transitions} transitions, depth {depth}, {memory}");
        match self.0.lock().as_deref_mut() {
            Ok(Shown::Bar(bar)) if elapsed > QUIET_ON_A_TERMINAL => {
                let style = || ProgressStyle::with_template("{wide_msg}").expect("the template is fixed");
                bar.get_or_insert_with(|| ProgressBar::new_spinner().with_style(style())).set_message(text);
            }
            Ok(Shown::Lines(due)) if elapsed > *due => {
                *due = elapsed + elapsed.min(LONGEST_PAUSE);
                let _ = writeln!(io::stderr(), "{text}");
            }
            _ => {}
        }
    }

    pub fn clear(&self) {
        if let Ok(Shown::Bar(Some(bar))) = self.0.lock().as_deref() {
            bar.finish_and_clear();
        }
    }
}
