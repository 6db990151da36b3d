//! `system Name { ... }` and `system Name = ...`.

use base::{Diagnostic, FileId};

use super::{Body, Link, Loop, Number, Parsed, Part, Path, Property, Reference, Sync, System, Tokens};
use crate::Kind;
use crate::arch::{Condition, Filter, Name, Policy};

const KEYWORDS: [&str; 6] = ["bind", "expose", "sync", "restrict", "only", "property"];

impl Reference {
    /// One that fills the text. What is wrong with any other text is not told.
    pub fn parse(text: &str) -> Option<Self> {
        let mut diagnostics = Vec::new();
        let mut tokens = Tokens::new(FileId(0), text, &mut diagnostics);
        tokens.reference().ok().filter(|_| tokens.is_at_end())
    }
}

impl Tokens<'_, '_> {
    pub(super) fn system(
        &mut self,
        name: &Name,
        parameters: &mut Vec<(Name, Option<Number>)>,
        properties: &mut Vec<Property>,
    ) -> Parsed<Body> {
        if self.eat("(") {
            *parameters = self.list(|tokens| {
                Ok((tokens.name("a parameter")?, tokens.eat("=").then(|| tokens.number()).transpose()?))
            })?;
            self.expect(")")?;
        }
        if self.eat("=") {
            let is_primitive = self.is_before_name() && self.eat("primitive");
            return Ok(Body::Alias { target: self.reference()?, is_primitive });
        }
        let (errors, mut system) = (self.errors.count(), System::default());
        self.block(name, properties, |tokens| tokens.system_line(&mut system))?;
        if system.parts.is_empty() && self.errors.count() == errors {
            self.errors.error(
                format!("`{}` has no parts", name.text),
                name.span,
                "add a line such as `client : Client`",
            );
        }
        if let Some((Sync::Named(_), span)) = system.sync.as_ref().filter(|_| system.is_wired) {
            let warning = Diagnostic::warning("this has no effect beside `bind` and `expose`").at(*span);
            self.errors.add(warning.help("to use both, put one system inside another"));
        }
        Ok(Body::System(system))
    }

    fn system_line(&mut self, system: &mut System) -> Parsed {
        let (keyword, first) = (self.peek(), self.span());
        if matches!(self.spelling(self.next), ":" | "[" | ",") {
            return self.parts(system);
        }
        if !KEYWORDS[..5].contains(&keyword) {
            return Err(match self.spelling(self.next) {
                "->" => {
                    self.errors.error("a system has no transitions", first, "to connect two parts, start with `bind`")
                }
                _ => self.expected("a part, as in `client : Client`, or a keyword", &KEYWORDS),
            });
        }
        self.advance();
        match keyword {
            "sync" => {
                let sync = (self.sync()?, self.since(first));
                if system.sync.replace(sync).is_some() {
                    let help = "to mix policies, put one system inside another";
                    self.errors.error("a system has one `sync` line at most", first, help);
                }
            }
            "bind" | "expose" => {
                system.is_wired = true;
                let is_empty = self.peek() == "nothing" && !matches!(self.spelling(self.next), "->" | ":" | "[" | ".");
                if !(is_empty && self.eat("nothing")) {
                    system.links.push(self.link(keyword == "bind")?);
                }
            }
            _ => {
                let keeps = keyword == "only";
                let filter = system.filter.get_or_insert(Filter { keeps, labels: Vec::new() });
                if filter.keeps != keeps {
                    self.errors.error("a system has `restrict` or `only`, not both", first, "`only` removes all else");
                }
                if !self.eat("nothing") {
                    filter.labels.extend(self.list(|tokens| tokens.label(Self::fixed_path))?);
                }
            }
        }
        Ok(())
    }

    fn parts(&mut self, system: &mut System) -> Parsed {
        let names = self.list(|tokens| Ok((tokens.name("a part")?, tokens.index()?)))?;
        self.expect(":")?;
        let of = self.reference()?;
        system.parts.extend(names.into_iter().map(|(name, size)| Part { name, size, of: of.clone() }));
        Ok(())
    }

    fn reference(&mut self) -> Parsed<Reference> {
        let (name, mut arguments) = (self.name_in_line("an automaton, a protocol or a system")?, Vec::new());
        if self.eat("(") {
            arguments = self.list(|tokens| {
                let name = (tokens.spelling(tokens.next) == "=").then(|| tokens.name("a parameter")).transpose()?;
                if name.is_some() {
                    tokens.advance();
                }
                Ok((name, tokens.number()?))
            })?;
            self.expect(")")?;
        }
        Ok(Reference { name, arguments })
    }

