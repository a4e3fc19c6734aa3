#include "report/scene.hpp"

#include <mutex>
#include <sstream>
#include <utility>

#include "symbols/resolver.hpp"

namespace bt::report::test {

class Scene::Symbols : public symbols::ModuleSymbols {
 public:
  explicit Symbols(const Scene& scene) : scene_(&scene) {}

  std::vector<symbols::InlineChain> find_code(std::span<const symbols::Address> addresses,
                                              symbols::Problems& /*problems*/) override {
    std::vector<symbols::InlineChain> chains;
    for (const symbols::Address address : addresses) chains.push_back(scene_->code_.at(address));
    return chains;
  }

  std::vector<std::optional<symbols::Variable>> find_data(std::span<const symbols::Address> addresses,
                                                          symbols::Problems& /*problems*/) override {
    std::vector<std::optional<symbols::Variable>> variables(addresses.size());
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      if (const std::string& name = scene_->data_.at(addresses[i]); !name.empty()) variables[i] = {name};
    }
    return variables;
  }

 private:
  const Scene* scene_;
};

class Scene::Source : public symbols::Source {
 public:
  explicit Source(Scene& scene) : scene_(&scene) {}

  std::unique_ptr<symbols::ModuleSymbols> open(const symbols::Module& module, symbols::Problems& found) override {
    const std::scoped_lock lock(mutex_);
    ++scene_->lookups;
    if (scene_->problems.contains(module.path)) found.push_back(scene_->problems[module.path]);
    return std::make_unique<Symbols>(*scene_);
  }

 private:
  Scene* scene_;
  std::mutex mutex_;
};

Scene::Scene() { add_descendant(app).process.descendant = false; }

snapshot::Snapshot& Scene::add_descendant(const std::string& executable) {
  const auto pid = static_cast<std::uint32_t>(100 + snapshots.size());
  snapshots.push_back(
      {.process = {.pid = pid, .descendant = true, .executable = executable, .command = {executable}, .exit_code = 0}});
  return last();
}

snapshot::ModuleIndex Scene::module(const std::string& path) {
  last().modules.push_back({.path = path});
  return static_cast<snapshot::ModuleIndex>(last().modules.size() - 1);
}

snapshot::StackIndex Scene::stack(const std::vector<At>& frames, bool truncated) {
  snapshot::Stack stack{.truncated = truncated};
  symbols::InlineChain chain;
  for (const At& at : frames) {
    if (!at.function.empty()) {
      chain.push_back({.function = at.function,
                       .file = at.file,
                       .line = at.line,
                       .inlined = at.inlined,
                       .swift_name = at.swift_name});
    }
    if (at.inlined) continue;
    code_.push_back(std::exchange(chain, {}));
    stack.frames.push_back({at.module.empty() ? std::nullopt : std::optional(module(at.module)), code_.size()});
  }
  last().stacks.push_back(stack);
  return static_cast<snapshot::StackIndex>(last().stacks.size() - 1);
}

snapshot::GroupIndex Scene::add(const snapshot::Group& group) {
  last().groups.push_back(group);
  return static_cast<snapshot::GroupIndex>(last().groups.size() - 1);
}

snapshot::GroupIndex Scene::leak(Amount amount, const std::vector<At>& frames,
                                 std::optional<snapshot::GroupIndex> owner) {
  return add({.owner = owner, .stack = stack(frames), .alignment = 16, .amount = amount});
}

snapshot::RootIndex Scene::global(const std::string& name) {
  last().roots.push_back({.place = {module(app), data_.size()}});
  data_.push_back(name);
  return static_cast<snapshot::RootIndex>(last().roots.size() - 1);
}

Report Scene::report(const Settings& settings) {
  lookups = 0;
  symbols::Resolver resolver(std::make_unique<Source>(*this));
  return build(snapshots, resolver, settings);
}

std::string Scene::text(const Settings& settings, const TextStyle& style) {
  std::ostringstream out;
  write_text(out, report(settings), style);
  return out.str();
}

}  // namespace bt::report::test
