#include "importers/script/pgbench_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "importers/scan.hpp"
#include "importers/script/script_commands.hpp"
#include "importers/script/script_plans.hpp"
#include "importers/script/script_statement.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif {
namespace {

using namespace importers;

constexpr std::string_view kTpcbLike = R"(
\set account random(1, 100000 * :scale)
\set teller random(1, 10 * :scale)
\set branch random(1, :scale)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :account;
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
UPDATE pgbench_tellers SET tbalance = tbalance + 1 WHERE tid = :teller;
UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = :branch;
INSERT INTO pgbench_history VALUES (:teller, :branch, :account, 1, now());
COMMIT;
)";

constexpr std::string_view kSimpleUpdate = R"(
\set account random(1, 100000 * :scale)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :account;
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
INSERT INTO pgbench_history VALUES (1, 1, :account, 1, now());
COMMIT;
)";

constexpr std::string_view kSelectOnly = R"(
\set account random(1, 100000 * :scale)
SELECT abalance FROM pgbench_accounts WHERE aid = :account;
)";

class ScriptReader {
 public:
  explicit ScriptReader(const ScriptSetting& setting) : statements_(setting.tables, evaluator_) {
    const int clients = setting.clients;
    ScriptValue client =
        ScriptValue::random(0, std::max(clients - 1, 0), {}, evaluator_.next_draw());
    client.per_client = clients > 1;
    evaluator_.set("client_id", client);
    if (setting.scale > 0) {
      evaluator_.set("scale", ScriptValue::constant(static_cast<double>(setting.scale)));
    }
    evaluator_.set("default_seed", ScriptValue::constant(0));
    evaluator_.set("random_seed", ScriptValue::constant(0));
    for (const std::string_view definition : split(setting.define, ',')) define(trim(definition));
  }

  void read(const ScriptCommand& command, const ScriptCommand* next,
            const PlannedStatement* plans) {
    const std::string& name = command.name;
    if (name == "if" || name == "elif" || name == "else" || name == "endif") return branch(command);
    if (!is_active(branches_.size()) || stores_results(&command)) return;
    if (name == "set") return set(command.text);
    if (name == "setrandom") return set_random(command.text);
    if (name == "sleep") return sleep(command.text);
    if (name.starts_with(';')) refuse(R"(joining statements with \;)", "end each with ;");
    if (!name.empty()) refuse("\\" + name);
    const auto prefix = stores_results(next) ? std::optional(next->text) : std::nullopt;
    std::ranges::move(statements_.read(command.text, prefix, plans),
                      std::back_inserter(operations_));
  }

  std::vector<Operation> finish() {
    if (!branches_.empty()) throw InputError(R"(\if has no \endif)");
    if (statements_.in_transaction()) throw InputError("BEGIN has no COMMIT");
    if (operations_.empty()) throw InputError("the script has no statement");
    return operations_;
  }

 private:
  enum class Branch : std::uint8_t { waiting, taken, done };

  static bool stores_results(const ScriptCommand* command) {
    return command != nullptr && (command->name == "gset" || command->name == "aset");
  }

  [[nodiscard]] bool is_active(std::size_t depth) const {
    return depth == 0 || branches_[depth - 1] == Branch::taken;
  }

  void branch(const ScriptCommand& command) {
    if (command.name == "if") {
      branches_.push_back(is_active(branches_.size()) ? Branch::waiting : Branch::done);
    }
    if (branches_.empty()) throw InputError(fmt::format(R"(\{} has no \if)", command.name));
    if (command.name == "endif") return branches_.pop_back();
    if (branches_.back() != Branch::waiting) {
      branches_.back() = Branch::done;
      return;
    }
    const ScriptValue condition =
        evaluator_.evaluate_text(command.name == "else" ? "1" : command.text);
    if (!condition.is_constant()) {
      refuse("a condition that varies", "write a transaction for each branch, with a weight");
    }
    if (condition.low != 0) branches_.back() = Branch::taken;
  }

