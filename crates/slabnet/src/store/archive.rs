//! The container of a model file: safetensors, with JSON under one metadata key and a checksum at the end.

use std::{borrow::Cow, collections::HashMap};

use safetensors::{Dtype, SafeTensorError, SafeTensors, View};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::versions::{MIGRATIONS, VERSION};
use crate::error::{Error, ErrorKind, Result};

const KEY: &str = "slabnet";
/// Safetensors lays out its narrowest tensors last, and those by name, so this one is the end of the file.
const CHECKSUM: &str = "checksum";
/// The tensor of bytes for JSON that is too long for the header. Its name sorts before that of the checksum.
const BODY: &str = "body";
/// Safetensors allows a header of 100 MB, in which the JSON is escaped once more.
const LONGEST_JSON: usize = 16 << 20;
/// How every file goes on after the eight bytes that give the length of its header.
const OPENING: &[u8] = br#"{"__metadata__":{"slabnet":"#;
/// How many bytes [`check_opening`] looks at.
pub(super) const OPENING_LENGTH: usize = 8 + OPENING.len();

/// A type of number that a tensor can hold.
pub(super) trait Element: Copy {
    const DTYPE: Dtype;
    fn write(values: &[Self]) -> Vec<u8>;
    fn read(bytes: &[u8]) -> Vec<Self>;
}

macro_rules! element {
    ($($number:ty => $dtype:ident),+) => {$(
        impl Element for $number {
            const DTYPE: Dtype = Dtype::$dtype;

            fn write(values: &[Self]) -> Vec<u8> {
                values.iter().flat_map(|value| value.to_le_bytes()).collect()
            }

            fn read(bytes: &[u8]) -> Vec<Self> {
                bytes.as_chunks().0.iter().map(|&chunk| Self::from_le_bytes(chunk)).collect()
            }
        }
    )+};
}
element!(u32 => U32, f32 => F32, f64 => F64);

struct Tensor {
    dtype: Dtype,
    shape: [usize; 1],
    bytes: Vec<u8>,
}

impl View for Tensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.bytes)
    }

    fn data_len(&self) -> usize {
        self.bytes.len()
    }
}

#[derive(Serialize)]
struct Json<'a, T, C> {
    version: usize,
    #[serde(flatten)]
    content: &'a T,
    chains: &'a C,
}

/// Collects tensors of one dimension.
#[derive(Default)]
pub(super) struct Writer {
    tensors: Vec<(String, Tensor)>,
}

impl Writer {
    pub fn add<T: Element>(&mut self, name: &str, values: &[T]) {
        self.tensors
            .push((name.into(), Tensor { dtype: T::DTYPE, shape: [values.len()], bytes: T::write(values) }));
    }

    /// The bytes of a file of the tensors, `content` and the records of the `chains`.
    pub fn finish(mut self, content: &impl Serialize, chains: &impl Serialize) -> Result<Vec<u8>> {
        let failed =
            |cause: String| Error::new(ErrorKind::Internal, format!("cannot store the model: {cause}"));
        let json = serde_json::to_string(&Json { version: VERSION, content, chains });
        let mut json = json.map_err(|cause| failed(cause.to_string()))?;
        if json.len() > LONGEST_JSON {
            let bytes = std::mem::replace(&mut json, json!({ "version": VERSION }).to_string()).into_bytes();
            self.tensors.push((BODY.into(), Tensor { dtype: Dtype::U8, shape: [bytes.len()], bytes }));
        }
        let metadata = HashMap::from([(KEY.to_owned(), json)]);
        self.tensors.push((CHECKSUM.into(), Tensor { dtype: Dtype::U8, shape: [4], bytes: vec![0; 4] }));
        let mut bytes = safetensors::serialize(self.tensors, Some(metadata))
            .map_err(|cause| failed(cause.to_string()))?;
        seal(&mut bytes);
        Ok(bytes)
    }
}

/// Sets the last four bytes to the checksum of the others.
fn seal(bytes: &mut [u8]) {
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
}

/// The tensors of a file that is whole. Nothing read from it is larger than the file.
pub(super) struct Reader<'a> {
    tensors: SafeTensors<'a>,
}

