//! Previews: a snapshot of now, and a plan on top of it.

use std::collections::{HashMap, HashSet};

use super::snapshots::{Purpose, Take};
use super::tickets::Ticket;
use super::{Engine, advice, authors, git_moves};
use crate::api::authors::Watch;
use crate::api::review::Display;
use crate::api::{
    CallKind, CheckpointKind, CheckpointPreviewRequest, Choices, Diff, Preview, PreviewDiffRequest,
    PreviewRequest, Scope, Scopes, Warning,
};
use crate::error::{Code, Result};
use crate::os::{self, Holder};
use crate::path::{self, RelPath};
use crate::plan::{self, Beyond, History, Plan, PlannedRow};
use crate::repository::Undo;
use crate::scan::Needs;
use crate::store::{Browser, FolderId, Objects, Oid, Snapshot, outside};
use crate::timeline::summary::Undid;
use crate::timeline::{OwnedChange, Record, Selection, Share};
use crate::{review, sqlite};

/// A command that ran this long gave a person time to edit beside it.
const LONG_COMMAND_MS: u64 = 10_000;
/// Fewer files are scanned in less time than a second preview takes.
const QUICK_FROM_FILES: u64 = 5_000;
/// How many of the hunks that a restore undoes are kept with its checkpoint.
const LISTED_HUNKS: usize = 100;

/// All that an exact restore of one file may look at. Under another name, `selection_history` puts it in.
fn share_of_file([old, new]: &[RelPath; 2]) -> Share {
    let paths = sqlite::family(new).into_iter().chain(path::ancestors(new).map(<[u8]>::to_vec));
    Share::Only(paths.filter(|_| old == new).map(|path| path::to_text(&path)).collect())
}

fn selection_history(objects: &Objects, selection: &Selection) -> Result<History> {
    let mut history = History::of(objects, &selection.changes)?;
    if selection.is_exact {
        history.advise_against_outside();
    }
    if let (Some([old, new]), [change]) = (&selection.file, &selection.changes[..])
        && old != new
    {
        // Under another name it would lose its own log, or be read with the one that is there.
        for (snapshot, path) in [(change.before, old), (change.before, new), (change.after, new)] {
            if plan::has_companions(objects, Snapshot::read_root(objects, snapshot)?, path)? {
                let name = path::quoted(path);
                let message =
                    format!("{name} is a database with a log, so it comes back only under its own name.");
                return Err(Code::BadRequest.error(message).at(path));
            }
        }
        let entries = [
            review::find(objects, change.before, old)?.entry,
            review::find(objects, change.after, new)?.entry,
        ];
        history.transplant(objects, new.clone(), entries)?;
    }
    Ok(history)
}

impl Engine {
    pub fn preview(&mut self, request: PreviewRequest, choices: Choices) -> Result<Preview> {
        let select = |engine: &Self| match (&request.undo, &request.to) {
            (None, Some(id)) => engine.known(id).map(Selection::exactly),
            (Some(changes), None) => {
                let known = changes.iter().map(|change| {
                    Ok(OwnedChange::whole(0, engine.known(&change.before)?, engine.known(&change.after)?))
                });
                known.collect::<Result<_>>().map(Selection::of)
            }
            _ => Err(Code::BadRequest.error("preview needs either undo or to.")),
        };
        self.issue(select, choices, None)
    }

    pub fn preview_checkpoints(
        &mut self,
        request: CheckpointPreviewRequest,
        mut choices: Choices,
    ) -> Result<Preview> {
        self.notice_crashes()?;
        let CheckpointPreviewRequest { undo, from_turn, to, between, version, .. } = &request;
        let is_net = request.net == Some(true);
        let ways =
            [undo.is_some(), from_turn.is_some(), to.is_some(), is_net, between.is_some(), version.is_some()];
        if ways.into_iter().filter(|is_given| *is_given).count() != 1 {
            let message =
                "previewCheckpoints needs exactly one of undo, fromTurn, to, net, between and version.";
            return Err(Code::BadRequest.error(message));
        }
        let span = between.as_ref().map(|span| self.span(&span.from, span.to.as_deref())).transpose()?;
        let file = version.as_ref().map(|version| self.wanted_version(version)).transpose()?;
        if let Some((_, [_, name])) = &file {
            choices.paths = Some(vec![path::to_text(name)]);
        }
        let select = |engine: &Self| match (to, &span, &file) {
            (Some(id), ..) => engine.known(id).map(Selection::exactly),
            (_, Some(change), _) => Ok(Selection::of(vec![change.clone()])),
            (.., Some((at, names))) => Ok(Selection { file: Some(names.clone()), ..Selection::exactly(*at) }),
            _ if is_net => engine.timeline.state.net_of(&request.session),
            _ => engine.timeline.state.select(&request),
        };
        self.issue(
            select,
            Choices { counts: choices.counts.or(Some(true)), ..choices },
            Some(request.session.clone()),
        )
    }

