// Runs a grid on one thread.
//
// A fibre runs lanes to their end one after another, and only a lane that must wait makes the next
// lane start on a new fibre. A kernel without collectives therefore runs as a plain loop.
#include "lanes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#ifndef __x86_64__
#error "the context switch is written for x86-64"
#endif

// Saves the running context in `*from`, and resumes `to`.
extern "C" void stand_in_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .hidden stand_in_switch
  .globl stand_in_switch
stand_in_switch:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
  .popsection
)");

namespace granum {
STAND_IN_LOCAL void* scratch_pointer;
}

namespace stand_in {

STAND_IN_LOCAL Position position;

namespace {

constexpr size_t PAGE = 4096, CACHE_LINE = 64, STACK_BYTES = 1 << 20, SCRATCH_ALIGNMENT = 16;
constexpr unsigned SAVED_REGISTERS = 6, WIDTHS = 7, RESIDENT_TEAMS = 4;
// On average, one atomic access in this many gives way.
constexpr unsigned PAUSE_PERIOD = 16;
// A launch that gives way this often while no team ends is taken to be stuck.
constexpr uint64_t MAX_PAUSES = 1 << 25;

[[noreturn]] void fail(const char* what) {
  fprintf(stderr, "HIP stand-in: in team (%u, %u), %s\n", position.team.x, position.team.y, what);
  abort();
}

// The end of `bytes` usable bytes between two inaccessible pages.
char* reserve(size_t bytes) {
  auto mapping = (char*)mmap(nullptr, bytes + 2 * PAGE, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping + PAGE, bytes, PROT_READ | PROT_WRITE) != 0) {
    fail("there is no memory for a lane");
  }
  return mapping + PAGE + bytes;
}

// Where the lanes of a group meet.
struct Meeting {
  unsigned arrived;
  int site;
  uint64_t votes;
};

struct Team {
  Index index;
  unsigned started, ended, fibres;
  // The lanes that can go on: a ring, whose newest entry runs next.
  unsigned ready[MAX_THREADS], oldest, newest;
  void* contexts[MAX_THREADS];
  unsigned offers[MAX_THREADS], sources[MAX_THREADS];
  uint64_t results[MAX_THREADS];
  Meeting whole, groups[WIDTHS][MAX_THREADS];
  char* stacks[MAX_THREADS];
  char* scratch_end = reserve(MAX_SCRATCH_BYTES);
};

struct Launch {
  const Kernel& kernel;
  const void* arguments;
  unsigned threads;
  Team* team = nullptr;
  void* scheduler = nullptr;
  uint64_t random = 1, pauses = 0;
  unsigned until_pause = PAUSE_PERIOD;

  unsigned random_below(unsigned bound) {
    random = random * 6364136223846793005 + 1442695040888963407;
    return (random >> 32) * bound >> 32;
  }
};

STAND_IN_LOCAL Launch* launch;

void fibre();

// Passes control to another lane of the team, or to the scheduler if all have ended.
inline void hand_over(void** from) {
  Team& team = *launch->team;
  if (team.newest != team.oldest) {
    position.thread.x = team.ready[--team.newest % MAX_THREADS];
    return stand_in_switch(from, team.contexts[position.thread.x]);
  }
  if (team.ended == launch->threads) return stand_in_switch(from, launch->scheduler);
  if (team.started == launch->threads) fail("only some lanes reach a barrier, vote or shuffle");

  const unsigned number = team.fibres++;
  if (!team.stacks[number]) team.stacks[number] = reserve(STACK_BYTES);
  // Stacks that all started at the end of a page would share a few cache sets.
  auto top = (void**)(team.stacks[number] - number * 5 * CACHE_LINE % PAGE);
  top[-1] = nullptr;
  top[-2] = (void*)fibre;
  stand_in_switch(from, top - 2 - SAVED_REGISTERS);
}

void fibre() {
  Team& team = *launch->team;
  while (team.started < launch->threads) {
    position.thread.x = team.started++;
    launch->kernel.run(launch->arguments);
    team.ended++;
  }
  void* finished;
  hand_over(&finished);
}

// Waits for the `count` lanes from `first`. The last to come gives each its `result`.
template <class Result>
inline uint64_t meet(Meeting& meeting, int site, unsigned first, unsigned count, Result result) {
  Team& team = *launch->team;
  const unsigned self = position.thread.x;
  if (meeting.arrived++ == 0) meeting.site = site;
  if (meeting.site != site) fail("lanes wait at different barriers, votes or shuffles");
  if (meeting.arrived < count) {
    hand_over(&team.contexts[self]);
  } else {
    for (unsigned lane = first; lane < first + count; lane++) {
      team.results[lane] = result(lane);
      if (lane != self) team.ready[team.newest++ % MAX_THREADS] = lane;
    }
    meeting = {};
  }
  return team.results[self];
}

// Teams are large, so those of finished launches are kept.
class TeamPool {
  std::mutex mutex_;
  std::vector<Team*> idle_;

