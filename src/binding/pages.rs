//! Cuts a long reply into pages, each of which Node can parse without holding up its event loop.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

const PAGE_BYTES: usize = 64 << 10;

/// Lines of JSON. The first is `{ok}`, with its long lists left empty. Each other is a field's name, and then more of
/// its items.
pub fn of(reply: &str) -> String {
    let fields = (reply.len() > PAGE_BYTES).then(|| serde_json::from_str::<BTreeMap<&str, &RawValue>>(reply));
    let Some(Ok(fields)) = fields else { return format!(r#"{{"ok":{reply}}}"#) };
    let (mut first, mut pages) = (Vec::new(), String::with_capacity(reply.len()));
    for (name, value) in fields {
        let is_long = value.get().len() > PAGE_BYTES / 4;
        let items: Option<Vec<&RawValue>> = is_long.then(|| serde_json::from_str(value.get()).ok()).flatten();
        first.push(format!(r#""{name}":{}"#, if items.is_some() { "[]" } else { value.get() }));
        let mut items = items.into_iter().flatten().peekable();
        while items.peek().is_some() {
            let end = pages.len() + PAGE_BYTES;
            pages.extend(["\n[\"", name, "\""]);
            while let Some(item) = items.next_if(|_| pages.len() < end) {
                pages.extend([",", item.get()]);
            }
            pages.push(']');
        }
    }
    format!(r#"{{"ok":{{{}}}}}{pages}"#, first.join(","))
}
