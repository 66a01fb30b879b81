// Streams, events and graphs. Each stream is a thread.
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime.h"

using namespace stand_in;
using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;

struct ihipGraph {
  std::vector<Work> steps;
  bool valid = true;
};

struct hipGraphExec {
  std::vector<Work> steps;
  int device;
};

struct ihipEvent_t {
  int device;
  bool timed;
  std::shared_future<Clock::time_point> passed;
};

struct ihipStream_t {
  const int device = current_device;
  ihipGraph* capture = nullptr;
  std::mutex mutex;
  std::condition_variable filled;
  // An empty function ends the thread.
  std::deque<Work> pending;
  std::thread thread{[this] {
    become_device();
    while (Work work = pop()) work();
  }};

  void push(Work work) {
    {
      std::lock_guard lock(mutex);
      pending.push_back(std::move(work));
    }
    filled.notify_one();
  }

  Work pop() {
    std::unique_lock lock(mutex);
    filled.wait(lock, [this] { return !pending.empty(); });
    Work work = std::move(pending.front());
    pending.pop_front();
    return work;
  }
};

static thread_local ihipGraph* own_capture;

void stand_in::invalidate_capture() {
  if (own_capture) own_capture->valid = false;
}

hipError_t stand_in::enqueue(hipStream_t stream, Work work) {
  REQUIRE(stream && stream->device == current_device, hipErrorInvalidHandle);
  if (stream->capture) stream->capture->steps.push_back(std::move(work));
  else stream->push(std::move(work));
  return hipSuccess;
}

template <class T> static hipError_t create(T** handle, T* object) {
  *handle = object;
  return hipSuccess;
}

template <class T> static hipError_t destroy(T* object) {
  delete object;
  return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  REQUIRE(flags == hipStreamNonBlocking, hipErrorInvalidValue);
  return create(stream, new ihipStream_t);
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  stream->push({});
  stream->thread.join();
  return destroy(stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  REQUIRE(flags == 0 && event->passed.valid(), hipErrorInvalidValue);
  return enqueue(stream, [passed = event->passed] { passed.wait(); });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return create(event, new ihipEvent_t{current_device, !(flags & hipEventDisableTiming), {}});
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  REQUIRE(stream && event->device == stream->device, hipErrorInvalidHandle);
  REQUIRE(!stream->capture, hipErrorStreamCaptureUnsupported);
  const auto promise = std::make_shared<std::promise<Clock::time_point>>();
  event->passed = promise->get_future();
  return enqueue(stream, [promise] { promise->set_value(Clock::now()); });
}

hipError_t hipEventQuery(hipEvent_t event) {
  const auto status = event->passed.wait_for(Clock::duration::zero());
  if (status == std::future_status::ready) return hipSuccess;
  // The caller may be spinning on the core that the stream needs.
  std::this_thread::yield();
  return hipErrorNotReady;
}

hipError_t hipEventSynchronize(hipEvent_t event) {
  event->passed.wait();
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float* ms, hipEvent_t start, hipEvent_t end) {
  REQUIRE(start->timed && end->timed, hipErrorInvalidHandle);
  REQUIRE(hipEventQuery(start) == hipSuccess && hipEventQuery(end) == hipSuccess, hipErrorNotReady);
  *ms = std::chrono::duration<float, std::milli>(end->passed.get() - start->passed.get()).count();
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) {
  REQUIRE(stream, hipErrorStreamCaptureUnsupported);
  REQUIRE(!stream->capture, hipErrorIllegalState);
  return create(&stream->capture, own_capture = new ihipGraph);
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  REQUIRE(stream && stream->capture, hipErrorIllegalState);
  own_capture = nullptr;
  std::unique_ptr<ihipGraph> captured(std::exchange(stream->capture, nullptr));
  REQUIRE(captured->valid, hipErrorStreamCaptureInvalidated);
  return create(graph, captured.release());
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph, unsigned long long) {
  return create(executable, new hipGraphExec{graph->steps, current_device});
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  REQUIRE(executable->device == current_device, hipErrorInvalidHandle);
  return enqueue(stream, [executable] {
    for (const Work& step : executable->steps) step();
  });
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return destroy(executable); }
hipError_t hipGraphDestroy(hipGraph_t graph) { return destroy(graph); }
