#include "access/keys.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace pgwhatif::sim {
namespace {

/// The integral of x^-exponent from 1, and its inverse.
double power_integral(double x, double exponent) {
  const double rise = 1 - exponent;
  return std::abs(rise) < 1e-9 ? std::log(x) : std::expm1(rise * std::log(x)) / rise;
}

double inverse_power_integral(double area, double exponent) {
  const double rise = 1 - exponent;
  return std::exp(std::abs(rise) < 1e-9 ? area : std::log1p(std::max(-1.0, rise * area)) / rise);
}

/// Rank k from 1 has weight k^-exponent. By rejection-inversion, which needs no table.
double draw_zipfian(Random& random, double count, double exponent) {
  const double low = power_integral(1.5, exponent) - 1;
  const double high = power_integral(count + 0.5, exponent);
  while (true) {
    const double area = low + random.uniform() * (high - low);
    const double rank = std::clamp(std::round(inverse_power_integral(area, exponent)), 1.0, count);
    if (area >= power_integral(rank + 0.5, exponent) - std::pow(rank, -exponent)) return rank;
  }
}

double draw_gaussian(Random& random, double limit) {
  while (true) {
    // A narrow window would reject most normal draws, so it is sampled the other way round.
    const double score = limit < 1 ? limit * (2 * random.uniform() - 1) : random.normal();
    if (limit < 1 ? random.chance(std::exp(-score * score / 2)) : std::abs(score) < limit) {
      return limit > 0 ? (score + limit) / (2 * limit) : random.uniform();
    }
  }
}

/// Mixes the bits of a power of two's worth of numbers, again and again until one is in range.
std::int64_t permute(std::uint64_t rank, std::uint64_t count) {
  const int bits = std::bit_width(count - 1);
  do {
    for (int round = 1; round <= 3; ++round) {
      rank = (rank * (scramble(round) | 1U) + scramble(count)) & ((std::uint64_t{1} << bits) - 1);
      rank ^= rank >> (bits + 1) / 2;
    }
  } while (rank >= count);
  return static_cast<std::int64_t>(rank);
}

}  // namespace

std::int64_t Keys::draw_rank(Random& random, std::int64_t count) const {
  const double parameter = options_.parameter;
  double share = 0;
  switch (options_.distribution) {
    case KeyDistribution::oldest:
    case KeyDistribution::uniform:
      return random.below(count);
    case KeyDistribution::zipfian:
      return static_cast<std::int64_t>(
                 draw_zipfian(random, static_cast<double>(count), parameter)) -
             1;
    case KeyDistribution::exponential:
      share = -std::log1p(std::expm1(-parameter) * random.uniform()) / parameter;
      break;
    case KeyDistribution::gaussian:
      share = draw_gaussian(random, parameter);
      break;
    case KeyDistribution::hot_set:
    case KeyDistribution::recent:
      share = random.chance(options_.hot_share)
                  ? random.uniform() * options_.hot_rows
                  : options_.hot_rows + random.uniform() * (1 - options_.hot_rows);
      if (options_.distribution == KeyDistribution::recent) share = 1 - share;
      break;
  }
  return std::min(count - 1, static_cast<std::int64_t>(share * static_cast<double>(count)));
}

std::int64_t Keys::draw(Random& random, std::int64_t rows) const {
  if (heat_)
    return static_cast<std::int64_t>(heat_.draw(random) * static_cast<double>(loaded_rows_));
  // Popular keys would drift if their range grew with the table.
  const bool follows_growth = options_.distribution == KeyDistribution::uniform ||
                              options_.distribution == KeyDistribution::recent;
  if (!follows_growth && loaded_rows_ > 0) rows = loaded_rows_;
  if (keys_per_choice_ == 1) return choose(random, rows);
  const auto choice = static_cast<double>(choose(random, nearest(rows / keys_per_choice_)));
  return std::clamp<std::int64_t>((choice + 0.5) * keys_per_choice_, 0,
                                  std::max<std::int64_t>(rows - 1, 0));
}

