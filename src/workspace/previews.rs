//! Previews, and the tokens that stand for them.

use std::collections::HashSet;

use super::Engine;
use super::snapshots::{Purpose, Take, require_word};
use crate::api::{
    CallKind, CheckpointPreviewRequest, Choices, Diff, Preview, PreviewDiffRequest, PreviewRequest, Warning,
};
use crate::error::{Code, Result};
use crate::os;
use crate::path::{self, RelPath};
use crate::plan::{self, History, Plan};
use crate::scan::Needs;
use crate::store::snapshot::Browser;
use crate::store::{Oid, Snapshot};
use crate::timeline::{OwnedChange, Record, Selection};

/// Beyond this many live tokens, or rows in them all, the oldest expire early.
const MOST_TICKETS: usize = 256;
const MOST_TICKET_ROWS: usize = 100_000;
/// A command that ran this long gave a person time to edit beside it.
const LONG_COMMAND_MS: u64 = 10_000;

pub struct Ticket {
    session: Option<String>,
    expires: u64,
    /// The snapshot that the plan was made on.
    pub base: Oid,
    pub plan: Plan,
}

impl Engine {
    pub fn preview(&mut self, request: PreviewRequest, choices: Choices) -> Result<Preview> {
        let select = |engine: &Self| match (&request.undo, &request.to) {
            (None, Some(id)) => engine.known(id).map(Selection::Exactly),
            (Some(changes), None) => {
                let known = changes.iter().map(|change| {
                    Ok(OwnedChange::whole(0, engine.known(&change.before)?, engine.known(&change.after)?))
                });
                known.collect::<Result<_>>().map(Selection::Undo)
            }
            _ => Err(Code::BadRequest.error("preview needs either undo or to.")),
        };
        self.issue(select, choices, None)
    }

