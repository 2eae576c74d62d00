//! Reading what `git log --patch` and `git blame --porcelain` print.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use gix::bstr::ByteSlice;

use crate::changeset::from_seconds;
use crate::{BlamedFile, BlamedLine, ChangedFile, ChangedLine, Changeset, CommitFacts, LineSource};

/// No line of a patch begins with a NUL.
pub(super) const LOG_FORMAT: &str = "--format=%x00%H %at %ct %s";

/// The patches must have no context.
pub(super) fn changesets(log: &[u8]) -> Vec<Changeset> {
    let mut changesets: Vec<Changeset> = Vec::new();
    // The numbers of the next old and new line, once a file's header is over.
    let mut numbers: Option<(u32, u32)> = None;
    for line in log.split_str("\n") {
        if let Some(heading) = line.strip_prefix(b"\0") {
            changesets
                .push(Changeset { commit: commit(&heading.to_str_lossy()), files: Vec::new() });
            continue;
        }
        let Some(Changeset { files, .. }) = changesets.last_mut() else { continue };
        if line.starts_with(b"diff --git ") {
            files.push(ChangedFile::default());
            numbers = None;
        }
        let Some(file) = files.last_mut() else { continue };
        let take = |number: &mut u32| {
            *number += 1;
            ChangedLine::new(*number - 1, &line[1..].to_str_lossy())
        };
        match (line, &mut numbers) {
            ([b'@', ..], _) => numbers = hunk_starts(&line.to_str_lossy()),
            ([b'-', ..], Some((old, _))) => file.removed.push(take(old)),
            ([b'+', ..], Some((_, new))) => file.added.push(take(new)),
            // The new name comes second, and a deleted file has only the old.
            ([b'-', b'-', b'-', b' ', name @ ..] | [b'+', b'+', b'+', b' ', name @ ..], None)
                if name != b"/dev/null" =>
            {
                file.path = path(name.strip_suffix(b"\t").unwrap_or(name));
            }
            _ => {}
        }
    }
    for changeset in &mut changesets {
        changeset.files.retain(|file| !file.added.is_empty() || !file.removed.is_empty());
    }
    changesets
}

/// From `ID AUTHORED COMMITTED SUBJECT`.
pub(super) fn commit(heading: &str) -> Option<CommitFacts> {
    let mut fields = heading.splitn(4, ' ');
    let id = fields.next()?.to_owned();
    let mut time = || fields.next()?.parse().ok().map(from_seconds);
    let authored_at = time()?;
    let committed_at = time()?;
    let subject = fields.next().unwrap_or_default().to_owned();
    Some(CommitFacts::new(id, subject, authored_at, committed_at))
}

/// From `@@ -OLD,COUNT +NEW,COUNT @@`.
fn hunk_starts(header: &str) -> Option<(u32, u32)> {
    let mut starts =
        header.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
    starts.next()?.zip(starts.next()?)
}

fn path(quoted: &[u8]) -> PathBuf {
    let name =
        gix_quote::ansi_c::undo(quoted.as_bstr()).map_or(quoted.as_bstr().into(), |(name, _)| name);
    OsStr::from_bytes(&name).into()
}

/// Git describes a commit only the first time that it comes up. It marks a true root and the last commit of a
/// shallow clone alike, so `is_cut_off` is asked about those.
pub(super) fn blamed_file<E>(
    porcelain: &[u8],
    is_cut_off: impl Fn(&str) -> Result<bool, E>,
) -> Result<BlamedFile, E> {
    let mut file = BlamedFile::default();
    let mut commits = HashMap::<&[u8], (CommitFacts, PathBuf)>::new();
    let mut sources = HashMap::new();
    let mut lines = porcelain.split_str("\n");
    while let Some((id, numbers)) = lines.next().and_then(|heading| heading.split_once_str(" ")) {
        let original_number =
            numbers.to_str_lossy().split(' ').next().and_then(|number| number.parse().ok());
        let (facts, name) = commits.entry(id).or_insert_with(|| {
            let id = id.to_str_lossy().into_owned();
            (CommitFacts::new(id, String::new(), from_seconds(0), from_seconds(0)), PathBuf::new())
        });
        let mut is_boundary = false;
        let text = loop {
            let Some(line) = lines.next() else { return Ok(file) };
            if let Some(text) = line.strip_prefix(b"\t") {
                break text.strip_suffix(b"\r").unwrap_or(text);
            }
            let (field, value) = line.split_once_str(" ").unwrap_or((line, b""));
            let time = || from_seconds(value.to_str_lossy().parse().unwrap_or_default());
            match field {
                b"author-time" => facts.authored_at = time(),
                b"committer-time" => facts.committed_at = time(),
                b"summary" => facts.subject = value.to_str_lossy().into_owned(),
                b"boundary" => is_boundary = true,
                b"filename" => *name = path(value),
                _ => {}
            }
        };
        let is_cut_off = is_boundary && is_cut_off(&facts.id)?;
        let source = *sources.entry((id, name.clone())).or_insert_with(|| {
            let is_committed = id.iter().any(|&digit| digit != b'0');
            file.sources.push(LineSource {
                commit: is_committed.then(|| facts.clone()),
                path: name.clone(),
                is_cut_off,
            });
            file.sources.len() - 1
        });
        let original_number = original_number.unwrap_or_default();
        file.lines.push(BlamedLine {
            source,
            original_number,
            text: text.to_str_lossy().into_owned(),
        });
    }
    Ok(file)
}
