//! Compiled kernels, kept between runs.
//!
//! An entry is named by a hash of the compiler's identity and the source, and starts with a
//! checksum of its name and content. It appears by an atomic rename, so processes can share the
//! directory. Any failure is a miss: the cache changes how long a run takes and nothing else.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use blake3::Hash;

/// The most bytes of entries. The least recently used go first.
const CAPACITY: u64 = 512 << 20;
/// An entry counts as at least this, which bounds their number: clusters ration files too.
const LEAST_ENTRY: u64 = 32 << 10;
/// A process measures the directory at its first write, and after each such fraction of capacity.
const SWEEP_DIVISOR: u64 = 16;
/// Ends the name of every file of ours, temporary ones too. No other file is ever removed.
const EXTENSION: &str = "granum-kernel";

/// The name of what a compiler makes of `source`.
pub(super) fn name(compiler_identity: &str, source: &[u8]) -> Hash {
    blake3::keyed_hash(blake3::hash(compiler_identity.as_bytes()).as_bytes(), source)
}

pub(super) struct DiskCache {
    directory: PathBuf,
    capacity: u64,
    /// Bytes written since the last sweep.
    unswept: AtomicU64,
}

impl DiskCache {
    /// The cache in `directory`, unless that cannot be made.
    pub(super) fn open(directory: &Path) -> Option<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(directory).ok()?;
        let directory = std::path::absolute(directory).ok()?;
        Some(Self { directory, capacity: CAPACITY, unswept: AtomicU64::new(CAPACITY) })
    }

    pub(super) fn read(&self, name: &Hash) -> Option<Vec<u8>> {
        let path = self.path(name);
        // Opening a pipe of that name would block.
        fs::symlink_metadata(&path).ok().filter(is_private)?;
        let mut file = File::open(path).ok()?;
        file.metadata().ok().filter(|entry| is_private(entry) && entry.len() <= self.capacity)?;
        let (mut checksum, mut binary) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut binary)).ok()?;
        // A read-only cache keeps its old times, and is never swept.
        let _ = file.set_modified(SystemTime::now());
        (blake3::keyed_hash(name.as_bytes(), &binary) == checksum).then_some(binary)
    }

    pub(super) fn write(&self, name: &Hash, binary: &[u8]) {
        // Without the entry, the next run compiles again.
        let _ = self.try_write(name, binary);
    }

    fn try_write(&self, name: &Hash, binary: &[u8]) -> io::Result<()> {
        let mut file =
            tempfile::NamedTempFile::with_suffix_in(format!(".{EXTENSION}"), &self.directory)?;
        // On a file system without owners or modes, an entry would never be read or swept.
        if !is_private(&file.as_file().metadata()?) {
            return Ok(());
        }
        file.write_all(blake3::keyed_hash(name.as_bytes(), binary).as_bytes())?;
        file.write_all(binary)?;
        file.persist(self.path(name))?;
        let bytes = LEAST_ENTRY.max(binary.len() as u64);
        if self.unswept.fetch_add(bytes, Ordering::Relaxed) + bytes > self.capacity / SWEEP_DIVISOR
        {
            self.unswept.store(0, Ordering::Relaxed);
            self.sweep()?;
        }
        Ok(())
    }

    fn sweep(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            let path =
                Some(entry.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))?;
            let metadata = entry.metadata().ok().filter(is_private)?;
            Some((metadata.modified().ok()?, metadata.len().max(LEAST_ENTRY), path))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.directory)?.filter_map(describe).collect();
        entries.sort();
        let mut total = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            total += bytes;
            if total > self.capacity {
                // Another process may be sweeping too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn path(&self, name: &Hash) -> PathBuf {
        self.directory.join(name.to_hex().as_str()).with_extension(EXTENSION)
    }
}

