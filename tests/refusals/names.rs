//! Names that would mean one thing in native code and another on a GPU.

use granum::prelude::*;

const limit: i32 = 3;

enum Colour {
    赤,
    青,
}

use Colour::*;

#[device]
fn compares(n: i32) -> bool {
    matches!(n, limit) //~ cannot shadow constants
}

#[device]
fn is_red(colour: Colour) -> bool {
    if let 赤 = colour { true } else { false } //~ cannot shadow unit variants
}
