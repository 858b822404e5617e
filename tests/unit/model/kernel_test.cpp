#include <gtest/gtest.h>

#include <map>

#include "pgwhatif/errors.hpp"
#include "support/bench.hpp"

namespace pgwhatif::sim {
namespace {

using testing::Bench;

constexpr std::int64_t kFilePages = 1 << 17;

struct Kernel : Bench {
  explicit Kernel(const DeviceOptions& options = {}, const KernelOptions& kernel = {})
      : Bench(options, {.memory = mebibytes(80), .kernel = kernel}),
        file(cache().create({&device(), kFilePages, kFilePages})) {}

  PageCache& cache() { return machine.cache(); }

  void read(std::int64_t pages, std::int64_t step) {
    spawn([this, pages, step](UserThread& self) -> Task<> {
      for (std::int64_t page = 0; page < pages; ++page) {
        co_await cache().read(self, page_id(file, 1 + page * step), 1);
      }
    });
    engine.run_until(engine.now() + 60s);
  }

  void write(std::int64_t pages, std::int64_t step) {
    spawn([this, pages, step](UserThread& self) -> Task<> {
      for (std::int64_t page = 0; page < pages; ++page) {
        co_await cache().write(self, page_id(file, page * step));
        most_unwritten = std::max(most_unwritten, cache().throttle().unwritten());
        co_await self.sleep(10us);
      }
    });
  }

  FileId file;
  std::int64_t most_unwritten = 0;
};

TEST(PageCache, ReadsAheadOfAStreamAndNotOfScatteredReads) {
  Kernel sequential;
  sequential.read(1600, 1);
  EXPECT_NEAR(sequential.device().counters.reads().requests, 100, 8);

  Kernel scattered;
  scattered.read(1600, 7);
  EXPECT_EQ(scattered.device().counters.reads().bytes, 1600 * kPageSize);
}

TEST(PageCache, PagesReadTwiceOutliveAScan) {
  Kernel kernel;
  kernel.read(500, 7);
  kernel.read(500, 7);
  kernel.read(40'000, 1);
  const std::int64_t before = kernel.device().counters.reads().requests;
  kernel.read(500, 7);
  EXPECT_EQ(kernel.device().counters.reads().requests, before);
  EXPECT_EQ(kernel.cache().lists().find(page_id(kernel.file, 5000)), nullptr);
}

TEST(Writeback, WaitsForPagesToExpireAndMergesNeighbours) {
  Kernel kernel;
  kernel.write(320, 1);
  kernel.engine.run_until(29s);
  EXPECT_EQ(kernel.device().counters.writes().requests, 0);
  kernel.engine.run_until(36s);
  EXPECT_EQ(kernel.device().counters.writes().requests, 10);
  EXPECT_EQ(kernel.cache().throttle().unwritten(), 0);
}

TEST(Writeback, StartsAtTheBackgroundThreshold) {
  Kernel kernel;
  const std::int64_t threshold = kernel.cache().throttle().background_threshold();
  EXPECT_EQ(threshold, 1024);
  kernel.write(threshold + 10, 2);
  kernel.engine.run_until(1s);
  EXPECT_GT(kernel.device().counters.writes().requests, 0);
  EXPECT_LE(kernel.cache().throttle().dirty(), threshold);
}

TEST(Writeback, HoldsAWriterToTheDevicesSpeed) {
  Kernel kernel({.limits = {.iops = 500}});
  kernel.write(30'000, 3);
  kernel.engine.run_until(30s);
  EXPECT_NEAR(kernel.device().counters.writes().requests, 15'000, 300);
  EXPECT_GT(kernel.most_unwritten, kernel.cache().throttle().threshold() * 3 / 4);
  EXPECT_LT(kernel.most_unwritten, kernel.cache().throttle().threshold() * 11 / 10);
}

TEST(Writeback, FsyncReturnsOnlyWhenTheFileIsWritten) {
  Kernel kernel({.limits = {.iops = 100}, .bucket_depth = {}});
  kernel.write(200, 2);
  Time synced{};
  kernel.spawn([&](UserThread& self) -> Task<> {
    co_await self.sleep(1s);
    Writeback& writeback = kernel.cache().writeback();
    const Writeback::InodeId inode = writeback.unsynced().at(0);
    co_await writeback.fsync(self, inode);
    synced = self.now();
  });
  kernel.engine.run_until(10s);
  EXPECT_NEAR(to_seconds(synced), 1 + 202 / 100.0, 0.01);
  EXPECT_TRUE(kernel.cache().writeback().unsynced().empty());
}

TEST(PageMap, HoldsPagesInArraysAndInItsHashTableAlike) {
  PageMap map(100);
  map.add_file(1000);
  map.add_file(1000);  // Past the room for arrays.
  std::map<PageId, CachedPage> expected;
  Random random(1);
  for (int step = 0; step < 100'000; ++step) {
    const PageId page = page_id(1 + static_cast<FileId>(random.below(2)), random.below(3000));
    CachedPage* entry = map.find(page);
    ASSERT_EQ(entry != nullptr ? *entry : 0, expected[page]);
    const auto flags = static_cast<CachedPage>(random() | page_flag::kPresent);
    if (entry == nullptr) map.insert(page, flags);
    if (entry != nullptr) map.erase(page, *entry);
    expected[page] = entry == nullptr ? flags : 0;
  }
}

TEST(PageCache, RefusesMoreFilesThanAPageIdCanName) {
  Kernel kernel;
  const File file{&kernel.device(), 1, kFilePages};
  while (kernel.cache().create(file) < kMaxFiles - 1) {
  }
  EXPECT_THROW(kernel.cache().create(file), InputError);
}

}  // namespace
}  // namespace pgwhatif::sim
