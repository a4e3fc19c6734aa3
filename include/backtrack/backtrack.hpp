// All of libbacktrack. docs/library.md is its manual.
#pragma once

#include <backtrack/crash.hpp>
#include <backtrack/error.hpp>
#include <backtrack/mimalloc.hpp>
#include <backtrack/raw.hpp>
#include <backtrack/resolve.hpp>
#include <backtrack/trace.hpp>
#include <backtrack/tracking_allocator.hpp>
