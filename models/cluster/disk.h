/* A shard's disk. It works on `disk_queue` reads at once, each of which takes `disk_read`, and it
 * never passes its bandwidth or its operations a second. */
#pragma once

#include "models/hardware.h"
#include "sim/station.h"

#include <math.h>

/* Of bytes that lie together, so many count as one operation, as on a cloud's block storage. */
#define DISK_OPERATION_BYTES (256.0 * KIB)

struct disk_traffic {
    double operations, bytes;
};

/* Documents of so many bytes, read or written in the order in which they are stored. */
static inline struct disk_traffic disk_stream(const struct hardware *hardware, double bytes)
{
    double stored_bytes = bytes / hardware->compression;
    return (struct disk_traffic){stored_bytes / DISK_OPERATION_BYTES, stored_bytes};
}

/* The least time in which the disk's limits let the traffic through. */
static inline double disk_limit_ns(const struct hardware *hardware, struct disk_traffic traffic)
{
    double by_bytes = traffic.bytes / hardware->disk_bytes_per_second;
    double by_operations = hardware->disk_iops > 0 ? traffic.operations / hardware->disk_iops : 0;
    return 1e9 * max_real(by_bytes, by_operations);
}

/* For how long the traffic keeps one place in the disk's queue from other uses. */
static inline double disk_queue_ns(const struct hardware *hardware, struct disk_traffic traffic)
{
    double waiting_ns = traffic.operations * hardware->disk_read_ns;
    double limited_ns = disk_limit_ns(hardware, traffic) * hardware->disk_queue;
    return max_real(waiting_ns, limited_ns);
}

/* How long one thread takes over these reads on an idle disk. */
static inline double disk_alone_ns(const struct hardware *hardware, struct disk_traffic reads)
{
    double waiting_ns = reads.operations * hardware->disk_read_ns;
    double limited_ns = disk_limit_ns(hardware, reads);
    return max_real(waiting_ns, limited_ns);
}
