/* A shard in ./store, for ./staging.xml. The product's JSON and Jansson cannot share a file. */
#ifndef TESTS_CLUSTER_SHARD_STORE_H
#define TESTS_CLUSTER_SHARD_STORE_H

struct shard_store *shard_store_open(void);
void shard_store_close(void *shard);
/* Commits one message. NULL, or why it was passed over. */
const char *shard_store_apply(struct shard_store *shard, const char *key, const char *value);

#endif
