// What a table asks of an index, whatever its method.
#pragma once

#include <cstdint>

#include "access/index_shape.hpp"
#include "postgres/fork.hpp"
#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

class BTree;

class Index {
 public:
  /// Why an entry is added.
  enum class Entry : std::uint8_t {
    new_row,
    restored_key,  ///< Beside the dead entry of a row that had the same key.
    same_key,      ///< For a new version of a row, whose old entry dies.
    changed_key,
    undone,  ///< For a row whose transaction will roll back.
  };

  explicit Index(const IndexShape& shape) : shape_(shape) {}
  Index(const Index&) = delete;
  virtual ~Index() = default;

  [[nodiscard]] const IndexShape& shape() const { return shape_; }
  /// The tree of its entries, which VACUUM cleans. Null if it has no entry for each row.
  [[nodiscard]] virtual BTree* tree() = 0;
  /// The pages outside a tree that every search of the partition reads.
  [[nodiscard]] virtual PageRun list_of(std::int64_t /*partition*/) const { return {}; }
  /// The first heap block that it says nothing of, so that every search visits those from there.
  [[nodiscard]] virtual std::int64_t unsummarised_from() const { return kMaxBlocks; }
  [[nodiscard]] virtual std::int64_t pages() const = 0;
  [[nodiscard]] virtual BufferReads buffer_reads() const = 0;

  virtual Task<> insert(Backend& backend, std::int64_t key, Entry entry) = 0;
  /// The row's entries now point at a dead row. Nothing is read: VACUUM will find out.
  virtual void note_dead(std::int64_t key) = 0;
  /// amvacuumcleanup.
  virtual Task<> clean_up(Backend& backend) = 0;

 protected:
  const IndexShape& shape_;
};

}  // namespace pgwhatif::sim
