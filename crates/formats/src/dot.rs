//! Automata for Graphviz.

use std::io::{self, Write};

use automata::Automaton;

use crate::drawing::{caption, colour};

/// Writes every state and transition, however many there are.
pub fn write(automaton: &Automaton, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph {} {{", quoted(&automaton.name))?;
    writeln!(out, "  node [shape=box, style=rounded, fontname=\"sans-serif\"];")?;
    writeln!(out, "  edge [fontname=\"sans-serif\"];")?;
    for (number, state) in automaton.initial_states().iter().enumerate() {
        writeln!(out, "  __start{number} [shape=point, label=\"\"];\n  __start{number} -> s{};", state.0)?;
    }
    for state in automaton.states() {
        let border = if automaton.is_final(state) { ", peripheries=2" } else { "" };
        writeln!(out, "  s{} [label={}{border}];", state.0, quoted(&automaton.state_name(state)))?;
    }
    let look =
        |action| format!("label={}, color=\"{1}\", fontcolor=\"{1}\"", quoted(&caption(action)), colour(action.kind));
    let looks: Vec<_> = automaton.actions().iter().map(look).collect();
    for (state, edge) in automaton.transitions() {
        let line = if edge.is_must() { "" } else { ", style=dashed" };
        writeln!(out, "  s{} -> s{} [{}{line}];", state.0, edge.target().0, looks[edge.action().index()])?;
    }
    writeln!(out, "}}")
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for (at, c) in text.char_indices() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            // Graphviz reads entities even in quoted text.
            '&' if text[at..].bytes().take(12).any(|byte| byte == b';') => quoted += "&amp;",
            _ if c.is_control() => quoted += &c.escape_default().to_string().replace('\\', "\\\\"),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
