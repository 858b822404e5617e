#include "capture/heat.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>

namespace pgwhatif::recording {
namespace {

constexpr std::uint64_t kAllHashes = std::uint64_t{1} << 32;
constexpr std::int64_t kBlockBytes = 8192;
constexpr std::int64_t kMostExtents = 16;
constexpr double kFewestSampledPagesInExtent = 32;
/// What is not a relation of the snapshot is gathered under this file node.
constexpr std::int64_t kOtherFiles = 0;

int class_of_entries(int entries) {
  return entries <= 8 ? entries : 9 + static_cast<int>(std::log(entries / 9.0) / std::log(1.5));
}

/// Whole numbers take less room in the file.
Json compact_number(double value) {
  const double rounded = std::round(value * 100) / 100;
  return rounded == std::floor(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

template <class Numbers>
Json compact_numbers(const Numbers& numbers) {
  Json list = Json::array();
  for (const double number : numbers) list.push_back(compact_number(number));
  return list;
}

}  // namespace

RelationFiles files_of(const Json& snapshot) {
  RelationFiles files;
  const auto add = [&](const Json& item, const std::string& id, const std::string& prefix) {
    const std::string node = text_of(item, prefix + "filenode");
    if (node.empty()) return;
    const auto bytes = static_cast<std::int64_t>(number_of(item, prefix + "bytes"));
    files[std::stoll(node)] = {text_of(item, id), bytes / kBlockBytes};
  };
  for (const Json& table : member(snapshot, "tables")) {
    add(table, "relid", "");
    add(member(table, "toast"), "relid", "");
    add(member(table, "toast"), "indexrelid", "index_");
    for (const Json& index : member(table, "indexes")) add(index, "indexrelid", "");
  }
  return files;
}

HeatSamples::HeatSamples(std::int64_t buffers, std::size_t most_pages)
    : buffers_(buffers), most_pages_(most_pages), threshold_(kAllHashes) {
  // The server reads every buffer whatever the share, so a large one may as well send more.
  const double rows = std::max(8192.0, buffers / 256.0);
  while (buffers * share() > rows) threshold_ /= 2;
}

double HeatSamples::share() const { return static_cast<double>(threshold_) / kAllHashes; }

void HeatSamples::add(const std::vector<SampledPage>& sample, double seconds) {
  for (Page* page : present_) {
    page->present_s += seconds;
    page->dirty_s += page->dirty ? seconds : 0;
    page->usage_s += page->usage * seconds;
  }
  present_.clear();
  ++samples_;
  seconds_ += seconds;
  for (const SampledPage& seen : sample) {
    Page& page = pages_[{seen.file, seen.block}];
    // The view takes no lock, so a page that moves meanwhile can show twice.
    if (page.last_sample == samples_) continue;
    const bool known = page.last_sample > 0;
    const bool stayed = known && page.last_sample == samples_ - 1;
    if (seconds > 0) {
      page.entries += stayed ? 0 : 1;
      page.dirtyings += seen.dirty && !(stayed && page.dirty) ? 1 : 0;
      // It left and came back half an interval, on average, inside the samples that showed it.
      if (known && !stayed) note_return(seen.file, seconds_ - page.last_seen_s - seconds);
    }
    page.hash = seen.hash;
    page.last_sample = samples_;
    page.last_seen_s = seconds_;
    page.usage = seen.usage;
    page.dirty = seen.dirty;
    present_.push_back(&page);
  }
  while (pages_.size() > most_pages_ && threshold_ > 1) halve_share();
}

void HeatSamples::note_return(std::int64_t file, double away_s) {
  Returns& returns = returns_[std::max(file, kOtherFiles)];
  const auto octave = static_cast<std::size_t>(std::log2(std::max(away_s, 1.0)));
  returns.resize(std::max(returns.size(), octave + 1));
  ++returns[octave];
}

void HeatSamples::halve_share() {
  threshold_ /= 2;
  std::erase_if(present_, [&](const Page* page) { return page->hash >= threshold_; });
  std::erase_if(pages_, [&](const auto& page) { return page.second.hash >= threshold_; });
  for (auto& [file, returns] : returns_) {
    for (double& count : returns) count /= 2;
  }
}

Json HeatSamples::classes(const std::vector<const Page*>& pages) const {
  std::map<std::tuple<int, int, int>, std::array<double, 6>> sums;
  for (const Page* page : pages) {
    const int quarter = std::min(3, static_cast<int>(4 * page->present_s / seconds_));
    const int dirtied = std::min<int>(3, std::bit_width(static_cast<unsigned>(page->dirtyings)));
    std::array<double, 6>& sum = sums[{class_of_entries(page->entries), quarter, dirtied}];
    sum[0] += 1;
    sum[1] += page->entries;
    sum[2] += seconds_ - page->present_s;
    sum[3] += page->dirtyings;
    sum[4] += seconds_ - page->dirty_s;
    sum[5] += page->usage_s;
  }
  Json list = Json::array();
  for (const auto& [alike, sum] : sums) list.push_back(compact_numbers(sum));
  return list;
}

Json HeatSamples::summary(const RelationFiles& files) const {
  const auto owner = [&](std::int64_t file) { return files.contains(file) ? file : kOtherFiles; };
  std::map<std::int64_t, std::multimap<std::int64_t, const Page*>> blocks_by_file;
  for (const auto& [place, page] : pages_) {
    const std::int64_t file = owner(place.first);
    blocks_by_file[file].emplace(file == kOtherFiles ? 0 : place.second, &page);
  }
  std::map<std::int64_t, Returns> returns_by_file;
  for (const auto& [file, returns] : returns_) {
    Returns& sum = returns_by_file[owner(file)];
    sum.resize(std::max(sum.size(), returns.size()));
    std::ranges::transform(returns, sum, sum.begin(), std::plus());
  }

  Json relations = Json::array();
  for (const auto& [file, blocks] : blocks_by_file) {
    const bool other = file == kOtherFiles;
    // A relation may have grown since the snapshot.
    const std::int64_t pages = other ? std::llround(blocks.size() / share())
                                     : std::max(files.at(file).pages, blocks.rbegin()->first + 1);
    const std::int64_t count =
        other ? 1
              : std::clamp(static_cast<std::int64_t>(pages * share() / kFewestSampledPagesInExtent),
                           std::int64_t{1}, kMostExtents);
    const std::int64_t extent_pages = (pages + count - 1) / count;
    std::vector<std::vector<const Page*>> extents(count);
    for (const auto& [block, page] : blocks) extents[block / extent_pages].push_back(page);
    Json list = Json::array();
    for (const auto& extent : extents) list.push_back(classes(extent));
    relations.push_back({{"relid", other ? "0" : files.at(file).relid},
                         {"pages", pages},
                         {"extent_pages", extent_pages},
                         {"extents", std::move(list)},
                         {"returns", compact_numbers(returns_by_file[file])}});
  }
  return {{"share", share()},
          {"samples", samples_},
          {"seconds", compact_number(seconds_)},
          {"buffers", buffers_},
          {"used_share", compact_number(std::min(1.0, present_.size() / share() / buffers_))},
          {"relations", std::move(relations)}};
}

}  // namespace pgwhatif::recording
