//! `automaton Name { ... }`, read straight into an [`Automaton`], since it may have millions of lines.

use std::borrow::Cow;
use std::sync::Arc;

use base::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Body, Parsed, Property, Tokens};
use crate::arch::{Label, Name};
use crate::{Action, ActionId, Automaton, Builder, Kind, Modality, StateId};

const SIGNATURES: [(&str, Kind); 3] = [("in", Kind::Input), ("out", Kind::Output), ("internal", Kind::Internal)];
const KEYWORDS: [&str; 7] = ["in", "out", "internal", "initial", "final", "state", "property"];

/// What other languages call them.
const SYNONYMS: [(&str, &str); 7] = [
    ("init", "initial"),
    ("start", "initial"),
    ("input", "in"),
    ("inputs", "in"),
    ("output", "out"),
    ("outputs", "out"),
    ("accept", "final"),
];

struct Reader<'t> {
    builder: Builder,
    states: FxHashMap<Cow<'t, str>, StateId>,
    /// Spares a transition the copy of its action's name.
    actions: FxHashMap<(Cow<'t, str>, Kind), ActionId>,
    declared: FxHashSet<ActionId>,
    /// The first use of each action on a transition.
    uses: FxHashMap<ActionId, Span>,
}

impl From<Label> for Action {
    fn from(label: Label) -> Self {
        let kind = match (&label.sender, &label.receiver) {
            (None, _) => Kind::Input,
            (_, None) => Kind::Output,
            _ => Kind::Internal,
        };
        let text = |side: Option<Name>| side.map(|name| name.text);
        Self { name: label.action.text, kind, sender: text(label.sender), receiver: text(label.receiver) }
    }
}

impl Tokens<'_, '_> {
    pub(super) fn automaton(&mut self, name: &Name, properties: &mut Vec<Property>) -> Parsed<Body> {
        let errors = self.errors.count();
        let component = |tokens: &mut Self| Ok(tokens.name("a component")?.text);
        let shared = if self.eat("as") { self.list(component)? } else { Vec::new() };
        let (states, actions, declared, uses) = Default::default();
        let mut reader = Reader { builder: Builder::new(&name.text), states, actions, declared, uses };
        self.block(name, properties, |tokens| reader.line(tokens))?;
        let mut automaton = reader.builder.finish();
        automaton.span = name.span;
        if automaton.initial_states().is_empty() && self.errors.count() == errors {
            let first = automaton.states().next().map_or("idle".into(), |state| automaton.state_name(state));
            let help = format!("add a line such as `initial {first}`");
            self.errors.error(format!("`{}` has no initial state", name.text), name.span, help);
        }
        self.compare_kinds(&automaton, &reader.declared, &reader.uses);
        Ok(Body::Automaton { automaton: Arc::new(automaton), shared })
    }

    /// A name that is declared as one kind and only ever used as another most likely lacks its `?` or `!`.
    fn compare_kinds(
        &mut self,
        automaton: &Automaton,
        declared: &FxHashSet<ActionId>,
        uses: &FxHashMap<ActionId, Span>,
    ) {
        let key = |id: &ActionId| (automaton.action(*id).name.as_str(), automaton.action(*id).kind);
        let used: FxHashSet<_> = uses.keys().map(key).collect();
        let declared: FxHashSet<_> = declared.iter().map(key).collect();
        for ((name, kind), span) in uses.iter().map(|(id, span)| (key(id), span)) {
            let is_meant =
                |(_, other): &&(_, Kind)| declared.contains(&(name, *other)) && !used.contains(&(name, *other));
            if let Some((keyword, meant)) =
                SIGNATURES.iter().find(is_meant).filter(|_| !declared.contains(&(name, kind)))
            {
                let message = format!("`{name}` is declared with `{keyword}`, but used as `{name}{}`", kind.suffix());
                let help = format!("did you mean `{name}{}`?", meant.suffix());
                self.errors.add(Diagnostic::warning(message).at(*span).help(help));
            }
        }
    }

    pub(super) fn modality(&mut self) -> Modality {
        let is_before_label = self.spelling(self.next) == "(" && !self.next.starts_line;
        let is_word = (self.is_before_name() || is_before_label) && matches!(self.peek(), "may" | "must");
        if is_word && !self.eat("must") && self.eat("may") { Modality::May } else { Modality::Must }
    }

