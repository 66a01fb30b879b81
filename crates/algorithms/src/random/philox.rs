//! The Philox function of Salmon, Moraes, Dror and Shaw.

use granum::device;

const ROUNDS: usize = 10;
const MULTIPLIERS: (u64, u64) = (0xd251_1f53, 0xcd9e_8d57);
const KEY_INCREMENTS: (u32, u32) = (0x9e37_79b9, 0xbb67_ae85);

/// Philox4x32-10: for each key, a permutation of counters whose outputs pass for random.
///
/// ```
/// use granum_algorithms::random::philox4x32_10;
///
/// assert_eq!(philox4x32_10([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[device]
#[inline]
pub fn philox4x32_10(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    #[unroll]
    for _ in 0..ROUNDS {
        let [a_low, a_high] = split(MULTIPLIERS.0 * counter[0] as u64);
        let [b_low, b_high] = split(MULTIPLIERS.1 * counter[2] as u64);
        counter = [b_high ^ counter[1] ^ key[0], b_low, a_high ^ counter[3] ^ key[1], a_low];
        key = [key[0].wrapping_add(KEY_INCREMENTS.0), key[1].wrapping_add(KEY_INCREMENTS.1)];
    }
    counter
}

/// The low and the high half.
#[device]
#[inline]
pub(super) fn split(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

#[device]
#[inline]
pub(super) fn join(low: u32, high: u32) -> u64 {
    (high as u64) << 32 | low as u64
}
