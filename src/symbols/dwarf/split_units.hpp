// Split DWARF leaves a skeleton of each unit in the program, and its functions in a .dwo file.
#pragma once

#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "symbols/dwarf/die.hpp"
#include "symbols/dwarf/image.hpp"

namespace bt::symbols::dwarf {

bool is_skeleton(Dwarf_Die& root);

/// The .dwo file's path, as the compiler recorded it.
std::filesystem::path split_file_of(Dwarf_Die& skeleton);

/// Finds the .dwo files of one image, and keeps them open.
class SplitUnits {
 public:
  /// A file is looked for from each of `directories`, which are absolute. With none, no file is opened.
  SplitUnits(Image& image, std::vector<std::filesystem::path> directories)
      : image_(image), directories_(std::move(directories)) {}

  /// The root of the unit that has the skeleton's id. Valid as long as this object. Throws Error.
  std::optional<Dwarf_Die> find(Dwarf_Die& skeleton);

 private:
  /// libdw joins a skeleton only to a file that it opens itself, by the path that the skeleton holds. So it is given a
  /// copy of the skeleton that holds the path which was found.
  struct Copy {
    Copy(Image& image, Dwarf_Die& skeleton, const std::string& path);

    std::string abbreviations;
    std::string unit;
    std::optional<Handle> handle;
    Dwarf_Die root{};
  };

  std::vector<std::filesystem::path> candidates(Dwarf_Die& skeleton) const;

  Image& image_;
  std::vector<std::filesystem::path> directories_;
  std::list<Copy> copies_;
};

}  // namespace bt::symbols::dwarf
