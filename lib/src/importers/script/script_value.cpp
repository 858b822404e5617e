#include "importers/script/script_value.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

using enum KeyDistribution;

/// The sum of k^-exponent for k from 1 to `count`: the first term, then an integral.
double harmonic(double count, double exponent) {
  if (count < 1) return 0;
  if (std::abs(exponent - 1) < 1e-9) return 1 + std::log((count + 0.5) / 1.5);
  return 1 + (std::pow(count + 0.5, 1 - exponent) - std::pow(1.5, 1 - exponent)) / (1 - exponent);
}

/// Turns a lopsided distribution end to end.
ScriptValue mirrored(ScriptValue value) {
  KeyOptions& shape = value.shape;
  const bool lopsided = shape.distribution != uniform && shape.distribution != gaussian;
  shape.reversed = lopsided && !shape.permuted && !shape.reversed;
  return value;
}

/// The wider operand decides the shape of a sum or a product.
ScriptValue dominant(const ScriptValue& left, const ScriptValue& right) {
  ScriptValue result = left.high - left.low >= right.high - right.low ? left : right;
  result.integer = left.integer && right.integer;
  result.per_client = (left.per_client || left.is_constant()) &&
                      (right.per_client || right.is_constant()) && result.per_client;
  if (left.draw != right.draw) result.distinct = left.distinct * right.distinct;
  return result;
}

ScriptValue multiply(const ScriptValue& left, const ScriptValue& right) {
  ScriptValue result = dominant(left, right);
  std::tie(result.low, result.high) = std::minmax(
      {left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high});
  result.mean = left.mean * right.mean;
  const auto negates = [](const ScriptValue& value) {
    return value.is_constant() && value.low < 0;
  };
  return negates(left) || negates(right) ? mirrored(result) : result;
}

ScriptValue add(const ScriptValue& left, const ScriptValue& right, double sign) {
  ScriptValue result = dominant(left, sign < 0 ? mirrored(right) : right);
  const bool together = sign > 0 || left.draw == right.draw;
  std::tie(result.low, result.high) =
      std::minmax({left.low + sign * (together ? right.low : right.high),
                   left.high + sign * (together ? right.high : right.low)});
  result.mean = left.mean + sign * right.mean;
  return result;
}

ScriptValue divide(const ScriptValue& left, const ScriptValue& right) {
  ScriptValue result = left;
  std::tie(result.low, result.high) = std::minmax({left.low / right.low, left.high / right.low});
  result.mean = left.mean / right.low;
  result.integer = left.integer && right.integer;
  if (result.integer) {
    result.low = std::trunc(result.low);
    result.high = std::trunc(result.high);
    result.mean = std::clamp(result.mean, result.low, result.high);
  }
  return result;
}

ScriptValue modulo(ScriptValue value, double divisor) {
  if (value.is_constant()) return ScriptValue::constant(std::fmod(value.low, divisor));
  if (value.low >= 0 && value.high < divisor) return value;
  const bool scattered = value.shape.permuted || value.shape.distribution != uniform;
  value = scatter(value, 0, divisor - 1);
  value.shape.permuted = scattered;
  return value;
}

ScriptValue truth(double probability, int draw) {
  if (probability <= 0 || probability >= 1) return ScriptValue::constant(probability >= 1 ? 1 : 0);
  return {.low = 0, .high = 1, .mean = probability, .distinct = 2, .draw = draw};
}

ScriptValue compare(const ScriptValue& left, std::string_view symbol, const ScriptValue& right) {
  const ScriptValue difference = add(left, right, -1);
  const double up_to = difference.share_up_to(0);
  const double below = difference.share_up_to(-1e-9);
  if (symbol == "<") return truth(below, difference.draw);
  if (symbol == "<=") return truth(up_to, difference.draw);
  if (symbol == ">") return truth(1 - up_to, difference.draw);
  if (symbol == ">=") return truth(1 - below, difference.draw);
  if (symbol == "=") return truth(up_to - below, difference.draw);
  if (symbol == "<>") return truth(1 - up_to + below, difference.draw);
  return ScriptValue::unknown(difference.draw);
}

}  // namespace

