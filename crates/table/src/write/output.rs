//! Writing a file so that a failure never damages the one it replaces.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use crate::base::{Error, Result};

/// A file that takes its place only once it is complete. Until [`commit`](Self::commit) it has no name, so it
/// leaves no trace however the process ends. A stream or a device is written in place.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    place: BufWriter<Place>,
}

#[derive(Debug)]
enum Place {
    /// A draft, and the file that it will replace.
    Draft(File, PathBuf),
    StandardOutput(io::Stdout),
    Stream(File),
}

impl OutputFile {
    /// Prepares to write `path`. Fails at once if it cannot be written, or is one of `inputs`.
    pub fn create(path: impl AsRef<Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.as_ref();
        refuse_input(path, inputs)?;
        let place = open(path).map_err(|cause| Error::io("write", path, &cause))?;
        Ok(Self { path: path.to_owned(), place: BufWriter::new(place) })
    }

    /// The same for standard output, which has no path on Windows.
    pub fn standard_output(inputs: &[&Path]) -> Result<Self> {
        if cfg!(unix) {
            refuse_input(Path::new("/dev/stdout"), inputs)?;
        }
        Ok(Self {
            path: "standard output".into(),
            place: BufWriter::new(Place::StandardOutput(io::stdout())),
        })
    }

    /// Whether this is the process's standard output, under a name such as `/dev/stdout`.
    pub fn is_standard_output(&self) -> bool {
        matches!(self.place.get_ref(), Place::StandardOutput(_))
    }

    /// Writes `bytes`, and commits.
    pub fn save(mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes)?;
        self.commit()
    }

    /// Puts what was written in place of any earlier file.
    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        let Place::Draft(draft, destination) = self.place.get_ref() else { return Ok(()) };
        publish(draft, destination).map_err(|cause| Error::io("write", &self.path, &cause))
    }

    fn named(&self, cause: &io::Error) -> io::Error {
        io::Error::new(cause.kind(), Error::io("write", &self.path, cause))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.place.write(bytes).map_err(|cause| self.named(&cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.place.flush().map_err(|cause| self.named(&cause))
    }
}

impl Place {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Draft(file, _) | Self::Stream(file) => file,
            Self::StandardOutput(stream) => stream,
        }
    }
}

impl Write for Place {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

fn refuse_input(path: &Path, inputs: &[&Path]) -> Result<()> {
    if inputs.iter().any(|input| same_file(input, path) || is_part_of(input, path)) {
        return Err(Error::input(format!(
            "{} is an input; choose another name for the output",
            path.display()
        )));
    }
    Ok(())
}

fn open(path: &Path) -> io::Result<Place> {
    let descriptor = descriptor(path);
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        // Opened anew, these would not share their position in the file with the shell.
        match descriptor {
            Some(1) => return Ok(Place::StandardOutput(io::stdout())),
            Some(2) => return Ok(Place::Stream(io::stderr().as_fd().try_clone_to_owned()?.into())),
            _ => {}
        }
    }
    if let Ok(earlier) = fs::metadata(path) {
        // This also refuses a directory, and a file that is marked read-only.
        let file = File::options().append(true).open(path)?;
        if descriptor.is_some() || !earlier.is_file() {
            return Ok(Place::Stream(file));
        }
    } else if path.file_name().is_none() || path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not the name of a file"));
    }
    // Replace the file that a link points to, not the link.
    let destination = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    // Otherwise the error for a missing folder would name a temporary file.
    fs::metadata(folder_of(&destination))?;
    Ok(Place::Draft(tempfile::tempfile_in(folder_of(&destination))?, destination))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The number of the open file that `path` names, as `/dev/stdout` and `/dev/fd/3` do.
fn descriptor(path: &Path) -> Option<u32> {
    const MOST_LINKS: usize = 40;
    let open_files = fs::canonicalize("/dev/fd").ok()?;
    let follow = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    let mut paths = std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS);
    let path =
        paths.find(|path| fs::canonicalize(folder_of(path)).is_ok_and(|folder| folder == open_files))?;
    path.file_name()?.to_str()?.parse().ok()
}

/// Gives `draft` a temporary name, and at once that of `destination`.
fn publish(draft: &File, destination: &Path) -> io::Result<()> {
    let earlier = fs::metadata(destination).ok();
    draft.sync_all()?;
    let named = tempfile::Builder::new().prefix(".slabnet-").make_in(folder_of(destination), |path| {
        link(draft, path).map(|()| None).or_else(|_| File::create_new(path).map(Some))
    })?;
    if let Some(earlier) = earlier {
        fs::set_permissions(named.path(), earlier.permissions())?;
    }
    let (copy, name) = named.into_parts();
    if let Some(mut copy) = copy {
        (&*draft).rewind()?;
        io::copy(&mut &*draft, &mut copy)?;
        copy.sync_all()?;
    }
    Ok(name.persist(destination)?)
}

/// Names a file that has no name, where the system can.
#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Whether `output` is one of the Parquet files in the folder `input`.
fn is_part_of(input: &Path, output: &Path) -> bool {
    let is_within =
        matches!((fs::canonicalize(input), fs::canonicalize(output)), (Ok(a), Ok(b)) if b.starts_with(&a));
    is_within && input.is_dir() && output.extension().is_some_and(|extension| extension == "parquet")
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
