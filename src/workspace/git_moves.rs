//! Says how the workspace's repository has moved. No restore moves it back.

use crate::api::{GitHead, Warning};
use crate::store::GitState;

fn describe(GitState { commit, branch, .. }: &GitState) -> String {
    let commit = commit.as_ref().map(|id| id.chars().take(7).collect::<String>());
    match (commit, branch.as_ref().map(|name| name.replace(char::is_control, "\u{fffd}"))) {
        (Some(commit), Some(branch)) => format!("{commit} on {branch}"),
        (Some(commit), None) => commit,
        (None, Some(branch)) => format!("no commit on {branch}"),
        (None, None) => "no commit".into(),
    }
}

pub fn between(before: &GitState, after: &GitState) -> Option<Warning> {
    let knows_all = before.refs.is_some() && after.refs.is_some();
    if before.commit != after.commit || (knows_all && before.branch != after.branch) {
        let (from, to) = (describe(before), describe(after));
        let message = format!(
            "The repository's HEAD has moved from {from} to {to}. Files go back, but commits and branches stay."
        );
        let head =
            |state: &GitState| Some(GitHead { commit: state.commit.clone(), branch: state.branch.clone() });
        return Some(Warning { from: head(before), to: head(after), ..Warning::new("HEAD_MOVED", message) });
    }
    let message =
        "The repository's branches, tags or stash have changed. Files go back, but those stay as they are.";
    (knows_all && before.refs != after.refs).then(|| Warning::new("REFS_CHANGED", message))
}
