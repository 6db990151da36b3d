//! Every mistake in an annex is told in one run, at its place.

use crate::support::*;

#[test]
fn each_mistake_has_its_place_and_a_remedy() {
    let checked = try_check(&format!(
        "abstract T features request : in event port; lanes : out event port [2];
         annex AGCL {{**
           viewpoint w;
           behaviour always in reqest;
           behavior always out request;
           contract v assume in request; guarantee out lanes; guarantee request; end w;
           contract v guarantee in absent
           end v;
           contract vv guarantee AG in request; guarantee in request & ; end vv;
         **}}; end T;
         {}",
        composite("Both", "a : abstract T;", "i -> a.request, j -> a.request", &contract("true", "in request")),
    ));
    let mut found: Vec<_> = checked.diagnostics.iter().filter(|one| one.is_error()).collect();
    found.sort_by_key(|one| one.span);
    let found: Vec<_> = found
        .iter()
        .map(|one| (checked.sources.text(one.span.unwrap()), format!("{} {:?}", one.message, one.help)))
        .collect();
    let expected = [
        ("w", "in a package"),
        ("reqest", "did you mean `request`?"),
        ("behavior", "two behaviours"),
        ("request", "write `in request`"),
        ("assume", "did you mean `assumption`?"),
        ("lanes", "`lanes[1]`, `lanes[2]`"),
        ("request", "`in request` or `out request`"),
        ("w", "ends with `w`"),
        ("v", "two contracts"),
        ("absent", "no port `absent`"),
        ("", "a `;` is missing"),
        ("vv", "did you mean `v`?"),
        ("AG in request", "path quantifier"),
        ("", "expected"),
        ("request", "both `i` and `j`"),
    ];
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for ((place, told), (expected_place, words)) in found.iter().zip(expected) {
        assert!(*place == expected_place && told.contains(words), "{place}: {told}");
    }
}

#[test]
fn a_port_of_a_part_stands_for_the_one_port_that_is_connected_to_it() {
    let inner = format!(
        "abstract T features ask : in event port; tell : out event port; {} end T;",
        contract("true", "G (in ask -> out tell)")
    );
    let checked = check(
        &(inner
            + &composite(
                "Top",
                "a : abstract T;",
                "i -> a.ask, a.tell -> o",
                &contract("true", "G (in ask -> out o)"),
            )),
    );
    assert_eq!((checked.verdict(), checked.diagnostics.len()), (Holds, 1));
    assert!(checked.diagnostics[0].message.contains("taken to mean `i`"));
}

#[test]
fn no_prefix_of_an_annex_makes_the_reader_panic_or_pass() {
    let text = "contract v assumption always ({in i; in j[*2]} |=> in i:\"a;é\"); -- end;\n guarantee out o; end v;";
    for (end, _) in text.char_indices().skip(1) {
        let checked = try_check(&format!("abstract T {PORTS} annex AGCL {{** {}\n**}}; end T;", &text[..end]));
        assert!(checked.diagnostics.iter().any(|one| one.is_error()), "{}", &text[..end]);
    }
    assert_eq!(check(&format!("abstract T {PORTS} annex AGCL {{** {text} **}}; end T;")).verdict(), Holds);
}
