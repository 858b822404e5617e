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
}  // namespace notice_code

/// Of FailoverResult::recovery.
namespace recovery_code {
inline constexpr const char* kNone = "none";
inline constexpr const char* kPromotion = "promotion";
inline constexpr const char* kCrash = "crash recovery";
inline constexpr const char* kRestore = "restore";
}  // namespace recovery_code

/// Of AutovacuumResult::held_back_by, where better hardware would help.
namespace hardware_code {
inline constexpr const char* kDevice = "device";
inline constexpr const char* kCpu = "CPU";
}  // namespace hardware_code

}  // namespace pgwhatif
