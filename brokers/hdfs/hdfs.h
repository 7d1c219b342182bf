/* What the files of the HDFS broker share. */
#ifndef LADE_HDFS_H
#define LADE_HDFS_H
#include "base/names.h"
#include "brokers/hdfs/kerberos.h"
#include "brokers/web/client.h"

struct hdfs {
    struct broker base;
    struct properties properties; /* under their own names, whatever alias they came by */
    struct web_client client;
    struct names name_nodes;   /* such as http://host:9870 */
    atomic_size_t active_node; /* the last that answered */
    const char *user;          /* NULL under Kerberos */
    struct kerberos *kerberos; /* NULL unless the job names a principal or keytab */
};

bool hdfs_read_options(struct hdfs *hdfs, struct lade_error *err);
#endif
