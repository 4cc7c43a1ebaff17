//! Keys as words, and back.
//!
//! Each member of a key becomes one 16-byte word, so that most rows are hashed and compared without
//! following a pointer. The low byte of a word is the length of up to 15 bytes in the rest of it, or a marker.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::builder::make_view;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{
    Array, BinaryViewArray, BooleanArray, Float32Array, Float64Array, Int32Array, Int64Array, UInt32Array,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};

use crate::column::key::{double_from_ordered, keys_of, ordered_double, value_key};
use crate::column::text::view;
use crate::column::{Column, cells, nullable_tuples, rows_outside, take};
use crate::types::{DateTime, Type, boxed};

/// Text over 15 bytes. A hash of it fills the low half; in the table, the high half says where it lies.
pub(super) const LONG_TEXT: u8 = 0xFF;
const NULL: u8 = 0xFE;
const NULL_LEVEL: u128 = 0x100;
const NUMBER: u8 = 0xFD;

/// The keys of a batch, ready for lookups.
pub struct HashKeys {
    pub(super) members: Vec<Member>,
    /// The words alone give back the values. They do not keep a datetime's zone, for one.
    pub lossless: bool,
    /// The table uses the high half. The low half is free for partitioning.
    pub hashes: Vec<u64>,
}

pub(super) struct Member {
    pub words: ScalarBuffer<u128>,
    /// Present if any word is [`LONG_TEXT`].
    pub text: Option<BinaryViewArray>,
}

impl HashKeys {
    pub fn new(key: &Column, ty: &Type) -> Self {
        Self::for_input(key, ty, 0)
    }

    /// Keys that hold a null equal only those of the same `input`, as COGROUP needs.
    pub fn for_input(key: &Column, ty: &Type, input: usize) -> Self {
        let mut members = Vec::new();
        let lossless = split(key, ty, (input as u128) << 32 | u128::from(NULL), &mut members);
        if members.is_empty() {
            members.push(Member { words: vec![0; key.len()].into(), text: None });
        }
        let hashes = match members.as_slice() {
            [only] => only.words.iter().map(|word| hash_of([*word])).collect(),
            [first, second] => first.words.iter().zip(second.words.iter()).map(|(a, b)| hash_of([*a, *b])).collect(),
            _ => (0..key.len()).map(|row| hash_of(members.iter().map(|member| member.words[row]))).collect(),
        };
        Self { members, lossless, hashes }
    }

    /// The keys of some rows.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        fn picked<T: Copy>(items: &[T], rows: &UInt32Array) -> Vec<T> {
            rows.values().iter().map(|row| items[*row as usize]).collect()
        }
        let member = |member: &Member| {
            let text = member.text.clone().map(|text| take(&(Arc::new(text) as Column), rows)).transpose()?;
            Ok(Member { words: picked(&member.words, rows).into(), text: text.as_ref().map(cells) })
        };
        let members = self.members.iter().map(member).collect::<Result<_>>()?;
        Ok(Self { members, lossless: self.lossless, hashes: picked(&self.hashes, rows) })
    }
}

/// Which keys have no null, neither as a whole nor as a member. Only those can join.
pub fn joinable(key: &Column) -> Option<NullBuffer> {
    let members = key.as_struct_opt().map_or([].as_slice(), |tuples| tuples.columns());
    members.iter().fold(key.nulls().cloned(), |valid, member| NullBuffer::union(valid.as_ref(), member.nulls()))
}

const SEED: u64 = 0x243f_6a88_85a3_08d3;

/// The hash that these words of a table had as [`HashKeys`].
#[inline]
pub(super) fn hash_of_stored(words: &[u128]) -> u64 {
    let as_given = |word: u128| select_unpredictable(word as u8 == LONG_TEXT, u128::from(word as u64), word);
    hash_of(words.iter().map(|word| as_given(*word)))
}

#[inline]
fn hash_of(words: impl IntoIterator<Item = u128>) -> u64 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let mixed = words
        .into_iter()
        .fold(SEED, |hash, word| fold(word as u64 ^ hash, (word >> 64) as u64 ^ 0xa409_3822_299f_31d1));
    fold(mixed, 0x9e37_79b9_7f4a_7c15)
}

