//! Saving and loading a model. `docs/model-file.md` describes the format.

use std::{
    fs::File,
    io::{
        Read, Write, {self},
    },
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{
    ChainRecord, Model, Reader, Training, Writer,
    archive::{OPENING_LENGTH, check_opening, corrupt},
    read_chains, write_chains,
};
use crate::{
    answers::score::HeldOut,
    digest::Digest,
    encode::{Encoder, targets::Target},
    error::{Error, Result},
    options::FitOptions,
    pool,
    table::OutputFile,
};

/// The JSON of a model file.
#[derive(Serialize, Deserialize)]
struct Content {
    options: FitOptions,
    training: Training,
    encoder: Encoder,
    targets: Vec<Target>,
    posterior: bool,
    held_out: Option<HeldOut>,
    importance: Option<Vec<f64>>,
    digest: Digest,
    chains: Vec<ChainRecord>,
}

impl Model {
    /// Writes the model to `path`. If that fails, an earlier file there is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_to(OutputFile::create(path, &[])?)
    }

    /// Writes the model to a `file` that was checked before the fit began.
    pub fn save_to(&self, mut file: OutputFile) -> Result<()> {
        file.write_all(&self.to_bytes()?)?;
        file.commit()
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
        let content = Content {
            options: self.options.clone(),
            training: self.training.clone(),
            encoder: self.encoder.clone(),
            targets: self.targets.clone(),
            posterior: self.posterior,
            held_out: self.held_out.clone(),
            importance: self.importance.clone(),
            digest: self.digest.clone(),
            chains: write_chains(&mut writer, &self.chains),
        };
        writer.finish(&content)
    }

    /// The model in the bytes of a file. The error says whether they are truncated, corrupt or too new.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        pool::guard(|| {
            let (reader, content): (_, Content) = Reader::open(bytes)?;
            let mut model = Self {
                options: content.options,
                training: content.training,
                encoder: content.encoder,
                targets: content.targets,
                posterior: content.posterior,
                held_out: content.held_out,
                importance: content.importance,
                probed: reader.get("probed")?,
                digest: content.digest,
                chains: read_chains(&reader, content.chains)?,
                inputs: Vec::new(),
                used: Vec::new(),
            };
            model.index().map_err(corrupt)?;
            if !model.digest.is_valid(&model.used) {
                return Err(corrupt("its digest of the training table is inconsistent"));
            }
            Ok(model)
        })
    }
}
