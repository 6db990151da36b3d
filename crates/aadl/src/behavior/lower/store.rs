//! Typed data in slots.
//!
//! Each scalar field has one run of slots, a column, across all the arrays around it. So an index that is known
//! only at run time never mixes fields, and the analyses of data flow stay precise.

use std::rc::Rc;

use base::Span;
use model::{Choices, Expr, FaultKind, FreeId, FreeValue, Kind, MarkKind, Place, Range, SlotId, Stmt, UnaryOp};

use super::build::{Builder, at_least, less, plus, times, when};
use crate::behavior::types::{Array, Shape, Type};

#[derive(Debug)]
pub struct Column {
    first: SlotId,
    len: u32,
    /// The first of as many flags, each true while its cell has no value.
    unset: Option<SlotId>,
    /// The path without indices.
    name: String,
    shape: Shape,
    span: Span,
}

/// A value of type `ty`: number `row` of the `rows` that the columns hold.
#[derive(Clone, Debug)]
pub struct View {
    pub ty: Type,
    pub name: Rc<str>,
    columns: Vec<Rc<Column>>,
    pub row: Expr,
    rows: u32,
}

/// One number of a view.
pub struct Cell<'v> {
    column: &'v Column,
    at: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    /// Traces show it, and properties can name it.
    Named,
    Hidden,
}

/// A scalar field of a type, with the end of the path and the initial value of each of its cells.
struct Leaf {
    shape: Shape,
    path: String,
    cells: Vec<(String, Option<i64>)>,
}

fn leaves(ty: &Type) -> Vec<Leaf> {
    let mut found = Vec::new();
    match &ty.shape {
        Shape::Record(record) => {
            for (name, field) in &record.fields {
                for mut leaf in leaves(field) {
                    leaf.path = format!(".{name}{}", leaf.path);
                    leaf.cells.iter_mut().for_each(|(path, _)| *path = format!(".{name}{path}"));
                    found.push(leaf);
                }
            }
        }
        Shape::Array(array) => {
            for leaf in leaves(&array.element) {
                let row = |index| leaf.cells.iter().map(move |(path, initial)| (format!("[{index}]{path}"), *initial));
                let cells = (array.base..).take(array.len as usize).flat_map(row).collect();
                found.push(Leaf { cells, ..leaf });
            }
        }
        shape => found.push(Leaf { shape: shape.clone(), path: String::new(), cells: vec![(String::new(), None)] }),
    }
    if let Some(values) = &ty.initial {
        let cells = found.iter_mut().flat_map(|leaf| &mut leaf.cells);
        cells.zip(values.iter().cycle()).for_each(|((_, initial), value)| *initial = Some(*value));
    }
    found
}

impl Builder {
    fn kind_and_range(&self, shape: &Shape) -> (Kind, Range) {
        let listed =
            |names: &std::sync::Arc<[String]>| (Kind::Enum(names.clone()), Range::new(0, names.len() as i64 - 1));
        match shape {
            Shape::Bool => (Kind::Bool, Range::BOOL),
            Shape::Int(range) => (Kind::Int, *range),
            Shape::Float(range) => (Kind::Float, *range),
            Shape::Enum(names) => listed(names),
            Shape::Text(_) => listed(&self.strings),
            _ => (Kind::Int, Range::ALL),
        }
    }

    /// Adds slots for a value. If it `may_be_unset`, its cells with no initial value get a flag that says so.
    pub fn store(&mut self, name: &str, ty: &Type, span: Span, exposure: Exposure, may_be_unset: bool) -> View {
        let mut columns = Vec::new();
        // A cell costs about as much memory as ten statements.
        let leaves = if self.spend(ty.cells().saturating_mul(10), span) { leaves(ty) } else { Vec::new() };
        for Leaf { shape, path, cells } in leaves {
            let (kind, range) = self.kind_and_range(&shape);
            let first = SlotId::at(self.network.slots.len());
            for (path, initial) in &cells {
                let (name, initial) = (format!("{name}{path}"), initial.unwrap_or(0));
                let range = range.join(Range::point(initial));
                let slot = self.slot(name.clone(), kind.clone(), range, initial, exposure == Exposure::Hidden);
                if exposure == Exposure::Named {
                    self.symbol(name, kind.clone(), slot);
                }
            }
            let is_flagged = may_be_unset && cells.iter().any(|(_, initial)| initial.is_none());
            let unset = is_flagged.then(|| SlotId::at(self.network.slots.len()));
            for (path, initial) in cells.iter().filter(|_| is_flagged) {
                self.flag(format!("{name}{path}'unset"), initial.is_none());
            }
            let len = cells.len() as u32;
            columns.push(Rc::new(Column { first, len, unset, name: format!("{name}{path}"), shape, span }));
        }
        View { ty: ty.clone(), name: name.into(), columns, row: Expr::Const(0), rows: 1 }
    }

