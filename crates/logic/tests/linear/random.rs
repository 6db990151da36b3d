//! Random formulas over `a`, `b` and `c`, and random lassos.

use fastrand::Rng;
use logic::{Atom, Lasso};

/// In a shape, `#` is a formula, `$` a sequence, `%` a Boolean, and `?` is `!` or nothing.
pub const FUTURE: &[&str] = &[
    "!#",
    "# & #",
    "# | #",
    "# -> #",
    "# <-> #",
    "# xor #",
    "X #",
    "F #",
    "G #",
    "# U #",
    "# W #",
    "# R #",
    "# M #",
    "G F #",
    "F G #",
    "# & # & #",
];
pub const PAST: &[&str] = &["Y #", "Z #", "O #", "H #", "# S #", "# T #"];
pub const WORDS: &[&str] = &[
    "always #",
    "never #",
    "eventually? #",
    "next? #",
    "next?[0]#",
    "next?[2]#",
    "next_a?[0:2]#",
    "next_e?[1:2]#",
    "next_e?[0:1]#",
    "next_event?(%)#",
    "next_event?(%)[2]#",
    "next_event_a?(%)[1:2]#",
    "next_event_e?(%)[2:3]#",
    "# until? #",
    "# until?_ #",
    "# before? #",
    "# before?_ #",
];
pub const SEQUENCES: &[&str] =
    &["{$}", "{$}!", "{$} |-> #", "{$} |=> #", "never {$}", "eventually! {$}", "G ({$} |-> #)", "G {$}!", "G {$}"];
pub const ABORTS: &[&str] = &["# abort %", "# abort %", "# sync_abort %", "!(# async_abort %)"];
pub const CLOCKS: &[&str] = &["# @ a", "# @ c", "# @ !c", "# @ (b | c)", "{$ @ c} |-> #", "{$; $ @ a}?", "%!"];

const PARTS: &[&str] = &[
    "$; $",
    "$; $",
    "$ : $",
    "$ | $",
    "$ && $",
    "$ & $",
    "$ & $ & $",
    "$ within $",
    "$[*]",
    "$[*]",
    "$[+]",
    "$[*2]",
    "$[*0:2]",
    "$[*2:inf]",
    "%[->]",
    "%[->1:2]",
    "%[=1]",
    "%[=0:1]",
    "[*]",
    "[*0]",
    "{$; $}[*]; $",
];
const BOOLEANS: &[&str] = &["a", "b", "c", "a", "b", "c", "!a", "!b", "!c", "(a & b)", "(b | !c)", "true", "false"];

pub fn formula(random: &mut Rng, shapes: &[&str], depth: u32) -> String {
    if depth == 0 || random.u32(..8) == 0 {
        return format!("({})", random.choice(BOOLEANS).unwrap());
    }
    let shape = random.choice(shapes).unwrap();
    format!("({})", fill(random, shape, shapes, depth - 1))
}

fn fill(random: &mut Rng, shape: &str, shapes: &[&str], depth: u32) -> String {
    let part = |sign| match sign {
        '#' => formula(random, shapes, depth),
        '$' if shapes.is_empty() && depth == 0 || random.u32(..5) == 0 => fill(random, "{%}", &[], 0),
        '$' => {
            let shape = random.choice(PARTS).unwrap();
            format!("{{{}}}", fill(random, shape, &[], if shapes.is_empty() { depth - 1 } else { 1 }))
        }
        '%' => random.choice(BOOLEANS).unwrap().to_string(),
        '?' => "!".repeat(random.usize(..2)),
        _ => sign.to_string(),
    };
    shape.chars().map(part).collect()
}

pub fn lasso(random: &mut Rng, most_cycles: usize) -> Lasso {
    let cycles = random.usize(1..=most_cycles);
    let mut lasso = Lasso::new(cycles, random.usize(..cycles));
    for atom in (0..3).map(Atom) {
        // Long runs of one value are what carries an until from one machine word to the next.
        let share = random.choice([0.02, 0.3, 0.5, 0.5, 0.7, 0.98]).unwrap();
        (0..cycles).filter(|_| random.f64() < share).for_each(|cycle| lasso.raise(atom, cycle));
    }
    lasso
}
