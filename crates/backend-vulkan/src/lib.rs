//! Granum's Vulkan backend.
