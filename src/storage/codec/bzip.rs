//! Unpacks the blocks of a bzip2 file in parallel.
//!
//! Each block, and the end of each stream, starts with a 48-bit mark at any bit. The file is cut at
//! the marks, and each block is wrapped as a stream of its own for the library to decode.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;
use std::thread::JoinHandle;

use super::ahead::joined;
use crate::storage::input::Stream;

const BLOCK_MARK: u64 = 0x3141_5926_5359;
const END_MARK: u64 = 0x1772_4538_5090;
const MARK_BITS: usize = 48;
const HEADER: &[u8] = b"BZh9";

/// No encoder makes a block of half this size.
const MAX_BLOCK: usize = 4 << 20;

pub fn starts_with_mark(bytes: &[u8]) -> bool {
    is_mark(bits_at(bytes, 0, MARK_BITS))
}

pub fn unpack(packed: Stream, threads: usize) -> Stream {
    let pieces = Pieces { packed, bytes: Vec::new(), start: 8 * HEADER.len(), has_ended: false };
    let mut blocks = Blocks { pieces, ahead: VecDeque::new(), threads, checksum: 0, is_closed: false };
    joined(move || blocks.next())
}

type Decoding = Option<JoinHandle<io::Result<Vec<u8>>>>;

struct Blocks {
    pieces: Pieces,
    ahead: VecDeque<(Arc<Piece>, Decoding)>,
    threads: usize,
    /// Of the blocks of the current stream so far.
    checksum: u32,
    /// The last piece ended a stream, and no other starts after it.
    is_closed: bool,
}

impl Blocks {
    fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        while self.ahead.len() <= self.threads
            && let Some(piece) = self.pieces.next()?.map(Arc::new)
        {
            let block = piece.clone();
            let spawn = || std::thread::Builder::new().name("unpack".into()).spawn(move || block.decode());
            let decoding = piece.is_block().then(spawn).transpose()?;
            self.ahead.push_back((piece, decoding));
        }
        let Some((piece, decoding)) = self.ahead.pop_front() else {
            return if self.is_closed { Ok(None) } else { Err(io::ErrorKind::UnexpectedEof.into()) };
        };
        let Some(decoding) = decoding else {
            self.is_closed = piece.check_end(std::mem::take(&mut self.checksum))?;
            return Ok(Some(Vec::new()));
        };
        self.checksum = self.checksum.rotate_left(1) ^ piece.checksum();
        self.is_closed = false;
        let decoded = decoding.join().map_err(|_| io::Error::other("the decoder failed"))?;
        decoded.map(Some).or_else(|error| match self.ahead.pop_front() {
            // Once in 17 terabytes, the bits of a mark turn up by chance inside a block.
            Some((rest, _)) => piece.followed_by(&rest).decode().map(Some).map_err(|_| error),
            None => Err(io::ErrorKind::UnexpectedEof.into()),
        })
    }
}

/// The bits from one mark up to the next.
struct Piece {
    bytes: Vec<u8>,
    bits: std::ops::Range<usize>,
}

impl Piece {
    fn is_block(&self) -> bool {
        bits_at(&self.bytes, self.bits.start, MARK_BITS) == BLOCK_MARK
    }

    fn checksum(&self) -> u32 {
        bits_at(&self.bytes, self.bits.start + MARK_BITS, 32) as u32
    }

    /// Checks the end of a stream, and says whether the file may end with it.
    fn check_end(&self, checksum: u32) -> io::Result<bool> {
        match self.bytes.get((self.bits.start + MARK_BITS + 32).div_ceil(8)..) {
            None => Err(io::ErrorKind::UnexpectedEof.into()),
            Some(_) if self.checksum() != checksum => Err(io::Error::other("wrong checksum")),
            Some([]) => Ok(true),
            Some([b'B', b'Z', b'h', b'1'..=b'9']) => Ok(false),
            Some(_) => Err(io::Error::other("other data follows it")),
        }
    }

    fn followed_by(&self, next: &Self) -> Self {
        let whole = self.bits.end / 8;
        Self { bytes: [&self.bytes[..whole], &next.bytes].concat(), bits: self.bits.start..8 * whole + next.bits.end }
    }

