//! Reads a line at a time. A label is whatever stands between the first comma and the last.

use automata::{Action, ActionId, Automaton, Builder, Kind, Modality, StateId, TAU};
use base::{Diagnostic, FileId, Span};
use rustc_hash::FxHashMap;

/// A file with more faulty lines is most likely something else.
const MOST_ERRORS: usize = 50;

/// So many states may be declared beyond those that the transitions can name.
const MOST_UNUSED_STATES: usize = 1 << 20;

const SHORTEST_LINE: usize = "(0,a,0)".len();

/// `name` becomes the automaton's.
pub fn read(file: FileId, text: &str, name: &str) -> (Option<Automaton>, Vec<Diagnostic>) {
    let mut reader = Reader::new(file, text, name, false);
    let mut automaton = reader.read();
    if let Some(warning) = reader.ambiguity.take() {
        reader = Reader::new(file, text, name, true);
        automaton = reader.read();
        reader.diagnostics.push(warning);
    }
    (automaton, reader.diagnostics)
}

struct Reader<'t> {
    file: FileId,
    text: &'t str,
    builder: Builder,
    states: usize,
    /// By their text in the file, quotes and padding included.
    labels: FxHashMap<&'t str, ActionId>,
    /// The first label of each action.
    spellings: Vec<&'t str>,
    /// Whether a final `!` is a part of the name, as it has to be in a file that has both `a` and `a!`.
    keeps_marks: bool,
    ambiguity: Option<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
}

/// The lines that are not blank, without their padding.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| trim(&text[std::mem::replace(&mut start, end + 1)..end])).filter(|line| !line.is_empty())
}

/// Most fields have no padding, and this tells so from two bytes.
#[inline]
fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

/// The three fields between a pair of parentheses.
#[inline]
fn fields(text: &str) -> Option<[&str; 3]> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    let (first, last) = (inside.bytes().position(|byte| byte == b',')?, inside.bytes().rposition(|byte| byte == b',')?);
    Some([&inside[..first], inside.get(first + 1..last)?, &inside[last + 1..]])
}

