//! An effect that chooses, as one effect for each way to choose.

use model::{Network, Stmt};

use super::Refused;

fn size(statements: &[Stmt]) -> usize {
    let mut size = 0;
    for statement in statements {
        statement.walk(&mut |inner| size += 1 + inner.expressions().map(model::Expr::size).sum::<usize>());
    }
    size
}

/// `room` is how much may still be written.
pub fn ways(statements: &[Stmt], network: &Network, room: &mut usize) -> Refused<Vec<Vec<Stmt>>> {
    let too_many = || "a step with so many choices".to_owned();
    let mut found = vec![Vec::new()];
    for statement in statements {
        let mut chooses = false;
        statement.walk(&mut |inner| chooses |= matches!(inner, Stmt::Choose(..)));
        let endings: Vec<Vec<Stmt>> = match statement {
            Stmt::Choose(_, among) if among.last(network) >= *room as u64 => return Err(too_many()),
            Stmt::Choose(local, among) => {
                (0..=among.last(network)).map(|at| vec![Stmt::assign(*local, among.value(network, at))]).collect()
            }
            Stmt::If(condition, then, otherwise) if chooses => {
                let mut both = Vec::new();
                for (condition, arm) in [(condition.clone(), then), (!condition.clone(), otherwise)] {
                    let entered = |way| [vec![Stmt::Assume(condition.clone())], way].concat();
                    both.extend(ways(arm, network, room)?.into_iter().map(entered));
                }
                both
            }
            Stmt::While(..) if chooses => return Err("a choice within a loop".into()),
            _ => vec![vec![statement.clone()]],
        };
        let total = |ways: &[Vec<Stmt>]| ways.iter().map(|way| size(way)).sum::<usize>();
        let copies = if endings.len() > 1 { total(&found).saturating_mul(endings.len() - 1) } else { 0 };
        *room = room
            .checked_sub(total(&endings).saturating_mul(found.len()).saturating_add(copies))
            .ok_or_else(too_many)?;
        match &endings[..] {
            [only] => found.iter_mut().for_each(|way| way.extend_from_slice(only)),
            _ => found = found.iter().flat_map(|way| endings.iter().map(move |end| [&way[..], end].concat())).collect(),
        }
    }
    Ok(found)
}
