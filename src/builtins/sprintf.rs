//! Java's `String.format`.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;

use super::call::Call;
use super::decimal::{Decimal, Mode};
use super::time::Format;
use super::utf16;
use crate::column::print::print_single;
use crate::column::{Column, value_at};
use crate::types::datetime::{SECOND, print_padded};
use crate::types::{DateTime, Value, Zone};

/// The greatest width or precision.
const MAX_WIDTH: usize = 1_000_000;

/// The letters after `%t`, as patterns of ToString.
const TIME_PATTERNS: &str = "H=HH|I=hh|k=H|l=h|M=mm|S=ss|L=SSS|N=SSSSSSSSS|p=a|z=Z|Z=z|B=MMMM|b=MMM|h=MMM|A=EEEE|a=EEE|\
    C=CC|Y=yyyy|y=yy|j=DDD|m=MM|d=dd|e=d|R=HH:mm|T=HH:mm:ss|r=hh:mm:ss a|D=MM/dd/yy|F=yyyy-MM-dd|c=EEE MMM dd HH:mm:ss z yyyy|s=|Q=";

enum Piece {
    Text(String),
    Field(Box<Field>),
}

struct Field {
    written: String,
    /// Counted from 1, which makes it the index among the call's arguments.
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// In lower case.
    conversion: char,
    is_upper: bool,
    time: Option<(char, Format)>,
}

pub(super) fn call(call: &Call<'_>) -> Result<Column> {
    let (mut formats, mut decimal) = (call.compiled(0, parse), Decimal::default());
    call.print(|row, out| {
        for piece in formats.at(row)? {
            match piece {
                Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
                Piece::Field(field) => field.print(call, row, &mut decimal, out)?,
            }
        }
        Ok(())
    })
}

fn parse(format: &str) -> Result<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), format);
    let (mut next, mut previous) = (1.., 0);
    while let Some((text, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(text.into()));
        rest = after;
        let mut field = Field::parse(&mut rest).with_context(|| format!("`{format}` is not a valid format"))?;
        field.written = format!("%{}", &after[..after.len() - rest.len()]);
        pieces.push(match field.conversion {
            '%' => Piece::Text("%".into()),
            'n' => Piece::Text("\n".into()),
            _ => {
                previous = match field.argument {
                    _ if field.has('<') => previous,
                    0 => next.next().unwrap_or(0),
                    named => named,
                };
                Piece::Field(Box::new(Field { argument: previous, ..field }))
            }
        });
    }
    pieces.push(Piece::Text(rest.into()));
    pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    Ok(pieces)
}

fn take_while<'a>(rest: &mut &'a str, allowed: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|next| !allowed.contains(next)).unwrap_or(rest.len()));
    taken
}

fn take_number(rest: &mut &str) -> Option<usize> {
    take_while(rest, "0123456789").parse().ok()
}

impl Field {
    fn parse(rest: &mut &str) -> Option<Self> {
        let mut ahead = *rest;
        let argument =
            take_number(&mut ahead).filter(|_| take_while(&mut ahead, "$") == "$").inspect(|_| *rest = ahead);
        let flags = take_while(rest, "-#+ 0,(<").to_owned();
        let width = take_number(rest).unwrap_or(0);
        let precision = if take_while(rest, ".").is_empty() { None } else { Some(take_number(rest)?) };
        let mut letters = rest.chars();
        let letter = letters.next().filter(|letter| "sSbBcCdoxXeEfgGtT%n".contains(*letter))?;
        let time = if letter.eq_ignore_ascii_case(&'t') {
            let part = letters.next()?;
            let pattern = TIME_PATTERNS.split('|').find_map(|pair| pair.strip_prefix(part)?.strip_prefix('='))?;
            Some((part, Format::new(pattern).ok()?))
        } else {
            None
        };
        *rest = letters.as_str();
        let (conversion, is_upper, argument) =
            (letter.to_ascii_lowercase(), letter.is_uppercase(), argument.unwrap_or(0));
        let field = Self { written: String::new(), argument, flags, width, precision, conversion, is_upper, time };
        (width.max(precision.unwrap_or(0)) <= MAX_WIDTH).then_some(field)
    }

    #[inline]
    fn has(&self, flag: char) -> bool {
        self.flags.bytes().any(|own| own == flag as u8)
    }

    fn print(&self, call: &Call<'_>, row: usize, decimal: &mut Decimal, out: &mut Vec<u8>) -> Result<()> {
        let column = call.columns.get(self.argument).filter(|_| self.argument > 0);
        let (column, start) = (column.with_context(|| format!("there is no value for `{}`", self.written))?, out.len());
        match column.as_string_view_opt() {
            Some(texts) if self.conversion == 's' => out.extend_from_slice(texts.value(row).as_bytes()),
            _ => {
                self.print_value(value_at(column, &call.types[self.argument], row), call.context.zone, decimal, out)?
            }
        }
        if let ('s' | 'b', Some(precision)) = (self.conversion, self.precision) {
            out.truncate(utf16::offset(str::from_utf8(&out[start..])?, precision).map_or(out.len(), |end| start + end));
        }
        if self.is_upper {
            let capitals = str::from_utf8(&out[start..])?.to_uppercase();
            out.splice(start.., capitals.bytes());
        }
        if self.width > 0 {
            let missing = self.width.saturating_sub(utf16::length(str::from_utf8(&out[start..])?));
            insert(out, if self.has('-') { out.len() } else { start }, b' ', missing);
        }
        Ok(())
    }

