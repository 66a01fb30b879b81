//! What Granum's GPU backends share.

pub mod cpp;
pub mod driver;
pub mod rtc;
pub mod runtime;
pub mod streams;
