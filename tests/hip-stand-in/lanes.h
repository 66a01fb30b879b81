// What compiled kernels and the runtime know of each other. Kernels include it, so it stays light.
#pragma once

#define STAND_IN_LOCAL __thread __attribute__((tls_model("initial-exec")))

namespace stand_in {

struct Index { unsigned x, y; };

// The running lane's built-in variables.
struct Position { Index thread, team, grid; };
extern STAND_IN_LOCAL Position position;

// What a compiled kernel exports, as `stand_in_kernel`.
struct Kernel {
  void (*run)(const void* arguments);
  unsigned argument_bytes, wave;
};

// Each waits for the lanes that take part. All must come with the same `site`.
bool team_any(int site, bool vote);
unsigned long long ballot(int site, unsigned width, bool vote);
unsigned shuffle(int site, unsigned width, unsigned value, unsigned source);

// Now and then, lets another lane or team run.
void pause();

// Runs a whole grid on the calling thread.
void run(const Kernel&, Index grid, unsigned threads, unsigned scratch_bytes, const void* arguments);

// A code object is this, then that many bytes of shared object.
struct CodeHeader { unsigned long long magic, bytes; };
constexpr unsigned long long CODE_MAGIC = 0x6e692d646e617473;

constexpr unsigned MAX_THREADS = 1024, MAX_SCRATCH_BYTES = 64 << 10;
constexpr int POISON = 0xcd;

}  // namespace stand_in
