//! Lists each compiled-in backend's devices and their limits, or why it has none.
//!
//! ```sh
//! cargo run --example devices --features cuda,hip,vulkan
//! ```

use granum::{DeviceKind, Properties};

/// What a backend needs before it can find a device.
const NEEDS: [(&str, &str); 3] = [
    ("cuda", "an NVIDIA GPU with its driver, and the CUDA toolkit's NVRTC"),
    ("hip", "an AMD GPU, and ROCm 6 or 7 with hipRTC"),
    ("vulkan", "a Vulkan loader (libvulkan), and the GPU's Vulkan driver"),
];

fn describe(device: &Properties) {
    let kind = match device.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        DeviceKind::Emulated => "emulated",
    };
    println!("{}:{}  {} ({kind})", device.backend, device.ordinal, device.name);
    println!("  compute units     {}", device.compute_units);
    if let Some(bytes) = device.memory_bytes {
        println!("  memory            {} MiB", bytes >> 20);
    }
    println!("  warp width        {}", device.warp_width);
    println!("  largest team      {}", device.max_team_size);
    let [usual, large] = [device.scratch_bytes, device.large_scratch_bytes].map(|n| n >> 10);
    println!("  team scratch      {usual} KiB, or {large} KiB on request");
    println!("  forward progress  {}", if device.forward_progress { "yes" } else { "no" });
}

fn main() {
    let found: Vec<_> = granum::devices().collect();
    for (backend, devices) in &found {
        match devices {
            Ok(devices) => devices.iter().for_each(describe),
            Err(error) => println!("{backend}  no device: {error}"),
        }
    }
    for (backend, needs) in NEEDS {
        match found.iter().find(|(name, _)| *name == backend) {
            None => println!("{backend} needs `--features {backend}`, {needs}"),
            Some((_, Ok(_))) => {}
            Some((_, Err(_))) => println!("{backend} needs {needs}"),
        }
    }
}
