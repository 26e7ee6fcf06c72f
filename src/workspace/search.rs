//! Lists a timeline, or the part of it that matches a search.

use super::Engine;
use crate::api::{self, TimelineRequest};
use crate::error::Result;
use crate::timeline::Point;

impl Engine {
    pub fn timeline(&mut self, request: TimelineRequest) -> Result<api::Timeline> {
        // A store that cannot be written can still be listed, with its crashed turns shown as open.
        let _ = self.notice_crashes();
        let state = &self.timeline.state;
        let (points, total): (Box<dyn DoubleEndedIterator<Item = &Point>>, _) = match &request.session {
            Some(session) => (Box::new(state.of_session(session)), state.count_of_session(session) as u64),
            None => (Box::new(state.points.values()), state.points.len() as u64),
        };
        let newest = points.rev().take(request.limit.unwrap_or(total) as usize);
        let ids: Vec<String> = newest.map(|point| point.checkpoint.id.clone()).collect();
        let checkpoints =
            ids.iter().map(|id| self.present(id, request.all_files == Some(true))).collect::<Result<_>>()?;
        Ok(api::Timeline { checkpoints, total })
    }
}
