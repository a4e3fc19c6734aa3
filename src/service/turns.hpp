#pragma once

#include <semaphore.h>

namespace bt::service {

/// Lets only so many threads do something at once. libstdc++ 12's own semaphore can miss a wake-up.
class Turns {
 public:
  /// Waits for a turn, and holds it.
  class Held {
   public:
    explicit Held(Turns& turns) : turns_(turns) {
      while (::sem_wait(&turns_.free_) != 0) continue;
    }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { ::sem_post(&turns_.free_); }

   private:
    Turns& turns_;
  };

  explicit Turns(unsigned count) { ::sem_init(&free_, 0, count); }
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  ~Turns() { ::sem_destroy(&free_); }

 private:
  sem_t free_{};
};

}  // namespace bt::service