    fn decode(&self) -> io::Result<Vec<u8>> {
        let (whole, odd) = (self.bits.len() / 8, self.bits.len() % 8);
        let mut stream = HEADER.to_vec();
        stream.extend((0..whole).map(|byte| bits_at(&self.bytes, self.bits.start + 8 * byte, 8) as u8));
        // The checksum of a stream of one block is the block's.
        let last_bits = u128::from(bits_at(&self.bytes, self.bits.end - odd, 8) >> (8 - odd));
        let ending = last_bits << 80 | u128::from(END_MARK) << 32 | u128::from(self.checksum());
        stream.extend((ending << (48 - odd)).to_be_bytes());
        let mut text = Vec::with_capacity(1 << 20);
        bzip2::bufread::BzDecoder::new(stream.as_slice()).read_to_end(&mut text)?;
        Ok(text)
    }
}

struct Pieces {
    packed: Stream,
    bytes: Vec<u8>,
    /// The bit in `bytes` where the next piece's mark starts.
    start: usize,
    has_ended: bool,
}

impl Pieces {
    fn next(&mut self) -> io::Result<Option<Piece>> {
        let mut searched = (self.start + MARK_BITS) / 8;
        let end = loop {
            match find_mark(&self.bytes, searched) {
                Some(mark) => break mark,
                None if self.has_ended => break 8 * self.bytes.len(),
                None if self.bytes.len() > MAX_BLOCK => return Err(io::Error::other("a block has no end")),
                None => {
                    searched = searched.max(self.bytes.len().saturating_sub(8));
                    self.has_ended = self.packed.by_ref().take(1 << 16).read_to_end(&mut self.bytes)? == 0;
                }
            }
        };
        if end <= self.start {
            return Ok(None);
        }
        let piece = Piece { bytes: self.bytes[..end.div_ceil(8)].to_vec(), bits: self.start..end };
        self.bytes.drain(..end / 8);
        self.start = end % 8;
        Ok(Some(piece))
    }
}

/// The bit where the first mark starts, at byte `from` or later. A mark has at least 32 bits after it.
fn find_mark(bytes: &[u8], from: usize) -> Option<usize> {
    /// For the second and third byte of a window, the shifts at which each value is part of a mark.
    const SHIFTS: [[u8; 256]; 2] = {
        let mut shifts = [[0; 256]; 2];
        let mut case = 0;
        while case < 16 {
            let window = ([BLOCK_MARK, END_MARK][case / 8] << (16 - case % 8)).to_be_bytes();
            shifts[0][window[1] as usize] |= 1 << (case % 8);
            shifts[1][window[2] as usize] |= 1 << (case % 8);
            case += 1;
        }
        shifts
    };
    let windows = bytes.get(from..)?.windows(8).zip(from..);
    let likely = windows.filter(|(window, _)| SHIFTS[0][window[1] as usize] & SHIFTS[1][window[2] as usize] != 0);
    likely.flat_map(|(_, byte)| 8 * byte..8 * byte + 8).find(|bit| is_mark(bits_at(bytes, *bit, MARK_BITS)))
}

fn is_mark(bits: u64) -> bool {
    bits == BLOCK_MARK || bits == END_MARK
}

/// From 1 to 56 bits, with zeros for those past the end.
#[inline]
fn bits_at(bytes: &[u8], bit: usize, count: usize) -> u64 {
    let rest = bytes.get(bit / 8..).unwrap_or_default();
    let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
    u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) << (bit % 8) >> (64 - count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_was_cut_at_a_false_mark_decodes_when_joined_again() {
        let packed = super::super::Codec::Bzip2.pack(b"oak, elm and fir").unwrap();
        let end = find_mark(&packed, 10).unwrap();
        let first = Piece { bytes: packed[..21].to_vec(), bits: 32..163 };
        let second = Piece { bytes: packed[20..end.div_ceil(8)].to_vec(), bits: 3..end - 160 };
        assert!(first.decode().is_err());
        assert_eq!(first.followed_by(&second).decode().unwrap(), b"oak, elm and fir");
    }
}
