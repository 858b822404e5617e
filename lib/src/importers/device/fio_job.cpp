#include <fmt/core.h>

#include "pgwhatif/import.hpp"

namespace pgwhatif {

std::string fio_job(Bytes file_size, Duration job_time) {
  using namespace std::chrono_literals;
  if (file_size < mebibytes(16)) throw InputError("the scratch file must be at least 16MiB");
  if (job_time < 100ms || job_time > 24h) throw InputError("a job must take from 100ms to a day");
  return fmt::format(
      R"(; Measures a device for pgwhatif import. Run it in a folder on that device, while the device is idle:
;   fio --output-format=json --output=fio.json device.fio
; It touches only a scratch file in that folder, and removes it at the end.
[global]
filename=pgwhatif-fio.scratch
size={}m
direct=1
ioengine=libaio
time_based
ramp_time={}ms
runtime={}ms
randrepeat=0
norandommap
refill_buffers
group_reporting
stonewall

; Latency. The paced jobs stay under a low IOPS limit, which one request at a time can reach.
[read-latency]
rw=randread
bs=8k

[write-latency]
rw=randwrite
bs=8k

[read-latency-paced]
rw=randread
bs=8k
rate_iops=250

[write-latency-paced]
rw=randwrite
bs=8k
rate_iops=250

[large-read-latency]
rw=randread
bs=256k
rate_iops=50

[large-write-latency]
rw=randwrite
bs=256k
rate_iops=50

[flush]
ioengine=psync
rw=write
bs=8k
fdatasync=1

; Limits. The mixed job shows whether reads and writes share one.
[read-iops]
rw=randread
bs=4k
iodepth=64
numjobs=2

[write-iops]
rw=randwrite
bs=4k
iodepth=64
numjobs=2

[mixed-iops]
rw=randrw
bs=4k
iodepth=64
numjobs=2

[read-throughput]
rw=read
bs=256k
iodepth=32

[write-throughput]
rw=write
bs=256k
iodepth=32
unlink=1
)",
      file_size.count >> 20, job_time / 5ms, job_time / 1ms);
}

}  // namespace pgwhatif
