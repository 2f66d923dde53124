//! From bytes to text, by a byte-order mark, the user's label or chardetng's guess.

use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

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
            self.decoder = Encoding::for_bom(&self.chunk).map(|(encoding, _)| encoding.new_decoder());
            if self.decoder.is_none() && is_binary(&self.chunk) {
                let message = "this is not text, a workbook or Parquet; save the table as one of those. If it is UTF-16 \
                               without a byte-order mark, pass --encoding utf-16le or utf-16be";
                self.end = Some(Err(Error::input(message).with_option("encoding")));
                return;
            }
        }
        if self.decoder.is_none() && !self.chunk.is_ascii() {
            self.read(CHUNK / 4);
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&self.chunk, self.end.is_some());
            let encoding = detector.guess(None, Utf8Detection::Allow);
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

fn by_label(label: &str) -> Result<&'static Encoding> {
    let usual = [
        "utf-8",
        "utf-16le",
        "utf-16be",
        "windows-1250",
        "windows-1251",
        "windows-1252",
        "latin1",
        "shift_jis",
        "gbk",
    ];
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| Error::unknown("encoding", label, usual).with_option("encoding"))
}

fn is_binary(start: &[u8]) -> bool {
    let start = &start[..start.len().min(4096)];
    // Some exports pad with zeros, and some separate with the codes from 0x1c up or with 1.
    let controls = start.iter().filter(|byte| matches!(byte, 2..=8 | 0x0e..=0x19)).count();
    controls * 50 > start.len() || start.iter().filter(|&&byte| byte == 0).count() * 4 > start.len()
}
