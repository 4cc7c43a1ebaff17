//! The frame of an Avro file: a header, then blocks of rows. Knowing it lets blocks be read and written in parallel.

use std::io::{self, BufRead, Read};

use anyhow::{Context as _, Result, ensure};

const MAGIC: &[u8; 4] = b"Obj\x01";
const CUT_SHORT: &str = "it is damaged or cut short";

#[derive(Clone)]
pub struct Header {
    pub schema: serde_json::Value,
    pub codec: String,
    /// Ends the header and each block.
    marker: [u8; 16],
}

impl Header {
    pub fn new(schema: serde_json::Value, codec: &str) -> Self {
        Self { schema, codec: codec.into(), marker: fastrand::u128(..).to_le_bytes() }
    }

    pub fn read(file: &mut dyn BufRead) -> Result<Self> {
        ensure!(read_array(file).is_ok_and(|magic| magic == *MAGIC), "it is not an Avro file");
        let (mut schema, mut codec) = (Vec::new(), "null".into());
        while let Some(count) = Some(read_long(file)?).filter(|count| *count != 0) {
            // A negative count has the size in bytes after it.
            if count < 0 {
                read_long(file)?;
            }
            for _ in 0..count.unsigned_abs() {
                match (read_bytes(file)?.as_slice(), read_bytes(file)?) {
                    (b"avro.schema", value) => schema = value,
                    (b"avro.codec", value) => codec = String::from_utf8_lossy(&value).into(),
                    _ => {}
                }
            }
        }
        let schema = serde_json::from_slice(&schema).context("its schema is damaged")?;
        Ok(Self { schema, codec, marker: read_array(file).context(CUT_SHORT)? })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        write_long(2, &mut out);
        for text in ["avro.schema", &self.schema.to_string(), "avro.codec", &self.codec] {
            write_bytes(text.as_bytes(), &mut out);
        }
        write_long(0, &mut out);
        out.extend(self.marker);
        out
    }

    /// Appends the file's next block to `out`, and gives the number of its rows. `None` at the end.
    pub fn copy_block(&self, file: &mut dyn BufRead, out: &mut Vec<u8>) -> Result<Option<u64>> {
        if file.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (rows, data) = (read_long(file)?, read_bytes(file)?);
        ensure!((0..=i64::from(i32::MAX)).contains(&rows), CUT_SHORT);
        ensure!(read_array(file).is_ok_and(|marker| marker == self.marker), CUT_SHORT);
        self.write_block(rows as usize, &data, out);
        Ok(Some(rows as u64))
    }

    pub fn write_block(&self, rows: usize, data: &[u8], out: &mut Vec<u8>) {
        write_long(rows as i64, out);
        write_bytes(data, out);
        out.extend(self.marker);
    }
}

fn read_array<const N: usize>(file: &mut dyn BufRead) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// Seven bits to a byte, with the sign in the lowest bit.
fn read_long(file: &mut dyn BufRead) -> Result<i64> {
    let mut bits = 0u64;
    for shift in (0..64).step_by(7) {
        let [byte] = read_array(file).ok().context(CUT_SHORT)?;
        bits |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok((bits >> 1) as i64 ^ -((bits & 1) as i64))
}

fn read_bytes(file: &mut dyn BufRead) -> Result<Vec<u8>> {
    let length = u64::try_from(read_long(file)?).ok().context(CUT_SHORT)?;
    let mut bytes = Vec::with_capacity(length.min(1 << 20) as usize);
    ensure!(file.take(length).read_to_end(&mut bytes)? as u64 == length, CUT_SHORT);
    Ok(bytes)
}

fn write_long(number: i64, out: &mut Vec<u8>) {
    let mut bits = (number << 1 ^ number >> 63) as u64;
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}
