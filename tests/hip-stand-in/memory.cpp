// Allocations, copies and fills.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "runtime.h"

using namespace stand_in;

namespace {

constexpr size_t PAGE = 4096, ALIGNMENT = 256;
// Poisoning more would commit memory that a test of sizes never touches.
constexpr size_t MAX_POISONED_BYTES = 64 << 20;
constexpr int HOST = DEVICES;

struct Allocation {
  char* mapping;
  size_t mapping_bytes, bytes;
  int owner;
};

struct Heap {
  std::mutex mutex;
  std::map<const char*, Allocation> allocations;
  size_t used[DEVICES + 1] = {};
  // Threads may not touch pages with this key until they ask to. It is -1 if the CPU has none.
  const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
};
// Streams may still be running when the process exits, so it is never destroyed.
Heap& heap = *new Heap;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

hipError_t allocate(void** pointer, size_t bytes, int owner) {
  invalidate_capture();
  std::lock_guard lock(heap.mutex);
  REQUIRE(bytes > 0, hipErrorInvalidValue);
  REQUIRE(bytes <= DEVICE_BYTES - heap.used[owner], hipErrorOutOfMemory);
  const size_t usable = round_up(bytes, PAGE);
  auto mapping = (char*)mmap(nullptr, usable + PAGE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(mapping != MAP_FAILED, hipErrorOutOfMemory);
  char* start = mapping + usable - round_up(bytes, ALIGNMENT);
  memset(start, POISON, std::min(bytes, MAX_POISONED_BYTES));
  mprotect(mapping + usable, PAGE, PROT_NONE);
  if (owner != HOST) pkey_mprotect(mapping, usable, PROT_READ | PROT_WRITE, heap.key);
  heap.allocations[start] = {mapping, usable + PAGE, bytes, owner};
  heap.used[owner] += bytes;
  *pointer = start;
  return hipSuccess;
}

// Unlike the real runtime this waits for no stream, so that freeing too early crashes.
hipError_t release(void* pointer, bool host) {
  invalidate_capture();
  std::lock_guard lock(heap.mutex);
  const auto found = heap.allocations.find((char*)pointer);
  REQUIRE(found != heap.allocations.end() && (found->second.owner == HOST) == host, hipErrorInvalidValue);
  munmap(found->second.mapping, found->second.mapping_bytes);
  heap.used[found->second.owner] -= found->second.bytes;
  heap.allocations.erase(found);
  return hipSuccess;
}

// Whether the range lies in one allocation of the host or the current device.
bool reachable(const void* pointer, size_t bytes) {
  std::lock_guard lock(heap.mutex);
  const auto next = heap.allocations.upper_bound((const char*)pointer);
  if (next == heap.allocations.begin()) return false;
  const auto& [start, allocation] = *std::prev(next);
  return (const char*)pointer + bytes <= start + allocation.bytes &&
         (allocation.owner == HOST || allocation.owner == current_device);
}

}  // namespace

void stand_in::become_device() {
  if (heap.key >= 0) pkey_set(heap.key, 0);
}

hipError_t hipMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, current_device); }
hipError_t hipFree(void* pointer) { return release(pointer, false); }
hipError_t hipHostFree(void* pointer) { return release(pointer, true); }

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags) {
  REQUIRE((flags & hipHostMallocMapped) && (flags & hipHostMallocCoherent), hipErrorInvalidValue);
  return allocate(pointer, bytes, HOST);
}

hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned flags) {
  REQUIRE(flags == 0 && reachable(host, 1), hipErrorInvalidValue);
  *device = host;
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  const bool overlap = to < (const char*)from + bytes && from < (char*)to + bytes;
  REQUIRE(kind == hipMemcpyDefault && !overlap, hipErrorInvalidValue);
  REQUIRE(reachable(to, bytes) && reachable(from, bytes), hipErrorInvalidValue);
  return enqueue(stream, [=] { memcpy(to, from, bytes); });
}

hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  REQUIRE(reachable(to, bytes), hipErrorInvalidValue);
  return enqueue(stream, [=] { memset(to, value, bytes); });
}
