//! Writing files, and panicking on failure.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) fn write(path: &Path, contents: &[u8]) -> PathBuf {
    fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the home is writable");
    fs::write(path, contents).expect("the home is writable");
    path.to_owned()
}

/// Adds bytes to the end of a file, as a running client does.
pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    let file = OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(bytes.as_ref())).expect("the home is writable");
}
