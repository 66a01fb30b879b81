//! A compiler that is missing, broken or replaced.

use super::*;

#[test]
fn a_missing_or_broken_compiler_says_what_to_do() {
    let root = tempfile::tempdir().unwrap();
    let vendor = &*Box::leak(Box::new(Vendor {
        backend: "test",
        prefix: "testrtc",
        root_variables: &[],
        default_root: root.path().to_str().unwrap().to_owned().leak(),
        companions: None,
        advice: "install it",
    }));
    let find = || Compiler::find(vendor, &["libtestrtc.so.1"]);
    let advises = |error: Error| {
        let Error::Unavailable { backend: "test", reason } = &error else { panic!("{error}") };
        assert!(reason.contains("libtestrtc.so.1") && reason.ends_with("install it"), "{reason}");
    };
    advises(find().unwrap_err());

    let file = root.path().join("lib/libtestrtc.so.1");
    fs::create_dir(file.parent().unwrap()).unwrap();
    fs::write(&file, "half a download").unwrap();
    let broken = find().unwrap();
    advises(broken.compile("kernel", b"", &[], "Code").unwrap_err());

    fs::write(&file, "another version of it").unwrap();
    assert_ne!(find().unwrap().identity(), broken.identity());
}