    fn sync(&mut self) -> Parsed<Sync> {
        let first = self.span();
        let mut written = self.word_in_line("a policy")?.into_owned();
        if written == "buffered" {
            return self.number().map(Sync::Buffered);
        }
        if written == "team" && self.is_at_name() && !self.current.starts_line {
            written += " ";
            written += &self.separated(&["-"], |tokens| tokens.word_in_line("a policy"))?.join("-");
        }
        if let Some(&(_, policy)) = Policy::NAMED.iter().find(|(name, _)| *name == written) {
            return Ok(Sync::Named(policy));
        }
        let known = Policy::NAMED.iter().map(|(name, _)| *name).chain(["buffered N"]);
        Err(self.errors.unknown(format!("`{written}` is no policy"), (&written, Some(self.since(first))), known))
    }

    fn link(&mut self, is_bind: bool) -> Parsed<Link> {
        let form = if is_bind { "write `bind sender -> receiver : action`" } else { "write `expose part : action!`" };
        self.go_on("a part")?;
        let part = self.path()?;
        let receiver = is_bind.then(|| self.expect("->").and_then(|()| self.path())).transpose()?;
        if !self.eat(":") {
            return Err(self.missing("`:` and actions", form));
        }
        let actions = self.list(|tokens| {
            let (name, sign) = (tokens.name_in_line("an action")?, tokens.span());
            match tokens.direction() {
                Some(Kind::Input) if is_bind => {
                    Err(tokens.errors.error("the arrow of a `bind` gives the direction", sign, "write only the name"))
                }
                kind => Ok((name, kind)),
            }
        })?;
        let mut link = Link { part, receiver, actions, when: None, loops: Vec::new() };
        while !matches!(self.spelling(self.next), ":" | "[") {
            if link.when.is_none() && self.eat("when") {
                link.when = Some(self.condition()?);
            } else if self.eat("for") {
                link.loops.extend(self.list(Self::repetition)?);
            } else {
                break;
            }
        }
        Ok(link)
    }

    fn repetition(&mut self) -> Parsed<Loop> {
        let index = self.name_in_line("an index")?;
        self.expect("in")?;
        let first = self.number()?;
        self.expect("..")?;
        Ok(Loop { index, first, last: self.number()? })
    }

    fn condition(&mut self) -> Parsed<Condition<Path>> {
        let join = |mut parts: Vec<_>, many: fn(_) -> _| if parts.len() == 1 { parts.remove(0) } else { many(parts) };
        let all = |tokens: &mut Self| Ok(join(tokens.separated(&["and", "&", "&&"], Self::test)?, Condition::All));
        Ok(join(self.separated(&["or", "|", "||"], all)?, Condition::Any))
    }

    fn test(&mut self) -> Parsed<Condition<Path>> {
        if self.eat("not") || self.eat("!") {
            Ok(Condition::Not(Box::new(self.nested(Self::test)?)))
        } else if self.eat("(") {
            let inner = self.nested(Self::condition)?;
            self.expect(")").map(|()| inner)
        } else {
            self.go_on("a state, as in `service.idle`")?;
            self.path().map(Condition::State)
        }
    }

    fn path(&mut self) -> Parsed<Path> {
        let first = self.span();
        let pieces = self.separated(&["."], |tokens| Ok((tokens.word("a name")?.into_owned(), tokens.index()?)))?;
        Ok(Path { pieces, span: self.since(first) })
    }

    /// A path whose indices name no parameter.
    pub(super) fn fixed_path(&mut self) -> Parsed<Name> {
        self.path()?.name(&[]).map_err(|error| self.errors.add(error))
    }

    fn index(&mut self) -> Parsed<Option<Number>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let number = self.number()?;
        self.expect("]").map(|()| Some(number))
    }
}

impl Path {
    /// The path with the values of its indices.
    pub fn name(&self, variables: &[(&str, i64)]) -> Result<Name, Diagnostic> {
        let piece = |(name, index): &(String, Option<Number>)| match index {
            Some(index) => index.value(variables).map(|index| format!("{name}[{index}]")),
            None => Ok(name.clone()),
        };
        Ok(Name::at(self.pieces.iter().map(piece).collect::<Result<Vec<_>, _>>()?.join("."), self.span))
    }
}
