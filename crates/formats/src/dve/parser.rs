//! DVE's grammar. An error costs only its declaration or its transition.

use base::limits::MAX_NESTING;
use base::{Diagnostic, FileId};

use super::lexer::{KEYWORDS, Token, tokens};
use super::syntax::{Channel, Expression, File, Node, Process, Sync, Transition, Type, Variable};

type Parsed<T = ()> = Result<T, Diagnostic>;

/// The loosest first. Unlike C, `and` shares a level with `or`, and the bitwise operators share one too.
const LEVELS: [&[&str]; 8] = [
    &["imply"],
    &["or", "||", "and", "&&"],
    &["|", "&", "^"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

const DECLARATIONS: [&str; 12] =
    ["const", "byte", "int", "channel", "process", "system", "state", "init", "commit", "accept", "assert", "trans"];

struct Parser<'t, 'e> {
    tokens: Vec<Token<'t>>,
    at: usize,
    depth: usize,
    errors: &'e mut Vec<Diagnostic>,
}

pub fn parse<'t>(id: FileId, text: &'t str, errors: &mut Vec<Diagnostic>) -> File<'t> {
    let mut file = File::default();
    let Some(tokens) = tokens(id, text, errors) else { return file };
    let mut parser = Parser { tokens, at: 0, depth: 0, errors };
    while !["system", ""].contains(&parser.peek().text) {
        parser.declaration(|this| match this.peek().text {
            "channel" => this.channels().map(|found| file.channels.extend(found)),
            "process" => this.process().map(|found| file.processes.push(found)),
            "const" | "byte" | "int" => this.variables().map(|found| file.variables.extend(found)),
            _ => Err(this.expected("a variable, a channel, a process or `system`")),
        });
    }
    match parser.system() {
        Ok(property) => file.property = property,
        Err(error) => parser.errors.push(error),
    }
    file
}

