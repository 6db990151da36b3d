//! End-to-end connections and routes.

use aadl::End;

use crate::*;

#[test]
fn connections_run_from_ultimate_source_to_ultimate_destination() {
    let model = model(
        "thread T features i: in event port; o: out event port; end T;
         process Q features i: in event port; o: out event port; spare: in event port; lost: out event port; end Q;
         process implementation Q.i subcomponents s: thread T; t: thread T;
           connections c1: port i -> s.i; c2: port i -> t.i; c3: port t.o -> o; c4: port s.o -> lost; end Q.i;
         system Top features i: in event port; o: out event port; end Top;
         system implementation Top.i subcomponents a: process Q.i; b: process Q.i;
           connections c1: port i -> a.spare; c2: port a.o -> b.i; c3: port b.o -> o; end Top.i;",
    );
    let instance = instance(&model);
    let usual = ["a.t.o -> b.s.i", "a.t.o -> b.t.i", "b.t.o -> o", "i -> a.spare"];
    assert_eq!(arrows(&instance, &instance.connections), usual);
    let usual = [&["a.i -> a.s.i", "a.i -> a.t.i"], &usual[..]].concat();
    assert_eq!(arrows(&instance, &instance.routes(|_| false).unwrap()), usual);
    let tapped = ["a.lost", "a.o", "b.i"].map(|path| end(&instance, path));
    let mut more = arrows(&instance, &instance.routes(|id| tapped.contains(&End::Feature(id))).unwrap());
    more.retain(|arrow| !usual.contains(&arrow.as_str()));
    assert_eq!(more, ["a.o -> b.i", "a.o -> b.s.i", "a.o -> b.t.i", "a.s.o -> a.lost", "a.t.o -> a.o", "a.t.o -> b.i"]);
}

#[test]
fn groups_connect_member_by_member() {
    let text = |other: &str, arrow: &str| {
        format!(
            "feature group Pair features ask: out event port; answer: in event port; end Pair;
             feature group Cable features pair: feature group Pair; end Cable;
             feature group Mirror inverse of Cable end Mirror;
             feature group Renamed features q: in event port; a: out event port; inverse of Pair end Renamed;
             feature group Other features line: feature group Renamed; inverse of Cable end Other;
             system A features g: feature group Cable; end A; system B features g: feature group {other}; end B;
             system Top end Top;
             system implementation Top.i subcomponents a: system A; b: system B;
               connections c: feature group a.g {arrow} b.g; end Top.i;"
        )
    };
    let both = ["a.g.pair.ask -> b.g.pair.ask", "b.g.pair.answer -> a.g.pair.answer"];
    assert_eq!(connections(&text("Mirror", "<->")), both);
    assert_eq!(connections(&text("inverse of Cable", "<->")), both);
    assert_eq!(connections(&text("Mirror", "->")), both[..1]);
    assert_refused(&model(&text("Cable", "<->")), "directions do not fit");
    assert_eq!(connections(&text("Other", "<->")), ["a.g.pair.ask -> b.g.line.q", "b.g.line.a -> a.g.pair.answer"]);
}

#[test]
fn a_one_way_arrow_leaves_out_half_a_group_except_in_version_1() {
    let text = |words: &str| {
        format!(
            "feature group G features ask: out event port; answer: in event port; end G;
             system A features g: feature group G; h: feature group inverse of G; end A;
             system Top end Top;
             system implementation Top.i subcomponents a: system A; connections c: {words} a.g -> a.h; end Top.i;"
        )
    };
    assert_says(model(&text("feature group")).lint(), &["Warning: `a.g.answer` points the other way"]);
    assert_eq!(connections(&text("port group")), ["a.g.ask -> a.h.ask", "a.h.answer -> a.g.answer"]);
}

#[test]
fn a_group_may_meet_a_subset_of_itself() {
    let found = connections(
        "feature group Big features b: out event port; a: out event port; end Big;
         feature group Small features a: in event port; end Small;
         system A features g: feature group Big; end A; system B features g: feature group Small; end B;
         system Top end Top;
         system implementation Top.i subcomponents x: system A; y: system B;
           connections c: feature group x.g -> y.g {Classifier_Matching_Rule => Subset;}; end Top.i;",
    );
    assert_eq!(found, ["x.g.a -> y.g.a"]);
}

#[test]
fn a_port_in_a_group_stays_connected_when_only_the_access_goes_inside() {
    for (outer, inner) in [("process", "thread"), ("system", "process")] {
        let found = connections(&format!(
            "feature group G features p: out event port; d: provides data access; end G;
             {inner} A features g: feature group G; end A;
             {inner} implementation A.i subcomponents store: data; connections c: data access store -> g.d; end A.i;
             {inner} B features g: feature group inverse of G; end B;
             {outer} Top end Top;
             {outer} implementation Top.i subcomponents a: {inner} A.i; b: {inner} B;
               connections c: feature group a.g -> b.g; end Top.i;"
        ));
        assert_eq!(found, ["a.g.p -> b.g.p", "a.store -> b.g.d"]);
    }
}

