//! Safe forms of the system calls that work on handles. Only the native API can open a name relative to an
//! open folder, as `openat` does.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Wdk::Foundation::OBJECT_ATTRIBUTES;
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_DISPOSITION_DELETE, FILE_DISPOSITION_IGNORE_READONLY_ATTRIBUTE, FILE_DISPOSITION_POSIX_SEMANTICS,
    FILE_INFORMATION_CLASS, FILE_NAMES_INFORMATION, FILE_OPEN, FILE_OPEN_NO_RECALL, FILE_OPEN_REPARSE_POINT,
    FILE_RENAME_IGNORE_READONLY_ATTRIBUTE, FILE_RENAME_POSIX_SEMANTICS, FILE_RENAME_REPLACE_IF_EXISTS,
    FILE_SYNCHRONOUS_IO_NONALERT, FileBasicInformation, FileDispositionInformation,
    FileDispositionInformationEx, FileNamesInformation, FileRenameInformation, FileRenameInformationEx,
    NtCreateFile, NtQueryDirectoryFileEx, NtSetInformationFile,
};
use windows_sys::Win32::Foundation::{
    ERROR_FILE_NOT_FOUND, ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NO_MORE_FILES,
    ERROR_NOT_SUPPORTED, HANDLE, NTSTATUS, OBJ_CASE_INSENSITIVE, RtlNtStatusToDosError,
    STATUS_DELETE_PENDING, UNICODE_STRING,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_READONLY, FILE_ATTRIBUTE_TAG_INFO,
    FILE_BASIC_INFO, FILE_FULL_DIR_INFO, FILE_ID_INFO, FILE_INFO_BY_HANDLE_CLASS, FILE_LIST_DIRECTORY,
    FILE_READ_ATTRIBUTES, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FileAttributeTagInfo,
    FileBasicInfo, FileFullDirectoryInfo, FileFullDirectoryRestartInfo, FileIdInfo,
    GetFileInformationByHandle, GetFileInformationByHandleEx, GetVolumeInformationByHandleW, SYNCHRONIZE,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

pub fn is_any(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
}

/// The filesystem lacks the call, as FAT and network shares lack the newer ones.
pub fn is_unsupported(error: &io::Error) -> bool {
    is_any(error, &[ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED])
}

/// For the `BOOL` of a Win32 call.
pub fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn check_status(status: NTSTATUS) -> io::Result<()> {
    let code = match status {
        0.. => return Ok(()),
        // Deleted, but still open somewhere. Win32 would call this "access denied".
        STATUS_DELETE_PENDING => ERROR_FILE_NOT_FOUND,
        // SAFETY: takes no pointer.
        _ => unsafe { RtlNtStatusToDosError(status) },
    };
    Err(io::Error::from_raw_os_error(code.cast_signed()))
}

/// Opens or makes a name in a folder, and keeps nobody else from it. The empty name is the folder itself.
pub fn open(folder: &File, name: &[u16], access: u32, disposition: u32, options: u32) -> io::Result<File> {
    let length = size_of_val(name) as u16;
    let name = UNICODE_STRING { Length: length, MaximumLength: length, Buffer: name.as_ptr().cast_mut() };
    let object = OBJECT_ATTRIBUTES {
        Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
        RootDirectory: folder.as_raw_handle(),
        ObjectName: &name,
        Attributes: OBJ_CASE_INSENSITIVE,
        ..Default::default()
    };
    let mut handle = null_mut();
    // SAFETY: every pointer is to a value that outlives the call, which is synchronous. On success the
    // handle is new, and so ours to own.
    unsafe {
        check_status(NtCreateFile(
            &mut handle,
            access | FILE_READ_ATTRIBUTES | SYNCHRONIZE,
            &object,
            &mut IO_STATUS_BLOCK::default(),
            null(),
            FILE_ATTRIBUTE_NORMAL,
            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
            disposition,
            options | FILE_SYNCHRONOUS_IO_NONALERT,
            null(),
            0,
        ))?;
        Ok(File::from_raw_handle(handle))
    }
}

/// `T` must be plain integers, laid out as `class` demands.
fn query<T: ?Sized>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS, into: &mut T) -> io::Result<()> {
    let size = size_of_val(into) as u32;
    // SAFETY: no more than `size` bytes are written.
    check(unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut *into).cast(), size) })
}

