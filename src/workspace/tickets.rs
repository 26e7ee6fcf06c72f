//! The one table of tokens. Each stands for a preview, and may carry its caller's own JSON.

use super::snapshots::require_word;
use super::{Engine, notes};
use crate::api::sessions::{CheckpointPreview, Obstacle, Outcome, Recall};
use crate::api::{Guard, Hold, NewHold, PreviewFile, RestoreRequest, Restored};
use crate::error::{Code, Error, Result};
use crate::os;
use crate::plan::Plan;
use crate::store::Oid;
use crate::timeline::summary::Undid;

/// Beyond this many live tokens, or rows or merged text in them all, the oldest expire early.
const MOST_TICKETS: usize = 256;
const MOST_TICKET_ROWS: usize = 100_000;
const MOST_TICKET_BYTES: usize = 64 << 20;

pub struct Ticket {
    pub session: Option<String>,
    pub expires: u64,
    /// The snapshot that the plan was made on.
    pub base: Oid,
    pub plan: Plan,
    pub git: crate::repository::Undo,
    pub undid: Undid,
    /// The workspace's own folder had been deleted.
    pub makes_root: bool,
    /// Its purpose, and the reply that it came with.
    pub kept: Option<(String, Box<CheckpointPreview>)>,
}

fn expired(token: &str) -> Error {
    Code::PreviewExpired.error(format!(
        "The preview {token:?} has been used, has expired or is not this session's. Preview again."
    ))
}

impl Engine {
    pub(super) fn issue_token(&mut self, ticket: Ticket) -> String {
        let token = format!("p{:015x}", os::random() >> 4);
        self.expire_tickets();
        self.tickets.insert(token.clone(), ticket);
        token
    }

    fn expire_tickets(&mut self) {
        let mut live: Vec<_> =
            self.tickets.drain().filter(|(_, ticket)| ticket.expires > os::now_ms()).collect();
        live.sort_by_key(|(_, ticket)| std::cmp::Reverse(ticket.expires));
        let (mut rows, mut bytes) = (0, 0);
        let fits = |(_, ticket): &(String, Ticket)| {
            let had_room = rows < MOST_TICKET_ROWS && bytes < MOST_TICKET_BYTES;
            rows += ticket.plan.rows.len();
            bytes += ticket.plan.merged.values().map(Vec::len).sum::<usize>();
            had_room
        };
        self.tickets = live.into_iter().take(MOST_TICKETS).take_while(fits).collect();
    }

    /// A token that was issued to a session is no good in another.
    pub(super) fn ticket(&self, token: &str, session: Option<&String>) -> Result<&Ticket> {
        require_word("token", token)?;
        let usable = |ticket: &&Ticket| {
            ticket.expires > os::now_ms() && (ticket.session.is_none() || ticket.session.as_ref() == session)
        };
        self.tickets.get(token).filter(usable).ok_or_else(|| expired(token))
    }

    pub fn recall(&mut self, Recall { token, session, purpose }: Recall) -> Result<CheckpointPreview> {
        match &self.ticket(&token, Some(&session))?.kept {
            Some((own, preview)) if *own == purpose => self.with_obstacles(CheckpointPreview::clone(preview)),
            _ => Err(expired(&token)),
        }
    }

    /// Adds what would refuse its restore, so that a caller can give up before it has stopped anyone's work.
    pub(super) fn with_obstacles(&mut self, preview: CheckpointPreview) -> Result<CheckpointPreview> {
        let conflicts =
            self.tickets.get(&preview.token).map_or(Ok(()), |ticket| ticket.plan.refuse_conflicts());
        let obstacle =
            self.require_recovered().and(conflicts).err().map(|Error { code, message, path, .. }| Obstacle {
                code: serde_json::json!(code).as_str().unwrap_or_default().into(),
                message,
                path,
            });
        Ok(CheckpointPreview { obstacle, elsewhere: self.sessions_elsewhere()?, ..preview })
    }

    /// Checks, restores and records, with all that the token carries.
    pub fn redeem(&mut self, mut request: RestoreRequest, guard: Guard) -> Result<Restored> {
        let (token, mut record) = (&request.token, request.record.as_mut());
        let ticket = self.tickets.get(token);
        let kept = ticket.and_then(|ticket| ticket.kept.as_ref());
        let purpose = record.as_ref().and_then(|record| record.purpose.as_ref());
        if ticket.is_some() && kept.map(|(own, _)| own) != purpose {
            return Err(expired(token));
        }
        let is_notable =
            |file: &&PreviewFile| file.left_alone.or(file.lost) == Some(true) || file.scope.is_some();
        let outcome = ticket.zip(kept).map(|(ticket, (_, preview))| Outcome {
            notable: preview.files.iter().filter(is_notable).cloned().collect(),
            warnings: preview.warnings.clone(),
            ..notes::outcome(&ticket.undid, preview.note.clone())
        });
        if let Some(record) = record.as_mut().filter(|record| record.data.is_none()) {
            record.data = kept.and_then(|(_, preview)| preview.note.clone());
        }
        let hold = record.and_then(|record| Some((record.session.clone(), record.hold.clone()?)));
        let restored = self.restore(request, guard)?;
        // With nothing to write there is no checkpoint for the hold to be recorded with.
        if let (None, Some((session, NewHold { checkpoints, from_turn }))) = (&restored.checkpoint, hold) {
            self.hold(Hold { session, checkpoints, from_turn })?;
        }
        Ok(Restored { outcome, ..restored })
    }
}
