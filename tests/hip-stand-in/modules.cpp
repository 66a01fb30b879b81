// Loading and launching kernels.
#include <dlfcn.h>

#include <cstring>
#include <vector>

#include "files.h"
#include "runtime.h"

using namespace stand_in;

struct ihipModuleSymbol_t {
  const Kernel* kernel;
  int device;
};

struct ihipModule_t {
  void* library;
  ihipModuleSymbol_t function;
};

static constexpr size_t MAX_ARGUMENT_BYTES = 4096;

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  CodeHeader header;
  memcpy(&header, image, sizeof header);
  REQUIRE(header.magic == CODE_MAGIC, hipErrorInvalidImage);
  TemporaryFolder folder;
  const auto path = folder.write("kernel.so", {(const char*)image + sizeof header, header.bytes});
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library) fprintf(stderr, "HIP stand-in: %s\n", dlerror());
  REQUIRE(library, hipErrorInvalidImage);
  const auto kernel = (const Kernel*)dlsym(library, "stand_in_kernel");
  REQUIRE(kernel && kernel->wave == wave_size(), hipErrorInvalidImage);
  *module = new ihipModule_t{library, {kernel, current_device}};
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  REQUIRE(strcmp(name, "granum_kernel") == 0, hipErrorNotFound);
  REQUIRE(module->function.device == current_device, hipErrorInvalidDevice);
  *function = &module->function;
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  dlclose(module->library);
  delete module;
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned threads, unsigned threads_y,
                                 unsigned threads_z, unsigned scratch_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  REQUIRE(function->device == current_device, hipErrorInvalidDevice);
  REQUIRE(grid_x > 0 && grid_y > 0 && grid_z == 1, hipErrorInvalidValue);
  REQUIRE(threads > 0 && threads <= MAX_THREADS && threads_y == 1 && threads_z == 1, hipErrorInvalidValue);
  REQUIRE(uint64_t(grid_x) * threads <= UINT32_MAX && grid_y <= UINT16_MAX, hipErrorInvalidConfiguration);
  REQUIRE(scratch_bytes <= MAX_SCRATCH_BYTES, hipErrorInvalidValue);
  REQUIRE(!parameters && extra && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
              extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END,
          hipErrorInvalidValue);
  const Kernel* kernel = function->kernel;
  const size_t bytes = *(size_t*)extra[3];
  REQUIRE(bytes == kernel->argument_bytes && bytes <= MAX_ARGUMENT_BYTES, hipErrorInvalidValue);
  const std::vector<char> arguments((char*)extra[1], (char*)extra[1] + bytes);
  return enqueue(stream, [=] { run(*kernel, {grid_x, grid_y}, threads, scratch_bytes, arguments.data()); });
}