    fn lease(&mut self, snapshots: HashSet<Oid>, until: u64) -> Result<()> {
        self.timeline
            .append_unsynced(vec![Record::Lease { snapshots: snapshots.into_iter().collect(), until }])
    }

    fn issue(
        &mut self,
        select: impl Fn(&Self) -> Result<Selection>,
        choices: Choices,
        session: Option<String>,
    ) -> Result<Preview> {
        let quick = choices.quick == Some(true) && self.scanner.file_count() >= QUICK_FROM_FILES;
        let mut request = self.plan_request(choices)?;
        // The snapshot of now may need room, which must not come from what is about to be undone.
        self.in_use = select(self)?.snapshots().collect();
        let whole = match self.take(Take { quick, purpose: Purpose::Undo, ..Take::default() }) {
            Err(error) if error.code == Code::LimitExceeded => None,
            taken => Some(taken?),
        };
        let is_unconfirmed = quick && self.scanner.was_quick;
        // That snapshot may have given a running call more changes.
        let mut selection = select(self)?;
        self.in_use.extend(selection.snapshots());
        if selection.is_net {
            let by_turns = selection.changes.iter().enumerate().filter(|(_, change)| !change.by_restore);
            request.changed_by = Some(by_turns.map(|(position, _)| position).collect());
        }
        let (mut history, mut needs, plain) = self.look_back(&mut selection, whole, request.scopes)?;
        let mut base = plain;
        needs.reveal.extend(history.hidden_files().cloned());
        if !needs.reveal.is_empty() {
            base = self.take_for_preview(&needs)?;
            history.reveal(
                &self.store.objects.in_view(request.scopes),
                [self.root_of(plain)?, self.root_of(base)?],
                !selection.is_exact,
            )?;
        }
        let (mut plan, now) = loop {
            let now = Snapshot::read(&self.store.objects, base)?;
            request.mounts = self.scanner.mounts.iter().cloned().collect();
            request.in_use = self.databases_in_use(history.chains.keys());
            request.outside = outside::read(&self.store.objects, now.annex.outside)?;
            let plan = plan::plan(&self.store.objects.in_view(request.scopes), &history, now.root, &request)?;
            if !needs.absorb(&plan.needs) {
                break (plan, now);
            }
            base = self.take_for_preview(&needs)?;
        };

        plan.refuse_stale_hunks()?;

        for PlannedRow { file, .. } in &mut plan.rows {
            file.by =
                authors::author_of(&history, &selection.changes, [Some(&file.path), file.old_path.as_ref()]);
        }
        let mut pending = self.look_beyond(&selection, &history, &mut plan, &request, now.root)?;
        let (site, objects) = (&self.repositories.site, &self.store.objects);
        let points = selection.points.iter().filter_map(|id| self.timeline.state.get(id));
        let by_agent = points.filter(|_| selection.is_exact).map(|point| point.changes_of(None));
        let mut by_agent = by_agent.collect::<Result<Vec<_>>>()?.concat();
        by_agent.sort_by_key(|change| change.order);
        let by_agent = Some(&by_agent[..]).filter(|_| selection.is_exact && session.is_some());
        let git =
            Undo::join(site, objects, (&selection.changes, by_agent), &now, &request, (&mut plan, &history))?;
        self.require_real_paths(&request, &history, &now, &git)?;

        pending.extend(git.pending.iter().map(|path| (Scope::Repository, path.clone())));
        let pending: Vec<_> = pending.iter().map(|(scope, path)| (*scope, path)).collect();
        let mut advice: Vec<_> =
            advice::other_scopes(&pending).into_iter().chain(git.warnings.clone()).collect();
        advice.extend(self.left_to_do(&history, &plan));
        advice.extend(self.moved_warning());

        let files = plan.rows.iter().map(|row| row.file.clone()).collect();
        let warnings = [self.warnings(&selection, &now, &git)?, advice].concat();
        if is_unconfirmed {
            return Ok(Preview { token: String::new(), files, warnings });
        }
        let expires = os::now_ms().saturating_add(self.settings.preview_ttl_ms);
        let needed = self.in_use.drain().chain([base]).collect();
        self.lease(needed, expires)?;
        let undid = self.undid(&selection, &history, (&plan, &git), now.root)?;
        let token = self.issue_token(Ticket {
            session,
            expires,
            base,
            plan,
            git,
            undid,
            makes_root: self.scanner.is_deleted,
            kept: None,
        });
        Ok(Preview { token, files, warnings })
    }

