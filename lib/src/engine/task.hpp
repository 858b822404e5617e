// The coroutine type in which every simulated routine is written.
#pragma once

#include <concepts>
#include <coroutine>
#include <type_traits>
#include <utility>

#include "engine/engine.hpp"

namespace pgwhatif::sim {

/// Anything that gives a coroutine its engine. Every coroutine takes one by reference, or is a
/// member of one, which is how its frame finds the run's pool without global state.
template <class T>
concept HasEngine = requires(T& value) {
  { value.engine() } -> std::same_as<Engine&>;
};

namespace detail {

template <class First, class... Rest>
Engine& find_engine(First& first, Rest&... rest) {
  if constexpr (HasEngine<First>) {
    return first.engine();
  } else {
    return find_engine(rest...);
  }
}

struct NoValue {};

template <class T>
struct Outcome {
  T value{};
  void return_value(T result) { value = std::move(result); }
};

template <>
struct Outcome<void> {
  void return_void() {}
};

}  // namespace detail

/// A routine that starts when called, and suspends its caller only if it has to wait. A plain
/// function may return an already finished Task, so that a fast path builds no frame.
template <class T = void>
class [[nodiscard]] Task {
  using Value = std::conditional_t<std::is_void_v<T>, detail::NoValue, T>;

 public:
  struct promise_type : detail::Outcome<T> {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().finished ? self.promise().caller : std::noop_coroutine();
      }
    };

    template <class... Arguments>
    explicit promise_type(Arguments&... arguments) : engine(&detail::find_engine(arguments...)) {}

    template <class... Arguments>
    [[gnu::always_inline]] static void* operator new(std::size_t bytes, Arguments&... arguments) {
      return detail::find_engine(arguments...).frames().allocate(bytes);
    }
    [[gnu::always_inline]] static void operator delete(void* frame, std::size_t bytes) {
      FramePool::release(frame, bytes);
    }

    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept {
      finished = engine != nullptr;
      return {};
    }
    // The callers stay suspended, and the engine ends the run.
    void unhandled_exception() { std::exchange(engine, nullptr)->fail(std::current_exception()); }

    Engine* engine;
    std::coroutine_handle<> caller = std::noop_coroutine();
    bool finished = false;
  };

  Task() = default;
  explicit Task(Value value) : value_(std::move(value)) {}
  Task(Task&& other) noexcept
      : frame_(std::exchange(other.frame_, nullptr)), value_(std::move(other.value_)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(frame_, other.frame_);
    value_ = std::move(other.value_);
    return *this;
  }
  [[gnu::always_inline]] ~Task() {
    if (frame_) frame_.destroy();
  }

  [[nodiscard]] bool await_ready() const { return !frame_ || frame_.promise().finished; }
  void await_suspend(std::coroutine_handle<> caller) { frame_.promise().caller = caller; }
  T await_resume() {
    if constexpr (!std::is_void_v<T>) return std::move(frame_ ? frame_.promise().value : value_);
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
  [[no_unique_address]] Value value_{};
};

}  // namespace pgwhatif::sim