std::int64_t Keys::choose(Random& random, std::int64_t choices) const {
  const auto first = nearest(options_.first * static_cast<double>(choices));
  const auto end = nearest(options_.last * static_cast<double>(choices));
  if (end - first <= 1) return std::max<std::int64_t>(0, std::min(first, choices - 1));
  const std::int64_t rank = draw_rank(random, end - first);
  if (options_.permuted) return first + permute(rank, end - first);
  return options_.reversed ? end - 1 - rank : first + rank;
}

double Keys::density(double rank_share) const {
  const double parameter = options_.parameter;
  switch (options_.distribution) {
    case KeyDistribution::zipfian: {
      const double count = std::max(1.0, (options_.last - options_.first) * loaded_rows_);
      const double total =
          power_integral(count + 0.5, parameter) - power_integral(1.5, parameter) + 1;
      return count * std::pow(1 + rank_share * count, -parameter) / total;
    }
    case KeyDistribution::exponential:
      return -parameter * std::exp(-parameter * rank_share) / std::expm1(-parameter);
    case KeyDistribution::gaussian: {
      const double score = parameter * (2 * rank_share - 1);
      return parameter * std::sqrt(2 / std::numbers::pi) * std::exp(-score * score / 2) /
             std::erf(parameter / std::numbers::sqrt2);
    }
    case KeyDistribution::recent:
      rank_share = 1 - rank_share;
      [[fallthrough]];
    case KeyDistribution::hot_set:
      return rank_share < options_.hot_rows ? options_.hot_share / options_.hot_rows
                                            : (1 - options_.hot_share) / (1 - options_.hot_rows);
    case KeyDistribution::oldest:
    case KeyDistribution::uniform:
      break;
  }
  return 1;
}

/// As shares of the ranks, close enough that popularity hardly changes between two.
std::vector<double> Keys::band_edges(double count) const {
  std::vector<double> edges{0};
  const double parameter = options_.parameter;
  switch (options_.distribution) {
    case KeyDistribution::zipfian:
      for (std::int64_t rank = 1; rank < count; rank += 1 + rank / 2) edges.push_back(rank / count);
      break;
    case KeyDistribution::exponential:
      for (int step = 1; step < std::min(40.0, 3 * parameter); ++step)
        edges.push_back(step / (3 * parameter));
      break;
    case KeyDistribution::gaussian:
      for (int step = -23; step < 24; ++step)
        edges.push_back(0.5 + step / 48.0 * std::min(1.0, 6 / parameter));
      break;
    case KeyDistribution::hot_set:
      edges.push_back(options_.hot_rows);
      break;
    case KeyDistribution::recent:
      edges.push_back(1 - options_.hot_rows);
      break;
    case KeyDistribution::oldest:
    case KeyDistribution::uniform:
      break;
  }
  edges.push_back(1);
  return edges;
}

Bands Keys::bands() const {
  if (heat_) return heat_.bands();
  const double width = options_.last - options_.first;
  const double count = std::max(1.0, width * loaded_rows_ / keys_per_choice_);
  const std::vector<double> edges = band_edges(count);
  Bands bands;
  double total = 0;
  for (std::size_t edge = 1; edge < edges.size(); ++edge) {
    const double from = edges[edge - 1];
    const double to = edges[edge];
    if (to <= from) continue;
    const double weight = options_.distribution == KeyDistribution::zipfian
                              ? std::pow(((from + to) * count + 1) / 2, -options_.parameter)
                              : density((from + to) / 2);
    const double start = options_.first + width * (options_.reversed ? 1 - to : from);
    total +=
        bands.emplace_back(Band{start, start + width * (to - from), weight * (to - from)}).share;
  }
  if (!(total > 0)) return {Band{}};
  for (Band& band : bands) band.share /= total;
  return bands;
}

double Keys::popularity(double place) const {
  if (heat_) return heat_.popularity(place);
  if (place < options_.first || place >= options_.last) return 0;
  const double width = options_.last - options_.first;
  const double rank = options_.reversed ? options_.last - place : place - options_.first;
  if (!options_.permuted) return density(rank / width) / width;
  // Neighbouring rows have unrelated ranks, so a place gets the mean of a few.
  constexpr int kNeighbours = 16;
  Random ranks(static_cast<std::uint64_t>(place * 0x1p53));
  double sum = 0;
  for (int row = 0; row < kNeighbours; ++row) sum += density(ranks.uniform());
  return sum / kNeighbours / width;
}

}  // namespace pgwhatif::sim
