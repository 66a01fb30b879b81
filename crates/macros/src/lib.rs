//! The macros of Granum's kernel language.
