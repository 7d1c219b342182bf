#include "base/left_out.h"
#include "brokers/s3/s3.h"

bool s3_sign_v2(struct s3_call *call, struct lade_error *err)
{
    return error_left_out(err, "signature version 2", "libs3", "libs3-dev");
}