    fn print_value(&self, value: Value, zone: Zone, decimal: &mut Decimal, out: &mut Vec<u8>) -> Result<()> {
        match (self.conversion, &value) {
            ('s', _) | ('b', Value::Boolean(_)) => print_single(&value, out),
            ('b', _) => out.extend_from_slice(b"true"),
            ('c', Value::Int(code)) => {
                write!(out, "{}", char::from_u32(*code as u32).context("no character has that code")?)?
            }
            ('d', Value::Int(_) | Value::Long(_) | Value::BigInteger(_)) => {
                let start = out.len();
                print_single(&value, out);
                let is_negative = out[start] == b'-';
                out.drain(start..start + usize::from(is_negative));
                self.group(start, out);
                self.sign(start, is_negative, out);
            }
            ('x' | 'o', Value::Int(number)) => self.print_radix(number, out)?,
            ('x' | 'o', Value::Long(number)) => self.print_radix(number, out)?,
            ('x' | 'o', Value::BigInteger(number)) => self.print_radix(number, out)?,
            ('e' | 'f' | 'g', Value::Float(number)) => {
                self.print_value(Value::Double((*number).into()), zone, decimal, out)?
            }
            ('e' | 'f' | 'g', Value::Double(number)) if !number.is_finite() => print_single(&value, out),
            ('e' | 'f' | 'g', Value::Double(number)) => {
                decimal.set_double(*number);
                self.print_decimal(decimal, out)?;
            }
            ('e' | 'f' | 'g', Value::BigDecimal(number)) => {
                decimal.set_text(&number.to_scientific_notation());
                self.print_decimal(decimal, out)?;
            }
            ('t', Value::Long(millis)) => {
                self.print_time(DateTime::checked(*millis, zone).context("a time is out of range")?, out)
            }
            ('t', Value::DateTime(time)) => self.print_time(*time, out),
            _ => bail!("`{}` cannot print a value of type {}", self.written, value.outer_type().keyword()),
        }
        Ok(())
    }

    fn print_radix(&self, number: &(impl std::fmt::LowerHex + std::fmt::Octal), out: &mut Vec<u8>) -> Result<()> {
        let prefix = if !self.has('#') {
            ""
        } else if self.conversion == 'x' {
            "0x"
        } else {
            "0"
        };
        let width = if self.has('0') { self.width.saturating_sub(prefix.len()) } else { 0 };
        ensure!(width <= u16::MAX.into(), "`{}` is too wide", self.written);
        Ok(match self.conversion {
            'x' => write!(out, "{prefix}{number:0width$x}"),
            _ => write!(out, "{prefix}{number:0width$o}"),
        }?)
    }

    fn print_decimal(&self, decimal: &mut Decimal, out: &mut Vec<u8>) -> Result<()> {
        let (start, mut places) = (out.len(), self.precision.unwrap_or(6) as i64);
        let mut is_scientific = self.conversion == 'e';
        if self.conversion == 'g' {
            let digits = places.max(1);
            decimal.round(digits - decimal.point, Mode::HalfUp)?;
            is_scientific = !(-3..=digits).contains(&decimal.point);
            places = digits - if is_scientific { 1 } else { decimal.point };
        }
        decimal.round(if is_scientific { places + 1 - decimal.point } else { places }, Mode::HalfUp)?;
        let point = if is_scientific { 1 } else { decimal.point };
        ensure!(point <= MAX_WIDTH as i64, "a number has over {MAX_WIDTH} digits");
        out.extend((point.min(1) - 1..point).map(|index| decimal.digit(index)));
        self.group(start, out);
        out.extend((places > 0 || self.has('#')).then_some(b'.'));
        out.extend((point..point + places).map(|index| decimal.digit(index)));
        if is_scientific {
            out.extend_from_slice(if decimal.point < 1 { b"e-" } else { b"e+" });
            print_padded((decimal.point - 1).abs(), 2, out);
        }
        self.sign(start, decimal.is_negative, out);
        Ok(())
    }

    /// Puts commas among the digits from `start` on, if asked to.
    fn group(&self, start: usize, out: &mut Vec<u8>) {
        if self.has(',') {
            (start + 1..out.len()).rev().skip(2).step_by(3).for_each(|at| out.insert(at, b','));
        }
    }

    /// Puts the sign, and any zeros that fill the width, before the number at `start`.
    fn sign(&self, start: usize, is_negative: bool, out: &mut Vec<u8>) {
        let sign = match is_negative {
            true if self.has('(') => Some(b'('),
            true => Some(b'-'),
            false => [b'+', b' '].into_iter().find(|sign| self.has(char::from(*sign))),
        };
        out.extend((sign == Some(b'(')).then_some(b')'));
        if self.has('0') {
            insert(out, start, b'0', self.width.saturating_sub(out.len() - start + usize::from(sign.is_some())));
        }
        sign.into_iter().for_each(|sign| out.insert(start, sign));
    }

    fn print_time(&self, time: DateTime, out: &mut Vec<u8>) {
        let (Some((part, format)), start) = (&self.time, out.len()) else { return };
        format.print(time, out);
        match part {
            's' => print_padded(time.millis() / SECOND, 1, out),
            'Q' => print_padded(time.millis(), 1, out),
            'p' => out[start..].make_ascii_lowercase(),
            _ => {}
        }
    }
}

fn insert(out: &mut Vec<u8>, at: usize, filler: u8, count: usize) {
    out.resize(out.len() + count, filler);
    out[at..].rotate_right(count);
}
