// One direction of a TCP connection. Left out: packet loss, slow start, and other traffic.
#pragma once

#include <cstdint>

#include "core/fifo.hpp"
#include "core/log_normal.hpp"
#include "engine/waiting.hpp"

namespace pgwhatif::sim {

class Link {
 public:
  struct Passage {
    Time departure;  ///< Of the last byte.
    Time arrival;
  };

  /// A message takes half of a round trip. A bandwidth of zero is no limit.
  Link(const LatencyDistribution& round_trip, double sigma, Throughput bandwidth, Random random);

  /// Messages arrive in the order in which they were sent.
  Passage carry(Time now, std::int64_t bytes);
  void slow_down(Duration added_round_trip) { added_round_trip_ = added_round_trip; }

 private:
  LogNormal round_trip_;
  Throughput bandwidth_;
  Random random_;
  Duration added_round_trip_{};
  Passage last_{};
};

/// How long `bytes` take at `rate`, where zero is no limit.
Duration transfer_time(double bytes, Throughput rate);

/// Messages on a link. The arrival of each sets the reader's latch.
template <class Message>
class Channel : Event {
 public:
  Channel(Engine& engine, Link link, Latch& reader)
      : engine_(engine), link_(std::move(link)), reader_(reader) {}

  Link& link() { return link_; }

  void send(const Message& message, std::int64_t bytes) {
    parcels_.push({message, link_.carry(engine_.now(), bytes)});
    engine_.schedule(*this, parcels_.back().passage.arrival);
  }
  [[nodiscard]] bool ready() const {
    if (parcels_.empty()) return false;
    const Link::Passage& passage = parcels_[0].passage;
    return passage.departure <= last_.departure &&
           passage.arrival <= std::min(engine_.now(), last_.arrival);
  }
  Message receive() { return parcels_.pop().message; }

  /// What has not left the sender by now is lost.
  void lose_sender() { last_.departure = engine_.now(); }
  /// What has not arrived by now is lost.
  void close() { last_.arrival = engine_.now(); }

 private:
  struct Parcel {
    Message message;
    Link::Passage passage;
  };

  void fire() override { reader_.set(); }

  Engine& engine_;
  Link link_;
  Latch& reader_;
  Fifo<Parcel> parcels_;
  Link::Passage last_{kNever, kNever};
};

}  // namespace pgwhatif::sim
