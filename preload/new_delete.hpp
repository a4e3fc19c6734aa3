#pragma once

namespace bt::preload {

/// We serve new and delete only in place of the standard ones. If the program or one of its libraries has replaced any
/// form, all of ours pass their calls on, so that the forms which it left still reach its own.
void choose_who_serves_new();

}  // namespace bt::preload
