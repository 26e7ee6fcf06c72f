//! Damages each stored file at random, and runs everything on the result. The engine may refuse, but it must
//! not panic, write outside the workspace, restore wrong bytes, or stay broken.
//! `FUZZ_ROUNDS=5000 cargo test damage` runs longer.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::json;

use super::scene::{Played, shape};
use crate::error::Code;
use crate::os::Step;
use crate::os::faults::intercept;

pub fn rounds(usual: u64) -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse::<u64>().unwrap().div_ceil(200)) * usual
}

/// For `npm test`, and under Wine, the long sweeps take only every so-manyth case.
pub fn stride() -> usize {
    std::env::var("FAULT_STRIDE").map_or(1, |stride| stride.parse().unwrap())
}

pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>) {
    const NASTY: [&[u8]; 8] =
        [b"../", b"..", b"/", b"\0", b"\n", b"%2F", b"\xff\xff\xff\xff\xff\xff", b"99999999999999999999"];
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..=bytes.len());
        let end = bytes.len().min(at + rng.usize(1..16));
        match rng.u8(..6) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(at..end)),
            2 => rng.fill(&mut bytes[at..end]),
            3 => drop(bytes.splice(at..at, NASTY[rng.usize(..NASTY.len())].iter().copied())),
            _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
        }
    }
}

/// Makes the checksums right again, so that the damage reaches the parser behind them.
fn reseal(file: &Path, bytes: &[u8]) -> Vec<u8> {
    if file.ends_with("stat-cache") {
        let body = &bytes[..bytes.len().saturating_sub(4)];
        return [body, &crc32fast::hash(body).to_le_bytes()].concat();
    }
    let line = |line: &[u8]| {
        let json = line.get(9..).unwrap_or_default();
        [format!("{:08x} ", crc32fast::hash(json)).as_bytes(), json, b"\n"].concat()
    };
    bytes.split(|byte| *byte == b'\n').flat_map(line).collect()
}

fn stored_files(played: &Played) -> Vec<PathBuf> {
    let store = played.scene.store();
    let mut packs: Vec<_> =
        fs::read_dir(store.join("git/objects/pack")).unwrap().map(|entry| entry.unwrap().path()).collect();
    packs.sort_by_key(|path| (path.metadata().unwrap().len(), path.clone()));
    let own = ["stat-cache", "timeline", "journal"].map(|name| store.join(name));
    [&own[..], &own[..], &packs].concat()
}

#[test]
fn damage_costs_history_and_no_more() {
    for seed in (0..rounds(200)).step_by(stride()) {
        let mut rng = Rng::with_seed(seed);
        let mut played = Played::new();
        played.scene.turn(1, || played.scene.write("a.log", "ignored")).unwrap();
        played.new = played.scene.picture();
        played.interrupt_undo(2);
        let files = stored_files(&played);
        let file = &files[rng.usize(..files.len())];
        let mut bytes = fs::read(file).unwrap();
        mutate(&mut rng, &mut bytes);
        let forged = file.extension().is_none() && rng.bool();
        fs::write(file, if forged { reseal(file, &bytes) } else { bytes }).unwrap();

        let Played { scene, new, before, after, .. } = &played;
        let context = format!("seed {seed}, {}", file.display());
        let allowed = [scene.root.clone(), scene.store()];
        let _guard = intercept(&scene.home, move |step, path| {
            let inside =
                allowed.iter().any(|folder| path.starts_with(folder)) && path.iter().all(|name| name != "..");
            assert!(inside || matches!(step, Step::Read), "{step:?} of {}", path.display());
            Ok(())
        });
        match scene.recover() {
            Ok(_) => assert!(forged || scene.picture() == *new, "{context}"),
            Err(error) => assert_eq!(error.code, Code::StoreCorrupt, "{context}"),
        }
        let _ = scene.workspace().locked(|engine| engine.timeline(shape(json!({}))));
        if scene.go_to(before).and_then(|_| scene.go_to(after)).is_ok() && !forged {
            assert_eq!(scene.picture()["edited"], new["edited"], "{context}");
        }
        let _ = scene.maintain();

        // A forged file can say anything. After real damage, protection resumes.
        if !forged {
            let (picture, id) = (scene.picture(), scene.snapshot().expect(&context));
            scene.write("edited", "again");
            scene.remove("untouched");
            scene.go_to(&id).expect(&context);
            assert_eq!(scene.picture(), picture, "{context}");
        }
    }
}
