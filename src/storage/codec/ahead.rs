//! Runs a decoder on a thread of its own, a few buffers ahead of its reader.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::sync_channel;

use crate::storage::input::{Stream, fill};

const BUFFER: usize = 1 << 19;
const BUFFERS_AHEAD: usize = 16;

pub fn read_ahead(mut stream: Stream) -> io::Result<Stream> {
    let (sender, receiver) = sync_channel(BUFFERS_AHEAD);
    let mut next = move || {
        let mut bytes = vec![0; BUFFER];
        let count = fill(&mut stream, &mut bytes)?;
        bytes.truncate(count);
        Ok(bytes)
    };
    // An empty buffer marks the end, so that a thread that died is not taken for it.
    let run = move || {
        loop {
            let bytes: io::Result<Vec<u8>> = next();
            let is_last = !bytes.as_ref().is_ok_and(|bytes| !bytes.is_empty());
            if sender.send(bytes).is_err() || is_last {
                break;
            }
        }
    };
    std::thread::Builder::new().name("unpack".into()).spawn(run)?;
    Ok(joined(move || Ok(Some(receiver.recv().map_err(io::Error::other)??).filter(|bytes| !bytes.is_empty()))))
}

/// The buffers that `next` gives, as one stream.
pub fn joined(next: impl FnMut() -> io::Result<Option<Vec<u8>>> + Send + 'static) -> Stream {
    Box::new(Joined { next: Some(next), current: Cursor::default() })
}

struct Joined<F> {
    next: Option<F>,
    current: Cursor<Vec<u8>>,
}

impl<F: FnMut() -> io::Result<Option<Vec<u8>>>> Read for Joined<F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64
            && let Some(next) = &mut self.next
        {
            match next()? {
                Some(buffer) => self.current = Cursor::new(buffer),
                None => self.next = None,
            }
        }
        self.current.read(bytes)
    }
}