    /// Adds hidden slots for `len` values.
    pub fn store_row(&mut self, name: &str, element: &Type, len: u32, span: Span) -> View {
        let array = Array { element: element.clone(), len, base: 0, origin: (span, 0) };
        // With one blank value for all cells, a shift leaves no trace of the items that have gone.
        let ty = Type { shape: Shape::Array(Rc::new(array)), initial: Some([0].into()) };
        self.store(name, &ty, span, Exposure::Hidden, false)
    }

    /// Lets properties read a view by another name.
    pub fn alias(&mut self, name: &str, view: &View) {
        let paths = leaves(&view.ty).into_iter().flat_map(|leaf| leaf.cells);
        for ((path, _), cell) in paths.zip(view.cells()) {
            self.symbol(format!("{name}{path}"), self.kind_and_range(&cell.column.shape).0, cell.value());
        }
    }

    /// Writes a number, which raises an error if it is outside the cell's range.
    pub fn write(&mut self, cell: &Cell<'_>, value: Expr, span: Span) -> Vec<Stmt> {
        let Column { name, shape, .. } = cell.column;
        let mut statements = Vec::new();
        let value = match *shape {
            Shape::Int(range)
                if range != Range::ALL && !matches!(value, Expr::Const(known) if range.contains(known)) =>
            {
                let hi = if range.hi == i64::MAX { String::new() } else { format!(" {}", range.hi) };
                let message = format!("`{name}` leaves its range {} ..{hi}", range.lo);
                value.within(range, self.fault(FaultKind::Range, message, span))
            }
            Shape::Float(range)
                if Kind::decode_float(range.lo) > f64::MIN || Kind::decode_float(range.hi) < f64::MAX =>
            {
                let [lo, hi] = [range.lo, range.hi].map(Kind::decode_float);
                let fault = self.fault(FaultKind::Range, format!("`{name}` leaves its range {lo:?} .. {hi:?}"), span);
                let inside = Expr::all([at_least(value.clone(), range.lo), !less(range.hi, value.clone())]);
                statements = when(!inside, vec![Stmt::Fail(fault)]);
                value
            }
            _ => value,
        };
        statements.extend(cell.set(value));
        statements
    }

    /// Copies cell by cell. An unset cell stays unset, so a target without flags needs [`Self::define`] first.
    pub fn copy(&mut self, from: &View, to: &View, span: Span) -> Vec<Stmt> {
        let mut statements = Vec::new();
        if !self.spend(to.ty.cells(), span) {
            return statements;
        }
        for (from, to) in from.cells().zip(to.cells()) {
            let (has, needs) = (&from.column.shape, &to.column.shape);
            statements.extend(match (has, needs) {
                (Shape::Int(_), Shape::Float(_)) => self.write(&to, Expr::unary(UnaryOp::ToFloat, from.value()), span),
                _ if self.kind_and_range(needs).1.covers(self.kind_and_range(has).1) => to.set(from.value()),
                _ => self.write(&to, from.value(), span),
            });
            if let (Some(source), Some(target)) = (from.column.unset, to.column.unset) {
                statements.push(Stmt::Assign(to.place(target), from.read(source)));
            }
        }
        statements
    }

