//! Small random networks, with every construct that the passes have to see through.

use fastrand::Rng;

use crate::BinaryOp::*;
use crate::*;

const LOCATIONS: i64 = 3;
const CONTROLS: u32 = 2;
const DATA: u32 = 4;
const VALUES: Range = Range::new(-1, 4);

pub fn slot(name: &str, range: Range) -> Slot {
    Slot { name: name.into(), kind: Kind::Int, range, initial: 0, hidden: false, forgettable: true }
}

pub fn fault(network: &mut Network) -> FaultId {
    network.add_fault(Fault { kind: FaultKind::Range, message: String::new(), span: None })
}

struct Maker {
    random: Rng,
    network: Network,
    /// The component whose rule is being made. It mostly keeps to its own slots.
    owner: u32,
    /// Guards and atoms have no locals.
    in_effect: bool,
}

/// A network, and the atom of a property.
pub fn network(seed: u64) -> (Network, Expr) {
    let mut maker = Maker { random: Rng::with_seed(seed), network: Network::new("random"), owner: 0, in_effect: true };
    for at in 0..CONTROLS + DATA {
        let range = if at < CONTROLS { Range::new(0, LOCATIONS - 1) } else { VALUES };
        let forgettable = maker.random.u8(..12) > 0;
        maker.network.add_slot(Slot { forgettable, ..slot(&format!("s{at}"), range) });
    }
    maker.network.free_values.push(FreeValue {
        name: "x".into(),
        aliases: Vec::new(),
        kind: Kind::Int,
        range: VALUES,
        span: None,
    });
    maker.network.start = Rule { effect: maker.block(0), locals: 3, ..Rule::default() };
    for at in 0..7 {
        maker.owner = u32::from(at > 3);
        let location = (maker.random.u8(..8) > 0).then(|| Expr::equal(SlotId(maker.owner), at % LOCATIONS));
        let condition = (maker.random.u8(..4) == 0).then(|| maker.guard(1));
        let mut effect = maker.block(2);
        effect.insert(maker.random.usize(..=effect.len()), maker.jump());
        let guard = Expr::all(location.into_iter().chain(condition));
        maker.network.add_rule(Rule { guard, effect, locals: 3, ..Rule::default() });
    }
    let atom = match maker.random.u8(..3) {
        0 => maker.guard(0),
        1 => Expr::all([Expr::equal(SlotId(1), 1), maker.guard(0)]),
        _ => Expr::equal(SlotId(0), 2),
    };
    (maker.network, atom)
}

/// Unbounded counters that are mostly read through `mod`, for so few steps that the states are finite.
pub fn counters(seed: u64) -> (Network, Expr) {
    let (mut random, mut network) = (Rng::with_seed(seed), Network::new("counters"));
    let steps = network.add_slot(slot("steps", Range::new(0, 7)));
    let [x, y] = ["x", "y"].map(|name| network.add_slot(Slot { initial: random.i64(-2..3), ..slot(name, Range::ALL) }));
    let test = |random: &mut Rng| {
        let read = Expr::binary(Add, random.choice([x, y]).unwrap(), random.i64(0..2));
        let op = if random.u8(..5) > 0 { Mod } else { random.choice([Rem, Div, Sub]).unwrap() };
        Expr::binary(Ne, Expr::binary(op, read, random.choice([2, 2, 3, 4, -3]).unwrap()), random.i64(0..2))
    };
    for _ in 0..3 {
        let operand = if random.u8(..3) > 0 { Expr::Const(random.i64(-2..4)) } else { y.into() };
        let op = random.choice([Add, Add, Add, Sub, Mul]).unwrap();
        let result = Expr::binary(op, random.choice([x, y]).unwrap(), operand);
        let value = if random.u8(..8) > 0 { result } else { Expr::binary(Div, result, 2) };
        let effect =
            vec![Stmt::assign(random.choice([x, y]).unwrap(), value), Stmt::assign(steps, Expr::binary(Add, steps, 1))];
        let guard = Expr::all([Expr::binary(Lt, steps, 5)].into_iter().chain(random.bool().then(|| test(&mut random))));
        network.add_rule(Rule { guard, effect, ..Rule::default() });
    }
    (network, test(&mut random))
}

impl Maker {
    fn data(&mut self) -> SlotId {
        let owner = if self.random.u8(..6) == 0 { 1 - self.owner } else { self.owner };
        SlotId(CONTROLS + 2 * owner + self.random.u32(..2))
    }

    fn within(&mut self, value: Expr, range: Range) -> Expr {
        value.within(range, fault(&mut self.network))
    }

