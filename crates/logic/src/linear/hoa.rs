//! The Hanoi Omega-Automata format, version 1.

use super::{Atom, Automaton, Edge};

impl Automaton {
    /// The automaton as HOA. `atoms` has a name for each atom, by its number.
    pub fn to_hoa(&self, name: &str, atoms: &[String]) -> String {
        let names: String = atoms.iter().map(|atom| format!(" {}", quoted(atom))).collect();
        let kind = match self.sets {
            0 => "all".into(),
            1 => "Buchi".into(),
            sets => format!("generalized-Buchi {sets}"),
        };
        let condition = conjunction((0..self.sets).map(|set| format!("Inf({set})")));
        let mut lines = vec![
            "HOA: v1".into(),
            format!("name: {}", quoted(name)),
            format!("States: {}", self.states.len()),
            "Start: 0".into(),
            format!("AP: {}{names}", atoms.len()),
            format!("acc-name: {kind}"),
            format!("Acceptance: {} {condition}", self.sets),
            "properties: trans-labels explicit-labels trans-acc".into(),
            "--BODY--".into(),
        ];
        for (state, edges) in self.states.iter().enumerate() {
            lines.push(format!("State: {state}"));
            lines.extend(edges.iter().map(edge));
        }
        lines.push("--END--\n".into());
        lines.join("\n")
    }
}

fn edge(edge: &Edge) -> String {
    let literal = |&(atom, value): &(Atom, bool)| format!("{}{}", if value { "" } else { "!" }, atom.index());
    let marks: Vec<_> = edge.marks.ones().map(|set| set.to_string()).collect();
    let marks = if marks.is_empty() { String::new() } else { format!(" {{{}}}", marks.join(" ")) };
    format!("[{}] {}{marks}", conjunction(edge.guard.iter().map(literal)), edge.target)
}

fn conjunction(parts: impl Iterator<Item = String>) -> String {
    parts.reduce(|all, part| all + "&" + &part).unwrap_or("t".into())
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
