//! The calls that look at changes. Each gathers what it needs under the lock, and reads files without it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::snapshots::{Purpose, Take, require_word};
use super::{Engine, Workspace};
use crate::api::review::{
    Changes, ChangesRequest, Display, MarkReviewed, Patch, PatchRequest, Rejected, Rejections,
    RejectionsRequest, Source,
};
use crate::api::{FileDiff, Scope, Scopes, Skipped, flag};
use crate::error::{Code, Result};
use crate::path::{self, RelPath};
use crate::plan::Showing;
use crate::progress::Progress;
use crate::repository::{self, Site};
use crate::review::{Comparison, LARGEST_PATCH, Section, prefix_of};
use crate::store::Oid;
use crate::timeline::{OwnedChange, Point, Record, UndoneHunk, require_protected};

const MOST_CHARS: u64 = 16 << 20;

/// The last step, under the lock again: only the engine knows which files are secret.
pub type Finish<T> = Box<dyn FnOnce(&Engine) -> T + Send>;
pub type Job<T> = Box<dyn FnOnce(&Progress) -> Result<Finish<T>> + Send>;

pub(super) fn job<T, F: FnOnce(&Engine) -> T + Send + 'static>(
    work: impl FnOnce(&Progress) -> Result<F> + Send + 'static,
) -> Result<Job<T>> {
    Ok(Box::new(|progress| Ok(Box::new(work(progress)?))))
}

impl Workspace {
    /// Gathers a job now, and returns the rest of the call, for another thread.
    pub fn aside<T: Send + 'static, G: Fn(&mut Engine) -> Result<Job<T>> + Send + Sync + 'static>(
        self: &Arc<Self>,
        gather: G,
    ) -> Result<impl FnOnce(&Arc<Self>) -> Result<T> + Send + use<T, G>> {
        let (job, progress) = (self.locked(&gather)?, Progress::default());
        progress.heed_caller();
        Ok(move |workspace: &Arc<Self>| {
            let done = workspace.pool.install(|| job(&progress));
            progress.check()?;
            workspace.locked(|engine| match done {
                // Maintenance may have moved the objects meanwhile.
                Err(error) if error.code == Code::StoreCorrupt => Ok(gather(engine)?(&progress)?(engine)),
                done => Ok(done?(engine)),
            })
        })
    }
}

/// The rows of the repositories, if their scope is in view, in place of those that only say that a `.git` changed.
fn add_repositories(site: &Site, of: &Comparison, max_chars: usize, files: &mut Vec<FileDiff>) -> Result<()> {
    if of.objects.view.has(Scope::Repository) {
        let objects = &of.objects.in_view(Scopes::default());
        repository::describe(site, objects, &of.changes, of.paths.as_ref(), max_chars)?.merge_into(files);
    }
    Ok(())
}

fn named_exactly(comparison: Comparison) -> HashSet<RelPath> {
    comparison.paths.map(|named| named.paths).unwrap_or_default()
}

impl Engine {
    pub(super) fn showing(&self, display: &Display) -> Result<Showing> {
        let max_chars = match display.max_chars {
            None => self.settings.max_diff_chars,
            Some(count @ 1..=MOST_CHARS) => count as usize,
            Some(_) => {
                return Err(Code::BadRequest.error(format!("maxChars must be from 1 to {MOST_CHARS}.")));
            }
        };
        Ok(Showing { max_chars, allows_latin1: display.latin1 == Some(true) })
    }

    pub(super) fn undone_hunks(&self) -> HashMap<RelPath, Vec<UndoneHunk>> {
        self.timeline
            .state
            .review
            .undone
            .iter()
            .map(|(path, ids)| (path::from_text(path), ids.clone()))
            .collect()
    }

    fn now(&mut self) -> Result<Oid> {
        self.take(Take { quick: true, purpose: Purpose::Undo, ..Take::default() })
    }

    /// Where the workspace is over its limits or the store cannot be written, as it was last seen.
    pub(super) fn now_or_last_seen(&mut self) -> Result<Option<Oid>> {
        match self.now() {
            Err(error) if matches!(error.code, Code::LimitExceeded | Code::Io) => {
                Ok(self.timeline.state.head)
            }
            taken => taken.map(Some),
        }
    }

    pub(super) fn moment(&mut self, name: &str) -> Result<Oid> {
        if Oid::parse(name).is_some() {
            return self.known(name);
        }
        let (id, as_found) = name.strip_suffix('^').map_or((name, false), |id| (id, true));
        if name == "now" {
            return self.now();
        }
        require_word("moment", id)?;
        let point = self.timeline.state.require_any(id)?;
        // Work that outlived its turn is the turn's too.
        let last = point.changes.last().map(|change| change.after);
        let seen = |id: &Oid| self.timeline.state.snapshots.get(id).map(|known| known.first_seen);
        let details = &point.checkpoint.details;
        let left = last.into_iter().chain(details.after).max_by_key(seen).or(details.before);
        (if as_found { details.before } else { left })
            .ok_or_else(|| Code::NoPoint.error("This checkpoint has no snapshot."))
    }

    pub(super) fn span(&mut self, from: &str, to: Option<&str>) -> Result<OwnedChange> {
        Ok(OwnedChange::whole(0, self.moment(from)?, self.moment(to.unwrap_or("now"))?))
    }