    /// Always within [`VALUES`].
    fn value(&mut self, depth: u32) -> Expr {
        let less = depth.saturating_sub(1);
        match self.random.u8(..if depth == 0 { 7 } else { 12 }) {
            0 | 1 => Expr::Const(self.random.i64(VALUES.lo..=VALUES.hi)),
            2 | 3 if self.in_effect => LocalId(self.random.u32(..2)).into(),
            2..=6 => self.data().into(),
            7 => Expr::select(self.condition(less), self.value(less), self.value(less)),
            8 => Expr::element(SlotId(CONTROLS + 2 * self.owner), 2, self.value(less)),
            9 => {
                let value = self.value(less);
                self.within(value, Range::new(0, 3))
            }
            _ => {
                let op = self.random.choice([Add, Sub, Mul, Div, Rem, Pow]).unwrap();
                let result = Expr::binary(op, self.value(less), self.value(less));
                if self.random.bool() { Expr::binary(Mod, result, 4) } else { self.within(result, VALUES) }
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Expr {
        let less = depth.saturating_sub(1);
        match self.random.u8(..if depth == 0 { 1 } else { 8 }) {
            0..=3 => {
                let op = self.random.choice([Eq, Ne, Lt, Le, Gt, Ge]).unwrap();
                let constant = Expr::Const(self.random.i64(VALUES.lo..=VALUES.hi));
                let mut sides = [self.value(depth), if self.random.u8(..4) > 0 { constant } else { self.value(less) }];
                self.random.shuffle(&mut sides);
                let [a, b] = sides;
                Expr::binary(op, a, b)
            }
            6 | 7 => {
                let at = Expr::equal(SlotId(self.owner), self.random.i64(0..LOCATIONS));
                let parts = [if self.random.bool() { at } else { !at }, self.condition(less)];
                if self.random.bool() { Expr::all(parts) } else { Expr::any(parts) }
            }
            4 => Expr::all([self.condition(less), self.condition(depth)]),
            _ => !Expr::any([self.condition(less), self.condition(depth)]),
        }
    }

    fn guard(&mut self, depth: u32) -> Expr {
        self.in_effect = false;
        let guard = self.condition(depth);
        self.in_effect = true;
        guard
    }

    fn jump(&mut self) -> Stmt {
        let control = SlotId(if self.random.u8(..12) == 0 { 1 - self.owner } else { self.owner });
        let direct = Stmt::assign(control, self.random.i64(0..LOCATIONS));
        match self.random.u8(..12) {
            0 => Stmt::assign(control, Expr::binary(Mod, self.value(0), LOCATIONS)),
            1 => Stmt::If(self.condition(0), vec![direct], Vec::new()),
            2 => Stmt::If(self.condition(0), vec![direct], vec![self.jump()]),
            _ => direct,
        }
    }

    /// Branches in a row that set one slot alike, on conditions that may or may not cover every case.
    fn cases(&mut self) -> Vec<Stmt> {
        let (target, sides, other) = (self.data(), [self.value(0), self.value(1)], self.condition(0));
        let one = |_| {
            let mut sides = sides.clone();
            self.random.shuffle(&mut sides);
            let [a, b] = sides;
            let compared = Expr::binary(self.random.choice([Eq, Ne, Lt, Le, Gt, Ge]).unwrap(), a, b);
            let condition = match self.random.u8(..8) {
                0 => Expr::all([compared, other.clone()]),
                1 => Expr::any([compared, !other.clone()]),
                2 => !Expr::all([other.clone(), compared]),
                _ => compared,
            };
            let mut arms = [vec![Stmt::assign(target, i64::from(self.random.u8(..8) > 0))], Vec::new()];
            self.random.shuffle(&mut arms);
            let [then, otherwise] = arms;
            Stmt::If(condition, then, otherwise)
        };
        (0..3).map(one).collect()
    }

    fn block(&mut self, depth: u32) -> Vec<Stmt> {
        (0..self.random.u32(..3)).flat_map(|_| self.statements(depth)).collect()
    }

    fn statements(&mut self, depth: u32) -> Vec<Stmt> {
        let (local, turns) = (LocalId(self.random.u32(..2)), LocalId(2));
        vec![match self.random.u8(..if depth == 0 { 13 } else { 20 }) {
            0..=3 => return vec![Stmt::Choose(local, Choices::Free(FreeId(0))), Stmt::assign(self.data(), local)],
            4 => Stmt::Choose(local, Choices::List(vec![3, 1])),
            5 => Stmt::assign(local, self.value(1)),
            6..=11 => Stmt::assign(self.data(), self.value(depth.min(1))),
            12 => Stmt::Mark(self.network.add_mark(Mark { kind: MarkKind::Hazard, message: "".into(), span: None })),
            13 => {
                let place = Place::Element { first: SlotId(CONTROLS), len: 2, index: self.value(0) };
                Stmt::Assign(place, self.value(0))
            }
            14 if self.random.bool() => Stmt::Assume(self.condition(1)),
            14 => Stmt::If(self.condition(1), vec![Stmt::Fail(fault(&mut self.network))], Vec::new()),
            15 => {
                let mut body = vec![Stmt::assign(self.data(), self.value(0)), Stmt::assign(self.data(), self.value(1))];
                body.push(Stmt::assign(turns, Expr::binary(Add, turns, 1)));
                Stmt::While(Expr::all([Expr::binary(Lt, turns, 2), self.condition(0)]), body)
            }
            16 | 17 => return self.cases(),
            _ => Stmt::If(self.condition(1), self.block(depth - 1), self.block(depth - 1)),
        }]
    }
}
