// libhiprtc: compiles a kernel to a shared object with the host's C++ compiler.
#include <dlfcn.h>
#include <fcntl.h>
#include <hip/hiprtc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "files.h"
#include "lanes.h"

using namespace stand_in;

struct _hiprtcProgram {
  std::string source, log, code;
};

namespace {

// Most kernels in a test run for less time than optimising them would take.
constexpr const char* COMMAND =
    "g++ -std=gnu++20 -O0 -march=native -w -pipe -fPIC -fno-plt -fno-exceptions -fno-math-errno "
    "-fno-asynchronous-unwind-tables -fstack-clash-protection -shared -nostartfiles "
    "-Wl,--as-needed";

std::string own_folder() {
  Dl_info info;
  dladdr((void*)&own_folder, &info);
  return std::filesystem::path(info.dli_fname).parent_path();
}

bool execute(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> argv;
  for (auto& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child;
  int status = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

hiprtcResult size_of(const std::string& bytes, size_t* size) {
  *size = bytes.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult copy(const std::string& bytes, char* out) {
  bytes.copy(out, bytes.size());
  return HIPRTC_SUCCESS;
}

}  // namespace

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char*,
                                 int headers, const char**, const char**) {
  if (headers != 0) return HIPRTC_ERROR_INVALID_INPUT;
  *program = new _hiprtcProgram{source, {}, {}};
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** options) {
  const char* more = getenv("HIP_STAND_IN_FLAGS");
  std::istringstream command(std::string(COMMAND) + " " + (more ? more : ""));
  std::vector<std::string> words;
  for (std::string word; command >> word;) words.push_back(word);

  std::string wave;
  for (const std::string& option : std::vector<std::string>(options, options + count)) {
    if (option.find("--offload-arch=gfx") == 0) wave = option.find("gfx9") != option.npos ? "64" : "32";
    if (option.find("-ffp-contract=") == 0) words.push_back(option);
  }
  if (wave.empty()) return HIPRTC_ERROR_INVALID_OPTION;

  TemporaryFolder folder;
  const auto source = folder.write("kernel.cpp", program->source + "\nSTAND_IN_EXPORT(" + wave + ")\n");
  // Naming the runtime lets the loader find its symbols, although it is opened privately.
  words.insert(words.end(), {"-include", own_folder() + "/device.h", source,
                             own_folder() + "/libamdhip64.so.6", "-o", folder.path("kernel.so")});
  const bool compiled = execute(words, folder.path("log"));
  program->log = folder.read("log");
  if (!compiled) {
    program->log += "g++ failed, or is not installed";
    return HIPRTC_ERROR_COMPILATION;
  }
  const auto object = folder.read("kernel.so");
  const CodeHeader header{CODE_MAGIC, object.size()};
  program->code = std::string((const char*)&header, sizeof header) + object;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram p, size_t* size) { return size_of(p->log, size); }
hiprtcResult hiprtcGetProgramLog(hiprtcProgram p, char* out) { return copy(p->log, out); }
hiprtcResult hiprtcGetCodeSize(hiprtcProgram p, size_t* size) { return size_of(p->code, size); }
hiprtcResult hiprtcGetCode(hiprtcProgram p, char* out) { return copy(p->code, out); }

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  delete *program;
  return HIPRTC_SUCCESS;
}

const char* hiprtcGetErrorString(hiprtcResult result) {
  return result == HIPRTC_ERROR_COMPILATION ? "HIPRTC_ERROR_COMPILATION" : "HIPRTC_ERROR_INVALID_INPUT";
}
