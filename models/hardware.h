/* What machines a cluster runs on, and what each piece of work costs them. Every member is a
 * double, so that a fit can treat a profile as a vector. models/cluster/cost.h has the formulas. */
#pragma once

/* The usual period of a CPU limit, in Linux and so in containers. */
enum { CPU_PERIOD_NS = 100000000 };

struct hardware {
    double variability;  /* standard deviation of a service time over its mean, from 0 to 1 */
    double shared_cores; /* if not 0, every process and client runs on one host with these cores */
    double cold_request_ns;  /* there, if the last request went to another shard */
    double cold_write_ns;    /* on top, for a write */
    double crowded_entry_ns; /* there, for an insert that waits for a core behind another shard */

    /* How the operating system shares out a host's cores; see sim/scheduler.h. */
    double time_slice_ns; /* 0 for one queue, first come first served, and none of the rest */
    double affinity;
    double wake_ns;
    double housekeeping_ns;

    double network_ns; /* one way */
    double network_bytes_per_second;

    double client_cores; /* shared by all clients; 0 if each has a core of its own */
    double client_request_ns;
    double client_document_ns; /* for each document sent */
    double client_kibibyte_ns;
    double client_reply; /* the share of those two that a document received costs */

    double router_cores;
    double router_request_ns;
    double router_round_ns;    /* for each time that it turns to the shards */
    double router_target_ns;   /* for each request that it sends to a shard */
    double router_merge_ns;    /* for a query with several targets */
    double router_document_ns; /* for each document that passes through */
    double router_kibibyte_ns;
    double router_reply;   /* the share of those two that a document on its way back costs */
    double router_overlap; /* the share of a round's and its targets' work that passes while the
                              shards work */

    double config_cores;
    double config_read_ns;
    double config_write_ns;
    double config_chunk_ns; /* for each chunk read or written */

    double shard_cores;
    double
        shard_cpu; /* if not 0, the share of one core that a shard may use in each CPU_PERIOD_NS */
    double read_request_ns;
    double write_request_ns;
    double plan_ns; /* for a filter that is not one _id */
    double scan_key_ns;
    double scan_document_ns;
    double sort_document_ns;
    double return_document_ns;
    double write_document_ns;
    double write_key_ns;       /* for each index of each document written */
    double scatter_key_ns;     /* on top, for an index whose new keys fall anywhere */
    double change_document_ns; /* on top, for each document updated or deleted */
    double catch_up_ns;        /* on top, for each change that a migration's recipient repeats */
    double copy_kibibyte_ns;   /* on top, for each KiB that a migration copies */
    double delete_orphan_ns;   /* on top, for each orphan deleted */
    double write_kibibyte_ns;
    double return_kibibyte_ns;
    double write_out; /* later work on written pages, over that of writing to them */

    /* Majority writes are made durable in groups; see shard_commit(). */
    double journal_ns;          /* the wait for a flush */
    double journal_variability; /* of that wait, like `variability` */
    double journal_work_ns;     /* the primary's work for it */
    double replication_ns;      /* the further wait for secondaries */
    double replication_work_ns; /* each secondary's work for a group */
    double secondary_share;     /* its work for a write, over the primary's */

    double cache_bytes;
    double cache_miss_ns;    /* work to bring in a page, besides the wait for the disk */
    double write_back_ns;    /* work to compress and write out a changed page that is evicted */
    double file_cache_bytes; /* the kernel's, which holds pages as they are on disk */
    double compression;      /* the documents' size over their size on disk */
    double disk_bytes;       /* 0 for a disk that never fills */
    double disk_read_ns;
    double disk_queue; /* reads that the disk serves at once */
    double disk_iops;  /* operations a second; 0 for no limit of its own */
    double disk_bytes_per_second;
};

/* The cores' worth of work that a shard can keep up. An idle server of 8.0 was measured to use a
 * hundredth of a core, which only a CPU limit makes worth counting. */
static inline double hardware_shard_capacity(const struct hardware *hardware)
{
    double share = hardware->shard_cpu;
    return share == 0 ? hardware->shard_cores : share - (share > 0.02 ? 0.01 : share / 2);
}
