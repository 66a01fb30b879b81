//! The real hipRTC, which needs no GPU.
#![cfg(feature = "driver")]

use granum_backend_hip::dialect::Compiler;
use granum_core::{Error, Result};
use granum_gpu::cpp::Toolchain;

fn compile(architecture: &str, source: &str) -> Result<Vec<u8>> {
    let compiler = Compiler::find(architecture, 7).or_else(|_| Compiler::find(architecture, 6))?;
    Ok(compiler.compile("probe", source.as_bytes())?.binary)
}

#[test]
fn an_architecture_that_it_does_not_know_is_an_error_and_no_crash() {
    let error = compile("gfx9999:xnack-", "").unwrap_err();
    assert!(matches!(error, Error::Unavailable { .. }), "{error}");
    assert!(error.to_string().contains("cannot compile for gfx9999"), "{error}");
}

#[test]
fn a_refusal_names_the_kernel_and_gives_the_log() {
    let message = compile("gfx90a", "#error a planted mistake").unwrap_err().to_string();
    assert!(message.contains("`probe`") && message.contains("a planted mistake"), "{message}");
}
