#pragma once

#include <csignal>

#include "live/served.hpp"

namespace bt::test {

inline const std::string programs = BACKTRACK_BUILD_DIR "/tests/production/";

/// The default, unless the machine is emulated.
inline Words patience() { return slowdown() == 1 ? Words{} : Words{"--timeout", std::to_string(5 * slowdown())}; }

inline void succeed(const Words& arguments) {
  const Outcome outcome = run({backtrack(arguments)});
  REQUIRE_MESSAGE(outcome.status == 0, arguments.front(), ": ", outcome.err);
}

/// A process that was started plainly, and has printed its first line.
class Unprepared : public Child {
 public:
  explicit Unprepared(const Words& words, const Words& environment = {},
                      const Words& program = {programs + "unprepared"})
      : Child({program + words, environment + Words{"PLUGIN=" + programs + "plugin.so"}}), subject_(pid()) {
    REQUIRE_MESSAGE(eventually([&] { return out().ends_with('\n'); }), err());
  }

  std::string pid_word() const { return std::to_string(subject_); }
  /// From now on, the others here are about this process.
  void turn_to(pid_t descendant) { subject_ = descendant; }

  void attach() const { command(Words{"attach"} + patience()); }
  void detach() const { command(Words{"detach"} + patience()); }
  void snapshot(const std::string& name) const { command({"snapshot", "-o", directory_ / name}); }

  /// Lets it go on to its next `step`.
  void step() const {
    const std::size_t before = out().size();
    ::kill(subject_, SIGUSR1);
    REQUIRE_MESSAGE(eventually([&] { return out().find("step", before) != std::string::npos; }), err());
  }

  /// What grows up to its next step.
  nlohmann::json growth() const {
    snapshot("old");
    step();
    snapshot("new");
    return diff_json(directory_, {"old", "new"})["growth"];
  }

  void expect_unharmed(int signal = SIGTERM) {
    ::kill(subject_, signal);
    const Outcome outcome = wait();
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.err == "");
  }

  const TempDir& directory() const { return directory_; }

 private:
  void command(const Words& words) const {
    INFO("it said: ", err());
    succeed(words + Words{pid_word()});
  }

  TempDir directory_;
  pid_t subject_;
};

/// The first record whose stack has the function, or null.
inline nlohmann::json record_of(const nlohmann::json& records, std::string_view function) {
  const auto found = std::ranges::find_if(
      records, [&](const nlohmann::json& record) { return has_function(record["stack"]["frames"], function); });
  return found != records.end() ? *found : nlohmann::json();
}

inline std::string holder_of(const nlohmann::json& record) {
  const nlohmann::json& holders = record.at("holders");
  return holders.empty() ? "none" : holders[0]["name"].get<std::string>();
}

}  // namespace bt::test
