//! A DVE file as it was written.

use base::Span;

use super::lexer::Token;

#[derive(Default)]
pub struct File<'t> {
    pub variables: Vec<Variable<'t>>,
    pub channels: Vec<Channel<'t>>,
    pub processes: Vec<Process<'t>>,
    pub property: Option<Token<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Byte,
    Int,
}

pub struct Variable<'t> {
    pub name: Token<'t>,
    pub of: Type,
    pub is_constant: bool,
    pub length: Option<Expression<'t>>,
    pub initial: Vec<Expression<'t>>,
}

pub struct Channel<'t> {
    pub name: Token<'t>,
    /// Empty if it is untyped.
    pub of: Vec<Type>,
    pub capacity: Option<Expression<'t>>,
}

pub struct Process<'t> {
    pub name: Token<'t>,
    pub variables: Vec<Variable<'t>>,
    pub states: Vec<Token<'t>>,
    pub initial: Option<Token<'t>>,
    pub committed: Vec<Token<'t>>,
    pub accepting: Vec<Token<'t>>,
    pub assertions: Vec<(Token<'t>, Expression<'t>)>,
    pub transitions: Vec<Transition<'t>>,
}

pub struct Transition<'t> {
    pub source: Token<'t>,
    pub target: Token<'t>,
    pub span: Span,
    pub guard: Option<Expression<'t>>,
    pub sync: Option<Sync<'t>>,
    pub effects: Vec<(Expression<'t>, Expression<'t>)>,
}

pub struct Sync<'t> {
    pub channel: Token<'t>,
    pub sends: bool,
    pub values: Vec<Expression<'t>>,
}

pub struct Expression<'t> {
    pub node: Node<'t>,
    pub span: Span,
    pub height: usize,
}

pub enum Node<'t> {
    Number(i64),
    /// `process->name[index]`.
    Variable {
        process: Option<Token<'t>>,
        name: Token<'t>,
        index: Option<Box<Expression<'t>>>,
    },
    /// `process.state`.
    InState(Token<'t>, Token<'t>),
    Unary(&'t str, Box<Expression<'t>>),
    /// A first operand, then operators of one level with their right operands.
    Chain(Box<Expression<'t>>, Vec<(&'t str, Expression<'t>)>),
}