  void define(std::string_view definition) {
    const std::size_t equals = definition.find('=');
    const std::string name(trim(definition.substr(0, equals)));
    if (equals == std::string_view::npos || split_words(name).size() != 1 ||
        contains(definition.substr(equals + 1), "=")) {
      throw InputError(fmt::format("workload.define takes NAME=VALUE between commas, not {}",
                                   quote(definition)));
    }
    const std::string value = to_lower(trim(definition.substr(equals + 1)));
    const bool is_true = value == "true" || value == "on" || value == "yes";
    if (const std::optional<double> number = read_number(value)) {
      evaluator_.set(
          name, ScriptValue::constant(*number, value.find_first_of(".e") == std::string::npos));
    } else if (is_true || value == "false" || value == "off" || value == "no") {
      evaluator_.set(name, ScriptValue::constant(is_true ? 1 : 0));
    } else {
      evaluator_.set(name, ScriptValue::unknown(0));
    }
  }

  void set(std::string_view arguments) {
    const auto [name, expression] = split_first_word(arguments);
    if (expression.empty()) throw InputError(R"(\set needs a name and a value)");
    evaluator_.set(std::string(name), evaluator_.evaluate_text(expression));
  }

  /// The form before PostgreSQL 9.6: name, low, high, and perhaps a distribution and its parameter.
  void set_random(std::string_view arguments) {
    const std::vector<std::string_view> words = split_words(arguments);
    if (words.size() < 3) throw InputError(R"(\setrandom needs a name and two bounds)");
    set(words.size() < 5 ? fmt::format("{} random({}, {})", words[0], words[1], words[2])
                         : fmt::format("{} random_{}({}, {}, {})", words[0], words[3], words[1],
                                       words[2], words[4]));
  }

  void sleep(std::string_view arguments) {
    auto [amount, unit] = split_first_word(arguments);
    if (const std::size_t end = amount.find_first_not_of("0123456789");
        end != 0 && end != std::string_view::npos) {
      unit = amount.substr(end);
      amount = amount.substr(0, end);
    }
    const std::string name = to_lower(unit);
    if (amount.empty() || (!name.empty() && name != "s" && name != "ms" && name != "us")) {
      throw InputError(R"(\sleep takes a whole number, then us, ms or s)");
    }
    const ScriptValue value = evaluator_.evaluate_text(amount);
    if (!value.known) refuse("a sleep of unknown length");
    const double seconds = value.mean * (name == "us" ? 1e-6 : name == "ms" ? 1e-3 : 1);
    operations_.push_back({.kind = OperationKind::sleep, .time = sleep_time(seconds)});
  }

  ScriptEvaluator evaluator_;
  StatementReader statements_;
  std::vector<Branch> branches_;
  std::vector<Operation> operations_;
};

}  // namespace

std::string plan_file_of(std::string_view script_file) {
  return std::filesystem::path(script_file).replace_extension(".plan").string();
}

TransactionOptions read_pgbench_script(std::string_view text, std::string_view file_name,
                                       const ScriptSetting& setting) {
  const std::vector<ScriptCommand> commands = split_script(text);
  const std::string plan_file = plan_file_of(file_name);
  const ScriptPlans plans = setting.plans
                                ? match_plans(commands, *setting.plans, plan_file, setting.tables)
                                : ScriptPlans();
  ScriptReader reader(setting);
  int line = 1;
  try {
    for (const ScriptCommand& command : commands) {
      line = command.line;
      const auto planned = plans.find(&command);
      reader.read(command, &command == &commands.back() ? nullptr : &command + 1,
                  planned == plans.end() ? nullptr : &planned->second);
    }
    return {.name = std::filesystem::path(file_name).stem().string(),
            .autocommit = true,
            .operations = reader.finish()};
  } catch (const NeedsPlan& error) {
    throw InputError(fmt::format(
        "{}, line {}: {}; {} the statement's EXPLAIN (ANALYZE, BUFFERS) output or auto_explain log "
        "{} {}",
        file_name, line, error.what(), setting.plans ? "add" : "save", setting.plans ? "to" : "as",
        plan_file));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, line {}: {}", file_name, line, error.what()));
  }
}

std::optional<std::string_view> builtin_pgbench_script(std::string_view name) {
  if (name == "tpcb-like") return kTpcbLike;
  if (name == "simple-update") return kSimpleUpdate;
  if (name == "select-only") return kSelectOnly;
  return std::nullopt;
}

}  // namespace pgwhatif
