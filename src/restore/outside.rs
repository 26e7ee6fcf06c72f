//! Files outside the workspace. Each is restored like any other, with its own folder for a root.

use std::io::ErrorKind;

use super::{Edit, Journal, Restorer};
use crate::api::Recovered;
use crate::error::{Doing, Result};
use crate::os::{Dir, Volume};
use crate::path::{self, RelPath};
use crate::scan::outside::locate;
use crate::store::{Difference, FolderId, Oid, outside};

pub struct OutsideEdit {
    path: RelPath,
    folder: Dir,
    edits: Vec<Edit>,
}

impl Restorer<'_> {
    fn in_folder<'a>(&'a self, root: &'a Dir) -> Restorer<'a> {
        Restorer { root, volume: Volume::UNKNOWN, ..*self }
    }

    pub fn check_outside(&self, planned: &[Difference]) -> Result<Vec<OutsideEdit>> {
        let check = |edit: &Difference| {
            let (folder, name) = locate(&edit.path).doing_to("open the folder of", &edit.path)?;
            let edits = self.in_folder(&folder).check(&[Difference { path: name, ..*edit }], &[]);
            Ok(OutsideEdit {
                edits: edits.map_err(|error| error.at(&edit.path))?,
                path: edit.path.clone(),
                folder,
            })
        };
        planned.iter().map(check).collect()
    }

    pub fn apply_outside(&self, journal: &Journal, checked: &[OutsideEdit]) -> Result<()> {
        checked.iter().try_for_each(|OutsideEdit { path, folder, edits }| {
            self.in_folder(folder).apply(journal, edits, &[]).map_err(|error| error.at(path))
        })
    }

    pub(super) fn take_back_outside(
        &self,
        journal: &Journal,
        [before, after]: [Option<Oid>; 2],
        recovered: &mut Recovered,
    ) -> Result<()> {
        for edit in outside::compare(self.objects, before, after)? {
            let text = path::to_text(&edit.path);
            match locate(&edit.path) {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                    recovered.spared.push(text)
                }
                located => {
                    let (folder, name) = located.doing_to("open the folder of", &edit.path)?;
                    let done = vec![Difference { path: name, ..edit }];
                    let own = self.in_folder(&folder).take_back(journal, done, FolderId::EMPTY, &[])?;
                    recovered.files.extend(own.files.first().map(|_| text.clone()));
                    recovered.spared.extend(own.spared.first().map(|_| text));
                }
            }
        }
        Ok(())
    }
}
