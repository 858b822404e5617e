#include "replication/wal_history.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

constexpr std::size_t kMaxMarks = 1U << 17U;
constexpr std::int64_t kOldMarks = 1 << 14;  // Evenly spaced in WAL, and as many in time.

}  // namespace

WalHistory::WalHistory(Host& host)
    : engine_(host.machine().cpu().engine()), marks_{{host.wal().inserted(), engine_.now()}} {
  host.wal().subscribe(*this);
  host.transactions().on_acknowledged = [this](Lsn lsn) {
    unacknowledged_.erase(std::lower_bound(unacknowledged_.begin(), unacknowledged_.end(), lsn));
  };
}

void WalHistory::inserted(const WalRecord& record) {
  if (record.kind == RecordKind::row_change) {
    rows_ += record.rows;
    row_bytes_ += std::int64_t{record.rows} * record.row_bytes;
  } else if (record.kind == RecordKind::commit) {
    unflushed_commits_.push({record.end, engine_.now(), ++commits_, rows_});
    unacknowledged_.push_back(record.end);
  }
}

void WalHistory::flushed(Lsn end) {
  WalMark mark = latest();
  if (end <= mark.lsn) return;
  while (!unflushed_commits_.empty() && unflushed_commits_.front().lsn <= end) {
    mark = unflushed_commits_.pop();
  }
  if (marks_.size() == kMaxMarks) thin_out();
  marks_.push_back({end, engine_.now(), mark.commits, mark.rows});
  for (Latch* follower : followers_) follower->set();
}

void WalHistory::thin_out() {
  const auto recent = marks_.begin() + kMaxMarks / 2;
  const std::int64_t bytes = (recent->lsn - first().lsn) / kOldMarks;
  const Duration time = (recent->time - first().time) / kOldMarks;
  auto kept = marks_.begin();
  for (auto mark = kept + 1; mark != recent; ++mark) {
    if (mark->lsn - kept->lsn > bytes || mark->time - kept->time > time) *++kept = *mark;
  }
  marks_.erase(kept + 1, recent);
}

const WalMark& WalHistory::reaching(std::int64_t WalMark::* total, std::int64_t value) const {
  if (latest().*total < value) return latest();
  return *std::ranges::lower_bound(marks_, value, {}, total);
}

const WalMark& WalHistory::within(Lsn lsn) const {
  return *(std::ranges::upper_bound(marks_, std::max(lsn, first().lsn), {}, &WalMark::lsn) - 1);
}

std::optional<Time> WalHistory::first_commit_after(const WalMark& mark) const {
  if (mark.commits == commits_) return std::nullopt;
  if (mark.commits == latest().commits) return unflushed_commits_[0].time;
  return reaching(&WalMark::commits, mark.commits + 1).time;
}

Duration WalHistory::staleness(const WalMark& mark) const {
  return engine_.now() - first_commit_after(mark).value_or(engine_.now());
}

std::int64_t WalHistory::acknowledged_after(const WalMark& mark) const {
  return commits_ - mark.commits -
         (unacknowledged_.end() - std::ranges::upper_bound(unacknowledged_, mark.lsn));
}

double WalHistory::mean_row_bytes() const {
  return static_cast<double>(row_bytes_) / static_cast<double>(std::max<std::int64_t>(1, rows_));
}

Task<> read_wal(Backend& backend, Wal& wal, Lsn from, Lsn to) {
  backend.read_cause = IoCause::wal_read;
  for (std::int64_t page = from / kPageSize; page < divide_up(to, kPageSize); ++page) {
    {
      const auto waiting = backend.waiting_for(WaitEvent::wal_read);
      co_await wal.log().read(backend, page);
    }
    backend.charge(backend.costs().page_read);
    co_await backend.compute_if_due();
  }
  backend.read_cause = IoCause::data_read;
}

}  // namespace pgwhatif::sim
