//! Whole properties: one alone, or the list in a property file or an annex.

use std::collections::HashSet;

use base::{Diagnostic, Span};

use crate::Formula;
use crate::lexer::Kind;
use crate::parser::{Level, Parsed, Parser};

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Option<String>,
    pub formula: Formula,
}

/// Reads `formula` or `name: formula` from `span` of a file's `text`.
pub fn parse_one(text: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Property> {
    let mut parser = Parser::new(text, span, diagnostics);
    let name = parser.label();
    let parsed = parser.formula(Level::Implication).and_then(|formula| {
        parser.eat(Kind::Semicolon);
        parser.expect(Kind::End, "an operator or the end")?;
        Ok(Property { name, formula })
    });
    parsed.map_err(|error| diagnostics.push(error)).ok()
}

/// Reads any number of `name: formula;`, each perhaps after the word `property`. An error costs only its own entry.
pub fn parse_list(text: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Vec<Property> {
    let mut parser = Parser::new(text, span, diagnostics);
    let mut properties = Vec::new();
    let mut names = HashSet::new();
    while parser.peek(0).kind != Kind::End {
        match parser.entry(&mut names) {
            Ok(property) => properties.push(property),
            Err(error) => {
                parser.diagnostics.push(error);
                while parser.peek(0).kind != Kind::End && parser.label_length().is_none() {
                    parser.bump();
                }
            }
        }
    }
    properties
}

impl Parser<'_> {
    /// How many tokens the `name:` or `property name:` at hand has.
    fn label_length(&self) -> Option<usize> {
        let is_label = |at| {
            matches!(self.peek(at).kind, Kind::Word | Kind::Text)
                && [1, 2].map(|more| self.peek(at + more).kind == Kind::Colon) == [true, false]
        };
        let keyword = usize::from(self.peek(0).is("property") && is_label(1));
        // `in port:signal` is a step, not a name.
        (is_label(keyword) && !self.previous().is_any(&["in", "out"])).then_some(keyword + 2)
    }

    fn label(&mut self) -> Option<String> {
        let length = self.label_length()?;
        let name = self.peek(length - 2).text.trim_matches('"').to_owned();
        for _ in 0..length {
            self.bump();
        }
        Some(name)
    }

    fn entry(&mut self, names: &mut HashSet<String>) -> Parsed<Property> {
        let start = self.peek(0).span;
        let Some(name) = self.label() else {
            let error = self.expected("the name of a property");
            self.bump();
            return Err(if error.help.is_some() { error } else { error.help("write `name: formula;`") });
        };
        if !names.insert(name.to_lowercase()) {
            let error = Diagnostic::error(format!("two properties are called `{name}`"));
            self.diagnostics.push(error.at(start.to(self.previous().span)).help("rename one"));
        }
        self.until_ends = false;
        let formula = self.formula(Level::Implication)?;
        if !self.eat(Kind::Semicolon) && self.peek(0).kind != Kind::End {
            return Err(self.expected("an operator or `;`"));
        }
        Ok(Property { name: Some(name), formula })
    }
}
