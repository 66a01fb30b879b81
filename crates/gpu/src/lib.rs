//! What Granum's GPU backends share.

pub mod driver;