/// Whether it is a plain file that only this user can have written. Entries are code.
fn is_private(entry: &fs::Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if entry.uid() != rustix::process::geteuid().as_raw() || entry.mode() & 0o022 != 0 {
            return false;
        }
    }
    entry.is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache() -> (tempfile::TempDir, DiskCache) {
        let root = tempfile::tempdir().unwrap();
        let cache = DiskCache::open(&root.path().join("a/b")).unwrap();
        (root, cache)
    }

    #[test]
    fn an_entry_belongs_to_one_source_and_compiler() {
        let (_root, cache) = cache();
        cache.write(&name("sm_90", b"source"), b"binary");
        assert_eq!(cache.read(&name("sm_90", b"source")).unwrap(), b"binary");
        assert_eq!(cache.read(&name("sm_80", b"source")), None);
        assert_eq!(cache.read(&name("sm_90s", b"ource")), None);
    }

    #[test]
    fn damage_is_a_miss_that_the_next_write_mends() {
        let (_root, cache) = cache();
        let (entry, other) = (name("", b"one"), name("", b"two"));
        cache.write(&entry, b"binary");
        let good = fs::read(cache.path(&entry)).unwrap();
        for index in 0..good.len() {
            let mut flipped = good.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &good[..index]] {
                fs::write(cache.path(&entry), damaged).unwrap();
                assert_eq!(cache.read(&entry), None);
            }
        }
        cache.write(&entry, b"binary");
        assert_eq!(cache.read(&entry).unwrap(), b"binary");
        fs::rename(cache.path(&entry), cache.path(&other)).unwrap();
        assert_eq!(cache.read(&other), None);
    }

    #[test]
    fn an_unusable_directory_is_no_cache() {
        let (root, cache) = cache();
        fs::remove_dir(&cache.directory).unwrap();
        cache.write(&name("", b""), b"binary");
        assert_eq!(cache.read(&name("", b"")), None);
        fs::write(root.path().join("file"), "").unwrap();
        assert!(DiskCache::open(&root.path().join("file")).is_none());
    }

    #[cfg(unix)]
    #[test]
    fn entries_are_private_and_others_are_not_trusted() {
        use std::os::unix::fs::PermissionsExt;
        let (_root, cache) = cache();
        let entry = name("", b"");
        cache.write(&entry, b"binary");
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&cache.directory), mode(&cache.path(&entry))), (0o700, 0o600));
        fs::set_permissions(cache.path(&entry), fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.read(&entry), None);
    }

    #[test]
    fn caches_that_share_a_directory_read_only_whole_entries_and_stay_bounded() {
        const ENTRIES: u8 = 8;
        let (_root, first) = cache();
        let churn = |user: u8| {
            let mut cache = DiskCache::open(&first.directory).unwrap();
            cache.capacity = u64::from(ENTRIES) * LEAST_ENTRY;
            for kernel in (user..user + 60).map(|turn| turn % (2 * ENTRIES)) {
                let (entry, binary) = (name("", &[kernel]), vec![kernel; 5000]);
                match cache.read(&entry) {
                    Some(found) => assert!(found == binary),
                    None => cache.write(&entry, &binary),
                }
            }
        };
        std::thread::scope(|scope| (0..16).for_each(|user| _ = scope.spawn(move || churn(user))));
        assert!((1..=ENTRIES.into()).contains(&fs::read_dir(&first.directory).unwrap().count()));
    }

    #[test]
    fn the_least_recently_used_entries_go_and_other_files_stay() {
        let (_root, mut cache) = cache();
        cache.capacity = 3 * LEAST_ENTRY;
        let foreign = cache.directory.join("notes.txt");
        fs::write(&foreign, [0; 1000]).unwrap();
        let names = [0, 1, 2, 3].map(|index| name("", &[index]));
        for (age, entry) in (0..).zip(&names[..3]) {
            cache.write(entry, &[0; 100]);
            let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age);
            File::open(cache.path(entry)).unwrap().set_modified(time).unwrap();
        }
        cache.read(&names[0]).unwrap();
        cache.write(&names[3], &[0; 100]);
        assert_eq!(names.map(|entry| cache.read(&entry).is_some()), [true, false, true, true]);
        assert!(foreign.exists());
    }
}
