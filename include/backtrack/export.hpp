#pragma once

/// Marks what libbacktrack.so exports.
#define BACKTRACK_API __attribute__((visibility("default")))
