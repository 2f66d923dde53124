//! Saving and loading a model. `docs/model-file.md` describes the format.

mod archive;
mod formula;
mod inclusion;
mod record;
mod schema;
mod tensors;
mod versions;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use crate::{
    error::{Error, Result},
    model::{ChainResult, Model, Parts},
    options::FitOptions,
    pool,
    table::OutputFile,
};
use archive::{OPENING_LENGTH, Reader, Writer, check_opening, corrupt};
use record::Record;
use tensors::{read_chains, write_chains};

impl Model {
    /// Writes the model to `path`. If that fails, an earlier file there is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::create(path, &[])?.save(&self.to_bytes()?)
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |cause: io::Error| Error::io("read", path, &cause);
        let mut file = File::open(path).map_err(unreadable)?;
        let mut bytes = Vec::new();
        (&mut file).take(OPENING_LENGTH as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        if check_opening(&bytes).is_ok() {
            file.read_to_end(&mut bytes).map_err(unreadable)?;
        }
        Self::from_bytes(&bytes).map_err(|error| error.within(path.display()))
    }

    /// The bytes of the model's file. The same fit always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        writer.add("probed", &self.probed);
        let chains = write_chains(&mut writer, &self.chains);
        let mut content = schema::Content::of(self);
        content.training = Record::of(&self.training.to_store(self.options.private));
        writer.finish(&content, &chains)
    }

    /// The model in the bytes of a file. The error says whether they are truncated, corrupt or too new.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        pool::guard(|| {
            let (reader, content, chains) = Reader::open::<schema::Content, _>(bytes)?;
            let (probed, chains) = (reader.get("probed")?, read_chains(&reader, chains)?);
            Self::new(Parts { probed, chains, ..content.restore() }).map_err(corrupt)
        })
    }
}

/// What one machine hands back of a job, in the container of a model file.
pub(crate) struct Part {
    pub fingerprint: u64,
    pub options: FitOptions,
    pub index: usize,
    pub chains: Vec<ChainResult>,
}

impl Part {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut writer = Writer::default();
        let chains = write_chains(&mut writer, &self.chains);
        writer.finish(&schema::Part::of(self), &chains)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (reader, part, chains) = Reader::open::<schema::Part, _>(bytes)?;
        Ok(Self { chains: read_chains(&reader, chains)?, ..part.restore() })
    }
}
