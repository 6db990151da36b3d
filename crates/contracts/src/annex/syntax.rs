//! Reads the text of one AGCL annex. An error costs only its own statement.

use std::rc::Rc;

use base::{Diagnostic, Span};

use super::clause::{self, Written};

const OUTER: [&str; 5] = ["viewpoint", "enforce", "behaviour", "behavior", "contract"];
const INNER: [&str; 3] = ["assumption", "guarantee", "end"];

#[derive(Clone)]
pub(crate) struct Word {
    pub text: String,
    pub span: Span,
}

impl Word {
    /// The same for all its spellings.
    pub fn key(&self) -> String {
        self.text.to_lowercase()
    }
}

pub(super) enum Statement {
    Viewpoint(Word),
    Enforce(Word),
    Behaviour(Span, Vec<Rc<Written>>),
    Contract { viewpoint: Word, assumption: Vec<Rc<Written>>, guarantee: Vec<Rc<Written>> },
}

struct Reader<'t> {
    /// The whole file.
    text: &'t str,
    /// What is left of the annex.
    rest: Span,
    /// Where the last token ended.
    last_end: u32,
    errors: &'t mut Vec<Diagnostic>,
}

pub(super) fn parse(text: &str, body: Span, errors: &mut Vec<Diagnostic>) -> Vec<Statement> {
    let mut reader = Reader { text, rest: body, last_end: body.start, errors };
    let mut statements = Vec::new();
    while let Some(word) = reader.take() {
        match &*word.key() {
            "viewpoint" => statements.extend(reader.names().into_iter().map(Statement::Viewpoint)),
            "enforce" => statements.extend(reader.names().into_iter().map(Statement::Enforce)),
            "behaviour" | "behavior" => statements.push(Statement::Behaviour(word.span, reader.formula())),
            "contract" => statements.extend(reader.contract()),
            "assumption" | "guarantee" => {
                let error = Diagnostic::error(format!("`{}` stands outside a contract", word.text)).at(word.span);
                reader.errors.push(error.help("put it between `contract VIEWPOINT` and `end VIEWPOINT;`"));
                reader.formula();
            }
            _ => {
                reader.unexpected(&word, &OUTER, "`viewpoint`, `enforce`, `behaviour` or `contract`");
                // The clauses that follow are then no further errors.
                if base::nearest(&word.text, ["contract"]).is_some() {
                    statements.extend(reader.contract());
                } else {
                    reader.skip_statement();
                }
            }
        }
    }
    statements
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_keyword(token: &str) -> bool {
    OUTER.iter().chain(&INNER).any(|word| word.eq_ignore_ascii_case(token))
}

impl<'t> Reader<'t> {
    /// The next word, quoted text or single sign. It is empty at the end.
    fn peek(&mut self) -> &'t str {
        let mut rest = self.text[self.rest.range()].trim_start();
        while rest.starts_with("--") {
            rest = rest.trim_start_matches(|c| c != '\n' && c != '\r').trim_start();
        }
        self.rest.start = self.rest.end - rest.len() as u32;
        let length = match rest.chars().next() {
            None => 0,
            Some('"') => rest[1..].find(['"', '\n', '\r']).map_or(1, |at| at + 2),
            Some(first) if is_in_word(first) => rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()),
            Some(first) => first.len_utf8(),
        };
        &rest[..length]
    }

    fn take(&mut self) -> Option<Word> {
        let text = Some(self.peek()).filter(|token| !token.is_empty())?;
        let span = Span { end: self.rest.start + text.len() as u32, ..self.rest };
        (self.rest.start, self.last_end) = (span.end, span.end);
        Some(Word { text: text.into(), span })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek().eq_ignore_ascii_case(token) && self.take().is_some()
    }

    fn missing(&mut self, what: &str, help: &str) {
        let here = Span { start: self.last_end, end: self.last_end, ..self.rest };
        self.errors.push(Diagnostic::error(format!("{what} is missing here")).at(here).help(help));
    }

    fn unexpected(&mut self, word: &Word, allowed: &[&str], list: &str) {
        let error = Diagnostic::error(format!("expected {list}, found `{}`", word.text)).at(word.span);
        let begins_alike = |meant: &&&str| word.key().get(..4).is_some_and(|start| meant.starts_with(start));
        let error = match allowed.iter().find(begins_alike) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")),
            None => error,
        };
        self.errors.push(error.suggest(&word.text, allowed));
    }

    fn name(&mut self) -> Option<Word> {
        let token = self.peek();
        if token.starts_with(char::is_alphabetic) && !is_keyword(token) {
            return self.take();
        }
        self.missing("the name of a viewpoint", "write one, such as `normal_operation`");
        None
    }

    fn names(&mut self) -> Vec<Word> {
        let mut names = Vec::from_iter(self.name());
        while self.eat(",") {
            names.extend(self.name());
        }
        self.end_statement();
        names
    }

    fn end_statement(&mut self) {
        if !self.eat(";") {
            self.missing("a `;`", "end each statement with one");
            self.skip_statement();
        }
    }

    /// Moves to the end of a formula: a `;` outside the braces of a sequence, or the start of another statement.
    fn skip_formula(&mut self) {
        let (mut depth, mut names_a_port) = (0_usize, false);
        loop {
            match self.peek() {
                "" => return,
                ";" if depth == 0 => return,
                "{" => depth += 1,
                "}" => depth = depth.saturating_sub(1),
                token if is_keyword(token) && !names_a_port => return,
                _ => {}
            }
            names_a_port = self.take().is_some_and(|word| ["in", "out", ".", ":"].contains(&&*word.key()));
        }
    }

    fn skip_statement(&mut self) {
        self.skip_formula();
        self.eat(";");
    }

    fn formula(&mut self) -> Vec<Rc<Written>> {
        let (start, errors_before, mut clauses) = (self.last_end, self.errors.len(), Vec::new());
        self.skip_formula();
        if let Some(formula) =
            logic::parse_formula(self.text, Span { start, end: self.last_end, ..self.rest }, self.errors)
        {
            clause::check(&formula, self.errors);
            clause::split(&formula, false, &mut clauses);
        }
        if !self.eat(";") && self.errors.len() == errors_before {
            self.missing("a `;`", "end each formula with one");
        }
        clauses
    }

    fn contract(&mut self) -> Option<Statement> {
        let viewpoint = self.name();
        let (mut assumption, mut guarantee, mut is_empty) = (Vec::new(), Vec::new(), true);
        let closing =
            format!("close the contract with `end {};`", viewpoint.as_ref().map_or("NAME", |name| &name.text));
        while !self.eat("end") {
            let token = self.peek();
            let ends = OUTER.iter().any(|word| word.eq_ignore_ascii_case(token));
            let Some(word) = (!ends).then(|| self.take()).flatten() else {
                self.missing("`end`", &closing);
                return Some(Statement::Contract { viewpoint: viewpoint?, assumption, guarantee });
            };
            is_empty = false;
            match &*word.key() {
                "assumption" => assumption.extend(self.formula()),
                "guarantee" => guarantee.extend(self.formula()),
                other => {
                    self.unexpected(&word, &INNER, "`assumption`, `guarantee` or `end`");
                    if other != ";" {
                        self.skip_statement();
                    }
                }
            }
        }
        if is_empty {
            self.missing("a guarantee", "write `guarantee FORMULA;` before `end`");
        }
        if self.peek() != ";"
            && let (Some(last), Some(first)) = (self.name(), &viewpoint)
            && last.key() != first.key()
        {
            let error = Diagnostic::error(format!("the contract `{}` ends with `{}`", first.text, last.text));
            self.errors.push(error.at(last.span).help(closing));
        }
        self.end_statement();
        Some(Statement::Contract { viewpoint: viewpoint?, assumption, guarantee })
    }
}
