#include "brokers/web/connection.h"

#include <pthread.h>

#include "base/memory.h"

#define MAX_IDLE 16

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct web_connection *idle[MAX_IDLE];
static size_t idle_count;

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct web_connection *web_connection_borrow(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_mutex_lock(&mutex);
    struct web_connection *connection = idle_count ? idle[--idle_count] : NULL;

    pthread_mutex_unlock(&mutex);
    if (!connection) {
        pthread_once(&once, start_libcurl);
        connection = memory_new(sizeof *connection);
        *connection = (struct web_connection){ curl_multi_init(), curl_easy_init() };
    }
    return connection;
}

void web_connection_return(struct web_connection *connection)
{
    curl_easy_reset(connection->easy);
    pthread_mutex_lock(&mutex);
    if (idle_count < MAX_IDLE) {
        idle[idle_count++] = connection;
        connection = NULL;
    }
    pthread_mutex_unlock(&mutex);
    if (connection) {
        curl_easy_cleanup(connection->easy);
        curl_multi_cleanup(connection->multi);
        free(connection);
    }
}
