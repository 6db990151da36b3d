//! Values, and which association wins.

use aadl::{Instance, Value};

use crate::*;

const MS: i128 = 1_000_000_000;

fn value(instance: &Instance<'_>, path: &str, property: &str) -> Option<Value> {
    instance.property(end(instance, path), property).map(|setting| setting.fixed().unwrap().clone())
}

#[test]
fn the_outermost_association_wins() {
    let model = model(
        "thread T properties Period => 1 ms; end T;
         thread implementation T.base properties Period => 2 ms; end T.base;
         thread implementation T.i extends T.base end T.i;
         process Q end Q;
         process implementation Q.i
           subcomponents a: thread T; b: thread T.i; c: thread T.i {Period => 3 ms;}; d: thread T {Period => 3 ms;};
             e: thread T; f: thread T [2]; g: thread;
           properties Period => 4 ms applies to d, e; end Q.i;
         system Top end Top;
         system implementation Top.i subcomponents q: process Q.i {Period => 9 ms applies to e;};
           properties Period => 5 ms applies to q.e; Period => 6 ms applies to q.f[2]; Period => 7 ms; end Top.i;",
    );
    let instance = instance(&model);
    for (thread, period) in [("a", 1), ("b", 2), ("c", 3), ("d", 4), ("e", 5), ("f[1]", 1), ("f[2]", 6), ("g", 7)] {
        for property in ["period", "Timing_Properties::Deadline"] {
            assert_eq!(
                value(&instance, &format!("q.{thread}"), property),
                Some(Value::Integer(period * MS)),
                "{thread}"
            );
        }
    }
    assert_eq!(value(&instance, "q.a", "Dispatch_Protocol"), None);
}

#[test]
fn features_take_from_their_classifier_and_lists_grow() {
    let model = model(
        r#"data D extends Base_Types::Unsigned_8 properties Data_Model::Initial_Value => ("3"); end D;
         thread T features p: in event data port D; q: in event port {Queue_Size => 4;};
           properties Source_Text => ("a"); Source_Text +=> ("x") applies to q; end T;
         thread implementation T.i properties Source_Text +=> "b"; end T.i;
         process Top end Top;
         process implementation Top.i subcomponents t: thread T.i {Source_Text +=> ("c");}; end Top.i;"#,
    );
    let instance = instance(&model);
    let strings = |path, property| {
        value(&instance, path, property).unwrap().items().iter().map(|item| item.string().unwrap()).collect::<String>()
    };
    assert_eq!(strings("t", "Source_Text"), "abc");
    assert_eq!(strings("t.q", "Source_Text"), "abcx");
    assert_eq!(strings("t.p", "Data_Model::Initial_Value"), "3");
    assert_eq!(value(&instance, "t.p", "Data_Size"), Some(Value::Integer(8)));
    assert_eq!(value(&instance, "t.p", "Queue_Size"), Some(Value::Integer(1)));
    assert_eq!(value(&instance, "t.q", "Queue_Size"), Some(Value::Integer(4)));
}

