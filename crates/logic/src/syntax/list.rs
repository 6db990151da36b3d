//! Whole properties: one alone, or the list in a property file or an annex.

use std::collections::HashSet;

use base::{Diagnostic, Span};

use super::infix::Level;
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::Formula;

#[derive(Clone, Debug)]
pub struct Property {
    pub name: Option<String>,
    pub formula: Formula,
}

/// Reads `formula` or `name: formula` from `span` of a file's `text`.
pub fn parse_one(text: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Property> {
    Parser::new(text, span, diagnostics).labelled()
}

/// Like [`parse_one`], for a formula that has no model, so that nothing else checks its names.
pub fn parse_free(text: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Property> {
    let mut parser = Parser::new(text, span, diagnostics);
    parser.is_property = false;
    parser.labelled()
}

/// Reads one formula, with no name before it, that fills `span`.
pub fn parse_formula(text: &str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> Option<Formula> {
    Parser::new(text, span, diagnostics).rest()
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
                    // A fusion would pass for the name of the next property.
                    parser.skip(if parser.peek(0).kind == Kind::OpenBrace {
                        parser.peek(0).group.tokens.max(1) as usize
                    } else {
                        1
                    });
                }
            }
        }
    }
    properties
}

impl Parser<'_> {
    fn whole(&mut self) -> Parsed {
        let mut formula = self.formula(Level::Implication)?;
        formula.read_as_condition();
        Ok(formula)
    }

    fn labelled(&mut self) -> Option<Property> {
        Some(Property { name: self.label(), formula: self.rest()? })
    }

    fn rest(&mut self) -> Option<Formula> {
        let parsed = self.whole().and_then(|formula| {
            self.eat(Kind::Semicolon);
            self.expect(Kind::End, "an operator or the end")?;
            Ok(formula)
        });
        parsed.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// How many tokens the `name:` or `property name:` at hand has.
    fn label_length(&self) -> Option<usize> {
        let is_label = |at| {
            matches!(self.peek(at).kind, Kind::Word | Kind::Text)
                && [1, 2].map(|more| self.peek(at + more).kind == Kind::Colon) == [true, false]
        };
        let keyword = usize::from(self.peek(0).is("property") && is_label(1));
        // `in port:signal` is a step, not a name.
        let is_port = self.previous().is_any(&["in", "out"]) || self.previous().kind == Kind::Dot;
        (is_label(keyword) && !is_port).then_some(keyword + 2)
    }

    fn label(&mut self) -> Option<String> {
        let length = self.label_length()?;
        let name = self.peek(length - 2).text.trim_matches('"').to_owned();
        self.skip(length);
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
        let formula = self.whole()?;
        if !self.eat(Kind::Semicolon) && self.peek(0).kind != Kind::End {
            return Err(self.expected("an operator or `;`"));
        }
        Ok(Property { name: Some(name), formula })
    }
}
