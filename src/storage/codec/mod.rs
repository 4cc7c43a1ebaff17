//! gzip, bzip2 and zstd: telling them apart, unpacking and packing.

mod ahead;
mod bzip;

use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Result, bail};

use super::input::Stream;
use crate::runtime::Settings;

/// How many of a file's first bytes tell its codec.
pub const MAGIC_LENGTH: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Bzip2,
    Zstd,
}

impl Codec {
    /// By an extension such as `gz`, or by the name of Hadoop's class.
    pub fn named(name: &str) -> Option<Self> {
        match name.rsplit('.').next()?.to_lowercase().as_str() {
            "gz" | "gzip" | "gzipcodec" => Some(Self::Gzip),
            "bz" | "bz2" | "bzip2" | "bzip2codec" => Some(Self::Bzip2),
            "zst" | "zstd" | "zstandardcodec" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    /// Goes by the file's first bytes. Packed data is never taken for text.
    pub fn of_input(path: &Path, head: &[u8]) -> Result<Option<Self>> {
        let unsupported = match head {
            [0x1F, 0x8B, 8, ..] => return Ok(Some(Self::Gzip)),
            [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if bzip::starts_with_mark(rest) => return Ok(Some(Self::Bzip2)),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => return Ok(Some(Self::Zstd)),
            [b'P', b'K', 3, 4, ..] => "zip, as .xlsx files are",
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => "xz",
            [0x04, 0x22, 0x4D, 0x18, ..] => "lz4",
            [0x89, b'L', b'Z', b'O', 0, ..] => "lzo",
            _ => match (Self::of_path(path), path.extension().and_then(|extension| extension.to_str())) {
                (Some(codec), _) => bail!("it is damaged, or is not {} data as its name says", codec.name()),
                (_, Some(extension @ ("snappy" | "deflate" | "lz4" | "lzo_deflate"))) => extension,
                _ => return Ok(None),
            },
        };
        bail!("it is packed with {unsupported}; unpack it first, or use gzip, bzip2 or zstd")
    }

    /// The codec that a STORE into `path` uses.
    pub fn of_output(path: &Path, settings: &Settings) -> Result<Option<Self>> {
        let switches = [
            ("output.compression.enabled", "output.compression.codec"),
            ("mapreduce.output.fileoutputformat.compress", "mapreduce.output.fileoutputformat.compress.codec"),
            ("mapred.output.compress", "mapred.output.compression.codec"),
        ];
        for (switch, choice) in switches {
            if settings.flag(switch)? == Some(true) {
                let name = settings.get(choice).unwrap_or("gzip");
                let Some(codec) = Self::named(name) else {
                    bail!("`{choice}` must be GzipCodec, BZip2Codec or ZStandardCodec, not `{name}`");
                };
                return Ok(Some(codec));
            }
        }
        Ok(Self::of_path(path))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Zstd => "zstd",
        }
    }

    /// What follows the name of a file that is written with this codec, or with none.
    pub fn suffix(codec: Option<Self>) -> &'static str {
        match codec {
            Some(Self::Gzip) => ".gz",
            Some(Self::Bzip2) => ".bz2",
            Some(Self::Zstd) => ".zst",
            None => "",
        }
    }

    /// Works ahead of the reader on up to `threads` other threads.
    pub fn unpack(self, packed: Stream, threads: usize) -> Result<Stream> {
        let packed = BufReader::with_capacity(1 << 17, packed);
        let ahead = |stream: Stream| if threads > 0 { ahead::read_ahead(stream) } else { Ok(stream) };
        let stream = match self {
            Self::Gzip => ahead(Box::new(flate2::bufread::MultiGzDecoder::new(packed)))?,
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                // As `zstd --long=31` writes.
                decoder.window_log_max(31)?;
                ahead(Box::new(decoder))?
            }
            Self::Bzip2 if threads > 0 => bzip::unpack(Box::new(packed), threads),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        };
        Ok(Box::new(Unpacking { codec: self, stream }))
    }

    /// One whole stream. Streams end to end are a valid file too, so pieces can be packed in parallel.
    pub fn pack(self, text: &[u8]) -> io::Result<Vec<u8>> {
        let packed = Vec::with_capacity(text.len() / 2);
        match self {
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(packed, flate2::Compression::new(2));
                encoder.write_all(text)?;
                encoder.finish()
            }
            Self::Bzip2 => {
                let mut encoder = bzip2::write::BzEncoder::new(packed, bzip2::Compression::best());
                encoder.write_all(text)?;
                encoder.finish()
            }
            Self::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                encoder.compress(text)
            }
        }
    }
}

/// Words the decoders' errors alike.
struct Unpacking {
    codec: Codec,
    stream: Stream,
}

impl Read for Unpacking {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.read(bytes).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::UnexpectedEof => io::Error::other(format!("its {} data is cut short", self.codec.name())),
            _ => io::Error::other(format!("its {} data is damaged ({error})", self.codec.name())),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpacked(codec: Codec, packed: &[u8], threads: usize) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        codec.unpack(Box::new(io::Cursor::new(packed.to_vec())), threads).unwrap().read_to_end(&mut text)?;
        Ok(text)
    }

    #[test]
    fn streams_end_to_end_unpack_as_one_and_any_cut_inside_is_noticed() {
        for codec in [Codec::Gzip, Codec::Bzip2, Codec::Zstd] {
            let pieces = [b"oak\t31\n".as_slice(), b"", b"elm\t24\n"].map(|text| codec.pack(text).unwrap());
            let packed = pieces.concat();
            assert_eq!(Codec::of_input("x".as_ref(), &packed[..MAGIC_LENGTH]).unwrap(), Some(codec));
            for threads in [0, 2] {
                assert_eq!(unpacked(codec, &packed, threads).unwrap(), b"oak\t31\nelm\t24\n");
                for cut in 1..pieces[2].len() {
                    assert!(unpacked(codec, &packed[..packed.len() - cut], threads).is_err(), "{codec:?} {cut}");
                }
            }
        }
    }

    #[test]
    fn bzip2_blocks_come_back_in_order_and_damage_is_noticed() {
        let mut random = fastrand::Rng::with_seed(1);
        let text: Vec<u8> = (0..350_000).map(|_| random.u8(b'a'..=b'z')).collect();
        let mut packed = Vec::new();
        bzip2::read::BzEncoder::new(text.as_slice(), bzip2::Compression::fast()).read_to_end(&mut packed).unwrap();
        assert!(unpacked(Codec::Bzip2, &packed, 3).unwrap() == text);
        for at in [packed.len() / 2, packed.len() - 2] {
            packed[at] ^= 4;
            assert!(unpacked(Codec::Bzip2, &packed, 3).is_err());
            packed[at] ^= 4;
        }
    }
}
