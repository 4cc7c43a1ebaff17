//! Reading a file: by ranges, or as a stream that is unpacked and turned into UTF-8.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context as _, Result};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::codec::{Codec, MAGIC_LENGTH};
use crate::runtime::{Progress, Settings};

pub type Stream = Box<dyn Read + Send>;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct InputFile {
    pub path: PathBuf,
    pub size: u64,
    /// Device, inode, and the times of modification and change: it differs if the file was touched.
    /// `None` for a pipe or the like.
    pub stamp: Option<[i128; 4]>,
}

impl InputFile {
    pub fn new(path: PathBuf, metadata: &Metadata) -> Self {
        let nanos = |seconds, nanos| i128::from(seconds) * 1_000_000_000 + i128::from(nanos);
        let (modified, changed) =
            (nanos(metadata.mtime(), metadata.mtime_nsec()), nanos(metadata.ctime(), metadata.ctime_nsec()));
        let stamp = metadata.is_file().then(|| [metadata.dev().into(), metadata.ino().into(), modified, changed]);
        Self { path, size: metadata.len(), stamp }
    }

    /// Bytes that are read from the result count towards `progress`.
    pub(super) fn open(&self, progress: &Arc<Progress>) -> Result<Source> {
        Ok(Source { file: File::open(&self.path)?, input: self.clone(), position: 0, progress: progress.clone() })
    }

    /// The line that holds the byte at `offset` of the file's text. It reads the file again.
    pub(super) fn line_at(&self, offset: u64, encoding: TextEncoding) -> Option<u64> {
        self.stamp?;
        let mut text = BufReader::with_capacity(1 << 18, self.text(encoding).ok()?.take(offset));
        let (mut line, mut previous) = (1, 0);
        while let bytes @ [.., last] = text.fill_buf().ok()? {
            let follows_return = |at: usize| at.checked_sub(1).map_or(previous, |before| bytes[before]) == b'\r';
            let ends =
                memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| bytes[*at] == b'\r' || !follows_return(*at));
            line += ends.count() as u64;
            previous = *last;
            let length = bytes.len();
            text.consume(length);
        }
        Some(line)
    }

    /// The file's text, for a look at it that is no part of a job's progress.
    pub(super) fn text(&self, encoding: TextEncoding) -> Result<Stream> {
        encoding.decode(self.open(&Arc::default())?.unpacked(0)?)
    }
}

/// The bytes of a file, unpacked if it is compressed.
pub fn open_decoded(path: &Path) -> Result<Box<dyn Read + Send>> {
    InputFile::new(path.into(), &path.metadata()?).open(&Arc::default())?.unpacked(0)
}

/// An open file.
pub struct Source {
    file: File,
    pub input: InputFile,
    position: u64,
    progress: Arc<Progress>,
}

impl Source {
    /// Fills `bytes` from a part of the file that was there when it was listed.
    pub fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(bytes, offset).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => self.shrank(),
            _ => error,
        })
    }

    pub fn count_progress(&self, bytes: u64) {
        self.progress.read.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Whether the bytes on disk are the text, so that any range of them can be read by itself.
    pub fn is_plain_text(&self, encoding: TextEncoding) -> Result<bool> {
        if self.input.stamp.is_none() || encoding.0.is_some() {
            return Ok(false);
        }
        let head = &mut [0; MAGIC_LENGTH][..MAGIC_LENGTH.min(self.input.size as usize)];
        self.read_at(head, 0)?;
        Ok(Codec::of_input(&self.input.path, head)?.is_none()
            && marked_encoding(head).is_none_or(|marked| marked == UTF_8))
    }

    /// Unpacks the file if it is compressed, on up to `threads` threads other than the reader's.
    pub fn unpacked(self, threads: usize) -> Result<Stream> {
        let path = self.input.path.clone();
        let (head, stream) = peek(Box::new(self), MAGIC_LENGTH)?;
        match Codec::of_input(&path, &head)? {
            Some(codec) => codec.unpack(stream, threads),
            None => Ok(stream),
        }
    }

    fn shrank(&self) -> io::Error {
        let now = self.file.metadata().map_or(0, |metadata| metadata.len());
        io::Error::other(format!("it shrank from {} to {now} bytes while it was being read", self.input.size))
    }
}

impl Read for Source {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(bytes)?;
        self.position += count as u64;
        self.count_progress(count as u64);
        // The files of /sys end before their size says, without having shrunk.
        let ends_early = count == 0 && !bytes.is_empty() && self.position < self.input.size;
        if ends_early && self.file.metadata()?.len() < self.input.size { Err(self.shrank()) } else { Ok(count) }
    }
}

/// What `snout.encoding` says of text files that have no byte order mark. The default is UTF-8.
#[derive(Clone, Copy, Default)]
pub struct TextEncoding(Option<&'static Encoding>);

impl TextEncoding {
    pub fn of(settings: &Settings) -> Result<Self> {
        let Some(label) = settings.get("snout.encoding").filter(|label| *label != "lossy") else {
            return Ok(Self(None));
        };
        let encoding =
            Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes()).with_context(|| {
                format!("`snout.encoding` must be an encoding such as 'windows-1252', or 'lossy', not `{label}`")
            })?;
        Ok(Self((encoding != UTF_8).then_some(encoding)))
    }

    /// UTF-8 passes as it is, since bytes that are not text may still be wanted as bytearrays.
    pub fn decode(self, bytes: Stream) -> Result<Stream> {
        let (head, bytes) = peek(bytes, 3)?;
        Ok(match marked_encoding(&head).or(self.0).filter(|encoding| *encoding != UTF_8) {
            Some(encoding) => Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes)),
            None => bytes,
        })
    }
}

fn marked_encoding(head: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_bom(head).map(|(encoding, _)| encoding)
}

/// The first bytes of a stream, and the whole of it.
pub fn peek(mut stream: Stream, length: usize) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = vec![0; length];
    let count = fill(&mut stream, &mut head)?;
    head.truncate(count);
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// Reads until `bytes` is full or the stream has ended, and gives the count.
pub fn fill(stream: &mut dyn Read, bytes: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < bytes.len() {
        match stream.read(&mut bytes[filled..]) {
            Ok(0) => break,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            count => filled += count?,
        }
    }
    Ok(filled)
}
