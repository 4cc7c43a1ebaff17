//! Rounding in decimal. Java rounds the shortest digits that read back as the double, so 1.005 counts as a half.

use anyhow::{Result, bail, ensure};

/// Java's rounding modes, in the order of their numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    Exact,
}

impl Mode {
    pub fn numbered(number: i32) -> Result<Self> {
        use Mode::*;
        match [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven, Exact].get(number as usize) {
            Some(mode) => Ok(*mode),
            None => bail!("the rounding mode must be from 0 to 7, not {number}"),
        }
    }
}

/// `0.DIGITS` times ten to the power of `point`. The digits neither start nor end with a zero.
#[derive(Default)]
pub(super) struct Decimal {
    pub is_negative: bool,
    digits: Vec<u8>,
    pub point: i64,
}

impl Decimal {
    /// The number must be finite.
    pub fn set_double(&mut self, number: f64) {
        self.set_text(zmij::Buffer::new().format_finite(number));
    }

    /// From text such as `-12.5` or `1e-7`.
    pub fn set_text(&mut self, text: &str) {
        self.is_negative = text.starts_with('-');
        self.digits.clear();
        let mut point = None;
        let mut exponent = 0;
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'0' if self.digits.is_empty() => exponent -= i64::from(point.is_some()),
                b'0'..=b'9' => self.digits.push(byte),
                b'.' => point = Some(self.digits.len()),
                b'e' | b'E' => {
                    exponent += text[at + 1..].parse().unwrap_or(0);
                    break;
                }
                _ => {}
            }
        }
        self.point = if self.digits.is_empty() { 1 } else { point.unwrap_or(self.digits.len()) as i64 + exponent };
        self.drop_trailing(b'0');
    }

    /// Keeps so many digits after the point.
    pub fn round(&mut self, places: i64, mode: Mode) -> Result<()> {
        let kept = self.point + places;
        if kept >= self.digits.len() as i64 || self.digits.is_empty() {
            return Ok(());
        }
        ensure!(mode != Mode::Exact, "a number has more than {places} decimals, which rounding mode 7 forbids");
        let against_half = self.digit(kept).cmp(&b'5').then((self.digits.len() as i64).cmp(&(kept + 1)));
        let is_away = match mode {
            Mode::Up => true,
            Mode::Down | Mode::Exact => false,
            Mode::Ceiling => !self.is_negative,
            Mode::Floor => self.is_negative,
            Mode::HalfUp => against_half.is_ge(),
            Mode::HalfDown => against_half.is_gt(),
            Mode::HalfEven => against_half.is_gt() || (against_half.is_eq() && self.digit(kept - 1) % 2 == 1),
        };
        self.digits.truncate(kept.max(0) as usize);
        self.drop_trailing(if is_away { b'9' } else { b'0' });
        match self.digits.last_mut() {
            Some(last) => *last += u8::from(is_away),
            None if is_away => {
                self.digits.push(b'1');
                self.point = self.point.max(-places) + 1;
            }
            None => self.point = 1,
        }
        Ok(())
    }

    /// The digit at an index counted from the first, with zeros all around.
    #[inline]
    pub fn digit(&self, index: i64) -> u8 {
        self.digits.get(index as usize).copied().unwrap_or(b'0')
    }

    /// The nearest double, in which zero has no sign. The number must be set afresh afterwards.
    pub fn take_double(&mut self) -> f64 {
        let (sign, exponent) = (if self.is_negative { -1.0 } else { 1.0 }, self.point - self.digits.len() as i64);
        self.digits.push(b'e');
        self.digits.extend_from_slice(itoa::Buffer::new().format(exponent).as_bytes());
        fast_float2::parse(&self.digits).map_or(0.0, |size: f64| sign * size)
    }

    fn drop_trailing(&mut self, digit: u8) {
        while self.digits.pop_if(|last| *last == digit).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_the_shortest_digits() {
        for (number, places, mode, expected) in [
            (2.675, 2, Mode::HalfEven, 2.68),
            (0.125, 2, Mode::HalfEven, 0.12),
            (9.995, 2, Mode::HalfUp, 10.0),
            (0.0001, 2, Mode::Up, 0.01),
            (-0.004, 2, Mode::HalfUp, 0.0),
            (0.5, 0, Mode::HalfDown, 0.0),
            (-250.0, -2, Mode::Floor, -300.0),
            (1.5e-300, 300, Mode::HalfEven, 2e-300),
        ] {
            let mut decimal = Decimal::default();
            decimal.set_double(number);
            decimal.round(places, mode).unwrap();
            assert_eq!(decimal.take_double().to_bits(), f64::to_bits(expected), "{number}");
        }
    }
}
