#include <gtest/gtest.h>

#include <cmath>

#include "access/keys.hpp"
#include "postgres/page_summary.hpp"

namespace pgwhatif::sim {
namespace {

PageState loaded(const PageLayout& layout) {
  PageState page;
  page.live = layout.items_when_loaded();
  return page;
}

TEST(PageLayout, HasPgbenchsGeometry) {
  EXPECT_EQ(PageGeometry::heap(97, 100).items_when_loaded(), 61);
  EXPECT_EQ(PageGeometry::heap(97, 90).items_when_loaded(), 55);
  EXPECT_EQ(PageGeometry::leaf(4, 90).items_when_loaded(), 366);
  const PageLayout full{PageGeometry::heap(97, 100)};
  EXPECT_EQ(full.free_bytes(loaded(full)), 112);
}

TEST(PageState, AFullPageHasRoomOnceARowHasLeftAndBeenPruned) {
  const PageLayout layout{PageGeometry::heap(97, 100)};
  PageState page = loaded(layout);
  Random random(1);
  EXPECT_FALSE(layout.fits_version(page));
  page.remove_row(10, random);
  EXPECT_EQ(page.removable_share(10, 9), 0);
  EXPECT_EQ(page.prune(page.removable_share(10, 10), 10).indexed, 1);
  EXPECT_EQ(layout.free_bytes(page), 240);
}

TEST(PageSummary, KeepsTotalsWhilePagesComeAndGo) {
  constexpr std::int64_t kPages = 4096;
  constexpr Lsn kRedo = 100;
  PageSummary summary(kPages, 64, loaded({PageGeometry::heap(97, 100)}), Random(1));
  Random random(2);
  for (int change = 0; change < 1000; ++change) {
    const std::int64_t block = random.below(kPages);
    StoredPage page = summary.take(block, Expect::anything, kRedo);
    page.state.remove_row(kRedo + 1, random);
    summary.put(block, {page.state, kRedo + 1}, kRedo);
  }
  int dead = 0;
  int live = 0;
  int imaged = 0;
  for (std::int64_t block = 0; block < kPages; ++block) {
    const StoredPage page = summary.take(block, Expect::anything, kRedo);
    dead += page.state.dead();
    live += page.state.live;
    imaged += page.lsn > kRedo ? 1 : 0;
  }
  EXPECT_EQ(dead, 1000);
  EXPECT_EQ(live, kPages * 61 - 1000);
  EXPECT_NEAR(imaged, kPages * -std::expm1(-1000.0 / kPages), 30);
}

TEST(PageSummary, KeepsItsPagesWhenAFileOutgrowsItsExtents) {
  PageSummary summary(0, 4, {}, Random(1));
  PageState row;
  row.add_row();
  for (int page = 0; page < 100; ++page) summary.put(summary.extend(), {row}, 0);
  int live = 0;
  for (int block = 0; block < 100; ++block)
    live += summary.take(block, Expect::anything, 0).state.live;
  EXPECT_EQ(live, 100);
}

struct KeyCase {
  KeyOptions options;
  double share_of_first_tenth;
};

TEST(Keys, FollowTheirDistributions) {
  constexpr std::int64_t kRows = 1000;
  constexpr int kDraws = 50'000;
  const KeyCase cases[] = {
      {{}, 0.1},
      {{.distribution = KeyDistribution::exponential, .parameter = 10}, 0.632},
      {{.distribution = KeyDistribution::gaussian, .parameter = 2}, 0.0336},
      {{.distribution = KeyDistribution::zipfian, .parameter = 1}, 5.187 / 7.485},
      {{.distribution = KeyDistribution::zipfian, .parameter = 1.5}, 2.4129 / 2.5491},
      {{.distribution = KeyDistribution::hot_set, .hot_rows = 0.2, .hot_share = 0.8}, 0.4},
      {{.distribution = KeyDistribution::recent, .hot_rows = 0.5, .hot_share = 0.9}, 0.02},
      {{.distribution = KeyDistribution::hot_set, .hot_rows = 0.5, .permuted = true}, 0.1},
      {{.first = 0.05, .last = 0.25}, 0.25}};
  for (const KeyCase& each : cases) {
    const Keys keys(each.options, kRows);
    Random random(5);
    int low = 0;
    for (int draw = 0; draw < kDraws; ++draw) low += keys.draw(random, kRows) < kRows / 10 ? 1 : 0;
    EXPECT_NEAR(low / double{kDraws}, each.share_of_first_tenth,
                each.options.permuted ? 0.03 : 0.007);
  }
}

}  // namespace
}  // namespace pgwhatif::sim
