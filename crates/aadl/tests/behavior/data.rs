use super::*;

const SHAPES: &str = r#"
    data Colour properties Data_Model::Data_Representation => Enum; Data_Model::Enumerators => ("Red", "Green", "Blue"); end Colour;
    data Word properties Data_Model::Data_Representation => String; Data_Model::Enumerators => ("ping", "pong"); end Word;
    data Row properties Data_Model::Data_Representation => Array; Data_Model::Base_Type => (classifier (Small));
      Data_Model::Dimension => (3); end Row;
    data Pair properties Data_Model::Data_Representation => Struct; Data_Model::Element_Names => ("on", "cells");
      Data_Model::Base_Type => (classifier (Flag), classifier (Row)); end Pair;
    data Box end Box;
    data implementation Box.i subcomponents size : data Small { Data_Model::Initial_Value => ("2"); }; pairs : data Pair [2]; end Box.i;
    data Ratio extends Base_Types::Float properties Data_Model::Real_Range => 0.0 .. 1.0; end Ratio;
    data Opaque end Opaque;"#;

fn job(variables: &str, actions: &str) -> Graph {
    design().declare(SHAPES).job(variables, actions).run()
}

#[test]
fn enumerators_have_many_spellings() {
    for spelling in [
        "blue",
        "\"Blue\"",
        "Colour_Blue",
        "colourcolour_blue",
        "Colour.Blue",
        "P::Colour#Enumerators.Blue",
        "Colour#Data_Model::Enumerators.Blue",
    ] {
        job("c : Colour; f : Flag;", &format!("c := {spelling}; f := {spelling} = c and c > Red")).can("t.c = 2 & t.f");
    }
    job("w : Word; v : Base_Types::String; f : Flag;", r#"w := pong; v := "pong"; f := w = v and w != "ping""#)
        .can("t.f");
    assert_eq!(job("w : Word; f : Flag;", r#"w := any; f := w = "ping" or w = "pong""#).values("t.f", "t.done"), [1]);
}

#[test]
fn records_and_arrays_nest_and_are_copied_whole() {
    let graph = job(
        "a, b : Box.i; k : Small := 1; same, differs : Flag;",
        "a.pairs[k].cells[k + 1] := 3; a.pairs[k].on := true; b := a; same := a = b; b.pairs[0] := b.pairs[k]; differs := a != b",
    );
    graph
        .can("t.same & t.differs & t.b.pairs[0].cells[2] = 3 & t.b.pairs[0].on & t.b.size = 2")
        .never("t.a.pairs[0].on")
        .never("t.b.pairs[1].cells[1] > 0");
}

#[test]
fn arrays_count_from_zero_unless_the_model_shows_one() {
    job("a : Row;", "a[1] := 1").can("t.a[1] = 1 & t.a[0] = 0").never_says("from 1");
    job("a : Row;", "for (i : Small in 1 .. 3) { a[i] := i }").can("t.a[1] = 1 & t.a[3] = 3").says("from 1").is_sound();
    job("a : Row;", "for (i : Small in 1 .. 3) { if (i < 3) a[i] := i end if }").never_says("from 1");
    job("a : Row;", "for (i : Small in 0 .. 3) { a[i] := i }").says("out of its bounds 0 .. 2");
    job("a : Row;", "a[0] := 1; a[3] := 1").says("out of its bounds 0 .. 2");
}

#[test]
fn only_zero_and_one_pass_for_booleans() {
    job("f : Flag;", "f := 1").can("t.f").says("`1` is taken to mean `true`");
    assert!(design().job("f : Flag;", "f := 2").refusals().contains("expected a Boolean, found an integer"));
}

#[test]
fn floats_are_computed() {
    job("x : Base_Types::Float := 1; n : Num := 3;", "x := -(x + 0.5) * n / 2 ** 1").can("t.x = -2.25").says("64 bits");
    job("r : Ratio := 0.75;", "r := r + 0.25").is_sound();
    job("r : Ratio := 0.75;", "r := r + 0.5").says("`t.r` leaves its range 0.0 .. 1.0");
}

#[test]
fn data_starts_at_its_initialiser_or_its_own_or_its_types_initial_value() {
    let own = |text: &str| format!("{{ Data_Model::Initial_Value => ({text}); }}");
    let variables = format!(
        "a : Small := 3 {one}; b : Small {one}; c : Small; r : Row {}; k : Colour {};",
        own(r#""3", "2", "1""#),
        own(r#""Green""#),
        one = own(r#""1""#)
    );
    let graph = job(&variables, "c := a");
    assert!(graph.holds(0, "t.a = 3 & t.b = 1 & t.c = 0 & t.r[0] = 3 & t.r[2] = 1 & t.k = 1"));
    graph.never_says("before it has a value");
    job(&format!("a : Small {}; b : Small;", own(r#""GAIN""#)), "b := a").can("t.b = 3").says("taken to be anything");
}

#[test]
fn a_port_starts_at_its_own_value_or_else_at_its_sources() {
    let first = |own: &str| {
        let design =
            design().thread("a", r#"o : out data port Free { Data_Model::Initial_Value => ("2"); };"#, "", "@");
        let design = design.thread(
            "b",
            &format!("i : in data port Free {own};"),
            &prompt(10),
            "variables n : Small; @ s -[on dispatch]-> done { n := i };",
        );
        design.connect(&["a.o -> b.i"]).run().values("b.n", "b.done")
    };
    assert_eq!([first(""), first(r#"{ Data_Model::Initial_Value => ("1"); }"#)], [[2], [1]]);
}

#[test]
fn unset_data_shows_as_zero_and_reads_as_anything() {
    let graph = job("u : Free; a, b : Small;", "a := u; b := u");
    assert_eq!((graph.values("t.u", "t.s"), graph.values("t.a", "t.done")), (vec![0], vec![0, 1, 2, 3]));
    graph.never("t.a != t.b").says("`t.u` is read before it has a value");
    job("u : Free; a : Small;", "if (a = 0) u := 1 end if; a := u")
        .never("t.a > 1")
        .never_says("before it has a value");
    job("u[2] : Free; a : Small;", "u[a] := 1; a := u[0]").never("t.a > 1");
    job("u[2] : Free; a : Small;", "u[a] := 1; a := u[1]").can("t.a = 3");
    assert!(
        job("u : Free; a : Small;", "u := 1; a := u").network.slots.iter().all(|slot| !slot.name.contains("unset"))
    );
}

#[test]
fn a_type_with_no_representation_is_inferred() {
    job("x, y : Opaque;", "y := 2; x := y * y")
        .can("t.x = 4")
        .says("`Opaque` has no representation; from its use, it is an integer");
    job("x : Opaque;", "x := 1; x := x / 2.0").can("t.x = 0.5").says("it is a float");
    job("x : Opaque; f : Flag;", "x := true; f := not x").can("t.x & !t.f").says("it is a Boolean");
    job("x : Opaque; p : Pair;", "p.on := true; x := p").can("t.x.on");
    let design = design().thread("a", "o : out data port;", &prompt(10), "@ s -[on dispatch]-> done { o := true };");
    design.thread("b", "i : in data port;", "", "variables x : Flag; @").connect(&["a.o -> b.i"]).run().can("b.i");
}

#[test]
fn properties_are_values() {
    let text = design().thread("t", "", &format!("{} Mine::Gain => 2;", prompt(10)), "variables n : Num; @ s -[on dispatch]-> done
        { n := #Mine::Gain * 100 + Mine::Top * 10 + Free#Data_Model::Integer_Range.upper_bound; computation (#Period) };").text();
    let set = "property set Mine is Top : constant aadlinteger => 7; Gain : aadlinteger applies to (thread); end Mine;";
    run(&format!("{set} {}", text.replace("with ", "with Mine, ")), Timing::Deadline).can("t.n = 273");
}
