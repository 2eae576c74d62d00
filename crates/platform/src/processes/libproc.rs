//! The files that a process has open on macOS, which sysinfo only counts.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libproc::bsd_info::BSDInfo;
use libproc::file_info::{ListFDs, PIDFDInfo, PIDFDInfoFlavor, ProcFDType, pidfdinfo};
use libproc::proc_pid::{listpidinfo, pidinfo};

/// `struct vnode_fdinfowithpath` of `<sys/proc_info.h>`, which the library does not export.
#[repr(C)]
struct FileWithPath {
    /// A `proc_fileinfo` and a `vnode_info`.
    details: [u64; 22],
    path: [u8; 1024],
}

impl Default for FileWithPath {
    fn default() -> Self {
        Self { details: [0; 22], path: [0; 1024] }
    }
}

impl PIDFDInfo for FileWithPath {
    fn flavor() -> PIDFDInfoFlavor {
        PIDFDInfoFlavor::VNodePathInfo
    }
}

pub(super) fn open_files(pid: u32) -> Vec<PathBuf> {
    let pid = pid.cast_signed();
    let descriptors = pidinfo::<BSDInfo>(pid, 0)
        .and_then(|process| listpidinfo::<ListFDs>(pid, process.pbi_nfiles as usize));
    let path = |descriptor| {
        let file: FileWithPath = pidfdinfo(pid, descriptor).ok()?;
        Some(OsStr::from_bytes(CStr::from_bytes_until_nul(&file.path).ok()?.to_bytes()).into())
    };
    let files = descriptors.unwrap_or_default().into_iter();
    files
        .filter(|descriptor| matches!(descriptor.proc_fdtype.into(), ProcFDType::VNode))
        .filter_map(|descriptor| path(descriptor.proc_fd))
        .collect()
}