#[test]
fn routes_reach_shared_data_whatever_the_arrows() {
    let model = model(
        "thread T features d: requires data access; end T;
         process Q features d: requires data access; end Q;
         process implementation Q.i subcomponents t: thread T; connections c: data access t.d -> d; end Q.i;
         system Top end Top;
         system implementation Top.i subcomponents store: data; q: process Q.i;
           connections c: data access store -> q.d; end Top.i;",
    );
    let instance = instance(&model);
    assert_eq!(arrows(&instance, &instance.routes(|_| false).unwrap()), ["q.t.d -> store", "store -> q.t.d"]);
}

#[test]
fn a_loop_of_components_that_pass_things_on_ends() {
    let model = model(
        "system Wire features i: in event port; o: out event port; end Wire;
         system implementation Wire.i connections c: port i -> o; end Wire.i;
         system Top features i: in event port; o: out event port; end Top;
         system implementation Top.i subcomponents w: system Wire.i;
           connections c1: port i -> w.i; c2: port w.o -> w.i; c3: port w.o -> o; end Top.i;",
    );
    let instance = instance(&model);
    assert_eq!(arrows(&instance, &instance.routes(|_| false).unwrap()), ["i -> o"]);
}

/// Builds random nests, and compares the connections with a plain search over the declared segments.
#[test]
fn tracing_agrees_with_a_plain_search() {
    fn declare(
        path: &str,
        depth: u32,
        random: &mut fastrand::Rng,
        text: &mut String,
        edges: &mut Vec<(String, String)>,
    ) {
        let name = format!("S{}", path.replace('.', "_"));
        let parts: Vec<_> = (0..if depth == 0 { 0 } else { random.u8(1..4) }).map(|part| format!("p{part}")).collect();
        let mut body = String::new();
        for part in &parts {
            declare(&format!("{path}{part}."), depth - 1, random, text, edges);
            body += &format!("subcomponents {part}: system {name}{part}_.i; ");
        }
        for number in 0..parts.len() * 3 {
            let [from, to] = [(); 2].map(|()| &parts[random.usize(..parts.len())]);
            let (from, to) = match random.u8(..3) {
                0 => ("i".into(), format!("{to}.i")),
                1 => (format!("{from}.o"), "o".into()),
                _ => (format!("{from}.o"), format!("{to}.i")),
            };
            body += &format!("connections c{number}: port {from} -> {to}; ");
            edges.push((format!("{path}{from}"), format!("{path}{to}")));
        }
        *text += &format!("system {name} features i: in event port; o: out event port; end {name};");
        *text += &format!("system implementation {name}.i {body} end {name}.i;");
    }

    for seed in 0..40 {
        let (mut text, mut edges) = (String::new(), Vec::new());
        declare("", 3, &mut fastrand::Rng::with_seed(seed), &mut text, &mut edges);
        let starts = |from: &String| !from.ends_with(".i") && edges.iter().all(|(_, to)| to != from);
        let mut open: Vec<_> = edges.iter().filter(|(from, _)| starts(from)).cloned().collect();
        let mut expected = Vec::new();
        while let Some((source, at)) = open.pop() {
            let before = open.len();
            open.extend(edges.iter().filter(|(from, _)| *from == at).map(|(_, to)| (source.clone(), to.clone())));
            if open.len() == before && !at.ends_with(".o") {
                expected.push(format!("{source} -> {at}"));
            }
        }
        expected.sort();
        assert!(connections(&text) == expected, "seed {seed}");
    }
}

#[test]
fn a_group_with_no_type_keeps_its_members_apart() {
    let text = "feature group Inner features a: out event port; b: out event port; end Inner;
         feature group G features x: feature group Inner; y: feature group Inner; back: in event port; end G;
         feature group H features p: feature group inverse of Inner; q: feature group inverse of Inner;
           reply: out event port; inverse of G end H;
         thread S features g: feature group G; end S;
         thread R features h: feature group H; end R;
         process Box features any: feature group; end Box;
         process implementation Box.s subcomponents s: thread S; connections c: feature group s.g <-> any; end Box.s;
         process implementation Box.r subcomponents r: thread R; connections c: feature group any <-> r.h; end Box.r;
         system Top end Top;
         system implementation Top.i subcomponents u: process Box.s; v: process Box.r;
           connections c: feature group u.any <-> v.any; end Top.i;";
    let expected = [
        "u.s.g.x.a -> v.r.h.p.a",
        "u.s.g.x.b -> v.r.h.p.b",
        "u.s.g.y.a -> v.r.h.q.a",
        "u.s.g.y.b -> v.r.h.q.b",
        "v.r.h.reply -> u.s.g.back",
    ];
    assert_eq!(connections(text), expected);
}
