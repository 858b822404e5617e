// Relays connections from a loopback port to a Unix socket, and delays each direction as a long
// wire would. It shares its cores with the servers, so it must cost little.
//
// usage: relay SOCKET ONE_WAY_US
// It prints its port, then runs until it is killed.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>
#include <string_view>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

struct Packet {
  Clock::time_point due;
  std::string data;
};

/// Reading goes on while earlier data waits.
void carry(int source, int sink, std::chrono::microseconds delay) {
  std::deque<Packet> in_flight;
  std::string buffer(1 << 18, 0);
  pollfd input{source, POLLIN, 0};
  while (input.fd >= 0 || !in_flight.empty()) {
    const std::chrono::nanoseconds wait =
        in_flight.empty() ? std::chrono::hours(1) : in_flight.front().due - Clock::now();
    if (wait.count() <= 0) {
      const std::string& data = in_flight.front().data;
      if (send(sink, data.data(), data.size(), MSG_NOSIGNAL) < 0) return;
      in_flight.pop_front();
      continue;
    }
    const timespec timeout{wait.count() / 1'000'000'000, wait.count() % 1'000'000'000};
    if (ppoll(&input, 1, &timeout, nullptr) <= 0) continue;
    const ssize_t size = read(source, buffer.data(), buffer.size());
    if (size > 0) {
      in_flight.push_back({Clock::now() + delay, buffer.substr(0, size)});
    } else {
      input.fd = -1;
    }
  }
  shutdown(sink, SHUT_WR);
}

int checked(int result, const char* call) {
  if (result >= 0) return result;
  std::perror(call);
  std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return std::fputs("usage: relay SOCKET ONE_WAY_US\n", stderr), 2;
  sockaddr_un server{.sun_family = AF_UNIX, .sun_path = {}};
  std::string_view(argv[1]).copy(server.sun_path, sizeof server.sun_path - 1);
  const std::chrono::microseconds delay(std::strtol(argv[2], nullptr, 10));
  prctl(PR_SET_TIMERSLACK, 1);

  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t length = sizeof address;
  const int listener = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  checked(bind(listener, reinterpret_cast<sockaddr*>(&address), length), "bind");
  checked(listen(listener, 16), "listen");
  checked(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &length), "getsockname");
  std::printf("%d\n", ntohs(address.sin_port));
  std::fflush(stdout);

  while (true) {
    const int near = checked(accept(listener, nullptr, nullptr), "accept");
    const int far = checked(socket(AF_UNIX, SOCK_STREAM, 0), "socket");
    const int on = 1;
    setsockopt(near, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    checked(connect(far, reinterpret_cast<sockaddr*>(&server), sizeof server), "connect");
    std::thread(carry, near, far, delay).detach();
    std::thread(carry, far, near, delay).detach();
  }
}
