//! What a row of the `repository` scope says, so that a page can put it into words.

use super::shapes::shapes;

shapes! {
    /// An `operation` is a merge, rebase or the like under way. A `worktree` is the `.git` file or the data of a linked
    /// worktree or submodule, and a `repository` a whole `.git`.
    enum GitKind { Head, Branch, Tag, Index, Stash, Config, Hook, Operation, Worktree, Repository }
    enum GitOperation { Merge, Rebase, CherryPick, Revert, Bisect }
    ;
    /// Where a ref or `HEAD` stands, or what is under way.
    struct GitSide {}
    optional { commit: String, subject: String, branch: String, operation: GitOperation, }

    /// `folder` is that of the repository's `.git`: empty for the workspace's own, `..` for one above it.
    struct GitRow { kind: GitKind, folder: String, }
    optional {
        /// Of a branch, tag or hook.
        name: String,
        /// Before the change, which is where an undo goes, and after it. Absent where there is no such thing.
        before: GitSide,
        after: GitSide,
        /// The commits, index entries or stash entries that an undo takes away, and those that it brings back.
        /// Commits are counted up to 1,000.
        added: u64,
        removed: u64,
        /// Rows of one group go back together or not at all. What is asked for one of them holds for all.
        group: String,
    }
}
