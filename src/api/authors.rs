//! Who made a change, and how that is known.

use super::shapes::shapes;

shapes! {
    /// Why a change is probably not the command's. `idle`: none of its processes ran at that moment. `unwritten`:
    /// they wrote too few bytes. `editor`: it was saved as an editor saves. `mixed`: it was written several times, and
    /// not always by the command.
    enum Doubt { Idle, Unwritten, Editor, Mixed }
    /// How well saves by hand were told from a command's own. `none`: not at all. `partial`: not while it was busy
    /// writing, which it was for a while.
    enum Watch { None, Partial, Close }
    enum Party { Person, Agent }
    /// Whether a command's changes can be told from others. `unsupported`: not on this system. `hidden`: `/proc` does
    /// not tell. `remote`: the folder's times are another machine's. `not-found`: the last command was not seen.
    enum EvidenceState { On, Unsupported, Hidden, Remote, NotFound }
    ;

    /// Says that a call does all its work in descendants of this process, which it starts once `beginCall` is done.
    struct Processes {}
    optional {
        /// `NAME=value`, in the environment of its processes. Those with another value are not its own.
        mark: String,
    }
    /// What a row knows of the command, job or turn that its change was given to.
    struct RowAuthor {
        /// For `claim`.
        changes: Vec<u64>,
    }
    optional {
        tool: String,
        command: String,
        /// When the file was last written, to the second. A file that is gone has none.
        time: u64,
        doubt: Doubt,
        /// What a person has said of it.
        claimed: Party,
        /// The least of the row's commands whose change counts as the agent's.
        watch: Watch,
    }
    /// `paths` are a row's `path` and `oldPath`, and `changes` are those of its `by`.
    struct Claim { paths: Vec<String>, changes: Vec<u64>, }
    optional {
        /// Without it, an earlier claim is withdrawn.
        party: Party,
    }
    /// The counts are of this process, since it opened the workspace.
    struct EvidenceStatus {
        state: EvidenceState,
        samples: u64,
        /// For how long commands were watched, and the CPU time that the watching took.
        watched_ms: u64,
        cpu_micros: u64,
    }
}