/// Adds the key's members, and tells whether their words are lossless.
fn split(key: &Column, ty: &Type, null: u128, members: &mut Vec<Member>) -> bool {
    fn numbers<T: Copy>(values: &[T], bits: impl Fn(T) -> i64) -> Member {
        let word = |value: &T| u128::from(bits(*value) as u64) << 64 | u128::from(NUMBER);
        Member { words: values.iter().map(word).collect(), text: None }
    }
    let first = members.len();
    let mut lossless = match ty {
        Type::Bytearray => !any_boxed(key.as_binary_view()),
        Type::Tuple(Some(schema)) => !schema.is_empty(),
        _ => matches!(ty, Type::Boolean | Type::Int | Type::Long | Type::Float | Type::Double | Type::Chararray),
    };
    match ty {
        Type::Int => members.push(numbers(key.as_primitive::<Int32Type>().values(), i64::from)),
        Type::Long => members.push(numbers(key.as_primitive::<Int64Type>().values(), |long| long)),
        Type::Float => members.push(numbers(key.as_primitive::<Float32Type>().values(), |x| ordered_double(x.into()))),
        Type::Double => members.push(numbers(key.as_primitive::<Float64Type>().values(), ordered_double)),
        Type::DateTime => {
            members
                .push(numbers(key.as_primitive::<Int64Type>().values(), |cell| DateTime::from_packed(cell).millis()));
        }
        Type::Boolean => members.push(numbers(&key.as_boolean().values().iter().collect::<Vec<_>>(), i64::from)),
        Type::Chararray | Type::Bytearray if lossless => members.push(text(cells(key))),
        Type::Bytearray => members.push(text(unboxed(cells(key)))),
        Type::Tuple(Some(schema)) => {
            for (member, field) in key.as_struct().columns().iter().zip(schema.iter()) {
                // Each level has its own null, since a null tuple is not a tuple of nulls.
                lossless &= split(member, &field.ty, null + NULL_LEVEL, members);
            }
        }
        _ => members.push(text(BinaryViewArray::from(&keys_of(key, ty)))),
    }
    if let Some(nulls) = key.nulls().filter(|nulls| nulls.null_count() > 0) {
        for member in &mut members[first..] {
            let mut words = member.words.to_vec();
            (!nulls.inner()).set_indices().for_each(|row| words[row] = null);
            member.words = words.into();
        }
    }
    lossless
}

/// Whether any cell may hold something other than its own bytes.
pub fn any_boxed(cells: &BinaryViewArray) -> bool {
    cells.views().iter().fold(false, |any, view| any | ((view >> 32) as u8 == boxed::MARK))
}

/// Cells that are equal as bytes if their values are equal.
fn unboxed(cells: BinaryViewArray) -> BinaryViewArray {
    let mut plain = arrow_array::builder::BinaryViewBuilder::with_capacity(cells.len());
    for cell in cells.iter().map(Option::unwrap_or_default) {
        match boxed::text_of(cell).filter(|text| !boxed::is_boxed(text)) {
            Some(text) => plain.append_value(text),
            None => plain.append_value([&[boxed::MARK], value_key(&boxed::decode(cell)).as_slice()].concat()),
        }
    }
    plain.finish()
}

fn text(cells: BinaryViewArray) -> Member {
    // Up to 12 bytes, Arrow's view is the word. Three more go where it has the high bytes of the length.
    let outside = rows_outside(cells.views());
    if outside.is_empty() {
        return Member { words: cells.views().clone(), text: None };
    }
    let mut words = cells.views().to_vec();
    let mut has_long = false;
    for row in outside.into_iter().map(|row| row as usize) {
        let bytes = cells.value(row);
        words[row] = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(head), Some(tail)) if bytes.len() < 16 => {
                let tail = u128::from(u64::from_le_bytes(*tail)) << (8 * (bytes.len() - 8));
                let text = tail | u128::from(u64::from_le_bytes(*head));
                text << 32 | text >> 96 << 8 | bytes.len() as u128
            }
            _ => {
                has_long = true;
                u128::from(hash_text(bytes) | u64::from(LONG_TEXT))
            }
        };
    }
    Member { words: words.into(), text: has_long.then_some(cells) }
}

#[inline]
fn hash_text(bytes: &[u8]) -> u64 {
    match ends(bytes) {
        Some([head, tail]) => hash_of([head, tail]) ^ (bytes.len() as u64) << 8,
        None => foldhash::fast::FixedState::default().hash_one(bytes),
    }
}

