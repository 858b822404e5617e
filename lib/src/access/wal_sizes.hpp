// Bytes of WAL records, less the row or the entries that some of them carry.
#pragma once

namespace pgwhatif::sim::wal_size {

inline constexpr int kInsert = 55;
inline constexpr int kCopy = 52;
inline constexpr int kCopiedRow = 8;
inline constexpr int kUpdateInPlace = 69;  // The row's unchanged start and end are left out.
inline constexpr int kUpdate = 74;
inline constexpr int kDelete = 54;
inline constexpr int kLock = 54;
inline constexpr int kPrune = 56;

inline constexpr int kEntryInsert = 48;
inline constexpr int kEntryDelete = 58;
inline constexpr int kSplit = 100;
inline constexpr int kUnlink = 106;
inline constexpr int kPendingEntries = 144;  // It carries GIN's whole metapage.

inline constexpr int kVacuum = 52;  // Then two bytes for each item.
inline constexpr int kVisible = 59;

inline constexpr int kImageHeader = 5;
inline constexpr int kNewPage = 17;  // Up to 32 images share a record.
inline constexpr int kHint = 44;
inline constexpr int kTransactionEnd = 34;

}  // namespace pgwhatif::sim::wal_size
