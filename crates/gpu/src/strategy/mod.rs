//! Reductions and scans for GPUs, in the kernel language and on core's public team API.

mod ledger;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod tuning;
mod words;
