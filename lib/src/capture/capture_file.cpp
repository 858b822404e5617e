#include "capture/capture_file.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/text.hpp"

namespace pgwhatif::recording {
namespace {

void check_stream(const std::ios& stream, const std::filesystem::path& path) {
  if (!stream) throw std::system_error(errno, std::generic_category(), path.string());
}

}  // namespace

CaptureFile::CaptureFile(std::filesystem::path path, std::int64_t spare_bytes)
    : path_(std::move(path)), spare_bytes_(spare_bytes) {
  open(std::ios::trunc);
}

void CaptureFile::open(std::ios::openmode mode) {
  out_ = std::ofstream(path_, std::ios::binary | mode);
  check_stream(out_, path_);
}

void CaptureFile::append(const std::string& kind, const Json& members) {
  // The kind comes first, so that a reader can skip a line without parsing it.
  std::string line = members.dump(-1, ' ', false, Json::error_handler_t::replace);
  line.replace(0, 1, R"({"record":")" + kind + R"(",)");
  out_ << line << '\n' << std::flush;
  check_stream(out_, path_);
  lines_.push_back({kind, number_of(members, "time"), std::ssize(line) + 1});
}

std::int64_t CaptureFile::mark_surplus() {
  Line* heat = nullptr;
  std::vector<Line*> snapshots;
  for (Line& line : lines_) {
    if (line.kind == "snapshot" && !line.dropped) snapshots.push_back(&line);
    if (line.kind != "heat") continue;
    if (heat != nullptr) heat->dropped = true;
    heat = &line;
  }
  std::int64_t between = 0;
  for (std::size_t at = 1; at + 1 < snapshots.size(); ++at) between += snapshots[at]->bytes;
  while (between > spare_bytes_) {
    // Drops the one that leaves the shortest gap.
    const auto gap = [&](std::size_t at) {
      return snapshots[at + 1]->time - snapshots[at - 1]->time;
    };
    std::size_t least = 1;
    for (std::size_t at = 2; at + 1 < snapshots.size(); ++at) {
      if (gap(at) < gap(least)) least = at;
    }
    snapshots[least]->dropped = true;
    between -= snapshots[least]->bytes;
    snapshots.erase(snapshots.begin() + static_cast<std::ptrdiff_t>(least));
  }
  std::int64_t surplus = 0;
  for (const Line& line : lines_) surplus += line.dropped ? line.bytes : 0;
  return surplus;
}

void CaptureFile::keep_bounded() {
  if (mark_surplus() > spare_bytes_) compact();
}

void CaptureFile::compact() {
  if (mark_surplus() == 0) return;
  replace_file(path_, [&](const std::filesystem::path& temporary) {
    std::ifstream old(path_, std::ios::binary);
    std::ofstream kept(temporary, std::ios::binary);
    std::string text;
    for (const Line& line : lines_) {
      check_stream(std::getline(old, text), path_);
      if (!line.dropped) kept << text << '\n';
    }
    kept.close();
    check_stream(kept, path_);
  });
  std::erase_if(lines_, [](const Line& line) { return line.dropped; });
  open(std::ios::app);
}

}  // namespace pgwhatif::recording