impl<'t> Parser<'t, '_> {
    fn peek(&self) -> Token<'t> {
        self.tokens[self.at]
    }

    fn bump(&mut self) -> Token<'t> {
        let token = self.peek();
        self.at += usize::from(!token.text.is_empty());
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek().text == text && !self.bump().text.is_empty()
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let token = self.peek();
        let found = if token.text.is_empty() { "the end".into() } else { format!("`{}`", token.text) };
        let error = Diagnostic::error(format!("expected {wanted}, found {found}")).at(token.span);
        match token.text {
            "\u{FFFD}" => Diagnostic::error("these bytes are not UTF-8").at(token.span).help("save the file as UTF-8"),
            "!" => error.help("`!` sends; a negation is written `not`"),
            "=" => error.help("equality is written `==`"),
            "#" => error.help("expand macros first; a constant is written `const int N = 3;`"),
            _ if !token.text.is_ascii() => error.help("outside comments, DVE has only ASCII letters and signs"),
            _ if token.is_name() => error.suggest(token.text, KEYWORDS),
            _ => error,
        }
    }

    fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Parsed<Token<'t>> {
        if self.peek().is_name() { Ok(self.bump()) } else { Err(self.expected("a name")) }
    }

    /// Items between commas, up to and with `end`.
    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        if self.eat(end) { Ok(items) } else { Err(self.expected(&format!("`,` or `{end}`"))) }
    }

    fn within<T>(&mut self, open: &str, close: &str, inner: fn(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(open).then(|| inner(self).and_then(|found| self.expect(close).map(|()| found))).transpose()
    }

    /// Tells whether `parse` succeeded. If not, it goes on at the next declaration.
    fn declaration(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> bool {
        let start = self.at;
        let Err(error) = parse(self) else { return true };
        self.errors.push(error);
        while !self.peek().text.is_empty() && (self.at == start || !DECLARATIONS.contains(&self.peek().text)) {
            self.bump();
        }
        false
    }

    fn system(&mut self) -> Parsed<Option<Token<'t>>> {
        self.expect("system").map_err(|error| error.help("a file ends with `system async;`"))?;
        if self.peek().text == "sync" {
            return Err(Diagnostic::error("`system sync` is not supported").at(self.peek().span));
        }
        self.expect("async")?;
        let property = self.eat("property").then(|| self.name()).transpose()?;
        self.expect(";")?;
        if self.peek().text.is_empty() { Ok(property) } else { Err(self.expected("the end of the file")) }
    }

    fn data_type(&mut self) -> Parsed<Type> {
        match () {
            () if self.eat("byte") => Ok(Type::Byte),
            () if self.eat("int") => Ok(Type::Int),
            () => Err(self.expected("`byte` or `int`")),
        }
    }

    /// One value, or several in braces.
    fn values(&mut self) -> Parsed<Vec<Expression<'t>>> {
        if self.eat("{") { self.list("}", Self::expression) } else { Ok(vec![self.expression()?]) }
    }

    fn variables(&mut self) -> Parsed<Vec<Variable<'t>>> {
        let (is_constant, of) = (self.eat("const"), self.data_type()?);
        self.list(";", |this| {
            let (name, length) = (this.name()?, this.within("[", "]", Self::expression)?);
            let initial = if this.eat("=") { this.values()? } else { Vec::new() };
            Ok(Variable { name, of, is_constant, length, initial })
        })
    }

    fn channels(&mut self) -> Parsed<Vec<Channel<'t>>> {
        self.bump();
        let of = if self.eat("{") { self.list("}", Self::data_type)? } else { Vec::new() };
        self.list(";", |this| {
            Ok(Channel { name: this.name()?, of: of.clone(), capacity: this.within("[", "]", Self::expression)? })
        })
    }

    fn process(&mut self) -> Parsed<Process<'t>> {
        self.bump();
        let (name, (variables, states, initial, committed, accepting, assertions, transitions)) =
            (self.name()?, Default::default());
        let mut process = Process { name, variables, states, initial, committed, accepting, assertions, transitions };
        self.expect("{")?;
        let mut is_sound = true;
        while !self.eat("}") {
            if ["process", "system", ""].contains(&self.peek().text) {
                // After an error, the brace may have been skipped.
                self.errors.extend(is_sound.then(|| self.expected("`}`")));
                break;
            }
            is_sound = self.declaration(|this| this.clause(&mut process));
        }
        Ok(process)
    }

    fn clause(&mut self, process: &mut Process<'t>) -> Parsed {
        if ["const", "byte", "int"].contains(&self.peek().text) {
            return self.variables().map(|found| process.variables.extend(found));
        }
        let unknown = self.expected("`state`, `init`, `commit`, `accept`, `assert`, `trans` or `}`");
        let (keyword, next) = (self.bump(), self.peek());
        match keyword.text {
            "state" => process.states.extend(self.list(";", Self::name)?),
            "commit" => process.committed.extend(self.list(";", Self::name)?),
            "accept" if ["genbuchi", "muller", "rabin", "streett"].contains(&next.text) => {
                return Err(Diagnostic::error(format!("`{}` acceptance is not supported", next.text)).at(next.span));
            }
            "accept" => process.accepting.extend(self.list(";", Self::name)?),
            "init" if process.initial.replace(self.name()?).is_none() => self.expect(";")?,
            "init" => return Err(Diagnostic::error("a process has one initial state").at(keyword.span)),
            "assert" => process
                .assertions
                .extend(self.list(";", |this| Ok((this.name()?, this.expect(":").and_then(|()| this.expression())?)))?),
            "trans" => self.transitions(&mut process.transitions)?,
            _ => return Err(unknown),
        }
        Ok(())
    }

    fn transitions(&mut self, found: &mut Vec<Transition<'t>>) -> Parsed {
        let mut source = None;
        self.list(";", |this| {
            if this.peek().text != "->" {
                source = Some(this.name()?);
            }
            let (source, start) = (source.ok_or_else(|| this.expected("a state"))?, this.peek().span);
            this.expect("->")?;
            if this.peek().text == "{" {
                return Err(Diagnostic::error("probabilistic transitions are not supported").at(this.peek().span));
            }
            let target = this.name()?;
            this.expect("{")?;
            let mut transition = Transition {
                source,
                target,
                span: start.to(target.span),
                guard: None,
                sync: None,
                effects: Vec::new(),
            };
            match this.body(&mut transition) {
                Ok(()) => found.push(transition),
                Err(error) => {
                    this.errors.push(error);
                    while !["}", ""].contains(&this.bump().text) {}
                }
            }
            Ok(())
        })
        .map(drop)
    }

    fn body(&mut self, transition: &mut Transition<'t>) -> Parsed {
        transition.guard = self.within("guard", ";", Self::expression)?;
        transition.sync = self.within("sync", ";", |this| {
            let (channel, sends) = (this.name()?, this.eat("!"));
            if !sends && !this.eat("?") {
                return Err(this.expected("`!` or `?`"));
            }
            Ok(Sync { channel, sends, values: if this.peek().text == ";" { Vec::new() } else { this.values()? } })
        })?;
        if self.eat("effect") {
            let assignment =
                |this: &mut Self| Ok((this.operand()?, this.expect("=").and_then(|()| this.expression())?));
            transition.effects = self.list(";", assignment)?;
        }
        if self.eat("}") { Ok(()) } else { Err(self.expected("`guard`, `sync` and `effect` in this order, then `}`")) }
    }

    fn expression(&mut self) -> Parsed<Expression<'t>> {
        self.chain(0)
    }

    fn too_deep(&self) -> Diagnostic {
        Diagnostic::error(format!("this is nested deeper than the limit of {MAX_NESTING}")).at(self.peek().span)
    }

    /// An expression whose operators are of this level or a tighter one.
    fn chain(&mut self, loosest: usize) -> Parsed<Expression<'t>> {
        let level_at = |this: &Self| LEVELS.iter().position(|level| level.contains(&this.peek().text));
        let mut left = self.operand()?;
        while let Some(level) = level_at(self).filter(|&level| level >= loosest) {
            let (mut rest, mut height, mut span) = (Vec::<(&str, _)>::new(), left.height, left.span);
            while level_at(self) == Some(level) {
                let (op, right) = (self.bump().text, self.chain(level + 1)?);
                // A run of `and` or of `or` is one flat node in a network, and any other operator nests.
                let is_flat = level == 1 && rest.last().is_some_and(|last| last.0 == op);
                (height, span) = ((height + usize::from(!is_flat)).max(right.height + 1), span.to(right.span));
                if height > MAX_NESTING {
                    return Err(self.too_deep());
                }
                rest.push((op, right));
            }
            left = Expression { node: Node::Chain(Box::new(left), rest), span, height };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Expression<'t>> {
        let start = self.peek().span;
        self.depth += 1;
        let found = if self.depth > MAX_NESTING { Err(self.too_deep()) } else { self.node() };
        self.depth -= 1;
        found.map(|(node, height)| Expression { node, height, span: start.to(self.tokens[self.at - 1].span) })
    }

    /// With its height.
    fn node(&mut self) -> Parsed<(Node<'t>, usize)> {
        let token = self.peek();
        if let Some(inner) = self.within("(", ")", Self::expression)? {
            return Ok((inner.node, inner.height));
        }
        match token.text {
            "true" | "false" => Ok((Node::Number((self.bump().text == "true").into()), 1)),
            "-" | "~" | "not" => {
                let (op, inner) = (self.bump().text, self.operand()?);
                let height = inner.height + 1;
                Ok((Node::Unary(op, Box::new(inner)), height))
            }
            _ if token.text.starts_with(|c: char| c.is_ascii_digit()) => {
                let number = self.bump().text.parse().map(|number| (Node::Number(number), 1));
                number.map_err(|_| Diagnostic::error("this is no decimal number of at most 64 bits").at(token.span))
            }
            _ if !token.is_name() => Err(self.expected("a value")),
            _ => {
                self.bump();
                if self.eat(".") {
                    return Ok((Node::InState(token, self.name()?), 1));
                }
                let (process, name) = if self.eat("->") { (Some(token), self.name()?) } else { (None, token) };
                let index = self.within("[", "]", Self::expression)?.map(Box::new);
                let height = index.as_ref().map_or(1, |index| index.height + 1);
                Ok((Node::Variable { process, name, index }, height))
            }
        }
    }
}
