//! The names within one declaration: none is declared twice, and each number uses only known ones.

use rustc_hash::FxHashSet;

use super::syntax::{self, Body, Declaration, Number, Sync, System};
use super::{Errors, Name};

impl Declaration {
    pub(super) fn check_names(&self, errors: &mut Errors<'_>) {
        report_repeats("parameter", self.parameters.iter().map(|(name, _)| name), errors);
        report_repeats("property", self.properties.iter().map(|one| &one.name), errors);
        let mut variables = Vec::new();
        for (name, default) in &self.parameters {
            check_numbers(default, &variables, errors);
            variables.push(name.text.as_str());
        }
        let arguments = self.references().flat_map(|reference| &reference.arguments);
        check_numbers(arguments.map(|(_, number)| number), &variables, errors);
        if let Body::System(system) = &self.body {
            check_system(system, variables, errors);
        }
    }
}

pub(super) fn report_repeats<'a>(what: &str, names: impl Iterator<Item = &'a Name>, errors: &mut Errors<'_>) {
    let mut seen = FxHashSet::default();
    for name in names.filter(|name| !seen.insert(&name.text)) {
        errors.error(format!("there is another {what} named `{}`", name.text), name.span, "rename one of them");
    }
}

fn check_numbers<'a>(numbers: impl IntoIterator<Item = &'a Number>, variables: &[&str], errors: &mut Errors<'_>) {
    for Name { text, span } in numbers.into_iter().flat_map(Number::variables) {
        let message = || format!("there is no parameter or index `{text}`");
        if variables.contains(&text.as_str()) {
            continue;
        } else if base::nearest(text, variables).is_some_and(|near| near.len() > 1 || near.eq_ignore_ascii_case(text)) {
            errors.unknown(message(), (text, *span), variables);
        } else {
            let help = format!("declare it with `system Name({text} = 3)`, or end a link with `for {text} in 0..2`");
            errors.error(message(), *span, help);
        }
    }
}

fn check_system<'a>(system: &'a System, mut variables: Vec<&'a str>, errors: &mut Errors<'_>) {
    report_repeats("part", system.parts.iter().map(|part| &part.name), errors);
    check_numbers(system.parts.iter().flat_map(|part| &part.size), &variables, errors);
    if let Some((Sync::Buffered(capacity), _)) = &system.sync {
        check_numbers([capacity], &variables, errors);
    }
    let parameters = variables.len();
    for link in &system.links {
        for repetition in &link.loops {
            check_numbers([&repetition.first, &repetition.last], &variables, errors);
            variables.push(&repetition.index.text);
        }
        let mut check_path = |path: &syntax::Path| {
            check_numbers(path.pieces.iter().flat_map(|(_, index)| index), &variables, errors);
            Some(())
        };
        link.receiver.iter().chain([&link.part]).for_each(|path| _ = check_path(path));
        link.when.iter().for_each(|when| _ = when.try_map(&mut check_path));
        variables.truncate(parameters);
    }
}
