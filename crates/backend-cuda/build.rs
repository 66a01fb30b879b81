//! Answers cust's `-lcuda` with an empty archive, so that programs start without a driver.
//! `src/api.rs` defines the functions that they reach.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_DRIVER").is_some() {
        let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        fs::write(directory.join("libcuda.a"), "!<arch>\n")?;
        println!("cargo::rustc-link-search=native={}", directory.display());
    }
    Ok(())
}
