//! Writing a file so that a failure never damages the one it replaces.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

use crate::base::{Error, Result};

/// A file that takes its place only once it is complete. Dropped without [`commit`](Self::commit), it leaves
/// no trace.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    /// Opened at the first write, so that a process killed during a long fit leaves nothing behind.
    draft: Option<Draft>,
}

#[derive(Debug)]
struct Draft {
    file: BufWriter<File>,
    /// The temporary name and the final one. A device or a pipe is written in place and has neither.
    rename: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Prepares to write `path`. Fails at once if it cannot be written, or is one of `inputs`.
    pub fn create(path: impl AsRef<Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.as_ref();
        if inputs.iter().any(|input| same_file(input, path)) {
            return Err(Error::input(format!(
                "{} is an input; choose another name for the output",
                path.display()
            )));
        }
        let draft = Draft::open(path).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(Self { path: path.to_owned(), draft: draft.rename.is_none().then_some(draft) })
    }

    /// Puts what was written in place of any earlier file.
    pub fn commit(mut self) -> Result<()> {
        let draft = self.draft.take().map_or_else(|| Draft::open(&self.path), Ok);
        draft.and_then(Draft::finish).map_err(|cause| Error::io("write", &self.path, &cause))
    }

    /// Runs `action` on the draft, and names the file in any error.
    fn with_draft<T>(&mut self, action: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>) -> io::Result<T> {
        let draft = self.draft.take().map_or_else(|| Draft::open(&self.path), Ok);
        let result = draft.and_then(|draft| action(&mut self.draft.insert(draft).file));
        result.map_err(|cause| io::Error::new(cause.kind(), Error::io("write", &self.path, &cause)))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_draft(|file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_draft(|file| file.flush())
    }
}

impl Draft {
    fn open(path: &Path) -> io::Result<Self> {
        let earlier = fs::metadata(path).ok();
        if let Some(earlier) = &earlier {
            // This also refuses a directory, and a file that is marked read-only.
            let file = File::options().append(true).open(path)?;
            if !earlier.is_file() {
                return Ok(Self { file: BufWriter::new(file), rename: None });
            }
        } else if path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not the name of a file"));
        }
        // Replace the file that a link points to, not the link.
        let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = destination.parent().filter(|folder| !folder.as_os_str().is_empty());
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".slabnet-")
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))?
            .into_parts();
        if let Some(earlier) = earlier {
            file.set_permissions(earlier.permissions())?;
        }
        Ok(Self { file: BufWriter::new(file), rename: Some((temporary, destination)) })
    }

    fn finish(self) -> io::Result<()> {
        let file = self.file.into_inner()?;
        let Some((temporary, destination)) = self.rename else { return Ok(()) };
        file.sync_all()?;
        drop(file);
        Ok(temporary.persist(destination)?)
    }
}

#[cfg(unix)]
fn same_file(input: &Path, output: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    match (fs::metadata(input), fs::metadata(output)) {
        (Ok(a), Ok(b)) => a.is_file() && (a.dev(), a.ino()) == (b.dev(), b.ino()),
        _ => false,
    }
}

#[cfg(not(unix))]
fn same_file(input: &Path, output: &Path) -> bool {
    matches!((fs::canonicalize(input), fs::canonicalize(output)), (Ok(a), Ok(b)) if a == b)
}
