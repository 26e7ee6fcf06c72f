//! Folders that only this user can open. Outside the user's profile, inherited rights let everyone read.

use std::io;
use std::path::Path;
use std::ptr::{null_mut, without_provenance_mut};

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, SECURITY_MAX_SID_SIZE, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;

use super::names;
use super::nt::check;

/// The user's SID. Rights for "the owner" would not do: what an elevated process makes belongs to a group.
fn current_user() -> io::Result<String> {
    /// What `GetCurrentProcessToken` returns. It exists only in a C header.
    const PROCESS_TOKEN: HANDLE = without_provenance_mut(-4isize as usize);
    #[repr(C)]
    struct Answer(TOKEN_USER, [u8; SECURITY_MAX_SID_SIZE as usize]);
    let (mut answer, mut text) = (Answer(TOKEN_USER::default(), [0; _]), null_mut());
    let size = size_of::<Answer>() as u32;
    // SAFETY: `answer` has room for any SID, and is not moved while it points into itself. `text` ends in
    // NUL, and is freed once it has been copied.
    unsafe {
        check(GetTokenInformation(PROCESS_TOKEN, TokenUser, (&raw mut answer).cast(), size, &mut 0))?;
        check(ConvertSidToStringSidW(answer.0.User.Sid, &mut text))?;
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0).collect();
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    // Inherit nothing; give all rights to the user and the system, and hand them down.
    let rights = format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)\0", current_user()?);
    let rights: Vec<u16> = rights.encode_utf16().collect();
    let path = names::for_win32(&names::verbatim(path)?);
    let mut security =
        SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    // SAFETY: both strings end in NUL, and the descriptor is freed after its one use.
    unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            SDDL_REVISION_1,
            &mut security.lpSecurityDescriptor,
            null_mut(),
        ))?;
        let created = check(CreateDirectoryW(path.as_ptr(), &security));
        LocalFree(security.lpSecurityDescriptor);
        created
    }
}
