/* Where requests to S3 would go. Opening a broker touches no network, and nothing else is done. */
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "brokers/s3/s3.h"
#include "tests/lib/test.h"

#define VPCE "vpce-1a2b-5e6f.s3.eu-west-2.vpce.amazonaws.com"

struct addresses {
    const char *bucket_url, *region, *sts_url;
};

static void check_addresses(const char *name, const char *pattern, struct property property,
                            struct addresses wanted)
{
    struct broker_settings settings = { { &property, 1 }, .folder = "/" };
    struct broker *broker;
    struct lade_error err;

    if (!CHECK_CASE(name, broker_open(pattern, &settings, &broker, &err)))
        return;
    const struct s3 *s3 = (struct s3 *)broker;

    CHECK_TEXT(name, text_of(s3->bucket_url), wanted.bucket_url);
    CHECK_TEXT(name, text_of(s3->region), wanted.region);
    CHECK_TEXT(name, text_of(s3->credentials.sts_url), wanted.sts_url);
    broker_close(broker);
}

TEST(the_region_comes_from_the_host)
{
    static const struct {
        const char *host, *region, *sts_suffix;
    } cases[] = {
        { "s3.eu-west-2.amazonaws.com", "eu-west-2", "" },
        { "s3-eu-west-2.amazonaws.com", "eu-west-2", "" },
        { "s3.dualstack.eu-west-2.amazonaws.com", "eu-west-2", "" },
        { "s3-fips-us-gov-west-1.amazonaws.com", "us-gov-west-1", "" },
        { "bucket." VPCE, "eu-west-2", "" },
        { "accesspoint." VPCE ":443", "eu-west-2", "" },
        { "bucket.vpce-1a-2b-eu-west-2a.s3.eu-west-2.vpce.amazonaws.com", "eu-west-2", "" },
        { "bucket.vpce-1a-2b.s3.cn-north-1.vpce.amazonaws.com.cn", "cn-north-1", ".cn" },
        { "s3.amazonaws.com", "us-east-1", "" },
        { "s3-external-1.amazonaws.com", "us-east-1", "" },
        { "s3-accelerate.amazonaws.com", "us-east-1", "" },
        { "s3-accelerate.dualstack.amazonaws.com", "us-east-1", "" },
    };
    struct arena arena = { 0 };

    clearenv();
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *host = cases[i].host, *region = cases[i].region;

        check_addresses(host, "s3://b/k", (struct property){ "s3.endpoint", .value = host },
                        (struct addresses){ arena_printf(&arena, "https://b.%s/", host), region,
                                            arena_printf(&arena, "https://sts.%s.amazonaws.com%s/",
                                                         region, cases[i].sts_suffix) });
    }
    arena_free(&arena);
}

TEST(a_privatelink_url_names_its_bucket)
{
    struct property provider = { "provider", .value = "S3" };
    const char *sts = "https://sts.eu-west-2.amazonaws.com/";

    clearenv();
    check_addresses("in the host", "https://b.bucket." VPCE "/k", provider,
                    (struct addresses){ "https://b.bucket." VPCE "/", "eu-west-2", sts });
    check_addresses("in the path", "https://bucket." VPCE "/b/k", provider,
                    (struct addresses){ "https://bucket." VPCE "/b/", "eu-west-2", sts });
}

TEST(endpoints_are_found_in_the_order_of_aws)
{
    static const char config[] = "[profile plain]\nendpoint_url = http://all\n"
                                 "[profile served]\nendpoint_url = http://all\nservices = own\n"
                                 "[profile deaf]\nendpoint_url = http://all\n"
                                 "ignore_configured_endpoint_urls = true\n"
                                 "[profile other]\nsqs =\n  endpoint_url = http://queue\n"
                                 "[profile own]\n"
                                 "[services own]\nsqs =\n  endpoint_url = http://queue\n"
                                 "s3 =\n\tendpoint_url = http://store\n";
    static const char amazon[] = "https://b.s3.us-east-1.amazonaws.com/";
    static const char amazon_sts[] = "https://sts.us-east-1.amazonaws.com/";
    static const struct {
        const char *profile, *variable, *value, *bucket_url, *sts_url;
    } cases[] = {
        { "plain", "NONE", "", "http://all/b/", "http://all/" },
        { "served", "NONE", "", "http://store/b/", "http://all/" },
        { "served", "AWS_ENDPOINT_URL", "http://env", "http://env/b/", "http://env/" },
        { "served", "AWS_ENDPOINT_URL_S3", "http://env", "http://env/b/", "http://all/" },
        { "served", "AWS_ENDPOINT_URL_STS", "http://env", "http://store/b/", "http://env/" },
        { "served", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "TRUE", amazon, amazon_sts },
        { "deaf", "AWS_ENDPOINT_URL", "http://env", amazon, amazon_sts },
        { "deaf", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "false", "http://all/b/", "http://all/" },
        { "other", "NONE", "", amazon, amazon_sts },
        { "own", "NONE", "", amazon, amazon_sts },
        { "own", "AWS_ENDPOINT_URL_S3", "http://env", "http://env/b/", "http://env/" },
    };
    char path[] = "/tmp/lade-aws-config-XXXXXX";
    int descriptor = mkstemp(path);
    struct arena arena = { 0 };

    CHECK(write_fully(descriptor, text_of(config)));
    for (size_t i = 0; i < COUNT(cases); i++) {
        clearenv();
        setenv("AWS_CONFIG_FILE", path, 1);
        setenv(cases[i].variable, cases[i].value, 1);
        check_addresses(arena_printf(&arena, "%s with %s", cases[i].profile, cases[i].variable),
                        "s3://b/k", (struct property){ "s3.profile", .value = cases[i].profile },
                        (struct addresses){ cases[i].bucket_url, "us-east-1", cases[i].sts_url });
    }
    arena_free(&arena);
    close(descriptor);
    unlink(path);
}
