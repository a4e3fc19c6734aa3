// The productions are those of the Itanium C++ ABI, section 5.1. Nothing is decoded here: libiberty does that.
#include "symbols/unconstrained.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace bt::symbols {
namespace {

/// Steps over the parts of a mangled name, and copies those that are kept. After a failure, it is at the end.
class ConstraintRemover {
 public:
  explicit ConstraintRemover(std::string_view mangled) : rest_(mangled) {}

  std::optional<std::string> run() {
    expect("_Z");
    encoding();
    return failed_ || !rest_.empty() || !has_removed_ ? std::nullopt : std::optional(std::move(out_));
  }

 private:
  using Part = void (ConstraintRemover::*)();

  // Letters.

  bool at(std::string_view text) const { return rest_.starts_with(text); }
  bool at_any(std::string_view letters, std::size_t ahead = 0) const {
    return ahead < rest_.size() && letters.find(rest_[ahead]) != std::string_view::npos;
  }
  bool at_digit(std::size_t ahead = 0) const { return at_any("0123456789", ahead); }
  bool at_end_of_list() const { return rest_.empty() || at_any("EQ"); }

  void fail() {
    failed_ = true;
    rest_ = {};
  }
  void take(std::size_t count) {
    if (count > rest_.size()) return fail();
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }
  bool skip(std::string_view text) {
    const bool is_there = at(text);
    if (is_there) take(text.size());
    return is_there;
  }
  /// `codes` has one after another, each of two letters and a space.
  bool skip_code(std::string_view codes) {
    for (std::size_t place = 0; place < codes.size(); place += 3) {
      if (skip(codes.substr(place, 2))) return true;
    }
    return false;
  }
  void skip_all(std::string_view letters) { take(std::min(rest_.find_first_not_of(letters), rest_.size())); }
  void expect(std::string_view text) {
    if (!skip(text)) fail();
  }
  void take_through(char last) { take(std::min(rest_.find(last), rest_.size()) + 1); }

  void nested(Part part) {
    constexpr int deepest = 200;
    if (++depth_ > deepest || --steps_left_ < 0) fail();
    if (!failed_) (this->*part)();
    --depth_;
  }
  void until(std::string_view end, Part part) {
    while (!failed_ && !skip(end)) nested(part);
  }

  // What is removed.

  /// Substitutions count the parts before them, so from here on they may mean another.
  void remove(Part part) {
    const std::size_t kept = out_.size();
    const bool was_sound = is_sound_;
    nested(part);
    out_.resize(kept);
    is_sound_ = was_sound;
    has_removed_ = true;
  }

  /// A list in the outermost name is kept only if all that it refers to is still right.
  void keep_if_sound(Part list) {
    if (is_in_list_) return nested(list);
    const std::size_t kept = out_.size();
    is_in_list_ = is_sound_ = true;
    nested(list);
    is_in_list_ = false;
    if (is_sound_) return;
    out_.resize(kept);
    lacks_arguments_ = true;
  }

  void requires_clause() {
    expect("Q");
    expression();
  }

  bool at_parameter_declaration() const { return at("T") && at_any("ykntp", 1); }
  void parameter_declaration() {
    if (skip("Tk")) return name();
    if (skip("Tn")) return type();
    if (skip("Tp")) return nested(&ConstraintRemover::parameter_declaration);
    if (!skip("Tt")) return expect("Ty");
    while (at_parameter_declaration()) nested(&ConstraintRemover::parameter_declaration);
    if (at("Q")) requires_clause();
    expect("E");
  }

  // Names.

  void encoding() {
    if (skip_code("Th Tv")) {  // A thunk.
      skip_all("n0123456789_");
      return nested(&ConstraintRemover::encoding);
    }
    skip_code("GV TH TW");
    name();
    if (!at_end_of_list()) keep_if_sound(&ConstraintRemover::parameters);
    if (at("Q")) remove(&ConstraintRemover::requires_clause);
  }

  void parameters() {
    is_sound_ &= !lacks_arguments_;  // Only a template's start with its return type.
    while (!at_end_of_list()) type();
  }

  void name() {
    if (skip("N")) {
      skip_all("rVKROH");
      until("E", &ConstraintRemover::name_part);
    } else if (skip("Z")) {
      nested(&ConstraintRemover::encoding);
      expect("E");
      if (skip("d")) take_through('_');
      if (!skip("s")) nested(&ConstraintRemover::name);
      discriminator();
    } else {
      skip("St");
      at("S") ? substitution() : unqualified_name();
      optional_template_arguments();
    }
  }

