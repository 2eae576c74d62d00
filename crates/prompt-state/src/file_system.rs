use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Where instructions are read from. Every path is absolute.
pub trait FileSystem: Send + Sync {
    /// What is at a path. A link at its end is not followed.
    fn entry(&self, path: &Path) -> io::Result<Entry>;

    /// The path with every link and `..` resolved. It must exist.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// The start of a regular file, of at most `limit` bytes.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>>;
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// A regular file of this many bytes.
    File(u64),
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// The machine's own file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl FileSystem for Disk {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        path.symlink_metadata().map(|metadata| match metadata.file_type() {
            kind if kind.is_file() => Entry::File(metadata.len()),
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_symlink() => Entry::Link,
            _ => Entry::Special,
        })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    }
}

/// What is at a path, or none if nothing is.
pub(crate) fn look(files: &dyn FileSystem, path: &Path) -> io::Result<Option<Entry>> {
    match files.entry(path) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        entry => entry.map(Some),
    }
}
