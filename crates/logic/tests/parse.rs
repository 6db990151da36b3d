//! What properties mean as they are written, and how faulty ones are refused.

use base::{Diagnostic, FileId, Span};
use logic::{Ctl, Formula, Node, Paths};

fn whole(text: &str) -> Span {
    Span::new(FileId(0), 0, text.len())
}

fn data(formula: &Formula) -> String {
    match &formula.node {
        Node::Name(name) => name.clone(),
        Node::Integer(value) => value.to_string(),
        Node::Real(value) => format!("{value:?}"),
        Node::Text(text) => format!("{text:?}"),
        Node::Negative(a) => format!("-{}", data(a)),
        Node::Arithmetic(op, a, b) => format!("{op:?}({} {})", data(a), data(b)),
        Node::Comparison(op, a, b) => format!("{op:?}({} {})", data(a), data(b)),
        other => panic!("not data: {other:?}"),
    }
}

fn shape(ctl: &Ctl<&Formula>) -> String {
    let list = |parts: &[Ctl<&Formula>]| parts.iter().map(shape).collect::<Vec<_>>().join(" ");
    let letter = |paths: &Paths| if *paths == Paths::All { 'A' } else { 'E' };
    let bound = |bound: &Option<u64>| bound.map_or(String::new(), |time| time.to_string());
    match ctl {
        Ctl::Atom(atom) => data(atom),
        Ctl::Deadlock => "DEADLOCK".into(),
        Ctl::Not(a) => format!("!{}", shape(a)),
        Ctl::And(parts) => format!("and({})", list(parts)),
        Ctl::Or(parts) => format!("or({})", list(parts)),
        Ctl::Iff(a, b) => format!("iff({} {})", shape(a), shape(b)),
        Ctl::Next(paths, a) => format!("{}X({})", letter(paths), shape(a)),
        Ctl::Finally(paths, time, a) => format!("{}F{}({})", letter(paths), bound(time), shape(a)),
        Ctl::Globally(paths, time, a) => format!("{}G{}({})", letter(paths), bound(time), shape(a)),
        Ctl::Until(paths, a, b) => format!("{}U({} {})", letter(paths), shape(a), shape(b)),
    }
}

fn read(text: &str) -> (String, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let property = logic::parse_one(text, whole(text), &mut diagnostics);
    let shape = property.map(|property| shape(&property.formula.to_ctl(&mut diagnostics)));
    (shape.unwrap_or_default(), diagnostics)
}

fn assert_shapes(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let (found, diagnostics) = read(text);
        assert!(!diagnostics.iter().any(Diagnostic::is_error), "{text}: {diagnostics:?}");
        assert_eq!(found, *expected, "{text}");
    }
}

#[test]
fn letters_bind_tightly_and_words_loosely() {
    assert_shapes(&[
        ("AG a -> b", "or(!AG(a) b)"),
        ("all global a -> b", "AG(or(!a b))"),
        ("all eventually a and b", "AF(and(a b))"),
        ("exists eventually a -> b", "or(!EF(a) b)"),
        ("ALL Global NOT (a AND b)", "AG(!and(a b))"),
        ("AG AF t.n = 3 & b", "and(AG(AF(Equal(t.n 3))) b)"),
        ("AG not n = 5", "AG(!Equal(n 5))"),
        ("a -> b -> c", "or(!a or(!b c))"),
        ("a | b && c xor d", "!iff(or(a and(b c)) d)"),
        ("E[not deadlock U a or b]", "EU(!DEADLOCK or(a b))"),
        ("A(a and b U E[c U d])", "AU(and(a b) EU(c d))"),
        ("A G exists next a;", "AG(EX(a))"),
        ("AF!a", "AF(!a)"),
        ("AX! a and A X! b and E(X! c)", "and(AX(!a) AX(!b) EX(!c))"),
        ("all eventually! a", "AF(a)"),
        ("exists eventually (a) and exists eventually (b)", "EF(and(a EF(b)))"),
    ]);
}

#[test]
fn data_is_read_whole() {
    assert_shapes(&[
        ("AG -1 < a . b[ 2 ].c", "AG(Less(-1 a.b[2].c))"),
        ("x<-1_000", "Less(x -1000)"),
        ("a - b - c * 2 mod 3 >= 1.5e1", "AtLeast(Subtract(Subtract(a b) Modulo(Multiply(c 2) 3)) 15.0)"),
        ("m != \"off\" -- a comment", "Unequal(m \"off\")"),
        (
            "cash.0101 | \"a b\".idle // a comment\n | c.\"got it\" | c.1a | c.s''",
            "or(cash.0101 a b.idle c.got it c.1a c.s'')",
        ),
        ("AF<=50ms a", "AF50000000000(a)"),
        ("exists eventually <= 0.3 SEC a", "EF300000000000(a)"),
    ]);
}

