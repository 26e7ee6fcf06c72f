//! Keeps `engine/types.d.ts` in step with `src/api/`.

use std::path::Path;

#[test]
fn the_typescript_types_are_those_of_the_api() {
    let mut expected =
        String::from("// Generated from src/api/. To update: UPDATE_TYPES=1 cargo test typescript\n\n");
    expected += "export type JsonValue = any\n";
    for (docs, declaration) in [
        crate::api::declarations(),
        crate::api::git::declarations(),
        crate::api::scopes::declarations(),
        crate::api::store::declarations(),
    ]
    .concat()
    {
        // Our numbers are counts and times, far below 2^53.
        expected +=
            &format!("\n{}export {}\n", docs.unwrap_or_default(), declaration.replace("bigint", "number"));
    }
    let expected: String = expected.lines().map(|line| format!("{}\n", line.trim_end())).collect();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine").join("types.d.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&file, &expected).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap().replace("\r\n", "\n"), expected);
}