impl<'a> Reader<'a> {
    /// Checks `bytes`, and gives their tensors, and their content and chains as the current version has them.
    pub fn open<T: DeserializeOwned, C: DeserializeOwned>(bytes: &'a [u8]) -> Result<(Self, T, C)> {
        check_opening(bytes)?;
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|cause| match cause {
            SafeTensorError::HeaderTooSmall | SafeTensorError::InvalidHeaderLength => truncated(),
            SafeTensorError::MetadataIncompleteBuffer if is_short(bytes) => truncated(),
            SafeTensorError::MetadataIncompleteBuffer => corrupt("it has bytes past its end"),
            _ => corrupt("its header cannot be read"),
        })?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY)).ok_or_else(foreign)?;
        let mut json: Map<String, Value> = serde_json::from_str(json).map_err(corrupt)?;
        let version = json.remove("version").and_then(|it| it.as_u64()).filter(|&version| version > 0);
        let version = version.ok_or_else(|| corrupt("it has no version"))?;
        if version > VERSION as u64 {
            return Err(newer(format!("it is of version {version}, and this one reads up to {VERSION}")));
        }
        if bytes.split_last_chunk().is_none_or(|(body, sum)| crc32fast::hash(body).to_le_bytes() != *sum) {
            return Err(corrupt("its checksum does not match"));
        }
        let tensors = SafeTensors::deserialize(bytes).map_err(corrupt)?;
        if let Ok(body) = tensors.tensor(BODY) {
            json = serde_json::from_slice(body.data()).map_err(corrupt)?;
            json.remove("version");
        }
        let lengths = |name: &str| tensors.tensor(name).map_or(0, |it| it.shape().iter().product());
        MIGRATIONS[version as usize - 1..].iter().for_each(|migrate| migrate(&mut json, &lengths));
        // The checksum shows that the file is as it was written, so a name unknown here is a later release's.
        let chains = serde_json::from_value(json.remove("chains").unwrap_or_default()).map_err(newer)?;
        Ok((Self { tensors }, serde_json::from_value(json.into()).map_err(newer)?, chains))
    }

    pub fn get<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let tensor = self.tensors.tensor(name).ok().filter(|tensor| tensor.dtype() == T::DTYPE);
        tensor
            .map(|tensor| T::read(tensor.data()))
            .ok_or_else(|| corrupt(format!("it lacks the tensor {name:?}")))
    }
}

/// Refuses a file of another type by its first bytes, so that the rest need not be read.
pub(super) fn check_opening(bytes: &[u8]) -> Result<()> {
    const LONGEST_HEADER: u64 = u32::MAX as u64;
    let Some((length, rest)) = bytes.split_first_chunk() else {
        return Err(Error::input("the file is too short to be a slabnet model: it is empty or truncated"));
    };
    // A file that another program has written again may hold its metadata further on.
    if u64::from_le_bytes(*length) <= LONGEST_HEADER && rest.first().is_none_or(|&byte| byte == b'{') {
        Ok(())
    } else if rest.starts_with(&OPENING[..2]) || rest.get(1..OPENING.len()) == Some(&OPENING[1..]) {
        Err(corrupt("its header cannot be read"))
    } else {
        Err(foreign())
    }
}

/// Whether a file with a sound header ends before its tensors do.
fn is_short(bytes: &[u8]) -> bool {
    let short = |(length, rest): (&[u8; 8], &[u8])| {
        let (header, data) = rest.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?)?;
        let header: safetensors::tensor::Metadata = serde_json::from_slice(header).ok()?;
        Some(data.len() < header.data_len())
    };
    bytes.split_first_chunk().and_then(short).unwrap_or(true)
}

pub(super) fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the model file is corrupt: {cause}; copy it again or fit again"))
}

fn newer(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the model file comes from a newer slabnet: {cause}; upgrade slabnet"))
}

fn truncated() -> Error {
    Error::input("the model file is truncated; copy it again or fit again")
}

fn foreign() -> Error {
    Error::input("the file is not a slabnet model; `slabnet fit` writes one, ending in .slab")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_past_the_limit_on_a_header_is_stored_and_checked() {
        // Quotes take four bytes each in a header.
        let (content, mut writer) = (json!({ "text": "\"".repeat(26 << 20) }), Writer::default());
        writer.add("weights", &[1.5_f32]);
        let mut bytes = writer.finish(&content, &[7]).unwrap();
        let (reader, found, chains) = Reader::open::<Value, Vec<u8>>(&bytes).unwrap();
        assert!(found == content && chains == [7] && reader.get::<f32>("weights").unwrap() == [1.5]);
        bytes[1 << 20] ^= 1;
        assert!(
            Reader::open::<Value, Value>(&bytes).is_err_and(|error| error.to_string().contains("checksum"))
        );
    }
}