impl<'t> Reader<'t> {
    fn new(file: FileId, text: &'t str, name: &str, keeps_marks: bool) -> Self {
        let (labels, spellings, diagnostics) = Default::default();
        let builder = Builder::new(name);
        Self { file, text, builder, states: 0, labels, spellings, keeps_marks, ambiguity: None, diagnostics }
    }

    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start, start + part.len())
    }

    #[cold]
    fn error<T>(&mut self, part: &str, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        let error = match part {
            _ if part.starts_with("<<<<<<<") || part.starts_with("=======") || part.starts_with(">>>>>>>") => {
                Diagnostic::error("this is a Git conflict marker").help("finish the merge first")
            }
            _ if part.contains(['\u{FFFD}', '\0']) => {
                Diagnostic::error("this text is not valid UTF-8").help("save the file as UTF-8")
            }
            _ => Diagnostic::error(message).help(help),
        };
        self.diagnostics.push(error.at(self.span(part)));
        None
    }

    fn read(&mut self) -> Option<Automaton> {
        let mut lines = lines(self.text);
        let header = lines.next().unwrap_or(&self.text[..0]);
        let keyword = header.get(..3).filter(|word| word.eq_ignore_ascii_case("des"));
        let Some([initial, transitions, states]) = keyword.and_then(|_| fields(header[3..].trim())) else {
            let help = "an Aldebaran file starts with `des (initial state, transitions, states)`";
            return self.error(header, "expected a header such as `des (0, 5, 3)`", help);
        };
        let (announced, declared) = (self.number(transitions), self.number(states));
        let (announced, declared) = announced.zip(declared)?;
        // No allocation rests on the header alone.
        let room = announced.min(self.text.len() / SHORTEST_LINE);
        self.states = declared.min(u32::MAX as usize);
        self.builder.reserve(room);
        let initial = self.state(initial);
        let mut found = 0;
        for line in lines {
            found += 1;
            if self.transition(line).is_none() && self.diagnostics.len() >= MOST_ERRORS {
                return self.error(
                    line,
                    format!("reading stops after {MOST_ERRORS} errors"),
                    "the rest is not checked",
                );
            }
        }
        if found != announced && self.diagnostics.is_empty() {
            let help = if found < announced { "was the file cut short?" } else { "correct the header" };
            let message = format!("the header announces {announced} transitions, and the file has {found}");
            self.error::<()>(transitions.trim(), message, help);
        }
        if declared > 2 * found + MOST_UNUSED_STATES {
            let message =
                format!("the header announces {declared} states, far more than {found} transitions can reach");
            self.error::<()>(states.trim(), message, "number the states from 0, without gaps");
        }
        let initial = initial.filter(|_| self.diagnostics.is_empty())?;
        let mut builder = std::mem::take(&mut self.builder);
        builder.infer_signature();
        builder.add_states(declared);
        builder.mark_initial(initial);
        Some(builder.finish())
    }

    #[inline]
    fn transition(&mut self, line: &'t str) -> Option<()> {
        let Some([source, label, target]) = fields(line) else {
            return self.error(line, "expected a transition such as `(0, \"label\", 1)`", "each line has one");
        };
        let source = self.state(source);
        let action = self.labels.get(label).copied().or_else(|| self.new_label(label));
        let target = self.state(target);
        self.builder.transition(source?, action?, Modality::Must, target?);
        Some(())
    }

    #[inline]
    fn number(&mut self, field: &str) -> Option<usize> {
        let digits = trim(field);
        match digits.parse() {
            Ok(number) => Some(number),
            Err(_) if digits.contains('/') => {
                self.error(digits, "probabilistic transitions are not supported", "give one state here")
            }
            Err(_) if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                self.error(digits, "this number is too large", "states are numbered from 0, without gaps")
            }
            Err(_) => self.error(digits, "expected a number", "states and counts are whole numbers, from 0"),
        }
    }

    #[inline]
    fn state(&mut self, field: &str) -> Option<StateId> {
        match (self.number(field)?, self.states) {
            (state, states) if state < states => Some(StateId::at(state)),
            (state, states) => {
                let help = format!("the header announces {states} states, which are numbered from 0");
                self.error(field.trim(), format!("there is no state {state}"), help)
            }
        }
    }

    #[cold]
    fn new_label(&mut self, field: &'t str) -> Option<ActionId> {
        let written = field.trim();
        let label = match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inside) => inside,
            None if written.starts_with(['"', '“', '„']) || written.ends_with('"') && !written.contains(' ') => {
                return self.error(written, "the quotes of this label do not match", "put a plain `\"` at each end");
            }
            None => written,
        };
        if label.is_empty() || label.contains('\u{FFFD}') {
            return self.error(written, "the label is empty", "the internal action is `tau` or `i`");
        }
        let marked = |mark| label.strip_suffix(mark).filter(|name| !name.is_empty());
        let action = self.builder.action(match (marked('?'), marked('!')) {
            _ if label == "i" || label == TAU => Action::new(TAU, Kind::Internal),
            (Some(name), _) => Action::new(name, Kind::Input),
            (_, Some(name)) if !self.keeps_marks => Action::new(name, Kind::Output),
            _ => Action::new(label, Kind::Output),
        });
        match self.spellings.get(action.index()) {
            None => self.spellings.push(label),
            Some(&other) if other != label && (label.ends_with('!') || other.ends_with('!')) => {
                let message =
                    format!("the file has both `{other}` and `{label}`, so each `!` in it counts as a part of a name");
                self.ambiguity = Some(Diagnostic::warning(message).at(self.span(written)));
            }
            Some(_) => {}
        }
        self.builder.spell(action, label);
        self.labels.insert(field, action);
        Some(action)
    }
}
