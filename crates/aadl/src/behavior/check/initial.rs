//! Initial values, which `Data_Model::Initial_Value` gives as text.

use aadl_syntax::{integer_value, real_value};
use base::{Diagnostic, Span};
use model::Kind;

use super::Checker;
use crate::behavior::system::Signal;
use crate::behavior::types::{Array, Shape, Type};

/// The shape of each cell of a value, in the order in which it is written, with the column that holds it.
fn cells(ty: &Type, column: usize, found: &mut Vec<(usize, Shape)>) {
    match &ty.shape {
        Shape::Record(record) => {
            record.fields.iter().fold(column, |column, (_, field)| {
                cells(field, column, found);
                column + field.columns()
            });
        }
        Shape::Array(array) => (0..array.len).for_each(|_| cells(&array.element, column, found)),
        scalar => found.push((column, scalar.clone())),
    }
}

fn without_initial(ty: &Type) -> Type {
    Type::from(match &ty.shape {
        Shape::Record(record) => record.map(without_initial),
        Shape::Array(array) => Shape::Array(Array { element: without_initial(&array.element), ..**array }.into()),
        scalar => scalar.clone(),
    })
}

fn number(text: &str) -> Option<(Option<i64>, f64)> {
    let (sign, digits) =
        text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |digits| (-1, digits.trim_start()));
    let hexadecimal = digits.to_lowercase().strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
    let whole = hexadecimal.or_else(|| integer_value(digits)).map(|value| sign * value);
    let real = whole.map(|value| value as f64).or_else(|| Some(sign as f64 * real_value(digits)?))?;
    Some((whole.and_then(|value| value.try_into().ok()), real))
}

/// The position of an enumerator that is written bare, or after the name of its type.
pub fn enumerator<S: AsRef<str>>(names: &[S], written: &str, is_type: impl Fn(&str) -> bool) -> Option<usize> {
    let written = written.to_lowercase();
    let names = || names.iter().map(|name| name.as_ref().to_lowercase());
    let is_prefix = |prefix: &str| {
        // Code generators may put the type's name in twice.
        let prefix = prefix.trim_end_matches(['_', '.', ':']);
        let halves = prefix.split_at_checked(prefix.len() / 2).filter(|(a, b)| *a == b.trim_start_matches('_'));
        is_type(prefix) || halves.is_some_and(|(half, _)| is_type(half))
    };
    names()
        .position(|name| name == written)
        .or_else(|| names().position(|name| written.strip_suffix(&name).is_some_and(is_prefix)))
}

impl Checker<'_, '_> {
    /// A type that starts at the values that `texts` list: one for each cell, or one for all.
    pub fn with_initial(&mut self, ty: Type, texts: &[&str], span: Span) -> Type {
        let mut shapes = Vec::new();
        cells(&ty, 0, &mut shapes);
        let mut texts = texts.to_vec();
        if !ty.is_scalar() {
            let parts = texts.iter().flat_map(|text| text.split([',', '{', '}', '(', ')', '[', ']']));
            texts = parts.filter(|part| !part.trim().is_empty()).collect();
        }
        if texts.is_empty() {
            return ty;
        }
        if texts.len() != 1 && texts.len() != shapes.len() {
            let reason = format!("it has {} parts, and the data has {}", texts.len(), shapes.len());
            return self.unset(&ty, &reason, span);
        }
        let mut values = Vec::new();
        for ((column, shape), text) in shapes.iter().zip(texts.iter().cycle()) {
            match self.initial_value(shape, text.trim()) {
                Some(value) => values.push((column, self.initial_in_range(value, shape, span))),
                None => {
                    let reason = format!("\"{text}\" is not {}", Type::from(shape.clone()).describe());
                    return self.unset(&ty, &reason, span);
                }
            }
        }
        values.sort_by_key(|(column, _)| **column);
        Type { initial: Some(values.into_iter().map(|(_, value)| value).collect()), ..ty }
    }

