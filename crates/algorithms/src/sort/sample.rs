//! Where sorts sample their keys.

use granum::device;

/// The index of sample `number` among `len` items. Samples are spread evenly, but have no period.
#[device]
pub fn sample_index(number: usize, len: usize) -> usize {
    /// 2⁶⁴ over the golden ratio, whose multiples fall in step with no pattern in the input.
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    (number as u64 * GOLDEN).mul_high(len as u64) as usize
}
