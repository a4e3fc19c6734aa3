#include "symbols/file_source.hpp"

namespace bt::symbols {
namespace {

class FileSource final : public Source {
 public:
  std::unique_ptr<ModuleSymbols> open(const Module& module, Problems&) override {
    throw Error(module.path + ": ELF files are not read yet");
  }
};

}  // namespace

std::unique_ptr<Source> file_source(std::vector<std::string>) { return std::make_unique<FileSource>(); }

}  // namespace bt::symbols
