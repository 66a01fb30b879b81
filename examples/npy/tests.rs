//! The commands, on files laid out byte by byte as NumPy lays them out.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn put(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The printed line or the error's message.
    fn run(&self, command: &str, files: &[&str]) -> Result<String, String> {
        let files = files.iter().map(|name| self.0.path().join(name));
        let arguments: Vec<_> = [PathBuf::from(command)].into_iter().chain(files).collect();
        crate::run(&arguments).map_err(|error| format!("{error:#}"))
    }

    fn items<T: npyz::Deserialize>(&self, name: &str) -> Vec<T> {
        npyz::NpyFile::new(&self.get(name)[..]).unwrap().into_vec().unwrap()
    }
}

fn file(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': True, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn array<const N: usize>(descr: &str, items: &[[u8; N]]) -> Vec<u8> {
    file(descr, &format!("({},)", items.len()), items.as_flattened())
}

#[test]
fn a_sort_puts_nan_last_and_keeps_the_byte_order() {
    let folder = Folder::new();
    folder.put("x", &array(">f4", &[-f32::NAN, 2.0, f32::NEG_INFINITY].map(f32::to_be_bytes)));
    folder.run("sort", &["x", "x"]).unwrap();
    let sorted = [f32::NEG_INFINITY, 2.0, -f32::NAN].map(f32::to_be_bytes);
    assert!(folder.get("x").ends_with(sorted.as_flattened()));
    assert_eq!(folder.items::<f32>("x")[1], 2.0);
}

#[test]
fn sums_have_numpys_types() {
    let folder = Folder::new();
    let half_one = granum::f16::ONE.to_le_bytes();
    for (bytes, sum) in [
        (array("|u1", &[[200], [100]]), "300"),
        (array("|i1", &[[0x80], [0x80]]), "-256"),
        (array("<i8", &[i64::MAX, 1].map(i64::to_le_bytes)), "-9223372036854775808"),
        (array("<f2", &[half_one; 3000]), "3000.0"),
        (array::<8>("<f8", &[]), "0.0"),
    ] {
        folder.put("x", &bytes);
        assert_eq!(folder.run("sum", &["x"]).unwrap(), sum);
    }
}

#[test]
fn needles_of_another_type_are_promoted() {
    let folder = Folder::new();
    folder.put("sorted", &array("|u1", &[[1], [2], [2], [255]]));
    for needles in [
        array("<i2", &[-1_i16, 2, 3, 256].map(i16::to_le_bytes)),
        array("<u8", &[0, 2, 255, u64::MAX].map(u64::to_le_bytes)),
        array("<f4", &[1.0, 1.5, 2.5, f32::NAN].map(f32::to_le_bytes)),
    ] {
        folder.put("needles", &needles);
        folder.run("search", &["sorted", "needles", "out"]).unwrap();
        assert_eq!(folder.items::<i64>("out"), [0, 1, 3, 4]);
    }
}

#[test]
fn a_wrong_file_is_named_with_its_cause_and_the_output_is_kept() {
    let folder = Folder::new();
    folder.put("out", b"precious");
    folder.put("needles", &array("|u1", &[[1]]));
    let refusal = |name| folder.run("search", &[name, "needles", "out"]).unwrap_err();
    for (bytes, cause) in [
        (b"PK\x03\x04".to_vec(), ".npz"),
        (b"1, 2, 3\n".to_vec(), "not a .npy file"),
        (Vec::new(), "empty"),
        (file("|u1", "(2, 2)", &[0; 4]), "2 dimensions"),
        (file("|u1", "()", &[0]), "0 dimensions"),
        (file("<i4", "(3,)", &[0; 11]), "holds 2 of its 3 items"),
        (file("<i4", "(1000000000000000,)", &[]), "truncated"),
        (file("<i4", "(0,)", &[])[..40].to_vec(), "truncated"),
        (file("<i4", "oops", &[]), "header is damaged"),
        (file("<c8", "(1,)", &[0; 8]), "complex"),
        (file("|O", "(1,)", &[]), "Python objects"),
        (array("|u1", &[[1], [3], [2]]), "not sorted: item 2"),
    ] {
        folder.put("wrong.npy", &bytes);
        let message = refusal("wrong.npy");
        assert!(message.contains("wrong.npy") && message.contains(cause), "{message}");
    }
    assert!(refusal("missing.npy").starts_with("cannot read"));
    assert_eq!(folder.get("out"), b"precious");
}