    pub fn preview_checkpoints(
        &mut self,
        request: CheckpointPreviewRequest,
        choices: Choices,
    ) -> Result<Preview> {
        self.notice_crashes()?;
        let select = |engine: &Self| match (&request.undo, request.from_turn, &request.to) {
            (None, None, Some(id)) => engine.known(id).map(Selection::Exactly),
            (Some(_), None, None) | (None, Some(_), None) => engine.timeline.state.select(&request),
            _ => {
                Err(Code::BadRequest.error("previewCheckpoints needs exactly one of undo, fromTurn and to."))
            }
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
        let request = self.plan_request(choices)?;
        // The snapshot of now may need room, which must not come from what is about to be undone.
        self.in_use = select(self)?.snapshots().collect();
        let take = Take { purpose: Purpose::Undo, ..Take::default() };
        let mut base = self.take(take)?;
        // That snapshot may have given a running call more changes.
        let selection = select(self)?;
        self.in_use.extend(selection.snapshots());
        let changes = match selection {
            Selection::Undo(changes) => changes,
            Selection::Exactly(target) => vec![OwnedChange::whole(0, target, base)],
        };
        let history = History::of(&self.store.objects, &changes)?;
        let mut needs = Needs::default();
        let (plan, now) = loop {
            let now = Snapshot::read(&self.store.objects, base)?;
            let plan = plan::plan(&self.store.objects, &history, now.root, &request)?;
            if !needs.absorb(&plan.needs) {
                break (plan, now);
            }
            base = self.take(Take { needs: Some(&needs), ..take })?;
        };
        self.require_real_paths(&request, &history, &now)?;

        let expires = os::now_ms().saturating_add(self.settings.preview_ttl_ms);
        let needed = self.in_use.drain().chain([base]).collect();
        self.lease(needed, expires)?;
        let files = plan.rows.iter().map(|row| row.file.clone()).collect();
        let warnings = self.warnings(&changes, &history, &now)?;
        let token = format!("p{:015x}", os::random() >> 4);
        self.expire_tickets();
        self.tickets.insert(token.clone(), Ticket { session, expires, base, plan });
        Ok(Preview { token, files, warnings })
    }

    fn plan_request(&self, choices: Choices) -> Result<plan::Request> {
        let resolve =
            choices.resolve.into_iter().flatten().map(|(text, how)| Ok((self.root.relative(&text)?, how)));
        Ok(plan::Request {
            paths: choices.paths.map(|paths| self.root.relative_set(&paths)).transpose()?,
            skip: self.root.relative_set(&choices.skip.unwrap_or_default())?,
            also: self.root.relative_set(&choices.also.unwrap_or_default())?,
            resolve: resolve.collect::<Result<_>>()?,
            keep_conflicts: choices.keep_conflicts == Some(true),
            counts: choices.counts == Some(true),
            may_merge: self.settings.merge,
            max_file_bytes: self.settings.max_file_bytes,
            folds_case: self.volume.folds_case,
        })
    }

    /// A mistyped path must not pass for one with nothing to undo.
    fn require_real_paths(&self, request: &plan::Request, history: &History, now: &Snapshot) -> Result<()> {
        let named =
            request.paths.iter().flatten().chain(request.resolve.keys()).filter(|_| !request.keep_conflicts);
        let mut browsers: Vec<_> =
            history.ends.iter().chain([now]).map(|end| Browser::new(&self.store.objects, end.root)).collect();
        for path in named.filter(|path: &&RelPath| !history.chains.contains_key(*path)) {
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

    fn warnings(&self, changes: &[OwnedChange], history: &History, now: &Snapshot) -> Result<Vec<Warning>> {
        let moved = history.ends.first().is_some_and(|before| before.head != now.head);
        let mut calls = changes.iter().filter_map(|change| change.call.as_ref());
        let long = calls.any(|call| call.kind == CallKind::Shell && call.ms >= LONG_COMMAND_MS);
        let possible = [
            (
                moved,
                "HEAD_MOVED",
                "The repository's HEAD has moved since. Files go back, but commits and branches stay.",
            ),
            (
                self.scanner.is_merging()?,
                "MERGE_IN_PROGRESS",
                "The repository is in a merge or rebase, which stays under way.",
            ),
            (
                long,
                "LONG_COMMAND",
                "A command ran for a while. Anything edited by hand meanwhile counts as its work.",
            ),
        ];
        Ok(possible
            .into_iter()
            .filter(|(holds, ..)| *holds)
            .map(|(_, code, message)| Warning::new(code, message))
            .collect())
    }

    fn expire_tickets(&mut self) {
        let mut live: Vec<_> =
            self.tickets.drain().filter(|(_, ticket)| ticket.expires > os::now_ms()).collect();
        live.sort_by_key(|(_, ticket)| std::cmp::Reverse(ticket.expires));
        let mut rows = 0;
        let fits = |(_, ticket): &(String, Ticket)| {
            let before = rows;
            rows += ticket.plan.rows.len();
            before < MOST_TICKET_ROWS
        };
        self.tickets = live.into_iter().take(MOST_TICKETS).take_while(fits).collect();
    }

    /// A token that was issued to a session is no good in another.
    pub(super) fn ticket(&self, token: &str, session: Option<&String>) -> Result<&Ticket> {
        require_word("token", token)?;
        let usable = |ticket: &&Ticket| {
            ticket.expires > os::now_ms() && (ticket.session.is_none() || ticket.session.as_ref() == session)
        };
        self.tickets.get(token).filter(usable).ok_or_else(|| {
            Code::PreviewExpired.error(format!(
                "The preview {token:?} has been used, has expired or is not this session's. Preview again."
            ))
        })
    }

    pub fn preview_diff(&mut self, request: PreviewDiffRequest) -> Result<Diff> {
        let (ticket, paths) =
            (self.ticket(&request.token, request.session.as_ref())?, self.root.relative_set(&request.paths)?);
        Ok(Diff { files: ticket.plan.patches(&self.store.objects, &paths, self.settings.max_diff_chars)? })
    }
}
