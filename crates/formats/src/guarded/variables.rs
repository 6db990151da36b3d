//! Names and types for a program's slots. Those that some index can reach together are one array.

use model::{Expr, Kind, Place, Range, Slot, SlotId, Stmt};
use rustc_hash::FxHashSet;

use super::{Program, and_more, comment, is_inexact};

pub struct Variable {
    pub name: String,
    pub slots: std::ops::Range<usize>,
    pub is_array: bool,
    pub range: Range,
}

pub struct Variables {
    pub all: Vec<Variable>,
    /// For each slot, its variable.
    owners: Vec<usize>,
}

impl Variables {
    pub fn of(program: &Program<'_>) -> Self {
        let slots = &program.slots;
        // For each slot, where the longest array that starts there ends.
        let mut ends = vec![0; slots.len()];
        ends[program.tripwire.index()] = program.tripwire.index() + 1;
        let mut note =
            |first: SlotId, len: u32| ends[first.index()] = ends[first.index()].max((first.0 + len) as usize);
        let mut expressions = vec![&program.network.ended];
        for command in &program.commands {
            expressions.push(&command.guard);
            command.effect.iter().for_each(|statement| {
                statement.walk(&mut |inner| {
                    expressions.extend(inner.expressions());
                    if let Stmt::Assign(Place::Element { first, len, .. }, _) = inner {
                        note(*first, *len);
                    }
                });
            });
        }
        for expression in expressions {
            expression.walk(&mut |part| {
                if let Expr::Element { first, len, .. } = part {
                    note(*first, *len);
                }
            });
        }
        let (mut all, mut owners, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
        while let Some(first) = slots.get(owners.len()) {
            let (start, mut end) = (owners.len(), owners.len() + 1);
            while owners.len() < end {
                end = end.max(ends[owners.len()]);
                owners.push(all.len());
            }
            let range = slots[start..end].iter().fold(first.range, |range, slot| range.join(slot.range));
            let stem = if ends[start] > 0 { first.name.trim_end_matches("[0]") } else { &first.name };
            // The prefix keeps a name from being a keyword, or one of the C that SPIN generates.
            let words = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            let mut name: String =
                ["v"].into_iter().chain(words).collect::<Vec<_>>().join("_").chars().take(100).collect();
            while !taken.insert(name.clone()) {
                name += &format!("_{start}");
            }
            all.push(Variable { name, slots: start..end, is_array: ends[start] > 0, range });
        }
        Self { all, owners }
    }

    /// The variable of a slot, and the slot's position in it.
    pub fn locate(&self, slot: SlotId) -> (&Variable, usize) {
        let variable = &self.all[self.owners[slot.index()]];
        (variable, slot.index() - variable.slots.start)
    }

    /// One line for each. `types` go from the narrowest to the widest, and the result warns of what fits none.
    pub fn declare(
        &self,
        program: &Program<'_>,
        types: &[(&str, Range)],
        text: &mut String,
    ) -> super::Refused<Option<String>> {
        let (&(widest, limit), mut misfits) = (&types[types.len() - 1], Vec::new());
        for Variable { name, slots, is_array, range } in &self.all {
            let slots: &[Slot] = &program.slots[slots.clone()];
            if let Some(slot) = slots.iter().find(|slot| !limit.contains(slot.initial)) {
                return Err(format!("the initial value of `{}`", slot.name));
            }
            let fit = types.iter().find(|(_, values)| values.covers(*range)).map(|fit| fit.0);
            misfits.extend(fit.is_none().then_some(&slots[0].name));
            let initial = slots.iter().map(|slot| slot.initial.to_string()).collect::<Vec<_>>().join(", ");
            *text += &match is_array {
                true if slots.iter().all(|slot| slot.initial == 0) => {
                    format!("{} {name}[{}];", fit.unwrap_or(widest), slots.len())
                }
                true => format!("{} {name}[{}] = {{{initial}}};", fit.unwrap_or(widest), slots.len()),
                false => format!("{} {name} = {initial};", fit.unwrap_or(widest)),
            };
            if let Kind::Enum(names) | Kind::Control(names) = &slots[0].kind {
                let values = names.iter().enumerate().take(64).map(|(at, name)| format!("{at} {name}"));
                *text += &format!(" {}", comment(&values.collect::<Vec<_>>().join(", ")));
            }
            if slots.iter().any(is_inexact) {
                *text += " /* kept only as far as some step depends on it */";
            }
            text.push('\n');
        }
        Ok(misfits.first().map(|first| {
            let names = and_more(first, misfits.len() - 1);
            format!(
                "the model does not keep {names} within {} to {}, which is what the file can hold",
                limit.lo, limit.hi
            )
        }))
    }
}
