//! Functions that choose among the tuples of bags.

use std::cmp::Ordering;
use std::collections::hash_map::Entry;

use anyhow::{Context, Result, ensure};
use arrow_array::{Array, UInt32Array};
use arrow_buffer::NullBuffer;
use foldhash::{HashMap, HashSet};

use super::CallSite;
use super::Kernel;
use super::call::{Call, range_of};
use super::entry::Form::Fit;
use super::entry::{Builtin, Fitted, entry};
use crate::column::key::{Keys, compare_values, keys_of};
use crate::column::{
    Column, Lists, concat, from_values, is_unused, lists, member, offsets_from_lengths, take, value_at,
};
use crate::types::{Field, Type, Value};

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "TOP util.Top",
        "The `count` tuples that are greatest in a column, counted from 0. With `'ASC'` in DEFINE, the least.",
        &[(
            "count:int, column:int, items:bag -> bag",
            Fit(|call, params| Ok(Fitted { returns: retyped(call, params, 2), ..Fitted::new(Type::Bytearray, top) })),
        )],
        &[("TOP(2, 1, {('a',5),('b',12),('c',8)})", "{(b,12),(c,8)}")],
    )
    .with_options(1),
    entry(
        "Distinct",
        "The bag without repeated tuples. DISTINCT is a keyword, so it needs its full name.",
        &[(
            "items:bag -> bag",
            Fit(|_, params| {
                Ok(Fitted::new(params[0].clone(), |call| distinct(&call.lists(0), &call.types[0].element())))
            }),
        )],
        &[("org.apache.pig.builtin.Distinct({(1),(2),(1)})", "{(1),(2)}")],
    ),
    entry(
        "DIFF",
        "The distinct tuples that are in one bag and not in the other. Two other values give both, if they differ.",
        &[("left:any, right:any -> bag", Fit(diff))],
        &[("DIFF({(1),(2)}, {(2),(3)})", "{(1),(3)}")],
    ),
    entry(
        "SUBTRACT",
        "The distinct tuples of the first bag that are not in the second. A null bag counts as empty.",
        &[(
            "left:bag, right:bag -> bag",
            Fit(|_, params| Ok(of_bags(params, |call| difference(&call.strict_in(0..0), false)))),
        )],
        &[("SUBTRACT({(1),(2),(3)}, {(2),(9)})", "{(1),(3)}")],
    ),
    entry(
        ".ExtremalTupleByNthField .MaxTupleBy1stField",
        "The tuple that is greatest in its first field. DEFINE may give another field, counted from 1, and `'min'`.",
        &[("items:bag -> tuple", Fit(extremal))],
        &[
            ("MaxTupleBy1stField({(9,'al'),(10,'bo')})", "(10,bo)"),
            ("DEFINE f ExtremalTupleByNthField('2', 'min'); f({(9,'al'),(10,'bo')})", "(9,al)"),
        ],
    )
    .with_options(2),
];

/// An argument's name with its parameter's type.
fn retyped(call: &CallSite<'_>, params: &[Type], index: usize) -> Field {
    Field { name: call.arguments[index].field.name.clone(), ty: params[index].clone() }
}

/// Lists of the items that `choose` names for each row.
pub(super) fn select(
    items: &Column,
    rows: usize,
    nulls: Option<NullBuffer>,
    mut choose: impl FnMut(usize, &mut Vec<u32>) -> Result<()>,
) -> Result<Column> {
    let (mut places, mut lengths) = (Vec::new(), Vec::with_capacity(rows));
    for row in 0..rows {
        let first = places.len();
        if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            choose(row, &mut places)?;
        }
        lengths.push(places.len() - first);
    }
    lists(offsets_from_lengths(lengths)?, take(items, &places.into())?, nulls)
}

/// A set of keys that is emptied for each row. Most bags are tiny, and then a list is quicker than hashing.
#[derive(Default)]
pub(super) struct Seen<'a> {
    few: Vec<&'a [u8]>,
    many: HashSet<&'a [u8]>,
}

impl<'a> Seen<'a> {
    pub fn clear(&mut self) {
        self.few.clear();
        if !self.many.is_empty() {
            self.many = HashSet::default();
        }
    }

    /// Whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: &'a [u8]) -> bool {
        match self.few.len() {
            _ if self.few.contains(&key) => false,
            0..8 => {
                self.few.push(key);
                true
            }
            _ => self.many.insert(key),
        }
    }
}

pub(super) fn distinct(bags: &Lists, tuple: &Type) -> Result<Column> {
    let (keys, mut seen) = (keys_of(&bags.items, tuple), Seen::default());
    select(&bags.items, bags.offsets.len() - 1, bags.nulls.clone(), |row, places| {
        seen.clear();
        places.extend(range_of(bags, row).filter(|item| seen.insert(keys.value(*item))).map(|item| item as u32));
        Ok(())
    })
}

