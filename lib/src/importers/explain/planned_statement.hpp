// The executions of one statement, averaged into operations.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "importers/explain/plan_steps.hpp"

namespace pgwhatif::importers {

class PlannedStatement {
 public:
  /// `tables` must outlive this. Throws an InputError that starts with the plan's line.
  void add(const Execution& execution, std::span<const TableOptions> tables);

  [[nodiscard]] int executions() const { return executions_; }
  [[nodiscard]] bool ran_in_parallel() const { return parallel_; }

  struct Step : PlanStep {
    bool nested = false;    ///< Of a function or a trigger.
    bool has_text = false;  ///< Its SQL is known.
  };
  /// With complete operations; at least one. `statement` is the SQL's tree, where a script has it.
  [[nodiscard]] std::vector<Step> steps(const JsonNode& statement = {}) const;
  /// The work that the steps leave out, each with what to do about it.
  [[nodiscard]] std::vector<std::string> omissions() const;

 private:
  /// One of the plans that ran: the statement's own, of which there may be several, or a nested
  /// one.
  struct Part {
    std::vector<PlanStep> steps{};
    std::string query{};
    bool nested = false;
  };

  void note_triggers(const Plan& plan, const std::vector<PlanStep>& steps);

  std::vector<Part> parts_;
  std::map<std::string, std::size_t> parts_by_shape_;
  std::set<std::string> omissions_;
  double function_blocks_ = 0;
  int executions_ = 0;
  bool parallel_ = false;
};

/// Keys that are always the first of the `rows` newest rows.
KeyOptions newest_row_keys(const TableOptions& table, double rows);

}  // namespace pgwhatif::importers
