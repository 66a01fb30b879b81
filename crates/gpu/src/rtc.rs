//! NVRTC and hipRTC, whose interfaces mirror each other, opened at run time.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, ptr};

use granum_core::{Error, Result};
use libloading::Library;

/// What tells one vendor's run-time compiler from another's.
#[derive(Debug)]
pub struct Vendor {
    /// The backend's name, for errors.
    pub backend: &'static str,
    /// What its functions' names start with.
    pub prefix: &'static str,
    /// The environment variables that may name the toolkit's folder.
    pub root_variables: &'static [&'static str],
    /// Where the toolkit is installed by default.
    pub default_root: &'static str,
    /// What the names of libraries start with that it opens by name from its own folder.
    pub companions: Option<&'static str>,
    /// What a user who lacks it should do.
    pub advice: &'static str,
}

impl Vendor {
    /// Finds a library with one of the file `names`, which are in order of preference. It looks
    /// in `LD_LIBRARY_PATH`, then in the toolkit, then wherever the system's loader does.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with what to install.
    pub fn locate(&self, names: &[&str]) -> Result<PathBuf> {
        let folders = self.folders();
        let paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        paths
            .filter(|path| path.is_file())
            .chain(names.iter().map(PathBuf::from).filter(|name| self.load(name).is_ok()))
            .next()
            .ok_or_else(|| self.unavailable(format_args!("{} was not found", names.join(" or "))))
    }

    /// Loads one of the vendor's libraries for good, since they register handlers to run at exit.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with the loader's words and what to install.
    pub fn load(&self, path: &Path) -> Result<&'static Library> {
        // SAFETY: the vendor's libraries have no initialisers with preconditions.
        let library = unsafe { Library::new(path) }.map_err(|cause| self.unavailable(cause))?;
        Ok(Box::leak(Box::new(library)))
    }

    /// The function `name` of a library that [`load`](Self::load) gave.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if it has none.
    ///
    /// # Safety
    ///
    /// `F` is the function's type.
    pub unsafe fn function<F: Copy>(&self, library: &'static Library, name: &str) -> Result<F> {
        // SAFETY: the caller gives the type, and the library is never unloaded.
        let symbol = unsafe { library.get::<F>(name.as_bytes()) };
        symbol.map(|symbol| *symbol).map_err(|cause| self.unavailable(cause))
    }

    fn folders(&self) -> Vec<PathBuf> {
        let loader_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let roots = self.root_variables.iter().filter_map(env::var_os).map(PathBuf::from);
        let toolkits = roots.chain([self.default_root.into()]).filter(|root| root.is_absolute());
        env::split_paths(&loader_path)
            .filter(|folder| !folder.as_os_str().is_empty())
            .chain(toolkits.flat_map(|root| [root.join("lib64"), root.join("lib")]))
            .collect()
    }

    fn unavailable(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unavailable { backend: self.backend, reason: format!("{cause}; {}", self.advice) }
    }
}

/// What a compilation gives.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// What the driver loads.
    pub binary: Vec<u8>,
    /// The compiler's warnings and remarks.
    pub log: String,
}

/// A run-time compiler.
///
/// Loading one can take half a second, so that waits for the first compilation, which a process
/// with a warm kernel cache never reaches.
#[derive(Debug)]
pub struct Compiler {
    vendor: &'static Vendor,
    path: PathBuf,
    identity: String,
    api: OnceLock<Result<Api>>,
}

impl Compiler {
    /// Finds the compiler as [`Vendor::locate`] does.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with what to install.
    pub fn find(vendor: &'static Vendor, names: &[&str]) -> Result<Self> {
        let path = vendor.locate(names)?;
        let mut compiler = Self { vendor, path, identity: String::new(), api: OnceLock::new() };
        compiler.identity = match file_identity(&compiler.path) {
            Some(identity) => identity,
            None => format!("{:?} {:?}", compiler.path, compiler.api()?.version()?),
        };
        Ok(compiler)
    }

    /// The library's file, or its bare name if the system's loader found it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Text that changes when the compiler does.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Compiles the kernel `label`. `output` is the word in the name of the function that fetches
    /// the result: `CUBIN` or `PTX` for NVRTC, `Code` for hipRTC.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`] if the library cannot be loaded, or [`Error::Driver`] with the
    /// compiler's log.
    pub fn compile(
        &self,
        label: &str,
        source: &[u8],
        options: &[String],
        output: &str,
    ) -> Result<Compiled> {
        let text = |bytes: &[u8]| CString::new(bytes).map_err(|cause| Error::invalid(label, cause));
        let options: Vec<_> =
            options.iter().map(|option| text(option.as_bytes())).collect::<Result<_>>()?;
        let program = Program::new(self.api()?, &text(source)?)?;
        let outcome = program.compile(&options);
        let log = program.fetch("ProgramLog")?;
        let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_owned();
        match outcome {
            Ok(()) => Ok(Compiled { binary: program.fetch(output)?, log }),
            Err(Error::Driver { backend, message }) => {
                let message = format!("kernel `{label}` does not compile: {message}\n{log}");
                Err(Error::Driver { backend, message })
            }
            Err(other) => Err(other),
        }
    }

