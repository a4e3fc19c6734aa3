#pragma once

#include <semaphore.h>

namespace bt::posix {

/// Lets only so many threads do something at once. libstdc++ 12's own semaphore can miss a wake-up.
class Semaphore {
 public:
  /// Waits for a permit, and holds it.
  class Permit {
   public:
    explicit Permit(Semaphore& semaphore) : semaphore_(semaphore) {
      while (::sem_wait(&semaphore_.free_) != 0) continue;
    }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() { ::sem_post(&semaphore_.free_); }

   private:
    Semaphore& semaphore_;
  };

  explicit Semaphore(unsigned count) { ::sem_init(&free_, 0, count); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { ::sem_destroy(&free_); }

 private:
  sem_t free_{};
};

}  // namespace bt::posix