    /// Gives any value to each cell that has none yet.
    pub fn define(&mut self, view: &View) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for cell in view.cells() {
            let Column { unset: Some(flags), name, shape, span, .. } = cell.column else { continue };
            let message = format!("`{name}` is read before it has a value, so it may be anything");
            let mut choice = vec![self.mark(MarkKind::Hazard, message, *span)];
            choice.extend(self.choose(&cell, std::slice::from_ref(name), shape));
            statements.extend(when(cell.read(*flags), choice));
        }
        statements
    }

    /// Gives any value to every cell. The free values go by any of `names`, and stay within the ranges of `limits`.
    pub fn open(&mut self, view: &View, names: &[&str], limits: Option<&Type>) -> Vec<Stmt> {
        let limits = limits.filter(|ty| ty.cells() == view.ty.cells()).map(leaves).unwrap_or_default();
        let mut statements = Vec::new();
        for (at, (leaf, column)) in leaves(&view.ty).into_iter().zip(&view.columns).enumerate() {
            let shape = match (&leaf.shape, limits.get(at).map(|leaf| &leaf.shape)) {
                (Shape::Int(own), Some(Shape::Int(limit))) => Shape::Int(own.meet(*limit).unwrap_or(*own)),
                (Shape::Float(own), Some(Shape::Float(limit))) => Shape::Float(own.meet(*limit).unwrap_or(*own)),
                (own, _) => own.clone(),
            };
            let names: Vec<_> = names.iter().map(|name| format!("{name}{}", leaf.path)).collect();
            for cell in view.cells_of(column) {
                statements.extend(self.choose(&cell, &names, &shape));
            }
        }
        statements
    }

    fn choose(&mut self, cell: &Cell<'_>, names: &[String], shape: &Shape) -> Vec<Stmt> {
        let among = match shape {
            Shape::Text(Some(listed)) => Choices::List(listed.to_vec()),
            _ => Choices::Free(self.free_value(names, shape, cell.column.span)),
        };
        let local = self.local();
        self.spend(2, cell.column.span);
        std::iter::once(Stmt::Choose(local, among)).chain(cell.set(local.into())).collect()
    }

    fn free_value(&mut self, names: &[String], shape: &Shape, span: Span) -> FreeId {
        let (kind, range) = self.kind_and_range(shape);
        if matches!(shape, Shape::Text(_)) {
            self.assume("a free string is one that the model mentions, or one of two others".into());
        }
        let list = &mut self.network.free_values;
        // One name can stand for values of two ranges, such as a port's own and that of its source.
        let key = format!("{names:?} {range:?}");
        *self.free_values.entry(key).or_insert_with(|| {
            list.push(FreeValue {
                name: names[0].clone(),
                aliases: names[1..].to_vec(),
                kind,
                range,
                span: Some(span),
            });
            FreeId::at(list.len() - 1)
        })
    }

    /// Gives a view of scratch slots its initial values, and makes the other cells unset.
    pub fn restart(&mut self, view: &View) -> Vec<Stmt> {
        view.slots().map(|slot| Stmt::assign(slot, self.network.slot(slot).initial)).collect()
    }
}

impl View {
    pub fn field(&self, index: usize) -> Self {
        let Shape::Record(record) = &self.ty.shape else { return self.clone() };
        let skipped: usize = record.fields[..index].iter().map(|(_, field)| field.columns()).sum();
        let (_, ty) = &record.fields[index];
        let columns = self.columns.iter().skip(skipped).take(ty.columns()).cloned().collect();
        Self {
            ty: ty.clone(),
            name: format!("{}.{}", self.name, record.fields[index].0).into(),
            columns,
            row: self.row.clone(),
            rows: self.rows,
        }
    }

    /// The element at a position that counts from 0 and is within the array.
    pub fn element(&self, position: impl Into<Expr>) -> Self {
        let Shape::Array(array) = &self.ty.shape else { return self.clone() };

        let row = plus(times(self.row.clone(), array.len.into()), position);
        Self { ty: array.element.clone(), row, rows: self.rows.saturating_mul(array.len), ..self.clone() }
    }

    fn cells_of<'v>(&'v self, column: &'v Column) -> impl Iterator<Item = Cell<'v>> {
        let per_row = i64::from(column.len / self.rows);
        (0..per_row).map(move |offset| Cell { column, at: plus(times(self.row.clone(), per_row), offset) })
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        self.columns.iter().flat_map(|column| self.cells_of(column))
    }

    /// The value of a scalar.
    pub fn value(&self) -> Expr {
        self.cells().next().map_or(Expr::Const(0), |cell| cell.value())
    }

    pub fn has_flags(&self) -> bool {
        self.columns.iter().any(|column| column.unset.is_some())
    }

    /// The slots of the values and of their flags, as far as they are known before the run.
    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        let places = self
            .cells()
            .flat_map(|cell| [Some(cell.column.first), cell.column.unset].map(|run| Some(cell.place(run?))));
        places.filter_map(|place| match place {
            Some(Place::Slot(slot)) => Some(slot),
            _ => None,
        })
    }

    /// Gives the cells of a queue's item the value that they have while it holds none.
    pub fn blank(&self) -> Vec<Stmt> {
        self.cells().flat_map(|cell| cell.set(Expr::Const(0))).collect()
    }
}

/// The place that [`Expr::element`] reads.
pub fn place_of(element: Expr) -> Place {
    match element {
        Expr::Slot(slot) => Place::Slot(slot),
        Expr::Element { first, len, index } => Place::Element { first, len, index: *index },
        _ => unreachable!("an element is a slot or an indexed slot"),
    }
}

impl Cell<'_> {
    fn read(&self, run: SlotId) -> Expr {
        Expr::element(run, self.column.len, self.at.clone())
    }

    fn place(&self, run: SlotId) -> Place {
        place_of(self.read(run))
    }

    pub fn value(&self) -> Expr {
        self.read(self.column.first)
    }

    /// The flag comes first, since the index may read the cell itself.
    fn set(&self, value: Expr) -> Vec<Stmt> {
        let flag = self.column.unset.map(|flags| Stmt::Assign(self.place(flags), Expr::FALSE));
        flag.into_iter().chain([Stmt::Assign(self.place(self.column.first), value)]).collect()
    }
}
