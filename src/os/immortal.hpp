#pragma once

namespace bt::os {

/// A global that is never destroyed. malloc is called before every constructor and after every destructor.
template <class T>
class Immortal {
 public:
  constexpr Immortal() : value() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default)

  constexpr T& operator*() { return value; }
  constexpr T* operator->() { return &value; }

 private:
  union {
    T value;
  };
};

}  // namespace bt::os
