//! Each fault gives one message, at its place.

use automata::arch::Library;
use base::{Budget, FileId};

/// Each as `place: message (help)`, in the order of the text.
pub fn messages(text: &str) -> Vec<String> {
    let (mut found, budget) = (Vec::new(), Budget::default());
    let library = Library::read(FileId(0), text, &mut found);
    library.warn(&mut found);
    for root in library.all_roots(&mut found) {
        _ = library.hierarchy(&root, &budget, &mut found).map(|hierarchy| hierarchy.check(&budget, &mut found));
    }
    found.sort_by_key(|one| one.span);
    found.dedup();
    let help = |help: Option<String>| help.map_or(String::new(), |help| format!(" ({help})"));
    found
        .into_iter()
        .map(|one| format!("{}: {}{}", &text[one.span.unwrap().range()], one.message, help(one.help)))
        .collect()
}

const PARTS: &str = "
    automaton Client { initial idle; idle -> wait : request!; wait -> idle : reply?; idle -> idle : think }
    automaton Server { initial idle; idle -> busy : request?; busy -> idle : reply! }
    system Closed { client : Client; server : Server }
    system Flat = primitive Closed
    system Pool(N) { client[N] : Client }
";

#[track_caller]
fn assert_one(text: &str, expected: &str) {
    let found = messages(&format!("{PARTS}{text}"));
    assert!(found.len() == 1 && found[0].starts_with(expected), "{text}\n{found:#?}");
}

#[test]
fn a_fault_in_an_automaton_costs_one_line() {
    for (line, expected) in [
        ("a -> b", "b: expected `:` and an action after `b`"),
        ("a -> b :", ":: expected an action after `:`"),
        ("a ->", "->: expected a state after `->`"),
        ("a => b : go", "=: expected `->`, found `=` (an arrow is `->`)"),
        ("a → b : go", "→: expected `->`, found `→` (an arrow is `->`)"),
        ("a -> b : ?go", "?: `?` comes after the action (write `go?`)"),
        ("a -> b : go on", "go: expected `,` or the end of the line after `go`"),
        ("a -> b : go-on", "-: a bare name cannot hold `-`"),
        ("fnal a", "fnal: expected a transition or a keyword, found `fnal` (did you mean `final`?)"),
        ("final a,", ",: expected a state after `,`"),
        ("in go!", "go!: this is no action for `in`"),
        ("in go; a -> a : go", "go: `go` is declared with `in`, but used as `go` (did you mean `go?`?)"),
        ("a -> \"b : go", "\"b : go: this quote is never closed"),
        ("a -> b\u{FFFD} : go", "b\u{FFFD}: these bytes are not UTF-8"),
        ("a -> b : (-, go, -)", "(-, go, -): this label has no sender and no receiver"),
        ("# remark", "#: expected a transition or a keyword, found `#` (a comment starts with `//`)"),
        (
            "a -> busy : go; bsy -> a : go",
            "bsy -> a : go: nothing leads to the state `bsy` of `A` (did you mean `busy`?)",
        ),
        ("<<<<<<< ours\na -> a : x\n=======\na -> {\n>>>>>>> theirs", "<<<<<<<: the file holds git conflict markers"),
    ] {
        assert_one(&format!("automaton A {{\ninitial a\n{line}\na -> a : stay\n}}"), expected);
    }
}