    /// Takes back the word `lost` from what another scope has kept, and returns what more could go back.
    fn look_beyond(
        &self,
        selection: &Selection,
        history: &History,
        plan: &mut Plan,
        request: &plan::Request,
        now: FolderId,
    ) -> Result<Vec<(Scope, RelPath)>> {
        if request.scopes == Scopes::ALL || !history.differs_aside {
            return Ok(Vec::new());
        }
        let objects = &self.store.objects.in_view(Scopes::ALL);
        let beyond = Beyond::of(objects, &selection_history(objects, selection)?, now, Some(request))?;
        Ok(beyond.correct(plan, request).into_iter().map(|(scope, path)| (scope, path.clone())).collect())
    }

    fn root_of(&self, snapshot: Oid) -> Result<FolderId> {
        Ok(Snapshot::read(&self.store.objects, snapshot)?.root)
    }

    fn take_for_preview(&mut self, needs: &Needs) -> Result<Oid> {
        self.take(Take { purpose: Purpose::Rescue, needs: Some(needs), ..Take::default() })
    }

    /// The selection's history, and a snapshot to plan it on. Where the limits have refused a `whole` one, an undo
    /// makes do with the paths that it concerns, and an exact restore passes over the limits.
    fn look_back(
        &mut self,
        selection: &mut Selection,
        whole: Option<Oid>,
        view: Scopes,
    ) -> Result<(History, Needs, Oid)> {
        let mut needs = Needs::default();
        if let Some(target) = selection.start.filter(|_| selection.is_exact) {
            let now = whole.map_or_else(|| self.take_for_preview(&needs), Ok)?;
            let share = selection.file.as_ref().map_or(Share::All, share_of_file);
            selection.changes = vec![OwnedChange { share, ..OwnedChange::whole(0, target, now) }];
            return Ok((selection_history(&self.store.objects.in_view(view), selection)?, needs, now));
        }
        let history = selection_history(&self.store.objects.in_view(view), selection)?;
        needs.only =
            whole.is_none().then(|| history.chains.keys().flat_map(|path| sqlite::family(path)).collect());
        let now = whole.map_or_else(|| self.take_for_preview(&needs), Ok)?;
        Ok((history, needs, now))
    }

