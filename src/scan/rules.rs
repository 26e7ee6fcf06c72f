//! What a snapshot covers. `Rules::judge` is the one place where the order of the rules is written.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::names;
use super::path_set::PathSet;
use super::patterns::{Matcher, Patterns, key_of};
use super::repository::{Offset, Repository, Tracked};
use crate::api::Scope as Protected;
use crate::error::Result;
use crate::os::{self, disk};
use crate::path::{self, RelPath};
use crate::settings::Settings;
use crate::store::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Verdict {
    Cover,
    /// By the `include` setting, which a folder passes on to all in it.
    Included,
    /// A folder that a caller asked to have captured from now on, or something in it.
    Written,
    /// About to be overwritten, so stored whole, whatever the rules and the size.
    Rescued,
    /// A folder that is left out, but is listed because something in it may be covered.
    Enter(Reason),
    /// Ignored, but someone would miss it: its mark is kept, or those of all in it, so that a change can be told.
    Note,
    /// A left-out folder of build output. It is listed, for the documents and databases in it to be noted.
    Sift(Reason),
    Skip(Reason),
}

/// Paths that one preview needs captured although the rules leave them out.
#[derive(Default)]
pub struct Needs {
    /// Files to capture, and folders to list.
    pub reveal: BTreeSet<RelPath>,
    /// Files and whole folders to capture.
    pub rescue: BTreeSet<RelPath>,
    /// For a workspace that is past its limits: capture nothing but these paths and the above.
    pub only: Option<BTreeSet<RelPath>>,
}

impl Needs {
    /// Returns whether any of them were new.
    pub fn absorb(&mut self, more: &Self) -> bool {
        let known = self.reveal.len() + self.rescue.len();
        self.reveal.extend(more.reveal.iter().cloned());
        self.rescue.extend(more.rescue.iter().cloned());
        self.reveal.len() + self.rescue.len() > known
    }
}

/// One ignore file, and those that it takes precedence over.
struct Layer {
    matcher: Matcher,
    /// Of the file's own folder.
    offset: Offset,
    key: u64,
    outer: Option<Arc<Layer>>,
}

/// The rules that hold in one folder because of where it is.
#[derive(Clone)]
pub struct Scope {
    ignores: Option<Arc<Layer>>,
    tracked: Arc<PathSet>,
    /// The folder's own.
    pub verdict: Verdict,
    /// It lies in an ignored folder that is made again by itself.
    pub remade: bool,
    /// The ignore rules from above the workspace would have left nothing of it.
    pub outer_rules_unused: bool,
}

impl Scope {
    pub fn add_ignore_file(&mut self, patterns: Patterns, offset: Offset, folds_case: bool) {
        if !patterns.is_empty() {
            let outer = self.ignores.take();
            let key =
                key_of((patterns.key, &offset.above, &offset.inside, outer.as_ref().map(|layer| layer.key)));
            self.ignores =
                Some(Arc::new(Layer { matcher: Matcher::new(patterns, folds_case), offset, key, outer }));
        }
    }

    /// Starts afresh at the top of a repository: as in git, the rules of an outer one end there.
    pub fn enter(
        &mut self,
        repository: &Repository,
        offset: Offset,
        known: &mut Option<Tracked>,
        folds_case: bool,
    ) -> Result<()> {
        let tracked = known.insert(repository.tracked(known.as_ref(), &offset, folds_case)?);
        (self.ignores, self.tracked) = (None, tracked.paths.clone());
        self.add_ignore_file(repository.excludes()?, offset, folds_case);
        Ok(())
    }

    /// The scope of the root, before its own `.gitignore`.
    pub fn of_root(
        root: &Path,
        around: Option<&(Repository, &Path)>,
        known: &mut Option<Tracked>,
        folds_case: bool,
    ) -> Result<Self> {
        let mut scope = Self {
            ignores: None,
            tracked: Arc::default(),
            verdict: Verdict::Cover,
            remade: false,
            outer_rules_unused: false,
        };
        let Some((repository, top)) = around else { return Ok(scope) };
        let names: Vec<_> = root.strip_prefix(top).into_iter().flatten().collect();
        let offset = |depth: usize| Offset {
            above: names[depth..]
                .iter()
                .flat_map(|name| [os::to_bytes(name), b"/".to_vec()])
                .flatten()
                .collect(),
            inside: Vec::new(),
        };
        scope.enter(repository, offset(0), known, folds_case)?;
        let mut folder = top.to_path_buf();
        for (depth, name) in names.iter().enumerate() {
            let file = Some(folder.join(".gitignore")).filter(|file| !file.is_symlink());
            let text = file.map_or(Ok(None), |file| disk::read_foreign(&file))?;
            scope.add_ignore_file(Patterns::from_file(&text.unwrap_or_default()), offset(depth), folds_case);
            folder.push(name);
            // Rules that ignore the root itself would leave nothing to protect.
            let rest = offset(depth + 1).above.len();
            let to_folder =
                |layer: &Layer| path::to_text(&layer.offset.above[..layer.offset.above.len() - rest - 1]);
            if scope.layers().find_map(|layer| layer.matcher.decide(&to_folder(layer), true)) == Some(true) {
                return Ok(Self { ignores: None, ..scope });
            }
        }
        // Nor would rules that ignore a file whatever its name, as those of a repository of dotfiles do.
        let ignores_any =
            ["zq7-any-name", "zq7-any.name"].iter().any(|name| scope.ignores(name.as_bytes(), false));
        if !names.is_empty() && ignores_any {
            return Ok(Self { ignores: None, outer_rules_unused: true, ..scope });
        }
        Ok(scope)
    }

