//! Reading and writing one-dimensional `.npy` files of numbers.

use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use granum::algorithms::sort::RadixKey;
use granum::{Number, f16};
use npyz::{DType, NpyFile, NpyHeader, Serialize, TypeChar, WriteOptions, WriterBuilder};

const NPY_MAGIC: &[u8] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK";

/// A NumPy type's kind and size in bytes.
type Code = (TypeChar, u64);

/// A type of number that files hold.
pub trait Element: Number + RadixKey + Serialize + npyz::Deserialize {
    const CODE: Code;
    /// The type of NumPy's sum of these.
    type Total: Number;
}

macro_rules! elements {
    ($($kind:ident: $($ty:ty => $total:ty),*;)*) => {$($(
        impl Element for $ty {
            const CODE: Code = (TypeChar::$kind, size_of::<$ty>() as u64);
            type Total = $total;
        }
    )*)*};
}

elements! {
    Int: i8 => i64, i16 => i64, i32 => i64, i64 => i64;
    Uint: u8 => u64, u16 => u64, u32 => u64, u64 => u64;
    Float: f16 => f16, f32 => f32, f64 => f64;
}

/// Evaluates `$body` with `$name` as the [`Element`] of an [`Array`].
macro_rules! with_element {
    ($array:expr, |$name:ident| $body:expr) => {
        with_element!($array, $name, $body, i8 i16 i32 i64 u8 u16 u32 u64 granum::f16 f32 f64)
    };
    ($array:expr, $name:ident, $body:expr, $($ty:ty)*) => {
        match $array.element() {
            $(<$ty as Element>::CODE => {
                type $name = $ty;
                $body
            })*
            _ => unreachable!("reading a file checks its type"),
        }
    };
}
pub(crate) use with_element;

/// A file that holds a whole one-dimensional array of some [`Element`].
pub struct Array {
    path: PathBuf,
    header: NpyHeader,
    element: Code,
    bytes: Vec<u8>,
    data_start: usize,
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(path, bytes).with_context(|| path.display().to_string())
    }

    fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        ensure!(!bytes.is_empty(), "the file is empty");
        ensure!(
            !bytes.starts_with(ZIP_MAGIC),
            "it is a .npz archive; save one array with numpy.save"
        );
        ensure!(bytes.starts_with(NPY_MAGIC), "it is not a .npy file, as numpy.save writes");
        let mut data = &bytes[..];
        let header = NpyHeader::from_reader(&mut data).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => anyhow!("it is truncated inside its header"),
            _ => anyhow!("its header is damaged or its type unknown: {error}"),
        })?;
        let element = element_of(&header.dtype())?;
        let &[len] = header.shape() else {
            let shape = header.shape();
            bail!("it has {} dimensions, with shape {shape:?}, but must have one", shape.len());
        };
        let held = data.len() as u64 / element.1;
        ensure!(held >= len, "it is truncated: it holds {held} of its {len} items");
        let data_start = bytes.len() - data.len();
        Ok(Self { path: path.into(), header, element, bytes, data_start })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its type, with its byte order.
    pub fn dtype(&self) -> DType {
        self.header.dtype()
    }

    pub fn element(&self) -> Code {
        self.element
    }

    /// Its items, converted if they have another type.
    pub fn items<T: Element>(&self) -> Result<Vec<T>> {
        if self.element == T::CODE {
            return self.decode();
        }
        with_element!(self, |S| Ok(self.decode::<S>()?.into_iter().map(S::cast).collect()))
    }

    fn decode<T: Element>(&self) -> Result<Vec<T>> {
        Ok(NpyFile::with_header(self.header.clone(), &self.bytes[self.data_start..]).into_vec()?)
    }
}

fn element_of(dtype: &DType) -> Result<Code> {
    let DType::Plain(plain) = dtype else { bail!("it holds records, not integers or floats") };
    let what = match (plain.type_char(), plain.size_field()) {
        code @ ((TypeChar::Int | TypeChar::Uint, 1 | 2 | 4 | 8) | (TypeChar::Float, 2 | 4 | 8)) => {
            return Ok(code);
        }
        (TypeChar::Float, _) => "long doubles",
        (TypeChar::Bool, _) => "booleans",
        (TypeChar::Complex, _) => "complex numbers",
        (TypeChar::Object, _) => "Python objects",
        (TypeChar::DateTime | TypeChar::TimeDelta, _) => "times",
        (TypeChar::ByteStr | TypeChar::UnicodeStr, _) => "strings",
        _ => "raw data",
    };
    bail!("it holds {what} ({plain}), not integers or floats of up to 64 bits")
}

/// Writes a file. One that is already there is replaced whole or not at all.
pub fn write<T: Serialize + Copy>(path: &Path, dtype: DType, items: &[T]) -> Result<()> {
    let encode = |file: &File| {
        let mut file = BufWriter::new(file);
        let options = WriteOptions::new().dtype(dtype).shape(&[items.len() as u64]);
        let mut writer = options.writer(&mut file).begin_nd()?;
        writer.extend(items.iter().copied())?;
        writer.finish()?;
        file.flush()
    };
    replace(path, encode).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, write: impl FnOnce(&File) -> std::io::Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.is_some() {
        let file = File::options().write(true).open(path)?;
        // A pipe or a device has no contents to keep, and must stay what it is.
        if !file.metadata()?.is_file() {
            return Ok(write(&file)?);
        }
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().filter(|folder| folder.is_dir()).context("no such folder")?;
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    write(draft.as_file())?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