    /// The databases that these paths are, or are logs of, and that some process has open.
    pub(super) fn databases_in_use<'a>(
        &mut self,
        paths: impl Iterator<Item = &'a RelPath>,
    ) -> HashMap<RelPath, Holder> {
        let mut found = HashMap::new();
        for path in paths.map(|path| sqlite::owner_of(path).unwrap_or(path)) {
            if self.has_database(path)
                && let Some(holder) = os::holder_of(&self.root.path.join(os::from_bytes(path)))
            {
                found.insert(path.to_vec(), holder);
            }
        }
        found
    }

    /// Which of the selection's checkpoints the plan takes back, and whether it leaves any of their work.
    fn undid(
        &self,
        selection: &Selection,
        history: &History,
        (plan, git): (&Plan, &Undo),
        now: FolderId,
    ) -> Result<Undid> {
        let objects = &self.store.objects.in_view(plan.view);
        let points: Vec<_> = selection.points.iter().filter_map(|id| self.timeline.state.get(id)).collect();
        let mut changes =
            points.iter().map(|point| point.changes_of(None)).collect::<Result<Vec<_>>>()?.concat();
        changes.sort_by_key(|change| change.order);
        let is_one_call =
            !selection.is_exact && !points.is_empty() && changes.len() != selection.changes.len();
        let mut reach = match is_one_call {
            true => plan.reach(objects, &History::of(objects, &changes)?, now, false)?,
            false => plan.reach(objects, history, now, true)?,
        };
        git.extend_reach(
            &self.store.objects,
            if is_one_call { &changes } else { &selection.changes },
            &mut reach,
        )?;
        let hunks: Vec<_> = plan.rejected().take(LISTED_HUNKS).cloned().collect();
        let mut undid = Undid { hunks: (!hunks.is_empty()).then_some(hunks), ..Undid::default() };
        for point in points.into_iter().filter(|point| !point.changes.is_empty()) {
            let own = point
                .changes
                .iter()
                .filter_map(|own| changes.binary_search_by_key(&own.order, |change| change.order).ok());
            let own: Vec<usize> = if selection.is_exact { vec![0] } else { own.collect() };
            let is_taken = own.iter().any(|position| reach.taken.contains(position));
            // Each undo from a session's changes can be taken back alone, so none speaks for another.
            if selection.is_net && (!is_taken || point.checkpoint.kind == CheckpointKind::Restore) {
                continue;
            }
            if !own.iter().any(|position| reach.left.contains(position)) {
                undid.wholly.push(point.checkpoint.id.clone());
            } else if is_taken {
                undid.partly.push(point.checkpoint.id.clone());
            }
        }
        Ok(undid)
    }

    fn plan_request(&self, choices: Choices) -> Result<plan::Request> {
        let resolve =
            choices.resolve.into_iter().flatten().map(|(text, how)| Ok((self.row_path(&text)?, how)));
        let (mut skip, mut hunks) = (self.row_paths(&choices.skip.unwrap_or_default())?, HashMap::new());
        for (text, ids) in choices.hunks.into_iter().flatten() {
            match ids.is_empty() {
                true => _ = skip.insert(self.row_path(&text)?),
                false => _ = hunks.insert(self.row_path(&text)?, ids.into_iter().collect()),
            }
        }
        Ok(plan::Request {
            paths: choices.paths.map(|paths| self.row_paths(&paths)).transpose()?.map(Into::into),
            changed_by: None,
            skip,
            hunks,
            undone: self.undone_hunks(),
            also: self.row_paths(&choices.also.unwrap_or_default())?,
            scopes: choices.scopes.into_iter().flatten().collect(),
            confined: choices.confined == Some(true),
            resolve: resolve.collect::<Result<_>>()?,
            keep_conflicts: choices.keep_conflicts == Some(true),
            counts: choices.counts == Some(true),
            may_merge: self.settings.merge,
            max_file_bytes: self.settings.max_file_bytes,
            folds_case: self.volume.folds_case,
            progress: self.progress.clone(),
            mounts: HashSet::new(),
            outside: Default::default(),
            in_use: HashMap::new(),
        })
    }

    /// A mistyped path must not pass for one with nothing to undo.
    fn require_real_paths(
        &self,
        request: &plan::Request,
        history: &History,
        now: &Snapshot,
        git: &Undo,
    ) -> Result<()> {
        let named = request
            .paths
            .iter()
            .flat_map(|named| &named.paths)
            .chain(request.resolve.keys())
            .filter(|path| !request.keep_conflicts && !git.paths.contains(*path));
        let objects = &self.store.objects.in_view(request.scopes);
        let mut browsers: Vec<_> =
            history.ends().chain([now.root]).map(|end| Browser::new(objects, end)).collect();
        for path in
            named.filter(|path: &&RelPath| !history.chains.contains_key(*path) && !outside::is_outside(path))
        {
            let found: Vec<_> =
                browsers.iter_mut().map(|browser| browser.get(path)).collect::<Result<_>>()?;
            if found.iter().all(Option::is_none) {
                let hint = if path.contains(&b'\\') { " Folders are separated by /." } else { "" };
                let message =
                    format!("There is no {} in these changes or in the workspace.{hint}", path::quoted(path));
                return Err(Code::BadRequest.error(message).at(path));
            }
        }
        Ok(())
    }

    fn warnings(&self, selection: &Selection, now: &Snapshot, git: &Undo) -> Result<Vec<Warning>> {
        let start = selection.start.filter(|_| selection.file.is_none());
        let start = start.map(|id| Snapshot::read(&self.store.objects, id)).transpose()?;
        let (after, is_merging) = match &git.after {
            Some((state, is_merging)) => (state, *is_merging),
            None => (&now.git, self.scanner.is_merging()?),
        };
        let moved = start.and_then(|start| git_moves::between(&start.git, after));
        let mut calls = selection
            .changes
            .iter()
            .filter(|change| change.watch != Some(Watch::Close))
            .filter_map(|change| change.call.as_ref());
        let long = calls.any(|call| call.kind == CallKind::Shell && call.ms >= LONG_COMMAND_MS);
        let possible = [
            (
                is_merging,
                "MERGE_IN_PROGRESS",
                "The repository is in a merge or rebase, which stays under way.",
            ),
            (
                long,
                "LONG_COMMAND",
                "A command ran for a while. Anything edited by hand meanwhile may count as its work.",
            ),
        ];
        let others = possible.into_iter().filter(|(holds, ..)| *holds);
        Ok(moved.into_iter().chain(others.map(|(_, code, message)| Warning::new(code, message))).collect())
    }

    pub fn preview_diff(&mut self, request: PreviewDiffRequest, display: Display) -> Result<Diff> {
        let (ticket, paths) =
            (self.ticket(&request.token, request.session.as_ref())?, self.row_paths(&request.paths)?);
        let showing = self.showing(&display)?;
        let mut files = ticket.plan.patches(&self.store.objects, &paths, showing, &self.progress)?;
        self.guard_secrets(&mut files, &paths);
        Undo::label(&ticket.plan, &mut files);
        Ok(Diff { files })
    }
}
