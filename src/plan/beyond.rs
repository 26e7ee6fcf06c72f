//! What a history looks like with every scope, for a caller who asked for fewer. Nothing that a scope can bring
//! back may be called lost.

use std::collections::BTreeMap;

use super::databases::are_same;
use super::history::History;
use super::request::Request;
use super::rows::{Row, RowKind, Side, Table};
use super::{Plan, PlannedRow};
use crate::api::{FileState, Scope};
use crate::error::Result;
use crate::path::{self, RelPath};
use crate::store::folder::alike;
use crate::store::{Browser, FolderId, Objects};

#[derive(Clone)]
struct Finding {
    /// The scope with which it can go back.
    scope: Option<Scope>,
    is_lost: bool,
    /// If it is yet to go back, the positions of its changes.
    pending: Vec<usize>,
}

pub struct Beyond(BTreeMap<RelPath, Finding>);

impl Beyond {
    /// `objects` and `history` have all scopes in view. With a `request`, it also finds what is still to be undone.
    pub fn of(
        objects: &Objects,
        history: &History,
        now: FolderId,
        request: Option<&Request>,
    ) -> Result<Self> {
        let (table, mut now) = (Table::new(objects, history, now)?, Browser::new(objects, now));
        let mut is_pending = |row: &Row, request: &Request| -> Result<bool> {
            let mut is_back = true;
            for side in row.sides() {
                let entry =
                    request.outside.get(side.path).map_or_else(|| now.get(side.path), |entry| Ok(*entry))?;
                is_back &= alike(entry, side.chain.before());
            }
            if let RowKind::Database(database) = row.kind {
                is_back = are_same(database.now, database.before);
            }
            let is_barred = request.confined && row.standing().scope == Some(Scope::Outside);
            Ok(!is_back && !is_barred && request.selects(row) && request.asks(row).is_none())
        };
        let mut found = BTreeMap::new();
        for row in table.rows() {
            let is_lost = row.is_lost() || row.lacks_large(objects);
            let scope = row.standing().scope.filter(|_| !is_lost && row.uncovered().is_none());
            let is_pending =
                request.filter(|_| scope.is_some()).map_or(Ok(false), |request| is_pending(&row, request))?;
            for Side { path, chain } in row.sides() {
                let pending = if is_pending { chain.changes.clone() } else { Vec::new() };
                found.insert(path.to_vec(), Finding { scope, is_lost, pending });
            }
        }
        for (path, chain) in history.chains.iter().filter(|(_, chain)| chain.standing.is_remade) {
            let has_rows_inside = path::below(&found, path).any(|(_, inner)| inner.scope.is_some());
            let is_inside = path::ancestors(path)
                .filter_map(|folder| history.chains.get(folder))
                .any(|above| above.standing.was_ignored);
            let is_lost = chain.lost && !has_rows_inside && !is_inside;
            found.entry(path.clone()).or_insert(Finding { scope: None, is_lost, pending: Vec::new() });
        }
        Ok(Self(found))
    }

    fn at(&self, path: &[u8]) -> impl Iterator<Item = &Finding> {
        self.0.get(path).into_iter().chain(path::below(&self.0, path).map(|(_, finding)| finding))
    }

    /// The scope with which this uncovered file or folder can go back.
    pub fn scope_of(&self, path: &str) -> Option<Scope> {
        self.at(&path::from_text(path)).find_map(|finding| finding.scope)
    }

    /// Corrects the plan's uncovered rows, and returns what more could go back, by path.
    pub fn correct(&self, plan: &mut Plan, request: &Request) -> Vec<(Scope, &RelPath)> {
        for PlannedRow { file, .. } in &mut plan.rows {
            let path = path::from_text(&file.path);
            if file.state == FileState::Uncovered {
                file.scope =
                    self.scope_of(&file.path).filter(|scope| !request.scopes.has(*scope)).or(file.scope);
            }
            let sides = [Some(path), file.old_path.as_deref().map(path::from_text)];
            file.lost = file
                .lost
                .filter(|_| sides.iter().flatten().any(|path| self.at(path).any(|finding| finding.is_lost)));
        }
        let mut more = Vec::new();
        for (path, Finding { scope, pending, .. }) in
            self.0.iter().filter(|(_, finding)| !finding.pending.is_empty())
        {
            if let Some(scope) = scope.filter(|scope| !request.scopes.has(*scope)) {
                plan.left_beyond.extend(pending);
                more.push((scope, path));
            }
        }
        more
    }
}
