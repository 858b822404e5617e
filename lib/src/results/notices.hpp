// Every answer has `notices`, and `warnings` with their texts. These keep the two in step.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "pgwhatif/notice.hpp"

namespace pgwhatif {

using Notices = std::vector<Notice>;

void add_notice(auto& answer, Notice notice) {
  answer.warnings.push_back(notice.text);
  answer.notices.push_back(std::move(notice));
}

void add_notices(auto& answer, const Notices& notices) {
  for (const Notice& notice : notices) add_notice(answer, notice);
}

/// For warnings that were made as plain text: each becomes `model` with that text.
inline Notices notices_like(const Notice& model, const std::vector<std::string>& warnings) {
  Notices notices;
  notices.reserve(warnings.size());
  for (const std::string& text : warnings) notices.push_back({model.code, model.key, text});
  return notices;
}

}  // namespace pgwhatif
