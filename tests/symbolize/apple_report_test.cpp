#include "symbolize/rewrite.hpp"

namespace bt::symbolize {
namespace {

constexpr std::uint64_t load = 0x1'04a0'0000;
constexpr std::string_view missing_kit = "no symbols for UIKit <0123456789abcdef0123456789abcdef>";

std::string dashed_uuid() {
  std::string uuid = apple_uuid();
  for (const std::size_t at : {20U, 16U, 12U, 8U}) uuid.insert(at, "-");
  std::ranges::transform(uuid, uuid.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  return uuid;
}

std::string head(int number, const std::string& label) {
  return fmt::format("{:<3} {:<30}\t{:#018x} ", number, "My App", load + apple_offset(label));
}

std::string raw(int number, const std::string& label) {
  return fmt::format("{}{:#x} + {}\n", head(number, label), load, apple_offset(label));
}

std::uint64_t into_add() { return apple_offset("after_stop") - apple_offset("__ZN4shop3addEi"); }

std::string named_stop() { return fmt::format("{}stop + 0 ({})\n", head(0, "_stop"), apple_line("stop")); }

std::string named_add(int number) {
  return fmt::format("{0}shop::weigh(int) + {1} ({2}) [inlined]\n{0}shop::add(int) + {1} ({3})\n",
                     head(number, "after_stop"), into_add(), apple_line("weigh"), apple_line("add"));
}

std::string crash(const std::string& frames, const std::string& uuid = apple_uuid()) {
  return fmt::format(R"(Incident Identifier: 1
Process:             My App [311]

{}2   UIKit 0x2 Core                	0x0000000180001000 0x180000000 + 4096
3   ???                           	0x0000000000000010 0x0 + 16

Binary Images:
       {:#x} -        {:#x} +My App arm64 (1.0 - 7) <{}> /private/var/My App.app/My App
0x180000000 - 0x180ffffff UIKit arm64e  <0123456789abcdef0123456789abcdef> /System/UIKit
)",
                     frames, load, load + 0x7fff, uuid);
}

std::string thread(const std::string& frames) { return "Thread 0 Crashed:\n" + frames; }

std::string ips(const std::string& frames, const std::string& exception) {
  return fmt::format(R"({{"app_name":"My App","bug_type":"309"}}
{{
  "note" : "}} \" [",  "far" : 18446744073709551615, "uptime" : 1.10,
  "lastExceptionBacktrace" : [{}],
  "threads" : [{{"frames":[{}, {{"imageOffset":4096,"imageIndex":1}},{{"imageOffset":18446744073709551615,"imageIndex":2}},
    {{"imageOffset":1,"imageIndex":9}},{{"imageOffset":"1"}}]}}],
  "usedImages" : [
    {{"base":4372561920,"size":32768,"uuid":"{}","arch":"arm64"}},
    {{"base":6442450944,"uuid":"01234567-89ab-cdef-0123-456789abcdef","name":"UIKit"}},
    {{"base":0,"size":0,"uuid":"00000000-0000-0000-0000-000000000000"}}]
}}
)",
                     exception, frames, dashed_uuid());
}

std::string raw_object(const std::string& label) {
  return fmt::format(R"({{"imageOffset":{},"imageIndex":0}})", apple_offset(label));
}

std::string named_object(const std::string& label, const std::string& mark, const std::string& symbol,
                         std::uint64_t location, std::string_view more = "") {
  return fmt::format(
      R"({{"imageIndex":0,"imageOffset":{},{}"sourceFile":"app.cpp","sourceLine":{},"symbol":"{}","symbolLocation":{}}})",
      apple_offset(label), more, apple_line(mark).substr(8), symbol, location);
}

}  // namespace

TEST_CASE("a crash report gets names for the images that are there, and the others are named as missing") {
  for (const std::string& uuid : {apple_uuid(), dashed_uuid()}) {
    const Rewritten result = rewrite(crash(thread(raw(0, "_stop") + raw(1, "after_stop")), uuid));
    CHECK(result.text == crash(thread(named_stop() + named_add(1)), uuid));
    CHECK(result.warnings == Warnings{std::string(missing_kit)});
  }
}

TEST_CASE("CRLF, a byte-order mark, and mail around a report make no difference") {
  const auto mail = [](const std::string& report) {
    return with_crlf("\xef\xbb\xbfHi,\n\n1 thing: it crashed {again.\n\n" + report + "\n-- \nSent from my phone");
  };
  CHECK(rewrite(mail(crash(thread(raw(1, "after_stop"))))).text == mail(crash(thread(named_add(1)))));
  CHECK(rewrite(mail(ips(raw_object("_stop"), ""))).text == mail(ips(named_object("_stop", "stop", "stop", 0), "")));
}

TEST_CASE("lines may end in a bare CR") {
  const auto with_cr = [](std::string text) {
    std::ranges::replace(text, '\n', '\r');
    return text;
  };
  CHECK(rewrite(with_cr(crash(thread(raw(1, "after_stop"))))).text == with_cr(crash(thread(named_add(1)))));
  CHECK(rewrite(with_cr(ips(raw_object("_stop"), ""))).text ==
        with_cr(ips(named_object("_stop", "stop", "stop", 0), "")));
}

TEST_CASE("both halves of Console's translated report get names, however its JSON was pasted") {
  const std::vector<std::function<std::string(std::string)>> pastings{
      [](std::string json) { return json; }, [](std::string json) { return json.replace(json.find('\n'), 1, " "); },
      [](std::string json) { return json.erase(0, json.find('\n')); }};
  for (const auto& pasted : pastings) {
    const auto translated = [&](const std::string& frame, const std::string& object) {
      return "---\nTranslated Report (Full Report Below)\n---\n\n" + crash(thread(frame)) +
             "\nEOF\n\n-----------\nFull Report\n-----------\n\n" + pasted(ips(object, "")) + "\nModel: Mac14,2\n";
    };
    CHECK(rewrite(translated(raw(0, "_stop"), raw_object("_stop"))).text ==
          translated(named_stop(), named_object("_stop", "stop", "stop", 0)));
  }
}

TEST_CASE("a thread's first frame has the line that was being run, and not its function's opening line") {
  symbols::Resolver resolver(symbols::file_source());
  const symbols::Query by_atos{apple_module(dsym_file(), apple_uuid()), {apple_offset("_fault")}};
  REQUIRE(Path(place(resolver.resolve(by_atos).code.at(0).at(0))).filename() == apple_line("opening"));

  CHECK(mentions(rewrite(crash(thread(raw(0, "_fault")))).text, "fault + 0 (app.cpp:1000)"));
  CHECK(mentions(rewrite(ips(raw_object("_fault"), "")).text, R"("sourceLine":1000,"symbol":"fault")"));
}

TEST_CASE("the frames of sample are named in place, and only a leaf is not a return address") {
  const auto frame = [](std::string_view margin, const std::string& label, std::string_view tail = "") {
    return fmt::format("{}???  (in My App)  load address {:#x} + {:#x}  [{:#x}]{}\n", margin, load, apple_offset(label),
                       load + apple_offset(label), tail);
  };
  const auto named = [](std::string_view margin, const std::string& label, std::string_view call,
                        const std::string& place, std::string_view tail = "") {
    return fmt::format("{}{}  [{:#x}]  {}{}\n", margin, call, load + apple_offset(label), place, tail);
  };
  const auto sample = [](const std::string& tree, const std::string& top) {
    return crash(
        "Call graph:\n    9 Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)\n"
        "    + 9 +[UIView load]  (in UIKit) + 12  [0x180000010]\n" +
        tree + "\nSort by top of stack, same collapsed (when >= 5):\n" + top + "\n");
  };
  const std::string add = fmt::format("shop::add(int)  (in My App) + {}", into_add());
  CHECK(rewrite(sample(frame("    + ! 7 ", "after_stop") + frame("    + ! : 7 ", "_stop") + frame("    + 2 ", "_fault"),
                       frame("        ", "_stop", "        7")))
            .text == sample(named("    + ! 7 ", "after_stop", add, apple_line("add")) +
                                named("    + ! : 7 ", "_stop", "stop  (in My App) + 0", apple_line("stop")) +
                                named("    + 2 ", "_fault", "fault  (in My App) + 0", "app.cpp:1000"),
                            named("        ", "_stop", "stop  (in My App) + 0", apple_line("stop"), "        7")));
}

TEST_CASE("so are those of spindump") {
  const auto spindump = [](const std::string& call) {
    return fmt::format("  40  {}My App + {}) [{:#x}] 1-40\n\n  Binary Images:\n  {:#x} - ???  My App <{}> /My App\n",
                       call, apple_offset("_stop"), load + apple_offset("_stop"), load, dashed_uuid());
  };
  CHECK(rewrite(spindump("??? (")).text == spindump("stop + 0 (" + apple_line("stop") + " in "));
}

TEST_CASE("a text without any frame gets a warning, and a report that is named already gets none") {
  const Warnings warnings = rewrite("1 thing [0x10]\nBinary Images:\n").warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(mentions(warnings[0], "nothing was named"));
  CHECK(rewrite("{\"bug_type\":\"309\"}\nand no body\n").warnings == warnings);
  CHECK(rewrite(thread(named_stop()) + "0x1000 - 0x1fff App <" + apple_uuid() + "> /App\n").warnings.empty());
}

TEST_CASE("a frame may have its image's name, or a symbol without a line, in place of the load address") {
  for (const char* rest : {"My App + 16400\n", "shop::add(int) + 4\n"}) {
    CHECK(rewrite(crash(thread(head(1, "after_stop") + rest))).text == crash(thread(named_add(1))));
  }
}

TEST_CASE("a bare exception backtrace becomes frames, which are all return addresses") {
  const std::string list = fmt::format("({:#x} 0x180000010)\n", load + apple_offset("after_stop"));
  const std::string kit = fmt::format("1   {:<30}\t0x0000000180000010 0x180000000 + 16\n", "UIKit");
  CHECK(rewrite(crash("Last Exception Backtrace:\n" + list + thread(""))).text ==
        crash("Last Exception Backtrace:\n" + named_add(0) + kit + thread("")));
}

TEST_CASE("each of several reports has its own images") {
  const std::string frames = thread(raw(0, "_stop"));
  const std::string other_build = crash(frames, apple_uuid("x86_64"));
  const Rewritten result = rewrite(frames + crash(frames) + other_build);
  CHECK(result.text == frames + crash(thread(named_stop())) + other_build);
  REQUIRE(result.warnings.size() == 3);
  CHECK(mentions(result.warnings[0], "no list of Binary Images"));
  CHECK(mentions(result.warnings[2], "no symbols for My App <" + apple_uuid("x86_64")));
}

TEST_CASE("an image whose UUID is zeros is never guessed by its name") {
  const std::string text = crash(thread(raw(0, "_stop")), std::string(32, '0'));
  const Rewritten result = rewrite(text);
  CHECK(result.text == text);
  CHECK(result.warnings.at(0) == "no symbols for My App: the report gives no UUID");
}

TEST_CASE("an .ips report gets Apple's own fields, and keeps every other byte") {
  const std::string add = named_object("after_stop", "weigh", "shop::weigh(int)", into_add(), R"("inline":true,)") +
                          "," + named_object("after_stop", "add", "shop::add(int)", into_add());
  const Rewritten result = rewrite(ips(raw_object("_stop") + "," + raw_object("after_stop"), raw_object("after_stop")));
  CHECK(result.text == ips(named_object("_stop", "stop", "stop", 0) + "," + add, add));
  CHECK(result.warnings == Warnings{std::string(missing_kit)});
}

TEST_CASE("an older .ips report is a header and then text") {
  const std::string header = "{\"bug_type\":\"109\"}\n";
  CHECK(rewrite(header + crash(thread(raw(0, "_stop")))).text == header + crash(thread(named_stop())));
}

TEST_CASE("a cut .ips report is left as it is, with a warning") {
  const std::string text = ips(raw_object("_stop"), "").substr(0, 300);
  const Rewritten result = rewrite(text);
  CHECK(result.text == text);
  CHECK(mentions(result.warnings.at(0), "cut short"));
}

}  // namespace bt::symbolize
