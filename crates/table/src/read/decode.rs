//! From bytes in any usual encoding to text.

use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{input::Bytes, record::read_error};
use crate::base::{Error, Result};

/// The bytes decoded at a time, and so the most that a guess at the encoding rests on.
const CHUNK: usize = 1 << 18;

/// Text read a piece at a time. The encoding is chosen at the first byte that is not ASCII, however late.
pub(super) struct Decoder {
    bytes: Bytes,
    chunk: Vec<u8>,
    decoder: Option<encoding_rs::Decoder>,
    started: bool,
    /// `Ok` at the end of the file, or the fault that comes after the text given so far.
    pub(super) end: Option<Result<()>>,
    /// The encoding, if it had to be guessed.
    pub(super) guess: Option<&'static Encoding>,
}

impl Decoder {
    pub(super) fn new(bytes: Bytes, label: Option<&str>) -> Result<Self> {
        let decoder = label.map(by_label).transpose()?.map(Encoding::new_decoder);
        Ok(Self { bytes, chunk: Vec::new(), decoder, started: false, end: None, guess: None })
    }

    /// Adds the next piece to `text`, or sets `end`.
    pub(super) fn append_to(&mut self, text: &mut String) {
        self.chunk.clear();
        self.read(CHUNK);
        if !std::mem::replace(&mut self.started, true) && self.decoder.is_none() {
            self.decoder = wide_or_marked(&self.chunk).map(Encoding::new_decoder);
            if self.decoder.is_none() && is_binary(&self.chunk) {
                let message = "this is not text, a workbook or Parquet; save the table as one of those";
                self.end = Some(Err(Error::input(message)));
                return;
            }
        }
        if self.decoder.is_none() && !self.chunk.is_ascii() {
            self.read(CHUNK / 4);
            let encoding = guess(&self.chunk, self.end.is_some());
            self.guess = Some(encoding).filter(|&encoding| encoding != UTF_8);
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
        let Some(decoder) = &mut self.decoder else {
            return text.push_str(str::from_utf8(&self.chunk).unwrap_or_default());
        };
        text.reserve(
            decoder.max_utf8_buffer_length_without_replacement(self.chunk.len()).unwrap_or_default(),
        );
        let last = matches!(self.end, Some(Ok(())));
        if decoder.decode_to_string_without_replacement(&self.chunk, text, last).0
            != DecoderResult::InputEmpty
        {
            self.end = Some(Err(Error::input(format!(
                "the text is not valid {}; name its encoding, as in --encoding windows-1252, or save it as UTF-8",
                decoder.encoding().name()
)).with_option("encoding")));
        }
    }

    fn read(&mut self, wanted: usize) {
        if self.end.is_none() {
            match self.bytes.by_ref().take(wanted as u64).read_to_end(&mut self.chunk) {
                Ok(count) if count == wanted => {}
                result => self.end = Some(result.map(drop).map_err(read_error)),
            }
        }
    }
}

/// Takes the labels of the web, and Python's spellings of them.
fn by_label(label: &str) -> Result<&'static Encoding> {
    let plain = label.to_lowercase().replace("-sig", "").replace("cp932", "sjis").replace("cp936", "gbk");
    let spellings =
        [plain.replace('_', "-"), plain.replace(['-', '_'], ""), plain.replace("16-", "16"), plain];
    let usual =
        ["utf-8", "utf-16le", "utf-16be", "windows-1250", "windows-1251", "windows-1252", "shift_jis", "gbk"];
    (spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())))
        .ok_or_else(|| Error::unknown("encoding", label, usual).with_option("encoding"))
}

/// The encoding that a byte-order mark names, or UTF-16 if every other byte tends to be zero.
fn wide_or_marked(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |offset| start.iter().take(1024).skip(offset).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd, enough) = (zeros(0), zeros(1), start.len().min(1024) / 8);
    match Encoding::for_bom(start) {
        Some((encoding, _)) => Some(encoding),
        None if odd > enough && odd > 8 * even => Some(UTF_16LE),
        None if even > enough && even > 8 * odd => Some(UTF_16BE),
        None => None,
    }
}

fn is_binary(start: &[u8]) -> bool {
    let start = &start[..start.len().min(4096)];
    // Some exports pad with zeros, and some separate with the codes from 0x1c up or with 1.
    let controls = start.iter().filter(|byte| matches!(byte, 2..=8 | 0x0e..=0x19)).count();
    controls * 50 > start.len() || start.iter().filter(|&&byte| byte == 0).count() * 2 > start.len()
}

fn guess(bytes: &[u8], last: bool) -> &'static Encoding {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    // UTF-8 with a damaged character deserves an error, not a code page that garbles all the others.
    if valid >= 2 * invalid || str::from_utf8(bytes).is_err_and(|fault| fault.error_len().is_none() && !last)
    {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, last);
    detector.guess(None, Utf8Detection::Deny)
}
