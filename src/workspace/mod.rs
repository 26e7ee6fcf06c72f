//! The one entry point: locking, and the order of steps. Each operation is a method of `Engine`, and an
//! `Engine` is only ever handed out with the store's lock held and the store freshly read.

mod advice;
mod authors;
mod checkpoints;
mod choices;
mod extracts;
mod foresight;
mod forgetting;
mod git_moves;
mod large;
mod late;
mod lookup;
mod maintenance;
mod moves;
mod notes;
mod outside;
mod paths;
mod previews;
mod protection;
mod quota;
mod repositories;
mod restores;
mod review;
mod runs;
mod search;
mod snapshots;
mod status;
mod stored_settings;
mod stores;
mod tickets;
mod turns;
mod versions;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

pub use lookup::find_workspace;
pub use moves::adopt_store;
use parking_lot::Mutex;
use paths::Root;
use rayon::{ThreadPool, ThreadPoolBuilder};
pub use stores::{delete_store, list_stores};

use crate::api::{Location, StoreSettings};
use crate::error::{Code, Doing, Error, Result};
use crate::evidence::Evidence;
use crate::os::{self, Departed, Sources, Volume};
use crate::path::RelPath;
use crate::progress::{Cancellation, Progress};
use crate::repository::{Repositories, Site};
use crate::scan::Scanner;
use crate::settings::Settings;
use crate::store::marker::Marker;
use crate::store::{Layout, Oid, Store, register};
use crate::timeline::Timeline;
use crate::timeline::owners::Owner;

/// More threads than this wait on the disk, not on each other's work.
/// Tests that count I/O steps need them to come in one order.
const MOST_THREADS: usize = if cfg!(test) { 1 } else { 8 };

pub struct Workspace {
    engine: Mutex<Engine>,
    /// That of the engine, for those who cannot wait for it.
    layout: Mutex<Layout>,
    pool: ThreadPool,
    closing: AtomicBool,
    /// What stops each maintenance that is under way.
    maintaining: Mutex<Vec<Cancellation>>,
    /// A background thread is copying large files.
    is_copying: AtomicBool,
    background: Mutex<Vec<JoinHandle<()>>>,
}

pub struct Engine {
    address: moves::Address,
    marker: Marker,
    /// While this holds, `marker` is what the store has.
    marker_source: Option<Sources>,
    root: Root,
    volume: Volume,
    /// The store and DSH's home, where they are inside the workspace.
    reserved: Vec<RelPath>,
    /// The same, wherever they are.
    never: Vec<PathBuf>,
    settings: Settings,
    writing: Option<stored_settings::Writing>,
    progress: Arc<Progress>,
    store: Store,
    timeline: Timeline,
    scanner: Scanner,
    repositories: Repositories,
    owner: Owner,
    erased: forgetting::Heeded,
    evidence: Evidence,
    tickets: HashMap<String, tickets::Ticket>,
    owed: Vec<turns::Owed>,
    bisection: Option<extracts::Bisection>,
    /// Why the last snapshot failed, if it did.
    problem: Option<Error>,
    /// Snapshots that the operation under way needs, so no quota may take them.
    in_use: HashSet<Oid>,
    /// What the operation under way has replaced. It is freed in the background.
    departed: Departed,
    /// The pack count at which small packs are next rolled up.
    roll_up_at: usize,
    /// False before the first operation, and after a panic in one.
    consistent: bool,
}

type Operation<'a> = Box<dyn FnOnce(&mut Engine) -> Result<()> + Send + 'a>;

fn spawn_failed(error: impl std::fmt::Display) -> Error {
    Code::Io.error(format!("Could not start a thread: {error}"))
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let work: Box<dyn FnOnce() + Send> = Box::new(work);
    thread::Builder::new().name(name.into()).stack_size(os::STACK_BYTES).spawn(work).map_err(spawn_failed)
}

impl Workspace {
    /// Writes nothing, so it succeeds even where the store cannot be made yet.
    pub fn open(location: Location, settings: Settings, progress: Arc<Progress>) -> Result<Arc<Self>> {
        let asked = paths::resolve("root", &location.root)?;
        let data_dir = paths::resolve("dataDir", &location.data_dir)?;
        // What is wrong with the data folder shows when the store is locked.
        let layout =
            register::locate(&data_dir, &asked).unwrap_or_else(|_| register::usual(&data_dir, &asked));
        let (root, address) =
            (Root { path: layout.root.clone() }, moves::Address { root: asked, data_dir: data_dir.clone() });
        // A workspace that has been deleted can be brought back from its store.
        let is_deleted = root.path.symlink_metadata().is_err() && layout.timeline().exists();
        let on_disk = if is_deleted { root.path.parent() } else { Some(&*root.path) };
        let Some(on_disk) = on_disk.filter(|folder| folder.is_dir()) else {
            return Err(Code::BadRequest.error(format!("root {:?} is not a folder.", location.root)));
        };
        let mut never = location.never.unwrap_or_default();
        let settings = match location.store_settings {
            Some(StoreSettings::Read) => stored_settings::read(&layout, &mut never, settings)?,
            _ => settings,
        };
        let resolved = never.iter().map(|path| paths::resolve("never", path));
        let barred = resolved.chain([Ok(data_dir)]).collect::<Result<Vec<PathBuf>>>()?;
        let reserved = root.reserved(&barred)?;
        let volume = os::volume(on_disk).doing("read", on_disk)?;
        let threads = thread::available_parallelism().map_or(2, usize::from).min(MOST_THREADS);
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(os::STACK_BYTES);
        let pool = pool.thread_name(|n| format!("turnback-{n}")).build().map_err(spawn_failed)?;
        let engine = Engine {
            address,
            marker: Marker::default(),
            marker_source: None,
            erased: Default::default(),
            repositories: Repositories::new(Site::new(&layout, volume)),
            scanner: Scanner::new(root.path.clone(), volume),
            store: Store::new(layout.clone()),
            timeline: Timeline::new(layout.timeline()),
            owner: Owner::new(),
            evidence: Evidence::new(volume),
            tickets: HashMap::new(),
            owed: Vec::new(),
            bisection: None,
            problem: None,
            in_use: HashSet::new(),
            departed: Departed::default(),
            roll_up_at: maintenance::ROLL_UP_AT,
            consistent: false,
            writing: (location.store_settings == Some(StoreSettings::Write))
                .then_some(stored_settings::Writing { never, is_done: false }),
            root,
            volume,
            reserved,
            never: barred,
            settings,
            progress,
        };
        let (closing, maintaining, is_copying, background) = Default::default();
        Ok(Arc::new(Self {
            engine: Mutex::new(engine),
            layout: Mutex::new(layout),
            pool,
            closing,
            maintaining,
            is_copying,
            background,
        }))
    }

