//! Compiling programs, and finding them again.

use std::path::Path;
use std::sync::Arc;

use granum_core::ir::{FaultRecord, Message, Program, Site};
use granum_core::lower::Grid;
use granum_core::{Error, Fault, Result};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::Context;
use super::disk_cache::{self, DiskCache};
use super::settings::Settings;
use crate::driver::Function;

/// A program that a device has loaded. It lasts as long as the process.
pub struct Compiled {
    pub(super) function: Arc<dyn Function>,
    /// Its place in [`Kernels::loaded`].
    pub(super) index: usize,
    label: Box<str>,
    sites: Vec<Site>,
    pub(super) messages: Vec<Message>,
    /// The scratch bytes that it needs beside those that a launch reserves.
    pub(crate) own_scratch: u32,
}

impl Compiled {
    /// The kernel's label.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Whether it takes [`PrintArguments`](granum_core::ir::PrintArguments).
    #[inline]
    pub fn prints(&self) -> bool {
        !self.messages.is_empty()
    }

    /// The error for a fault of this kernel.
    pub(super) fn error(&self, record: &FaultRecord) -> Error {
        let site = self.sites[record.site as usize];
        let fault = Fault { cause: site.cause_with(record.details), location: site.location };
        Error::Fault { kernel: self.label().into(), fault }
    }
}

/// What tells launches that need different programs, or report different labels, apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    entry: usize,
    grid: Grid,
    /// The label's address and length, which are cheaper to hash than its text.
    label: [usize; 2],
}

impl Key {
    /// The key of the kernel with this [`Entry::key`](granum_core::language::Entry::key).
    #[inline]
    pub fn new(entry: usize, grid: Grid, label: &'static str) -> Self {
        Self { entry, grid, label: [label.as_ptr().addr(), label.len()] }
    }
}

/// A device's programs.
pub(super) struct Kernels {
    by_key: RwLock<FxHashMap<Key, &'static Compiled>>,
    /// Each key's turn to compile, so that threads that miss together compile once.
    turns: Mutex<FxHashMap<Key, Arc<Mutex<()>>>>,
    loaded: RwLock<Vec<&'static Compiled>>,
    disk: Option<DiskCache>,
}

impl Kernels {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            by_key: RwLock::default(),
            turns: Mutex::default(),
            loaded: RwLock::default(),
            disk: settings.cache.as_deref().and_then(DiskCache::open),
        }
    }

    pub(super) fn get(&self, index: usize) -> &'static Compiled {
        self.loaded.read()[index]
    }
}

impl Context {
    /// The program known by `key`, if it is loaded.
    #[inline]
    pub fn find(&self, key: Key) -> Option<&'static Compiled> {
        self.kernels.by_key.read().get(&key).copied()
    }

    /// The program known by `key`, which `lower` makes the first time.
    ///
    /// # Errors
    ///
    /// Those of `lower`; [`Error::Unsupported`]; or the compiler or the driver fails.
    #[inline]
    pub fn kernel(
        &self,
        key: Key,
        label: &str,
        lower: &dyn Fn() -> Result<Program>,
    ) -> Result<&'static Compiled> {
        if let Some(kernel) = self.find(key) {
            return Ok(kernel);
        }
        let turn = Arc::clone(self.kernels.turns.lock().entry(key).or_default());
        let _turn = turn.lock();
        self.find(key).map_or_else(|| self.load(key, label, lower()?), Ok)
    }

    #[cold]
    fn load(&self, key: Key, label: &str, program: Program) -> Result<&'static Compiled> {
        let (scratch, arguments) =
            (self.properties().large_scratch_bytes, self.device.max_argument_bytes());
        self.require(label, program.scratch_bytes, scratch, "bytes of scratch memory")?;
        self.require(label, program.argument_bytes, arguments, "bytes of arguments")?;
        let source = self.device.translate(label, &program)?;
        let name = disk_cache::name(&self.device.compiler_identity(), &source);
        if let Some(directory) = &self.settings.dump {
            dump(directory, label, &name, &source)?;
        }
        let load = |binary: &[u8]| {
            // SAFETY: a binary is either fresh or was stored, with a checksum and in a file that only
            // this user can write, under a hash of this source and this compiler.
            self.with_room(|| unsafe { self.device.load(&program, &source, binary) })
        };
        let disk = self.kernels.disk.as_ref();
        let function = match disk.and_then(|disk| load(&disk.read(&name)?).ok()) {
            Some(function) => function,
            None => {
                let binary = self.device.compile(label, &program, &source)?;
                disk.inspect(|disk| disk.write(&name, &binary));
                load(&binary)?
            }
        };
        let mut loaded = self.kernels.loaded.write();
        let kernel = Compiled {
            function,
            index: loaded.len(),
            label: label.into(),
            sites: program.sites,
            messages: program.messages,
            own_scratch: program.scratch_bytes - program.reserved_scratch,
        };
        let kernel = &*Box::leak(Box::new(kernel));
        loaded.push(kernel);
        self.kernels.by_key.write().insert(key, kernel);
        Ok(kernel)
    }

    /// Refuses kernel `label` if it needs more than `limit` of `what`.
    pub(crate) fn require(&self, label: &str, need: u32, limit: usize, what: &str) -> Result<()> {
        if need as usize <= limit {
            return Ok(());
        }
        Err(Error::Unsupported {
            kernel: label.into(),
            need: format!("{need} {what} (the limit is {limit})"),
            device: self.properties().name.clone(),
        })
    }
}

/// Writes `source` to a file named after the label's letters and digits, and the hash.
fn dump(directory: &Path, label: &str, name: &blake3::Hash, source: &[u8]) -> Result<()> {
    const LABEL_CHARACTERS: usize = 64;
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let stem: String = label.chars().take(LABEL_CHARACTERS).map(plain).collect();
    let extension =
        if str::from_utf8(source).is_ok_and(|text| !text.contains('\0')) { "cpp" } else { "spv" };
    let path = directory.join(format!("{stem}-{:.12}.{extension}", name.to_hex().as_str()));
    std::fs::create_dir_all(directory).and_then(|()| std::fs::write(&path, source)).map_err(
        |error| {
            Error::invalid(
                label,
                format_args!("GRANUM_DUMP: cannot write {}: {error}", path.display()),
            )
        },
    )
}