#[test]
fn every_form_of_value() {
    let model = model_of(&[
        "property set S is
           Len: type aadlreal 0.0 mm .. S::Far units (mm, m => mm * 1000);
           Far: constant Len => 2.5 m; N: constant aadlinteger => 16#10#; On: constant aadlboolean => not false;
           Tree: type record (size: Len; flags: list of aadlboolean; below: list of Tree;);
           Shape: Tree applies to (all); Span: range of aadlinteger applies to (port);
           Where: reference (system) applies to (all); What: classifier applies to (all);
         end S;",
        "package P public with S;
           system Top features p: in data port {S::Span => -S::N .. +2#1#e5 delta 2;}; end Top;
           system implementation Top.i subcomponents c: system [2];
             properties S::Shape => [size => S::Far; flags => (S::On and false, (false or true));];
               Period => 0.3 ms; S::Where => reference (c[1]); S::What => classifier (Top); Priority => compute (f);
           end Top.i;
         end P;",
    ]);
    let instance = instance(&model);
    let shape = value(&instance, "", "S::Shape").unwrap();
    assert_eq!(shape.field("SIZE"), Some(&Value::Real(2500.0)));
    assert_eq!(shape.field("flags").unwrap().items(), [Value::Boolean(false), Value::Boolean(true)]);
    assert_eq!(value(&instance, "p", "S::Span").unwrap().range(), Some(&[Value::Integer(-16), Value::Integer(32)]));
    assert_eq!(value(&instance, "", "Period"), Some(Value::Integer(3 * MS / 10)));
    let Some(Value::Reference(path)) = value(&instance, "", "S::Where") else { panic!("it is a reference") };
    assert_eq!(instance.follow(Instance::ROOT, &path.steps), [end(&instance, "c[1]")]);
    assert!(model[value(&instance, "", "S::What").unwrap().classifier().unwrap()].name.is("Top"));
    assert!(instance.property(Instance::ROOT, "Priority").unwrap().fixed().is_err());
}

#[test]
fn a_users_own_copy_replaces_ours() {
    let model = model_of(&[
        "property set AADL_Project is Supported_Dispatch_Protocols: type enumeration (Periodic, Lazy); end AADL_Project;
         property set Communication_Properties is Queue_Size: aadlinteger => 7 applies to (all); end Communication_Properties;
         package Base_Types public data Word end Word; end Base_Types;",
        "package P public with Base_Types;
           thread Top features p: in event data port Base_Types::Word; properties Dispatch_Protocol => Lazy; Period => 1 ms; end Top;
           thread implementation Top.i end Top.i; end P;",
    ]);
    assert_eq!(value(&instance(&model), "p", "Queue_Size"), Some(Value::Integer(7)));
}

#[test]
fn modes_reach_values_components_and_connections() {
    let model = model(
        "thread T features i: in event port; o: out event port; requires modes slow: mode; quick: mode;
           properties Period => 1 ms in modes (quick), 5 ms; end T;
         process Top features go: in event port; end Top;
         process implementation Top.i
           subcomponents a: thread T in modes (one => slow, two => quick, three => quick);
             b: thread T in modes (two => slow, three => slow);
           connections c: port a.o -> b.i in modes (one, two);
           modes one: initial mode; two: mode; three: mode; one -[go, a.o]-> two;
         end Top.i;",
    );
    let instance = instance(&model);
    let names = |condition: aadl::Condition| {
        assert_eq!(condition.component, Instance::ROOT);
        condition.modes.iter().map(|&mode| model[mode].name.as_str()).collect::<Vec<_>>().join(" ")
    };
    let deadline = instance.property(end(&instance, "a"), "Deadline").unwrap();
    assert!(deadline.fixed().is_err());
    assert_eq!((&deadline.value, &deadline.modal[0].value), (&Some(Value::Integer(5 * MS)), &Value::Integer(MS)));
    assert_eq!(
        names(instance.condition(deadline.modal[0].component.unwrap(), &deadline.modal[0].modes).unwrap()),
        "two three"
    );
    let conditions: Vec<_> = instance.connection_conditions(&instance.connections[0]).into_iter().map(names).collect();
    assert_eq!(conditions, ["one two", "one two three", "two three"]);
}

#[test]
fn timing_comes_from_any_segment() {
    let text = |outer: &str| {
        format!(
            "thread T features i: in data port; o: out data port; end T;
             process Q features i: in data port; o: out data port; end Q;
             process implementation Q.i subcomponents t: thread T; connections up: port t.o -> o; down: port i -> t.i; end Q.i;
             system Top end Top;
             system implementation Top.i subcomponents a: process Q.i; b: process Q.i;
               connections there: port a.o -> b.i {outer}; back: port b.o -> a.i;
               properties Timing => delayed applies to a.up; end Top.i;"
        )
    };
    let plain = model(&text(""));
    let instance = instance(&plain);
    let timing = |connection| {
        instance.connection_property(connection, "Timing").unwrap().fixed().unwrap().literal().unwrap().to_string()
    };
    assert_eq!(instance.connections.iter().map(timing).collect::<Vec<_>>(), ["delayed", "sampled"]);
    assert_refused(&model(&text("{Timing => immediate;}")), "two different values of `Timing`");
}

#[test]
fn timing_on_a_port_yields_to_the_connection() {
    let model = model(
        "thread T features o: out data port; a: in data port {Timing => Delayed;};
           b: in data port {Timing => Delayed;}; end T;
         process Top end Top;
         process implementation Top.i subcomponents s: thread T; r: thread T;
           connections c: port s.o -> r.a; d: port s.o -> r.b {Timing => Immediate;}; end Top.i;",
    );
    let instance = instance(&model);
    for (connection, expected) in instance.connections.iter().zip(["delayed", "immediate"]) {
        let timing = instance.connection_property(connection, "Timing").unwrap();
        assert!(timing.fixed().unwrap().literal().unwrap().is(expected));
    }
    assert_eq!(instance.connections.len(), 2);
}

#[test]
fn a_constant_of_a_missing_set_names_the_set() {
    let model = model("system Top end Top; system implementation Top.i end Top.i;");
    let error = model.constant("Limits::Most", model[model.root(None).unwrap()].name.span).unwrap_err();
    assert_says(vec![error], &["the property set `Limits` is not found"]);
}
