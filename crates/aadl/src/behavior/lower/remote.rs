//! Remote calls. A call is an event for the server, whose value tells which caller waits, and for what.

use base::Span;
use model::{Expr, Range, Stmt};

use super::actions::Operand;
use super::build::{clear, when};
use super::code::{Op, Sight};
use super::emit::Emitter;
use super::transfer::Parcel;
use super::world::{Runner, World};
use crate::behavior::program::{PortId, Wait};
use crate::behavior::system::{Origin, Sink};
use crate::behavior::types::Shape;

fn ticket(link: usize, wait: Wait) -> i64 {
    match wait {
        Wait::No => 0,
        Wait::ForDispatch => 2 * link as i64 + 1,
        Wait::ForEnd => 2 * link as i64 + 2,
    }
}

impl Emitter<'_, '_> {
    pub fn request(&mut self, port: PortId, wait: Wait, span: Span) {
        let (world, runner) = (self.world, self.runner);
        let (links, calling) =
            (world.links_from(Origin::Port(runner.id, port)), runner.calling.filter(|_| wait != Wait::No));
        if links.len() != 1 || calling.is_some() && runner.times.is_none() {
            let what = "a remote call to several servers, or one that a component which steps freely waits for,";
            return self.net.refuse(
                what.into(),
                span,
                "connect it to one server, and give the caller a Dispatch_Protocol",
            );
        }
        self.settle();
        let item = self.scratch_view(&runner.name, &Shape::Int(Range::new(0, i64::MAX)).into(), span, false);
        self.store(&Operand::Number(ticket(links[0], wait).into()), &item, span);
        let parcel =
            Parcel { link: links[0], when: world.is_active(&world.system.links[links[0]].active), item: Some(item) };
        let delivery = world.deliver(self.net, &[parcel]);
        self.extend(delivery);
        let Some(calling) = calling else { return self.visible(Sight::Always) };
        self.push(Stmt::assign(calling, 1));
        self.ops.push(Op::Pause(self.point.clone(), !Expr::from(calling)));
        self.net.may_stop = true;
    }
}

impl World<'_> {
    /// Lets the caller of the call that a server has frozen go on, if this is what it waits for.
    pub fn answer(&self, server: &Runner<'_>, port: PortId, reached: Wait) -> Vec<Stmt> {
        let inbox = server.inbox(port);
        let (Some(value), Some(fresh), true) = (&inbox.value, inbox.fresh, server.actor.program.port(port).is_service)
        else {
            return Vec::new();
        };
        let answers = self.links_to(Sink::Port(server.id, port)).iter().flat_map(|&link| {
            let Origin::Port(caller, _) = self.system.links[link].from else { return Vec::new() };
            when(Expr::equal(value.value(), ticket(link, reached)), clear([self.runner_of(caller).calling]))
        });
        when(fresh, answers.collect())
    }
}