/// One column of the bags' tuples, and its keys.
pub(super) fn keyed_column(bags: &Lists, bag_type: &Type, index: i64) -> Result<(Column, Keys)> {
    let column = member(&bags.items, usize::try_from(index).context("a column's number cannot be negative")?)?;
    ensure!(!is_unused(&column), "the bag {bag_type} has too few columns");
    let keys = keys_of(&column, bag_type.member(index as usize));
    Ok((column, keys))
}

fn top(call: &Call<'_>) -> Result<Column> {
    let (counts, columns, bags) = (call.numbers::<i32>(0), call.numbers::<i32>(1), call.lists(2));
    let is_ascending = call.function.keeps_greatest() == Some(false);
    let mut keyed = HashMap::default();
    for index in (0..call.rows).filter(|row| !call.is_null(*row)).map(|row| columns[row]) {
        if let Entry::Vacant(slot) = keyed.entry(index) {
            slot.insert(keyed_column(&bags, &call.types[2], index.into())?.1);
        }
    }
    select(&bags.items, call.rows, call.null_rows(), |row, places| {
        let (keys, first, count) = (&keyed[&columns[row]], places.len(), counts[row].max(0) as usize);
        let best_first = |a: &u32, b: &u32| {
            let order = keys.value(*a as usize).cmp(keys.value(*b as usize));
            if is_ascending { order } else { order.reverse() }.then(a.cmp(b))
        };
        places.extend(range_of(&bags, row).map(|item| item as u32));
        if places.len() - first > count {
            places[first..].select_nth_unstable_by(count, best_first);
            places.truncate(first + count);
        }
        places[first..].sort_unstable_by(best_first);
        Ok(())
    })
}

fn extremal(call: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    let field =
        call.spec.arguments.first().map_or(Some(1), |field| field.parse::<i64>().ok().filter(|field| *field > 0));
    let field = field.context("the field must be a number from 1 on")?;
    let order = call.spec.arguments.get(1).map(|order| order.trim().to_lowercase()).unwrap_or_default();
    let is_least = ["-", "min", "small", "least"].iter().any(|start| order.starts_with(start));
    let better = if is_least { Ordering::Less } else { Ordering::Greater };
    let body = move |call: &Call<'_>| {
        let bags = call.lists(0);
        let (column, keys) = keyed_column(&bags, &call.types[0], field - 1)?;
        let keep =
            |best: usize, next: usize| if keys.value(next).cmp(keys.value(best)) == better { next } else { best };
        let best =
            bags.ranges().map(|items| items.filter(|item| column.is_valid(*item)).reduce(keep).map(|item| item as u32));
        take(&bags.items, &best.collect::<UInt32Array>())
    };
    let mut fitted = Fitted::new(params[0].element(), body);
    fitted.returns.name.clone_from(&call.arguments[0].field.name);
    Ok(fitted)
}

/// Bags of different shapes are compared as bags without a schema.
fn of_bags(params: &mut [Type], body: fn(&Call<'_>) -> Result<Column>) -> Fitted {
    if !params[0].same_shape(&params[1]) {
        params.fill(Type::opaque_bag());
    }
    Fitted::new(Type::opaque_bag(), move |call| call.cast(&body(call)?, &call.types[0], &Type::opaque_bag()))
}

fn diff(_: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    if params.iter().any(|ty| matches!(ty, Type::Bag(_))) {
        ensure!(params.iter().all(|ty| matches!(ty, Type::Bag(_) | Type::Bytearray)), "a bag needs another bag");
        return Ok(of_bags(params, |call| difference(call, true)));
    }
    Ok(Fitted::new(Type::opaque_bag(), |call| {
        let unequal = |row| match [0, 1].map(|side| value_at(&call.columns[side], &call.types[side], row)) {
            _ if call.is_null(row) => Value::Null,
            [left, right] if compare_values(&left, &right).is_eq() => Value::Bag(Vec::new()),
            both => Value::Bag(both.map(|value| Value::Tuple(vec![value])).into()),
        };
        from_values(&Type::opaque_bag(), &(0..call.rows).map(unequal).collect::<Vec<_>>())
    }))
}

fn difference(call: &Call<'_>, is_both_ways: bool) -> Result<Column> {
    let (left, right) = (call.lists(0), call.lists(1));
    let items = concat(&[left.items.clone(), right.items.clone()])?;
    let (keys, mut seen) = (keys_of(&items, &call.types[0].element()), Seen::default());
    select(&items, call.rows, call.null_rows(), |row, places| {
        let (first, second) = (range_of(&left, row), range_of(&right, row));
        let second = second.start + left.items.len()..second.end + left.items.len();
        for (kept, removed) in [(&first, &second), (&second, &first)].into_iter().take(1 + usize::from(is_both_ways)) {
            seen.clear();
            removed.clone().for_each(|item| _ = seen.insert(keys.value(item)));
            places.extend(kept.clone().filter(|item| seen.insert(keys.value(*item))).map(|item| item as u32));
        }
        Ok(())
    })
}
