//! Reads a CoIn file in one pass, as every name is declared before its use. An error costs one list item or one line.

use std::sync::Arc;

use automata::arch::{Body, Definition, DefinitionId, Filter, Label, Name, Parsed, Part, Policy, System, Tokens};
use automata::{Action, Builder, Modality, StateId};
use base::{Diagnostic, FileId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::property::{Edge, Property};

const DECLARATIONS: [&str; 6] = ["automaton", "primitive", "composite", "composed", "system", "property"];
const FILTERS: [&str; 4] = ["restrictL", "restrict", "onlyL", "only"];

type States = FxHashMap<String, StateId>;

#[derive(Default)]
struct Parser {
    definitions: Vec<Definition>,
    by_name: FxHashMap<String, DefinitionId>,
    components: FxHashSet<String>,
    /// It is `Some(None)` if the line has an error.
    root: Option<Option<DefinitionId>>,
    property: Option<Property>,
}

pub(super) fn parse(
    file: FileId,
    text: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(Vec<Definition>, DefinitionId, Option<Property>)> {
    let (mut parser, tokens) = (Parser::default(), &mut Tokens::new(file, text, diagnostics));
    while !tokens.is_at_end() {
        let start = tokens.span();
        if parser.declaration(tokens).is_err() {
            while !tokens.is_at_end() && (tokens.span() == start || !DECLARATIONS.contains(&tokens.peek())) {
                tokens.advance();
            }
        }
    }
    if parser.root.is_none() && tokens.errors.count() == 0 {
        let last = parser.definitions.last().map_or("Name", |definition| &definition.name);
        tokens.errors.error("the file names no system", tokens.span(), format!("end it with `system {last};`"));
    }
    Some((parser.definitions, parser.root??, parser.property)).filter(|_| tokens.errors.count() == 0)
}

/// Items up to `;`, after the `keyword` if there is one. After an error it goes on with the next item.
fn line(tokens: &mut Tokens<'_, '_>, keyword: &str, mut item: impl FnMut(&mut Tokens<'_, '_>) -> Parsed) -> Parsed {
    if !keyword.is_empty() {
        tokens.expect(keyword)?;
    }
    loop {
        let outer = tokens.open_brackets();
        if item(tokens).is_err() {
            let is_end =
                |tokens: &Tokens<'_, '_>| tokens.open_brackets() <= outer && matches!(tokens.peek(), "," | "}");
            while !(tokens.is_at_end() || tokens.peek() == ";" || is_end(tokens)) {
                tokens.advance();
            }
        }
        if tokens.eat(";") {
            return Ok(());
        }
        if !tokens.eat(",") {
            let failure = tokens.missing("`,` or `;`", "commas stand between the items of a line, and `;` ends it");
            return if tokens.is_at_end() { Err(failure) } else { Ok(()) };
        }
    }
}

fn declare_states(tokens: &mut Tokens<'_, '_>, mut add: impl FnMut(&str) -> StateId) -> Parsed<States> {
    let mut states = States::default();
    line(tokens, "state", |tokens| {
        let Name { text, span } = tokens.name("a state")?;
        if states.contains_key(&text) {
            return Err(tokens.errors.error(format!("there is another state named `{text}`"), span, "remove one"));
        }
        states.entry(text).or_insert_with_key(|name| add(name));
        Ok(())
    })?;
    Ok(states)
}

fn state(tokens: &mut Tokens<'_, '_>, states: &States) -> Parsed<StateId> {
    let (span, name) = (tokens.span(), tokens.word("a state")?);
    let known = states.get(&*name).copied();
    known
        .ok_or_else(|| tokens.errors.unknown(format!("there is no state `{name}`"), (&name, Some(span)), states.keys()))
}

fn initial(tokens: &mut Tokens<'_, '_>, states: &States) -> Parsed<StateId> {
    let mut found = None;
    line(tokens, "init", |tokens| {
        let span = tokens.span();
        let is_first = found.replace(state(tokens, states)?).is_none();
        if is_first {
            Ok(())
        } else {
            Err(tokens.errors.error("CoIn allows one initial state", span, "remove this one"))
        }
    })?;
    Ok(found.unwrap_or(StateId(0)))
}

/// `source -> target`. With no source, that of the edge before serves.
fn arrow(tokens: &mut Tokens<'_, '_>, states: &States, before: &mut Option<StateId>) -> Parsed<(StateId, StateId)> {
    let source = match *before {
        Some(source) if tokens.peek() == "->" => source,
        _ => *before.insert(state(tokens, states)?),
    };
    tokens.expect("->")?;
    Ok((source, state(tokens, states)?))
}

/// The names in a tree of parentheses.
fn components(tokens: &mut Tokens<'_, '_>, names: &mut Vec<String>) -> Parsed {
    tokens.expect("(")?;
    tokens.list(|tokens| match tokens.peek() {
        "(" => tokens.nested(|tokens| components(tokens, names)),
        _ => tokens.name("a component").map(|name| names.push(name.text)),
    })?;
    tokens.expect(")")
}

impl Parser {
    fn declaration(&mut self, tokens: &mut Tokens<'_, '_>) -> Parsed {
        let (keyword, span) = (tokens.peek(), tokens.span());
        if !DECLARATIONS.contains(&keyword) {
            return Err(tokens.expected("`automaton`, `composite`, `system` or `property`", &DECLARATIONS));
        }
        tokens.advance();
        if keyword == "system" && self.root.is_some() || keyword == "property" && self.property.is_some() {
            return Err(tokens.errors.error(format!("a file has one `{keyword}` at most"), span, "remove one"));
        }
        match keyword {
            "property" => self.property = Some(self.property(tokens)?),
            "system" => {
                self.root = Some(self.known(tokens).ok().map(|(_, root)| root));
                tokens.expect(";")?;
            }
            _ => {
                let Name { text, span } = tokens.name(&format!("the name of the {keyword}"))?;
                let body =
                    if keyword.starts_with("comp") { self.composite(tokens) } else { self.automaton(tokens, &text) };
                if self.by_name.insert(text.clone(), DefinitionId::at(self.definitions.len())).is_some() {
                    tokens.errors.error(
                        format!("there is another automaton named `{text}`"),
                        span,
                        "rename one of them",
                    );
                }
                let outcome = body.as_ref().map(drop).map_err(|&failure| failure);
                self.definitions.push(Definition::new(text, body.unwrap_or(Body::System(System::default()))).at(span));
                return outcome;
            }
        }
        Ok(())
    }

    fn known(&self, tokens: &mut Tokens<'_, '_>) -> Parsed<(Name, DefinitionId)> {
        let name = tokens.name("an automaton or a composite")?;
        let Some(&definition) = self.by_name.get(&name.text) else {
            let message = format!("there is no automaton or composite `{}` before this line", name.text);
            return Err(tokens.errors.unknown(message, (&name.text, name.span), self.by_name.keys()));
        };
        Ok((name, definition))
    }

    fn label(&self, tokens: &mut Tokens<'_, '_>) -> Parsed<Label> {
        tokens.label(|tokens| {
            let name = tokens.name("a component or `-`")?;
            if !self.components.contains(&name.text) {
                let message = format!("no automaton so far has the component `{}`", name.text);
                tokens.errors.unknown(message, (&name.text, name.span), &self.components);
            }
            Ok(name)
        })
    }

    fn automaton(&mut self, tokens: &mut Tokens<'_, '_>, name: &str) -> Parsed<Body> {
        let (mut builder, mut shared) = (Builder::new(name), Vec::new());
        components(tokens, &mut shared)?;
        self.components.extend(shared.iter().cloned());
        tokens.expect("{")?;
        let states = declare_states(tokens, |name| builder.add_named_state(name))?;
        builder.mark_initial(initial(tokens, &states)?);
        let (mut before, mut edges) = (None, Vec::new());
        if tokens.peek() != "}" {
            line(tokens, "trans", |tokens| {
                let first = tokens.span();
                edges.push((
                    arrow(tokens, &states, &mut before)?,
                    Action::from(self.label(tokens)?),
                    tokens.since(first),
                ));
                Ok(())
            })?;
        }
        tokens.expect("}")?;

        let mut seen = FxHashSet::default();
        shared.retain(|name| seen.insert(name.clone()));
        let used = edges.iter().flat_map(|(_, action, _)| action.sender.iter().chain(&action.receiver));
        shared.extend(used.filter(|&name| !seen.contains(name) && seen.insert(name.clone())).cloned());
        for ((source, target), action, span) in edges {
            let action = builder.action(if shared.len() == 1 { Action::new(action.name, action.kind) } else { action });
            builder.transition(source, action, Modality::Must, target);
            builder.written_at(span);
        }
        Ok(Body::Automaton { automaton: Arc::new(builder.finish()), shared })
    }

    fn composite(&self, tokens: &mut Tokens<'_, '_>) -> Parsed<Body> {
        let (mut system, mut names) = (System { policy: Policy::Complete, ..System::default() }, FxHashSet::default());
        tokens.expect("{")?;
        line(tokens, "", |tokens| {
            let (mut name, definition) = self.known(tokens)?;
            while !names.insert(name.text.clone()) {
                name.text += &format!("_{}", system.parts.len() + 1);
            }
            system.parts.push(Part::new(name, definition));
            Ok(())
        })?;
        if let Some(keyword) = FILTERS.into_iter().find(|&keyword| tokens.peek() == keyword) {
            let mut labels = Vec::new();
            line(tokens, keyword, |tokens| self.label(tokens).map(|label| labels.push(label)))?;
            system.filter = Some(Filter { keeps: keyword.starts_with("only"), labels });
        } else if tokens.peek() != "}" {
            return Err(tokens.expected("`restrictL`, `onlyL` or `}`", &FILTERS));
        }
        tokens.expect("}").map(|()| Body::System(system))
    }

    fn property(&self, tokens: &mut Tokens<'_, '_>) -> Parsed<Property> {
        tokens.expect("{")?;
        let mut count = 0..;
        let states = declare_states(tokens, |_| StateId(count.next().unwrap_or_default()))?;
        let initial = initial(tokens, &states)?;
        let (mut is_accepting, mut edges, mut before) = (vec![false; states.len()], Vec::new(), None);
        line(tokens, "accept", |tokens| state(tokens, &states).map(|state| is_accepting[state.index()] = true))?;
        line(tokens, "trans", |tokens| {
            let (source, target) = arrow(tokens, &states, &mut before)?;
            let placed = |tokens: &mut Tokens<'_, '_>| {
                let first = tokens.span();
                Ok((Action::from(self.label(tokens)?), tokens.since(first)))
            };
            tokens.expect("{")?;
            let is_any = tokens.eat("*");
            let labels = if !is_any || tokens.eat("-") { tokens.list(placed)? } else { Vec::new() };
            tokens.expect("}")?;
            tokens.expect("{")?;
            let condition =
                |tokens: &mut Tokens<'_, '_>| Ok((!(tokens.eat("not") || tokens.eat("!")), placed(tokens)?));
            let enabled = if tokens.peek() == "}" { Vec::new() } else { tokens.list(condition)? };
            edges.push(Edge { source, target, is_any, labels, enabled });
            tokens.expect("}")
        })?;
        tokens.expect("}").map(|()| Property { initial, is_accepting, edges })
    }
}
