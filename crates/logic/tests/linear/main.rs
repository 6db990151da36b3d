//! LTL and PSL, from the text to the automaton.

mod agreement;
mod automata;
mod limits;
mod meaning;
mod naive;
mod random;
mod support;
mod syntax;