  void discriminator() {
    if (at("__") && at_digit(2)) {
      take(2);
      take_through('_');
    } else if (at("_") && at_digit(1)) {
      take(2);
    }
  }

  void name_part() {
    if (at("S")) return substitution();
    if (at("I")) return optional_template_arguments();
    if (at("T") || at("Dt") || at("DT")) return type();
    if (!skip("M")) unqualified_name();
  }

  void unqualified_name() {
    if (at("F")) remove(&ConstraintRemover::friend_mark);
    while (skip("WP") || skip("W")) source_name();
    skip("L");
    if (at_digit()) {
      source_name();
    } else if (skip("Ul")) {
      closure();
    } else if (skip("Ut")) {
      take_through('_');
    } else if (skip("DC")) {
      until("E", &ConstraintRemover::source_name);
    } else if (skip("CI")) {
      take(1);
      type();
    } else {
      operator_name();  // Constructors and destructors have two letters too.
    }
    while (skip("B")) source_name();
  }

  /// Of a friend whose constraints depend on its class.
  void friend_mark() { expect("F"); }

  void operator_name() {
    if (skip("cv")) return type();
    if (skip("li")) return source_name();
    take(2);
  }

  void source_name() {
    std::size_t length = 0;
    if (!at_digit()) fail();
    for (; at_digit() && length <= rest_.size(); take(1))
      length = length * 10 + static_cast<std::size_t>(rest_[0] - '0');
    take(length);
  }

  void closure() {
    while (at_parameter_declaration()) remove(&ConstraintRemover::parameter_declaration);
    if (at("Q")) remove(&ConstraintRemover::requires_clause);
    const std::size_t start = out_.size();
    keep_if_sound(&ConstraintRemover::closure_parameters);
    if (out_.size() == start) out_ += 'z';  // A closure must have a list, and this one reads `...`.
    if (at("Q")) remove(&ConstraintRemover::requires_clause);
    expect("E");
    take_through('_');
  }

  void closure_parameters() {
    while (!at_end_of_list()) type();
  }

  void substitution() {
    expect("S");
    if (at_any("tabsiod")) return take(1);
    is_sound_ &= !has_removed_;
    take_through('_');
  }

  void optional_template_arguments() {
    if (at("I")) keep_if_sound(&ConstraintRemover::template_arguments);
  }

  void template_arguments() {
    expect("I");
    while (!at_end_of_list()) template_argument();
    if (at("Q")) remove(&ConstraintRemover::requires_clause);
    expect("E");
  }

  void template_argument() {
    if (at_parameter_declaration()) remove(&ConstraintRemover::parameter_declaration);
    if (skip("X")) {
      expression();
      expect("E");
    } else if (skip("J")) {
      until("E", &ConstraintRemover::template_argument);
    } else {
      at("L") ? expression() : type();
    }
  }

  // Types.

  void type() { nested(&ConstraintRemover::read_type); }

  void read_type() {
    skip_all("rVKPROCG");
    if (at_any("vwbcahstijlmxynofdegz")) return take(1);
    if (at("D")) return extended_type();
    if (skip("F")) {
      skip("Y");
      while (!failed_ && !skip("E") && !skip_code("RE OE")) type();
    } else if (skip("A")) {
      at_digit() || at("_") ? skip_all("0123456789") : expression();
      expect("_");
      type();
    } else if (skip("M")) {
      type();
      type();
    } else if (at("u") || (at("U") && at_digit(1))) {  // A vendor's type, or a vendor's qualifier.
      const bool is_qualifier = at("U");
      take(1);
      source_name();
      optional_template_arguments();
      if (is_qualifier) type();
    } else if (at("T") && !at_any("sue", 1)) {
      template_parameter();
      optional_template_arguments();
    } else {
      skip_code("Ts Tu Te");
      at_digit() || at_any("NZSULW") ? name() : fail();
    }
  }

