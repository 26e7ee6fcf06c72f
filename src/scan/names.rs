//! What the name of a file or folder says about it.

/// Folders that only ever hold dependencies or caches.
const ALWAYS_GENERATED: [&str; 20] = [
    "node_modules",
    "bower_components",
    "jspm_packages",
    ".pnpm-store",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".angular",
    "__pycache__",
    "__pypackages__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".gradle",
    ".dart_tool",
    ".terraform",
];

/// Folders that are build output only beside one of these manifests.
const BUILT_BY: [(&str, &[&str]); 4] = [
    ("dist", &["package.json", "pyproject.toml", "setup.py"]),
    (
        "build",
        &[
            "package.json",
            "pyproject.toml",
            "setup.py",
            "build.gradle",
            "build.gradle.kts",
            "CMakeLists.txt",
            "meson.build",
            "pubspec.yaml",
        ],
    ),
    ("out", &["package.json", "build.gradle", "build.gradle.kts", "CMakeLists.txt"]),
    ("target", &["Cargo.toml", "pom.xml", "build.sbt", "project.clj"]),
];

/// Files that mark their own folder as generated.
pub const MARKERS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

/// The manifests beside which a folder of this name is build output.
pub fn manifests_of(name: &[u8]) -> &'static [&'static str] {
    BUILT_BY.iter().find(|(output, _)| output.as_bytes() == name).map_or(&[], |(_, manifests)| manifests)
}

pub fn is_always_generated(name: &[u8]) -> bool {
    ALWAYS_GENERATED.iter().any(|known| known.as_bytes() == name)
}

/// Whether an ignored file or folder of this name is made again by itself, so that nobody needs to hear of
/// changes to it.
pub fn is_remade(name: &[u8], is_folder: bool) -> bool {
    const FOLDERS: &str = ".cache .ccls-cache .cxx .eggs .expo .hypothesis .idea .ipynb_checkpoints .nyc_output \
        .output .sass-cache .stack-work .venv .vite .vs .yarn .zig-cache __pycache__ _build bin build cache \
        coverage deriveddata dist htmlcov log logs obj pids pods target vendor venv zig-out";
    const FILES: &str = ".coverage .ds_store .eslintcache .stylelintcache desktop.ini nohup.out thumbs.db";
    const ENDINGS: &str = ".a .aux .cache .class .d .dll .dylib .exe .fdb_latexmk .fls .lock .log .o .pdb .pid \
        .pyc .pyo .so .sock .swo .swp .synctex.gz .tmp .toc .tsbuildinfo -shm ~";
    let name = String::from_utf8_lossy(name).to_ascii_lowercase();
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    if is_folder {
        is_always_generated(name.as_bytes())
            || is_among(FOLDERS)
            || name.ends_with(".egg-info")
            || name.starts_with("cmake-build-")
    } else {
        is_among(FILES) || name.contains(".log.") || ENDINGS.split(' ').any(|ending| name.ends_with(ending))
    }
}

/// Whether a left-out folder of this name holds what a project makes, among which people also put their own files.
pub fn is_output(name: &[u8]) -> bool {
    const NAMES: &str = ".output _build bin build cache dist log logs out target";
    NAMES.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(name))
}

/// Whether a file of this name is somebody's work or secret, wherever it lies.
pub fn is_document(name: &[u8]) -> bool {
    const ENDINGS: &str = ".ckpt .csv .db .doc .docx .env .ipynb .key .md .odp .ods .odt .pdf .pem .ppt .pptx .ps1 \
        .psd .pt .safetensors .sh .sql .sqlite .sqlite3 .wps .xls .xlsx";
    let name = name.to_ascii_lowercase();
    let own = crate::sqlite::LOGS.iter().find_map(|log| name.strip_suffix(log.as_bytes())).unwrap_or(&name);
    own.starts_with(b".env.") || ENDINGS.split(' ').any(|ending| own.ends_with(ending.as_bytes()))
}

/// Whether a folder of this name is filled by installing a project's packages.
pub fn is_installed(name: &[u8]) -> bool {
    matches!(name, b"node_modules" | b"bower_components" | b".venv" | b"venv" | b"vendor" | b"Pods")
}

/// Whether a file of this name says which packages are installed, by a tool that does not notice a change itself.
pub fn is_lockfile(name: &[u8]) -> bool {
    const NAMES: &str = "Gemfile.lock Pipfile.lock Podfile.lock bun.lock bun.lockb composer.lock mix.lock \
        npm-shrinkwrap.json package-lock.json pdm.lock pnpm-lock.yaml poetry.lock pubspec.lock uv.lock yarn.lock";
    NAMES.split(' ').any(|known| known.as_bytes() == name)
}

/// The folders of other version control systems, and the files in each that a commit changes.
const OTHER_SYSTEMS: [(&str, &[&str]); 7] = [
    (".hg", &["store/00changelog.i", "bookmarks"]),
    (".jj", &["repo/op_heads/heads"]),
    (".svn", &["wc.db"]),
    (".bzr", &["branch/last-revision"]),
    ("_darcs", &["hashed_inventory"]),
    (".pijul", &["changes"]),
    (".sl", &["store/00changelog.i", "store/metalog/roots/log"]),
];

/// If a folder of this name is the data of another version control system, the files that tell of a commit.
pub fn telltales_of(name: &[u8]) -> Option<&'static [&'static str]> {
    OTHER_SYSTEMS.iter().find(|(own, _)| own.as_bytes().eq_ignore_ascii_case(name)).map(|(_, files)| *files)
}

/// Whether git keeps something under this name in a repository's own folder.
pub fn is_gits_own(name: &[u8]) -> bool {
    const NAMES: &str = "AUTO_MERGE COMMIT_EDITMSG MERGE_MODE MERGE_MSG branches commondir config description \
        gitdir hooks index info lfs logs modules objects packed-refs rebase-apply rebase-merge refs reftable \
        shallow worktrees";
    name.ends_with(b"HEAD") || NAMES.split(' ').any(|own| own.as_bytes() == name)
}