    fn layers(&self) -> impl Iterator<Item = &Layer> {
        std::iter::successors(self.ignores.as_deref(), |layer| layer.outer.as_deref())
    }

    pub fn tracks(&self, path: &[u8]) -> bool {
        self.tracked.contains(path)
    }

    pub fn ignores(&self, path: &[u8], is_folder: bool) -> bool {
        let decide = |Layer { matcher, offset: Offset { above, inside }, .. }: &Layer| {
            let below = &path[inside.len() + usize::from(!inside.is_empty())..];
            matcher.decide(&(path::to_text(above) + &path::to_text(below)), is_folder)
        };
        self.layers().find_map(decide) == Some(true)
    }
}

/// The rules that hold everywhere during one scan.
pub struct Rules<'a> {
    pub settings: &'a Settings,
    pub folds_case: bool,
    /// `maxFiles`, as far as it holds for this scan.
    pub most_files: u64,
    /// What the store's disk has free, in rough steps.
    pub free_bytes: u64,
    /// What was erased, and is captured for no reason at all.
    pub forgotten: Arc<PathSet>,
    include: Matcher,
    exclude: Matcher,
    reserved: PathSet,
    written: PathSet,
    reveal: PathSet,
    rescue: PathSet,
    only: Option<PathSet>,
}