    /// `?` or `!`.
    pub(super) fn direction(&mut self) -> Option<Kind> {
        [Kind::Input, Kind::Output].into_iter().find(|kind| self.eat(kind.suffix()))
    }
}

impl<'t> Reader<'t> {
    fn line(&mut self, tokens: &mut Tokens<'t, '_>) -> Parsed {
        let keyword = tokens.peek();
        let follower = tokens.spelling(tokens.next);
        if follower == "->" {
            return self.transition(tokens);
        }
        if !KEYWORDS.contains(&keyword) {
            let synonym = SYNONYMS.iter().find(|(other, _)| *other == keyword).map(|(_, meant)| meant);
            let Some(meant) = synonym.or_else(|| base::nearest(keyword, &KEYWORDS)).filter(|_| tokens.is_before_name())
            else {
                return self.transition(tokens);
            };
            let message = format!("expected a transition or a keyword, found `{keyword}`");
            return Err(tokens.errors.error(message, tokens.span(), format!("did you mean `{meant}`?")));
        }
        tokens.advance();
        if let Some(&(_, kind)) = SIGNATURES.iter().find(|(word, _)| *word == keyword) {
            return tokens.list(|tokens| self.declare(tokens, keyword, kind)).map(drop);
        }
        let state = |tokens: &mut Tokens<'t, '_>| {
            let state = self.state(tokens.word_in_line("a state")?);
            match keyword {
                "initial" => self.builder.mark_initial(state),
                "final" => self.builder.mark_final(state),
                _ => {}
            }
            Ok(())
        };
        tokens.list(state).map(drop)
    }

    fn declare(&mut self, tokens: &mut Tokens<'t, '_>, keyword: &str, kind: Kind) -> Parsed {
        let first = tokens.span();
        let (action, written) = self.action(tokens, kind)?;
        self.declared.insert(action);
        if written != kind {
            let span = tokens.since(first);
            return Err(tokens.errors.error(format!("this is no action for `{keyword}`"), span, "write only its name"));
        }
        Ok(())
    }

    fn transition(&mut self, tokens: &mut Tokens<'t, '_>) -> Parsed {
        const FORM: &str = "a transition is `source -> target : action`";
        let first = tokens.span();
        let source = self.state(tokens.word("a transition or a keyword")?);
        if tokens.current.starts_line {
            return Err(tokens.missing("`->`", FORM));
        }
        tokens.expect("->")?;
        let target = self.state(tokens.word_in_line("a state")?);
        if !tokens.eat(":") {
            return Err(tokens.missing("`:` and an action", FORM));
        }
        let label = |tokens: &mut Tokens<'t, '_>| {
            let modality = tokens.modality();
            let name = tokens.span();
            let (action, _) = self.action(tokens, Kind::Internal)?;
            self.uses.entry(action).or_insert(tokens.since(name));
            self.builder.transition(source, action, modality, target);
            self.builder.written_at(tokens.since(first));
            Ok(())
        };
        tokens.list(label).map(drop)
    }

    fn state(&mut self, name: Cow<'t, str>) -> StateId {
        *self.states.entry(name).or_insert_with_key(|name| self.builder.add_named_state(name))
    }

    /// A name with no suffix has the kind `bare`.
    fn action(&mut self, tokens: &mut Tokens<'t, '_>, bare: Kind) -> Parsed<(ActionId, Kind)> {
        if tokens.peek() == "(" {
            let action = Action::from(tokens.label(Tokens::fixed_path)?);
            let kind = action.kind;
            return Ok((self.builder.action(action), kind));
        }
        if matches!(tokens.peek(), "?" | "!") && tokens.is_before_name() {
            let help = format!("write `{}{}`", tokens.spelling(tokens.next), tokens.peek());
            return Err(tokens.errors.error(
                format!("`{}` comes after the action", tokens.peek()),
                tokens.span(),
                help,
            ));
        }
        let name = tokens.word_in_line("an action")?;
        let kind = tokens.direction().unwrap_or(bare);
        let known = self.actions.entry((name, kind));
        Ok((*known.or_insert_with_key(|(name, _)| self.builder.action(Action::new(&**name, kind))), kind))
    }
}