  void extended_type() {
    if (skip_code("Dp Do Dx")) return type();
    if (skip("Dk") || skip("DK")) {  // A constrained `auto`.
      is_sound_ = false;
      has_removed_ = true;
      return name();
    }
    if (skip_code("Dt DT")) return until("E", &ConstraintRemover::expression);
    if (skip("DO")) {
      until("E", &ConstraintRemover::expression);
      return type();
    }
    if (skip("Dv")) {
      skip("_") ? expression() : skip_all("0123456789");
      expect("_");
      return type();
    }
    if (!skip_code("DF DB DU")) return take(2);
    skip_all("0123456789");
    take(1);
  }

  void template_parameter() {
    is_sound_ &= !lacks_arguments_ && !at("TL");
    if (skip("TL")) take_through('_');
    take_through('_');
  }

  // Expressions.

  void expression() { nested(&ConstraintRemover::read_expression); }

  void read_expression() {
    skip("gs");
    if (skip("L")) return literal();
    if (at("T")) return type();
    if (skip("fpT") || skip("tr")) return;
    if (at("fp") || (at("fL") && at_digit(2))) return take_through('_');
    if (skip("sr")) return qualified_unresolved_name();
    if (at_digit() || at("on") || at("dn")) return unresolved_name();
    if (skip_code("st at ti")) return type();
    if (skip_code("cl il")) return until("E", &ConstraintRemover::expression);
    if (skip("sP")) return until("E", &ConstraintRemover::template_argument);
    if (at("rq") || at("rQ")) return requires_expression();
    if (skip_code("nw na")) return new_expression();
    if (skip("u")) {
      source_name();
      return until("E", &ConstraintRemover::template_argument);
    }
    if (const bool is_braced = at("tl"); skip_code("cv tl dc sc cc rc")) {
      type();
      return is_braced || skip("_") ? until("E", &ConstraintRemover::expression) : expression();
    }
    for (int left = skip_operator(); left > 0; --left) expression();
  }

  /// Returns the number of its operands.
  int skip_operator() {
    if (const bool has_start = at("fL") || at("fR"); skip_code("fl fr fL fR")) {  // A fold, and its operator.
      take(2);
      return has_start ? 2 : 1;
    }
    if (skip_code("pp mm")) {
      skip("_");
      return 1;
    }
    if (skip_code("ps ng ad de co nt sz az te nx sp sZ tw dl da aw")) return 1;
    if (skip_code("qu dX")) return 3;
    if (!skip_code("pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS eq ne lt gt le ge ss aa oo cm pm "
                   "ix dt pt ds di dx")) {
      fail();
    }
    return 2;
  }

  void literal() {
    if (skip("_Z")) {
      encoding();
      return expect("E");
    }
    type();
    take_through('E');
  }

  void unresolved_name() {
    if (skip("dn") && !at_digit()) return type();
    skip("on") ? operator_name() : source_name();
    optional_template_arguments();
  }

  void qualified_unresolved_name() {
    if (!at_digit()) {
      type();
      return unresolved_name();
    }
    // gcc writes one scope and the name. clang writes the scopes, an E, and the name.
    unresolved_name();
    ConstraintRemover after_scope = *this;
    while (at_digit()) unresolved_name();
    if (!skip("E") || !(at_digit() || at("on") || at("dn"))) {
      after_scope.steps_left_ = steps_left_;
      *this = std::move(after_scope);
    }
    unresolved_name();
  }

  void new_expression() {
    until("_", &ConstraintRemover::expression);
    type();
    if (at("il")) return expression();
    skip("pi");
    until("E", &ConstraintRemover::expression);
  }

  void requires_expression() {
    is_sound_ = false;
    has_removed_ = true;
    if (!skip("rq") && skip("rQ")) until("_", &ConstraintRemover::type);
    until("E", &ConstraintRemover::requirement);
  }

  void requirement() {
    if (skip("T")) return type();
    if (at("Q")) return requires_clause();
    expect("X");
    expression();
    skip("N");
    if (skip("R")) name();
  }

  std::string_view rest_;
  std::string out_;
  int depth_ = 0;
  int steps_left_ = 10'000;  ///< Going back to try another reading could otherwise take exponential time.
  bool failed_ = false;
  bool has_removed_ = false;
  bool lacks_arguments_ = false;  ///< A list was left out, so template parameters stand for nothing.
  bool is_in_list_ = false;
  bool is_sound_ = true;  ///< Of the list that is being read.
};

}  // namespace

std::optional<std::string> without_constraints(std::string_view mangled) { return ConstraintRemover(mangled).run(); }

}  // namespace bt::symbols