    fn layout(&self) -> Layout {
        self.layout.lock().clone()
    }

    /// Runs one operation. It waits for other threads and processes to finish theirs.
    pub fn locked<T: Send>(
        self: &Arc<Self>,
        operation: impl FnOnce(&mut Engine) -> Result<T> + Send,
    ) -> Result<T> {
        self.locked_for(false, operation)
    }

    /// For a `quick` snapshot, packs that have their names are taken to be sound. The next other operation checks them.
    pub fn locked_for<T: Send>(
        self: &Arc<Self>,
        quick: bool,
        operation: impl FnOnce(&mut Engine) -> Result<T> + Send,
    ) -> Result<T> {
        let mut value = None;
        self.run(quick, Box::new(|engine| operation(engine).map(|own| value = Some(own))))?;
        Ok(value.expect("the operation has succeeded"))
    }

    /// Not generic, so that the binary has it once.
    fn run(self: &Arc<Self>, quick: bool, operation: Operation) -> Result<()> {
        let engine = &mut *self.engine.lock();
        let _lock = self.lock_store(engine)?;
        engine.progress.heed_caller();
        let result = self.pool.install(|| {
            if !std::mem::take(&mut engine.consistent) {
                engine.reload();
            }
            let result =
                engine.refresh(quick).and_then(|()| engine.progress.check()).and_then(|()| operation(engine));
            if result.as_ref().is_err_and(|error| error.needs_repair) {
                // The caller hears of the damage either way, and the next one to meet it tries again.
                let _ = engine.store.repair();
            }
            engine.in_use.clear();
            engine.store.objects.forget_listings();
            engine.consistent = true;
            result
        });
        engine.progress.stop();
        if !engine.departed.is_empty() {
            let departed = std::mem::take(&mut engine.departed);
            // Without a thread they are freed here.
            let _ = self.detach(|| drop(departed));
        }
        self.roll_up_if_due(engine);
        self.copy_large_if_due(engine);
        self.copy_objects_if_due(engine);
        result
    }

    pub fn configure(&self, settings: Settings) {
        let mut engine = self.engine.lock();
        (engine.settings, engine.problem) = (settings, None);
        engine.writing.iter_mut().for_each(|writing| writing.is_done = false);
    }

    pub fn release_memory(&self) {
        os::memory::release(&self.pool);
    }

    /// For long work. The memory that it has freed goes back at its end.
    pub fn in_background(self: &Arc<Self>, work: impl FnOnce(&Arc<Self>) + Send + 'static) -> Result<()> {
        let workspace = self.clone();
        self.detach(move || {
            work(&workspace);
            workspace.release_memory();
        })
    }

    /// Runs work on a thread of its own, which `close` waits for.
    fn detach(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let thread = spawn("turnback-upkeep", work)?;
        let mut threads = self.background.lock();
        threads.retain(|thread| !thread.is_finished());
        threads.push(thread);
        Ok(())
    }

    /// Stops maintenance and saves the stat cache. Threads, watches and locks end with the last `Arc`.
    pub fn close(self: Arc<Self>) {
        self.closing.store(true, Relaxed);
        self.maintaining.lock().iter().for_each(|stop| stop.store(true, Relaxed));
        while let Some(thread) = { self.background.lock().pop() } {
            // A panic there has been reported to its caller, or had none.
            let _ = thread.join();
        }
        // A store that has been deleted must not come back just for this.
        if self.engine.lock().consistent && self.layout().timeline().exists() {
            let _ = self.locked(|engine| {
                engine.scanner.save_cache(&engine.store, true);
                Ok(())
            });
        }
        if let Some(Self { engine, pool, .. }) = Arc::into_inner(self) {
            drop(engine);
            os::memory::release(&pool);
        }
    }
}

impl Engine {
    /// Drops all that is remembered of the workspace and the store.
    fn reload(&mut self) {
        self.store = Store::new(self.store.layout.clone());
        self.timeline = Timeline::new(self.store.layout.timeline());
        self.scanner = Scanner::new(self.root.path.clone(), self.volume);
        self.scanner.load_cache(&mut self.store);
        self.repositories = Repositories::new(Site::new(&self.store.layout, self.volume));
        self.erased = Default::default();
    }

    fn refresh(&mut self, quick: bool) -> Result<()> {
        if !(quick && self.store.has_same_packs()?) {
            self.store.layout.complete()?;
            self.store.refresh()?;
        }
        self.timeline.refresh()?;
        self.scanner.last_seen = self.marker.folders.last().copied();
        self.heed_erasure();
        // Reading must work while the store is unwritable. A snapshot insists on this.
        let _ = self.settle_owed();
        // They are tried again at each operation.
        let _ = self.write_settings();
        Ok(())
    }
}
