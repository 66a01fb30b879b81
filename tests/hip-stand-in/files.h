// Temporary files, through which source and code reach the compiler and the loader.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace stand_in {

// A fresh folder, removed with its content on destruction.
class TemporaryFolder {
  std::string path_ = std::filesystem::temp_directory_path() / "hip-stand-in-XXXXXX";

 public:
  TemporaryFolder() {
    if (!mkdtemp(path_.data())) perror(path_.c_str()), abort();
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  std::string path(const char* name) const { return path_ + "/" + name; }

  std::string write(const char* name, std::string_view content) const {
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  std::string read(const char* name) const {
    std::ostringstream content;
    content << std::ifstream(path(name), std::ios::binary).rdbuf();
    return content.str();
  }
};

}  // namespace stand_in
