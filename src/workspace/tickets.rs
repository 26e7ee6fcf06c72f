//! The tokens that stand for previews.

use super::Engine;
use super::snapshots::require_word;
use crate::error::{Code, Result};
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
    pub undid: Undid,
    /// The workspace's own folder had been deleted.
    pub makes_root: bool,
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
        self.tickets.get(token).filter(usable).ok_or_else(|| {
            Code::PreviewExpired.error(format!(
                "The preview {token:?} has been used, has expired or is not this session's. Preview again."
            ))
        })
    }
}
