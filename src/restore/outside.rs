//! Files outside the workspace. Each is restored like any other, with its own folder for a root.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::{Edit, Journal, Restorer};
use crate::api::Recovered;
use crate::error::{Doing, Result};
use crate::os::{self, Dir, Volume};
use crate::path;
use crate::scan::outside::locate;
use crate::store::folder::USUAL_FOLDER_MODE;
use crate::store::{Difference, FolderId, Oid, outside};

pub struct OutsideEdit<'a> {
    planned: &'a Difference,
    /// `None` if its folder is gone, and has to be made first.
    checked: Option<(Dir, Vec<Edit>)>,
}

/// Makes the missing folders above a file, but never a drive or a folder right below the root: such a one is
/// rather a volume that is not mounted.
fn make_folders(file: &Path) -> io::Result<()> {
    let missing: Vec<_> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    if missing.last().is_some_and(|top| top.parent().and_then(Path::parent).is_none()) {
        return Err(ErrorKind::NotFound.into());
    }
    missing.into_iter().rev().try_for_each(|folder| Dir::create(folder, USUAL_FOLDER_MODE))
}

impl Restorer<'_> {
    fn in_folder<'a>(&'a self, root: &'a Dir) -> Restorer<'a> {
        Restorer { root, volume: Volume::UNKNOWN, ..*self }
    }

    fn check_one(&self, edit: &Difference) -> Result<(Dir, Vec<Edit>)> {
        let (folder, name) = locate(&edit.path).doing_to("open the folder of", &edit.path)?;
        let edits = self.in_folder(&folder).check(&[Difference { path: name, ..*edit }], &[]);
        Ok((folder, edits.map_err(|error| error.at(&edit.path))?))
    }

    pub fn check_outside<'a>(&self, planned: &'a [Difference]) -> Result<Vec<OutsideEdit<'a>>> {
        let check = |planned: &'a Difference| {
            let is_gone = planned.before.is_none()
                && locate(&planned.path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
            Ok(OutsideEdit { planned, checked: (!is_gone).then(|| self.check_one(planned)).transpose()? })
        };
        planned.iter().map(check).collect()
    }

    pub fn apply_outside(&self, journal: &Journal, edits: Vec<OutsideEdit>) -> Result<()> {
        edits.into_iter().try_for_each(|OutsideEdit { planned, checked }| {
            let made = || {
                make_folders(Path::new(&os::from_bytes(&planned.path)))
                    .doing_to("make the folder of", &planned.path)?;
                self.check_one(planned)
            };
            let (folder, edits) = checked.map_or_else(made, Ok)?;
            self.in_folder(&folder)
                .apply(journal, &edits, &[])
                .map(drop)
                .map_err(|error| error.at(&planned.path))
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
                    recovered.spared.extend(edit.before.map(|_| text))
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