fn set<T>(file: &File, class: FILE_INFORMATION_CLASS, value: &T) -> io::Result<()> {
    let (handle, size) = (file.as_raw_handle(), size_of::<T>() as u32);
    let mut outcome = IO_STATUS_BLOCK::default();
    // SAFETY: no more than `size` bytes are read, and the handle is synchronous.
    check_status(unsafe {
        NtSetInformationFile(handle, &mut outcome, (&raw const *value).cast(), size, class)
    })
}

pub fn identity(file: &File) -> io::Result<BY_HANDLE_FILE_INFORMATION> {
    let mut info = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the pointer is to a value of the right type.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut info) }).map(|()| info)
}

/// All 128 bits of a file's id. FAT and older network shares have none.
pub fn long_id(file: &File) -> io::Result<u128> {
    let mut info = FILE_ID_INFO::default();
    query(file, FileIdInfo, &mut info).map(|()| u128::from_le_bytes(info.FileId.Identifier))
}

pub fn basics(file: &File) -> io::Result<FILE_BASIC_INFO> {
    let mut info = FILE_BASIC_INFO::default();
    query(file, FileBasicInfo, &mut info).map(|()| info)
}

pub fn reparse_tag(file: &File) -> io::Result<u32> {
    let mut info = FILE_ATTRIBUTE_TAG_INFO::default();
    query(file, FileAttributeTagInfo, &mut info).map(|()| info.ReparseTag)
}

pub fn filesystem_name(file: &File) -> io::Result<String> {
    let (mut name, none) = ([0; 64], null_mut());
    // SAFETY: no more than the buffer's length is written, and the other answers are optional.
    check(unsafe {
        let (start, length) = (name.as_mut_ptr(), name.len() as u32);
        GetVolumeInformationByHandleW(file.as_raw_handle(), null_mut(), 0, none, none, none, start, length)
    })?;
    Ok(String::from_utf16_lossy(&name).trim_end_matches('\0').to_owned())
}

pub fn set_read_only(file: &File, read_only: bool) -> io::Result<()> {
    let others = basics(file)?.FileAttributes & !(FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_NORMAL);
    // Zero would mean "leave as it is", as it does for the times.
    let attributes = others | if read_only { FILE_ATTRIBUTE_READONLY } else { FILE_ATTRIBUTE_NORMAL };
    set(file, FileBasicInformation, &FILE_BASIC_INFO { FileAttributes: attributes, ..Default::default() })
}

/// Hands each name, with its attributes and reparse tag, to `each`. It moves the handle's one cursor.
pub fn list(folder: &File, mut each: impl FnMut(OsString, u32, u32)) -> io::Result<()> {
    #[repr(align(8))]
    struct Batch([u8; 32 << 10]);
    let (mut batch, mut class) = (Batch([0; _]), FileFullDirectoryRestartInfo);
    loop {
        match query(folder, class, &mut batch.0) {
            // The second is for a drive's root that is empty, since that lists no `.` or `..`.
            Err(error) if is_any(&error, &[ERROR_NO_MORE_FILES, ERROR_FILE_NOT_FOUND]) => return Ok(()),
            other => other?,
        }
        class = FileFullDirectoryInfo;
        let mut entry = &batch.0[..];
        loop {
            let field = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| entry[at + byte]));
            let length = field(offset_of!(FILE_FULL_DIR_INFO, FileNameLength)) as usize;
            let (units, _) = entry[offset_of!(FILE_FULL_DIR_INFO, FileName)..][..length].as_chunks();
            let name: Vec<u16> = units.iter().copied().map(u16::from_le_bytes).collect();
            let attributes = field(offset_of!(FILE_FULL_DIR_INFO, FileAttributes));
            // For a reparse point, this field holds the tag.
            each(OsString::from_wide(&name), attributes, field(offset_of!(FILE_FULL_DIR_INFO, EaSize)));
            match field(offset_of!(FILE_FULL_DIR_INFO, NextEntryOffset)) {
                0 => break,
                next => entry = &entry[next as usize..],
            }
        }
    }
}