    /// The value of a port's type that the signal of a tap names.
    pub fn signal(&mut self, ty: &Type, text: &str, port: &str) -> Result<Signal, Diagnostic> {
        let error = |help: String| {
            Diagnostic::error(format!("`{port}` carries {}, which `{text}` is not", ty.describe())).help(help)
        };
        let among = |names: &[String]| {
            let is_type = |prefix: &str| self.model.names.find(prefix.rsplit("::").next().unwrap_or(prefix)).is_some();
            let unlisted = || error(format!("write one of ({})", names.join(", "))).suggest(text, names);
            enumerator(names, text, is_type).ok_or_else(unlisted)
        };
        let value = match &ty.shape {
            Shape::Record(_) | Shape::Array(_) => return Err(error("leave the signal out".into())),
            Shape::Enum(names) => among(names)? as i64,
            Shape::Text(Some(listed)) => {
                listed[among(&listed.iter().map(|&id| self.strings[id as usize].clone()).collect::<Vec<_>>())?]
            }
            Shape::Text(None) if !self.string_ids.contains_key(text) => {
                let alike = self.strings.iter().position(|known| known.eq_ignore_ascii_case(text));
                alike.map_or_else(|| self.intern(text), |at| at as i64)
            }
            Shape::Bool => self
                .initial_value(&ty.shape, text)
                .ok_or_else(|| error("write `true` or `false`".into()).suggest(text, ["true", "false"]))?,
            shape => self.initial_value(shape, text).ok_or_else(|| error("write a number of that type".into()))?,
        };
        let bounds = match ty.shape {
            Shape::Int(range) if !range.contains(value) => format!("{} .. {}", range.lo, range.hi),
            Shape::Float(range, _) if !range.contains(value) => {
                format!("{:?} .. {:?}", Kind::decode_float(range.lo), Kind::decode_float(range.hi))
            }
            Shape::Float(..) => return Ok(Signal::Real(Kind::decode_float(value))),
            _ => return Ok(Signal::Whole(value)),
        };
        Err(Diagnostic::error(format!("{text} is outside the range of `{port}`"))
            .help(format!("its range is {bounds}")))
    }

    /// The text may be code in some other language, so it can stand for any value.
    fn unset(&mut self, ty: &Type, reason: &str, span: Span) -> Type {
        let warning = Diagnostic::warning(format!("this initial value is taken to be anything: {reason}")).at(span);
        self.diagnostics.push(warning.help("write a literal for each element, or one for all"));
        without_initial(ty)
    }

    pub fn initial_in_range(&mut self, value: i64, shape: &Shape, span: Span) -> i64 {
        if matches!(shape, Shape::Int(range) | Shape::Float(range, _) if !range.contains(value)) {
            self.error(
                span,
                "this initial value is outside the range of its type".into(),
                "change the value or the range",
            );
        }
        value
    }

    fn initial_value(&mut self, shape: &Shape, text: &str) -> Option<i64> {
        let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| at as i64);
        match shape {
            Shape::Bool => truth.or_else(|| number(text)?.0.filter(|value| (0..=1).contains(value))),
            Shape::Int(_) => number(text)?.0,
            Shape::Float(..) => Some(Kind::encode_float(number(text)?.1)),
            Shape::Enum(names) => enumerator(names, text, |_| true).map(|at| at as i64),
            Shape::Text(_) => Some(self.intern(text.trim_matches(['"', '\'']))),
            &Shape::Open(id) => {
                let (shape, value) = match (truth, number(text)) {
                    (Some(truth), _) => (Shape::Bool, truth),
                    // A whole number is no evidence, since it may start a float or a Boolean too.
                    (_, Some((Some(whole), _))) => return Some(whole),
                    (_, Some(_)) => (Shape::float(), 0),
                    _ => (Shape::Text(None), 0),
                };
                self.inference.learn(id, &shape);
                Some(value)
            }
            _ => Some(0),
        }
    }
}