ScriptValue ScriptValue::constant(double value, bool integer) {
  return {.low = value, .high = value, .mean = value, .integer = integer};
}

ScriptValue ScriptValue::unknown(int draw) { return {.draw = draw, .known = false}; }

ScriptValue ScriptValue::random(double low, double high, const KeyOptions& shape, int draw) {
  if (low > high) throw InputError("a random range is empty");
  const double count = high - low + 1;
  const double parameter = shape.parameter;
  double mean = (low + high) / 2;
  if (shape.distribution == exponential) {
    mean = low + (count - 1) * (1 / parameter - 1 / std::expm1(parameter));
  } else if (shape.distribution == zipfian) {
    mean = low - 1 + harmonic(count, parameter - 1) / harmonic(count, parameter);
  }
  return {.low = low, .high = high, .mean = mean, .distinct = count, .shape = shape, .draw = draw};
}

bool ScriptValue::same_as(const ScriptValue& other) const {
  return draw == other.draw && known == other.known && low == other.low && high == other.high;
}

double ScriptValue::share_up_to(double limit) const {
  if (limit < low) return 0;
  if (limit >= high) return 1;
  if (shape.reversed) {
    const double opposite = low + high - (integer ? std::floor(limit) + 1 : limit);
    return 1 - mirrored(*this).share_up_to(opposite);
  }
  const double count = integer ? std::floor(limit) - low + 1 : limit - low;
  const double part = count / span();
  const double parameter = shape.parameter;
  switch (shape.permuted ? uniform : shape.distribution) {
    case exponential:
      return std::expm1(-parameter * part) / std::expm1(-parameter);
    case gaussian:
      return 0.5 + 0.5 * std::erf(parameter * (2 * part - 1) / std::sqrt(2)) /
                       std::erf(parameter / std::sqrt(2));
    case zipfian:
      return harmonic(count, parameter) / harmonic(span(), parameter);
    case hot_set:
      return part < shape.hot_rows ? shape.hot_share * part / shape.hot_rows
                                   : 1 - (1 - shape.hot_share) * (1 - part) / (1 - shape.hot_rows);
    default:
      return part;
  }
}

ScriptValue combine(const ScriptValue& left, std::string_view symbol, const ScriptValue& right) {
  const int draw = std::max(left.draw, right.draw);
  if (!left.known || !right.known) {
    return function_of(std::array{left, symbol == "-" ? mirrored(right) : right}, draw);
  }
  if (symbol == "+") return add(left, right, 1);
  if (symbol == "-") return add(left, right, -1);
  if (symbol == "*") return multiply(left, right);
  if (symbol == "and") return truth(left.mean * right.mean, draw);
  if (symbol == "or") return truth(1 - (1 - left.mean) * (1 - right.mean), draw);
  if (right.is_constant()) {
    if ((symbol == "/" || symbol == "%") && right.low == 0) throw InputError("division by zero");
    if (symbol == "/") return divide(left, right);
    if (symbol == "%") return modulo(left, std::abs(right.low));
    if (symbol == "<<") return multiply(left, ScriptValue::constant(std::exp2(right.low)));
    if (symbol == ">>") return divide(left, ScriptValue::constant(std::exp2(right.low)));
  }
  return compare(left, symbol, right);
}

ScriptValue scatter(ScriptValue value, double low, double high) {
  value.low = low;
  value.high = high;
  value.mean = (low + high) / 2;
  value.shape.permuted = true;
  value.shape.reversed = false;
  return value;
}

ScriptValue choose(double probability, const ScriptValue& chosen, const ScriptValue& other) {
  if (probability >= 1) return chosen;
  if (probability <= 0) return other;
  if (!chosen.known || !other.known) return ScriptValue::unknown(chosen.draw);
  if (chosen.span() > other.span()) return choose(1 - probability, other, chosen);
  ScriptValue result = other;
  result.low = std::min(chosen.low, other.low);
  result.high = std::max(chosen.high, other.high);
  result.mean = probability * chosen.mean + (1 - probability) * other.mean;
  result.distinct = result.span();
  if (chosen.span() < result.span()) {
    const double overlap = other.share_up_to(chosen.high) - other.share_up_to(chosen.low - 1);
    result.shape = {.distribution = hot_set,
                    .hot_rows = chosen.span() / result.span(),
                    .hot_share = probability + (1 - probability) * overlap,
                    .reversed = chosen.high == result.high};
  }
  return result;
}