impl<'a> Rules<'a> {
    /// `reserved` are the store and DSH's home; `written`, what file tools have been about to write.
    pub fn new<'p>(
        settings: &'a Settings,
        folds_case: bool,
        reserved: &[RelPath],
        written: impl IntoIterator<Item = &'p RelPath>,
        needs: &Needs,
        most_files: u64,
    ) -> Self {
        let needed =
            |only| PathSet::new([only, &needs.reveal, &needs.rescue].into_iter().flatten(), folds_case);
        Self {
            settings,
            folds_case,
            most_files,
            free_bytes: u64::MAX,
            forgotten: Arc::default(),
            only: needs.only.as_ref().map(needed),
            include: Matcher::new(settings.include.clone(), folds_case),
            exclude: Matcher::new(settings.exclude.clone(), folds_case),
            reserved: PathSet::new(reserved, folds_case),
            written: PathSet::new(written, folds_case),
            reveal: PathSet::new(&needs.reveal, folds_case),
            rescue: PathSet::new(&needs.rescue, folds_case),
        }
    }

    /// Equal keys mean equal verdicts for the same names anywhere in this folder.
    pub fn key(&self, scope: &Scope, folder: &[u8]) -> u64 {
        let sets =
            [&*scope.tracked, &self.reserved, &self.written, &self.reveal, &self.rescue, &self.forgotten];
        let Settings { include, exclude, max_file_bytes, protect, .. } = self.settings;
        let ignores = scope.ignores.as_ref().map(|layer| layer.key);
        key_of((
            include.key,
            exclude.key,
            (max_file_bytes, protect),
            self.folds_case,
            ignores,
            (scope.verdict, scope.remade),
            sets.map(|set| set.key_inside(folder)),
            self.only.as_ref().map(|set| set.key_inside(folder)),
        ))
    }

    /// The verdict on a path in the folder of `scope`. `built` says that a manifest beside it produces it.
    pub fn judge(&self, scope: &Scope, path: &[u8], is_folder: bool, built: bool) -> Verdict {
        let name = path::split(path).1;
        if os::is_git_name(name, self.folds_case)
            || (is_folder && names::telltales_of(name).is_some())
            || scope.verdict == Verdict::Skip(Reason::Repository)
        {
            return Verdict::Skip(Reason::Repository);
        }
        if self.reserved.contains(path) {
            return Verdict::Skip(Reason::Reserved);
        }
        if self.forgotten.contains(path) {
            return Verdict::Skip(Reason::Forgotten);
        }
        if scope.verdict == Verdict::Rescued || self.rescue.contains(path) {
            return Verdict::Rescued;
        }
        let verdict = self.judge_by_rules(scope, path, is_folder, built);
        let is_spare = |only: &PathSet| !only.contains(path) && !only.has_any_inside(path);
        match verdict {
            Verdict::Skip(_) | Verdict::Sift(_) | Verdict::Note => verdict,
            _ if self.only.as_ref().is_some_and(is_spare) => Verdict::Skip(Reason::Excluded),
            _ => verdict,
        }
    }

    /// Whether the settings keep a git folder, or a folder above it, out of the `repository` scope.
    pub fn excludes_repository(&self, path: &[u8]) -> bool {
        let names = |matcher: &Matcher| {
            path::ancestors(path)
                .chain([path])
                .any(|own| matcher.decide(&path::to_text(own), true) == Some(true))
        };
        names(&self.exclude) && !names(&self.include)
    }

    fn judge_by_rules(&self, scope: &Scope, path: &[u8], is_folder: bool, built: bool) -> Verdict {
        let (name, text) = (path::split(path).1, path::to_text(path));
        if self.include.decide(&text, is_folder).unwrap_or(scope.verdict == Verdict::Included) {
            return Verdict::Included;
        }
        let left_out = match scope.verdict {
            Verdict::Enter(reason) | Verdict::Skip(reason) => Some(reason),
            Verdict::Note => Some(Reason::Ignored),
            Verdict::Sift(_) => Some(Reason::Remade),
            _ => None,
        };
        let reason =
            if left_out == Some(Reason::Excluded) || self.exclude.decide(&text, is_folder) == Some(true) {
                Reason::Excluded
            } else if scope.verdict == Verdict::Written || self.written.contains(path) {
                return Verdict::Written;
            } else if scope.tracked.contains(path) {
                return Verdict::Cover;
            } else if let Some(reason) = left_out {
                reason
            } else if scope.ignores(path, is_folder) {
                Reason::Ignored
            } else if is_folder
                && (built || names::is_always_generated(name))
                && !scope.tracked.has_any_inside(path)
            {
                Reason::Generated
            } else {
                return Verdict::Cover;
            };
        let verdict = match is_folder {
            true => self.leave_out_folder(scope, path, reason),
            false if self.reveal.contains(path) => Verdict::Cover,
            false => Verdict::Skip(reason),
        };
        match verdict {
            Verdict::Skip(reason) if reason != Reason::Excluded => {
                self.watch_over(scope, name, is_folder, built, reason)
            }
            _ => verdict,
        }
    }

    /// How closely something that a rule leaves out is still followed.
    fn watch_over(
        &self,
        scope: &Scope,
        name: &[u8],
        is_folder: bool,
        built: bool,
        reason: Reason,
    ) -> Verdict {
        if reason == Reason::Ignored && !(scope.remade || built || names::is_remade(name, is_folder)) {
            return Verdict::Note;
        }
        let is_output = match scope.verdict {
            Verdict::Sift(_) => !names::is_always_generated(name),
            _ => !scope.remade && names::is_output(name),
        };
        match is_folder {
            _ if !self.keeps_ignored() || matches!(scope.verdict, Verdict::Skip(_)) => Verdict::Skip(reason),
            true if is_output => Verdict::Sift(reason),
            false if names::is_document(name) => Verdict::Note,
            _ => Verdict::Skip(reason),
        }
    }

    pub fn keeps_ignored(&self) -> bool {
        self.settings.protect.has(Protected::Ignored)
    }

    /// The verdict on a folder that turns out to hold one of the `MARKERS`.
    pub fn judge_marked(&self, scope: &Scope, folder: &[u8]) -> Verdict {
        if scope.verdict == Verdict::Note {
            return Verdict::Skip(Reason::Ignored);
        }
        if let Verdict::Sift(reason) = scope.verdict {
            return Verdict::Skip(reason);
        }
        if scope.verdict != Verdict::Cover || folder.is_empty() || scope.tracked.has_any_inside(folder) {
            return scope.verdict;
        }
        self.leave_out_folder(scope, folder, Reason::Generated)
    }

    fn leave_out_folder(&self, scope: &Scope, folder: &[u8], reason: Reason) -> Verdict {
        let needed = self.reveal.contains(folder)
            || [&self.reveal, &self.rescue].iter().any(|set| set.has_any_inside(folder));
        let always = [&*scope.tracked, &self.written].iter().any(|set| set.has_any_inside(folder));
        if needed || (always && reason != Reason::Excluded) || self.settings.include.may_match_inside(folder)
        {
            Verdict::Enter(reason)
        } else {
            Verdict::Skip(reason)
        }
    }
}