/// Whether anything in a cloud folder is on this disk. Unlike `list`, this asks the cloud nothing.
pub fn has_local_entries(folder: &File) -> io::Result<bool> {
    const RESTART: u32 = 0x1;
    const ONE_ENTRY: u32 = 0x2;
    const ON_DISK_ONLY: u32 = 0x8;
    #[repr(C)]
    struct Entry {
        start: FILE_NAMES_INFORMATION,
        rest_of_name: [u16; 256],
    }
    let folder =
        open(folder, &[], FILE_LIST_DIRECTORY, FILE_OPEN, FILE_OPEN_REPARSE_POINT | FILE_OPEN_NO_RECALL)?;
    let mut entry = Entry { start: FILE_NAMES_INFORMATION::default(), rest_of_name: [0; _] };
    // Only a drive's root lacks `.` and `..`, and that is no cloud folder. So the third entry decides.
    for flags in [RESTART, 0, 0] {
        // SAFETY: no more than the size of `entry` is written, and the handle is synchronous.
        let status = unsafe {
            NtQueryDirectoryFileEx(
                folder.as_raw_handle(),
                null_mut(),
                None,
                null(),
                &mut IO_STATUS_BLOCK::default(),
                (&raw mut entry).cast(),
                size_of::<Entry>() as u32,
                FileNamesInformation,
                flags | ONE_ENTRY | ON_DISK_ONLY,
                null(),
            )
        };
        match check_status(status) {
            Err(error) if is_any(&error, &[ERROR_NO_MORE_FILES, ERROR_FILE_NOT_FOUND]) => return Ok(false),
            other => other?,
        }
    }
    Ok(true)
}

/// How a name is taken from the file that has it.
#[derive(Clone, Copy)]
pub enum Semantics {
    /// At once, even if the file is read-only or open elsewhere.
    Posix,
    /// Never from a read-only file. Every filesystem has this.
    Classic,
}

/// The name goes when `file` is closed.
pub fn delete(file: &File, semantics: Semantics) -> io::Result<()> {
    const AT_ONCE: u32 = FILE_DISPOSITION_DELETE
        | FILE_DISPOSITION_POSIX_SEMANTICS
        | FILE_DISPOSITION_IGNORE_READONLY_ATTRIBUTE;
    match semantics {
        Semantics::Posix => set(file, FileDispositionInformationEx, &AT_ONCE),
        Semantics::Classic => set(file, FileDispositionInformation, &true),
    }
}

/// `name` comes from `names::single`, and so fits.
pub fn rename(file: &File, folder: &File, name: &[u16], semantics: Semantics) -> io::Result<()> {
    /// `FILE_RENAME_INFORMATION`, with room for a name.
    #[repr(C)]
    struct Request {
        flags: u32,
        folder: HANDLE,
        length: u32,
        name: [u16; 256],
    }
    let (class, flags) = match semantics {
        Semantics::Posix => {
            (FileRenameInformationEx, FILE_RENAME_POSIX_SEMANTICS | FILE_RENAME_IGNORE_READONLY_ATTRIBUTE)
        }
        Semantics::Classic => (FileRenameInformation, 0),
    };
    let mut request = Request {
        flags: flags | FILE_RENAME_REPLACE_IF_EXISTS,
        folder: folder.as_raw_handle(),
        length: size_of_val(name) as u32,
        name: [0; _],
    };
    request.name[..name.len()].copy_from_slice(name);
    set(file, class, &request)
}