ScriptValue function_of(std::span<const ScriptValue> arguments, int draw) {
  const ScriptValue* source = nullptr;
  for (const ScriptValue& argument : arguments) {
    if (argument.draw == 0) continue;
    if (!argument.has_range() || (source != nullptr && source->draw != argument.draw)) {
      return ScriptValue::unknown(draw);
    }
    if (source == nullptr || argument.span() > source->span()) source = &argument;
  }
  if (source == nullptr || !source->integer || source->per_client)
    return ScriptValue::unknown(draw);
  ScriptValue result = *source;
  result.known = false;
  result.traced = true;
  return result;
}

ScriptValue composite(std::span<const ScriptValue> columns, std::int64_t rows) {
  if (columns.size() == 1) return columns.front();
  ScriptValue key = ScriptValue::constant(1);
  key.per_client = true;
  unsigned draw = 0;
  double values = 1;
  for (const ScriptValue& column : columns) {
    if (column.draw != 0) draw = (draw * 10'007U + column.draw) % 1'000'000'007U;
    if (!column.has_range()) {
      key.known = key.known && column.draw == 0;
      continue;
    }
    // The first column that is skewed decides, and is repeated for each value of those before it.
    if (key.shape.distribution == uniform && column.shape.distribution != uniform) {
      key.shape = column.shape;
      if (key.span() > 1) key = scatter(key, key.low, key.high);
    }
    const double span = std::min(column.span(), 1e15);
    const double first = &column == columns.data() ? std::min(column.low, 1.0) : column.low;
    key.low = (key.low - 1) * span + column.low - first + 1;
    key.high = (key.high - 1) * span + column.low - first + span;
    key.mean = (key.mean - 1) * span + column.mean - first + 1;
    key.per_client = key.per_client && (column.per_client || column.draw == 0);
    values *= std::min(column.distinct, span);
  }
  key.draw = static_cast<int>(draw);
  if (!key.known || !std::isfinite(key.high)) return ScriptValue::unknown(key.draw);
  key.per_client = key.per_client && draw != 0;
  // Not every combination exists, if there are more of them than rows.
  const double shrink = std::min(1.0, static_cast<double>(rows) / key.high);
  key.low = std::floor((key.low - 1) * shrink) + 1;
  key.high = std::max(key.low, std::round(key.high * shrink));
  key.mean = std::clamp(key.mean * shrink, key.low, key.high);
  key.distinct = std::min(values, key.span());
  return key;
}

KeyOptions shape_of(const ScriptValue& value, std::int64_t rows) {
  if (value.draw == 0) return {.last = 1 / std::max(static_cast<double>(rows), 1.0)};
  return value.has_range() ? value.shape : KeyOptions();
}

KeyOptions keys_of(const ScriptValue& value, std::int64_t rows) {
  if (!value.has_range()) return {};
  KeyOptions keys = value.shape;
  const auto count = static_cast<double>(std::max<std::int64_t>(rows, 1));
  if (value.traced && (value.low < 0 || value.high > count)) return keys;
  keys.first = std::clamp(value.low - 1, 0.0, count - 1) / count;
  keys.last = std::clamp(value.high, 1.0, count) / count;
  // Few values spread over a wide range touch few rows.
  const double density = value.distinct / value.span();
  if (density > 0.5) return keys;
  keys.permuted = true;
  if (keys.distribution == uniform) {
    keys.distribution = hot_set;
    keys.hot_rows = density;
    keys.hot_share = 1;
  } else if (keys.distribution == exponential || keys.distribution == gaussian) {
    keys.parameter /= density;
  }
  return keys;
}

}  // namespace pgwhatif::importers