#[test]
fn a_fault_in_a_system_is_told_once() {
    for (line, expected) in [
        ("x : Clint", "Clint: there is no automaton, protocol or system `Clint` (did you mean `Client`?)"),
        ("x : Clint; bind x.y -> s : request; expose x : z!", "Clint: there is no"),
        ("c : Server", "c: there is another part named `c`"),
        ("bind c -> s : reqest", "reqest: `c` has no output `reqest` (did you mean `request`?)"),
        ("bind s -> s2 : reply; s2 : Server", "reply: `s2` has no input `reply` (it has it as an output)"),
        ("expose c : think!", "think: `c` has no output `think` (it is internal"),
        (
            "k : Closed; expose k.client : request!",
            "request: `k.client` has no output `request` (it is not open outside `k`",
        ),
        ("k : Closed; expose k.clint : request!", "k.clint: `k` has no part `clint` (did you mean `client`?)"),
        ("f : Flat; expose f.client : request!", "f.client: `f` is primitive, so it has no parts"),
        ("bind c -> s : request when s.idel", "s.idel: `s` has no state `idel` (did you mean `idle`?)"),
        ("bind c -> s : request when s", "s: `s` is not the state of one automaton"),
        ("bind c -> s", "s: expected `:` and actions after `s`"),
        ("c -> s : request", "c: a system has no transitions"),
        (
            "bnd c -> s : request",
            "bnd: expected a part, as in `client : Client`, or a keyword, found `bnd` (did you mean `bind`?)",
        ),
        ("sync handshak", "handshak: `handshak` is no policy (did you mean `handshake`?)"),
        ("sync buffered 0", "0: a queue cannot hold 0 messages"),
        ("sync complete; expose c : request!", "sync complete: this has no effect beside `bind` and `expose`"),
        (
            "d[2] : Client; expose d[i] : request! for i in 0..5",
            "d[i]: `d` has no element 2 (its indices go from 0 to 1)",
        ),
        ("d[2] : Client; expose d[i] : request!", "i: there is no parameter or index `i`"),
        ("d[1 - 2] : Client; expose d : request!", "1 - 2: an array cannot have -1 elements"),
        ("d[1 / 0] : Client", "1 / 0: this divides by zero"),
        ("p : Pool", "Pool: `Pool` needs a value for `N`"),
        ("p : Pool(1, 2)", "2: `Pool` has no parameter left for this"),
        ("p : Pool(n = 2)", "n: `Pool` has no parameter `n` (did you mean `N`?)"),
        ("again : S", "S: `S` contains itself"),
        ("restrict (c, reqest, -)", "reqest: no automaton has the action `reqest` (did you mean `request`?)"),
    ] {
        assert_one(&format!("system S {{\nc : Client\ns : Server\n{line}\n}}"), expected);
    }
}

#[test]
fn a_fault_in_a_declaration_is_told_once() {
    for (text, expected) in [
        ("automaton A { a -> a : go }", "A: `A` has no initial state (add a line such as `initial a`)"),
        ("automaton A { initial a\nautomaton B { initial b }", "A: `A` is never closed"),
        (
            "automata A { initial a }\nsystem S { a : A }",
            "automata: expected `automaton`, `system`, `protocol` or `property`",
        ),
        ("automaton Client { initial a }", "Client: there is another declaration named `Client`"),
        ("system S { }", "S: `S` has no parts"),
        ("system A { b : B }; system B { a : A }", "A: `A` contains itself, through `B`"),
        ("protocol P = a?; P", "P: `P` contains itself (repeat with `*`)"),
        ("protocol P = a? b!", "?: expected `;`, `+`, `|`, `||` or `*` after `?`"),
        ("protocol P = (a? + \nprotocol Q = b!", "+: expected an action after `+`"),
        ("protocol Login = a?; protocol P = Logn; b!", "Logn: `Logn` is an internal action here"),
        ("property p AG true", "p: expected `:` after `p`"),
        ("\x1B[1mautomaton\x1B[0m A { initial a }", "\x1B: the file holds terminal colour codes"),
        ("/* never closed", "/*: this comment is never closed"),
    ] {
        assert_one(text, expected);
    }
}

#[test]
fn an_undefined_composition_is_explained() {
    assert_one(
        "protocol Eager = go; ask!; ask!; protocol Once = ask?; system S { e : Eager; o : Once; sync interface }",
        "S: the parts of `S` are not compatible: after `go`, `ask`, `e` may send `ask`",
    );
    assert_one(
        "protocol Bell = ring!*; system S { a : Bell; b : Bell; sync broadcast }",
        "b: `a` and `b` both have the output `ring`",
    );
    assert_one(
        "protocol Bell = request!*; system S { bell : Bell; s[3] : Deaf; sync broadcast }
         automaton Deaf { initial idle; idle -> busy : request? }",
        "s: `s[0]` is not input-enabled: it refuses `request` in `busy`",
    );
}

#[test]
fn errors_of_every_stage_come_in_one_run() {
    let text = "automaton A { initial a\n a -> : x\n a b\n}\nsystem S {\n c : Client; n : Nobody\n expose c : rply?\n expose z : x!\n}";
    let found = messages(&format!("{PARTS}{text}"));
    assert_eq!(found.len(), 5, "{found:#?}");
}

#[test]
fn no_damage_to_a_file_is_fatal() {
    let text = include_str!("../../../../examples/booking.arch");
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..300 {
        let mut words: Vec<_> = text.split_inclusive([' ', '\n', '(', '[', ']', ')']).collect();
        for _ in 0..random.u32(1..6) {
            let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
            words[at] = if random.bool() { words[other] } else { "" };
        }
        refused += usize::from(!messages(&words.concat()).is_empty());
    }
    assert!(refused > 150, "{refused}");
}
