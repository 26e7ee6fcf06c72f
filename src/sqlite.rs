//! What we know of SQLite's files, from <https://sqlite.org/fileformat.html>. A database is only whole together
//! with its log.

pub const HEADER: &[u8] = b"SQLite format 3\0";
/// What the names of a database's logs end in.
pub const LOGS: [&str; 2] = ["-wal", "-journal"];
/// An index of the log, which SQLite makes again. It is never compared or restored.
pub const INDEX: &str = "-shm";
/// What each of those endings starts with.
pub const SEPARATOR: &str = "-";

/// A database is a whole number of pages, so few other files need to be opened to tell.
pub fn may_have_size(size: u64) -> bool {
    size > 0 && size.is_multiple_of(512)
}

pub fn has_header(file: &mut impl std::io::Read) -> bool {
    let mut start = [0; HEADER.len()];
    file.read_exact(&mut start).is_ok() && start == HEADER
}

/// Whether a file that starts so is a write-ahead log or a rollback journal. A journal that is not in force has
/// zeros in place of its signature.
pub fn starts_log(start: &[u8]) -> bool {
    let signatures: [&[u8]; 4] =
        [b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7", &[0; 8]];
    signatures.iter().any(|signature| start.starts_with(signature))
}

pub fn beside(database: &[u8], ending: &str) -> Vec<u8> {
    [database, ending.as_bytes()].concat()
}

/// The paths of the database, its logs and its index, from any one of them.
pub fn family(path: &[u8]) -> [Vec<u8>; 4] {
    ["", LOGS[0], LOGS[1], INDEX].map(|ending| beside(owner_of(path).unwrap_or(path), ending))
}

/// The database that a log or an index of this name would belong to.
pub fn owner_of(path: &[u8]) -> Option<&[u8]> {
    let owner = LOGS.iter().chain([&INDEX]).find_map(|ending| path.strip_suffix(ending.as_bytes()));
    owner.filter(|owner| !matches!(owner.last(), None | Some(b'/')))
}
