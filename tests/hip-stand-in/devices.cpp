// Devices and their limits.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime.h"

using namespace stand_in;

thread_local int stand_in::current_device = 0;

unsigned stand_in::wave_size() {
  static const char* wave = getenv("HIP_STAND_IN_WAVE");
  return wave && strcmp(wave, "32") == 0 ? 32 : 64;
}

static constexpr int COMPUTE_UNITS = 4;

static bool exists(int device) { return 0 <= device && device < DEVICES; }

template <class T> static hipError_t answer(T* out, T value) {
  *out = value;
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int* version) { return answer(version, 60300000); }
hipError_t hipGetDeviceCount(int* count) { return answer(count, DEVICES); }
hipError_t hipGetDevice(int* device) { return answer(device, current_device); }
hipError_t hipGetLastError() { return hipSuccess; }

hipError_t hipSetDevice(int device) {
  REQUIRE(exists(device), hipErrorInvalidDevice);
  return answer(&current_device, device);
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  REQUIRE(exists(device), hipErrorInvalidDevice);
  return answer(bytes, DEVICE_BYTES);
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600* properties, int device) {
  REQUIRE(exists(device), hipErrorInvalidDevice);
  *properties = {};
  sprintf(properties->name, "HIP stand-in, wave %u (emulated)", wave_size());
  strcpy(properties->gcnArchName, wave_size() == 64 ? "gfx90a:sramecc+:xnack-" : "gfx1100");
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  REQUIRE(exists(device), hipErrorInvalidDevice);
  switch (attribute) {
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return answer<int>(value, MAX_SCRATCH_BYTES);
    case hipDeviceAttributeMaxThreadsPerBlock: return answer<int>(value, MAX_THREADS);
    case hipDeviceAttributeMultiprocessorCount: return answer(value, COMPUTE_UNITS);
    case hipDeviceAttributeWarpSize: return answer<int>(value, wave_size());
    default: return hipErrorInvalidValue;
  }
}

const char* hipGetErrorName(hipError_t error) {
#define NAME(name) \
  case name: return #name;
  switch (error) {
    NAME(hipErrorInvalidConfiguration) NAME(hipErrorInvalidDevice) NAME(hipErrorInvalidHandle)
    NAME(hipErrorInvalidImage) NAME(hipErrorInvalidValue) NAME(hipErrorNotFound)
    NAME(hipErrorNotReady) NAME(hipErrorOutOfMemory) NAME(hipErrorIllegalState)
    NAME(hipErrorStreamCaptureInvalidated) NAME(hipErrorStreamCaptureUnsupported)
    default: return "hipErrorUnknown";
  }
}
