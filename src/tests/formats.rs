//! The encoders and parsers, on random and on mangled input.

use fastrand::Rng;

use super::damage::{mutate, rounds};
use crate::path;
use crate::scan::{Patterns, git_index};
use crate::store::index::{self, Slot};
use crate::store::tree::{self, TreeEntry};
use crate::store::{Entry, ObjectKind, Oid, delta, folder};

fn random_bytes(rng: &mut Rng, most: usize) -> Vec<u8> {
    let variety = rng.u8(1..);
    (0..rng.usize(..most)).map(|_| rng.u8(..=variety)).collect()
}

#[test]
fn a_delta_gives_back_its_target() {
    let mut deltas = 0;
    for mut rng in (0..rounds(300)).map(Rng::with_seed) {
        let most = if rng.u8(..20) == 0 { 200_000 } else { 2000 };
        let base = random_bytes(&mut rng, most);
        let mut target = base.clone();
        mutate(&mut rng, &mut target);
        if let Some(mut encoded) = delta::encode(&base, &target) {
            deltas += 1;
            assert_eq!(delta::result_size(&encoded), Some(target.len() as u64));
            assert_eq!(delta::apply(&base, &encoded), Some(target));
            mutate(&mut rng, &mut encoded);
            let mangled = delta::apply(&base, &encoded);
            assert!(mangled.is_none_or(|bytes| Some(bytes.len() as u64) == delta::result_size(&encoded)));
        }
    }
    assert!(deltas > 200, "small edits must give deltas");
}

#[test]
fn an_index_holds_offsets_beyond_four_gibibytes() {
    let offsets = [12, (1 << 31) - 1, 1 << 31, 5 << 32, 6 << 32];
    let slot = |pair: &[u64]| Slot {
        oid: Oid::of(ObjectKind::Blob, &pair[0].to_le_bytes()),
        crc: 7,
        offset: pair[0],
        length: pair[1] - pair[0],
    };
    let mut slots: Vec<Slot> = offsets.windows(2).map(slot).collect();
    let encoded = index::encode(slots.clone(), Oid::EMPTY_TREE);
    slots.sort_by_key(|slot| slot.oid);
    assert_eq!(index::decode(&encoded, (6 << 32) + 20), Some(slots));
}

#[test]
fn any_name_survives_the_trip_through_a_string() {
    for mut rng in (0..rounds(2000)).map(Rng::with_seed) {
        let parts = [
            "说明".as_bytes(),
            "\u{ef80}".as_bytes(),
            "\u{efff}".as_bytes(),
            b"\xee",
            b"\xbe",
            b"\x80",
            b"\xff",
            b"a",
        ];
        let name: Vec<u8> =
            (0..rng.usize(..6)).flat_map(|_| parts[rng.usize(..parts.len())]).copied().collect();
        assert_eq!(path::from_text(&path::to_text(&name)), name);
    }
    assert_eq!(path::to_text("说明.md".as_bytes()), "说明.md");
}

#[test]
fn no_stored_folder_names_a_way_out() {
    let entry = |mode, name: &str| TreeEntry { mode, name: name.to_owned(), oid: Oid::EMPTY_TREE };
    let sound = [
        tree::encode(vec![entry(tree::FILE, "a"), entry(tree::FOLDER, "git"), entry(tree::LINK, "l")]),
        tree::encode(vec![entry(tree::FILE, "as.git%7E1"), entry(tree::FOLDER, "in.git")]),
        b"mode 600 a\norigin 1f a\nfolder 700 e\nuncovered folder repository 0 .git\nfrom-the-future a\n"
            .to_vec(),
    ];
    let read = |[listed, notes, facts]: &[Vec<u8>; 3]| {
        folder::assemble(&tree::decode(listed)?, &tree::decode(notes)?, facts).map(|stored| stored.listing)
    };
    let listing = read(&sound).unwrap();
    assert_eq!(
        listing.names().map(path::to_text).collect::<Vec<_>>(),
        [".git", "a", "e", "git", "git~1", "l"]
    );
    assert_eq!(listing.get(b"a"), Some(Entry::File { oid: Oid::EMPTY_TREE, mode: 0o600, origin: 0x1f }));
    for name in ["..", ".", "a%2Fb", ".git", "%00", ""] {
        assert!(read(&[Vec::new(), Vec::new(), format!("folder 755 {name}\n").into()]).is_none(), "{name}");
    }
    for mut rng in (0..rounds(5000)).map(Rng::with_seed) {
        let mut mangled = sound.clone();
        let part = rng.usize(..3);
        mutate(&mut rng, &mut mangled[part]);
        for name in read(&mangled).unwrap_or_default().names() {
            assert!(!name.is_empty() && name != b".." && !name.contains(&b'/'), "{}", name.escape_ascii());
        }
    }
}

#[test]
fn the_users_own_files_may_hold_anything() {
    let entry = [&[0; 60][..], &[0, 3], b"a/b", &[0; 7]].concat();
    let index = [&b"DIRC\0\0\0\x02\0\0\0\x01"[..], &entry, &[0; 20]].concat();
    assert_eq!(git_index::parse(&index, 20).unwrap().paths, [b"a/b"]);
    for mut rng in (0..rounds(5000)).map(Rng::with_seed) {
        let mut mangled = index.clone();
        mangled[7] = rng.u8(2..5);
        mutate(&mut rng, &mut mangled);
        assert!(git_index::parse(&mangled, 20).is_none_or(|index| index.paths.len() <= mangled.len() / 62));
        let mut rules = "/a/**/[!b-d[:alpha:]\\]]说?\\ \r\n!{x}*/\n".as_bytes().to_vec();
        mutate(&mut rng, &mut rules);
        assert_eq!(
            Patterns::from_file(&rules).key,
            Patterns::from_file(&[&rules[..], b"\n\n# more\n"].concat()).key
        );
    }
}
