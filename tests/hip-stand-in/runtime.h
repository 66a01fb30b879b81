// What the parts of the runtime share.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>

#include "lanes.h"

// Returns `error` from the calling function unless `condition` holds.
#define REQUIRE(condition, error) \
  if (!(condition)) return error

namespace stand_in {

constexpr int DEVICES = 2;
constexpr size_t DEVICE_BYTES = size_t(4) << 30;

extern thread_local int current_device;
unsigned wave_size();

// Lets the calling thread touch device memory.
void become_device();

// Runs `work` in the stream's order, or adds it to the graph being captured.
hipError_t enqueue(hipStream_t, std::function<void()> work);

// Spoils the capture that the calling thread has begun, if any.
void invalidate_capture();

}  // namespace stand_in