 public:
  Team* take() {
    std::lock_guard lock(mutex_);
    if (idle_.empty()) return new Team();
    Team* team = idle_.back();
    idle_.pop_back();
    return team;
  }

  void give(Team* team) {
    std::lock_guard lock(mutex_);
    idle_.push_back(team);
  }
};
// Streams may still be running when the process exits, so it is never destroyed.
TeamPool& pool = *new TeamPool;

}  // namespace

bool team_any(int site, bool vote) {
  Meeting& meeting = launch->team->whole;
  meeting.votes |= vote;
  return meet(meeting, site, 0, launch->threads, [&](unsigned) { return meeting.votes; });
}

unsigned long long ballot(int site, unsigned width, bool vote) {
  const unsigned self = position.thread.x, first = self & -width, wave = launch->kernel.wave;
  Meeting& meeting = launch->team->groups[__builtin_ctz(width)][first];
  meeting.votes |= uint64_t(vote) << (self & (wave - 1));
  return meet(meeting, site, first, width, [&](unsigned) {
    const uint64_t members = ~0ull >> (64 - width) << (first & (wave - 1));
    return meeting.votes | (~members & ~0ull >> (64 - wave));
  });
}

unsigned shuffle(int site, unsigned width, unsigned value, unsigned source) {
  Team& team = *launch->team;
  const unsigned self = position.thread.x, first = self & -width;
  team.offers[self] = value;
  team.sources[self] = first + source;
  return meet(team.groups[__builtin_ctz(width)][first], site, first, width,
              [&](unsigned lane) { return team.offers[team.sources[lane]]; });
}

void pause() {
  if (--launch->until_pause > 0) return;
  launch->until_pause = 1 + launch->random_below(2 * PAUSE_PERIOD);
  if (++launch->pauses > MAX_PAUSES) fail("a lane waits for a team that has not started, or for ever");
  Team& team = *launch->team;
  team.ready[--team.oldest % MAX_THREADS] = position.thread.x;
  stand_in_switch(&team.contexts[position.thread.x], launch->scheduler);
}

void run(const Kernel& kernel, Index grid, unsigned threads, unsigned scratch_bytes, const void* arguments) {
  Launch state{kernel, arguments, threads};
  launch = &state;
  position.grid = grid;
  const size_t scratch = (scratch_bytes + SCRATCH_ALIGNMENT - 1) & -SCRATCH_ALIGNMENT;
  std::vector<Team*> resident;
  for (uint64_t waiting = uint64_t(grid.x) * grid.y; waiting > 0 || !resident.empty();) {
    while (waiting > 0 && resident.size() < RESIDENT_TEAMS) {
      Team& team = *resident.emplace_back(pool.take());
      waiting--;
      team.index = {unsigned(waiting % grid.x), unsigned(waiting / grid.x)};
      team.started = team.ended = team.fibres = 0;
      memset(team.scratch_end - scratch, POISON, scratch);
    }
    const auto chosen = resident.begin() + state.random_below(resident.size());
    Team& team = *(state.team = *chosen);
    position.team = team.index;
    granum::scratch_pointer = team.scratch_end - scratch;
    hand_over(&state.scheduler);
    if (team.ended == threads) {
      pool.give(&team);
      resident.erase(chosen);
      state.pauses = 0;
    }
  }
}

}  // namespace stand_in
