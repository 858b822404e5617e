// What an expression in a pgbench script may evaluate to, over all of its random draws.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::importers {

struct ScriptValue {
  double low = 0;
  double high = 0;
  double mean = 0;
  double distinct = 1;  ///< How many different values it takes.
  KeyOptions shape{};   ///< Over [low, high].
  int draw = 0;         ///< Names the draw that dominates it. Zero for a constant.
  bool integer = true;
  bool known = true;        ///< False for text, a query's result and the like.
  bool traced = false;      ///< Not known, but a function of the draw that the rest describes.
  bool per_client = false;  ///< Fixed for each client.

  static ScriptValue constant(double value, bool integer = true);
  static ScriptValue unknown(int draw);
  static ScriptValue random(double low, double high, const KeyOptions& shape, int draw);

  [[nodiscard]] bool is_constant() const { return known && low == high; }
  [[nodiscard]] bool has_range() const { return known || traced; }
  [[nodiscard]] double span() const { return high - low + (integer ? 1 : 0); }
  [[nodiscard]] bool same_as(const ScriptValue& other) const;
  /// The share of draws that are at most `limit`.
  [[nodiscard]] double share_up_to(double limit) const;
};

/// Arithmetic, comparison and logic. A truth value is 0 or 1, so its mean is its probability.
ScriptValue combine(const ScriptValue& left, std::string_view symbol, const ScriptValue& right);
/// The same draws, scattered over [low, high] as by a hash.
ScriptValue scatter(ScriptValue value, double low, double high);
/// `chosen` with the given probability, else `other`.
ScriptValue choose(double probability, const ScriptValue& chosen, const ScriptValue& other);

/// The result of a function that is not understood. Of just one draw, it is traced to that.
ScriptValue function_of(std::span<const ScriptValue> arguments, int draw);
/// The place in a table of `rows` of a key that has these columns.
ScriptValue composite(std::span<const ScriptValue> columns, std::int64_t rows);

/// The keys of a value that is no row number: its distribution, over the whole table.
KeyOptions shape_of(const ScriptValue& value, std::int64_t rows);
/// The keys that `value` draws, where 1 to `rows` cover the table.
KeyOptions keys_of(const ScriptValue& value, std::int64_t rows);

}  // namespace pgwhatif::importers