    pub(super) fn comparison(&mut self, source: &Source, paths: Option<&[String]>) -> Result<Comparison> {
        let paths = paths.map(|paths| self.row_paths(paths)).transpose()?.map(Into::into);
        let Source { session, id, call, from, to, scopes } = source;
        // It comes first, since it may give a running call more changes.
        let now = self.now_or_last_seen()?;
        let changes = match (session, id, call, from, to) {
            (_, Some(id), _, None, None) => {
                let point = self.timeline.state.require_any(id)?;
                require_protected(&point.checkpoint).and_then(|()| point.changes_of(call.as_deref()))?
            }
            (_, None, None, Some(from), _) => vec![self.span(from, to.as_deref())?],
            (Some(session), None, None, None, None) => self.timeline.state.net_of(session)?.changes,
            _ => return Err(Code::BadRequest.error("Give a session, a checkpoint's id, or from and to.")),
        };
        Ok(Comparison {
            objects: self.store.objects.in_view(scopes.iter().flatten().copied().collect()),
            changes,
            now,
            is_net: id.is_none() && from.is_none(),
            undone: self.undone_hunks(),
            paths,
        })
    }

    pub fn changes(
        &mut self,
        source: &Source,
        request: &ChangesRequest,
        display: &Display,
    ) -> Result<Job<Changes>> {
        let showing = self.showing(display)?;
        let comparison = self.comparison(source, request.paths.as_deref())?;
        let (site, session) =
            (self.repositories.site.clone(), source.session.clone().filter(|_| comparison.is_net));
        let expected = request.expect_turns.clone();
        job(move |progress| {
            let with_patches = comparison.paths.as_ref().map(|_| showing);
            let mut files = comparison.each(progress, |blobs, row| row.described(blobs, with_patches))?;
            add_repositories(&site, &comparison, showing.max_chars, &mut files)?;
            let named = named_exactly(comparison);
            Ok(move |engine: &Engine| {
                engine.guard_secrets_among(files.iter_mut(), &named, |_| true);
                let state = &engine.timeline.state;
                let marks = session.as_ref().and_then(|session| state.review.marks.get(session));
                for file in files.iter_mut().filter(|file| file.stamp.is_some()) {
                    file.reviewed =
                        flag(marks.and_then(|marks| marks.get(&file.path)).copied() >= file.stamp);
                }
                Changes {
                    additions: files.iter().map(|file| file.additions).sum(),
                    deletions: files.iter().map(|file| file.deletions).sum(),
                    missing_turns: session
                        .map(|session| state.missing_turns(&session, expected))
                        .unwrap_or_default(),
                    files,
                }
            })
        })
    }

    pub fn patch(&mut self, source: &Source, request: &PatchRequest) -> Result<Job<Patch>> {
        let (comparison, site) =
            (self.comparison(source, request.paths.as_deref())?, self.repositories.site.clone());
        job(move |progress| {
            let (prefix, used) = (prefix_of(&site.root)?, AtomicU64::new(0));
            let mut sections = comparison.each(progress, |blobs, row| row.section(blobs, &prefix, &used))?;
            let mut of_git = Vec::new();
            add_repositories(&site, &comparison, 0, &mut of_git)?;
            sections.extend(of_git.into_iter().map(|file| Section { file, bytes: Err("repository") }));
            let named = named_exactly(comparison);
            Ok(move |engine: &Engine| {
                engine.guard_secrets_among(sections.iter_mut().map(|own| &mut own.file), &named, |_| true);
                let (mut all, mut files, mut omitted) = (Vec::new(), 0, Vec::new());
                for Section { file, bytes } in sections {
                    let is_named = file
                        .old_path
                        .iter()
                        .chain([&file.path])
                        .any(|own| named.contains(&path::from_text(own)));
                    let reason = match bytes {
                        Err(reason) => reason,
                        Ok(_) if file.secret.is_some() && !is_named => "secret",
                        Ok(bytes) if (all.len() + bytes.len()) as u64 > LARGEST_PATCH => "too-large",
                        Ok(bytes) => {
                            files += u64::from(!bytes.is_empty());
                            all.extend(bytes);
                            continue;
                        }
                    };
                    omitted.push(Skipped { path: file.path, reason: reason.into() });
                }
                Patch { base64: BASE64_STANDARD.encode(&all), bytes: all.len() as u64, files, omitted }
            })
        })
    }

    pub fn rejections(&mut self, request: &RejectionsRequest) -> Result<Job<Rejections>> {
        let now = self.now_or_last_seen()?;
        let comparison = |(point, hunks): (&Point, &[Rejected])| {
            let paths: HashSet<_> = hunks.iter().map(|hunk| path::from_text(&hunk.path)).collect();
            Ok(Comparison {
                objects: self.store.objects.in_view(Scopes::ALL),
                changes: point.changes_of(None)?,
                now,
                is_net: false,
                undone: HashMap::new(),
                paths: Some(paths.into()),
            })
        };
        let comparisons = self.timeline.state.rejections(&request.restores).into_iter().map(comparison);
        let comparisons = comparisons.collect::<Result<Vec<_>>>()?;
        job(move |progress| {
            let mut places = Vec::new();
            for comparison in comparisons {
                places.extend(comparison.each(progress, |_, row| Ok(row.places()))?.into_iter().flatten());
            }
            places.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
            places.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
            Ok(move |_: &Engine| Rejections { places })
        })
    }

    pub fn mark_reviewed(&mut self, MarkReviewed { session, files }: MarkReviewed) -> Result<()> {
        // A stamp from the future would outlast the agent's next change.
        let latest = self.timeline.state.next_order.saturating_sub(1);
        let mark = |(text, stamp): (String, Option<u64>)| {
            Ok((path::to_text(&self.row_path(&text)?), stamp.map(|stamp| stamp.min(latest))))
        };
        let files = files.into_iter().map(mark).collect::<Result<_>>()?;
        self.timeline.append(vec![Record::Reviewed { session, files }])
    }
}