/// Text of 16 to 32 bytes, the commonest long kind, as two words that overlap.
#[inline]
pub(super) fn ends(bytes: &[u8]) -> Option<[u128; 2]> {
    Some([*bytes.first_chunk()?, *bytes.last_chunk().filter(|_| bytes.len() <= 32)?].map(u128::from_le_bytes))
}

/// The keys that a table has numbered.
#[derive(Default)]
pub struct StoredKeys {
    /// The words of each key, one key after another.
    pub(super) words: Vec<u128>,
    /// Long texts, each after its length.
    pub(super) arena: Vec<u8>,
    pub(super) len: usize,
}

impl StoredKeys {
    /// The values of some keys. All must have been lossless.
    pub fn column(&self, ty: &Type, keys: Range<usize>) -> Result<Column> {
        let width = self.words.len() / self.len.max(1);
        self.decode(ty, &self.words[keys.start * width..keys.end * width], width.max(1), &mut 0, NULL.into())
    }

    fn decode(&self, ty: &Type, words: &[u128], width: usize, member: &mut usize, null: u128) -> Result<Column> {
        let (place, rows) = (*member, words.len() / width);
        let word = |row: usize| words[row * width + place];
        let valid = BooleanBuffer::collect_bool(rows, |row| word(row) as u8 != NULL || word(row) > null);
        let nulls = Some(NullBuffer::new(valid)).filter(|nulls| nulls.null_count() > 0);
        if let Type::Tuple(Some(schema)) = ty {
            let members = schema.iter().map(|field| self.decode(&field.ty, words, width, member, null + NULL_LEVEL));
            return nullable_tuples(members.collect::<Result<_>>()?, rows, nulls);
        }
        *member += 1;
        let numbers = (0..rows).map(|row| (word(row) >> 64) as i64);
        Ok(match ty {
            Type::Boolean => Arc::new(BooleanArray::new(numbers.map(|number| number != 0).collect(), nulls)),
            Type::Int => Arc::new(Int32Array::new(numbers.map(|number| number as i32).collect(), nulls)),
            Type::Long => Arc::new(Int64Array::new(numbers.collect(), nulls)),
            Type::Float => {
                Arc::new(Float32Array::new(numbers.map(|bits| double_from_ordered(bits) as f32).collect(), nulls))
            }
            Type::Double => Arc::new(Float64Array::new(numbers.map(double_from_ordered).collect(), nulls)),
            _ => {
                let cells = self.texts((0..rows).map(word), nulls)?;
                // SAFETY: the keys of a chararray are the bytes of chararrays.
                if *ty == Type::Chararray {
                    Arc::new(unsafe { cells.to_string_view_unchecked() })
                } else {
                    Arc::new(cells)
                }
            }
        })
    }

    fn texts(&self, words: impl Iterator<Item = u128>, nulls: Option<NullBuffer>) -> Result<BinaryViewArray> {
        let mut bytes = Vec::new();
        let view_of = |word: u128| {
            let (start, length) = (bytes.len(), usize::from(word as u8));
            match word as u8 {
                NULL => 0,
                LONG_TEXT => {
                    bytes.extend_from_slice(self.long_text(word));
                    make_view(&bytes[start..], 0, start as u32)
                }
                _ => {
                    let text = word >> 32 | u128::from(word as u32 >> 8) << 96;
                    bytes.extend_from_slice(&text.to_le_bytes());
                    bytes.truncate(start + select_unpredictable(length > 12, length, 0));
                    view(text, length, 0, start)
                }
            }
        };
        let views: Vec<u128> = words.map(view_of).collect();
        ensure!(u32::try_from(bytes.len()).is_ok(), "the keys of one batch are longer than 4 GB");
        // SAFETY: each view holds its bytes or names those just written. Checking costs as much as building.
        Ok(unsafe { BinaryViewArray::new_unchecked(views.into(), vec![Buffer::from_vec(bytes)], nulls) })
    }

    /// The text of a stored [`LONG_TEXT`] word.
    #[inline]
    pub(super) fn long_text(&self, word: u128) -> &[u8] {
        let Some((length, rest)) = self.arena[(word >> 64) as usize..].split_first_chunk() else { return &[] };
        &rest[..u32::from_le_bytes(*length) as usize]
    }
}
