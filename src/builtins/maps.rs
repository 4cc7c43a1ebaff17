//! Functions of maps.

use anyhow::{Result, ensure};
use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::CallSite;
use super::call::{Call, range_of};
use super::entry::Form::{Fit, Run};
use super::entry::{Builtin, Fitted, bag_of, entry};
use super::sets::{Seen, distinct, select};
use crate::column::cast::interleave;
use crate::column::{Column, Lists, lists, member, offsets_from_lengths, take, tuples};
use crate::types::Type;

pub(super) const ENTRIES: &[Builtin] = &[
    entry(
        "TOMAP",
        "A map of keys and values in turn, or of a bag of pairs. The last of two equal keys wins, and a null key \
         is left out.",
        &[("key:chararray, value:any, [more:any...] -> map", Fit(of_arguments)), ("pairs:bag -> map", Fit(of_pairs))],
        &[("TOMAP('name', 'Ada', 'age', 34)", "[name#Ada,age#34]"), ("TOMAP({('x',1),('x',2)})", "[x#2]")],
    ),
    entry(
        "KEYSET",
        "A bag of a map's keys.",
        &[("entries:map -> bag", Fit(|_, _| Ok(Fitted::new(bag_of(Type::Chararray), |call| bags_of(call, 0)))))],
        &[("KEYSET(['a'#1, 'b'#2])", "{(a),(b)}")],
    ),
    entry(
        "VALUELIST",
        "A bag of a map's values.",
        &[("entries:map -> bag", Fit(|_, params| Ok(Fitted::new(values_type(&params[0]), |call| bags_of(call, 1)))))],
        &[("VALUELIST(['a'#1, 'b'#1])", "{(1),(1)}")],
    ),
    entry(
        "VALUESET",
        "A bag of a map's distinct values.",
        &[("entries:map -> bag", Fit(|_, params| Ok(Fitted::new(values_type(&params[0]), value_set))))],
        &[("VALUESET(['a'#1, 'b'#1])", "{(1)}")],
    ),
    entry(
        "INVERSEMAP",
        "A map from each value, as text, to a bag of the keys that have it.",
        &[("entries:map -> map", Run(inverse))],
        &[("INVERSEMAP(['rose'#'red', 'brick'#'red'])", "[red#{(rose),(brick)}]")],
    ),
];

fn values_type(map: &Type) -> Type {
    bag_of(map.element().member(1).clone())
}

/// Bags of the keys or of the values.
fn bags_of(call: &Call<'_>, side: usize) -> Result<Column> {
    let maps = call.lists(0);
    maps.with_items(tuples(vec![member(&maps.items, side)?], maps.items.len())?)
}

fn value_set(call: &Call<'_>) -> Result<Column> {
    distinct(&Lists::of(&bags_of(call, 1)?), &values_type(&call.types[0]).element())
}

fn of_arguments(_: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    ensure!(params.len().is_multiple_of(2), "the last key has no value");
    let is_uniform = params.chunks(2).all(|pair| pair[1].same_shape(&params[1]));
    let values = if is_uniform { params[1].clone() } else { Type::Bytearray };
    for pair in params.chunks_mut(2) {
        ensure!(matches!(pair[0], Type::Chararray | Type::Bytearray), "a key must be text, not {}", pair[0].keyword());
        pair.clone_from_slice(&[Type::Chararray, values.clone()]);
    }
    Ok(Fitted::new(Type::map(values), |call| {
        let pairs = call.columns.chunks(2).map(|pair| tuples(pair.to_vec(), call.rows)).collect::<Result<Vec<_>>>()?;
        let offsets = offsets_from_lengths(std::iter::repeat_n(pairs.len(), call.rows))?;
        without_repeated_keys(&Lists { offsets, items: interleave(&pairs, 0..call.rows)?, nulls: None })
    }))
}

fn of_pairs(_: &CallSite<'_>, params: &mut [Type]) -> Result<Fitted> {
    ensure!(params[0].schema().is_none_or(|pair| pair.len() == 2), "the bag's tuples must be pairs");
    let map = Type::map(params[0].member(1).clone());
    params[0] = Type::bag(map.element().schema().cloned());
    Ok(Fitted::new(map, |call| without_repeated_keys(&call.lists(0))))
}

fn without_repeated_keys(pairs: &Lists) -> Result<Column> {
    let keys = member(&pairs.items, 0)?;
    let (keys, mut seen) = (keys.as_string_view(), Seen::default());
    select(&pairs.items, pairs.offsets.len() - 1, pairs.nulls.clone(), |row, places| {
        let first = places.len();
        seen.clear();
        let last_first =
            range_of(pairs, row).rev().filter(|pair| keys.is_valid(*pair) && seen.insert(keys.value(*pair).as_bytes()));
        places.extend(last_first.map(|pair| pair as u32));
        places[first..].reverse();
        Ok(())
    })
}

fn inverse(call: &Call<'_>) -> Result<Column> {
    let maps = call.lists(0);
    let values = call.cast(&member(&maps.items, 1)?, call.types[0].element().member(1), &Type::Chararray)?;
    let text = |entry: &u32| values.as_string_view().value(*entry as usize);
    let (mut sorted, mut firsts, mut bag_lengths, mut map_lengths) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for entries in maps.ranges() {
        let (start, bags_before) = (sorted.len(), firsts.len());
        sorted.extend(entries.filter(|entry| values.is_valid(*entry)).map(|entry| entry as u32));
        sorted[start..].sort_by_key(text);
        for equal in sorted[start..].chunk_by(|a, b| text(a) == text(b)) {
            firsts.push(equal[0]);
            bag_lengths.push(equal.len());
        }
        map_lengths.push(firsts.len() - bags_before);
    }
    let keys = take(&member(&maps.items, 0)?, &sorted.into())?;
    let bags = lists(offsets_from_lengths(bag_lengths)?, tuples(vec![keys.clone()], keys.len())?, None)?;
    let members = vec![take(&values, &firsts.into())?, call.cast(&bags, &bag_of(Type::Chararray), &Type::Bytearray)?];
    lists(offsets_from_lengths(map_lengths)?, tuples(members, bags.len())?, maps.nulls)
}
