// The fixed words of a result on which a study acts. Stored files hold them, so none may change.
#pragma once

namespace pgwhatif {

/// Of notices. A code that no logic reads is written where its notice is made.
namespace notice_code {
inline constexpr const char* kCacheFilling = "cache_filling";
inline constexpr const char* kPartOfACycle = "part_of_a_cycle";
inline constexpr const char* kUnwrittenPages = "unwritten_pages";
inline constexpr const char* kFreshTable = "fresh_table";
inline constexpr const char* kBurstCredits = "burst_credits";
inline constexpr const char* kArrivalBacklog = "arrival_backlog";
inline constexpr const char* kScanBacklog = "scan_backlog";
inline constexpr const char* kUnsettled = "unsettled";
inline constexpr const char* kRunInMiniature = "run_in_miniature";
inline constexpr const char* kBeyondTheEstimate = "beyond_the_estimate";
inline constexpr const char* kOutOfMemory = "out_of_memory";
inline constexpr const char* kValuesReset = "values_reset";
inline constexpr const char* kDiskFull = "disk_full";
inline constexpr const char* kStillRunning = "still_running";
}  // namespace notice_code

/// Of TableResult::vacuum.
namespace vacuum_code {
inline constexpr const char* kKeepsUp = "keeps up";
inline constexpr const char* kBehind = "behind";
inline constexpr const char* kUntested = "untested";
}  // namespace vacuum_code

/// Of DeviceResult::burst_credits_of.
namespace credits_code {
inline constexpr const char* kVolume = "volume";
inline constexpr const char* kInstance = "instance";
}  // namespace credits_code

/// Of FailoverResult::recovery.
namespace recovery_code {
inline constexpr const char* kNone = "none";
inline constexpr const char* kPromotion = "promotion";
inline constexpr const char* kCrash = "crash recovery";
inline constexpr const char* kRestart = "restart";
inline constexpr const char* kRestore = "restore";
}  // namespace recovery_code

/// Of AutovacuumResult::held_back_by, where better hardware would help.
namespace hardware_code {
inline constexpr const char* kDevice = "device";
inline constexpr const char* kCpu = "CPU";
}  // namespace hardware_code

}  // namespace pgwhatif
