#pragma once

#include <stdexcept>

namespace pgwhatif {

/// Input that the user can correct. The message names the file, line, key and cause where known.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's stop token ended the work early.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace pgwhatif