#[test]
fn names_may_look_like_operators() {
    assert_shapes(&[
        ("AG (A.G -> AF F.X)", "AG(or(!A.G AF(F.X)))"),
        ("A[A[1].U U U.E]", "AU(A[1].U U.E)"),
        ("E[F U G]", "EU(F G)"),
        ("AG U and EF X", "and(AG(U) EF(X))"),
        ("c.mode = AF or c.mode = next", "or(Equal(c.mode AF) Equal(c.mode next))"),
        ("AG AG.deadlock", "AG(AG.deadlock)"),
        ("all global global.next", "AG(global.next)"),
        ("E[Z U T] and AG GF and EF in and EF enabled", "and(EU(Z T) AG(GF) EF(in) EF(enabled))"),
        ("AG (X[1] and next[2] = until and never)", "AG(and(X[1] Equal(next[2] until) never))"),
        ("E[Z U -1 < x] or A[X[1] U -1 < x]", "or(EU(Z Less(-1 x)) AU(X[1] Less(-1 x)))"),
        ("F - 1 > E", "Greater(Subtract(F 1) E)"),
    ]);
}

#[test]
fn what_is_not_ctl_is_refused_by_name() {
    let cases = [
        ("AG (a -> F b)", "LTL", "`AF`"),
        ("EF always a", "PSL", "all global"),
        ("EF never a", "PSL", "AG not"),
        ("EF (a U b)", "LTL", "A[p U q]"),
        ("A[a W b]", "does not mix", "not E["),
        ("A[a until! b]", "PSL", "A[p U q]"),
        ("AG ({a;b} |-> c)", "PSL", "path quantifiers"),
        ("AG (a -> Y b)", "LTL", "path quantifiers"),
        ("A[] a", "expected `global`", "AG"),
        ("A (F a and G b)", "one temporal operator", "AG"),
        ("AG (a, b, c)", "steps", "enabled"),
        ("EF in a:b", "steps", "enabled"),
        ("AF<50ms a", "expected `<=`", "AF<=50ms"),
        ("AF<=50 a", "unit", "ms"),
        ("1 < x < 3", "chain", "and"),
        ("AG p'count > 0", "expected an operator", "`p_count`"),
        ("ag a", "expected an operator", "`AG`"),
        ("all globl a", "expected `global`", "`global`"),
    ];
    for (text, message, help) in cases {
        let (_, diagnostics) = read(text);
        let [error] = &diagnostics[..] else { panic!("{text}: {diagnostics:?}") };
        assert!(error.is_error() && error.message.contains(message), "{text}: {error:?}");
        assert!(error.help.as_ref().unwrap().contains(help), "{text}: {error:?}");
    }
}

#[test]
fn a_likely_slip_in_precedence_gets_a_warning() {
    let warns = |text| !read(text).1.is_empty();
    assert!(warns("AG a -> AF b") && warns("AG not a or b") && warns("exists eventually a and exists eventually b"));
    assert!(!warns("(AG a) -> AF b") && !warns("AG a and AG b") && !warns("all global a -> all eventually b"));
}

#[test]
fn a_list_reports_each_faulty_entry_and_keeps_the_rest() {
    let text = "-- header\r\nproperty one: AG a;\rtwo: AG (;\nthree: EF b\nfour: c;\nONE: d;\n\"no. 6\": e";
    let mut errors = Vec::new();
    let names: Vec<_> = logic::parse_list(text, whole(text), &mut errors).into_iter().flat_map(|p| p.name).collect();
    assert_eq!(names, ["one", "four", "ONE", "no. 6"]);
    let places: Vec<_> = errors.iter().map(|error| &text[error.span.unwrap().range()]).collect();
    assert_eq!(places, [";", "four", "ONE:"]);
}

#[test]
fn depth_is_limited_but_length_is_not() {
    base::limits::with_deep_stack(|| {
        for deep in ["(".repeat(20_000), "not ".repeat(20_000) + "a", "a + ".repeat(20_000) + "a > 0"] {
            assert!(read(&deep).1[0].message.contains("limit"));
        }
        assert!(read(&("EF ".repeat(9_990) + "a")).1.is_empty());
        assert!(read(&("a and ".repeat(50_000) + "a")).1.is_empty());
    });
}

#[test]
fn random_tokens_give_a_formula_or_an_error() {
    let words: Vec<_> = "A E AG F U [ ] ( ) a . 1 <= ms - ! and -> ; : \" é all global property { } [* [-> X! next_a until! |-> @ , * in enabled GF never S .. '".split(' ').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..9)).map(|_| format!("{} ", random.choice(&words).unwrap())).collect();
        let mut diagnostics = Vec::new();
        let parsed = logic::parse_one(&text, whole(&text), &mut diagnostics);
        assert_eq!(parsed.is_none(), diagnostics.iter().any(Diagnostic::is_error), "{text}");
        logic::parse_list(&text, whole(&text), &mut diagnostics);
        assert!(diagnostics.iter().all(|found| text.get(found.span.unwrap().range()).is_some()), "{text}");
    }
}

#[test]
fn pivots_are_the_atoms_that_can_mask_another() {
    let pivots = |text: &str| {
        let formula = logic::parse_one(text, whole(text), &mut Vec::new()).unwrap().formula;
        formula.to_ctl(&mut Vec::new()).pivots().into_iter().map(|atom| data(atom)).collect::<Vec<_>>()
    };
    assert_eq!(pivots("AG (a -> AF b)"), ["a"]);
    assert_eq!(pivots("AG not (a and b)"), ["a", "b"]);
    assert_eq!(pivots("not E[a U b]"), ["b"]);
    assert!(pivots("AG not a").is_empty() && pivots("AG (a or b)").is_empty());
}
