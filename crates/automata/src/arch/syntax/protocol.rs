//! The regular expression of `protocol Name = ...`.

use super::{Parsed, Term, Tokens};
use crate::{Action, Kind};

type Operator = (&'static str, fn(Vec<Term>) -> Term);

/// From the loosest to the tightest.
const LEVELS: [Operator; 4] =
    [("||", Term::AnyOf), ("|", Term::Interleaving), ("+", Term::Choice), (";", Term::Sequence)];

impl Tokens<'_, '_> {
    pub(super) fn protocol(&mut self) -> Parsed<Term> {
        let term = self.terms(0)?;
        if self.is_at_declaration() || self.current.starts_line && self.is_before_name() {
            return Ok(term);
        }
        Err(self.no_operator("`;`, `+`, `|`, `||` or `*`"))
    }

    fn no_operator(&mut self, what: &str) -> crate::arch::Failure {
        if self.is_at_name() {
            return self.missing(what, "`;` is sequence, `+` choice, `|` interleaving and `*` repetition");
        }
        self.expected(what, &[])
    }

    fn terms(&mut self, level: usize) -> Parsed<Term> {
        let Some(&(sign, join)) = LEVELS.get(level) else { return self.repeated() };
        let mut terms = vec![self.terms(level + 1)?];
        // A last `;` ends the declaration.
        while self.eat(sign) && !(sign == ";" && self.is_at_declaration()) {
            terms.push(self.terms(level + 1)?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { join(terms) })
    }

    fn repeated(&mut self) -> Parsed<Term> {
        let mut term = self.term()?;
        while self.eat("*") {
            if !matches!(term, Term::Repetition(_)) {
                term = Term::Repetition(Box::new(term));
            }
        }
        Ok(term)
    }

    fn term(&mut self) -> Parsed<Term> {
        if self.eat("(") {
            let inner = self.nested(|tokens| tokens.terms(0))?;
            return if self.eat(")") { Ok(inner) } else { Err(self.no_operator("`)` or an operator")) };
        }
        if self.eat("NULL") {
            return Ok(Term::Nothing);
        }
        if self.is_at_declaration() {
            return Err(self.missing("an action", "the protocol ends here"));
        }
        let (first, modality) = (self.span(), self.modality());
        // SOFA writes the direction first.
        let before = self.direction();
        let name = self.word("an action")?;
        let kind = before.or_else(|| self.direction()).unwrap_or(Kind::Internal);
        Ok(Term::Action(Action::new(name, kind), modality, self.since(first)))
    }
}
