//! The product of modal I/O automata (Larsen, Nyman and Wąsowski, 2007), of any number at once and on the fly.

use base::Stop;

use crate::alphabet::{Alphabet, Name, TAU, refuse};
use crate::graph::Graph;
use crate::intern::Interner;
use crate::meter::Meter;
use crate::{Edge, Error, Kind};

/// Fails unless each name that several automata know is one's output and another's input.
pub(crate) fn check_composable(alphabet: &Alphabet) -> Result<(), Error> {
    // Nobody chose the names of internal actions in a notation with no signatures.
    let is_private = |name: &Name, operand: usize| {
        name.is_hidden || name.text == TAU || !alphabet.operands[operand].is_signature_declared()
    };
    let fault = |name: &Name| {
        let clash = |&[(a, kind_a), (b, kind_b)]: &[(usize, Kind); 2]| match (kind_a, kind_b) {
            _ if a == b => true,
            (Kind::Input, Kind::Output) | (Kind::Output, Kind::Input) => false,
            (Kind::Internal, Kind::Internal) => !is_private(name, a) && !is_private(name, b),
            _ => true,
        };
        let uses = &name.uses;
        // Among three uses that are not all internal, two clash.
        (1..uses.len())
            .flat_map(|last| (last.saturating_sub(2)..last).map(move |first| [uses[first], uses[last]]))
            .find(clash)
    };
    let help = "automata can only share an action that one sends and one other receives";
    let errors = alphabet.clashes(fault).into_iter().map(|mut error| {
        error.message.insert_str(0, "not composable: ");
        error.help(help)
    });
    refuse(errors.collect())
}

/// The sender and the receiver of a shared action.
pub(crate) fn partners(name: &Name) -> Option<(usize, usize)> {
    match name.uses[..] {
        [(sender, Kind::Output), (receiver, Kind::Input)] | [(receiver, Kind::Input), (sender, Kind::Output)] => {
            Some((sender, receiver))
        }
        _ => None,
    }
}

/// The tuples of states that were found so far, numbered in that order.
pub(crate) struct Product<'a> {
    pub graphs: Vec<Graph>,
    /// For each label.
    pub partners: Vec<Option<(usize, usize)>>,
    pub tuples: Interner<u32>,
    meter: &'a Meter<'a>,
    tuple: Vec<u32>,
}

impl<'a> Product<'a> {
    /// The product with its initial tuples.
    pub fn new(alphabet: &Alphabet, meter: &'a Meter<'a>) -> Result<Self, Stop> {
        let operands = alphabet.operands;
        let mut tuples = Interner::new();
        let mut choices = vec![0; operands.len()];
        loop {
            let tuple: Vec<_> =
                operands.iter().zip(&choices).map(|(it, &choice)| it.initial_states()[choice].0).collect();
            meter.reach(tuples.number(&tuple) as usize + 1)?;
            meter.spend_holding(tuple.len(), || tuples.bytes())?;
            let has_more = |&operand: &usize| choices[operand] + 1 < operands[operand].initial_states().len();
            let Some(turning) = (0..operands.len()).rfind(has_more) else { break };
            choices[turning] += 1;
            choices[turning + 1..].fill(0);
        }
        let graphs = (0..operands.len()).map(|operand| alphabet.graph(operand)).collect();
        let partners = std::iter::once(None).chain(alphabet.names.iter().map(partners)).collect();
        Ok(Self { graphs, partners, tuples, meter, tuple: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.tuples.lists.len()
    }

    /// Calls `visit` with each edge from a tuple whose label `is_followed`, and with the operand that moves or sends.
    /// `held` is the bytes that the caller keeps.
    pub fn expand(
        &mut self,
        number: u32,
        held: usize,
        is_followed: impl Fn(u32) -> bool,
        mut visit: impl FnMut(usize, Edge),
    ) -> Result<(), Stop> {
        let Self { graphs, partners, tuples, meter, tuple } = self;
        meter.reach(number as usize + 1)?;
        tuple.clear();
        tuple.extend(&tuples.lists[number]);
        for (operand, graph) in graphs.iter().enumerate() {
            let state = tuple[operand];
            for &edge in graph[state].iter().filter(|edge| is_followed(edge.label())) {
                tuple[operand] = edge.to();
                match partners[edge.label() as usize] {
                    None => visit(operand, edge.leading_to(tuples.number(tuple))),
                    Some((sender, receiver)) if sender == operand => {
                        let waiting = tuple[receiver];
                        for &reception in graphs[receiver].labelled(waiting, edge.label()) {
                            tuple[receiver] = reception.to();
                            let modality = edge.modality().max(reception.modality());
                            visit(operand, edge.with_modality(modality).leading_to(tuples.number(tuple)));
                            meter.spend_holding(1, || held + tuples.bytes())?;
                        }
                        tuple[receiver] = waiting;
                    }
                    Some(_) => {}
                }
                meter.spend_holding(1, || held + tuples.bytes())?;
            }
            tuple[operand] = state;
        }
        Ok(())
    }
}
