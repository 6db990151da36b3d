//! Fixed-point numbers and unions.

use super::*;

const SHAPES: &str = r#"
    data Cents properties Data_Model::Data_Representation => Fixed; Data_Model::Data_Digits => 4; Data_Model::Data_Scale => 2; end Cents;
    data Tenths extends Cents properties Data_Model::Data_Scale => 1; end Tenths;
    data Percent properties Data_Model::Data_Representation => Fixed; Data_Model::Integer_Range => 0 .. 100; end Percent;
    data Either properties Data_Model::Data_Representation => Union; Data_Model::Element_Names => ("n", "f");
      Data_Model::Base_Type => (classifier (Small), classifier (Flag)); end Either;"#;

fn job(variables: &str, actions: &str) -> Graph {
    design().declare(SHAPES).job(variables, actions).run()
}

fn reals(graph: &Graph, name: &str) -> Vec<f64> {
    graph.values(name, "t.done").into_iter().map(model::Kind::decode_float).collect()
}

#[test]
fn sums_and_products_of_fixed_point_numbers_are_exact() {
    let graph = job(
        "x : Cents := 0; f : Flag;",
        "for (i : Num in 1 .. 10) { x := x + 0.1 }; f := x = 1 and x * 0.1 + 0.2 = 0.3",
    );
    assert_eq!(reals(&graph, "t.x"), [1.0]);
    graph.can("t.f");
    job("x : Base_Types::Float := 0.1; f : Flag;", "f := x + 0.2 = 0.3").never("t.f");
}

#[test]
fn what_lies_between_two_steps_goes_either_way() {
    assert_eq!(reals(&job("x : Cents := 1;", "x := x / 3"), "t.x"), [0.33, 0.34]);
    assert_eq!(reals(&job("x : Cents := 0.3;", "x := x / 3"), "t.x"), [0.1]);
    assert_eq!(reals(&job("x : Cents := -0.17; y : Tenths;", "y := x"), "t.y"), [-0.2, -0.1]);
    assert_eq!(reals(&job("x : Cents; y : Tenths := 0.7;", "x := y"), "t.x"), [0.7]);
}

#[test]
fn digits_bound_a_fixed_point_number() {
    job("x : Cents := 99.98;", "x := x + 0.01").is_sound();
    job("x : Cents := 99.99;", "x := x + 0.01").says("leaves its range -99.99 .. 99.99");
    job("p : Percent := 100;", "p := p + 1").says("taken to be an integer").says("leaves its range 0 .. 100");
}

#[test]
fn writing_one_member_of_a_union_leaves_the_others_unknown() {
    let kept = job("u, v : Either; n : Small;", "u.n := 2; v := u; n := v.n");
    assert_eq!(kept.values("t.n", "t.done"), [2]);
    kept.never_says("before it has a value");
    let lost = job("u, v : Either; n : Small;", "u.n := 2; u.f := u.n = 2; v := u; n := v.n");
    assert_eq!(lost.values("t.n", "t.done"), [0, 1, 2, 3]);
    lost.never("t.done & !t.v.f").says("`t.v.n` is read before it has a value");
    assert!(design().declare(SHAPES).job("u, v : Either; f : Flag;", "f := u = v").refusals().contains("whole unions"));
}

#[test]
fn a_union_travels_with_the_member_that_was_written() {
    let port = |direction: &str| format!("p : {direction} event data port Either {{ Queue_Size => 2; }};");
    let graph = design()
        .declare(SHAPES)
        .thread("a", &port("out"), &prompt(10), "@ s -[on dispatch]-> done { p.n := 3 };")
        .thread(
            "b",
            &port("in"),
            APERIODIC,
            "variables n : Small; f : Flag; @ s -[on dispatch]-> done { n := p.n; f := p.f };",
        )
        .connect(&["a.p -> b.p"])
        .run();
    assert_eq!((graph.values("b.n", "b.done"), graph.values("b.f", "b.done")), (vec![3], vec![0, 1]));
}

#[test]
fn data_that_no_annex_uses_keeps_its_initial_value() {
    let graph = design()
        .part(
            r#"limit : data Small { Data_Model::Initial_Value => ("2"); }; table : data Flag [2]; taken : data Small;"#,
        )
        .thread("stub", "d : requires data access Small;", "", "")
        .job("n : Small;", "n := 1")
        .connect(&["data access taken -> stub.d"])
        .run();
    graph.never("limit != 2").never("table[1]").never_says("`taken`");
    assert!(graph.network.symbols.iter().all(|symbol| symbol.name != "taken"), "the stub may write it");
}
