//! Opening a file or standard input, unpacking it, and telling its format from its first bytes.

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
    path::Path,
};

use flate2::read::MultiGzDecoder;

use super::{
    delimited, parquet,
    record::{Opened, read_error},
    workbook,
};
use crate::{
    base::{Error, Result, limits, printable},
    parse::options::ReadOptions,
};

pub(super) type Bytes = Box<dyn Read + Send>;

const UNPACK: &str = "unpack it first, or use gzip";
const CONVERT: &str = "save the table as CSV, Excel or Parquet";
/// Formats that are not read: how each starts, what it is, and what to do.
const FOREIGN: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b", "packed twice", "unpack it first"),
    (b"BZh91AY", "a bzip2 archive", UNPACK),
    (b"\xfd7zXZ", "an xz archive", UNPACK),
    (b"\x28\xb5\x2f\xfd", "a zstd archive", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"ARROW1", "an Arrow file", CONVERT),
    (b"SQLite format", "an SQLite database", CONVERT),
    (b"%PDF-", "a PDF document", CONVERT),
    (b"<?xml", "XML", CONVERT),
    (b"<!DOCTYPE", "a web page", CONVERT),
    (b"<html", "a web page", CONVERT),
    (b"{\"", "JSON", CONVERT),
    (b"[{", "JSON", CONVERT),
    (b"{\n", "JSON", CONVERT),
    (b"[\n", "JSON", CONVERT),
    (b"\xff\xfe\0\0", "UTF-32 text", "save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text", "save it as UTF-8"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
];

/// Opens `path`, where `-` is standard input. The name of the file plays no part in how it is read.
pub(super) fn open(path: &Path, options: &ReadOptions) -> Result<Opened> {
    if path == Path::new("-") {
        return open_stream(Box::new(io::stdin()), None, "standard input", options);
    }
    if path.is_dir() && options.sheet.is_none() {
        return parquet::open_folder(path, options);
    }
    let opened = || {
        let file = File::open(path)?;
        let seekable = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
        Ok((file, seekable))
    };
    let (file, seekable) = opened().map_err(|cause| Error::io("read", path, &cause))?;
    open_stream(Box::new(file), seekable, &printable(&path.to_string_lossy()), options)
}

/// `file` is the same content as `bytes`, if it is on disk.
pub(super) fn open_stream(
    bytes: Bytes,
    mut file: Option<File>,
    name: &str,
    options: &ReadOptions,
) -> Result<Opened> {
    let named = |error: Error| error.within(name);
    let (mut start, mut bytes) = peek(bytes).map_err(named)?;
    if start.starts_with(b"\x1f\x8b") {
        let packed = bytes.take(u64::MAX);
        (start, bytes) =
            peek(Box::new(Gunzip { decoder: MultiGzDecoder::new(packed), unpacked: 0 })).map_err(named)?;
        file = None;
    }
    if start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0") {
        return workbook::open(on_disk(bytes, file).map_err(named)?, name, options);
    }
    if options.sheet.is_some() {
        return Err(named(
            Error::input("this is not a workbook, so it has no sheets; leave out --sheet")
                .with_option("sheet"),
        ));
    }
    // A header may start with these letters too, but does not go on with a control character.
    if start.starts_with(b"PAR1")
        && start.get(4).is_some_and(|&next| next < b' ' && !next.is_ascii_whitespace())
    {
        return parquet::open(on_disk(bytes, file).map_err(named)?, name, options);
    }
    if let Some((_, what, remedy)) = FOREIGN.iter().find(|(magic, ..)| start.starts_with(magic)) {
        return Err(named(Error::input(format!("this is {what}, which slabnet does not read; {remedy}"))));
    }
    delimited::open(bytes, name, options)
}

/// The first bytes, and the whole stream again.
fn peek(mut bytes: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    bytes.by_ref().take(32).read_to_end(&mut start).map_err(read_error)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(bytes))))
}

/// Workbooks and Parquet files are read from their end, so a stream goes to a temporary file first.
fn on_disk(bytes: Bytes, file: Option<File>) -> Result<File> {
    let mut file = match file {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile().map_err(read_error)?;
            let size = io::copy(&mut bytes.take(limits::UNPACKED_BYTES.most + 1), &mut copy);
            limits::UNPACKED_BYTES.check(size.map_err(read_error)?)?;
            copy
        }
    };
    file.rewind().map_err(read_error)?;
    Ok(file)
}

/// Unpacks gzip, up to the limit on unpacked size.
struct Gunzip {
    /// The `Take` counts the packed bytes, down from `u64::MAX`.
    decoder: MultiGzDecoder<io::Take<Bytes>>,
    unpacked: u64,
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|cause| match cause.raw_os_error() {
            Some(_) => cause,
            None => io::Error::other(Error::input(format!(
                "the gzip data is damaged or cut short ({cause}); copy or download the file again"
            ))),
        })?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        limits::unpacked_from(packed).check(self.unpacked).map_err(io::Error::other)?;
        Ok(count)
    }
}
