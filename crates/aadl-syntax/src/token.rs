//! The kinds of token, shared by the core language and the annexes.

macro_rules! tokens {
    (symbols { $($symbol:ident $sign:literal)* } keywords { $($keyword:ident $word:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Token {
            /// The end of the text.
            Eof,
            Name,
            Integer,
            Real,
            String,
            /// `{** ... **}`, with its brackets.
            AnnexText,
            $(#[doc = concat!("`", $sign, "`")] $symbol,)*
            $(#[doc = concat!("`", $word, "`")] $keyword,)*
        }

        pub(crate) const KEYWORDS: &[(&str, Token)] = &[$(($word, Token::$keyword),)*];

        impl Token {
            /// What a message calls a token of this kind.
            pub fn describe(self) -> &'static str {
                match self {
                    Self::Eof => "the end of the text",
                    Self::Name => "a name",
                    Self::Integer => "a whole number",
                    Self::Real => "a number",
                    Self::String => "a string",
                    Self::AnnexText => "`{** ... **}`",
                    $(Self::$symbol => concat!("`", $sign, "`"),)*
                    $(Self::$keyword => concat!("`", $word, "`"),)*
                }
            }
        }
    };
}

// `-[`, `]->` and `*!<` are two tokens each, so that `a[1]->b` needs no blank.
tokens! {
    symbols {
        Semicolon ";" Colon ":" ColonColon "::" Comma "," Dot "." DotDot ".."
        LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
        Arrow "->" DelayedArrow "->>" BothWays "<->" Associate "=>" Append "+=>" Assign ":="
        Plus "+" Minus "-" Star "*" StarStar "**" Slash "/"
        Equal "=" NotEqual "!=" Less "<" LessEqual "<=" Greater ">" GreaterEqual ">=" GreaterGreater ">>"
        Bang "!" BangLess "!<" BangGreater "!>" Question "?" Tick "'" Ampersand "&" Bar "|" Hash "#" At "@"
    }
    keywords {
        AadlBoolean "aadlboolean" AadlInteger "aadlinteger" AadlReal "aadlreal" AadlString "aadlstring"
        Abstract "abstract" Access "access" All "all" And "and" Annex "annex" Applies "applies" Binding "binding"
        Bus "bus" Calls "calls" Classifier "classifier" Compute "compute" Connections "connections"
        Constant "constant" Data "data" Delta "delta" Device "device" End "end" Enumeration "enumeration"
        Event "event" Extends "extends" False "false" Feature "feature" Features "features" Flow "flow"
        Flows "flows" Group "group" Implementation "implementation" In "in" Inherit "inherit" Initial "initial"
        Inverse "inverse" Is "is" List "list" Memory "memory" Mode "mode" Modes "modes" None "none" Not "not"
        Of "of" Or "or" Out "out" Package "package" Parameter "parameter" Path "path" Port "port"
        Private "private" Process "process" Processor "processor" Properties "properties" Property "property"
        Prototypes "prototypes" Provides "provides" Public "public" Range "range" Record "record"
        Reference "reference" Refined "refined" Renames "renames" Requires "requires" SelfWord "self" Set "set"
        Sink "sink" Source "source" Subcomponents "subcomponents" Subprogram "subprogram" System "system"
        Thread "thread" To "to" True "true" Type "type" Units "units" Virtual "virtual" With "with"
    }
}

const SLOTS: usize = 1024;

/// Spreads words over the keyword table, in any letter case.
const fn slot(word: &[u8]) -> usize {
    let (first, middle, last) = (word[0] | 0x20, word[word.len() / 2] | 0x20, word[word.len() - 1] | 0x20);
    (first as usize * 131 + middle as usize * 37 + last as usize * 7 + word.len() * 251) % SLOTS
}

/// An open-addressed table of positions in [`KEYWORDS`].
static TABLE: [u8; SLOTS] = {
    let mut table = [u8::MAX; SLOTS];
    let mut keyword = 0;
    while keyword < KEYWORDS.len() {
        let mut at = slot(KEYWORDS[keyword].0.as_bytes());
        while table[at] != u8::MAX {
            at = (at + 1) % SLOTS;
        }
        table[at] = keyword as u8;
        keyword += 1;
    }
    table
};

impl Token {
    /// The keyword that a non-empty word spells, or else [`Token::Name`].
    pub(crate) fn of_word(word: &[u8]) -> Self {
        let mut at = slot(word);
        while let Some(&(spelling, keyword)) = KEYWORDS.get(TABLE[at] as usize) {
            if spelling.as_bytes().eq_ignore_ascii_case(word) {
                return keyword;
            }
            at = (at + 1) % SLOTS;
        }
        Self::Name
    }

    pub fn is_keyword(self) -> bool {
        self as u8 >= Self::AadlBoolean as u8
    }

    /// A name or a keyword.
    pub fn is_word(self) -> bool {
        self == Self::Name || self.is_keyword()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_is_found_in_any_case() {
        for &(word, keyword) in KEYWORDS {
            assert_eq!(Token::of_word(word.to_uppercase().as_bytes()), keyword);
            assert!(keyword.is_keyword());
            assert_eq!(Token::of_word(format!("{word}_").as_bytes()), Token::Name);
        }
    }
}