    fn api(&self) -> Result<&Api> {
        self.api.get_or_init(|| Api::open(self.vendor, &self.path)).as_ref().map_err(Error::clone)
    }
}

fn file_identity(path: &Path) -> Option<String> {
    let file = path.parent().filter(|folder| folder.is_dir()).and(fs::metadata(path).ok())?;
    Some(format!("{:?} {} {:?}", fs::canonicalize(path).ok()?, file.len(), file.modified().ok()))
}

type Status = c_int;
type Handle = *mut c_void;
type Texts = *const *const c_char;

/// A loaded compiler.
#[derive(Debug)]
struct Api {
    vendor: &'static Vendor,
    library: &'static Library,
}

/// Calls the function of that name after the vendor's prefix, and checks its status.
macro_rules! call {
    ($api:expr, $name:expr, $($argument:expr => $ty:ty),*) => {
        $api.function::<unsafe extern "C" fn($($ty),*) -> Status>($name)
            .and_then(|function| $api.check($name, function($($argument),*)))
    };
}

impl Api {
    fn open(vendor: &'static Vendor, path: &Path) -> Result<Self> {
        // The loader finds a library by name once it is loaded, even outside its search path.
        if let (Some(stem), Some(Ok(files))) = (vendor.companions, path.parent().map(fs::read_dir))
        {
            for file in files.flatten() {
                if file.file_name().to_string_lossy().starts_with(stem) {
                    // If it is needed, the compiler's log says that it is missing.
                    let _ = vendor.load(&file.path());
                }
            }
        }
        Ok(Self { vendor, library: vendor.load(path)? })
    }

    /// # Safety
    ///
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller gives the type.
        unsafe { self.vendor.function(self.library, &format!("{}{name}", self.vendor.prefix)) }
    }

    fn check(&self, name: &str, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: this is the documented signature, and the text of any status is static.
        let words = unsafe {
            let describe: unsafe extern "C" fn(Status) -> *const c_char =
                self.function("GetErrorString")?;
            CStr::from_ptr(describe(status)).to_string_lossy()
        };
        let message = format!("{}{name} gave {words}", self.vendor.prefix);
        Err(Error::Driver { backend: self.vendor.backend, message })
    }

    fn version(&self) -> Result<(i32, i32)> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: this is the documented signature, and both pointers are to live integers.
        unsafe { call!(self, "Version", &mut major => *mut c_int, &mut minor => *mut c_int) }?;
        Ok((major, minor))
    }
}

/// One compilation's state in the library.
struct Program<'a> {
    api: &'a Api,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(api: &'a Api, source: &CStr) -> Result<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: this is the documented signature. The texts are copied, and no header is given.
        unsafe {
            call!(api, "CreateProgram", &mut handle => *mut Handle,
                source.as_ptr() => *const c_char, c"kernel.cu".as_ptr() => *const c_char,
                0 => c_int, ptr::null() => Texts, ptr::null() => Texts)
        }?;
        Ok(Self { api, handle })
    }

    fn compile(&self, options: &[CString]) -> Result<()> {
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: this is the documented signature, and the options outlive the call.
        unsafe {
            call!(self.api, "CompileProgram", self.handle => Handle,
                options.len() as c_int => c_int, options.as_ptr() => Texts)
        }
    }

    /// The bytes that the pair of functions `Get{what}Size` and `Get{what}` give.
    fn fetch(&self, what: &str) -> Result<Vec<u8>> {
        let (get, get_size) = (format!("Get{what}"), format!("Get{what}Size"));
        let mut size = 0;
        // SAFETY: every such pair has these signatures.
        unsafe { call!(self.api, &get_size, self.handle => Handle, &mut size => *mut usize) }?;
        // Some versions leave a text's terminator out of its size.
        let mut bytes = vec![0; size + 1];
        if size > 0 {
            // SAFETY: as above, and `bytes` has room for the size just reported.
            unsafe { call!(self.api, &get, self.handle => Handle, bytes.as_mut_ptr() => *mut u8) }?;
        }
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the documented signature, and the handle is not used again.
        let _ = unsafe { call!(self.api, "DestroyProgram", &mut self.handle => *mut Handle) };
    }
}

#[cfg(test)]
mod tests;
