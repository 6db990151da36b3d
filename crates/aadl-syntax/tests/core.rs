//! The core grammar: what it accepts, what it says of mistakes, and that it loses nothing.

use aadl_syntax::{Kind, Tree, declared_names, parse};
use base::limits::{MAX_NESTING, with_deep_stack};
use base::{Diagnostic, Sources};

const TOUR: &str = include_str!("tour.aadl");

fn read(text: &str) -> (Tree<Kind>, Vec<(usize, Diagnostic)>) {
    let mut sources = Sources::default();
    let file = sources.add("test.aadl", text);
    let (tree, errors) = parse(file, &sources.file(file).text);
    assert_eq!(tree.to_string(), text);
    (tree, errors.into_iter().map(|error| (sources.position(error.span.unwrap()).line, error)).collect())
}

fn errors(text: &str) -> Vec<String> {
    let show =
        |(line, error): (usize, Diagnostic)| format!("{line}: {} / {}", error.message, error.help.unwrap_or_default());
    read(text).1.into_iter().map(show).collect()
}

#[track_caller]
fn one_error(text: &str, parts: &[&str]) {
    let errors = errors(text);
    assert!(errors.len() == 1 && parts.iter().all(|part| errors[0].contains(part)), "{errors:#?}");
}

#[test]
fn the_whole_language_is_read_however_it_is_saved() {
    let odd_blanks = TOUR.replace("  ", "\u{A0}\t");
    for text in [
        TOUR,
        &TOUR.replace('\n', "\r\n"),
        &TOUR.replace('\n', "\r"),
        &TOUR.to_uppercase(),
        TOUR.trim_end(),
        &odd_blanks,
    ] {
        assert_eq!(errors(text), [""; 0]);
        assert_eq!(declared_names(text), ["limits", "plant::control"]);
    }
}

#[test]
fn the_tree_has_the_documented_shape() {
    let (tree, _) = read("system implementation a.b connections c: port x.p[1]->q {T => 1 ms;}; end a.b;");
    assert_eq!(
        format!("{:?}", tree.root().children().next().unwrap().child(Kind::Connection).unwrap()),
        "Connection(Name(c) : port Path(Step(x) . Step(p Index([ Number(1) ]))) -> Path(Step(q)) \
         { Association(Reference(T) => Case(Number(1 ms)) ;) } ;)"
    );
}

#[test]
fn version_1_forms_are_read() {
    let text = "port group G features p: in event port; end G;
        thread T features g: port group G; s: server subprogram S; d: requires data access D {Required_Access => access read_only;};
        end T;
        system implementation M.i
          refines type p: refined to in data port;
          calls { c: subprogram S; };
          connections event port a.p -> b.p; data port a.d ->> b.d; port group a.g -> b.g; bus access n -> a.n;
          modes a, b -[p]-> c;
          properties X => value(S::C); Y => reference a.b applies to c; Z => system P::Q;
        end M.i;";
    assert_eq!(errors(text), [""; 0]);
}

#[test]
fn each_mistake_is_one_error_and_the_rest_is_read() {
    let text = "package P public
        system S
          feature
            a: in event port
            b: in evnt port;
            c: out data port {Queue_Size => ;};
            d: in data port;
        end S;
        sytem T end T;
        thread U features process: in event port;
        process V end V;
        end P;";
    let found = errors(text);
    let expected = [
        ("3:", "did you mean `features`?"),
        ("4:", "add `;`"),
        ("5:", "did you mean `event`?"),
        ("6:", "expected a value"),
        ("9:", "did you mean `system`?"),
        ("10:", "reserved word"),
        ("11:", "expected `end`"),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (error, (line, part)) in found.iter().zip(expected) {
        assert!(error.starts_with(line) && error.contains(part), "{error}");
    }
    let (tree, _) = read(text);
    let section = tree.root().child(Kind::Package).unwrap().child(Kind::Visibility).unwrap();
    assert_eq!(section.children_of(Kind::Classifier).count(), 4);
    assert_eq!(section.child(Kind::Classifier).unwrap().children_of(Kind::Feature).count(), 4);
}

#[test]
fn git_conflict_markers_are_named() {
    let conflict = |ours: &str, theirs: &str| format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n");
    let in_core = format!("system S features\n{}end S;", conflict("a: in data port;", "a: out data port;"));
    one_error(&in_core, &["2:", "git conflict markers"]);
    let in_annex = format!("system S annex other {{**\n{}**}}; end S;", conflict("x", "y"));
    one_error(&in_annex, &["2:", "git conflict markers"]);
}

#[test]
fn undecodable_bytes_matter_only_in_a_name() {
    assert_eq!(errors("-- caf\u{FFFD}\nsystem S properties X => \"caf\u{FFFD}\"; end S;"), [""; 0]);
    one_error("system S features caf\u{FFFD}s: in event port; end S;", &["not valid UTF-8"]);
    one_error("s\0y\0s\0t\0e\0m\0", &["UTF-16"]);
}

#[test]
fn habits_from_elsewhere_are_named() {
    one_error("system S // note\nend S;", &["comment", "`--`"]);
    one_error("system S /* one\ntwo */ end S;", &["comment", "`--`"]);
    one_error("\u{1B}[1msystem S end S;\u{1B}[0m", &["colour codes"]);
    assert_eq!(errors("system S properties A => b\nC = 1;\nend S;").len(), 2);
}

#[test]
fn what_is_left_open_is_named() {
    one_error("system S properties\nA => \"one;\nB => \"two\";\nend S;", &["2:", "no closing quote"]);
    one_error("system S properties A => “one”; end S;", &["typographic quotes"]);
    one_error("system S\nannex a {** x\nend S;", &["2:", "never closed"]);
    one_error("system S\nannex a {** x\nend S;\nsystem T\nannex a {** y **}; end T;", &["2:", "never closed"]);
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nest = |depth: usize| format!("system S properties X => {}1{}; end S;", "(".repeat(depth), ")".repeat(depth));
    with_deep_stack(|| {
        assert_eq!(errors(&nest(MAX_NESTING)), [""; 0]);
        one_error(&nest(MAX_NESTING + 1), &["limit of 10,000"]);
        one_error(&format!("system S properties X => {}1; end S;", "- ".repeat(20 * MAX_NESTING)), &["limit"]);
        assert_eq!(errors(&format!("system S properties X => true{}; end S;", " and true".repeat(100_000))), [""; 0]);
    });
}

#[test]
fn any_damage_gives_a_tree_with_the_same_text() {
    let words: Vec<_> = TOUR.split_inclusive([' ', '\n', ';', '(', '.']).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..30) {
            let at = random.usize(..damaged.len());
            damaged[at] = if random.bool() { "" } else { words[random.usize(..words.len())] };
        }
        damaged.truncate(random.usize(..words.len() * 2));
        read(&damaged.concat());
    }
}
