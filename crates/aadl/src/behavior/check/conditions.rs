//! What stands between the brackets of a transition.

use aadl_syntax::behavior::Kind;

use super::names::parts;
use super::{Node, Scope, written};
use crate::behavior::program::{Condition, Port, PortId, PortRef};

/// Brackets around alternatives multiply out.
const MAX_ALTERNATIVES: usize = 10_000;

/// Which ports a list may name, and how to say that.
type Wanted = (fn(&Port) -> bool, &'static str);

impl Scope<'_, '_, '_> {
    pub fn transition_condition(&mut self, node: Node<'_>) -> Option<Condition> {
        Some(match node.kind() {
            Kind::Guard => Condition::Guard(self.condition(node.children().next()?)),
            Kind::Otherwise => Condition::Otherwise,
            Kind::Timeout => Condition::Catch,
            Kind::Internal => Condition::Triggers(self.triggers(node, (|port| port.is_internal, "an internal event"))),
            Kind::Dispatch if node.child(Kind::Stop).is_some() => Condition::Stop,
            Kind::Dispatch if let Some(timeout) = node.child(Kind::Timeout) => match timeout.child(Kind::Time) {
                Some(time) => Condition::Timeout(
                    self.time(time),
                    self.listed_ports(timeout, (|port| port.is_queued, "an event port")),
                ),
                None => Condition::PeriodTimeout,
            },
            Kind::Dispatch if node.child(Kind::Triggers).is_none() => Condition::Dispatch,
            Kind::Dispatch | Kind::External => {
                Condition::Triggers(self.triggers(node, (|port| port.is_input && port.is_queued, "an in event port")))
            }
            _ => return None,
        })
    }

    /// The alternatives of a condition, each with the ports that must all have an event.
    fn triggers(&mut self, node: Node<'_>, wanted: Wanted) -> Vec<Vec<PortId>> {
        let mut all = Vec::new();
        for list in node.children_of(Kind::Triggers) {
            let mut ways = vec![self.listed_ports(list, wanted)];
            for bracket in list.children_of(Kind::Parenthesized) {
                let inner = self.triggers(bracket, wanted);
                if all.len() + ways.len() * inner.len() > MAX_ALTERNATIVES {
                    let message = "this condition has more alternatives than the limit of 10,000".into();
                    self.checker.error(node.span(), message, "wait for its parts in states of their own");
                    return Vec::new();
                }
                ways = ways.iter().flat_map(|way| inner.iter().map(move |more| [&way[..], more].concat())).collect();
            }
            all.extend(ways.into_iter().map(in_order));
        }
        all
    }

    pub fn listed_ports(&mut self, list: Node<'_>, (fits, wanted): Wanted) -> Vec<PortId> {
        let mut ports = Vec::new();
        for reference in list.children_of(Kind::Reference) {
            let port = self.port_named(&parts(reference));
            port.iter().for_each(|port| self.listen(port));
            match port {
                Some(PortRef::One(port)) if fits(self.checked.program.port(port)) => ports.push(port),
                Some(_) => self.checker.error(
                    reference.span(),
                    format!("`{}` is not {wanted}", written(reference)),
                    format!("name {wanted}"),
                ),
                None => {}
            }
        }
        in_order(ports)
    }
}

fn in_order(mut ports: Vec<PortId>) -> Vec<PortId> {
    ports.sort_unstable();
    ports.dedup();
    ports
}
