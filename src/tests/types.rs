//! Keeps `engine/types.d.ts` in step with `src/api/` and `src/binding/calls.rs`.

use std::path::Path;

/// One call of the binding, with its types under their TypeScript names.
pub struct Signature {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    /// Each with whether it may be empty.
    pub shapes: Vec<(String, bool)>,
    pub reply: String,
}

fn method(Signature { name, docs, shapes, reply }: Signature) -> String {
    let docs = if docs.is_empty() { String::new() } else { format!("/**{} */\n", docs.concat()) };
    let mut words = name.split('_');
    let first = words.next().unwrap().to_owned();
    let name = words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..]);
    let optional = if shapes.iter().all(|(_, may_be_empty)| *may_be_empty) { "?" } else { "" };
    let shapes = shapes.into_iter().map(|(name, _)| name).reduce(|all, next| format!("{all} & {next}"));
    let request = shapes.unwrap_or("undefined".into());
    let reply = if reply == "null" { "void".into() } else { reply.replace("null", "undefined") };
    format!("{docs}{name}(request{optional}: {request}, cancellable?: Cancellable): Promise<{reply}>,\n")
}

const CANCELLABLE: &str = "
/**
 * Once `signal` aborts, the call rejects with `CANCELLED` at its next safe point, and has then changed no file of the
 * workspace. One that is past its last such point, like a restore that has begun to replace files, ends as usual.
 */
export type Cancellable = { signal?: AbortSignal, };
";

#[test]
fn the_typescript_types_are_those_of_the_api() {
    let mut expected =
        String::from("// Generated from src/api/. To update: UPDATE_TYPES=1 cargo test typescript\n\n");
    expected += "export type JsonValue = any\n";
    for (docs, declaration) in [
        crate::api::declarations(),
        crate::api::erasure::declarations(),
        crate::api::authors::declarations(),
        crate::api::git::declarations(),
        crate::api::review::declarations(),
        crate::api::scopes::declarations(),
        crate::api::sessions::declarations(),
        crate::api::store::declarations(),
        crate::api::terminal::declarations(),
    ]
    .concat()
    {
        // Our numbers are counts and times, far below 2^53.
        expected +=
            &format!("\n{}export {}\n", docs.unwrap_or_default(), declaration.replace("bigint", "number"));
    }
    let methods: String = crate::binding::calls::signatures().into_iter().map(method).collect();
    expected += &format!("{CANCELLABLE}\nexport interface Calls {{\n{methods}}}\n");
    let expected: String = expected.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine").join("types.d.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&file, &expected).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap().replace("\r\n", "\n"), expected);
}
