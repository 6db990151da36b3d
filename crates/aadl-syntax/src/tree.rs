//! A syntax tree in two flat arrays, for any set `K` of node kinds.
//!
//! A node is a run of tokens. Blanks and comments are the gaps between tokens, so nothing is lost.

use std::fmt;
use std::sync::Arc;

use base::{FileId, Span};

use crate::Token;
use crate::lexer::Lexeme;

pub(crate) const NO_NODE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeData<K> {
    pub kind: K,
    pub first_token: u32,
    pub end_token: u32,
    pub first_child: u32,
    pub next_sibling: u32,
}

#[derive(Clone, Debug)]
pub struct Tree<K> {
    /// The whole file, of which `span` was parsed.
    pub(crate) text: Arc<str>,
    pub(crate) span: Span,
    /// The last one is [`Token::Eof`].
    pub(crate) tokens: Vec<Lexeme>,
    /// Children come before their parent, so the root is last.
    pub(crate) nodes: Vec<NodeData<K>>,
}

/// A token in a tree.
#[derive(Clone, Copy, Debug)]
pub struct Leaf<'t> {
    pub kind: Token,
    pub text: &'t str,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Node<'t, K> {
    tree: &'t Tree<K>,
    data: &'t NodeData<K>,
}

impl<K: Copy + PartialEq> Tree<K> {
    pub fn root(&self) -> Node<'_, K> {
        Node { tree: self, data: self.nodes.last().expect("a parser always finishes a root") }
    }

    pub fn file(&self) -> FileId {
        self.span.file
    }

    /// The text of the whole file.
    pub fn source(&self) -> &Arc<str> {
        &self.text
    }

    fn leaf(&self, index: u32) -> Leaf<'_> {
        let Lexeme { kind, start, end } = self.tokens[index as usize];
        Leaf { kind, text: &self.text[start as usize..end as usize], span: Span { start, end, ..self.span } }
    }
}

/// Gives back the parsed text byte for byte.
impl<K: Copy + PartialEq> fmt::Display for Tree<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut written = self.span.start as usize;
        for leaf in self.root().all_tokens() {
            f.write_str(&self.text[written..leaf.span.start as usize])?;
            f.write_str(leaf.text)?;
            written = leaf.span.end as usize;
        }
        f.write_str(&self.text[written..self.span.end as usize])
    }
}

impl<'t, K: Copy + PartialEq> Node<'t, K> {
    pub fn kind(self) -> K {
        self.data.kind
    }

    /// From the first token to the last.
    pub fn span(self) -> Span {
        let NodeData { first_token, end_token, .. } = *self.data;
        let start = self.tree.tokens[first_token as usize].start;
        let end = if end_token > first_token { self.tree.tokens[end_token as usize - 1].end } else { start };
        Span { start, end, ..self.tree.span }
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.span().range()]
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let node = move |index: u32| self.tree.nodes.get(index as usize).map(|data| Node { data, ..self });
        std::iter::successors(node(self.data.first_child), move |child| node(child.data.next_sibling))
    }

    pub fn children_of(self, kind: K) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.kind() == kind)
    }

    /// The first child of a kind.
    pub fn child(self, kind: K) -> Option<Self> {
        self.children_of(kind).next()
    }

    /// The tokens of this node and all below it.
    pub fn all_tokens(self) -> impl DoubleEndedIterator<Item = Leaf<'t>> + Clone {
        (self.data.first_token..self.data.end_token).map(move |index| self.tree.leaf(index))
    }

    /// The tokens that belong to no child.
    pub fn tokens(self) -> impl Iterator<Item = Leaf<'t>> + Clone {
        let mut children = self.children().peekable();
        let mut at = self.data.first_token;
        std::iter::from_fn(move || {
            while let Some(child) = children.next_if(|child| child.data.first_token <= at) {
                at = child.data.end_token;
            }
            at += 1;
            (at <= self.data.end_token).then(|| self.tree.leaf(at - 1))
        })
    }

    /// The first of [`Self::tokens`] of a kind.
    pub fn token(self, kind: Token) -> Option<Leaf<'t>> {
        self.tokens().find(|leaf| leaf.kind == kind)
    }

    pub fn has(self, kind: Token) -> bool {
        self.token(kind).is_some()
    }

    /// Whether one of [`Self::tokens`] is this word, in any letter case.
    pub fn has_word(self, word: &str) -> bool {
        self.tokens().any(|leaf| leaf.text.eq_ignore_ascii_case(word))
    }
}

/// Writes `Kind(token Child(token) token)`.
impl<K: Copy + PartialEq + fmt::Debug> fmt::Debug for Node<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let children = self.children().map(|child| (child.span().start, format!("{child:?}")));
        let mut parts: Vec<_> = children.chain(self.tokens().map(|leaf| (leaf.span.start, leaf.text.into()))).collect();
        parts.sort_by_key(|(start, _)| *start);
        write!(f, "{:?}({})", self.kind(), parts.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" "))
    }
}
