/* Where requests to Azure would go, and what is signed. Opening a broker touches no network. */
#include "brokers/azure/azure.h"
#include "tests/lib/test.h"

#define BLOBS "https://shop.blob.core.windows.net/"

/* The list has each key and then its value, and ends with NULL. */
static struct properties pairs(const char *const *list, struct arena *arena)
{
    struct properties properties = { 0 };

    for (; *list; list += 2)
        *LIST_PUSH(arena, &properties) = (struct property){ list[0], .value = list[1] };
    return properties;
}

TEST(a_url_leads_to_its_blob_or_is_refused)
{
    static const struct {
        const char *pattern;
        const char *properties[5];
        const char *blob_url; /* or a part of the refusal */
    } cases[] = {
        { "az://in/a b", { "azure.account_name", "shop" }, BLOBS "in/a%20b" },
        { "abfss://in@shop.dfs.core.windows.net/a@b", { NULL }, BLOBS "in/a%40b" },
        { "wasb://in@shop.blob.core.windows.net/a", { NULL }, BLOBS "in/a" },
        { "azure://shop.blob.core.windows.net/in/a", { NULL }, BLOBS "in/a" },
        { BLOBS "in/a", { "azure.account_key", "a2V5" }, BLOBS "in/a" },
        { "az://$web/a", { "azure.endpoint", "shop.dfs.core.windows.net/" }, BLOBS "%24web/a" },
        { "s3://in/a", { "provider", "AZURE", "s3.access_key", "shop" }, BLOBS "in/a" },
        { "abfs://in@shop.dfs.core.chinacloudapi.cn/a",
          { NULL },
          "https://shop.blob.core.chinacloudapi.cn/in/a" },
        { "abfss://in@shop.dfs.core.windows.net/a",
          { "azure.endpoint", "files.example.com" },
          "https://files.example.com/in/a" },
        { "s3://example.com/in/a",
          { "azure.account_name", "shop" },
          "not the name of a container" },
        { "s3://in@example.com/a",
          { "azure.account_name", "shop" },
          "not the name of a container" },
        { "az://in/a", { NULL }, "account is not given" },
        { "az://in/a", { "azure.account_name", "example.com/" }, "only lower-case" },
        { "az://i*/a", { "azure.account_name", "shop" }, "not the name of a container" },
        { "az://in/a", { "azure.endpoint", BLOBS "in" }, "with no container" },
        { "az://in/a", { "azure.endpoint", BLOBS, "azure.sas_token", "sv=1" }, "signature" },
        { BLOBS "in/a", { "azure.account_key", "a2V5", "azure.sas_token", "sig=1" }, "both" },
        { BLOBS "in/a", { "azure.account_name", "other" }, "two storage accounts" },
    };
    struct arena arena = { 0 };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct broker_settings settings = { pairs(cases[i].properties, &arena), .folder = "/" };
        const char *wanted = cases[i].blob_url;
        struct broker *broker = NULL;
        struct lade_error err;

        if (!broker_open(cases[i].pattern, &settings, &broker, &err))
            CHECK_CASE(wanted, !strstr(wanted, "://") && strstr(err.cause, wanted));
        else if (CHECK_CASE(wanted, broker->methods == &azure_broker))
            CHECK_TEXT(cases[i].pattern,
                       text_of(azure_blob_url((struct azure *)broker, broker->path, &arena)),
                       wanted);
        broker_close(broker);
    }
    arena_free(&arena);
}

TEST(a_resource_keeps_its_users_at_its_account)
{
    static const char *const items[] = { "type", "azure",           "azure.account_name",
                                         "shop", "azure.sas_token", "sig=1",
                                         NULL };
    static const struct {
        const char *pattern;
        bool stays;
    } cases[] = {
        { "az://in/*.csv", true },
        { "s3://in/a", true },
        { "abfss://in@shop.dfs.core.windows.net/a", true },
        { "abfss://in@other.dfs.core.windows.net/a", false },
        { "abfss://in@shop.dfs.core.example.com/a", false },
        { "abfss://in@shop.dfs.core.windows.net:8443/a", false },
        { "az://example.com/in/a", false },
        { "s3://example.com/in/a", false },
        { "http://shop.blob.core.windows.net/in/a", false },
        { "hdfs://example.com/a", false },
        { "/in/a", false },
    };
    struct arena arena = { 0 };
    struct properties resource = pairs(items, &arena);

    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_CASE(cases[i].pattern,
                   broker_stays_at_endpoint(&resource, cases[i].pattern) == cases[i].stays);
    arena_free(&arena);
}

TEST(the_string_to_sign_has_the_order_of_the_service)
{
    static const char *const headers[] = {
        "x-ms-meta-A1", "digit",         "Range", "bytes=0-1", "x-ms-meta-a_",
        "underscore",   "If-None-Match", "*",     "x-ms-date", "now",
        "Content-Type", "text/csv",      NULL,
    };
    struct arena arena = { 0 };
    struct web_request request = { "PUT", BLOBS "in/a%20b?blockid=%2B%3D&comp=block",
                                   pairs(headers, &arena), .body = TEXT("") };

    CHECK_TEXT("an empty body", text_of(azure_string_to_sign("shop", &request, &arena)),
               "PUT\n\n\n\n\ntext/csv\n\n\n\n*\n\nbytes=0-1\n"
               "x-ms-date:now\nx-ms-meta-a_:underscore\nx-ms-meta-a1:digit\n"
               "/shop/in/a%20b\nblockid:+=\ncomp:block");
    arena_free(&arena);
}
