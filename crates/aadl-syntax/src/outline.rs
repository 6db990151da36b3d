//! What a file declares, learnt without building its tree.

use base::{FileId, Span};

use crate::lexer::Lexer;
use crate::{Dialect, Token};

/// The names of the packages and property sets in a text, in lower case, such as `buses::i2c`.
pub fn declared_names(text: &str) -> Vec<String> {
    let mut lexer = Lexer::new(text, Span::new(FileId(0), 0, text.len()), Dialect::Core);
    let mut names = Vec::new();
    let mut before = [Token::Semicolon; 2];
    loop {
        let mut token = lexer.next_token();
        if matches!(before, [Token::Semicolon, Token::Package] | [Token::Property, Token::Set]) {
            let mut name = String::new();
            while token.kind.is_word() {
                name += &text[token.start as usize..token.end as usize];
                token = lexer.next_token();
                if token.kind != Token::ColonColon {
                    break;
                }
                name += "::";
                token = lexer.next_token();
            }
            names.push(name.to_lowercase());
        }
        if token.kind == Token::Eof {
            return names;
        }
        before = [before[1], token.kind];
    }
}

/// The first token in a span of `text`, past blanks and comments.
pub fn first_word(text: &str, span: Span) -> &str {
    let token = Lexer::new(text, span, Dialect::Annex).next_token();
    &text[token.start as usize..token.end as usize]
}
